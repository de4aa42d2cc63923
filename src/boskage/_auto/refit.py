"""From a member's fits on the folds to its fit on all rows."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from .features import Feature, is_pair
from .fitter import Fit, Task
from .folds import Fold
from .recipe import Recipe

_MORE_ROUNDS = 1.1  # n times the rows go n to this power times as far
_MOST_PAIRS = 16  # of the features that are derived from two columns


def refit_task(fits: list[Fit], features: list[Feature], whole: Fold, recipe: Recipe) -> Task:
    sizes = np.array([len(fit.task.fold.train) for fit in fits])
    rounds = [fit.n_rounds for fit in fits] * (len(whole.train) / sizes) ** _MORE_ROUNDS
    n_long_steps = float(np.average(rounds, weights=sizes**2))
    task, n_rounds = fits[0].task, recipe.refit_rounds(n_long_steps)
    return replace(
        task,
        features=_without_weak_pairs(features, fits),
        fold=whole,
        learning_rate=task.learning_rate * n_long_steps / n_rounds,
        n_rounds=n_rounds,
    )


def _without_weak_pairs(features: list[Feature], fits: list[Fit]) -> list[Feature]:
    pairs = list(filter(is_pair, features))
    if len(pairs) <= _MOST_PAIRS:
        return features
    strengths: dict[Feature, float] = defaultdict(float)
    for fit in fits:
        shares = fit.ensemble.importances(equal_say=False)
        for feature, share in zip(fit.task.features, shares, strict=True):
            strengths[feature] += share
    weak = set(sorted(pairs, key=lambda pair: -strengths[pair])[_MOST_PAIRS:])
    return [feature for feature in features if feature not in weak]
