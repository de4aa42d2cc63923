"""Models that need no settings: blends of boosted trees, chosen by cross-validation."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from ._auto.estimator import Auto
from ._auto.intervals import Calibration, calibrate
from ._auto.search import Outcome
from ._boosting.loss_parameters import CLASSIFIER_LOSS, REGRESSOR_LOSS, listed_quantiles
from ._boosting.objective import Objective
from ._boosting.registry import Loss
from ._boosting.rows import Rows
from ._boosting.scored import ScoredClassifier, ScoredRegressor
from ._estimator.parameters import parameters
from ._kernels.common.threads import ThreadPool
from ._utils.threads import count_threads
from ._utils.validation import check, real

__all__ = ["AutoClassifier", "AutoRegressor"]

_TARGET_RANGES = {"exp": (0, np.inf), "sigmoid": (0, 1)}  # by link


@parameters
class AutoClassifier(ScoredClassifier, Auto):
    """Calibrated probabilities from a raw table, with no tuning.

    Several kinds of boosted trees are fitted on folds, with columns derived from the table's own,
    and are blended by their out-of-fold loss. Those that are kept are fitted again on all rows.

    {parameters}

    Attributes
    ----------
    cv_score_, cv_loss_ : float
        The `score` and the mean loss of the out-of-fold predictions.
    oof_decision_function_ : ndarray of shape (n_samples, n_classes)
        Each training row's out-of-fold probabilities; NaN if no fold was tested on it.
    cv_results_ : dict of ndarray
        For each member that was tried, its settings, out-of-fold loss and weight in the blend.
    feature_importances_, classes_, n_classes_, n_features_in_, feature_names_in_
    """

    loss: Any = "log_loss"
    class_weight: Any = None

    _multi_output = False
    _glossary: ClassVar = CLASSIFIER_LOSS

    def _weighted(self, rows: Rows) -> Rows:
        return replace(rows, weights=rows.target.class_weights(self.class_weight, rows.weights))

    def _objective(self, rows: Rows, threads: ThreadPool) -> Objective:
        return Loss(self.loss).objective(rows.target, rows.weights, threads)

    def _keep(self, rows: Rows, outcome: Outcome) -> None:
        super()._keep(rows, outcome)
        shares = self._linked(outcome.scores.T)
        self.oof_decision_function_ = self._by_row(shares, outcome.judged, rows.table.n_rows)


@parameters
class AutoRegressor(ScoredRegressor, Auto):
    """Predictions and intervals from a raw table, with no tuning.

    It is fitted as `AutoClassifier` is, and has its attributes, but for the classes.

    {parameters}

    Attributes
    ----------
    oof_prediction_ : ndarray of shape (n_samples,) or (n_samples, n_outputs)
        Each training row's out-of-fold prediction; NaN if no fold was tested on it.

    Examples
    --------
    >>> X, y = [[x] for x in range(100)], [10] * 50 + [20] * 50
    >>> AutoRegressor(random_state=0).fit(X, y).predict([[10], [90]]).round().tolist()
    [10.0, 20.0]
    """

    loss: Any = "squared_error"
    alpha: Any = 0.9
    power: float = 1.5

    _glossary: ClassVar = REGRESSOR_LOSS

    def _objective(self, rows: Rows, threads: ThreadPool) -> Objective:
        return Loss(self.loss, self.alpha, self.power).objective(rows.target, rows.weights, threads)

    def _keep(self, rows: Rows, outcome: Outcome) -> None:
        self._quantiles_ = listed_quantiles(self.loss, self.alpha)
        super()._keep(rows, outcome)
        raw, judged = outcome.scores.T, outcome.judged
        self.oof_prediction_ = self._by_row(self._decide(raw), judged, rows.table.n_rows)
        if self._quantiles_ is None:
            n_threads = count_threads(self.n_jobs)
            predicted = self._linked(raw)
            calibration = calibrate(rows, judged, predicted, self._entropy_, n_threads)
            self._spread_, self._errors_, self._coverages_ = calibration

    def predict_interval(
        self, X: Any, coverage: float = 0.9, *, offset: Any = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Bounds that hold this share of new targets, and are wider where the errors are larger.

        They come from the out-of-fold errors. The share is an average over rows like the training
        rows, weighted as they were, and each output has its own bounds.

        Parameters
        ----------
        X : data frame, array or sparse matrix of shape (n_samples, n_features)
        coverage : float in (0, 1), default=0.9
        offset : array-like, default=None
            As for `predict`.

        Returns
        -------
        lower, upper : ndarray of shape (n_samples,) or (n_samples, n_outputs)
        """
        check(real("(0, 1)"), coverage=coverage)
        if self._fitted()._quantiles_ is not None:
            raise ValueError("A model of several quantiles gives its bounds by predict.")
        table, terms = self._read_with_offset(X, offset)
        predicted = self._predict_table(table, self._linked, terms)
        calibration = Calibration(self._spread_, self._errors_, self._coverages_)
        bounds = calibration.bounds(table, predicted, coverage, self.n_jobs)
        lower, upper = np.clip(bounds, *_TARGET_RANGES.get(self._ensemble_.link, (-np.inf, np.inf)))
        return (lower, upper) if self.n_outputs_ > 1 else (lower[:, 0], upper[:, 0])
