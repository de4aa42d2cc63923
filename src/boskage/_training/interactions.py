"""Constraints on which columns may meet on one path through a tree."""

from collections.abc import Iterable
from itertools import combinations
from typing import Any

import numpy as np

from .._table import Schema

MAX_PAIRWISE_COLUMNS = 1000


def interaction_bits(constraint: Any, schema: Schema) -> np.ndarray:
    """For each column, a bit for each set that holds it. Columns in no set form one more."""
    sets = _read_sets(constraint, schema)
    sets.append(sorted(set(range(len(schema.fields))).difference(*sets)))
    bits = np.zeros((len(schema.fields), (len(sets) + 63) // 64), np.uint64)
    for i, columns in enumerate(sets):
        bits[columns, i // 64] |= np.uint64(1 << i % 64)
    return bits


def _read_sets(constraint: Any, schema: Schema) -> list[list[int]]:
    columns = range(len(schema.fields))
    if isinstance(constraint, str):
        if constraint == "pairwise" and len(columns) > MAX_PAIRWISE_COLUMNS:
            raise ValueError(
                f"interaction_cst='pairwise' takes at most {MAX_PAIRWISE_COLUMNS:,} columns. "
                f"Got {len(columns):,}."
            )
        return [list(each) for each in combinations(columns, 2 if constraint == "pairwise" else 1)]
    sets = list(constraint)
    if not all(isinstance(each, Iterable) and not isinstance(each, str) for each in sets):
        raise ValueError(f"interaction_cst must be a list of sets of columns. Got {constraint!r}.")
    return [list(schema.find(list(each), "interaction_cst")) for each in sets]
