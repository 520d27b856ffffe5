"""Facets and filters."""

import random
from datetime import date

import pytest

from support.library import engine_of

WORDS = ["椭圆", "焦点", "数列", "通项", "函数", "导数", "概率", "向量"]
QUERIES = ["", "椭圆", "椭圆 数列", "怎样求椭圆的焦点和准线", "函数的导数", "光合 向量", "高一 概率", "教案 函数"]
CHAPTERS = ["高中/函数", "高中/几何", "初中/函数"]


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    pick = random.Random(8)
    problems = [f"已知{'与'.join(pick.sample(WORDS, 2))}，求{pick.choice(WORDS)}的值．" for _ in range(20)]
    pages = [
        {
            "url": f"http://{pick.choice(['a', 'www.a', 'b'])}.test/{number}",
            "text": "一、解答题\n" + "\n".join(f"{n}．{text}" for n, text in enumerate(pick.sample(problems, 3), 1)),
            "chapters": pick.sample(CHAPTERS, pick.randrange(3)),
            "kind": pick.choice(["教案", "试题"]),
            "grade": pick.choice(["高一", "九年级", None]),
            "edition": pick.choice(["人教版", "人教A版", None]),
            "filetype": pick.choice(["html", "ppt", "pptx"]),
            "published": date(pick.randrange(2020, 2025), 1, 1),
        }
        for number in range(40)
    ]
    return engine_of(tmp_path_factory.mktemp("facets"), pages)


@pytest.mark.parametrize("unit", ["document", "passage", "problem"])
def test_a_count_is_what_choosing_it_gives_and_a_filter_adds_nothing(engine, unit):
    pick = random.Random(unit)
    for query in QUERIES:
        options = {"unit": unit, "sort": pick.choice(["relevance", "relevance", "date"])}
        for _ in range(2):
            results = engine.search(query, limit=200, facets=True, **options)
            assert len(results.hits) == results.total > 0
            choices = [
                (name, each) for name, values in results.facets.items() for each in values if name not in options
            ]
            for name, each in choices:
                assert engine.search(query, limit=0, **options, **{name: each.value}).total == each.count
            name, each = pick.choice(choices)
            options[name] = each.value
            narrower = engine.search(f"{query} -site:b.test after:2021", limit=200, **options).hits
            identity = (lambda hit: hit.text[2:]) if unit == "problem" else (lambda hit: (hit.url, hit.text))
            assert set(map(identity, narrower)) <= set(map(identity, results.hits))


def test_what_facets_offer(engine):
    facets = engine.search(course="初中", facets=True).facets
    assert [each.value for each in facets["chapter"]] == ["初中/函数"]
    assert {each.value for each in facets["filetype"]} == {"html", "ppt"}
    assert 0 < engine.search("filetype:pptx").total < engine.search(filetype="ppt").total


def test_a_word_for_a_kind_or_edition_also_matches_that_field(engine):
    for words, field in (("教学设计", "kind:教案"), ("人教A版", "edition:人教A版")):
        results = engine.search(f"椭圆 {words}")
        assert (results.total, results.partial) == (engine.search(f"椭圆 {field}").total, False)


def test_a_grade_puts_its_pages_first(engine):
    grades = [hit.grade for hit in engine.search("初三 椭圆", limit=100).hits]
    assert len(grades) == engine.search("椭圆").total
    assert set(grades[: grades.count("九年级")]) == {"九年级"}
