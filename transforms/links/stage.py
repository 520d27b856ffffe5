"""Link analysis: the link graph, with each page's anchor texts, PageRank and HITS scores."""

from kesou.storage.parts import write_part
from kesou.transforms.catalog import linking_rows
from kesou.transforms.links.analysis import analyse_links
from kesou.transforms.page_links import page_links
from kesou.transforms.stage import Corpus, Outcome, Stage


def finish(corpus: Corpus) -> Outcome:
    links = page_links(corpus.catalog, corpus.results["extract"])
    catalog, edges = analyse_links(corpus.catalog, links, corpus.inputs.seeds, corpus.inputs.settings.links)
    write_part(corpus.snapshot.edges, edges)
    return Outcome(catalog, len(linking_rows(catalog)))


STAGE = Stage(name="link analysis", source="extract", finish=finish, writes=["anchors", "pagerank", "authority", "hub"])
