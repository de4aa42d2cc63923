"""The names of a model's scores, for summaries and plots alike."""

from typing import Any


def score_name(model: Any) -> str:
    if model._has_trees and model._ensemble_.link == "sorted":
        return "D\u00b2 of the pinball loss"
    return model._score_name or ("R\u00b2" if model._classes_ is None else "accuracy")


def oob_score_name(model: Any) -> str:
    if callable(model.oob_score):
        return getattr(model.oob_score, "__name__", "score")
    return score_name(model)
