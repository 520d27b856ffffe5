import html
import random
from datetime import date

import pyarrow as pa
import pytest

from kesou.storage.raw import page_row
from kesou.storage.schemas import RAW
from kesou.transforms.extract.documents import extract
from kesou.transforms.reading.extract import read_document

URL = "http://school.test/math/12.html"
PARAGRAPHS = [
    "等差数列从第二项起，每一项与它的前一项的差都等于同一个常数，这个常数叫做公差。",
    "把首项与末项相加，再乘以项数的一半，就得到前若干项的和，这种方法叫做倒序相加。",
    "课堂上先让学生计算一到一百的和，再引导他们把方法推广到一般的情形。",
]
LESSON = "".join(f"<p>{paragraph}</p>" for paragraph in PARAGRAPHS)
MENU = "".join(f'<li><a href="/c{n}/">栏目{n}</a></li>' for n in range(12))
HEADLINES = "".join(
    f'<li><a href="/n/{n}.html">我校举行第{n}届教学开放日活动</a> 2024-01-0{n}</li>' for n in range(1, 9)
)
FOOTER = "<div>版权所有：青山中学，地址：青山路一号。京ICP备0000号</div>"


def read(markup, url=URL, origin="crawl", headers=b""):
    return read_document(markup.encode(), "text/html; charset=utf-8", url, headers, origin)


def on_site(content, title="数列求和_数学组_青山中学", **options):
    """In a template with no telling class names."""
    return read(f"<html><title>{title}</title><ul>{MENU}</ul><div>{content}</div>{FOOTER}</html>", **options)


def test_main_text_without_menus_sidebars_and_comments():
    comments = '<div class="comment-list">' + "<p>写得真好，谢谢老师分享，我已经收藏了。</p>" * 9 + "</div>"
    document = on_site(
        "<h1>数列求和</h1><div>作者：数学组 发布时间：2024年3月5日 点击：12</div>"
        f"<div>{LESSON}<h2>小结</h2>{LESSON}<p>上一篇：<a href=/11.html>数列的概念</a></p></div>"
        f"<ul>{HEADLINES}</ul>{comments}"
    )
    assert document.text.split("\n") == [*PARAGRAPHS, "小结", *PARAGRAPHS]
    assert (document.title, document.headings, document.state) == ("数列求和", ["小结"], None)
    assert (document.published, document.author) == (date(2024, 3, 5), "数学组")
    assert len(document.links) == 21


def test_a_wrapper_named_like_boilerplate_keeps_its_lesson():
    assert PARAGRAPHS[1] in on_site(f'<div class="sidebar-layout">{LESSON}</div>').text


def test_a_lesson_of_formulas_tables_and_code_is_kept_whole():
    rows = "".join(f"<tr><td>{n}</td><td>{n * n}</td></tr>" for n in range(30))
    code = "<pre><code><span>echo</span> $$ $$\nsed 's/\\(a\\)//'</code></pre>"
    text = on_site(f"<h1>数列求和</h1><div>{LESSON}</div><table>{rows}</table>{code}<p>$$S_n=n^2$$</p>").text
    assert text.endswith("29\t841\necho $$ $$\nsed 's/\\(a\\)//'\n$S_n=n^2$")
    assert PARAGRAPHS[0] in text


def test_line_numbers_go_and_numbers_that_are_output_stay():
    listing = "<table><tr><td><pre>1<br>2</pre></td><td><pre>a = 1<br>print(a)</pre></td></tr></table><pre>1</pre>"
    assert f"{PARAGRAPHS[-1]}\na = 1\nprint(a)\n1\n" in on_site(LESSON + listing + LESSON).text


def test_a_closed_tab_is_part_of_the_lesson():
    assert "第二种方法是配对。" in on_site(f"{LESSON}<div hidden>第二种方法是配对。</div>{LESSON}").text


def test_hidden_answers_stay_and_hidden_watermarks_go():
    text = on_site(
        f'{LESSON}<p>求<span style="display:none">某某网</span>公差。</p><div hidden>【答案】公差是二。</div>'
    ).text
    assert text.endswith("求公差。\n【答案】公差是二。")


