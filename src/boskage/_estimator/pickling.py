"""How an estimator's state is pickled, copied and restored."""

from typing import Any, ClassVar, Self

from sklearn.base import BaseEstimator

from .._io.families import MODEL, Family
from .._io.state import FORMAT, check_format, pack, unpack

_FORMAT_KEY = "_boskage_format"


class Stored(BaseEstimator):
    """Fitted state, private or not, is in attributes whose names end in an underscore.

    A pickle holds the record that a model file does, and names none of our private classes. This
    is the only class that handles the attributes as a dict.
    """

    _family: ClassVar[Family] = MODEL

    def _fitted_attributes(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if _is_fitted_attribute(name)}

    def _stored_parameters(self) -> dict[str, Any]:
        """The parameters as a model file holds them."""
        return self.get_params(deep=False)

    def _holds(self, name: str) -> bool:
        return name in vars(self)

    def _forget(self, *names: str) -> None:
        """Remove those of these attributes that are set."""
        for name in names:
            self.__dict__.pop(name, None)

    def _restore(self, attributes: dict[str, Any]) -> None:
        self.__dict__.update(attributes)

    def _become(self, other: Self) -> None:
        """Take all of another's state in one step, which an interrupt cannot divide."""
        self.__dict__ = other.__dict__

    def __getstate__(self) -> dict[str, Any]:
        return {_FORMAT_KEY: FORMAT, **pack(self._family, super().__getstate__())}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        if _FORMAT_KEY in state:  # a subclass may have its own __getstate__
            check_format(state.pop(_FORMAT_KEY), "This pickle")
            state = unpack(self._family, state)
        super().__setstate__(state)

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin._restore(self.__dict__)
        return twin


def _is_fitted_attribute(name: str) -> bool:
    return name.endswith("_") and not name.endswith("__")
