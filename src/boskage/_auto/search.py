"""An automatic fit: pilots, then members on the folds, a blend of them, and refits on all rows."""

from dataclasses import dataclass, replace

import numpy as np

from .._boosting.objective import Objective
from .._estimator.parameters import member_seeds
from .._kernels.common.threads import ThreadPool
from .blend import best_factor, blend_weights
from .candidates import Candidates
from .fitter import Fit, Fitter, Task
from .folds import Fold
from .merge import column_importances
from .recipe import PILOT, PILOT_RATE, Recipe
from .refit import plan_refits, refit_task
from .schedule import Allowance, Schedule

# The fractions of the time by which each stage ends.
_PILOTS_END, _MEMBERS_END, _REFITS_END = 0.15, 0.55, 0.93
_PLANNED_FRACTION = 0.9  # of the time that is left for refits
_PILOT_PATIENCE = 8
_LEAST_NOISE = 0.05  # the penalty follows the fraction of the loss that pilots leave
# Refits are surer than the folds showed they should be, by so much if the classes are separable.
_OVERCONFIDENCE = 0.15


@dataclass(frozen=True)
class Trial:
    """A member's fits on the folds."""

    fits: list[Fit]
    scores: np.ndarray  # [column, judged row]: out of fold, less the fold's best constant
    loss: float
    weight: float = 0.0

    @property
    def task(self) -> Task:
        return self.fits[0].task


@dataclass(frozen=True)
class Outcome:
    trials: list[Trial]
    fits: list[tuple[Fit, float]]  # those that make up the model, with their weights
    shift: np.ndarray  # added to the raw scores
    judged: np.ndarray  # the rows that have out-of-fold scores
    scores: np.ndarray  # [column, judged row]: the blend's, with any offset
    loss: float


