"""Deciding which pages are copies, and of which."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from kesou.storage.parts import Keys


def find_originals(signatures: pa.Table, load_texts: Callable[[Keys], list[str]]) -> NDArray[np.intp]:
    """For each row, the row of its original: its own if it is one. Earlier rows take precedence."""
    digests = signatures["digest"].to_numpy()
    _, firsts, groups = np.unique(digests, return_index=True, return_inverse=True)
    return np.where(digests == 0, np.arange(len(digests)), firsts[groups])
