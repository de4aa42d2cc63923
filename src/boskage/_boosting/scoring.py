"""A scikit-learn scorer, applied to held-out rows after each round."""

import inspect
from typing import Any

import numpy as np
from sklearn.metrics import get_scorer

from .rows import Rows


def _own_score(model: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
    return model.score(X, y, sample_weight)


class RowScorer:
    """`scoring` is the name of a scorer, or a function of (estimator, X, y). None is `score`."""

    def __init__(self, scoring: Any, rows: Rows) -> None:
        self.scorer = _own_score if scoring is None else get_scorer(scoring)
        self.X, self.y = rows.given_X(), rows.given_y()
        weighted = bool(rows.weights.min() < rows.weights.max())
        self.options = {"sample_weight": rows.weights} if weighted else {}
        try:
            inspect.signature(self.scorer).bind(None, self.X, self.y, **self.options)
        except TypeError:
            raise ValueError(
                f"scoring must take (estimator, X, y{', sample_weight' * weighted}). Wrap a "
                "metric of (y_true, y_pred) in sklearn.metrics.make_scorer."
            ) from None

    def __call__(self, model: Any) -> float:
        score = self.scorer(model, self.X, self.y, **self.options)
        if np.ndim(score) or not isinstance(score, float | int | np.number | np.ndarray):
            raise ValueError(f"scoring must return one number. Got {score!r}.")
        return float(score)
