import random

import pytest

from kesou.search.mathml import to_mathml
from kesou.transforms.reading.extract import read_document
from kesou.transforms.reading.html.asciimath import to_tex
from kesou.transforms.reading.html.tex_source import EXPANSION_BUDGET, notation_of


def read(body, head="", url="http://a.test/1/"):
    return read_document(f"<html><head>{head}</head><body>{body}".encode(), "text/html", url)


@pytest.mark.parametrize(
    ("source", "tex"),
    [
        ("x^2/a^2+y_(n+1)", r"\frac{x^2}{a^2}+y_{n+1}"),
        ("(a+b)/2 ge sqrt(ab)", r"\frac{a+b}{2}\ge \sqrt{ab}"),
        ("sum_(i=1)^n i^-1", r"\sum_{i=1}^ni^{-1}"),
        ("AA x in (0, 1]", r"\forall x\in (0,1]"),
        ("root 3 x != abs(y)", r"\sqrt[3]{x}\ne |y|"),
        ('{x | x "是偶数"}', r"\{x|x\text{是偶数}\}"),
        ("[[1,0],[0,1]]", r"\left[\begin{matrix}1 & 0 \\ 0 & 1\end{matrix}\right]"),
        ("{(x,x>0),(0,x<=0):}", r"\left\{\begin{matrix}x & x>0 \\ 0 & x\le 0\end{matrix}\right."),
    ],
)
def test_asciimath(source, tex):
    assert to_tex(source) == f"${tex}$"
    assert to_mathml(tex)


def test_any_asciimath_gives_one_formula_with_balanced_groups():
    generator = random.Random(5)
    pieces = [*'()[]{}^_/,;x2-$"\\%', "sqrt", "root", "{:", ":}", "abs", "pi", " "]
    for source in ["(" * 5000, "sqrt " * 900, *("".join(generator.choices(pieces, k=12)) for _ in range(2000))]:
        tex = to_tex(source)[1:-1].replace("\\\\", "").replace("\\{", "").replace("\\}", "").replace("\\$", "")
        assert tex.count("{") == tex.count("}"), source
        assert "$" not in tex, source


def test_backticks_are_formulas_only_on_a_page_of_them():
    assert read("<p>设 `x^2=4`，且 `x gt 0`，求 `x`。<code>`a^b`</code>").text == "设 $x^2=4$，且 $x>0$，求 $x$。`a^b`"
    assert read("<p>求 `x`。", '<script src="/MathJax.js?config=AM_CHTML"></script>').text == "求 $x$。"
    commands = "先运行 `make`，再运行 `make install`，最后设 `x=1`。"
    assert read(f"<p>{commands}").text == commands


@pytest.mark.parametrize(
    ("body", "head", "text"),
    [
        ("<p>得 $a^2<br>+\\sqrt b$，即是。", "", "得 $a^2 +\\sqrt b$，即是。"),
        ("<p>原价 $5，<br>现价 $3。", "", "原价 $5，\n现价 $3。"),
        ("<p>解\\begin{cases}x=1\\\\<br>y=2\\end{cases}。", "", "解$\\begin{cases}x=1\\\\ y=2\\end{cases}$。"),
        ("<p>$\\newcommand{\\half}[1]{\\frac{#1}{2}}$<p>求 $\\half{x+1}$。", "", "求 $\\frac{x+1}{2}$。"),
        ("<div hidden>$\\def\\RR{\\mathbb R}$</div><p>设 $x\\in\\RR$。", "", "设 $x\\in\\mathbb R$。"),
        (
            "<p>求 $\\abs x+\\e$。",
            "<script>MathJax={tex:{macros:{e:'\\\\mathrm{e}',\n abs:['|#1|',1]}}}</script>",
            "求 $|x|+\\mathrm{e}$。",
        ),
        ("<p>设 $\\RR$。", '<script>render({macros:{"\\\\RR":"\\\\mathbb{R}"}})</script>', "设 $\\mathbb{R}$。"),
        (
            "<p>求<math><semantics><mfrac><mn>1</mn><mi>x</mi></mfrac>"
            '<annotation encoding="application/x-tex">\\df 1 x</annotation></semantics></math>。',
            "",
            "求$\\frac{1}{x}$。",
        ),
    ],
    ids=["lines", "prices", "environment", "newcommand", "hidden", "mathjax", "katex", "defined elsewhere"],
)
def test_tex_reaches_the_text_as_it_can_be_drawn(body, head, text):
    assert read(body, head).text == text


def test_markdown_keeps_a_formula_over_several_lines():
    document = read_document("# 和\n\n得 $a_1\n+\\sqrt{a_2}$。".encode(), "text/markdown", "http://a.test/a.md")
    assert document.text == "和\n得 $a_1 +\\sqrt{a_2}$。"


def test_macros_that_call_each_other_stay_small():
    generator = random.Random(2)
    for _ in range(50):
        bodies = ("".join(generator.choices(["\\a", "\\b", "\\c", "#1", "{", "}", "x"], k=5)) for _ in "abc")
        text = "$" + "".join(f"\\def\\{name}#1{{{body}}}" for name, body in zip("abc", bodies, strict=True)) + "\\a x$"
        assert len(notation_of(text, []).expanded(text[1:-1])) <= EXPANSION_BUDGET


def test_a_formula_that_is_only_a_picture_leaves_a_mark_and_a_picture():
    sheet = (
        '<p>已知<img src="image1.gif" width="80" height="21">，求<img src="image2.png">的值。<p>A．<img src="3.png">'
        '<p>如图<img src="figure.png">，<img src="/smiley/1.gif">好。<img src="photo.png" width=400 height=300>'
    )
    one, other = read(sheet), read(sheet, url="http://a.test/2/")
    assert (one.text, one.unread) == ("已知⟦公式⟧，求⟦公式⟧的值。\nA．⟦公式⟧\n如图，好。", 3)
    pictures = [picture for document in (one, other) for block in document.blocks() for picture in block.pictures]
    assert len({picture.name for picture in pictures}) == 10
    assert [(picture.address.removeprefix("http://a.test/1/"), picture.width) for picture in pictures[:5]] == [
        ("image1.gif", 60),
        ("image2.png", 0),
        ("3.png", 0),
        ("figure.png", 0),
        ("photo.png", 300),
    ]
