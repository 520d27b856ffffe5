"""A list of people that is only in a figure or an attached file. The people here are made up."""

import base64
import io
import shutil
import struct
import threading
import time
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from pathlib import Path
from urllib.parse import quote

import pyarrow as pa
import pypdfium2
import pytest
from PIL import Image

import kesou
from kesou.exporting import export
from kesou.search.originals import WithheldError
from kesou.storage.raw import recognised_pictures
from kesou.storage.schemas import RECOGNISED
from kesou.storage.views import open_views
from kesou.storage.workspace import Workspace
from kesou.transforms.ocr import enclosure_screen, model, recognising
from kesou.transforms.ocr.traces import traces
from kesou.transforms.reading.document import picture_name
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
    "stray.docx": b"\r\n" + zipped(word_parts(paragraph(LINE)) | {"word/media/image1.png": MARKS}),
    "inner.docx": word_file(
        paragraph(LINE, embedded("object1", "Word.Document.12")),
        object1=zipped(word_parts(paragraph(LINE)) | {"word/media/image1.png": MARKS}),
    ),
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
    assert not build(root, "dedup.enabled=false", "ocr.max_minutes=0")["ocr"].worked
    return root


@pytest.fixture(scope="module")
def screened(root, tmp_path_factory):
    """The same files after a night. Its only results are those of that night."""
    copy = shutil.copytree(root, tmp_path_factory.mktemp("night") / "library", ignore=shutil.ignore_patterns("ocr"))
    assert build(copy, "dedup.enabled=false")["ocr"].worked
    return copy


@pytest.fixture
def without_ocr(monkeypatch):
    monkeypatch.setattr(recognising, "run_isolated", None)


def picture_links(client, url):
    spans = client.get("/api/stored", params={"url": url}).json()["spans"]
    return [f"/picture?url={quote(url)}&name={span['picture']}" for span in spans if span["picture"]]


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
        assert [client.get(link).status_code for link in picture_links(client, url)] == [200, 403]
        assert client.get("/file", params={"url": url}).status_code == 403


def test_a_page_with_such_a_figure_is_not_drawn(root):
    with served(root) as client:
        pages = (client.get("/api/stored", params={"url": SITE + name}).json() for name in ("figure.pdf", "clean.pdf"))
        answers = (client.get("/printed", params={"id": page["passages"][0]["id"]}) for page in pages)
        assert [answer.status_code for answer in answers] == [403, 200]


def test_a_file_is_screened_once(root, monkeypatch):
    assert [kesou.open(root).original(SITE + name).body for name in CLEAN] == list(CLEAN.values())
    monkeypatch.setattr(recognising, "run_isolated", None)
    assert [kesou.open(root).original(SITE + name).body for name in CLEAN] == list(CLEAN.values())


def test_after_a_night_no_request_needs_ocr(screened, without_ocr):
    files = [name for name in HOLDING if name != "inline.html"]  # a web page waits until it is asked for
    with served(screened) as client:
        assert {client.get("/file", params={"url": SITE + name}).status_code for name in files} == {403}
        assert [client.get("/file", params={"url": SITE + name}).content for name in CLEAN] == list(CLEAN.values())
        assert [client.get(link).status_code for link in picture_links(client, SITE + "figure.docx")] == [200, 403]
        assert [client.get(link).status_code for link in picture_links(client, SITE + "clean.pdf")] == [200]
    named = kesou.open(screened).sql("SELECT url FROM pages WHERE encloses_personal_data").fetchall()
    assert {url.removeprefix(SITE) for (url,) in named} == {*files, "all.zip!/a.docx"}
    assert build(screened, "dedup.enabled=false") == {}
    assert "姓名" not in str(recognised_pictures(Workspace.open(screened)).read(["boxes"]).to_pylist())


def test_a_file_that_encloses_nothing_is_opened_only_by_extract(tmp_path, without_ocr):
    files = {SITE + "1.docx": word("一班"), SITE + "2.pdf": pdf("二班")}
    store(tmp_path, {url: ("", body) for url, body in files.items()})
    build(tmp_path, "dedup.enabled=false")
    assert [kesou.open(tmp_path).original(url).body for url in files] == list(files.values())
    assert build(tmp_path, "dedup.enabled=false") == {}


