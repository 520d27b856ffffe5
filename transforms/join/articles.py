"""Articles that run over several pages."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import msgspec

from kesou.transforms.reading.blocks import Block
from kesou.transforms.reading.document import Document
from kesou.transforms.reading.html.pagination import page_number

# Past this, the pages of a long thread stay results of their own.
MAX_PAGES = 100

_PAGE_MARK = re.compile(r"\W*(?:[(（\[]\d+(?:/\d+)?[)）\]]|第 ?\d+ ?[页頁]|[Pp]age \d+|_\d+)\W*$")


class Page(NamedTuple):
    title: str
    pagers: list[str]


def find_articles(pages: Mapping[str, Page]) -> Iterator[list[str]]:
    """The addresses of each article's pages, in order: a pager links them, and only a page number tells them apart."""
    neighbours = defaultdict(set)
    for url, page in pages.items():
        for target in (other for other in page.pagers if other != url and other in pages):
            if _are_parts(url, target) and _are_alike(page.title, pages[target].title):
                neighbours[url].add(target)
                neighbours[target].add(url)
    unseen = set(neighbours)
    while unseen:
        group = [unseen.pop()]
        for url in group:
            group += neighbours[url] & unseen
            unseen -= neighbours[url]
        # The first page's own number, as in art_61_88.html, is no page number.
        firsts = {page_number(url)[0] for url in group}
        numbered = sorted((0 if url in firsts else page_number(url)[1] or 0, url) for url in group)
        if numbered[0][0] <= 1:
            yield [url for _, url in numbered[:MAX_PAGES]]


def _are_parts(url: str, other: str) -> bool:
    return not {url, page_number(url)[0]}.isdisjoint({other, page_number(other)[0]})


def _are_alike(title: str, other: str) -> bool:
    shorter, longer = sorted((_PAGE_MARK.sub("", title), _PAGE_MARK.sub("", other)), key=len)
    # A later page may add a subtitle.
    return longer.startswith(shorter) and not longer[len(shorter) : len(shorter) + 1].isalnum()


def joined(parts: Sequence[Document]) -> Document:
    """The first page's document, with the text and media of all."""
    first = parts[0]
    distinct: dict[str, Document] = {}  # page 1 often has two addresses
    for part in parts:
        distinct.setdefault(part.text, part)
    whole = msgspec.structs.replace(
        first,
        media=list({medium.url: medium for part in parts for medium in part.media}.values()),
        redacted=any(part.redacted for part in parts),
    )
    whole.set_blocks(block for part in distinct.values() for block in _own_blocks(part, is_first=part is first))
    whole.length = len(whole.text)
    return whole


def _own_blocks(part: Document, is_first: bool) -> Iterator[Block]:
    title = _PAGE_MARK.sub("", part.title)
    for number, block in enumerate(part.blocks()):
        if is_first or number or _PAGE_MARK.sub("", block.text) != title:
            yield block
