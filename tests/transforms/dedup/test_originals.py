import random

import numpy as np
import pyarrow as pa
import pytest

import kesou
from kesou.storage.schemas import DOCUMENTS, SIGNATURES
from kesou.transforms.dedup import stage
from kesou.transforms.dedup.candidates import CANDIDATES, SLOTS, similarity
from kesou.transforms.dedup.signatures import sign
from kesou.transforms.dedup.stage import find_originals
from kesou.transforms.text.copies import normal_forms, without_phrasing
from support.prose import pack_texts
from support.sample_archives import zip_file
from support.workspaces import build, lesson, store

ARTICLE = """概念教学要从学生熟悉的情境出发，让他们在观察和比较中发现共同的特征。
教师不急于给出定义，而是先请学生用自己的话描述，再逐步修改得更加准确。
正例帮助学生抓住本质，反例则提醒他们注意概念的边界，两者缺一不可。
形成定义之后，还要安排有层次的练习，使新概念同已有的知识联系起来。
课堂小结可以交给学生完成，教师只在关键的地方加以补充和点拨。
这样的课看起来进度较慢，学生的理解却更牢固，后面的学习也更顺利。"""
SHEET = """一、选择题
1. 已知等差数列的首项为 3，公差为 2，则它的第 10 项是（ ）
2. 函数 $y=x^2-4x+1$ 的最小值是（ ）
二、解答题
3. 某班有学生 48 人，其中男生比女生多 6 人。男生有多少人？
4. 已知 $\\sqrt{x+1}=1.5$，求实数 $x$ 的值。
请同学们独立完成，书写工整，明天上课之前交给课代表，不要互相抄袭。"""
PROBLEM = r"已知函数$f(x)=\dfrac 12x^2-3x+1$, 求该函数在区间$[0,4]$上的最大值."


def documents(pages):
    titles, texts = zip(*(page if isinstance(page, tuple) else ("", page) for page in pages), strict=True)
    return pa.Table.from_pylist([{"key": n, "title": t, "text": texts[n]} for n, t in enumerate(titles)], DOCUMENTS)


def originals(*pages):
    table = documents(pages)
    return find_originals(sign(table), lambda _: dict(enumerate(table["text"].to_pylist())), {})[0].tolist()


def prose(rng, sentences):
    return ["".join(chr(0x6800 + rng.randrange(900)) for _ in range(20)) + "。" for _ in range(sentences)]


@pytest.mark.parametrize(
    "copy",
    [
        ("概念教学", ARTICLE),
        ("概念教学", f"来源：第二中学 发布时间：2021-03-05 点击：152\n{ARTICLE}"),
        ("【转载】概念教学", f"{ARTICLE}\n本文转载自 http://a.example/read.asp?id=3"),
        ("概念教学", f"{ARTICLE}（来源：教研网 2020年第3期）"),
        ("概念教学", f"{ARTICLE}\n感谢第2组的老师提供"),
        ("概念教学", ARTICLE.replace("，", ", ").replace("\n", "\n\n").replace("学", "學")),
        ("概念教学", ARTICLE.replace("逐步", "逐渐")),
        ("正例和反例：概念的边界", ARTICLE),
    ],
)
def test_a_repost_is_a_copy(copy):
    assert originals(("概念教学", ARTICLE), copy) == originals(copy, ("概念教学", ARTICLE)) == [0, 0]


def test_a_reposted_sheet_is_a_copy():
    assert originals(("练习", SHEET), ("练习", f"作者：数学组 2022-09-01\n{SHEET}\n责任编辑：小王")) == [0, 0]


@pytest.mark.parametrize(
    "other",
    [
        SHEET.replace("首项为 3", "首项为 5"),
        SHEET.replace("48", "46"),
        SHEET.replace("-4x", "+4x"),
        SHEET.replace("1.5", "15"),
        SHEET.replace("{x+1}", "{x}+1"),
        SHEET.replace("y=", "y'="),
        SHEET.replace("最小值", "最大值"),
        SHEET.replace("项是（ ）", "项是（B）"),
        f"{SHEET}\n答案：略",
        f"{SHEET}\n1.B 2.C 3.27",
        f"{SHEET}\n5. 什么是数列？",
    ],
)
def test_other_figures_or_answers_make_another_sheet(other):
    assert originals(("练习", SHEET), ("练习", other)) == [0, 1]


