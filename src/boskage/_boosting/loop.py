"""The loop of rounds."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from .._estimator.parameters import member_seeds
from .._model import Ensemble, Tree
from .._training.row_sampler import RowSampler
from .._training.tree_learner import TreeLearner
from .._utils.threads import progress_bar
from .callbacks import Callback, Round
from .objective import Objective
from .scores import Scores
from .step import descend
from .stopping import History, Stopping
from .vector_step import descend_together


@dataclass(frozen=True)
class BoostingSettings:
    n_rounds: int  # at most, counting those that the ensemble already has
    learning_rate: float
    entropy: int  # the root of the trees' seeds
    subsample: float = 1.0
    callbacks: tuple[Callback, ...] = ()
    verbose: int = 0


def start_ensemble(
    objective: Objective, offset: np.ndarray | None = None, from_zero: bool = False
) -> Ensemble:
    """A model of no trees, which predicts the best constant."""
    if from_zero:
        start = np.zeros(len(objective.targets))
    else:
        offset = np.broadcast_to(0.0 if offset is None else offset, objective.targets.shape)
        start = objective.start(offset)
    return Ensemble((), np.empty(0), np.empty(0, np.intp), start, 1, objective.link)


def trees_per_round(ensemble: Ensemble) -> int:
    """One for each column of scores, or one in all if leaves hold vectors."""
    return len(ensemble.offset) // (ensemble.trees[0].n_outputs if ensemble.trees else 1)


def count_rounds(ensemble: Ensemble) -> int:
    return len(ensemble.trees) // trees_per_round(ensemble)


class Rounds(Protocol):
    """What `boost` needs of the rows, whether they are in this process or on a cluster."""

    n_trees: int  # in a round

    def add(self, seeds: np.ndarray) -> list[Tree]:
        """Grow a round's trees, and move all rows' scores along them."""

    def losses(self) -> tuple[float, float | None]:
        """The mean loss of the training rows, NaN if there is none, and of any held-out rows."""


class LocalRounds:
    """If the learner grows one tree a round for several columns, its leaves hold vectors."""

    def __init__(
        self,
        learner: TreeLearner,
        train: Scores,
        held_out: Scores | None,
        settings: BoostingSettings,
    ) -> None:
        self.learner, self.train, self.held_out = learner, train, held_out
        self.n_trees = learner.n_newton
        self.rate, self.sampler = settings.learning_rate, None
        if settings.subsample < 1:
            weights = train.objective.weights
            self.sampler = RowSampler.make(weights, settings.subsample, False).kernel()
        self.leaf_buffers = np.zeros((len(learner.pools), train.table.n_rows), np.uint32)

    def add(self, seeds: np.ndarray) -> list[Tree]:
        drawn = self.sampler.counts(seeds[0]) if self.sampler else None
        step = descend if self.n_trees == len(self.train.raw) else descend_together
        trees = step(self.learner, self.train, seeds, self.rate, drawn, self.leaf_buffers)
        if self.held_out:
            for column, tree in enumerate(trees):
                self.held_out.add(column, tree, self.rate, self.held_out.objective.threads)
        return trees

    def losses(self) -> tuple[float, float | None]:
        loss = self.train.evaluate()
        return loss, self.held_out.evaluate(gradients=False) if self.held_out else None


def boost(
    ensemble: Ensemble,
    rounds: Rounds,
    settings: BoostingSettings,
    stopping: Stopping,
    scorer: Callable[[Ensemble], float] | None = None,
    train_scorer: Callable[[Ensemble], float] | None = None,
) -> tuple[Ensemble, History]:
    """Add rounds to the ensemble, and return it with the figures of all the rounds that were run.

    `scorer` is given the model so far, and may read the rows' raw scores. So is `train_scorer`,
    whose figures are only recorded.
    """
    width, n_fitted, rate = rounds.n_trees, count_rounds(ensemble), settings.learning_rate
    seeds = member_seeds(settings.entropy, settings.n_rounds * width).reshape(-1, width)
    trees: list[Tree] = []
    history = History()

    def record() -> None:
        train_loss, validation_loss = rounds.losses()
        history.train_loss.append(train_loss)
        if validation_loss is not None:
            history.validation_loss.append(validation_loss)
        if train_scorer:
            history.train_score.append(train_scorer(_extended(ensemble, trees, rate)))
        if scorer:
            history.score.append(scorer(_extended(ensemble, trees, rate)))
            # A constant model may have no score, such as a correlation, and is never kept.
            if np.isnan(history.score[-1]) and (trees or n_fitted):
                raise ValueError(f"scoring gave NaN after round {n_fitted + history.n_rounds}.")

    record()
    if stopping.judges and not scorer and np.isnan(history.train_loss[0]):
        raise ValueError(
            "Held-out rows need something to be judged by. Set scoring, or let the loss function "
            "return (gradients, hessians, losses)."
        )
    with progress_bar(settings.n_rounds - n_fitted, "round", settings.verbose) as progress:
        for own_seeds in seeds[n_fitted:]:
            trees += rounds.add(own_seeds)
            record()
            stops = stopping.stops(history)
            if progress or settings.callbacks:
                last = _last_round(history, n_fitted)
                if progress:
                    progress(history.n_rounds, **_shown(last))
                for callback in settings.callbacks:
                    stops |= bool(callback(last))
            if stops:
                break
    return _extended(ensemble, trees[: stopping.n_kept(history) * width], rate), history


def _extended(ensemble: Ensemble, trees: list[Tree], rate: float) -> Ensemble:
    longer = replace(ensemble, trees=(*ensemble.trees, *trees))
    return replace(
        longer,
        weights=np.append(ensemble.weights, np.full(len(trees), rate)),
        columns=np.arange(len(longer.trees)) % trees_per_round(longer),
    )


def _last_round(history: History, n_fitted: int) -> Round:
    return Round(
        n_fitted + history.n_rounds,
        history.train_loss[-1],
        history.validation_loss[-1] if history.validation_loss else None,
        history.score[-1] if history.score else None,
    )


def _shown(last: Round) -> dict[str, float]:
    figures = {"loss": last.train_loss, "held_out": last.validation_loss, "score": last.score}
    return {name: figure for name, figure in figures.items() if figure is not None}
