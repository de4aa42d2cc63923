"""A model's SHAP values, in the user's columns: those of its trees, and of an offset column."""

from typing import Any

import numpy as np

from .._table import Table
from .interventional import interventional_values
from .shap import interaction_values, shap_values


def explain_rows(model: Any, X: Any, background: Any) -> np.ndarray:
    ensemble, table = model._sum_of_trees("SHAP"), model._read(X)
    extend = model._derived_.appended_to
    if background is None:
        values, start = shap_values(ensemble, extend(table), model.n_jobs), 0.0
    else:
        others = _read_background(model, background)
        values = interventional_values(ensemble, extend(table), extend(others), model.n_jobs)
        start = _mean_offset(model, others)
    values = model._derived_.credit_sources(values)
    if (offset := model._offset_term()) is not None:
        values[:, offset.column].T[...] = offset.terms(table.dense(offset.column)) - start
    return values


def explain_pairs(model: Any, X: Any) -> np.ndarray:
    ensemble, table = model._sum_of_trees("SHAP"), model._read(X)
    values = interaction_values(ensemble, model._derived_.appended_to(table), model.n_jobs)
    for _ in range(2):  # each axis of features
        values = model._derived_.credit_sources(values).swapaxes(1, 2)
    if (offset := model._offset_term()) is not None:
        values[:, offset.column, offset.column].T[...] = offset.terms(table.dense(offset.column))
    return values


def mean_raw_prediction(model: Any, background: Any) -> Any:
    ensemble, table = model._sum_of_trees("SHAP"), _read_background(model, background)
    mean = ensemble.predict(model._derived_.appended_to(table), model.n_jobs, np.asarray).mean(
        axis=0
    )
    mean += _mean_offset(model, table)
    return mean if len(mean) > 1 else float(mean[0])


def _mean_offset(model: Any, table: Table) -> float:
    offset = model._offset_term()
    return 0.0 if offset is None else offset.terms(table.dense(offset.column)).mean()


def _read_background(model: Any, background: Any) -> Table:
    try:
        return model._read(background)
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"background must be a table like X. {error}") from None