@pytest.mark.parametrize(
    ("one", "other"), [("考试在6月7日举行。", "考试在6月8日举行。"), ("课题：椭圆", "课题：双曲线")]
)
def test_the_same_form_filled_in_otherwise_is_no_copy(one, other):
    assert originals(("通知", f"{one}\n{ARTICLE}"), ("通知", f"{other}\n{ARTICLE}")) == [0, 1]


@pytest.mark.parametrize(
    ("other", "is_copy"),
    [
        (r"设函数$y=\frac{1}{2}x^{2}-3x+1$，则函数在区间$[0,4]$上的最大值为____。", True),
        (PROBLEM.replace("最大", "最小"), False),
        (PROBLEM.replace("4]", "4)"), False),
        (PROBLEM.replace("-3x", "-3"), False),
        (PROBLEM.replace("最大值", "最大值与最小值之差"), False),
        (PROBLEM + "答案：略", False),
    ],
)
def test_a_problem_may_be_reworded_but_not_changed(other, is_copy):
    assert originals(PROBLEM, other) == [0, 0 if is_copy else 1]


def test_choices_may_be_added_but_not_changed():
    stem = "若直线$y=kx+1$经过点$(2,5)$，则$k$的值为"
    choices = f"{stem}（ ）A.1 B.2 C.3 D.4"
    assert originals(f"{stem}____。", choices) == [0, 0]
    assert originals(choices, choices.replace("D.4", "D.5"), f"{choices} 故选B") == [0, 1, 2]


@pytest.mark.parametrize("answer", ["直角三角形", "A", "（B）"])
def test_a_filled_blank_is_an_answer(answer):
    problem = "在三角形中，三条边的长分别是3、4、5，这个三角形是{}。"
    assert originals(problem.format("____"), problem.format(answer)) == [0, 1]


@pytest.mark.parametrize("text", ["", None, " \n", "敬请期待", "来源：第二中学\n2020-01-01"])
def test_pages_with_next_to_no_text_are_never_merged(text):
    assert originals(("试卷", text), ("试卷", text), ("讲义", text)) == [0, 1, 2]


def test_stubs_that_repeat_their_title_are_never_merged():
    title = "求数列通项公式的常用方法（一）"
    assert originals((title, title), (title, title)) == [0, 1]


def test_a_sites_notice_does_not_join_pages_with_other_titles():
    notice = "本站视频仅供在校师生学习使用，播放之前请先登录校园账号，如果画面卡顿，请切换线路或者联系信息中心的老师。"
    for text in (notice, notice + ARTICLE):
        assert originals(("椭圆", text), ("双曲线", text), ("椭圆2", text), ("椭圆", text)) == [0, 1, 2, 0]


def test_the_packs_samples_are_all_distinct():
    assert originals(*pack_texts()) == list(range(len(pack_texts())))


def test_small_changes_do_not_chain():
    sentences = prose(random.Random(0), 140)
    pages = ["".join(sentences[start : start + 60]) for start in range(0, 80, 2)]
    found = originals(*pages)
    assert found[1] == 0
    assert all(0 <= row - original <= 6 and found[original] == original for row, original in enumerate(found))


def test_thousands_of_like_pages_cost_a_few_comparisons_each(monkeypatch):
    compared, match = [], stage.is_copy
    monkeypatch.setattr(stage, "is_copy", lambda *pair: compared.append(1) or match(*pair))
    pages = [("概念教学", f"{ARTICLE}\n本次活动共有{number}位老师参加。") for number in range(2000)]
    copies = [(title, f"{text}\n欢迎大家交流") for title, text in pages[500:510]]
    assert originals(*pages, *copies) == [*range(2000), *range(500, 510)]
    assert len(compared) <= CANDIDATES * 2010


def test_sketches_estimate_jaccard():
    sentences = prose(random.Random(1), 200)
    pages = ["".join(sentences[start : start + 100]) for start in (0, 10, 50, 100)]
    sketches = np.frombuffer(b"".join(sign(documents(pages))["minhash"].to_pylist()), np.uint16).reshape(-1, SLOTS)
    assert similarity(sketches[[0, 0, 0]], sketches[1:]) == pytest.approx([9 / 11, 1 / 3, 0], abs=0.15)


def test_a_qualifier_in_the_question_makes_another_problem():
    problem = "在三角形ABC中，a=3，b=4，c=5，求三角形ABC的{}。"
    assert originals(*map(problem.format, ["面积", "外接圆面积", "最大角的正弦值", "面积"])) == [0, 1, 2, 0]


