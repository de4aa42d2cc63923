"""Find unusual rows by how few random splits set them apart."""

from collections.abc import Sequence
from dataclasses import field, replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from sklearn.base import OutlierMixin

from ._bagging.unsupervised import UnsupervisedForest
from ._estimator.parameters import parameter, parameters
from ._io.families import ISOLATION_FOREST
from ._kernels.common.threads import ThreadPool
from ._kernels.data.subsampler import Subsampler
from ._model import Ensemble
from ._model.unseen import Unseen
from ._table import Table
from ._table.diagnostics import warn
from ._training.data import Data
from ._training.isolation import Subsamples, grow_isolation_trees, typical_path_length
from ._utils.threads import count_threads, progress_bar
from ._utils.validation import SHARE, at_least, count_of, one_of, real
from .explain.interface import FitReport, Response
from .tree import ExtraTreeRegressor

__all__ = ["IsolationForest"]

_AUTO_SAMPLES = 256


@parameters
class IsolationForest(OutlierMixin, UnsupervisedForest):
    """Random trees in which unusual rows reach a leaf sooner than others (Liu, Ting and Zhou).

    A level that was not seen at fit counts as unusual, and so does a missing value in a column
    that had none. `sample_weight` sets each row's chance of being drawn for a tree.

    {parameters}

    Attributes
    ----------
    offset_ : float
        Rows whose `score_samples` is below this are outliers.
    max_samples_ : int
        The number of rows drawn for each tree.
    estimators_ : list of ExtraTreeRegressor
        Each predicts a row's path length.
    estimators_features_, estimators_samples_, n_features_in_, feature_names_in_

    Examples
    --------
    >>> X = [[1.0], [1.1], [0.9], [1.2], [50.0]]
    >>> IsolationForest(random_state=0).fit_predict(X).tolist()
    [1, 1, 1, 1, -1]
    """

    max_samples: float | str = "auto"
    contamination: float | str = "auto"
    max_features: float = 1.0
    bootstrap: bool = False

    _family = ISOLATION_FOREST
    _prediction_name = "whether a row is an outlier"
    _unit_name = "path length"
    _glossary: ClassVar = {
        "max_samples": parameter(
            one_of("auto"),
            at_least(1),
            SHARE,
            means="The number, or share, of rows drawn for each tree. 'auto' is 256, or all rows "
            "if there are fewer.",
        ),
        "contamination": parameter(
            one_of("auto"),
            real("(0, 0.5]"),
            means="The share of the training rows that `predict` calls outliers. With 'auto' they "
            "are the rows whose `score_samples` is below -0.5.",
        ),
        "max_features": parameter(
            at_least(1), SHARE, means="The number, or share, of columns drawn for each tree."
        ),
    }

    if TYPE_CHECKING:
        _subsamples_: Sequence[Subsamples] = field(init=False)
        _unseen_: Unseen = field(init=False)
        _features_: Sequence[np.ndarray] = field(init=False)

    def _fit(self, X: Any, sample_weight: Any) -> None:  # type: ignore[override]
        data, earlier, seeds = self._start_fit(X, sample_weight)
        table, weights = data.table, None
        if sample_weight is not None and np.ptp(data.weights):
            weights = data.weights / data.weights.max()
            table = table if weights.all() else table.take(np.flatnonzero(weights))
        if len(seeds):
            size = self._count_samples(table.n_rows)
            draws = Subsamples(data.table.n_rows, size, bool(self.bootstrap), weights, seeds)
            self._add_trees(data, draws)
            unseen = Unseen.learn(data.schema, table, np.log2(size))
            self._unseen_ = unseen.merged(self._unseen_) if earlier else unseen
        self.offset_ = -0.5
        if not isinstance(self.contamination, str):
            scores = self._scores(X, data.table)
            self.offset_ = _quantile(scores, float(self.contamination), weights)

    def _count_samples(self, n_rows: int) -> int:
        if isinstance(self.max_samples, str):
            return min(_AUTO_SAMPLES, n_rows)
        wanted = count_of(self.max_samples, n_rows)
        if wanted > n_rows:
            warn(f"max_samples={wanted} exceeds the number of rows, so each tree draws {n_rows}.")
        return min(wanted, n_rows)

    def _draw_features(self, seeds: np.ndarray) -> np.ndarray:
        """[tree, feature]. A single row stands for all trees if each may use every column."""
        n_columns = self.n_features_in_
        wanted = count_of(self.max_features, n_columns)
        if wanted > n_columns:
            raise ValueError(f"max_features={wanted} exceeds the {n_columns} columns of X.")
        if wanted == n_columns:
            return np.arange(n_columns, dtype=np.uint32)[None]
        sampler = Subsampler(n_columns, wanted, False, None)
        # The seeds themselves draw the rows.
        return np.array([sampler.rows(seed) for seed in seeds ^ np.uint64(1)], np.uint32)

    def _add_trees(self, data: Data, draws: Subsamples) -> None:
        n_new, features = len(draws.seeds), self._draw_features(draws.seeds)
        with progress_bar(n_new, "tree", self.verbose) as progress:
            threads = ThreadPool(count_threads(self.n_jobs), progress)
            each = np.broadcast_to(features, (n_new, features.shape[1]))
            trees = grow_isolation_trees(data, draws, each, threads)
            if progress:
                progress(n_new)
        earlier = self._ensemble_.trees if self._has_trees else ()
        self._subsamples_ = [*(self._subsamples_ if earlier else ()), draws]
        self._features_ = [*(self._features_ if earlier else ()), features]
        # A warm start may change the number of rows, and with it the scale of path lengths.
        scales = [typical_path_length(batch.size) for batch in self._subsamples_]
        counts = [len(batch.seeds) for batch in self._subsamples_]
        weights = scales[-1] / np.repeat(scales, counts)
        self._ensemble_ = replace(Ensemble.mean_of([*earlier, *trees]), weights=weights)

    def _member(self) -> ExtraTreeRegressor:
        return ExtraTreeRegressor(max_features=1)

    def _response(self, response_method: str) -> Response:
        """Partial dependence is of the trees' mean path length."""
        return replace(super()._response(response_method), of=np.asarray)

    def _report(self) -> FitReport:
        return FitReport(n_rows=self._subsamples_[-1].n_rows)

    @property
    def max_samples_(self) -> int:
        """The number of rows drawn for each tree of the latest fit."""
        return self._fitted()._subsamples_[-1].size

    @property
    def estimators_samples_(self) -> list[np.ndarray]:
        """The rows that each tree drew, ascending and with repeats. Redrawn on each access."""
        batches = self._fitted()._subsamples_
        return [rows for batch in batches for rows in map(batch.sampler().rows, batch.seeds)]

    @property
    def estimators_features_(self) -> list[np.ndarray]:
        """The columns that each tree may split. The trees themselves read all columns."""
        pairs = zip(self._fitted()._features_, self._subsamples_, strict=True)
        return [
            features[i % len(features)].astype(np.intp)
            for features, batch in pairs
            for i in range(len(batch.seeds))
        ]

    def _scores(self, X: Any, table: Table) -> np.ndarray:
        lengths = self._ensemble_.predict(table, self.n_jobs, np.ravel)
        rows, _, penalties = self._find_unseen(X, table)
        if len(rows):
            lengths -= np.bincount(rows, penalties, len(lengths))
            np.maximum(lengths, 0, out=lengths)
        lengths /= -typical_path_length(self.max_samples_)
        return np.negative(np.exp2(lengths, out=lengths), out=lengths)

    def score_samples(self, X: Any) -> np.ndarray:
        """A score from -1 to 0 for each row of X. The lower it is, the more unusual the row.

        It is -2 ** (-h / c), where h is the row's mean path length and c is that of a typical row.
        """
        return self._scores(X, self._read(X))

    def decision_function(self, X: Any) -> np.ndarray:
        """`score_samples` minus `offset_`, which is negative for outliers."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> np.ndarray:
        """-1 for each row of X that is an outlier, and 1 for the others."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def shap_values(self, X: Any, *, background: Any = None) -> np.ndarray:
        """How many splits each column adds to each row's mean path length, as exact SHAP values.

        Columns with negative values make the row unusual. With `expected_value_`, the values add
        up to the path length. With a `background` table, they start from its `expected_value`.

        Returns
        -------
        values : ndarray of shape (n_samples, n_features)
        """
        values = super().shap_values(X, background=background)
        rows, columns, penalties = self._find_unseen(X)
        values[rows, columns] -= penalties
        return values if background is None else values + self._mean_penalties(background)

    def shap_interaction_values(self, X: Any) -> np.ndarray:
        """`shap_values`, divided among the pairs of columns."""
        values = super().shap_interaction_values(X)
        rows, columns, penalties = self._find_unseen(X)
        values[rows, columns, columns] -= penalties
        return values

    def expected_value(self, background: Any) -> float:
        """The mean path length of these rows, from which SHAP values against them start."""
        return super().expected_value(background) - float(self._mean_penalties(background).sum())

    def _find_unseen(self, X: Any, table: Table | None = None) -> tuple[np.ndarray, ...]:
        """The row, the column and the penalty of each unseen value."""
        rows, columns = self._unseen_.find(self._schema_, X, table or self._read(X))
        return rows, columns, self._unseen_.penalties[columns]

    def _mean_penalties(self, X: Any) -> np.ndarray:
        table = self._read(X)
        _, columns, penalties = self._find_unseen(X, table)
        return np.bincount(columns, penalties, self.n_features_in_) / table.n_rows


def _quantile(scores: np.ndarray, fraction: float, weights: np.ndarray | None) -> float:
    if weights is None:
        return float(np.quantile(scores, fraction))
    return float(np.quantile(scores, fraction, weights=weights, method="inverted_cdf"))
