"""Which pages a query finds."""

import random
from datetime import date

import pytest

from kesou.storage.errors import KesouError
from support.library import engine_of, open_engine, publish


def found(engine, query, **options):
    """The places, in the list that was published, of the pages found."""
    results = engine.search(query, limit=1000, **options)
    assert results.total == len(results.hits)
    return [int(hit.url.rpartition("/")[2]) for hit in results.hits]


@pytest.mark.parametrize(
    ("pages", "query", "expected"),
    [
        (["一元二次方程的解法", "勾股定理"], "二次方程", [0]),
        (["一元二次方程的解法", "勾股定理"], "勾股", [1]),
        (["匀速直线运动", "沿直线的运动", "直线 运动", "直线，运动", "直线\n运动"], '"直线运动"', [0]),
        (["匀速直线运动", "沿直线的运动"], "“直线运动”", [0]),
        (["匀速直线运动", "沿直线的运动"], "「直线运动」", [0]),
        (["摩擦力做功", "力的合成", "电场"], "力", [1, 0]),
        (["Ｆ＝ｍａ 第２章", "ma = f"], "F=ma", [0]),
        (["Ｆ＝ｍａ 第２章", "电场"], "第2章", [0]),
        (["牛頓第二定律", "电场"], "牛顿第二定律", [0]),
        (["牛顿第二定律", "电场"], "牛頓第二定律", [0]),
        (["实数", "时数"], "实数", [0]),
        (["时数", "实验"], "实数", []),
        (["x revisednight1。", "revised night 1", "revisednight2"], '"revisednight1"', [0]),
        (["Solving equations", "equal"], "equation", [0]),
        (["目的地", "电场"], "的", [0]),
        (["10³ 米", "103 米"], "103", [1]),
        (["C++ 入门", "C 入门"], "c++", [0]),
        (["二次函数的教案", "二次函数的课件", "一次函数的教案"], "二次函数 教案", [0]),
        (["二次函数的教案", "二次函数的课件"], "二次函数　－课件", [0]),
        (["二次函数的教案", "二次函数的课件"], '二次函数 -"的教案"', [1]),
        (["椭圆", "数列"], '椭圆 ""', [0]),
        (["数学与教学", "方案"], "函数 教案", []),
        (["直线 y = -x + 1 的斜率", "电场"], "y = -x + 1", [0]),
        (["10³ 米", "103 米"], "10^3", [0]),
        (["$(x+3)^2=16$", "x+32=16"], "(x+3)2=16", [0]),
        (["(x+3)2=16", "x+32=16"], "(x+3)2=16", [0]),
        ([r"$y=\log_2(1+x)$", "电场"], "y=log2(1+x)", [0]),
        (["水是H₂O", "电场"], "H2O", [0]),
        (["导 数 单 元 测 试", "电场"], "导数 单元测试", [0]),
        (["数据的引导", "导数", "电场"], "导 数", [1, 0]),
        (["求\u2ed3方形的面积", "电场"], "长方形", [0]),
        (["必修二 衔接", "必修三 衔接", "必修2 衔接"], "必修2 衔接", [2, 0]),
        (["第12章", "第二章"], "第十二章", [0]),
        (["八年级 衔接", "二年级有8个班"], "8年级", [0]),
        (["第16章", "第5章有16题"], "第16章", [0]),
        (["设函数⟦公式⟧", "求根公式"], "公式", [1]),
        (["公比为 -2 的等比数列", "电场"], "等比数列的公比为 -2 ，首项为 1 ，求前 5 项和", [0]),
        (["羟基 -OH 的性质", "电场"], "含有 -OH 的物质是什么？", [0]),
        (["$a>b$ 是 $a^2>b^2$ 的什么条件", "电场"], "“$a>b$” 是 “$a^3>b^3$” 的什么条件", [0]),
        (["试卷 2019", "试卷 2020"], "试卷 -2019", [1]),
    ],
)
def test_a_query_finds_these_pages(tmp_path, pages, query, expected):
    assert found(engine_of(tmp_path, pages), query) == expected


@pytest.mark.parametrize(
    "forms",
    [
        ["a^2+b^2", "a²+b²", "$a^{2} + b^{2}$"],
        ["x^{10}=1", "x¹⁰=1"],
        [r"$\dfrac{x^2}{4}$", "x^2/4", "x²/4", "`(x^2)/(4)`", "x2/4"],
        [r"$y=A\sin(\omega x+\varphi)$", "y=Asin(ωx+φ)", "y = A sin(ωx + φ)"],
        [r"\alpha \le \frac{1}{2}", r"α≤\dfrac12", r"$\alpha\leq\frac 12$"],
    ],
)
def test_spellings_of_a_formula_find_each_other(tmp_path, forms):
    engine = engine_of(tmp_path, [*(f"已知{form}，求值" for form in forms), "已知 b^2+a=2 且 x=10"])
    for form in forms:
        for query in (form, f'"{form}"'):
            assert sorted(found(engine, query)) == list(range(len(forms)))


def test_a_word_is_found_before_and_after_it_joins_the_dictionary(tmp_path):
    publish(tmp_path, ["平抛运动的规律", "电场"])
    (tmp_path / "dictionary.txt").write_text("平抛运动\n")
    assert found(open_engine(tmp_path), "平抛运动") == [0]
    assert found(engine_of(tmp_path, ["平抛运动的规律", "电场"]), "平抛运动") == [0]


