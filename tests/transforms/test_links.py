import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from kesou.transforms.links.analysis import link_matrix
from kesou.transforms.links.hits import hits
from kesou.transforms.links.pagerank import pagerank
from kesou.transforms.page_links import is_telling


def random_graph(seed):
    graph = nx.gnp_random_graph(60, 0.05, seed=seed, directed=True)
    assert any(degree == 0 for _, degree in graph.out_degree), "the graph should have dangling pages"
    return graph, sparse.csr_array(nx.to_scipy_sparse_array(graph))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("personalised", [False, True])
def test_pagerank_agrees_with_networkx(seed, personalised):
    graph, matrix = random_graph(seed)
    jump = np.random.default_rng(seed).random(60).round() if personalised else None
    expected = nx.pagerank(
        graph, personalization=dict(enumerate(jump)) if personalised else None, tol=1e-12, max_iter=500
    )
    assert pagerank(matrix, jump) == pytest.approx(list(expected.values()), abs=1e-7)


@pytest.mark.parametrize("seed", range(4))
def test_hits_agrees_with_networkx(seed):
    graph, matrix = random_graph(seed)
    for ours, expected in zip(hits(matrix), nx.hits(graph, tol=1e-12), strict=True):
        assert ours == pytest.approx(list(expected.values()), abs=1e-5)


def test_leaning_leaves_a_share_to_a_smaller_site_but_none_to_a_page_without_links():
    matrix = sparse.csr_array((np.ones(4), ([0, 0, 0, 4], [1, 2, 3, 5])), (7, 7))
    assert hits(matrix)[0][4] < 1e-6
    hubs, authorities = hits(matrix, leaning=np.ones(7))
    assert hubs[0] > hubs[4] > 0.1
    assert np.flatnonzero(authorities).tolist() == [1, 2, 3, 5]


def test_a_graph_without_links_has_even_ranks_and_no_hubs():
    matrix = sparse.csr_array((4, 4))
    assert pagerank(matrix) == pytest.approx([0.25] * 4)
    assert not np.any(hits(matrix))


def test_a_menu_on_every_page_loses_to_a_lesson_that_three_pages_cite():
    menu, lesson = (0, 1, 2), 3
    pairs = [(page, item) for page in range(100) for item in menu if page != item]
    pairs += [(page, lesson) for page in (10, 11, 12)]
    matrix = link_matrix(*np.array(pairs, np.int32).T, sites=np.zeros(100, np.intp))
    assert pagerank(matrix).argmax() == lesson
    assert hits(matrix)[1].argmax() == lesson


def test_a_friend_link_on_every_page_of_one_site_counts_less_than_links_from_two_sites():
    pairs = [(page, 50) for page in range(50)] + [(52, 51), (53, 51)]
    sites = np.array([0] * 50 + [1, 2, 3, 4])
    ranks = pagerank(link_matrix(*np.array(pairs, np.int32).T, sites=sites))
    assert ranks[51] > ranks[50]


@pytest.mark.parametrize("anchor", ["", "点击下载", "下一页 »", "12", "Read more", "[附件1]"])
def test_anchors_that_say_nothing(anchor):
    assert not is_telling(anchor)


@pytest.mark.parametrize("anchor", ["等差数列教案", "下载：椭圆试题", "力", "Reading"])
def test_anchors_that_say_something(anchor):
    assert is_telling(anchor)
