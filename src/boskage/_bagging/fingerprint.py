"""A short digest of a training set, by which the same rows in the same order are known again.

Stored models hold digests, so the method must never change.
"""

import hashlib
from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np

from .._table.hashing import hash_rows


def fingerprint(blocks: Iterable[Any], n_columns: int, targets: np.ndarray) -> str:
    """`blocks` are the table's `n_columns` columns, as 2-d arrays or sparse arrays side by side."""
    hashes = hash_rows(chain([targets], blocks), targets.shape[1] + n_columns)
    return hashlib.sha256(hashes.data).hexdigest()[:32]
