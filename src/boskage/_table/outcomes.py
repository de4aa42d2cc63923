"""Times to an event, some of them censored."""

from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from .sources import unmasked
from .target import Target, to_numbers

_FORMS = "a structured array, a data frame or a dict with the columns 'event' and 'time'"


class Outcomes(NamedTuple):
    """In a `Target` they are one column: the time, with a minus sign if it is censored."""

    events: np.ndarray
    times: np.ndarray

    @classmethod
    def of(cls, target: Target) -> Outcomes:
        signed = target.values[:, 0]
        return cls(~np.signbit(signed), np.abs(signed))

    def take(self, rows: np.ndarray) -> Outcomes:
        return Outcomes(self.events[rows], self.times[rows])

    def latest_first(self) -> np.ndarray:
        """An order in which each row is at risk at all the events that follow it."""
        return np.lexsort((self.events, -self.times))

    def distinct_times(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Those of the rows that have weight, ascending, and whether each has an event."""
        times = np.unique(self.times[weights > 0])
        return times, np.isin(times, self.times[self.events & (weights > 0)])

    def require_event(self, weights: np.ndarray) -> None:
        if not weights[self.events].any():
            rows = "row that has weight" if self.events.any() else "row"
            raise ValueError(f"y has no events: every {rows} is censored.")

    def as_records(self) -> np.ndarray:
        records = np.empty(len(self.times), [("event", bool), ("time", float)])
        records["event"], records["time"] = self
        return records


def read_outcomes(y: Any, n_rows: int) -> Target:
    columns = _named_columns(y)
    event, time = _find_names(columns)
    for name in event, time:
        if columns[name].shape != (n_rows,):
            raise ValueError(
                f"y[{name!r}] has shape {columns[name].shape}, but X has {n_rows} rows."
            )
    if columns[time].dtype.kind in "bMm":
        raise ValueError(
            f"y[{time!r}] must hold numbers, such as days since the start, but has the type "
            f"{columns[time].dtype}."
        )
    events, times = (to_numbers(columns[name], f"y[{name!r}]") for name in (event, time))
    if (odd := (events != 0) & (events != 1)).any():
        raise ValueError(
            f"y[{event!r}] must be True or 1 for an event, and False or 0 if censored, but is "
            f"{events[odd.argmax()]:g} at row {odd.argmax()}."
        )
    if times.min() < 0:
        raise ValueError(f"y[{time!r}] is negative at row {times.argmin()}, but times start at 0.")
    return Target(np.copysign(times, events - 0.5)[:, None])


def _named_columns(y: Any) -> dict[Any, np.ndarray]:
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    if isinstance(y, np.ndarray) and y.dtype.names:
        y = {name: y[name] for name in y.dtype.names}
    elif isinstance(frame := nw.from_native(y, pass_through=True), nw.DataFrame):
        y = {column.name: column.to_numpy() for column in frame.iter_columns()}
    elif not isinstance(y, dict):
        raise ValueError(
            f"y must be {_FORMS}. This {type(y).__name__} has no names that tell which is which."
        )
    return {name: np.asarray(unmasked(column)) for name, column in y.items()}


def _find_names(columns: dict[Any, np.ndarray]) -> tuple[Any, Any]:
    """Two columns may have any names if only one is boolean, as scikit-survival's do."""
    if "event" in columns and "time" in columns:
        return "event", "time"
    flags = [name for name, column in columns.items() if column.dtype == bool]
    if len(columns) == 2 and len(flags) == 1:
        return flags[0], next(name for name in columns if name != flags[0])
    raise ValueError(
        f"y has the columns {list(columns)}, and it is not clear which is the event and which the "
        "time. Name them 'event' and 'time', or give two columns with only the event boolean."
    )
