from urllib.parse import unquote

import pytest
from selectolax.lexbor import LexborHTMLParser

import kesou
from kesou.report.causes import cause
from kesou.report.privacy import Screen
from kesou.scaffold import create_workspace
from kesou.storage.errors import KesouError
from kesou.storage.reasons import Reason
from support.commands import kesou as run_command
from support.department import CHAPTERS, FILLED, MARKUP, WANTED
from support.workspaces import build, lesson, pack_samples, store


@pytest.fixture(scope="module")
def root(department):
    return department


@pytest.fixture(scope="module")
def html(root):
    run_command("report", root.parent / "report.html", "-w", root)
    return (root.parent / "report.html").read_text("utf-8")


def cells(html, section):
    rows = LexborHTMLParser(html).css(f"#{section} tbody tr")
    return [[cell.text(separator=" ", strip=True).strip() for cell in row.css("th, td")] for row in rows]


def test_each_chapter_is_counted_as_the_search_page_counts_it(root, html):
    library, counts = kesou.open(root), {row[0]: row[1:] for row in cells(html, "holdings")}
    assert sorted(counts) == sorted(CHAPTERS)
    assert counts[FILLED[0]][:8] == ["3", "", "1", "1", "1", "0", "0", "0"]
    assert all(int(counts[chapter][0]) == library.search(chapter=chapter).total for chapter in FILLED)


def test_empty_chapters_lead_the_gaps(html):
    gaps = [(chapter, lacks) for _, chapter, lacks in cells(html, "gaps")]
    assert dict(gaps[:6]) == dict.fromkeys(set(CHAPTERS) - set(FILLED), "没有任何资料")
    lacking = [(chapter, lacks.partition("没有资料的小节")[0].split()) for chapter, lacks in gaps[6:]]
    assert lacking == [(FILLED[1], ["教案", "课件", "试题"]), (FILLED[2], ["课件", "试题"]), (FILLED[0], [])]


def test_additions_are_those_of_the_month(root, html, tmp_path):
    assert len(cells(html, "additions")) == 5
    earlier = kesou.open(root).report(tmp_path / "may.html", month="2020-05").read_text("utf-8")
    assert cells(earlier, "additions") == [["去年的教案 a.example", "教案", FILLED[2], "5月15日"]]


def test_a_new_document_counts_under_each_of_its_chapters_as_in_the_holdings(tmp_path):
    create_workspace(tmp_path, ["senior-math"])
    store(tmp_path, {f"http://a.example/{n}": lesson(f"第{n}课", pack_samples()[n][1]) for n in range(2)})
    rows = [(0, FILLED[0]), (0, FILLED[1]), (1, FILLED[1])]
    lines = "".join(f"http://a.example/{n},senior-math,{chapter}\n" for n, chapter in rows)
    (tmp_path / "corrections.csv").write_text(f"url,course,chapter\n{lines}", "utf-8")
    build(tmp_path, "topic.filter=false")
    html = kesou.open(tmp_path).report(tmp_path / "r.html").read_text("utf-8")
    assert {row[0]: row[1] for row in cells(html, "holdings") if row[1] != "0"} == {FILLED[0]: "1", FILLED[1]: "2"}
    assert f"{FILLED[1]} 2 份，{FILLED[0]} 1 份" in html
    assert f"{FILLED[0]}、{FILLED[1]}" in [row[2] for row in cells(html, "additions")]


def test_failing_sites_and_unread_files_are_explained_in_chinese(html):
    assert [row[:2] for row in cells(html, "sites")] == [["closed.example 从未成功", "网站拒绝访问，或需要登录"]]
    assert sorted(row[:2] for row in cells(html, "unread")) == [
        ["试卷.pdf 数学组/期中", "文件损坏"],
        ["（名称可能含有个人信息） 数学组/期中", "文件损坏"],
    ]


