"""PDFs in which each passage's text and figures have a colour of their own."""

import io

import numpy as np
import pypdfium2

from support.sample_files import pdf_file

COLOURS = {"red": (255, 0, 0), "green": (0, 160, 0), "blue": (0, 0, 255), "cyan": (0, 160, 160), "black": (0, 0, 0)}


def _pen(colour):
    channels = " ".join(f"{channel / 255:.4f}" for channel in COLOURS[colour])
    return f"{channels} rg {channels} RG "


def words(colour, x, y, text, size=12):
    return f"{_pen(colour)}BT /F {size} Tf {x} {y} Td <{text.encode('utf-16-be').hex()}> Tj ET\n"


def triangle(colour, x, y, width=60, height=50):
    return f"{_pen(colour)}2 w {x} {y} m {x + width} {y} l {x} {y + height} l s\n"


def frame(colour, x, y, width, height):
    return f"{_pen(colour)}1 w {x} {y} {width} {height} re S\n"


def inked_pdf(*pages):
    pdf = pypdfium2.PdfDocument.new()
    for things in pages:
        pdf.import_pages(pypdfium2.PdfDocument(pdf_file(content="".join(things))))
    pdf.save(stream := io.BytesIO())
    return stream.getvalue()


def colours_in(picture):
    """Even a pale edge of another passage's ink counts."""
    ink = 255 - np.array([colour for _, colour in picture.convert("RGB").getcolors(1 << 20)], float)
    ink = ink[ink.max(axis=1) > 40]
    known = 255 - np.array(list(COLOURS.values()), float)
    nearest = (ink @ (known / np.linalg.norm(known, axis=1, keepdims=True)).T).argmax(axis=1)
    return {list(COLOURS)[number] for number in nearest}


def paper_with_answers():
    return inked_pdf(
        [
            words("red", 60, 700, "1．如图，木块沿斜面匀速下滑，求摩擦力。"),
            triangle("red", 400, 660),
            words("green", 60, 686, "【答案】等于重力的分力"),
            words("blue", 60, 640, "2．弹簧伸长了一厘米，求弹力。"),
            words("cyan", 60, 626, "3．如图所示的电路中，求电流。"),
        ]
    )


def paper_with_a_group():
    lines = "某河上游修建水库以后，平原多年断流。据此完成1～2题。", "1．为什么会断流？", "2．洼地为什么增多？"
    return inked_pdf([words("black", 60, 700 - 20 * n, line) for n, line in enumerate(lines)])
