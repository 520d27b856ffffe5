"""Answers from other files, groups, banks and the list of doubtful cuts, through a build of a school's drive."""

import io

import docx
import pytest
import xlsxwriter
from selectolax.lexbor import LexborHTMLParser

import kesou
from kesou.exporting import export
from kesou.restricting import restrict
from kesou.storage.views import Views
from kesou.storage.workspace import Workspace
from kesou.transforms.describe.companions import MAX_PAPERS, base_name, companions
from support.drives import Drive
from support.school_staff import add_staff
from support.served import served
from support.workspaces import build

FACTS = [
    "细胞核里储存着遗传信息，控制着生物的发育",
    "根尖的成熟区长有大量根毛，能从土壤里吸水",
    "叶片的气孔白天张开，水蒸气由此散失到大气",
    "心脏的左心室壁最厚，把血液泵向全身各器官",
]
KEYS = "BDAC"
READING = "某河发源于山区，上游修建水库以后，山前平原的河段多年断流，洼地越来越多。据此完成1～2题。"


def quiz(title, solved=False, options="A．观察\tB．实验\tC．调查\tD．测量", facts=FACTS, first=1):
    """Its problems are its own, by its title's first characters."""
    lines = [title, "一、选择题"]
    for n, (fact, key) in enumerate(zip(facts, KEYS, strict=False), first):
        lines += [f"{n}．{title[:3]}学到：{fact}。这一结论得自（　　）", options, *[f"【答案】{key}"] * solved]
    return "\n".join(lines)


def key(title, letters=KEYS, facts=None):
    solutions = [f"【解析】因为{fact}。" for fact in facts] if facts else [""] * len(letters)
    return "\n".join(
        [title, *(f"{n}．{''.join(each)}" for n, each in enumerate(zip(letters, solutions, strict=True), 1))]
    )


def bank():
    book = xlsxwriter.Workbook(stream := io.BytesIO())
    sheet = book.add_worksheet()
    rows = [
        "序号 题型 题干（必填） 选项A 选项B 选项C 答案 难度",
        "7 单选题 我国面积最大的盆地是 塔里木 准噶尔 柴达木 A 易",
    ]
    for n, row in enumerate([*rows, "8 判断题 黄河注入渤海。    对 中"]):
        sheet.write_row(n, 0, row.split(" "))
    book.close()
    return stream.getvalue()


def word_bank():
    document = docx.Document()
    rows = [["题号", "题目", "选项", "答案"], ["1", "我国最长的河流是", "A．黄河 B．长江", "B"]]
    table = document.add_table(len(rows), 4)
    for row, texts in zip(table.rows, rows, strict=True):
        for cell, text in zip(row.cells, texts, strict=True):
            cell.text = text
    document.save(stream := io.BytesIO())
    return stream.getvalue()


def calculus(order, powers=(2, 3, 4), solved=False):
    """Two blanks and some formulas. The key gives a table for the former, and prints the latter again."""
    blanks = [f"{n}、{order}之前先算出 ${n}+{sum(powers)}$ 等于____。" for n in (1, 2)]
    lines = ["一、填空题", *(["题号\t1\t2", "答案\t甲\t乙"] if solved else blanks), f"二、{order}（每小题5分）"]
    for n, power in enumerate(powers, 1):
        lines += [f"{n}、$x^{{{power}}}\\sin x+\\cos {power}x$", *[f"【解】第{n}式的结果"] * solved]
    return "\n".join(["评分标准"] * solved + lines)


