"""An ONNX graph in the making."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

ML = "ai.onnx.ml"
_OPSETS = [helper.make_opsetid("", 18), helper.make_opsetid(ML, 4)]


class Graph:
    """Values are referred to by name. A NumPy array in their place becomes a constant."""

    def __init__(self, name: str, reserved: Iterable[str]) -> None:
        self.model = helper.make_model(
            helper.make_graph([], name, [], []),
            opset_imports=_OPSETS,
            ir_version=helper.find_min_ir_version_for(_OPSETS),
            producer_name="boskage",
        )
        self._names = set(reserved)

    def _fresh(self, stem: str) -> str:
        name = f"{stem}_{len(self._names)}"
        while name in self._names:
            name += "_"
        self._names.add(name)
        return name

    def input(self, name: str, dtype: type, *widths: int, meaning: str = "") -> str:
        self.model.graph.input.append(_declared(name, np.dtype(dtype), widths, meaning))
        return name

    def output(self, name: str, value: str, dtype: np.dtype, *widths: int) -> None:
        self.model.graph.node.append(helper.make_node("Identity", [value], [name]))
        self.model.graph.output.append(_declared(name, dtype, widths))

    def op(self, kind: str, *inputs: Any, domain: str = "", keep: int = 0, **options: Any) -> str:
        """Add an operator, and return its output, or output number `keep` if it has two."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        outputs = [self._fresh(kind) for _ in range(2 if kind == "TopK" else 1)]
        node = self.model.graph.node.add(op_type=kind, input=names, output=outputs, domain=domain)
        for name, value in options.items():
            if isinstance(value, np.ndarray):
                _add_array(node, name, value)
            else:
                node.attribute.append(helper.make_attribute(name, value))
        return outputs[keep]

    def cast(self, value: str, dtype: type) -> str:
        return self.op("Cast", value, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def _constant(self, value: Any) -> str:
        name = self._fresh("constant")
        self.model.graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        return name


def _declared(name: str, dtype: np.dtype, widths: tuple[int, ...], meaning: str = "") -> Any:
    kind = helper.np_dtype_to_tensor_dtype(dtype)
    return helper.make_tensor_value_info(name, kind, ["rows", *widths], meaning)


def _add_array(node: onnx.NodeProto, name: str, array: np.ndarray) -> None:
    """`make_attribute` looks at each element's type, which takes long for millions."""
    types = onnx.AttributeProto
    if name.endswith("_tensor"):
        node.attribute.add(name=name, type=types.TENSOR, t=numpy_helper.from_array(array))
    elif array.dtype.kind == "O":
        node.attribute.add(name=name, type=types.STRINGS, strings=array.tolist())
    else:
        node.attribute.add(name=name, type=types.INTS, ints=array.astype(np.int64).tolist())
