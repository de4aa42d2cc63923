"""Fitted models as ONNX graphs. This needs the `onnx` extra."""

from ._convert import to_onnx

__all__ = ["to_onnx"]
