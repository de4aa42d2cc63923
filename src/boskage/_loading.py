"""Open a model file as one of our estimators."""

from typing import Any

from . import (
    adaboost,
    auto,
    bagging,
    embedding,
    forest,
    gradient_boosting,
    hist_gradient_boosting,
    imported,
    isolation_forest,
    quantile_forest,
    ranker,
    survival,
    survival_boosting,
    tree,
    tree_cv,
)
from ._io import files
from ._io.archive import PathOrFile

ESTIMATORS = {
    name: getattr(module, name)
    for module in (
        *(adaboost, auto, bagging, forest, gradient_boosting, hist_gradient_boosting),
        *(imported, quantile_forest, ranker, survival, survival_boosting, tree, tree_cv),
        *(embedding, isolation_forest),
    )
    for name in module.__all__
    if isinstance(getattr(module, name), type)
}


def load(path: PathOrFile) -> Any:
    """Open a model that `save` wrote, in this release or any earlier one.

    No code from the file is run, and nothing that it names is imported.

    Parameters
    ----------
    path : str, path-like or binary file object
        A file object is read from its position to its end, and left open.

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
