"""AdaBoost: SAMME (Zhu, Zou, Rosset and Hastie, 2009) and AdaBoost.R2 (Drucker, 1997)."""

import warnings
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from ._bagging.members import Wrapper, class_codes, fit_member, member_values
from ._bagging.routing import takes_weights
from ._estimator.boosted import Boosted, BoostedClassifier, BoostedRegressor
from ._estimator.parameters import draw_entropy, member_seeds, parameter, parameters
from ._io.families import ADABOOST
from ._model import Ensemble, Tree
from ._model.links import apply_link
from ._table import Table
from ._training.data import Data
from ._training.tree_learner import TreeLearner
from ._utils.threads import count_threads, progress_bar
from ._utils.validation import one_of
from .tree import DecisionTreeClassifier, DecisionTreeRegressor

__all__ = ["AdaBoostClassifier", "AdaBoostRegressor"]

_EPSILON = np.finfo(float).eps

# From a seed and the rows' weights, to a member and its numbers or class codes for those rows.
Learner = Callable[[np.uint64, np.ndarray], tuple[Any, np.ndarray]]


@parameters
class AdaBoost(Boosted, Wrapper):
    n_estimators: int = 50
    learning_rate: float = 1.0
    verbose: int = 0

    _family = ADABOOST
    _link: ClassVar[str]

    def _losses(self, predicted: np.ndarray, truth: np.ndarray) -> np.ndarray:
        """Each row's loss, from 0 to 1."""
        raise NotImplementedError

    def _fit(self, X: Any, y: Any, sample_weight: Any) -> None:
        data = self._learn_members_data(X, y, sample_weight)
        learner = self._tree_learner(data) if self._is_native else self._foreign_learner(data)
        self.estimator_weights_ = np.zeros(self.n_estimators)
        self.estimator_errors_ = np.ones(self.n_estimators)
        members = []
        with progress_bar(self.n_estimators, "round", self.verbose) as progress:
            for done, (member, say, error) in enumerate(self._rounds(learner, data)):
                members.append(member)
                self.estimator_weights_[done], self.estimator_errors_[done] = say, error
                if progress:
                    progress(done + 1, error=error)
        if self._is_native:
            self._trees_ = tuple(members)
            self._ensemble_ = self._combine(self.estimator_weights_[: len(members)].copy())
        else:
            self.estimators_ = members

    def _rounds(self, learner: Learner, data: Data) -> Iterator[tuple[Any, float, float]]:
        """Each member, its say and its error, until one is perfect or no better than chance."""
        rows = np.flatnonzero(data.weights)
        weights, truth = data.weights / data.weights.sum(), data.target.values[rows, 0]
        n_others = max(data.target.n_classes[0] - 1, 1)
        said = 0.0
        for done, seed in enumerate(
            member_seeds(draw_entropy(self.random_state), self.n_estimators)
        ):
            weights[rows] = np.maximum(weights[rows], _EPSILON)
            member, predicted = learner(seed, weights)
            losses = self._losses(predicted[rows], truth)
            error = float(np.average(losses, weights=weights[rows]))
            if error == 0:
                # Its say would be infinite. Let it outvote the rest, with odds of half a row wrong.
                yield member, said + np.log(2 * len(rows) * n_others), error
                return
            if error >= n_others / (n_others + 1) - 1e-12:
                if not done:
                    warnings.warn("AdaBoost's first member is no better than chance.", stacklevel=5)
                    yield member, 0.0, error
                return
            say = self.learning_rate * np.log((1 - error) / error * n_others)
            said += say
            yield member, say, error
            weights[rows] *= np.exp(say * (losses - losses.max()))
            weights /= weights.sum()

    def _tree_learner(self, data: Data) -> Learner:
        shape = self.estimator_._tree_parameters()
        learner = TreeLearner(shape, data, count_threads(self.n_jobs))
        table = Table([data.table.rows()])

        def learn(seed: np.uint64, weights: np.ndarray) -> tuple[Tree, np.ndarray]:
            if self._classes_ is None:
                weights = _resample(seed, weights).astype(float)
            tree = learner.grow_tree(seed, data.target.class_weights(shape.class_weight, weights))
            leaves = Ensemble.mean_of([tree]).apply(table, self.n_jobs)[:, 0]
            by_node = tree.values[:, 0] if tree.values.size else tree.leaf_shares().argmax(axis=1)
            return tree, by_node[leaves]

        return learn

    def _foreign_learner(self, data: Data) -> Learner:
        weighted = self._classes_ is not None and takes_weights(self.estimator_)

        def learn(seed: np.uint64, weights: np.ndarray) -> tuple[Any, np.ndarray]:
            counts = weights > 0 if weighted else _resample(seed, weights)
            rows = np.repeat(np.arange(len(weights)), counts)
            given = weights[rows] if weighted else None
            X = data.table.part(rows)
            member = fit_member(self.estimator_, int(seed), X, data.target, rows, given)
            return member, self._foreign_predictions(member, data.table.X)

        return learn

    def _foreign_predictions(self, member: Any, X: Any) -> np.ndarray:
        if self._classes_ is None:
            return member_values(member, X, None)[:, 0]
        return class_codes(member, X, self.classes_)

    def _combine(self, says: np.ndarray) -> Ensemble:
        raise NotImplementedError

    def _linked(self, raw: np.ndarray) -> np.ndarray:
        return apply_link(self._link, raw, self.estimator_weights_)

    def _predict(self, X: Any, finish: Any) -> np.ndarray:
        if self._is_native:
            return super()._predict(X, finish)
        *_, raw = self._stages(X)
        return finish(raw)

    @cached_property
    def estimators_(self) -> list[Any]:
        """The fitted members, fewer than `n_estimators` if boosting ended early."""
        trees = self._fitted()._trees_
        return [self.estimator_._holding(tree, self._schema_, self._classes_) for tree in trees]

    @property
    def feature_importances_(self) -> np.ndarray:
        """The members' importances, averaged by their say."""
        if self._is_native:
            return self._ensemble_.importances()
        shares = [member.feature_importances_ for member in self.estimators_]
        says = self.estimator_weights_[: len(shares)]
        return says @ shares / (says.sum() or 1)

    def _importances(self) -> np.ndarray | None:
        try:
            return self.feature_importances_
        except AttributeError:  # another library's members need not have any
            return None


