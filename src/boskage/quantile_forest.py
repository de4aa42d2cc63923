"""Quantile regression forests, and prediction intervals from them."""

import warnings
from typing import Any, ClassVar

import numpy as np

from ._bagging.calibration import LEVELS, score_rows, tail_and_stretch
from ._estimator.parameters import GLOSSARY, parameter, parameters
from ._io.families import QUANTILE_FOREST
from ._kernels.analysis.quantile import Quantiles
from ._kernels.common.threads import ThreadPool
from ._model.leaf_rows import leaves_in_chunks, list_leaf_rows
from ._table import Table
from ._training.data import Data
from ._utils.threads import count_threads
from ._utils.validation import check, real
from .forest import RandomForestRegressor

__all__ = ["QuantileForestRegressor"]

# Rows to calibrate on. A coverage of 90% is then known to about 0.3% or, if large leaves would
# make so many rows visit too many neighbours, to 1%.
_MOST_ROWS, _FEWEST_ROWS, _VISITS = 10_000, 1000, 1e9
_LEAST_WEIGHT = 1e-300  # whose inverse is finite
_UNCONSTRAINED = "A quantile forest's quantiles and intervals cannot keep monotonic_cst."


def _is_constrained(model: Any) -> bool:
    signs = model.monotonic_cst
    if hasattr(signs, "items"):
        return any(sign for _, sign in signs.items())
    return signs is not None and any(signs)