MATHML = "<msup><mi>x</mi><mn>2</mn></msup>"


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("二<b>次</b>函数", "二次函数"),
        ("二次\n  函数 <i>a</i> <i>b</i>", "二次函数 a b"),
        ("10<sup>3</sup>", "10^3"),
        ("10<sup>-3</sup>a<sub>n</sub>", "10^{-3}a_n"),
        ('<a href="/x">10<sup>3</sup></a>', "10^3"),
        ("10³", "10³"),
        ("定理<sup>[1]</sup>", "定理[1]"),
        (
            f'<span class="katex"><span class="katex-mathml"><math><semantics>{MATHML}<annotation '
            'encoding="application/x-tex">x^2</annotation></semantics></math></span>'
            '<span class="katex-html">x2</span></span>',
            "$x^2$",
        ),
        ('<span class="katex"><span class="katex-html">10<span class="msupsub">3</span></span></span>', "$10^{3}$"),
        (
            '<span class="MathJax_Preview">x2</span><span class="MathJax">x2</span>'
            '<script type="math/tex">x^2</script>',
            "$x^2$",
        ),
        (
            f"<mjx-container><mjx-math>x2</mjx-math><mjx-assistive-mml><math>{MATHML}</math></mjx-assistive-mml></mjx-container>",
            "$x^{2}$",
        ),
        ('<mjx-container><mjx-math data-latex="x^2">x2</mjx-math></mjx-container>', "$x^2$"),
        (
            '<mjx-container><svg><g data-mml-node="msup"><g><use data-c="1D465"/></g><g><use data-c="32"/></g>'
            "</g></svg></mjx-container>",
            "$x^{2}$",
        ),
        ("<math><mfrac><mn>1</mn><msqrt><mi>x</mi></msqrt></mfrac></math>", "$\\frac{1}{\\sqrt{x}}$"),
        (f'<span><span style="display:none"><math>{MATHML}</math></span><img src=a.svg alt="x^2"></span>', "$x^2$"),
        ('<img src="a.png" alt="\\frac{1}{2}">', "$\\frac{1}{2}$"),
        ('<img src="/equation?tex=a%2Bb">', "$a+b$"),
        ("\\(a&lt;b\\)和\\[c\\]", "$a<b$和$c$"),
        ("$a$$b$$c$", "$a$$b$$c$"),
        ("$$a\\\\[2pt]<br>b$$", "$a\\\\[2pt] b$"),
    ],
)
def test_inline_markup_and_formulas_come_out_once(markup, text):
    assert on_site(f"{LESSON}<p>已知{markup}，求值。</p>").text.split("\n")[-1] == f"已知{text}，求值。"


@pytest.mark.parametrize(
    ("stated", "shown", "title"),
    [
        ("数列求和 - 高中数学 - 青山中学", "", "数列求和"),
        ("青山中学-数列求和", "", "数列求和"),
        ("数列 - 求和 | 小站", "<h1>数列 - 求和</h1>", "数列 - 求和"),
        ("集合 | 一位数学老师的随笔", "<h1>一位数学老师的随笔</h1><h2>集合</h2>", "集合"),
        ("青山中学", "<h1>青山中学</h1><h2>数列求和</h2>", "数列求和"),
        ("", "<h1>数列求和</h1>", "数列求和"),
        ("青山市教育局 教学资源 数列求和", "<div>数列求和</div>", "数列求和"),
        ("青山数学资源网", "<table><tr><td><font size=4>数列求和</font></table>", "数列求和"),
        ("青山中学", "<table><tr><td align=center>数列求和</table>", "数列求和"),
        ("选修2-1第3-4节", "", "选修2-1第3-4节"),
        ("K-均值与数列a_n", "", "K-均值与数列a_n"),
    ],
)
def test_titles_lose_the_sites_name(stated, shown, title):
    assert on_site(shown + LESSON, stated).title == title


