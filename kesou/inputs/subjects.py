"""The nine school subjects, from the education pack: a course of one of them has the others for its neighbours.

A school's drive holds every subject, and a syllabus alone cannot tell its course what is not its own.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from kesou.inputs.syllabuses import Heading
from kesou.inputs.training_set import SAMPLE_COLUMNS, Sample
from kesou.inputs.word_lists import read_terms_file
from kesou.user_files import read_table

SUBJECTS = ("语文", "数学", "英语", "物理", "化学", "生物", "政治", "历史", "地理")
# A syllabus is of school subjects if this share of its headings hold a term of one.
LEAST_RECOGNISED = 0.4

_PACK = Path(__file__).parents[1] / "packs" / "education"


def subject_samples(course: str, headings: Sequence[Heading]) -> Iterator[Sample]:
    """The subjects' samples, if the course's name or headings show its own. Those of its own have no `chapter`."""
    if own := {subject for subject in SUBJECTS if subject in course} or _subjects_of(headings):
        for subject, text in _samples():
            yield Sample(f"general text on {subject}", text, "", course, None if subject in own else subject)


def _subjects_of(headings: Sequence[Heading]) -> set[str]:
    """The subject that most terms point to, for each chapter."""
    votes: dict[str, Counter[str]] = {}
    recognised = 0
    for heading in headings:
        found = [subject for word, subject in _terms() if word in heading.text]
        votes.setdefault(heading.chapter, Counter()).update(found)
        recognised += bool(found)
    if recognised < LEAST_RECOGNISED * len(headings):
        return set()
    return {subject for counts in votes.values() for subject, count in counts.items() if count == max(counts.values())}


@cache
def _samples() -> list[tuple[str, str]]:
    records = (record for _, record in read_table(_PACK / "samples.csv", SAMPLE_COLUMNS))
    return [(record["chapter"], record["text"]) for record in records if record["chapter"] in SUBJECTS]


@cache
def _terms() -> list[tuple[str, str]]:
    terms = read_terms_file(_PACK / "terms.txt", _PACK.name)
    return [(term.word, term.chapter) for term in terms if term.chapter in SUBJECTS]
