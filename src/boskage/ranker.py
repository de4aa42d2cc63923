"""Learning to rank by LambdaMART (Burges, 2010)."""

from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils import Tags

from ._boosting.aliases import explain_aliases
from ._boosting.estimator import GradientBoosting
from ._boosting.ranking import LambdaRank, check_grades, gains_of
from ._boosting.rows import Rows
from ._estimator.parameters import parameter, parameters
from ._kernels.common.threads import ThreadPool
from ._table import Target
from ._utils.threads import count_threads
from ._utils.validation import at_least, one_of

__all__ = ["GradientBoostingRanker"]


@explain_aliases
@parameters
class GradientBoostingRanker(GradientBoosting):
    """A sum of trees whose scores put the most relevant rows of each query first.

    Its attributes are those of `GradientBoostingRegressor`. The loss in them is 1 - NDCG.

    {parameters}

    Examples
    --------
    >>> X, y = [[0], [1], [2]] * 20, [0, 2, 1] * 20
    >>> ranker = GradientBoostingRanker().fit(X, y, groups=[row // 3 for row in range(60)])
    >>> (-ranker.predict([[0], [1], [2]])).argsort().tolist()
    [1, 2, 0]
    """

    ndcg_at: int = 10
    truncation_level: int = 30
    gain: str = "exponential"
    max_bins: int | None = 255
    max_leaf_nodes: int | None = 31
    min_samples_leaf: float = 20
    l2_regularization: float = 0.0

    # Not parameters here: there is one score, whose order no constant changes, and scorers know
    # nothing of queries.
    loss: ClassVar[str] = "lambdarank"  # type: ignore[misc]
    multi_strategy: ClassVar[str] = "one_output_per_tree"  # type: ignore[misc]
    init: ClassVar[None] = None  # type: ignore[misc]
    scoring: ClassVar[None] = None  # type: ignore[misc]

    __metadata_request__fit: ClassVar = {"groups": True}
    __metadata_request__score: ClassVar = {"groups": True}

    _glossary: ClassVar = {
        "ndcg_at": parameter(
            at_least(1),
            means="How many of a query's top rows count in `score`, and for early stopping.",
        ),
        "truncation_level": parameter(
            at_least(1),
            means="Trees learn from the pairs that have a row within this many of a query's top, "
            "or within `ndcg_at` if that is more.",
        ),
        "gain": parameter(
            one_of("exponential", "linear"),
            means="Whether a row of relevance y is worth 2**y - 1, or y.",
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
        groups_val: Any = None,
    ) -> Self:
        """Fit the rounds. If that fails or is interrupted, an earlier fit is kept.

        Parameters
        ----------
        X : data frame, array or sparse matrix of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
            Each row's relevance to its query: 0 for none, and more for better.
        sample_weight : array-like of shape (n_samples,), default=None
            To weigh a query, give all its rows that weight. A weight of zero removes its row.
        offset : array-like of shape (n_samples,), default=None
            Scores to improve on, such as another ranker's. Predictions then need them too.
        groups : array-like of shape (n_samples,)
            The label of each row's query. The rows may be in any order.
        X_val, y_val, sample_weight_val, offset_val, groups_val : default=None
            Held-out queries. The model is cut back to the round with their best NDCG.
        """
        self._require(groups=groups)
        if X_val is not None:
            self._require(groups_val=groups_val)
        elif groups_val is not None:
            raise ValueError("groups_val needs X_val and y_val.")
        held_out = self._held_out(offset, X_val, y_val, sample_weight_val, offset_val, groups_val)
        return self._fit_whole(X, y, sample_weight, offset, groups, held_out=held_out)

    def _require(self, **queries: Any) -> None:
        for name, labels in queries.items():
            if labels is None:
                raise ValueError(f"{type(self).__name__} needs {name}: each row's query.")

    def _read_target(self, y: Any, n_rows: int) -> Target:
        target = Target.of_numbers(y, n_rows, multi_output=False)
        check_grades(target.values[:, 0], self.gain)
        return target

    def _objective(self, rows: Rows, threads: ThreadPool) -> LambdaRank:
        assert rows.groups is not None
        gains = gains_of(rows.target.values[:, 0], self.gain)
        limits = self.ndcg_at, self.truncation_level
        return LambdaRank(gains, rows.weights, threads, rows.groups, *limits)

    def _also_needs(self) -> str:
        return "query"

    def _decide(self, raw: np.ndarray) -> np.ndarray:
        return raw[:, 0]

    def _queries(self, X: Any, y: Any, sample_weight: Any, offset: Any, groups: Any) -> LambdaRank:
        self._fitted()._require(groups=groups)
        rows = self._rows(self._read_data(X, y, sample_weight), X, "", offset, groups)
        return self._objective(rows, ThreadPool(count_threads(self.n_jobs)))

    def score(
        self, X: Any, y: Any, sample_weight: Any = None, *, offset: Any = None, groups: Any = None
    ) -> float:
        """The mean NDCG of the top `ndcg_at` rows of the queries in `groups`.

        Rows with equal scores share their ranks. A query without a relevant row scores 1.
        """
        queries = self._queries(X, y, sample_weight, offset, groups)
        return queries.ndcg(self.predict(X, offset=offset))

    def staged_score(
        self, X: Any, y: Any, sample_weight: Any = None, *, offset: Any = None, groups: Any = None
    ) -> Iterator[float]:
        """Yield `score` as it stood after each round."""
        queries = self._queries(X, y, sample_weight, offset, groups)
        return map(queries.ndcg, self.staged_predict(X, offset=offset))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.positive_only = True
        return tags
