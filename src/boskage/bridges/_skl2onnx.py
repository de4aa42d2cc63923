"""Converters that let skl2onnx export a pipeline with one of our models in it."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from .._estimator.base import Model
from .._loading import ESTIMATORS
from ._calibration import add_calibration

_ML, _ML_VERSION = "ai.onnx.ml", 3  # the latest that skl2onnx writes
_CALIBRATED, _MEMBER = "SklearnCalibratedClassifierCV", "BoskageCalibratedMember"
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
    from skl2onnx.common._registration import register_converter, register_shape_calculator

    for name, kind in ESTIMATORS.items():
        options = _CLASSIFIER_OPTIONS if is_classifier(kind()) else None
        update_registered_converter(kind, f"Boskage{name}", _declare, _convert, options=options)
    # skl2onnx would feed the calibrators other scores than scikit-learn has fitted them on.
    options = {key: _CLASSIFIER_OPTIONS[key] for key in ("zipmap", "output_class_labels")}
    options["nocl"] = [True, False]
    register_converter(_CALIBRATED, _convert_calibrated, True, options)
    register_shape_calculator(_CALIBRATED, _declare_calibrated, True)
    register_converter(_MEMBER, _convert_member, True)
    register_shape_calculator(_MEMBER, _declare_member, True)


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
    options = operator.scope_inst.get_options(model, {"zipmap": True})
    if options["zipmap"] is True and not options.get("raw_scores"):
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

    def finish(self, results: list[str], outputs: list[Any]) -> None:
        from skl2onnx.common.data_types import guess_proto_type

        for result, output in zip(results, outputs, strict=True):
            self.op("Cast", result, output=output.full_name, to=guess_proto_type(output.type))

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
    model, writer = operator.raw_operator, _Writer(scope, container)
    graph, names = _add_model(writer, model, operator.inputs)
    _declare(operator)  # which skl2onnx skips if another converter has given the outputs types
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
    writer.finish(results, operator.outputs)


def _holds_ours(calibrated: Any) -> bool:
    return isinstance(_steps(calibrated.calibrated_classifiers_[0].estimator)[-1], Model)


def _declare_calibrated(operator: Any) -> None:
    from skl2onnx.common.shape_calculator import calculate_linear_classifier_output_shapes as theirs

    (_declare if _holds_ours(operator.raw_operator) else theirs)(operator)


def _convert_calibrated(scope: Any, operator: Any, container: Any) -> None:
    """A `CalibratedClassifierCV`, which is left to skl2onnx unless it holds one of our models."""
    from skl2onnx._parse import _parse_sklearn
    from skl2onnx.common.data_types import DoubleTensorType
    from skl2onnx.operator_converters import calibrated_classifier_cv as theirs

    model, writer = operator.raw_operator, _Writer(scope, container)
    if not _holds_ours(model):
        theirs.convert_sklearn_calibrated_classifier_cv(scope, operator, container)
        return
    if scope.get_options(model, {"nocl": False})["nocl"]:
        raise _refusal(model, "it does not take the option 'nocl'")
    parts = []
    for member in model.calibrated_classifiers_:
        inputs = operator.inputs
        for step in _steps(member.estimator)[:-1]:
            inputs = _parse_sklearn(scope, step, inputs)
        part = scope.declare_local_operator(_MEMBER, member)
        part.inputs = inputs
        part.outputs.append(scope.declare_local_variable("calibrated", DoubleTensorType()))
        parts.append(part.outputs[0].full_name)
    shares = writer.op("Div", writer.op("Sum", *parts), float(len(parts)))
    classes = model.classes_.astype(object if isinstance(model.classes_[0], str) else np.int64)
    labels = writer.op("Gather", classes, writer.op("ArgMax", shares, axis=1, keepdims=0))
    writer.finish([labels, shares], operator.outputs)


def _declare_member(operator: Any) -> None:
    """In float64, as the log odds of a rounded probability near 1 would be far off."""
    from skl2onnx.common.data_types import DoubleTensorType

    operator.outputs[0].type = DoubleTensorType([None, len(operator.raw_operator.classes)])


def _convert_member(scope: Any, operator: Any, container: Any) -> None:
    member, writer = operator.raw_operator, _Writer(scope, container)
    _, names = _add_model(writer, _steps(member.estimator)[-1], operator.inputs)
    writer.finish([add_calibration(writer.op, member, names["predict_proba"])], operator.outputs)


def _steps(model: Any) -> list[Any]:
    """The estimators that a row passes through."""
    if isinstance(model, FrozenEstimator):
        return _steps(model.estimator)
    if isinstance(model, Pipeline):
        used = (step for _, step in model.steps if step not in (None, "passthrough"))
        return [part for step in used for part in _steps(step)]
    return [model]


def _add_model(writer: _Writer, model: Any, inputs: list[Any]) -> tuple[Any, dict[str, str]]:
    """The model's own graph, and the names that its values have been given."""
    graph = _graph(model)
    names = _connect(writer, model, inputs, graph.graph.input)
    writer.inline(graph, names)
    return graph, names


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
