"""All names and numbers here are drawn at random."""

import random
import time

import pytest

from kesou.transforms.reading.personal_data import screen_text
from support.people import names, roster, rows_of

PUPILS = names(random.Random(6), 20)
ILLS = ["甲亢", "脊柱侧弯", "晕车", "色弱", "扁平足", "口吃"] * 4
TEN = rows_of(PUPILS[:10], "{name}\t4{n}")


def is_list(text, title=""):
    return screen_text(text, title) is None


@pytest.mark.parametrize("seed", range(60))
def test_names_beside_marks_are_found_in_any_layout(seed):
    rng = random.Random(seed)
    rows = roster(rng, rng.randint(10, 45))
    for between_cells, between_rows in ("\t\n", " \n", "\n\n", ",\n", "：，"):
        for body in (rows, rows[1:]):
            assert is_list(between_rows.join(between_cells.join(map(str, row)) for row in body)), body


@pytest.mark.parametrize("header", ["数学", "成绩"])
def test_a_short_or_sideways_table_is_found_by_its_header(header):
    rng = random.Random(1)
    rows = [("姓名", header), *((name, rng.randint(50, 99)) for name in names(rng, 6))]
    assert is_list("\n".join(f"{name}\t{mark}" for name, mark in rows))
    assert is_list("\n".join("\t".join(map(str, column)) for column in zip(*rows, strict=True)))
    assert is_list("姓名\t等级\n" + "\n".join(f"{name[0]}　{name[-1]}\t良好" for name, _ in rows))


