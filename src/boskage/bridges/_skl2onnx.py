"""Converters that let skl2onnx export a pipeline with one of our models in it."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from .._loading import ESTIMATORS

_ML, _ML_VERSION = "ai.onnx.ml", 3  # the latest that skl2onnx writes
_CLASSIFIER_OPTIONS = {
    "zipmap": [True, False, "columns"],
    "output_class_labels": [False, True],
    "raw_scores": [True, False],
    "nocl": [False],
}


def register_skl2onnx() -> None:
    """Let skl2onnx convert a `Pipeline` or a `CalibratedClassifierCV` that holds boskage's models.

    Call it once, before `skl2onnx.to_onnx`. If you give that a `target_opset`, it must be at least
    `{"": 18, "ai.onnx.ml": 3}`.
    """
    from skl2onnx import update_registered_converter

    for name, kind in ESTIMATORS.items():
        options = _CLASSIFIER_OPTIONS if is_classifier(kind()) else None
        update_registered_converter(kind, f"Boskage{name}", _declare, _convert, options=options)


def _graph(model: Any) -> Any:
    from ..onnx import to_onnx

    if getattr(model, "_needs_offset_", False):
        raise _refusal(model, "it needs an offset")
    graph = to_onnx(model)
    expected = ["predict", "predict_proba"] if is_classifier(model) else ["predict"]
    if (outputs := [output.name for output in graph.graph.output]) != expected:
        raise _refusal(model, f"its outputs are {outputs}. Use boskage.to_onnx")
    return graph


def _refusal(model: Any, reason: str) -> ValueError:
    return ValueError(f"skl2onnx cannot convert this {type(model).__name__}: {reason}.")


def _declare(operator: Any) -> None:
    """Give the outputs skl2onnx's usual types: numbers are float32, unless an input is float64."""
    from skl2onnx.common import data_types as types

    model, n_rows = operator.raw_operator, operator.inputs[0].get_first_dimension()
    is_double = any(isinstance(each.type, types.DoubleTensorType) for each in operator.inputs)
    numbers = types.DoubleTensorType if is_double else types.FloatTensorType
    if not is_classifier(model):
        ensemble = model._ensemble_ if model._has_trees else None
        width = 1 if ensemble is None or ensemble.link == "median" else len(ensemble.offset)
        operator.outputs[-1].type = numbers([n_rows, width])
        return
    options = operator.scope_inst.get_options(model, {"zipmap": True, "raw_scores": False})
    if options["zipmap"] is True and not options["raw_scores"]:
        numbers = types.FloatTensorType  # all that ZipMap takes
    is_text = isinstance(model.classes_[0], str)
    labels = types.StringTensorType if is_text else types.Int64TensorType
    operator.outputs[0].type = labels([n_rows])
    operator.outputs[1].type = numbers([n_rows, len(model.classes_)])


class _Writer:
    """Adds nodes to skl2onnx's container, under names that it has not used."""

    def __init__(self, scope: Any, container: Any) -> None:
        self.scope, self.container = scope, container

    def constant(self, value: Any) -> str:
        from onnx import numpy_helper

        name = self.scope.get_unique_variable_name("constant")
        tensor = numpy_helper.from_array(np.asarray(value), name)
        # skl2onnx would copy a tensor of text wrongly, so that goes as a list.
        content = list(tensor.string_data) or tensor
        self.container.add_initializer(name, tensor.data_type, list(tensor.dims), content)
        return name

    def op(self, kind: str, *inputs: Any, output: str = "", **options: Any) -> str:
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        output = output or self.scope.get_unique_variable_name(kind)
        self.container.add_node(kind, names, [output], name=output, **options)
        return output

    def inline(self, model: Any, names: dict[str, str]) -> None:
        """Copy an ONNX model whose inputs have these names, and add those of its other values."""
        from onnx import numpy_helper

        for tensor in model.graph.initializer:
            names[tensor.name] = self.constant(numpy_helper.to_array(tensor))
        versions = {opset.domain: opset.version for opset in model.opset_import}
        versions[_ML] = _ML_VERSION
        for node in model.graph.node:
            if node.op_type == "LabelEncoder":
                names[node.output[0]] = self._encode(names[node.input[0]], node)
                continue
            names |= {name: self.scope.get_unique_variable_name(name) for name in node.output}
            self.container.add_node(
                node.op_type,
                [names[name] for name in node.input],
                [names[name] for name in node.output],
                op_domain=node.domain,
                op_version=versions[node.domain],
                name=names[node.output[0]],
            )
            self.container.nodes[-1].attribute.extend(node.attribute)

    def _encode(self, column: str, node: Any) -> str:
        """A LabelEncoder in its earlier form, whose fractions are float32."""
        from onnx import TensorProto, numpy_helper

        given = {each.name: numpy_helper.to_array(each.t) for each in node.attribute}
        keys, values, default = (given[f"{part}_tensor"] for part in ("keys", "values", "default"))
        encode = partial(self.op, "LabelEncoder", op_domain=_ML, op_version=2)
        if keys.dtype == np.int64:  # the cells of derived columns, and their places
            lists = {"keys_int64s": keys.tolist(), "values_int64s": values.tolist()}
            return encode(column, default_int64=default.item(), **lists)
        if keys.dtype == object:
            options = {"keys_strings": keys.tolist()}
        elif (keys == keys.astype(np.float32)).all():
            options = {"keys_floats": keys.tolist()}
            column = self.op("Cast", column, to=TensorProto.FLOAT)
        else:
            level = keys[keys != keys.astype(np.float32)][0]
            raise ValueError(f"skl2onnx would round the level {level}. Use boskage.to_onnx.")
        codes = encode(
            column, values_floats=values.tolist(), default_float=default.item(), **options
        )
        return self.op("Cast", codes, to=TensorProto.DOUBLE)


