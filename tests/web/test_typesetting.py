import random
import re

import pytest
from selectolax.lexbor import LexborHTMLParser

from kesou.search.typesetting import typeset


def outline(text, marks=()):
    return re.sub("<math>.*?</math>", "[math]", typeset(text, marks))


def assert_inert(html):
    for node in LexborHTMLParser(f"<body>{html}").css("body *"):
        assert node.tag in ("span", "code", "sub", "sup") or re.fullmatch("m(?!eta|glyph|arquee)[a-z]+", node.tag), html
        assert not {"href", "src", "style", "id", "mathcolor", "mathbackground"} & set(node.attributes), html
        assert not any(name.startswith("on") for name in node.attributes), html
        assert node.attributes.get("class") in (None, "wide"), html


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("设 $x$ 与$ a+b $相等", "设 [math] 与[math]相等"),
        ("$a$$b$ 和 $$c^2$$", "[math][math] 和 [math]"),
        (r"$v_{初}=\text{速度}$", "[math]"),
        ("${S_n}$、$ABCDE$、$P_上$、$k = $", "[math]、[math]、[math]、[math]"),
        (r"则 $a_6=$____，$f\text{在 $\mathbb{R}$ 上递增}$", "则 [math]____，[math]"),
        ("售价$5，会员$3，设 $x$", "售价$5，会员$3，设 [math]"),
        ("from $5-$10 or $7 and $8", "from $5-$10 or $7 and $8"),
        ("cd $HOME/$USER; echo ${a}${b}", "cd $HOME/$USER; echo ${a}${b}"),
        ("…+1$，所以$y$", "…+1$，所以[math]"),
        ("10^{-3} H_2O x^2", "10<sup>-3</sup> H<sub>2</sub>O x<sup>2</sup>"),
        ("HNO_3 ν_c log_2", "HNO<sub>3</sub> ν<sub>c</sub> log<sub>2</sub>"),
        ("snake_case file_1 MAX_SIZE ^_^ a____b", "snake_case file_1 MAX_SIZE ^_^ a____b"),
        ("共 $2005 $ 项，则⟦公式⟧", '共 [math] 项，则<span class="unread">公式</span>'),
        (r"$x^$ <b>", "<code>x^</code> &lt;b&gt;"),
    ],
)
def test_formulas_are_told_from_other_text(text, shown):
    assert outline(text) == shown


def test_a_formula_keeps_its_meaning():
    tree = LexborHTMLParser(typeset(r"$\frac{a}{2}<50% \le \begin{aligned}x&=1\\y&=2\end{aligned}$"))
    assert [node.text() for node in tree.css("mfrac > *")] == ["a", "2"]
    assert tree.text() == "a2<50%≤x=1y=2"
    assert len(tree.css("mtr")) == 2
    assert LexborHTMLParser(typeset(r"$\text{在$x^2$处}$")).css_first("msup").text() == "x2"


def test_a_chemical_symbol_and_a_unit_stand_upright():
    tree = LexborHTMLParser(typeset(r"$\mathrm{H}_{2}\mathrm{O}+R\Omega$"))
    assert [node.text() for node in tree.css("[mathvariant=normal]")] == ["H", "O", "Ω"]


def test_a_limit_stands_under_its_word():
    tree = LexborHTMLParser(typeset(r"$\lim_{x\to0}a+\lim\limits_{n}b+\log_2c$"))
    assert [node.text() for node in tree.css("munder")] == ["limx→0", "limn"]


def test_only_the_quotes_of_english_text_are_set_in_a_latin_font():
    tree = LexborHTMLParser(typeset("“It’s the boys’ ‘den’,” I said. 用“A”表示，他说：“好。”"))
    assert "".join(node.text() for node in tree.css(".latin")) == "“’’‘’”"


def test_marks_stay_in_place_around_formulas():
    assert outline("𠮷$a^2$动能<b>", ((6, 8),)) == "𠮷[math]<mark>动能</mark>&lt;b&gt;"
    assert outline("和$a^2$与$b$", ((0, 3),)) == "<mark>和</mark><mark>[math]</mark>与[math]"


def test_any_marks_cover_exactly_their_text():
    chance = random.Random(1)
    for _ in range(200):
        text = "".join(chance.choices("数列<>&\"'𠮷 a", k=20))
        cuts = sorted(chance.sample(range(21), 6))
        marks = tuple(zip(cuts[::2], cuts[1::2], strict=True))
        paragraph = LexborHTMLParser(f"<p>{typeset(text, marks)}").css_first("p")
        assert paragraph.text() == text
        assert [mark.text() for mark in paragraph.css("mark")] == [text[start:end] for start, end in marks]


def test_tex_cannot_bring_markup_links_or_styles():
    pieces = [
        *[
            r"\text{",
            r"\href{javascript:x}",
            r"\style{color:red}",
            r"\class{bar}",
            r"\color{red}",
            r"\unicode{x3c}",
            r"\verb|",
            r"\hbox{",
        ],
        *[
            r'\hspace{1em"onclick="x}',
            r"\colorbox{red}",
            r"\mathbf",
            r"\frac",
            r"\left",
            r"\tag{",
            r"\operatorname{",
            r"\rule{9em}{9em}",
        ],
        *["{", "}", "}", "|", "x", "<img src=x>", "</math><script>", "&lt;b&gt;", "&#x3c;b&#x3e;", '"'],
    ]
    chance = random.Random(2)
    outputs = [typeset(f"$\\pi {''.join(chance.choices(pieces, k=chance.randint(1, 6)))}$") for _ in range(1000)]
    assert sum("<math>" in html for html in outputs) > 400
    for html in outputs:
        assert_inert(html)


@pytest.mark.parametrize(
    "text",
    [
        r"$\def\a{\a\a}\a$",
        r"$\newcommand{\a}[1]{#1#1#1#1}" + r"\a{" * 30 + "x" + "}" * 30 + "$",
        "$" + r"\sideset{}{}{" * 40 + "x" + "}" * 40 + "$",
        "$" + "{" * 1900 + "x^2" + "}" * 1900 + "$",
        "$" + "x^2+" * 7000 + "$",
        "$" * 30_000,
        "$" + "\\$" * 15_000,
        "$" + "a " * 15_000 + "a$",
        "$" + r"\text{$}" * 4000,
    ],
    ids=range(9),
)
def test_no_text_swells(text):
    assert len(typeset(text)) < 2 * len(text) + 100
