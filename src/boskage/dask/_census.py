"""Read partitions as rows to boost on: count their classes, and sample them for the bins."""

import itertools
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from dask.delayed import delayed
from distributed import Client

from .._boosting.estimator import GradientBoosting
from .._boosting.offsets import check_width
from .._boosting.rows import Rows
from .._kernels.binned.sampled_bins import sample_rows
from .._kernels.common.threads import ThreadPool
from .._table import Table, Target
from ._few_values import FewValues, pool_values
from ._growing import sent_once
from ._partitions import Partition, naming_partition, partition_weights
from ._survey import pooled, stack

_SAMPLE_VALUES = 1 << 24  # so a wide table has fewer rows sampled than in a local fit,
_FEWEST_SAMPLE_ROWS = 20_000  # down to these


class Reader:
    """A model in the middle of its fit, as workers need it: without trees or class weights."""

    def __init__(self, model: GradientBoosting) -> None:
        # A model's own pickle is either fitted or not.
        self.kind, self.attributes = type(model), dict(vars(model))
        for name in ("_ensemble_", "estimators_", "callbacks"):
            self.attributes.pop(name, None)
        self.attributes["class_weight"] = None

    @property
    def model(self) -> Any:
        model = object.__new__(self.kind)
        model._restore(self.attributes)
        return model

    def read(self, suffix: str, X: Any, y: Any, sample_weight: Any, offset: Any) -> Rows | None:
        """Those that have weight, if any do. `suffix` ends the names of the arguments."""
        model, n_rows = self.model, X.shape[0]
        if not n_rows or not partition_weights(sample_weight, n_rows).any():
            return None
        rows = model._rows(model._read_data(X, y, sample_weight), X, suffix, offset)
        objective = model._objective(rows, ThreadPool(1))
        objective.check_targets(training=False)
        if rows.offset is not None:
            check_width(rows.offset, len(objective.targets), objective.link)
        return with_weights(replace(rows, X=None), rows.weights)


def with_weights(rows: Rows, weights: np.ndarray) -> Rows:
    """Rows of no weight are dropped."""
    rows = replace(rows, weights=weights)
    return rows if weights.all() else replace(rows.take(np.flatnonzero(weights)), positions=None)


def classes_of(target: Target) -> np.ndarray:
    """Each row's class. Numbers are all of one."""
    codes = target.values[:, 0] if target.classes else np.zeros(len(target.values))
    return codes.astype(np.intp)


class Census(NamedTuple):
    counts: np.ndarray  # of rows, as [partition, class]
    class_weights: np.ndarray  # the factor for each class
    sample: Any  # Rows, with those weights
    few_values: FewValues  # of the partitions that the sample does not hold whole


def take_census(
    client: Client,
    model: GradientBoosting,
    partitions: list[Partition],
    suffix: str = "",
    positions: list[np.ndarray] | None = None,
) -> Census:
    """`positions` are the rows of each partition to sample, among those that have weight."""
    reader = sent_once(Reader(model))
    tasks = [
        delayed(_count)(reader, suffix, number, positions and positions[number], *partition)
        for number, partition in enumerate(partitions)
    ]
    values = pooled(partial(pool_values, model.max_bins or 0), [task[1] for task in tasks])
    few_values, *found = client.compute([values, *(task[0] for task in tasks)], sync=True)
    counts, totals, samples = zip(*found, strict=True)
    if not np.any(counts):
        raise ValueError(f"X{suffix} has no rows, or sample_weight{suffix} is zero for all.")
    total = np.sum(totals, axis=0)
    classes = Target(np.arange(len(total), dtype=float)[:, None], model._classes_)
    weighted = classes.class_weights(getattr(model, "class_weight", None), total)
    factors = weighted / np.where(total, total, 1)
    sample = None
    if positions:
        sample = _stacked([part for part in samples if part is not None], factors)
    return Census(np.array(counts) * (factors > 0), factors, sample, few_values)


def draw_sample(sizes: list[int], n_values: int) -> list[np.ndarray]:
    """The positions in each partition of the rows that a local fit would choose its bins on."""
    n_rows = sum(sizes)
    most = max(_SAMPLE_VALUES * n_rows // (n_values or 1), _FEWEST_SAMPLE_ROWS)
    drawn = sample_rows(n_rows, most)
    starts = [0, *itertools.accumulate(sizes[:-1])]
    parts = np.split(drawn, np.searchsorted(drawn, starts[1:]))
    return [part - start for part, start in zip(parts, starts, strict=True)]


def _count(
    reader: Reader, suffix: str, number: int, positions: np.ndarray | None, *partition: Any
) -> tuple[tuple[np.ndarray, np.ndarray, Rows | None], FewValues]:
    with naming_partition(number, suffix):
        rows = reader.read(suffix, *partition)
    n_classes = getattr(reader.model, "n_classes_", 1)
    values = FewValues(np.empty(0, np.intp), np.empty(0))
    if rows is None:
        return (np.zeros(n_classes, np.intp), np.zeros(n_classes), None), values
    if positions is not None and len(positions) < len(rows.weights):
        values = FewValues.of(rows.table, rows.schema.n_levels, reader.model.max_bins)
    codes = classes_of(rows.target)
    sample = rows.take(positions) if positions is not None and len(positions) else None
    counts, totals = (np.bincount(codes, weights, n_classes) for weights in (None, rows.weights))
    return (counts, totals, sample), values


def _stacked(parts: list[Rows], class_weights: np.ndarray) -> Rows:
    table = Table([stack([part.table.rows() for part in parts])])
    target = replace(parts[0].target, values=stack([part.target.values for part in parts]))
    weights = stack([part.weights for part in parts]) * class_weights[classes_of(target)]
    return Rows(parts[0].schema, table, target, weights)
