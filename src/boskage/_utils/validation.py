"""What an argument may be, and the error when it is something else."""

import math
import numbers
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class Choice(NamedTuple):
    wording: str
    accepts: Callable[[Any], bool]


def either(choices: tuple[Choice, ...]) -> str:
    return " or ".join(choice.wording for choice in choices)


def check(*choices: Choice, **arguments: Any) -> None:
    """Raise unless each argument is one of the choices."""
    for name, value in arguments.items():
        if not any(choice.accepts(value) for choice in choices):
            wording = either(choices)
            raise ValueError(f"The {name!r} parameter must be {wording}. Got {value!r}.")


def is_int(value: Any) -> bool:
    return isinstance(value, numbers.Integral) and not isinstance(value, bool)


def at_least(low: int) -> Choice:
    return Choice(f"an int >= {low}", lambda value: is_int(value) and value >= low)


def between(low: int, high: int) -> Choice:
    wording = f"an int from {low} to {high}"
    return Choice(wording, lambda value: is_int(value) and low <= value <= high)


def real(interval: str, ints: bool = True) -> Choice:
    """A number in an interval written as "(0, 1]"."""
    low, high = map(float, interval[1:-1].split(","))

    def accepts(value: Any) -> bool:
        if not isinstance(value, numbers.Real) or isinstance(value, bool):
            return False
        ends = [end for end, mark in ((low, interval[0]), (high, interval[-1])) if mark in "[]"]
        return (ints or not is_int(value)) and (low < float(value) < high or value in ends)

    return Choice(f"a {'number' if ints else 'float'} in {interval}", accepts)


def one_of(*names: str) -> Choice:
    wording = " or ".join(map(repr, names))
    return Choice(wording, lambda value: isinstance(value, str) and value in names)


def instance(wording: str, kind: Any) -> Choice:
    return Choice(wording, lambda value: isinstance(value, kind))


def count_of(amount: float, total: int, rounding: Callable[[float], int] = math.floor) -> int:
    """An int as it is, and a float as a share of `total`."""
    return int(amount) if is_int(amount) else max(rounding(amount * total), 1)


NONE = instance("None", type(None))
BOOL = Choice("a bool", lambda value: isinstance(value, int | np.bool_) and value in (0, 1))
FUNCTION = Choice("a function", callable)
SEQUENCE = Choice("a list", lambda value: np.iterable(value) and not isinstance(value, str))
ANYTHING = Choice("an object", lambda value: True)
SHARE = real("(0, 1]", ints=False)
