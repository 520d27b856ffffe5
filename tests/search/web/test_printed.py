"""Each problem of these papers is drawn in a colour of its own, so a picture's colours say whose ink it has."""

import io
import re
import shutil
from html import unescape

import numpy as np
import pytest
from PIL import Image

import kesou
from support.inked_papers import COLOURS, colours_in, paper_with_answers
from support.sample_pdfs import pdf_pages
from support.served import served
from support.workspaces import build

CITIZEN = "11010519491231002X"


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    root, drive = tmp_path_factory.mktemp("library"), tmp_path_factory.mktemp("drive")
    (drive / "力学.pdf").write_bytes(paper_with_answers())
    (drive / "号码.pdf").write_bytes(pdf_pages([(f"1．校验身份证号{CITIZEN}，求它的末位。", 20, 700, 12)]))
    (drive / "文字.txt").write_text("1．求抛物线的焦点。\n2．求抛物线的准线。", "utf-8")
    kesou.import_paths(root, [drive])
    build(root)
    return root


@pytest.fixture(scope="module")
def page(library):
    with served(library) as client:
        yield client


def found(client, words):
    return client.get("/api/search", params={"q": words, "unit": "passage"}).json()["hits"][0]


def drawn(client, words, **parameters):
    answer = client.get("/printed", params={"id": found(client, words)["id"], **parameters})
    assert answer.headers["content-type"] == "image/png"
    return Image.open(io.BytesIO(answer.content))


def test_the_stem_and_the_answer_are_drawn_apart(page):
    assert colours_in(drawn(page, "斜面")) == {"red"}
    assert colours_in(drawn(page, "斜面", part="answer")) == {"green"}
    assert colours_in(drawn(page, "弹簧")) == {"blue"}


def test_a_match_is_marked_and_a_phone_gets_broken_lines(page):
    plain, marked, narrow = (drawn(page, "斜面", **each) for each in ({}, {"q": "斜面"}, {"width": 12}))
    changed = np.argwhere((np.asarray(plain) != np.asarray(marked)).any(axis=2))
    assert 56 < np.ptp(changed[:, 1]) < 70 and np.ptp(changed[:, 0]) < 40  # two characters
    assert narrow.width <= 12.5 * 32 < plain.width

    def ink(picture):
        return (np.asarray(picture) == COLOURS["red"]).all(axis=2).sum()

    assert ink(narrow) == pytest.approx(ink(plain), rel=0.01)


def test_a_card_shows_the_picture_with_the_text_as_its_alternative(page):
    card = unescape(page.get("/search", params={"q": "斜面", "unit": "problem"}).text)
    stem, answer = re.findall(r'<img src="(/printed[^"]+)"[^>]* alt="([^"]+)"', card)
    assert stem[1].startswith("1．如图，木块沿斜面") and answer[1].startswith("【答案】")
    assert colours_in(Image.open(io.BytesIO(page.get(answer[0]).content))) == {"green"}
    assert "识别出的文字" in card and "这里没有" not in card
    assert "题目提到了图，但这里没有" in page.get("/search", params={"q": "电路", "unit": "problem"}).text


def test_the_stored_view_draws_each_passage_and_offers_the_text(page):
    url = found(page, "斜面")["url"]
    addresses = re.findall(r'<img src="(/printed[^"]+)"', unescape(page.get("/stored", params={"url": url}).text))
    pictures = [colours_in(Image.open(io.BytesIO(page.get(address).content))) for address in addresses]
    assert pictures == [{"red"}, {"green"}, {"blue"}, {"cyan"}]
    text = page.get("/stored", params={"url": url, "text": 1}).text
    assert "/printed" not in text and "木块沿斜面" in text


def test_what_is_not_printed_or_holds_a_masked_number_is_not_drawn(page):
    def status(words, **parameters):
        return page.get("/printed", params={"id": found(page, words)["id"], **parameters}).status_code

    assert (status("末位"), status("焦点"), status("弹簧", part="answer"), status("弹簧", range=9)) == (
        403,
        404,
        404,
        404,
    )
    assert page.get("/printed", params={"id": "0"}).status_code == 404
    card = page.get("/search", params={"q": "末位", "unit": "passage"}).text
    assert "/printed" not in card and "这是识别出的文字" in card


def test_a_picture_that_was_cached_goes_with_its_file(library, tmp_path):
    shutil.copytree(library, root := tmp_path / "library")
    with served(root) as client:
        hit = found(client, "斜面")
        tag = client.get(address := f"/printed?id={hit['id']}").headers["etag"]
        assert client.get(address, headers={"if-none-match": tag}).status_code == 304
        kesou.open(root).deny("*.pdf")
        assert [client.get(address, headers={"if-none-match": each}).status_code for each in (tag, "")] == [404, 404]
