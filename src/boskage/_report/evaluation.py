"""Predictions for the given rows by trees that were not fitted on them, where there are any."""

from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._bagging.base import Bagged
from .._table import Table
from .._training.data import Data
from ..explain.wording import show_count

_NOTABLE_OVERLAP = 0.2


@dataclass(frozen=True)
class Evaluation:
    """Without `kind` there is nothing to score, and `note` says why."""

    note: str
    kind: str | None = None  # "held-out", "out-of-bag" or "out-of-fold"
    caution: str = ""
    # Of the rows that have both a prediction and weight, as [row, column].
    targets: Any = None  # numbers, or the positions of classes
    predicted: Any = None  # numbers, or probabilities
    weights: Any = None


def evaluate(model: Any, X: Any, y: Any, sample_weight: Any) -> Evaluation:
    if not hasattr(model, "score"):
        return Evaluation("There are no scores, as this model has no target.")
    if y is None:
        return Evaluation("There are no scores, as no targets were given.")
    if needs := model._also_needs():
        return Evaluation(f"There are no scores, as they need each row's {needs}. Call score.")
    data = model._read_data(X, y, sample_weight)
    if found := _out_of_bag(model, data, X, y, sample_weight) or _out_of_fold(model, data):
        return found
    statistics = model._schema_.statistics
    if statistics and statistics.has_rows_of(data.table):
        return _no_scores(model)
    predict = model.predict if model._classes_ is None else model.predict_proba
    predicted = predict(X)
    predicted = np.hstack(predicted) if isinstance(predicted, list) else predicted
    note = "The scores are of {rows}, which are taken to be held out from training."
    return _evaluation("held-out", note, data, predicted, _caution(model, data.table))


def _out_of_bag(model: Any, data: Data, X: Any, y: Any, sample_weight: Any) -> Evaluation | None:
    if not isinstance(model, Bagged) or not model._fingerprints_:
        return None
    if model._fingerprint(data) not in model._fingerprints_:
        return None
    try:
        model._read_training_data(X, y, sample_weight)
    except ValueError:  # such as when every member drew every row
        return _no_scores(model)
    sums, counts = deque(model._oob_stages(data), maxlen=1).pop()
    note = (
        "These are the training rows. The scores are out-of-bag: each of {rows} is predicted only "
        "by the members that did not draw it."
    )
    return _evaluation("out-of-bag", note, data, sums / np.where(counts, counts, np.nan)[:, None])


def _out_of_fold(model: Any, data: Data) -> Evaluation | None:
    predicted, statistics = _stored_out_of_fold(model), model._schema_.statistics
    if predicted is None or not (statistics and statistics.has_rows_of(data.table, in_order=True)):
        return None
    note = (
        "These are the training rows. The scores are out-of-fold: each of {rows} is predicted by "
        "members that were fitted on other folds. The same predictions chose the members, so they "
        "may be slightly too good."
    )
    return _evaluation("out-of-fold", note, data, predicted)


def _stored_out_of_fold(model: Any) -> np.ndarray | None:
    return getattr(model, "oof_decision_function_", getattr(model, "oof_prediction_", None))


def _no_scores(model: Any) -> Evaluation:
    note = (
        "These are the training rows, and the model has no out-of-bag or out-of-fold predictions "
        "for them. Scores on them would be too good, so there are none. Pass held-out rows"
    )
    if (isinstance(model, Bagged) and model.bootstrap) or _stored_out_of_fold(model) is not None:
        note += ", or the training rows and their targets in the order of the fit"
    return Evaluation(f"{note}.")


def _caution(model: Any, table: Table) -> str:
    if not (statistics := model._schema_.statistics):
        return "This model keeps no record by which to tell whether it was fitted on these rows."
    if (share := statistics.overlap(table)) < _NOTABLE_OVERLAP:
        return ""
    return (
        f"Roughly {round(share, 1):.0%} of these rows equal a training row. If the model was "
        "fitted on them, the scores are too good."
    )


def _evaluation(
    kind: str, note: str, data: Data, predicted: np.ndarray, caution: str = ""
) -> Evaluation:
    predicted = predicted.reshape(len(data.weights), -1)
    rows = ~np.isnan(predicted[:, 0]) & (data.weights > 0)
    if rows.sum() < 2:
        return Evaluation(f"There are no scores, as fewer than two rows are {kind}.")
    note = note.format(rows=show_count(int(rows.sum()), "row"))
    parts = data.target.values[rows], predicted[rows], data.weights[rows]
    return Evaluation(note, kind, caution, *parts)
