"""A LightGBM model as ours, read from its text form."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor

from .._model import Ensemble
from .._table import Field, Schema
from .._table.fields import NUMBER
from .._table.sources import Source
from ._importing import (
    Nodes,
    Unmatched,
    as_estimator,
    class_labels,
    column_names,
    declared_levels,
    level_field,
    unpack_bits,
)

Section = dict[str, str]

_LINKS = {
    **dict.fromkeys(("regression", "regression_l1", "huber", "fair"), "identity"),
    **dict.fromkeys(("quantile", "mape", "lambdarank", "rank_xendcg", "custom"), "identity"),
    **dict.fromkeys(("poisson", "gamma", "tweedie"), "exp"),
    **dict.fromkeys(("binary", "cross_entropy"), "logistic"),
    "multiclass": "softmax",
}
_ZERO = float(np.float32(1e-35))  # LightGBM reads any number within this of zero as zero
# The parts of a split's decision_type. Its missing type is none, zero or NaN.
_CATEGORICAL, _DEFAULT_LEFT, _MISSING_TYPE, _ZERO_IS_MISSING = 1, 2, 12, 4


def can_read(model: Any) -> bool:
    import lightgbm

    return isinstance(model, lightgbm.Booster | lightgbm.LGBMModel)


def read(model: Any, X: Source | None) -> Any:
    booster = model.booster_ if hasattr(model, "fit") else model
    # As predict does, this stops at the best iteration.
    trees_text, _, rest = booster.model_to_string().partition("\nend of trees\n")
    header, *trees = map(_section, trees_text.split("\nTree="))
    if any(tree.get("is_linear") == "1" for tree in trees):
        raise Unmatched("with linear_tree=True its leaves are not constants.")
    link, scale = _link(model, header)
    schema, codes = _schema(header, trees, rest, booster.pandas_categorical or [], X)
    width = int(header["num_tree_per_iteration"])
    ensemble = Ensemble(
        tuple(_nodes(tree, codes).tree(len(schema.fields)) for tree in trees),
        np.full(len(trees), scale),
        np.arange(len(trees)) % width,
        np.zeros(width),
        len(trees) // width if "average_output" in header else 1.0,
        link,
    )
    source = f"lightgbm.{type(model).__name__}"
    return as_estimator(source, schema, ensemble, class_labels(model, link, width))


def _section(text: str) -> Section:
    return dict(line.partition("=")[::2] for line in text.split("\n"))


def _array(tree: Section, name: str, dtype: type = np.int64) -> np.ndarray:
    return np.array(tree.get(name, "").split(), dtype)


def _link(model: Any, header: Section) -> tuple[str, float]:
    """The link, and the factor on the raw scores."""
    name, *options = header.get("objective", "custom").split()
    if "sqrt" in options:
        raise Unmatched("with reg_sqrt=True it squares its scores.")
    link, is_estimator = _LINKS.get(name), hasattr(model, "fit")
    classifies = is_classifier(model) if is_estimator else name in ("binary", "multiclass")
    if link is None or (classifies and link not in ("logistic", "softmax")):
        raise Unmatched(f"boskage has no link for its objective, {name!r}.")
    if link == "softmax" and is_estimator and is_regressor(model):
        raise Unmatched(f"its objective, {name!r}, is for a classifier.")
    scale = float(dict(option.partition(":")[::2] for option in options).get("sigmoid", 1))
    return "sigmoid" if link == "logistic" and not classifies else link, scale


def _schema(
    header: Section, trees: list[Section], rest: str, frame_levels: list[Any], X: Source | None
) -> tuple[Schema, dict[int, np.ndarray]]:
    """The schema, and for each categorical column LightGBM's codes of its levels."""
    stored, infos = header["feature_names"].split(" "), header["feature_infos"].split(" ")
    unnamed = stored == [f"Column_{j}" for j in range(len(stored))]
    names = column_names(None if unnamed else stored, len(stored), X)
    # A column's info is its range in brackets, or its codes, or "none" if it could not be split.
    codes = {
        j: np.setdiff1d(np.array(info.split(":"), np.int64), [-1])
        for j, info in enumerate(infos)
        if info != "none" and not info.startswith("[")
    }
    fields: list[Field] = [NUMBER] * len(stored)
    for j, known in codes.items():
        fields[j] = level_field(known.tolist(), stored[j])
    for j, levels in zip(_frame_columns(codes, rest, frame_levels, X), frame_levels, strict=True):
        # It splits an ordered column's codes as numbers.
        is_ordered = infos[j].startswith("[")
        fields[j] = level_field(levels, stored[j], "ordered" if is_ordered else "category")
        codes[j] = np.arange(len(levels))
    splits = {
        (int(j), kind & (_MISSING_TYPE | _CATEGORICAL) == _ZERO_IS_MISSING)
        for tree in trees
        for j, kind in zip(
            _array(tree, "split_feature"), _array(tree, "decision_type"), strict=True
        )
    }
    for j in (j for j, hides_zero in splits if hides_zero):
        if fields[j].levels or (j, False) in splits:
            raise Unmatched(
                f"zero_as_missing holds for column {stored[j]!r}, which is an ordered category or "
                "is also split without it."
            )
        fields[j] = replace(NUMBER, missing_range=(-_ZERO, _ZERO))
    return Schema(names, tuple(fields)), codes


