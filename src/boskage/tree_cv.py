"""Trees pruned by cross-validation."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import is_classifier

from ._estimator.parameters import draw_entropy, parameter, parameters
from ._estimator.tree_based import TreeBasedClassifier, TreeBasedRegressor
from ._io.families import TREE_CV
from ._model import Ensemble, Tree
from ._model.pruning import Pruning
from ._training.data import Data
from ._training.tree_learner import TreeLearner
from ._utils.threads import count_threads
from ._utils.validation import ANYTHING, one_of
from .explain.interface import FitReport
from .tree import SingleTree

__all__ = ["DecisionTreeClassifierCV", "DecisionTreeRegressorCV"]


@parameters
class DecisionTreeCV(SingleTree):
    cv: Any = 5
    rule: str = "min"

    _family = TREE_CV

    _glossary: ClassVar = {
        "cv": parameter(
            ANYTHING,
            means="A number of folds, a scikit-learn splitter, or a list of (train, test) rows. "
            "A number means shuffled folds, stratified for classes, that keep groups whole. They "
            "follow `random_state`, and with None are the same at every fit.",
        ),
        "rule": parameter(
            one_of("min", "1se"),
            means="'min' takes the least mean error. '1se' takes the smallest tree within one "
            "standard error, over the folds, of that.",
        ),
    }

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> Self:
        """Grow one tree on all rows and one for each fold, and prune the first.

        Parameters
        ----------
        X : data frame, array or sparse matrix of shape (n_samples, n_features)
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
        sample_weight : array-like of shape (n_samples,), default=None
            Weights for both growing and scoring, as `class_weight` is.
        groups : array-like of shape (n_samples,), default=None
            Rows with the same label stay in the same fold.
        """
        return self._fit_whole(X, y, sample_weight, groups=groups)

    def _fit(self, X: Any, y: Any, sample_weight: Any, groups: Any = None) -> None:
        data = self._learn_data(X, y, sample_weight, self.categorical_features)
        learner = TreeLearner(self._tree_parameters(), data, count_threads(self.n_jobs))
        seed = self._seed()
        whole = Pruning.of(learner.grow_tree(seed))
        # Each subtree is the best over a range of alpha; its geometric middle stands for it.
        ends = np.unique(whole.path_alphas)
        alphas = np.append(np.sqrt(ends[:-1]) * np.sqrt(ends[1:]), 2 * ends[-1])
        scores = self._cross_validate(learner, seed, groups, alphas)

        mean, spread = np.mean(scores, axis=0), np.std(scores, axis=0)
        best = np.flatnonzero(mean >= mean.max() - 1e-12)[-1]
        if self.rule == "1se":
            error = spread[best] / np.sqrt(max(len(scores) - 1, 1))
            best = np.flatnonzero(mean >= mean[best] - error)[-1]
        self.ccp_alpha_ = float(alphas[best])
        self.cv_results_ = {
            "ccp_alpha": alphas,
            "n_leaves": whole.leaves_at(alphas),
            "mean_test_score": mean,
            "std_test_score": spread,
            **{f"split{fold}_test_score": score for fold, score in enumerate(scores)},
        }
        self._set_tree(whole.at_alpha(self.ccp_alpha_))

    def _note_alpha(self, alpha: float) -> None:
        self.ccp_alpha_ = max(alpha, self.ccp_alpha_)

    def _report(self) -> FitReport:
        results = self.cv_results_
        # There is no score for a tree that was pruned further after its fit.
        scores = results["mean_test_score"][results["ccp_alpha"] == self.ccp_alpha_]
        return replace(super()._report(), cv_score=scores[0] if len(scores) else None)

    def _cross_validate(
        self, learner: TreeLearner, seed: np.uint64, groups: Any, alphas: np.ndarray
    ) -> list[np.ndarray]:
        """For each fold, its score at each alpha."""
        data, class_weight = learner.data, self._tree_parameters().class_weight
        scores, weighed = [], replace(data, weights=learner.weights)
        for train, test in self._folds(data, groups):
            counts = np.bincount(train, minlength=len(data.weights))
            weights = data.target.class_weights(class_weight, data.weights * counts)
            if not weights.any() or not weighed.weights[test].any():
                raise ValueError("cv gives a fold whose train or test rows have no weight.")
            scores.append(self._score_path(learner.grow_tree(seed, weights), weighed, test, alphas))
        if not scores:
            raise ValueError("cv gives no folds.")
        return scores

    def _folds(self, data: Data, groups: Any) -> list[tuple[np.ndarray, np.ndarray]]:
        from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, check_cv

        rows, y = np.arange(len(data.weights)), data.target.values[:, 0]
        stratify = is_classifier(self) and self.n_outputs_ == 1
        cv = check_cv(self.cv, y, classifier=stratify)
        if self.cv is None or np.isscalar(self.cv):
            if groups is None:
                # Like a plain tree, this one needs no seed to be the same at every fit.
                seed = 0 if self.random_state is None else draw_entropy(self.random_state) % 2**32
                cv = type(cv)(cv.n_splits, shuffle=True, random_state=seed)
            else:  # these deal groups out by size, wherever their rows are
                cv = (StratifiedGroupKFold if stratify else GroupKFold)(cv.n_splits)
        return [(rows[train], rows[test]) for train, test in cv.split(rows, y, groups)]

    def _score_path(self, tree: Tree, data: Data, test: np.ndarray, alphas: np.ndarray) -> Any:
        """The accuracy or R² of every pruning, from each node's loss were it a leaf."""
        leaves = Ensemble.mean_of([tree]).apply(data.table.take(test), self.n_jobs)[:, 0]
        rows, nodes = tree.paths_to(leaves).tocoo().coords
        truth, weights = data.target.values[test], data.weights[test]
        if data.target.classes is None:
            spreads = weights @ (truth - np.average(truth, axis=0, weights=weights)) ** 2
            # A fold of one value has no R², so its errors are measured against all rows' variance.
            spreads = np.where(spreads, spreads, weights.sum() * data.target.values.var(axis=0))
            scales = 1 / (np.where(spreads, spreads, 1) * len(spreads))
            losses = (tree.values[nodes] - truth[rows]) ** 2 @ scales
        else:
            losses = (tree.value.argmax(axis=2)[nodes] != truth[rows]).any(axis=1) / weights.sum()
        losses = np.bincount(nodes, losses * weights[rows], tree.node_count)

        # Collapsing a node trades its children's losses for its own.
        inner, left = tree.splits
        first = np.searchsorted(alphas, np.maximum(Pruning.of(tree).alphas[inner], 1e-320))
        changes = np.bincount(
            first, losses[inner] - losses[left] - losses[left + 1], len(alphas) + 1
        )
        return 1 - losses[tree.is_leaf].sum() - changes.cumsum()[:-1]


@parameters
class DecisionTreeClassifierCV(TreeBasedClassifier, DecisionTreeCV):
    """A classification tree, pruned to the size with the best cross-validated accuracy.

    {parameters}

    Attributes
    ----------
    ccp_alpha_ : float
    cv_results_ : dict of arrays
        `ccp_alpha`, `n_leaves`, `mean_test_score`, `std_test_score` and `split0_test_score` on.
    tree_, classes_, feature_importances_ and the others of `DecisionTreeClassifier`
    """


@parameters
class DecisionTreeRegressorCV(TreeBasedRegressor, DecisionTreeCV):
    """A regression tree, pruned to the size with the best cross-validated R².

    {parameters}

    Attributes
    ----------
    ccp_alpha_ : float
    cv_results_ : dict of arrays
        `ccp_alpha`, `n_leaves`, `mean_test_score`, `std_test_score` and `split0_test_score` on.
    tree_, feature_importances_ and the others of `DecisionTreeRegressor`
    """