def test_only_recent_queries_that_still_find_nothing_are_listed(html):
    listed = [node.text() for node in LexborHTMLParser(html).css("#queries bdi")]
    assert (listed[0], sorted(listed)) == (WANTED[0], sorted(WANTED))


def test_nothing_private_or_denied_appears(root, html):
    secrets = [
        str(root.parent),
        "server-share",
        "file:",
        "denied",
        "下架",
        "通讯录",
        "王小明",
        "陈梓涵",
        "刘雨桐",
        "/srv",
    ]
    assert [secret for secret in (*secrets, "13800", "13900", "１９４９", "teacher@") if secret in unquote(html)] == []


def test_crawled_and_typed_text_stays_text_and_the_page_loads_nothing(html):
    page = LexborHTMLParser(html)
    assert page.body.text().count(MARKUP) == 2
    assert not page.css("script, img, link, iframe, [src], [onerror]")
    assert all(link.attributes["href"].startswith(("#", "http://a.example/")) for link in page.css("a"))


@pytest.mark.parametrize(
    "label", ["杨辉三角", "秦九韶算法", "方差", "2025-2026学年 期中 20260415.docx", "a/b+c/d", "高三 一模"]
)
def test_a_subject_is_not_taken_for_personal_data(root, label):
    assert Screen(kesou.open(root).overview().views).passes(label)


def test_a_person_whom_lessons_are_about_may_be_named(tmp_path):
    store(tmp_path, {"http://a.example/": lesson("李白的诗", "床前明月光，疑是地上霜。举头望明月，低头思故乡。")})
    build(tmp_path)
    screen = Screen(kesou.open(tmp_path).overview().views)
    assert [screen.passes(label) for label in ("李白 蜀道难", "李白 成绩", "王芳")] == [True, False, False]


def test_a_library_with_no_course_and_no_log_says_so(tmp_path):
    store(tmp_path, {"http://a.example/": None})
    build(tmp_path)
    text = LexborHTMLParser(kesou.open(tmp_path).report(tmp_path / "r.html").read_text("utf-8")).body.text()
    assert all(message in text for message in ("还没有资料", "还没有设置课程", "还没有搜索记录"))


def test_a_syllabus_gives_the_order_and_the_empty_sections(tmp_path):
    (tmp_path / "courses" / "数学").mkdir(parents=True)
    syllabus = "第一章 数列\n1.1 等差数列\n1.2 斐波那契数列\n第二章 圆锥曲线\n2.1 椭圆\n第三章 概率\n"
    (tmp_path / "courses" / "数学" / "syllabus.txt").write_text(syllabus, "utf-8")
    texts = [text for _, text in pack_samples() if "等差数列" in text][:3]
    store(tmp_path, {f"http://a.example/{n}": lesson("等差数列", text) for n, text in enumerate(texts)})
    build(tmp_path)
    overview = kesou.open(tmp_path).overview()
    assert [name.split()[-1] for (name,) in overview.holdings().select("chapter").fetchall()] == [
        "数列",
        "圆锥曲线",
        "概率",
    ]
    *_, (sections,) = overview.gaps().select("empty_sections").fetchall()
    assert [name.split()[-1] for name in sections] == ["斐波那契数列"]


@pytest.mark.parametrize(
    ("name", "month", "message"),
    [("r.pdf", None, "prints it as PDF"), ("r.html", "九月", "not a month"), ("no/r.html", None, "no folder")],
)
def test_a_mistake_is_named_and_nothing_is_written(root, tmp_path, name, month, message):
    with pytest.raises(KesouError, match=message):
        kesou.open(root).report(tmp_path / name, month)
    assert not any(tmp_path.iterdir())


def test_known_causes_have_words_of_their_own():
    known = map(cause, (Reason.CAPTCHA, Reason.NO_BROWSER, Reason.CRAWL_DELAY, Reason.ENCRYPTED))
    assert cause("?", Reason.REQUEST_FAILED) not in known
    assert "3 处" in cause(Reason.PARTLY_READ.of(3)).what
