"""The objective of learning to rank: NDCG, and LambdaMART's gradients for it."""

import numpy as np

from .._kernels.common.threads import ThreadPool
from .._kernels.objective.lambdarank import score_queries
from .objective import Objective

# Higher grades are more likely counts or prices, of which the gain 2**y - 1 would see only the top.
_GREATEST_GRADE = 31
_LEAST_HESSIAN = 1e-16


def check_grades(grades: np.ndarray, gain: str) -> None:
    if grades.min() < 0:
        raise ValueError(f"y is negative at row {grades.argmin()}, but relevance starts at 0.")
    if gain == "exponential" and grades.max() > _GREATEST_GRADE:
        raise ValueError(
            f"y reaches {grades.max():g}, but gain='exponential' is for grades up to "
            f"{_GREATEST_GRADE}. Pass gain='linear'."
        )


def gains_of(grades: np.ndarray, gain: str) -> np.ndarray:
    """What each row adds to its query's DCG, before the discount for its rank."""
    return grades if gain == "linear" else np.exp2(grades) - 1


class LambdaRank(Objective):
    """The loss is 1 - NDCG, as a mean over queries that each have their rows' mean weight."""

    def __init__(
        self,
        gains: np.ndarray,
        weights: np.ndarray,
        threads: ThreadPool,
        queries: np.ndarray,
        ndcg_at: int,
        truncation_level: int,
    ) -> None:
        super().__init__(gains[:, None], weights, threads)
        rows = np.flatnonzero(self.weights)
        self.rows = rows[np.lexsort((-gains[rows], queries[rows]))].astype(np.uint32)
        self.gains = gains[self.rows]
        firsts = np.unique(queries[self.rows], return_index=True)[1]
        self.starts = np.append(firsts, len(rows))
        self.query_weights = np.add.reduceat(self.weights[self.rows], firsts) / np.diff(self.starts)
        self.ndcg_at = min(ndcg_at, len(rows))
        self.truncation = min(max(truncation_level, ndcg_at), len(rows))

    def check_targets(self, training: bool) -> None:
        if (self.gains[self.starts[:-1]] == self.gains[self.starts[1:] - 1]).all():
            advice = "groups needs the same label on all the rows of a query."
            raise ValueError(
                f"No {'' if training else 'held-out '}query has two rows that differ in y, so "
                f"there is nothing to rank. {advice if training else 'Hold out more queries.'}"
            )

    def ndcg(self, scores: np.ndarray, *derivatives: np.ndarray) -> float:
        """Also fills in the gradients and hessians, if arrays are given for them."""
        queries = self.rows, self.gains, self.starts, self.ndcg_at
        by_query = score_queries(scores, *queries, self.threads, self.truncation, *derivatives)
        return float(np.average(by_query, weights=self.query_weights))

    def metric(self, raw: np.ndarray) -> float:
        return 1 - self.ndcg(raw[0])

    def evaluate(self, raw: np.ndarray) -> float:
        gradients, hessians = np.zeros((2, len(self.weights)))
        ndcg = self.ndcg(raw[0], gradients, hessians)
        np.maximum(hessians, _LEAST_HESSIAN, out=hessians)
        self.targets[0], self.hessians[0] = -gradients / hessians, hessians * self.weights
        return 1 - ndcg
