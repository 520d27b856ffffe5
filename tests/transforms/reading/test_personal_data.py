"""All names and numbers here are drawn at random."""

import io
import random
from urllib.parse import quote

import docx
import msgspec
import pytest
import xlsxwriter

import kesou
from kesou.exporting import export
from kesou.storage.views import open_views
from kesou.storage.workspace import Workspace
from kesou.transforms.ocr.enclosure_screen import EnclosureScreen
from kesou.transforms.reading import readers
from kesou.transforms.reading.blocks import UNREAD_OBJECT
from kesou.transforms.reading.document import Document, Source
from kesou.transforms.reading.extract import read_document
from kesou.transforms.reading.personal_data import mask
from support.people import names, roster, rows_of
from support.workspaces import build, lesson, pack_samples, store

LESSON = next(text for chapter, text in pack_samples() if chapter == "数列")
ID = "11010120080315{:04}"


def table(rows):
    return "<table>" + "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows) + "</table>"


PUPILS = names(random.Random(6), 12)


@pytest.mark.parametrize(
    "hidden",
    [
        f'<script>var pupils = [{{"id": "{ID.format(1)}"}}]</script>',
        f'<a href="/1" title="{ID.format(2)}">查看</a>',
        f"<!-- {table(roster(random.Random(0)))} -->",
        "<script type='application/json'>" + rows_of(PUPILS, '["{name}", 8{n}],') + "</script>",
        "<select>" + rows_of(PUPILS, "<option value=202601{n}>{name}</option>") + "</select>",
        "<textarea>" + rows_of(PUPILS, "{name} 8{n}") + "</textarea>",
    ],
    ids=["script", "attribute", "comment", "data", "menu", "field"],
)
@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_what_only_the_source_holds_keeps_a_page_from_being_handed_out(tmp_path, hidden, encoding):
    html = f"<html><meta charset={encoding}><p>{LESSON}</p>{hidden}".encode(encoding, "ignore")
    document = read_document(html, "text/html", "http://a.example/1")
    assert document.state is None
    assert document.redacted or not EnclosureScreen(Workspace.open(tmp_path, ["ocr.enabled=false"])).passes(html)


def test_a_roster_is_withheld_in_a_page_a_word_file_and_a_workbook():
    rows, word, sheet = roster(random.Random(0)), docx.Document(), io.BytesIO()
    for cells, row in zip(word.add_table(len(rows), 2).rows, rows, strict=True):
        cells.cells[0].text, cells.cells[1].text = map(str, row)
    word.save(paper := io.BytesIO())
    with xlsxwriter.Workbook(sheet) as workbook:
        page = workbook.add_worksheet()
        for number, row in enumerate(rows):
            page.write_row(number, 0, row)
    for body in (f"<html><meta charset=utf-8>{table(rows)}".encode(), paper.getvalue(), sheet.getvalue()):
        document = read_document(body, "", "http://a.example/1")
        assert (document.state, document.text, document.spans) == ("personal_data", "", [])


@pytest.mark.parametrize("seed", range(20))
def test_masking_keeps_every_offset_and_all_other_text(seed):
    rng = random.Random(seed)
    secrets = [ID.format(12), "11010120080315123X", "110101 20080315 0012", "１１０１０１２００８０３１５００１２"]
    harmless = ["第1题", "\n", "3.141592653589793238", " 1000000007 ", "，"]
    pieces = [f"号{rng.choice(secrets + harmless)}。" for _ in range(rng.randint(0, 9))]
    expected = [f"号{'*' * (len(piece) - 2)}。" if piece[1:-1] in secrets else piece for piece in pieces]
    assert mask("".join(pieces)) == "".join(expected)


