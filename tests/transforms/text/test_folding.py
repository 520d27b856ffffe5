import random
import sys

import pytest

from kesou.transforms.text.folding import fold, fold_with_offsets

ODD = "牛頓乾燥後Ｆ＝ｍａ２℃³²⁻₂½①ﬁİßé\u0301\u200b\ufeff\x00\ud800𠮷𝑥…　 \n\tΣς"


@pytest.mark.parametrize(
    ("text", "folded"),
    [
        ("Ｆ＝ｍａ　第２章", "f=ma 第2章"),
        ("牛頓第二定律", "牛顿第二定律"),
        ("10³", "10^3"),
        ("H₂O", "h_2o"),
        ("1½", "1 1/2 "),
        ("①2", "(1)2"),
        ("Café hánshù", "cafe hanshu"),
        ("二\u200b次", "二次"),
        ("𝑥−𝟏⩽0", "x-1≤0"),
        ("", ""),
    ],
)
def test_fold(text, folded):
    assert fold(text) == folded


def test_a_run_of_a_text_is_a_run_of_its_folded_form():
    rng = random.Random(0)
    for _ in range(300):
        text = "".join(rng.choices(ODD, k=rng.randrange(20)))
        folded, offsets = fold_with_offsets(text)
        assert folded == fold(text) == "".join(map(fold, text))
        assert offsets.tolist() == [place for place, character in enumerate(text) for _ in fold(character)]


def test_folding_twice_changes_nothing():
    folded = fold("".join(map(chr, range(min(sys.maxunicode, 0x20000)))))
    assert [character for character in set(folded) if fold(character) != character] == []


def test_offsets_lead_back_to_the_source():
    text = "𠮷老师讲……２０℃时的動能定理<b>"
    folded, offsets = fold_with_offsets(text)
    start = folded.index("动能定理")
    assert text[offsets[start] : offsets[start + 3] + 1] == "動能定理"
