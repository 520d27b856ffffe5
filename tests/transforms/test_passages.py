import random

import pytest

import kesou
from kesou.transforms.reading.blocks import Block
from kesou.transforms.reading.document import Document
from kesou.transforms.segment.passages import cut_passages
from support.workspaces import build, lesson, store

CHOICE = "下列各数中，最大的是（　　）\nA．{0}\tB．{0}1\tC．{0}2\tD．{0}3"
BLANK = "若 $x+{0}=20$，则 $x=$____．"
PARTS = "（12分）已知数列 $a_n=n+{0}$．\n（1）求前三项；\n（2）证明它是等差数列．"
READING = "某市近十年来人口持续流入，城区不断向东扩展，原有的农田大多改作了住宅和工厂用地。"


def cut(*lines, filetype="docx"):
    document = Document()
    document.set_blocks(line if isinstance(line, Block) else Block(line) for line in lines)
    return document.text, cut_passages(document.text, document.spans, filetype)


def problems(*lines):
    """Each problem's label, shared text, own text and answer."""
    text, passages = cut(*lines)
    return [
        (p.label, *("\n".join(text[r.start : r.end] for r in p.ranges if r.role == role) for role in ROLES))
        for p in passages
        if p.type == "problem"
    ]


ROLES = ("context", "body", "answer")


def random_paper(rng):
    """The lines of a paper with every trap, and the problems that it holds."""
    number, dot = rng.choice([1, 1, 14]), rng.choice(["．", ". ", "、"])
    placing = rng.choice(["none", "inline", "end", "end without a heading", "printed again"])
    lines = ["高二数学期中试卷", "注意事项：", f"1{dot}答卷前，考生务必填写姓名。", f"2{dot}请把答案写在答题卡上。"]
    key, expected, restarts = [], [], number == 1 and rng.random() < 0.3
    for heading, form in (("一、选择题", CHOICE), ("二、填空题（每小题5分）", BLANK), ("三、解答题", PARTS)):
        lines.append(heading)
        key.append(heading)
        number = 1 if restarts else number + rng.choice([0, 0, 7]) * bool(expected)
        for _ in range(rng.randint(2, 6)):
            figure = 100 + len(expected)
            body = f"{number}{dot}{form.format(figure)}"
            solution = f"【答案】{figure}\n【解析】由题意求得 {figure}。"
            answer = {"none": "", "inline": solution, "printed again": f"{body}\n{solution}"}.get(placing)
            answer = f"{number}{dot}{solution}" if answer is None else answer
            lines += [body, answer * (placing == "inline")]
            key.append(answer)
            expected.append((str(number), "", body, answer))
            number += 1
    if placing not in ("none", "inline"):
        lines += ["参考答案与试题解析"] * (placing != "end without a heading") + key
    return lines, expected


@pytest.mark.parametrize("seed", range(100))
def test_a_paper_gives_its_problems_whole_with_their_answers(seed):
    lines, expected = random_paper(random.Random(seed))
    assert problems(*lines) == expected


