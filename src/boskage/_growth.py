"""From an estimator's parameters to the kernels' grower."""

import math
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np

from ._base import Classifier, Data, Model, Regressor
from ._kernels.common.threads import ThreadPool
from ._kernels.data.rank import rank_columns
from ._kernels.data.row_sampler import Sampler
from ._kernels.grower.grower import Grower
from ._kernels.histogram.feature_groups import bin_table
from ._model import Tree
from ._model.pruning import Pruning
from ._parameters import count_of, one_of, parameter, parameters
from ._table.table import MAX_ROWS


@parameters
class TreeRules(Model):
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

    def _count_candidates(self, n_features: int) -> int:
        if self.max_features is None:
            return n_features
        if isinstance(self.max_features, str):
            shrink = math.sqrt if self.max_features == "sqrt" else math.log2
            return max(int(shrink(n_features)), 1)
        return min(count_of(self.max_features, n_features), n_features)

    def _kernel_rules(self, n_rows: int, n_features: int) -> dict[str, Any]:
        random = getattr(self, "splitter", "best") == "random"
        return {
            "max_depth": min(self.max_depth or MAX_ROWS, MAX_ROWS),
            "max_leaves": min(self.max_leaf_nodes or 0, MAX_ROWS),
            "max_features": self._count_candidates(n_features),
            "min_split": min(count_of(self.min_samples_split, n_rows, math.ceil), n_rows + 1),
            "min_leaf": min(count_of(self.min_samples_leaf, n_rows, math.ceil), n_rows),
            "min_weight": 0.0,
            "min_weight_fraction": self.min_weight_fraction_leaf,
            "min_decrease": self.min_impurity_decrease,
            "l2": 0.0,
            "random_thresholds": random,
            "shuffle": random or self._count_candidates(n_features) < n_features,
        }

    def _directions(self, data: Data) -> np.ndarray | None:
        """The monotonic constraint on each column, or None if there is none."""
        if self.monotonic_cst is None:
            return None
        schema, given = data.schema, self.monotonic_cst
        if hasattr(given, "items") and not isinstance(given, Mapping):
            given = dict(given.items())
        by_name = isinstance(given, Mapping)
        columns = schema.find(given, "monotonic_cst") if by_name else range(len(schema.fields))
        signs = list(given.values() if by_name else given)
        if len(signs) != len(columns) or not all(sign in (-1, 0, 1) for sign in signs):
            raise ValueError(
                f"monotonic_cst must give -1, 0 or 1 for each of {len(columns)} columns. "
                f"Got {given!r}."
            )
        directions = np.zeros(len(schema.fields), np.int8)
        directions[list(columns)] = signs
        for column in np.flatnonzero(directions * np.array(schema.n_levels)).tolist():
            raise ValueError(f"monotonic_cst names column {schema.label(column)}, a category.")
        if not directions.any():
            return None
        if len(data.target.n_classes) > 1 or data.target.n_classes[0] > 2:
            raise ValueError("monotonic_cst needs one output, of numbers or of two classes.")
        return directions


@parameters
class ClassRules(Classifier, TreeRules):
    criterion: str = "gini"
    class_weight: Any = None

    _glossary: ClassVar = {
        "criterion": parameter(
            one_of("gini", "entropy", "log_loss"),
            means="The impurity that splits reduce. 'log_loss' is entropy, which is in bits.",
        )
    }


@parameters
class NumberRules(Regressor, TreeRules):
    criterion: str = "squared_error"

    _glossary: ClassVar = {
        "criterion": parameter(
            one_of("squared_error", "friedman_mse", "absolute_error", "poisson"),
            means="The loss that splits reduce. A leaf predicts its mean or, for "
            "'absolute_error', its median. 'friedman_mse' is squared error.",
        )
    }


class Nursery:
    """A ranked table, on which any number of trees can be grown under an estimator's rules."""

    def __init__(
        self,
        rules: TreeRules,
        data: Data,
        n_threads: int,
        *,
        n_features: int | None = None,
        progress: Callable[[int], None] | None = None,
        rebalance: bool = False,
        n_newton: int = 0,
        **overrides: Any,
    ) -> None:
        """`n_features` is how many each tree may use. `rebalance` replaces the class weights by
        ones that balance each tree's draw. `n_newton` is for boosting, whose rounds each have so
        many trees of numbers, whatever the data's target is. `overrides` replace kernel rules.
        """
        self.data = data
        self.ccp_alpha = getattr(rules, "ccp_alpha", 0.0)
        self.n_columns = len(data.schema.fields)
        criterion = getattr(rules, "criterion", "squared_error")
        if criterion == "poisson":
            check_counts(data)
        class_weight = None if rebalance else getattr(rules, "class_weight", None)
        self.rebalance = rebalance
        self.weights = data.target.class_weights(class_weight, data.weights)
        n_rows = int(np.count_nonzero(self.weights))
        settings = rules._kernel_rules(n_rows, n_features or self.n_columns) | overrides
        self.directions = rules._directions(data)

        columns = data.table.columns(data.schema.n_levels)
        rank_columns(columns, ThreadPool(n_threads), numbers=not settings["random_thresholds"])
        n_classes = [0] if n_newton else data.target.n_classes
        self.n_classes = np.maximum(n_classes, 1)
        # Threads that each grow a tree of their own share no work, if the trees go round evenly
        # enough to keep them busy for 80% of a round.
        apart = n_newton >= 0.8 * n_threads * math.ceil(n_newton / n_threads) > 0
        sizes = [1] * n_threads if apart else [n_threads]
        binned = bin_table(columns, ThreadPool(n_threads), sizes[0]) if n_newton else None
        self.teams = [ThreadPool(size, progress) for size in sizes]
        self.growers = [
            Grower(columns, team, criterion, settings, n_classes, self.directions, binned)
            for team in self.teams
        ]
        self.all_features = np.arange(self.n_columns, dtype=np.uint32)[None]

    def grow_forest(
        self, seeds: np.ndarray, sampler: Sampler | None, features: np.ndarray | None = None
    ) -> list[Tree]:
        """A tree for each seed, one to a thread, on the rows and the `features` drawn for it."""
        if features is None:
            features = np.broadcast_to(self.all_features, (len(seeds), self.n_columns))
        targets = self.data.target.values
        (grower,) = self.growers
        grown = grower.grow(targets, self.weights, seeds, features, sampler, self.rebalance)
        return list(map(self._finish, grown))

    def grow_tree(
        self,
        seed: np.uint64,
        weights: np.ndarray | None = None,
        targets: np.ndarray | None = None,
        homes: np.ndarray | None = None,
        team: int = 0,
    ) -> Tree:
        """One tree, by one of `teams`. `homes` gets its rows' leaves, before any pruning."""
        (arrays,) = self.growers[team].grow(
            self.data.target.values if targets is None else targets,
            self.weights if weights is None else weights,
            np.array([seed], np.uint64),
            self.all_features,
            parallel=True,
            leaves=homes,
        )
        return self._finish(arrays)

    def _finish(self, arrays: dict[str, np.ndarray]) -> Tree:
        tree = Tree(self.n_columns, self.n_classes, **arrays)
        return Pruning.of(tree).at_alpha(self.ccp_alpha) if self.ccp_alpha else tree


def check_counts(data: Data) -> None:
    y = data.target.values
    if y.min() < 0:
        raise ValueError("Some value(s) of y are negative, which Poisson regression cannot fit.")
    if not (data.weights @ y).all():
        raise ValueError("Sum of y is not positive, which Poisson regression needs.")
