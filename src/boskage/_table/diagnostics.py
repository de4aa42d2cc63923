"""Warnings about input that can be read, but is probably not what the user meant."""

import inspect
import warnings
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from .spelling import listed, similar_labels
from .values import Values, as_labels

_MANY_ROWS = 100  # in fewer, most values may be unseen by chance
_FEW_LEVELS = 20  # a column with more is expected to gain new ones
_VERY_FEW_LEVELS = 5  # and one with no more is expected to gain none
_MIN_ROWS = 30  # a smaller table is a toy, in which any class may be rare
_CLASSES_PER_ROW = 0.8  # above this, most classes have a single row


def warn(message: str) -> None:
    """A UserWarning at the line that called the package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("boskage."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, UserWarning, stacklevel=level)


def check_row_order(X: Any, **columns: Any) -> None:
    """Warn of pandas objects whose index is that of X in another order."""
    if not nw.dependencies.is_pandas_dataframe(X):
        return
    for name, column in columns.items():
        index = getattr(column, "index", None)
        if not nw.dependencies.is_pandas_index(index) or index.equals(X.index):
            continue
        alike = index.shape == X.index.shape and index.nlevels == X.index.nlevels
        if alike and index.isin(X.index).all() and X.index.isin(index).all():
            warn(
                f"The index of {name} has the labels of X's index in another order, but rows are "
                f"paired by position. Pass {name}.loc[X.index] to pair them by label, or "
                f"{name}.to_numpy() if the order is right."
            )


def check_unseen(column: str, levels: tuple[Any, ...], values: Values, encoded: np.ndarray) -> None:
    """Warn if most rows have unseen levels. No tree has split on a column of one level."""
    if len(encoded) < _MANY_ROWS or not 1 < len(levels) <= _FEW_LEVELS:
        return
    no_code = np.isnan(encoded)
    if 2 * np.count_nonzero(no_code) <= len(encoded):
        return
    labels = as_labels(values).take(no_code)
    n_unseen, unseen = np.count_nonzero(labels.codes >= 0), labels.used_levels()
    # A few new levels beside known ones are usual in a fold of sorted rows, as with months.
    has_grown = len(levels) > max(_VERY_FEW_LEVELS, 2 * len(unseen)) and not no_code.all()
    if 2 * n_unseen > len(encoded) and not has_grown:
        warn(
            f"Column {column} of X has levels that were not seen at fit in {n_unseen:,} of "
            f"{len(encoded):,} rows, which count as missing: {listed(list(map(repr, unseen)))}. "
            f"At fit it had {listed(list(map(repr, levels)))}."
        )


def check_classes(classes: list[np.ndarray] | None, n_rows: int) -> None:
    for labels in classes or ():
        if n_rows >= _MIN_ROWS and len(labels) > _CLASSES_PER_ROW * n_rows:
            warn(
                f"y has {len(labels):,} classes, so nearly every row is a class of its own. If y "
                "is a quantity, use a regressor."
            )
        elif similar := similar_labels(labels):
            warn(f"y has classes that are spelled almost alike, and are kept apart: {similar}.")
