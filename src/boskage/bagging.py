"""Bagging of any estimator."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import _check_method_params

from ._bagging.base import Bagged
from ._bagging.members import RawTable, Wrapper, fit_member, member_values
from ._bagging.processes import run_jobs
from ._bagging.routing import add_member_requests, route, takes_weights
from ._estimator.base import Classifier, Regressor
from ._estimator.parameters import parameter, parameters, positional
from ._io.families import BAGGING
from ._training.data import Data
from ._utils.threads import progress_bar
from ._utils.validation import BOOL, SHARE, at_least, count_of
from .tree import DecisionTreeClassifier, DecisionTreeRegressor

__all__ = ["BaggingClassifier", "BaggingRegressor"]


@parameters
class Bagging(Bagged, Wrapper):
    n_estimators: int = positional(10)
    max_features: float = 1.0
    bootstrap_features: bool = False

    _family = BAGGING

    _glossary: ClassVar = {
        "max_features": parameter(
            at_least(1), SHARE, means="The number, or share, of the columns that each member gets."
        ),
        "bootstrap_features": parameter(BOOL, means="Whether columns are drawn with replacement."),
    }

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None, **fit_params: Any
    ) -> Self:
        """Fit the members. If that fails or is interrupted, an earlier fit is kept.

        Parameters
        ----------
        X, y, sample_weight, groups
            As for a random forest.
        **fit_params
            With scikit-learn's metadata routing on, what the members' `fit` has requested. Of a
            value for each row, a member gets those of its own rows.
        """
        return self._fit_whole(X, y, sample_weight, groups=groups, params=fit_params)

    def predict(self, X: Any, **params: Any) -> np.ndarray:
        """Predict a number, or the likeliest class. `params` are routed to the members."""
        return self._predict(X, self._decide, self._route("predict", params))

    def get_metadata_routing(self) -> Any:
        """The metadata that this model or its members have requested."""
        return add_member_requests(super().get_metadata_routing(), self, self._template())

    def _route(self, method: str, params: dict[str, Any], **shared: Any) -> dict[str, Any]:
        if not params and not shared:
            return {}
        routed = route(self, self._fitted().estimator_, method, params, **shared)
        if routed and self._is_native:
            raise TypeError(
                f"boskage's own trees take no {sorted(params)}: give the bag sample_weight."
            )
        return routed

    def _fit(
        self, X: Any, y: Any, sample_weight: Any, groups: Any = None, params: Any = None
    ) -> None:
        data = self._learn_members_data(X, y, sample_weight)
        params = self._route("fit", params, groups=groups)
        n_features = count_of(self.max_features, self.n_features_in_)
        if n_features > self.n_features_in_:
            raise ValueError(f"max_features is {n_features}, but X has fewer columns.")
        draw_features = partial(self._draw_features, n_features)
        if self._is_native:
            rebalance = self.estimator_._tree_parameters().class_weight == "balanced"
            self._add_trees(data, groups, rebalance, n_features, draw_features)
        else:
            self._add_foreign(data, groups, draw_features, params)
        self._record_oob(data)

    def _draw_features(self, n_features: int, seeds: np.ndarray) -> np.ndarray:
        """Draw each new member's columns, and add them to `estimators_features_`."""
        features = np.empty((len(seeds), n_features), np.intp)
        for row, rng in zip(features, map(np.random.default_rng, seeds), strict=True):
            row[:] = np.sort(rng.choice(self.n_features_in_, n_features, self.bootstrap_features))
        earlier = self.estimators_features_ if self._holds("estimators_features_") else []
        self.estimators_features_: list[np.ndarray] = [*earlier, *features]
        return features

    def _add_foreign(
        self,
        data: Data,
        groups: Any,
        draw_features: Callable[[np.ndarray], np.ndarray],
        params: dict[str, Any],
    ) -> None:
        weighted = takes_weights(self.estimator_)
        sampler = self._sampling_parameters().sampler(data, data.weights, groups)
        if not weighted and len(np.unique(data.weights[data.weights > 0])) > 1:
            sampler = sampler.in_proportion_to(data.weights)
        seeds, kernel = self._add_batch(sampler, data), sampler.kernel()
        features = draw_features(seeds)

        def jobs() -> Iterator[Callable[[], Any]]:
            for seed, columns in zip(seeds, features, strict=True):
                counts = kernel.counts(seed)
                rows = np.flatnonzero(counts * data.weights)
                # Weights cost less than repeated rows, and cannot leak across an inner split.
                weights = (counts * data.weights)[rows] if weighted else None
                rows = rows if weighted else np.repeat(rows, counts[rows])
                yield partial(_fit_on, self.estimator_, seed, data, rows, columns, weights, params)

        self.estimators_ = list(self.estimators_) if self._holds("estimators_") else []
        with progress_bar(len(seeds), "member", self.verbose) as progress:
            for done, member in enumerate(run_jobs(jobs(), len(seeds), self.n_jobs), 1):
                self.estimators_.append(member)
                if progress:
                    progress(done)

    @cached_property
    def estimators_(self) -> list[Any]:
        """The fitted members. Each takes the columns in `estimators_features_`."""
        trees, members = self._fitted()._ensemble_.trees, []
        for tree, columns in zip(trees, self.estimators_features_, strict=True):
            schema = self._schema_.select(columns.tolist())
            members.append(
                self.estimator_._holding(tree.on_columns(columns), schema, self._classes_)
            )
        return members

    def _member_values(
        self, table: RawTable, rows: Iterable[Any], params: dict[str, Any]
    ) -> Iterator[np.ndarray]:
        classes = None if self._classes_ is None else self._classes_[0]
        jobs = (
            partial(_values_on, member, table, picks, columns, classes, params)
            for member, columns, picks in zip(
                self.estimators_, self.estimators_features_, rows, strict=True
            )
        )
        return run_jobs(jobs, len(self.estimators_), self.n_jobs)

    def _predict(self, X: Any, finish: Any, params: dict[str, Any] | None = None) -> np.ndarray:
        if self._is_native:
            return super()._predict(X, finish)
        n_members = len(self.estimators_)
        all_values = self._member_values(self._read(X), [None] * n_members, params or {})
        return finish(sum(all_values) / n_members)

    def _running_sums(self, data: Data) -> Iterator[np.ndarray]:
        if self._is_native:
            yield from super()._running_sums(data)
            return
        n_rows = len(data.weights)
        sums = np.zeros((n_rows, sum(max(n, 1) for n in data.target.n_classes)))
        all_values = self._member_values(data.table, self._left_out(), {})
        for values, rows in zip(all_values, self._left_out(), strict=True):
            sums[rows] += values
            yield sums


