"""How estimators are pickled and copied."""

from typing import Any, Self

from sklearn.base import BaseEstimator

_FORMAT_KEY = "_boskage_format"


class Stored(BaseEstimator):
    """A pickle holds the state that a model file does, and names none of our private classes."""

    def __getstate__(self) -> dict[str, Any]:
        from .._io.state import FORMAT, pack

        return {_FORMAT_KEY: FORMAT, **pack(super().__getstate__())}

    def __setstate__(self, state: dict[str, Any]) -> None:
        from .._io.state import check_format, unpack

        state = dict(state)
        if _FORMAT_KEY in state:  # a subclass may have its own __getstate__
            check_format(state.pop(_FORMAT_KEY), "This pickle")
            state = unpack(state)
        super().__setstate__(state)

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(vars(self))
        return twin
