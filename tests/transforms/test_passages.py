import random
import re
import time

import pytest

import kesou
from kesou.transforms.reading.blocks import Block
from kesou.transforms.reading.document import Document
from kesou.transforms.segment.passages import cut_document
from support.topics import tokens
from support.workspaces import build, lesson, store

CHOICE = "下列各数中，最大的是（　　）\nA．{0}\tB．{0}1\tC．{0}2\tD．{0}3"
BLANK = "若 $x+{0}=20$，则 $x=$____．"
PARTS = "（12分）已知数列 $a_n=n+{0}$．\n（1）求前三项；\n（2）证明它是等差数列．"
READING = "某市近十年来人口持续流入，城区不断向东扩展，原有的农田大多改作了住宅和工厂用地。"


def cut(*lines, filetype="docx"):
    document = Document()
    blocks = ([line] if isinstance(line, Block) else map(Block, line.split("\n")) for line in lines)
    document.set_blocks(block for own in blocks for block in own)
    return document.text, cut_document(document.text, document.spans, filetype).passages


def problems(*lines, **options):
    """Each problem's label, shared text, own text and answer."""
    text, passages = cut(*lines, **options)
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
            answer = {"none": "", "inline": solution, "printed again": solution}.get(placing)
            answer = f"{number}{dot}{solution}" if answer is None else answer
            lines += [body, answer * (placing == "inline")]
            key += [body * (placing == "printed again"), answer]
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
    pool += [
        f"{STORY}__3__ a __4__ b __5__",
        "A",
        "1B 2D",
        "（ B ）3．选（ C ）",
        "第二节（满分5分）",
        "4 求 $x$ 5. 求值",
    ]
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
    assert [(p.type, p.label) for p in cut(*blocks, filetype="pptx")[1]] == [("problem", "1"), ("slide", "3")]
    assert [(p.type, p.page) for p in cut(Block(READING, page=1), blocks[1], filetype="pdf")[1]] == [
        ("page", 1),
        ("page", 3),
    ]
    assert problems(BLANK.format(2)) == [(None, "", BLANK.format(2), "")]
    assert problems("明天是否上课？请各班等候通知。") == []


def test_a_short_lesson_with_headings_is_no_lone_problem():
    aims, work = Block("教学目标", "heading"), Block("作业", "heading")
    assert labels(Block("方程", "heading"), work, BLANK.format(2)) == [None]
    assert labels(Block("方程", "heading"), aims, "会解方程。", work, BLANK.format(2)) == []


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
    assert labels("第3页", "如图，在菱形ABCD中，对角线相交于点O，", "求菱形的面积。", filetype="jpg") == [None]


def test_one_line_is_a_problem_if_it_ends_by_asking():
    sale = "商店运来 48 箱苹果，卖出 15 箱，还剩多少箱？"
    assert [problem[2] for problem in problems(sale)] == [sale]
    assert not problems(f"今年有多少人报名？记者了解到，全市共有 3200 人。{READING * 4}")


STORY = "The old ferry crosses the river twice a day, and the man who steers it has not missed a morning in years." * 2
FABLE = "楚国有个渡江的人，他的剑从船上掉进了水里，他急忙在船边刻下记号，说剑是从这里掉下去的。" * 8
KEYS = "BDAC"


def choices(*numbers, dot="．"):
    return [f"{n}{dot}{CHOICE.format(n)}" for n in numbers]


def english(*numbers):
    return [f"{n}. What does the author say of ferry {n}?\nA. Old.\tB. New.\tC. Slow.\tD. Late." for n in numbers]


def labels(*lines, **options):
    return [label for label, *_ in problems(*lines, **options)]


def answers(*lines, **options):
    return [answer for *_, answer in problems(*lines, **options)]


