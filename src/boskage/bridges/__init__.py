"""Models to and from other libraries. Each library is imported only when its bridge is used."""

from ._from_model import from_model
from ._shap import to_shap
from ._skl2onnx import register_skl2onnx
from ._to_sklearn import to_sklearn
from ._treelite import to_matrix, to_treelite

__all__ = ["from_model", "register_skl2onnx", "to_matrix", "to_shap", "to_sklearn", "to_treelite"]
