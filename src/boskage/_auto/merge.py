"""Fits on different features as one sum of trees, on one table."""

from dataclasses import replace

import numpy as np

from .._kernels.tree.builder import NO_FLAGS
from .._model import Ensemble, Tree
from .._table.derived import DerivedColumns
from .deriver import Deriver
from .features import Feature, Own, feature_order, sources_of
from .fitter import Fit


def merge(
    fits: list[tuple[Fit, float]], start: Ensemble, deriver: Deriver
) -> tuple[Ensemble, DerivedColumns]:
    """The weighted sum of the fits' departures from `start`, and the columns that it derives."""
    used = {feature for fit, _ in fits for feature in _used_features(fit)}
    used |= set(map(Own, range(len(deriver.schema.fields))))
    features = sorted(used, key=feature_order)
    place_of = {feature: place for place, feature in enumerate(features)}
    trees: list[Tree] = []
    for fit, _ in fits:
        places = np.array([place_of.get(feature, 0) for feature in fit.task.features], np.uint32)
        trees += [tree.renumbered(places, len(features)) for tree in fit.ensemble.trees]
    shifts = [weight * (fit.ensemble.offset - start.offset) for fit, weight in fits]
    merged = replace(
        start,
        trees=tuple(trees),
        weights=np.concatenate([weight * fit.ensemble.weights for fit, weight in fits]),
        columns=np.concatenate([fit.ensemble.columns for fit, _ in fits]),
        offset=start.offset + np.sum(shifts, axis=0),
    )
    return merged, deriver.learn(features)


def column_importances(fit: Fit, n_columns: int) -> np.ndarray:
    """By the table's own columns."""
    sources = np.array(list(map(sources_of, fit.task.features)))
    shares = fit.ensemble.importances(equal_say=False)
    return np.bincount(sources.ravel(), shares.repeat(2), n_columns)


def _used_features(fit: Fit) -> list[Feature]:
    columns = np.concatenate([tree.nodes["feature"][~tree.is_leaf] for tree in fit.ensemble.trees])
    return [fit.task.features[column] for column in np.unique(columns & NO_FLAGS).tolist()]
