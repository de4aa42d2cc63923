"""Gradient boosting on binned features, with the conventions of scikit-learn's classes."""

import math
from dataclasses import replace
from operator import attrgetter
from typing import Any, ClassVar

import numpy as np
from scipy.special import xlogy

from ._boosting.aliases import explain_aliases
from ._boosting.estimator import GradientBoosting
from ._boosting.loop import BoostingSettings
from ._boosting.losses import LogLoss
from ._boosting.objective import Objective
from ._boosting.rows import Rows
from ._boosting.stopping import History, KeepLast, Stopping
from ._estimator.parameters import glossary_of, parameter, parameters, positional
from ._io.families import HIST_GRADIENT_BOOSTING
from ._kernels.common.threads import ThreadPool
from ._model import Ensemble
from ._training.parameters import TreeParameters
from ._utils.validation import BOOL, FUNCTION, NONE, at_least, count_of, instance, one_of, real
from .explain.interface import FitReport
from .gradient_boosting import GradientBoostingClassifier, GradientBoostingRegressor

__all__ = ["HistGradientBoostingClassifier", "HistGradientBoostingRegressor"]

_MANY_ROWS = 10_000  # beyond which early_stopping="auto" is on


def _renamed_to(name: str) -> property:
    """As a ClassVar, it takes an inherited parameter out of `__init__` but leaves it readable."""
    return property(attrgetter(name), lambda self, value: setattr(self, name, value))


@parameters
class HistGradientBoosting(GradientBoosting):
    max_iter: int = 100
    max_bins: int | None = 255
    max_leaf_nodes: int | None = 31
    max_depth: Any = None
    min_samples_leaf: float = 20
    l2_regularization: float = 0.0
    max_features: float | str | None = 1.0
    categorical_features: Any = "from_dtype"
    early_stopping: bool | str = "auto"
    scoring: Any = "loss"
    validation_fraction: Any = 0.1
    n_iter_no_change: int = 10
    tol: float = 1e-7

    n_estimators: ClassVar[Any] = _renamed_to("max_iter")  # type: ignore[misc]

    _family = HIST_GRADIENT_BOOSTING
    _size_parameter = "max_iter"
    _n_scored_training_rows = 10_000

    _glossary: ClassVar = {
        "max_iter": glossary_of(GradientBoosting)["n_estimators"],
        "early_stopping": parameter(
            one_of("auto"),
            BOOL,
            means="Whether to stop when the score no longer improves. 'auto' does with more than "
            "10,000 rows, or with `X_val`.",
        ),
        "scoring": parameter(
            instance("a scorer's name", str),
            FUNCTION,
            NONE,
            means="What early stopping judges by: 'loss', one of scikit-learn's scorers, or a "
            "function of (estimator, X, y) for which higher is better. None uses `score`.",
        ),
        "validation_fraction": parameter(
            real("(0, 1)"),
            at_least(1),
            NONE,
            means="The fraction or number of the rows, or of the `groups`, that early stopping "
            "holds out. With None it judges the training rows.",
        ),
        "n_iter_no_change": parameter(
            at_least(1),
            means="Stop when none of so many rounds has beaten the one before them. All are kept.",
        ),
        "tol": parameter(real("[0, inf)"), means="The least rise in the score that counts."),
    }

    @property
    def n_iter_(self) -> int:
        """The number of rounds."""
        return self._fitted().n_estimators_

    def _tree_parameters(self) -> TreeParameters:
        shared = super()._tree_parameters()
        if shared.max_features is None or isinstance(shared.max_features, str):
            return shared
        n_candidates = count_of(shared.max_features, self.n_features_in_, math.ceil)
        return replace(shared, max_features=n_candidates)

    def _fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        offset: Any = None,
        groups: Any = None,
        held_out: tuple[Any, ...] | None = None,
    ) -> None:
        self._settle_early_stopping(held_out is not None)
        super()._fit(X, y, sample_weight, offset, groups, held_out)

    def _settle_early_stopping(self, has_X_val: bool) -> None:
        if has_X_val and not self.early_stopping:
            raise ValueError("X_val and y_val need early_stopping to be True or 'auto'.")
        self.do_early_stopping_ = has_X_val

    def _stops_early(self) -> bool:
        return bool(self.early_stopping)

    def _holds_out(self, n_rows: int) -> bool:
        is_auto = self.early_stopping == "auto"
        self.do_early_stopping_ = n_rows > _MANY_ROWS if is_auto else self._stops_early()
        return self.do_early_stopping_ and self.validation_fraction is not None

    @property
    def _has_scorer(self) -> bool:
        return self.scoring != "loss"

    @property
    def _loss_factor(self) -> float:
        """scikit-learn halves the squared error."""
        return 0.5 if self.loss == "squared_error" else 1.0

    def _loss_constant(self, rows: Rows) -> float:
        """The terms that depend on y alone, which scikit-learn's losses lack."""
        if self.loss not in ("poisson", "gamma"):
            return 0.0
        y = rows.target.values
        terms = xlogy(y, y) - y if self.loss == "poisson" else -1 - np.log(y)
        return np.average(terms.mean(axis=1), weights=rows.weights)

    def _as_scores(self, losses: list[float], constant: float) -> list[float]:
        """The negative of scikit-learn's losses."""
        return [constant - self._loss_factor * loss for loss in losses]

    def _earlier_scores(self, name: str) -> np.ndarray:
        """Those so far, or NaN where an earlier fit took none of this kind."""
        if not self._has_trees:
            return np.full(1, np.nan)
        scores = getattr(self, name)
        is_known = len(scores) and self._by_scorer_ == self._has_scorer
        return scores if is_known else np.full(self.n_estimators_ + 1, np.nan)

    def _stopping(self, held_out: Rows | None, new: bool) -> Stopping | None:
        if not self.do_early_stopping_:
            return None
        known = self._earlier_scores("train_score_" if held_out is None else "validation_score_")
        unit = 1.0 if self._has_scorer else self._loss_factor
        return KeepLast(self.n_iter_no_change, self.tol / unit, (known[:-1] - known[-1]) / unit)

    def _boost(
        self,
        earlier: Ensemble | None,
        rows: Rows,
        held_out: Rows | None,
        settings: BoostingSettings,
        stopping: Stopping | None,
    ) -> tuple[Ensemble, History]:
        """With early stopping, the history has scores even if they come from the loss."""
        ensemble, history = super()._boost(earlier, rows, held_out, settings, stopping)
        if stopping and not self._has_scorer:
            constant = self._loss_constant(rows)
            history.train_score.extend(self._as_scores(history.train_loss, constant))
            if held_out:
                constant = self._loss_constant(held_out)
                history.score.extend(self._as_scores(history.validation_loss, constant))
        return ensemble, history

    def _keep(self, ensemble: Ensemble, history: History) -> None:
        def continued(name: str, scores: list[float]) -> np.ndarray:
            return np.append(self._earlier_scores(name)[:-1], scores) if scores else np.empty(0)

        held_out_scores = history.score if history.validation_loss else []
        self.train_score_ = continued("train_score_", history.train_score or history.score)
        self.validation_score_ = continued("validation_score_", held_out_scores)
        self.validation_curve_ = self.validation_score_.copy()
        self._by_scorer_ = self._has_scorer
        self._hold(ensemble)

    def _keep_figures(self, n_rounds: int) -> None:
        super()._keep_figures(n_rounds + 1)  # the scores start before the first round
        self.max_iter = n_rounds

    def _report(self) -> FitReport:
        scores = {"training": self.train_score_, "validation": self.validation_score_}
        known = {rows: curve[1:] for rows, curve in scores.items() if len(curve) > 1}
        if self._by_scorer_:
            return FitReport(scores=known)
        return FitReport(losses={rows: -curve for rows, curve in known.items()})