FILES = {
    "高数/理工甲卷.txt": calculus("求下列导数"),
    "高数/上学期答案.txt": calculus("求下列导数", solved=True),
    "高数/理工乙卷.txt": calculus("求下列积分"),
    "高数/补考.txt": calculus("求下列极限", (5, 6, 7)),
    "高数/补考答案.txt": calculus("求下列极限", (8, 9, 11), solved=True),
    "河流.docx": word_bank(),
    "周练/第一周周练.txt": quiz("第一周周练"),
    "周练/答案/第一周周练参考答案.txt": key("第一周周练参考答案", facts=FACTS),
    "周练/第二周周练.txt": quiz("第二周周练"),
    "周练/第二周周练答案.txt": key("第九周周练参考答案"),
    "周练/第三周周练.txt": quiz("第三周周练"),
    "周练/第三周周练答案.txt": key("参考答案", facts=[*FACTS[1:], FACTS[0]]),
    "周练/第四周周练.txt": quiz("第四周周练"),
    "周练/第四周周练答案.txt": key("参考答案", "BDACBDAC"),
    "周练/第五周周练.txt": quiz("第五周周练"),
    "周练/第五周周练答案.txt": key("参考答案", ["12", "3/4", "7", "9"]),
    "期中/期中考（原卷版）.txt": quiz("期中考"),
    "期中/期中考（解析版）.txt": quiz("期中考", True).replace("这一结论", "这个结论"),
    "期末/期末考（学生版）.txt": quiz("期末考"),
    "期末/期末考（教师版）.txt": quiz("期末考", True, "A．实验\tB．观察\tC．测量\tD．调查"),
    "一模/试卷.txt": quiz("一模卷"),
    "一模/答案.txt": key("参考答案"),
    "二模/甲.txt": quiz("二模甲"),
    "二模/乙.txt": quiz("二模乙"),
    "二模/答案.txt": key("参考答案"),
    "三模/三模卷.txt": quiz("三模卷"),
    "三模/三模卷答案.txt": key("参考答案", ["B", "AD", "A", "BCD"]),
    "错题本.txt": quiz("月考卷错题", facts=FACTS[:1], first=9) + "\n10．另有一题，求 $1+1$ 的值（　　）",
    "月考/月考.txt": quiz("月考卷", True),
    "地理.txt": f"一、选择题（本题共6小题）\n{READING}\n"
    + "\n".join(f"{n}．第{n}个洼地的成因是（　　）\nA．灌溉\tB．降水" for n in (1, 2, 3, 4, 6)),
    "题库.xlsx": bank(),
}


def imported(folder, files=FILES):
    drive = Drive(folder)
    for name, content in files.items():
        drive.write(name, content)
    drive.mirror()
    build(drive.root)
    return drive.root


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return imported(tmp_path_factory.mktemp("answers"))


def problems(root, name, columns="answer"):
    query = f"SELECT {columns} FROM passages WHERE type = 'problem' AND url_decode(url) LIKE ? ORDER BY number"
    return kesou.open(root).sql(query, [f"%/{name}.%"]).fetchall()


@pytest.mark.parametrize(
    ("paper", "source"),
    [("第一周周练", "第一周周练参考答案.txt"), ("期中考（原卷版）", "期中考（解析版）.txt"), ("试卷", "一模/答案.txt")],
)
def test_a_paper_takes_the_answers_of_its_key_or_its_solved_edition(root, paper, source):
    found = problems(root, paper, "regexp_extract(answer, '[A-D]'), url_decode(answer_url), stem = text")
    assert [(letter, url.endswith(source), is_own) for letter, url, is_own in found] == [(k, True, True) for k in KEYS]


@pytest.mark.parametrize(
    "paper", ["第二周周练", "第三周周练", "第四周周练", "第五周周练", "期末考（学生版）", "甲", "乙"]
)
def test_a_name_alone_joins_nothing(root, paper):
    """In turn: another week's title, another order, more numbers, no letters, moved options, and two papers."""
    assert problems(root, paper) == [(None,)] * 4


def test_a_key_of_several_letters_in_another_file_makes_a_choice_a_multiple_one(root):
    assert problems(root, "三模卷", "problem_type") == [("单选题",), ("多选题",)] * 2


def test_a_problem_takes_the_answer_of_the_same_one_in_any_paper(root):
    assert problems(root, "错题本", "label, answer") == [("9", "【答案】B"), ("10", None)]


def test_a_key_with_a_table_and_reprints_joins_the_paper_that_it_prints(root):
    solutions = [f"【解】第{n}式的结果" for n in (1, 2, 3)]
    assert [answer for (answer,) in problems(root, "理工甲卷")] == ["甲", "乙", *solutions]
    # The same formulas under another instruction, and a key of the right name that prints other problems.
    assert problems(root, "理工乙卷") == problems(root, "补考") == [(None,)] * 5


def test_an_answer_leaves_with_its_file_and_changes_no_id(tmp_path):
    root = imported(tmp_path, {name: text for name, text in FILES.items() if "第一周" in name or "一模" in name})
    library, source = kesou.open(root), tmp_path / "mnt" / "共享" / "周练" / "答案"
    ids = problems(root, "第一周周练", "id")

    def shown():
        (hit,) = library.search('"第一周学到" 细胞核', unit="problem").hits
        return hit.answer, problems(root, "第一周周练")[0][0]

    assert shown() == (f"1．B【解析】因为{FACTS[0]}。",) * 2
    library.deny(str(source))
    assert shown() == (None, None)
    build(root)
    assert (shown(), problems(root, "第一周周练", "id")) == ((None, None), ids)
    assert problems(root, "试卷")[0] == ("1．B",)


