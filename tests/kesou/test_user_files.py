import pytest
import xlsxwriter

from kesou.access.accounts import group_names
from kesou.inputs.corrections import read_corrections, write_correction
from kesou.inputs.seeds import add_seeds, read_seeds
from kesou.inputs.staff import read_staff
from kesou.storage.deny import deny_rules
from kesou.storage.errors import KesouError
from kesou.storage.workspace import Workspace
from kesou.user_files import read_table

SEEDS = ["https://a.example/list.asp?km=物理", "http://www.b.example/math/"]
COLUMNS = {"chapter": ("章节",), "text": ("正文",)}
ENCODINGS = ["utf-8", "utf-8-sig", "gbk", "utf-16"]


@pytest.fixture
def workspace(tmp_path):
    return Workspace.open(tmp_path)


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("seeds.txt", "# 学校\r\n\r\n {0} \r\nwww.b.example/math/  # 数学组\r\n{0}\r\n"),
        ("seeds.txt", "学校网址\n一中\t{0}\n二中，www.b.example/math/"),
        ("seeds.csv", "2027年学校名单,,\r\n,,\r\n序号,学校,网址\r\n1,一中,{0}\r\n2,二中,www.b.example/math/\r\n"),
        ("seeds.csv", "学校;网址\n一中;{0}\nNo 2;www.b.example/math/\n"),
    ],
)
def test_seeds_as_people_save_them(workspace, name, text, encoding):
    (workspace.root / name).write_bytes(text.format(SEEDS[0]).encode(encoding))
    assert read_seeds(workspace) == SEEDS


def test_seeds_in_a_workbook(workspace):
    with xlsxwriter.Workbook(workspace.root / "seeds.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        workbook.add_worksheet().write(0, 0, "填表说明")
        for number, row in enumerate(
            [["名单"], [], ["学校", "网址"], [1.5, SEEDS[0]], ["二中", "www.b.example/math/"]]
        ):
            sheet.write_row(number, 1, row)
    assert read_seeds(workspace) == SEEDS


@pytest.mark.parametrize("text", ["http://a.example/\n二中网站\n", "网址\nhttp:/a.example\nhttp://b.example\n"])
def test_a_line_with_no_address_is_named(workspace, text):
    (workspace.root / "seeds.txt").write_text(text)
    with pytest.raises(KesouError, match=r"seeds.txt, line 2"):
        read_seeds(workspace)


def test_added_seeds_join_a_gbk_file_once(workspace):
    (workspace.root / "seeds.txt").write_bytes(f"# 学校\r\n{SEEDS[0]}".encode("gbk"))
    add_seeds(workspace, [SEEDS[0], "www.b.example/math/", SEEDS[1]])
    assert (workspace.root / "seeds.txt").read_text().splitlines() == ["# 学校", *SEEDS]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_tables_as_spreadsheets_save_them(tmp_path, encoding, separator):
    text = '样本表|\r\n|\r\n正文|章节\r\n"已知a,b;\r\n求和"|数列\r\n\r\n椭圆的焦点| 解析几何 \r\n'
    (tmp_path / "t.csv").write_bytes(text.replace("|", separator).encode(encoding))
    assert read_table(tmp_path / "t.csv", COLUMNS) == [
        (4, {"chapter": "数列", "text": "已知a,b;\n求和"}),
        (7, {"chapter": "解析几何", "text": "椭圆的焦点"}),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("数列,求和\n", "no header row names the columns chapter, text"),
        ("chapter,text\n数列,已知a,b\n", "line 2: more cells than the header"),
        ('chapter,text\n数列,"求和\n函数,求导\n', "line 2"),
    ],
)
def test_an_ambiguous_table_is_refused(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(KesouError, match=message):
        read_table(tmp_path / "t.csv", COLUMNS)


def test_a_staff_list_as_the_office_lays_it_out(tmp_path):
    rows = [
        ["账号", "*姓　名（必填）", "教研组", "备课组", "工号"],
        [],
        ["jia", "甲", "数学组", "高一数学", 1],
        ["yi", "乙", "", "高二数学", 2],
        ["bing", "丙", "物理组", "", 3],
        ["合计", "3人"],
    ]
    with xlsxwriter.Workbook(tmp_path / "名单.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        for cells in ("A1:A2", "B1:B2", "C3:C4"):
            sheet.merge_range(cells, "")
        sheet.write(1, 4, "（六位）")
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    assert [(user.name, group_names(user.groups)) for user in read_staff(tmp_path / "名单.xlsx")] == [
        ("jia", ("数学组", "高一数学")),
        ("yi", ("数学组", "高二数学")),
        ("bing", ("物理组",)),
    ]


@pytest.mark.parametrize("line", ["a.example/名单  # 教务处要求下架", '"a.example/名单"', "a.example/名单\t#名单"])
def test_a_typed_deny_rule_may_have_a_comment_or_quotes(workspace, line):
    (workspace.root / "deny.txt").write_text(line, "gbk")
    assert deny_rules(workspace).covers("http://a.example/%E5%90%8D%E5%8D%95")


def test_a_new_correction_replaces_that_of_its_url_and_keeps_the_rest(workspace):
    file = workspace.root / "corrections.csv"
    file.write_bytes(
        "网址,课程,章节,备注,组别\nhttp://a/1,数学,数列,已核对,高一组\nhttp://a/2,数学,函数,\n".encode("gbk")
    )
    write_correction(workspace, "http://a/2", [])
    assert read_corrections(workspace) == {"http://a/1": [("数学", "数列")], "http://a/2": []}
    assert [kept for kept in ("已核对", "组别", "高一组") if kept not in file.read_text()] == []
