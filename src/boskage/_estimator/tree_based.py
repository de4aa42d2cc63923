"""The parameters of estimators that grow their own trees."""

from dataclasses import replace
from typing import Any, ClassVar

from .._training.parameters import TreeParameters
from .._utils.validation import one_of
from .base import Classifier, Model, Regressor
from .parameters import parameter, parameters


@parameters
class TreeBased(Model):
    """The parameters that shape any tree."""

    max_depth: int | None = None
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    min_weight_fraction_leaf: float = 0.0
    max_features: float | str | None = None
    max_leaf_nodes: int | None = None
    min_impurity_decrease: float = 0.0
    monotonic_cst: Any = None
    categorical_features: Any = None

    def _tree_parameters(self) -> TreeParameters:
        """What the tree learner is given. A subclass adds the parameters that it declares."""
        return TreeParameters(
            max_depth=self.max_depth,
            min_samples_split=self.min_samples_split,
            min_samples_leaf=self.min_samples_leaf,
            min_weight_fraction_leaf=self.min_weight_fraction_leaf,
            max_features=self.max_features,
            max_leaf_nodes=self.max_leaf_nodes,
            min_impurity_decrease=self.min_impurity_decrease,
            monotonic_cst=self.monotonic_cst,
        )


@parameters
class TreeBasedClassifier(Classifier, TreeBased):
    criterion: str = "gini"
    class_weight: Any = None

    _glossary: ClassVar = {
        "criterion": parameter(
            one_of("gini", "entropy", "log_loss"),
            means="The impurity that splits reduce. 'log_loss' is entropy, which is in bits.",
        )
    }

    def _tree_parameters(self) -> TreeParameters:
        shared = super()._tree_parameters()
        return replace(shared, criterion=self.criterion, class_weight=self.class_weight)


@parameters
class TreeBasedRegressor(Regressor, TreeBased):
    criterion: str = "squared_error"

    _glossary: ClassVar = {
        "criterion": parameter(
            one_of("squared_error", "friedman_mse", "absolute_error", "poisson"),
            means="The loss that splits reduce. A leaf predicts its mean or, for "
            "'absolute_error', its median. 'friedman_mse' is squared error.",
        )
    }

    def _tree_parameters(self) -> TreeParameters:
        return replace(super()._tree_parameters(), criterion=self.criterion)
