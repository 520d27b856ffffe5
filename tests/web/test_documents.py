"""Places, problems and the stored view, on real files."""

import io
import random
import re
from urllib.parse import urlsplit

import msgspec
from PIL import Image
from selectolax.lexbor import LexborHTMLParser

from kesou.search.results import Hit, StoredPage, StoredPassage, StoredRange
from kesou.transforms.reading.blocks import Block, Cell, Formula, Picture, Run, Space, Style, Tab
from kesou.transforms.reading.document import Document
from kesou.web.layout import Layout
from kesou.web.links import place_name
from support.library import publish
from support.served import follow, read, served, texts
from support.teachers_drive import FIGURE, INSET, SHARED


def opened(client, query):
    link = read(client, f"/search?{query}").css_first(".place")
    page = read(client, link.attributes["href"])
    assert page.css(f"#{urlsplit(link.attributes['href']).fragment} + .current")
    return link.text(), page


def test_a_result_opens_at_its_problem_with_only_that_marked_and_a_way_back(drive):
    place, page = opened(drive, "q=圆柱 侧面积&sort=date&filetype=doc")
    assert place == "第3题"
    assert texts(page, ".current")[0].startswith("3．") and texts(page, ".current")[-1].endswith("比较")
    assert len(page.css(".current mark")) == len(page.css("mark")) > 1
    assert texts(page, ".contents [aria-current]") == ["3"]
    answer = next(link for link in page.css(".tools a") if link.text() == "答案")
    assert texts(page, f"{answer.attributes['href']} + *") == ["3．【解析】比较"]
    back = follow(drive, page, ".back", "返回")
    assert (texts(back, ".sorts [aria-current]"), texts(back, ".chosen a")) == (["最新"], ["DOC ×"])


def test_a_result_opens_at_its_slide_which_has_its_own_picture(drive):
    place, page = opened(drive, "q=割线")
    assert (place, texts(page, ".turn")[1]) == ("第2张幻灯片", "第2张幻灯片")
    assert len(page.css(".current img")) == 1
    for query, pictures in (("变化率", 0), ("割线", 1), ("增减", 0)):
        assert len(read(drive, f"/search?q={query}&unit=passage").css_first(".stem").css("img")) == pictures


def test_places_have_the_names_that_teachers_use():
    def name(filetype, kind, label=None, page=None):
        place = {"passage_type": kind, "passage_label": label, "passage_page": page}
        return place_name(Hit(url="", title="", site="", snippet="", score=0, filetype=filetype, **place))

    assert [name("pdf", "problem", "12", 3), name("doc", "problem", "例2")] == ["第12题", "例2"]
    assert [name("pdf", "page", "3", 3), name("xlsx", "section", None, 2)] == ["第3页", "第2张工作表"]
    assert [name("html", "section", "2.1"), name("html", "section")] == ["第2.1节", ""]


def test_the_stored_view_keeps_the_document_s_shape_and_counts_what_is_unread(drive):
    page = opened(drive, "q=二面角")[1]
    assert "一、选择题" in texts(page, ".text h3")
    assert texts(page, ".options > span") == ["A．π", "B．2π", "C．3π", "D．4π"]
    assert [texts(row, "td") for row in page.css("tr")] == [["圆柱", "甲", "乙"], ["半径", "1", "2"]]
    assert texts(page, "mfrac > *") == ["1", "2"]
    figure, inset, drawing = (drive.get(image.attributes["src"]) for image in page.css(".text img"))
    assert (figure.content, inset.content, drawing.headers["location"]) == (FIGURE, INSET, "/static/drawing.svg")
    assert page.css(".current figure img") and len(page.css("p .inset img")) == 2
    assert not page.css(".unread")  # the formula that was not read is shown by its preview
    assert "2 处未能识别成文字（图 1 处，公式 1 处）" in texts(page, ".hint")[0]
    assert texts(read(drive, "/search?q=二面角"), ".gaps") == ["2 处未识别"]


def test_each_notation_of_a_web_page_is_drawn(drive):
    text = read(drive, "/stored?url=http://down.test/notation").css_first(".text")
    assert text.css("msqrt") and text.css("mfrac") and {"ℝ", "2005"} <= set(texts(text, "math"))
    assert not set(text.text()) & set("$`\\")


def test_a_problem_is_shown_whole_with_its_answer_folded_away(drive):
    card = follow(drive, read(drive, "/search?q=二面角"), ".units a", "题目").css_first(".problem")
    assert texts(card, ".stem") == ["2．如图，三棱锥的三条侧棱两两垂直，求二面角的余弦值。"]
    assert drive.get(card.css_first(".stem img").attributes["src"]).content == FIGURE
    assert texts(card, ".answer:not([open]) .text") == ["2．【解析】建系"]
    assert texts(card, ".from") == ["单元 测试#1 第2题"]
    assert card.css(".download")


def test_a_problem_of_two_papers_shows_once_and_leads_to_both(drive):
    page = read(drive, "/search?q=外接球&unit=problem")
    assert len(page.css(".problem")) == 1
    assert sorted(text[-3:] for text in texts(page, ".from, .copies a")) == ["第2题", "第4题"]
    assert SHARED in texts(follow(drive, page, ".copies a", "第"), ".current")[0]
    assert texts(follow(drive, read(drive, "/"), ".total a", "7 道题目"), ".summary b") == ["7"]


def test_similar_problems_come_from_any_paper(drive):
    page = follow(drive, read(drive, "/search?q=底面半径&unit=problem"), ".actions a", "相似题")
    assert "底面半径" in texts(page, ".own")[0]
    assert "圆锥的母线长为 5" in texts(page, ".hits .stem")[0]
    read(drive, "/similar?url=http://down.test/notation&passage=9", 404)


