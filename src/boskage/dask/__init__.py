"""Fit forests and boosting on a Dask cluster, and predict lazily. Needs the `dask` extra."""

from ._fit import fit
from ._predict import predict, predict_proba

__all__ = ["fit", "predict", "predict_proba"]
