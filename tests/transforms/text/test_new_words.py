import pytest

from kesou.inputs.word_lists import Entry, Lexicon
from kesou.transforms.text import new_words
from kesou.transforms.text.analyser import Analyser, load_analyser
from kesou.transforms.text.new_words import propose_words
from support.prose import pack_texts


def proposed(texts, analyser=None):
    return [proposal.word for proposal in propose_words(texts, analyser or load_analyser(Lexicon()))]


def test_finds_a_courses_terms_in_its_samples():
    words = proposed(pack_texts())
    assert {"终边", "离心率", "单调性"} <= set(words[:20])
    assert not [word for word in words if "的" in word]


def test_known_removed_and_stop_words_are_not_proposed():
    first, second, third, *rest = proposed(pack_texts())
    analyser = Analyser(Lexicon(words=(Entry(first), Entry(second, 0)), stop_words=(third,)))
    again = proposed(pack_texts(), analyser)
    assert rest[0] in again
    assert not {first, second, third} & set(again)


def test_a_line_that_every_page_repeats_counts_once():
    assert "课搜网校" not in proposed([f"{text}\n欢迎，课搜网校。" for text in pack_texts()])
    assert "课搜网校" in proposed([f"{text}，课搜网校。" for text in pack_texts()])


def test_stops_reading_at_the_limit(monkeypatch):
    monkeypatch.setattr(new_words, "MAX_CHARACTERS", 1000)
    texts = iter(pack_texts())
    proposed(texts)
    assert len(list(texts)) > 100


@pytest.mark.parametrize("texts", [[], [""], ["only English"], ["字"]])
def test_too_little_text(texts):
    assert proposed(texts) == []