@pytest.mark.parametrize("is_solved", [False, True])
def test_an_english_paper(is_solved):
    texts = [f"{letter}\nFerry {letter}\n{STORY}\n{STORY}" for letter in "AB"]
    gaps = (
        f"{STORY}____5____\n{STORY}____6____ Then ＿7＿.\nA. It is cheap.\nB. It is wet.\nC. It is late.\nD. It is red."
    )
    cloze, words = f"{STORY}It was ___8___ and ___9___.", [f"{n}. A. red\tB. wet\tC. old\tD. new" for n in (8, 9)]
    grammar = f"{STORY}It 10 ____ (build) in 1902, ____11____ it still ____12____ (work)."
    task = "请给Sam写一封邮件，内容包括：\n1．时间；\n2．地点。\n注意：\n1．词数80左右；\n2．写在答题卡上。"

    def solved(*numbers):
        row = "【答案】" + " ".join(f"{n}. B" for n in numbers)
        return (
            "\n".join([row, "【解析】", "【导语】本文讲渡船。", *(f"【{n}题详解】\n见第{n}段。" for n in numbers)])
            * is_solved
        )

    found = problems(
        *(
            "第一部分 阅读（共两节）",
            "第一节（共4小题；每小题2分）",
            "阅读下列短文，从每题所给的四个选项中选出最佳选项。",
        ),
        *(texts[0], *english(1, 2), solved(1, 2), texts[1], *english(3, 4), solved(3, 4)),
        *("第二节（共3小题）", "从短文后的选项中选出可以填入空白处的最佳选项。", gaps, solved(5, 6, 7)),
        *("第二部分 语言运用", "第一节（共2小题）", cloze, *words, solved(8, 9), "第二节（共3小题）", grammar),
        *(solved(10, 11, 12), "第三部分 写作（满分15分）", task, "【答案】Dear Sam," * is_solved),
    )
    assert [problem[:3] for problem in found] == [
        *((str(n), texts[n > 2], *english(n)) for n in (1, 2, 3, 4)),
        ("5-7", "", gaps),
        *((str(n), cloze, words[n - 8]) for n in (8, 9)),
        ("10-12", "", grammar),
        (None, "", task),
    ]
    solutions = [re.findall(r"(\d+)(?:\. B|题详解)", answer) for *_, answer in found[:-1]]
    numbers = [["1"], ["2"], ["3"], ["4"], ["5", "6", "7"], ["8"], ["9"], ["10", "11", "12"]]
    assert solutions == [own * 2 * is_solved for own in numbers]


def test_an_english_key_at_the_end():
    grammar = f"{STORY}It ___3___ (build) in 1902, ___4___ it still ___5___ (work)."
    paper = [
        "第一节 阅读",
        STORY * 2,
        *english(1, 2),
        "第二节（共3小题）",
        grammar,
        "第三节 书面表达（满分15分）",
        "给Sam写一封信。",
    ]
    key = ["参考答案", "第一节", "1-2 BD", "第二节", "3.built 4.and\n5.works", "第三节 书面表达", "Dear Sam,"]
    assert answers(*paper, *key) == ["B", "D", "3.built 4.and\n5.works", "第三节 书面表达\nDear Sam,"]


def test_a_task_keeps_its_notes_and_takes_no_earlier_text():
    marked = "10．下面的句子有两处需要断句，请用铅笔在答题卡上涂黑。\n舟已A行矣B而剑C不行"
    essay = "12．（15分）写一封信，内容包括：\n1．时间；\n2．需要准备什么。\n注意：\n1．不少于600字；\n2．不得抄袭。"
    shared = f"阅读下面的文字，完成下面小题。\n{FABLE}"
    assert problems("一、文言文阅读（本题共2小题）", shared, marked, *choices(11), "二、写作（60分）", essay) == [
        ("10", shared, marked, ""),
        ("11", shared, *choices(11), ""),
        ("12", "", essay, ""),
    ]


def test_a_title_inside_an_exams_task_does_not_end_it():
    task = ["2．阅读下面材料，续写两段。（25分）", "The Ferry", STORY * 2]
    found = problems("一、选择题", *choices(1), "二、写作（25分）", task[0], Block(task[1], "heading"), task[2])
    assert found[1][2] == "\n".join(task)


