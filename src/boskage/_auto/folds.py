"""The rows that each fold trains on and is judged on."""

from typing import Any, NamedTuple

import numpy as np

from .._boosting.rows import Rows
from .._utils.validation import is_int


class Fold(NamedTuple):
    train: np.ndarray
    test: np.ndarray


def make_folds(cv: Any, rows: Rows, entropy: int) -> list[Fold]:
    """`cv` is a number, a splitter, or pairs of rows. Rows of no weight are in no fold."""
    present = np.flatnonzero(rows.weights)
    if is_int(cv):
        return deal_folds(cv, rows, present, entropy)
    from sklearn.model_selection import check_cv

    positions, y = np.arange(len(rows.weights)), rows.target.values[:, 0]
    splitter, folds = check_cv(cv), []
    for parts in splitter.split(positions, y, rows.groups):
        try:
            fold = Fold(*(np.intersect1d(positions[part], present) for part in parts))
        except IndexError as error:
            raise ValueError(f"cv must give positions of the rows of X: {error}.") from None
        if not (len(fold.train) and len(fold.test)):
            raise ValueError("cv gives a fold whose train or test rows have no weight.")
        units = positions if rows.groups is None else rows.groups
        if np.isin(fold.test, fold.train).any():
            raise ValueError("cv gives a fold that is tested on rows that it trains on.")
        if np.isin(units[fold.test], units[fold.train]).any() and not is_in_time_order([fold]):
            raise ValueError("cv divides a group between train and test rows. Use GroupKFold.")
        folds.append(fold)
    if not folds:
        raise ValueError("cv gives no folds.")
    return folds


def deal_folds(n_folds: int, rows: Rows, present: np.ndarray, entropy: int) -> list[Fold]:
    """Deal the `present` rows out class by class or, if there are groups, the largest first."""
    if rows.groups is None:
        units, n_units, noun = np.arange(len(present)), len(present), "sample"
        strata = rows.target.values[present, 0] if rows.target.classes else np.zeros(n_units)
    else:
        _, units, sizes = np.unique(rows.groups[present], return_inverse=True, return_counts=True)
        strata, n_units, noun = -sizes, len(sizes), "group"
    if n_units < 2:
        raise ValueError(f"Cross-validation needs at least 2 {noun}s, but there is 1 {noun}.")
    n_folds = min(n_folds, n_units)
    order = np.random.default_rng(entropy).permutation(n_units)
    fold_of = (order[strata[order].argsort(kind="stable")].argsort() % n_folds)[units]
    return [Fold(present[fold_of != k], present[fold_of == k]) for k in range(n_folds)]


def is_in_time_order(folds: list[Fold]) -> bool:
    """Whether every fold is tested on later rows than it trains on."""
    return all(fold.train[-1] < fold.test[0] for fold in folds)
