"""Encode each row by the leaves that it reaches in random trees."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.base import TransformerMixin
from sklearn.utils.validation import _check_feature_names_in

from ._bagging.unsupervised import UnsupervisedForest
from ._estimator.parameters import parameter, parameters, positional
from ._io.families import UNSUPERVISED_FOREST
from ._model import Ensemble
from ._model.leaf_rows import leaves_in_chunks
from ._table import Target
from ._training.tree_learner import TreeLearner
from ._utils.threads import count_threads, progress_bar
from ._utils.validation import BOOL
from .tree import ExtraTreeRegressor

__all__ = ["RandomTreesEmbedding"]


class _Absent:
    """Hides an inherited method, so that `hasattr` is false."""

    def __get__(self, instance: Any, owner: type) -> Any:
        raise AttributeError(f"{owner.__name__} predicts nothing. Use transform.")


_absent: Any = _Absent()


@parameters
class RandomTreesEmbedding(TransformerMixin, UnsupervisedForest):
    """Turn rows into indicators of the leaves that they reach in totally random trees.

    Rows that are alike share many leaves, so a linear model on the result can fit curves and
    interactions. As in scikit-learn, the trees are extra trees of a random target.

    {parameters}

    Attributes
    ----------
    estimators_ : list of ExtraTreeRegressor
    n_features_in_, feature_names_in_, feature_importances_

    Examples
    --------
    >>> embedding = RandomTreesEmbedding(3, max_depth=1, sparse_output=False)
    >>> embedding.fit_transform([[0], [1]]).tolist()
    [[1.0, 0.0, 1.0, 0.0, 1.0, 0.0], [0.0, 1.0, 0.0, 1.0, 0.0, 1.0]]
    """

    n_estimators: int = positional(100)
    max_depth: int | None = 5
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    min_weight_fraction_leaf: float = 0.0
    max_leaf_nodes: int | None = None
    min_impurity_decrease: float = 0.0
    sparse_output: bool = True

    _family = UNSUPERVISED_FOREST
    _prediction_name = "nothing; transform gives the leaves that a row reaches"
    _glossary: ClassVar = {
        "sparse_output": parameter(
            BOOL, means="Whether `transform` returns a CSR matrix rather than an array."
        )
    }

    predict = partial_dependence = _absent
    shap_values = shap_interaction_values = expected_value = expected_value_ = _absent

    def _sum_of_trees(self, purpose: str, error: type[Exception] = TypeError) -> Ensemble:
        raise error(f"{purpose} needs predictions, and {type(self).__name__} predicts nothing.")

    def _member(self) -> ExtraTreeRegressor:
        return ExtraTreeRegressor._like(self).set_params(max_features=1)

    def _fit(self, X: Any, sample_weight: Any) -> None:  # type: ignore[override]
        data, earlier, seeds = self._start_fit(X, sample_weight)
        if not len(seeds):
            return
        noise = np.random.default_rng(self._entropy_).random((data.table.n_rows, 1))
        with progress_bar(len(seeds), "tree", self.verbose) as progress:
            learner = TreeLearner(
                self._member()._tree_parameters(),
                replace(data, target=Target(noise)),
                count_threads(self.n_jobs),
                progress=progress,
            )
            self._ensemble_ = Ensemble.mean_of([*earlier, *learner.grow_forest(seeds, None)])
            if progress:
                progress(len(seeds))

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each feature's share of the decrease in the random target's impurity."""
        return self._fitted()._ensemble_.importances()

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        """`fit`, and then `transform` of the same rows."""
        return self.fit(X, y, sample_weight).transform(X)

    def transform(self, X: Any) -> Any:
        """For each row of X, a one in the column of each leaf that it reaches.

        Returns
        -------
        indicators : sparse matrix or ndarray of shape (n_samples, n_leaves)
        """
        table, trees = self._read(X), self._ensemble_.trees
        n_leaves = np.concatenate([tree.is_leaf for tree in trees]).cumsum()
        n_ones = table.n_rows * len(trees)
        # Many of scikit-learn's models take only 32-bit indices.
        index = np.int32 if max(n_ones, n_leaves[-1]) < 2**31 else np.int64
        column_of_node = (n_leaves - 1).astype(index)
        chunks = leaves_in_chunks(self._ensemble_, table, self.n_jobs)
        columns = np.concatenate([column_of_node.take(leaves.ravel()) for leaves in chunks])
        starts = np.arange(0, n_ones + 1, len(trees), dtype=index)
        ones = sparse.csr_matrix((np.ones(n_ones), columns, starts), (table.n_rows, n_leaves[-1]))
        return ones if self.sparse_output else ones.toarray()

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The name of each column of `transform`, with the numbers of its tree and its leaf."""
        _check_feature_names_in(self._fitted(), input_features, generate_names=False)
        names = [
            f"randomtreesembedding_{number}_{leaf}"
            for number, tree in enumerate(self._ensemble_.trees)
            for leaf in np.flatnonzero(tree.is_leaf)
        ]
        return np.array(names, object)

    def decision_path(self, X: Any) -> tuple[sparse.csr_array, np.ndarray]:
        """The trees' decision paths side by side, and the column at which each one starts."""
        leaves = self.apply(X)
        return self._ensemble_.paths_to(leaves)
