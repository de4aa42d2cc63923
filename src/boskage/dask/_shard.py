"""What a worker holds during boosting: its partitions' bin codes, scores and gradients."""

import pickle
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import cloudpickle
import numpy as np
from distributed import get_worker

from .._boosting.loop import start_ensemble
from .._boosting.objective import Objective
from .._boosting.rows import Rows
from .._boosting.scores import Scores
from .._kernels.binned.given_bins import GivenBinsFeatures
from .._kernels.binned.shard_rows import ShardRows
from .._kernels.common.threads import ThreadPool
from .._kernels.objective.gradients import sum_by_leaf
from .._model import Tree
from .._table import Table
from .._training.row_sampler import RowSampler
from ._binning import BinnedPartition, Bins
from ._census import Reader, classes_of

Sizes = dict[str, float]  # of some rows' gradients; see `_kernels/binned/quantise.pxd`


@dataclass(frozen=True)
class Setup:
    """What all shards of a fit share."""

    reader: Reader
    bins: Bins
    units: tuple[float, ...]  # see `Objective.units`
    n_rows: int  # to train on, in all
    min_leaf: int
    learning_rate: float
    subsample: float
    prunes: bool


class Request(NamedTuple):
    """What a tree needs next. Nodes are named by their keys."""

    root: tuple[int, int] | None  # of a new tree: its key, and its column of scores
    to_measure: list[int]
    to_round: list[tuple[int, dict[str, float], dict[int, int]]]  # key, grid, each shard's seed
    to_split: list[tuple[int, int, bytes, int, int]]  # key, column, left bins, children's keys
    to_fill: list[int]
    leaves: dict[int, int]  # keys by number, if their moments are wanted


class Reply(NamedTuple):
    sizes: list[Sizes]
    totals: list[int]
    n_left: list[int]
    moments: np.ndarray | None


class Summary(NamedTuple):
    weight: float
    loss_constant: float
    mean_offset: Any
    # A few rows with the same best constant: one of each class, or one with the mean.
    targets: np.ndarray
    weights: np.ndarray