def test_a_second_text_whose_questions_repeat_the_numbers():
    first, second = f"阅读下面的文字，完成6～7题。\n{FABLE}", f"秋雨\n{READING * 9}"
    asked = [*choices(6), "7．本文表达了什么感情？（6分）"]
    again = ["6．下列对本文的理解，正确的是（3分）\nA．甲\tB．乙", "7．文中的秋雨有什么作用？（4分）"]
    found = problems("（二）现代文阅读", first, *asked, second, *again)
    assert [problem[1:3] for problem in found] == [*((first, q) for q in asked), *((second, q) for q in again)]


@pytest.mark.parametrize("placing", ["inline", "end", "printed again"])
def test_a_list_in_a_solution_stays_there(placing):
    notes = "【名师解析】分三步：\n1．审清题意。\n2．求出各数。\n3．比较大小。"
    pairs = [(asked, f"【答案】{key}\n{notes}") for asked, key in zip(choices(1, 2, 3, 4), KEYS, strict=True)]
    solved = [line for pair in pairs for line in pair]
    expected = [f"{n}．{solution}" if placing == "end" else solution for n, (_, solution) in enumerate(pairs, 1)]
    key = ["参考答案", *(expected if placing == "end" else solved)]
    found = problems(*(solved if placing == "inline" else [*choices(1, 2, 3, 4), *key]))
    assert [problem[2:] for problem in found] == list(zip(choices(1, 2, 3, 4), expected, strict=True))


def test_an_answer_whose_parts_are_numbered_on_from_its_problem_stays_whole():
    pairs = [
        (f"{n}．{PARTS.format(n)}", f"【答案】{n}. 甲\n{n + 1}. ①. 乙\n{n + 2}. 丙\n【解析】略") for n in (1, 2, 3)
    ]
    assert [problem[2:] for problem in problems(*(line for pair in pairs for line in pair))] == pairs


def test_parts_that_each_have_their_solution():
    stems, solutions = (
        ["2．（1）水的沸点是____。", "（2）求冰的密度。"],
        ["【解析】（1）一百度。", "【解析】用质量除以体积。"],
    )
    found = problems(*choices(1), stems[0], solutions[0], stems[1], solutions[1])
    assert found[1][2:] == ("\n".join(stems), "\n".join(solutions))


def test_a_key_for_each_subject():
    asked = [*choices(*range(1, 7)), *(f"{n}．{PARTS.format(n)}" for n in range(7, 13))]
    key = []
    for subject, numbers in (("生物", (1, 2, 11, 12)), ("化学", (3, 4, 9, 10)), ("物理", (5, 6, 7, 8))):
        key += [
            f"{subject}部分参考答案",
            "{}．A {}．B".format(*numbers),
            *(f"{n}．（12分）\n（1）第{n}" for n in numbers[2:]),
        ]
    assert answers(*asked, *key) == [
        *(f"{n}．{'BA'[n % 2]}" for n in range(1, 7)),
        *(f"{n}．（12分）\n（1）第{n}" for n in range(7, 13)),
    ]


@pytest.mark.parametrize(
    "key",
    [
        "1-4 BDAC",
        "1-2：BD 3-4：AC",
        "1．B 2．D 3．A 4．C",
        "1.B2.D3.A4.C",
        "1B 2D 3A 4C",
        "一、选择题\nBD AC",
        "一、1.B 2.D 3.A 4.C",
        "选择题：1.B 2.D 3.A 4.C",
        "题 号\t1\t2\t3\t4\n答 案\tB\tD\tA\tC",
        "1\t2\t3\t4\nB\tD\tA\tC",
        "题号\t答案\n1\tB\n2\tD\n3\tA\n4\tC",
        "题号\t答案\t题号\t答案\n1\tB\t3\tA\n2\tD\t4\tC",
    ],
)
def test_a_row_of_keys_is_shared_out(key):
    assert ["".join(re.findall("[A-D]", each)) for each in answers(*choices(1, 2, 3, 4), "参考答案", key)] == [*KEYS]


