"""That the parts of a model fit each other, wherever a kernel takes one as an index into another.

Each tree has been checked by itself when it was unpacked.
"""

from typing import Any

import numpy as np
from sklearn.base import is_classifier

from .._kernels.tree.builder import NO_FLAGS
from .._model import Ensemble, Tree
from .._model.links import LINKS
from .._table import Schema
from .._table.number_formats import NUMBER_FORMATS
from .._table.statistics import N_COMMONEST, Statistics
from .._table.table import MAX_ROWS
from .._table.target import MAX_CLASSES
from .._table.time_formats import TIME_FORMATS
from .._table.values import MAX_INTEGER
from .._training.row_sampler import RowSampler
from .derived import check_derived
from .require import is_vector, is_within, require

_PLAIN_KINDS = "number", "empty", "datetime", "instant", "duration", "time"


def check_model(model: Any) -> None:
    """What holds for every family."""
    _check_schema(model._schema_)
    n_features = len(model._schema_.fields)
    require(_is_count(model.n_features_in_, n_features), "n_features_in_")
    widths = _check_outputs(model)
    trees = model._ensemble_.trees
    _check_ensemble(model._ensemble_, n_features + len(model._derived_), widths)
    require(is_classifier(model) or all(tree.values.size for tree in trees), "A tree's values")


def check_forest(model: Any) -> None:
    _check_template(model)
    _check_batches(model._batches_, model._ensemble_)
    digests = model._fingerprints_
    require(type(digests) in (list, tuple) and set(map(type, digests)) <= {str}, "A fingerprint")


def check_bagging(model: Any) -> None:
    for tree, columns in zip(model._ensemble_.trees, model.estimators_features_, strict=True):
        _check_subspace(tree, columns)


def check_unsupervised_forest(model: Any) -> None:
    require(model._ensemble_.link == "identity" and model.n_outputs_ == 1, "The link")


def check_isolation_forest(model: Any) -> None:
    batches, trees, n_features = model._subsamples_, model._ensemble_.trees, model.n_features_in_
    require(all(is_vector(batch.seeds, "u8") and len(batch.seeds) for batch in batches), "A seed")
    require(sum(len(batch.seeds) for batch in batches) == len(trees), "The number of seeds")
    first = 0
    for batch, features in zip(batches, model._features_, strict=True):
        n_rows, weights = batch.n_rows, batch.weights
        require(type(n_rows) is int and 0 < n_rows <= MAX_ROWS, "The sampling's n_rows")
        if weights is not None:
            valid = is_vector(weights, "f8", n_rows) and weights.min() >= 0 and weights.max() == 1
            require(valid, "A row's weight")
            n_rows = np.count_nonzero(weights)
        valid = type(batch.size) is int and 0 < batch.size <= n_rows
        require(valid and batch.size == trees[first].counts[0], "The number of draws")
        require(type(batch.replace) is bool, "The sampling")
        valid = is_vector(features[0], "u4") and is_within(features, 0, n_features)
        require(valid, "estimators_features_")
        first += len(batch.seeds)
    require(is_vector(model._unseen_.penalties, "f8", n_features), "A column's penalty")
    require(is_vector(model._unseen_.had_missing, "b", n_features), "A column's penalty")
    require(isinstance(model.offset_, float), "offset_")


def check_adaboost(model: Any) -> None:
    _check_template(model)
    shape = model.n_features_in_, _check_outputs(model)
    shapes = [(tree.n_features, tree.n_classes.tolist()) for tree in model._trees_]
    require(shapes == [shape] * len(model._ensemble_.trees), "A member")


def check_gradient_boosting(model: Any) -> None:
    trees, width = model._ensemble_.trees, len(model._ensemble_.offset)
    require({tree.n_outputs for tree in trees} in ({1}, {width}), "A tree's n_classes")
    per_round = width // trees[0].n_outputs
    require(_is_count(model.n_trees_per_iteration_, per_round), "n_trees_per_iteration_")
    require(_is_count(model.n_estimators_, len(trees) / per_round), "n_estimators_")
    _check_scores(model)


def check_auto(model: Any) -> None:
    _check_scores(model)
    check_derived(model._derived_, model._schema_)
    require(model._ensemble_.link != "median", "The link")
    require(all(tree.values.size for tree in model._ensemble_.trees), "A tree's values")
    if not is_classifier(model) and model._quantiles_ is None:
        n_outputs, errors, coverages = model.n_outputs_, model._errors_, model._coverages_
        _check_ensemble(model._spread_, model.n_features_in_ + n_outputs, [1] * n_outputs)
        require(model._spread_.link == "exp", "The link")
        require(all(tree.values.size for tree in model._spread_.trees), "A tree's values")
        require(errors.shape == coverages.shape and len(errors) == n_outputs, "An error")
        require(is_vector(errors[0], "f8") and is_vector(coverages[0], "f8"), "An error")