def test_an_answer_is_served_only_to_those_who_may_read_its_file(tmp_path):
    root = imported(tmp_path, {name: text for name, text in FILES.items() if "第一周" in name})
    workspace, library, solution = Workspace.open(root), kesou.open(root), f"因为{FACTS[0]}"
    headers, source = add_staff(workspace), str(tmp_path / "mnt" / "共享" / "周练" / "答案")
    asked = {"q": '"第一周学到" 细胞核', "unit": "problem"}

    def shown(client, viewer):
        """Whether the API's hit, the card and the stored paper in the API have the answer or name its file."""
        (hit,) = client.get("/api/search", params=asked, headers=headers[viewer]).json()["hits"]
        page = client.get("/", params=asked, headers=headers[viewer])
        stored = client.get("/api/stored", params={"url": hit["url"]}, headers=headers[viewer])
        assert "这一结论" in page.text and "这一结论" in stored.text
        texts = str(hit), LexborHTMLParser(page.text).text(), stored.text
        return {sign in text for text in texts for sign in (solution, "第一周周练参考答案")}

    def is_exported():
        with Views(workspace) as views:
            export(views, file := tmp_path / "out.csv", "SELECT text, answer FROM passages WHERE type = 'problem'")
        return solution in file.read_text("utf-8")

    with served(root) as client:
        assert (shown(client, "teacher"), is_exported()) == ({True}, True)
        restrict(workspace, [source], ["物理组"])
        assert (shown(client, "teacher"), shown(client, "member")) == ({False}, {True})
        library.deny(source)
        assert (shown(client, "member"), is_exported()) == ({False}, False)


def test_questions_that_share_a_text_are_one_result(root):
    groups = [group for (group,) in problems(root, "地理", "group_id")]
    assert groups == [groups[0]] * 2 + [None] * 3
    assert problems(root, "地理", "heading")[0] == ("一、选择题（本题共6小题）",)
    (hit,) = kesou.open(root).search("水库 断流", unit="problem").hits
    assert len(hit.group) == 2


def test_a_cut_that_disagrees_with_its_paper_is_listed(root, tmp_path):
    library = kesou.open(root)
    rows = library.sql("SELECT parse_filename(url_decode(url)), * EXCLUDE url FROM mismatches ORDER BY type").fetchall()
    assert rows == [("地理.txt", "count", "一", 6, 5), ("地理.txt", "hole", "一", 5, 6)]
    report = library.report(tmp_path / "report.html").read_text()
    assert "应有 6 题，识别出 5 题" in report
    assert "缺第 5 题" in report


def test_a_row_of_a_bank_is_a_problem_with_what_its_columns_state(root):
    assert problems(root, "题库", "label, stem, answer") == [
        ("7", "7．（单选题）我国面积最大的盆地是\nA．塔里木\nB．准噶尔\nC．柴达木", "【答案】A\n【难度】易"),
        ("8", "8．（判断题）黄河注入渤海。", "【答案】对\n【难度】中"),
    ]


def test_a_table_in_word_is_a_bank_too(root):
    assert problems(root, "河流", "label, stem, answer") == [("1", "1．我国最长的河流是\nA．黄河 B．长江", "【答案】B")]


def test_the_names_of_a_paper_and_its_answers_differ_only_in_their_role():
    names = ["2021年河北卷化学试题（原卷版）", "2021年河北卷化学（解析版）", "2021年河北卷化学 参考答案及评分标准"]
    assert {base_name(name) for name in names} == {"2021年河北化学"}
    assert base_name("周练A卷") != base_name("周练B卷答案")


@pytest.mark.parametrize(
    ("title", "count", "pairs"), [("周练", 3, 6), ("周练", MAX_PAPERS + 2, 0), ("", 3, 0), (None, 3, 0)]
)
def test_a_sites_files_are_no_companions_by_a_missing_title_or_one_that_many_have(title, count, pairs):
    files = {
        n: {"url": f"http://a.test/{n}.docx", "title": title, "archive": None, "offered_by": None} for n in range(count)
    }
    assert len(list(companions(files, files))) == pairs
