"""Which rows are held out to decide when a fit stops."""

from dataclasses import replace

import numpy as np

from .._estimator.parameters import member_seeds
from .._training.row_sampler import RowSampler
from .._utils.validation import count_of, is_int


def split_rows(
    weights: np.ndarray,
    fraction: float,
    entropy: int,
    labels: np.ndarray | None = None,
    groups: np.ndarray | None = None,
    last: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """The rows to train on, and those to hold out: a `fraction`, or number, of rows or groups.

    They are the `last` ones, or else drawn from each class of `labels`, which keeps at least one
    for training. `groups` are numbered in order of first appearance.
    """
    units = np.arange(len(weights)) if groups is None else groups
    present = np.flatnonzero(np.bincount(units, weights))
    unit = "sample" if groups is None else "group"
    n_kept = count_kept(fraction, len(present), unit)
    if last:
        kept = units <= present[n_kept - 1]
    else:
        sampling = "uniform" if labels is None else "stratified"
        strata = None if labels is None else _strata(labels, weights, units)[:, None]
        sampler = RowSampler.make(weights, None, False, sampling, strata, groups)
        sampler = replace(sampler, draws=apportion(n_kept, np.diff(sampler.starts)))
        kept = sampler.kernel().counts(member_seeds(entropy + 1, 1)[0]) > 0
    if not weights[~kept].any():
        raise ValueError(f"validation_fraction leaves no rows out of {len(present)} {unit}(s).")
    return np.flatnonzero(kept), np.flatnonzero(~kept)


def count_kept(fraction: float, n: int, unit: str) -> int:
    """How many of n rows or groups are trained on."""
    n_kept = n - int(fraction) if is_int(fraction) else count_of(1 - fraction, n)
    if n_kept < 1:
        raise ValueError(f"validation_fraction={fraction} holds out all {n} {unit}(s).")
    return n_kept


def _strata(labels: np.ndarray, weights: np.ndarray, units: np.ndarray) -> np.ndarray:
    """For each row, the rarest class of its unit. Classes are numbered by size and then by first
    appearance, so that their names do not matter."""
    _, first, codes = np.unique(labels, return_index=True, return_inverse=True)
    ranks = np.lexsort((first, np.bincount(codes, weights > 0))).argsort()[codes]
    rarest = np.full(units.max() + 1, len(first))
    np.minimum.at(rarest, units[weights > 0], ranks[weights > 0])
    return rarest[units]


def apportion(total: int, sizes: np.ndarray) -> np.ndarray:
    """Divide `total` in proportion to the sizes, by largest remainders, but at least one each."""
    counts, remainders = np.divmod(sizes * total, sizes.sum())
    counts[np.argsort(-remainders, kind="stable")[: total - counts.sum()]] += 1
    return np.maximum(counts, 1)
