"""What summaries and plots may ask of an estimator."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np


@dataclass(frozen=True)
class FitReport:
    """What a fit measured. Each family of model fills in the parts that it has."""

    n_rows: int | None = None
    oob_score: float | None = None
    cv_score: float | None = None
    # After each round, for "training" and "validation" rows. The latter go on past those kept.
    losses: dict[str, np.ndarray] = field(default_factory=dict)
    scores: dict[str, np.ndarray] = field(default_factory=dict)  # the same, by a scorer
    # Of text, by title. The first row of each holds its headings.
    tables: dict[str, list[tuple[str, ...]]] = field(default_factory=dict)


@dataclass(frozen=True)
class Response:
    """What partial dependence averages."""

    of: Callable[[np.ndarray], np.ndarray]  # raw predictions, as [row, column]
    is_linear: bool


@dataclass(frozen=True)
class OffsetTerm:
    """A column that is added to the raw prediction, beside the trees."""

    column: int
    terms: Callable[[np.ndarray], np.ndarray]  # what the column's values add


class Explainable:
    _is_single_tree: ClassVar[bool] = False
    _prediction_name: ClassVar[str | None] = None  # if `predict` is not an estimate of y
    _unit_name: ClassVar[str | None] = None  # what its trees then add up to, for an axis
    _score_name: ClassVar[str | None] = None  # if `score` is neither R² nor accuracy

    def _fitted(self) -> Self:
        """The model itself, or else NotFittedError."""
        raise NotImplementedError

    def _report(self) -> FitReport:
        return FitReport()

    def _also_needs(self) -> str:
        """What `score` needs for each row beside X and y, if anything."""
        return ""

    def _response(self, response_method: str) -> Response:
        raise NotImplementedError

    def _offset_term(self) -> OffsetTerm | None:
        return None

    def _importances(self) -> np.ndarray | None:
        """Each feature's fraction of the decrease in impurity, or None without trees."""
        raise NotImplementedError


def fitted(model: Any, purpose: str) -> Any:
    if not isinstance(model, Explainable):
        kind = type(model)
        raise TypeError(
            f"{purpose} needs a fitted boskage model, not a {kind.__module__}.{kind.__name__}."
        )
    return model._fitted()
