"""From raw sums to predictions or probabilities."""

import numpy as np
from scipy.special import expit, softmax

LINKS = "identity", "exp", "sigmoid", "sorted", "logistic", "softmax", "median"


def apply_link(link: str, raw: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`raw` is [row, column]. For a median its columns are the first members, of these weights."""
    if link == "exp":
        return np.exp(raw)
    if link == "logistic":
        return expit(raw * [-1, 1])
    if link == "sigmoid":
        return expit(raw)
    if link == "sorted":
        return np.sort(raw, axis=1)
    if link == "softmax":
        return softmax(raw, axis=1)
    if link == "median":
        order = raw.argsort(axis=1)
        running = weights[order].cumsum(axis=1)
        middle = (running >= running[:, -1:] / 2).argmax(axis=1, keepdims=True)
        return np.take_along_axis(raw, np.take_along_axis(order, middle, axis=1), axis=1)
    return raw