def test_a_file_s_traces_are_all_its_rows_and_no_others(screened, tmp_path):
    workspace, files = Workspace.open(screened), [zip_file({"a": HOLDING["figure.docx"]}), CLEAN["clean.pdf"]]
    store(tmp_path, {f"{SITE}{number}": ("", body) for number, body in enumerate(files)})
    build(tmp_path)
    own = set(recognised_pictures(Workspace.open(tmp_path)).keys().tolist())
    assert traces(workspace, files).keys == own < set(recognised_pictures(workspace).keys().tolist())


def test_the_verdicts_of_format_2_still_count(tmp_path, without_ocr):
    files = {"clean.docx": CLEAN["clean.docx"], "figure.docx": HOLDING["figure.docx"]}
    store(tmp_path, {SITE + name: ("", body) for name, body in files.items()})
    build(tmp_path, "ocr.max_minutes=0", "dedup.enabled=false")
    verdicts = {files["clean.docx"]: False, files["figure.docx"]: True, encoded(CONE_PROBLEM): False, MARKS: True}
    rows = [{"key": model.verdict_key(picture_name(body)), "redacted": held} for body, held in verdicts.items()]
    recognised_pictures(Workspace.open(tmp_path)).append(pa.Table.from_pylist(rows, RECOGNISED))
    with served(tmp_path) as client:
        links = [*(f"/file?url={SITE}{name}" for name in files), *picture_links(client, SITE + "figure.docx")]
        assert [client.get(link).status_code for link in links] == [200, 403, 200, 403]


def test_unscreened_files_wait_in_a_bounded_queue_and_hold_up_nothing_else(screened, tmp_path, monkeypatch):
    root = shutil.copytree(screened, tmp_path / "library")
    files = {f"{SITE}new{number}.docx": word(f"新的{number}", encoded(CONE_PROBLEM)) for number in range(7)}
    store(root, {url: ("", body) for url, body in files.items()})
    build(root, "dedup.enabled=false", "ocr.max_minutes=0")
    may_go_on = threading.Event()
    monkeypatch.setattr(enclosure_screen, "answer", lambda *asked: may_go_on.wait(60) and recognising.answer(*asked))
    monkeypatch.setattr("kesou.web.screening.MAX_WAITING", 6)
    with served(root) as client, ThreadPoolExecutor(len(files)) as browser:
        try:
            asked = {url: browser.submit(client.get, "/file", params={"url": url}) for url in files}
            [turned_away] = wait(asked.values(), return_when=FIRST_COMPLETED).done
            assert (turned_away.result().status_code, turned_away.result().headers["retry-after"]) == (503, "1")
            others = ["/api/search?q=讲评", f"/file?url={SITE}clean.pdf", *picture_links(client, SITE + "clean.pdf")]
            assert [client.get(link).status_code for link in others] == [200] * 3
            assert sum(each.done() for each in asked.values()) == 1
        finally:
            may_go_on.set()
        assert all(each is turned_away or each.result().content == files[url] for url, each in asked.items())


def test_screening_goes_on_after_its_request_has_run_out_of_time(tmp_path, monkeypatch):
    body = word("讲评", *(encoded(printed(f"figure {name}")) for name in "ABC"))
    store(tmp_path, {SITE + "1.docx": ("", body)})
    build(tmp_path, "ocr.max_minutes=0")
    for name in ("WAIT_SECONDS", "TURN_SECONDS"):
        monkeypatch.setattr(f"kesou.web.screening.{name}", 0)
    with served(tmp_path) as client:
        assert client.get(link := f"/file?url={quote(SITE)}1.docx").status_code == 503
        deadline = time.monotonic() + 60
        while len(recognised_pictures(Workspace.open(tmp_path)).keys()) < 1 + 3:
            assert time.monotonic() < deadline
            time.sleep(0.05)
        assert client.get(link).content == body


def test_a_scan_under_its_own_text_is_not_read_again_and_pages_past_the_limit_are(monkeypatch):
    body = pdf("讲评", (CONE_PROBLEM, 0, 0, 595, 842))
    assert not list(enclosures(body))
    monkeypatch.setattr("kesou.transforms.reading.pdf.reader.MAX_PAGES", 0)
    assert [LINE in each.decode() for each in enclosures(body)] == [True]
