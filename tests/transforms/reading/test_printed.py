"""Each passage of these papers has a colour of its own, so a picture's colours say whose ink it has."""

import io
import random

import numpy as np
import pypdfium2
import pytest
from PIL import Image

from kesou.transforms.ocr.model import TextBox
from kesou.transforms.ocr.reading_order import scan_blocks
from kesou.transforms.reading.blocks import Block, Box, Picture
from kesou.transforms.reading.document import Document
from kesou.transforms.reading.pdf.reader import read_pdf
from kesou.transforms.reading.printed.drawing import draw
from kesou.transforms.reading.printed.model import Part, Plan, Sheet, Text
from kesou.transforms.reading.printed.planning import Printed, Range
from kesou.transforms.reading.shape import Shape
from kesou.transforms.segment.passages import cut_document
from support.inked_papers import colours_in, frame, inked_pdf, triangle, words

LONG = "一辆小车在水平的路面上从静止开始加速"


def pictures(body, *starts, document=None, skip=0):
    """Of the passages that begin with these words. One that begins with 【 answers the one before."""
    document = document or read_pdf(body)
    edges = [*map(document.text.index, starts), len(document.text) + 1]
    ranges = [
        Range(edges[n], edges[n + 1] - 1, *(("answer", n - 1, None) if start[0] == "【" else ("body", n, start[0])))
        for n, start in enumerate(starts)
    ]
    shape = Shape(document.text, document.shape)
    plans = (Printed(document.text, shape, ranges, [(each.start + skip, each.end)]).plan() for each in ranges)
    return [Image.open(io.BytesIO(picture.png)) for (picture,) in draw(body, list(plans))]


def ems(picture):
    return picture.width // 32, picture.height // 32


def assert_own_ink(found, *colours):
    assert list(map(colours_in, found)) == [{colour} for colour in colours]


def test_a_figure_beside_two_problems_goes_whole_to_the_one_that_mentions_it():
    page = [
        words("red", 60, 700, "1．求速度。"),
        words("blue", 60, 660, "2．如图，求角。"),
        triangle("blue", 300, 645, 60, 70),
    ]
    first, second = found = pictures(inked_pdf(page), "1．", "2．")
    assert_own_ink(found, "red", "blue")
    assert (ems(first)[1], ems(second)) == (1, (25, 6))


def test_a_tall_figure_inside_an_answers_line_is_not_the_stems():
    page = [
        words("red", 60, 700, "1．如图，写出它的结构简式。"),
        words("green", 60, 600, "【答案】它的结构简式是"),
        triangle("green", 198, 590, 60, 90),
        words("green", 266, 600, "，共有两种同分异构体。"),
    ]
    assert_own_ink(pictures(inked_pdf(page), "1．", "【答案】"), "red", "green")


def test_a_figure_goes_to_the_problem_that_its_caption_names():
    page = [
        words(colour, 60, 700 - 20 * n, f"{n + 1}．如图，求角。") for n, colour in enumerate(["red", "blue", "green"])
    ]
    for number, colour in enumerate(["red", "blue"]):
        page += triangle(colour, 80 + 150 * number, 590), words(colour, 80 + 150 * number, 572, f"第{number + 1}题图")
    found = pictures(inked_pdf(page), "1．", "2．", "3．")
    assert_own_ink(found, "red", "blue", "green")
    assert [ems(each)[1] > 5 for each in found] == [True, True, False]


def test_a_passage_is_joined_across_columns_and_pages_without_their_furniture():
    def furniture(number):
        head = words("black", 60, 800, "高一物理练习", 9), frame("black", 60, 796, 480, 0)
        return [
            *head,
            words("black", 290, 40, str(number), 9),
            words("black", 20, 600, "密"),
            words("black", 20, 400, "封"),
        ]

    left = [words("red", 60, 700, f"1．{LONG}"), words("blue", 60, 200, f"2．{LONG}")]
    right = [triangle("blue", 320, 660), words("blue", 320, 640, LONG), words("green", 320, 200, f"3．{LONG}")]
    after = [triangle("green", 60, 660), words("cyan", 60, 640, f"4．{LONG}")]
    found = pictures(inked_pdf([*furniture(1), *left, *right], [*furniture(2), *after]), "1．", "2．", "3．", "4．")
    assert_own_ink(found, "red", "blue", "green", "cyan")
    assert [ems(each)[0] for each in found] == [20] * 4
    assert [ems(each)[1] > 5 for each in found] == [False, True, True, False]


def test_a_frame_around_the_page_and_a_watermark_are_nobodys():
    watermark = words("black", 60, 670, "内部资料", 70).replace("0.0000", "0.7500")
    page = [
        watermark,
        frame("black", 50, 600, 400, 130),
        words("red", 60, 700, f"1．{LONG}"),
        words("blue", 60, 680, f"2．{LONG}"),
    ]
    assert_own_ink(pictures(inked_pdf(page), "1．", "2．"), "red", "blue")


def test_a_watermark_of_faint_outlines_is_known_by_its_second_page():
    outline = ".8 g 60 660 m 200 720 l 260 640 l f "
    pages = [
        [outline, words("red", 60, 700, f"{n}．{LONG}"), words("blue", 60, 680, f"{n + 1}．{LONG}")] for n in (1, 3)
    ]
    assert_own_ink(pictures(inked_pdf(*pages), "1．", "2．", "3．", "4．"), "red", "blue", "red", "blue")


def test_an_answer_in_the_stems_own_line_is_cut_off_and_so_can_the_number_be():
    body = inked_pdf(
        [words("black", 60, 700, "1．") + words("red", 84, 700, "求加速度。") + words("green", 144, 700, "【答案】二")]
    )
    assert_own_ink(pictures(body, "1．", "【答案", skip=2), "red", "green")