def _resample(seed: np.uint64, weights: np.ndarray) -> np.ndarray:
    """How often each row comes up in a bootstrap sample drawn by weight."""
    rows, counts = np.flatnonzero(weights), np.zeros(len(weights), np.intp)
    counts[rows] = np.random.default_rng(seed).multinomial(len(rows), weights[rows] / weights.sum())
    return counts


@parameters
class AdaBoostClassifier(BoostedClassifier, AdaBoost):
    """A weighted vote of classifiers, each fitted with more weight on the rows still wrong.

    The default member is a stump. One whose `fit` takes no weights gets rows drawn by weight.
    Probabilities are those of the additive logistic model: the softmax of the weighted votes.

    {parameters}

    Attributes
    ----------
    estimator_, estimators_, classes_, n_classes_, n_features_in_, feature_importances_
    estimator_weights_, estimator_errors_ : ndarray of shape (n_estimators,)
        Each member's say and weighted error; 0 and 1 for rounds that were not needed.
    """

    _link = "softmax"

    def _default_estimator(self) -> Any:
        return DecisionTreeClassifier(max_depth=1)

    def _losses(self, predicted: np.ndarray, truth: np.ndarray) -> np.ndarray:
        return (predicted != truth).astype(float)

    def _combine(self, says: np.ndarray) -> Ensemble:
        trees, columns = tuple(tree.voting() for tree in self._trees_), np.zeros(len(says), np.intp)
        return Ensemble(trees, says, columns, np.zeros(len(self.classes_)), link=self._link)

    def _stages(self, X: Any) -> Iterator[np.ndarray]:
        table = self._read(X)
        if self._is_native:
            yield from self._ensemble_.running_sums(
                table, self.n_jobs, [(1, None)] * len(self._trees_)
            )
            return
        votes = np.zeros((table.n_rows, len(self.classes_)))
        for member, say in zip(self.estimators_, self.estimator_weights_, strict=False):
            votes[np.arange(len(votes)), self._foreign_predictions(member, table.X)] += say
            yield votes

    def _scores(self, raw: np.ndarray) -> np.ndarray:
        """As in scikit-learn, a vote counts 1 for its class and -1 / (K - 1) for the others."""
        n_classes, total = raw.shape[1], raw.sum(axis=1, keepdims=True)
        scores = (n_classes * raw - total) / (max(n_classes - 1, 1) * np.where(total, total, 1))
        return scores[:, -1] - scores[:, 0] if n_classes <= 2 else scores


@parameters
class AdaBoostRegressor(BoostedRegressor, AdaBoost):
    """The weighted median of regressors, each fitted on rows drawn by how wrong they still are.

    The default member is a tree of depth 3.

    {parameters}

    Attributes
    ----------
    estimator_, estimators_, n_features_in_, feature_importances_
    estimator_weights_, estimator_errors_ : ndarray of shape (n_estimators,)
        Each member's say and weighted loss; 0 and 1 for rounds that were not needed.
    """

    loss: str = "linear"

    _link = "median"

    _glossary: ClassVar = {
        "loss": parameter(
            one_of("linear", "square", "exponential"),
            means="How a row's error, as a share of the largest, becomes its loss.",
        )
    }

    def _default_estimator(self) -> Any:
        return DecisionTreeRegressor(max_depth=3)

    def _losses(self, predicted: np.ndarray, truth: np.ndarray) -> np.ndarray:
        errors = np.abs(predicted - truth)
        errors /= errors.max() or 1
        if self.loss == "exponential":
            return -np.expm1(-errors)
        return errors**2 if self.loss == "square" else errors

    def _combine(self, says: np.ndarray) -> Ensemble:
        n = len(says)
        return Ensemble(self._trees_, says, np.arange(n), np.zeros(n), link=self._link)

    def _stages(self, X: Any) -> Iterator[np.ndarray]:
        if self._is_native:
            raw = self._predict(X, np.asarray)
        else:
            X = self._read(X).X
            raw = np.column_stack([self._foreign_predictions(m, X) for m in self.estimators_])
        return (raw[:, : done + 1] for done in range(raw.shape[1]))