def test_variables_may_be_renamed_but_another_may_not_be_asked_for():
    problem = "已知实数$a+2b=7$，$a-b=1$，求{}的值。"
    renamed = problem.format("a").replace("a", "m").replace("b", "n")
    assert originals(problem.format("a"), problem.format("b"), renamed) == [0, 1, 0]


@pytest.mark.parametrize(
    ("problem", "one", "other"),
    [
        ("求{}的摩尔质量，并写出计算过程。", "CO2", "SO2"),
        ("写出{}与NaOH溶液反应的离子方程式，并求生成物的质量。", "HCl", "HBr"),
        ("已知{}，求生成物的物质的量。", "C+O2=CO2", "S+O2=SO2"),
        ("一个物体的质量为2{}，求它受到的重力的大小。", "g", "t"),
        ("What is the capital of {} and where does it lie?", "France", "Spain"),
    ],
)
def test_letters_that_are_no_variables_may_not_change(problem, one, other):
    assert originals(problem.format(one), problem.format(other)) == [0, 1]
    assert len(set(map(without_phrasing, normal_forms(map(problem.format, (one, other)))))) == 2


def test_a_long_repost_is_found_and_a_change_at_its_end_is_seen():
    book = "\n".join(prose(random.Random(3), 400))
    assert originals(book, f"来源：第二中学\n{book}", f"{book}\n求$x+1=2$的解。") == [0, 0, 2]


def test_sheets_that_differ_only_in_formula_pictures_are_both_kept(tmp_path):
    page = lesson("练习", SHEET).replace("则它的", '且<img class="formula" src="/latex/{}.png">，则它的')
    store(tmp_path, {f"http://a.example/{n}": page.replace("/{}.png", f"/{name}.png") for n, name in enumerate("aba")})
    build(tmp_path)
    states = kesou.open(tmp_path).sql("SELECT state FROM pages ORDER BY url").fetchall()
    assert states == [("indexed",), ("indexed",), ("duplicate",)]


def test_long_sheets_that_differ_only_in_one_late_figure_are_both_kept(tmp_path):
    text = "\n".join(f"{n}. 已知等差数列的首项为{n}，公差为{n + 2}，求它的前{n + 5}项的和。" for n in range(1, 120))
    page = lesson("练习", f"{text}\n120. 如图，求阴影的面积。").replace("</article>", '<img src="/{}.jpg"></article>')
    store(tmp_path, {f"http://a.example/{n}": page.replace("{}", name) for n, name in enumerate("aba")})
    build(tmp_path)
    states = kesou.open(tmp_path).sql("SELECT state FROM pages ORDER BY url").fetchall()
    assert states == [("indexed",), ("indexed",), ("duplicate",)]


def test_a_short_text_over_other_pictures_is_another_page(tmp_path):
    page = lesson("每周一练", ARTICLE).replace("</article>", '<p><img src="/upload/{}.jpg" width="600"></p></article>')
    store(tmp_path, {f"http://a.example/{n}": page.replace("{}", name) for n, name in enumerate("aba")})
    build(tmp_path)
    states = kesou.open(tmp_path).sql("SELECT state FROM pages ORDER BY url").fetchall()
    assert states == [("indexed",), ("indexed",), ("duplicate",)]


def test_the_original_is_dated_earlier_and_does_not_call_itself_a_repost(tmp_path):
    pages = {"1": ("【转载】概念教学", "2018-01-01"), "2": ("概念教学", "2021-05-01"), "3": ("概念教学", "2019-03-01")}
    for name, (title, day) in pages.items():
        store(tmp_path, {f"http://a.example/{name}": lesson(title, f"发布时间：{day}\n{ARTICLE}\n转载请注明出处")})
    build(tmp_path)
    found = kesou.open(tmp_path).sql("SELECT DISTINCT coalesce(duplicate_of, url) FROM pages").fetchall()
    assert found == [("http://a.example/3",)]


def test_a_loose_file_is_the_original_of_one_in_an_archive(tmp_path):
    store(tmp_path, {"http://a.example/a.zip": ("application/zip", zip_file({"概念教学.txt": ARTICLE.encode()}))})
    store(tmp_path, {"http://a.example/z/概念教学.txt": ("text/plain", ARTICLE.encode())})
    build(tmp_path)
    (copy,) = kesou.open(tmp_path).sql("SELECT url FROM pages WHERE state = 'duplicate'").fetchall()
    assert "a.zip!/" in copy[0]


def test_no_pages():
    signatures = sign(documents(["字"])[:0])
    assert signatures.schema == SIGNATURES
    assert len(find_originals(signatures, None, {})[0]) == 0
