"""Columns that are computed from one or two of a table's own, and appended to it.

Each kind works on all its columns at once, so that one row costs only a few calls to NumPy.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .table import Table

PARTS = "hour", "weekday", "season"
OPERATIONS = "+", "-", "*", "/"
DAY, HOUR = 86_400.0, 3_600.0
# From 1900 to 2100, the calendar repeats every four years. One such cycle began on 1 March 1968.
CYCLE_START, CYCLE_DAYS, YEAR_DAYS = -671.0, 1461.0, 365.0
FIRST_WEEKDAY = 3.0  # 1 January 1970 was a Thursday
_TEMPORARIES = 8  # arrays as large as the result that computing it takes


@dataclass(frozen=True, eq=False)
class Calendar:
    """A time's local hour, its weekday from Monday, and its season, in days since 1 March."""

    column: int
    parts: np.ndarray  # positions in PARTS
    changes: np.ndarray  # the encoded times at which the zone's clocks change
    offsets: np.ndarray  # from encoded to local seconds: before the first change, and after each

    @property
    def sources(self) -> np.ndarray:
        return np.full((len(self.parts), 2), self.column)

    def compute(self, rows: np.ndarray) -> np.ndarray:
        seconds = rows[:, self.column].astype(np.float64)
        local = seconds + self.offsets[self.changes.searchsorted(seconds, "right")]
        days = np.floor(local / DAY)
        in_cycle = (days - CYCLE_START) % CYCLE_DAYS
        season = in_cycle - YEAR_DAYS * np.minimum(np.floor(in_cycle / YEAR_DAYS), 3)
        parts = np.array([(local - days * DAY) / HOUR, (days + FIRST_WEEKDAY) % 7, season])
        return parts[self.parts].T

    def labels(self, names: Sequence[str]) -> list[str]:
        return [f"{PARTS[part]} of {names[self.column]}" for part in self.parts]


@dataclass(frozen=True, eq=False)
class Crosses:
    """A column's sum with, difference from, product with or ratio to a multiple of another."""

    sources: np.ndarray  # [cross, 2]
    operations: np.ndarray  # positions in OPERATIONS, in rising order
    factors: np.ndarray

    @cached_property
    def spans(self) -> list[slice]:
        """The crosses of each operation."""
        ends = self.operations.searchsorted(np.arange(len(OPERATIONS) + 1)).tolist()
        return list(map(slice, ends, ends[1:], strict=False))

    def compute(self, rows: np.ndarray) -> np.ndarray:
        left = rows[:, self.sources[:, 0]].astype(np.float64, copy=False)
        with np.errstate(all="ignore"):
            right = rows[:, self.sources[:, 1]] * self.factors
            functions = np.add, np.subtract, np.multiply, np.divide
            for function, span in zip(functions, self.spans, strict=True):
                function(left[:, span], right[:, span], out=left[:, span])
        return left

    def labels(self, names: Sequence[str]) -> list[str]:
        crosses = zip(self.sources, self.operations, self.factors, strict=True)
        return [
            f"{names[a]} {OPERATIONS[k]} {'' if factor == 1 else f'{factor:.3g} * '}{names[b]}"
            for (a, b), k, factor in crosses
        ]


@dataclass(frozen=True, eq=False)
class LevelStatistics:
    """How many training rows had a level, or a pair of levels, and what their mean target was.

    A key is a category, or a pair of them. Means are taken about the overall one, so every
    statistic of a level that no training row had is 0.
    """

    keys: np.ndarray  # [key, 2]; a single category is there twice
    terms: np.ndarray  # [key, 3]: the factors on its two codes, and a constant, which give a cell
    cells: np.ndarray  # those that training rows had, in rising order
    values: np.ndarray  # [cell, statistic]
    picks: np.ndarray  # [derived column, 2]: its key and its statistic
    kinds: np.ndarray  # of each statistic: 0 for the count, or else which column of scores, from 1

    @property
    def sources(self) -> np.ndarray:
        return self.keys[self.picks[:, 0]]

    def compute(self, rows: np.ndarray) -> np.ndarray:
        cells = cells_of(rows, self.keys, self.terms)
        places = np.minimum(self.cells.searchsorted(cells), len(self.cells) - 1)
        key, statistic = self.picks.T
        return self.values[places[:, key], statistic] * (self.cells[places] == cells)[:, key]

    def labels(self, names: Sequence[str]) -> list[str]:
        return [
            f"{'mean target' if kind else 'count'} by {names[a]}"
            + ("" if a == b else f" and {names[b]}")
            for (a, b), kind in zip(self.sources, self.kinds[self.picks[:, 1]], strict=True)
        ]


def cell_terms(keys: np.ndarray, n_levels: Sequence[int]) -> np.ndarray:
    """Terms that give each key a range of cells of its own."""
    sizes = np.array(n_levels, np.int64)[keys] + 1
    is_pair = keys[:, 0] != keys[:, 1]
    pitch = np.where(is_pair, sizes[:, 1], 1)
    n_cells = sizes[:, 0] * pitch
    return np.column_stack([pitch, is_pair, n_cells.cumsum() - n_cells])


def cells_of(rows: np.ndarray, keys: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """[row, key]. Missing values and unseen levels have code 0, and the levels follow."""
    codes = np.fmax(rows[:, keys], -1).astype(np.int64) + 1
    return codes[..., 0] * terms[:, 0] + codes[..., 1] * terms[:, 1] + terms[:, 2]


Derivation = Calendar | Crosses | LevelStatistics


@dataclass(frozen=True, eq=False)
class DerivedColumns:
    derivations: tuple[Derivation, ...] = ()

    @cached_property
    def sources(self) -> np.ndarray:
        """[derived column, 2]: the columns that it is made of, or the one twice."""
        return np.concatenate([np.empty((0, 2), np.intp), *(d.sources for d in self.derivations)])

    def __len__(self) -> int:
        return len(self.sources)

    def appended_to(self, table: Table) -> Table:
        return _ExtendedTable(table.blocks, self) if self.derivations else table

    def labels(self, names: Sequence[str]) -> list[str]:
        return [label for derivation in self.derivations for label in derivation.labels(names)]

    def credit_sources(self, amounts: np.ndarray) -> np.ndarray:
        """Share each derived column's amount, along axis 1, equally between its sources."""
        if not self.derivations:
            return amounts
        n_own = amounts.shape[1] - len(self)
        own = amounts[:, :n_own].copy()
        for j, (a, b) in enumerate(self.sources.tolist(), n_own):
            own[:, a] += amounts[:, j] / 2
            own[:, b] += amounts[:, j] / 2
        return own


@dataclass(frozen=True)
class _ExtendedTable(Table):
    """For prediction. The derived columns are computed for only the rows that are asked for."""

    derived: DerivedColumns

    def rows(self) -> np.ndarray:
        rows = super().rows()
        if self.is_sparse:
            rows = rows.toarray()
        parts = [rows, *(derivation.compute(rows) for derivation in self.derived.derivations)]
        return np.ascontiguousarray(np.concatenate(parts, axis=1, dtype=np.float64))

    def dense(self, columns: Any = slice(None)) -> np.ndarray:
        return self.rows()[:, columns]

    def take(self, rows: slice | np.ndarray) -> Table:
        return _ExtendedTable(super().take(rows).blocks, self.derived)

    def chunks(self, n_cells: int, n_result_columns: int = 1) -> Iterable[Any]:
        width = sum(block.shape[1] for block in self.blocks) + len(self.derived)
        return super().chunks(n_cells // _TEMPORARIES, max(width, n_result_columns))
