"""The order of results, and paging through them."""

import random
from datetime import date, timedelta

import pytest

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
        ("判断奇偶性", {"text": "判断增函数"}, {"text": "判断偶函数"}),
        ("y=2^x", {"text": "y=2x"}, {"text": f"$y=2^{{x}}$，{FILLER}"}),
        ("y=2x", {"text": "$y=2^x$"}, {"text": f"y=2x，{FILLER}"}),
        ("√(x+1)", {"text": r"$\sqrt{x}+1$"}, {"text": rf"$\sqrt{{x+1}}$，{FILLER}"}),
        (
            "已知数列{an}满足a1=1，an+1=2an+1，求通项公式",
            {"text": r"已知数列$\{a_n\}$满足$a_1=1$，$a_{n+1}=a_n+n$，求通项公式"},
            {"text": r"数列$\{a_n\}$满足$a_1=1$，$a_{n+1}=2a_n+1$，求通项"},
        ),
        (
            "已知数列{an}满足a1=1，an+1=2an+1，求通项公式",
            {"text": r"已知数列$\{a_n\}$中$a_1=1$，满足$a_{n+1}=2a_n+1$，求通项公式"},
            {"text": rf"数列$\{{a_n\}}$满足$a_1=1$，$a_{{n+1}}=2a_n+1$，求通项。{FILLER}"},
        ),
        ("2023年新高考1卷", {"title": "2025年新高考1卷"}, {"title": "2023新高考Ⅰ卷数学"}),
        (
            "初三 圆",
            {"title": "圆", "text": "圆", "grade": "高二"},
            {"title": "圆周角", "text": "圆", "grade": "九年级"},
        ),
        ("数列第0课", {"title": "数列第4课", "text": "数列第0课的复习"}, {"title": "数列 第0课", "text": FILLER}),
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


def test_each_sort_is_in_its_order(many):
    pages, engine = many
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


def test_a_question_by_date_gives_only_pages_on_its_subject(tmp_path):
    pages = [
        {"title": "线面垂直", "text": "线面垂直的判定与证明", "published": date(2020, 1, 1)},
        {"title": "数学符号表", "text": f"垂直，平行，属于。{FILLER}", "published": date(2024, 1, 1)},
    ]
    engine = engine_of(tmp_path, [*pages, FILLER])
    assert engine.search("如何证明线面垂直的定理").total == 2
    assert [hit.title for hit in engine.search("如何证明线面垂直的定理", sort="date").hits] == ["线面垂直"]
