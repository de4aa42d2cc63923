"""Fit forests on a Dask cluster, and predict lazily over partitions. Needs the `dask` extra."""

from ._fit import fit
from ._predict import predict, predict_proba

__all__ = ["fit", "predict", "predict_proba"]
