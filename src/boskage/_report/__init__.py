"""One HTML page about a fitted model. This needs matplotlib, which the `plot` extra installs."""

from .page import Report, report

__all__ = ["Report", "report"]
