import io
from pathlib import Path
from urllib.parse import quote

import docx
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image
from xxhash import xxh3_64_intdigest

import kesou
from kesou.search.originals import WithheldError
from kesou.storage.housekeeping import keep_house
from kesou.storage.parts import Parts
from kesou.storage.schemas import RECOGNISED
from kesou.storage.views import open_views
from kesou.storage.workspace import Workspace
from kesou.transforms.reading.document import picture_name
from kesou.transforms.reading.shape import Shape
from support.sample_archives import zip_file
from support.sample_files import saved
from support.sample_pdfs import pdf_pages, scanned
from support.sample_pictures import CONE_PROBLEM, CONE_TEXT, encoded, printed
from support.workspaces import build, lesson, store

SITE = "http://a.test/"


def fill(root, files):
    store(root, {SITE + name: ("", body) for name, body in files.items()})


def pages(root, columns="state, text"):
    rows = kesou.open(root).sql(f"SELECT url, {columns} FROM pages").fetchall()
    return {url.removeprefix(SITE): tuple(row) for url, *row in rows}


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    root, word = tmp_path_factory.mktemp("scans"), docx.Document()
    word.add_picture(io.BytesIO(encoded(printed("pasted into Word"))))
    roster = Image.open(Path(__file__).with_name("marks.png"))
    photo = encoded(CONE_PROBLEM)
    files = {
        "1.pdf": pdf_pages(scanned(printed("the first page")), [("第二页有文字", 50, 700, 12)]),
        "2.png": photo,
        "3.zip": zip_file({"copy.png": photo, "inner.jpg": encoded(printed("inside an archive"), "JPEG")}),
        "4.docx": saved(word),
        "5.png": encoded(roster),
        "6.png": encoded(printed("cut short, half way"))[:-400],
        "7.png": encoded(Image.new("RGB", (200, 200), "green")),
    }
    fill(root, files)
    store(root, {SITE: lesson("通知", "请同学们下载附件，按时完成。", [(f"{SITE}1.pdf", "高二寒假作业")])})
    return root, files, build(root)


def test_text_takes_the_place_of_pictures(drive):
    root, _, tallies = drive
    found = pages(root)
    assert found["1.pdf"] == ("indexed", "the first page\n第二页有文字")
    assert found["3.zip!/inner.jpg"] == ("indexed", "inside an archive")
    assert found["4.docx"] == ("indexed", "pasted into Word")
    assert CONE_TEXT in found["2.png"][1] == found["3.zip!/copy.png"][1]
    assert tallies["ocr"].worked == 7 + 2  # the copy is not read; the PDF and the Word file are listed
    described = pages(root, "title, grade, unread")
    assert described["1.pdf"] == ("高二寒假作业", "高二", 0)
    assert described["4.docx"][0] == "pasted into Word"
    assert pages(root, "kind")["2.png"] == ("试题",)


def test_a_photo_of_a_roster_is_withheld_and_one_without_text_is_left_out(drive):
    found = pages(drive[0])
    assert found["5.png"][0] == "personal_data"
    assert not found["5.png"][1]
    assert found["6.png"][0] == found["7.png"][0] == "empty"
    assert "cannot be read" in pages(drive[0], "reason")["6.png"][0]


def test_the_recognised_text_is_kept_without_personal_data(drive, tmp_path):
    fill(tmp_path, {"card.png": encoded(printed("The form of one pupil", "number 11010519491231002X here"))})
    build(tmp_path)
    assert pages(tmp_path, "state, redacted")["card.png"] == ("indexed", True)
    kept = "".join(str(pq.read_table(root / "data" / "ocr")["boxes"].to_pylist()) for root in (drive[0], tmp_path))
    assert "one pupil" in kept and CONE_TEXT in kept
    assert "19491231" not in kept and "姓名" not in kept


def test_a_photo_finds_its_problem(drive):
    library = kesou.open(drive[0])
    query = library.picture_query(encoded(CONE_PROBLEM.rotate(90, expand=True), "JPEG"))
    assert library.search(query).hits[0].url.endswith(".png")


def test_no_picture_is_read_twice(drive):
    root, files, _ = drive
    assert build(root) == {}
    before = pages(root)
    build(root, "ocr.enabled=false")
    assert "⟦页面⟧" in pages(root)["1.pdf"][1]
    keep_house(Workspace.open(root, ["build.keep_snapshots=1"]))
    fill(root, {"renamed.pdf": files["1.pdf"]})
    assert build(root, fresh=True)["ocr"].worked == 0
    assert pages(root).items() > before.items()


def test_a_run_spends_its_budget_on_the_most_promising_and_the_next_carries_on(tmp_path):
    sheets = [scanned(printed(text)) for text in ("the first sheet", "and the second")]
    fill(tmp_path, {"1.png": encoded(printed("a holiday snapshot")), "期中试卷.pdf": pdf_pages(*sheets)})
    assert build(tmp_path, "ocr.max_minutes=0")["ocr"].worked == 0
    assert build(tmp_path, "ocr.max_minutes=0") == {}
    assert build(tmp_path, "ocr.max_minutes=1e-9")["ocr"].worked == 1
    assert pages(tmp_path) == {"期中试卷.pdf": ("indexed", "the first sheet\n⟦页面⟧"), "1.png": ("empty", "⟦页面⟧")}
    assert build(tmp_path)["ocr"].worked == 3  # with the PDF's listing
    assert pages(tmp_path)["1.png"] == ("indexed", "a holiday snapshot")


