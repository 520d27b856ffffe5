"""A problem that may be cut wrongly, or whose answer was not found, says so."""

import pytest
from selectolax.lexbor import LexborHTMLParser

from kesou.transforms.describe.doubts import doubtful
from kesou.transforms.text.folding import fold
from support.drives import Drive
from support.served import served

OPTIONS = "\nA．甲 B．乙 C．丙 D．丁"
ANIMALS = ["海豚", "骆驼", "蝙蝠", "企鹅", "章鱼", "蜻蜓", "鳄鱼", "袋鼠", "孔雀", "蚯蚓"]


def problem(label, body="求和。", answer="", heading="一、选择题"):
    parts = [fold(f"{label}．{body}" if label else body), fold(answer)]
    return {
        "type": "problem",
        "label": label and str(label),
        "ranges": [{"role": "body"}, {"role": "answer"}],
        "folded_text": "\n".join(parts),
        "folded_sizes": list(map(len, parts)),
        "folded_heading": heading,
    }


def mismatch(kind, expected, found, section=None):
    return [{"type": kind, "section": section, "expected": expected, "found": found}]


@pytest.mark.parametrize(
    ("labels", "mismatches", "places"),
    [
        ([1, 2, 4, 5], mismatch("hole", 3, 4), {1, 2}),
        ([1, "2-4", 7, 8], mismatch("hole", 5, 7), {1, 2}),
        ([1, 2, None, 4], mismatch("hole", 3, 4), set()),
        ([1, 2, None, 3], mismatch("count", 3, 4), {1, 2}),
        ([1, 2, 3], mismatch("count", 4, 3, "一"), {2}),
        ([1, 2, 3], mismatch("count", 4, 3, "二"), set()),
        ([7, 12, 3], [], set()),
    ],
)
def test_a_mismatch_puts_only_the_problems_near_it_in_doubt(labels, mismatches, places):
    assert doubtful(list(map(problem, labels)), mismatches) == places


@pytest.mark.parametrize(
    ("body", "answer", "is_doubtful"),
    [
        ("求和。", "故选A。\n5．2021年2月，探测器的周期为", True),
        (f"选出单质。{OPTIONS}\n某同学按下表配制了四份溶液，用来融雪。", "", True),
        ("求和。", "【分析】1、先化简\n5、再代入", False),
        ("读出下表的质量。\n5.2g", "", False),
        (f"（1）选出单质。{OPTIONS}\n某同学按下表配制了四份溶液，求浓度。", "", False),
    ],
)
def test_a_problem_that_runs_into_the_next_puts_both_in_doubt(body, answer, is_doubtful):
    problems = [problem(3), problem(4, body, answer), problem(5), problem(6)]
    assert doubtful(problems, []) == ({1, 2} if is_doubtful else set())


def test_the_card_warns_beside_a_hole_and_of_an_answer_that_the_key_lacks(tmp_path):
    numbers = [1, 2, 3, 4, 6, 7, 8, 9, 10, 11]
    stems = [f"{n}．下列关于{animal}的说法正确的是（　）{OPTIONS}" for n, animal in zip(numbers, ANIMALS, strict=True)]
    drive = Drive(tmp_path)
    drive.write("动物.txt", "\n".join([*stems, "参考答案", *(f"{n}．B" for n in numbers[:-1])]))
    drive.night()
    with served(drive.root) as client:

        def warning(animal):
            page = LexborHTMLParser(client.get("/search", params={"q": animal, "unit": "problem"}).text)
            return "".join(node.text() for node in page.css_first(".problem").css(".missing"))

        assert warning("海豚") == ""
        assert warning("企鹅") == warning("章鱼") == "这道题可能不完整或混入了别的题，请核对原件"
        assert "没有找到这道题的" in warning("蚯蚓")
    assert drive.library.sql("SELECT label FROM passages WHERE is_doubtful ORDER BY 1").fetchall() == [("4",), ("6",)]
