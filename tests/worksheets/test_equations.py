"""Formulas as Word's equations, judged by what the Word reader makes of them."""

import random

import pytest
from lxml import etree

from kesou.transforms.reading.office.equations.omml import omml_to_tex
from kesou.worksheets.equations import to_omml
from kesou.worksheets.word import NAMESPACES


def parsed(tex):
    return etree.fromstring(f"<root {NAMESPACES}>{to_omml(tex)}</root>")[0]


@pytest.mark.parametrize(
    "tex",
    [
        r"\sqrt[3]{x}+\sqrt{\frac{a}{b}}",
        r"\overrightarrow{AB}\cdot\overline{z}",
        r"\begin{cases}x, & x>0 \\ -x, & x<0\end{cases}",
        r"\sum_{i=1}^{n}a_{i}",
        r"\left(\frac{1}{2}\right)^{n}",
        r"x\in\mathbb{R}",
        r"f'(x)=|x|",
        r"\xrightarrow{\text{催化剂}}",
        r"{}_{92}^{235}\mathrm{U}",
    ],
)
def test_a_formula_reads_back(tex):
    assert omml_to_tex(parsed(tex)) == tex


def test_nested_formulas_read_back():
    rng = random.Random(0)
    forms = [r"\frac{%s}{%s}", r"\sqrt{%s+%s}", "x_{%s}^{%s}", r"\left[\frac{%s}{2}-%s\right]", "%s<%s"]

    def formula(depth):
        return rng.choice(forms) % (formula(depth - 1), formula(depth - 1)) if depth else rng.choice("ab12")

    for tex in (formula(rng.randrange(4)) for _ in range(100)):
        assert omml_to_tex(parsed(tex)) == tex


def test_bars_brackets_and_a_last_sign_are_normal_text():
    runs = parsed("|a|+[0,1)=").iter("{*}r")
    assert "".join(run[-1].text for run in runs if run.find(".//{*}nor") is not None) == "||[)="


@pytest.mark.parametrize("tex", [r"\frac{", r"\nosuchcommand x", "x" * 5000])
def test_what_cannot_be_an_equation_is_none(tex):
    assert to_omml(tex) is None