def test_media_with_their_captions():
    document = on_site(
        f'{LESSON}<figure><img src="data:," data-src="a.png"><figcaption>钢管堆</figcaption></figure>'
        '<img src="dot.gif" width="16"><img src="b.png" alt="b.png"><p>图2 倒序相加</p>'
        f'<video title="微课"><source src="/v.mp4">不支持</video><audio src="/s.mp3"></audio>{LESSON}'
    )
    assert [(m.type, m.url.removeprefix("http://school.test"), m.caption) for m in document.media] == [
        ("image", "/math/a.png", "钢管堆"),
        ("image", "/math/b.png", "图2 倒序相加"),
        ("video", "/v.mp4", "微课"),
        ("audio", "/s.mp3", ""),
    ]


def test_a_breadcrumb_is_kept():
    document = on_site(f'<p><a href="/">首页</a> > 苏教版 > 高二 > 教案</p><h1>数列求和</h1>{LESSON}')
    assert document.breadcrumb == "首页 > 苏教版 > 高二 > 教案"


EXCERPTS = "".join(f'<article><h2><a href="/p/{n}">第{n}讲</a></h2>{LESSON}</article>' for n in range(4))


@pytest.mark.parametrize("origin", ["crawl", "import"])
@pytest.mark.parametrize(
    ("content", "path"),
    [
        (f"<ul>{HEADLINES}</ul>", "news.asp?id=2"),
        (EXCERPTS, "page/2/"),
        (EXCERPTS, "blog"),
        ('<h1>数列</h1><a href="/p/1">求和</a>', "tags/数列/"),
        ('<p>2031年5月</p><a href="?m=6">下个月</a>', "calendar?m=5"),
    ],
    ids=["news", "paged", "excerpts", "tag", "calendar"],
)
def test_list_pages_give_only_their_links(content, path, origin):
    document = on_site(content, url=f"http://school.test/{path}", origin=origin)
    assert document.state == "list_page"
    assert document.links


@pytest.mark.parametrize(
    "content",
    [
        "",
        "<h1>数列求和</h1>",
        f"<h1>数列求和</h1><p>见附件。</p><a href=a.doc>附件</a><ul>{HEADLINES}</ul>",
        f"<h1>数列求和</h1><img src=scan.jpg><ul>{HEADLINES}</ul>",
        "<h1>数列求和</h1><p>$\\sum_{k=1}^n k=\\frac{n(n+1)}2$</p>",
        "<h1>数列求和</h1><p>若文件不存在，程序就新建一个。</p>",
    ],
    ids=range(6),
)
def test_a_titled_page_is_never_excluded_for_being_short(content):
    assert on_site(content).state is None


@pytest.mark.parametrize("origin", ["crawl", "import"])
def test_pages_that_are_not_documents(origin):
    assert read('<html><p>页面不存在</p><a href="more/">返回</a>', origin=origin).state == "error_page"
    assert on_site("<p>对不起，您访问的页面不存在或已被删除。</p>", "青山中学", origin=origin).state == "error_page"
    stub = read('<script>location.href="/web/index.jsp"</script>', origin=origin)
    assert (stub.state, stub.forwards_to) == ("redirect", "http://school.test/web/index.jsp")
    assert read(f'<meta name="robots" content="noindex">{LESSON}', origin=origin).state == "noindex"
    assert read(LESSON, origin=origin, headers=b"X-Robots-Tag: noindex\r\n").state == "noindex"
    assert read('<title>青山中学</title><frameset><frame src="a.html"></frameset>', origin=origin).state == "list_page"
    assert read("<html></html>", origin=origin).state == "empty"


def test_a_short_article_under_a_categorys_address_is_no_list():
    content = "<h1>数列求和</h1><p>作者：数学组</p><p>见视频。</p>"
    assert on_site(content, url="http://school.test/category/math/sum/").state is None


def test_a_crawled_error_page_needs_no_link():
    assert read("<title>404 Not Found</title><h1>Not Found</h1>").state == "error_page"


def test_an_article_with_a_slow_refresh_is_kept():
    assert read(f'<meta http-equiv="refresh" content="60;url=/">{LESSON}').state is None


