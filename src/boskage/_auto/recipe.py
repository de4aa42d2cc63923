"""The members that are tried at each effort, and how long each is boosted."""

from dataclasses import dataclass, replace

import numpy as np

from .._training.parameters import TreeParameters

PILOT_RATE = 0.3
_MOST_RATE = 0.4
_LEAST_DISTANCE = 6  # a rate times the rounds that it aims at
_SMALL_ROWS = 1000  # in fewer, leaves must be allowed to be smaller
_ROWS_PER_BIN, _LEAST_BINS = 20, 32
_MOST_LEAF_VALUES = 1 << 13  # in a tree
_LARGE_ROWS, _HUGE_ROWS = 50_000, 500_000


@dataclass(frozen=True)
class Member:
    """One way of boosting."""

    name: str
    depth: int = 6
    random: bool = False  # whether thresholds are drawn, which gives smoother functions
    min_leaf: int = 10
    l2: float = 8.0
    max_features: float = 0.5
    means: bool = True  # of the target, for categories of few levels too
    n_pairs: int = 0  # of categories
    n_crosses: int = 0  # pairs of numbers
    pace: float = 1.0  # the factor on the learning rate, which shallow trees need higher
    bins: int = 255

    def parameters(
        self, n_rows: int, width: int, least: int, directions: list[int] | None
    ) -> TreeParameters:
        """A leaf holds `width` values, and `least` is the fewest rows in it that suit the loss."""
        min_leaf = min(self.min_leaf, self.min_leaf * n_rows // _SMALL_ROWS)
        return TreeParameters(
            splitter="random" if self.random else "best",
            max_depth=min(self.depth, max((_MOST_LEAF_VALUES // width).bit_length() - 1, 4)),
            min_samples_leaf=max(min_leaf, min(least, n_rows // 4), 2),
            max_features=self.max_features,
            monotonic_cst=directions,
            max_bins=min(max(n_rows // _ROWS_PER_BIN, _LEAST_BINS), self.bins),
            category_smoothing=10.0,
            l2_regularization=self.l2,
            min_child_weight=1e-3,
        )


@dataclass(frozen=True)
class Recipe:
    """The folds only have to show how far each member should go, so they take long steps."""

    members: tuple[Member, ...]
    n_folds: int
    n_pilot_rounds: int  # at most
    n_fold_rounds: int  # that the learning rate aims at; a member may take twice as many
    n_refit_rounds: int  # in which a fit on all rows covers that distance
    n_refits: int  # shared among the members by their weights

    def learning_rate(self, member: Member, pilot_rounds: float) -> float:
        """The pilots show how far boosting has to go, as a rate times a number of rounds."""
        distance = max(member.pace * PILOT_RATE * pilot_rounds, _LEAST_DISTANCE)
        return min(distance / self.n_fold_rounds, _MOST_RATE)

    def refit_rounds(self, n_long_steps: float) -> int:
        finer = n_long_steps * self.n_refit_rounds / self.n_fold_rounds
        return round(max(n_long_steps, min(finer, self.n_refit_rounds)))


PILOT = Member("pilot", l2=3.0, bins=128)
_RANDOM = Member("random", random=True, min_leaf=3, max_features=1.0, pace=1.5)
_CROSSED = replace(_RANDOM, name="crossed", depth=7, max_features=0.5, n_pairs=28, n_crosses=10)
_DEEP = replace(_RANDOM, name="deep", depth=10, l2=12.0, pace=1.0, bins=64)
_SHALLOW = Member("shallow", depth=4, means=False, pace=1.5)
_QUICK = replace(_CROSSED, max_features=0.7, n_pairs=10, n_crosses=3, bins=64)

RECIPES = {
    "fast": Recipe((_QUICK,), 3, 20, 35, 200, 1),
    "normal": Recipe((_CROSSED, _DEEP, _RANDOM, _SHALLOW), 3, 60, 80, 250, 4),
    "best": Recipe((_CROSSED, _DEEP, _RANDOM, _SHALLOW), 5, 150, 250, 700, 12),
}


def choose_recipe(effort: str, n_rows: int) -> Recipe:
    """Averaging gains less on a large table, and half of it is enough to judge a member."""
    recipe = RECIPES[effort]
    n_halvings = (n_rows > _LARGE_ROWS) + (n_rows > _HUGE_ROWS)
    return replace(
        recipe,
        n_folds=max(recipe.n_folds - n_halvings, 2),
        n_refits=int(np.ceil(recipe.n_refits / 2**n_halvings)),
    )