def test_a_key_that_cannot_be_shared_out_answers_nothing():
    assert answers(*choices(1, 2, 3), "参考答案", "1-3 ABCD") == [""] * 3


def test_problems_go_on_after_a_key():
    found = problems(*choices(1, 2), "参考答案", "1．B 2．D", *choices(3, 4), "参考答案", "3．A 4．C")
    assert [(body, answer[-1]) for *_, body, answer in found] == list(zip(choices(1, 2, 3, 4), KEYS, strict=True))


def test_a_key_in_the_brackets_is_the_answer_and_leaves_the_stem():
    options = "A. 分封制\tB. 郡县制\tC. 行省制"
    found = problems(
        "1．秦朝推行（ B ）",
        options,
        "2．（ C ）始于元朝。",
        options,
        "（A）3．西周推行",
        options,
        "4．求概率P(A)",
        options,
    )
    assert [problem[2:] for problem in found] == [
        (f"1．秦朝推行\n{options}", "（ B ）"),
        (f"2．（\n）始于元朝。\n{options}", "C"),
        (f"3．西周推行\n{options}", "（A）"),
        (f"4．求概率P(A)\n{options}", ""),
    ]
    assert answers("1．病毒没有细胞结构。（√）", "2．鲸用鳃呼吸。（×）") == ["（√）", "（×）"]


@pytest.mark.parametrize("numbers", [(9, 11, 7, 5, 8, 16, 4), (997, 998, 999, 1000, 1001)])
def test_a_collection_and_a_large_bank(numbers):
    lines = [line for n, asked in enumerate(choices(*numbers)) for line in (f"选自第{n}次周测", asked)]
    assert [problem[2] for problem in problems(*lines)] == choices(*numbers)


def test_numbers_with_no_dot_and_questions_with_no_number():
    assert labels(*choices(1), *choices(2, dot=" "), *choices(3, dot=""), *choices(4)) == [*"1234"]
    assert labels("一、选择题", *choices(1, 2, 3, dot=" ")) == [*"123"]
    asked = [CHOICE.format(n) for n in range(3)]
    found = problems("小测", *(line for each in asked for line in (each, "答案：B")))
    assert found == [(None, "", each, "答案：B") for each in asked]


def test_instructions_commentary_adverts_and_headings_are_in_no_problem():
    front = [
        "试卷评析",
        "1．注重基础，如第1题。",
        "2．联系实际。",
        "考生须知",
        "1．答题前，请写出姓名。",
        "2．请用铅笔作答。",
    ]
    heading = ["一、选择题", "本题共2小题，每小题3分。在每小题给出的四个选项中，只有一项是", "符合题目要求的。"]
    text, passages = cut(*front, *heading, *choices(1, 2), "关注公众号【题海】获取更多资料")
    found = [passage for passage in passages if passage.type == "problem"]
    assert [[text[part.start : part.end] for part in each.ranges] for each in found] == [[q] for q in choices(1, 2)]
    assert [text[start:end] for start, end in found[1].headings] == ["\n".join(heading)]
    assert not problems("1.前言", f"为什么要写这篇文章？{READING}", "2.方法", f"如何判断是否收敛？{READING}")


def test_a_line_to_write_on_is_no_answer():
    assert answers("1．请简要说明理由。（2分）", "答：________", "2．请概括文意。（2分）", "答：") == ["", ""]


def test_a_problem_on_slides():
    slides = [["考点1 比较大小", READING], [f"典例 {CHOICE.format(1)}", "D"], ["解析 逐位比较。"], ["小结", READING]]
    blocks = [
        Block(line, "heading" if line in ("考点1 比较大小", "小结") else "paragraph", page)
        for page, texts in enumerate(slides, 1)
        for text in texts
        for line in text.split("\n")
    ]
    assert problems(*blocks, filetype="pptx") == [("典例", "", f"典例 {CHOICE.format(1)}", "D\n解析 逐位比较。")]
    assert [(p.type, p.page) for p in cut(*blocks, filetype="pptx")[1]] == [("slide", 1), ("problem", 2), ("slide", 4)]


