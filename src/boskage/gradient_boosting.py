"""Regularised Newton boosting (Friedman, 2001; Chen and Guestrin, 2016), with exact splits."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from ._descent import Scores, descend
from ._estimator.boosted import Boosted, BoostedClassifier, BoostedRegressor
from ._estimator.parameters import member_seeds, parameter, parameters
from ._estimator.tree_based import TreeBased
from ._kernels.common.threads import ThreadPool
from ._losses import LOSSES
from ._model import Ensemble, Tree
from ._model.links import apply_link
from ._training.data import Data, check_counts
from ._training.row_sampler import RowSampler
from ._training.tree_learner import TreeLearner
from ._utils.threads import count_threads, progress_bar
from ._utils.validation import NONE, at_least, one_of, real
from .tree import DecisionTreeRegressor

__all__ = ["GradientBoostingClassifier", "GradientBoostingRegressor"]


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
            held_out = self._read_held_out(*held_out)
        elif self.n_iter_no_change is not None:
            data, held_out = self._hold_out(data)
        if self.loss == "poisson":
            check_counts(data)
        train = self._start(data)
        shape = replace(
            self._tree_parameters(),
            class_weight=getattr(self, "class_weight", None),
            ccp_alpha=self.ccp_alpha,
            l2_regularization=self.l2_regularization,
            min_child_weight=self.min_child_weight,
        )
        nursery = TreeLearner(shape, data, count_threads(self.n_jobs), n_newton=len(train.raw))
        self._boost(nursery, train, None if held_out is None else self._start(held_out))
        self.max_features_ = shape.count_candidates(self.n_features_in_)
        self.__dict__.pop("estimators_", None)

    def _read_held_out(self, X: Any, y: Any, sample_weight: Any) -> Data:
        try:
            data = self._read_data(X, y, sample_weight)
            if self.loss == "poisson" and data.target.values.min() < 0:
                check_counts(data)
        except ValueError as error:
            raise ValueError(f"In X_val, y_val or sample_weight_val: {error}") from None
        return data

    def _hold_out(self, data: Data) -> tuple[Data, Data]:
        sampling = "uniform" if self._classes_ is None else "stratified"
        share = 1.0 - self.validation_fraction
        plan = RowSampler.make(data.weights, share, False, sampling, data.target.values)
        kept = plan.kernel().counts(member_seeds(self._entropy_ + 1, 1)[0]) > 0
        if not data.weights[~kept].any():
            raise ValueError(f"validation_fraction leaves no rows out of {len(kept)} sample(s).")
        return data.take(np.flatnonzero(kept)), data.take(np.flatnonzero(~kept))

    def _start(self, data: Data) -> Scores:
        """The scores so far. The first rows given set the baseline of a new model."""
        weights = data.target.class_weights(getattr(self, "class_weight", None), data.weights)
        weights = weights / (weights.sum() / np.count_nonzero(weights))
        team = ThreadPool(count_threads(self.n_jobs))
        loss = LOSSES[self.loss](data.target, weights, getattr(self, "alpha", 0.5), team)
        if not self._has_trees:
            offset = loss.baseline() * (self.init != "zero")
            self._ensemble_ = Ensemble((), np.empty(0), np.empty(0, np.intp), offset, 1, loss.link)
            self.train_score_ = np.empty(0)
        if loss.link != self._ensemble_.link:
            raise ValueError(f"A warm start cannot change to loss={self.loss!r}.")
        return Scores(
            data.table, loss, self._ensemble_.predict(data.table, self.n_jobs, np.asarray)
        )

    def _boost(self, nursery: TreeLearner, train: Scores, held_out: Scores | None) -> None:
        n_fitted = len(self.train_score_)
        self._check_growth(self.n_estimators, n_fitted, "rounds")
        rounds, losses = [], []
        # A new model keeps at least one round.
        mark = start = held_out.mean_loss if held_out and n_fitted else np.inf
        last_gain = 0
        with progress_bar(self.n_estimators - n_fitted, "round", self.verbose) as progress:
            for done, trees in enumerate(self._rounds(nursery, train, held_out), 1):
                figures = {"loss": train.evaluate()}
                if held_out:
                    figures["held_out"] = held_out.evaluate()
                    if held_out.mean_loss < mark * (1 - self.tol):
                        mark, last_gain = held_out.mean_loss, done
                rounds.append(trees)
                losses.append(list(figures.values()))
                if progress:
                    progress(done, **figures)
                if done - last_gain == self.n_iter_no_change:
                    break
        curves = np.reshape(losses, (len(rounds), 2 if held_out else 1))
        n_kept = int(np.argmin([start, *curves[:, 1]])) if held_out else len(rounds)
        self._keep(rounds[:n_kept], curves[:n_kept])

    def _rounds(
        self, nursery: TreeLearner, train: Scores, held_out: Scores | None
    ) -> Iterator[Any]:
        width = len(train.raw)
        seeds = member_seeds(self._entropy_, int(self.n_estimators) * width).reshape(-1, width)
        sampler = RowSampler.make(train.loss.weights, float(self.subsample), False).kernel()
        homes = np.zeros((len(nursery.pools), train.table.n_rows), np.uint32)
        for own in seeds[len(self.train_score_) :]:
            drawn = sampler.counts(own[0]) if self.subsample < 1 else None
            trees = descend(nursery, train, own, self.learning_rate, drawn, homes)
            if held_out:
                for column, tree in enumerate(trees):
                    held_out.step(column, tree, self.learning_rate, held_out.loss.team)
            yield trees

    def _keep(self, rounds: list[list[Tree]], curves: np.ndarray) -> None:
        earlier = self._ensemble_
        trees = tuple(tree for trees in rounds for tree in trees)
        self._ensemble_ = replace(
            earlier,
            trees=earlier.trees + trees,
            weights=np.append(earlier.weights, np.full(len(trees), float(self.learning_rate))),
            columns=np.arange(len(earlier.trees) + len(trees)) % len(earlier.offset),
        )
        known = self.__dict__.pop("validation_score_", np.full(len(self.train_score_), np.nan))
        if curves.shape[1] > 1:
            self.validation_score_ = np.append(known, curves[:, 1])
        self.train_score_ = np.append(self.train_score_, curves[:, 0])
        self.n_estimators_, self.n_trees_per_iteration_ = (
            len(self.train_score_),
            len(earlier.offset),
        )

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

    _glossary: ClassVar = {
        "loss": parameter(
            one_of("squared_error", "absolute_error", "huber", "quantile", "poisson"),
            means="The loss to reduce. For 'absolute_error', 'huber' and 'quantile', splits follow "
            "the gradient, and each leaf then takes its best value, which is not regularised.",
        ),
        "alpha": parameter(
            real("(0, 1)"),
            means="For 'quantile', the quantile to predict. For 'huber', the share of the errors "
            "that are squared.",
        ),
    }
