"""Time link weighting, PageRank and HITS on a seeded random web: link_analysis.py [LINKS]"""

import resource
import sys
import time

import numpy as np

from kesou.transforms.links.analysis import link_matrix
from kesou.transforms.links.hits import hits
from kesou.transforms.links.pagerank import pagerank

LINKS_A_PAGE, PAGES_A_SITE = 20, 500

if __name__ == "__main__":
    links = int(sys.argv[1]) if sys.argv[1:] else 10_000_000
    pages, rng = links // LINKS_A_PAGE, np.random.default_rng(0)
    sources = rng.integers(pages, size=links, dtype=np.int32)
    # Four links in five stay on their site, and a few pages draw most of them.
    skew = rng.random(links) ** 3
    on_site = sources // PAGES_A_SITE * PAGES_A_SITE + skew * PAGES_A_SITE
    targets = np.where(rng.random(links) < 0.8, on_site, skew * pages).astype(np.int32).clip(max=pages - 1)
    del skew, on_site

    started = time.perf_counter()
    matrix = link_matrix(sources, targets, np.arange(pages) // PAGES_A_SITE)
    pagerank(matrix)
    hits(matrix, leaning=rng.random(pages))
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{links:,} links among {pages:,} pages: {time.perf_counter() - started:.1f} s, {megabytes:.0f} MB")
