"""Figures that are metafiles, or made of Office's shapes."""

import io
import struct
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pptx
import pytest
from PIL import Image, ImageChops
from pptx.enum.shapes import MSO_CONNECTOR

from kesou.search.results import StoredPage
from kesou.transforms.reading.blocks import SHAPES_DPI
from kesou.transforms.reading.browser_pictures import browser_picture
from kesou.transforms.reading.office import libreoffice
from kesou.transforms.reading.office.office_file import read_office
from kesou.web.layout import Layout
from support.office_files import png, relationships, wmf, word_file, word_parts, zipped
from support.sample_files import saved
from support.slide_sample import add_text, box
from support.word_sample import paragraph, picture, text_box

needs_libreoffice = pytest.mark.skipif(not libreoffice.program(), reason="There is no `soffice` on PATH.")


def vml(shape):
    return f"<w:r><w:pict>{shape}</w:pict></w:r>"


def group(width):
    ring = '<v:oval style="position:absolute;left:0;top:0;width:100;height:100"/><v:line from="0,50" to="100,50"/>'
    return vml(f'<v:group style="width:{width}pt;height:60pt" coordsize="100,100">{ring}</v:group>')


ACROSS = vml('<v:line style="position:absolute" from="100pt,80pt" to="250pt,80pt"/>')
UP = vml('<v:line style="position:absolute;flip:y" from="100pt,0" to="100pt,80pt"/>')
RULE = vml('<v:line style="position:absolute" from="0,9pt" to="300pt,9pt"/>')


def pictures(body):
    names = [span.picture for span in read_office(body).spans if span.picture]
    return [Image.open(io.BytesIO(browser_picture(body, name).body)) for name in names]


def sizes(body):
    return [pytest.approx([side * 72 / SHAPES_DPI for side in image.size], abs=7) for image in pictures(body)]


def test_a_metafile_is_drawn_at_its_size_with_the_signs_of_the_symbol_font():
    def drawn(face, text):
        font = struct.pack("<h11xB4x", -60, 2 * (face == "Symbol")) + face.encode() + b"\0\0"
        window, written = struct.pack("<hh", 100, 100), struct.pack("<H", 1) + text + b"\0" + struct.pack("<hh", 9, 9)
        image = wmf(
            (0x20C, window),
            (0x2FB, font),
            (0x12D, bytes(2)),
            (0x41B, struct.pack("<4h", 99, 99, 0, 0)),
            (0x521, written),
        )
        return pictures(word_file(paragraph(picture("image1", 50)), image1=image))[0].convert("RGB")

    assert drawn("Symbol", b"m").size == (150, 150)
    # The Symbol font has μ where Latin-1 has m, and Latin-1 has a μ of its own.
    micro, letter = drawn("DejaVu Serif", b"\xb5"), drawn("DejaVu Serif", b"m")
    differences = [sum(ImageChops.difference(drawn("Symbol", b"m"), other).tobytes()) for other in (micro, letter)]
    assert differences[0] < differences[1] / 2


def test_shapes_over_empty_paragraphs_are_one_figure_and_rules_and_text_boxes_are_none():
    label, note = (f"<w:r>{text_box(text)}</w:r>" for text in ("O", "提示"))
    body = paragraph("1．如图", ACROSS) + paragraph() + paragraph(UP, label) + paragraph("2．填空", RULE, RULE)
    blocks = read_office(word_file(body + paragraph("3．计算", note))).blocks()
    assert [block.text or block.type for block in blocks] == ["1．如图", "picture", "O", "2．填空", "3．计算", "提示"]
    assert (blocks[2].type, blocks[-1].type) == ("transcript", "paragraph")


@pytest.mark.parametrize(("points", "place"), [(5, 1), (25, 2), (900, 3)])
def test_a_floating_picture_follows_the_paragraph_beside_which_it_begins(points, place):
    down = f'<wp:positionV relativeFrom="paragraph"><wp:posOffset>{points * 12700}</wp:posOffset></wp:positionV>'
    floating = picture("image1").replace("<wp:inline>", f"<wp:anchor>{down}").replace("wp:inline", "wp:anchor")
    body = paragraph("D．以上都不对", floating) + paragraph("2．如图") + paragraph("A．甲")
    assert [block.type for block in read_office(word_file(body, image1=png())).blocks()].index("picture") == place


def test_a_deleted_shape_is_no_part_of_a_figure():
    deleted = f"<w:del><w:r>{text_box('旧')}</w:r></w:del>"
    assert read_office(word_file(paragraph("如图", ACROSS, UP, deleted))).text == "如图"


def test_without_libreoffice_a_figure_is_said_to_be_missing(monkeypatch):
    document = read_office(word_file(paragraph(group(90))))
    monkeypatch.setenv("PATH", "")
    page = StoredPage(url="u", title="", site="", text=document.text, shape=document.shape)
    figure = Layout(page).between(0, len(page.text))[0]
    assert (figure.missing, "<img" in figure.html) == (1, False)


@needs_libreoffice
@pytest.mark.slow
def test_each_figure_of_a_word_file_is_drawn_alone():
    body = paragraph("1．如图，很长的一行字。" * 3, ACROSS, UP) + paragraph("2．圆", group(90), "与", group(200))
    assert sizes(word_file(body)) == [[150, 80], [90, 60], [200, 60]]


@needs_libreoffice
@pytest.mark.slow
def test_the_figures_of_a_doc_file_are_drawn_and_what_it_links_to_is_not_fetched():
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def parse_request(self):
            asked.append(self.raw_requestline)
            return False

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/a.png"
        floating = (group(width).replace('style="width', 'style="position:absolute;width', 1) for width in (90, 200))
        linked = paragraph(picture("link").replace("r:embed", "r:link"))
        parts = word_parts("".join(paragraph("如图", each) for each in floating) + paragraph("另见") + linked)
        link = relationships({"link": ("image", address)}).replace("/>", ' TargetMode="External"/>')
        body = libreoffice.converted(zipped(parts | {"word/_rels/document.xml.rels": link}), "docx", "doc")
        assert address.encode("utf-16-le") in body
        assert sizes(body) == [[90, 60], [200, 60]]
        server.shutdown()
    assert not asked


@needs_libreoffice
@pytest.mark.slow
def test_a_slide_s_diagram_is_cut_from_the_slide():
    slides = pptx.Presentation()
    slides.slides.add_slide(slides.slide_layouts[6])._element.set("show", "0")
    slide = slides.slides.add_slide(slides.slide_layouts[6])
    add_text(slide, "三角形的内角和是一百八十度", 50, 20, 600, 30)
    for line in ((100, 300, 300, 300), (300, 300, 200, 200), (200, 200, 100, 300)):
        slide.shapes.add_connector(MSO_CONNECTOR.STRAIGHT, *box(*line))
    [image] = pictures(saved(slides))
    assert ImageChops.invert(image).getbbox() == pytest.approx((0, 0, *image.size), abs=6)
    assert sizes(saved(slides)) == [[200, 100]]