def _check_scores(model: Any) -> None:
    column, columns = model._offset_column_, range(model.n_features_in_)
    require(column is None or (type(column) is int and column in columns), "The offset column")
    require(isinstance(model._offset_mean_, float), "The mean offset")
    _check_quantiles(model)


def _check_quantiles(model: Any) -> None:
    n_quantiles = len(model._ensemble_.offset) if model._ensemble_.link == "sorted" else 0
    require(list(map(type, model._quantiles_ or ())) == [float] * n_quantiles, "A quantile")


def check_imported(model: Any) -> None:
    _check_quantiles(model)
    member, has_values = model.estimator_, bool(model._ensemble_.trees[0].values.size)
    require(member._is_single_tree and is_classifier(member) != has_values, "estimator_")
    require(type(model.source_) is str and model._ensemble_.link != "median", "source_")


def check_quantile_forest(forest: Any) -> None:
    """A quantile forest's training rows, and which of them each leaf holds."""
    weights, rows, starts = forest._weights_, forest._leaf_rows_, forest._leaf_starts_
    require(is_vector(weights, "f8") and (weights > 0).all(), "A row's weight")
    shape = forest.n_outputs_, len(weights)
    for table, kind in (forest._targets_, "f8"), (forest._ranks_, "u4"):
        require(table.shape == shape and is_vector(table[0], kind), "A row's target")
    require(is_within(forest._ranks_, 0, len(weights)), "A row's rank")
    require(is_vector(rows, "u4", starts[-1]) and is_within(rows, 0, len(weights)), "A leaf's row")
    is_leaf = np.concatenate([tree.is_leaf for tree in forest._ensemble_.trees])
    require(np.array_equal(np.diff(starts) > 0, is_leaf), "The number of a leaf's rows")


def check_survival_trees(model: Any) -> None:
    n_times = _check_times(model)
    if not model._holds("_hazards_"):
        return
    starts, times, hazards = model._hazards_.starts, model._hazards_.times, model._hazards_.hazards
    n_nodes = sum(tree.node_count for tree in model._ensemble_.trees)
    require(len(starts) == n_nodes + 1, "The number of a leaf's events")
    require(is_vector(times, "u4", starts[-1]) and is_within(times, 0, n_times), "An event's time")
    valid = is_vector(hazards, "f8", len(times)) and ((hazards >= 0) & (hazards <= 1)).all()
    require(valid, "An event's hazard")


def check_survival_boosting(model: Any) -> None:
    n_times = _check_times(model)
    if model._holds("_log_baseline_"):
        require(is_vector(model._log_baseline_, "f8", n_times), "The baseline hazard")


def _check_times(model: Any) -> int:
    """Return how many there are."""
    times = model.unique_times_
    require(is_vector(times, "f8") and len(times) and (times[1:] > times[:-1]).all(), "A time")
    require(is_vector(model.is_event_time_, "b", len(times)), "is_event_time_")
    require(model.n_outputs_ == 1 and model._ensemble_.link == "identity", "The link")
    return len(times)


def _check_template(model: Any) -> None:
    require(model._is_native, "estimator_")


def _is_count(value: Any, expected: float) -> bool:
    return isinstance(value, int | np.integer) and value == expected


def _check_schema(schema: Schema) -> None:
    names, fields = schema.names, schema.fields
    require(names is None or (type(names) is tuple and len(set(names)) == len(fields)), "A name")
    for field in fields:
        kinds = ("category", "ordered") + (() if field.levels else _PLAIN_KINDS)
        require(field.kind in kinds and type(field.levels) is tuple, "A column's kind")
        require(type(field.origin) is int and abs(field.origin) < MAX_INTEGER, "A column's origin")
        require(type(field.boolean) is bool, "A column's kind")
        ends = field.missing_range
        require(ends == () or list(map(type, ends)) == [float, float], "A column's missing range")
        formats = NUMBER_FORMATS if field.kind == "number" else TIME_FORMATS
        require(field.text_format in ("", *formats), "A column's format")
    hash(schema)  # names and levels are looked up
    if schema.statistics:
        _check_statistics(schema.statistics, schema)


def _check_statistics(found: Statistics, schema: Schema) -> None:
    n, name = len(schema.fields), "A column's statistic"
    require(type(found.n_rows) is int and 0 < found.n_rows <= MAX_ROWS, name)
    require(is_vector(found.had_missing, "b", n) and is_vector(found.hashes, "u8"), name)
    require(all(is_vector(part, "f", n) for part in (found.missing, found.low, found.high)), name)
    require(found.commonest.shape == found.shares.shape == (n, N_COMMONEST), name)
    require(found.commonest.dtype.kind + found.shares.dtype.kind == "if", name)
    ends = [[len(field.levels) or 2] for field in schema.fields]
    require(((found.commonest >= 0) & (found.commonest < ends)).all(), name)


