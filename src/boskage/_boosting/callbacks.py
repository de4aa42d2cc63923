"""What a user's callback is told after each round."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Round:
    """The figures after one round of boosting. Those that the fit does not have are None."""

    number: int  # of rounds in the model so far, counting those before a warm start
    train_loss: float
    validation_loss: float | None
    score: float | None  # by the `scoring` parameter


Callback = Callable[[Round], Any]  # returns True to stop the fit
