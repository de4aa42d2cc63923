"""The usual measures of predictions."""

import numpy as np
from sklearn import metrics

_LEAST_PROBABILITY = 1e-15


def of_numbers(y: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> dict[str, float]:
    measures = {
        "R\u00b2": metrics.r2_score,
        "root mean squared error": metrics.root_mean_squared_error,
        "mean absolute error": metrics.mean_absolute_error,
    }
    return {name: float(f(y, predicted, sample_weight=weights)) for name, f in measures.items()}


def of_classes(
    y: np.ndarray, probabilities: np.ndarray, weights: np.ndarray, positive: int
) -> dict[str, float]:
    """`y` holds positions of classes. Of two, the one at `positive` is the one to be found."""
    own = probabilities[np.arange(len(y)), y].clip(_LEAST_PROBABILITY)
    scores = {
        "accuracy": np.average(probabilities.argmax(axis=1) == y, weights=weights),
        "log loss": np.average(-np.log(own), weights=weights),
    }
    present = np.unique(y)
    if len(present) > 1 and probabilities.shape[1] == 2:
        pair = y == positive, probabilities[:, positive]
        scores["ROC AUC"] = metrics.roc_auc_score(*pair, sample_weight=weights)
        scores["average precision"] = metrics.average_precision_score(*pair, sample_weight=weights)
    elif len(present) > 1:
        areas = [
            metrics.roc_auc_score(y == k, probabilities[:, k], sample_weight=weights)
            for k in present
        ]
        scores["ROC AUC, mean of the classes"] = np.mean(areas)
    return {name: float(score) for name, score in scores.items()}


def confusion(y: np.ndarray, probabilities: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weight of the rows, as [true class, predicted class]."""
    totals = np.zeros((probabilities.shape[1],) * 2)
    np.add.at(totals, (y, probabilities.argmax(axis=1)), weights)
    return totals


def binned_means(
    predicted: np.ndarray, outcomes: np.ndarray, weights: np.ndarray, n_bins: int = 10
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """In quantile bins of the prediction: its mean, the outcomes' mean, and that one's error."""
    edges = np.quantile(predicted, np.linspace(0, 1, n_bins + 1)[1:-1])
    bins = np.unique(np.searchsorted(edges, predicted), return_inverse=True)[1]
    fractions = weights / np.bincount(bins, weights)[bins]
    means = np.bincount(bins, fractions * outcomes)
    errors = np.sqrt(np.bincount(bins, (fractions * (outcomes - means[bins])) ** 2))
    return np.bincount(bins, fractions * predicted), means, errors
