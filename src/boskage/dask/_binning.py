"""Choose bins from a sample, and turn each partition into bin codes to train on or to hold out."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from dask.sizeof import sizeof
from scipy import sparse

from .._boosting.hold_out import apportion, count_kept
from .._boosting.rows import Rows
from .._kernels.binned.given_bins import find_bins
from .._kernels.binned.table import BinnedFeatures
from .._kernels.common.threads import ThreadPool
from .._model import Ensemble
from .._table import Table
from ._census import Census, Reader, classes_of, with_weights
from ._survey import stack

Bins = tuple[np.ndarray, ...]  # see `_kernels/binned/given_bins.pyx`

_BYTE_BINS = 256
_SLIGHT = 1e-9  # of a row's weight: enough for a value to get a bin, too little to move others
_GOLDEN_RATIO = (math.sqrt(5) - 1) / 2


def bin_sample(census: Census, max_bins: int, n_threads: int) -> BinnedFeatures:
    """Every column is kept, with a bin for missing values, as other rows may need both."""
    sample = census.sample
    n_columns, is_sparse = len(sample.schema.fields), sample.table.is_sparse
    drawn, blank = sample.table.rows(), np.full((1, n_columns), np.nan, np.float32)
    values = census.few_values.as_rows(n_columns, is_sparse).astype(drawn.dtype)
    rows = stack([drawn, values, sparse.csr_array(blank) if is_sparse else blank])
    columns = Table([rows]).columns(sample.schema.n_levels)
    slight = np.full(values.shape[0], _SLIGHT * sample.weights.mean())
    weights = np.concatenate([sample.weights, slight, [0.0]])
    return BinnedFeatures(columns, weights, max_bins, 0, ThreadPool(n_threads), 1)


class HoldOut:
    """Which rows are held out, from their places in the whole table.

    The rows of each class are permuted by steps of the golden ratio, and the first ones are kept.
    So the counts are those of a local fit, and no worker needs to know of other rows.
    """

    def __init__(self, counts: np.ndarray, fraction: float, last: bool, entropy: int) -> None:
        """`counts` are of rows, as [partition, class]."""
        self.last = last
        counts = counts.sum(axis=1, keepdims=True) if last else counts
        self.before, self.sizes = counts.cumsum(axis=0) - counts, counts.sum(axis=0).clip(1)
        n_rows = int(counts.sum())
        self.n_kept = apportion(count_kept(fraction, n_rows, "sample"), counts.sum(axis=0))
        self.n_training_rows = int(np.minimum(self.n_kept, counts.sum(axis=0)).sum())
        if self.n_training_rows == n_rows:
            raise ValueError(f"validation_fraction leaves no rows out of {n_rows} sample(s).")
        self.steps = np.array([_coprime_step(size) for size in self.sizes.tolist()])
        self.shifts = np.random.default_rng(entropy + 1).integers(self.sizes)

    def is_held(self, number: int, classes: np.ndarray) -> np.ndarray:
        if self.last:
            return self.before[number] + np.arange(len(classes)) >= self.n_kept
        held = np.empty(len(classes), bool)
        for k, size in enumerate(self.sizes):
            members = np.flatnonzero(classes == k)
            places = self.before[number, k] + np.arange(len(members))
            held[members] = (places * self.steps[k] + self.shifts[k]) % size >= self.n_kept[k]
        return held


def _coprime_step(size: int) -> int:
    step = round(size * _GOLDEN_RATIO)
    while math.gcd(step, size) > 1:
        step += 1
    return step


class BinnedPartition(NamedTuple):
    """The offsets of its rows include the scores of any earlier rounds."""

    train: Rows | None
    held_out: Rows | None


@sizeof.register(BinnedPartition)
def _size_of_partition(partition: BinnedPartition) -> int:
    return sum(sizeof(rows) + sizeof(rows.offset) for rows in partition if rows)


@dataclass(frozen=True)
class Binner:
    """What a partition becomes depends on its number alone, so it can be made again."""

    reader: Reader
    bins: Bins
    is_sparse: bool  # whether the bins are those of a sparse table
    earlier: Ensemble | None
    class_weights: np.ndarray
    suffix: str = ""
    hold_out: HoldOut | bool = False  # or whether all rows are held out

    def bin(self, number: int, *partition: Any) -> BinnedPartition:
        rows = self.reader.read(self.suffix, *partition)
        if rows is None:
            raise ValueError(f"Partition {number} had rows when it was first read, but has none.")
        if self.earlier:
            scores = self.earlier.predict(rows.table, 1, np.asarray).T
            rows = replace(rows, offset=scores if rows.offset is None else scores + rows.offset)
        rows = replace(rows, table=self._codes(rows.table, rows.schema.n_levels))
        rows = with_weights(rows, rows.weights * self.class_weights[classes_of(rows.target)])
        if isinstance(self.hold_out, bool):
            return BinnedPartition(None, rows) if self.hold_out else BinnedPartition(rows, None)
        held = self.hold_out.is_held(number, classes_of(rows.target))
        parts = np.flatnonzero(~held), np.flatnonzero(held)
        return BinnedPartition(
            *(replace(rows.take(part), positions=None) if len(part) else None for part in parts)
        )

    def _codes(self, table: Table, n_levels: list[int]) -> Table:
        """The table as `GivenBinsFeatures` wants it."""
        if table.is_sparse and self.is_sparse:
            return table
        if table.is_sparse:
            table = Table([table.dense()])
        codes = find_bins(table.columns(n_levels), self.bins)
        blocks = [column[:, None] for column in codes]
        for j in np.flatnonzero(np.diff(self.bins[0]) > _BYTE_BINS):
            whole = len(table.blocks) == 1
            blocks[j] = (table.blocks[0][:, [j]] if whole else table.blocks[j]).astype(np.float32)
        return Table(blocks)
