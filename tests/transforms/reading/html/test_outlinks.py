import random

import pytest

from kesou.transforms.reading.html.outlinks import MAX_LINKS, read_links
from kesou.transforms.reading.html.pagination import page_number
from kesou.transforms.reading.html.parsing import header_rules, parse_html

URL = "http://a.test/dir/"


def parse(html):
    return parse_html(html.encode(), URL)


@pytest.mark.parametrize(
    ("html", "links"),
    [
        (
            '<a href="x">更多</a><a href="x#1">二<b>次</b>函数</a><a href="#top">顶</a><a href=".">本页</a>',
            {"x": "二次函数"},
        ),
        (
            '<a href="x"><img alt="教案"></a><a href="y" title="等差数列教案">等差…</a>',
            {"x": "教案", "y": "等差数列教案"},
        ),
        ('<base href="sub/"><a href="x">甲</a><a href="y" rel="NoFollow">乙</a>', {"sub/x": "甲"}),
        ('<select><option value="2.html">第二页<option value="3">三</select>', {"2.html": "第二页"}),
        ("<td><p onclick=\"window.open('x.asp?id=1')\">课件</p>", {"x.asp?id=1": "课件"}),
        ("<a href=\"javascript:show('x.htm')\">甲</a>", {"x.htm": "甲"}),
        ("<script>menu.add('数学', 'sx.html'); go('half.asp?id=' + id)</script>", {"sx.html": ""}),
        ('<iframe src="x"></iframe><embed src="y.pdf"><embed src="z.swf">', {"x": "", "y.pdf": ""}),
    ],
)
def test_links(html, links):
    assert {link.target.removeprefix(URL): link.anchor for link in read_links(parse(html)).links()} == links


def test_links_past_the_limit_are_left():
    assert len(read_links(parse("".join(f'<a href="{n}">.</a>' for n in range(MAX_LINKS + 9)))).links()) == MAX_LINKS


@pytest.mark.parametrize(
    ("html", "forwards"),
    [
        ("<meta http-equiv=Refresh content=\"0; URL='x'\">正在跳转", True),
        ("<body onload=\"location.replace('x')\">", True),
        ("<script>function go() { location.href = 'x' } setTimeout(go, 9)</script>", True),
        ("<script>function logout() { location.href = 'x' }</script>你好", False),
        ("<script>if (phone) location.href = 'x'</script>" + "正文。" * 60, False),
        ('<meta http-equiv="refresh" content="60;url=x">短文', False),
    ],
)
def test_only_a_stub_forwards(html, forwards):
    assert parse(html).forwards_to == (f"{URL}x" if forwards else None)


@pytest.mark.parametrize(
    ("value", "applies"),
    [
        (b"none", True),
        (b"Kesou: noindex", True),
        (b"otherbot: nofollow, noindex", False),
        (b"max-image-preview: none", False),
    ],
)
def test_a_robots_header_may_be_for_another_robot(value, applies):
    assert ("noindex" in header_rules(b"X-Robots-Tag: %b\r\n" % value)) == applies


@pytest.mark.parametrize(
    ("html", "pagers"),
    [
        ('<a href="index_2.html">2</a><a href="index_2.html">下一页</a><a href="88.html">3</a>', ["index_2.html"]),
        ('<a href="?page=2">[2]</a><a href="?day=3">3</a>', ["?page=2"]),
        ('<a href="functions.html">下一页</a><a href="http://b.test/dir/2.html">下一页</a>', []),
        ('<script>createPageHTML(3, 0, "index", "html");</script>', ["index_1.html", "index_2.html"]),
        ("<script>createPageHTML('page_div', 3, 1, 'list', 'shtml', 50)</script>", ["list_2.shtml", "list_3.shtml"]),
        (
            '<script>var currentPage = 0; var countPage = 2; document.write("index"+"_"+nextPage+"."+"htm")</script>',
            ["index_1.htm"],
        ),
        (
            '<script>function go(p){location.href="l.asp?p="+p+"&c=1";}</script><a href="javascript:go(2)">下页</a>',
            ["l.asp?p=2&c=1"],
        ),
        (
            "<script type=text/xml><datastore><record>甲</record></datastore></script><script>var param_9={unitid:'9'};"
            "$('#9').jpage({totalRecord:5,perPage:1,proxyUrl:'proxy.jsp'})</script>",
            [f"proxy.jsp?startrecord={n}&endrecord={n + 2}&perpage=1&unitid=9" for n in (2, 5)],
        ),
    ],
    ids=["written", "numbers", "next chapter", "trs", "from one", "variables", "function", "jcms"],
)
def test_pagers(html, pagers):
    found = read_links(parse(html))
    assert [target.removeprefix(URL) for target in found.pagers] == pagers
    assert found.script_pager is None


@pytest.mark.parametrize(
    ("html", "code"),
    [
        ('<a href="#" onclick="load(2)">下一页</a>', "load(2)"),
        ("<a href=\"javascript:__doPostBack('gv','Page$2')\">2</a>", "javascript:__doPostBack('gv','Page$2')"),
        ("".join(f'<a href="javascript:;">{label}</a>' for label in (1, 2, "下一页")), "javascript:;"),
        ('<a href="javascript:void(0);">下一页&gt;&gt;</a>', None),
        ('<a href="javascript:showSlide(2)">2</a>', None),
    ],
)
def test_a_pager_without_an_address_is_reported(html, code):
    assert read_links(parse(html)).script_pager == code


@pytest.mark.parametrize(
    ("html", "attachments", "is_embedded"),
    [
        ('<a href="1.jpg">附件1</a><a href="2.jpg"><img src="s.jpg"></a><a href="3.rar">包</a>', "1.jpg 3.rar", False),
        ('<a href="get?id=1">教案.docx</a><a href="download.jsp?id=2">下载</a>', "get?id=1 download.jsp?id=2", False),
        ('<a href="web/viewer.html?file=../a.pdf">阅读</a>', "a.pdf", False),
        ('<iframe src="web/viewer.html?file=%2Fdir%2Fget%3Fid%3D1"></iframe>', "get?id=1", True),
        ('<div pdfsrc="a.pdf"></div><object data="get?id=1" type="application/pdf"></object>', "a.pdf get?id=1", True),
        ('<script>PDFObject.embed("get?id=1", "#box")</script>', "get?id=1", True),
    ],
)
def test_attachments(html, attachments, is_embedded):
    found = read_links(parse(html))
    assert [target.removeprefix(URL) for target in found.attachments] == attachments.split()
    assert found.embedded == (found.attachments if is_embedded else [])


def test_the_pages_of_one_article_share_an_address():
    generator = random.Random(1)
    forms = ["{}_{}.html", "{}-{}.shtml", "{}.html?page={}", "{}/{}/", "show.asp?id={}&Page={}"]
    for _ in range(200):
        form, (article, other), number = (
            generator.choice(forms),
            generator.sample(range(9999), 2),
            generator.randint(2, 99),
        )
        first, found = page_number(URL + form.format(article, number))
        assert found == number
        assert first == page_number(URL + form.format(article, 1))[0] != page_number(URL + form.format(other, 1))[0]
