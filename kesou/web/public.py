"""The engine as clients see it: an imported file's address begins at its imported folder, in and out."""

from collections.abc import Container
from typing import Any, TypeVar

from fastapi import HTTPException
from msgspec.structs import replace

from kesou.inputs.amendments import Amendments
from kesou.search.engine import Engine
from kesou.search.results import (
    Hit,
    JoinedAnswer,
    LinkAnalysis,
    LinkedPage,
    Occurrence,
    Page,
    Results,
    StoredPage,
    StoredPassage,
)

Addressed = TypeVar("Addressed", bound=Page | Occurrence | LinkedPage | JoinedAnswer)


class NotInLibrary(HTTPException):
    def __init__(self) -> None:
        super().__init__(404, "This page is not in the library.")


class PublicEngine:
    """Every answer that holds an address goes through here, so that none tells the server's paths."""

    def __init__(self, engine: Engine, restricted: Container[str] = (), amendments: Amendments | None = None) -> None:
        self.engine, self.restricted, self._amendments = engine, restricted, amendments or {}

    def search(self, query: str = "", **options: Any) -> Results:
        return self._results(self.engine.search(query, **options))

    def similar(self, url: str, limit: int, passage: int | None = None) -> Results:
        return self._results(self.engine.similar(self._stored(url).url, limit, passage))

    def hubs(self, query: str, limit: int, **filters: str) -> LinkAnalysis:
        found = self.engine.hits(query, limit, **filters)
        return LinkAnalysis(list(map(self._public, found.authorities)), list(map(self._public, found.hubs)))

    def stored(self, url: str) -> StoredPage:
        return self._public(self._stored(url))

    def passage(self, passage_id: str) -> tuple[StoredPage, StoredPassage]:
        if found := self.engine.passage(passage_id):
            return self._public(found[0]), self._public_passage(found[1])
        raise NotInLibrary

    def is_withheld(self, url: str) -> bool:
        return self.engine.originals.is_withheld(self.stored_url(url))

    def stored_url(self, url: str) -> str:
        """The address that the library knows, which is for the server's own use."""
        if stored := self.engine.originals.stored_url(url) if url.startswith("file:") else url:
            return stored
        raise NotInLibrary

    def _stored(self, url: str) -> StoredPage:
        if page := self.engine.stored(self.stored_url(url)):
            return page
        raise NotInLibrary

    def _results(self, results: Results) -> Results:
        return replace(results, hits=list(map(self._public, results.hits)))

    def _public(self, page: Addressed) -> Addressed:
        changes: dict[str, Any] = {"url": self._public_url(page.url)}
        if isinstance(page, Page):
            changes["duplicates"] = tuple(map(self._public_url, page.duplicates))
        if isinstance(page, Hit):
            changes["found_in"] = page.found_in and self._public_url(page.found_in)
            changes["also_in"] = tuple(map(self._public, page.also_in))
            changes["joined_answer"] = page.joined_answer and self._public(page.joined_answer)
            changes |= self._amended(page.id) if page.text is not None else {}
        if isinstance(page, StoredPage):
            changes["passages"] = tuple(map(self._public_passage, page.passages))
        return replace(page, **changes)

    def _public_passage(self, passage: StoredPassage) -> StoredPassage:
        changes = self._amended(passage.id)
        if passage.joined_answer:
            changes["joined_answer"] = self._public(passage.joined_answer)
        return replace(passage, **changes) if changes else passage

    def _amended(self, passage_id: str) -> dict[str, Any]:
        """What teachers have corrected since the build."""
        changes = dict(self._amendments.get(passage_id, ()))
        if "chapter" in changes:
            course, _, chapter = (changes["chapter"] or "").partition("/")
            changes |= {"course": course or None, "chapter": chapter or None}
        return changes

    def _public_url(self, url: str) -> str:
        # A library of web pages alone never loads its table of originals for a search.
        return self.engine.originals.public_url(url) if url.startswith("file:") else url
