"""The parameters of automatic models, and a fit from the user's arguments to the blend."""

import math
import time
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np

from .._boosting.loop import start_ensemble
from .._boosting.offsets import check_width
from .._boosting.rows import Rows
from .._boosting.scored import Scored
from .._estimator.parameters import parameter, parameters, positional
from .._io.families import AUTO
from .._kernels.common.threads import ThreadPool
from .._table.target import positions_in
from .._training.parameters import TreeParameters
from .._utils.threads import count_threads, progress_bar
from .._utils.validation import BOOL, NONE, Choice, at_least, one_of, real
from ..explain.interface import FitReport
from ..explain.wording import column_names
from .candidates import Candidates
from .deriver import Deriver
from .fitter import Fitter
from .folds import is_in_time_order, make_folds
from .level_means import LevelMeans
from .merge import merge
from .recipe import RECIPES, choose_recipe
from .schedule import Schedule
from .search import Outcome, Search
from .summary import derived_table, member_table

_CELLS_AT_ONCE = 30_000_000  # in the tables of the fits that run side by side
_QUIET_SECONDS = 10
_SPLITTER = Choice(
    "a splitter or a list of (train, test) rows",
    lambda cv: not isinstance(cv, str) and (hasattr(cv, "split") or np.iterable(cv)),
)


