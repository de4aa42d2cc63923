"""Decision trees, and the functions that print and draw them."""

import copy
import dataclasses
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import Bunch

from ._estimator.parameters import (
    GLOSSARY,
    declared_parameters,
    draw_entropy,
    member_seeds,
    parameters,
)
from ._estimator.tree_based import TreeBased, TreeBasedClassifier, TreeBasedRegressor
from ._io.families import TREE
from ._model import Ensemble, Tree
from ._model.pruning import Pruning
from ._table import Schema
from ._training.data import Data
from ._training.parameters import TreeParameters
from ._training.tree_learner import TreeLearner
from ._utils.threads import count_threads
from ._utils.validation import at_least, check
from .explain.graphviz import export_graphviz
from .explain.interface import FitReport
from .explain.plot_tree import plot_tree
from .explain.text import export_text

__all__ = [
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "ExtraTreeClassifier",
    "ExtraTreeRegressor",
    "export_graphviz",
    "export_text",
    "plot_tree",
]


@parameters
class SingleTree(TreeBased):
    """What a fitted tree can do, however it was chosen."""

    splitter: str = "best"

    _family = TREE
    _is_single_tree = True

    def _tree_parameters(self) -> TreeParameters:
        return dataclasses.replace(super()._tree_parameters(), splitter=self.splitter)

    def _seed(self) -> np.uint64:
        return member_seeds(draw_entropy(self.random_state), 1)[0]

    def _set_tree(self, tree: Tree) -> None:
        self._ensemble_ = Ensemble.mean_of([tree])
        self.max_features_ = self._tree_parameters().count_candidates(tree.n_features)

    @property
    def tree_(self) -> Tree:
        """The nodes, as read-only arrays."""
        return self._fitted()._ensemble_.trees[0]

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each feature's share of the total decrease in impurity."""
        return self._fitted()._ensemble_.importances()

    def get_depth(self) -> int:
        """The greatest number of splits between the root and a leaf."""
        return self.tree_.max_depth

    def get_n_leaves(self) -> int:
        """The number of leaves."""
        return self.tree_.n_leaves

    def apply(self, X: Any) -> np.ndarray:
        """The node number of the leaf that each row reaches."""
        table = self._read(X)
        return self._ensemble_.apply(table, self.n_jobs)[:, 0]

    def decision_path(self, X: Any) -> sparse.csr_array:
        """A sparse matrix of rows by nodes, with ones where the row passes the node."""
        return self.tree_.paths_to(self.apply(X))

    def rules(self) -> list[Any]:
        """One record for each leaf: its conditions, merged by column, and what it predicts."""
        from .explain.rules import rules

        return rules(self._fitted())

    def explain(self, row: Any) -> Any:
        """The conditions that one row meets on its way to a leaf, and what that predicts."""
        from .explain.path import explain

        return explain(self._fitted(), row)

    def prune(self, *, alpha: float | None = None, n_leaves: int | None = None) -> Self:
        """Return a new fitted tree, cut back by cost-complexity pruning without refitting.

        Parameters
        ----------
        alpha : float, default=None
            The cost of a leaf, as in `ccp_alpha`.
        n_leaves : int, default=None
            Instead, the number of leaves to keep. The weakest splits go first.
        """
        if (alpha is None) == (n_leaves is None):
            raise ValueError("Give exactly one of alpha and n_leaves.")
        pruning, pruned = Pruning.of(self.tree_), copy.copy(self)
        if alpha is not None:
            check(*GLOSSARY["ccp_alpha"].choices, alpha=alpha)
            pruned._set_tree(pruning.at_alpha(alpha))
        elif n_leaves is not None:
            check(at_least(1), n_leaves=n_leaves)
            pruned._set_tree(pruning.to_leaves(n_leaves))
            alpha = float(np.append(np.sort(pruning.alphas)[::-1], 0)[:n_leaves][-1])
        pruned._note_alpha(alpha or 0.0)
        return pruned

    def _note_alpha(self, alpha: float) -> None:
        """Record that the tree has been pruned at least this far."""
        raise NotImplementedError

    def _report(self) -> FitReport:
        return FitReport(n_rows=self.tree_.n_node_samples[0])


@parameters
class DecisionTree(SingleTree):
    ccp_alpha: float = 0.0

    def _tree_parameters(self) -> TreeParameters:
        return dataclasses.replace(super()._tree_parameters(), ccp_alpha=self.ccp_alpha)

    def _fit(self, X: Any, y: Any, sample_weight: Any) -> None:
        self._grow(self._learn_data(X, y, sample_weight, self.categorical_features))

    def _grow(self, data: Data) -> None:
        learner = TreeLearner(self._tree_parameters(), data, count_threads(self.n_jobs))
        self._set_tree(learner.grow_tree(self._seed()))

    def _note_alpha(self, alpha: float) -> None:
        self.ccp_alpha = max(alpha, self.ccp_alpha)

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Bunch:
        """Grow an unpruned copy, and list its pruned forms.

        Returns
        -------
        path : Bunch
            `ccp_alphas`, ascending, at which splits go, and the total `impurities` of the leaves.
        """
        pruning = Pruning.of(clone(self).set_params(ccp_alpha=0.0).fit(X, y, sample_weight).tree_)
        return Bunch(ccp_alphas=pruning.path_alphas, impurities=pruning.path_impurities)

    @classmethod
    def _like(cls, owner: Any) -> Self:
        """An unfitted tree with those of an ensemble's parameters that shape its trees."""
        names = {field.name for field in dataclasses.fields(cls)} - {"random_state"}
        shared = {
            name: value for name, value in declared_parameters(owner).items() if name in names
        }
        if shared.get("class_weight") == "balanced_subsample":
            shared["class_weight"] = "balanced"
        return cls(**shared)

    def _holding(self, tree: Tree, schema: Schema, classes: list[np.ndarray] | None) -> Self:
        """A fitted copy of this unfitted estimator."""
        member = copy.copy(self)
        member._adopt(schema, classes, tree.n_outputs)
        member._set_tree(tree)
        return member


@parameters
class DecisionTreeClassifier(TreeBasedClassifier, DecisionTree):
    """A classification tree with exact splits. A leaf predicts its class shares.

    {parameters}

    Attributes
    ----------
    tree_ : Tree
    classes_, n_classes_, n_outputs_, n_features_in_, feature_names_in_, max_features_
    feature_importances_ : ndarray of shape (n_features,)

    Examples
    --------
    >>> DecisionTreeClassifier().fit([[1], [2], [3]], ["a", "a", "b"]).predict([[2.6]]).tolist()
    ['b']
    """


@parameters
class DecisionTreeRegressor(TreeBasedRegressor, DecisionTree):
    """A regression tree with exact splits.

    {parameters}

    Attributes
    ----------
    tree_ : Tree
    n_outputs_, n_features_in_, feature_names_in_, max_features_
    feature_importances_ : ndarray of shape (n_features,)

    Examples
    --------
    >>> DecisionTreeRegressor(max_depth=1).fit([[1], [2], [9]], [1, 2, 9]).predict([[0]]).tolist()
    [1.5]
    """


@parameters
class ExtraTreeClassifier(DecisionTreeClassifier):
    """A `DecisionTreeClassifier` with random thresholds on sqrt(p) candidate features.

    {parameters}
    """

    splitter: str = "random"
    max_features: float | str | None = "sqrt"


@parameters
class ExtraTreeRegressor(DecisionTreeRegressor):
    """A `DecisionTreeRegressor` with random thresholds.

    {parameters}
    """

    splitter: str = "random"
    max_features: float | str | None = 1.0
