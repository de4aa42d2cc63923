"""Regularised Newton boosting (Friedman, 2001; Chen and Guestrin, 2016)."""

from dataclasses import replace
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
from sklearn.metrics import d2_pinball_score

from ._boosting.aliases import explain_aliases
from ._boosting.estimator import FUNCTION, GradientBoosting
from ._boosting.model import BoostedTreesClassifier, BoostedTreesRegressor
from ._boosting.objective import Objective
from ._boosting.registry import REGRESSION_LOSSES, Loss
from ._boosting.rows import Rows
from ._estimator.parameters import parameter, parameters
from ._kernels.common.threads import ThreadPool
from ._training.parameters import TreeParameters
from ._utils.validation import Choice, one_of, real

__all__ = ["GradientBoostingClassifier", "GradientBoostingRegressor"]

_QUANTILE = real("(0, 1)")
_OWN_LOSS = (
    "A function takes (y, raw_scores) and returns each row's (gradient, hessian), or "
    "(gradient, hessian, loss)."
)


def _are_rising_quantiles(value: Any) -> bool:
    is_list = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim == 1)
    if not (is_list and len(value) and all(map(_QUANTILE.accepts, value))):
        return False
    return all(low < high for low, high in pairwise(value))


@explain_aliases
@parameters
class GradientBoostingClassifier(BoostedTreesClassifier, GradientBoosting):
    """A sum of trees that each take a Newton step on the log loss; one a class, beyond two.

    {parameters}

    Attributes
    ----------
    n_estimators_ : int
        The number of rounds kept.
    train_score_ : ndarray of shape (n_estimators_,)
        The mean loss after each round.
    validation_score_ : ndarray of shape (n_estimators_,)
        With held-out rows, their mean loss after each round, or their score by `scoring`.
    validation_curve_ : ndarray
        The same for every round that was run, including those after the best one.
    estimators_, feature_importances_, classes_, n_classes_, n_features_in_, feature_names_in_
    """

    loss: Any = "log_loss"
    class_weight: Any = None

    _glossary: ClassVar = {
        "loss": parameter(
            one_of("log_loss"),
            FUNCTION,
            means=f"The loss to reduce. {_OWN_LOSS} Its y holds positions in `classes_`.",
        )
    }

    def _tree_parameters(self) -> TreeParameters:
        return replace(super()._tree_parameters(), class_weight=self.class_weight)

    def _objective(self, rows: Rows, threads: ThreadPool) -> Objective:
        weights = rows.target.class_weights(self.class_weight, rows.weights)
        return Loss(self.loss).objective(rows.target, weights, threads)


@explain_aliases
@parameters
class GradientBoostingRegressor(BoostedTreesRegressor, GradientBoosting):
    """A sum of trees that each take a Newton step on the loss; one for each output or quantile.

    Its attributes are those of `GradientBoostingClassifier`, but for the classes.

    {parameters}

    Examples
    --------
    >>> X, y = [[x] for x in range(100)], [0] * 50 + [10] * 50
    >>> GradientBoostingRegressor().fit(X, y).predict([[10], [90]]).round(2).tolist()
    [0.0, 10.0]
    """

    alpha: Any = 0.9
    power: float = 1.5

    _multi_output = True

    _glossary: ClassVar = {
        "loss": parameter(
            one_of(*REGRESSION_LOSSES),
            FUNCTION,
            means="The loss to reduce. For 'absolute_error', 'huber' and 'quantile', splits follow "
            "the gradient, and each leaf then takes its best value, which is not regularised. "
            f"'cross_entropy' is for targets that are probabilities. {_OWN_LOSS}",
        ),
        "alpha": parameter(
            _QUANTILE,
            Choice("a rising list of them", _are_rising_quantiles),
            means="For 'quantile', the quantile to predict, or several, which never cross. For "
            "'huber', the fraction of the errors that are squared.",
        ),
        "power": parameter(
            real("(1, 2)"),
            means="For 'tweedie', the power of the mean to which the variance is proportional.",
        ),
    }

    def _fit(self, *arguments: Any, **options: Any) -> None:
        is_list = self.loss == "quantile" and np.ndim(self.alpha)
        quantiles = list(map(float, self.alpha)) if is_list else None
        if self._has_trees and quantiles and self._quantiles_ not in (None, quantiles):
            raise ValueError("A warm start cannot change to other quantiles.")
        self._quantiles_ = quantiles
        super()._fit(*arguments, **options)

    def _objective(self, rows: Rows, threads: ThreadPool) -> Objective:
        return Loss(self.loss, self.alpha, self.power).objective(rows.target, rows.weights, threads)

    def _score_of(self, y: Any, predicted: np.ndarray, sample_weight: Any) -> float:
        if self._quantiles_ is None:
            return super()._score_of(y, predicted, sample_weight)
        scores = [
            d2_pinball_score(y, column, sample_weight=sample_weight, alpha=alpha)
            for column, alpha in zip(predicted.T, self._quantiles_, strict=True)
        ]
        return float(np.mean(scores))
