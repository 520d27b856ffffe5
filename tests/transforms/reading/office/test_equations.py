import itertools
import random
import re
import struct

import pytest

from kesou.search.mathml import to_mathml
from kesou.transforms.reading.blocks import UNREAD_CHARACTER, UNREAD_FORMULA
from kesou.transforms.reading.office.equations.mtef import mtef_to_tex
from kesou.transforms.reading.office.equations.omml import omml_to_tex
from kesou.transforms.reading.office.fields import shown_by
from kesou.transforms.reading.office.package import parse_xml
from support.office_files import Mtef, xml

M5, M3 = Mtef(5), Mtef(3)


def eq(code):
    return shown_by(f"eq {code}", itertools.count(1))


def omml(content):
    return omml_to_tex(parse_xml(xml("m:oMath", content).encode()))


def assert_drawn(tex):
    mathml = to_mathml(tex)
    assert mathml is not None, tex
    assert not re.search(r">\\[a-zA-Z]{2}", mathml), tex


def random_line(generator, depth=0):
    """A list of words, and of layouts with their slots."""
    line = []
    for _ in range(generator.randint(1, 3)):
        line.append(generator.choice(["x", "y+1", "2k", "m=7"]))
        if depth < 3 and generator.random() < 0.6:
            layout = generator.choice(list(LAYOUTS))
            line.append((layout, [random_line(generator, depth + 1) for _ in range(LAYOUTS[layout][0].count("@"))]))
    return line


def element(name, *slots, settings=""):
    return f"<m:{name}><m:{name}Pr>{settings}</m:{name}Pr>{''.join(f'<m:{s}>@</m:{s}>' for s in slots)}</m:{name}>"


# The TeX, the selectors and variations of MTEF 5 and 3, the EQ code and the OMML. Each @ is a slot.
LAYOUTS = {
    "fraction": (r"\frac{@}{@}", (11, 0), (14, 0), r"\f(@,@)", element("f", "num", "den")),
    "root": (r"\sqrt{@}", (10, 0), (13, 0), r"\r(@)", element("rad", "e")),
    "brackets": (r"\left(@\right)", (1, 3), (1, 0), r"\b(@)", element("d", "e")),
    "interval": (
        r"\left[@\right)",
        (9, 0x12),
        (11, 0),
        r"\b\lc\[\rc\)(@)",
        element("d", "e", settings='<m:begChr m:val="["/>'),
    ),
    "bar": (r"\overline{@}", (13, 0), (17, 0), r"\x\to(@)", element("bar", "e", settings='<m:pos m:val="top"/>')),
}


def written(line, column, word=str):
    def layout(name, slots):
        rest = iter(slots)
        return re.sub("@", lambda _: written(next(rest), column, word), LAYOUTS[name][column])

    return "".join(word(part) if isinstance(part, str) else layout(*part) for part in line)


def records(line, writer):
    def layout(name, slots):
        return writer.template(*LAYOUTS[name][1 if writer is M5 else 2], *(records(slot, writer) for slot in slots))

    return b"".join(writer.characters(part) if isinstance(part, str) else layout(*part) for part in line)


def test_a_formula_reads_the_same_from_every_editor():
    generator = random.Random(1)
    for _ in range(150):
        line = random_line(generator)
        tex = written(line, 0)
        assert mtef_to_tex(M5.equation(records(line, M5))) == tex
        assert mtef_to_tex(M3.equation(records(line, M3))) == tex
        assert eq(written(line, 3)) == f"${tex}$"
        assert omml(written(line, 4, "<m:r><m:t>{}</m:t></m:r>".format)) == tex


