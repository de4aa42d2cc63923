"""Regularised Newton boosting (Friedman, 2001; Chen and Guestrin, 2016), with exact splits."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from ._boosting.hold_out import split_rows
from ._boosting.loop import BoostingSettings, boost, count_rounds, start_ensemble
from ._boosting.objective import Objective
from ._boosting.registry import REGRESSION_LOSSES, Loss
from ._boosting.scores import Scores
from ._boosting.stopping import History, KeepBest, Stopping
from ._estimator.boosted import Boosted, BoostedClassifier, BoostedRegressor
from ._estimator.parameters import parameter, parameters
from ._estimator.tree_based import TreeBased
from ._io.families import GRADIENT_BOOSTING
from ._kernels.common.threads import ThreadPool
from ._model import Ensemble
from ._model.links import apply_link
from ._training.data import Data
from ._training.parameters import TreeParameters
from ._training.tree_learner import TreeLearner
from ._utils.threads import count_threads
from ._utils.validation import NONE, at_least, one_of, real
from .explain.interface import FitReport
from .tree import DecisionTreeRegressor

__all__ = ["GradientBoostingClassifier", "GradientBoostingRegressor"]


@contextmanager
def _blaming_held_out_rows() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"In X_val, y_val or sample_weight_val: {error}") from None


@parameters
class GradientBoosting(Boosted, TreeBased):
    loss: str = "squared_error"
    n_estimators: int = 100
    learning_rate: float = 0.1
    max_depth: int | None = 3
    l2_regularization: float = 1.0
    min_child_weight: float = 1e-3
    subsample: float = 1.0
    ccp_alpha: float = 0.0
    init: str | None = None
    n_iter_no_change: int | None = None
    validation_fraction: float = 0.1
    tol: float = 1e-4
    warm_start: bool = False
    verbose: int = 0

    _family = GRADIENT_BOOSTING

    _glossary: ClassVar = {
        "l2_regularization": parameter(
            real("[0, 1e100]"), means="What is added to a leaf's sum of hessians, to shrink it."
        ),
        "min_child_weight": parameter(
            real("[0, inf)"), means="The least sum of hessians in a leaf."
        ),
        "subsample": parameter(
            real("(0, 1]"), means="The share of the rows drawn, without replacement, for a round."
        ),
        "init": parameter(one_of("zero"), NONE, means="None starts from the best constant."),
        "n_iter_no_change": parameter(
            at_least(1),
            NONE,
            means="Stop when the held-out loss has not improved for this many rounds, and keep the "
            "best round. The held-out rows are `X_val`, or else `validation_fraction` of X.",
        ),
        "validation_fraction": parameter(
            real("(0, 1)"), means="The share of the rows, or of each class, to hold out."
        ),
        "tol": parameter(
            real("[0, 1)"), means="The least fall in the held-out loss, as a share, that counts."
        ),
    }

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        X_val: Any = None,
        y_val: Any = None,
        sample_weight_val: Any = None,
    ) -> Self:
        """Fit the rounds. If that fails or is interrupted, an earlier fit is kept.

        Parameters
        ----------
        X : data frame, array or sparse matrix of shape (n_samples, n_features)
            Text, categories, times and missing values need no encoding.
        y : array-like of shape (n_samples,)
        sample_weight : array-like of shape (n_samples,), default=None
            Relative weights: they are scaled to a mean of 1. A weight of zero removes its row.
        X_val, y_val, sample_weight_val : default=None
            Held-out rows. The model is cut back to the round with their least loss.
        """
        if (X_val is None) != (y_val is None) or (X_val is None and sample_weight_val is not None):
            raise ValueError("X_val and y_val must be given together.")
        held_out = None if X_val is None else (X_val, y_val, sample_weight_val)
        return self._fit_whole(X, y, sample_weight, held_out=held_out)

    def _fit(self, X: Any, y: Any, sample_weight: Any, held_out: Any = None) -> None:
        data = self._learn_data(X, y, sample_weight, self.categorical_features)
        if self._classes_ is not None and len(self.classes_) < 2:
            raise ValueError("y has 1 class, and boosting needs at least 2.")
        self._settle_entropy()
        if held_out is not None:
            with _blaming_held_out_rows():
                held_out = self._read_data(*held_out)
        elif self.n_iter_no_change is not None:
            labels = None if self._classes_ is None else data.target.values[:, 0]
            parts = split_rows(data.weights, self.validation_fraction, self._entropy_, labels)
            data, held_out = map(data.take, parts)
        self._boost(data, held_out)
        self.max_features_ = self._tree_parameters().count_candidates(self.n_features_in_)
        self._forget("estimators_")

    def _tree_parameters(self) -> TreeParameters:
        return replace(
            super()._tree_parameters(),
            ccp_alpha=self.ccp_alpha,
            l2_regularization=self.l2_regularization,
            min_child_weight=self.min_child_weight,
        )

    def _objective(self, data: Data, threads: ThreadPool) -> Objective:
        """The loss on these rows."""
        raise NotImplementedError

    def _boost(self, data: Data, held_out: Data | None) -> None:
        threads = ThreadPool(count_threads(self.n_jobs))
        objective = self._objective(data, threads)
        objective.check_targets(training=True)
        if not self._has_trees:
            self._ensemble_ = start_ensemble(objective, from_zero=self.init == "zero")
            self.train_score_ = np.empty(0)
        earlier = self._ensemble_
        if objective.link != earlier.link:
            raise ValueError(f"A warm start cannot change to loss={self.loss!r}.")
        self._check_growth(self.n_estimators, count_rounds(earlier), "rounds")
        train, validation, stopping = Scores(data.table, objective, earlier), None, Stopping()
        if held_out is not None:
            validation = Scores(held_out.table, self._objective(held_out, threads), earlier)
            with _blaming_held_out_rows():
                validation.objective.check_targets(training=False)
            stopping = KeepBest(self.n_iter_no_change, self.tol, new=not earlier.trees)
        learner = TreeLearner(self._tree_parameters(), data, threads.size, n_newton=len(train.raw))
        settings = BoostingSettings(
            int(self.n_estimators),
            float(self.learning_rate),
            self._entropy_,
            float(self.subsample),
            verbose=self.verbose,
        )
        self._keep(*boost(earlier, learner, train, validation, settings, stopping))

    def _keep(self, ensemble: Ensemble, history: History) -> None:
        n_earlier = count_rounds(self._ensemble_)
        self._ensemble_, self.n_estimators_ = ensemble, count_rounds(ensemble)
        self.n_trees_per_iteration_ = len(ensemble.offset)
        kept = slice(1, self.n_estimators_ - n_earlier + 1)
        known = self._report().losses.get("validation", np.full(n_earlier, np.nan))
        self._forget("validation_score_")
        if history.validation_loss:
            self.validation_score_ = np.append(known, history.validation_loss[kept])
        self.train_score_ = np.append(self.train_score_, history.train_loss[kept])

    def _resumes(self) -> bool:
        return self.warm_start

    def _report(self) -> FitReport:
        losses = {"training": self.train_score_}
        if self._holds("validation_score_"):
            losses["validation"] = self.validation_score_
        return FitReport(losses=losses)

    def _importances(self) -> np.ndarray:
        return self.feature_importances_

    def _linked(self, raw: np.ndarray) -> np.ndarray:
        return apply_link(self._ensemble_.link, raw, self._ensemble_.weights)

    def _stages(self, X: Any) -> Iterator[np.ndarray]:
        table = self._read(X)
        stages = [(self.n_trees_per_iteration_, None)] * self.n_estimators_
        return self._ensemble_.running_sums(table, self.n_jobs, stages)

    @cached_property
    def estimators_(self) -> np.ndarray:
        """The trees, as regressors, by round and class. Their values lack the learning rate."""
        template, trees = DecisionTreeRegressor._like(self), self._fitted()._ensemble_.trees
        members = (template._holding(tree, self._schema_, None) for tree in trees)
        return np.fromiter(members, "O").reshape(self.n_estimators_, -1)

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each feature's share of the decrease in impurity over all trees."""
        return self._fitted()._ensemble_.importances(equal_say=False)

    def apply(self, X: Any) -> np.ndarray:
        """The leaf that each row reaches, by round and, in a classifier, by class."""
        table = self._read(X)
        leaves = self._ensemble_.apply(table, self.n_jobs)
        return (
            leaves
            if self._classes_ is None
            else leaves.reshape(len(leaves), self.n_estimators_, -1)
        )


