"""What the search for copies needs to know of each document, so that it seldom needs the text."""

import re
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import pyarrow as pa
from xxhash import xxh3_64_intdigest

from kesou.storage.schemas import SIGNATURES
from kesou.transforms.dedup.candidates import sketch
from kesou.transforms.reading.marked_words import marked_words
from kesou.transforms.reading.shape import Shape
from kesou.transforms.text.copies import LINE, NOT_WORDING, TASK, Problem, is_problem, normal_forms, stem_of
from kesou.transforms.text.folding import code_points, fold
from kesou.transforms.text.problem_patterns import FIGURE_REFERENCE


class Signing(NamedTuple):
    """Lengths in characters."""

    # Below these, a text says too little to be a copy. A problem says more in few words, and so does a title.
    least_prose: int = 40
    least_telling: int = 10
    # A short text that does not speak of its page's title may be a site's notice, on pages that differ in all else.
    # Below the length of an article it is taken for one whatever it speaks of.
    least_article: int = 150
    max_notice: int = 700
    opening: int = 1500  # is enough to find a long text's candidates by, which are then compared whole


SIGNING = Signing()

_NUMBERS = re.compile("[0-9]+")
_FIGURE = re.compile("[图圖]")
_RELATIONS = re.compile("[=<>≤≥^√].")
# What a file's name gains as it is revised or copied.
_VERSION = re.compile(
    r"(?:\W*(?:(?<![a-z])v\d+(?:\.\d+)?|[初草定终二三]稿|(?:修[改订]|最[终新])[稿版]|副本(?: ?\(\d+\))?)\W*)$"
)
_CALLS_ITSELF_A_REPOST = re.compile(
    r"转(?:(?<!(?:禁止|不得|欢迎|谢绝)转)(?:载(?![请须时需务本或和])|[自贴帖])|(?<=[(\[【]转)[)\]】])"
)


def sign(documents: pa.Table) -> pa.Table:
    pages = documents.to_pylist()
    forms = normal_forms((page["text"] or "")[: 2 * SIGNING.opening] for page in pages)
    return pa.Table.from_pylist(list(map(_signature, pages, forms)), SIGNATURES)


def _signature(document: dict[str, Any], form: str) -> dict[str, Any]:
    text, title = document["text"] or "", _letters(_VERSION.sub("", fold(document["title"] or "")))
    is_long = len(text) > 2 * SIGNING.opening
    form, rest = (form[: SIGNING.opening], text[SIGNING.opening // 2 :]) if is_long else (form, "")
    wording = NOT_WORDING.sub("", form)
    # A stub whose only text is the title 求数列的通项（一） asks for nothing.
    asks = is_problem(form) and _letters(form) != title
    is_short = not asks and len(wording) <= SIGNING.max_notice
    needs_title = is_short and (len(wording) < SIGNING.least_article or not _speaks_of(form, title))
    pictures = _pictures(document) if document["unread"] or asks or is_short or _is_sheet(text, form) else ""
    # A long paper stays a copy of its PDF, which keeps no marks.
    pictures += "" if is_long else marked_words(text, partial(Shape, text, document["shape"]), [(0, len(text))])
    says_more = asks or (title and _letters(form[: SIGNING.least_prose]) != title)
    least = SIGNING.least_telling if says_more else SIGNING.least_prose
    is_telling = len(wording) >= least and (pictures or not document["unread"])
    ends = fold(f"{document['title']}\n{text[:200]}\n{text[-200:]}")
    return {
        "key": document["key"],
        "title": title,
        "needs_title": needs_title,
        "is_repost": _CALLS_ITSELF_A_REPOST.search(ends) is not None,
        "digest": _hash(wording, rest, pictures, title * needs_title) if is_telling else 0,
        "formulas": _hash(pictures, *_RELATIONS.findall(wording)),
        "figures": _hash(*_NUMBERS.findall(wording)),
        "problem": _hash(pictures, Problem(stem_of(form)).formulas) if asks else 0,
        "minhash": sketch(code_points(wording)).tobytes(),
    }


def _pictures(document: dict[str, Any]) -> str:
    """In a problem a picture is a part of what is asked, and beside a short text it may be all that matters."""
    held = [span["picture"] for span in document["spans"] or () if span["picture"]]
    # A mirror keeps the file names of a page's figures. Those of formulas, such as image1.gif, are in every page.
    named = [medium["url"].rpartition("/")[2] for medium in document["media"] or ()]
    return " ".join(held if document["unread"] and held else named or held)


def _is_sheet(text: str, opening: str) -> bool:
    """Whether it sets tasks, of which one anywhere may be about a figure."""
    # The pattern is too slow for all of a long text.
    references = (
        FIGURE_REFERENCE.search(text, found.start() - 2, found.end() + 10) for found in _FIGURE.finditer(text)
    )
    return TASK.search(opening) is not None and any(references)


def _hash(*parts: str) -> int:
    return xxh3_64_intdigest(" ".join(parts).encode("utf-8", "surrogatepass")) or 1


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _speaks_of(form: str, title: str) -> bool:
    """Whether the text, past a first line that may repeat the title, has a good part of the title's bigrams."""
    first_line, _, rest = form.partition(LINE)
    body = rest if len(first_line) <= 2 * len(title) else form
    return sum(first + second in body for first, second in pairwise(title)) >= 0.4 * (len(title) - 1)
