"""Each copy keeps its own text and place, and copies are grouped after filters."""

import os

import pytest

import kesou
from kesou.inputs.corrections import write_correction
from kesou.storage.workspace import Workspace
from support.workspaces import build, lesson, pack_samples, store, write_samples

HANDOUT = "函数的单调性\n" + "\n".join(
    f"第{number}讲是单调性与{topic}，同学们课前先读课本上的一节，课后把笔记整理好。"
    for number, topic in zip(
        "一二三四五六七八", ["定义", "图象", "区间", "最值", "奇偶", "周期", "对称", "零点"], strict=True
    )
)


@pytest.fixture
def root(tmp_path):
    (tmp_path / "library").mkdir()
    return tmp_path / "library"


def put(root, name, text, day):
    file = root.parent / "盘" / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    os.utime(file, (1.7e9 + day * 86400,) * 2)
    return file.as_uri()


def built(root):
    kesou.import_paths(root, [root.parent / "盘"])
    build(root)
    return kesou.open(root)


@pytest.mark.parametrize(("older", "newer"), [("单调性.txt", "单调性v2.txt"), ("单调性初稿.txt", "单调性（定稿）.txt")])
def test_each_version_gives_its_own_text_and_the_newer_leads(root, older, newer):
    wrong, right = (f"{HANDOUT}\n一次函数的斜率为正时，它在整个定义域上单调{word}。" for word in ("递减", "递增"))
    first = put(root, older, wrong, day=1)
    built(root)
    second, copied_later = put(root, newer, right, day=2), put(root, f"备份/{older}", wrong, day=3)
    library = built(root)
    (hit,) = library.search("单调性 斜率").hits
    assert (hit.url, hit.duplicates) == (second, (first, copied_later))
    assert [library._engine.stored(url).text for url in (first, second)] == [wrong, right]
    assert [hit.url for word in ("递减", "递增") for hit in library.search(f'"{word}"').hits] == [first, second]


def test_a_handout_in_two_folders_is_found_and_corrected_under_both(root):
    urls = {grade: put(root, f"{grade}/讲义.txt", HANDOUT, day=1) for grade in ("高一", "高二")}
    write_samples(root, pack_samples()[::8])
    write_correction(Workspace.open(root), urls["高二"], [("数学", "数列")])
    library = built(root)
    for unit in ("document", "passage"):
        results = library.search("单调性", unit=unit, facets=True)
        assert results.total == 1
        assert {each.value: each.count for each in results.facets["folder"]} == {"盘": 1, "盘/高一": 1, "盘/高二": 1}
        for grade, url in urls.items():
            (hit,) = library.search(f"单调性 folder:{grade}", unit=unit).hits
            assert (hit.url, hit.grade, hit.chapter, len(hit.duplicates)) == (url, grade, "数列", 1)


def test_a_file_stays_searchable_when_the_page_that_it_copies_is_left_out(root):
    text = HANDOUT.replace("单调性", "食堂").replace("课本", "菜单").replace("同学们课", "师傅们饭")
    store(root, {"http://a.example/": lesson("食堂讲义", text)})
    write_samples(root, pack_samples()[::8])
    url = put(root, "食堂.txt", text, day=1)
    built(root)
    build(root, "topic.filter=true", "topic.threshold=0.99")
    library = kesou.open(root)
    assert library.sql("SELECT state FROM pages ORDER BY url").fetchall() == [("indexed",), ("off_topic",)]
    assert [(hit.url, hit.duplicates) for hit in library.search("菜单").hits] == [(url, ())]


def test_a_short_page_at_five_addresses_is_one_result(root):
    store(root, {f"http://a.example/{n}": lesson("每日一句", "温故而知新，可以为师矣。出自论语。") for n in range(5)})
    build(root)
    (hit,) = kesou.open(root).search("温故").hits
    assert len(hit.duplicates) == 4