class Search:
    def __init__(
        self,
        fitter: Fitter,
        candidates: Candidates,
        recipe: Recipe,
        folds: list[Fold],
        schedule: Schedule,
        entropy: int,
    ) -> None:
        self.fitter, self.candidates, self.recipe = fitter, candidates, recipe
        self.folds, self.schedule = folds, schedule
        n_fits = len(folds) * (len(recipe.members) + 1) + recipe.n_refits + len(recipe.members) + 1
        self._seeds = iter(member_seeds(entropy, n_fits).tolist())
        self._setup_seconds = 0.0  # the longest that a fit has taken to reach its first round

    def run(self) -> Outcome:
        pilots = self._run_pilots()
        self.folds = [fit.task.fold for fit in pilots]
        self._prepare_judging(pilots)
        importances = [self._importances(fit) for fit in pilots]
        trials = [self._trial(fits) for fits in (pilots, *self._run_members(pilots, importances))]
        weights = blend_weights([trial.scores for trial in trials], self._loss)
        blend = np.sum([w * trial.scores for w, trial in zip(weights, trials, strict=True)], axis=0)
        factor = best_factor(blend, self._loss)
        if self.fitter.deriver.means.in_time_order:  # a lag behind a trend would look timid
            factor = min(factor, 1)
        trials = [replace(t, weight=w) for t, w in zip(trials, weights.tolist(), strict=True)]
        fits = self._refit([trial for trial in trials if trial.weight], np.sum(importances, axis=0))
        blend *= factor
        caution = self._caution(blend)
        fits = [(f, factor * w * (1 if len(f.task.fold.test) else caution)) for f, w in fits]
        shift = np.zeros(len(blend))
        if self._objective.least_leaf_rows > 1:  # quantiles, which fitted rows pull to the middle
            shift = self._objective.start(blend + self._base)
        blend += shift[:, None]
        return Outcome(trials, fits, shift, self._judged, blend + self._base, self._loss(blend))

    def _run_pilots(self) -> list[Fit]:
        """Quick fits, which rank the columns and show how many rounds the table takes."""
        features, n_rounds = self.candidates.of(PILOT, None), self.recipe.n_pilot_rounds
        tasks = [
            Task(PILOT, features, fold, PILOT_RATE, n_rounds, _PILOT_PATIENCE, next(self._seeds))
            for fold in self.folds
        ]
        return [fit for fit in self.schedule.run(self._fit, tasks, _PILOTS_END) if fit]

    def _run_members(self, pilots: list[Fit], importances: list[np.ndarray]) -> list[list[Fit]]:
        recipe, tasks = self._affordable(pilots), []
        pilot_rounds = np.mean([fit.n_rounds for fit in pilots])
        noise = self._unexplained(self._trial(pilots).scores)
        for member in recipe.members:
            member = replace(member, l2=member.l2 * max(noise, _LEAST_NOISE))
            rate = recipe.learning_rate(member, float(pilot_rounds))
            limits = 2 * recipe.n_fold_rounds, max(recipe.n_fold_rounds // 10, _PILOT_PATIENCE)
            for fold, ranking in zip(self.folds, importances, strict=True):
                features = self.candidates.of(member, ranking)
                tasks.append(Task(member, features, fold, rate, *limits, next(self._seeds)))
        fits, n = self.schedule.run(self._fit, tasks, _MEMBERS_END), len(self.folds)
        by_member = [list(filter(None, fits[at : at + n])) for at in range(0, len(fits), n)]
        return [own for own in by_member if len(own) == n]

    def _affordable(self, pilots: list[Fit]) -> Recipe:
        """Under a time limit, fewer members and then fewer rounds, rather than unfinished fits."""
        recipe, schedule = self.recipe, self.schedule
        seconds = schedule.seconds_until(_MEMBERS_END) * schedule.n_at_once / len(self.folds)
        n_rounds = seconds / max(2 * np.mean([fit.round_seconds for fit in pilots]), 1e-9)
        n_members = int(np.clip(n_rounds / recipe.n_fold_rounds, 1, len(recipe.members)))
        n_rounds = int(np.clip(n_rounds, _PILOT_PATIENCE, recipe.n_fold_rounds))
        return replace(recipe, members=recipe.members[:n_members], n_fold_rounds=n_rounds)

    def _refit(self, kept: list[Trial], importances: np.ndarray) -> list[tuple[Fit, float]]:
        """Fits on all rows take the place of the folds' fits, if there is time to finish them.

        The slowest go first, so that the threads finish together.
        """
        whole, members = Fold(self.fitter.deriver.present, np.empty(0, np.intp)), []
        kept = sorted(kept, key=lambda trial: -trial.task.member.depth * len(trial.task.features))
        counts = [max(round(trial.weight * self.recipe.n_refits), 1) for trial in kept]
        for trial in kept:
            features = self.candidates.of(trial.task.member, importances)
            members.append((refit_task(trial.fits, features, whole, self.recipe), trial.fits))
        seconds = _PLANNED_FRACTION * self.schedule.seconds_until(_REFITS_END)
        plans = plan_refits(members, counts, seconds, self.schedule.n_at_once)
        tasks = [replace(task, seed=next(self._seeds)) for plan in plans for task in plan]
        refits, chosen = iter(self.schedule.run(self._fit, tasks, _REFITS_END, planned=True)), []
        for trial, plan in zip(kept, plans, strict=True):
            own = [next(refits) for _ in plan]
            fits = [fit for fit in own if fit and 3 * fit.n_rounds >= 2 * fit.task.n_rounds]
            fits = fits or trial.fits
            chosen += [(fit, trial.weight / len(fits)) for fit in fits]
        return chosen

    def _fit(self, task: Task, allowance: Allowance) -> Fit | None:
        """None if the fit would not get to its rounds in time. The first always runs."""
        if self._setup_seconds and self.schedule.seconds_until(1) < 1.5 * self._setup_seconds:
            return None
        fit = self.fitter.fit(task, allowance)
        self._setup_seconds = max(self._setup_seconds, fit.setup_seconds + fit.round_seconds)
        return fit

    def _importances(self, fit: Fit) -> np.ndarray:
        return column_importances(fit, len(self.fitter.rows.schema.fields))

    def _prepare_judging(self, pilots: list[Fit]) -> None:
        rows = self.fitter.rows
        self._n_tests = np.bincount(np.concatenate([fold.test for fold in self.folds]))
        self._judged = np.flatnonzero(self._n_tests)
        judged = self.fitter.part(self._judged, rows.schema, rows.table)
        self._objective: Objective = self.fitter.make_objective(
            judged, ThreadPool(self.schedule.n_threads)
        )
        # Each fold's own constant, since that of all rows knows the test rows' targets.
        self._base = self._out_of_fold([fit.ensemble.offset[:, None] for fit in pilots])
        if judged.offset is not None:
            self._base = self._base + judged.offset

    def _loss(self, scores: np.ndarray) -> float:
        with np.errstate(all="ignore"):
            return self._objective.metric(np.ascontiguousarray(scores + self._base))

    def _unexplained(self, scores: np.ndarray) -> float:
        """The fraction of the best constant's loss that these scores leave."""
        whole = self._loss(np.zeros_like(scores))
        return min(max(self._loss(scores) / whole, 0), 1) if whole > 0 else 1

    def _caution(self, blend: np.ndarray) -> float:
        """The factor on the fits on all rows, which have no test rows."""
        if self._objective.link not in ("logistic", "softmax"):
            return 1
        return 1 - _OVERCONFIDENCE * (1 - self._unexplained(blend))

    def _trial(self, fits: list[Fit]) -> Trial:
        scores = self._out_of_fold([f.test_scores - f.ensemble.offset[:, None] for f in fits])
        return Trial(fits, scores, self._loss(scores))

    def _out_of_fold(self, by_fold: list[np.ndarray]) -> np.ndarray:
        """[column, judged row]: the mean over the folds that are tested on the row."""
        sums = np.zeros((len(by_fold[0]), len(self._n_tests)))
        for fold, scores in zip(self.folds, by_fold, strict=True):
            sums[:, fold.test] += scores
        return sums[:, self._judged] / self._n_tests[self._judged]
