import pickle
import random
import re
import subprocess
import sys
from typing import get_args

import jieba
import pytest

from kesou.inputs.word_lists import Entry, Lexicon
from kesou.settings import Method
from kesou.transforms.text.analyser import Analyser, load_analyser
from kesou.transforms.text.background import tagger
from kesou.transforms.text.folding import fold
from support.prose import pack_terms, pack_texts

METHODS = get_args(Method)


@pytest.fixture(scope="module")
def analyser():
    return Analyser(Lexicon())


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    tokenizer = jieba.Tokenizer()
    tokenizer.tmp_dir = tmp_path_factory.mktemp("jieba")
    return tokenizer


def with_words(*words, method="jieba", base=None):
    return Analyser(Lexicon(method, base and tuple(map(Entry, base)), tuple(map(Entry, words))))


def test_agrees_with_jieba(analyser, reference):
    runs = re.findall("[一-鿕]+", fold("\n".join(pack_texts())))
    assert len(runs) > 2000
    assert [analyser.cut(run) for run in runs] == [reference.lcut(run) for run in runs]


def test_words_are_the_cut_without_stop_words(analyser):
    for text in pack_texts():
        prose = re.sub("[^一-鿕，。“”]", "；", text)
        kept = [word for word in map(fold, analyser.cut(prose)) if word.isalpha() and word not in analyser.stop_words]
        assert analyser.words(prose) == kept


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("牛頓的第二定律：Ｆ＝ｍａ。", "牛顿 第二 定律 f = ma"),
        ("The equations of Newton’s studies", "equat newton studi"),
        ("10³", "10 ^ 3"),
        ("2x+3.5%", "2 x + 3.5 %"),
        ("C++和mp3", "c++ mp3"),
        (r"$\left(\dfrac{1}{2}\right)$____", "frac 1 2"),
        ("X射线", "x射线"),
        ("b超过a", "b 超过 a"),
        ("乾隆", "干隆"),
        ("привет", "привет"),
        ("，。 \n", ""),
    ],
)
def test_words(analyser, text, words):
    assert analyser.words(text) == words.split()


@pytest.mark.parametrize(
    "spellings",
    [
        ("a²+b²", "a^2+b^2", "$a^{2}+b^{2}$"),
        ("10²³", "10^{23}"),
        ("10⁻³", "10^{-3}"),
        ("aⁿbⁿ", "a^{n}b^{n}"),
        ("aₙ₊₁", "a_{n+1}"),
        ("C₁₂H₂₂", r"\mathrm{C}_{12}H_{22}"),
        ("α≤β", r"\alpha\le\beta", r"\alpha \leqslant \beta", "α⩽β"),
        ("Δ⇒sin x∈A", r"\Delta\Rightarrow\sin x\in A"),
        ("√2×π", r"\sqrt{2}\times\pi"),
    ],
)
def test_spellings_of_a_formula_meet(analyser, spellings):
    assert len({tuple(analyser.words(spelling)) for spelling in spellings}) == 1


@pytest.mark.parametrize("method", METHODS)
def test_dictionary_words_stay_whole(method):
    analyser = with_words("α粒子", "人教A版", "平拋運動", "Node.js", "x轴", method=method)
    assert analyser.cut("用α粒子轰击") == ["用", "α粒子", "轰击"]
    assert analyser.cut("人教Ａ版的平抛运动和node.js") == ["人教Ａ版", "的", "平抛运动", "和", "node.js"]
    assert analyser.words(r"$\alpha$粒子，α 粒子，$x$ 轴") == ["α粒子", "α粒子", "x轴"]
    assert analyser.words("max轴") == ["max", "轴"]


def test_a_courses_terms_stay_whole_among_neighbours():
    analyser = with_words(*pack_terms())
    assert [term for term in pack_terms() if fold(term) not in analyser.words(f"我们来学习{term}的知识")] == []


@pytest.mark.parametrize("method", METHODS)
def test_cut_loses_only_white_space(method):
    analyser, rng = with_words("α粒子", method=method, base=["研究", "研究生", "生命", "哈哈"]), random.Random(1)
    pieces = [
        "研究",
        "生命",
        "哈",
        "α",
        "粒子",
        "頓",
        "𠮷",
        "℃",
        "³",
        "½",
        "\u200b",
        " ",
        "\n",
        "\\",
        "le",
        "1.",
        "^",
        "_",
        "，",
    ]
    for _ in range(300):
        text = "".join(rng.choices(pieces, k=rng.randrange(12)))
        assert "".join(analyser.cut(text)) == "".join(text.split())
        assert all(word == word.strip() != "" for word in analyser.joined_words(fold(text)).split(" ") if word)


@pytest.mark.parametrize("method", ["jieba", "forward"])
def test_frequency_zero_removes_a_word(method):
    analyser = Analyser(Lexicon(method, words=(Entry("石墨", 0), Entry("X射线", 0))))
    assert analyser.cut("石墨，X射线") == ["石", "墨", "，", "X", "射线"]


def test_stop_words_are_added_and_the_dictionary_takes_them_back():
    analyser = Analyser(Lexicon(words=(Entry("或"),), stop_words=("下載", "Click")))
    assert analyser.words("click 下载 p 或 q 的") == ["p", "或", "q"]


def test_parts_of_speech():
    analyser = Analyser(Lexicon(words=(Entry("平抛运动"), Entry("函数", None, "nz"))))
    tagged = " ".join(map("/".join, analyser.tag("我們学习平抛运动和函数 sin 30。")))
    assert tagged == "我們/r 学习/v 平抛运动/n 和/c 函数/nz sin/eng 30/m 。/x"


def test_lexicons_do_not_leak(analyser):
    assert with_words("平抛运动").cut("平抛运动") == ["平抛运动"]
    assert analyser.cut("平抛运动") == Analyser(Lexicon()).cut("平抛运动") == tagger().cut("平抛运动") != ["平抛运动"]


def test_pickles_as_its_lexicon():
    analyser = load_analyser(Lexicon())
    assert pickle.loads(pickle.dumps(analyser)) is analyser


def test_a_query_loads_nothing_heavy():
    code = (
        "import sys; from kesou.transforms.text.analyser import *; load_analyser(Lexicon()).words('函数');"
        "print({'pyarrow', 'sklearn', 'jieba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
