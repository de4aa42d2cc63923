"""Predict each partition of a Dask collection, when it is computed."""

import copy
import itertools
from typing import Any

import dask.array as da
import numpy as np
import pandas as pd

from .._estimator.base import Classifier, Model
from ._growing import sent_once
from ._partitions import with_whole_rows


def predict(model: Model, X: Any) -> Any:
    """`model.predict` of each partition of X. Nothing is computed yet.

    Parameters
    ----------
    model : estimator
        Any fitted model made of boskage's trees, however it was fitted.
    X : Dask data frame or array

    Returns
    -------
    predictions : Dask collection
        An array for an array. For a frame, a series with its index, or a frame if there are
        several outputs.
    """
    return _map_partitions(_Predictor(model, "predict"), X)


def predict_proba(model: Classifier, X: Any) -> Any:
    """`model.predict_proba` of each partition of X. Nothing is computed yet.

    Parameters
    ----------
    model : classifier
        Any fitted classifier made of boskage's trees, however it was fitted.
    X : Dask data frame or array

    Returns
    -------
    probabilities : Dask collection, or a list with one for each of several outputs
        An array for an array. For a frame, a frame with its index and a column for each class.
    """
    joined = _map_partitions(_Predictor(model, "predict_proba"), X)
    outputs = model.classes_ if model.n_outputs_ > 1 else [model.classes_]
    bounds = itertools.pairwise(itertools.accumulate(map(len, outputs), initial=0))
    if isinstance(joined, da.Array):
        parts = [joined[:, start:end] for start, end in bounds]
    else:
        parts = [
            joined.map_partitions(_columns_of_classes, start, end, classes.tolist())
            for (start, end), classes in zip(bounds, outputs, strict=True)
        ]
    return parts if model.n_outputs_ > 1 else parts[0]


class _Predictor:
    def __init__(self, model: Model, method: str) -> None:
        purpose, name = f"boskage.dask.{method}", type(model).__name__
        if not isinstance(model, Model) or not model._fitted()._has_trees:
            raise TypeError(f"{purpose} needs a model of boskage's own trees. This {name} is not.")
        if method == "predict_proba" and not isinstance(model, Classifier):
            raise TypeError(f"{purpose} needs a classifier. Got {name}.")
        # A copy, which a later fit leaves alone. Dask runs a task on each core.
        self.model, self.method = copy.copy(model), method
        self.model.n_jobs = 1
        # Its type and width are those of every result.
        self.example = self.on_blank_row(model._schema_.names, model.n_features_in_)

    def on_blank_row(self, names: Any, n_columns: int) -> np.ndarray:
        blank = np.full((1, n_columns), np.nan)
        X = blank if names is None else pd.DataFrame(blank, columns=names)
        model = copy.copy(self.model)
        model._forget("_offset_column_")  # which may not be missing
        return _call(model, self.method, X)

    def _call(self, X: Any) -> np.ndarray:
        return _call(self.model, self.method, X)

    def on_array(self, X: Any) -> np.ndarray:
        return self._call(X) if X.shape[0] else self.example[:0]

    def on_frame(self, X: pd.DataFrame) -> Any:
        wrap = pd.Series if self.example.ndim == 1 else pd.DataFrame
        # pandas infers the type of text from its values, which an empty partition lacks.
        result = wrap(self._call(X)) if len(X) else wrap(self.example).iloc[:0]
        return result.set_axis(X.index)


def _call(model: Model, method: str, X: Any) -> np.ndarray:
    result = getattr(model, method)(X)
    return np.hstack(result) if isinstance(result, list) else result


def _map_partitions(predictor: _Predictor, X: Any) -> Any:
    X, example = with_whole_rows(X), predictor.example
    # Columns that do not match are refused now, not in every task.
    names = None if isinstance(X, da.Array) else X.columns
    predictor.on_blank_row(names, X.shape[1])
    if names is not None:
        meta = predictor.on_frame(X._meta)
        return X.map_partitions(_predict_frame, sent_once(predictor), meta=meta)
    return da.blockwise(
        *(_Predictor.on_array, "ik"[: example.ndim], sent_once(predictor), None, X, "ij"),
        new_axes=dict(zip("k", example.shape[1:], strict=False)),
        concatenate=True,
        meta=example[:0],
    )


def _predict_frame(X: pd.DataFrame, predictor: _Predictor) -> Any:
    return predictor.on_frame(X)


def _columns_of_classes(shares: pd.DataFrame, start: int, end: int, classes: list[Any]) -> Any:
    return shares.iloc[:, start:end].set_axis(classes, axis=1)
