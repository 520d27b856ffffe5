"""Seeded properties: segmentation hides no text, and no input is an error."""

import random
import re

import numpy as np
import pytest

from kesou.search.retriever.postings import Locator
from kesou.transforms.index.layout import starts_of
from kesou.transforms.text.folding import fold
from kesou.transforms.text.normal_form import loose_form
from support.library import engine_of

WORDS = "二次函数 方程 的 了 牛頓 定律 𠮷 α 粒子 ２０℃ Ｆ＝ｍａ equations x 10 3.5 ² ³ ① ½ é İ ß OR site:"
MARKS = r"， 。 ？ “ ” （ ） $a^{2}$ \frac{1}{2} \le \alpha + - = _ < & * : |"
PIECES = [*WORDS.split(), *MARKS.split(), " ", "  ", "\n", "　", "\u200b"]


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    generator = random.Random(1)
    pages = [
        {"title": "".join(generator.choices(PIECES, k=4)), "text": "".join(generator.choices(PIECES, k=80))}
        for _ in range(30)
    ]
    return pages, engine_of(tmp_path_factory.mktemp("runs"), pages)


def test_any_quoted_run_of_a_page_finds_it(library):
    pages, engine = library
    generator = random.Random(2)
    for _ in range(600):
        number = generator.randrange(len(pages))
        text = pages[number][generator.choice(["title", "text", "text"])]
        start = generator.randrange(len(text))
        run = text[start : start + generator.choice([1, 2, 3, 5, 8, 30])]
        # Half of a TeX command, a script or <= is not in the normal form.
        signs = (sign.span() for sign in re.finditer(r"\\frac\{1\}\{2\}|\\[a-z]+|<=|[_^]\{?\d", text))
        is_cut = any(first < edge < last for first, last in signs for edge in (start, start + len(run)))
        if loose_form(fold(run)) and not is_cut:
            urls = [hit.url for hit in engine.search(f'"{run}"', limit=30).hits]
            assert f"http://school.test/{number}" in urls, (run, text)


def test_quotes_and_minus_split_the_pages_exactly(tmp_path):
    generator = random.Random(3)
    texts = ["".join(generator.choices("函数方程ab1，", k=40)) for _ in range(40)]
    engine = engine_of(tmp_path, texts)
    for _ in range(150):
        run = "".join(generator.choices("函数方程ab1，", k=generator.randint(1, 4)))
        holders = {f"http://school.test/{number}" for number, text in enumerate(texts) if run in text}
        assert {hit.url for hit in engine.search(f'"{run}"', limit=40).hits} == holders
        assert engine.search(f'-"{run}"', limit=0).total == len(texts) - len(holders)
        if not set(run) & set("ab1，"):
            assert holders <= {hit.url for hit in engine.search(run, limit=40).hits}


def test_no_input_is_an_error(library):
    _, engine = library
    generator = random.Random(4)
    junk = [
        *PIECES,
        *"\"'\\([{}^$.「」¦‖␣\x00\x01\ud800",
        " -",
        " OR ",
        " title:",
        " site:",
        " after:",
        " kind:",
        "0000",
        "..",
    ]
    for _ in range(500):
        query = "".join(generator.choices(junk, k=generator.randint(1, 8)))
        results = engine.search(query, facets=True, explain=True, limit=3)
        assert len(results.hits) == min(results.total, 3), query
        for hit in results.hits:
            assert all(0 <= start < end <= len(hit.snippet) for start, end in hit.snippet_marks), query
        assert len(engine.suggest(query, 3)) <= 3


@pytest.mark.parametrize("longest", [5, Locator.SHORT // 50])
@pytest.mark.parametrize("count", [10, 5000])
def test_a_position_is_found_in_its_range(longest, count):
    generator = np.random.default_rng(5)
    sizes = generator.choice([0, 1, 3, longest], 1000)
    owners = np.arange(len(sizes)).repeat(sizes)
    positions = generator.integers(len(owners), size=count)
    assert (Locator(starts_of(sizes))(positions) == owners[positions]).all()
