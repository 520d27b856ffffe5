"""The screen for personal data, which every document passes once, before anything is derived from it.

A list of people is withheld whole. One person's numbers are masked, and a list beside a lesson is left out of it.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple
from unicodedata import normalize
from urllib.parse import unquote

from kesou.storage.id_numbers import BANK_CARD, ID_IN_ADDRESS, ID_NUMBER, MOBILE_NUMBER, OLD_ID_NUMBER
from kesou.storage.reasons import Reason
from kesou.transforms.reading.document import Document, Link, Medium
from kesou.transforms.reading.roster_cues import PRIVATE
from kesou.transforms.reading.rosters import LIMITS, is_credited, lists_people
from kesou.transforms.text.person_names import find_names, has_form_of_name, is_famous

_DIGIT = "[0-9０-９]"
# It begins with a set of characters, which lets the search skip ahead.
_LONG_NUMBER = re.compile(
    rf"{_DIGIT}{_DIGIT}{{2}}[ -]?[0-9０-９*＊xX×]{{3}}[0-9０-９*＊xXｘＸ× -]{{4,}}[0-9０-９*xXｘＸ]"
)
_WIDE = re.compile("[０-９ｘＸ]")
# A number that reaches a person or proves who they are, also with some digits masked.
_NUMBER = re.compile(
    rf"(?<!\d)(?<!\d\.)(?:(?P<id>{ID_NUMBER})|(?P<old_id>{OLD_ID_NUMBER})|(?:86-?)?{MOBILE_NUMBER}|{BANK_CARD}"
    r"|\d{3,14}[*＊xX×]{4,}\d*)(?!\d)"
)
_SPEAKS_OF_ID = re.compile("身份[证證]|[证證]件号")
_ID_IN_ADDRESS = re.compile(ID_IN_ADDRESS)
_ID_IN_MARKUP = re.compile(rf"(?<![\w./-]){ID_NUMBER}(?![\w./-])".encode())
_DIGITS_AS_ZEROS, _ID_AS_ZEROS = bytes.maketrans(b"123456789", b"0" * 9), b"0" * 17
_TAG = re.compile(r"</?[A-Za-z][^<>]*>")


class _Number(NamedTuple):
    start: int
    end: int
    is_id: bool


def screen(document: Document, url: str) -> Document:
    """The document without personal data."""
    if _has_id(url):
        return withheld(document, Reason.ID_IN_ADDRESS)
    if (address := unquote(url).replace("_", " ")) != mask(address):
        return withheld(document, Reason.PERSON_IN_NAME)
    file_name = address.rpartition("/")[2]
    if (text := screen_text(document.text, f"{file_name} {document.title}")) is None:
        return withheld(document, Reason.LIST_OF_PEOPLE)
    if (screened := screen_text(document.unshown_text)) is None:
        if document.state == "list_page" or not text:
            return withheld(document, Reason.LIST_OF_PEOPLE)
        document.links = [link for link in document.links if not any(find_names(link.anchor))]
    document.redacted |= text != document.text or screened != document.unshown_text
    if text != document.text:
        # The shape holds only lengths, so the typed blocks are masked with the text.
        document.text = text
        document.headings = [text[span.start : span.end] for span in document.spans if span.type == "heading"]

    def masked(label: str) -> str:
        document.redacted |= (clean := mask(label)) != label
        return clean

    links = _screened_links(document.links)
    media = [Medium(each.type, each.url, masked(each.caption)) for each in document.media if not _has_id(each.url)]
    document.redacted |= links != document.links or len(media) != len(document.media)
    document.links, document.media, document.title = links, media, masked(document.title)
    document.script_pager = document.script_pager and masked(document.script_pager)
    document.author = document.author and masked(document.author)
    for addresses in (document.pagers, document.attachments, document.embedded):
        addresses[:] = [address for address in addresses if not _has_id(address)]
    return document


def screen_text(text: str, title: str = "", few: int = LIMITS.few) -> str | None:
    """None for a list of people; else the text, masked. `few` people under a header of names make a list."""
    numbers = list(_numbers(text))
    if lists_people(text, title, [number.start for number in numbers], few):
        return None
    return mask(text) if numbers else text


def mask(text: str) -> str:
    """Stars for each ID number, and for a person's phone or card number. The length stays, and so every offset."""
    pieces, done = list[str](), 0
    for start, end, is_id in _numbers(text):
        if is_id or _belongs_to_a_person(text, start, end):
            pieces += text[done:start], "*" * (end - start)
            done = end
    return "".join([*pieces, text[done:]])


def source_has_personal_data(markup: bytes) -> bool:
    """Whether a web page's comments or attributes hold any. Nothing is derived from them, so only a download asks."""
    # Finding a literal is ten times as fast as a pattern's search.
    zeroed, end = markup.translate(_DIGITS_AS_ZEROS), 0
    while (start := zeroed.find(_ID_AS_ZEROS, end)) >= 0:
        if _ID_IN_MARKUP.match(markup, start):
            return True
        end = start + len(_ID_AS_ZEROS)
    encoding = next((each for each in ("utf-8", "gb18030") if "姓名".encode(each) in markup), None)
    return encoding is not None and screen_text(_TAG.sub("\t", markup.decode(encoding, "ignore"))) is None


def withheld(document: Document, reason: str) -> Document:
    is_named = reason == Reason.PERSON_IN_NAME or mask(document.title) != document.title
    title = "" if is_named else _LONG_NUMBER.sub("…", document.title)
    links = [Link(link.target, "") for link in _screened_links(document.links)]
    return Document(title, document.filetype, links=links, state="personal_data", reason=reason, redacted=True)


def _numbers(text: str) -> Iterator[_Number]:
    for run in _LONG_NUMBER.finditer(text):
        offset = max(0, run.start() - 2)
        digits = _WIDE.sub(lambda wide: normalize("NFKC", wide[0]), text[offset : run.end()])
        for found in _NUMBER.finditer(digits):
            start, end = offset + found.start(), offset + found.end()
            if not found["old_id"] or _SPEAKS_OF_ID.search(text, max(0, start - LIMITS.report), start):
                yield _Number(start, end, is_id=bool(found.lastgroup))


def _belongs_to_a_person(text: str, start: int, end: int) -> bool:
    """Whether a number stands by an ID number or by a name. A contact's number is meant to be called."""
    near = text[max(0, start - LIMITS.row) : end + LIMITS.row]
    is_private = PRIVATE.search(near) is not None
    around = text[max(0, start - LIMITS.report) : end + LIMITS.record] if is_private else near
    names = (name for name in find_names(around) if not is_famous(name.text) or has_form_of_name(name.text))
    is_by_id = any(number.is_id for number in _numbers(near))
    return is_by_id or any(is_private or not is_credited(name, around) for name in names)


def _screened_links(links: list[Link]) -> list[Link]:
    """Without the links whose address holds an ID number, and without the texts that tell who a person is."""
    targets, anchors = "\n".join([link.target for link in links]), "\n".join([link.anchor for link in links])
    if not (_has_id(targets) or _LONG_NUMBER.search(anchors)):
        return links
    kept = (link for link in links if not _has_id(link.target))
    return [link if mask(link.anchor) == link.anchor else Link(link.target, "") for link in kept]


def _has_id(address: str) -> bool:
    return _ID_AS_ZEROS in address.encode().translate(_DIGITS_AS_ZEROS) and _ID_IN_ADDRESS.search(address) is not None
