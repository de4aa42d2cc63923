"""Random forests and extremely randomised trees."""

from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from ._bagging.base import Bagged
from ._estimator.parameters import GLOSSARY, declared_parameters, parameter, parameters, positional
from ._estimator.tree_based import TreeBased, TreeBasedClassifier, TreeBasedRegressor
from ._training.forest import SamplingParameters
from ._utils.validation import one_of
from .tree import (
    DecisionTree,
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreeClassifier,
    ExtraTreeRegressor,
)

__all__ = [
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
    "RandomForestClassifier",
    "RandomForestRegressor",
]


@parameters
class Forest(Bagged, TreeBased):
    n_estimators: int = positional(100)
    ccp_alpha: float = 0.0

    _member = DecisionTree

    def _fit(self, X: Any, y: Any, sample_weight: Any, groups: Any = None) -> None:
        data = self._learn_data(X, y, sample_weight, self.categorical_features)
        self.estimator_ = self._member._like(self)
        self._add_trees(data, groups, self._tree_parameters().class_weight == "balanced_subsample")
        self._record_oob(data)

    @property
    def _is_native(self) -> bool:
        return isinstance(self.estimator_, DecisionTree)

    @property
    def estimator(self) -> Any:
        """An unfitted tree of the members' kind, with default parameters."""
        return self._member()

    @property
    def estimator_params(self) -> tuple[str, ...]:
        """The names of the parameters that the forest shares with its trees."""
        own = declared_parameters(self)
        return tuple(name for name in self._member().get_params() if name in own)

    @cached_property
    def estimators_(self) -> list[Any]:
        """The trees, as fitted estimators. Changing the list does not change the forest."""
        trees = self._fitted()._ensemble_.trees
        return [self.estimator_._holding(tree, self._schema_, self._classes_) for tree in trees]

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each feature's share of the decrease in impurity, averaged over the trees."""
        return self._fitted()._ensemble_.importances()

    def apply(self, X: Any) -> np.ndarray:
        """The leaf that each row reaches in each tree, of shape (n_samples, n_estimators)."""
        table = self._read(X)
        return self._ensemble_.apply(table, self.n_jobs)

    def decision_path(self, X: Any) -> tuple[sparse.csr_array, np.ndarray]:
        """The trees' decision paths side by side, and the column at which each one starts."""
        leaves = self.apply(X)
        return self._ensemble_.paths_to(leaves)


@parameters
class ClassForest(TreeBasedClassifier, Forest):
    max_features: float | str | None = "sqrt"
    sampling: str = "uniform"

    _glossary: ClassVar = {
        "class_weight": parameter(
            one_of("balanced_subsample"),
            *GLOSSARY["class_weight"].choices,
            means=GLOSSARY["class_weight"].meaning
            + " 'balanced_subsample' does so within each tree's draw.",
        )
    }

    def _sampling_parameters(self) -> SamplingParameters:
        return replace(super()._sampling_parameters(), sampling=self.sampling)


@parameters
class RandomForestClassifier(ClassForest):
    """The mean class shares of exact trees, each grown on a bootstrap sample.

    {parameters}

    Attributes
    ----------
    estimators_ : list of DecisionTreeClassifier
    classes_, n_classes_, n_outputs_, n_features_in_, feature_names_in_
    feature_importances_, estimators_samples_
    oob_score_, oob_decision_function_
        With `oob_score`. A row that every tree drew is NaN, and is left out of the score.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> forest = RandomForestClassifier(oob_score=True, random_state=0)
    >>> forest.fit(*load_wine(return_X_y=True)).oob_score_ > 0.95
    True
    """

    _member = DecisionTreeClassifier


@parameters
class RandomForestRegressor(TreeBasedRegressor, Forest):
    """The mean of exact regression trees, each grown on a bootstrap sample.

    By default every feature is a candidate at every split, which makes this bagging. Set
    `max_features="sqrt"` for less alike trees and a faster fit.

    {parameters}

    Attributes
    ----------
    estimators_ : list of DecisionTreeRegressor
    n_outputs_, n_features_in_, feature_names_in_, feature_importances_, estimators_samples_
    oob_score_, oob_prediction_
        With `oob_score`. A row that every tree drew is NaN, and is left out of the score.
    """

    max_features: float | str | None = 1.0

    _member = DecisionTreeRegressor


@parameters
class ExtraTreesClassifier(ClassForest):
    """A forest whose thresholds are drawn uniformly in value, by default on all rows.

    Its attributes are those of `RandomForestClassifier`.

    {parameters}
    """

    bootstrap: bool = False

    _member = ExtraTreeClassifier


@parameters
class ExtraTreesRegressor(TreeBasedRegressor, Forest):
    """A forest whose thresholds are drawn uniformly in value, by default on all rows.

    Its attributes are those of `RandomForestRegressor`.

    {parameters}
    """

    max_features: float | str | None = 1.0
    bootstrap: bool = False

    _member = ExtraTreeRegressor