def _convert(scope: Any, operator: Any, container: Any) -> None:
    from skl2onnx.common.data_types import guess_proto_type

    model, writer = operator.raw_operator, _Writer(scope, container)
    graph = _graph(model)
    names = _connect(writer, model, operator.inputs, graph.graph.input)
    writer.inline(graph, names)
    _declare(operator)  # which skl2onnx skips for a model within a calibration
    if not is_classifier(model):
        results = [writer.op("Flatten", names["predict"])]
    elif container.get_options(model, {"raw_scores": False})["raw_scores"] and hasattr(
        model, "decision_function"
    ):
        softmax = next(node for node in graph.graph.node if node.op_type == "Softmax")
        scores = writer.op("MatMul", names[softmax.input[0]], _score_matrix(model))
        results = [names["predict"], scores]
    else:
        results = [names["predict"], names["predict_proba"]]
    for result, output in zip(results, operator.outputs, strict=True):
        writer.op("Cast", result, output=output.full_name, to=guess_proto_type(output.type))


def _connect(writer: _Writer, model: Any, given: list[Any], needed: Any) -> dict[str, str]:
    """Make our graph's inputs from skl2onnx's, which are matrices side by side."""
    from onnx import TensorProto

    widths = [each.type.shape[1] if len(each.type.shape) > 1 else 1 for each in given]
    if len(given) == 1 and widths == [None]:
        widths = [model.n_features_in_]
    if None in widths or sum(widths) != model.n_features_in_:
        raise _refusal(model, f"it has {model.n_features_in_} columns, not inputs of {widths}")
    # skl2onnx names each input after a column of the frame, whose order may be any.
    order = list(map(str, model._schema_.names or ()))
    if sorted(order) == sorted(each.raw_name for each in given):
        given = sorted(given, key=lambda each: order.index(each.raw_name))
    matrices = [writer.op("Flatten", each.full_name) for each in given]
    if len(needed[0].type.tensor_type.shape.dim) == 2:
        doubles = [writer.op("Cast", matrix, to=TensorProto.DOUBLE) for matrix in matrices]
        return {needed[0].name: writer.op("Concat", *doubles, axis=1)}
    places = [(i, j) for i, width in enumerate(widths) for j in range(width)]
    names = {}
    for declared, (i, j) in zip(needed, places, strict=True):
        kind = declared.type.tensor_type.elem_type
        if (kind == TensorProto.STRING) != (type(given[i].type).__name__ == "StringTensorType"):
            raise _refusal(model, f"the input for column {declared.name!r} has the wrong type")
        column = writer.op("Gather", matrices[i], j, axis=1)
        names[declared.name] = writer.op("Cast", column, to=kind)
    return names


def _score_matrix(model: Any) -> np.ndarray:
    """From the inputs of the softmax to `decision_function`, as two columns if there is one."""
    ensemble = model._ensemble_
    if ensemble.link == "logistic":  # whose inputs are 0 and the score
        return np.array([[0.0, 0.0], [-1.0, 1.0]])
    total = ensemble.weights.sum() / ensemble.divisor  # of AdaBoost's votes, which it divides by
    scores = model._scores(np.eye(len(ensemble.offset)) * total) / total
    return scores if scores.ndim == 2 else np.column_stack([-scores, scores])
