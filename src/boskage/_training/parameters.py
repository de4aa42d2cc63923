"""The parameters that shape a tree, as a record that estimators pass down to the learner."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._table.table import MAX_ROWS
from .._utils.validation import count_of
from .data import Data
from .interactions import interaction_bits


@dataclass(frozen=True, kw_only=True)
class TreeParameters:
    """Values that the estimator has checked. Each means what its parameter of that name does."""

    criterion: str = "squared_error"
    splitter: str = "best"
    max_depth: int | None = None
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    min_weight_fraction_leaf: float = 0.0
    max_features: float | str | None = None
    max_leaf_nodes: int | None = None
    min_impurity_decrease: float = 0.0
    monotonic_cst: Any = None
    class_weight: Any = None
    ccp_alpha: float = 0.0
    max_bins: int | None = None
    max_features_per_tree: float | None = None
    interaction_cst: Any = None
    category_smoothing: float = 0.0
    l1_regularization: float = 0.0
    l2_regularization: float = 0.0
    min_child_weight: float = 0.0
    shuffle_features: bool = False  # so that the seed breaks ties, even among all the features

    def count_tree_features(self, n_columns: int) -> int:
        """How many features each tree may use."""
        if self.max_features_per_tree is None:
            return n_columns
        return min(count_of(self.max_features_per_tree, n_columns), n_columns)

    def count_candidates(self, n_features: int) -> int:
        """How many features compete at each split."""
        if self.max_features is None:
            return n_features
        if isinstance(self.max_features, str):
            shrink = math.sqrt if self.max_features == "sqrt" else math.log2
            return max(int(shrink(n_features)), 1)
        return min(count_of(self.max_features, n_features), n_features)

    def kernel_settings(self, n_rows: int, n_features: int) -> dict[str, Any]:
        """The limits as the grower takes them, with fractions turned into counts."""
        random = self.splitter == "random"
        return {
            "max_depth": min(self.max_depth or MAX_ROWS, MAX_ROWS),
            "max_leaves": min(self.max_leaf_nodes or 0, MAX_ROWS),
            "max_features": self.count_candidates(n_features),
            "min_split": min(count_of(self.min_samples_split, n_rows, math.ceil), n_rows + 1),
            "min_leaf": min(count_of(self.min_samples_leaf, n_rows, math.ceil), n_rows),
            "min_weight": self.min_child_weight,
            "min_weight_fraction": self.min_weight_fraction_leaf,
            "min_decrease": self.min_impurity_decrease,
            "category_smoothing": self.category_smoothing,
            "l1": self.l1_regularization,
            "l2": self.l2_regularization,
            "random_thresholds": random,
            "shuffle": self.shuffle_features
            or random
            or self.count_candidates(n_features) < n_features,
        }

    def newton_steps(self, gradients: np.ndarray, hessians: np.ndarray) -> np.ndarray:
        """The values of nodes with these sums, under the penalties."""
        if l1 := self.l1_regularization:
            gradients = gradients - gradients.clip(-l1, l1)
        return gradients / (hessians + self.l2_regularization)

    def interactions(self, data: Data) -> np.ndarray | None:
        if self.interaction_cst is None:
            return None
        return interaction_bits(self.interaction_cst, data.schema)

    def directions(self, data: Data) -> np.ndarray | None:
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
