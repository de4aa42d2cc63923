"""The names of a model's scores, for summaries and plots alike, and the score of quantiles."""

from typing import Any

import numpy as np
from sklearn.metrics import d2_pinball_score


def mean_pinball_score(
    y: Any, predicted: np.ndarray, quantiles: list[float], sample_weight: Any
) -> float:
    scores = [
        d2_pinball_score(y, column, sample_weight=sample_weight, alpha=alpha)
        for column, alpha in zip(predicted.T, quantiles, strict=True)
    ]
    return float(np.mean(scores))


def score_name(model: Any) -> str:
    if model._has_trees and model._ensemble_.link == "sorted":
        return "D\u00b2 of the pinball loss"
    return model._score_name or ("R\u00b2" if model._classes_ is None else "accuracy")


def oob_score_name(model: Any) -> str:
    if callable(model.oob_score):
        return getattr(model.oob_score, "__name__", "score")
    return score_name(model)
