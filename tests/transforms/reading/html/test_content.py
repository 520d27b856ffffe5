import random

import pytest

from kesou.transforms.reading.blocks import Blank, Block, Break, Cell, Formula, Picture, Run, Style
from kesou.transforms.reading.document import Source, picture_name
from kesou.transforms.reading.extract import read_document
from kesou.transforms.reading.html.web_page import read_web_page

LESSON = "<p>等差数列从第二项起，每一项与它的前一项的差都等于同一个常数，这个常数叫做公差。</p>"


def blocks(markup, url="http://a.test/1.html"):
    return read_web_page(Source(f"<body>{markup}".encode(), "text/html", url, b"", "crawl")).blocks()


def picture(name, width=0, height=0):
    return Picture(picture_name(f"http://a.test/{name}".encode()), width, height, address=f"http://a.test/{name}")


@pytest.mark.parametrize(
    ("markup", "pieces"),
    [
        ("<u>学而</u><u>时习</u>", [Run("学而时习", Style.UNDERLINE)]),
        ("<b>学<i>而</i></b>", [Run("学", Style.BOLD), Run("而", Style.BOLD | Style.ITALIC)]),
        ('<span style="text-emphasis: dot">之</span>', [Run("之", Style.DOTS)]),
        ('<span style="font-emphasize:dot;mso-bidi-font-weight:bold">之</span>', [Run("之", Style.DOTS)]),
        ('<span style="text-decoration: underline wavy">习</span>', [Run("习", Style.UNDERLINE | Style.WAVY)]),
        ("<u>&nbsp;&nbsp;</u><u><span>\u3000\u3000</span></u>", [Blank(3)]),
        ("<sup>-3</sup>", [Run("-3", Style.SUPERSCRIPT)]),
        ('<span style="vertical-align:sub">2</span>', [Run("2", Style.SUBSCRIPT)]),
        ("<math><mi>x</mi></math>1", [Formula("x"), "1"]),
        (r"<b>设\(x\)为</b>", [Run("设", Style.BOLD), Formula("x"), Run("为", Style.BOLD)]),
        ("$a<em>+</em>b<sup>2</sup>$", [Formula("a+b^2")]),
        ('<img src="f.png" style="width:150pt" height=200>', [picture("f.png", 150, 150)]),
    ],
)
def test_a_sentence_keeps_its_marks(markup, pieces):
    last = pieces.pop() if isinstance(pieces[-1], str) else ""
    assert blocks(f"<p>加点\n 之字{markup}的意思是什么？") == [Block(("加点之字", *pieces, f"{last}的意思是什么？"))]


def test_a_table_keeps_its_spans_and_what_its_cells_hold():
    table = """<table><tr><td rowspan=2>甲<td colspan=2><p>乙<p><u>丙</u><tr><td>$x$<td><img src=c.png></table>"""
    assert [block.cells for block in blocks(LESSON + table + LESSON)[1:3]] == [
        (Cell(("甲",), 1, 2), Cell(("乙", Break(), Run("丙", Style.UNDERLINE)), 2, 1)),
        (Cell((), 1, 0), Cell((Formula("x"),)), Cell((picture("c.png"),))),
    ]


def test_a_table_does_not_go_on_from_the_one_above():
    table = "<table><thead><tr><th>甲<th>乙<tbody><tr><td>1<td>2</table>"
    assert [block.opens_table for block in blocks(LESSON + table * 2 + LESSON)[1:5]] == [False, False, True, False]


def test_figures_stand_in_their_places_and_the_sites_do_not():
    article = f"{LESSON}<p><img src=a.png><img src=dot.png width=9>{LESSON}<p align=center>图1<p><img src=b.png>"
    found = blocks(f"<div><img src=top.png></div><article>{article}</article><div><img src=foot.png></div>")
    assert [block.pictures or block.align for block in found] == [
        "left",
        [picture("a.png")],
        "left",
        "center",
        [picture("b.png")],
    ]


def test_an_address_with_an_id_number_is_not_kept():
    (figure,) = blocks(f'{LESSON}<img src="/p/110101200801010012.jpg">{LESSON}')[1].pictures
    assert figure.address == ""


@pytest.mark.parametrize(
    "markup",
    [
        '<meta name="robots" content="noindex">',
        "<script>location.href='http://a.test/'</script>",
        "<title>页面不存在</title>",
        "".join(f'<li><a href="http://a.test/{n}">我校举行第{n}届教学开放日活动</a>' for n in range(9)),
    ],
)
def test_a_page_from_a_folder_is_a_document_whatever_it_would_be_on_a_site(markup):
    on_site, own = (
        read_document(f"{markup}<p>听写".encode(), "text/html", f"{at}/a.html") for at in ("http://b", "file://")
    )
    assert on_site.state
    assert (own.state, own.forwards_to, own.text[-2:]) == (None, None, "听写")


def test_markdown_and_plain_text_are_typed():
    def read(text, name):
        return read_document(text.encode(), "", f"http://a.test/{name}").blocks()

    assert read("求**“和”**与 $a_1$\n\n![](f.png)", "1.md") == [
        Block(("求", Run("“和”", Style.BOLD), "与 ", Formula("a_1"))),
        Block.of_picture(picture("f.png")),
    ]
    assert read("求 x^2 与 $a_1$\n甲\t乙", "1.txt") == [
        Block(("求 x", Run("2", Style.SUPERSCRIPT), " 与 ", Formula("a_1"))),
        Block.of_cells([Cell(("甲",)), Cell(("乙",))]),
    ]


def test_marks_change_no_text():
    draw = random.Random(0)
    words = ["数列", "，", " ", "\n  ", "\u200b", "a", "$", "x^2", "\\(", "\\)", "<br>", "<p>"]
    for _ in range(300):
        pieces = draw.choices(words, k=14)
        marked = (f"<b>{piece}</b>" if "<" not in piece and draw.random() < 0.4 else piece for piece in pieces)
        plain, bold = ([block.text for block in blocks(LESSON + "<p>" + "".join(each))] for each in (pieces, marked))
        assert plain == bold, pieces


def test_any_markup_gives_blocks_that_spell_its_text():
    draw = random.Random(1)
    tags = "table /table tr td p div /div h2 b u /u sup /sup br /a pre /pre code"
    pieces = [f"<{tag}>" for tag in tags.split()] + [
        "<td rowspan=2>",
        "<td colspan=2>",
        "<p align=center>",
        "<a href=1>",
    ]
    pieces += [
        "<img src=a.png>",
        "<img src=a.png class=formula>",
        "<math><mi>x</mi></math>",
        "&nbsp;&nbsp;",
        "&#xe600;",
    ]
    pieces += ["$", "$$", r"\(", r"\)", r"\def\a{b}", r"\a", "x^2", "甲。", "乙，"]
    for _ in range(600):
        markup = LESSON + "".join(draw.choices(pieces, k=draw.randint(3, 30)))
        document = read_web_page(Source(markup.encode(), "text/html", "file:///1.html", b"", "crawl"))
        assert "\n".join(block.text for block in document.blocks() if block.text) == document.text, markup
        assert not set(document.text) & set("\ufdd0\ufdd1\ufffc\ue600"), markup
