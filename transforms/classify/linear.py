"""The linear classifiers of scikit-learn, kept as their coefficients."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, csr_matrix

from kesou.settings import ClassifierName
from kesou.transforms.classify.ridge import PENALTY
from kesou.transforms.classify.vocabulary import Matrix


@dataclass(frozen=True)
class Linear:
    weights: Matrix  # features by chapters

    def votes(self, vectors: csr_array) -> Matrix:
        """How far each chapter's decision value is above the mean, which puts all methods on one footing."""
        decisions: Matrix = vectors @ self.weights
        return np.asarray((decisions - decisions.mean(axis=1, keepdims=True)).clip(min=0))


def fit_linear(method: ClassifierName, vectors: csr_array, classes: Matrix) -> Linear:
    from sklearn.linear_model import Ridge
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.svm import LinearSVC

    # liblinear takes only 32-bit indices, which this constructor narrows them to.
    examples = csr_matrix((vectors.data, vectors.indices, vectors.indptr), vectors.shape)
    chapters = classes.argmax(axis=1)
    # No priors or intercepts: how many samples a teacher wrote says nothing of how common a chapter is.
    if method == "bayes":
        return Linear(MultinomialNB(alpha=0.03).fit(examples, chapters).feature_log_prob_.T.copy())
    if method == "llsf":
        return Linear(Ridge(PENALTY, fit_intercept=False).fit(examples, classes).coef_.T.copy())
    weights = LinearSVC(fit_intercept=False, class_weight="balanced", random_state=0).fit(examples, chapters).coef_
    return Linear((np.vstack([-weights, weights]) if len(weights) == 1 else weights).T.copy())
