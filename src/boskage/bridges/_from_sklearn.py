"""scikit-learn's trees, forests and gradient boosting as ours."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from sklearn import ensemble, tree
from sklearn.base import is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.tree._utils import SPLIT_CATEGORICAL_BITSET, SPLIT_CATEGORICAL_HASH, SPLIT_NUMERIC
from sklearn.utils._missing import is_scalar_nan
from sklearn.utils.validation import check_is_fitted

from .. import tree as our_trees
from .._model import Ensemble, Tree
from .._table import Schema
from .._table.fields import NUMBER
from .._table.sources import Source
from ._float32 import float32_below, last_rounding_to
from ._importing import (
    Nodes,
    Unmatched,
    as_estimator,
    class_labels,
    column_names,
    level_field,
    unpack_bits,
)

# The extra trees are subclasses of the others.
_TREES = (
    *(tree.ExtraTreeClassifier, tree.ExtraTreeRegressor),
    *(tree.DecisionTreeClassifier, tree.DecisionTreeRegressor),
)
_FORESTS = (
    *(ensemble.RandomForestClassifier, ensemble.RandomForestRegressor),
    *(ensemble.ExtraTreesClassifier, ensemble.ExtraTreesRegressor),
)
_BOOSTING = ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor
_HISTOGRAM = ensemble.HistGradientBoostingClassifier, ensemble.HistGradientBoostingRegressor
_LINKS = {
    "IdentityLink": "identity",
    "LogLink": "exp",
    "LogitLink": "logistic",
    "HalfLogitLink": "logistic",
    "MultinomialLogit": "softmax",
}


def can_read(model: Any) -> bool:
    return isinstance(model, (*_TREES, *_FORESTS, *_BOOSTING, *_HISTOGRAM))


def read(model: Any, X: Source | None) -> Any:
    check_is_fitted(model)
    n_features = int(model.n_features_in_)
    names = column_names(getattr(model, "feature_names_in_", None), n_features, X)
    schema, source = _schema(model, names), f"sklearn.{type(model).__name__}"
    if isinstance(model, _TREES):
        return _template(model, model)._holding(_whole_tree(model), schema, _classes(model))
    if isinstance(model, _FORESTS):
        forest = Ensemble.mean_of(map(_whole_tree, model.estimators_))
        member = _template(model.estimators_[0], model).set_params(random_state=None)
        return as_estimator(source, schema, forest, _classes(model), member)
    if isinstance(model, _HISTOGRAM):
        trees = _histogram_trees(model, schema)
        offset, rate = model._baseline_prediction, 1.0
    else:
        trees = [_nodes(member, boosted=True).tree(n_features) for member in model.estimators_.flat]
        offset, rate = _start(model), model.learning_rate
    boosted = _boosted(model, trees, np.array(offset, float).ravel(), rate)
    classes = class_labels(model, boosted.link, len(boosted.offset))
    return as_estimator(source, schema, boosted, classes)


def _schema(model: Any, names: tuple[Hashable, ...] | None) -> Schema:
    fields = [NUMBER] * int(model.n_features_in_)
    if columns := _categorical_columns(model):
        if model._preprocessor is None:
            raise Unmatched("only its forest knows the levels of its categories. Import that.")
        encoder = model._preprocessor.transformers_[0][1]
        for j, levels in zip(columns, encoder.categories_, strict=True):
            present = [level for level in levels.tolist() if not is_scalar_nan(level)]
            fields[j] = level_field(present, names[j] if names else j)
    return Schema(names, tuple(fields))


def _categorical_columns(model: Any) -> list[int]:
    mask = getattr(model, "is_categorical_", None)
    return [] if mask is None else np.flatnonzero(mask).tolist()


def _template(model: Any, whole: Any) -> Any:
    """An unfitted tree like `model`, which is `whole` or one of its members."""
    kind = getattr(our_trees, next(k for k in _TREES if isinstance(model, k)).__name__)
    given = model.get_params() | {"categorical_features": _categorical_columns(whole) or None}
    return kind(**{name: given[name] for name in kind().get_params() if name in given})


def _classes(model: Any) -> list[np.ndarray] | None:
    if not is_classifier(model):
        return None
    return list(map(np.array, model.classes_ if model.n_outputs_ > 1 else [model.classes_]))


def _whole_tree(model: Any) -> Tree:
    n_classes = model.tree_.n_classes if is_classifier(model) else None
    return _nodes(model).tree(int(model.n_features_in_), n_classes)


def _nodes(model: Any, boosted: bool = False) -> Nodes:
    nodes = model.tree_
    costs = nodes.impurity * nodes.weighted_n_node_samples
    thresholds = float32_below(nodes.threshold)
    with np.errstate(invalid="ignore", over="ignore"):
        # Enough for a threshold to be shown without the digits that rounding has added.
        margins = np.nan_to_num(4 * np.spacing(np.abs(thresholds)))
    return Nodes(
        nodes.children_left,
        nodes.children_right,
        nodes.feature,
        last_rounding_to(thresholds),
        nodes.missing_go_to_left.astype(bool),
        nodes.value[:, np.arange(nodes.max_n_classes) < nodes.n_classes[:, None]],
        nodes.n_node_samples,
        nodes.weighted_n_node_samples,
        impurity=None if boosted else nodes.impurity,
        gains=costs - costs[nodes.children_left] - costs[nodes.children_right],
        margins=margins,
        left_levels={
            node: _left_levels(nodes, node)
            for node in np.flatnonzero(nodes.split_kind > SPLIT_NUMERIC).tolist()
        },
    )


def _left_levels(nodes: Any, node: int) -> np.ndarray:
    """The best splitter keeps a set of levels. The random one keeps a seed to hash them with."""
    kind, words = nodes.split_kind[node], nodes._left_cat_bitset[node]
    codes = np.arange(nodes._n_categories[nodes.feature[node]], dtype=np.uint32)
    if kind == SPLIT_CATEGORICAL_BITSET:
        return np.isin(codes, unpack_bits(words))
    if kind != SPLIT_CATEGORICAL_HASH:
        raise Unmatched(f"its trees have the unknown split_kind {kind}.")
    mixed = codes ^ words[0]  # by Wellons's lowbias32
    mixed = (mixed ^ mixed >> 16) * np.uint32(0x7FEB352D)
    mixed = (mixed ^ mixed >> 15) * np.uint32(0x846CA68B)
    return (mixed ^ mixed >> 16) & 1 == 1


def _start(model: Any) -> np.ndarray:
    init = model.init_
    is_dummy = type(init) in (DummyClassifier, DummyRegressor) and init.strategy != "stratified"
    if not (is_dummy or isinstance(init, str)):
        raise Unmatched(f"init={init!r} does not start all rows from one score.")
    return model._raw_predict_init(np.zeros((1, model.n_features_in_), np.float32))


def _boosted(model: Any, trees: list[Tree], offset: np.ndarray, rate: float) -> Ensemble:
    link = type(model._loss.link).__name__
    if link not in _LINKS:
        raise Unmatched(f"loss={model.loss!r} has the unknown link {link}.")
    if link == "HalfLogitLink":
        offset, rate = 2 * offset, 2 * rate
    if isinstance(model, ensemble.GradientBoostingClassifier) and offset.tolist() == [0]:
        offset = offset + np.finfo(float).tiny  # it gives a score of zero to the second class
    columns = np.arange(len(trees)) % len(offset)
    return Ensemble(
        tuple(trees), np.full(len(trees), float(rate)), columns, offset, 1.0, _LINKS[link]
    )


def _histogram_trees(model: Any, schema: Schema) -> list[Tree]:
    columns = np.arange(len(schema.fields))
    if model.is_categorical_ is not None:
        columns = np.argsort(~model.is_categorical_, kind="stable")  # as its trees number them
    predictors = (predictor for trees in model._predictors for predictor in trees)
    n_levels = schema.n_levels
    return [_histogram_tree(predictor, columns, n_levels) for predictor in predictors]


def _histogram_tree(predictor: Any, columns: np.ndarray, n_levels: list[int]) -> Tree:
    nodes = predictor.nodes
    is_split, features = nodes["is_leaf"] == 0, columns[nodes["feature_idx"]]
    left_levels = {
        node: np.isin(
            np.arange(n_levels[features[node]]),
            unpack_bits(predictor.raw_left_cat_bitsets[nodes["bitset_idx"][node]]),
        )
        for node in np.flatnonzero(is_split & (nodes["is_categorical"] != 0)).tolist()
    }
    return Nodes(
        np.where(is_split, nodes["left"].astype(np.intp), -1),
        nodes["right"].astype(np.intp),
        features,
        nodes["num_threshold"],
        nodes["missing_go_to_left"].astype(bool),
        nodes["value"][:, None],
        nodes["count"],
        nodes["count"],
        gains=nodes["gain"],
        left_levels=left_levels,
    ).tree(len(columns))
