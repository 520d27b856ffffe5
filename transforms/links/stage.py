"""Link analysis: the link graph, with each page's anchor texts, PageRank and HITS scores."""

from kesou.storage.parts import write_part
from kesou.transforms.catalog import linking_rows
from kesou.transforms.links.analysis import analyse_links, link_graph
from kesou.transforms.links.summaries import summarise_links
from kesou.transforms.stage import Corpus, Outcome, Stage


def finish(corpus: Corpus) -> Outcome:
    graph = summarise_links(corpus, "graph", link_graph)
    catalog, edges = analyse_links(corpus.catalog, graph, corpus.inputs.seeds, corpus.inputs.settings.links)
    write_part(corpus.snapshot.edges, edges)
    return Outcome(catalog, len(linking_rows(catalog)))


STAGE = Stage(name="link analysis", source="extract", finish=finish, writes=["anchors", "pagerank", "authority", "hub"])
