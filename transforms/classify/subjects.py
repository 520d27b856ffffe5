"""A passage's school subject by its text alone, or none. It needs no course.

The model is a ridge regression on all the packs and on text that is not school material. It is the same in every
workspace, so it is fitted once, by `kesou.subject_training`, and kept in subjects.npz.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kesou.transforms.classify.context import Context
from kesou.transforms.classify.features import Features, Vocabulary
from kesou.transforms.ridge import Matrix, Projection
from kesou.transforms.text.school import SUBJECTS

Numbers = NDArray[np.int8]

MODEL_FILE = Path(__file__).with_name("subjects.npz")
# A passage's subject is its place here, from 1, or 0. The model's further axes are kinds of other text.
CLASSES = (*SUBJECTS, "考试招生", "教学教研")


class Abstention(NamedTuple):
    """Chosen on the train splits of benchmarks/subjects.py, and on half of its sites' pages."""

    # The least score of a document of problems, and of one without any; and how many times that of other text.
    problems: float = 0.05
    prose: float = 0.25
    problems_lead: float = 0.45
    prose_lead: float = 1.3
    # Any English, old or official prose is somewhat like these subjects, so it needs more.
    humanities: tuple[str, ...] = ("语文", "英语", "历史", "地理", "政治")
    humanities_prose: float = 0.33
    humanities_lead: float = 3.0
    # A document is of several subjects if each is the clear one of this many passages, and this share of them.
    least_passages: int = 3
    least_share: float = 0.1
    clear_lead: float = 2.0


ABSTENTION = Abstention()


class SubjectModel(NamedTuple):
    vocabulary: Vocabulary
    projection: Projection

    def judge(self, features: Features, context: Context, is_problem: NDArray[np.bool]) -> Numbers:
        return decide(self.projection(self.vocabulary.vectors(features)), context, is_problem)


@cache
def subject_model() -> SubjectModel:
    with np.load(MODEL_FILE) as stored:
        weights, coefficients = stored["weights"].astype(np.float32), stored["coefficients"] * stored["unit"]
        return SubjectModel(Vocabulary(stored["steps"].cumsum()), Projection.of(weights, coefficients))


def decide(points: Matrix, context: Context, is_problem: NDArray[np.bool], rule: Abstention = ABSTENTION) -> Numbers:
    """The document decides, since a reading text may be about anything, unless it is clearly of several subjects."""
    means, problems = context.means(points), context.means(is_problem[:, None])[:, 0]
    means[problems > 0.5, len(SUBJECTS) : len(CLASSES)] = 0
    school, other = means[:, : len(CLASSES)], means[:, len(CLASSES) :].max(axis=1)
    best, prose = school.argmax(axis=1), (1 - 2 * problems).clip(min=0)
    is_humanity = np.isin(CLASSES, rule.humanities)[best]
    prose_lead = np.where(is_humanity, rule.humanities_lead, rule.prose_lead)
    least = rule.problems + prose * (np.where(is_humanity, rule.humanities_prose, rule.prose) - rule.problems)
    lead = rule.problems_lead + prose * (prose_lead - rule.problems_lead)
    is_school = school.max(axis=1) >= np.maximum(least, lead * other)

    ordered, owners = np.sort(points), context.owners
    is_clear = is_problem & (ordered[:, -1] >= rule.clear_lead * np.maximum(ordered[:, -2], rule.problems))
    votes = np.zeros(means.shape)
    np.add.at(votes, (owners[is_clear], points.argmax(axis=1)[is_clear]), 1)
    needed = np.maximum(rule.least_passages, rule.least_share * votes.sum(axis=1, keepdims=True))
    is_held = (votes >= needed)[:, : len(SUBJECTS)]
    is_mixed = is_held.sum(axis=1) > 1
    own = np.where(is_held[owners], points[:, : len(SUBJECTS)], -np.inf).argmax(axis=1)
    return np.asarray(np.where(is_mixed[owners], own + 1, ((best + 1) * is_school)[owners]), np.int8)


def number_of(name: str | None) -> int:
    return CLASSES.index(name) + 1 if name in CLASSES else 0


def is_subject(numbers: Numbers) -> NDArray[np.bool]:
    return (numbers > 0) & (numbers <= len(SUBJECTS))