class Shard:
    """The rows of one partition that are trained on, or those that are held out."""

    def __init__(self, setup: Setup, number: int, rows: Rows, trains: bool) -> None:
        self.setup, self.number, self.trains = setup, number, trains
        table = GivenBinsFeatures(rows.table.columns(rows.schema.n_levels), setup.bins)
        self.kernel = ShardRows(table, setup.bins[0], setup.n_rows, setup.min_leaf)
        self.rows = replace(rows, table=Table([np.empty((len(rows.weights), 0))]))
        self.objective: Objective = setup.reader.model._objective(self.rows, ThreadPool(1))
        self.objective.adopt_units(setup.units)
        self.leaves = np.zeros(len(rows.weights), np.uint32)
        self.knows_leaves = False  # of all rows, in the tree that is to be added
        self.drawn: np.ndarray | None = None
        self.nodes: dict[int, tuple[int, int]] = {}  # start and count in the list of rows

    def summarise(self) -> Summary:
        rows, weights, model = self.rows, self.objective.weights, self.setup.reader.model
        totals = np.bincount(classes_of(rows.target), weights)
        if rows.target.classes:
            targets = np.arange(len(totals), dtype=float)[:, None]
        else:
            targets = np.array([[self.objective.mean(y) for y in rows.target.values.T]])
        constant = model._loss_constant(rows) if hasattr(model, "_loss_constant") else 0.0
        offsets = [0.0] if rows.offset is None else list(map(self.objective.mean, rows.offset))
        return Summary(totals.sum(), constant, np.array(offsets), targets, totals)

    def start(self, constant: np.ndarray) -> None:
        ensemble = replace(start_ensemble(self.objective, from_zero=True), offset=constant)
        self.scores = Scores(self.rows.table, self.objective, ensemble, self.rows.offset)

    def try_start(self, constant: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
        """The sums of the gradients and hessians at this constant."""
        if not self.trains:
            return None
        self.start(constant)
        return self.objective.sum_gradients(self.scores.raw)

    def evaluate(self) -> tuple[float, list[Sizes] | None]:
        """The mean loss and, unless rows will be drawn, the sizes of the next round's gradients."""
        loss = self.scores.evaluate(gradients=self.trains)
        return loss, self._measure_roots() if self.trains and self.setup.subsample == 1 else None

    def draw(self, seed: int) -> list[Sizes] | None:
        if not self.trains:
            return None
        sampler = RowSampler.make(self.objective.weights, self.setup.subsample, False).kernel()
        own_seed = np.random.SeedSequence([seed, self.number]).generate_state(1, np.uint64)[0]
        self.drawn = sampler.counts(own_seed)
        return self._measure_roots()

    def _measure_roots(self) -> list[Sizes]:
        sizes = []
        for column in range(len(self.objective.targets)):
            self._choose(column)
            sizes.append(self.kernel.measure(0, len(self.leaves)))
        return sizes

    def _choose(self, column: int) -> None:
        hessians = self.objective.hessians[column]
        weights = hessians if self.drawn is None else hessians * self.drawn
        self.kernel.set_gradients(weights, self.objective.targets[column])

    def grow(self, request: Request, histograms: np.ndarray) -> Reply:
        """Adds to a histogram for each node that is to be filled."""
        kernel, nodes = self.kernel, self.nodes
        if request.root:
            key, column = request.root
            self._choose(column)
            drawn = None if self.drawn is None else np.flatnonzero(self.drawn).astype(np.uint32)
            nodes.clear()
            nodes[key] = 0, kernel.list_rows(drawn)
        sizes = [kernel.measure(*nodes[key]) for key in request.to_measure]
        totals = [
            kernel.quantise(*nodes[key], grid, seeds[self.number])
            for key, grid, seeds in request.to_round
        ]
        counts = []
        for key, column, goes_left, left, right in request.to_split:
            start, n = nodes[key]
            counts.append(n_left := kernel.partition(start, n, column, goes_left))
            nodes[left], nodes[right] = (start, n_left), (start + n_left, n - n_left)
        for key, histogram in zip(request.to_fill, histograms, strict=True):
            kernel.fill(*nodes[key], histogram)
        moments = None
        if request.leaves:
            for leaf, key in request.leaves.items():
                kernel.mark(*nodes[key], leaf, self.leaves)
            moments = kernel.sum_moments(self.leaves, 2 * len(request.leaves) - 1)
            self.knows_leaves = self.drawn is None and not self.setup.prunes
        return Reply(sizes, totals, counts, moments)

    def _find_leaves(self, tree: Tree) -> np.ndarray:
        if not self.knows_leaves:
            self.kernel.find_leaves(tree, self.leaves)
            self.knows_leaves = True
        return self.leaves

    def weigh(self, tree: Tree) -> np.ndarray | None:
        """The weight of the training rows in each leaf."""
        if not self.trains:
            return None
        return sum_by_leaf(self.objective.weights, self._find_leaves(tree), tree.node_count)

    def step(self, column: int, tree: Tree) -> None:
        rate, threads = self.setup.learning_rate, self.objective.threads
        self.scores.add(column, tree, rate, threads, self._find_leaves(tree))
        self.knows_leaves = False


class Shards:
    """A Dask actor. Its messages are pickled whole, as Dask is slow to walk through their parts."""

    def __init__(self, setup: Setup, numbers: list[int], *partitions: BinnedPartition) -> None:
        self.n_bins = setup.bins[0][-1]
        self.threads = ThreadPool(get_worker().state.nthreads)
        self.shards = [
            Shard(setup, number, rows, rows is partition.train)
            for number, partition in zip(numbers, partitions, strict=True)
            for rows in partition
            if rows
        ]

    def call(self, message: bytes) -> bytes:
        """Call these methods of each shard, and return the last one's results, or any error."""
        try:
            return pickle.dumps(self._call(pickle.loads(message)), pickle.HIGHEST_PROTOCOL)
        except Exception as error:  # raised, it could not be told from a broken connection
            return cloudpickle.dumps(error)

    def _call(self, calls: list[tuple[Any, ...]]) -> tuple[dict[Any, Any], np.ndarray]:
        name, *arguments = calls[-1]
        n_fills = len(arguments[0].to_fill) if name == "grow" else 0
        histograms = np.zeros((self.threads.size, n_fills, self.n_bins), np.uint64)

        def run(index: int, thread: int) -> Any:
            shard, result = self.shards[index], None
            for name, *arguments in calls:
                if name != "grow":
                    result = getattr(shard, name)(*arguments)
                else:
                    result = shard.grow(arguments[0], histograms[thread]) if shard.trains else None
            return result

        results = zip(self.shards, self.threads.map(run, len(self.shards)), strict=True)
        found = {(s.trains, s.number): result for s, result in results if result is not None}
        return found, histograms.sum(axis=0)
