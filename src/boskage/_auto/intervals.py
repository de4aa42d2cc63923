"""Prediction intervals: out-of-fold errors, in units of a model of their size."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._boosting.loop import BoostingSettings, LocalRounds, boost, start_ensemble
from .._boosting.registry import Loss
from .._boosting.rows import Rows
from .._boosting.scores import Scores
from .._boosting.stopping import KeepBest
from .._kernels.common.threads import ThreadPool
from .._model import Ensemble
from .._table import Schema, Table, Target
from .._table.fields import NUMBER
from .._training.data import Data
from .._training.parameters import TreeParameters
from .._training.tree_learner import TreeLearner
from .folds import Fold, deal_folds

_MOST_ROWS, _MOST_CELLS = 10_000, 2_000_000
_N_FOLDS, _N_ROUNDS, _PATIENCE, _RATE = 2, 40, 4, 0.3
_TREES = TreeParameters(
    max_depth=3, min_samples_leaf=30, max_bins=32, category_smoothing=10.0, l2_regularization=10.0
)
_LOSS = Loss("gamma")
_LEAST_SIZE = 1e-3  # of the mean error, since the gamma loss takes no zeros
_MOST_SIZE = 10  # times the 99th percentile, or one wild target would set the size for many rows


class Calibration(NamedTuple):
    """Normalised conformal prediction (Papadopoulos, Gammerman and Vovk, 2008)."""

    spread: Ensemble  # the logarithm of an error's size, from the columns and the predictions
    errors: np.ndarray  # [output, row]: in rising order, and in units of that size
    coverages: np.ndarray  # [output, row]: the chance that a new error is no greater

    def bounds(
        self, table: Table, predicted: np.ndarray, coverage: float, n_jobs: int | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each misses half of the rest. `predicted` is [row, output], as they are."""
        most = 2 * self.coverages[:, -1].min() - 1
        if coverage > most:
            raise ValueError(
                f"coverage={coverage} is more than the {self.errors.shape[1]} out-of-fold rows can "
                f"vouch for, which is {most:.6g}. Unequal weights make them count as fewer."
            )
        sizes = self.spread.predict(_with_predictions(table, predicted), n_jobs, np.exp)
        ends = []
        for errors, chances in zip(self.errors, self.coverages, strict=True):
            low = chances.searchsorted((1 - coverage) / 2, "right") - 1
            high = chances.searchsorted((1 + coverage) / 2)
            ends.append(errors.take([low, high], mode="clip"))
        lower, upper = np.transpose(ends)
        return predicted + lower * sizes, predicted + upper * sizes


def calibrate(
    rows: Rows, judged: np.ndarray, predicted: np.ndarray, entropy: int, n_threads: int
) -> Calibration:
    """`predicted` is [judged row, output]."""
    most = min(_MOST_ROWS, max(_MOST_CELLS // len(rows.schema.fields), _MOST_ROWS // 10))
    drawn = np.sort(np.random.default_rng(entropy).permutation(len(judged))[:most])
    rows, predicted = rows.take(judged[drawn]), predicted[drawn]
    errors = rows.target.values - predicted
    ceiling = _MOST_SIZE * np.quantile(np.abs(errors), 0.99, axis=0, method="lower")
    magnitudes = np.minimum(np.abs(errors), ceiling)
    typical = magnitudes.mean(axis=0)
    typical[typical == 0] = 1
    schema = Schema(None, rows.schema.fields + (NUMBER,) * errors.shape[1])
    sizes = Target(magnitudes / typical + _LEAST_SIZE, None)
    data = Data(schema, _with_predictions(rows.table, predicted), sizes, rows.weights)
    everything = np.arange(len(drawn))
    folds = [Fold(everything, everything)]
    if len(drawn) > 1 and (rows.groups is None or rows.groups.any()):
        folds = deal_folds(_N_FOLDS, rows, everything, entropy)
    parts = [_fit_sizes(data, fold, entropy, n_threads) for fold in folds]
    for part, fold in zip(parts, folds, strict=True):
        errors[fold.test] /= typical * part.predict(data.table.take(fold.test), n_threads, np.exp)
    spread = replace(
        parts[0],
        trees=tuple(tree for part in parts for tree in part.trees),
        weights=np.concatenate([part.weights for part in parts]) / len(parts),
        columns=np.concatenate([part.columns for part in parts]),
        offset=np.mean([part.offset for part in parts], axis=0) + np.log(typical),
    )
    order = errors.T.argsort(axis=1)
    weights = rows.weights / rows.weights.max()
    new_weight = np.average(weights, weights=weights)  # of one more row, drawn by weight
    coverages = weights[order].cumsum(axis=1) / (weights.sum() + new_weight)
    return Calibration(spread, np.take_along_axis(errors.T, order, axis=1), coverages)


def _fit_sizes(data: Data, fold: Fold, entropy: int, n_threads: int) -> Ensemble:
    threads, train, test = ThreadPool(n_threads), data.take(fold.train), data.take(fold.test)
    objectives = [_LOSS.objective(part.target, part.weights, threads) for part in (train, test)]
    start = start_ensemble(objectives[0])
    scores = Scores(train.table, objectives[0], start), Scores(test.table, objectives[1], start)
    learner = TreeLearner(_TREES, train, n_threads, n_newton=len(start.offset))
    settings = BoostingSettings(_N_ROUNDS, _RATE, entropy)
    rounds = LocalRounds(learner, *scores, settings)
    return boost(start, rounds, settings, KeepBest(_PATIENCE, 1e-3, new=True))[0]


def _with_predictions(table: Table, predicted: np.ndarray) -> Table:
    if table.is_sparse:
        return Table([sparse.hstack([table.rows(), predicted], "csr").sorted_indices()])
    return Table([np.hstack([table.rows(), predicted])])