def test_what_is_withheld_or_masked_is_in_no_view_search_or_export(tmp_path):
    rng = random.Random(7)
    people = names(rng, 40)
    marks = [("姓名", "成绩"), *((name, 60 + n) for n, name in enumerate(people[:12]))]
    side = table([("姓名", "学号"), *((name, 20260100 + n) for n, name in enumerate(people[12:24]))])
    links = [(f"/pupil/{n}", f"{name} {ID.format(n)} 1380000{n:04}") for n, name in enumerate(people[24:26])]
    lessons = [text for _, text in pack_samples()[:4]]
    store(
        tmp_path,
        {
            "http://a.example/marks": lesson("期中", "").replace("</article>", f"{table(marks)}</article>"),
            "http://a.example/side": lesson("甲课", lessons[0]).replace("</body>", f"<aside>{side}</aside></body>"),
            "http://a.example/links": lesson("乙课", lessons[1], [*links, (f"/show?sfz={ID.format(31)}", "查看")]),
            "http://a.example/pupil/0": lesson("丙课", lessons[2]),
            "http://a.example/one": lesson("丁课", f"{lessons[3]}\n报名时填写身份证号{ID.format(30)}即可。"),
            f"http://a.example/files/%E5%BC%A0_{ID.format(32)}.txt": ("text/plain", LESSON.encode()),
        },
    )
    build(tmp_path)
    library = kesou.open(tmp_path)
    assert library.sql("SELECT url[18:], state, redacted FROM pages ORDER BY 1").fetchall() == [
        ("(withheld)", "personal_data", True),
        ("links", "indexed", True),
        ("marks", "personal_data", True),
        ("one", "indexed", True),
        ("pupil/0", "indexed", False),
        ("side", "indexed", True),
    ]
    with open_views(Workspace.open(tmp_path)) as views:
        assert export(views, tmp_path / "all.warc") == 1
    everything = [str(library.sql(f"FROM {view}").fetchall()) for (view,) in library.sql("SHOW TABLES").fetchall()]
    everything += [(tmp_path / "all.warc").read_text(), str([library.suggest(name[0]) for name in people])]
    secrets = [*people[:26], ID[:14], "13800000"]
    assert [secret for secret in secrets if any(secret in text for text in everything)] == []
    assert not any(library.search(f'"{secret}"').total for secret in secrets)


def test_a_number_of_15_digits_is_masked_only_where_the_text_speaks_of_ids():
    assert mask("身份证号：110101650315001") == "身份证号：" + "*" * 15
    assert mask("求 110101650315001 的质因数") == "求 110101650315001 的质因数"


@pytest.mark.parametrize(
    ("text", "is_masked"),
    [
        (f"{PUPILS[0]}有哮喘，发作时请打13900001234。", True),
        (f"{PUPILS[0]}的情况\n" + "上课时请多留意。" * 30 + "\n母亲电话：139 0000 1234", True),
        ("李娜 13900001234", True),
        (f"报名联系人：{PUPILS[0]} 13900001234", False),
        ("小明的妈妈的手机号是13900001234，它是几位数？", False),
    ],
)
def test_a_phone_number_is_masked_if_it_is_a_private_person_s(text, is_masked):
    assert ("1234" not in mask(text)) == is_masked


@pytest.mark.parametrize("name", ["{} 13900001234.txt", "请假_{}妈妈13900001234.txt", "{}139-0000-1234/作业.txt"])
def test_a_file_is_withheld_if_its_name_has_a_person_and_a_phone_number(name):
    document = read_document(LESSON.encode(), "", f"file:///{quote(name.format(PUPILS[0]))}", origin="import")
    assert (document.state, document.text) == ("personal_data", "")
    assert PUPILS[0] not in document.title


def test_masking_holds_in_the_typed_blocks():
    word = docx.Document()
    paragraph = word.add_heading(f"{PUPILS[0]}的母亲电话139")
    paragraph.add_run("0000").bold = True
    paragraph.add_run("1234")
    word.add_table(1, 2).rows[0].cells[1].text = ID.format(7)
    word.save(paper := io.BytesIO())
    document = read_document(paper.getvalue(), "", "http://a.example/1")
    assert document.redacted
    assert "*" * 18 in repr(document.blocks())
    assert [part for part in ("139", "0000", "1234", "2008") if part in repr((document, document.blocks()))] == []


@pytest.mark.parametrize("filetype", ["txt", "md", "html"])
@pytest.mark.parametrize(
    ("tail", "state", "redacted"),
    [("结束", None, False), (ID.format(1), None, True), (rows_of(PUPILS, "{name} 8{n}"), "personal_data", True)],
)
def test_text_past_the_limit_is_screened_and_its_loss_is_marked(monkeypatch, filetype, tail, state, redacted):
    monkeypatch.setattr(readers, "MAX_TEXT_CHARACTERS", 500)
    body = "<html><meta charset=utf-8><pre>" * (filetype == "html") + f"{LESSON}\n\n" * 20 + tail
    source = Source(body.encode(), "", f"file:///long.{filetype}", b"", "import")
    document = msgspec.json.decode(readers.read_here(source, filetype), type=Document)
    assert (document.state, document.redacted) == (state, redacted)
    if not state:
        assert (document.blocks()[-1].text, document.unread) == (UNREAD_OBJECT, 1)
        assert document.spans[-1].end == document.length < 600 < len(body)


def test_a_file_s_name_tells_what_its_names_are_listed_for():
    def state(name):
        return read_document(f"请核对\n{'、'.join(PUPILS[:8])}".encode(), "text/plain", f"file:///{name}.txt").state

    assert (state("低保户"), state("合唱队")) == ("personal_data", None)
