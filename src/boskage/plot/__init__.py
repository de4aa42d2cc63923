"""Pictures of fitted models. Each function takes a matplotlib `ax`, or makes one, and returns it.

This needs matplotlib, which the `plot` extra installs.
"""

from ._curves import impurity, learning_curve, pruning
from ._dependence import partial_dependence
from ._importances import importances
from ._partition import partition
from ._shap import shap, shap_dependence, waterfall
from ._tree import tree

__all__ = [
    "importances",
    "impurity",
    "learning_curve",
    "partial_dependence",
    "partition",
    "pruning",
    "shap",
    "shap_dependence",
    "tree",
    "waterfall",
]
