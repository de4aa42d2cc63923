"""Curves: of impurity against class share, and of fit against a model's size."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter
from scipy.special import entr

from .._bagging.base import Bagged
from .._estimator.boosted import Boosted
from .._model.pruning import Pruning
from ..explain.colours import GREEN, ORANGE, VERMILION
from ..explain.interface import fitted
from ..explain.measures import oob_score_name, score_name
from ..explain.reader import TreeReader
from ..explain.wording import show_count, show_number
from ..tree_cv import DecisionTreeCV
from ._canvas import axes, group_digits, name_axes
from ._theme import Theme


def impurity(*, ax: Axes | None = None) -> Axes:
    """Draw the Gini index, entropy and error of two classes against the share p of one.

    Entropy, in bits, is halved so that all three peak together.

    Parameters
    ----------
    ax : Axes, default=None
    """
    ax, p = axes(ax), np.linspace(0, 1, 401)
    blue = Theme.of(ax).blue
    bits = (entr(p) + entr(1 - p)) / np.log(2)
    ax.plot(p, bits / 2, color=ORANGE, linestyle="--", label="entropy / 2")
    ax.plot(p, 2 * p * (1 - p), color=blue, label="Gini index")
    ax.plot(p, np.minimum(p, 1 - p), color=GREEN, linestyle=":", label="error")
    ax.set(xlim=(0, 1), ylim=(0, 0.52))
    name_axes(ax, "p, the share of one class", "impurity")
    ax.legend(loc="lower center", frameon=False)
    return ax


def pruning(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw how well a tree fits as cost-complexity pruning leaves it more leaves.

    Parameters
    ----------
    model : a fitted tree
        A `DecisionTreeClassifierCV` or `DecisionTreeRegressorCV` shows its cross-validated score,
        with one standard error and its own size. Any other shows its training impurity.
    ax : Axes, default=None
    """
    reader, ax = TreeReader(model, "plot.pruning"), axes(ax)
    blue = Theme.of(ax).blue
    if isinstance(model, DecisionTreeCV):
        results = model.cv_results_
        sizes, scores = results["n_leaves"], results["mean_test_score"]
        n_folds = sum(name.startswith("split") for name in results)
        errors = results["std_test_score"] / np.sqrt(max(n_folds - 1, 1))
        ax.plot(sizes, scores, color=blue, marker=_marker(sizes), label="mean of the folds")
        band = scores - errors, scores + errors
        ax.fill_between(sizes, *band, color=blue, alpha=0.2, lw=0, label="one standard error")
        kept = f"kept: {show_count(reader.tree.n_leaves, 'leaf', 'leaves')}"
        ax.axvline(reader.tree.n_leaves, color=VERMILION, linestyle="--", label=kept)
        ax.legend(loc="best", edgecolor="none")
        name_axes(ax, "leaves", f"cross-validated {score_name(model)}")
    else:
        sizes, impurities = _pruning_path(Pruning.of(reader.tree))
        ax.plot(sizes, impurities, color=blue, marker=_marker(sizes))
        name_axes(ax, "leaves", f"training impurity ({reader.criterion})")
    if sizes.max() > 30:
        ax.set_xscale("log")
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if sizes.max() < 2000 else (1,)))
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
        ax.xaxis.set_minor_formatter(NullFormatter())
    else:
        ax.xaxis.set_major_locator(_whole_numbers())
    return ax


def _pruning_path(path: Pruning) -> tuple[np.ndarray, np.ndarray]:
    """The leaves and impurity of the whole tree, and of what each larger alpha leaves of it."""
    alphas = np.unique(path.path_alphas)
    last_steps = np.searchsorted(path.path_alphas, alphas, side="right") - 1
    return path.leaves_at(alphas), path.path_impurities[last_steps]


def _whole_numbers() -> MaxNLocator:
    return MaxNLocator(8, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1)


def _marker(points: np.ndarray) -> str:
    return "." if len(points) <= 60 else ""


def learning_curve(
    model: Any, X: Any = None, y: Any = None, sample_weight: Any = None, *, ax: Axes | None = None
) -> Axes:
    """Draw how an ensemble improves as it gains members.

    Parameters
    ----------
    model : a fitted forest, bagging or boosting model
    X, y, sample_weight : default=None
        For a forest or bagging, the training data again, for the out-of-bag score. For boosting,
        any rows to score after each round; without them, gradient boosting shows the losses that
        it recorded in training, past the last round that it kept. The best round is marked.
    ax : Axes, default=None
    """
    name = type(fitted(model, "plot.learning_curve")).__name__
    is_bagged = isinstance(model, Bagged)
    if not (is_bagged or isinstance(model, Boosted)):
        raise TypeError(
            "plot.learning_curve needs an ensemble that boskage fitted and can score member by "
            f"member, which this {name} is not."
        )
    recorded = model._report()
    if X is None and y is None and sample_weight is None and (recorded.losses or recorded.scores):
        curves, measure = recorded.scores or recorded.losses, "score" if recorded.scores else "loss"
    elif X is None or y is None:
        rows = "that it was fitted on" if is_bagged else "to score"
        raise ValueError(f"plot.learning_curve of this {name} needs the X and y {rows}.")
    elif is_bagged:
        curves = {"out-of-bag": model.oob_curve(X, y, sample_weight)}
        measure = f"out-of-bag {oob_score_name(model)}"
    else:
        curves = {"given rows": np.fromiter(model.staged_score(X, y, sample_weight), float)}
        measure = score_name(model)

    ax = axes(ax)
    marker = _marker(max(curves.values(), key=len))
    for rows, curve in curves.items():
        colour, dashes = (ORANGE, "--") if rows == "training" else (Theme.of(ax).blue, "-")
        rounds = np.arange(1, len(curve) + 1)
        ax.plot(rounds, curve, color=colour, ls=dashes, marker=marker, label=rows)
    held_out = curves.get("validation", curves.get("given rows"))
    if held_out is not None and not np.isnan(held_out).all():
        best = np.nanargmin(held_out if measure == "loss" else -held_out)
        label = f"best: {group_digits(show_number(held_out[best]))} at round {best + 1:,}"
        ax.axvline(float(best + 1), color=VERMILION, linestyle=":", label=label)
    if not is_bagged:
        ax.legend(frameon=False)
    ax.xaxis.set_major_locator(_whole_numbers())
    name_axes(ax, "members" if is_bagged else "boosting rounds", measure)
    return ax
