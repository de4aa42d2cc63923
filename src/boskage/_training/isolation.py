"""Grow isolation trees, each on a few rows drawn for it."""

import functools
from dataclasses import dataclass

import numpy as np

from .._kernels.common.threads import ThreadPool
from .._kernels.data.subsampler import Subsampler
from .._kernels.finder.isolation import IsolationFinder
from .._kernels.grower.grower import grow_trees
from .._model import Tree
from .data import Data

_EXACT_STEP = 2.0**-30  # sums of multiples of this are not rounded


@dataclass(frozen=True)
class Subsamples:
    """How some trees drew their rows, which is enough to draw them again."""

    n_rows: int
    size: int
    replace: bool
    weights: np.ndarray | None  # None if all are equal
    seeds: np.ndarray

    def sampler(self) -> Subsampler:
        return Subsampler(self.n_rows, self.size, self.replace, self.weights)


@functools.lru_cache(maxsize=1)
def _path_lengths(size: int) -> np.ndarray:
    """The mean number of splits that isolate one of 0, 1, ... `size` rows.

    A tree of a single row counts one split, so that scores can be relative to it. The numbers are
    rounded so that rows which no tree can split get a score of exactly one half.
    """
    n = np.arange(3, size + 1)
    lengths = np.r_[0, size == 1, 1, 2 * (np.log(n - 1) + np.euler_gamma - (n - 1) / n)]
    return np.round(lengths / _EXACT_STEP) * _EXACT_STEP


def typical_path_length(size: int) -> float:
    return float(_path_lengths(size)[size])


def grow_isolation_trees(
    data: Data, draws: Subsamples, features: np.ndarray, threads: ThreadPool
) -> list[Tree]:
    """A tree for each seed and row of `features`. A leaf's value is its rows' path length."""
    columns = data.table.columns(data.schema.n_levels)
    max_depth = (draws.size - 1).bit_length()
    finder = IsolationFinder(
        columns, threads, draws.sampler(), max_depth, _path_lengths(draws.size)
    )
    grown = grow_trees(finder, np.zeros((1, 1)), data.weights, draws.seeds, features)
    return Tree.many(len(data.schema.fields), np.ones(1, np.intp), grown)
