"""Fit binned gradient boosting on the partitions of a Dask collection."""

from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from dask.delayed import Delayed, delayed
from distributed import Client

from .._boosting.estimator import GradientBoosting
from .._boosting.loop import BoostingSettings, boost, count_rounds, start_ensemble
from .._boosting.objective import Objective, refine_start
from .._boosting.stopping import History, Stopping
from .._estimator.parameters import check_parameters
from .._kernels.binned.given_bins import export_bins
from .._kernels.common.threads import ThreadPool
from .._model import Ensemble
from .._table.table import MAX_ROWS
from .._utils.threads import count_threads
from ..gradient_boosting import GradientBoostingClassifier, GradientBoostingRegressor
from ..hist_gradient_boosting import HistGradientBoosting
from ._binning import Binner, HoldOut, bin_sample
from ._census import Reader, draw_sample, take_census
from ._growing import sent_once
from ._partitions import Partition
from ._rounds import RemoteLearner, RemoteRounds, mean_over
from ._shard import Setup, Summary
from ._survey import survey
from ._workers import Workers

_QUANTILE_LOSSES = ("absolute_error", "huber", "quantile")


def check_boosting(model: GradientBoosting) -> None:
    """Raise unless sums over each worker's rows are enough to fit this model."""
    name = type(model).__name__
    if not isinstance(model, GradientBoostingClassifier | GradientBoostingRegressor):
        raise TypeError(f"boskage.dask.fit boosts classifiers and regressors. Got {name}.")
    model._check_functions()
    check_parameters(model)
    if not model.max_bins:
        raise TypeError(f"Boosting on Dask needs max_bins, such as 255. Got {name} without it.")
    if model.loss in _QUANTILE_LOSSES:
        raise ValueError(
            f"loss={model.loss!r} needs X in memory, as each leaf takes a quantile of its rows."
        )
    if model._has_scorer:
        raise ValueError(
            f"scoring={model.scoring!r} needs X in memory. On Dask, use scoring='loss'."
        )
    if model.multi_strategy != "one_output_per_tree":
        raise ValueError(f"multi_strategy={model.multi_strategy!r} needs X in memory.")


def fit_boosting(
    client: Client,
    model: GradientBoosting,
    partitions: list[Partition],
    validation: list[Partition] | None,
) -> None:
    """The steps of `GradientBoosting._fit`, on a draft of the model."""
    if isinstance(model, HistGradientBoosting):
        model._settle_early_stopping(validation is not None)
    fit = _Fit(client, model, partitions, validation)
    earlier, settings = fit.earlier, model._settings()
    hold_out: HoldOut | bool = False
    if validation is None and model._holds_out(fit.n_rows):
        last = model.validation_rows == "last"
        hold_out = HoldOut(fit.census.counts, model.validation_fraction, last, model._entropy_)
    has_held_out = bool(validation or hold_out)
    stopping = model._stopping(fit.census.sample if has_held_out else None, earlier is None)
    ensemble, history = fit.boost(settings, stopping, hold_out, True)
    if model.refit and has_held_out:
        settings = replace(settings, n_rounds=count_rounds(ensemble), callbacks=())
        ensemble, again = fit.boost(settings, None, False, False)
        history = replace(history, train_loss=again.train_loss)
    if earlier and len(ensemble.trees) == len(earlier.trees):
        model._warn_of_no_new_round()
    model._keep(ensemble, history)


