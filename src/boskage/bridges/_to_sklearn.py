"""Our trees and forests as scikit-learn's own."""

import copy
from typing import Any

import numpy as np
from sklearn import ensemble as sklearn_ensemble
from sklearn import tree as sklearn_tree
from sklearn.tree import _tree, _utils

from .._estimator.base import Classifier, Regressor
from .._estimator.boosted import Linked
from .._exporting import check_exportable
from .._model import Tree
from ._float32 import float32_below

_FOREST_PARAMETERS = "bootstrap", "max_samples"
_TREE_PARAMETERS = (
    *("criterion", "max_depth", "min_samples_split", "min_samples_leaf", "max_features"),
    *("min_weight_fraction_leaf", "max_leaf_nodes", "min_impurity_decrease", "ccp_alpha"),
)
_SPARE_BITS = 2**20  # a float64 midway between two float32s of like size ends in more zeros


def to_sklearn(model: Any, X: Any = None) -> Any:
    """Convert a tree or a forest of numeric columns to scikit-learn's own class.

    That is for tools that accept nothing else, such as dtreeviz and `shap.TreeExplainer`.
    scikit-learn rounds its input to float32, so a value that agrees with a threshold to seven
    digits may go the other way.

    Parameters
    ----------
    model : estimator
        A tree, a forest, or bagging of boskage's trees.
    X : data frame, array or sparse matrix, default=None
        Rows to check. If one of them would reach another leaf, the model is refused.

    Returns
    -------
    model : estimator
        A fitted DecisionTree*, RandomForest* or ExtraTrees* of scikit-learn, whose nodes have the
        same numbers.

    Raises
    ------
    TypeError, ValueError
        For boosting, or naming a column that scikit-learn cannot read or would round too much.
    """
    _check(model)
    task = "Regressor" if model._classes_ is None else "Classifier"
    template = model if model._is_single_tree else model.estimator_
    shared = _parameters(template, _TREE_PARAMETERS)
    if shared["criterion"] == "friedman_mse":
        shared["criterion"] = "squared_error"
    blank = getattr(sklearn_tree, f"DecisionTree{task}")(splitter=template.splitter, **shared)
    members = [_adopt(copy.copy(blank), model) for _ in model._ensemble_.trees]
    rows = None if X is None else model._read(X).dense()
    for member, tree in zip(members, model._ensemble_.trees, strict=True):
        thresholds = _thresholds(tree)
        if (column := _rounded_column(tree, thresholds, rows)) is not None:
            cause = "has values that float32, which scikit-learn uses, cannot tell apart"
            raise _refusal(model, f"column {model._schema_.label(column)} {cause}")
        member.tree_ = _convert_tree(tree, thresholds)
        member.max_features_ = template._tree_parameters().count_candidates(tree.n_features)
    if model._is_single_tree:
        return _with_names(members[0], model)
    kind = "ExtraTrees" if template.splitter == "random" else "RandomForest"
    shared |= _parameters(model, _FOREST_PARAMETERS)
    forest = getattr(sklearn_ensemble, kind + task)(len(members), **shared)
    forest.estimator_, forest.estimators_ = blank, members
    return _with_names(_adopt(forest, model), model)


def _refusal(model: Any, reason: str) -> ValueError:
    return ValueError(f"This {type(model).__name__} cannot be exported to scikit-learn: {reason}.")


def _check(model: Any) -> None:
    check_exportable(model, "scikit-learn")
    ensemble = model._ensemble_
    is_mean = ensemble.divisor == len(ensemble.trees) and (ensemble.weights == 1).all()
    is_plain = ensemble.link == "identity" and not ensemble.offset.any()
    is_ordinary = isinstance(model, Classifier | Regressor) and not isinstance(model, Linked)
    if not (is_mean and is_plain and is_ordinary):
        raise TypeError(
            "to_sklearn takes a tree or a forest of classes or numbers, which this "
            f"{type(model).__name__} is not. Try to_shap, to_treelite or to_onnx."
        )
    for j, field in enumerate(model._schema_.fields):
        if field.kind not in ("number", "empty") or field.text_format or field.changes_numbers:
            raise _refusal(model, f"column {model._schema_.label(j)} does not hold plain numbers")