@explain_aliases
@parameters
class HistGradientBoostingClassifier(HistGradientBoosting, GradientBoostingClassifier):
    """`GradientBoostingClassifier` on binned features, with scikit-learn's names and defaults.

    {parameters}

    Attributes
    ----------
    n_iter_ : int
        The number of rounds.
    do_early_stopping_ : bool
    train_score_, validation_score_ : ndarray of shape (n_iter_ + 1,)
        The negative loss, or the score by `scoring`, before the first round and after each. Both
        are empty without early stopping, and the second is without held-out rows.
    is_categorical_, n_trees_per_iteration_, estimators_, feature_importances_, classes_
    """

    loss: Any = positional("log_loss")

    def _objective(self, rows: Rows, threads: ThreadPool) -> Objective:
        objective = super()._objective(rows, threads)
        if isinstance(objective, LogLoss):
            objective.damping = 1.0  # so that learning_rate means what it does in scikit-learn
        return objective


@explain_aliases
@parameters
class HistGradientBoostingRegressor(HistGradientBoosting, GradientBoostingRegressor):
    """`GradientBoostingRegressor` on binned features, with scikit-learn's names and defaults.

    Its attributes are those of `HistGradientBoostingClassifier`, but for the classes.

    {parameters}

    Examples
    --------
    >>> X, y = [[x] for x in range(100)], [0] * 50 + [10] * 50
    >>> HistGradientBoostingRegressor().fit(X, y).predict([[10], [90]]).round(2).tolist()
    [0.0, 10.0]
    """

    loss: Any = positional("squared_error")
    quantile: Any = None

    alpha: ClassVar[Any] = _renamed_to("quantile")  # type: ignore[misc]

    _glossary: ClassVar = {
        "quantile": parameter(
            *glossary_of(GradientBoostingRegressor)["alpha"].choices,
            NONE,
            means=glossary_of(GradientBoostingRegressor)["alpha"].meaning,
        )
    }

    def _objective(self, rows: Rows, threads: ThreadPool) -> Objective:
        if self.quantile is None and self.loss in ("quantile", "huber"):
            raise ValueError(f"loss={self.loss!r} needs the 'quantile' parameter, such as 0.9.")
        return super()._objective(rows, threads)
