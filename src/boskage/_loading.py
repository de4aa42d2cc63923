"""Open a model file as one of our estimators."""

import os
from typing import Any

from . import adaboost, bagging, forest, gradient_boosting, quantile_forest, tree, tree_cv
from .export import files

ESTIMATORS = {
    name: getattr(module, name)
    for module in (adaboost, bagging, forest, gradient_boosting, quantile_forest, tree, tree_cv)
    for name in module.__all__
}


def load(path: str | os.PathLike[str]) -> Any:
    """Open a model that `save` wrote, in this release or any earlier one.

    No code from the file is run, and nothing that it names is imported.

    Parameters
    ----------
    path : str or path-like

    Returns
    -------
    model : estimator
        Fitted, and of the class that was saved.

    Raises
    ------
    ValueError
        If the file is not a model, is damaged, or needs a later release.
    """
    return files.load(path, ESTIMATORS)