def _fit_on(
    template: Any,
    seed: int,
    data: Data,
    rows: np.ndarray,
    columns: np.ndarray,
    weights: Any,
    params: dict[str, Any],
) -> Any:
    X, params = data.table.part(rows, columns), _check_method_params(data.weights, params, rows)
    return fit_member(template, seed, X, data.target, rows, weights, params)


def _values_on(
    member: Any,
    table: RawTable,
    rows: Any,
    columns: np.ndarray,
    classes: Any,
    params: dict[str, Any],
) -> Any:
    if rows is not None and not len(rows):
        return 0
    return member_values(member, table.part(rows, columns), classes, **params)


@parameters
class BaggingClassifier(Classifier, Bagging):
    """The mean probabilities, or votes, of copies of a classifier fitted on bootstrap samples.

    boskage's own trees are grown as a forest is. A bag of one class gets a constant member.

    {parameters}

    Attributes
    ----------
    estimator_, estimators_, estimators_features_, estimators_samples_
    classes_, n_classes_, n_features_in_, feature_names_in_
    oob_score_, oob_decision_function_
        With `oob_score`. A row that every member drew is NaN, and is left out of the score.
    """

    _multi_output = False

    def _default_estimator(self) -> Any:
        return DecisionTreeClassifier()

    def predict_proba(self, X: Any, **params: Any) -> np.ndarray:
        """The probability of each of `classes_`. `params` are routed to the members."""
        return self._predict(X, self._probabilities, self._route("predict_proba", params))

    def predict_log_proba(self, X: Any, **params: Any) -> np.ndarray:
        """The natural logarithm of `predict_proba`."""
        shares = self.predict_proba(X, **params)
        with np.errstate(divide="ignore"):
            return np.log(shares)

    @available_if(lambda self: hasattr(self._template(), "decision_function"))
    def decision_function(self, X: Any, **params: Any) -> np.ndarray:
        """The mean decision function of the members whose bags held every class."""
        table, params = self._read(X), self._route("decision_function", params)
        scores = [
            member.decision_function(table.part(columns=columns), **params)
            for member, columns in zip(self.estimators_, self.estimators_features_, strict=True)
            if len(getattr(member, "classes_", self.classes_)) == len(self.classes_) > 1
        ]
        if not scores:
            raise ValueError("No member saw every class. Use predict_proba.")
        return np.mean(scores, axis=0)


@parameters
class BaggingRegressor(Regressor, Bagging):
    """The mean of copies of a regressor fitted on bootstrap samples.

    boskage's own trees are grown as a forest is.

    {parameters}

    Attributes
    ----------
    estimator_, estimators_, estimators_features_, estimators_samples_
    n_features_in_, feature_names_in_
    oob_score_, oob_prediction_
        With `oob_score`. A row that every member drew is NaN, and is left out of the score.

    Examples
    --------
    >>> bag = BaggingRegressor("sklearn.linear_model.LinearRegression", random_state=0)
    >>> bag.fit([[x] for x in range(20)], range(0, 40, 2)).predict([[50]]).round(6).tolist()
    [100.0]
    """

    def _default_estimator(self) -> Any:
        return DecisionTreeRegressor()
