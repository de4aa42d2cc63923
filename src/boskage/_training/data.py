"""Rows to train or validate on."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._table import Schema, Target


@dataclass(frozen=True)
class Data:
    """A training set, checked and encoded."""

    schema: Schema
    table: Any  # a Table, or a RawTable for foreign members
    target: Target
    weights: np.ndarray

    def take(self, rows: np.ndarray) -> Data:
        target = Target(self.target.values[rows], self.target.classes)
        return Data(self.schema, self.table.take(rows), target, self.weights[rows])


def check_counts(data: Data) -> None:
    y = data.target.values
    if y.min() < 0:
        raise ValueError("Some value(s) of y are negative, which Poisson regression cannot fit.")
    if not (data.weights @ y).all():
        raise ValueError("Sum of y is not positive, which Poisson regression needs.")