def test_imported_text_survives_whole():
    generator = random.Random(3)
    pieces = ["页面不存在", "404", "1" * 18, "$\\frac{a}{b}$", "a<b>c", "版权所有", "上一篇", "数列。", "&amp;", "10³"]
    for _ in range(100):
        text = "\n".join(generator.choices(pieces, k=generator.randint(1, 6)))
        title = generator.choice(["", "标签", "找不到网页 - 怎么办"])
        document = read(f"<html><title>{title}</title><body><p>{html.escape(text)}</p>", origin="import")
        assert (document.state, document.title, document.text) == (None, title, text)


@pytest.mark.parametrize(
    "number", ["11010120080101{:04}", "1380000{:04}", "138-0000-{:04}", "110101********{:04}"], ids=range(4)
)
def test_a_list_of_people_keeps_no_text(number):
    rows = "".join(
        f"<tr><td>{n}</td><td>{name}某</td><td>{number.format(n)}</td></tr>" for n, name in enumerate("赵钱孙李周")
    )
    document = on_site(f'<h2>赵某等</h2><p>作者：赵某</p><img src=a.png alt="赵某"><table>{rows}</table>', "新生名单")
    assert (document.state, document.title) == ("personal_data", "新生名单")
    assert (document.text, document.headings, document.media, document.author) == ("", [], [], None)


def test_big_numbers_and_a_contact_are_no_list_of_people():
    sums = "".join(f"<p>用科学记数法表示 1{n}000000000。</p>" for n in range(3, 10))
    assert on_site(f"{sums}<p>联系人：李老师 13800000000</p>").state is None


def test_markup_that_would_multiply_in_the_parser_is_read():
    markup = "<p>" + "".join(f"<b id={n}>" for n in range(5000)) + "<p>x" * 20_000
    pages = [
        page_row(f"http://a.example/{n}", "text/html", page.encode())
        for n, page in enumerate([LESSON, markup, LESSON * 50])
    ]
    assert extract(pa.Table.from_pylist(pages, RAW))["text"].to_pylist()[1] == "\n".join("x" * 20_000)


@pytest.mark.parametrize("tags", ["<div><font>", "<span>"])
def test_deep_nesting_keeps_the_text(tags):
    ending = "<p>共有10<sup>3</sup>项。<script>count()</script><a href=/2>数列</a>"
    document = read(tags * 3000 + LESSON + ending)
    assert (document.text.split("\n"), document.links[0].anchor) == ([*PARAGRAPHS, "共有10^3项。数列"], "数列")


def test_blocks_keep_headings_and_the_cells_of_rows():
    table = "<table><tr><td></td><td><p>甲</p></td><td><p>乙</p><p>班</p></td></tr><tr><td>均值<td><td>85</table>"
    document = on_site(f"{LESSON}<h2>统计</h2>{table}{LESSON}")
    blocks = [(block.type, block.text) for block in document.blocks()]
    assert blocks[3:6] == [("heading", "统计"), ("row", "\t甲\t乙 班"), ("row", "均值\t\t85")]
    markdown = read_document("# 统计\n\n|甲|乙|\n|-|-|\n|1|2|\n\n求和。".encode(), "text/markdown", URL)
    assert [span.type for span in markdown.spans] == ["heading", "row", "paragraph"]
    text = read_document("成绩如下\n甲\t乙".encode(), "text/plain", "http://a.test/1.txt")
    assert [span.type for span in text.spans] == ["paragraph", "row"]


def test_a_table_that_lays_out_the_page_is_no_row():
    text = on_site(f"<table><tr><td>教学过程</td><td>{LESSON * 2}</td></tr></table>").text
    assert text.endswith("\n".join(PARAGRAPHS * 2))


