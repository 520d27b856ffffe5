"""The word lists that users write: terms, dictionary, stop words and synonyms."""

import math
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import msgspec

from kesou.inputs.word_rows import NUMBER, Row, read_word_rows
from kesou.messages import Message
from kesou.settings import Method
from kesou.storage.errors import KesouError
from kesou.storage.workspace import Workspace

_TAG = re.compile("[a-z]{1,4}|[A-Z][a-z]?")
_LAST_FIELD = re.compile(r"[\s:：](?=[^\s:：]+$)")
_STRAY_NUMBER = re.compile(rf"(?:^|\s){NUMBER.pattern}%?(?:\s|$)")
# Some spreadsheets write two thousand as 2.000, which could as well be two.
_WHOLE_NUMBER = re.compile(r"\+?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.0{1,2}|(?:\.\d+)?[eE]\+?\d+)?")
MAX_FREQUENCY = 10**9


class Term(msgspec.Struct, frozen=True):
    """A feature or guide word. Those of the workspace's own `terms.txt` have no course."""

    word: str
    weight: float = 1.0
    course: str | None = None
    chapter: str | None = None
    section: str | None = None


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
            raise KesouError(Message("segment.base_dictionary names {0}, which does not exist.", file))
        base = tuple(read_dictionary(file))
    words = {term.word: Entry(term.word) for term in read_terms(workspace)}
    words |= {entry.word: entry for entry in read_dictionary(workspace.root / "dictionary.txt")}
    stop_words = {
        word for row in read_word_rows(workspace.root / "stopwords.txt") for word in " ".join(row.cells).split()
    }
    return Lexicon(segment.method, base, tuple(words[word] for word in sorted(words)), tuple(sorted(stop_words)))


def read_dictionary(file: Path) -> Iterator[Entry]:
    """Lines in jieba's format, a word with an optional frequency and tag, or several words parted by commas."""
    for row in read_word_rows(file):
        cells = row.cells
        tag = _pop_last(cells, _TAG)
        number = _pop_last(cells, NUMBER)
        frequency = _frequency(row, number) if number else None
        yield from (
            Entry(word, frequency, tag and tag.lower()) for word in _words(row, Message("a whole number and a tag"))
        )


def read_terms(workspace: Workspace) -> list[Term]:
    terms = list(read_terms_file(workspace.root / "terms.txt", None))
    for file in sorted(workspace.root.glob("courses/*/terms.txt")):
        terms += read_terms_file(file, file.parent.name)
    return terms


def read_synonyms(workspace: Workspace) -> list[list[str]]:
    groups = []
    for file in (workspace.root / "synonyms.txt", *sorted(workspace.root.glob("courses/*/synonyms.txt"))):
        for row in read_word_rows(file):
            words = [word.strip() for cell in row.cells for word in re.split("=>|[=＝:：]", cell) if word.strip()]
            words = words if len(words) > 1 else " ".join(words).split()
            if len(words) < 2:
                raise KesouError(
                    Message("{0}: {1} stands alone. Add its synonyms after commas.", row.place, row.cells[0])
                )
            groups.append(words)
    return groups


def read_terms_file(file: Path, course: str | None) -> Iterator[Term]:
    chapter = None
    for row in read_word_rows(file):
        if heading := re.fullmatch(r"[\[【［]\s*(.+?)\s*[\]】］]", row.text):
            chapter = heading[1]
            continue
        chapter = row.chapter or chapter
        number = _pop_last(row.cells, NUMBER)
        weight = _weight(row, number) if number else 1.0
        yield from (
            Term(word, weight, course, chapter if course else None) for word in _words(row, Message("its weight"))
        )


def _pop_last(cells: list[str], form: re.Pattern[str]) -> str | None:
    """Take off the last field if it is of this form and follows a word, in its own cell or after a space or colon."""
    *before, last = _LAST_FIELD.split(cells[-1])
    word, last = "".join(before).rstrip(), unicodedata.normalize("NFKC", last)
    if not (word or len(cells) > 1) or not form.fullmatch(last):
        return None
    cells[-1:] = [word.rstrip(":：") or word] if word else []
    return last


def _words(row: Row, then: str) -> list[str]:
    """The cells that are left, none of which may hold a number that was meant as a field."""
    if any(map(_STRAY_NUMBER.search, row.cells)) and not _STRAY_NUMBER.fullmatch(row.text):
        raise KesouError(
            Message("{0}: cannot read “{1}”. Write a word, then optionally {2}.", row.place, row.text, then)
        )
    return row.cells


def _frequency(row: Row, number: str) -> int:
    if not _WHOLE_NUMBER.fullmatch(number) or (frequency := float(number.replace(",", ""))) > MAX_FREQUENCY:
        raise KesouError(
            Message("{0}: the frequency {1} must be a whole number from 0 to {2}.", row.place, number, MAX_FREQUENCY)
        )
    return round(frequency)


def _weight(row: Row, number: str) -> float:
    if re.search(r"[1-9],\d{3}|[.,].*[.,]", number):
        raise KesouError(
            Message("{0}: the weight {1} can be read in two ways. Write it like 1.5 or 1500.", row.place, number)
        )
    if not 0 < (weight := float(number.replace(",", "."))) < math.inf:
        raise KesouError(Message("{0}: the weight {1} must be above 0.", row.place, number))
    return weight
