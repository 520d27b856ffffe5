"""Completions and "did you mean"."""

import pytest

from support.library import engine_of


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    root = tmp_path_factory.mktemp("suggestions")
    (root / "terms.txt").write_text("等差数列\n单调性\n等比数列\n概率\n导数的几何意义\n")
    pages = [
        {"title": "等差数列的前n项和", "text": "等差数列的通项。函数的单调性。概率。实数。"},
        {"title": "解析几何", "text": "正弦定理，正选定律。双曲线，出现双曲函数。椭圆的离心率。"},
        {"title": "Python 入門", "text": "等待输入。导数的几何意义。倒数的定义。"},
    ]
    return engine_of(root, pages)


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        *(
            (typed, "等差数列")
            for typed in ("等", "dcsl", "DCSL", "dchshl", "dengchashulie", "deng cha shu", "等差sl", "dengch")
        ),
        ("dandiao", "单调性"),
        ("gailv", "概率"),
        ("pyt", "Python 入門"),
        ("函数 ddx", "函数 单调性"),
    ],
)
def test_completion(engine, typed, first):
    assert engine.suggest(typed)[0] == first


@pytest.mark.parametrize("typed", ["", " ", "等比", "zzzz", "d" * 5000])
def test_nothing_is_offered_that_would_find_nothing(engine, typed):
    assert engine.suggest(typed) == []


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("等差数烈", "等差数列"),
        ("等差树烈教案 site:school.test", "等差数列教案 site:school.test"),
        ("函数的单掉性", "函数的单调性"),
        ("倒数的几何意义", "导数的几何意义"),
        ("时数", "实数"),
        ("dengchashulie", "等差数列"),
        ("正玄定理", "正弦定理"),
        ("双曲现", "双曲线"),
        ("tuoyuan lixinlv", "椭圆 离心率"),
        ("dengcha", "等差"),
        ("zheng xian 定理 kind:dengcha", "正弦 定理 kind:dengcha"),
        ("等差数列", None),
        ("光合作用", None),
        ("python", None),
    ],
)
def test_did_you_mean(engine, typed, meant):
    assert engine.search(typed).did_you_mean == meant