@pytest.mark.parametrize(
    ("stated", "headline"),
    [
        ("青山市教育科学研究院", "<table><tr><td><b>{}</b><tr><td>发布时间：2023-10-09 浏览次数：12</table>"),
        ("栏目3-青山中学", "<h2>栏目3</h2><div>{}</div><div>作者：数学组 2023-10-09</div>"),
        ("青山中学", '<div><b>教研动态</b></div><div><span style="font-size:18pt">{}</span></div>'),
        ("文章详情", "<h1>{}</h1>"),
    ],
)
def test_a_headline_that_only_the_page_shows(stated, headline):
    assert on_site(headline.format("数列求和研讨会发言") + LESSON, stated).title == "数列求和研讨会发言"


def test_a_dated_post_of_links_is_no_list():
    links = "".join(f'<p><a href="http://b.test/{n}">数列求和的第{n}个参考网站</a></p>' for n in range(20))
    byline = '<p>发表于 2024-03-05 | <a href="/c/">数学学习资料与网站</a></p>'
    document = on_site(f"<h1>数列求和</h1>{byline}<div class=post-content>{links}</div>")
    assert (document.state, document.text.count("参考网站")) == (None, 20)


def test_related_posts_never_take_the_place_of_a_short_one():
    related = f'<div class="relatedPosts">{LESSON * 9}</div>'
    assert on_site(f"<h1>数列求和</h1><div class=post-content><p>配对即可。</div>{related}").text == "配对即可。"


@pytest.mark.parametrize(
    "markup",
    [
        "<script>alert('该文章不存在或未通过审核！');location.href='/'</script>",
        '<title>信息提示</title><meta http-equiv="refresh" content="2;url=/"><b>此信息不存在</b>',
        "<title>提示信息</title><p>您当前ip并非校内地址，该信息仅允许校内地址访问",
    ],
)
def test_a_systems_message_is_no_document_and_no_redirect(markup):
    assert (read(markup).state, read(markup).forwards_to) == ("error_page", None)


def test_a_sentence_beside_a_list_of_links_stays():
    section = f"<div><p>以下各课都用到倒序相加。</p><ul>{HEADLINES.replace(' 2024-01-0', '')}</ul></div>"
    text = on_site(f"<h1>数列求和</h1><div>{LESSON * 3}{section}{LESSON * 3}</div>").text
    assert ("以下各课都用到倒序相加。" in text, "开放日" in text) == (True, False)


@pytest.mark.parametrize(
    ("code", "is_unread"),
    [("Pager({size: 9})", True), ("createPageHTML(n, 0)", True), ('createPageHTML(1, 0, "index", "html")', False)],
)
def test_a_list_says_that_its_script_writes_a_pager_which_cannot_be_read(code, is_unread):
    document = on_site(f"<ul>{HEADLINES}</ul><script>{code}</script>", url="http://school.test/list.htm")
    assert (document.state, document.script_pager is not None) == ("list_page", is_unread)


@pytest.mark.parametrize(
    "player",
    [
        '<object classid="clsid:CA8A9780"><param name="SRC" value="/a.pdf"></object>',
        '<iframe data-src="/pdfjs/web/viewer.jsp?file=../../a.pdf"></iframe>',
        '<div id="shown"></div><script>var file = "/a.pdf"; show(file)</script>',
        '<a class="media" href="/a.pdf"></a>',
    ],
)
def test_a_file_that_no_link_names_is_shown_by_its_page(player):
    assert on_site(f"<h1>数列求和</h1>{player}").embedded == ["http://school.test/a.pdf"]


@pytest.mark.parametrize("last", ["详见{}一文。", "下节课我们学习等比数列，它与{}有许多相似之处，请同学们预习。"])
@pytest.mark.parametrize(
    "wrapper", ["<div>{}</div>", "<blockquote>{}</blockquote>", "<section><div>{}</div></section>"]
)
def test_an_articles_paragraphs_around_a_long_nested_block_are_kept(last, wrapper):
    linked = last.format('<a href="/1.html">等差数列</a>')
    text = on_site(f"<div><p>先看例子。</p>{wrapper.format(LESSON * 9)}<p>{linked}</p></div>").text
    assert text.split("\n") == ["先看例子。", *PARAGRAPHS * 9, last.format("等差数列")]