def _check_outputs(model: Any) -> list[int]:
    """Return how many columns of the prediction each output has."""
    classes = model._classes_
    if not is_classifier(model):
        ensemble = model._ensemble_
        # These links have several columns for one output.
        n_outputs = 1 if ensemble.link in ("median", "sorted") else len(ensemble.offset)
        require(classes is None and _is_count(model.n_outputs_, n_outputs), "n_outputs_")
        return [1] * n_outputs
    require(type(classes) is list and _is_count(model.n_outputs_, len(classes)), "n_outputs_")
    several = len(classes) > 1
    public = model.classes_ if several else [model.classes_]
    for known, shown in zip(classes, public, strict=True):
        require(is_vector(known, "") and is_vector(shown, "", len(known)), "classes_")
        require(0 < len(known) <= MAX_CLASSES, "classes_")
    widths = list(map(len, classes))
    require(model.n_classes_ == (widths if several else widths[0]), "n_classes_")
    return widths


def _check_ensemble(ensemble: Ensemble, n_features: int, widths: list[int]) -> None:
    n_trees, link = len(ensemble.trees), ensemble.link
    require(link in LINKS, "The link")
    require(widths == {"logistic": [2], "median": [1], "sorted": [1]}.get(link, widths), "The link")
    special = {"logistic": 1, "median": n_trees, "sorted": len(ensemble.offset)}
    width = special.get(link, sum(widths))
    require(is_vector(ensemble.offset, "f8", width), "The offset")
    require(
        isinstance(ensemble.divisor, int | float) and 0 < ensemble.divisor < 1e300, "The divisor"
    )
    require(n_trees and is_vector(ensemble.weights, "f8", n_trees), "A tree's weight")
    require(is_vector(ensemble.columns, "i", n_trees), "A tree's column")
    for tree, column in zip(ensemble.trees, ensemble.columns.tolist(), strict=True):
        require(tree.n_features == n_features, "A tree's n_features")
        # A tree predicts everything or, in gradient boosting, one score or all of them.
        by_column = link in ("logistic", "softmax") or max(widths) == 1
        shapes = [widths, [1], [1] * width] if by_column else [widths]
        require(tree.n_classes.tolist() in shapes, "A tree's n_classes")
        require(0 <= column <= width - tree.n_classes.sum(), "A tree's column")


def _check_batches(batches: list[tuple[RowSampler, np.ndarray]], ensemble: Ensemble) -> None:
    require(ensemble.link == "identity", "The link")
    widths = {int(tree.n_classes.sum()) for tree in ensemble.trees}
    require(widths == {len(ensemble.offset)}, "A tree's n_classes")
    require(all(is_vector(seeds, "u8") for _, seeds in batches), "A seed")
    require(sum(len(seeds) for _, seeds in batches) == len(ensemble.trees), "The number of seeds")
    for sampler, _ in batches:
        _check_sampler(sampler)


def _check_sampler(sampler: RowSampler) -> None:
    n_rows, members, starts, draws = sampler.n_rows, sampler.members, sampler.starts, sampler.draws
    require(type(n_rows) is int and 0 <= n_rows <= MAX_ROWS, "The sampling's n_rows")
    for rows, length in (members, None), (sampler.groups, n_rows):
        valid = rows is None or (is_vector(rows, "u4", length) and is_within(rows, 0, n_rows))
        require(valid, "A sampled row")
    n_members = n_rows if members is None else len(members)
    require(is_vector(starts, "i8") and is_within(starts, 0, n_members + 1), "A stratum")
    require(is_vector(draws, "i8", len(starts) - 1), "The number of draws")
    require(is_within(draws, 0, MAX_ROWS + 1) and draws.sum() <= MAX_ROWS, "The number of draws")
    require((np.diff(starts) >= np.sign(draws)).all(), "A stratum")
    require(type(sampler.replace) is bool and sampler.odds is None, "The sampling")


def _check_subspace(tree: Tree, columns: Any) -> None:
    """A member of a bag is renumbered to read only its own columns."""
    valid = is_vector(columns, "i") and len(columns) and is_within(columns, 0, tree.n_features)
    require(valid and (np.diff(columns) >= 0).all(), "estimators_features_")
    used = tree.nodes["feature"][tree.splits[0]] & NO_FLAGS
    require(np.isin(used, columns).all(), "estimators_features_")
