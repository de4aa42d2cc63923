"""Gradient boosting of Cox's proportional hazards model (Ridgeway, 1999)."""

from typing import Any, ClassVar

import numpy as np

from ._boosting.aliases import explain_aliases
from ._boosting.cox import Cox
from ._boosting.estimator import GradientBoosting
from ._boosting.rows import Rows
from ._boosting.scores import Scores
from ._boosting.stopping import History
from ._estimator.parameters import parameter, parameters
from ._estimator.survival import Survival
from ._io.families import SURVIVAL_BOOSTING
from ._kernels.common.threads import ThreadPool
from ._model import Ensemble
from ._table.outcomes import Outcomes
from ._utils.threads import count_threads
from ._utils.validation import one_of

__all__ = ["GradientBoostingSurvivalAnalysis"]


@explain_aliases
@parameters
class GradientBoostingSurvivalAnalysis(Survival, GradientBoosting):
    """A sum of trees that predicts the log of each row's hazard, relative to a baseline hazard.

    y is a structured array or a data frame with the columns `event` (False if censored) and `time`.

    {parameters}

    Attributes
    ----------
    unique_times_, is_event_time_ : ndarray
        The distinct training times, and whether each has an event.
    baseline_cumulative_hazard_ : ndarray
    estimators_, n_estimators_, train_score_, validation_score_, feature_importances_
        As in `GradientBoostingRegressor`. The loss is the negative log partial likelihood of a row,
        which grows with the number of rows, so the training and held-out losses do not compare.
    """

    loss: Any = "coxph"

    # Not parameters here: there is one score, whose constant the baseline takes up, and scorers
    # know nothing of censoring.
    multi_strategy: ClassVar[str] = "one_output_per_tree"  # type: ignore[misc]
    init: ClassVar[None] = None  # type: ignore[misc]
    scoring: ClassVar[None] = None  # type: ignore[misc]

    _family = SURVIVAL_BOOSTING

    _glossary: ClassVar = {
        "loss": parameter(
            one_of("coxph"), means="Cox's partial likelihood, with Breslow's treatment of ties."
        )
    }

    def _objective(self, rows: Rows, threads: ThreadPool) -> Cox:
        return Cox(Outcomes.of(rows.target), rows.weights, threads)

    def _boost(
        self, earlier: Ensemble | None, rows: Rows, *others: Any, **options: Any
    ) -> tuple[Ensemble, History]:
        self._keep_times(rows)
        ensemble, history = super()._boost(earlier, rows, *others, **options)
        cox = self._objective(rows, ThreadPool(count_threads(self.n_jobs)))
        logs = cox.log_baseline(Scores(rows.table, cox, ensemble, rows.offset).raw[0])
        steps = np.searchsorted(cox.event_times, self.unique_times_, "right")
        self._log_baseline_ = np.append(-np.inf, logs)[steps]
        return ensemble, history

    def _keep_figures(self, n_rounds: int) -> None:
        if n_rounds < len(self.train_score_):
            self._forget("_log_baseline_")
        super()._keep_figures(n_rounds)

    def _baseline(self, error: type[Exception]) -> np.ndarray:
        if not self._fitted()._holds("_log_baseline_"):
            raise error(
                "A truncated model has no baseline hazard, and so no curves. Fit it again with "
                f"n_estimators={self.n_estimators_}."
            )
        return self._log_baseline_

    @property
    def baseline_cumulative_hazard_(self) -> np.ndarray:
        """Breslow's estimate at each of `unique_times_`, for a row whose prediction is 0."""
        return np.exp(self._baseline(AttributeError))

    def _curves_at(self, X: Any, times: np.ndarray, survival: bool, **options: Any) -> np.ndarray:
        steps = np.searchsorted(self.unique_times_, times, "right")
        logs = np.append(-np.inf, self._baseline(ValueError))[steps]
        curves = np.add.outer(self.predict(X, **options), logs)
        with np.errstate(over="ignore"):
            np.exp(curves, out=curves)
        return np.exp(np.negative(curves, out=curves), out=curves) if survival else curves

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, offset: Any = None) -> float:
        """Harrell's concordance, as in `RandomSurvivalForest.score`."""
        return self._score_of(y, self.predict(X, offset=offset), sample_weight)

    def predict_survival_function(
        self, X: Any, return_array: bool = False, *, times: Any = None, offset: Any = None
    ) -> np.ndarray:
        """exp(-cumulative hazard), in the forms of `RandomSurvivalForest`'s method of this name."""
        return self._curves(X, return_array, times, survival=True, offset=offset)

    def predict_cumulative_hazard_function(
        self, X: Any, return_array: bool = False, *, times: Any = None, offset: Any = None
    ) -> np.ndarray:
        """The baseline's times exp(risk), in the forms of `predict_survival_function`."""
        return self._curves(X, return_array, times, survival=False, offset=offset)