def test_a_key_whose_numbers_start_again_in_each_section():
    paper = ["一、判断题", "1．病毒没有细胞结构。（ ）", "2．鲸用鳃呼吸。（ ）", "二、选择题", *choices(1, 2)]
    assert answers(*paper, "答案：", "一、1.√ 2.×", "二、1.A 2.C") == ["1.√", "2.×", "1.A", "2.C"]
    assert answers(*paper, "参考答案", "一、判断题", "略", "二、选择题", "1.A 2.C") == ["", "", "1.A", "2.C"]


@pytest.mark.parametrize("form", ["【{n}题详解】{words}", "{n}．{words}"])
def test_solved_groups_whose_questions_have_no_sign_of_asking(form):
    lines, expected = [], []
    for pair in ((1, 2), (3, 4)):
        shared, asked = f"阅读下面的文字，完成下面小题。\n{FABLE}", [f"{n}．把第{n}句改为短句。（3分）" for n in pair]
        solutions = [form.format(n=n, words=f"是否通顺要看第{n}句，{READING}") for n in pair]
        lines += [shared, *asked, "【答案】", *(f"{n}．改后{n}" for n in pair), "【解析】", *solutions]
        expected += [(str(n), shared, q, f"{n}．改后{n}\n{s}") for n, q, s in zip(pair, asked, solutions, strict=True)]
    assert problems(*lines) == expected


@pytest.mark.parametrize("blank", [" {} (word) ", "{}", " {} "])
def test_blanks_that_are_bare_numbers(blank):
    gaps = "".join(f"Then the old man walked down to the{blank.format(n)}river, 12 miles away. " for n in range(3, 8))
    heading, text = "第二节 在空白处填入一个适当的单词。", f"For 2 days it had rained. {gaps}".strip()
    assert problems(*english(1, 2), heading, text)[2:] == [("3-7", "", text, "")]
    assert labels(*english(1, 2), "第二节 阅读短文。", text) == ["1", "2"]


def test_a_formula_is_a_problem_with_the_instruction_of_its_section():
    first, second = "二、求下列导数（每小题5分）", "三、化简（每小题5分）"
    lines = [*choices(1, 2), first, "1、$x^{3}$ 2、$e^{2x}$", second, "1、$a+a$", "2、$b-2b$"]
    asked = [(first, "1、$x^{3}$"), (first, "2、$e^{2x}$"), (second, "1、$a+a$"), (second, "2、$b-2b$")]
    assert [problem[1:3] for problem in problems(*lines)[2:]] == asked
    key = ["参考答案", "1．A", "2．B", first, "1、$3x^{2}$", "2、$2e^{2x}$", second, "1、$2a$", "2、$-b$"]
    assert answers(*lines, *key)[2:] == ["1、$3x^{2}$", "2、$2e^{2x}$", "1、$2a$", "2、$-b$"]


@pytest.mark.parametrize(
    ("row", "keys"),
    [
        ("1-3 BAD CCA", "BADCCA"),
        ("1-BAD4-6CCA", "BADCCA"),
        ("1-3 ABD ACD", ""),  # two of three answers with several letters
        ("1-BAD 5-6 CA", "CA"),
    ],
)
def test_a_row_of_keys_whose_range_is_partial(row, keys):
    found = answers(*choices(*range(1, 7)), "参考答案", row)
    assert found == [""] * (6 - len(keys)) + list(keys)


