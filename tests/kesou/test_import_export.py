import csv
import io
import json
import zipfile
from datetime import date, datetime
from xml.etree import ElementTree

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from python_calamine import CalamineWorkbook
from warcio.archiveiterator import ArchiveIterator

import kesou
from kesou.exporting import export
from kesou.storage.errors import KesouError
from kesou.storage.views import Views, write_views_file
from kesou.storage.workspace import Workspace
from support.workspaces import build, lesson, pack_samples, store

FORMULA = '=HYPERLINK("http://b.example/","点我")'
LONG = "".join(f"第{number}题，求通项。" for number in range(4000))
PEOPLE = "\n".join(f"王{chr(0x4E00 + n)}，联系电话 138001380{n:02d}。" for n in range(30))


def imported(root, *paths):
    root.mkdir(exist_ok=True)
    return kesou.import_paths(root, paths)


def pages(root, columns="url, title, text"):
    return kesou.open(root).sql(f"SELECT {columns} FROM pages WHERE state = 'indexed' ORDER BY url").fetchall()


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    root = tmp_path_factory.mktemp("library")
    gbk = lesson("椭圆", "椭圆的焦点在长轴上。").replace("utf-8", "gb2312").encode("gbk")
    store(root, {"http://a.example/1": lesson(FORMULA, LONG), "http://a.example/2": ("text/html", gbk)})
    store(
        root, {"http://a.example/people": lesson("通讯录", PEOPLE), "http://b.example/": lesson("乙", "已下架的内容。")}
    )
    (root / "folder").mkdir()
    (root / "folder" / "数列 讲义.txt").write_bytes(pack_samples()[70][1].encode("gb18030"))
    imported(root, root / "folder")
    build(root)
    (root / "kesou.toml").write_text('crawl.deny = ["b.example"]')
    return root


def exported(library, file, query=None):
    with Views(Workspace.open(library)) as views:
        export(views, file, query)
    return file


def test_parquet_rows_become_pages_once(tmp_path):
    rows = {
        "url": ["HTTP://A.example/1#top", "a.example/2", None, "http://a.example/2"],
        "content_type": ["text/html", "text/html; charset=gbk", "text/html", "text/html"],
        "body": [lesson("甲", "数列"), lesson("旧", "函数"), "", lesson("乙", "椭圆")],
    }
    pq.write_table(pa.table(rows), tmp_path / "pages.parquet")
    assert imported(tmp_path / "w", tmp_path / "pages.parquet") == {"stored": 3, "skipped": 1}
    build(tmp_path / "w")
    assert pages(tmp_path / "w") == [("http://a.example/1", "甲", "数列"), ("http://a.example/2", "乙", "椭圆")]
    assert imported(tmp_path / "w", tmp_path / "pages.parquet")["unchanged"] == 1


@pytest.mark.parametrize(
    ("name", "message"),
    [("a.parquet", "not a readable Parquet"), ("a.warc", "not a readable WARC"), ("b.parquet", "no column body")],
)
def test_a_faulty_source_is_named_and_nothing_is_stored(tmp_path, name, message):
    for file in ("good.txt", "a.parquet", "a.warc"):
        (tmp_path / file).write_text("数列的求和。")
    pq.write_table(pa.table({"url": ["a"], "content_type": ["b"]}), tmp_path / "b.parquet")
    with pytest.raises(KesouError, match=message):
        imported(tmp_path / "w", tmp_path / "good.txt", tmp_path / name)
    assert not any((tmp_path / "w" / "data" / "raw").iterdir())


@pytest.mark.parametrize("name", ["raw.warc", "raw.warc.gz"])
def test_warc_goes_out_and_comes_back_without_denied_or_personal_pages(library, tmp_path, name):
    file = exported(library, tmp_path / name)
    with file.open("rb") as stream:
        assert len(list(ArchiveIterator(stream, check_digests="raise"))) == 3
    assert imported(tmp_path / "w", file) == {"stored": 3}
    assert imported(tmp_path / "w", file) == {"unchanged": 3}
    build(tmp_path / "w")
    assert pages(tmp_path / "w") == pages(library)


def test_a_warc_that_is_cut_short_is_refused(library, tmp_path):
    file = exported(library, tmp_path / "raw.warc")
    file.write_bytes(file.read_bytes()[:5000])
    with pytest.raises(KesouError, match="cut short"):
        imported(tmp_path / "w", file)


