"""Harrell's concordance index."""

import numpy as np

from .._kernels.analysis.survival import count_concordant
from .._table.outcomes import Outcomes


class Concordance:
    """Scores any number of predictions of the same rows.

    A pair of rows is comparable if one has its event while the other is known to have had none.
    It counts by the product of its weights, and is half right if its risks are equal.
    """

    def __init__(self, outcomes: Outcomes, weights: np.ndarray) -> None:
        self.order = outcomes.latest_first()
        self.outcomes = outcomes.take(self.order)
        self.weights = weights[self.order] / (weights.max(initial=0) or 1)

    def of(self, risks: np.ndarray) -> float:
        """NaN if no pair is comparable."""
        if not len(risks):
            return np.nan
        ranks = np.unique(risks[self.order], return_inverse=True)[1].astype(np.int64)
        events, times = self.outcomes
        right, comparable = count_concordant(ranks, self.weights, times, events.view(np.uint8))
        return min(right / comparable, 1.0) if comparable else np.nan
