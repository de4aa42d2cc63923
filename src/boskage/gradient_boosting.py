"""Regularised Newton boosting (Friedman, 2001; Chen and Guestrin, 2016)."""

from dataclasses import replace
from typing import Any, ClassVar

from ._boosting.aliases import explain_aliases
from ._boosting.estimator import GradientBoosting
from ._boosting.loss_parameters import CLASSIFIER_LOSS, REGRESSOR_LOSS, listed_quantiles
from ._boosting.model import BoostedTreesClassifier, BoostedTreesRegressor
from ._boosting.objective import Objective
from ._boosting.registry import Loss
from ._boosting.rows import Rows
from ._estimator.parameters import parameters
from ._kernels.common.threads import ThreadPool
from ._training.parameters import TreeParameters

__all__ = ["GradientBoostingClassifier", "GradientBoostingRegressor"]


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

    _glossary: ClassVar = CLASSIFIER_LOSS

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

    _glossary: ClassVar = REGRESSOR_LOSS

    def _fit(self, *arguments: Any, **options: Any) -> None:
        quantiles = listed_quantiles(self.loss, self.alpha)
        if self._has_trees and quantiles and self._quantiles_ not in (None, quantiles):
            raise ValueError("A warm start cannot change to other quantiles.")
        self._quantiles_ = quantiles
        super()._fit(*arguments, **options)

    def _objective(self, rows: Rows, threads: ThreadPool) -> Objective:
        return Loss(self.loss, self.alpha, self.power).objective(rows.target, rows.weights, threads)