def test_parquet_and_json_lines_hold_the_pages_exactly(library, tmp_path):
    records = map(json.loads, exported(library, tmp_path / "p.jsonl").read_bytes().splitlines())
    for rows in (records, pq.read_table(exported(library, tmp_path / "p.parquet")).to_pylist()):
        assert sorted((row["url"], row["title"], row["text"]) for row in rows) == pages(library)


def test_spreadsheets_keep_text_as_text_and_lose_none(library, tmp_path):
    query = "SELECT title, text, key, changed_at, -1 AS n FROM pages WHERE url = 'http://a.example/1'"
    with exported(library, tmp_path / "p.csv", query).open(encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file)
    assert (row["title"], row["text"], row["n"]) == (f"'{FORMULA}", LONG, "-1")

    workbook = CalamineWorkbook.from_path(exported(library, tmp_path / "p.xlsx", query))
    (_, cells), (_, rest) = (
        workbook.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in ("data", "continued")
    )
    assert (cells[0], cells[1] + rest[2], cells[2]) == (FORMULA, LONG, row["key"])


def test_a_workbook_keeps_each_type_and_any_character(library, tmp_path):
    texts = ["<a> & ]]>", " 前后有空格 ", "\x01\x0b\r\n", "a_x0041_b", "\uffff", "😀" * 20_000, "<r>a & <b></r>"]
    others = "true, -1.5, 2.25::DECIMAL(4, 2), DATE '2026-09-01', TIMESTAMPTZ '2026-09-01 08:30:00+08', NULL, [1, 2]"
    inexact = "'nan'::DOUBLE, DATE '1850-01-01', 1234567890123456789"
    cells = ", ".join([*(f"decode(from_hex('{text.encode().hex()}'))" for text in texts), others, inexact, *"7" * 30])
    file = exported(library, tmp_path / "p.xlsx", f"FROM (VALUES ({cells}))")
    data, continued = (
        CalamineWorkbook.from_path(file).get_sheet_by_index(n, load_merged_cells=False).to_python() for n in (0, 1)
    )
    data[1][5] += "".join(piece for _, _, piece in continued[1:])
    typed = [True, -1.5, 2.25, date(2026, 9, 1), datetime(2026, 9, 1, 0, 30), "", "[1,2]"]
    assert data[1] == [*texts, *typed, "nan", "1850-01-01", "1234567890123456789", *[7] * 30]
    with zipfile.ZipFile(file) as package:
        assert all(ElementTree.fromstring(package.read(name)) is not None for name in package.namelist())


def test_a_workbook_refuses_more_rows_than_a_sheet_holds(library, tmp_path, monkeypatch):
    monkeypatch.setattr("kesou.xlsx.SHEET_ROWS", 3)
    exported(library, tmp_path / "p.xlsx", "FROM range(3)")
    with pytest.raises(KesouError, match="holds 3 rows"):
        exported(library, tmp_path / "p.xlsx", "FROM range(4)")


def test_an_archive_with_a_denied_member_is_not_exported(tmp_path):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("a.txt", pack_samples()[0][1])
        archive.writestr("b.txt", pack_samples()[70][1])
    store(tmp_path, {"http://a.example/x.zip": ("application/zip", packed.getvalue())})
    build(tmp_path)
    assert b"x.zip" in exported(tmp_path, tmp_path / "raw.warc").read_bytes()
    kesou.open(tmp_path).deny("a.example/x.zip!/b.txt")
    assert exported(tmp_path, tmp_path / "raw.warc").read_bytes() == b""
    build(tmp_path)
    assert exported(tmp_path, tmp_path / "raw.warc").read_bytes() == b""


def test_a_failed_export_keeps_the_earlier_file(library, tmp_path):
    file = exported(library, tmp_path / "p.csv", "SELECT 1 AS a")
    before = file.read_bytes()
    with pytest.raises(KesouError, match="Conversion"):
        exported(library, file, "SELECT title::INT FROM pages")
    assert (list(tmp_path.iterdir()), file.read_bytes()) == ([file], before)


def test_plain_duckdb_reads_the_same_tables(library, monkeypatch):
    write_views_file(Workspace.open(library))
    monkeypatch.chdir(library)
    plain = duckdb.connect()
    plain.execute((library / "data" / "views.sql").read_text())
    for view in ("pages", "fetches", "postings", "sites"):
        query = f"FROM {view} ORDER BY ALL"
        assert plain.sql(query).fetchall() == kesou.open(library).sql(query).fetchall() != []
