"""What a problem is: its type, its source and its difficulty."""

import pytest

from kesou.transforms.describe.problem_types import problem_type
from kesou.transforms.text.folding import fold
from kesou.transforms.text.school import stated_by

CHOICE = "下列说法正确的是（  ）\nA．甲  B．乙  C．丙  D．丁"
MIXED = "一、选择题：第1～7题只有一项符合题目要求，第8～11题有多项符合题目要求。"
STORY = "Tom ran to the park and sat by the lake. " * 9
GAPPED = STORY + "".join(f"He saw the __{n}__ (go) there. " for n in range(1, 6))


@pytest.mark.parametrize(
    ("expected", "body", "others"),
    [
        ("单选题", CHOICE, {}),
        ("单选题", "它旨在（ ）A丰富生活B促进发展C提升素养D增加设施", {}),
        ("多选题", CHOICE, {"answer": "【答案】BD"}),
        ("多选题", f"（多选）{CHOICE}", {}),
        ("多选题", CHOICE, {"heading": "二、不定项选择题", "answer": "【答案】B"}),
        ("单选题", CHOICE, {"heading": MIXED, "label": "7"}),
        ("多选题", CHOICE, {"heading": MIXED, "label": "8"}),
        ("单选题", "它的图象是（  ）", {"heading": "一、选择题"}),
        ("单选题", "给出命题：(1)甲；(2)乙。其中真命题是（  ）\nA．甲  B．乙  C．都是", {}),
        ("解答题", "已知 f(1)=2。\n(1)求 a；\n(2)证明它递增。", {"heading": "一、选择题"}),
        ("填空题", "若 f(1)=2，f(2)=3，则 a=____。", {}),
        ("判断题", "零向量没有方向。（  ）", {"answer": "【答案】×"}),
        ("实验题", "某同学测量电阻。\n(1)应选____。\nA．甲 B．乙 C．丙\n(2)读数为____。", {"heading": "二、非选择题"}),
        ("解答题", "小球从高处落下，求落地的速度。", {"heading": "二、实验题"}),
        ("听力", CHOICE, {"heading": "第一部分 听力\n第一节\n从三个选项中选出最佳选项。"}),
        ("七选五", GAPPED, {"heading": "第二部分 阅读\n选出可以填入空白处的最佳选项。有两项为多余选项。"}),
        ("阅读理解", CHOICE, {"heading": "二、古代诗文阅读\n（一）文言文阅读"}),
        ("默写", "补写出下列句子中的空缺部分。", {"heading": "二、古代诗文阅读\n（三）名篇名句默写"}),
        ("阅读理解", CHOICE, {"context": STORY}),
        ("完形填空", "A. run B. sit C. go D. see", {"context": GAPPED}),
        ("语法填空", GAPPED, {}),
        ("语法填空", GAPPED, {"heading": "第二部分 阅读"}),
        ("作文", "请你写一篇短文投稿。写作词数应为80左右。", {"heading": "第二部分 阅读"}),
        ("阅读理解", CHOICE, {"context": STORY, "heading": "第一部分 听力"}),
        ("单选题", CHOICE, {"heading": "选出可以填入空白处的最佳选项。"}),
        ("作文", "以此为题写一篇文章，不少于800字。", {}),
    ],
)
def test_a_problems_type(expected, body, others):
    parts = {"context": "", "body": body, "answer": "", "heading": "", "label": "1"} | others
    assert problem_type(**{name: fold(text) for name, text in parts.items()}) == expected


@pytest.mark.parametrize(
    ("name", "year", "region", "exam"),
    [
        ("2025山东", 2025, "山东", None),
        ("2018年普通高等学校招生全国统一考试（浙江卷）", 2018, "浙江", "高考"),
        ("2020全国1理(河南,河北)", 2020, "全国", "高考"),
        ("2023年新课标Ⅱ卷语文", 2023, "全国", "高考"),
        ("杭州二中2023-2024学年高一上学期期中考试", 2023, "浙江", "期中"),
        ("23-24高二下·苏州·期末", 2024, "江苏", "期末"),
        ("2024届海淀区高考一模", 2024, "北京", "模拟"),
        ("2015-2024年高考真题汇编", None, None, "高考"),
        ("人教A版（2019）必修一练习", None, None, None),
        ("1956年的三大改造练习", None, None, None),
        ("北京的春节 期末复习", None, None, "期末"),
        ("南京大屠杀专题", None, None, None),
        ("高考数学一轮复习", None, None, None),
    ],
)
def test_what_a_name_says_of_an_exam(name, year, region, exam):
    assert stated_by(name)[3:6] == (year, region, exam)