class _Fit:
    """The columns, classes and bins of a collection, and rounds of boosting on it."""

    def __init__(
        self,
        client: Client,
        model: GradientBoosting,
        partitions: list[Partition],
        validation: list[Partition] | None,
    ) -> None:
        self.client, self.model = client, model
        found = survey(client, partitions, model.categorical_features, model)
        model._begin_fit(found.X, found.y, None, partitions[0].offset)
        self.earlier, self.n_rows = model._earlier_rounds(), sum(found.sizes)
        if self.n_rows > MAX_ROWS:
            raise ValueError(f"X has {self.n_rows:,} rows, and the limit is {MAX_ROWS:,}.")
        positions = draw_sample(found.sizes, found.n_values)
        self.census = take_census(client, model, partitions, "", positions)
        self.sources = [("", partitions, self.census)]
        if validation:
            self.sources.append(
                ("_val", validation, take_census(client, model, validation, "_val"))
            )
        sample, self.reader = self.census.sample, Reader(model)
        self.table = bin_sample(self.census, model.max_bins or 0, count_threads(model.n_jobs))
        self.bins = export_bins(self.table)
        self.objective: Objective = self.reader.model._objective(sample, ThreadPool(1))

    def _workers(self, settings: BoostingSettings, hold_out: HoldOut | bool, val: bool) -> Workers:
        """`val` is whether any X_val is held out, or else trained on."""
        tasks, sizes, n_rows = {}, {}, 0
        for suffix, partitions, census in self.sources:
            held = val if suffix else hold_out
            is_sparse, weights = self.census.sample.table.is_sparse, census.class_weights
            binner = sent_once(
                Binner(self.reader, self.bins, is_sparse, self.earlier, weights, suffix, held)
            )
            for number in np.flatnonzero(census.counts.any(axis=1)).tolist():
                place = number + len(self.census.counts) * bool(suffix)
                tasks[place] = binner, number, *partitions[number]
                sizes[place] = int(census.counts[number].sum())
            if held is not True:
                n_rows += held.n_training_rows if held else int(census.counts.sum())

        def partition(place: int) -> Delayed:
            return delayed(Binner.bin)(*tasks[place])

        parameters = self.model._tree_parameters()
        min_leaf = parameters.kernel_settings(n_rows, 1)["min_leaf"]
        setup = Setup(
            *(self.reader, self.bins, self.objective.units(), n_rows, min_leaf),
            *(settings.learning_rate, settings.subsample, parameters.ccp_alpha > 0),
        )
        return Workers(self.client, setup, partition, sizes)

    def boost(
        self,
        settings: BoostingSettings,
        stopping: Stopping | None,
        hold_out: HoldOut | bool,
        val: bool,
    ) -> tuple[Ensemble, History]:
        model, earlier, objective = self.model, self.earlier, self.objective
        ensemble = earlier or start_ensemble(objective, from_zero=True)
        model._count_trees_per_round(ensemble, objective)
        with self.client.as_current(), closing(self._workers(settings, hold_out, val)) as workers:
            summaries = workers.retrying(workers.ask, "summarise")
            summarised = self._summarised(summaries.train)
            summarised.check_targets(training=True)
            offset = mean_over(summaries.train, [s.mean_offset for s in summaries.train.values()])
            if not earlier and model.init != "zero":
                ensemble = replace(ensemble, offset=self._start(workers, summarised, offset))
            if not earlier and model._offset_column_ is not None:
                model._offset_mean_ = float(offset[0])
            workers.tell("start", np.zeros_like(ensemble.offset) if earlier else ensemble.offset)
            learner = RemoteLearner(
                model._tree_parameters(), self.census.sample, self.table, workers
            )
            rounds = RemoteRounds(learner, objective, summaries, self._is_weighted())
            ensemble, history = boost(ensemble, rounds, settings, stopping or Stopping())
        if stopping and isinstance(model, HistGradientBoosting):
            for parts, losses, scores in (
                (summaries.train, history.train_loss, history.train_score),
                (summaries.held_out, history.validation_loss, history.score),
            ):
                if parts:
                    constant = mean_over(parts, [part.loss_constant for part in parts.values()])
                    scores.extend(model._as_scores(losses, constant))
        return ensemble, history

    def _is_weighted(self) -> bool:
        return any(
            partitions[0].sample_weight is not None or (census.class_weights != 1).any()
            for _, partitions, census in self.sources
        )

    def _summarised(self, summaries: dict[int, Summary]) -> Objective:
        """The objective of a few rows that stand for all."""
        sample = self.census.sample
        values = np.concatenate([part.targets for part in summaries.values()])
        weights = np.concatenate([part.weights for part in summaries.values()])
        rows = replace(sample, target=replace(sample.target, values=values), weights=weights)
        return self.reader.model._objective(rows, ThreadPool(1))

    def _start(self, workers: Workers, summarised: Objective, mean_offset: Any) -> np.ndarray:
        """The best constant. With offsets or the user's own loss, that takes all the rows."""
        model, start = self.model, np.zeros(len(summarised.targets))
        if not callable(model.loss):
            start = start_ensemble(summarised).offset
            if not model._needs_offset_ and model._offset_column_ is None:
                return start

        def sum_gradients(constant: np.ndarray) -> np.ndarray:
            return np.sum(list(workers.ask("try_start", constant).train.values()), axis=0)

        return refine_start(partial(workers.retrying, sum_gradients), start - mean_offset)
