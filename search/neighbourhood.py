"""HITS for a query: its best pages, grown by their links in and out, give its authorities and hubs."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import sparse

from kesou.search.results import LinkAnalysis, LinkedPage
from kesou.storage.parts import read_part
from kesou.storage.snapshots import Snapshot
from kesou.storage.takedowns import Takedown
from kesou.transforms.links.hits import hits

MAX_NEIGHBOURS = 50  # of one root page, in each direction
# A neighbour that does not match the query counts for little, or a site's menus would win every query.
NEIGHBOUR_WEIGHT = 0.05
LEANING_POWER = 4  # so that a hundred weak matches do not outweigh the few good ones
LEAST_SCORE = 1e-6
CHAPTER_SHARE = 0.5  # of the links of a chapter's hub lead into that chapter, and at least two


class LinkGraph:
    def __init__(self, snapshot: Snapshot, takedown: Takedown) -> None:
        self._pages = read_part(snapshot.catalog, ["url", "title", "site", "state"]).combine_chunks()
        self._rows = {url: row for row, url in enumerate(self._pages["url"].to_pylist())}
        self._indexed = _flags(pc.is_in(self._pages["state"], pa.array(["indexed", "duplicate"])))
        shown = self._indexed | _flags(pc.match_like(self._pages["state"], "list_page"))
        self._untitled = takedown.titles
        shown[[self._rows[url] for url in takedown.denied if url in self._rows]] = False
        sources, targets, weights = (column.to_numpy() for column in read_part(snapshot.edges).columns)
        kept = shown[sources] & self._indexed[targets] & shown[targets]
        self._outbound = sparse.csr_array((weights[kept], (sources[kept], targets[kept])), (len(shown), len(shown)))
        self._inbound = self._outbound.T.tocsr()

    def analyse(self, scores: dict[str, float], limit: int, chapter: list[str] | None = None) -> LinkAnalysis:
        """`scores` are those of the root set: the query's best pages. With a chapter's pages, its hubs are its own."""
        roots = np.array([self._rows[url] for url in scores], np.intp)
        if not len(roots):
            return LinkAnalysis([], [])
        base = np.unique(
            np.concatenate([roots, *_neighbours(self._outbound, roots), *_neighbours(self._inbound, roots)])
        )
        relevance = np.full(len(base), NEIGHBOUR_WEIGHT)
        if best := max(scores.values()):
            relevance[base.searchsorted(roots)] = np.maximum(np.array([*scores.values()]) / best, NEIGHBOUR_WEIGHT)
        links = self._outbound[base][:, base] @ sparse.diags_array(relevance)
        hubs, authorities = hits(links, leaning=relevance**LEANING_POWER)
        if chapter is not None:
            is_filed = np.zeros(len(self._indexed))
            is_filed[[self._rows[url] for url in chapter]] = 1
            outbound = self._outbound[base]
            is_own = (outbound @ is_filed >= CHAPTER_SHARE * outbound.sum(axis=1)) & (outbound.sign() @ is_filed > 1)
            hubs, authorities = hubs * is_own, authorities * is_filed[base]
        return LinkAnalysis(self._best(base, authorities, limit), self._best(base, hubs, limit))

    def _best(self, base: NDArray[np.intp], scores: NDArray[np.float64], limit: int) -> list[LinkedPage]:
        best: dict[tuple[str, str], LinkedPage] = {}
        for place in np.argsort(-scores, kind="stable")[: int((scores >= LEAST_SCORE).sum())].tolist():
            if len(best) >= limit:
                break
            url, title, site, state = (column[base[place]].as_py() for column in self._pages.columns)
            title = "" if url in self._untitled else title
            page = LinkedPage(url, title or "", site or "", scores.item(place), state != "list_page")
            # Lists are not deduplicated, and one list often has several pages or addresses.
            best.setdefault((page.site, title if title and not page.indexed else url), page)
        return list(best.values())


def _neighbours(links: sparse.csr_array, roots: NDArray[np.intp]) -> list[NDArray[np.int32]]:
    """The pages at the other end of each root's weightiest links."""
    spans = map(slice, links.indptr[roots].tolist(), links.indptr[roots + 1].tolist())
    return [links.indices[span][np.argsort(-links.data[span], kind="stable")[:MAX_NEIGHBOURS]] for span in spans]


def _flags(column: pa.ChunkedArray) -> NDArray[np.bool_]:
    return np.array(column.to_pylist(), bool)
