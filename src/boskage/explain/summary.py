"""A fitted model on one screen."""

from typing import Any

import numpy as np

from .columns import column_table, sample_note
from .measures import oob_score_name, score_name
from .wording import Text, align, column_names, show_count, show_levels, show_score, show_share

TOP_HEADING = "Top features, by share of the decrease in impurity"
_TOP_FEATURES = 10
_FEW_NAMES = 50
_FEW_LEVELS = 8


def describe(model: Any) -> str:
    lines = [" ".join(repr(model).split()), *align(facts(model).items(), "  ")]
    for title, table in model._report().tables.items():
        lines += ["", title, *align(table, "  ")]
    lines += ["", f"Columns ({model.n_features_in_:,})"]
    if model._has_trees:
        lines += align(column_table(model._schema_), "  ")
    if note := column_note(model):
        lines.append(f"  {note}")
    if top := top_features(model):
        rows = [
            (name, f"{show_share(share):>4}", "#" * round(20 * share / top[0][1]))
            for name, share in top
        ]
        lines += ["", TOP_HEADING, *align(rows, "  ")]
    return Text("\n".join(lines))


def facts(model: Any) -> dict[str, str]:
    return {"Predicts": _target(model), "Size": _size(model), **_scores(model)}


def column_note(model: Any) -> str:
    if model._has_trees:
        return sample_note(model._schema_)
    names = show_levels(column_names(model._schema_), _FEW_NAMES)
    return f"Passed to the members as they are: {names}"


def top_features(model: Any) -> list[tuple[str, float]]:
    shares, names = model._importances(), column_names(model._schema_)
    if shares is None:
        return []
    top = np.argsort(-shares, kind="stable")[:_TOP_FEATURES]
    return [(names[j], float(shares[j])) for j in top if shares[j]]


def _target(model: Any) -> str:
    if model._prediction_name:
        return model._prediction_name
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
        facts[f"Out-of-bag {oob_score_name(model)}"] = show_score(report.oob_score)
    if report.cv_score is not None:
        facts[f"Cross-validated {score_name(model)}"] = show_score(report.cv_score)
    for name, losses in report.losses.items():
        facts[f"{name.capitalize()} loss"] = show_score(losses[model.n_estimators_ - 1])
    return facts