@pytest.mark.parametrize(
    ("before", "gap", "after"),
    [
        ("1．属于单质的是（", 6, "）"),
        ("1．其中（", 6, "）是单质。"),
        ("1．其中（", 14, "）是单质。"),
        ("1．其中（", 0, "）"),
    ],
)
@pytest.mark.parametrize("key", ["B", "B D"])
def test_a_key_in_the_stems_brackets_is_not_in_its_ink(before, gap, after, key):
    x = 60 + 12 * len(before) + gap
    line = words("red", 60, 700, before), words("green", x, 700, key), words("red", x + 12 * len(key) + gap, 700, after)
    options = "A．水　B．氧气　C．空气　D．食盐"
    rest = (
        words("red", 60, 680, options),
        words("blue", 60, 650, "2．属于盐的是（　）"),
        words("blue", 60, 630, options),
    )
    document = read_pdf(body := inked_pdf([*line, *rest]))
    passages = cut_document(document.text, document.spans, "pdf").passages
    ranges = [Range(r.start, r.end, r.role, n, each.label) for n, each in enumerate(passages) for r in each.ranges]
    stem = [(r.start, r.end) for r in passages[0].ranges if r.role == "body"]
    plan = Printed(document.text, Shape(document.text, document.shape), ranges, stem).plan()
    assert colours_in(Image.open(io.BytesIO(draw(body, [plan])[0][0].png))) == {"red"}


@pytest.mark.parametrize(("rise", "is_fraction"), [(14, True), (24, False)])
def test_a_numerator_that_is_read_as_a_line_is_not_parted_from_its_bar(rise, is_fraction):
    body = inked_pdf([words("blue", 252, 700 + rise, "甲"), words("red", 60, 700, LONG)])
    above = Text(Box(252, 131 - rise, 264, 143 - rise, steps=(12,), size=12), 0, has_words=False)
    line = Text(Box(60, 131, 276, 143, steps=(12,) * 18, size=12), 0, paragraph=1, breaks=[0.5])
    ((picture,),) = draw(body, [Plan({0: Part(True, False, False, None)}, [Sheet(1, [above, line])], width=16)])
    pixels = np.asarray(Image.open(io.BytesIO(picture.png)))
    assert ((pixels[:, :, 0] < 100).nonzero()[1].min() > 13 * 32) == is_fraction
    assert picture.width <= 16.5 * 32


def test_a_sideways_page_is_drawn_upright():
    page = [words("red", 60, 500, f"1．{LONG}"), words("blue", 60, 480, "2．求位移。")]
    upright, turned = (pictures(inked_pdf([matrix, *page]), "1．", "2．") for matrix in ("", "0 1 -1 0 595 0 cm "))
    assert_own_ink(turned, "red", "blue")
    assert list(map(ems, turned)) == list(map(ems, upright))


def test_a_crooked_scan_on_grey_paper_is_cut_by_its_recognised_lines():
    lines = [("red", 700, f"1．如图，{LONG}"), ("blue", 620, f"2．{LONG}")]
    page = inked_pdf([*(words(colour, 60, y, text) for colour, y, text in lines), triangle("red", 100, 640)])
    photo = Image.eval(pypdfium2.PdfDocument(page)[0].render(2).to_pil().convert("RGB"), lambda level: level * 0.8)
    photo.rotate(90, expand=True).save(file := io.BytesIO(), "PNG")
    boxes = [TextBox(text, 120, 120 + 24 * len(text), 2 * (842 - y) - 9, 32) for _, y, text in lines]
    scan = Block.of_picture(Picture("scan"), None, (Box(0, 0, *photo.size, kind="scan", degrees=-90),))
    (document := Document()).set_blocks([scan, *scan_blocks([(None, boxes)], is_paged=False)[0]])
    first, second = found = pictures(file.getvalue(), "1．", "2．", document=document)
    assert_own_ink(found, "red", "blue")
    assert (ems(first)[1], ems(second)[1], np.median(first)) == (6, 1, 255)


@pytest.mark.parametrize("seed", range(4))
def test_all_ink_is_in_its_own_passage_and_no_other(seed):
    draw_, page, y = random.Random(seed), [], 740
    colours = draw_.sample(["red", "green", "blue", "cyan"], 4)
    for number, colour in enumerate(colours, 1):
        top, place = y, draw_.choice(["beside", "below", None])
        for line in range(draw_.randint(3, 5)):
            page.append(
                words(colour, 60, y, f"{number}．如图，{LONG}" if not line else LONG[: draw_.randint(6, 18)] + "。")
            )
            y -= draw_.choice([13.5, 16, 22])
        if place:
            y -= 50 * (place == "below")
            page.append(triangle(colour, *((400, top - 28) if place == "beside" else (100, y + 16)), 60, 36))
    found = pictures(body := inked_pdf(page), "1．", "2．", "3．", "4．")
    assert_own_ink(found, *colours)
    whole = pypdfium2.PdfDocument(body)[0].render(32 / 12).to_pil().convert("L")
    ink = sum((255 - np.asarray(each.convert("L"), int)).sum() for each in found)
    assert ink == pytest.approx((255 - np.asarray(whole, int)).sum(), rel=0.01)


def test_a_scanned_numerator_above_a_problems_number_is_that_problems():
    boxes = [TextBox("1．求和。", 0, 200, 0, 30), TextBox("x", 120, 140, 45, 24), TextBox("2．化简", 0, 110, 65, 30)]
    assert [block.text for block in scan_blocks([(None, boxes)], is_paged=False)[0]] == ["1．求和。", "2．化简", "x"]
