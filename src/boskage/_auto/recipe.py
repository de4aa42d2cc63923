"""The members that are tried at each effort, and how long each is boosted."""

from dataclasses import dataclass, replace

import numpy as np

from .._training.parameters import TreeParameters

PILOT_RATE = 0.3
_LEAST_RATE, _MOST_RATE = 0.03, 0.3
_SMALL_ROWS = 1000  # in fewer, leaves must be allowed to be smaller


@dataclass(frozen=True)
class Member:
    """One way of boosting."""

    name: str
    depth: int = 6
    random: bool = False  # whether thresholds are drawn, which gives smoother functions
    min_leaf: int = 10
    l2: float = 3.0
    max_features: float = 0.5
    means: bool = True  # of the target, for categories of few levels too
    n_pairs: int = 0  # of categories
    n_crosses: int = 0  # pairs of numbers
    pace: float = 1.0  # the factor on the learning rate, which shallow trees need higher
    bins: int = 255

    def parameters(self, n_rows: int, least: int, directions: list[int] | None) -> TreeParameters:
        """`least` is the fewest rows in a leaf that suit the loss."""
        min_leaf = min(self.min_leaf, self.min_leaf * n_rows // _SMALL_ROWS)
        return TreeParameters(
            splitter="random" if self.random else "best",
            max_depth=self.depth,
            min_samples_leaf=max(min_leaf, min(least, n_rows // 4), 2),
            max_features=self.max_features,
            monotonic_cst=directions,
            max_bins=self.bins,
            category_smoothing=10.0,
            l2_regularization=self.l2,
            min_child_weight=1e-3,
        )


@dataclass(frozen=True)
class Recipe:
    members: tuple[Member, ...]
    n_folds: int
    n_pilot_rounds: int  # at most
    n_rounds: int  # that the learning rate aims at; a member may take twice as many
    n_refits: int  # on all rows, shared among the members by their weights

    def learning_rate(self, member: Member, pilot_rounds: float) -> float:
        """The pilots show how far boosting has to go, as a rate times a number of rounds."""
        rate = member.pace * PILOT_RATE * pilot_rounds / self.n_rounds
        return float(np.clip(rate, _LEAST_RATE * 200 / self.n_rounds, _MOST_RATE))


PILOT = Member("pilot")
_RANDOM = Member("random", random=True, min_leaf=3, max_features=1.0, pace=1.5)
_CROSSED = replace(_RANDOM, name="crossed", depth=7, max_features=0.5, n_pairs=28, n_crosses=10)
_SHALLOW = Member("shallow", depth=4, means=False, pace=2.0)

RECIPES = {
    "fast": Recipe((_CROSSED,), 3, 40, 100, 1),
    "normal": Recipe((_CROSSED, _SHALLOW, _RANDOM), 3, 100, 200, 3),
    "best": Recipe((_CROSSED, _SHALLOW, _RANDOM), 5, 300, 600, 8),
}


def choose_recipe(effort: str, n_rows: int) -> Recipe:
    return RECIPES[effort]
