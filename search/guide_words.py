"""Turning unanswered queries into guide words for the next crawl.

Anyone can type a query, and a term also joins the dictionary. So only short plain words are offered, and a word is
added only if the list then reads as before, with that word at its end.
"""

import dataclasses
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from kesou.inputs.word_lists import Term, read_terms
from kesou.search.engine import Engine
from kesou.search.query import MAX_QUERY_LENGTH, parse
from kesou.search.usage import Tally
from kesou.storage.atomic import write_atomically
from kesou.storage.workspace import Workspace
from kesou.transforms.text.analyser import Analyser
from kesou.transforms.text.atoms import HAN
from kesou.transforms.text.folding import fold
from kesou.user_files import read_text

_PLAIN_WORD = re.compile(f"[{HAN}]{{2,8}}|[a-z]{{3,20}}")


def offer_guide_words(engine: Engine, unanswered: Iterable[Tally]) -> list[str]:
    """The queries' words that no page holds today, and that are neither terms nor typing slips. Most wanted first."""
    analyser = engine.analyser
    wanted: Counter[str] = Counter()
    for tally in unanswered:
        wanted.update(dict.fromkeys(_words(tally.query, analyser), tally.searches))
    known = {fold(term.word) for term in read_terms(engine.workspace)}

    def is_missing(word: str) -> bool:
        found = engine.search(word, limit=0)
        is_pinyin = word.isascii() and engine.suggest(word, 1)
        return (found.partial or not found.total) and not found.did_you_mean and not is_pinyin

    return [word for word, _ in wanted.most_common() if word not in known and is_missing(word)]


def add_guide_words(workspace: Workspace, words: Iterable[str]) -> list[str]:
    """Append to the workspace's terms.txt. Returns the words that it took."""
    file = (workspace.root / "terms.txt").resolve()
    text = read_text(file).removesuffix("\n") + "\n" if file.exists() else ""
    added = []
    for word in words:
        # Under a header, or as one itself, a bare word can mean something else.
        if _terms_in(f"{text}{word}\n", workspace) == [*_terms_in(text, workspace), Term(word)]:
            text += f"{word}\n"
            added.append(word)
    if added:
        write_atomically(file, text.encode())
    return added


def _words(query: str, analyser: Analyser) -> Iterator[str]:
    for text in map(fold, parse(query[:MAX_QUERY_LENGTH]).texts()):
        # A short run with no stop word in it is a name, even if the dictionary does not know it yet.
        is_name = _PLAIN_WORD.fullmatch(text) and "".join(analyser.words(text)) == text
        words = [text] if is_name else filter(analyser.words, analyser.cut(text))
        yield from filter(_PLAIN_WORD.fullmatch, words)


def _terms_in(text: str, workspace: Workspace) -> list[Term]:
    with TemporaryDirectory() as folder:
        Path(folder, "terms.txt").write_text(text, "utf-8")
        return read_terms(dataclasses.replace(workspace, root=Path(folder)))
