"""How many of a course's terms new-word discovery finds again once the dictionary has lost them.

    python benchmarks/new_words.py WORKSPACE

The workspace is a built one, whose `courses/*/terms.txt` hold the terms. They are taken out of jieba's list too.
"""

import time
from itertools import islice
from pathlib import Path

import jieba
import typer

from kesou.inputs.word_lists import Lexicon, read_dictionary, read_terms
from kesou.storage.views import open_views
from kesou.storage.workspace import Workspace
from kesou.transforms.text.analyser import Analyser
from kesou.transforms.text.folding import fold
from kesou.transforms.text.new_words import propose_words, sample_texts

PROPOSALS, LEAST_OCCURRENCES = 500, 10


def main(folder: Path) -> None:
    workspace = Workspace.open(folder)
    with open_views(workspace) as views:
        texts = list(sample_texts(views))
    corpus = fold("\n".join(texts))
    terms = {fold(term.word) for term in read_terms(workspace)}
    frequent = {term for term in terms if corpus.count(term) >= LEAST_OCCURRENCES}

    jiebas = read_dictionary(Path(jieba.__file__).with_name("dict.txt"))
    analyser = Analyser(Lexicon(base=tuple(entry for entry in jiebas if entry.word not in terms)))
    started = time.process_time()
    proposed = {proposal.word for proposal in islice(propose_words(texts, analyser), PROPOSALS)}
    print(f"{len(texts):,} pages, {len(corpus):,} characters, {time.process_time() - started:.1f} CPU-seconds")
    print(f"{len(frequent)} of {len(terms)} terms occur {LEAST_OCCURRENCES} times or more")
    print(f"{len(frequent & proposed)} of those are among the first {PROPOSALS} proposals")


if __name__ == "__main__":
    typer.run(main)
