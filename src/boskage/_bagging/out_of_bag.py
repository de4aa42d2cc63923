"""Scores and class shares, from the predictions of the members that left each row out."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from .._training.data import Data


def score_out_of_bag(model: Any, data: Data, sums: np.ndarray, counts: np.ndarray) -> float:
    """Over the rows that have any predictions, given the sum and the number of each row's."""
    from sklearn.metrics import r2_score

    rows = np.flatnonzero((counts > 0) & (data.weights > 0))
    classes, truth, weights = data.target.classes, data.target.values[rows], data.weights[rows]
    if len(rows) < (1 if classes else 2):
        return np.nan
    predicted = model._decide(sums[rows] / counts[rows, None])
    if classes is not None:
        labels = [known[codes] for known, codes in zip(classes, truth.T.astype(int), strict=True)]
        truth = np.stack(labels, axis=1, dtype=predicted.dtype)
    truth = truth.reshape(predicted.shape)
    if callable(model.oob_score):
        return call_metric(model.oob_score, truth, predicted, weights)
    if classes is None:
        return r2_score(truth, predicted, sample_weight=weights)
    right = (truth == predicted).reshape(len(rows), -1).all(axis=1)
    return float(np.average(right, weights=weights))


def call_metric(
    metric: Callable[..., float], truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray
) -> float:
    if (weights == weights[0]).all():
        return metric(truth, predicted)
    if not {"sample_weight", "kwargs"} & set(inspect.signature(metric).parameters):
        raise ValueError("With sample_weight, the oob_score function must accept it too.")
    return metric(truth, predicted, sample_weight=weights)


def shares_by_output(shares: np.ndarray, n_classes: list[int]) -> np.ndarray:
    """[row, class] or, for several outputs, [row, class, output] with zeros to fill."""
    if len(n_classes) == 1:
        return shares
    sizes = np.array(n_classes)
    padded = np.zeros((len(shares), len(sizes), sizes.max()))
    padded[:, np.arange(sizes.max()) < sizes[:, None]] = shares
    return padded.transpose(0, 2, 1)
