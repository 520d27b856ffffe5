"""Similar pages, query HITS, the stored view, the directory, and deny rules across them all."""

import pytest

from kesou.search.results import Chapter, Course, Directory
from support.library import engine_of, open_engine, publish

PAGES = [
    {"url": "http://a.test/ellipse", "title": "椭圆的性质", "text": "焦点 离心率 长轴", "chapters": ["数学/几何"]},
    {"url": "http://bad.test/ellipse", "title": "椭圆秘籍", "text": "焦点 离心率 长轴", "chapters": ["数学/几何"]},
    {
        "url": "http://a.test/hyperbola",
        "title": "双曲线",
        "text": "焦点 渐近线",
        "chapters": ["数学/几何", "数学/函数"],
    },
    {"url": "http://a.test/cell", "title": "细胞", "text": "细胞膜"},
    {"url": "http://a.test/list", "title": "目录", "state": "list_page"},
    {"url": "http://bad.test/list", "title": "目录", "state": "list_page"},
    {"url": "http://bad.test/copy", "state": "duplicate", "duplicate_of": "http://a.test/ellipse"},
    {"url": "http://c.test/copy", "state": "duplicate", "duplicate_of": "http://a.test/ellipse"},
    {"url": "http://c.test/private", "title": "名单", "text": "椭圆", "state": "noindex"},
]
LINKS = [(4, 0), (4, 1), (4, 3), (5, 0), (2, 0), (8, 0)]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("engine")
    publish(root, PAGES, LINKS)
    return root


def test_copies_are_folded_under_their_original(root):
    engine = open_engine(root)
    (hit,) = engine.search("椭圆的性质 焦点").hits
    assert hit.duplicates == ("http://bad.test/copy", "http://c.test/copy")
    assert engine.stored("http://c.test/copy").text == "焦点 离心率 长轴"
    assert engine.stored("http://c.test/private") is None


def test_similar_pages(root):
    engine = open_engine(root)
    assert [hit.title for hit in engine.similar("http://a.test/ellipse").hits] == ["椭圆秘籍", "双曲线"]
    assert engine.similar("http://nowhere.test/").hits == []


def test_a_querys_hubs_and_authorities(root):
    analysis = open_engine(root).hits("椭圆")
    assert [page.title for page in analysis.authorities] == ["椭圆的性质", "椭圆秘籍"]
    assert (analysis.hubs[0].url, analysis.hubs[0].indexed) == ("http://a.test/list", False)
    assert "名单" not in [page.title for page in analysis.hubs]
    assert open_engine(root).hits("光合作用").hubs == []


def test_one_closely_linked_site_does_not_take_a_whole_query(tmp_path):
    lessons = [
        {"url": "http://a.test/lesson", "title": "椭圆", "text": "椭圆的定义"},
        {"url": "http://blog.test/post", "title": "椭圆随笔", "text": "今天画了椭圆"},
        {"url": "http://a.test/", "title": "解析几何", "state": "list_page"},
    ]
    tags = [{"url": f"http://blog.test/tags/{n}", "title": "标签", "state": "list_page"} for n in range(4)]
    publish(tmp_path, lessons + tags, [(2, 0), *((3 + n, 1) for n in range(4))])
    analysis = open_engine(tmp_path).hits("椭圆")
    assert {page.title for page in analysis.authorities if page.score > 0.1} == {"椭圆", "椭圆随笔"}
    assert sorted(page.title for page in analysis.hubs) == ["标签", "解析几何"]


def test_the_directory(root):
    assert open_engine(root).directory() == Directory(4, [Course("数学", 3, [Chapter("几何", 3), Chapter("函数", 1)])])


@pytest.mark.parametrize("deny", [True, False])
def test_a_deny_rule_takes_a_site_out_of_every_answer(root, deny):
    engine = open_engine(root, *['crawl.deny=["bad.test"]'] * deny)
    answers = [
        *(engine.search("椭圆", facets=True, sort=sort) for sort in ("relevance", "date", "authority")),
        engine.search(""),
        engine.search("椭圆的离心率怎么求"),
        engine.search("椭圆秘集").did_you_mean,
        engine.suggest("椭圆"),
        engine.suggest("mj"),
        engine.similar("http://a.test/ellipse"),
        engine.hits("椭圆"),
        engine.stored("http://bad.test/ellipse"),
        engine.stored("http://bad.test/copy"),
        engine.stored("http://a.test/ellipse"),
    ]
    assert ["bad.test" in repr(answer) or "秘籍" in repr(answer) for answer in answers] == [not deny] * len(answers)
    assert (engine.search("椭圆").total, engine.directory().total) == ((1, 3) if deny else (2, 4))


def test_results_are_cached_unless_the_cache_is_off(root):
    cached, uncached = open_engine(root), open_engine(root, "search.cache_size=0")
    assert cached.search("椭圆").hits.pop() is cached.search("椭圆").hits.pop()
    assert uncached.search("椭圆").hits[0] is not uncached.search("椭圆").hits[0]


def test_an_empty_library_answers(tmp_path):
    engine = engine_of(tmp_path, [])
    assert [engine.search(query, facets=True).total for query in ("", "椭圆", "椭圆的性质 after:2020")] == [0, 0, 0]
    assert (engine.suggest("d"), engine.hits("椭圆").hubs, engine.directory().courses) == ([], [], [])