@pytest.mark.parametrize(
    ("content", "tex"),
    [
        (M5.characters("a") + M5.template(29, 0, "n", "2"), "a_{n}^{2}"),
        (M5.template(29, 1, "6", "14") + M5.characters("C", 1), r"{}_{6}^{14}\mathrm{C}"),
        (M5.characters("sin", 2) + M5.characters("α", 4) + M5.characters("x"), r"\sin\alpha x"),
        (M5.characters("x") + M5.template(28, 0, "", "2") + M5.template(28, 0, "", "+"), "x^{2+}"),
        (M5.template(10, 1, "x", "3"), r"\sqrt[3]{x}"),
        (M5.template(2, 1, M5.pile("x>0", "y≤1")), r"\begin{cases}x>0 \\ y\le1\end{cases}"),
        (M5.template(4, 3, M5.matrix(["ab", "cd"])), r"\left|\begin{matrix}a & b \\ c & d\end{matrix}\right|"),
        (M5.template(31, 2, "AB") + M5.characters("a", embellishment=11), r"\overrightarrow{AB}\vec{a}"),
        (M5.template(16, 0x70, "k", "k=1", "n"), r"\sum_{k=1}^{n}k"),
        (M5.template(15, 0x31, "xdx", "0", "1"), r"\int_{0}^{1}xdx"),
        (M5.template(23, 0x10, M5.characters("lim", 2), "n→∞", ""), r"\lim_{n\to\infty}"),
        (M5.template(14, 0x24, M5.characters("点燃", 12), ""), r"\xrightarrow{\text{点燃}}"),
        (M5.characters("f", embellishment=5) + M5.characters("(x)＝5％"), r"f'(x)=5\%"),
        (M5.characters("\uf091\ue123"), rf"\mathbb{{R}}\text{{{UNREAD_CHARACTER}}}"),
    ],
    ids=itertools.count(),
)
def test_mathtype_templates(content, tex):
    assert mtef_to_tex(M5.equation(content)) == tex
    assert_drawn(tex)


def test_equation_editor_templates():
    content = M3.characters("v", embellishment=17) + M3.template(15, 1, "0", "") + M3.template(29, 1, "k", "1", "n")
    assert mtef_to_tex(M3.equation(content)) == r"\bar{v}_{0}\sum_{1}^{n}k"
    as_specified = M3.equation(M3.characters("v", embellishment=2) + M3.characters("t")).replace(b"\6\2\0\0", b"\6\2\0")
    assert mtef_to_tex(as_specified) == r"\dot{v}t"


def test_records_that_draw_nothing_are_stepped_over():
    fonts = b"\x13WinAllCodePages\0\x11\5Symbol\0\x08\1\0"
    preferences = b"\x12\0\2\x21\x2f\x45\x8f\1\x41\x50\xf0\2\1\0\0"
    colours = b"\x10\4" + bytes(6) + b"Red\0\x0f\1"
    future, sizes = b"\x66\3abc", b"\x09\x65\1\2\x09\x64\1\2\3\x09\1\x80"
    for ruler in (b"\1\0\x10\0", b"\7\1\0\x10\0"):
        nudged = b"\2\x08\x80\x80" + struct.pack("<hhBH", 300, 0, 131, ord("x"))
        line = b"\1\2" + ruler + colours + sizes + nudged + M5.characters("\uf070", -1) + b"\0"
        assert mtef_to_tex(M5.equation(line, fonts + preferences + future)) == r"x\pi"


def test_any_sequence_of_templates_and_characters_is_drawn():
    generator = random.Random(2)

    def content(depth):
        parts = []
        for _ in range(generator.randint(0, 4)):
            kind = generator.random()
            slots = (content(depth + 1) for _ in range(3))
            if kind < 0.55 or depth > 1:
                text = generator.choice("a1 '′″{}[]\\$%&#_^~α→中，°")
                mark = generator.choice([None] * 60 + [*range(2, 38)])
                parts.append(M5.characters(text, generator.choice([1, 2, 3, 7]), mark))
            elif kind < 0.95:
                selector = generator.choice([*range(38), *[27, 28, 29] * 5])
                parts.append(M5.template(selector, generator.randrange(128), *slots))
            else:
                parts.append(M5.pile(*slots))
        return b"".join(parts)

    for _ in range(600):
        tex = mtef_to_tex(M5.equation(content(0)))
        assert "$" not in tex
        if tex:
            assert_drawn(tex)


