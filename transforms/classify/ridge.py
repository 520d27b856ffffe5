"""Ridge regression from features to classes, which projects a page into a space with one axis for each class."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from kesou.transforms.classify.vocabulary import Matrix

PENALTY = 0.3
# From this many examples on, a faster inverse is worth the time that scipy.linalg takes to import.
MANY_EXAMPLES = 1000


class Projection(NamedTuple):
    weights: Matrix  # features by classes
    fitted: Matrix  # where each example lands
    held_out: Matrix  # where it would land had it been left out


def fit_ridge(vectors: csr_array, classes: Matrix) -> Projection:
    """Solved in the dual, as there are far fewer examples than features; leaving one out then costs nothing."""
    gram = (vectors @ vectors.T).toarray()
    gram[np.diag_indices_from(gram)] += PENALTY
    inverse = _inverse(gram)
    dual = inverse @ classes
    return Projection(vectors.T @ dual, classes - PENALTY * dual, classes - dual / inverse.diagonal()[:, None])


def _inverse(gram: Matrix) -> Matrix:
    if len(gram) < MANY_EXAMPLES:
        return np.asarray(np.linalg.inv(gram), float)
    from scipy.linalg import inv

    # The penalty keeps the matrix well conditioned, so single precision is enough.
    return np.asarray(inv(gram.astype(np.float32), overwrite_a=True, assume_a="pos"), float)
