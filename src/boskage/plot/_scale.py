"""An axis in the terms of a column: its numbers, levels, dates or durations."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import dates
from matplotlib.axis import Axis

from .._table import Field
from ..explain.colours import GREY
from ..explain.wording import show_name
from ._canvas import LITERAL, wrap

_MAX_TICKS = 24
_BAND = 0.13  # for missing values, as a fraction of the scale
_SECONDS = {"days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1}


def levels_of(field: Field) -> tuple[Any, ...]:
    return (False, True) if field.boolean else field.levels


@dataclass(frozen=True)
class Scale:
    """One axis, on which an encoded value is drawn at `zero + value / unit`."""

    field: Field
    label: str
    ends: tuple[float, float]
    zero: float = 0
    unit: float = 1
    levels: tuple[Any, ...] = ()  # drawn at 0, 1 and so on

    @classmethod
    def of(cls, name: str, field: Field, values: np.ndarray) -> Scale:
        if levels := levels_of(field):
            return cls(field, name, (-0.5, len(levels) - 0.5), levels=levels)
        values = values if len(values) else np.zeros(1)
        room = 0.04 * (np.ptp(values) or abs(values[0]) or 1)
        ends = values.min() - room, values.max() + room
        if field.kind in ("number", "empty"):
            return cls(field, f"{name} - {field.origin}" if field.origin else name, ends)
        if field.kind in ("datetime", "instant"):
            zero = dates.date2num(np.datetime64(field.origin, "s"))
            label = f"{name} (UTC)" if field.kind == "instant" else name
            return cls(field, label, ends, zero, _SECONDS["days"])
        longest = np.abs(values + field.origin).max()
        unit = next((unit for unit in _SECONDS if longest >= 3 * _SECONDS[unit]), "seconds")
        return cls(field, f"{name} ({unit})", ends, field.origin / _SECONDS[unit], _SECONDS[unit])

    def place(self, values: Any) -> np.ndarray:
        return self.zero + np.asarray(values) / self.unit

    def mark(self, axis: Axis) -> None:
        if levels := self.levels:
            ticks = range(0, len(levels), -(len(levels) // -_MAX_TICKS))
            labels = [wrap(show_name(levels[tick]), 20, 1) for tick in ticks]
            crowded = axis.axes.xaxis is axis and len(labels) * max(map(len, labels)) > 50
            axis.set_ticks(ticks, labels, rotation=90 if crowded else 0, **LITERAL)
        elif self.field.kind in ("datetime", "instant"):
            locator = dates.AutoDateLocator(tz="UTC")
            axis.set_major_locator(locator)
            axis.set_major_formatter(dates.ConciseDateFormatter(locator, tz="UTC"))

    def lay_out(self, axis: Axis, codes: np.ndarray, jitter: float = 0) -> np.ndarray:
        """Mark the axis and place the codes: infinities at its ends, and NaN in a band beyond."""
        ax, is_x = axis.axes, axis is axis.axes.xaxis
        start, end = self.place(self.ends)
        places, missing = self.place(codes).clip(start, end), np.isnan(codes)
        width = _BAND * (end - start) * missing.any()
        set_limits = ax.set_xlim if is_x else ax.set_ylim
        self.mark(axis)
        set_limits(start, end)
        if width:
            ticks = np.asarray(axis.get_ticklocs())
            axis.set_ticks(ticks[(start <= ticks) & (ticks <= end)])
            shifts = np.random.default_rng(0).uniform(-jitter, jitter, missing.sum())
            places[missing] = end + width * (0.5 + shifts)
            band = (ax.axvspan if is_x else ax.axhspan)(end, end + width, zorder=0)
            band.set(color=GREY, alpha=0.15, linewidth=0)
            style: dict[str, Any] = {"size": "small", "textcoords": "offset points"}
            if is_x:
                style |= {"xycoords": ax.get_xaxis_transform(), "ha": "center", "va": "top"}
                ax.annotate("missing", (end + width / 2, 1), (0, 10), **style)
            else:
                style |= {"xycoords": ax.get_yaxis_transform(), "ha": "right", "va": "center"}
                ax.annotate("missing", (0, end + width / 2), (-7, 0), **style)
            set_limits(start, end + width)
        return places
