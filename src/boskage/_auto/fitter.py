"""One member, boosted on the rows of one fold."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .._boosting.loop import BoostingSettings, LocalRounds, boost, count_rounds, start_ensemble
from .._boosting.objective import Objective
from .._boosting.rows import Rows
from .._boosting.scores import Scores
from .._boosting.stopping import History, KeepBest, Stopping
from .._kernels.common.threads import ThreadPool
from .._model import Ensemble
from .._table import Schema, Table, Target
from .._training.tree_learner import TreeLearner
from .deriver import Deriver
from .features import Feature, Own
from .folds import Fold
from .recipe import Member
from .schedule import Allowance

MakeObjective = Callable[[Rows, ThreadPool], Objective]

_TOLERANCE = 1e-4


@dataclass(frozen=True)
class Task:
    member: Member
    features: list[Feature]
    fold: Fold  # without test rows, all the rounds are kept
    learning_rate: float
    n_rounds: int
    patience: int
    seed: int


@dataclass(frozen=True)
class Fit:
    task: Task
    ensemble: Ensemble  # whose trees read the task's features
    test_scores: np.ndarray  # [column, row], without any offset
    setup_seconds: float
    round_seconds: float

    @property
    def n_rounds(self) -> int:
        return count_rounds(self.ensemble)


class _Limited(Stopping):
    """Another rule, but for a fit whose time is over."""

    def __init__(self, rule: Stopping, allowance: Allowance, n_rounds: int) -> None:
        self.rule, self.allowance, self.n_rounds = rule, allowance, n_rounds
        self.judges = rule.judges

    def stops(self, history: History) -> bool:
        is_over = self.allowance.is_over(history.n_rounds / self.n_rounds)
        return self.rule.stops(history) or is_over

    def n_kept(self, history: History) -> int:
        return self.rule.n_kept(history)


@dataclass(frozen=True)
class Fitter:
    rows: Rows
    deriver: Deriver
    make_objective: MakeObjective
    start: Ensemble  # the best constant for all rows
    directions: np.ndarray | None

    def fit(self, task: Task, allowance: Allowance) -> Fit:
        began, threads = time.monotonic(), ThreadPool(allowance.n_threads)
        schema, train_table, test_table = self.deriver.tables(task.features, task.fold, task.seed)
        train = self.part(task.fold.train, schema, train_table)
        objective = self.make_objective(train, threads)
        start = self._start(objective, train)
        held_out, rule = None, Stopping()
        if len(task.fold.test):
            test = self.part(task.fold.test, schema, test_table)
            held_out = Scores(test_table, self.make_objective(test, threads), start, test.offset)
            rule = KeepBest(task.patience, _TOLERANCE, new=True)
        directions, least = self._directions(task.features), objective.least_leaf_rows
        width = len(start.offset)
        parameters = task.member.parameters(train_table.n_rows, width, least, directions)
        learner = TreeLearner(parameters, train, threads.size, n_newton=1)
        scores = Scores(train_table, objective, start, train.offset)
        settings = BoostingSettings(task.n_rounds, task.learning_rate, task.seed)
        stopping, ready = _Limited(rule, allowance, task.n_rounds), time.monotonic()
        ensemble, history = boost(
            start, LocalRounds(learner, scores, held_out, settings), settings, stopping
        )
        seconds = ready - began, (time.monotonic() - ready) / history.n_rounds
        test_scores = np.empty((width, 0))
        if held_out:
            test_scores = ensemble.predict(test_table, threads.size, np.asarray).T
        return Fit(task, ensemble, test_scores, *seconds)

    def part(self, positions: np.ndarray, schema: Schema, table: Table) -> Rows:
        """These rows' targets, weights and offsets, with another table."""
        rows = self.rows
        target = Target(rows.target.values[positions], rows.target.classes)
        offset = None if rows.offset is None else rows.offset[:, positions]
        return Rows(schema, table, target, rows.weights[positions], offset)

    def _start(self, objective: Objective, train: Rows) -> Ensemble:
        """A fold that lacks a class, or has only zeros for a log link, would start at infinity."""
        y = train.target.values
        if train.target.classes and len(np.unique(y)) < train.target.n_classes[0]:
            return self.start
        if objective.link in ("exp", "sigmoid") and not np.ptp(y, axis=0).all():
            return self.start
        return start_ensemble(objective, train.offset)

    def _directions(self, features: list[Feature]) -> list[int] | None:
        if (directions := self.directions) is None:
            return None
        return [int(directions[f.column]) if isinstance(f, Own) else 0 for f in features]
