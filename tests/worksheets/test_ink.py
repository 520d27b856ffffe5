"""Problems that go into a worksheet as they are printed, and pictures that may not."""

import io
import re
from pathlib import Path
from zipfile import ZipFile

import docx
import numpy as np
import pytest
from PIL import Image

from support.drives import Drive, prose
from support.inked_papers import COLOURS, colours_in, frame, inked_pdf, triangle, words
from support.office_files import word_file
from support.sample_pictures import encoded, printed
from support.served import read, served, texts
from support.word_sample import paragraph, picture

MARKS = Path(__file__).parents[1] / "transforms" / "ocr" / "marks.png"
OPTIONS = "A．甲  B．乙  C．丙  D．丁"
WIDE = prose(1, 8)[:140]


def wide_paper():
    """Its lines have 50 characters, and the second stands so low that it is read as another paragraph."""
    lines = {700: f"1．{WIDE[:48]}", 660: WIDE[48:98], 645: f"{WIDE[98:]}求速度。"}
    return inked_pdf(
        [*(words("red", 40, y, line, 10) for y, line in lines.items()), words("blue", 40, 600, "2．求位移。", 10)]
    )


def paper_with_figures():
    questions = [line for n in (4, 5) for line in (f"{n}．{prose(n, 1)[:12]}正确的是（  ）", OPTIONS)]
    return inked_pdf(
        [
            words("red", 60, 760, "1．已知半径为") + words("red", 150, 769, "甲") + frame("red", 146, 765, 20, 0),
            words("red", 150, 752, "乙") + words("red", 168, 760, "，求圆的面积。"),
            words("blue", 60, 720, "2．如图，求角。"),
            triangle("blue", 80, 660) + words("black", 80, 642, "第2题图"),
            words("cyan", 60, 610, "3．如图，求边长。"),
            triangle("cyan", 80, 550) + words("cyan", 80, 532, "第3题图甲"),
            words("black", 60, 500, "二、单选题"),
            words("black", 60, 480, prose(8, 1)) + words("black", 60, 460, "读图，完成4～5题。"),
            triangle("green", 80, 395),
            *(words("black", 60, 370 - 20 * n, line) for n, line in enumerate(questions)),
        ]
    )


def paper_with_a_figure_beside():
    lines = f"1．（12分）如图，{WIDE[:10]}", WIDE[10:28], f"{WIDE[28:40]}求角。", "2．求位移。"
    texts = (words("red", 60, 700 - 18 * n - 40 * (n == 3), line) for n, line in enumerate(lines))
    return inked_pdf([*texts, triangle("red", 330, 660)])


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    drive = Drive(tmp_path_factory.mktemp("ink"))
    scan = printed(
        "1. Solve the equation x + 2 = 9. What is x?",
        "2. Find the area of a square whose side is 14 metres. Is it large?",
    )
    lines = f"1．{prose(3, 1)}如图，求平均分。", picture("image1"), f"2．{prose(4, 1)}求方差。"
    drive.write("宽.pdf", wide_paper())
    drive.write("图.pdf", paper_with_figures())
    drive.write("旁.pdf", paper_with_a_figure_beside())
    drive.write("扫描.png", encoded(scan))
    drive.write("统计.docx", word_file("".join(map(paragraph, lines)), image1=MARKS.read_bytes()))
    drive.night()
    return drive


def picked(drive, name, *labels):
    passages = drive.library._engine.stored((drive / name).as_uri()).passages
    return [each.id for each in passages if each.label in map(str, labels)]


def written(drive, name, *labels):
    """The pupils' copy, its pictures in order, and the warnings."""
    file, _, warnings = drive.library.worksheet(picked(drive, name, *labels), drive.root / "out.docx", answers="none")
    package = ZipFile(io.BytesIO(file.read_bytes()))
    pictures = [Image.open(package.open(name)) for name in package.namelist() if "media" in name]
    return docx.Document(file), pictures, warnings


def inked(picture):
    return np.asarray(picture.convert("L")) < 160


def test_wide_print_keeps_its_size_and_fills_its_lines(drive):
    document, pictures, _ = written(drive, "宽.pdf", 1)
    assert [shape.width.pt for shape in document.inline_shapes] == pytest.approx(
        [it.width * 10.5 / 32 for it in pictures]
    )
    lines = []
    for ink in map(inked, pictures):
        rows = np.flatnonzero(ink.any(axis=1))
        lines += [np.ptp(ink[own].nonzero()[1]) / 32 for own in np.split(rows, np.flatnonzero(np.diff(rows) > 8) + 1)]
    assert len(lines) == 4 and all(40 < width <= 43.4 for width in lines[:3])
    assert sum(lines) == pytest.approx(len(WIDE) + 4, abs=4)


def test_a_number_stands_level_with_the_words_beside_a_fraction(drive):
    document, (line,), _ = written(drive, "图.pdf", 1)
    assert document.element.xpath("//w:textAlignment/@w:val") == ["center"]
    rows = np.flatnonzero(inked(line)[:, :128].any(axis=1))
    assert line.height > 80 and (rows[0] + rows[-1]) / 2 == pytest.approx(line.height / 2, abs=3)


def test_beside_a_figure_the_first_line_moves_up_to_the_number(drive):
    _, (whole,), _ = written(drive, "旁.pdf", 1)
    assert inked(whole)[:40, :16].any() and whole.height > 4 * 32


def test_the_figure_under_a_sentence_that_is_set_as_text_stays_with_its_group(drive):
    document, pictures, warnings = written(drive, "图.pdf", 4, 5)
    assert "读图，完成1～2题。" in [each.text for each in document.paragraphs]
    assert any((np.asarray(each.convert("RGB")) == COLOURS["green"]).all(axis=2).any() for each in pictures)
    assert not warnings


def test_a_caption_that_is_only_an_old_number_goes_and_any_other_is_warned_of(drive):
    _, pictures, warnings = written(drive, "图.pdf", 2)
    assert (set().union(*map(colours_in, pictures)), warnings) == ({"blue"}, [])
    assert sum(each.height for each in pictures) > 5 * 32
    with served(drive.root) as client:
        client.post("/worksheets/basket/add", data={"id": picked(drive, "图.pdf", 2, 3)})
        warned = texts(read(client, "/basket"), ".warning")
    assert warned == ["没有答案", "没有答案", "图片里有原卷的题号，无法改写"]


def test_a_problem_from_a_scan_goes_in_as_printed_without_its_number(drive):
    document, (line,), warnings = written(drive, "扫描.png", 2)
    assert [each.text for each in document.paragraphs if each.style.name == "原样图片"] == ["1．\t"]
    alone = inked(printed("Find the area of a square whose side is 14 metres. Is it large?")).nonzero()
    rows, columns = inked(line).nonzero()
    assert np.ptp(columns) / np.ptp(rows) == pytest.approx(np.ptp(alone[1]) / np.ptp(alone[0]), rel=0.05)
    # The first letter is the F, whose stem is as high as the capitals.
    assert inked(line)[:, columns.min() : columns.min() + 4].any(axis=1).sum() > 0.7 * np.ptp(rows)
    assert not warnings


def test_a_withheld_picture_is_left_out_and_said(drive):
    document, pictures, warnings = written(drive, "统计.docx", 1, 2)
    assert not pictures and "［图无法显示］" in [each.text for each in document.paragraphs]
    assert [re.match(r"Problem \d", each)[0] for each in warnings] == ["Problem 1"]
