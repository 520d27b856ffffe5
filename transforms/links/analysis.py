"""The link analysis stage: from the documents' links to edges, anchor text, PageRank and HITS."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse

from kesou import settings
from kesou.storage import schemas
from kesou.transforms.catalog import Rows, assign, pending_originals, representatives, rows_of
from kesou.transforms.links.anchors import AnchorTexts
from kesou.transforms.links.hits import hits
from kesou.transforms.links.pagerank import pagerank
from kesou.transforms.page_links import Links


class LinkWeights(NamedTuple):
    """What keeps navigation from deciding the scores."""

    votes_a_site: int = 4  # the most that one site gives one target; a link on no more pages is no menu
    least: float = 0.01  # a lighter link is dropped
    relevance_floor: float = 0.01  # keeps pages with no relevance, such as lists, within reach of a topical surfer


WEIGHTS = LinkWeights()


def analyse_links(
    catalog: pa.Table, batches: Iterable[Links], seeds: Sequence[str], options: settings.Links
) -> tuple[pa.Table, pa.Table]:
    """The catalog with anchors and link scores, and the `EDGES` behind them."""
    stands_for = representatives(catalog)
    anchors = AnchorTexts()
    sources, targets = [np.empty(0, np.int32)], [np.empty(0, np.int32)]
    for links in batches:
        anchors.add(links)
        # A copy passes on its inbound links, but its outbound ones would be its original's votes again.
        own = stands_for[links.sources] == links.sources
        sources.append(links.sources[own].astype(np.int32))
        targets.append(links.targets[own].astype(np.int32))
    sites = np.asarray(catalog["site"].combine_chunks().dictionary_encode().indices)
    matrix = link_matrix(np.concatenate(sources), np.concatenate(targets), sites)

    pages = np.flatnonzero(stands_for == np.arange(len(catalog)))
    kept = pending_originals(catalog)
    topical = np.zeros(len(catalog))
    topical[kept] = np.asarray(catalog["relevance"].fill_null(0))[kept] + WEIGHTS.relevance_floor
    jump = np.zeros(len(catalog))
    seed_rows = rows_of(catalog, pa.array(seeds, pa.string()))
    seed_pages = np.setdiff1d(stands_for[seed_rows[seed_rows >= 0]], [-1])
    if options.jump == "topic":
        jump[pages] = np.maximum(topical[pages], WEIGHTS.relevance_floor)
    else:
        jump[seed_pages if options.jump == "seeds" and len(seed_pages) else pages] = 1

    ranks = pagerank(matrix, jump, options.damping)
    # The topic's graph: links to pages that were kept, weighted by how relevant those are.
    hubs, authorities = hits(matrix @ sparse.diags_array(topical), leaning=topical)
    catalog = assign(catalog, pages, pagerank=ranks[pages], hub=hubs[pages], authority=authorities[pages])
    edges = matrix.tocoo()
    catalog = assign(catalog, kept, anchors=list(map(anchors.of, kept.tolist())))
    return catalog, pa.table([edges.row, edges.col, edges.data], schema=schemas.EDGES)


def link_matrix(sources: NDArray[np.int32], targets: NDArray[np.int32], sites: Rows) -> sparse.csr_array:
    """Links weighted so that navigation does not decide the scores. `sites` numbers each page's site."""
    size = len(sites)
    matrix = sparse.csr_array((np.ones(len(sources), np.float32), (sources, targets)), shape=(size, size))
    if not matrix.nnz:
        return matrix
    matrix.data[:] = 1  # two addresses of one target make one link
    # A weight depends on the linking site and the target. There are far fewer such pairs than links.
    pairs = sparse.csr_array((np.ones(size, np.float32), (sites, np.arange(size, dtype=np.int32)))) @ matrix
    pairs.sort_indices()
    site, repeats = pairs.tocoo().row, pairs.data.astype(np.float64)
    others = np.bincount(sites, np.diff(matrix.indptr) > 0)[site] - (sites[pairs.indices] == site)
    site_wide = np.minimum(repeats / np.maximum(others, 1), 1) ** 2
    weights = np.where(repeats <= WEIGHTS.votes_a_site, 1, WEIGHTS.votes_a_site / repeats * (1 - site_wide))
    pairs.data[:] = np.where(weights < WEIGHTS.least, 0, weights)
    matrix.data = pairs[np.repeat(sites, np.diff(matrix.indptr)), matrix.indices]
    matrix.eliminate_zeros()
    return matrix
