"""A fitted model as an ONNX graph."""

from typing import Any

import numpy as np
import onnx

from .._boosting.scored import Scored
from .._exporting import check_exportable
from .._model import Ensemble
from ..isolation_forest import IsolationForest
from ._derived import add_derived
from ._graph import Graph
from ._inputs import add_inputs, all_text, input_names
from ._isolation import isolation_graph
from ._trees import add_ensemble


def to_onnx(model: Any) -> onnx.ModelProto:
    """Convert a fitted model of boskage's trees to ONNX. This needs the `onnx` extra.

    If every column holds numbers, the graph has one input, "X", a float64 matrix. Otherwise each
    column is a 1-d input of its own name ("x0", "x1" and so on if it had none): float64, text, or
    for times int64 microseconds. NaN, NaT and any unknown level count as missing.
    A model fitted with `offset=` has one more input, "offset": float64, with a column for each raw
    score if there are several.

    The outputs are "predict" and, for a classifier, "predict_proba". A classifier of several
    outputs has "predict_0", "predict_proba_0" and so on. An isolation forest has "predict",
    "decision_function" and "score_samples". It tells a missing value from an unknown level, so
    give it the empty string for missing text.

    Parameters
    ----------
    model : estimator
        A tree, a forest, an automatic model, or bagging or boosting of boskage's trees.

    Returns
    -------
    graph : onnx.ModelProto
        `onnx.save` writes it to a file.

    Raises
    ------
    TypeError, ValueError
        Naming the estimator, or the column or label, that ONNX cannot express.
    """
    check_exportable(model, "ONNX", IsolationForest.predict, derives=True)
    if isinstance(model, IsolationForest):
        return isolation_graph(model)
    ensemble, schema, classes = model._ensemble_, model._schema_, model._classes_
    suffixes = [f"_{k}" for k in range(len(classes))] if len(classes or ()) > 1 else [""]
    outputs = [stem + suffix for stem in ("predict", "predict_proba") for suffix in suffixes]
    is_scored = isinstance(model, Scored)
    reserved = [*outputs, "offset"] if is_scored and model._needs_offset_ else outputs
    inputs = input_names(schema, reserved)
    labels = [_exportable_labels(known) for known in classes or ()]
    graph = Graph(type(model).__name__, [*inputs, *reserved])
    table = add_inputs(graph, schema, inputs)
    raw = add_ensemble(graph, add_derived(graph, table, model._derived_), ensemble)
    if is_scored:
        raw = _add_offset(graph, table, raw, model)
    if labels:
        _add_classes(graph, raw, ensemble.link, dict(zip(suffixes, labels, strict=True)))
    else:
        _add_numbers(graph, raw, ensemble, model.n_outputs_)
    return graph.model


def _add_offset(graph: Graph, table: str, raw: str, model: Scored) -> str:
    width = len(model._ensemble_.offset)
    if model._offset_column_ is not None:
        offset = graph.op("Gather", table, [model._offset_column_], axis=1)
    elif not model._needs_offset_:
        return raw
    elif width > 1:
        offset = graph.input("offset", np.float64, width)
    else:
        offset = graph.op("Unsqueeze", graph.input("offset", np.float64), [1])
    return graph.op("Add", raw, offset)


def _add_numbers(graph: Graph, numbers: str, ensemble: Ensemble, n_outputs: int) -> None:
    link, width = ensemble.link, len(ensemble.offset)
    if link == "exp":
        numbers = graph.op("Exp", numbers)
    elif link == "sigmoid":
        odds_against = graph.op("Exp", graph.op("Neg", numbers))
        numbers = graph.op("Div", 1.0, graph.op("Add", 1.0, odds_against))
    elif link == "sorted":
        numbers = graph.op("TopK", numbers, [width], largest=0)
    if n_outputs > 1 or link == "sorted":
        graph.output("predict", numbers, np.dtype(float), width)
    else:
        graph.output("predict", graph.op("Squeeze", numbers, [1]), np.dtype(float))


def _add_classes(graph: Graph, raw: str, link: str, labels: dict[str, np.ndarray]) -> None:
    if link == "logistic":  # which is the softmax of (0, raw)
        raw = graph.op("Pad", raw, [0, 1, 0, 0])
    end = 0
    for suffix, classes in labels.items():
        start, end = end, end + len(classes)
        scores = graph.op("Slice", raw, [start], [end], [1])
        best = graph.op("ArgMax", scores, axis=1, keepdims=0)
        shares = scores if link == "identity" else graph.op("Softmax", scores, axis=1)
        graph.output(f"predict{suffix}", graph.op("Gather", classes, best), classes.dtype)
        graph.output(f"predict_proba{suffix}", shares, np.dtype(float), len(classes))


def _exportable_labels(classes: np.ndarray) -> np.ndarray:
    if classes.dtype.kind in "biuf":
        return classes
    if all_text(classes.tolist()):
        return classes.astype(object)
    example = next(label for label in classes if not isinstance(label, str))
    raise ValueError(
        f"The class {example!r} cannot be exported to ONNX, which needs all text or all numbers."
    )