def test_synonyms_widen_words_but_not_quotes(tmp_path):
    (tmp_path / "synonyms.txt").write_text("韦达定理,根与系数的关系\n图象,图像\n人工智能,AI\n")
    engine = engine_of(tmp_path, ["韦达定理的例题", "根与系数的关系例题", "函数图像", "地图", "AI 入门", "train"])
    assert found(engine, "人工智能") == [4]
    assert found(engine, "韦达定理 例题") == [0, 1]
    assert found(engine, "根与系数的关系") == [1, 0]
    assert found(engine, "函数图象") == [2]
    assert found(engine, '"韦达定理"') == [0]


def test_a_question_gets_the_closest_pages_and_says_so(tmp_path):
    engine = engine_of(tmp_path, ["等比数列的通项", "等差数列前n项和公式的推导", "光合作用"])
    results = engine.search("怎么求等差数列的前n项和？")
    assert results.partial
    assert found(engine, "怎么求等差数列的前n项和？")[0] == 1
    assert 2 not in found(engine, "怎么求等差数列的前n项和？")
    assert found(engine, "怎么求等差数列的前n项和？ -推导") == [0]
    assert found(engine, "请问“首项”给定时等差数列前n项和的公式")[0] == 1
    assert found(engine, "“前n项之和”怎么推导？")[0] == 1


def test_with_many_full_matches_the_total_counts_only_those(tmp_path):
    engine = engine_of(tmp_path, [f"第{n}课 函数的教案" for n in range(12)] + ["函数的课件"] * 3)
    results = engine.search("函数教案")
    assert (results.total, results.partial) == (12, False)


@pytest.fixture(scope="module")
def school(tmp_path_factory):
    pages = [
        {"url": "http://a.test/math/0", "title": "椭圆教案", "text": "圆锥曲线", "kind": "教案", "grade": "高二"},
        {"url": "http://www.a.test/1", "title": "双曲线", "text": "圆锥曲线，与椭圆对比", "edition": "人教A版"},
        {"url": "http://ba.test/2", "title": "抛物线", "text": "圆锥曲线", "filetype": "docx"},
        {"url": "http://b.test/3", "title": "扫描件", "filetype": "pdf", "anchors": "期末试卷\nFinal exams"},
        {"url": "http://b.test/4", "text": "见图", "media": [{"type": "image", "caption": "细胞分裂示意"}]},
    ]
    pages[0] |= {"published": date(2023, 9, 1), "chapters": ["数学/解析几何", "物理/天体"]}
    pages[1] |= {"published": date(2024, 1, 1), "chapters": ["数学/解析几何"]}
    return engine_of(tmp_path_factory.mktemp("school"), pages)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("椭圆 OR 抛物线", {0, 1, 2}),
        ('对比 "椭圆" OR 抛物线', {1}),
        ("title:椭圆", {0}),
        ("TITLE：“椭圆教案”", {0}),
        ("圆锥曲线 -title:椭圆", {1, 2}),
        ("site:a.test", {0, 1}),
        ("site：http://a.test/math/", {0}),
        ("圆锥曲线 -site:a.test", {2}),
        ("site:ba.test OR filetype:PDF", {2, 3}),
        ("filetype:doc", {2}),
        ("course:物理", {0}),
        ("chapter:解析几何", {0, 1}),
        ("chapter:物理/解析几何", set()),
        ("kind:教案 grade:高二", {0}),
        ("edition:人教版", {1}),
        ("after:2024", {1}),
        ("before:2024-01-01", {0}),
        ("圆锥曲线 site:nowhere.test", set()),
        ("期末试卷", {3}),
        ("exam", {3}),
        ("细胞分裂", {4}),
        ("", {0, 1, 2, 3, 4}),
    ],
)
def test_operators_and_fields(school, query, expected):
    assert set(found(school, query)) == expected


def test_dates_as_arguments(school):
    assert found(school, "", after=date(2023, 9, 1), before="2023年10月") == [0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"query": "数" * 1001}, "limit is 1000"),
        ({"after": "soon"}, "not a date"),
        ({"sort": "x"}, "Choose one of"),
        ({"unit": "x"}, "no unit x"),
        ({"colour": "x"}, "no filter colour"),
    ],
)
def test_bad_arguments_get_one_clear_line(school, options, message):
    with pytest.raises(KesouError, match=message):
        school.search(**options)


def test_partial_matches_do_not_depend_on_replaced_pages(tmp_path):
    generator = random.Random(3)
    words = ["等差数列", "前n项和", "公式", "椭圆", "离心率", "函数", "导数", "vector", "光合作用", "推导"]
    pages = ["，".join(generator.choices(words, k=generator.randint(1, 3))) for _ in range(200)]
    # The pages that are replaced make half of the words seem common.
    engine_of(tmp_path / "grown", [*pages, *["，".join(words[::2])] * 400])
    grown, fresh = (engine_of(tmp_path / name, pages) for name in ("grown", "fresh"))
    totals = []
    for size in (2, 3, 4, 6, 8, 10):
        query = "怎么求" + "的".join(generator.sample(words, size)) + "难点"
        whole = fresh.search(query, limit=len(pages))
        paged = [grown.search(query, limit=30, offset=offset) for offset in range(0, len(pages), 30)]
        assert {(results.total, results.partial) for results in paged} == {(len(whole.hits), True)}
        assert sorted(hit.url for results in paged for hit in results.hits) == sorted(hit.url for hit in whole.hits)
        totals.append(whole.total)
    assert 100 < max(totals) < len(pages)
