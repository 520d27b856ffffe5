import json
from datetime import date

import pytest
from selectolax.lexbor import LexborHTMLParser

from support.library import open_engine, publish
from support.served import follow, read, served, texts


def test_a_result_shows_its_facts_copies_and_hubs(client):
    page = read(client, "/search?q=等差数列")
    hit = page.css_first(".hit")
    assert hit.css_first("h2 a").attributes["href"] == "http://school.test/0"
    assert texts(hit, "h2 mark") == ["等差数列"]
    assert hit.css("h2 math") and hit.css(".snippet mfrac") and "$" not in hit.text()
    assert texts(hit, ".facts > *") == ["教案", "数列", "school.test", str(date.today()), "快照 相似资料"]
    assert texts(hit, ".copies a") == ["http://school.test/6"]
    assert texts(page, ".beside a") == ["资料导航"]


def test_each_page_links_to_the_teachers_guide_whose_links_work(client):
    guide = follow(client, read(client, "/search?q=数列"), "footer a", "教师指南")
    assert texts(guide, "main h2") == ["找题", "试题篮", "出卷", "纠错"]
    for link in guide.css("main a"):
        assert client.get(link.attributes["href"], follow_redirects=True).status_code == 200


def test_the_directory_is_browsed_without_a_query(client):
    first = follow(client, read(client, "/"), ".course li a", "数列")
    assert texts(first, "h1") == ["高中数学 · 数列"]
    second = follow(client, first, ".pager a", "下一页")
    assert len({*texts(first, ".hit h2"), *texts(second, ".hit h2")}) == 13
    assert texts(follow(client, second, ".facets a", "解析几何"), ".hit h2") == ["椭圆"]


def test_sections_are_the_second_level_of_the_directory(tmp_path):
    sections = ["物理/力/重力", "物理/力/弹力"]
    publish(tmp_path, [{"text": name, "chapters": ["物理/力"], "sections": [name]} for name in sections * 2][:3])
    open_engine(tmp_path).snapshot.outline.write_text(json.dumps(["物理/力", *reversed(sections)]))
    with served(tmp_path) as client:
        home = read(client, "/")
        assert texts(home, ".course ol a") == ["弹力1", "重力2"]
        assert "小节" not in texts(read(client, "/search"), ".facets h2")
        page = follow(client, home, ".course ol a", "重力")
        assert (texts(page, "h1"), texts(page, ".summary b")) == (["物理 · 力 · 重力"], ["2"])
        assert texts(follow(client, page, ".chosen a", "物理"), ".summary b") == ["3"]


def test_a_chapter_offers_only_its_own_hubs(client):
    assert texts(read(client, "/search?chapter=senior-math/数列"), ".beside a") == ["资料导航"]
    assert not read(client, "/search?chapter=senior-math/解析几何").css(".beside")


def test_a_new_query_keeps_the_sort_the_unit_and_the_filters(client):
    fields = read(client, "/search?q=数列&sort=date&unit=passage&kind=试题&page=2").css(".box [type=hidden]")
    kept = {field.attributes["name"]: field.attributes["value"] for field in fields}
    assert kept == {"sort": "date", "unit": "passage", "kind": "试题"}


def test_a_long_paste_is_searched_by_its_start_and_says_so(client):
    page = read(client, "/search?q=" + "等差数列，" * 300)
    assert "只搜索了前 1000 个字" in texts(page, ".hint")[0]
    assert follow(client, page, ".actions a", "快照").css(".sheet mark")
    assert int(page.css_first("#q").attributes["maxlength"]) > 1000


def test_dead_ends_offer_a_way_on(client):
    assert follow(client, read(client, "/search?q=椭圆&kind=试题"), ".notice a", "去掉筛选").css(".hit")
    assert follow(client, read(client, "/search?q=数列&page=9"), ".notice a", "第一页").css(".hit")
    assert follow(client, read(client, "/search?q=等差数烈"), ".hint a", "等差数列").css(".hit")


def test_the_stored_text_is_marked_and_comes_in_sheets(client):
    stored = follow(client, read(client, "/search?q=倒序"), ".actions a", "快照")
    assert texts(stored, ".sheet mark") == ["倒序"]
    first = read(client, "/stored?url=http://school.test/7")
    second = follow(client, first, ".pager a", "下一页")
    assert len(texts(first, ".text p") + texts(second, ".text p")) == 70
    read(client, "/stored?url=http://school.test/7&page=3", 404)
    late = follow(client, read(client, "/search?q=第66段"), ".actions a", "快照")
    assert texts(late, ".pager [aria-current]") == ["2"]
    assert "第66段" in "".join(texts(late, ".current"))


def test_an_imported_file_shows_only_its_name(client):
    results = read(client, "/search?q=数量积")
    stored = follow(client, results, ".hit h2 a", "向量.docx")
    assert texts(stored, ".text p") == ["平面向量的数量积"]
    assert "teacher" not in results.html + stored.html


@pytest.mark.parametrize(
    "path",
    [
        "/",
        "/search?q=陷阱",
        '/search?q="></title><script>alert(1)</script>&kind="><img src=x>',
        '/stored?url=http://school.test/"><b>?a=1%26b=2',
        "/stored?url=javascript:alert(1)",
        "/similar?url=javascript:alert(1)",
        "/search?q=陷阱&unit=passage",
        '/stored?url=javascript:alert(1)&back=//other.test/"><img src=x>',
    ],
)
def test_crawled_and_typed_text_stays_text(client, path):
    page = read(client, path)
    assert [script.attributes["src"] for script in page.css("script")] == ["/static/shapes.js", "/static/page.js"]
    assert not page.css("[onerror], [style], img[src=x], i, math [href]")
    assert all(node.attributes["href"].startswith(("/", "#", "http://school.test/")) for node in page.css("[href]"))


@pytest.mark.parametrize(
    ("path", "status", "said"),
    [
        ("/search?q=数列", 200, "找到"),
        ("/search?page=0", 422, "page"),
        ("/stored?url=x&q=" + "长" * 1001, 422, "1000"),
        ("/stored", 422, "url"),
        ("/nothing", 404, "没有这个页面"),
    ],
    ids=range(5),
)
def test_every_answer_is_a_guarded_page(client, path, status, said):
    answer = client.get(path)
    assert answer.status_code == status
    assert said in LexborHTMLParser(answer.text).css_first("main").text()
    assert answer.headers["content-security-policy"].startswith("default-src 'none'")
    assert answer.headers["referrer-policy"] == "same-origin"
