"""The filters as the page offers them, on a library of random pages."""

import random
from datetime import date

import pytest

from support.library import publish
from support.served import follow, read, served, texts

WORDS = ["函数", "数列", "向量", "概率", "椭圆", "导数"]
SECTIONS = [
    f"{course}/{chapter}/{section}"
    for course, chapters in (("senior-math", ["函数", "数列"]), ("junior-math", ["函数", "圆"]))
    for chapter in chapters
    for section in ("概念", "应用")
]


def random_page(chance, number):
    sections = chance.sample(SECTIONS, chance.randrange(3))
    # So few wordings that many a problem is in several papers.
    problems = (f"{n}．已知{'与'.join(chance.sample(WORDS, 2))}的关系，求它的最大值是多少？" for n in (1, 2, 3))
    page = {
        "url": f"http://site{number % 35}.test/{number}",
        "text": "\n".join(problems),
        "sections": sections,
        "chapters": list(dict.fromkeys(section.rpartition("/")[0] for section in sections)),
        "kind": chance.choice(["教案", "试题", "其他"]),
        "grade": chance.choice(["高一", "高二", None]),
        "edition": chance.choice(["人教版", "人教A版", None]),
        "filetype": chance.choice(["html", "ppt", "pptx", "docx"]),
        "published": chance.choice([None, date(date.today().year - chance.randrange(5), 1, 1)]),
    }
    if number >= 50:
        folder = chance.choice(["共享", "共享/高一", "共享/高一/期中", "共享/高一年级", "高一"])
        page |= {"url": f"file:///srv/{folder}/{number}.docx", "folder": folder}
    return page


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    chance = random.Random(1)
    publish(root := tmp_path_factory.mktemp("library"), [random_page(chance, number) for number in range(70)])
    with served(root) as client:
        yield client


def total(page):
    return int(next(iter(texts(page, ".summary b")), 0))


def group(page, heading):
    return next(section for section in page.css(".facets section") if texts(section, "h2") == [heading])


@pytest.mark.parametrize("unit", ["document", "problem"])
@pytest.mark.parametrize(
    "asked", ["", "q=函数 -概率", "q=怎样求椭圆与向量的最小值", "q=怎样求椭圆与向量的最小值&sort=date"], ids=range(4)
)
def test_every_count_is_what_its_link_gives_and_no_filter_adds_results(client, asked, unit):
    chance = random.Random(asked + unit)
    page = read(client, f"/search?{asked}&unit={unit}")
    for heading in ("章节", "课程", "文件夹", chance.choice(["类型", "格式", "发布时间", "教材版本"])):
        offered = {}
        for section in page.css(".facets section"):
            links = section.css("a:not([aria-current])")
            for link in chance.sample(links, min(2, len(links))):
                offered[texts(section, "h2")[0]] = narrowed = read(client, link.attributes["href"])
                assert total(narrowed) == int(link.css_first("small").text()), link.attributes["href"]
        assert offered or page.css(".chosen a")  # filters may leave nothing to choose
        page = offered.get(heading, page)
        for chosen in page.css(".chosen a"):
            assert total(read(client, chosen.attributes["href"])) >= total(page) > 0


def test_a_course_shows_its_own_chapters_and_another_course_drops_the_chapter(client):
    assert {"函数（高中数学）", "函数（初中数学）"} < set(texts(group(read(client, "/search"), "章节"), "span"))
    junior = follow(client, read(client, "/"), ".course h2 a", "初中数学")
    assert sorted(texts(group(junior, "章节"), "span")) == ["函数", "圆"]
    section = follow(client, follow(client, junior, ".facets a", "圆"), ".facets a", "概念")
    [senior] = group(section, "课程").css("a:not([aria-current])")
    page = read(client, senior.attributes["href"])
    assert (texts(page, ".chosen a"), texts(page, ".summary b")) == (["高中数学 ×"], texts(senior, "small"))


def test_formats_are_merged_and_every_site_and_folder_is_offered(client):
    page = read(client, "/search")
    assert sorted(texts(group(page, "格式"), "span")) == ["DOC", "PPT", "网页"]
    assert len(group(page, "来源").css("a")) == 35
    assert texts(group(page, "文件夹"), "span") == ["共享", "高一", "高一年级", "高一"]
    inside = follow(client, page, ".facets [data-depth]", "高一")
    assert texts(group(inside, "文件夹"), "[data-depth='2'] span") == ["期中"]
