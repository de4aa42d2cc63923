"""The parameters that choose a loss, for the glossaries of the estimators that have them."""

from itertools import pairwise
from typing import Any

import numpy as np

from .._estimator.parameters import parameter
from .._utils.validation import FUNCTION, Choice, one_of, real
from .registry import REGRESSION_LOSSES

_QUANTILE = real("(0, 1)")
_OWN_LOSS = (
    "A function takes (y, raw_scores) and returns each row's (gradient, hessian), or "
    "(gradient, hessian, loss)."
)


def _are_rising_quantiles(value: Any) -> bool:
    is_list = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim == 1)
    if not (is_list and len(value) and all(map(_QUANTILE.accepts, value))):
        return False
    return all(low < high for low, high in pairwise(value))


def listed_quantiles(loss: Any, alpha: Any) -> list[float] | None:
    return list(map(float, alpha)) if loss == "quantile" and np.ndim(alpha) else None


CLASSIFIER_LOSS = {
    "loss": parameter(
        one_of("log_loss"),
        FUNCTION,
        means=f"The loss to reduce. {_OWN_LOSS} Its y holds positions in `classes_`.",
    )
}

REGRESSOR_LOSS = {
    "loss": parameter(
        one_of(*REGRESSION_LOSSES),
        FUNCTION,
        means="The loss to reduce. For 'absolute_error', 'huber' and 'quantile', splits follow "
        "the gradient, and each leaf then takes its best value, which is not regularised. "
        f"'cross_entropy' is for targets that are probabilities. {_OWN_LOSS}",
    ),
    "alpha": parameter(
        _QUANTILE,
        Choice("a rising list of them", _are_rising_quantiles),
        means="For 'quantile', the quantile to predict, or several, which never cross. For "
        "'huber', the fraction of the errors that are squared.",
    ),
    "power": parameter(
        real("(1, 2)"),
        means="For 'tweedie', the power of the mean to which the variance is proportional.",
    ),
}