ACCIDENTS = {
    "three rows": "姓 名\t期中\t期末\n" + rows_of(PUPILS[:3], "{name}\t8{n}\t9{n}"),
    "rare names": "姓名,物理\n" + rows_of(["扎西顿珠", "阿依古丽", "亓雪松", "巴特尔"], "{name},7{n}"),
    "pinyin": "Name\tScore\n" + rows_of(["Wang Lei", "Li Na", "Zhang Wei"], "{name}\t7{n}"),
    "student numbers": "姓名 学号\n" + rows_of(PUPILS[:4], "{name} 24B030{n}"),
    "masked ids": "姓名\t身份证号\n" + rows_of(PUPILS[:2], "{name}\t3301**********12{n}X"),
    "ocr": "身份证号\t姓名\n3205*07X\t罗轩\n110101\t**0858\t陈俊婷\n1101**7X 孙洋",
    "a question": "月考成绩如下表。\n姓名\t数学\n" + rows_of(PUPILS[:6], "{name}\t8{n}") + "\n有疑问？请找班主任。",
    "weakest": f"如何提高？\n{TEN}",
    "weakest, with an average": f"函数单元，他们的平均分只有45，如何提高？\n姓名\t数学\n{TEN}\n家长签字：______",
    "heading": "高二期中成绩\n" + rows_of(PUPILS[:6], "{name}\t8{n}"),
    "under a byline": "任课教师：何建斌\n制表人：许秀芬\n" + rows_of(PUPILS, "{name} 8{n}"),
    "after famous people": "李白、杜甫、苏轼、王维、白居易、辛弃疾\n姓名\t默写\n" + rows_of(PUPILS[:6], "{name}\t8{n}"),
    "sentences": rows_of(PUPILS, "{name}同学数学9{n}分，年级第{n}名。"),
    "one paragraph": "这次测验，" + "，".join(f"{name}考了8{n}分" for n, name in enumerate(PUPILS[:9])),
    "classes": rows_of(PUPILS, "高三（{n}）班{name} 总分6{n}"),
    "address": rows_of(PUPILS[:6], "{name}\t建设路{n}号"),
    "birth date": rows_of(PUPILS[:6], "{name}\t2012-03-1{n}"),
    "illness": "\n".join(map(" ".join, zip(PUPILS[:6], ILLS, strict=False))),
    "hardship": "家庭经济困难学生\n" + "、".join(PUPILS[:6]),
    "password": rows_of(PUPILS[:6], "{name}\tkx{n}Tq"),
    "bank card": rows_of(PUPILS[:6], "领款人{name}，6217 0012 3456 789{n}，已发。"),
    "any column": "姓名\t鞋码\t信仰\n" + rows_of(PUPILS[:5], "{name}\t偏大\t无"),
    "chat": rows_of(PUPILS, "{n}.{name}妈妈 1390000{n:04}"),
    "wide digits": rows_of(PUPILS[:6], "电话１３９００００１２３{n}是{name}的。"),
    "no Han surname": rows_of(["其木格", "娜仁", "乌兰图雅", "毕力格", "赛罕"], "{name} 1390000{n:04}"),
    "report cards": rows_of(
        PUPILS, "成绩通知单\n尊敬的{name}家长：\n语文8{n}分，数学9{n}分。\n" + "假期注意安全。" * 60
    ),
    "remarks": rows_of(PUPILS, "{name}：你上课常走神，" + "要把心思放到书本上。" * 9),
    "value first": rows_of(PUPILS[:9], "脊柱侧弯\t{name}"),
    "bands": "良好：{}、{}、{}\n不及格：{}、{}、{}".format(*PUPILS),
    "teachers": "教师\t考核\n" + rows_of(PUPILS[:6], "{name}\t合格"),
    "two in a row": "姓名\t结果\t姓名\t结果\n"
    + "\n".join(f"{a}\t阳性\t{b}\t阴性" for a, b in zip(PUPILS[::2], PUPILS[1::2], strict=True)),
    "clauses": "".join(f"{name}{ill}，" for name, ill in zip(PUPILS[:9], ILLS, strict=False)),
    "form letters": rows_of(PUPILS[:4], "兹证明{name}，身份号码11010120080315001{n}，系我校学生。"),
    "case note": f"我班学生{PUPILS[0]}确诊癫痫，每日服药，请各科老师留意。",
    "two newcomers": rows_of(PUPILS[:2], "{name}下周转来，妈妈电话1390000123{n}，住建设路{n}号3栋。"),
    "in brackets": "、".join(f"{name}（8{n}）" for n, name in enumerate(PUPILS[:10])),
    "a word like a name in each row": rows_of(PUPILS, "【{name}】周测7{n}，要加油。"),
    "in a lesson plan": "《浮力》教案\n" + rows_of(PUPILS[:6], "{name}：有哮喘，不参加实验"),
    "a log": rows_of(PUPILS[:9], "12:1{n}\t{name}\t{n}.5\t20{n}"),
    "slides": rows_of(PUPILS, "{name}\n三班\n最怕黑"),
}


@pytest.mark.parametrize("name", ACCIDENTS)
def test_people_with_anything_of_their_own_are_a_list(name):
    assert is_list(ACCIDENTS[name])


