"""Pictures of fitted models. Each function takes a matplotlib `ax`, or makes one, and returns it.

This needs matplotlib, which the `plot` extra installs.
"""

from ._curves import impurity, learning_curve, pruning
from ._features import importances, shap
from ._partition import partition
from ._tree import tree

__all__ = ["importances", "impurity", "learning_curve", "partition", "pruning", "shap", "tree"]
