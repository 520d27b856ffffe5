import random
from datetime import date

import docx
import pyarrow as pa
import pytest
from docx.oxml import parse_xml

from kesou.storage import schemas
from kesou.storage.raw import page_row
from kesou.storage.reasons import Reason, code_of
from kesou.transforms.extract.documents import extract
from kesou.transforms.reading.extract import MAX_TEXT_FILE_BYTES, read_document
from kesou.transforms.reading.formats import sniff
from support.office_files import compound_file, zipped
from support.sample_files import (
    doc_file,
    docx_file,
    pdf_file,
    ppt_file,
    pptx_file,
    saved,
    xls_file,
    xlsx_file,
)
from support.sample_pdfs import locked_pdf

SENTENCE = "等差数列的每一项与前一项的差相等。"
DOWNLOAD = "http://school.test/download.jsp?id=3"
FILES = {
    "doc": doc_file(SENTENCE),
    "docx": docx_file(SENTENCE),
    "ppt": ppt_file(SENTENCE),
    "pptx": pptx_file("等差数列", SENTENCE),
    "xls": xls_file(SENTENCE),
    "xlsx": xlsx_file([[SENTENCE, 3]]),
    "pdf": pdf_file((SENTENCE, 50, 700, 12)),
}


def read(body, url=DOWNLOAD, headers=b""):
    return read_document(body, "", url, headers)


def raw_rows(*bodies):
    return pa.Table.from_pylist([page_row(f"{DOWNLOAD}{n}", "", body) for n, body in enumerate(bodies)], schemas.RAW)


@pytest.mark.parametrize("filetype", FILES)
def test_files_are_recognised_by_their_bytes(filetype):
    document = read_document(FILES[filetype], "text/html", DOWNLOAD)
    assert (document.filetype, document.state) == (filetype, None)
    assert SENTENCE in document.text


@pytest.mark.parametrize(
    ("body", "content_type", "name", "filetype"),
    [
        (b"<!DOCTYPE html><p>login", "application/msword", "a.doc", "html"),
        (b"<div>a</div>", "", "a", "html"),
        (b"# Title\n", "text/plain", "a", "md"),
        (b"<div>a</div>", "", "a.md", "md"),
        ("数列".encode("utf-16"), "", "a", "txt"),
        (b"\x89PNG\r\n\x1a\n" + bytes(50), "text/html", "a", "png"),
        (b'<?xml version="1.0"?><rss version="2">', "text/html", "a", None),
        (b"p{color:red}", "text/css", "a", None),
        (zipped({"a.docx": FILES["docx"]}), "", "a.zip", "zip"),
    ],
    ids=range(9),
)
def test_sniffing(body, content_type, name, filetype):
    assert sniff(body, content_type, f"http://school.test/{name}") == filetype


@pytest.mark.parametrize(
    "name",
    [
        "filename=教案.doc".encode("gbk"),
        'filename="教案.doc"'.encode(),
        b"filename=%BD%CC%B0%B8.doc",
        b"filename=a.doc; filename*=UTF-8''%E6%95%99%E6%A1%88.doc",
    ],
)
def test_a_word_file_sent_as_html_is_titled_from_its_file_name(name):
    document = read_document(FILES["doc"], "text/html", DOWNLOAD, b"Content-Disposition: attachment; " + name + b"\r\n")
    assert (document.filetype, document.title) == ("doc", "教案")


def test_an_attachments_title_is_its_own_then_its_name_then_nothing():
    assert read(docx_file(SENTENCE, heading="数列求和"), "http://a.test/讲义.docx").title == "数列求和"
    assert read(docx_file(SENTENCE, heading="一、选择题"), "http://a.test/%E8%AE%B2%E4%B9%89.docx").title == "讲义"
    assert read(FILES["docx"], "http://a.test/20240301093015.docx").title == ""
    assert read(FILES["docx"]).title == ""


def test_raised_and_lowered_text_in_office_files():
    word = docx.Document()
    paragraph = word.add_paragraph("10")
    paragraph.add_run("3").font.superscript = True
    paragraph.add_run("+a")
    paragraph.add_run("n+1").font.subscript = True
    assert read(saved(word)).text == "10^3+a_{n+1}"
    assert read(pptx_file("幂", "10", raised="3")).text == "幂\n10^3"
    assert read(doc_file("密度为10", raised="3")).text == "密度为10^3"


def test_word_equations_and_tables():
    word = docx.Document()
    fraction = "<f><num><r><t>a</t></r></num><den><r><t>b</t></r></den></f>"
    namespace = "http://schemas.openxmlformats.org/officeDocument/2006/math"
    word.add_paragraph("求*值*")._p.append(parse_xml(f'<oMath xmlns="{namespace}">{fraction}</oMath>'))
    for cell, text in zip(word.add_table(1, 2).rows[0].cells, ("\uf061", "30°"), strict=True):
        cell.text = text
    assert read(saved(word)).text == "求*值*$\\frac{a}{b}$\nα\t30°"