def test_no_original_is_handed_out_before_its_pictures_are_screened(tmp_path):
    marks = Path(__file__).with_name("marks.png").read_bytes()
    files = {"期中.png": marks, "期末.zip": zip_file({"一班.png": marks, "说明.txt": "请按时完成作业。".encode()})}
    fill(tmp_path, files | {"试卷.png": encoded(CONE_PROBLEM)})
    build(tmp_path, "ocr.max_minutes=0")
    library = kesou.open(tmp_path)
    for name in ("期中.png", f"期末.zip!/{quote('一班')}.png", "试卷.png"):
        with pytest.raises(WithheldError, match="OCR"):
            library.original(SITE + name)
    assert library.original(f"{SITE}期末.zip!/{quote('说明')}.txt")
    assert not library.original(f"{SITE}期末.zip")
    with open_views(Workspace.open(tmp_path)) as views:
        assert not views.sql("FROM _originals").fetchall()
    build(tmp_path)
    library = kesou.open(tmp_path)
    assert [bool(library.original(SITE + name)) for name in (*files, "试卷.png")] == [False, False, True]


def test_scans_that_wait_are_no_copies_of_each_other(tmp_path):
    fill(tmp_path, {f"试卷{n}.pdf": pdf_pages(*[scanned(printed(f"paper {n}"))] * 40) for n in "甲乙"})
    build(tmp_path, "ocr.max_minutes=0")
    assert set(pages(tmp_path, "state").values()) == {("indexed",)}


def test_a_pasted_screenshot_is_found_by_its_words_and_a_diagram_adds_none(tmp_path):
    diagram = printed("A        B        C", "A1       D1       xy", "30       O        PQ", "E    F    velocity")
    screenshot = printed("A block slides down a conveyor belt.", "Find the friction that acts on it.", "A        B")
    word = docx.Document()
    for question, picture in (("1．如图，在正方体中求证两条直线互相垂直。" * 3, diagram), ("2．", screenshot)):
        word.add_paragraph(question)
        word.add_picture(io.BytesIO(encoded(picture)))
    word.add_paragraph("3．电梯加速上升时，人对地板的压力比重力大还是小？")
    fill(tmp_path, {"作业.docx": saved(word)})
    build(tmp_path, "ocr.max_minutes=0")
    before = pages(tmp_path)["作业.docx"][1]
    build(tmp_path)
    words = "A block slides down a conveyor belt.\nFind the friction that acts on it."
    assert pages(tmp_path)["作业.docx"][1].split() == before.replace("2．", f"2． {words}").split()
    assert kesou.open(tmp_path).search("conveyor", unit="problem").total == 1


def test_what_format_2_read_is_not_read_again(tmp_path):
    photo, marks = encoded(CONE_PROBLEM), Path(__file__).with_name("marks.png").read_bytes()
    fill(tmp_path, {"试卷.png": photo, "期中.png": marks})
    box = {"text": "从前读到的文字", "left": 0, "right": 200, "y": 10, "height": 20}
    withheld = "looks like a list of people with their marks, or their ID, student or phone numbers"
    keys = [
        xxh3_64_intdigest(f"PP-OCRv6_det_small PP-OCRv6_rec_small {picture_name(b)}".encode()) for b in (photo, marks)
    ]
    rows = [{"key": keys[0], "boxes": [box], "redacted": False}, {"key": keys[1], "error": withheld}]
    schema = pa.schema(RECOGNISED.field(name) for name in ("key", "boxes", "error", "redacted", "deferred_at"))
    Parts(tmp_path / "data" / "ocr", schema).append(pa.Table.from_pylist(rows, schema))
    assert build(tmp_path)["ocr"].worked == 0
    assert pages(tmp_path) == {"试卷.png": ("indexed", box["text"]), "期中.png": ("personal_data", "")}


def test_revisions_are_in_the_stage_s_own_store_and_lines_have_their_boxes(drive):
    data = drive[0] / "data" / "derived"
    assert CONE_TEXT not in str(pq.read_table(data / "extract", columns=["text"])["text"].to_pylist())
    revisions = pq.read_table(data / "ocr").to_pylist()
    row = next(row for row in revisions if row["url"] == SITE + "2.png")
    scan, *lines = Shape(row["text"], row["shape"]).blocks()
    [frame] = scan.boxes
    assert (frame.kind, frame.width, frame.height) == ("scan", *(pytest.approx(n, abs=9) for n in CONE_PROBLEM.size))
    assert len(lines) == 2 and all(line.boxes and all(map(frame.holds_middle_of, line.boxes)) for line in lines)
