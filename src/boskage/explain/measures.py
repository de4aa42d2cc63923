"""The scores, losses and importances that a model has, for summaries and plots alike."""

from typing import Any

import numpy as np


def impurity_importances(model: Any) -> np.ndarray | None:
    """None if the members are not boskage's trees, and have no importances of their own."""
    shares = getattr(model, "feature_importances_", None)
    if shares is None and model._has_trees:
        return model._ensemble_.importances()
    return shares


def score_name(model: Any) -> str:
    return "R\u00b2" if model._classes_ is None else "accuracy"


def oob_score_name(model: Any) -> str:
    if callable(model.oob_score):
        return getattr(model.oob_score, "__name__", "score")
    return score_name(model)


def boosting_losses(model: Any) -> dict[str, np.ndarray]:
    """The loss after each round, on whichever rows gradient boosting recorded it."""
    found = {"training": "train_score_", "validation": "validation_score_"}
    return {rows: getattr(model, name) for rows, name in found.items() if hasattr(model, name)}
