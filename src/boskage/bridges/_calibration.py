"""scikit-learn's calibrators as ONNX operators, from probabilities to calibrated ones."""

from collections.abc import Callable
from typing import Any

import numpy as np

Operator = Callable[..., str]  # adds a node of this kind and these inputs, and names its output

_EPSILON = np.finfo(float).eps  # to which scikit-learn clips probabilities before a logarithm
_ROWS = np.array([1])  # the axis to sum along


def add_calibration(op: Operator, member: Any, shares: str) -> str:
    """`member` is one of `calibrated_classifiers_`, and `shares` its estimator's probabilities."""
    n_classes, known = len(member.classes), member.estimator.classes_
    if member.method != "isotonic":
        shares = op("Clip", shares, _EPSILON, 1 - _EPSILON)
    if member.method == "temperature":
        return op("Softmax", op("Mul", op("Log", shares), float(member.calibrators[0].beta_)))
    curve = {"sigmoid": _sigmoid, "isotonic": _isotonic}[member.method]
    columns = [
        curve(op, calibrator, op("Gather", shares, np.array([k]), axis=1))
        for k, calibrator in enumerate(member.calibrators, int(len(known) == 2))
    ]
    if n_classes == 2:
        return op("Concat", op("Sub", 1.0, columns[0]), columns[0], axis=1)
    # A fold may have lacked a class.
    places = np.eye(n_classes)[np.searchsorted(member.classes, known[: len(columns)])]
    scores = op("MatMul", op("Concat", *columns, axis=1), places)
    is_zero = op("LessOrEqual", op("ReduceSum", scores, _ROWS), 0.0)
    scores = op("Add", scores, op("Where", is_zero, 1.0, 0.0))
    return op("Div", scores, op("ReduceSum", scores, _ROWS))


def _sigmoid(op: Operator, calibrator: Any, share: str) -> str:
    log_odds = op("Log", op("Div", share, op("Sub", 1.0, share)))
    against = op("Add", op("Mul", log_odds, float(calibrator.a_)), float(calibrator.b_))
    return op("Div", 1.0, op("Add", op("Exp", against), 1.0))


def _isotonic(op: Operator, calibrator: Any, share: str) -> str:
    """Straight lines between the thresholds, as a sum of ramps. The first is the starting level."""
    xs, ys = np.append(-2.0, calibrator.X_thresholds_), np.append(0.0, calibrator.y_thresholds_)
    widths = np.append(1.0, np.diff(xs[1:]))
    ramps = op("Clip", op("Div", op("Sub", share, xs[:-1]), widths), 0.0, 1.0)
    return op("MatMul", ramps, np.diff(ys)[:, None])
