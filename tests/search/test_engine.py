"""Similar pages, query HITS, the stored view, the directory, and deny rules across them all."""

import pytest

from kesou.search.results import Chapter, Course, Directory
from kesou.storage.errors import KesouError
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
    {"url": "http://c.test/copy", "text": "焦点、长轴", "state": "duplicate", "duplicate_of": "http://a.test/ellipse"},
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
    assert engine.stored("http://c.test/copy").text == "焦点、长轴"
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


def test_what_only_a_copy_has_finds_that_copy(tmp_path):
    copy = {"url": "file:///srv/drive/%E6%9C%88%E8%80%83midterm.docx", "filetype": "docx", "title": "周末作业"}
    copy |= {"text": "椭圆的性质\n王牌教研组整理", "state": "duplicate", "duplicate_of": "http://school.test/0"}
    engine = engine_of(tmp_path, [{"title": "椭圆", "text": "椭圆的性质"}, copy])
    for query in ("月考", "midterm", "周末作业", '"教研组整理"', "椭圆 教研组"):
        (hit,) = engine.search(query).hits
        assert (hit.url, hit.duplicates) == (copy["url"], ("http://school.test/0",))
    (hit,) = engine.search("教研组整理").hits
    assert (hit.found_in, hit.snippet) == (copy["url"], "椭圆的性质 王牌教研组整理")
    denying = open_engine(tmp_path, 'crawl.deny=["file:///srv/drive/"]')
    assert [denying.search(query).total for query in ("月考", "教研组", "椭圆")] == [0, 0, 1]


def test_a_problem_that_only_a_copy_has_beats_those_like_it(tmp_path):
    problem = "某商品连续两次降价后售价为原来的一半，求平均每次降价的百分率"
    copy = {"text": f"周末作业\n{problem}", "state": "duplicate", "duplicate_of": "http://school.test/0"}
    rival = "某商品连续两次涨价，求平均每次涨价的百分率和售价"
    engine = engine_of(tmp_path, ["周末作业", copy, rival, *["椭圆的性质"] * 5])
    assert [hit.found_in for hit in engine.search(problem).hits] == ["http://school.test/1", None]


def test_a_folders_name_finds_its_files(tmp_path):
    engine = engine_of(tmp_path, [{"text": "椭圆", "folder": "备课组/暑假衔接"}, "椭圆"])
    assert [engine.search(query).total for query in ("暑假衔接", "备课组 椭圆", "椭圆")] == [1, 1, 2]


def test_a_files_name_is_searched_but_not_the_servers_path(tmp_path):
    engine = engine_of(tmp_path, [{"url": "file:///srv/private/%E6%9C%88%E8%80%83week3.pdf", "text": "椭圆"}])
    assert [engine.search(query).total for query in ("月考", "title:月考", "week3", "private")] == [1, 1, 1, 0]


def test_a_denied_pages_link_texts_and_titles_go_at_once(tmp_path):
    lesson, attachment = "http://a.test/lesson", "http://a.test/1.pdf"
    links = [{"target": lesson, "anchor": "内部秘籍"}, {"target": attachment, "anchor": "绝密押题"}]
    pages = [
        {"url": "http://bad.test/", "text": "目录", "links": links},
        {"url": lesson, "title": "椭圆", "text": "焦点", "anchors": "内部秘籍"},
        {
            "url": attachment,
            "text": "焦点",
            "shown_title": "绝密押题",
            "offered_by": "http://bad.test/",
            "filetype": "pdf",
        },
    ]
    publish(tmp_path, pages)
    for overrides, is_shown in (([], True), (['crawl.deny=["bad.test"]'], False)):
        engine = open_engine(tmp_path, *overrides)
        answers = [engine.search("秘籍").hits, engine.search("押题").hits, engine.suggest("绝密")]
        answers += [engine.search("押题", unit="passage").hits, "押题" in repr(engine.search("焦点"))]
        assert [bool(answer) for answer in answers] == [is_shown] * 5
        assert engine.search("焦点").total == 2


def test_a_chapters_hubs_are_its_own(tmp_path):
    lessons = [{"text": "椭圆", "chapters": ["数学/几何"]}] * 2 + [{"text": "脚本"}] * 4
    lists = [{"title": title, "state": "list_page"} for title in ("几何目录", "归档")]
    engine = engine_of(tmp_path, lessons + lists, [(6, 0), (6, 1), *((7, n) for n in range(6))])
    assert [hub.title for hub in engine.hits("", chapter="几何").hubs] == ["几何目录"]
    assert len(engine.hits("椭圆").hubs) == 2


@pytest.mark.parametrize("pattern", ["*.segment", "*.msgpack"])
def test_a_damaged_index_says_what_to_do(tmp_path, pattern):
    publish(tmp_path, ["椭圆"])
    for file in tmp_path.glob(f"data/snapshots/*/index/{pattern}"):
        file.write_bytes(b"\xff" * file.stat().st_size)
    with pytest.raises(KesouError, match=r"^[^\n]*Run `kesou build`[^\n]*$"):
        open_engine(tmp_path).search("椭圆")
