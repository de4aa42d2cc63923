"""SHAP values in the form that the shap package plots."""

from typing import Any

import numpy as np

from .._table import Field
from ..explain.interface import fitted
from ..explain.wording import column_names, show_name

_YEAR, _HOUR = 365.2425 * 86_400, 3_600


def to_shap(model: Any, X: Any, *, background: Any = None) -> Any:
    """The model's SHAP values for X as a `shap.Explanation`, which all of shap's plots take.

    Categories are shown by their levels. Dates are shown in years, as 2024.5 for early July, and
    times of day in hours. This needs the shap package.

    Parameters
    ----------
    model : estimator
        Any that has `shap_values`.
    X : data frame, array or sparse matrix
    background : data frame, array or sparse matrix, default=None
        Rows to compare with, for interventional values.

    Returns
    -------
    explanation : shap.Explanation
        Of the shape of `shap_values`. If that has an axis of classes, plot one of them, as
        `explanation[:, :, 1]`.
    """
    import shap

    if not hasattr(fitted(model, "to_shap"), "shap_values"):
        raise TypeError(f"to_shap needs SHAP values, which {type(model).__name__} lacks.")
    values, schema = model.shap_values(X, background=background), model._schema_
    base = model.expected_value_ if background is None else model.expected_value(background)
    data = model._read(X).dense(slice(len(schema.fields)))
    for column, field in zip(data.T, schema.fields, strict=True):
        column[:] = _plotted(column, field)
    shown = data.astype(object) if any(field.levels for field in schema.fields) else data
    for j, field in enumerate(schema.fields):
        if field.levels:
            labels = np.array([*map(show_name, field.levels), "missing"], object)
            shown[:, j] = labels[data[:, j].astype(np.intp)]
    by_class = values.ndim == 3 and model._classes_ is not None and model.n_outputs_ == 1
    return shap.Explanation(
        values,
        base_values=np.full((len(values), *values.shape[2:]), base),
        data=data,
        display_data=shown,
        feature_names=column_names(schema),
        output_names=list(map(str, model.classes_)) if by_class else None,
    )


def _plotted(codes: np.ndarray, field: Field) -> np.ndarray:
    """Where a column's values lie on an axis. shap can label only those that are not NaN."""
    if field.levels:
        return np.nan_to_num(codes, nan=len(field.levels))
    values = codes + float(field.origin)
    if field.kind in ("datetime", "instant"):
        return 1970 + values / _YEAR
    return values / _HOUR if field.kind == "time" else values
