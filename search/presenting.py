"""Stored records as hits and stored pages."""

from collections.abc import Container
from operator import attrgetter
from typing import Any

import msgspec

from kesou.search.highlights import Targets, highlight
from kesou.search.results import ANSWER, ROLES, STEM, Hit, Occurrence, Page, StoredPage, StoredPassage
from kesou.search.retriever.collection import DocTable
from kesou.search.retriever.ranking import Ranked, Ranker
from kesou.search.snippets import Snipper
from kesou.transforms.index.layout import CHUNK


class _Record(Page, frozen=True, kw_only=True):
    """A stored page without what a hit does not need."""

    chunks: list[msgspec.Raw]
    copy_texts: dict[str, str]  # the lines that only a copy has
    passages: list[msgspec.Raw]

    def passage(self, number: int) -> StoredPassage:
        return _PASSAGE.decode(self.passages[number - 1])

    def text(self, passage: StoredPassage, roles: Container[str] = ROLES) -> str:
        return "\n".join(self._slice(part.start, part.end) for part in passage.ranges if part.role in roles)

    def _slice(self, start: int, end: int) -> str:
        first, offset = divmod(start, CHUNK)
        return "".join(map(_TEXT.decode, self.chunks[first : end // CHUNK + 1]))[offset : offset + end - start]


_TEXT = msgspec.msgpack.Decoder(str)
_RECORD = msgspec.msgpack.Decoder(_Record)
_PASSAGE = msgspec.msgpack.Decoder(StoredPassage)
_PAGE_FIELDS = attrgetter(*Page.__struct_fields__)


class Presenter:
    def __init__(self, table: DocTable, ranker: Ranker) -> None:
        self._table, self._ranker = table, ranker

    def page(self, row: int) -> StoredPage:
        fields = msgspec.msgpack.decode(self._ranker.stored([row])[0])
        page = msgspec.convert(fields | {"text": "".join(fields["chunks"])}, StoredPage)
        return msgspec.structs.replace(page, **self._shown(page))

    def hits(self, ranked: list[Ranked], unit: str, targets: Targets) -> list[Hit]:
        snipper = Snipper(targets)
        hits = [self._hit(each, unit, snipper) for each in ranked]
        found = highlight([hit[name] for hit in hits for name in ("title", "snippet")], targets)
        return [
            Hit(**hit, title_marks=title, snippet_marks=snippet)
            for hit, title, snippet in zip(hits, found[::2], found[1::2], strict=True)
        ]

    def _hit(self, ranked: Ranked, unit: str, snipper: Snipper) -> dict[str, Any]:
        record = _RECORD.decode(ranked.stored)
        passage = record.passage(ranked.passage)
        hit = self._shown(record)
        hit.update(score=ranked.score, explanation=ranked.explanation)
        hit.update(id=passage.id, passage=passage.number, passage_type=passage.type)
        hit.update(passage_label=passage.label, passage_page=passage.page)
        text = record.text(passage)
        if unit != "document":
            hit.update(course=passage.course, chapter=passage.chapter, also_in=self._occurrences(ranked))
            hit.update(text=record.text(passage, STEM), answer=record.text(passage, ANSWER) or None)
        elif copies := [(url, lines) for url, lines in record.copy_texts.items() if url in hit["duplicates"]]:
            hit["found_in"], text = max([(None, text), *copies], key=lambda each: snipper.coverage(each[1]))
        return hit | {"snippet": snipper.snippet(text)}

    def _occurrences(self, ranked: Ranked) -> tuple[Occurrence, ...]:
        records = map(_RECORD.decode, self._ranker.stored([row for row, _ in ranked.also_in]))
        return tuple(
            Occurrence(record.url, self._shown(record)["title"], number, record.passage(number).label)
            for record, (_, number) in zip(records, ranked.also_in, strict=True)
        )

    def _shown(self, page: Page) -> dict[str, Any]:
        takedown = self._table.takedown
        shown = dict(zip(Page.__struct_fields__, _PAGE_FIELDS(page), strict=True))
        if page.url in takedown.titles:
            shown["title"] = ""
        if copies := self._table.copies.get(page.url):
            shown["duplicates"] = tuple(url for url in copies if url not in takedown.denied)
        return shown
