import io
import random

import docx
import pytest
import xlsxwriter

from kesou.inputs.syllabuses import parse_syllabus
from kesou.samples import read_training_set
from kesou.storage.errors import KesouError
from kesou.storage.workspace import Workspace
from support.sample_files import docx_file, saved, xlsx_file

OUTLINE = {"集合": ["集合的概念", "集合的运算"], "数列": ["等差数列", "数列的前n项和"]}
TEXTS = {
    "numbered": "第一章 集合\n1.1 集合的概念\n1.2 集合的运算\n第二章 数列\n2.1 等差数列\n2.2 数列的前n项和",
    "a printed table of contents": """普通高中教科书 数学\n目　录
第一章　集合…………1\n　1.1　集合的概念………2\n　1.2　集合的运算 ...... 7\n　阅读与思考 集合中元素的个数……15
　小结……20\n　复习参考题1……21\n第二章　数列\t30\n　2．1　等差数列\t31\n　2．2　数列的前n项和 / 40""",
    "indents": "集合\n  集合的概念\n  集合的运算\n数列\n\t等差数列\n\t数列的前n项和",
    "volumes": "必修一\n第1章集合\n第1节 集合的概念\n第2节 集合的运算\n"
    "必修二\n第1章数列\n§1 等差数列\n§2 数列的前n项和",
    "units": "第一单元 集合\n第1课 集合的概念\n第2课 集合的运算\n第二单元 数列\n第3课 等差数列\n第4课 数列的前n项和",
    "numerals": "一、集合\n（一）集合的概念\n（二）集合的运算\n二、数列\n（一）等差数列\n（二）数列的前n项和",
    "digits": "1 集合\n1.1 集合的概念\n1.1.1 列举法\n1.2 集合的运算\n2 数列\n2.1 等差数列\n*2.2 数列的前n项和",
    "bare chapters": "集合\n1.1 集合的概念\n1.2 集合的运算\n数列\n2.1 等差数列（2课时）\n2.2 数列的前n项和",
    "markdown": "# 数学\n## 集合\n- 集合的概念\n- 集合的运算\n## 数列\n- 等差数列\n- 数列的前n项和",
    "broken lines": "第一章\n集合\n1.1\n集合的概念\n1.2\n集合的运算\n第二章\n数列\n2.1 等差数列\n2.2 数列的前n项和",
    "a line a chapter": "第一章 集合：集合的概念、集合的运算\n第二章 数列：等差数列；数列的前n项和",
    "sections in a row": "第一章 集合\n1.1 集合的概念  1.2 集合的运算\n第二章 数列\n2.1 等差数列 2.2 数列的前n项和",
}
PAIRS = [(chapter, section) for chapter, sections in OUTLINE.items() for section in sections]
TABLES = {
    "repeated": [("章", "节"), *PAIRS],
    "merged, under a title": [
        ("高一数学教学进度表",),
        ("周次", "单元", "教学内容", "课时"),
        *((week, None if week % 2 else chapter, section, 2) for week, (chapter, section) in enumerate(PAIRS)),
    ],
    "the chapter last": [("节", "章"), *(pair[::-1] for pair in PAIRS)],
    "no header": PAIRS,
    "one column": [(line,) for line in TEXTS["numbered"].split("\n")],
    "indents": [(line,) for line in TEXTS["indents"].split("\n")],
    "columns as indents": [row for c in OUTLINE for row in ((c,), *((None, section) for section in OUTLINE[c]))],
    "numbers apart": [(*line.split(), page) for page, line in enumerate(TEXTS["numbered"].split("\n"), 1)],
    "numbers as numbers": [
        ("编号", "名称"),
        *zip((1, 1.1, 1.2, 2, 2.1, 2.2), (name for c in OUTLINE for name in (c, *OUTLINE[c])), strict=True),
    ],
}


def read(root, **files):
    (course := root / "courses" / "数学").mkdir(parents=True, exist_ok=True)
    for name, body in files.items():
        (course / name.replace("_", ".")).write_bytes(body if isinstance(body, bytes) else body.encode())
    return read_training_set(Workspace.open(root))


def outline(root, **files):
    found = {}
    for heading in read(root, **files).headings:
        found.setdefault(heading.chapter, {})[heading.section] = None
    return {chapter: list(filter(None, sections)) for chapter, sections in found.items()}


@pytest.mark.parametrize("name", TEXTS)
def test_a_text(tmp_path, name):
    assert outline(tmp_path, syllabus_txt=TEXTS[name].replace("\n", "\r\n").encode("gb18030")) == OUTLINE


@pytest.mark.parametrize("name", ["numbered", "a printed table of contents", "numerals", "bare chapters"])
def test_a_word_file(tmp_path, name):
    assert outline(tmp_path, syllabus_docx=docx_file(*TEXTS[name].split("\n"))) == OUTLINE