def test_a_pdf_keeps_its_title_powers_and_the_words_at_its_margin():
    runs = [
        ("密度练习", 50, 760, 20),
        ("一个物体的质量与它的体积之比叫做这种物质的密", 50, 700, 12),
        ("度，水的是10", 50, 680, 12),
        ("3", 134, 685, 8),
    ]
    document = read(pdf_file(*runs))
    assert document.title == "密度练习"
    assert document.text.endswith("物质的密度，水的是10^3")


def test_a_pdf_without_usable_text_is_marked_and_stays_findable():
    document = read(pdf_file(("ÍnêßBœ¡¡ÚòÑêß" * 3, 50, 700, 12)), "http://a.test/期中试卷.pdf")
    assert (document.state, document.unread, document.title) == (None, 1, "期中试卷")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
def test_text_as_notepad_saves_it(encoding):
    body = "数列\r\n\r\n若 a<b 且 b>c。\r\n".encode(encoding)
    document = read_document(body, "", "file:///samples/notes.txt", origin="import")
    assert (document.filetype, document.title, document.text) == ("txt", "notes", "数列\n若 a<b 且 b>c。")


def test_markdown_loses_its_marks_and_keeps_its_formulas():
    source = (
        "---\ntitle: 数列\ndate: 2024-03-05\n---\n## 求和\n\n**定理：**若 0<a 且 b>1，见[课本](a.html)。\n\n"
        "$$\na_1 * b_1 * \\{c\\} \\\\ d\n$$\n\n```\necho $$ $$ <x>\n```\n"
    )
    document = read(source.encode(), "http://a.test/a.md")
    assert (document.title, document.published, document.headings) == ("数列", date(2024, 3, 5), ["求和"])
    assert document.text == "求和\n定理：若 0<a 且 b>1，见课本。\n$a_1 * b_1 * \\{c\\} \\\\ d$\necho $$ $$ <x>"


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: FILES["docx"][:9000], "corrupt"),
        (lambda: b"%PDF-1.7\n" + bytes(range(256)), "corrupt"),
        (lambda: compound_file({"EncryptedPackage": b"", "EncryptionInfo": b""}), "encrypted"),
        (locked_pdf, "encrypted"),
        (
            lambda: zipped({"word/document.xml": "", **dict.fromkeys(map(str, range(20_001)), "")}),
            Reason.TOO_MANY_FILES,
        ),
        (lambda: b"<html>" + b" " * MAX_TEXT_FILE_BYTES, Reason.TOO_LARGE.of(32)),
        (lambda: b"\x7fELF" + bytes(100), Reason.UNKNOWN_TYPE),
    ],
)
def test_a_bad_file_costs_that_file_alone(make, reason):
    bad, good = extract(raw_rows(make(), FILES["docx"])).to_pylist()
    assert bad["state"] == "unreadable"
    assert reason in bad["reason"]
    assert (good["state"], good["text"]) == (None, SENTENCE)


def test_a_roster_in_a_workbook_keeps_no_text():
    document = read(xlsx_file([["姓名", "电话"], *(["某同学", 13800000001 + n] for n in range(3))]))
    assert (document.state, document.text, document.filetype) == ("personal_data", "", "xlsx")


def test_a_zip_bomb_is_refused_by_its_stated_size():
    bomb = bytearray(zipped({"word/document.xml": " " * 1000}))
    size_at = bomb.rindex(b"PK\x01\x02") + 24
    bomb[size_at : size_at + 4] = (2**31).to_bytes(4, "little")
    assert code_of(read(bytes(bomb)).reason) == Reason.TOO_LARGE_UNPACKED


def test_damaged_files_never_raise():
    generator = random.Random(7)
    bodies = []
    for body in [*FILES.values()] * 8:
        damaged = bytearray(body)
        for _ in range(10):
            damaged[generator.randrange(len(damaged))] = generator.randrange(256)
        bodies.append(bytes(damaged))
    for row in extract(raw_rows(*bodies)).to_pylist():
        assert row["text"] or row["reason"]
        assert row["state"] in (None, *schemas.STATES)


def test_the_stage_gives_a_row_for_each_page_whatever_the_batch():
    page = '<html><title>数列</title><meta name=date content=2024-03-05><p>见<a href="/a">课本</a>。<img src=a.png>'
    raw = raw_rows(page.encode(), FILES["pdf"], b"")
    documents = extract(raw)
    assert documents.schema == schemas.DOCUMENTS
    assert documents["raw_key"] == raw["key"]
    assert documents["published"][0].as_py() == date(2024, 3, 5)
    assert documents["links"][0].as_py() == [{"target": "http://school.test/a", "anchor": "课本"}]
    assert documents.to_pylist() == [extract(raw.slice(row, 1)).to_pylist()[0] for row in range(3)]
    assert len(extract(raw.slice(0, 0))) == 0
