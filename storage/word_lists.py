"""The word lists that users write: terms, dictionary, stop words and synonyms."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import msgspec

from kesou.storage.errors import KesouError
from kesou.storage.settings import Method
from kesou.storage.user_files import read_lines
from kesou.storage.workspace import Workspace

_SEPARATORS = r"[\t,，、;；]+"


class Term(msgspec.Struct, frozen=True):
    """A feature or guide word. Those of the workspace's own `terms.txt` have no course."""

    word: str
    weight: float = 1.0
    course: str | None = None
    chapter: str | None = None


class Entry(msgspec.Struct, frozen=True, array_like=True):
    """A line of a dictionary in jieba's format."""

    word: str
    frequency: int | None = None
    tag: str | None = None


class Lexicon(msgspec.Struct, frozen=True):
    """All that shapes the analyser. A snapshot keeps the one that its index was built with."""

    method: Method = "jieba"
    base: tuple[Entry, ...] | None = None  # None: jieba's own list
    words: tuple[Entry, ...] = ()  # the user's dictionary and the courses' terms, as written
    stop_words: tuple[str, ...] = ()  # added to the built-in ones


def read_lexicon(workspace: Workspace) -> Lexicon:
    segment = workspace.settings.segment
    base = None
    if segment.base_dictionary:
        file = workspace.root / Path(segment.base_dictionary).expanduser()
        if not file.is_file():
            raise KesouError(f"segment.base_dictionary names {file}, which does not exist.")
        base = tuple(read_dictionary(file))
    words = {term.word: Entry(term.word) for term in read_terms(workspace)}
    words |= {entry.word: entry for entry in read_dictionary(workspace.root / "dictionary.txt")}
    stop_words = {word for _, line in read_lines(workspace.root / "stopwords.txt") for word in _split(line) or [line]}
    return Lexicon(segment.method, base, tuple(words[word] for word in sorted(words)), tuple(sorted(stop_words)))


def read_dictionary(file: Path) -> Iterator[Entry]:
    for number, line in read_lines(file):
        entry = re.fullmatch(r"(.+?)(?:[\s,，]+(\d+))?(?:[\s,，]+([a-z]{1,4}))?[\s,，]*", line)
        if not entry or re.search(r"\s[-+]?[\d.,]+$", entry[1]):
            raise KesouError(f"{file}, line {number}: write a word, then optionally a whole number and a tag.")
        yield Entry(entry[1], int(entry[2]) if entry[2] else None, entry[3])


def read_terms(workspace: Workspace) -> list[Term]:
    terms = list(_terms(workspace.root / "terms.txt", None))
    for file in sorted(workspace.root.glob("courses/*/terms.txt")):
        terms += _terms(file, file.parent.name)
    return terms


def _terms(file: Path, course: str | None) -> Iterator[Term]:
    chapter = None
    for number, line in read_lines(file):
        if heading := re.fullmatch(r"[\[【［]\s*(.+?)\s*[\]】］][\s,]*", line):
            chapter = heading[1] if course else None
        elif weighted := re.fullmatch(r"(.+?)[\s,，:：;；]+([-+]?\d+(?:[.,]\d+)?)[\s,]*", line):
            weight = float(weighted[2].replace(",", "."))
            if not 0 < weight < math.inf:
                raise KesouError(f"{file}, line {number}: the weight {weighted[2]} must be above 0.")
            yield from (Term(word, weight, course, chapter) for word in _split(weighted[1]))
        else:
            yield from (Term(word, 1.0, course, chapter) for word in _split(line))


def read_synonyms(workspace: Workspace) -> list[list[str]]:
    files = [workspace.root / "synonyms.txt", *sorted(workspace.root.glob("courses/*/synonyms.txt"))]
    groups = []
    for file in files:
        for number, line in read_lines(file):
            words = _split(line.replace("=", ","))
            words = words if len(words) > 1 else " ".join(words).split()
            if len(words) == 1:
                raise KesouError(f"{file}, line {number}: {words[0]} stands alone. Add its synonyms after commas.")
            groups.append(words)
    return [words for words in groups if words]


def _split(line: str) -> list[str]:
    return [word for piece in re.split(_SEPARATORS, line) if (word := piece.strip().strip('"'))]
