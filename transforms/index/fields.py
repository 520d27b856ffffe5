"""The index's fields.

A field of *bigrams* holds every overlapping pair of characters of a text in normal form, with its positions, and so
finds any run. One of *words* or *characters* holds each with the entries that have it, and how often.
"""

from typing import Literal, NamedTuple


class Field(NamedTuple):
    name: str
    entries: Literal["pages", "passages", "pieces"]
    part: str  # of a page
    terms: Literal["bigrams", "words", "characters"]


TITLE = Field("title", "pages", "title", "bigrams")  # with a file's name
TITLE_WORDS = Field("title_words", "pages", "title", "words")
TITLE_CHARACTERS = Field("title_characters", "pages", "title", "characters")  # the Chinese ones
WHOLE_TITLE = Field("whole_title", "pages", "title", "words")
SUGGESTIONS = Field("suggestions", "pages", "title", "words")  # counted by their weights
# What stands elsewhere: link texts and folders. Its words are the Latin ones, with those of a file's name.
ANCHOR = Field("anchor", "pages", "anchor", "bigrams")
ANCHOR_WORDS = Field("anchor_words", "pages", "anchor", "words")
CAPTION = Field("caption", "pages", "caption", "bigrams")
CAPTION_WORDS = Field("caption_words", "pages", "caption", "words")
HEADING_WORDS = Field("heading_words", "pages", "heading", "words")
BODY = Field("body", "pieces", "body", "bigrams")  # in loose form
FORMULAS = Field("formulas", "pieces", "body", "bigrams")  # in exact form
BODY_WORDS = Field("body_words", "passages", "body", "words")
BODY_CHARACTERS = Field("body_characters", "passages", "body", "characters")
LABEL = Field("label", "passages", "body", "words")  # a problem's number in its paper
