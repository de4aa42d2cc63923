"""When a fit stops, and how many of its rounds it keeps."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class History:
    """One fit's figures. Entry 0 is from before its first round, and entry n from after round n.

    A list is empty if there are no held-out rows, or no scorer.
    """

    train_loss: list[float] = field(default_factory=list)
    validation_loss: list[float] = field(default_factory=list)
    score: list[float] = field(default_factory=list)  # higher is better
    train_score: list[float] = field(default_factory=list)  # if `score` is of held-out rows

    @property
    def n_rounds(self) -> int:
        return len(self.train_loss) - 1


class Stopping:
    """The rule that runs and keeps every round. An instance serves one fit."""

    judges = False  # whether it needs a loss or a score

    def stops(self, history: History) -> bool:
        """Called once after each round."""
        return False

    def n_kept(self, history: History) -> int:
        return history.n_rounds


class KeepBest(Stopping):
    """Stop after `patience` rounds without a relative gain of `tol`, and keep the best round.

    Rounds are judged by the score if there is one, or else by the held-out loss. A model that is
    `new` keeps at least one round.
    """

    judges = True

    def __init__(self, patience: int | None, tol: float, new: bool) -> None:
        self.patience, self.tol, self.first = patience, tol, int(new)
        self.last_gain = self.first

    def stops(self, history: History) -> bool:
        figures, sign = self._figures(history)
        mark = sign * figures[self.last_gain]
        if sign * figures[-1] < mark - self.tol * abs(mark):
            self.last_gain = history.n_rounds
        return history.n_rounds - self.last_gain == self.patience

    def n_kept(self, history: History) -> int:
        figures, sign = self._figures(history)
        return self.first + int(np.argmin(sign * np.array(figures[self.first :])))

    @staticmethod
    def _figures(history: History) -> tuple[list[float], int]:
        """The figures to judge, and the sign that makes lower better."""
        return (history.score, -1) if history.score else (history.validation_loss, 1)


class KeepLast(Stopping):
    """Stop when none of the last `patience` rounds beats the one before them by `tol`. Keep all.

    Rounds are judged by the score, or else the held-out loss, or else the training loss. `earlier`
    is by how much each round before a warm start was better than the one that it starts from.
    """

    judges = True

    def __init__(self, patience: int, tol: float, earlier: np.ndarray) -> None:
        self.patience, self.tol, self.earlier = patience, tol, earlier

    def stops(self, history: History) -> bool:
        scores = history.score or np.negative(history.validation_loss or history.train_loss)
        recent = np.append(self.earlier + scores[0], scores)[-int(self.patience) - 1 :]
        return len(recent) > self.patience and bool((recent[1:] <= recent[0] + self.tol).all())
