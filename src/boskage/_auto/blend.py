"""Weights for the members, from their out-of-fold scores."""

from collections.abc import Callable

import numpy as np

_N_VOTES = 12
_PRIOR_VOTES = 2  # for each member that has any, since the folds are noisy judges
_FACTORS = np.linspace(0.05, 1.4, 28)


def blend_weights(scores: list[np.ndarray], loss: Callable[[np.ndarray], float]) -> np.ndarray:
    """Give votes one at a time to the member that lowers the loss most (Caruana and others, 2004).

    This needs no gradients, so it serves any loss. The weights add up to 1.
    """
    votes, total = np.zeros(len(scores)), np.zeros_like(scores[0])
    for n_votes in range(1, 1 + (_N_VOTES if len(scores) > 1 else 1)):
        best = int(np.argmin([loss((total + own) / n_votes) for own in scores]))
        votes[best] += 1
        total += scores[best]
    votes += _PRIOR_VOTES * (votes > 0)
    return votes / votes.sum()


def best_factor(scores: np.ndarray, loss: Callable[[np.ndarray], float]) -> float:
    """The factor that calibrates a blend: above 1 if it is too timid, and near 0 on noise."""
    return float(_FACTORS[np.argmin([loss(factor * scores) for factor in _FACTORS])])
