"""A list of people that is only in a figure or an attached file. The people here are made up."""

import base64
import io
import struct
from pathlib import Path
from urllib.parse import quote

import pypdfium2
import pytest
from PIL import Image

import kesou
from kesou.exporting import export
from kesou.search.originals import WithheldError
from kesou.storage.views import open_views
from kesou.storage.workspace import Workspace
from kesou.transforms.ocr import enclosure_screen
from kesou.transforms.reading.enclosures import enclosures
from support.office_files import compound_file, wmf, word_file, word_parts, zipped
from support.sample_archives import zip_file
from support.sample_pdfs import pdf_pages
from support.sample_pictures import CONE_PROBLEM, encoded, printed
from support.served import served
from support.word_sample import embedded, paragraph, picture
from support.workspaces import build, store

SITE = "http://a.test/"
MARKS = Path(__file__).with_name("marks.png").read_bytes()
ROWS = [("姓名", "成绩"), ("王梓涵", "91"), ("李欣怡", "85"), ("刘浩宇", "78"), ("陈思睿", "66")]
ROSTER = "\n".join(map("\t".join, ROWS)).encode()
LINE = "这次考试之后，我们先讲评错得最多的几道题，再复习圆锥的侧面积。"


def word(title, *figures):
    shown = (paragraph(picture(f"image{n}")) for n in range(len(figures)))
    parts = {f"image{n}": figure for n, figure in enumerate(figures)}
    return word_file(paragraph(title) + paragraph(LINE) * 4 + "".join(shown), **parts)


def pdf(title, *things):
    return pdf_pages([(title, 50, 800, 12), *((LINE, 50, 780 - 20 * n, 12) for n in range(6)), *things])


def with_attachment(body, attached):
    document = pypdfium2.PdfDocument(body)
    document.new_attachment("附件").set_data(attached)
    document.save(stream := io.BytesIO())
    return stream.getvalue()


def packaged(file):
    native = b"\2\0a.zip\0C:\\a.zip\0\0\0\3\0" + struct.pack("<I", 2) + b"a\0" + struct.pack("<I", len(file)) + file
    return compound_file({"\1Ole10Native": struct.pack("<I", len(native)) + native})


def cells_as_wmf():
    cells = ((y, text.encode("gbk")) for y, row in enumerate(ROWS) for text in row)
    return wmf(*((0xA32, struct.pack("<4H", y, 0, len(text), 0) + text) for y, text in cells))


def cells_as_emf():
    cells = ((y, text) for y, row in enumerate(ROWS) for text in row)
    runs = (struct.pack("<II32x3I", 84, 52 + 2 * len(t), y, len(t), 52) + t.encode("utf-16-le") for y, t in cells)
    return struct.pack("<II32x4s", 1, 44, b" EMF") + b"".join(runs)


HOLDING = {
    "figure.docx": word("一班", encoded(CONE_PROBLEM), MARKS),
    "figure.pdf": pdf("二班", (Image.open(io.BytesIO(MARKS)), 50, 300, 300, 300)),
    "sideways.docx": word("十一班", encoded(Image.open(io.BytesIO(MARKS)).rotate(90, expand=True))),
    "card.docx": word("三班", encoded(printed("number 11010519491231002X"))),
    "unused.docx": zipped(word_parts(paragraph(LINE)) | {"word/media/image1.png": MARKS}),
    "wmf.docx": word("四班", cells_as_wmf()),
    "emf.docx": word("五班", cells_as_emf()),
    "attached.pdf": with_attachment(pdf("六班"), ROSTER),
    "nested.pdf": with_attachment(pdf("七班"), zip_file({"a.docx": word("八班", MARKS)})),
    "object.docx": word_file(
        paragraph(LINE, embedded("object1", "Package")), object1=packaged(zip_file({"a": ROSTER}))
    ),
    "inline.html": f"<html><p>{LINE}</p><img src='data:image/png;base64,{base64.b64encode(MARKS).decode()}'>".encode(),
}
CLEAN = {
    "clean.docx": word("九班", encoded(CONE_PROBLEM), b"\x89PNG\r\n cut short"),
    "clean.pdf": with_attachment(pdf("十班", (CONE_PROBLEM, 50, 300, 300, 100)), LINE.encode()),
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("enclosures")
    files = HOLDING | CLEAN | {"all.zip": zip_file({"a.docx": HOLDING["figure.docx"], "b.docx": CLEAN["clean.docx"]})}
    store(root, {SITE + name: ("", body) for name, body in files.items()})
    assert not build(root, "dedup.enabled=false")["ocr"].worked
    return root


def test_no_export_holds_them(root, tmp_path):
    with open_views(Workspace.open(root)) as views:
        assert export(views, tmp_path / "all.warc") == len(CLEAN)
    assert all(body in (tmp_path / "all.warc").read_bytes() for body in CLEAN.values())


@pytest.mark.parametrize("name", [*HOLDING, "all.zip!/a.docx"])
def test_such_a_file_is_found_and_not_handed_out(root, name):
    library = kesou.open(root)
    assert SITE + name in [hit.url for hit in library.search("讲评", limit=20).hits]
    with pytest.raises(WithheldError, match="inside it"):
        library.original(SITE + name)


def test_only_that_picture_is_not_shown(root):
    with served(root) as client:
        url = SITE + "figure.docx"
        names = [span["picture"] for span in client.get("/api/stored", params={"url": url}).json()["spans"]]
        answers = [client.get("/picture", params={"url": url, "name": name}) for name in filter(None, names)]
        assert [answer.status_code for answer in answers] == [200, 403]
        assert client.get("/file", params={"url": url}).status_code == 403


def test_a_file_is_screened_once(root, monkeypatch):
    assert [kesou.open(root).original(SITE + name).body for name in CLEAN] == list(CLEAN.values())
    monkeypatch.setattr(enclosure_screen, "call_isolated", None)
    assert [kesou.open(root).original(SITE + name).body for name in CLEAN] == list(CLEAN.values())


def test_a_request_that_runs_out_of_time_is_carried_on_by_the_next(tmp_path, monkeypatch):
    body = word("讲评", *(encoded(printed(f"figure {name}")) for name in "ABC"))
    store(tmp_path, {SITE + "1.docx": ("", body)})
    build(tmp_path)
    monkeypatch.setattr("kesou.search.web.files.SCREENING_SECONDS", 0)
    with served(tmp_path) as client:
        answers = [client.get(f"/file?url={quote(SITE)}1.docx") for _ in "ABC"]
    assert [(each.status_code, each.headers.get("refresh")) for each in answers] == [(503, "1")] * 2 + [(200, None)]
    assert answers[-1].content == body


def test_a_scan_under_its_own_text_is_not_read_again_and_pages_past_the_limit_are(monkeypatch):
    body = pdf("讲评", (CONE_PROBLEM, 0, 0, 595, 842))
    assert not list(enclosures(body))
    monkeypatch.setattr("kesou.transforms.reading.pdf.reader.MAX_PAGES", 0)
    assert [LINE in each.load().decode() for each in enclosures(body)] == [True]
