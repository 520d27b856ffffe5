"""Passages and marks."""

import pytest

from kesou.search.results import split_at_highlights
from support.library import engine_of

FILLER = "本节课先复习旧知识，再引入新内容。" * 20


def marked(text, marks):
    return [piece for piece, is_marked in split_at_highlights(text, marks) if is_marked]


@pytest.mark.parametrize(
    ("text", "query", "expected"),
    [
        ("牛頓第二定律", "牛顿第二定律", ["牛頓第二定律"]),
        ("𠮷老师讲……２０℃时的动能定理<b>", "动能定理", ["动能定理"]),
        (f"{'……℃' * 200}{FILLER}動能定理。{FILLER}", "动能定理", ["動能定理"]),
        ("由Ｆ ＝ ｍａ得", "F=ma", ["Ｆ ＝ ｍａ"]),
        (f"{FILLER}Solving Equations, not inequations", "equation", ["Equations"]),
        (f"{FILLER}Their Properties", "property", ["Properties"]),
        (f"椭圆。{FILLER}椭圆的焦点在轴上。{FILLER}焦点", "椭圆 焦点", ["椭圆", "焦点"]),
        ("椭圆和双曲线", "椭圆 -抛物线 site:school.test", ["椭圆"]),
    ],
)
def test_the_best_passage_is_marked_as_the_page_spells_it(tmp_path, text, query, expected):
    (hit,) = engine_of(tmp_path, [text]).search(query).hits
    assert marked(hit.snippet, hit.snippet_marks) == expected
    assert hit.snippet.strip("…") in text
    assert len(hit.snippet) < 150


def test_a_snippet_never_cuts_a_formula(tmp_path):
    formula = r"$\frac{x^2}{a^2}+\frac{y^2}{b^2}=1 \quad (a>b>0)$"
    pages = [f"{FILLER}{formula}{'甲' * gap}椭圆{f'乙{formula}' * 5}" for gap in range(0, 40, 3)]
    for hit in engine_of(tmp_path, pages).search("椭圆", limit=20).hits:
        assert hit.snippet.count("$") == 2 * hit.snippet.count(formula) > 0


def test_a_very_long_formula_is_left_out_or_shown_bare(tmp_path):
    formula = f"${'x+' * 400}qq{'+y' * 400}$"
    engine = engine_of(tmp_path, [f"{formula}椭圆的方程是焦点在轴上时所得到的如下这个很长很长的式子{formula}"])
    for query in ("椭圆", "qq"):
        (hit,) = engine.search(query).hits
        assert query in hit.snippet
        assert "$" not in hit.snippet


def test_notebooks_get_a_table_and_escaped_html(tmp_path):
    page = {"title": "<i>動能定理", "text": "𠮷老师讲……２０℃时的动能定理<b>", "url": 'http://school.test/"><script>'}
    results = engine_of(tmp_path, [page, {"text": "动能定理", "url": "javascript:alert(1)"}]).search("动能定理")
    html = results._repr_html_()
    assert "时的<mark>动能定理</mark>&lt;b&gt;" in html
    assert "&lt;i&gt;<mark>動能定理</mark>" in html
    assert "<script>" not in html
    assert 'href="javascript' not in html
    assert results.df()["title"].tolist() == ["<i>動能定理", ""]