def _parameters(model: Any, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: value for name, value in model.get_params().items() if name in names}


def _adopt(estimator: Any, model: Any) -> Any:
    estimator.n_features_in_, estimator.n_outputs_ = model.n_features_in_, model.n_outputs_
    estimator.is_categorical_ = None
    if model._classes_ is not None:
        estimator.classes_, estimator.n_classes_ = copy.deepcopy((model.classes_, model.n_classes_))
    return estimator


def _with_names(estimator: Any, model: Any) -> Any:
    if hasattr(model, "feature_names_in_"):
        estimator.feature_names_in_ = model.feature_names_in_
    return estimator


def _thresholds(tree: Tree) -> np.ndarray:
    """Thresholds for input that is rounded to float32.

    All values that round as a threshold does must go one way. They follow the shortest decimal
    among them, since a threshold between 0.1 and 0.3 is likely to meet 0.2. If the training values
    were float32 themselves, the threshold is right as it is.
    """
    thresholds = tree.threshold.copy()
    is_fine = (thresholds.view(np.uint64) % _SPARE_BITS != 0) & (np.abs(thresholds) < 1e38)
    fine = thresholds[is_fine]
    singles = fine.astype(np.float32)
    goes_left = singles.astype(str).astype(float) <= fine
    moved = np.where(goes_left, singles, np.nextafter(singles.astype(float), -np.inf))
    thresholds[is_fine] = np.where(goes_left == (singles <= fine), fine, moved)
    return thresholds


def _rounded_column(tree: Tree, thresholds: np.ndarray, rows: np.ndarray | None) -> int | None:
    """A column whose rounding merges two thresholds on a path, or diverts one of these rows."""
    singles, parents = float32_below(thresholds), tree.parents
    nodes = above = tree.splits[0]
    while len(nodes):
        nodes, above = nodes[above > 0], parents[above[above > 0]]
        merged = (tree.feature[nodes] == tree.feature[above]) & (singles[nodes] == singles[above])
        if (merged := merged & (tree.threshold[nodes] != tree.threshold[above])).any():
            return int(tree.feature[nodes[merged][0]])
    if rows is None:
        return None
    row, node = tree.decision_path(rows).nonzero()
    row, node = (array[~tree.is_leaf[node]] for array in (row, node))
    values = rows[row, tree.feature[node]]
    with np.errstate(over="ignore"):
        diverted = (values <= tree.threshold[node]) != (
            values.astype(np.float32) <= thresholds[node]
        )
    return int(tree.feature[node[diverted][0]]) if diverted.any() else None


def _convert_tree(tree: Tree, thresholds: np.ndarray) -> Any:
    nodes = np.zeros(tree.node_count, _tree.NODE_DTYPE)
    nodes["left_child"], nodes["right_child"] = tree.children_left, tree.children_right
    nodes["threshold"] = thresholds
    for name in "feature", "impurity", "n_node_samples", "weighted_n_node_samples":
        nodes[name] = getattr(tree, name)
    nodes["missing_go_to_left"] = tree.missing_go_to_left
    nodes["split_kind"] = np.where(tree.is_leaf, _utils.SPLIT_LEAF, _utils.SPLIT_NUMERIC)
    n_classes, no_levels = np.array(tree.n_classes, np.intp), np.full(tree.n_features, -1, np.intp)
    converted = _tree.Tree(tree.n_features, n_classes, tree.n_outputs, no_levels)
    state = {"max_depth": tree.max_depth, "node_count": tree.node_count}
    converted.__setstate__(state | {"nodes": nodes, "values": tree.value})
    return converted
