"""A fitted model on one screen."""

from collections import Counter
from typing import Any

import numpy as np

from .._table import Field
from .measures import oob_score_name, score_name
from .wording import Text, align, column_names, show_count, show_levels, show_number, show_share

_TOP_FEATURES = 10
_MANY_COLUMNS = 50  # beyond which the columns of numbers and booleans are only counted
_FEW_LEVELS = 8
_KINDS = {
    "number": "number",
    "datetime": "date or time",
    "instant": "time with a zone, compared in UTC",
    "duration": "duration",
    "time": "time of day",
    "empty": "ignored, as all its values were missing",
}


def describe(model: Any) -> str:
    facts = {"Predicts": _target(model), "Size": _size(model), **_scores(model)}
    lines = [" ".join(repr(model).split()), *align(facts.items(), "  ")]
    lines += ["", f"Columns ({model.n_features_in_:,})", *_columns(model)]
    shares = model._importances()
    if shares is not None and shares.any():
        names, top = column_names(model._schema_), np.argsort(-shares, kind="stable")
        rows = [
            (names[j], f"{show_share(shares[j]):>4}", "#" * round(20 * shares[j] / shares.max()))
            for j in top[: min(_TOP_FEATURES, np.count_nonzero(shares))]
        ]
        lines += ["", "Top features, by share of the decrease in impurity", *align(rows, "  ")]
    return Text("\n".join(lines))


def _target(model: Any) -> str:
    if model._has_trees and model._ensemble_.link == "sorted":
        return show_count(len(model._ensemble_.offset), "quantile")
    if model._classes_ is None:
        return "a number" if model.n_outputs_ == 1 else f"{model.n_outputs_} numbers"
    return "; ".join(
        f"{show_count(len(labels), 'class', 'classes')}: {show_levels(labels, _FEW_LEVELS)}"
        for labels in model._classes_
    )


def _size(model: Any) -> str:
    if not model._has_trees:
        return f"{show_count(len(model.estimators_), 'member')}: {type(model.estimator_).__name__}"
    trees = model._ensemble_.trees
    leaves = show_count(sum(tree.n_leaves for tree in trees), "leaf", "leaves")
    depths = [tree.max_depth for tree in trees]
    span = f"{min(depths)} to {max(depths)}" if min(depths) < max(depths) else depths[0]
    return f"{show_count(len(trees), 'tree')}, {leaves}, depth {span}"


def _scores(model: Any) -> dict[str, str]:
    report, facts = model._report(), {}
    if report.n_rows is not None:
        facts["Training rows"] = f"{report.n_rows:,}"
    if report.oob_score is not None:
        facts[f"Out-of-bag {oob_score_name(model)}"] = show_number(report.oob_score)
    if report.cv_score is not None:
        facts[f"Cross-validated {score_name(model)}"] = show_number(report.cv_score)
    for name, losses in report.losses.items():
        facts[f"{name.capitalize()} loss"] = show_number(losses[model.n_estimators_ - 1])
    return facts


def _columns(model: Any) -> list[str]:
    if not model._has_trees:
        names = show_levels(column_names(model._schema_), _MANY_COLUMNS)
        return [f"  Passed to the members as they are: {names}"]
    schema = model._schema_
    rows = list(zip(column_names(schema), map(_reading, schema.fields), strict=True))
    if len(rows) > _MANY_COLUMNS:
        counts = Counter(reading for _, reading in rows if reading in ("number", "boolean"))
        rows = [row for row in rows if row[1] not in counts]
        noun = "other" if rows else "column"
        rows += [(show_count(count, noun), reading) for reading, count in counts.items()]
    return align(rows, "  ")


def _reading(field: Field) -> str:
    if field.boolean:
        return "boolean"
    if field.text_format:
        return f"{_KINDS[field.kind]}, read from text as {field.text_format}"
    if not field.levels:
        return _KINDS[field.kind]
    levels = show_levels(field.levels, _FEW_LEVELS, " < " if field.kind == "ordered" else ", ")
    return f"{field.kind}, {show_count(len(field.levels), 'level')}: {levels}"
