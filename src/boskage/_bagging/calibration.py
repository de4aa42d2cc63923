"""Conformal prediction intervals, from the quantiles of rows that a model did not see.

One number, the score, picks an interval from a nested family. A score of -a gives the a and 1 - a
quantiles. Below some tail, the `floor`, a row has too few neighbours for its quantiles to mean
much, so a positive score stretches the floor's interval instead, by that many times its own width
plus a typical one. A row's score is the least whose interval holds its target.
"""

import numpy as np

_TAILS = np.linspace(0, 1, 201) ** 2 / 2  # close together where coverage is high
_HIGHEST_FLOOR = 0.05

LEVELS = np.append(_TAILS, 1 - _TAILS[::-1])


def score_rows(
    quantiles: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float, float]:
    """The scores, ascending; the coverage that each gives; the floor; and the typical width.

    `quantiles` has a row for each target, and a column for each of `LEVELS`.
    """
    lower, upper = quantiles[:, : len(_TAILS)], quantiles[:, ::-1][:, : len(_TAILS)]
    innermost = ((lower <= y[:, None]) & (y[:, None] <= upper)).sum(axis=1) - 1
    beyond_all = np.average(innermost < 0, weights=weights)
    floor = np.searchsorted(_TAILS, min(beyond_all, _HIGHEST_FLOOR), side="right") - 1

    widths = upper[:, floor] - lower[:, floor]
    misses = np.maximum(lower[:, floor] - y, y - upper[:, floor]).clip(0)
    typical = np.median(widths) + misses.mean()
    scores = np.divide(misses, widths + typical, out=-_TAILS[innermost], where=misses > 0)

    order = np.argsort(scores, kind="stable")
    # The row to be predicted counts as one more, whose score may be above all of these.
    total = weights.sum() + np.average(weights, weights=weights)
    return scores[order], weights[order].cumsum() / total, _TAILS[floor], typical


def tail_and_stretch(
    scores: np.ndarray, coverages: np.ndarray, floor: float, coverage: float
) -> tuple[float, float]:
    """The narrowest interval of the family that gives this coverage."""
    if coverage > coverages[-1]:
        raise ValueError(
            f"coverage={coverage} is more than the {len(scores)} out-of-bag rows can vouch for, "
            f"which is {coverages[-1]:.6g}."
        )
    score = scores[np.searchsorted(coverages, coverage)]
    return max(-score, floor), max(score, 0)
