"""The section on how well the model predicts."""

from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor

from ..explain.markup import Markup, table, tag
from ..explain.measures import oob_score_name, score_name
from ..explain.wording import show_name, show_score
from . import pictures, scores
from .evaluation import Evaluation

Scores = dict[str, float]
_MAX_CONFUSION_CLASSES = 12


def has_usual_scores(model: Any) -> bool:
    """Whether it predicts a class or a number for each output."""
    is_quantiles = model._has_trees and model._ensemble_.link == "sorted"
    return is_classifier(model) or (is_regressor(model) and not is_quantiles)


def own_score(
    model: Any, found: Evaluation, data: tuple[Any, Any, Any]
) -> tuple[Scores, list[Markup]]:
    """For any other model."""
    if found.kind == "out-of-bag":
        measured = {oob_score_name(model): float(model.oob_curve(*data)[-1])}
    elif found.kind == "out-of-fold":
        score = model._score_of(found.targets[:, 0], found.predicted, found.weights)
        measured = {score_name(model): float(score)}
    else:
        measured = {score_name(model): float(model.score(*data))}
    return measured, [table((name, show_score(score)) for name, score in measured.items())]


def of_numbers(found: Evaluation, output: int) -> tuple[Scores, list[Markup]]:
    y, predicted, weights = found.targets[:, output], found.predicted[:, output], found.weights
    measured = scores.of_numbers(y, predicted, weights)
    baseline = scores.of_numbers(y, np.full(len(y), np.average(y, weights=weights)), weights)
    figures = [
        pictures.figure(pictures.targets(predicted, y), "On the line, a prediction is exact."),
        pictures.figure(
            pictures.residuals(predicted, y, weights),
            "Residuals. The line joins their means in up to ten groups of rows.",
        ),
    ]
    parts = _which(output, found.targets.shape[1])
    parts.append(_comparison(measured, baseline, "always the mean"))
    return measured, [*parts, tag("div", *figures, class_="grid")]


def of_classes(found: Evaluation, classes: Any, position: int) -> tuple[Scores, list[Markup]]:
    """`position` is that of a class, among those of one output after another."""
    starts = np.cumsum([0, *map(len, classes)])
    output = int(np.searchsorted(starts, position, "right")) - 1
    y, weights = found.targets[:, output].astype(np.intp), found.weights
    predicted = found.predicted[:, starts[output] : starts[output + 1]]
    names, positive = list(map(show_name, classes[output])), int(position - starts[output])
    measured = scores.of_classes(y, predicted, weights, positive)
    shares = np.bincount(y, weights, len(names)) / weights.sum()
    baseline = scores.of_classes(y, np.broadcast_to(shares, predicted.shape), weights, positive)
    if len(names) == 2:
        what, chances, hits = names[positive], predicted[:, positive], y == positive
    else:
        what, chances, hits = "the likeliest class", predicted.max(1), predicted.argmax(1) == y
    figures = [
        pictures.figure(
            pictures.calibration(chances, hits, weights, what),
            "Calibration in up to ten groups of rows, with two standard errors. On the dashed "
            "line, probabilities are right on average.",
        )
    ]
    if "ROC AUC" in measured:
        curve = pictures.roc(chances, hits, weights)
        figures.append(pictures.figure(curve, f"The ROC curve for {what}."))
    parts = _which(output, len(classes))
    parts.append(_comparison(measured, baseline, "always the class shares"))
    if len(names) <= _MAX_CONFUSION_CLASSES:
        totals = scores.confusion(y, predicted, weights)
        rows = [(name, *map(show_score, row)) for name, row in zip(names, totals, strict=True)]
        parts.append(table(rows, ["true class", *(f"predicted {name}" for name in names)]))
    return measured, [*parts, tag("div", *figures, class_="grid")]


def _which(output: int, n_outputs: int) -> list[Markup]:
    return [tag("p", f"They are for column {output} of y.")] if n_outputs > 1 else []


def _comparison(measured: Scores, baseline: Scores, name: str) -> Markup:
    rows = [(key, show_score(score), show_score(baseline[key])) for key, score in measured.items()]
    return table(rows, ["score", "this model", name])
