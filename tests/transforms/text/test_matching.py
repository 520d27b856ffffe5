import random

import pytest

from kesou.inputs.word_lists import Entry, Lexicon
from kesou.transforms.text.dictionary import Dictionary


def cutter(method, words):
    return Dictionary(Lexicon(method, tuple(map(Entry, words)))).cut


@pytest.mark.parametrize(
    ("method", "origin", "project"),
    [
        ("forward", "研究生 命 起源", "项目 的 研究"),
        ("reverse", "研究 生命 起源", "项 目的 研究"),
        ("bidirectional", "研究 生命 起源", "项 目的 研究"),
        ("fewest", "研究 生命 起源", "项 目的 研究"),
    ],
)
def test_ambiguous_runs(method, origin, project):
    cut = cutter(method, ["研究", "研究生", "生命", "起源", "项目", "目的"])
    assert [" ".join(cut(run)) for run in ("研究生命起源", "项目的研究")] == [origin, project]


def greedy(run, words):
    if not run:
        return []
    length = max(length for length in range(1, len(run) + 1) if length == 1 or run[:length] in words)
    return [run[:length], *greedy(run[length:], words)]


def least_words(run, words):
    heads = (length for length in range(1, len(run) + 1) if length == 1 or run[:length] in words)
    return min((1 + least_words(run[length:], words) for length in heads), default=0)


def test_methods_meet_their_definitions():
    rng = random.Random(0)
    for _ in range(40):
        words = {"".join(rng.choices("甲乙𠮷", k=rng.randint(2, 5))) for _ in range(12)}
        cut = {method: cutter(method, words) for method in ("forward", "reverse", "bidirectional", "fewest")}
        for _ in range(10):
            run = "".join(rng.choices("甲乙𠮷", k=rng.randint(1, 12)))
            backwards = greedy(run[::-1], {word[::-1] for word in words})
            assert cut["forward"](run) == greedy(run, words)
            assert cut["reverse"](run) == [word[::-1] for word in reversed(backwards)]
            assert len(cut["bidirectional"](run)) == min(len(backwards), len(greedy(run, words)))
            assert len(cut["fewest"](run)) == least_words(run, words)
            assert "".join(cut["fewest"](run)) == run
