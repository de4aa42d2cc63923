"""What forests and bagging share: drawing rows, adding members, and out-of-bag results."""

import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import field
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .._estimator.base import EnsembleModel
from .._estimator.parameters import member_seeds, parameters
from .._io.families import FOREST
from .._model import Ensemble
from .._training.data import Data
from .._training.forest import Backend, ForestParameters, SamplingParameters, grow_locally
from .._training.row_sampler import RowSampler
from .._utils.threads import count_threads, progress_bar
from ..explain.interface import FitReport
from .fingerprint import fingerprint
from .out_of_bag import score_out_of_bag, shares_by_output


@parameters
class Bagged(EnsembleModel):
    n_estimators: int = 100
    bootstrap: bool = True
    max_samples: float | None = None
    oob_score: Any = False
    warm_start: bool = False
    verbose: int = 0

    _family = FOREST

    if TYPE_CHECKING:
        estimator_: Any = field(init=False)
        _batches_: Sequence[tuple[RowSampler, np.ndarray]] = field(init=False)
        _fingerprints_: Sequence[str] = field(init=False)
        _backend: Backend = field(init=False)
        n_shares_: int = field(init=False)  # after a fit on a Dask collection
    else:
        _batches_ = _fingerprints_ = ()
        _backend = staticmethod(grow_locally)

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> Self:
        """Fit the members. If that fails or is interrupted, an earlier fit is kept.

        Parameters
        ----------
        X : data frame, array or sparse matrix of shape (n_samples, n_features)
            Text, categories, times and missing values need no encoding.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
        sample_weight : array-like of shape (n_samples,), default=None
            Weights enter the criterion, not the draws. A weight of zero removes its row.
        groups : array-like of shape (n_samples,), default=None
            Rows with the same label are drawn together, so that no row's out-of-bag prediction
            comes from a member that saw its group.
        """
        return self._fit_whole(X, y, sample_weight, groups=groups)

    def __len__(self) -> int:
        """Without making an estimator of each tree."""
        return sum(len(seeds) for _, seeds in self._fitted()._batches_)

    def _resumes(self) -> bool:
        return self.warm_start

    def _report(self) -> FitReport:
        score = self.oob_score_ if self._holds("oob_score_") else None
        return FitReport(n_rows=self._batches_[-1][0].n_rows, oob_score=score)

    def _fit_with(self, backend: Backend, X: Any, y: Any, sample_weight: Any, groups: Any) -> Self:
        """`fit`, with the trees grown somewhere else."""
        self._backend = backend
        try:
            return self.fit(X, y, sample_weight, groups=groups)
        finally:
            del self._backend

    def _sampling_parameters(self) -> SamplingParameters:
        return SamplingParameters(self.max_samples, self.bootstrap, "uniform")

    def _add_trees(
        self,
        data: Data,
        groups: Any,
        rebalance: bool,
        n_features: int | None = None,
        draw_features: Callable[[np.ndarray], np.ndarray] | None = None,
    ) -> None:
        """Grow copies of `estimator_` up to `n_estimators`, on one ranking of the table."""
        earlier = self._ensemble_.trees if self._has_trees else ()
        n_new = max(int(self.n_estimators) - len(earlier), 1)
        with progress_bar(n_new, "tree", self.verbose) as progress:
            forest = ForestParameters(
                self.estimator_._tree_parameters(),
                self._sampling_parameters(),
                n_features,
                rebalance,
            )
            n_threads = count_threads(self.n_jobs)
            sampler, grow = self._backend(forest, data, groups, n_threads, progress)
            seeds = self._add_batch(sampler, data)
            features = None if draw_features is None else draw_features(seeds).astype(np.uint32)
            trees = grow(seeds, features)
            if progress:
                progress(n_new)
        self._ensemble_ = Ensemble.mean_of([*earlier, *trees])
        self._forget("estimators_")

    def _add_batch(self, sampler: RowSampler, data: Data) -> np.ndarray:
        """Note how the members yet to be fitted are drawn, and return their seeds."""
        if self.oob_score and sampler.exhausts_a_stratum:
            raise ValueError(
                "Out of bag estimation needs rows left out, of each class if they are drawn by "
                "class: set bootstrap=True, or a smaller max_samples."
            )
        self._settle_entropy()
        earlier = self._batches_
        n_fitted = sum(len(seeds) for _, seeds in earlier)
        self._check_growth(self.n_estimators, n_fitted, "members")
        digest = self._fingerprint(data)
        if self.oob_score and earlier and not self._was_fitted_on(sampler.n_rows, digest):
            raise ValueError(
                "oob_score needs the rows that every member was fitted on, in that order, but this "
                "warm start has others. Give it the same X and y, or set oob_score=False."
            )
        if self.n_estimators == n_fitted:
            warnings.warn("A warm start adds nothing unless n_estimators grows.", stacklevel=6)
        seeds = member_seeds(self._entropy_, self.n_estimators)[n_fitted:]
        if len(seeds):
            self._batches_ = [*earlier, (sampler, seeds)]
            self._fingerprints_ = sorted({*self._fingerprints_, digest})
        return seeds

    def _fingerprint(self, data: Data) -> str:
        return fingerprint(data.table.blocks, self.n_features_in_, data.target.values)

    def _was_fitted_on(self, n_rows: int, digest: str) -> bool:
        """Whether every member had these rows. Of those stored by 0.1.0 only the count is known."""
        same_count = all(sampler.n_rows == n_rows for sampler, _ in self._samplers_and_seeds())
        return same_count and set(self._fingerprints_) <= {digest}

    def _samplers_and_seeds(self) -> Sequence[tuple[RowSampler, np.ndarray]]:
        if not all(sampler.draws.any() for sampler, _ in self._fitted()._batches_):
            raise ValueError(
                "A fit on the partitions of a Dask collection keeps no record of the rows that "
                "each tree drew, so it has no out-of-bag results."
            )
        return self._batches_

    def _row_counts(self) -> Iterator[np.ndarray]:
        """For each member, how often it drew each row."""
        for sampler, seeds in self._samplers_and_seeds():
            yield from map(sampler.kernel().counts, seeds)

    @property
    def estimators_samples_(self) -> list[np.ndarray]:
        """The rows that each member drew, ascending and with repeats. Redrawn on each access."""
        return [np.repeat(np.arange(len(counts)), counts) for counts in self._row_counts()]

    def _left_out(self) -> Iterator[np.ndarray]:
        return (np.flatnonzero(counts == 0) for counts in self._row_counts())

    def _running_sums(self, data: Data) -> Iterator[np.ndarray]:
        """Add each member's predictions in turn, for the rows that it left out."""
        stages = ((1, rows) for rows in self._left_out())
        return self._ensemble_.running_sums(data.table, self.n_jobs, stages)

    def _oob_stages(self, data: Data) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The sums of the predictions so far, and their number, updated in place."""
        counts = np.zeros(len(data.weights))
        for sums, rows in zip(self._running_sums(data), self._left_out(), strict=True):
            counts[rows] += 1
            yield sums, counts

    def _score_oob(self, data: Data, sums: np.ndarray, counts: np.ndarray) -> float:
        return score_out_of_bag(self, data, sums, counts)

    def _record_oob(self, data: Data) -> None:
        self._forget("oob_score_", "oob_prediction_", "oob_decision_function_")
        if not self.oob_score:
            return
        sums, counts = deque(self._oob_stages(data), maxlen=1).pop()
        self.oob_score_ = self._score_oob(data, sums, counts)
        means = sums / np.where(counts, counts, np.nan)[:, None]
        if self._classes_ is None:
            self.oob_prediction_ = self._decide(means)
        else:
            self.oob_decision_function_ = shares_by_output(means, data.target.n_classes)

    def oob_curve(self, X: Any, y: Any, sample_weight: Any = None) -> np.ndarray:
        """The out-of-bag score of the first 1, 2, ... members, given the training data again.

        Each score covers the rows that at least one of those members left out.
        """
        data = self._read_training_data(X, y, sample_weight)
        return np.array([self._score_oob(data, *stage) for stage in self._oob_stages(data)])

    def oob_importances(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        """How much each tree's out-of-bag loss rises when a feature is shuffled.

        X and y are the training data again. Unlike `feature_importances_`, this does not favour
        features with many values.

        Returns
        -------
        result : Bunch
            `importances_mean`, `importances_se` (its standard error over the trees), and
            `importances` of shape (n_features, n_estimators).
        """
        from ..explain.permutation import oob_importances

        self._sum_of_trees("oob_importances")
        return oob_importances(self, self._read_training_data(X, y, sample_weight))

    def proximity(self, X: Any, Y: Any = None, top_k: int | None = 10) -> Any:
        """The share of trees in which a row of X and a row of Y, by default X, meet in a leaf.

        Returns
        -------
        shares : sparse array of shape (len(X), len(Y))
            The `top_k` largest of each row, or with None all that are not zero.
        """
        from ..explain.proximity import proximity

        ensemble = self._sum_of_trees("proximity")
        others = None if Y is None else self._read(Y)
        return proximity(ensemble, self._read(X), others, top_k, self.n_jobs)

    def _read_training_data(self, X: Any, y: Any, sample_weight: Any) -> Data:
        if any(sampler.exhausts_a_stratum for sampler, _ in self._samplers_and_seeds()):
            raise ValueError("Out of bag results need a fit with bootstrap=True or max_samples.")
        data = self._read_data(X, y, sample_weight)
        n_rows = len(data.weights)
        if self._was_fitted_on(n_rows, self._fingerprint(data)):
            return data
        if len(self._fingerprints_) > 1:
            cause = "a warm start gave some members other rows"
        elif any(sampler.n_rows != n_rows for sampler, _ in self._batches_):
            cause = f"X has {n_rows} rows"
        else:
            cause = "X and y hold other values, or are in another order"
        raise ValueError(
            "Out-of-bag results need the rows that every member was fitted on, in that order, "
            f"but {cause}."
        )