def test_a_key_of_words_that_run_together_after_a_task_with_notes():
    text = f"{STORY}__3__ a __4__ b __5__"
    task = "请写一篇发言稿，内容包括：\n1.你的看法；\n2.你的建议。\n注意：\n1.词数80左右；\n2.开头已给出。"
    words = "3 told4. its5 to have"
    lines = [*english(1, 2), "第二节 语法填空", text, "第三节 书面表达（满分25分）", task]
    found = problems(*lines, "参考答案：", "阅读1-2 BA", f"填空{words}", essay := "书面表达 Dear all,\nI think so.")
    assert [(label, answer) for label, _, _, answer in found] == [("1", "B"), ("2", "A"), ("3-5", words), (None, essay)]
    assert found[-1][2] == task


def test_a_question_takes_the_number_that_is_missing_at_its_place():
    lines = [*choices(1), CHOICE.format(7), *choices(3), CHOICE.format(8)]
    found = problems(*lines, "参考答案", "1-4 DCBA")
    assert [(label, answer) for label, _, _, answer in found] == list(zip("1234", "DCBA", strict=True))
    assert labels(*choices(1), CHOICE.format(7), *choices(4)) == ["1", None, "4"]


def test_a_decimal_and_a_unit_stay_in_their_problems():
    broken = "2. 一颗卫星的质量为\n2.5t\n2.0t，周期约为\n1.2×10^4s，它的高度约为（　　）\nA. 1\tB. 2"
    parted = "4. 电流表（量程3 A）已接好。\n（1）读数为____。\n（2）换挡\n误差的原因是____。\nA．内阻\tB．温度"
    lines = [*choices(1, dot=". "), broken, *choices(3, dot=". "), parted]
    assert [problem[2] for problem in problems(*lines)] == lines


def test_a_part_whose_blank_is_on_a_later_line_is_not_in_the_solution_before_it():
    parts = ["1．（1）读数为____。\n（2）误差为____。", "（2）再挂一个钩码。\n伸长量为____cm。"]
    solutions = ["【详解】（1）读出 3。\n（2）误差为 1。", "【详解】伸长 2 cm。"]
    found = problems(parts[0], solutions[0], parts[1], solutions[1], *choices(2))
    assert found[0][2:] == ("\n".join(parts), "\n".join(solutions))


@pytest.mark.parametrize("cue", ["回答问题。", "回答2-3问题。"])
def test_a_lead_in_after_options_goes_to_the_next_questions_and_a_bare_heading_to_none(cue):
    lead_in, last = f"下表是两种盐的溶解度，{cue}\n甲\t36\n乙\t21", "4．根据下图回答问题。\n（1）仪器的名称是____。"
    found = problems(*choices(1), lead_in, *choices(2, 3), "【科学探究】", last)
    expected = zip(["", lead_in, lead_in, ""], [*choices(1, 2, 3), last], strict=True)
    assert [problem[1:3] for problem in found] == list(expected)


def test_numerals_that_are_no_number_head_no_section():
    (page,) = tokens("一、引言\n文章开头。\n二三、四五个人同行。\n十十、完").to_pylist()
    assert "四五个人" in "".join(passage["folded_text"] for passage in page["passages"])


@pytest.mark.parametrize("cue", ["据此完成1～{}题。", "Questions 1 to {} are based on this."])
@pytest.mark.parametrize("digits", [30, 5000])
def test_a_cue_that_names_an_absurd_number_stops_nothing(cue, digits):
    assert labels(READING + cue.format("9" * digits), *choices(1, 2)) == ["1", "2"]


def test_a_line_of_blanks_begins_one_problem_whatever_else_it_holds():
    assert labels("一、56__ __57_58__(A)\nB．") == ["56-58"]
    assert labels("__36_37__m38__完成3题39__,40__a41__") == ["36-38"]


def test_a_long_list_of_numbers_in_a_problem_is_read_quickly():
    started = time.process_time()
    (page,) = tokens(f"1．本题各数之和是____： {','.join(map(str, range(3000)))}．\n2．{BLANK.format(1)}").to_pylist()
    assert [passage["label"] for passage in page["passages"]] == ["1", "2"]
    assert time.process_time() - started < 2
