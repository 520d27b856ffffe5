"""The figures of the web problems that the library holds. A crawl asks for those that the picture store lacks."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from kesou.spiders.fetch import Fetch
from kesou.spiders.politeness import Hosts
from kesou.spiders.scope import Scope
from kesou.storage.errors import KesouError
from kesou.storage.pictures import FETCHED, picture_store
from kesou.storage.snapshots import current_snapshot
from kesou.storage.views import Views
from kesou.storage.workspace import Workspace
from kesou.transforms.reading.browser_pictures import checked_picture
from kesou.transforms.reading.shape import Shape
from kesou.transforms.urls import site_of


class FigureLimits(NamedTuple):
    budget_share: float = 0.5  # of the run's requests, and of each site's
    size: int = 5 << 20  # in bytes
    redirects: int = 3
    retry_seconds: float = 7 * 24 * 3600  # after an answer that was no picture


FIGURES = FigureLimits()

_PROBLEMS = """
SELECT url, text, shape, ranges FROM (
    SELECT key, flatten([passage.ranges FOR passage IN passages IF passage.type = 'problem']) AS ranges FROM _tokens
) JOIN (
    SELECT key, text, shape FROM _documents WHERE len([span FOR span IN spans IF span.picture IS NOT NULL]) > 0
) USING (key) JOIN _catalog USING (key)
WHERE state = 'indexed' AND redacted IS NOT TRUE AND filetype IN ('html', 'md') AND len(ranges) > 0
ORDER BY relevance DESC NULLS LAST, url
"""


class Figure(NamedTuple):
    name: str
    address: str
    page: str
    redirects: int = 0


class Figures:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._store = workspace, picture_store(workspace)

    def wanted(self, scope: Scope, hosts: Hosts) -> list[Figure]:
        """Those of the most relevant pages first, as many as their share of the budget allows."""
        wanted: dict[str, Figure] = {}
        counts, most = Counter[str](), FIGURES.budget_share * self._workspace.settings.crawl.max_pages
        # A library that cannot be read now must not keep the crawl from mending it.
        with suppress(KesouError):
            for figure in self._missing():
                if len(wanted) + 1 > most:
                    break
                site = site_of(figure.address)
                is_allowed = scope.covers(figure.page) and not scope.prohibition(figure.address)
                if (
                    is_allowed
                    and figure.name not in wanted
                    and counts[site] + 1 <= FIGURES.budget_share * hosts[site].max_pages
                ):
                    wanted[figure.name] = figure
                    counts[site] += 1
        return list(wanted.values())

    async def keep(self, figure: Figure, fetch: Fetch) -> None:
        is_small = fetch.has_body and len(fetch.body) <= FIGURES.size
        if is_small and (picture := await asyncio.to_thread(checked_picture, fetch.body)):
            self._store.put(figure.name, picture, FETCHED)
        elif not fetch.is_transient:
            self.give_up(figure)

    def give_up(self, figure: Figure) -> None:
        """For a while, so that it does not take another's share of each run."""
        self._store.note_failure(figure.name)

    def _missing(self) -> Iterator[Figure]:
        if not current_snapshot(self._workspace):
            return
        long_ago = time.time() - FIGURES.retry_seconds
        with Views(self._workspace) as views:
            for batch in views.sql(_PROBLEMS).to_arrow_reader(256):
                for row in batch.to_pylist():
                    shape = Shape(row["text"], row["shape"])
                    placed = (each for part in row["ranges"] for each in shape.between(part["start"], part["end"]))
                    for picture in (picture for _, block in placed for picture in block.pictures if picture.address):
                        if self._store.failed_at(picture.name) < long_ago and not self._store.get(
                            picture.name, FETCHED
                        ):
                            yield Figure(picture.name, picture.address, row["url"])
