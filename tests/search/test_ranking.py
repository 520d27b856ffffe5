"""The order of results, and paging through them."""

import random
from datetime import date, timedelta

import pytest

from kesou.search.retriever import ranking
from support.library import engine_of

FILLER = "本节课先复习旧知识，再通过例题引入新内容，最后布置作业。"


@pytest.mark.parametrize(
    ("query", "worse", "better"),
    [
        ("椭圆", {"title": "第三课", "text": f"椭圆。{FILLER}"}, {"title": "椭圆", "text": FILLER}),
        ("椭圆", {"text": f"椭圆\n{FILLER}"}, {"text": f"椭圆\n{FILLER}", "headings": ["椭圆"]}),
        ("椭圆", {"text": "椭圆"}, {"text": "椭圆", "anchors": "椭圆的性质"}),
        ("椭圆", {"text": "椭圆", "pagerank": 0.1}, {"text": "椭圆", "pagerank": 0.8}),
        ("椭圆", {"text": "椭圆", "relevance": 0.1}, {"text": "椭圆", "relevance": 0.6}),
        ("椭圆", {"text": f"椭圆。{FILLER}", "pagerank": 0.9, "relevance": 1}, {"title": "椭圆", "text": "椭圆"}),
        ("椭圆 焦点", {"text": f"椭圆，{FILLER}焦点"}, {"text": f"椭圆，焦点{FILLER}"}),
        ("直线运动", {"text": "运动沿直线"}, {"text": "沿直线运动"}),
        ("知道截距", {"text": "他知道答案"}, {"text": "求截距的值"}),
        ("掌握向量", {"text": "熟练掌握"}, {"text": "平面向量"}),
        ("对数不等式", {"text": r"解不等式 $\sin x>1$"}, {"text": r"解不等式 $\log x>1$"}),
    ],
)
def test_the_better_page_comes_first(tmp_path, query, worse, better):
    engine = engine_of(tmp_path, [worse, better, {"text": FILLER, "pagerank": 0.1}])
    assert engine.search(query).hits[0].url == "http://school.test/1"


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    generator = random.Random(5)
    pages = [
        {
            "title": "函数" * (number % 3 == 0),
            "text": ("函数，" if number % 6 else "数列，") * generator.randint(1, 4) + FILLER * generator.randint(0, 3),
            "published": date(2020, 1, 1) + timedelta(generator.randrange(50)) if number % 7 else None,
            "pagerank": generator.random(),
            "relevance": generator.random(),
        }
        for number in range(260)
    ]
    return pages, engine_of(tmp_path_factory.mktemp("many"), pages)


@pytest.mark.parametrize("sort", ["relevance", "date", "authority"])
@pytest.mark.parametrize("query", ["函数", "", "怎样复习函数和导数"])
def test_pages_of_results_neither_overlap_nor_skip(many, query, sort):
    _, engine = many
    whole = engine.search(query, limit=10**9, sort=sort)
    paged = [
        hit for offset in range(0, 300, 30) for hit in engine.search(query, limit=30, offset=offset, sort=sort).hits
    ]
    assert [hit.url for hit in paged] == [hit.url for hit in whole.hits]
    assert len({hit.url for hit in paged}) == whole.total > 30


def test_each_sort_is_in_its_order(many, monkeypatch):
    pages, engine = many
    monkeypatch.setattr(ranking, "FETCH_ALL", 0)
    scores = [hit.score for hit in engine.search("函数", limit=300).hits]
    assert scores == sorted(scores, reverse=True)
    days = [hit.published or date.min for hit in engine.search("函数", limit=300, sort="date").hits]
    assert days == sorted(days, reverse=True)
    ranks = [pages[int(hit.url.rpartition("/")[2])]["pagerank"] for hit in engine.search("函数", sort="authority").hits]
    assert ranks == sorted((page["pagerank"] for page in pages), reverse=True)[:10]


def test_an_explanation_adds_up_to_the_score(many):
    for hit in many[1].search("函数 例题引入", explain=True).hits:
        assert {"body", "phrase", "prior"} <= set(hit.explanation)
        assert sum(hit.explanation.values()) == pytest.approx(hit.score, abs=1e-3)
