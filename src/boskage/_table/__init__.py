"""From a user's table, through a schema, to columns of numbers."""

from .fields import Field
from .schema import Schema
from .table import Table
from .target import Target

__all__ = ["Field", "Schema", "Table", "Target"]
