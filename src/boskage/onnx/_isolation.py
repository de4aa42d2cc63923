"""An isolation forest as an ONNX graph."""

import numpy as np
import onnx

from .._training.isolation import typical_path_length
from ..isolation_forest import IsolationForest
from ._graph import ML, Graph
from ._inputs import add_inputs, all_text, input_names
from ._trees import add_ensemble

_OUTPUTS = "predict", "decision_function", "score_samples"


def isolation_graph(model: IsolationForest) -> onnx.ModelProto:
    inputs = input_names(model._schema_, _OUTPUTS)
    graph = Graph(type(model).__name__, [*inputs, *_OUTPUTS])
    table = add_inputs(graph, model._schema_, inputs)
    lengths = graph.op("Squeeze", add_ensemble(graph, table, model._ensemble_), [1])
    lengths = graph.op("Sub", lengths, _add_penalties(graph, table, inputs, model))
    ratios = graph.op(
        "Div", graph.op("Max", lengths, 0.0), -typical_path_length(model.max_samples_)
    )
    scores = graph.op("Neg", graph.op("Pow", 2.0, ratios))
    decisions = graph.op("Sub", scores, model.offset_)
    labels = graph.op("Where", graph.op("Less", decisions, 0.0), -1, 1)
    graph.output("predict", labels, np.dtype(np.int64))
    graph.output("decision_function", decisions, np.dtype(float))
    graph.output("score_samples", scores, np.dtype(float))
    return graph.model


def _add_penalties(graph: Graph, table: str, inputs: list[str], model: IsolationForest) -> str:
    """For each row, the total for its unseen values."""
    unseen = model._unseen_
    is_unseen = graph.cast(graph.op("IsNaN", table), np.float64)
    total = graph.op("ReduceSum", graph.op("Mul", is_unseen, unseen.penalties), [1], keepdims=0)
    # These columns have a penalty for new levels, but not for missing values.
    for j in np.flatnonzero(unseen.had_missing & (unseen.penalties > 0)):
        levels = model._schema_.fields[j].levels
        if not all_text(levels):
            is_missing = graph.cast(graph.op("IsNaN", inputs[j]), np.float64)
        else:
            is_missing = graph.op(
                "LabelEncoder",
                inputs[j],
                domain=ML,
                keys_tensor=np.array([""], object),
                values_tensor=np.array([float("" not in levels)]),
                default_tensor=np.zeros(1),
            )
        total = graph.op("Sub", total, graph.op("Mul", is_missing, unseen.penalties[j]))
    return total
