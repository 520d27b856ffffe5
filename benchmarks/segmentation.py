"""Word F1 and speed of each segmentation method on a SIGHAN gold file.

python benchmarks/segmentation.py seg_pku_test_gold.txt seg_pku_training_words.txt
"""

import time
from itertools import accumulate, pairwise
from pathlib import Path
from typing import get_args

import typer

from kesou.inputs.word_lists import Lexicon, read_dictionary
from kesou.settings import Method
from kesou.transforms.text.analyser import Analyser


def main(gold_file: Path, word_list: Path) -> None:
    gold = [line.split() for line in gold_file.read_text("utf-8").splitlines()]
    lines = ["".join(words) for words in gold]
    print("| Word list | Method | F1 | Characters per CPU-second |\n|---|---|---|---|")
    for name, base in ((word_list.name, tuple(read_dictionary(word_list))), ("built in", None)):
        for method in get_args(Method):
            analyser = Analyser(Lexicon(method, base))
            started = time.process_time()
            cuts = [analyser.cut(line) for line in lines]
            speed = sum(map(len, lines)) / (time.process_time() - started)
            print(f"| {name} | {method} | {word_f1(gold, cuts):.3f} | {speed:,.0f} |")


def word_f1(gold: list[list[str]], cuts: list[list[str]]) -> float:
    right = sum(len(spans(wanted) & spans(found)) for wanted, found in zip(gold, cuts, strict=True))
    return 2 * right / sum(map(len, gold + cuts))


def spans(words: list[str]) -> set[tuple[int, int]]:
    return set(pairwise(accumulate(map(len, words), initial=0)))


if __name__ == "__main__":
    typer.run(main)
