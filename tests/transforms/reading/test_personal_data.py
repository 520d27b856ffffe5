"""All names and numbers here are drawn at random."""

import io
import random

import docx
import pytest
import xlsxwriter

import kesou
from kesou.exporting import export
from kesou.storage.views import open_views
from kesou.storage.workspace import Workspace
from kesou.transforms.reading.extract import read_document
from kesou.transforms.reading.personal_data import has_roster_cells, lists_people, mask
from support.people import names, roster
from support.workspaces import build, lesson, pack_samples, store

LESSON = next(text for chapter, text in pack_samples() if chapter == "数列")
PLACES = "江苏 江西 郑州 苏州 常州 徐州 温州 兰州 柳州 桂林"
TERMS = "方差 高度 周长 周期 方程 余弦 温度 时间 高一 高二"
ID = "11010120080315{:04}"


def table(rows):
    return "<table>" + "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows) + "</table>"


@pytest.mark.parametrize("seed", range(60))
def test_names_beside_marks_are_found_in_any_layout(seed):
    rng = random.Random(seed)
    rows = roster(rng, rng.randint(10, 45))
    for between_cells, between_rows in ("\t\n", " \n", "\n\n", ",\n", "：，"):
        for body in (rows, rows[1:]):
            assert lists_people(between_rows.join(between_cells.join(map(str, row)) for row in body)), body


@pytest.mark.parametrize("header", ["数学", "成绩"])
def test_a_short_or_sideways_table_is_found_by_its_header(header):
    rng = random.Random(1)
    rows = [("姓名", header), *((name, rng.randint(50, 99)) for name in names(rng, 6))]
    assert lists_people("\n".join(f"{name}\t{mark}" for name, mark in rows))
    assert lists_people("\n".join("\t".join(map(str, column)) for column in zip(*rows, strict=True)))
    assert lists_people("姓名\t等级\n" + "\n".join(f"{name[0]}　{name[-1]}\t良好" for name, _ in rows))


def rows_of(people, row):
    return "\n".join(row.format(name=name, n=n + 1) for n, name in enumerate(people))


PUPILS = names(random.Random(6), 12)


@pytest.mark.parametrize(
    "text",
    [
        "姓 名\t期中\t期末\n" + rows_of(PUPILS[:3], "{name}\t8{n}\t9{n}"),
        "姓名,物理\n" + rows_of(["扎西顿珠", "阿依古丽", "亓雪松", "巴特尔"], "{name},7{n}"),
        "Name\tScore\n" + rows_of(["Wang Lei", "Li Na", "Zhang Wei"], "{name}\t7{n}"),
        "姓名 学号\n" + rows_of(PUPILS[:4], "{name} 24B030{n}"),
        "姓名\t身份证号\n" + rows_of(PUPILS[:2], "{name}\t3301**********12{n}X"),
        "月考成绩如下表。\n姓名\t数学\n" + rows_of(PUPILS[:6], "{name}\t8{n}") + "\n有疑问？请找班主任。",
        "高二期中成绩\n" + rows_of(PUPILS[:6], "{name}\t8{n}"),
        rows_of(PUPILS, "{name}同学数学9{n}分，年级第{n}名。"),
        rows_of(PUPILS, "高三（{n}）班{name} 总分6{n}"),
    ],
    ids=range(9),
)
def test_few_rows_rare_names_and_sentences_make_a_list_too(text):
    assert lists_people(text)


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
def test_what_only_the_source_holds_keeps_a_page_from_being_handed_out(hidden, encoding):
    html = f"<html><meta charset={encoding}><p>{LESSON}</p>{hidden}".encode(encoding, "ignore")
    document = read_document(html, "text/html", "http://a.example/1")
    assert (document.state, document.redacted) == (None, True)


@pytest.mark.parametrize(
    "text",
    [
        "姓名\t成绩\n" + rows_of(PUPILS[:6], "{name}\t8{n}") + "\n这组数据的众数是____。",
        "节次\t授课教师\t课题\n" + rows_of(PUPILS, "{n}\t{name}\t椭圆"),
        rows_of(PUPILS, "椭圆的标准方程教案 {name} 2024-03-01 {n}"),
        "甲、乙两名学生的五次成绩如下：\n姓名\t第1次\t第2次\n甲\t85\t90\n乙\t88\t79\n求两人成绩的方差。",
        "姓名\t成绩\n"
        + "\n".join(f"{name}\t8{n}" for n, name in enumerate(names(random.Random(2), 5)))
        + "\n求这组数据的中位数。",
        "姓名\t成绩\n张三\t90\n李四\t80\n王五\t70\n赵六\t60\n小明\t75\n小红\t85",
        "\n".join(f"{word}\t{n}2" for n, word in enumerate(PLACES.split())),
        "\n".join(f"{word}\t{n}.5" for n, word in enumerate(TERMS.split())),
        "\n".join(
            f"[{n}] {name}．数列教学研究[J]．数学通报，2019，{n}：12．"
            for n, name in enumerate(names(random.Random(3), 15))
        ),
        "备课组成员：" + "、".join(names(random.Random(4), 15)),
        f"授课教师：{names(random.Random(5), 1)[0]}\n班级：高二 3 班\n{LESSON}",
    ],
    ids=range(11),
)
def test_exercises_places_terms_references_and_teachers_are_no_list(text):
    assert not lists_people(text)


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


def test_a_table_is_found_though_ocr_has_joined_and_parted_its_cells():
    assert lists_people("身份证号\t姓名\n3205*07X\t罗轩\n110101\t**0858\t陈俊婷\n1101**7X 孙洋")


@pytest.mark.parametrize(
    ("cells", "is_list"),
    [
        ("学号 20260101 20260102 姓名 王梓涵 李欣怡", True),
        ("姓名 名次 邓芳浩 宋豪梓 2", True),
        ("姓名 学号 班级 2026", False),
        ("姓名 成绩 甲 91 小明 85 张三 78", False),
        ("作者 王梓涵 李欣怡 12", False),
    ],
)
def test_a_figure_s_cells_tell_a_list_in_any_order(cells, is_list):
    assert has_roster_cells(cells.replace(" ", "\n")) == is_list
