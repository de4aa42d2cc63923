"""Which column of a model's predictions to draw, and what to call it."""

from typing import Any

from ..explain.wording import show_name
from ._canvas import check_output

# What the trees add up to, for each link.
_RAW_NAMES = {
    "logistic": "log-odds",
    "softmax": "score",
    "sigmoid": "log-odds of the prediction",
    "exp": "log of the prediction",
}


def choose_output(model: Any, output: Any) -> tuple[int, str]:
    """A position among the columns of the prediction, and words for it."""
    if model._classes_ is None or model.n_outputs_ > 1:
        n_columns = model.n_outputs_ if model._classes_ is None else sum(model.n_classes_)
        if model._has_trees and model._ensemble_.link == "sorted":  # quantiles of one output
            n_columns = len(model._ensemble_.offset)
        position = 0 if output is None and n_columns == 1 else output
        check_output(position, n_columns)
        return position, f" for output {position}" * (n_columns > 1)
    labels = model.classes_.tolist()
    if output is None and len(labels) <= 2:
        output = labels[-1]
    if output not in labels:
        listed = ", ".join(map(repr, labels[:10])) + ", ..." * (len(labels) > 10)
        raise ValueError(f"output must be the class to explain, one of {listed}. Got {output!r}.")
    return labels.index(output), f" for class {show_name(output)}"


def prediction_name(model: Any) -> str:
    return model._unit_name or ("prediction" if model._classes_ is None else "probability")


def raw_name(model: Any) -> str:
    """The unit of SHAP values."""
    return _RAW_NAMES.get(model._ensemble_.link, prediction_name(model))
