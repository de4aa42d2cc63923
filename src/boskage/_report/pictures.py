"""Plots of predictions against targets, and any plot as an image within the page."""

import base64
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.metrics import roc_curve

from ..explain.colours import BLUE, GREY, VERMILION
from ..explain.markup import Markup, tag
from ..plot._canvas import axes, name_axes
from .scores import binned_means

SMALL = 5, 3.6
_MAX_DOTS = 5000
# The browser draws the text, as it has fonts for more scripts. The salt makes a page repeatable.
_SETTINGS = {"svg.fonttype": "none", "svg.hashsalt": "boskage"}


@contextmanager
def page_style() -> Iterator[None]:
    """Draw for a white page whatever the user's theme, and show or leave open no figure."""
    before = set(plt.get_fignums())
    with plt.style.context(["default", _SETTINGS]), plt.ioff(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        try:
            yield
        finally:
            for number in set(plt.get_fignums()) - before:
                plt.close(number)


def figure(ax: Axes, caption: str, shows_caption: bool = True) -> Markup:
    drawing, file = cast(Figure, ax.figure), io.BytesIO()
    # A tight box takes in a label that long names have pushed past the edge.
    options: dict[str, Any] = {"bbox_inches": "tight", "metadata": {"Date": None, "Creator": None}}
    drawing.savefig(file, format="svg", dpi=150, **options)
    plt.close(drawing)
    source = "data:image/svg+xml;base64," + base64.b64encode(file.getvalue()).decode()
    below = [tag("figcaption", caption)] if shows_caption else []
    return tag("figure", tag("img", src=source, alt=caption), *below)


def calibration(predicted: np.ndarray, hits: np.ndarray, weights: np.ndarray, what: str) -> Axes:
    ax = _unit_square()
    xs, ys, errors = binned_means(predicted, hits, weights)
    ax.errorbar(xs, ys, 2 * errors, color=BLUE, marker="o", markersize=4, elinewidth=1)
    # A rare class would fill only a corner.
    end = min(1.15 * max(xs.max(), ys.max()) or 1, 1)
    ax.set(xlim=(-0.02 * end, 1.02 * end), ylim=(-0.02 * end, 1.02 * end))
    name_axes(ax, f"predicted probability of {what}", "observed share")
    return ax


def roc(predicted: np.ndarray, hits: np.ndarray, weights: np.ndarray) -> Axes:
    ax = _unit_square()
    ax.plot(*roc_curve(hits, predicted, sample_weight=weights)[:2], color=BLUE)
    name_axes(ax, "false positive rate", "true positive rate")
    return ax


def targets(predicted: np.ndarray, y: np.ndarray) -> Axes:
    ax = _scatter(predicted, y)
    ax.axline((predicted[0], predicted[0]), slope=1, color=GREY, linewidth=1)
    name_axes(ax, "prediction", "target")
    return ax


def residuals(predicted: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Axes:
    ax = _scatter(predicted, y - predicted)
    ax.axhline(0, color=GREY, linewidth=1)
    xs, ys, _ = binned_means(predicted, y - predicted, weights)
    ax.plot(xs, ys, color=VERMILION, marker="o", markersize=4)
    name_axes(ax, "prediction", "target minus prediction")
    return ax


def _unit_square() -> Axes:
    ax = axes(None, SMALL)
    ax.plot([0, 1], [0, 1], color=GREY, linewidth=1, linestyle="--")
    return ax


def _scatter(xs: np.ndarray, ys: np.ndarray) -> Axes:
    ax, rows = axes(None, SMALL), sample(len(xs), _MAX_DOTS)
    ax.scatter(xs[rows], ys[rows], 10, BLUE, alpha=0.4, linewidths=0, rasterized=len(rows) > 500)
    ax.locator_params(axis="x", nbins=5)
    return ax


def sample(n_rows: int, size: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).choice(n_rows, min(size, n_rows), replace=False))
