import io
import random

import pytest
from PIL import Image

from kesou.transforms.reading.blocks import UNREAD_PAGE
from kesou.transforms.reading.document import UnreadableError
from kesou.transforms.reading.pdf.figures import pdf_picture
from kesou.transforms.reading.pdf.reader import read_pdf
from support.sample_pdfs import latin_pdf, pdf_pages, scanned

RED, BLUE = (Image.new("RGB", (60, 80), colour) for colour in ("red", "blue"))


def blocks(body):
    document = read_pdf(body)
    return document.blocks()


def test_running_heads_and_page_numbers_are_left_out():
    bodies = ["等差数列", "等比数列", "数列求和"]
    pages = [
        [("高二数学校本作业", 50, 810, 9), (body, 50, 600, 12), (f"数列 第{n + 6}面", 280, 40, 9)]
        for n, body in enumerate(bodies)
    ]
    assert [(block.page, block.text) for block in blocks(pdf_pages(*pages))] == list(enumerate(bodies, 1))
    assert (
        read_pdf(pdf_pages([("答案是", 50, 600, 12), ("42", 50, 580, 12), ("- 1 -", 280, 40, 9)])).text == "答案是\n42"
    )


def test_problems_that_open_their_pages_are_no_running_heads():
    pages = [[(f"第{n}题", 50, 790, 12), ("求和", 50, 600, 12)] for n in (1, 2)]
    assert read_pdf(pdf_pages(*pages)).text == "第1题\n求和\n第2题\n求和"


def test_a_table_gives_rows_and_options_do_not():
    rows = [
        ("姓名", "语文", "数学"),
        ("甲同学", "98", "102"),
        ("乙同学", "87", "95"),
        ("A.一", "B.二"),
        ("C.三", "D.四"),
    ]
    runs = [(cell, 50 + 90 * x, 700 - 20 * y, 12) for y, row in enumerate(rows) for x, cell in enumerate(row)]
    assert [(block.type, block.text) for block in blocks(pdf_pages(runs))] == [
        *(("row", "\t".join(row)) for row in rows[:3]),
        *(("paragraph", " ".join(row)) for row in rows[3:]),
    ]


def test_scripts_and_fractions_are_kept():
    runs = [("设a", 50, 700, 12), ("n", 74, 697, 8), ("=", 84, 700, 12), ("x", 100, 708, 12), ("2", 112, 713, 8)]
    runs += [("4", 104, 692, 12), ("，求和", 124, 700, 12)]
    assert read_pdf(pdf_pages(runs)).text.replace(" ", "") == "设a_n=x^2/4，求和"


@pytest.mark.parametrize(("bars", "inside"), [("", "12;34"), ("84 703 8 .4 re f 102 703 8 .4 re f", "1/32/4")])
def test_columns_between_brackets_are_a_matrix_unless_they_have_bars(bars, inside):
    runs = [
        ("A=", 50, 700),
        ("\\(", 76, 700),
        (1, 85, 707),
        (2, 103, 707),
        (3, 85, 693),
        (4, 103, 693),
        ("\\)", 112, 700),
    ]
    content = "".join(f"BT /R 12 Tf {x} {y} Td ({text}) Tj ET " for text, x, y in runs) + bars
    assert "".join(read_pdf(latin_pdf(content, R="Times-Roman")).text.split()) == f"A=({inside})"


def test_the_fonts_of_tex_leave_no_debris():
    brace = "".join(f"BT /X 10 Tf 100 {715 - 6 * n} Td ({piece}) Tj ET " for n, piece in enumerate("8>><>>:"))
    content = (
        f"BT /R 10 Tf 80 700 Td (f =) Tj ET {brace} BT /R 10 Tf 112 700 Td (x) Tj /S 10 Tf (2) Tj /R 10 Tf (A) Tj ET"
    )
    text = read_pdf(latin_pdf(content, R="Times-Roman", X="ABCDEF+CMEX10", S="ABCDEF+CMSY10")).text
    assert "".join(text.split()) == "f={x∈A"


def test_a_slanted_watermark_goes_and_a_sideways_page_is_read():
    content = "BT /R 40 Tf .7 .7 -.7 .7 99 99 Tm (DRAFT) Tj /R 10 Tf 0 1 -1 0 200 99 Tm (one) Tj 0 -14 Td (two) Tj ET"
    assert read_pdf(latin_pdf(content, R="Times-Roman")).text == "one\ntwo"