@parameters
class GradientBoostingClassifier(BoostedClassifier, GradientBoosting):
    """A sum of trees that each take a Newton step on the log loss; one a class, beyond two.

    {parameters}

    Attributes
    ----------
    n_estimators_ : int
        The number of rounds kept.
    train_score_, validation_score_ : ndarray of shape (n_estimators_,)
        The mean loss after each round; the second with held-out rows only.
    estimators_, feature_importances_, classes_, n_classes_, n_features_in_, feature_names_in_
    """

    loss: str = "log_loss"
    class_weight: Any = None

    _glossary: ClassVar = {"loss": parameter(one_of("log_loss"), means="The loss to reduce.")}

    def _tree_parameters(self) -> TreeParameters:
        return replace(super()._tree_parameters(), class_weight=self.class_weight)

    def _objective(self, data: Data, threads: ThreadPool) -> Objective:
        weights = data.target.class_weights(self.class_weight, data.weights)
        return Loss(self.loss).objective(data.target, weights, threads)


@parameters
class GradientBoostingRegressor(BoostedRegressor, GradientBoosting):
    """A sum of trees that each take a Newton step on the loss.

    Its attributes are those of `GradientBoostingClassifier`, but for the classes.

    {parameters}

    Examples
    --------
    >>> X, y = [[x] for x in range(100)], [0] * 50 + [10] * 50
    >>> GradientBoostingRegressor().fit(X, y).predict([[10], [90]]).round(2).tolist()
    [0.0, 10.0]
    """

    alpha: float = 0.9
    power: float = 1.5

    _glossary: ClassVar = {
        "loss": parameter(
            one_of(*REGRESSION_LOSSES),
            means="The loss to reduce. For 'absolute_error', 'huber' and 'quantile', splits follow "
            "the gradient, and each leaf then takes its best value, which is not regularised.",
        ),
        "alpha": parameter(
            real("(0, 1)"),
            means="For 'quantile', the quantile to predict. For 'huber', the share of the errors "
            "that are squared.",
        ),
        "power": parameter(
            real("(1, 2)"),
            means="For 'tweedie', the power of the mean to which the variance is proportional.",
        ),
    }

    def _objective(self, data: Data, threads: ThreadPool) -> Objective:
        return Loss(self.loss, self.alpha, self.power).objective(data.target, data.weights, threads)
