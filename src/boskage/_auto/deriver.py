"""From a list of features to the tables that a member is fitted on, or to a model's columns."""

from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np

from .._boosting.rows import Rows
from .._table import Schema, Table
from .._table.derived import (
    Calendar,
    Crosses,
    Derivation,
    DerivedColumns,
    LevelStatistics,
    cell_terms,
    cells_of,
)
from .._table.fields import NUMBER
from .._table.sources import open_table
from .features import Cross, Feature, LevelStatistic, Own, TimePart
from .folds import Fold
from .level_means import LevelMeans
from .zones import clock_changes

_SAMPLED_ROWS = 10_000
_N_ADDITIVE = 2  # the first operations, for which two columns are put on one scale


class Deriver:
    """Lists of features are in `feature_order`."""

    def __init__(self, rows: Rows, means: LevelMeans) -> None:
        self.schema, self.means, self.present = rows.schema, means, np.flatnonzero(rows.weights)
        self.values, self.X = rows.table.rows(), rows.X
        self.n_levels = self.schema.n_levels
        self._levels: dict[tuple[int, int], tuple[np.ndarray, np.ndarray]] = {}

    @cached_property
    def sample(self) -> np.ndarray:
        """Evenly spaced rows, with NaN in place of infinities."""
        rows = self.values[self.present[:: len(self.present) // _SAMPLED_ROWS + 1]]
        return np.where(np.isfinite(rows), rows, np.nan).astype(np.float64)

    @cached_property
    def calendars(self) -> dict[int, Calendar]:
        """For each column of times, with all its parts."""
        calendars = {}
        for j, field in enumerate(self.schema.fields):
            if field.kind in ("datetime", "instant"):
                changes, offsets = np.empty(0), np.zeros(1)
                if field.kind == "instant":
                    changes, offsets = clock_changes(open_table(self.X).column(j))
                shifted = changes - field.origin, offsets + field.origin
                calendars[j] = Calendar(j, np.arange(3), *shifted)
        return calendars

    def tables(self, features: list[Feature], fold: Fold, seed: int) -> tuple[Schema, Table, Table]:
        """Of the train and the test rows. Only the train rows' targets are used."""
        own = [feature.column for feature in features if isinstance(feature, Own)]
        fields = [self.schema.fields[j] for j in own] + [NUMBER] * (len(features) - len(own))
        derivations = self._without_targets(features)
        statistics = [feature for feature in features if isinstance(feature, LevelStatistic)]
        parts = []
        for rows in fold:
            values = self.values[rows]
            blocks = [values if len(own) == values.shape[1] else values[:, own]]
            blocks += [derivation.compute(values) for derivation in derivations]
            parts.append(blocks)
        if statistics:
            for blocks, block in zip(parts, self._encode(statistics, fold, seed), strict=True):
                blocks.append(block)
        train, test = (Table([b[0] if len(b) == 1 else np.hstack(b)]) for b in parts)
        return Schema(None, tuple(fields)), train, test

    def learn(self, features: list[Feature]) -> DerivedColumns:
        """What computes the derived ones for new rows, from all the training rows."""
        derivations = self._without_targets(features)
        if statistics := [f for f in features if isinstance(f, LevelStatistic)]:
            derivations.append(self._level_statistics(statistics))
        return DerivedColumns(tuple(derivations))

    def _without_targets(self, features: list[Feature]) -> list[Derivation]:
        derivations: list[Derivation] = []
        times = [feature for feature in features if isinstance(feature, TimePart)]
        for column, same in groupby(times, lambda feature: feature.column):
            whole, parts = self.calendars[column], np.array([feature.part for feature in same])
            derivations.append(Calendar(column, parts, whole.changes, whole.offsets))
        if crosses := [feature for feature in features if isinstance(feature, Cross)]:
            sources = np.array([(cross.left, cross.right) for cross in crosses])
            operations = np.array([cross.operation for cross in crosses])
            spreads = self._spreads[sources]
            factors = np.where(operations < _N_ADDITIVE, spreads[:, 0] / spreads[:, 1], 1)
            derivations.append(Crosses(sources, operations, _rounded_factors(factors)))
        return derivations

    @cached_property
    def _spreads(self) -> np.ndarray:
        with np.errstate(all="ignore"):
            spreads = np.ma.masked_invalid(self.sample).std(axis=0).filled(1)
        return np.where((spreads > 1e-100) & (spreads < 1e100), spreads, 1)

    def levels(self, first: int, second: int) -> tuple[np.ndarray, np.ndarray]:
        """A key's cells that occur, and each row's position among them."""
        if (first, second) not in self._levels:
            keys = np.array([[first, second]])
            cells = cells_of(self.values, keys, cell_terms(keys, self.n_levels))[:, 0]
            self._levels[first, second] = np.unique(cells, return_inverse=True)
        return self._levels[first, second]

    def _encode(self, statistics: list[LevelStatistic], fold: Fold, seed: int) -> list[np.ndarray]:
        train, test = (np.empty((len(statistics), len(rows)), np.float32) for rows in fold)
        blocks = self.means.draw_blocks(fold.train, seed)
        for k, feature in enumerate(statistics):
            codes, column = self.levels(feature.first, feature.second)[1], feature.statistic - 1
            if feature.statistic:
                train[k] = self.means.means_of_others(codes, column, fold.train, blocks)
                test[k] = self.means.means(codes, column, fold.train)[codes[fold.test]]
            else:
                counts = self.means.counts_of_others(codes)
                train[k], test[k] = counts[fold.train], counts[fold.test]
        return [train.T, test.T]

    def _level_statistics(self, statistics: list[LevelStatistic]) -> LevelStatistics:
        pairs = [(feature.first, feature.second) for feature in statistics]
        keys, key_of = np.unique(pairs, axis=0, return_inverse=True)
        kinds, kind_of = np.unique([f.statistic for f in statistics], return_inverse=True)
        terms, cells, values = cell_terms(keys, self.n_levels), [], []
        for key, first_cell in zip(keys.tolist(), terms[:, 2], strict=True):
            occurring, codes = self.levels(*key)
            cells.append(occurring + first_cell)
            values.append(np.column_stack([self._statistic(codes, kind) for kind in kinds]))
        picks = np.column_stack([key_of, kind_of])
        table = np.concatenate(values, dtype=np.float32)
        return LevelStatistics(keys, terms, np.concatenate(cells), table, picks, kinds)

    def _statistic(self, codes: np.ndarray, kind: Any) -> np.ndarray:
        return self.means.means(codes, kind - 1, self.present) if kind else self.means.counts(codes)


def _rounded_factors(factors: np.ndarray) -> np.ndarray:
    """Columns of like spread are often in one unit, so that their plain difference has meaning."""
    return np.where((factors > 0.75) & (factors < 1.33), 1.0, factors)