@parameters
class QuantileForestRegressor(RandomForestRegressor):
    """A random forest that also predicts quantiles and intervals (Meinshausen, 2006).

    Each tree has one vote, which the rows that it drew into a leaf share by their weights. The
    model keeps the training targets, and each tree's list of rows.

    {parameters}

    Attributes
    ----------
    estimators_ : list of DecisionTreeRegressor
    n_outputs_, n_features_in_, feature_names_in_, feature_importances_, estimators_samples_
    oob_score_, oob_prediction_
        With `oob_score`. They are of the mean.

    Examples
    --------
    >>> forest = QuantileForestRegressor(bootstrap=False).fit([[0]] * 10, range(1, 11))
    >>> forest.predict([[0]], quantiles=[0.1, 0.5, 0.9]).tolist()
    [[1.0, 5.0, 9.0]]
    """

    _family = QUANTILE_FOREST

    _glossary: ClassVar = {
        "monotonic_cst": parameter(
            *GLOSSARY["monotonic_cst"].choices,
            means="Any constraint is refused: quantiles are training targets, and ignore it.",
        )
    }

    def _add_trees(self, data: Data, *arguments: Any, **options: Any) -> None:
        if _is_constrained(self):
            raise ValueError(
                f"{_UNCONSTRAINED} Use RandomForestRegressor for a monotonic mean, or "
                "GradientBoostingRegressor(loss='quantile') for a monotonic quantile."
            )
        n_earlier = len(self) if self._has_trees else 0
        super()._add_trees(data, *arguments, **options)
        if len(self) == n_earlier:
            return
        self._list_rows(data, n_earlier, self._keep_targets(data, n_earlier > 0))
        self._forget("_scores_", "_coverages_", "_floors_", "_typical_widths_")
        exhausted = any(sampler.exhausts_a_stratum for sampler, _ in self._batches_)
        same_rows = len(self._weights_) == data.table.n_rows and len(self._fingerprints_) == 1
        if same_rows and not exhausted:
            self._calibrate(data)

    def _keep_targets(self, data: Data, resumes: bool) -> int:
        """Put the rows after any earlier ones, unless they are those again. Returns their start."""
        targets, n_rows = data.target.values.T, data.table.n_rows
        weights = np.maximum(data.weights, _LEAST_WEIGHT)
        if resumes:
            same_targets = np.array_equal(self._targets_[:, -n_rows:], targets)
            if same_targets and np.array_equal(self._weights_[-n_rows:], weights):
                return len(self._weights_) - n_rows
            targets = np.hstack([self._targets_, targets])
            weights = np.append(self._weights_, weights)
        self._targets_: np.ndarray = np.array(targets, order="C")  # [output, row]
        self._weights_: np.ndarray = weights
        self._ranks_ = np.empty(targets.shape, np.uint32)
        order = np.argsort(targets, kind="stable")
        np.put_along_axis(self._ranks_, order, np.arange(len(weights)), axis=1)
        return len(weights) - n_rows

    def _list_rows(self, data: Data, n_earlier: int, first_row: int) -> None:
        """Note which rows the new trees drew into each leaf."""
        sampler, seeds = self._batches_[-1]
        present = data.weights > 0  # a row without weight may be drawn with its group
        counts = (drawn * present for drawn in map(sampler.kernel().counts, seeds))
        pool = ThreadPool(count_threads(self.n_jobs))
        starts, rows = list_leaf_rows(self._ensemble_.trees[n_earlier:], data.table, counts, pool)
        rows += first_row
        if n_earlier:
            starts = np.append(self._leaf_starts_[:-1], starts + len(self._leaf_rows_))
            rows = np.append(self._leaf_rows_, rows)
        self._leaf_starts_: np.ndarray = starts
        self._leaf_rows_: np.ndarray = rows

    def _calibrate(self, data: Data) -> None:
        """Score a sample of the rows, each by the trees that left it out."""
        sizes = np.diff(self._leaf_starts_).astype(float)
        n_neighbours = len(self) * np.square(sizes).sum() / sizes.sum()
        n_rows = int(np.clip(_VISITS / n_neighbours, _FEWEST_ROWS, _MOST_ROWS))
        rows = np.random.default_rng(self._entropy_).permutation(np.flatnonzero(data.weights))
        rows = np.sort(rows[:n_rows])
        chunks = leaves_in_chunks(self._ensemble_, data.table.take(rows), self.n_jobs)
        leaves = np.concatenate(list(chunks))
        for column, counts in zip(leaves.T, self._row_counts(), strict=True):
            column[counts[rows] > 0] = -1
        unseen = leaves.max(axis=1) >= 0
        if not unseen.any():
            return
        rows, leaves = rows[unseen], leaves[unseen]
        by_output = [
            score_rows(self._quantiles_in(leaves, output, LEVELS), y[rows], self._weights_[rows])
            for output, y in enumerate(self._targets_)
        ]
        self._scores_, self._coverages_, self._floors_, self._typical_widths_ = (
            np.array(part) for part in zip(*by_output, strict=True)
        )

    def _quantiles_in(self, leaves: np.ndarray, output: int, levels: np.ndarray) -> np.ndarray:
        pool = ThreadPool(min(count_threads(self.n_jobs), len(leaves)))
        training = self._weights_, self._targets_[output], self._ranks_[output]
        return Quantiles(self._leaf_starts_, self._leaf_rows_, *training, pool).at(leaves, levels)

    def _quantiles(self, table: Table, levels: list[np.ndarray]) -> np.ndarray:
        """[row, output, level], given each output's levels, ascending."""
        if _is_constrained(self.estimator_):  # stored by 0.1.0, which allowed it
            warnings.warn(_UNCONSTRAINED, stacklevel=3)
        parts = [
            np.stack([self._quantiles_in(leaves, *pair) for pair in enumerate(levels)], axis=1)
            for leaves in leaves_in_chunks(self._ensemble_, table, self.n_jobs)
        ]
        return np.concatenate(parts)

    def predict(self, X: Any, quantiles: Any = None) -> np.ndarray:
        """Predict the mean, as a random forest does, or quantiles.

        Parameters
        ----------
        X : data frame, array or sparse matrix of shape (n_samples, n_features)
        quantiles : float or list of float in [0, 1], default=None
            Quantile q is the least training target that has, with those below it, a share q of
            the votes. 0.5 is the median.

        Returns
        -------
        y : ndarray of shape (n_samples,) or (n_samples, n_outputs)
            A list of quantiles adds a last axis, in its order.
        """
        if quantiles is None:
            return super().predict(X)
        given = np.array(quantiles, object)
        is_level = real("[0, 1]").accepts
        if given.ndim > 1 or not given.size or not all(map(is_level, given.flat)):
            raise ValueError(
                f"quantiles must be a number in [0, 1], or a list of them. Got {quantiles!r}."
            )
        levels, places = np.unique(given.astype(float), return_inverse=True)
        found = self._quantiles(self._read(X), [levels] * self.n_outputs_)
        return self._decide(found[..., places.reshape(given.shape)])

    def predict_interval(self, X: Any, coverage: float = 0.9) -> tuple[np.ndarray, np.ndarray]:
        """Bounds that hold this share of new targets, calibrated on out-of-bag rows.

        The share is an average over rows like the training rows. A higher coverage never gives a
        narrower interval, and each output has its own.

        Parameters
        ----------
        X : data frame, array or sparse matrix of shape (n_samples, n_features)
        coverage : float in (0, 1), default=0.9

        Returns
        -------
        lower, upper : ndarray of shape (n_samples,) or (n_samples, n_outputs)
        """
        check(real("(0, 1)"), coverage=coverage)
        if not self._fitted()._holds("_scores_"):
            raise ValueError(
                "predict_interval needs out-of-bag rows: fit with bootstrap=True or max_samples, "
                "and give a warm start the same data."
            )
        calibrations = zip(self._scores_, self._coverages_, self._floors_, strict=True)
        tails, stretches = np.transpose([tail_and_stretch(*c, coverage) for c in calibrations])
        bounds = self._quantiles(self._read(X), [np.array([tail, 1 - tail]) for tail in tails])
        lower, upper = bounds[..., 0], bounds[..., 1]
        margin = stretches * (upper - lower + self._typical_widths_)
        return self._decide(lower - margin), self._decide(upper + margin)