def _frame_columns(
    codes: dict[int, np.ndarray], rest: str, frame_levels: list[Any], X: Source | None
) -> list[int]:
    """The columns that had a categorical type. LightGBM stores their levels, but not which."""
    if not frame_levels:
        return []
    if X is not None:
        columns = list(declared_levels(X))
    else:
        listed = re.search(r"^\[categorical_feature: ([\d,]+)\]", rest, re.MULTILINE)
        columns = sorted({*codes, *map(int, listed[1].split(",") if listed else ())})
    pairs = zip(columns, frame_levels, strict=False)
    if len(columns) != len(frame_levels) or any(
        np.max(codes.get(j, -1), initial=-1) >= len(levels) for j, levels in pairs
    ):
        raise Unmatched(
            f"it does not record which columns were the {len(frame_levels)} of a categorical type. "
            "Pass X, with the columns and types of the training frame."
        )
    return columns


def _nodes(tree: Section, codes: dict[int, np.ndarray]) -> Nodes:
    """LightGBM numbers its splits from 0, and its leaves down from -1. The leaves go last here."""
    values = _array(tree, "leaf_value", float)
    n_splits = len(values) - 1

    def padded(array: np.ndarray, fill: int = 0) -> np.ndarray:
        return np.append(array[:n_splits], np.full(len(values), fill, array.dtype))

    def children(name: str) -> np.ndarray:
        numbers = _array(tree, name)
        return padded(np.where(numbers < 0, n_splits + ~numbers, numbers), -1)

    kinds, features = _array(tree, "decision_type"), _array(tree, "split_feature")
    thresholds, is_set = _array(tree, "threshold", float), kinds & _CATEGORICAL != 0
    bounds, words = _array(tree, "cat_boundaries"), _array(tree, "cat_threshold")
    left_levels = {}
    for node in np.flatnonzero(is_set).tolist():
        start, end = bounds[int(thresholds[node]) :][:2]
        left_levels[node] = np.isin(codes[features[node]], unpack_bits(words[start:end]))
    # Without a missing type, NaN is read as zero.
    missing_left = np.where(kinds & _MISSING_TYPE, kinds & _DEFAULT_LEFT, thresholds >= 0)
    around_zero = np.where(thresholds < 0, np.nextafter(-_ZERO, -1), _ZERO)
    counts = np.append(_array(tree, "internal_count")[:n_splits], _array(tree, "leaf_count"))
    counts = counts if len(counts) else np.zeros(1)  # older releases leave out a lone leaf's
    return Nodes(
        children("left_child"),
        children("right_child"),
        padded(features),
        padded(np.where(np.abs(thresholds) <= _ZERO, around_zero, thresholds)),
        padded(missing_left.astype(bool) & ~is_set),
        np.append(np.zeros(n_splits), values)[:, None],
        counts,
        counts,
        gains=padded(_array(tree, "split_gain", float)),
        left_levels=left_levels,
    )
