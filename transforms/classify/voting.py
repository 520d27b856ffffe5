"""Choosing between a course's chapters: by the nearest examples in the ridge-projected space, or by a linear model."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, csr_matrix

from kesou.settings import ClassifierName, Metric
from kesou.transforms.classify import tuning
from kesou.transforms.classify.features import Rows
from kesou.transforms.ridge import Matrix, Regression


@dataclass(frozen=True)
class NearestExamples:
    """Each chapter's k nearest examples vote.

    In one poll of all examples, a large chapter would outvote a small one, and a passage between two chapters would
    hear only from the nearer.
    """

    positions: Matrix
    members: list[Rows]  # each chapter's examples
    k: int
    metric: Metric

    @classmethod
    def of(cls, regression: Regression, classes: Matrix, k: int, metric: Metric) -> "NearestExamples":
        """`classes` covers the leading examples and axes of the regression: those of the chapters."""
        examples, chapters = classes.shape
        positions = tuning.HELD_OUT_SHARE * regression.held_out + (1 - tuning.HELD_OUT_SHARE) * regression.fitted
        # A lone chapter's axis gives no direction, so the axis of "none" stays beside it.
        return cls(positions[:examples, : max(chapters, 2)], [np.flatnonzero(own) for own in classes.T], k, metric)

    def votes(self, points: Matrix) -> Matrix:
        votes = np.zeros((len(points), len(self.members)))
        for chapter in range(len(self.members)):
            nearest = np.sort(self._similarities(points, chapter))[:, -self.k :]
            votes[:, chapter] = (nearest**tuning.SHARPNESS).mean(axis=1)
        return votes

    def nearest(self, points: Matrix, chapter: int) -> tuple[Rows, Matrix]:
        """The chapter's nearest examples to each point, and their similarities."""
        similarities = self._similarities(points, chapter)
        places, remaining = [], similarities.copy()
        for _ in range(min(self.k, tuning.NEAREST_SHOWN, similarities.shape[1])):  # quicker than a stable sort
            places.append(remaining.argmax(axis=1))
            remaining[np.arange(len(points)), places[-1]] = -1
        columns = np.column_stack(places)
        return self.members[chapter][columns], np.take_along_axis(similarities, columns, 1)

    def _similarities(self, points: Matrix, chapter: int) -> Matrix:
        points, positions = points[:, : self.positions.shape[1]].astype(float), self.positions[self.members[chapter]]
        if self.metric == "cosine":
            similarities = _directions(points) @ _directions(positions).T
        else:
            from scipy.spatial.distance import cdist

            similarities = points.any(axis=1, keepdims=True) / (1 + cdist(points, positions))
        # Single precision hides the last bits, in which a matrix product can depend on the size of the batch.
        return np.asarray(similarities.astype(np.float32).clip(min=0))


def fit_linear(method: ClassifierName, vectors: csr_array, classes: Matrix) -> Matrix:
    """The coefficients of one of scikit-learn's classifiers, features by chapters."""
    from sklearn.linear_model import Ridge
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.svm import LinearSVC

    # liblinear takes only 32-bit indices, which this constructor narrows them to.
    examples = csr_matrix((vectors.data.astype(float), vectors.indices, vectors.indptr), vectors.shape)
    chapters = classes.argmax(axis=1)
    # No priors or intercepts: how many samples a teacher wrote says nothing of how common a chapter is.
    if method == "bayes":
        held = np.unique(vectors.indices[vectors.data > 0])
        coefficients = np.zeros((vectors.shape[1], classes.shape[1]))
        coefficients[held] = MultinomialNB(alpha=0.03).fit(examples[:, held], chapters).feature_log_prob_.T
        return coefficients
    if method == "llsf":
        return np.asarray(Ridge(tuning.PENALTY, fit_intercept=False).fit(examples, classes).coef_.T)
    weights = LinearSVC(fit_intercept=False, class_weight="balanced", random_state=0).fit(examples, chapters).coef_
    return np.asarray((np.vstack([-weights, weights]) if len(weights) == 1 else weights).T)


def linear_votes(decisions: Matrix) -> Matrix:
    """How far each chapter's decision value is above the mean, which puts all methods on one footing."""
    return np.asarray((decisions - decisions.mean(axis=1, keepdims=True)).clip(min=0))


def _directions(points: Matrix) -> Matrix:
    return np.asarray(points / np.linalg.norm(points, axis=1, keepdims=True).clip(min=1e-12))