def test_each_page_is_judged_alone():
    stamped = [*scanned(BLUE), ("手机扫描", 400, 200, 9)]
    body = pdf_pages(scanned(RED), [("正弦定理", 50, 700, 12)], [("ÍnêßB¡¡ÚòÑêß" * 3, 50, 700, 12)], [], stamped)
    found = blocks(body)
    assert [(block.page, block.text) for block in found if block.text] == [
        (1, UNREAD_PAGE),
        (2, "正弦定理"),
        (3, UNREAD_PAGE),
        (5, "手机扫描"),
        (5, UNREAD_PAGE),
    ]
    assert [block.page for block in found if block.picture] == [1, 3, 5]
    assert Image.open(io.BytesIO(pdf_picture(body, found[0].picture))).getpixel((500, 900))[:3] == (255, 0, 0)
    # The same scan has the same name in another file.
    assert blocks(pdf_pages([], scanned(RED)))[0].picture == found[0].picture


def test_nonsense_among_formulas_is_told_from_accents():
    def page(word):
        return latin_pdf(
            "".join(f"BT /R 9 Tf 50 {700 - 20 * n} Td ({'x+y=1, ' * 8}{word}) Tj ET " for n in range(12)),
            R="Arial/Encoding/WinAnsiEncoding",
        )

    assert read_pdf(page(r"\005\352\337")).text == UNREAD_PAGE
    assert "été" in read_pdf(page(r"\351t\351")).text


def test_a_figure_stands_after_its_problem_and_is_found_again():
    body = pdf_pages([("1. 如图，求角", 50, 700, 12), ("2. 求面积", 50, 500, 12), (BLUE, 60, 580, 60, 80)])
    _, figure, second = blocks(body)
    assert second.text == "2. 求面积"
    assert Image.open(io.BytesIO(pdf_picture(body, figure.picture, 1))).getpixel((9, 9))[:3] == (0, 0, 255)
    assert pdf_picture(body, "0" * 16) is None


@pytest.mark.parametrize("seed", range(20))
def test_text_in_any_place_is_neither_lost_nor_doubled(seed):
    draw = random.Random(seed)
    characters = "数学物理化生历史地政语文英"
    runs = [(c, draw.uniform(50, 150), draw.uniform(400, 450), draw.choice((6, 9, 12, 20))) for c in characters]
    assert sorted(c for c in read_pdf(pdf_pages(runs)).text if c in characters) == sorted(characters)


def test_a_damaged_file_is_read_or_refused():
    whole, draw, outcomes = pdf_pages([("余弦定理", 50, 700, 12), (RED, 50, 500, 60, 80)]), random.Random(1), set()
    for _ in range(100):
        at = draw.randrange(len(whole))
        try:
            outcomes.add(read_pdf(whole[:at] + draw.randbytes(20) + whole[at + 20 :]).text)
        except UnreadableError as error:
            outcomes.add(str(error))
    assert {"余弦定理", "corrupt"} <= outcomes


def test_text_is_read_whose_font_this_machine_lacks():
    font = "Arial/Encoding<</Differences[65/uni5706/uni9525]>>/FirstChar 65/LastChar 66/Widths[1000 1000]"
    assert read_pdf(latin_pdf("BT /R 12 Tf 50 700 Td (AB) Tj ET", R=font)).text == "圆锥"


@pytest.mark.parametrize("font_by_font", [False, True])
def test_the_rows_behind_a_brace_stay_in_their_line(font_by_font):
    def drawn(font, x, y, text):
        return f"BT /{font} 10 Tf {x} {y} Td ({text}) Tj ET "

    brace = [drawn("S", 100, 710 - 10 * n, f"\\{code:o}") for n, code in enumerate((0xEC, 0xED, 0xEE))]
    rows = [
        drawn("R", x, y, text)
        for y, row in ((708, "x=1"), (692, "y=2"))
        for x, text in zip((108, 116, 124), row, strict=True)
    ]
    formula = (
        rows[::3] + rows[2::3] + [brace[0], rows[1], brace[1], rows[4], brace[2]] if font_by_font else brace + rows
    )
    content = drawn("R", 70, 700, "Solve") + "".join(formula) + drawn("R", 134, 700, "now")
    assert read_pdf(latin_pdf(content, R="Times-Roman", S="Symbol")).text == "Solve {x = 1; y = 2} now"


def test_a_rule_after_text_is_a_blank_but_an_underline_is_not():
    content = "BT /R 10 Tf 50 700 Td (x is) Tj 60 0 Td (long) Tj ET 68 698 40 .5 re f 110 698 19 .5 re f"
    assert read_pdf(latin_pdf(content, R="Times-Roman")).text.replace(" ", "") == "xis____long"


def test_the_symbols_of_mathtypes_own_font():
    content = "BT /X 10 Tf 50 700 Td (QV) Tj /R 10 Tf (ABC) Tj /X 10 Tf 9 Ts (uuur) Tj ET"
    assert read_pdf(latin_pdf(content, R="Times-Roman", X="ABCDEF+MT-Extra")).text == "∵△ABC"
