from kesou.transforms.join.articles import Page, find_articles
from support.sample_files import pdf_file
from support.school import sql
from support.workspaces import build, lesson, store

SITE = "http://a.example/"
TEXTS = ["先演示丹德林双球，说明截线是椭圆。", "再引入准线，比较点到焦点的距离。", "最后推导焦半径公式，并做练习。"]


def articles(**titles):
    urls = [f"{SITE}{name}.html" for name in titles]
    found = find_articles({url: Page(title, urls) for url, title in zip(urls, titles.values(), strict=True)})
    return [[url.removeprefix(SITE).removesuffix(".html") for url in article] for article in found]


def test_pages_join_in_order_and_other_articles_stay_apart():
    assert articles(a_8_10="椭圆(10)", a_8_2="椭圆(2)", a_8="椭圆") == [["a_8", "a_8_2", "a_8_10"]]
    assert articles(a8="椭圆(1)", a9="椭圆(2)") == []
    assert articles(a_8="椭圆", a_9="椭圆") == []
    assert articles(a_1="椭圆", a_2="椭圆的性质") == []


def test_a_joined_article_follows_edits_and_denials_of_its_pages(tmp_path):
    urls = [f"{SITE}88{suffix}.html" for suffix in ("", "_2", "_3")]
    pager = [(url, str(number)) for number, url in enumerate(urls, 1)]

    def library(*overrides):
        build(tmp_path, *overrides)
        return sql(tmp_path, "SELECT url, text FROM pages WHERE state = 'indexed'")

    store(tmp_path, {url: lesson("圆锥曲线", text, pager) for url, text in zip(urls, TEXTS, strict=True)})
    assert library() == [(urls[0], "\n".join(TEXTS))]
    store(tmp_path, {urls[1]: lesson("圆锥曲线", "改为讨论离心率。", pager)})
    assert library() == [(urls[0], f"{TEXTS[0]}\n改为讨论离心率。\n{TEXTS[2]}")]
    assert library(f'crawl.deny=["{urls[1]}"]') == [(urls[0], f"{TEXTS[0]}\n{TEXTS[2]}")]


def test_a_viewer_is_the_result_until_its_file_is_fetched(tmp_path):
    query = "SELECT url, title FROM pages WHERE state = 'indexed'"
    store(tmp_path, {f"{SITE}1.htm": '<title>复习提纲</title><h1>复习提纲</h1><embed src="final-draft.pdf">'})
    build(tmp_path)
    assert sql(tmp_path, query) == [(f"{SITE}1.htm", "复习提纲")]
    store(tmp_path, {f"{SITE}final-draft.pdf": ("application/pdf", pdf_file((TEXTS[0], 50, 700, 12)))})
    build(tmp_path)
    assert sql(tmp_path, query) == [(f"{SITE}final-draft.pdf", "复习提纲")]
