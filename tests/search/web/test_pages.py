from datetime import date

import pytest
from selectolax.lexbor import LexborHTMLParser


def read(client, path, status=200):
    answer = client.get(path)
    assert answer.status_code == status
    return LexborHTMLParser(answer.text)


def texts(page, selector):
    return [" ".join(node.text().split()) for node in page.css(selector)]


def follow(client, page, selector, label):
    return read(client, next(link for link in page.css(selector) if label in link.text()).attributes["href"])


def test_a_result_shows_its_facts_copies_and_hubs(client):
    page = read(client, "/search?q=等差数列")
    hit = page.css_first(".hit")
    assert hit.css_first("h2 a").attributes["href"] == "http://school.test/0"
    assert texts(hit, "h2 mark") == ["等差数列"]
    assert hit.css("h2 math") and hit.css(".snippet mfrac") and "$" not in hit.text()
    assert texts(hit, ".facts > *") == ["教案", "数列", "school.test", str(date.today()), "快照 相似资料"]
    assert texts(hit, ".copies a") == ["http://school.test/6"]
    assert texts(page, ".beside a") == ["资料导航"]


def test_the_directory_is_browsed_without_a_query(client):
    first = follow(client, read(client, "/"), ".course li a", "数列")
    assert texts(first, "h1") == ["高中数学 · 数列"]
    second = follow(client, first, ".pager a", "下一页")
    assert len({*texts(first, ".hit h2"), *texts(second, ".hit h2")}) == 13
    assert texts(follow(client, second, ".facets a", "解析几何"), ".hit h2") == ["椭圆"]


def test_each_facet_gives_what_it_counts_and_can_be_undone(client):
    page = read(client, "/search?q=数列")
    choices = page.css(".facets section a")
    assert len(choices) >= 5
    for choice in choices:
        narrowed = read(client, choice.attributes["href"])
        assert texts(narrowed, ".summary b") == texts(choice, "small")
        assert texts(follow(client, narrowed, ".chosen a", "×"), ".summary b") == ["13"]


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


def test_an_imported_file_shows_only_its_name(client):
    results = read(client, "/search?q=数量积")
    stored = follow(client, results, ".hit h2 a", "向量.docx")
    assert texts(stored, ".text p") == ["平面向量的数量积"]
    assert "teacher" not in results.text() + stored.text()


@pytest.mark.parametrize(
    "path",
    [
        "/",
        "/search?q=陷阱",
        '/search?q="></title><script>alert(1)</script>&kind="><img src=x>',
        '/stored?url=http://school.test/"><b>?a=1%26b=2',
        "/stored?url=javascript:alert(1)",
        "/similar?url=javascript:alert(1)",
    ],
)
def test_crawled_and_typed_text_stays_text(client, path):
    page = read(client, path)
    assert [script.attributes["src"] for script in page.css("script")] == ["/static/page.js"]
    assert not page.css("[onerror], [style], img[src=x], i, math [href]")
    assert all(node.attributes["href"].startswith(("/", "#", "http://school.test/")) for node in page.css("[href]"))


@pytest.mark.parametrize(
    ("path", "status", "said"),
    [
        ("/search?q=数列", 200, "找到"),
        ("/search?page=0", 422, "page"),
        ("/search?q=" + "长" * 1001, 200, "只搜索了前 1000 个字"),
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
    assert answer.headers["referrer-policy"] == "no-referrer"
