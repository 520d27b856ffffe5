import pytest

import kesou
from kesou.report.privacy import Screen
from support.workspaces import build, lesson, store


@pytest.fixture(scope="module")
def screen(tmp_path_factory):
    root = tmp_path_factory.mktemp("privacy")
    store(
        root, {"http://a.example/": lesson("魏源的主张", "他编写了介绍各国史地的著作，主张学习西方的长处来抵御侵略。")}
    )
    build(root)
    return Screen(kesou.open(root).overview().views)


@pytest.mark.parametrize(
    "label",
    ["李白 将进酒 教案", "孟德尔 课件", "孟德尔 遗传病", "魏源 海国图志", "高一 期中 成绩分析", "高中生 早恋 班会"],
)
def test_famous_people_and_private_matters_alone_are_printed(screen, label):
    assert screen.passes(label)


@pytest.mark.parametrize("label", ["高峰 早恋", "白雪早恋", "方圆 抑郁", "李娜 请假条", "查一下陈梓涵", "刘攀"])
def test_a_pupil_s_name_is_not_printed_even_if_it_is_also_a_word(screen, label):
    assert not screen.passes(label)
