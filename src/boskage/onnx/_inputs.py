"""A schema as the inputs of an ONNX graph, and the operators that encode them."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._table import Field, Schema
from ._graph import ML, Graph

_MICROS = 10**6
_TIMES = {
    "datetime": "microseconds since 1970",
    "instant": "microseconds since 1970, in UTC",
    "duration": "microseconds",
    "time": "microseconds since midnight",
}


def _is_matrix(schema: Schema) -> bool:
    return all(field.kind in ("number", "empty") for field in schema.fields)


def input_names(schema: Schema, outputs: Sequence[str]) -> list[str]:
    if _is_matrix(schema):
        return ["X"]
    names = list(map(str, schema.names or (f"x{j}" for j in range(len(schema.fields)))))
    uses = Counter([*names, *outputs, ""])
    for j, name in enumerate(names):
        if uses[name] > 1:
            raise _refusal(schema, j, "its name is empty, or is that of another input or output")
    return names


def add_inputs(graph: Graph, schema: Schema, names: list[str]) -> str:
    """Return the table that the trees read: float64, with NaN for what is missing or unseen."""
    for j, field in enumerate(schema.fields):
        if field.origin:
            unit = "integers beyond 2**53" if field.kind == "number" else "nanoseconds"
            raise _refusal(schema, j, f"it has {unit}")
        if field.levels and not (all_text(field.levels) or _all_doubles(field.levels)):
            raise _refusal(schema, j, "its levels are neither all text nor all float64 numbers")
    if _is_matrix(schema):
        order = ", ".join(map(schema.label, range(len(schema.fields)))) if schema.names else ""
        return _blank(
            graph, graph.input("X", np.float64, len(schema.fields), meaning=order), schema
        )
    columns = [
        graph.op("Unsqueeze", _add_column(graph, name, field), [1])
        for name, field in zip(names, schema.fields, strict=True)
    ]
    return _blank(graph, graph.op("Concat", *columns, axis=1), schema)


def _blank(graph: Graph, table: str, schema: Schema) -> str:
    """Put NaN for the numbers that count as missing."""
    if not any(field.missing_range for field in schema.fields):
        return table
    low, high = np.array([field.missing_range or (np.inf, -np.inf) for field in schema.fields]).T
    ends = graph.op("GreaterOrEqual", table, low), graph.op("LessOrEqual", table, high)
    return graph.op("Where", graph.op("And", *ends), np.nan, table)


def _refusal(schema: Schema, column: int, reason: str) -> ValueError:
    return ValueError(f"Column {schema.label(column)} cannot be exported to ONNX: {reason}.")


def all_text(labels: Sequence[Any]) -> bool:
    return all(isinstance(label, str) for label in labels)


def _all_doubles(labels: Sequence[Any]) -> bool:
    integers = [label for label in labels if not isinstance(label, float | np.floating)]
    return all(_is_integer(n) and abs(int(n)) <= 2**53 for n in integers)


def _is_integer(label: Any) -> bool:
    return isinstance(label, int | np.integer | np.bool_) and not isinstance(label, np.timedelta64)


def _add_column(graph: Graph, name: str, field: Field) -> str:
    if field.kind in _TIMES:
        return _seconds(graph, graph.input(name, np.int64, meaning=_TIMES[field.kind]))
    if not field.levels:
        return graph.input(name, np.float64)
    dtype = object if all_text(field.levels) else np.float64
    return graph.op(
        "LabelEncoder",
        graph.input(name, dtype),
        domain=ML,
        keys_tensor=np.array(field.levels, dtype),
        values_tensor=np.arange(len(field.levels), dtype=np.float64),
        default_tensor=np.array([np.nan]),
    )


def _seconds(graph: Graph, ticks: str) -> str:
    """By the steps of `Field.encode`, so as to round as it does. The least int64 is NaT."""
    missing = graph.op("Equal", ticks, np.iinfo(np.int64).min)
    ticks = graph.op("Where", missing, 0, ticks)
    rest = graph.op("Mod", ticks, _MICROS)
    whole = graph.cast(graph.op("Div", graph.op("Sub", ticks, rest), _MICROS), np.float64)
    part = graph.op("Div", graph.cast(rest, np.float64), float(_MICROS))
    return graph.op("Where", missing, np.nan, graph.op("Add", whole, part))