LESSONS = {
    "mode": "姓名\t成绩\n" + rows_of(PUPILS[:6], "{name}\t8{n}") + "\n这组数据的众数是____。",
    "median": "姓名\t成绩\n" + rows_of(PUPILS[:5], "{name}\t8{n}") + "\n求这组数据的中位数。",
    "applicants": "三名应聘者的成绩如下：\n姓名\t笔试\t面试\n"
    + rows_of(PUPILS[:3], "{name}\t8{n}\t7{n}")
    + "\n谁将被录用？",
    "spreadsheet": "用RANK函数填好名次。\n姓名\t总分\n" + rows_of(PUPILS[:8], "{name}\t8{n}"),
    "word problems": rows_of(PUPILS, "{n}．{name}的妈妈买菜花了{n}元，还剩多少元？"),
    "letters": "甲、乙两名学生的五次成绩如下：\n姓名\t第1次\t第2次\n甲\t85\t90\n乙\t88\t79\n求两人成绩的方差。",
    "stock names": "姓名\t成绩\n张三\t90\n李四\t80\n王五\t70\n赵六\t60\n小明\t75\n小红\t85",
    "Li Ming": "Name\tAge\tScore\n"
    + rows_of(["Li Ming", "Li Hua", "Han Meimei", "Wang Fang", "Tom"], "{name}\t13\t9{n}"),
    "scientists": "姓名\t生卒年\t物理学贡献\n"
    + rows_of(["牛顿", "伽利略", "法拉第", "焦耳", "钱学森", "于敏"], "{name}\t16{n}2—17{n}7\t{n}项"),
    "poets": "姓名\t出生\t享年\n" + rows_of(["李白", "杜甫", "王维", "李贺", "李益", "苏轼"], "{name}\t70{n}\t6{n}"),
    "statesmen": rows_of(["商鞅", "王安石", "张居正", "林则徐", "魏源", "康有为", "梁启超", "孙中山"], "{name} 5{n}岁"),
    "timetable": "节次\t授课教师\t课题\n" + rows_of(PUPILS, "{n}\t{name}\t椭圆"),
    "open lessons": "序号\t姓名\t学科\t课题\t班级\t节次\n" + rows_of(PUPILS, "{n}\t{name}\t数学\t椭圆\t高二{n}班\t3"),
    "articles": rows_of(PUPILS, "椭圆的标准方程教案 {name} 2024-03-01 {n}"),
    "references": rows_of(PUPILS, "[{n}] {name}．数列教学研究[J]．数学通报，2019，{n}：12．"),
    "places": rows_of("江苏 江西 郑州 苏州 常州 徐州 温州 兰州 柳州 桂林".split(), "{name}\t{n}2"),  # noqa: SIM905
    "terms": rows_of("方差 高度 周长 周期 方程 余弦 温度 时间 高一 高二".split(), "{name}\t{n}.5"),  # noqa: SIM905
    "only names": "备课组成员：" + "、".join(PUPILS),
    "seating": "\n".join("\t".join(PUPILS[at : at + 5]) for at in range(0, 20, 5)),
    "a rota": "路口护学安排\n" + rows_of(PUPILS[:9], "第{n}周\t东门\t{name}"),
    "a blank form": "姓名\t\t性别\n身份证号\t\t民族\n家庭住址\t\t电话\n既往病史\t\t血型",
    "essays": rows_of(PUPILS, "春天\n三班 {name}\n妈妈带我去公园，花都开了。"),
    "celebrated": "年度人物\n" + rows_of(PUPILS[:6], "{name}，身患重病，坚持支教。"),
    "case study": f"学生{PUPILS[0]}确诊哮喘，每日服药。下列做法正确的是（ ）",
    "story": "".join(f"那天{name}的母亲病了，{PUPILS[0]}赶去看望。" + "路上下着雨。" * 3 for name in PUPILS[1:6] * 2),
}


@pytest.mark.parametrize("name", LESSONS)
def test_exercises_famous_people_and_public_roles_are_no_list(name):
    assert not is_list(LESSONS[name])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("学号 20260101 20260102 姓名 王梓涵 李欣怡", True),
        ("姓名 名次 邓芳浩 宋豪梓 2", True),
        ("姓名 学号 班级 2026", False),
        ("姓名 成绩 甲 91 小明 85 张三 78", False),
        ("作者 王梓涵 李欣怡 12", False),
    ],
)
def test_a_figure_s_cells_tell_a_list_in_any_order(cells, expected):
    assert (screen_text(cells.replace(" ", "\n"), few=2) is None) == expected


@pytest.mark.parametrize(
    "piece", ["王梓涵、李欣怡 ", "姓名\t王梓涵\t李欣怡\t张雨轩\t", "1", "139 0000 ", "王梓涵\n", "Li Na "]
)
def test_repetitive_text_takes_linear_time(piece):
    started = time.process_time()
    screen_text(piece * (30_000 // len(piece)))
    assert time.process_time() - started < 2
