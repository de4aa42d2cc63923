"""From a member's fits on the folds to its fit on all rows."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from .features import Feature, is_pair
from .fitter import Fit, Task
from .folds import Fold
from .recipe import Recipe

_MORE_ROUNDS = 1.1  # n times the rows go n to this power times as far
_MOST_GROWTH = 3  # in rows, beyond which a fold says no more of how far to go
_MOST_PAIRS = 16  # of the features that are derived from two columns


def refit_task(fits: list[Fit], features: list[Feature], whole: Fold, recipe: Recipe) -> Task:
    sizes = np.array([len(fit.task.fold.train) for fit in fits])
    growth = np.minimum(len(whole.train) / sizes, _MOST_GROWTH)
    rounds = [fit.n_rounds for fit in fits] * growth**_MORE_ROUNDS
    n_long_steps = float(np.average(rounds, weights=sizes**2))
    task, n_rounds = fits[0].task, recipe.refit_rounds(n_long_steps)
    return replace(
        task,
        features=_without_weak_pairs(features, fits),
        fold=whole,
        learning_rate=task.learning_rate * n_long_steps / n_rounds,
        n_rounds=n_rounds,
    )


def plan_refits(
    members: list[tuple[Task, list[Fit]]], counts: list[int], seconds: float, n_at_once: int
) -> list[list[Task]]:
    """Each member's refits, from its task and its fits on the folds, so that all end in time.

    First there are fewer refits, and then they go as far in longer steps. A member gets none if
    its steps would be longer than on the folds.
    """
    costs = [_estimate_seconds(task, fits) for task, fits in members]
    needs = np.array([setup + rounds for setup, rounds in costs])
    fraction = min(seconds * n_at_once / (needs @ counts), 1)
    counts = [max(int(fraction * count), 1) for count in counts]
    allowed = np.minimum(needs * seconds * n_at_once / (needs @ counts), seconds)
    plans = []
    for (task, fits), (setup, rounds), own, count in zip(
        members, costs, allowed, counts, strict=True
    ):
        n_rounds = int(task.n_rounds * min((own - setup) / rounds, 1))
        if n_rounds < task.n_rounds:
            distance = task.learning_rate * task.n_rounds
            if n_rounds * fits[0].task.learning_rate < distance:
                count = 0
            task = replace(task, n_rounds=n_rounds, learning_rate=distance / max(n_rounds, 1))
        plans.append([task] * count)
    return plans


def _estimate_seconds(task: Task, fits: list[Fit]) -> tuple[float, float]:
    """Before the first round, and for all the rounds. Both grow with the rows."""
    growth = len(task.fold.train) / sum(len(fit.task.fold.train) for fit in fits)
    setup, each = np.sum([(fit.setup_seconds, fit.round_seconds) for fit in fits], axis=0)
    return growth * setup, max(growth * each * task.n_rounds, 1e-9)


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
