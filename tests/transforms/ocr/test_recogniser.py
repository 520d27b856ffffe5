import random
import zlib

import pytest
from PIL import Image, ImageDraw, ImageOps

from kesou.storage.errors import KesouError
from kesou.transforms.ocr.model import TextBox
from kesou.transforms.ocr.reading_order import scan_blocks, text_blocks
from kesou.transforms.ocr.recogniser import recognise
from kesou.transforms.ocr.recognising import MAX_QUERY_BYTES, picture_query
from kesou.transforms.reading.picture_files import picture_pixels, read_picture_file
from support.sample_pictures import CONE_PROBLEM, CONE_TEXT, encoded, printed


def texts(boxes):
    return [block.text for block in text_blocks(boxes)]


@pytest.mark.parametrize("degrees", [0, 90, 180, 270, 8, 200])
def test_a_photo_is_read_whichever_way_up_it_is(degrees):
    sheet = ImageOps.expand(CONE_PROBLEM, (300, 40, 10, 250), "white")
    photo = sheet.rotate(degrees, Image.Resampling.BICUBIC, True, fillcolor="white")
    boxes, upright = recognise(photo)
    first, second = texts(boxes)
    assert "选择题" in first
    assert CONE_TEXT in second

    level = photo.rotate(upright.degrees, expand=True, fillcolor="white")
    assert level.size == pytest.approx(upright[1:], abs=2)
    for box in boxes:
        level.paste("white", tuple(map(round, (box.left, box.y - box.height / 2, box.right, box.y + box.height / 2))))
    assert level.convert("L").getextrema()[0] > 200, "ink is left outside the boxes"


@pytest.mark.parametrize("degrees", [0, 93])
def test_a_ruled_blank_is_read_and_other_rules_are_not(degrees):
    sheet = printed(
        f"Water boils at{' ' * 20}degrees.", "Salt is made of", "These words are underlined", "a            b"
    )
    for left, right, y in ((180, 240, 43), (200, 330, 83), (20, 160, 127), (45, 95, 154)):
        ImageDraw.Draw(sheet).line((left, y, right, y), "black", 2)
    read = texts(recognise(sheet.rotate(degrees, Image.Resampling.BICUBIC, True, fillcolor="white")).boxes)
    lines = "".join("".join(read).split())
    assert lines.startswith("Waterboilsat____degrees.Saltismadeof____Thesewordsareunderlined")
    assert lines.count("____") == 2


def test_pictures_of_any_depth_come_out_black_on_white():
    grey = CONE_PROBLEM.convert("L")
    clear = Image.merge("LA", [Image.new("L", grey.size), grey.point(lambda level: 255 - level)])
    deep = grey.convert("I").point(lambda level: level * 256).convert("I;16")
    (exif := Image.Exif())[0x0112] = 6
    turned = encoded(grey.rotate(90, expand=True), exif=exif)
    for body in (encoded(clear), encoded(deep), encoded(grey.convert("CMYK"), "TIFF"), encoded(grey, "GIF"), turned):
        assert picture_pixels(body).convert("L").tobytes() == grey.tobytes()


def test_each_page_of_a_tiff_is_a_picture():
    body = encoded(CONE_PROBLEM, "TIFF", save_all=True, append_images=[second := printed("the second page")])
    pictures = [span for span in read_picture_file(body).spans if span.picture]
    assert [span.page for span in pictures] == [1, 2]
    assert picture_pixels(body, 2).size == second.size


@pytest.mark.parametrize("seed", range(10))
def test_columns_are_read_in_turn_under_their_title(seed):
    draw = random.Random(seed)
    boxes = [TextBox("标题", 200, 900, 0, 20)]
    for column in range(draw.randint(2, 3)):
        for line in range(draw.randint(5, 20)):
            left, y = 400 * column + draw.uniform(0, 5), 40 + 30 * line + draw.uniform(-3, 3)
            boxes.append(TextBox(f"{column}-{line}。", left, left + draw.uniform(250, 370), y, 20))
    assert texts(draw.sample(boxes, len(boxes))) == [box.text for box in boxes]


def test_a_line_that_runs_over_does_not_part_the_columns():
    boxes = [TextBox(f"{x}-{y}。", 400 * x, 400 * x + 370, 30 * y + 15 * x, 20) for x in range(2) for y in range(9)]
    boxes[4] = boxes[4]._replace(right=450)
    assert texts(boxes) == [box.text for box in boxes]


def test_a_table_is_read_row_by_row_though_it_sags():
    cells = [TextBox(f"r{y}c{x}", 150 * x, 150 * x + 50, 30 * y + 5 * x, 20) for x in range(4) for y in range(5)]
    assert texts(cells) == ["\t".join(f"r{y}c{x}" for x in range(4)) for y in range(5)]


def test_the_pages_of_a_scan_lose_their_running_heads():
    def page(number, shift):
        lines = [("高一数学讲义", 0), ("甲乙丙"[number - 1], 300), (f"- {number} -", 900)]
        return number, [TextBox(text, 100, 200, shift + y, 20) for text, y in lines]

    pages = scan_blocks([page(1, 0), page(2, 35), page(3, 70)], is_paged=True)
    assert [(block.page, block.text) for blocks in pages for block in blocks if block.text] == [
        (1, "甲"),
        (2, "乙"),
        (3, "丙"),
    ]


def test_a_query_from_a_picture_has_no_operators():
    assert picture_query(encoded(printed('solve "this" OR -that', "site:here"))) == "solve this that site here"


def stating_size(width, height):
    body = encoded(Image.new("1", (1, 1)))
    header = b"IHDR" + width.to_bytes(4) + height.to_bytes(4) + body[24:29]
    return body[:12] + header + zlib.crc32(header).to_bytes(4) + body[33:]


@pytest.mark.parametrize(
    ("picture", "cause"),
    [
        (lambda: encoded(CONE_PROBLEM) + bytes(MAX_QUERY_BYTES), "larger than 20 MB"),
        (lambda: stating_size(12_000, 12_000), "120 million pixels"),
        (lambda: stating_size(90_000, 90_000), "120 million pixels"),
        (lambda: encoded(CONE_PROBLEM)[:300], "corrupt"),
        (lambda: b"%PDF-1.4", "not a picture"),
        (lambda: encoded(Image.new("L", (1, 900), 255)), "no text"),
    ],
)
def test_a_picture_that_gives_no_query_says_why(picture, cause):
    with pytest.raises(KesouError, match=cause):
        picture_query(picture())
