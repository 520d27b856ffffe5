import io
import random

import pypdfium2
import pytest
from PIL import Image

from kesou.transforms.reading.blocks import UNREAD_PAGE
from kesou.transforms.reading.document import UnreadableError
from kesou.transforms.reading.pdf.figures import pdf_picture
from kesou.transforms.reading.pdf.reader import read_pdf
from support.sample_files import pdf_file
from support.sample_pdfs import latin_pdf, pdf_pages, scanned

RED, BLUE = (Image.new("RGB", (60, 80), colour) for colour in ("red", "blue"))


def blocks(body):
    document = read_pdf(body)
    return [block for block in document.blocks() if block.type != "drawing"]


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


def cropped(body, *boxes):
    """The first page, once for each crop box."""
    pdf = pypdfium2.PdfDocument.new()
    for number, box in enumerate(boxes):
        pdf.import_pages(pypdfium2.PdfDocument(body), [0])
        pdf[number].set_cropbox(*box)
    pdf.save(stream := io.BytesIO())
    return stream.getvalue()


LEFT, RIGHT = (0, 0, 297, 842), (297, 0, 595, 842)


def test_the_halves_of_a_scan_have_names_of_their_own_and_a_whole_page_keeps_its_name():
    body = pdf_pages(scanned(RED))
    names = [block.picture for block in blocks(cropped(body, LEFT, RIGHT, (5, 5, 590, 837))) if block.picture]
    assert len(set(names)) == 3
    assert names[2] == blocks(body)[0].picture == "3f069e2da8609b3b"  # as 0.2.0 named it


def test_text_beyond_the_crop_box_is_only_screened():
    body = pdf_pages([("1. 求数列的和", 50, 800, 12), ("2. 求圆的面积", 350, 800, 12), ("草稿", 50, -50, 12)])
    document = read_pdf(cropped(body, LEFT, RIGHT))
    assert [(block.page, block.text) for block in document.blocks()] == [(1, "1. 求数列的和"), (2, "2. 求圆的面积")]
    assert "草稿" in document.unshown_text


def test_pinyin_to_write_words_from_is_no_nonsense():
    runs = [("看拼音写词语", 50, 730, 12), ("kuài lè  xué xí  dà dì  hé yè", 50, 700, 12), ("（ ）（ ）", 50, 680, 12)]
    assert read_pdf(pdf_pages(runs)).text.splitlines()[1].split() == runs[1][0].split()


def test_pinyin_over_characters_leaves_their_words_whole():
    pairs = enumerate(zip("春眠不觉晓", ["chūn", "mián", "bù", "jué", "xiǎo"], strict=True))
    runs = [run for n, (base, ruby) in pairs for run in ((ruby, 50 + 26 * n, 718, 7), (base, 50 + 26 * n, 700, 18))]
    assert read_pdf(pdf_pages(runs)).text == "春眠不觉晓"


def test_a_word_is_whole_across_two_pages():
    first = [("一切物体总保持匀速直线运动状态或静止状态，这就是牛", 50, 200, 12)]
    second = [("顿第一定律。它又叫惯性定律。", 50, 700, 12)]
    found = blocks(pdf_pages(first, second))
    assert [(block.page, block.text[-8:]) for block in found] == [(1, "是牛顿第一定律。"), (2, "它又叫惯性定律。")]
    carried, rest = found[0].boxes[-1], found[1].boxes[0]
    assert (carried.page, carried.left, carried.right, rest.left) == (2, 50, 122, 122)


def test_a_hyphen_at_the_margin_stays_only_in_a_compound():
    rows = [
        "The class went to the river to measure its tempe-",
        "rature and its depth, which is a job for the well-",
        "trained.",
    ]
    content = "".join(f"BT /R 10 Tf 50 {700 - 13 * n} Td ({row}) Tj ET " for n, row in enumerate(rows))
    text = read_pdf(latin_pdf(content, R="Helvetica")).text
    assert "its temperature and" in text and text.endswith("the well-trained.")


def test_columns_in_a_vertical_font_are_read_from_the_right():
    verses = ["白日依山尽，", "黄河入海流。", "欲穷千里目，"]
    body = pdf_file(*((verse, 400 - 20 * n, 700, 12) for n, verse in enumerate(verses))).replace(b"UCS2-H", b"UCS2-V")
    assert read_pdf(body).text.split() == verses


def test_values_that_are_drawn_last_are_read_in_their_places():
    runs = [("边长为", 50, 700, 12), ("的正方形", 122, 700, 12), ("求面积", 50, 670, 12), ("5cm", 86, 700, 12)]
    assert read_pdf(pdf_pages(runs)).text == "边长为5cm的正方形\n求面积"


@pytest.mark.parametrize(
    ("printed", "read"), [("在△犃犅犆中，狓＝槡3", "在△ABC中，x＝√3"), ("犇字的形狀", "犇字的形狀")]
)
def test_founders_letters_are_told_from_rare_characters(printed, read):
    assert read_pdf(pdf_pages([(printed, 50, 700, 12)])).text == read


def test_a_root_sign_that_is_drawn_is_read_with_its_extent():
    sign = "70 704 m 72 698 l S 72 698 m 76 711 l S 76 711 m 94 711 l S"
    content = f"BT /R 10 Tf 50 700 Td (y =) Tj 27 0 Td (x+1) Tj 20 0 Td (+2) Tj ET .4 w {sign}"
    assert read_pdf(latin_pdf(content, R="Times-Roman")).text.replace(" ", "") == "y=√(x+1)+2"


def test_a_picture_in_a_sentence_leaves_a_mark():
    body = pdf_pages([("速度为", 50, 700, 12), ("时，求位移的大小", 100, 700, 12), (BLUE, 87, 692, 12, 26)])
    assert read_pdf(body).text == "速度为⟦图⟧时，求位移的大小"


def test_a_drawing_keeps_its_labels_out_of_the_text():
    labels = "".join(
        f"BT /R 10 Tf {x} {y} Td ({t}) Tj ET " for t, x, y in [("A", 90, 595), ("B", 163, 595), ("C", 127, 663)]
    )
    content = f"BT /R 10 Tf 50 700 Td (Find the angle) Tj ET 100 600 m 160 600 l 130 660 l s {labels}"
    text, drawing = read_pdf(latin_pdf(content, R="Times-Roman")).blocks()
    assert (text.text, drawing.type, drawing.boxes[0].left) == ("Find the angle", "drawing", 90)


def test_a_sealed_margin_an_advert_and_a_level_watermark_are_no_text():
    seal = [(letter, 30, 720 - 60 * n, 12) for n, letter in enumerate("密封线")]
    runs = [*seal, ("1. 写出水的化学式并且配平", 90, 690, 12), ("关注公众号【某某课堂】免费下载", 90, 500, 12)]
    assert read_pdf(pdf_pages(runs)).text == "1. 写出水的化学式并且配平"
    content = "BT /R 10 Tf 50 700 Td (Name the gas) Tj ET .8 g BT /R 40 Tf 40 690 Td (SAMPLE) Tj ET"
    assert read_pdf(latin_pdf(content, R="Times-Roman")).text == "Name the gas"
