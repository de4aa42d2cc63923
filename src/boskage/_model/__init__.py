"""Fitted trees as immutable flat arrays, which know nothing of how they were grown."""

from .ensemble import Ensemble
from .tree import Tree

__all__ = ["Ensemble", "Tree"]