def test_the_api_gives_passages_and_problems(drive):
    [hit] = drive.get("/api/search?q=二面角&unit=problem").json()["hits"]
    assert (hit["passage_label"], hit["answer"]) == ("2", "2．【解析】建系")
    assert drive.get("/api/search?q=二面角").json()["hits"][0]["passage"] == hit["passage"]
    assert drive.get("/api/search?q=侧面积&unit=passage").json()["total"] == 3
    similar = drive.get("/api/similar", params={"url": hit["url"], "passage": hit["passage"] - 1}).json()
    assert "母线长为 5" in similar["hits"][0]["text"]


def test_a_scanned_problem_offers_its_own_page_and_not_the_next(tmp_path):
    blocks = [
        block
        for page, shape in enumerate(["圆锥", "圆柱", "棱台"], 1)
        for block in (
            Block.of_picture(Picture(f"scan{page}"), page),
            Block(f"{page}．如图，求{shape}的体积。", page=page),
        )
    ]
    publish(tmp_path, [{"blocks": blocks, "filetype": "pdf"}])
    with served(tmp_path) as client:
        card = read(client, "/search?q=圆柱&unit=problem").css_first(".problem")
    assert [image.attributes["src"][-5:] for image in card.css("img")] == ["scan2"]
    assert card.css(".scan:not([open]) img")


def drawn(blocks, marks=(), ranges=None):
    document = Document()
    document.set_blocks(blocks)
    layout = Layout(StoredPage(url="u", title="", site="", text=document.text, shape=document.shape), marks)
    parts = tuple(StoredRange("body", *place) for place in ranges or [(0, len(document.text))])
    passage = msgspec.convert(
        {"id": "", "number": 1, "type": "problem", "ranges": parts}
        | dict.fromkeys(("label", "page", "course", "chapter")),
        StoredPassage,
    )
    return document.text, LexborHTMLParser("".join(each.html for each in layout.of_passage(passage, "body")))


def test_the_layout_loses_and_repeats_no_text_and_no_picture_and_marks_the_right_text():
    chance = random.Random(3)
    pieces = ["A．", "B．", "C.", "(A)", "(B)", "甲", "<b>", "$", Run("A", Style.ITALIC), Run("甲乙", Style.WAVY)]
    pieces += [Tab(), Space(), Formula("1"), Picture("word", is_word=True), Picture("figure")]
    for _ in range(300):
        lines = [(*chance.choices(pieces, k=5), "。") for _ in range(4)]
        blocks = [
            chance.choice([Block(line), Block.of_cells([Cell(line), Cell(line)]), Block.of_picture(Picture("own"))])
            for line in lines
        ]
        marks = tuple(found.span() for found in re.finditer("甲", drawn(blocks)[0]))
        text, page = drawn(blocks, marks)
        names = [image.attributes["src"].rpartition("=")[2] for image in page.css("img")]
        assert names == [picture.name for block in blocks for picture in block.pictures]
        assert "".join(page.text().split()) == "".join(text.replace("⟦图⟧", "").replace("$1$", "1").split())
        assert texts(page, "mark") == ["甲"] * len(marks)


def test_a_cloze_question_s_options_stand_in_a_row_after_its_number():
    page = drawn([Block(("43. A. drop", Tab(), "B. make C. carry")), Block("44. A. Lincoln met B. Franklin.")])[1]
    assert texts(page, ".options > span") == ["43. A. drop", "B. make", "C. carry"]


def test_text_that_only_looks_typed_is_shown_as_it_was_written():
    text, page = drawn([Block("$x$ 与 a^2\t⟦图⟧")])
    assert (page.text(), page.css("math, sup, td, .unread")) == (text, [])


def test_a_line_whose_answer_is_left_out_stays_one_and_a_part_of_a_row_is_no_table():
    page = drawn(
        [Block("正确的是（B）"), Block.of_cells(Cell((key,)) for key in "CDA")], ranges=[(0, 5), (6, 7), (10, 11)]
    )[1]
    assert (texts(page, "p"), page.css("table")) == (["正确的是（ ）", "D"], [])


def test_a_card_has_its_styles_cells_and_crop_and_says_what_it_lacks(styled):
    card = read(styled, "/search?q=加点&unit=problem").css_first(".problem")
    selectors = (
        "b",
        "i",
        ".dots",
        "u:not([class])",
        ".wavy",
        ".double",
        "s",
        ".blank",
        "[rowspan='2']",
        "[colspan='2']",
    )
    shown = [text for selector in selectors for text in texts(card, f".stem {selector}")]
    assert shown == ["粗", "v", "点", "直 线", "浪", "双", "删", "_" * 8, "物质", "性质"]
    assert [len(table.css("td")) for table in card.css("table")] == [4, 2]
    figure = card.css_first(".center img").attributes
    whole, part = (Image.open(io.BytesIO(body)) for body in (FIGURE, styled.get(figure["src"]).content))
    assert (figure["width"], part.size) == ("133", (whole.width * 3 // 4, whole.height // 2))
    assert styled.get(figure["src"] + "e9").status_code == 422
    assert not card.css(".missing")
    for query, note in (
        ("笔顺", "有 1 处图片或公式无法显示，请看原件"),
        ("部首", "题目提到了图，但这里没有，请看原件"),
    ):
        page = read(styled, f"/search?q={query}&unit=problem")
        assert texts(page, ".missing") == [note]
        assert styled.get(page.css_first(".missing a").attributes["href"]).content.startswith(b"PK")