@parameters
class Auto(Scored):
    effort: str = positional("normal")
    time_limit: float | None = None
    cv: Any = None
    categorical_features: Any = None
    monotonic_cst: Any = None
    offset_column: str | int | None = None
    verbose: Any = "auto"

    _family = AUTO

    _glossary: ClassVar = {
        "effort": parameter(
            one_of(*RECIPES),
            means="How many members are tried, and for how many rounds. 'fast' takes about a "
            "quarter of the time of 'normal', and 'best' about six times as long.",
        ),
        "time_limit": parameter(
            real("(0, inf]"),
            NONE,
            means="Seconds after which the best model so far is returned. With a limit, the model "
            "depends on the machine's speed.",
        ),
        "cv": parameter(
            at_least(2),
            _SPLITTER,
            NONE,
            means="The folds on which members are stopped and blended. A number means shuffled "
            "folds that keep `groups` whole, or else are stratified for classes; None leaves the "
            "number to `effort`. For rows in time order, give `TimeSeriesSplit()`.",
        ),
        "verbose": parameter(
            one_of("auto"),
            at_least(0),
            BOOL,
            means="Whether to show a progress bar. 'auto' shows one after ten seconds.",
        ),
    }

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, offset: Any = None, groups: Any = None
    ) -> Self:
        """Try members, and blend them. If that fails or is interrupted, an earlier fit is kept.

        Parameters
        ----------
        X : data frame, array or sparse matrix of shape (n_samples, n_features)
            Text, categories, times and missing values need no encoding.
        y : array-like of shape (n_samples,), or (n_samples, n_outputs) for a regressor
        sample_weight : array-like of shape (n_samples,), default=None
            Relative weights, in fitting and in judging. A weight of zero removes its row.
        offset : array-like of shape (n_samples,) or (n_samples, n_columns), default=None
            A known term of the raw score, such as a log exposure. Predictions then need one too.
        groups : array-like of shape (n_samples,), default=None
            Rows of one group stay in one fold, and are left out of each other's target means.
        """
        return self._fit_whole(X, y, sample_weight, offset, groups)

    def _fit(
        self, X: Any, y: Any, sample_weight: Any, offset: Any = None, groups: Any = None
    ) -> None:
        began = time.monotonic()
        data = self._learn_data(X, y, sample_weight, self.categorical_features)
        if self._classes_ is not None and len(self.classes_) < 2:
            raise ValueError("y has 1 class, and a classifier needs at least 2.")
        self._settle_entropy()
        self._settle_offset(offset)
        given = self._rows(data, X, "", offset, groups)
        rows = self._weighted(given)
        n_rows, n_threads = int(np.count_nonzero(rows.weights)), count_threads(self.n_jobs)
        recipe = choose_recipe(self.effort, n_rows)
        cv = recipe.n_folds if self.cv is None else self.cv
        folds = make_folds(cv, rows, self._entropy_)
        fitter, candidates = self._prepare(rows, is_in_time_order(folds), n_threads)
        n_cells = fitter.deriver.values.size
        limit = self.time_limit or math.inf
        schedule = Schedule(n_threads, max(_CELLS_AT_ONCE // max(n_cells, 1), 1), limit, began)
        delay = _QUIET_SECONDS if self.verbose == "auto" else 0
        with progress_bar(100, "%", self.verbose, delay) as schedule.progress:
            outcome = Search(fitter, candidates, recipe, folds, schedule, self._entropy_).run()
            ensemble, self._derived_ = merge(outcome.fits, fitter.start, fitter.deriver)
            self._ensemble_ = replace(ensemble, offset=ensemble.offset + outcome.shift)
            self._keep(replace(given, table=data.table), outcome)
            schedule.advance(1.0)
        if self._offset_column_ is not None:
            self._offset_mean_ = self._mean_offset(rows)

    def _weighted(self, rows: Rows) -> Rows:
        """With the weights that the loss gives them."""
        return rows

    def _prepare(self, rows: Rows, in_order: bool, n_threads: int) -> tuple[Fitter, Candidates]:
        objective = self._objective(rows, ThreadPool(n_threads))
        objective.check_targets(training=True)
        width = len(objective.targets)
        if rows.offset is not None:
            check_width(rows.offset, width, objective.link)
        start = start_ensemble(objective, rows.offset)
        raw = start.offset[:, None].repeat(rows.table.n_rows, axis=1)
        objective.evaluate(raw if rows.offset is None else raw + rows.offset)
        if not objective.has_loss:
            raise ValueError(
                "Members are judged by their loss, so the loss function must return "
                "(gradients, hessians, losses)."
            )
        means = LevelMeans.of(objective.targets, objective.hessians, rows.groups, in_order)
        deriver = Deriver(rows, means)
        directions = TreeParameters(monotonic_cst=self.monotonic_cst).directions(rows)
        fixed = set() if directions is None else set(np.flatnonzero(directions).tolist())
        fitter = Fitter(rows, deriver, self._objective, start, directions)
        return fitter, Candidates(deriver, fixed, rows.table.is_sparse)

    def _keep(self, rows: Rows, outcome: Outcome) -> None:
        """Note what the folds showed."""
        judged, trials = rows.take(outcome.judged), outcome.trials
        predicted = self._decide(outcome.scores.T)
        y, weights = judged.given_y(), judged.weights
        if self._classes_ is not None:  # whose labels scikit-learn may not be able to compare
            y, predicted = judged.target.values[:, 0], positions_in(self.classes_, predicted)
        self.cv_score_ = float(self._score_of(y, predicted, weights)) if len(y) > 1 else math.nan
        self.cv_loss_ = outcome.loss
        self.cv_results_ = {
            "member": np.array([trial.task.member.name for trial in trials]),
            "max_depth": np.array([trial.task.member.depth for trial in trials]),
            "n_features": np.array([len(trial.task.features) for trial in trials]),
            "learning_rate": np.array([trial.task.learning_rate for trial in trials]),
            "n_rounds": np.array([np.mean([f.n_rounds for f in t.fits]) for t in trials]),
            "loss": np.array([trial.loss for trial in trials]),
            "weight": np.array([trial.weight for trial in trials]),
        }

    def _by_row(self, values: np.ndarray, judged: np.ndarray, n_rows: int) -> np.ndarray:
        """NaN for the rows that no fold was tested on."""
        result = np.full((n_rows, *values.shape[1:]), np.nan)
        result[judged] = values
        return result

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each column's fraction of the decrease in impurity, counting those derived from it."""
        shares = self._fitted()._ensemble_.importances(equal_say=False)
        return self._derived_.credit_sources(shares[None])[0]

    def _importances(self) -> np.ndarray:
        return self.feature_importances_

    def _report(self) -> FitReport:
        tables = {"Members, by out-of-fold loss": member_table(self.cv_results_)}
        if len(self._derived_):
            shares = self._ensemble_.importances(equal_say=False)[self.n_features_in_ :]
            labels = self._derived_.labels(column_names(self._schema_))
            tables[f"Derived columns ({len(labels):,})"] = derived_table(labels, shares)
        return FitReport(cv_score=self.cv_score_, tables=tables)
