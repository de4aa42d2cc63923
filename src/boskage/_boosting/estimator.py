"""The parameters of gradient boosting, and a fit from the user's arguments to the kept rounds."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np

from .._estimator.parameters import parameter, parameters
from .._estimator.tree_based import TreeBased
from .._kernels.common.threads import ThreadPool
from .._model import Ensemble
from .._table.diagnostics import warn
from .._training.data import Data
from .._training.parameters import TreeParameters
from .._training.tree_learner import TreeLearner
from .._utils.threads import count_threads
from .._utils.validation import (
    BOOL,
    FUNCTION,
    NONE,
    SEQUENCE,
    SHARE,
    Choice,
    at_least,
    between,
    instance,
    one_of,
    real,
)
from ..tree import DecisionTreeRegressor
from .finish import weighted_by_counts
from .hold_out import split_rows
from .loop import (
    BoostingSettings,
    LocalRounds,
    boost,
    count_rounds,
    start_ensemble,
    trees_per_round,
)
from .model import BoostedTrees
from .objective import Objective
from .offsets import check_width
from .rows import Rows
from .scores import Scores
from .scoring import RowScorer
from .stopping import History, KeepBest, Stopping

_FUNCTIONS = Choice(
    "a list of functions",
    lambda value: isinstance(value, list | tuple) and all(map(callable, value)),
)
_AUTO_DEPTH = 3


@contextmanager
def _blaming_held_out_rows() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"In X_val, y_val or sample_weight_val: {error}") from None


@parameters
class GradientBoosting(BoostedTrees, TreeBased):
    """A subclass gives `_objective`. It may replace `_split`, `_stopping` and `_keep` too."""

    loss: Any = "squared_error"
    n_estimators: int = 100
    learning_rate: float = 0.1
    max_depth: Any = "auto"
    max_bins: int | None = None
    multi_strategy: str = "one_output_per_tree"
    splitter: str = "best"
    max_features_per_tree: float | None = None
    interaction_cst: Any = None
    category_smoothing: float | str = "auto"
    l1_regularization: float = 0.0
    l2_regularization: float = 1.0
    min_child_weight: float = 1e-3
    subsample: float = 1.0
    ccp_alpha: float = 0.0
    init: str | None = None
    offset_column: str | int | None = None
    n_iter_no_change: int | None = None
    validation_fraction: float = 0.1
    validation_rows: str = "random"
    scoring: Any = None
    tol: float = 1e-4
    refit: bool = False
    callbacks: Any = None
    warm_start: bool = False
    verbose: int = 0

    _n_scored_training_rows = 0  # the most that `scoring` is applied to, besides held-out rows

    _glossary: ClassVar = {
        "max_depth": parameter(
            at_least(1),
            one_of("auto"),
            NONE,
            means="The greatest depth of a leaf. 'auto' is 3, or no limit if `max_leaf_nodes` "
            "is set.",
        ),
        "max_bins": parameter(
            between(2, 255),
            NONE,
            means="Group each column's numbers into at most so many bins, and split only between "
            "bins, which is several times faster. None tries every threshold.",
        ),
        "multi_strategy": parameter(
            one_of("one_output_per_tree", "multi_output_tree"),
            means="With more than two classes, or several outputs or quantiles: whether a round "
            "grows a tree for each, or one tree whose leaves hold a value for each. Such rounds "
            "are several times faster, and more of them are needed.",
        ),
        "max_features_per_tree": parameter(
            at_least(1),
            SHARE,
            NONE,
            means="The number, or the fraction, of the columns drawn for each tree. "
            "`max_features` draws from those.",
        ),
        "interaction_cst": parameter(
            one_of("pairwise", "no_interactions"),
            SEQUENCE,
            NONE,
            means="Sets of columns, by name or position. The splits on a path from the root to a "
            "leaf use the columns of one set. Columns that are in no set form one more.",
        ),
        "category_smoothing": parameter(
            real("[0, 1e100]"),
            one_of("auto"),
            means="Levels are ordered by their mean gradient as if each had so many more average "
            "rows, which keeps rare levels from the ends. 'auto' is 10 with `max_bins`, or else 0.",
        ),
        "l1_regularization": parameter(
            real("[0, 1e100]"),
            means="What is taken from the size of a leaf's sum of gradients, to shrink it to zero.",
        ),
        "l2_regularization": parameter(
            real("[0, 1e100]"), means="What is added to a leaf's sum of hessians, to shrink it."
        ),
        "min_child_weight": parameter(
            real("[0, inf)"), means="The least sum of hessians in a leaf."
        ),
        "subsample": parameter(
            real("(0, 1]"),
            means="The fraction of the rows drawn, without replacement, for a round.",
        ),
        "init": parameter(one_of("zero"), NONE, means="None starts from the best constant."),
        "n_iter_no_change": parameter(
            at_least(1),
            NONE,
            means="Stop when the held-out rows have not improved for this many rounds, and keep "
            "the best round. The held-out rows are `X_val`, or else `validation_fraction` of X.",
        ),
        "validation_fraction": parameter(
            real("(0, 1)"), means="The fraction of the rows, or of the `groups`, to hold out."
        ),
        "validation_rows": parameter(
            one_of("random", "last"),
            means="Which rows to hold out: a random part of each class, or the last rows of a "
            "table in time order.",
        ),
        "scoring": parameter(
            instance("a scorer's name", str),
            FUNCTION,
            NONE,
            means="What the held-out rows are judged by: one of scikit-learn's scorers, or a "
            "function of (estimator, X, y) for which higher is better. None and 'loss' use the "
            "loss.",
        ),
        "tol": parameter(
            real("[0, 1)"),
            means="The least improvement that counts, as a fraction of the held-out loss or score.",
        ),
        "refit": parameter(
            BOOL,
            means="Whether to fit again on all rows, the held-out ones too, for as many rounds as "
            "were kept.",
        ),
        "callbacks": parameter(
            _FUNCTIONS,
            NONE,
            means="Each is called after every round with its figures: `number`, `train_loss`, "
            "`validation_loss` and `score`. If one returns True, the fit stops.",
        ),
    }

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        offset: Any = None,
        groups: Any = None,
        X_val: Any = None,
        y_val: Any = None,
        sample_weight_val: Any = None,
        offset_val: Any = None,
    ) -> Self:
        """Fit the rounds. If that fails or is interrupted, an earlier fit is kept.

        Parameters
        ----------
        X : data frame, array or sparse matrix of shape (n_samples, n_features)
            Text, categories, times and missing values need no encoding.
        y : array-like of shape (n_samples,), or (n_samples, n_outputs) for a regressor
        sample_weight : array-like of shape (n_samples,), default=None
            Relative weights: a typical row's is scaled to 1. A weight of zero removes its row.
        offset : array-like of shape (n_samples,) or (n_samples, n_columns), default=None
            A known term of the raw score, such as a log exposure. Predictions then need one too.
        groups : array-like of shape (n_samples,), default=None
            Rows of one group are all held out, or all trained on.
        X_val, y_val, sample_weight_val, offset_val : default=None
            Held-out rows. The model is cut back to the round that is best for them.
        """
        held_out = self._held_out(offset, X_val, y_val, sample_weight_val, offset_val)
        if groups is not None and (X_val is not None or not self._stops_early()):
            raise ValueError(
                "groups decide which rows are held out, so they need early stopping and no X_val."
            )
        return self._fit_whole(X, y, sample_weight, offset, groups, held_out=held_out)

    @staticmethod
    def _held_out(offset: Any, *parts: Any) -> tuple[Any, ...] | None:
        """X_val, y_val, their weights, offset and any groups, or None if none is given."""
        X_val, y_val, _, offset_val, *_ = parts
        if all(part is None for part in parts):
            return None
        if X_val is None or y_val is None:
            raise ValueError("X_val and y_val must be given together.")
        if offset is None and offset_val is not None:
            raise ValueError("offset_val needs an offset for the training rows too.")
        return parts

    def _resumes(self) -> bool:
        return self.warm_start

    def _tree_parameters(self) -> TreeParameters:
        smoothing = self.category_smoothing
        if isinstance(smoothing, str):
            smoothing = 10.0 if self.max_bins else 0.0
        depth = self.max_depth
        if depth == "auto":
            depth = None if self.max_leaf_nodes else _AUTO_DEPTH
        return replace(
            super()._tree_parameters(),
            max_depth=depth,
            max_bins=self.max_bins,
            splitter=self.splitter,
            max_features_per_tree=self.max_features_per_tree,
            interaction_cst=self.interaction_cst,
            category_smoothing=smoothing,
            l1_regularization=self.l1_regularization,
            ccp_alpha=self.ccp_alpha,
            l2_regularization=self.l2_regularization,
            min_child_weight=self.min_child_weight,
        )

    def _member_template(self) -> DecisionTreeRegressor:
        return super()._member_template().set_params(max_depth=self._tree_parameters().max_depth)

    def _fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        offset: Any = None,
        groups: Any = None,
        held_out: tuple[Any, ...] | None = None,
    ) -> None:
        data = self._begin_fit(X, y, sample_weight, offset)
        rows = train = self._rows(data, X, "", offset, groups)
        validation = None
        if held_out is not None:
            with _blaming_held_out_rows():
                data = self._read_data(*held_out[:3])
            validation = self._rows(data, held_out[0], "_val", *held_out[3:])
        elif self._holds_out(len(rows.weights)):
            train, validation = self._split(rows)
        earlier = self._earlier_rounds()
        settings, stopping = self._settings(), self._stopping(validation, earlier is None)
        ensemble, history = self._boost(earlier, train, validation, settings, stopping)
        if self.refit and validation is not None:
            train = rows if held_out is None else rows.followed_by(validation)
            settings = replace(settings, n_rounds=count_rounds(ensemble), callbacks=())
            ensemble, again = self._boost(earlier, train, None, settings, None)
            history = replace(history, train_loss=again.train_loss)
        if earlier and len(ensemble.trees) == len(earlier.trees):
            self._warn_of_no_new_round()
        if self._offset_column_ is not None and earlier is None:
            self._offset_mean_ = self._mean_offset(train)
        self._keep(ensemble, history)

    def _begin_fit(self, X: Any, y: Any, sample_weight: Any, offset: Any) -> Data:
        """Learn the columns and classes, and all else that comes before the rounds."""
        data = self._learn_data(X, y, sample_weight, self.categorical_features)
        if self._classes_ is not None and len(self.classes_) < 2:
            raise ValueError("y has 1 class, and boosting needs at least 2.")
        self._settle_entropy()
        self._settle_offset(offset)
        self.max_features_ = self._tree_parameters().count_candidates(self.n_features_in_)
        return data

    def _earlier_rounds(self) -> Ensemble | None:
        """Those that a warm start adds to."""
        earlier = None
        if self._has_trees:
            earlier = self._ensemble_ if self._weighs_rows_ else weighted_by_counts(self._ensemble_)
            self._check_growth(self.n_estimators, count_rounds(earlier), "rounds")
        self._weighs_rows_ = True
        return earlier

    def _stops_early(self) -> bool:
        """Whether rows are held out even if the user gives none."""
        return self.n_iter_no_change is not None

    def _holds_out(self, n_rows: int) -> bool:
        """Whether a fit on so many rows, with no X_val, holds out some of them."""
        return self._stops_early()

    def _split(self, rows: Rows) -> tuple[Rows, Rows | None]:
        """The rows to train on, and those held out."""
        labels = None if self._classes_ is None else rows.target.values[:, 0]
        fraction, last = self.validation_fraction, self.validation_rows == "last"
        kept, held = split_rows(rows.weights, fraction, self._entropy_, labels, rows.groups, last)
        return rows.take(kept), rows.take(held)

    def _settings(self) -> BoostingSettings:
        return BoostingSettings(
            int(self.n_estimators),
            float(self.learning_rate),
            self._entropy_,
            float(self.subsample),
            tuple(self.callbacks or ()),
            self.verbose,
        )

    def _stopping(self, held_out: Rows | None, new: bool) -> Stopping | None:
        """The rule that judges the rounds, if any does."""
        if held_out is not None:
            return KeepBest(self.n_iter_no_change, self.tol, new)
        if self._has_scorer:
            raise ValueError("scoring needs held-out rows: set n_iter_no_change, or pass X_val.")
        return None

    @property
    def _has_scorer(self) -> bool:
        return self.scoring not in (None, "loss")

    def _boost(
        self,
        earlier: Ensemble | None,
        rows: Rows,
        held_out: Rows | None,
        settings: BoostingSettings,
        stopping: Stopping | None,
    ) -> tuple[Ensemble, History]:
        threads = ThreadPool(count_threads(self.n_jobs))
        objective = self._objective(rows, threads)
        objective.check_targets(training=True)
        width = len(objective.targets)
        for part in rows, held_out:
            if part is not None and part.offset is not None:
                check_width(part.offset, width, objective.link)
        ensemble = earlier or start_ensemble(objective, rows.offset, self.init == "zero")
        n_trees = self._count_trees_per_round(ensemble, objective)
        train, validation = Scores(rows.table, objective, ensemble, rows.offset), None
        if held_out is not None:
            other = self._objective(held_out, threads)
            with _blaming_held_out_rows():
                other.check_targets(training=False)
            validation = Scores(held_out.table, other, ensemble, held_out.offset)
        scorers = []
        if stopping and self._has_scorer:
            if held_out and validation:
                scorers.append(self._scorer(held_out, validation))
            if self._n_scored_training_rows:
                scorers.append(self._scorer(rows, train, self._n_scored_training_rows))
        learner = TreeLearner(self._tree_parameters(), rows, threads.size, n_newton=n_trees)
        rounds = LocalRounds(learner, train, validation, settings)
        return boost(ensemble, rounds, settings, stopping or Stopping(), *scorers)

    def _count_trees_per_round(self, ensemble: Ensemble, objective: Objective) -> int:
        """Raises unless such rounds can be added to the ensemble."""
        width = len(objective.targets)
        if (objective.link, width) != (ensemble.link, len(ensemble.offset)):
            raise ValueError(
                f"A warm start cannot change to loss={self.loss!r}, or to other quantiles."
            )
        n_trees = 1 if self.multi_strategy == "multi_output_tree" else width
        if ensemble.trees and trees_per_round(ensemble) != n_trees:
            raise ValueError("A warm start cannot change multi_strategy.")
        return n_trees

    def _scorer(
        self, rows: Rows, scores: Scores, n_rows: int | None = None
    ) -> Callable[[Ensemble], float]:
        """Scores the model on these rows, or on a sample of `n_rows` of them."""
        sample: Any = slice(None)
        if n_rows and n_rows < np.count_nonzero(rows.weights):
            labels = None if self._classes_ is None else rows.target.values[:, 0]
            n_left_out = int(np.count_nonzero(rows.weights)) - n_rows
            sample = split_rows(rows.weights, n_left_out, self._entropy_, labels)[0]
            rows = rows.take(sample)
        scorer = RowScorer(self.scoring, rows)

        def score(ensemble: Ensemble) -> float:
            model = copy.copy(self)
            model._hold(ensemble)
            model._known_scores = scorer.X, scores.raw[:, sample]
            return scorer(model)

        return score

    def _warn_of_no_new_round(self) -> None:
        if self.n_estimators == self.n_estimators_:
            cause = f"the model already has {self._size_parameter}={self.n_estimators} rounds"
        else:
            cause = "none improved on the held-out rows"
        warn(f"The warm start kept no new round: {cause}.")

    def _keep(self, ensemble: Ensemble, history: History) -> None:
        """Take the model, and add this fit's figures to those of any earlier one."""
        train_loss = self.train_score_ if self._has_trees else np.empty(0)
        known = np.full(len(train_loss), np.nan)
        if self._holds("validation_score_") and self._by_scorer_ == bool(history.score):
            known = self.validation_score_
        self._hold(ensemble)
        self._forget("validation_score_", "validation_curve_")
        self._by_scorer_ = bool(history.score)
        self.train_score_ = np.append(train_loss, history.train_loss[1:])[: self.n_estimators_]
        if figures := history.score or history.validation_loss:
            self.validation_curve_ = np.append(known, figures[1:])
            self.validation_score_ = self.validation_curve_[: self.n_estimators_].copy()
