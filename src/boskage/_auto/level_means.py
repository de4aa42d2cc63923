"""Counts and mean targets of levels, such that no row's own target or group is in its figures."""

from dataclasses import dataclass

import numpy as np

_N_BLOCKS, _N_BLOCKS_IN_TIME = 5, 20
_PRIOR_ROWS = 5.0  # a mean is shrunk as if the level had so many more average rows
_MOST_COLUMNS = 8  # of scores, whose means are taken


@dataclass(frozen=True)
class LevelMeans:
    """A target is a row's Newton step from the best constant, which suits any loss and offset."""

    steps: np.ndarray  # [column, row], in standard deviations
    hessians: np.ndarray  # [column, row], 1 for an average row
    groups: np.ndarray | None
    in_time_order: bool

    @classmethod
    def of(
        cls, steps: np.ndarray, hessians: np.ndarray, groups: np.ndarray | None, in_order: bool
    ) -> LevelMeans:
        heaviest = np.sort(np.argsort(-hessians.sum(axis=1), kind="stable")[:_MOST_COLUMNS])
        steps, hessians = steps[heaviest], hessians[heaviest]
        hessians /= hessians.mean(axis=1, keepdims=True, where=hessians > 0)
        spread = np.sqrt((hessians * steps**2).mean(axis=1, keepdims=True))
        return cls(steps / np.where(spread, spread, 1), hessians, groups, in_order)

    def counts(self, codes: np.ndarray) -> np.ndarray:
        """For each level."""
        return np.bincount(codes, self.hessians[0] > 0)

    def counts_of_others(self, codes: np.ndarray) -> np.ndarray:
        """For each row, those of its level outside its group, as a new row would find them."""
        if self.groups is None:
            return self.counts(codes)[codes] - 1
        own = _pair_codes(codes, self.groups)
        return self.counts(codes)[codes] - self.counts(own)[own]

    def means(self, codes: np.ndarray, column: int, rows: np.ndarray) -> np.ndarray:
        """For each level, over these rows."""
        sums = self._sums(codes[rows], codes.max() + 1, column, rows)
        return sums[0] / (sums[1] + _PRIOR_ROWS)

    def draw_blocks(self, rows: np.ndarray, seed: int) -> np.ndarray:
        """Divide these rows into blocks, which follow time, or else keep groups whole."""
        units = np.arange(len(rows))
        if self.in_time_order:
            return units * _N_BLOCKS_IN_TIME // len(rows)
        if self.groups is not None:
            units = np.unique(self.groups[rows], return_inverse=True)[1]
        return np.random.default_rng(seed).permutation(units.max() + 1)[units] % _N_BLOCKS

    def means_of_others(
        self, codes: np.ndarray, column: int, rows: np.ndarray, blocks: np.ndarray
    ) -> np.ndarray:
        """For each of these rows, over the other blocks or, in time order, the earlier ones."""
        sums = self._sums_of_others(codes[rows], column, rows, blocks)
        if self.in_time_order and self.groups is not None:  # a group may span blocks
            own = _pair_codes(codes[rows], self.groups[rows])
            sums -= self._sums_of_others(own, column, rows, blocks)
        return sums[0] / (sums[1] + _PRIOR_ROWS)

    def _sums_of_others(
        self, codes: np.ndarray, column: int, rows: np.ndarray, blocks: np.ndarray
    ) -> np.ndarray:
        n_levels, n_blocks = codes.max() + 1, blocks.max() + 1
        cells = blocks * n_levels + codes
        sums = self._sums(cells, n_blocks * n_levels, column, rows).reshape(2, n_blocks, n_levels)
        seen = sums.cumsum(axis=1) if self.in_time_order else sums.sum(axis=1, keepdims=True)
        return (seen - sums).reshape(2, -1)[:, cells]

    def _sums(self, cells: np.ndarray, n_cells: int, column: int, rows: np.ndarray) -> np.ndarray:
        hessians, steps = self.hessians[column, rows], self.steps[column, rows]
        gradients = hessians * (steps - np.average(steps, weights=hessians))
        return np.array([np.bincount(cells, terms, n_cells) for terms in (gradients, hessians)])


def _pair_codes(codes: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Number the pairs of a level and a group that occur."""
    return np.unique(codes * (groups.max() + 1) + groups, return_inverse=True)[1]
