"""What forests and bagging share: drawing rows, adding members, and out-of-bag results."""

import inspect
import warnings
from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np

from ._base import Data, Model
from ._parameters import draw_entropy, is_int, member_seeds, parameters
from ._sampling import Plan


@parameters
class Bagged(Model):
    n_estimators: int = 100
    bootstrap: bool = True
    max_samples: float | None = None
    oob_score: Any = False
    warm_start: bool = False
    verbose: int = 0

    def _enlist(self, plan: Plan) -> np.ndarray:
        """Note how the members yet to be fitted are drawn, and return their seeds."""
        if self.oob_score and plan.exhausts_a_stratum:
            raise ValueError(
                "Out of bag estimation needs rows of every class left out: set bootstrap=True, or "
                "a smaller max_samples."
            )
        if is_int(self.random_state) or "_entropy_" not in vars(self):
            self._entropy_ = draw_entropy(self.random_state)
        earlier: list[tuple[Plan, np.ndarray]] = vars(self).get("_batches_", [])
        n_fitted = sum(len(seeds) for _, seeds in earlier)
        if self.n_estimators < n_fitted:
            raise ValueError(
                f"n_estimators={self.n_estimators} must be at least the {n_fitted} members already "
                "fitted when warm_start=True."
            )
        if self.n_estimators == n_fitted:
            warnings.warn("A warm start adds nothing unless n_estimators grows.", stacklevel=5)
        seeds = member_seeds(self._entropy_, self.n_estimators)[n_fitted:]
        self._batches_ = [*earlier, (plan, seeds)]
        return seeds

    def _row_counts(self) -> Iterator[np.ndarray]:
        """For each member, how often it drew each row."""
        for plan, seeds in self._fitted()._batches_:
            yield from map(plan.sampler().counts, seeds)

    @property
    def estimators_samples_(self) -> list[np.ndarray]:
        """The rows that each member drew, ascending and with repeats. Redrawn on each access."""
        return [np.repeat(np.arange(len(counts)), counts) for counts in self._row_counts()]

    def _left_out(self, n_rows: int) -> Iterator[np.ndarray]:
        if any(plan.n_rows != n_rows for plan, _ in self._batches_):
            raise ValueError(
                "Out-of-bag results need the rows that every member was fitted on, in that order, "
                f"but X has {n_rows} rows."
            )
        return (np.flatnonzero(counts == 0) for counts in self._row_counts())

    def _running_sums(self, X: Any, data: Data, left_out: Any) -> Iterator[np.ndarray]:
        """Add each member's predictions in turn, for the rows that it left out."""
        stages = ((1, rows) for rows in left_out)
        return self._ensemble_.running_sums(data.table, self.n_jobs, stages)

    def _oob_stages(self, X: Any, data: Data) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The sums of the predictions so far, and their number, updated in place."""
        counts = np.zeros(len(data.weights))

        def counted() -> Iterator[np.ndarray]:
            for rows in self._left_out(len(counts)):
                counts[rows] += 1
                yield rows

        return ((sums, counts) for sums in self._running_sums(X, data, counted()))

    def _score_oob(self, sums: np.ndarray, counts: np.ndarray, data: Data) -> float:
        from sklearn.metrics import r2_score

        rows = np.flatnonzero((counts > 0) & (data.weights > 0))
        classes, truth, weights = self._classes_, data.target.values[rows], data.weights[rows]
        if len(rows) < (1 if classes else 2):
            return np.nan
        predicted = self._decide(sums[rows] / counts[rows, None])
        if classes is not None:
            labels = [known[codes] for known, codes in zip(classes, truth.T.astype(int), strict=True)]
            truth = np.stack(labels, axis=1, dtype=predicted.dtype)
        truth = truth.reshape(predicted.shape)
        if callable(self.oob_score):
            if (weights == weights[0]).all():
                return self.oob_score(truth, predicted)
            if not {"sample_weight", "kwargs"} & set(inspect.signature(self.oob_score).parameters):
                raise ValueError("With sample_weight, the oob_score function must accept it too.")
            return self.oob_score(truth, predicted, sample_weight=weights)
        if classes is None:
            return r2_score(truth, predicted, sample_weight=weights)
        right = (truth == predicted).reshape(len(rows), -1).all(axis=1)
        return float(np.average(right, weights=weights))

    def _record_oob(self, X: Any, data: Data) -> None:
        for name in ("oob_score_", "oob_prediction_", "oob_decision_function_"):
            vars(self).pop(name, None)
        if not self.oob_score:
            return
        sums, counts = deque(self._oob_stages(X, data), maxlen=1).pop()
        self.oob_score_ = self._score_oob(sums, counts, data)
        means = sums / np.where(counts, counts, np.nan)[:, None]
        if self._classes_ is None:
            self.oob_prediction_ = self._decide(means)
        elif self.n_outputs_ == 1:
            self.oob_decision_function_ = means
        else:
            sizes = np.array(self.n_classes_)
            shares = np.zeros((len(means), len(sizes), sizes.max()))
            shares[:, np.arange(sizes.max()) < sizes[:, None]] = means
            self.oob_decision_function_ = shares.transpose(0, 2, 1)

    def oob_curve(self, X: Any, y: Any, sample_weight: Any = None) -> np.ndarray:
        """The out-of-bag score of the first 1, 2, ... members, given the training data again.

        Each score covers the rows that at least one of those members left out.
        """
        data = self._read_training_data(X, y, sample_weight)
        return np.array([self._score_oob(*stage, data) for stage in self._oob_stages(X, data)])

    def _read_training_data(self, X: Any, y: Any, sample_weight: Any) -> Data:
        if any(plan.exhausts_a_stratum for plan, _ in self._fitted()._batches_):
            raise ValueError("Out of bag results need a fit with bootstrap=True or max_samples.")
        return self._read_data(X, y, sample_weight)
