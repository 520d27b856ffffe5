"""Each problem of these papers is drawn in a colour of its own, so a picture's colours say whose ink it has."""

import io
import re
import shutil
from html import unescape

import numpy as np
import pytest
from PIL import Image

import kesou
from support.inked_papers import COLOURS, colours_in
from support.served import served


def found(client, words):
    return client.get("/api/search", params={"q": words, "unit": "passage"}).json()["hits"][0]


def drawn(client, words, **parameters):
    answer = client.get("/printed", params={"id": found(client, words)["id"], **parameters})
    assert answer.headers["content-type"] == "image/png"
    return Image.open(io.BytesIO(answer.content))


def test_the_stem_and_the_answer_are_drawn_apart(printed):
    assert colours_in(drawn(printed, "斜面")) == {"red"}
    assert colours_in(drawn(printed, "斜面", part="answer")) == {"green"}
    assert colours_in(drawn(printed, "弹簧")) == {"blue"}


def test_a_match_is_marked_and_a_phone_gets_broken_lines(printed):
    plain, marked, narrow = (drawn(printed, "斜面", **each) for each in ({}, {"q": "斜面"}, {"width": 12}))
    changed = np.argwhere((np.asarray(plain) != np.asarray(marked)).any(axis=2))
    assert 56 < np.ptp(changed[:, 1]) < 70 and np.ptp(changed[:, 0]) < 40  # two characters
    assert narrow.width <= 12.5 * 32 < plain.width

    def ink(picture):
        return (np.asarray(picture) == COLOURS["red"]).all(axis=2).sum()

    assert ink(narrow) == pytest.approx(ink(plain), rel=0.01)


def test_a_card_shows_the_picture_with_the_text_as_its_alternative(printed):
    card = unescape(printed.get("/search", params={"q": "斜面", "unit": "problem"}).text)
    stem, answer = re.findall(r'<img src="(/printed[^"]+)"[^>]* alt="([^"]+)"', card)
    assert stem[1].startswith("1．如图，木块沿斜面") and answer[1].startswith("【答案】")
    assert colours_in(Image.open(io.BytesIO(printed.get(answer[0]).content))) == {"green"}
    assert "识别出的文字" in card and "这里没有" not in card
    assert "题目提到了图，但这里没有" in printed.get("/search", params={"q": "电路", "unit": "problem"}).text


def test_the_stored_view_draws_each_passage_and_offers_the_text(printed):
    url = found(printed, "斜面")["url"]
    addresses = re.findall(r'<img src="(/printed[^"]+)"', unescape(printed.get("/stored", params={"url": url}).text))
    pictures = [colours_in(Image.open(io.BytesIO(printed.get(address).content))) for address in addresses]
    assert pictures == [{"red"}, {"green"}, {"blue"}, {"cyan"}]
    text = printed.get("/stored", params={"url": url, "text": 1}).text
    assert "/printed" not in text and "木块沿斜面" in text


def test_what_is_not_printed_or_holds_a_masked_number_is_not_drawn(printed):
    def status(words, **parameters):
        return printed.get("/printed", params={"id": found(printed, words)["id"], **parameters}).status_code

    assert (status("末位"), status("焦点"), status("弹簧", part="answer"), status("弹簧", range=9)) == (
        403,
        404,
        404,
        404,
    )
    assert printed.get("/printed", params={"id": "0"}).status_code == 404
    card = printed.get("/search", params={"q": "末位", "unit": "passage"}).text
    assert "/printed" not in card and "这是识别出的文字" in card


def test_a_picture_that_was_cached_goes_with_its_file(printed_library, tmp_path):
    shutil.copytree(printed_library, root := tmp_path / "library")
    with served(root) as client:
        hit = found(client, "斜面")
        tag = client.get(address := f"/printed?id={hit['id']}").headers["etag"]
        assert client.get(address, headers={"if-none-match": tag}).status_code == 304
        kesou.open(root).deny("*.pdf")
        assert [client.get(address, headers={"if-none-match": each}).status_code for each in (tag, "")] == [404, 404]