@pytest.mark.parametrize("writer", [M5, M3], ids=[5, 3])
def test_damaged_equations_are_refused_or_read(writer):
    generator = random.Random(3)
    for _ in range(40):
        data = writer.equation(records(random_line(generator), writer))
        assert mtef_to_tex(data[: generator.randrange(len(data))]) is None
        for _ in range(25):
            damaged = bytearray(data)
            damaged[generator.randrange(len(data))] = generator.randrange(256)
            (mtef_to_tex(bytes(damaged)) or "").encode()
    assert mtef_to_tex(writer.equation(writer.tag(1) * 5000)) is None


@pytest.mark.parametrize(
    ("code", "text"),
    [
        (r"\r(3,x)", r"$\sqrt[3]{x}$"),
        (r"\f(f(x)\,1,2)", r"$\frac{f(x),1}{2}$"),
        (r"\f(1;2)", r"$\frac{1}{2}$"),
        (r"\o(AB,\s\up6(―→))", r"$\overrightarrow{AB}$"),
        (r"\o(\s\up7(⌒),\s\do5(AB))", r"$\overparen{AB}$"),
        (r"\b\lc\{\rc\ (\a\vs4\al\co1(x＋y＝1,x－y＝3))", r"$\begin{cases}x+y=1 \\ x-y=3\end{cases}$"),
        (r"\o(=====,\s\up7(点燃))", r"$\xlongequal{\text{点燃}}$"),
        (r"\o\al(\s\up1(2),\s\do1(n))", "${}_{n}^{2}$"),
        (r"\s\up6(\f(1,2))", r"${}^{\frac{1}{2}}$"),
        (r"\i\su(i=1,n,x)", r"$\sum_{i=1}^{n}x$"),
        (r"\o(lim,\s\do4(x→0))", r"$\lim_{x\to0}$"),
        (r"\o\ac(○,11)", "⑪"),
        (r"\f(" * 500, UNREAD_FORMULA),
    ],
    ids=itertools.count(),
)
def test_eq_fields(code, text):
    assert eq(code) == text


def test_any_eq_code_is_drawn():
    generator = random.Random(4)
    switches = r"\f( \r( \o( \o\al( \s\up6( \s\do3( \a\co2( \b\lc\{( \i( \x( \d("
    pieces = [*switches.split(), *"\\()),,x2'[{→中\1\2\4 "]
    for _ in range(1000):
        if text := eq("".join(generator.choices(pieces, k=generator.randint(1, 12)))):
            assert_drawn(text.strip("$"))


def test_word_equations():
    def filled(layout, *texts):
        return layout.replace("@", "<m:r><m:t>{}</m:t></m:r>").format(*texts)

    total = element("nary", "sub", "sup", "e", settings='<m:chr m:val="∑"/>')
    assert omml(filled(total, "i", "n", "𝑥")) == r"\sum_{i}^{n}x"
    assert omml(filled(element("func", "fName", "e"), "cos", "x")) == r"\cos x"
    assert omml(filled(element("sPre", "sub", "sup", "e"), "1", "2", "H")) == "{}_{1}^{2}H"
    assert omml(filled(element("acc", "e", settings='<m:chr m:val="\u20d7"/>'), "a")) == r"\vec{a}"
    brace = element("d", "e", settings='<m:begChr m:val="{"/><m:endChr m:val=""/>')
    system = filled(element("eqArr", "e", "e"), "x&amp;=1", "y&amp;=2")
    assert omml(brace.replace("@", system)) == r"\begin{cases}x=1 \\ y=2\end{cases}"
    square = element("sSup", "e", "sup").replace("@", "{}")
    inner = square.format(*(f"<m:r><m:t>{text}</m:t></m:r>" for text in "a2"))
    assert_drawn(omml(square.format(inner, "<m:r><m:t>3</m:t></m:r>")))


def test_mathtypes_private_characters():
    writer = Mtef()
    content = writer.characters("A\uea42B") + writer.characters("\uf059", typeface=11)
    assert mtef_to_tex(writer.equation(content)) == r"A\subsetneq B▱"
