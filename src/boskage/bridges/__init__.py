"""Models to and from other libraries. Each library is imported only when its bridge is used."""

from ._from_model import from_model

__all__ = ["from_model"]