@pytest.mark.parametrize("styles", [("Heading 1", "Heading 2"), ("Heading 1", "Normal"), ("Normal", "List Number")])
def test_a_word_file_with_styles_for_its_levels(tmp_path, styles):
    document = docx.Document()
    for chapter, sections in OUTLINE.items():
        for name in (chapter, *sections):
            document.add_paragraph(name, styles[name != chapter])
    assert outline(tmp_path, syllabus_docx=saved(document)) == OUTLINE


@pytest.mark.parametrize("name", TABLES)
def test_a_workbook(tmp_path, name):
    assert outline(tmp_path, syllabus_xlsx=xlsx_file(TABLES[name])) == OUTLINE


@pytest.mark.parametrize("table", ["repeated", "one column", "indents", "no header"])
@pytest.mark.parametrize(
    ("name", "notes"),
    [
        ("填写说明", ["集合", "  人教版"]),
        ("Sheet2", ["本表由数学组整理", "如有问题请联系教务处"]),
        ("Sheet2", ["1. 每章一行，不要合并。", "2. 编写：数学组"]),
    ],
)
def test_a_sheet_of_notes_is_passed_over_and_named(tmp_path, table, name, notes):
    rows, half = TABLES[table], (len(TABLES[table]) + 1) // 2
    header = rows[:1] if table == "repeated" else []
    sheets = {"上": rows[:half], name: [(note,) for note in notes], "下": header + rows[half:], "空": []}
    with xlsxwriter.Workbook(stream := io.BytesIO()) as workbook:
        for title, own in sheets.items():
            sheet = workbook.add_worksheet(title)
            for number, row in enumerate(own):
                sheet.write_row(number, 0, row)
    assert outline(tmp_path, syllabus_xlsx=stream.getvalue()) == OUTLINE
    assert read(tmp_path).skipped == (
        f"courses/数学/syllabus.xlsx: the sheet {name} is not used, since it lists no chapters",
    )


def test_a_word_file_with_a_title_and_indents(tmp_path):
    document = docx.Document()
    document.add_paragraph("高一数学", "Title")
    for chapter, sections in OUTLINE.items():
        for name in (chapter, *sections):
            document.add_paragraph(name).paragraph_format.left_indent = docx.shared.Cm(name != chapter)
    assert outline(tmp_path, syllabus_docx=saved(document)) == OUTLINE


def test_a_table_in_a_word_file(tmp_path):
    document = docx.Document(io.BytesIO(docx_file("教学计划")))
    rows = TABLES["repeated"]
    for row, cells in zip(document.add_table(len(rows), 2).rows, rows, strict=True):
        row.cells[0].text, row.cells[1].text = cells
    assert outline(tmp_path, syllabus_docx=saved(document)) == OUTLINE


def test_a_folder_of_samples_joins_its_chapter_in_the_syllabus_s_order(tmp_path):
    for folder in ("第二章 数列", "补充"):
        (tmp_path / "courses" / "数学" / folder).mkdir(parents=True)
        (tmp_path / "courses" / "数学" / folder / "1.txt").write_text("求等差数列的通项公式。", "utf-8")
    assert read(tmp_path, syllabus_txt=TEXTS["numbered"]).courses() == {"数学": ["集合", "数列", "补充"]}


def test_a_file_that_is_not_used_is_named(tmp_path):
    (note,) = read(tmp_path, syllabus_txt=TEXTS["numbered"], 目录_docx=docx_file("第一章 集合")).skipped
    assert note.startswith("courses/数学/目录.docx is not used")


@pytest.mark.parametrize(
    ("files", "fault"),
    [
        ({"syllabus_txt": "\n"}, "0 chapters"),
        ({"syllabus_txt": "第一章\n第二章 数列"}, "line 1: 第一章 has no name"),
        ({"syllabus_txt": "集合", "syllabus_csv": "集合"}, "Keep one"),
        ({"syllabus_docx": b"PK\3\4"}, "is no syllabus"),
    ],
)
def test_a_fault_is_named(tmp_path, files, fault):
    with pytest.raises(KesouError, match=fault):
        read(tmp_path, **files)


def test_any_lines_give_named_headings_or_a_message(tmp_path):
    rng, lines = random.Random(0), [line for text in TEXTS.values() for line in text.split("\n")]
    for _ in range(500):
        rows = [(n, rng.sample(lines, rng.choice([1, 1, 2]))) for n in range(rng.randrange(1, 9))]
        try:
            headings = parse_syllabus(tmp_path / "syllabus.txt", [rows])
        except KesouError:
            continue
        assert all(heading.chapter and heading.text and "/" not in heading.chapter for heading in headings)