@pytest.mark.parametrize("seed", range(100))
def test_passages_cover_any_text_and_never_overlap(seed):
    rng = random.Random(seed)
    pool = [*random_paper(rng)[0], READING * rng.randint(1, 70), "1-3 ABC", "题号\t1\t2\n答案\tA\tB", "例1 求 $x$", " "]
    pool += [f"{READING}据此完成2～3题。", "【答案】1. A 2. B", "【1题详解】略", "第2题", "(1) A. 1 B. 2", "答案"]
    lines = [line for text in rng.choices(pool, k=rng.randint(0, 60)) for line in text.split("\n")]
    blocks = [Block(line, rng.choice(["paragraph"] * 5 + ["heading"]), 1 + n // 9) for n, line in enumerate(lines)]
    text, passages = cut(*blocks, filetype=rng.choice(["docx", "pdf", "pptx", "html"]))
    places = sorted({(part.start, part.end) for passage in passages for part in passage.ranges})
    assert "".join("".join(text[start:end] for start, end in places).split()) == "".join(text.split())


def test_problems_share_a_text_and_the_answers_after_their_group():
    first, second, third = (f"{n}．{CHOICE.format(n)}" for n in (1, 2, 3))
    shared = f"{READING}据此完成1～2题。"
    assert problems(
        "一、选择题", shared, first, second, "【答案】1. A 2. C", "【1题详解】看图。", "【2题详解】读表。", third
    ) == [
        ("1", shared, first, "【答案】1. A\n【1题详解】看图。"),
        ("2", shared, second, "2. C\n【2题详解】读表。"),
        ("3", "", third, ""),
    ]


@pytest.mark.parametrize("key", ["1-3 CAD", "1．C 2．A 3．D", "1.C2.A3.D", "题号\t1\t2\t3\n答案\tC\tA\tD"])
def test_a_row_of_keys_is_shared_out(key):
    found = problems(*(f"{n}．{CHOICE.format(n)}" for n in (1, 2, 3)), "参考答案", key)
    assert [answer[-1] for *_, answer in found] == ["C", "A", "D"]


def test_numbered_parts_are_no_problems_and_a_second_paper_starts_afresh():
    paper = [
        f"1．{BLANK.format(1)}",
        "2．（8分）完成实验。\n1．求质量。\n2．求体积。",
        f"3．{BLANK.format(3)}",
        "参考答案",
        "1．19",
        "3．17",
    ]
    found = problems(*paper, "一、填空题", f"1．{BLANK.format(4)}", f"2．{BLANK.format(5)}")
    assert [(label, answer) for label, _, _, answer in found] == [
        ("1", "1．19"),
        ("2", ""),
        ("3", "3．17"),
        ("1", ""),
        ("2", ""),
    ]


def test_problems_numbered_like_parts_and_a_problem_that_is_a_whole_section():
    choices = [f"（{n}）下列叙述正确的是\nA) 甲\tB) 乙" for n in range(1, 5)]
    proof = "二、证明题（10分）\n设 $A^2=A$，证明 $A$ 可对角化。"
    found = problems("一、选择题", *choices, proof, "参考答案", "1、A 2、B 3、A 4、B", "二、略")
    assert [(label, body, answer[-1]) for label, _, body, answer in found] == list(
        zip("1234二", [*choices, proof], "ABAB略", strict=True)
    )


def test_a_lesson_has_sections_and_only_its_examples_are_problems():
    aims = ["一、教学目标", "1．掌握平均数的计算。", "2．理解方差的意义。", "3．培养数据观念。"]
    example = ["例1 求 $1,2,3$ 的平均数．", "解：平均数是 $2$．"]
    text, passages = cut(*aims, READING * 12, *example, Block("2.1 方差", "heading"), READING * 12, "1.5 倍的差距。")
    assert [(p.type, p.label) for p in passages] == [("section", None), ("problem", "例1"), ("section", "2.1")]
    assert [text[part.start : part.end] for part in passages[1].ranges] == example


def test_slides_pages_and_a_lone_problem():
    blocks = [Block(f"1．{BLANK.format(1)}", page=1), Block("小结", page=3)]
    assert [(p.type, p.label) for p in cut(*blocks, filetype="pptx")[1]] == [("slide", "1"), ("slide", "3")]
    assert [(p.type, p.page) for p in cut(Block(READING, page=1), blocks[1], filetype="pdf")[1]] == [
        ("page", 1),
        ("page", 3),
    ]
    assert problems(BLANK.format(2)) == [(None, "", BLANK.format(2), "")]
    assert problems("明天是否上课？请各班等候通知。") == []


def test_the_view_joins_an_answer_to_its_problem(tmp_path):
    text = "\n".join([f"14．{BLANK.format(1)}", f"15．{BLANK.format(2)}", "参考答案", "14．十九", "15．十八"])
    store(tmp_path, {"http://a.example/": lesson("小测", text)})
    build(tmp_path)
    rows = kesou.open(tmp_path).sql(
        "SELECT number, label, text, answer FROM passages WHERE type = 'problem' ORDER BY 1"
    )
    assert rows.fetchall() == [
        (1, "14", f"14．{BLANK.format(1)}\n14．十九", "14．十九"),
        (2, "15", f"15．{BLANK.format(2)}\n15．十八", "15．十八"),
    ]


def test_problems_that_share_a_line_are_parted_but_a_list_inside_one_is_not():
    found = problems(
        "三、计算题",
        "1、计算 $2+3$ 。 2、求 $x$ 的值。\t3、化简 $a+a$。",
        "4、按步骤完成： 1、画出图象 5、求最值",
        "6、已知 $x= 7.5$，求 $2x$。",
    )
    assert [(label, body[-4:]) for label, _, body, _ in found] == [
        ("1", "3$ 。"),
        ("2", " 的值。"),
        ("3", "+a$。"),
        ("4", "、求最值"),
        ("6", "2x$。"),
    ]


def test_tags_captions_and_the_headings_of_electives():
    caption, elective = Block("第9题图", "heading"), "[选修4-4：坐标系与参数方程]（10分）"
    found = problems(
        "8．" + CHOICE.format(1), "（多选）9．如图，", caption, "求面积（　　）", elective, "10．" + PARTS.format(3)
    )
    assert [label for label, *_ in found] == ["8", "9", "10"]
    assert found[1][2] == "（多选）9．如图，\n第9题图\n求面积（　　）"


def test_a_photo_of_one_problem():
    assert [label for label, *_ in problems("26.如图，在菱形ABCD中，AB=4", "(1)求AC的长；", "图1")] == ["26"]


def test_one_line_is_a_problem_if_it_ends_by_asking():
    sale = "商店运来 48 箱苹果，卖出 15 箱，还剩多少箱？"
    assert [problem[2] for problem in problems(sale)] == [sale]
    assert not problems(f"今年有多少人报名？记者了解到，全市共有 3200 人。{READING * 4}")
