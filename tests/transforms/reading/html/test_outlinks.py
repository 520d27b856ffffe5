import pytest

from kesou.transforms.reading.html.outlinks import MAX_LINKS, read_links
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
