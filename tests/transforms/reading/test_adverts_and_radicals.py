import pytest

from kesou.transforms.reading.adverts import without_adverts
from kesou.transforms.reading.extract import read_document
from support.sample_pdfs import pdf_pages


@pytest.mark.parametrize(
    ("kept", "advert"),
    [
        ("", "关注公众号【某某课堂】获取各科试卷，全部免费！"),
        ("故选B。", "更多资料请关注微信公众号：某某课堂"),
        ("D．以上都对", "[来源:学|科|网Z|X|X|K]"),
        ("求它的周长。", "学科&网"),
        ("【考点】数列的求和．", "菁优网版权所有"),
        ("", "声明：试题解析著作权属菁优网所有，未经书面同意，不得复制发布"),
        ("", "学科网（北京）股份有限公司"),
    ],
)
def test_an_advert_is_left_out(kept, advert):
    assert without_adverts(f"{kept}{advert}\n下一行") == f"{kept}\n下一行"


@pytest.mark.parametrize(
    "text",
    [
        "小明关注公众号“天文台”后，免费获取了一张星图。",
        "3. 公众号【天文台】的读者每月增加一成，半年后有多少人？",
        "各学科网络课程都已上线，老师们也常用学科网",
    ],
)
def test_a_sentence_about_a_publisher_stays(text):
    assert without_adverts(text) == text


@pytest.mark.parametrize("name", ["a.txt", "a.html", "a.pdf"])
def test_radicals_are_read_as_their_characters(name):
    text = "⾼⼀语⽂：⻩河⼊海流"
    bodies = {"a.txt": text.encode(), "a.html": f"<html><meta charset=utf-8><p>{text}</p></html>".encode()}
    document = read_document(bodies.get(name) or pdf_pages([(text, 50, 700, 12)]), "", f"file:///{name}")
    assert document.text == "高一语文：黄河入海流"


def test_a_lesson_on_radicals_keeps_those_that_are_no_characters():
    assert read_document("“笔”的部首是⺮".encode(), "", "file:///a.txt").text == "“笔”的部首是⺮"
