"""Derived columns as ONNX operators, by the steps of their `compute`, to round as it does."""

import numpy as np

from .._table import derived as d
from ._graph import ML, Graph


def add_derived(graph: Graph, table: str, derived: d.DerivedColumns) -> str:
    """Return the table with the derived columns after its own."""
    parts = []
    for each in derived.derivations:
        if isinstance(each, d.Calendar):
            parts.append(_calendar(graph, table, each))
        elif isinstance(each, d.Crosses):
            parts += _crosses(graph, table, each)
        else:
            parts.append(_level_statistics(graph, table, each))
    return graph.op("Concat", table, *parts, axis=1) if parts else table


def _calendar(graph: Graph, table: str, calendar: d.Calendar) -> str:
    def whole(value: str, period: float) -> str:
        return graph.op("Floor", graph.op("Div", value, period))

    def rest(value: str, period: float) -> str:
        return graph.op("Sub", value, graph.op("Mul", whole(value, period), period))

    seconds = graph.op("Gather", table, [calendar.column], axis=1)
    passed = graph.op("GreaterOrEqual", seconds, np.append(calendar.changes, np.nan))
    n_passed = graph.op("ReduceSum", graph.cast(passed, np.int64), [1])
    local = graph.op("Add", seconds, graph.op("Gather", calendar.offsets, n_passed))
    days = whole(local, d.DAY)
    in_cycle = rest(graph.op("Sub", days, d.CYCLE_START), d.CYCLE_DAYS)
    years = graph.op("Min", whole(in_cycle, d.YEAR_DAYS), 3.0)
    parts = (
        graph.op("Div", rest(local, d.DAY), d.HOUR),
        rest(graph.op("Add", days, d.FIRST_WEEKDAY), 7.0),
        graph.op("Sub", in_cycle, graph.op("Mul", years, d.YEAR_DAYS)),
    )
    return graph.op("Concat", *(parts[part] for part in calendar.parts), axis=1)


def _crosses(graph: Graph, table: str, crosses: d.Crosses) -> list[str]:
    parts = []
    for operator, span in zip(("Add", "Sub", "Mul", "Div"), crosses.spans, strict=True):
        if len(sources := crosses.sources[span]):
            left, right = (graph.op("Gather", table, columns, axis=1) for columns in sources.T)
            parts.append(graph.op(operator, left, graph.op("Mul", right, crosses.factors[span])))
    return parts


def _level_statistics(graph: Graph, table: str, statistics: d.LevelStatistics) -> str:
    terms = []
    for columns, factors in zip(statistics.keys.T, statistics.terms.T, strict=False):
        codes = graph.op("Gather", table, columns, axis=1)
        codes = graph.op("Where", graph.op("IsNaN", codes), 0.0, graph.op("Add", codes, 1.0))
        terms.append(graph.op("Mul", graph.cast(codes, np.int64), factors))
    n_cells, n_statistics = statistics.values.shape
    starts = graph.op(
        "LabelEncoder",
        graph.op("Add", graph.op("Add", *terms), statistics.terms[:, 2]),
        domain=ML,
        keys_tensor=statistics.cells,
        values_tensor=np.arange(n_cells) * n_statistics,
        default_tensor=np.array([n_cells * n_statistics]),
    )
    key, statistic = statistics.picks.T
    places = graph.op("Add", graph.op("Gather", starts, key, axis=1), statistic)
    values = np.append(statistics.values, np.zeros(n_statistics, np.float32))
    return graph.cast(graph.op("Gather", values, places), np.float64)
