"""Axes, legends and labels, alike in every plot."""

import re
from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import AutoLocator, ScalarFormatter

from .._utils.validation import is_int
from ..explain.colours import GREY

# The user's words are neither mathtext nor TeX.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
_WORD_PARTS = re.compile(r"[^_/-]*[_/-]+|[^_/-]+")


def axes(ax: Axes | None, size: tuple[float, float] = (6.4, 4.2)) -> Axes:
    if ax is None:
        ax = plt.subplots(figsize=size, layout="constrained")[1]
        ax.spines[["top", "right"]].set_visible(False)
        ax.xaxis.set_major_formatter(GroupedDigits())
        ax.yaxis.set_major_formatter(GroupedDigits())
    elif not isinstance(ax, Axes):
        raise TypeError(f"ax must be one matplotlib Axes, or None. Got {type(ax).__name__}.")
    return ax


class GroupedDigits(ScalarFormatter):
    """Ticks such as 150,000."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return group_digits(super().__call__(x, pos))


def group_digits(words: str) -> str:
    """Only if the words are one long whole number."""
    return re.sub(r"^(\D?)(\d{5,})$", lambda found: f"{found[1]}{int(found[2]):,}", words)


class _FewTicks(AutoLocator):
    """Up to five steps, and fewer on an axis that long names have left narrow."""

    def __call__(self) -> Sequence[float]:
        assert self.axis is not None
        self.set_params(nbins=int(np.clip(self.axis.get_tick_space() // 2, 1, 5)))
        return super().__call__()


def named_rows(ax: Axes | None, names: list[str], pitch: float = 0.3, spare: float = 1) -> Axes:
    """Axes with a row for each name, from the top. Lengths are in inches."""
    labels = [wrap(name, 36, 2) for name in names]
    pitch = max(pitch, 0.4 * any("\n" in label for label in labels))
    ax = axes(ax, (7.5, max(spare + pitch * len(labels), 2)))
    ax.set_yticks(range(len(labels)), labels, **LITERAL)
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.xaxis.set_major_locator(_FewTicks())
    return ax


def largest(amounts: np.ndarray, top: int | None) -> list[int]:
    return np.argsort(-amounts, kind="stable")[:top].tolist()


def wrap(text: str, width: int, max_lines: int) -> str:
    """Break lines between words. One that is longer than a line may break after "_", "-" or "/".

    What is still too long loses its middle, as names that begin alike tend to differ at the end.
    """
    lines = [""]
    for word in re.findall(r"[^ ]+ *", text):
        for part in _WORD_PARTS.findall(word) if len(word.rstrip()) > width else [word]:
            if lines[-1] and len(lines[-1] + part.rstrip()) > width:
                lines.append("")
            lines[-1] += part
    lines[max_lines - 1 :] = ["".join(lines[max_lines - 1 :])]
    return "\n".join(_shortened(line.rstrip(), width) for line in lines if line)


def _shortened(line: str, width: int) -> str:
    half = width // 2
    return line if len(line) <= width else f"{line[:half]}\u2026{line[half + 1 - width :]}"


def name_axes(ax: Axes, x: str, y: str) -> None:
    ax.set_xlabel(wrap(x, 60, 2), **LITERAL)
    ax.set_ylabel(wrap(y, 44, 2), **LITERAL)


def side_legend(ax: Axes, handles: Sequence[Any], labels: Sequence[str], title: str = "") -> None:
    legend = ax.legend(
        handles, [" "] * len(labels), loc="upper left", bbox_to_anchor=(1, 1), frameon=False
    )
    # Set afterwards, as matplotlib drops labels that start with an underscore.
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=wrap(label, 22, 2), **LITERAL)
    if title:
        legend.set_title(wrap(title, 22, 2))
        legend.get_title().set(weight="bold", **LITERAL)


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
