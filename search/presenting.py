"""The index's records and columns as hits and stored pages."""

from datetime import date
from itertools import compress
from typing import Any

import msgspec

from kesou.search.highlights import Targets, highlight
from kesou.search.results import (
    ANSWER,
    STEM,
    Hit,
    JoinedAnswer,
    Occurrence,
    Page,
    StoredPage,
    StoredPassage,
    StoredRange,
)
from kesou.search.retriever.index import Cells
from kesou.search.retriever.ranking import Ranked
from kesou.search.retriever.scope import Scope
from kesou.search.snippets import Snipper
from kesou.storage.passage_ids import DIGITS


class _Passage(msgspec.Struct, frozen=True):
    number: int
    type: str
    label: str | None
    page: int | None
    ranges: tuple[StoredRange, ...]
    pieces: list[int]  # of its page's text: the one that each range begins
    digest: str


_TEXT = msgspec.msgpack.Decoder(str)
_FIELDS = msgspec.msgpack.Decoder(dict[str, Any])
_PASSAGE = msgspec.msgpack.Decoder(_Passage)


class Presenter:
    """A field of `Page`, `Hit` or `StoredPassage` that is named as a column of the index shows that column."""

    def __init__(self, scope: Scope) -> None:
        self._scope, self._index = scope, scope.index
        # A memoryview gives one number sooner than an array does.
        self._page_columns = [(n, c.distinct, c.codes.data) for n, c in _named_in(Page, scope.index.columns["pages"])]
        self._hit_columns = _named_in(Hit, scope.index.columns["passages"])
        self._passage_columns = _named_in(StoredPassage, scope.index.columns["passages"])

    def page(self, row: int) -> StoredPage:
        passages = range(*self._index.first_passages[row : row + 2].tolist())
        contents = self._index.record("pages", row, _FIELDS) | {"text": self._text(row)}
        page = msgspec.convert(self._shown(row) | contents, StoredPage)
        return msgspec.structs.replace(page, passages=tuple(self._stored(row, passage) for passage in passages))

    def ids(self, row: int) -> dict[str, int]:
        """Of a page's passages, each with its entry."""
        return {self.id_of(entry): entry for entry in range(*self._index.first_passages[row : row + 2].tolist())}

    def id_of(self, entry: int) -> str:
        return self._id(self._index.owners.item(entry), self._passage(entry))

    def hits(self, ranked: list[Ranked], unit: str, targets: Targets) -> list[Hit]:
        snipper = Snipper(targets)
        hits = [self._hit(each, unit, snipper) for each in ranked]
        found = highlight([hit[name] for hit in hits for name in ("title", "snippet")], targets)
        return [
            Hit(**hit, title_marks=title, snippet_marks=snippet)
            for hit, title, snippet in zip(hits, found[::2], found[1::2], strict=True)
        ]

    def _hit(self, ranked: Ranked, unit: str, snipper: Snipper) -> dict[str, Any]:
        index, row, passage = self._index, self._index.owners.item(ranked.passage), self._passage(ranked.passage)
        first = index.first_pieces.item(row)
        texts = [
            index.record("pieces", first + piece, _TEXT)[: part.end - part.start]
            for piece, part in zip(passage.pieces, passage.ranges, strict=True)
        ]
        hit = self._shown(row)
        hit.update(
            snippet=snipper.snippet("\n".join(texts)),
            score=ranked.score,
            explanation=ranked.explanation,
            id=self._id(row, passage),
            passage=passage.number,
            passage_type=passage.type,
            passage_label=passage.label,
            passage_page=passage.page,
        )
        if not self._scope.is_leading[row]:
            hit["found_in"] = hit["url"]
        if unit != "document":
            roles = [part.role for part in passage.ranges]
            stem, answer = ("\n".join(compress(texts, map(wanted.__contains__, roles))) for wanted in (STEM, ANSWER))
            hit.update({name: cells.at(ranked.passage) for name, cells in self._hit_columns})
            hit.update(text=stem, answer=answer or None, also_in=tuple(map(self._occurrence, ranked.also_in)))
            if not answer and (joined := self._joined_answer(ranked.passage)):
                hit.update(answer=joined.text, joined_answer=joined)
            hit["group"] = self._group(row, ranked.passage)
        return hit

    def _stored(self, row: int, number: int) -> StoredPassage:
        passage = self._passage(number)
        return StoredPassage(
            **{name: getattr(passage, name) for name in ("number", "type", "label", "page", "ranges")},
            **{name: cells.at(number) for name, cells in self._passage_columns},
            id=self._id(row, passage),
            joined_answer=self._joined_answer(number),
        )

    def _joined_answer(self, passage: int) -> JoinedAnswer | None:
        if not (found := self._scope.joined_answer(passage)):
            return None
        row, ranges = found
        text = self._text(row)
        parts = tuple(StoredRange("answer", start, end) for start, end in ranges)
        return JoinedAnswer(
            self._scope.url(row), self._scope.title(row), "\n".join(text[start:end] for start, end in ranges), parts
        )

    def _group(self, row: int, passage: int) -> tuple[int, ...]:
        groups = self._index.columns["passages"].get("group_id")
        if not groups or groups.at(passage) is None:
            return ()
        own = groups.codes[slice(*self._index.first_passages[row : row + 2])]
        return tuple((1 + (own == groups.codes[passage]).nonzero()[0]).tolist())

    def _occurrence(self, number: int) -> Occurrence:
        row, passage = self._index.owners.item(number), self._passage(number)
        return Occurrence(self._scope.url(row), self._scope.title(row), passage.number, passage.label)

    def _shown(self, row: int) -> dict[str, Any]:
        scope, index = self._scope, self._index
        shown = {name: distinct[codes[row]] for name, distinct, codes in self._page_columns}
        shown["url"], shown["title"], shown["site"] = scope.url(row), scope.title(row), shown["site"] or ""
        shown["unread"] = index.arrays["pages.unread"].item(row)
        if day := index.days.item(row):
            shown["published"] = date.fromordinal(day)
        if index.originals.item(row) in index.addresses:
            shown["duplicates"] = tuple(url for url in scope.addresses(row) if url != shown["url"])
        return shown

    def _passage(self, number: int) -> _Passage:
        return self._index.record("passages", number, _PASSAGE)

    def _text(self, row: int) -> str:
        pieces = range(*self._index.first_pieces[row : row + 2].tolist())
        return "".join(self._index.record("pieces", piece, _TEXT) for piece in pieces)

    def _id(self, row: int, passage: _Passage) -> str:
        return f"{self._index.identities.item(row):0{DIGITS}x}{passage.digest}"


def _named_in(kind: type[msgspec.Struct], columns: dict[str, Cells]) -> list[tuple[str, Cells]]:
    return [(name, cells) for name, cells in columns.items() if name in kind.__struct_fields__]
