"""Formulas' delimiters and normal form, and counted phrases."""

import random

import pytest

from kesou.numerals import find_counted
from kesou.transforms.text.folding import fold
from kesou.transforms.text.normal_form import NormalForms, exact_form, exact_forms, loose_form
from kesou.transforms.text.tex import find_formulas


@pytest.mark.parametrize(
    ("exact", "loose", "spellings"),
    [
        ("x^2/4", "x2/4", [r"$\dfrac{x^{2}}{4}$", "x²/4", "`(x^2)/(4)`", r"\frac{{{x}^{2}}}4", "x ^ 2 / 4"]),
        ("(a+b)/2≥√ab", "a+b/2≥√ab", [r"\frac{a+b}{2} \geqslant \sqrt{a b}", "(a+b)/2>=sqrt(ab)"]),
        ("a_(n+1)=2a_n", "an+1=2an", ["$a_{n+1}=2 a_{n}$", "a_(n+1) = 2*a_n"]),
        ("y=asin(ωx+φ)", "y=asinωx+φ", [r"y=A\sin\left(\omega x+\varphi\right)", "`y = A sin(omega x + phi)`"]),
        ("x^10", "x10", ["x^{10}", "x¹⁰"]),
        ("10^3", "10^3", ["10³", "10^{3}"]),
        ("2·3", "2·3", [r"2\times 3", "2*3", "`2 xx 3`"]),
        ("∠a=30°", "∠a=30°", [r"\angle A=30^{\circ}", "∠A＝30°"]),
        ("-1/2π", "-1/2π", [r"\frac{-1}{2}\pi", r"-\frac12 \pi", "-1/2 pi"]),
        ("导数测试", "导数测试", ["导 数 测 试", "导　　数测试".replace("测", " 测 ")]),
        ("直线␣运动", "直线␣运动", ["直线 运动", "直线\n运动"]),
        ("长方形", "长方形", ["\u2ed3\u2f45形"]),
    ],
)
def test_spellings_share_their_forms(exact, loose, spellings):
    assert {(exact_form(fold(text)), loose_form(fold(text))) for text in spellings} == {(exact, loose)}


@pytest.mark.parametrize(
    ("one", "other"),
    [(r"\sqrt{x+1}", r"\sqrt{x}+1"), ("2(x+1)", "2x+1"), ("2^x", "2x"), ("a_{n+1}", "a_n+1"), (r"\bar z", "z")],
)
def test_only_the_exact_form_tells_these_apart(one, other):
    assert exact_form(one) != exact_form(other)
    assert loose_form(one) == loose_form(other)


def test_any_text_has_forms_whose_offsets_lead_back():
    words = r"\frac \sqrt \left \ \begin{cases} pi sqrt ab 12 ..."
    pieces = [*words.split(), *"{}()^_$`+-/*x1导数 \n"]
    generator = random.Random(1)
    for _ in range(500):
        text = "".join(generator.choices(pieces, k=generator.randrange(25)))
        forms = NormalForms(text)
        for form in (forms.loose(), forms.exact()):
            offsets = form.offsets.tolist()
            assert offsets == sorted(set(offsets)) and all(offset < len(text) for offset in offsets)
            assert [letter for letter in form.text if letter in "导数"] == [c for c in text if c in "导数"]
        assert set(forms.loose().offsets) <= set(forms.exact().offsets)


@pytest.mark.parametrize(
    ("text", "formulas"),
    [
        ("设$a$$b$，$$c\n+d$$", ["a", "b", "c\n+d"]),
        ("\\(a\\) 与 \\[b\nc\\]", ["a", "b\nc"]),
        ("It costs $5 and $6, so $x=1$.", ["x=1"]),
        ("在$2005 $年", ["2005 "]),
        (r"echo $HOME/$USER \$1\$", []),
    ],
)
def test_delimiters(text, formulas):
    assert [formula.tex for formula in find_formulas(text)] == formulas


@pytest.mark.parametrize(
    ("text", "other"),
    [("必修2", "必修二"), ("第十二章", "第12章"), ("8年级", "八年级"), ("新高考Ⅰ卷", "1卷"), ("第20题", "第二十题")],
)
def test_counted_phrases_have_other_spellings(text, other):
    ((_, _, spellings),) = find_counted(fold(text))
    assert other in spellings


def test_a_text_has_the_same_form_whatever_it_is_batched_with():
    generator, pieces = random.Random(9), [*"(){}+-^_ \n。`\\2x导", r"\frac", r"\frac{", "}{", "ab"]
    texts = ["".join(generator.choices(pieces, k=generator.randrange(9))) for _ in range(2000)]
    assert exact_forms(texts) == list(map(exact_form, texts))
