"""Axes, legends and labels, alike in every plot."""

import textwrap
from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes

from .._utils.validation import is_int
from ..explain.colours import GREY

INK = "#222222"
# The user's words are neither mathtext nor TeX.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}


def axes(ax: Axes | None, size: tuple[float, float] = (6.4, 4.2)) -> Axes:
    if ax is None:
        ax = plt.subplots(figsize=size, layout="constrained")[1]
        ax.spines[["top", "right"]].set_visible(False)
    elif not isinstance(ax, Axes):
        raise TypeError(f"ax must be one matplotlib Axes, or None. Got {type(ax).__name__}.")
    return ax


def wrap(text: str, width: int, max_lines: int) -> str:
    """Too long a text loses its middle, as names that begin alike tend to differ at the end."""
    lines = textwrap.wrap(text, width, break_on_hyphens=False)
    if len(lines) > max_lines:
        start = text[: width // 2] if max_lines == 1 else ""
        lines[max_lines - 1 :] = [f"{start}\u2026{text[len(start) + 1 - width :]}"]
    return "\n".join(lines)


def name_axes(ax: Axes, x: str, y: str) -> None:
    ax.set_xlabel(wrap(x, 60, 2), **LITERAL)
    ax.set_ylabel(wrap(y, 44, 2), **LITERAL)


def side_legend(ax: Axes, handles: Sequence[Any], labels: Sequence[str]) -> None:
    legend = ax.legend(
        handles, [" "] * len(labels), loc="upper left", bbox_to_anchor=(1, 1), frameon=False
    )
    # Set afterwards, as matplotlib drops labels that start with an underscore.
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=wrap(label, 22, 2), **LITERAL)


def class_key(names: Sequence[str], colours: Sequence[str]) -> dict[str, str]:
    """The name that each colour stands for."""
    key = {colour: name for name, colour in zip(names, colours, strict=True) if colour != GREY}
    greys = [name for name, colour in zip(names, colours, strict=True) if colour == GREY]
    if greys:
        key[GREY] = greys[0] if len(greys) == 1 else f"{len(greys):,} other classes"
    return key


def check_output(output: Any, n_outputs: int) -> None:
    if not (is_int(output) and 0 <= output < n_outputs):
        raise ValueError(f"output must be an int from 0 to {n_outputs - 1}. Got {output!r}.")
