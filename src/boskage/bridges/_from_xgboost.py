"""An XGBoost model as ours, read from its JSON form."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import logit
from sklearn.base import is_classifier

from .._model import Ensemble, Tree
from .._table import Field, Schema
from .._table.fields import NUMBER
from .._table.sources import Source
from ._float32 import last_rounding_below, last_rounding_to
from ._importing import (
    Nodes,
    Unmatched,
    as_estimator,
    class_labels,
    column_names,
    declared_levels,
    level_field,
)

Json = dict[str, Any]

_LINKS = {
    **dict.fromkeys(("reg:squarederror", "reg:squaredlogerror", "reg:absoluteerror"), "identity"),
    **dict.fromkeys(("reg:pseudohubererror", "reg:quantileerror", "binary:logitraw"), "identity"),
    **dict.fromkeys(("reg:expectileerror", "rank:pairwise", "rank:ndcg", "rank:map"), "identity"),
    **dict.fromkeys(("count:poisson", "reg:gamma", "reg:tweedie"), "exp"),
    **dict.fromkeys(("survival:cox", "survival:aft"), "exp"),
    **dict.fromkeys(("binary:logistic", "reg:logistic"), "logistic"),
    **dict.fromkeys(("multi:softprob", "multi:softmax"), "softmax"),
}
_PASS_X = "Pass X, with the columns and types of the training frame."


def can_read(model: Any) -> bool:
    import xgboost

    return isinstance(model, xgboost.Booster | xgboost.XGBModel)


def read(model: Any, X: Source | None) -> Any:
    is_estimator = hasattr(model, "fit")
    booster = model.get_booster() if is_estimator else model
    document = json.loads(booster.save_raw("json"))
    if document["version"] < [3, 4]:  # earlier releases lay out dropout and quantiles otherwise
        raise Unmatched("that needs XGBoost 3.4 or later, which also opens earlier models.")
    learner = document["learner"]
    gradient_booster, sizes = learner["gradient_booster"], learner["learner_model_param"]
    if gradient_booster["name"] == "gblinear":
        raise Unmatched("with booster='gblinear' it has no trees.")
    stored = gradient_booster["model"]
    trees = stored["trees"]
    # An estimator's predict stops at the best iteration, but a Booster's does not.
    if is_estimator and "best_iteration" in learner["attributes"]:
        trees = trees[: stored["iteration_indptr"][int(model.best_iteration) + 1]]
    width = max(int(sizes["num_class"]), int(sizes.get("num_target", 1)))
    link = _link(model, learner["objective"]["name"], width)
    schema = _schema(learner, stored, trees, X)
    if (missing := getattr(model, "missing", None)) is not None and not np.isnan(missing):
        schema = _with_missing(schema, trees, missing)
    rates, n_levels = stored.get("weight_drop", [1] * len(trees)), schema.n_levels
    ensemble = Ensemble(
        tuple(_tree(tree, n_levels) for tree in trees),
        np.array(rates[: len(trees)], float),
        np.array(stored["tree_info"][: len(trees)], np.intp),
        _offset(sizes["base_score"], link, width),
        link=link,
    )
    source = f"xgboost.{type(model).__name__}"
    imported = as_estimator(source, schema, ensemble, class_labels(model, link, width))
    if link == "sorted":
        alphas = learner["objective"]["quantile_loss_param"]["quantile_alpha"]
        imported._quantiles_ = sorted(_numbers(alphas).astype(str).astype(float).tolist())
    return imported


def _numbers(text: str) -> np.ndarray:
    return np.array(text.strip("[]").split(","), np.float32)


def _link(model: Any, objective: str, width: int) -> str:
    link = _LINKS.get(objective)
    if width > 1:  # it keeps several quantiles in order by sorting, and expectiles by adding up
        link = {"reg:quantileerror": "sorted", "reg:expectileerror": None}.get(objective, link)
    if hasattr(model, "fit"):
        classifies = is_classifier(model)
    else:
        classifies = link == "softmax" or (objective == "binary:logistic" and width == 1)
    if link is None or (classifies and link not in ("logistic", "softmax")):
        raise Unmatched(f"boskage has no link for its objective, {objective!r}.")
    if link == "softmax" and not classifies:
        raise Unmatched(f"its objective, {objective!r}, is for a classifier.")
    if link == "logistic" and classifies and width > 1:
        raise Unmatched(
            "it is a multilabel classifier. Import get_booster() for its probabilities."
        )
    return "sigmoid" if link == "logistic" and not classifies else link


def _offset(base_score: str, link: str, width: int) -> np.ndarray:
    """The base score is stored as a prediction, but for a softmax."""
    scores = _numbers(base_score).astype(float)
    if link in ("logistic", "sigmoid"):
        scores = logit(scores)
    return np.zeros(width) + (np.log(scores) if link == "exp" else scores)


def _schema(learner: Json, stored: Json, trees: list[Json], X: Source | None) -> Schema:
    n_features = int(learner["learner_model_param"]["num_feature"])
    names = column_names(learner.get("feature_names") or None, n_features, X)
    encodings = stored.get("cats", {}).get("enc")
    declared = {} if X is None else declared_levels(X)
    categorical = {j for j, kind in enumerate(learner.get("feature_types", ())) if kind == "c"}
    categorical |= {tree["split_indices"][node] for tree in trees for node, _ in _sets(tree)}
    fields: list[Field] = [NUMBER] * n_features
    for j in categorical:
        label = names[j] if names else j
        if encodings and encodings[j]["values"]:
            levels = _stored_levels(encodings[j], declared.get(j), label)
        elif j in declared:
            levels = declared[j]
        elif X is None and learner.get("feature_names"):
            raise Unmatched(f"it does not record the levels of column {label!r}. {_PASS_X}")
        else:
            levels = _listed_codes(trees, j, label)
        fields[j] = level_field(levels, label)
    return Schema(names, tuple(fields))


def _stored_levels(encoding: Json, declared: list[Any] | None, label: Any) -> list[Any]:
    if "offsets" not in encoding:
        return encoding["values"]
    text, offsets = bytes(byte % 256 for byte in encoding["values"]), encoding["offsets"]
    if text.isascii():
        return [text[start:end].decode() for start, end in pairwise(offsets)]
    # XGBoost cuts a pandas column's bytes by its counts of characters, which garbles them.
    given = "".join(map(str, declared or ())).encode()
    if declared is None or len(declared) != len(offsets) - 1 or not given.startswith(text):
        raise Unmatched(f"its record of the non-ASCII levels of {label!r} is unreliable. {_PASS_X}")
    return declared


def _listed_codes(trees: list[Json], column: int, label: Any) -> list[int]:
    """The levels of a column that was given as codes."""
    highest = 0
    for tree in trees:
        for node, codes in _sets(tree):
            if tree["split_indices"][node] == column:
                if not tree["default_left"][node]:
                    raise Unmatched(
                        f"it parts the unseen codes of column {label!r} from its missing values, "
                        f"and does not record which it has seen. {_PASS_X} That column needs a "
                        "categorical type whose levels are its codes."
                    )
                highest = max(highest, *codes, 0)
    return list(range(highest + 1))


def _with_missing(schema: Schema, trees: list[Json], missing: float) -> Schema:
    """The schema in which all that is rounded to `missing` counts as missing."""
    single = np.array(missing, np.float32)
    low, high = np.nextafter(last_rounding_below(single), np.inf), last_rounding_to(single)
    bounds = float(min(low, single.astype(float))), float(high)
    fields = list(schema.fields)
    for j, field in enumerate(fields):
        if missing in range(len(field.levels)):
            raise Unmatched(f"missing={missing} hides a level of column {schema.label(j)}.")
    for tree in trees:
        for j in np.array(tree["split_indices"])[np.array(tree["left_children"]) >= 0]:
            if fields[j] == NUMBER:
                fields[j] = replace(NUMBER, missing_range=bounds)
    return Schema(schema.names, tuple(fields))


def _sets(tree: Json) -> Iterator[tuple[int, list[int]]]:
    """Each split of categories, and the codes that it sends right."""
    parts = (tree[f"categories_{name}"] for name in ("nodes", "segments", "sizes"))
    for node, start, size in zip(*parts, strict=True):
        if tree["left_children"][node] >= 0:
            yield node, tree["categories"][start : start + size]


def _tree(tree: Json, n_levels: list[int]) -> Tree:
    left, right = np.array(tree["left_children"]), np.array(tree["right_children"])
    features, conditions = tree["split_indices"], np.array(tree["split_conditions"], np.float32)
    values = conditions[:, None]
    if (width := int(tree["tree_param"]["size_leaf_vector"])) > 1:
        # A leaf's right child is its row among the vectors.
        values = np.array(tree["leaf_weights"], np.float32).reshape(-1, width)[right * (left < 0)]
    hessians = np.array(tree["sum_hessian"], float)
    nodes = Nodes(
        left,
        right,
        np.array(features),
        last_rounding_below(conditions),
        np.array(tree["default_left"], bool),
        values,
        hessians.round().clip(0, 2**32 - 1),  # it keeps no counts of rows
        hessians,
        gains=np.array(tree["loss_changes"], float),
        left_levels={
            node: ~np.isin(np.arange(n_levels[features[node]]), codes)
            for node, codes in _sets(tree)
        },
    )
    return nodes.tree(len(n_levels))
