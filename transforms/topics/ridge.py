"""Ridge regression from features to classes, which projects a page into a space with one axis for each class."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from kesou.transforms.topics.vocabulary import Matrix

PENALTY = 0.3


class Projection(NamedTuple):
    weights: Matrix  # features by classes
    fitted: Matrix  # where each example lands
    held_out: Matrix  # where it would land had it been left out


def fit_ridge(vectors: csr_array, classes: Matrix) -> Projection:
    """Solved in the dual, as there are far fewer examples than features; leaving one out then costs nothing."""
    gram = (vectors @ vectors.T).toarray()
    gram[np.diag_indices_from(gram)] += PENALTY
    inverse = np.linalg.inv(gram)
    dual = inverse @ classes
    return Projection(vectors.T @ dual, classes - PENALTY * dual, classes - dual / inverse.diagonal()[:, None])
