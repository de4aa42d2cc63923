"""That stored derived columns can be computed from their table, and are as many as they claim."""

import numpy as np

from .._table import Schema, Table
from .._table.derived import OPERATIONS, PARTS, Calendar, Crosses, DerivedColumns
from .require import is_vector, is_within, require

_NAME = "A derived column"


def check_derived(derived: DerivedColumns, schema: Schema) -> None:
    sources, n_columns = derived.sources, len(schema.fields)
    require(sources.shape[1:] == (2,) and is_vector(sources[:, 0], "i"), _NAME)
    require(is_within(sources, 0, n_columns), _NAME)
    for each in derived.derivations:
        if isinstance(each, Calendar):
            require(is_vector(each.parts, "i") and is_within(each.parts, 0, len(PARTS)), _NAME)
            require(is_vector(each.changes, "f8"), _NAME)
            require(is_vector(each.offsets, "f8", len(each.changes) + 1), _NAME)
        elif isinstance(each, Crosses):
            require(is_vector(each.operations, "i", len(each.sources)), _NAME)
            require(is_within(each.operations, 0, len(OPERATIONS)), _NAME)
            require(is_vector(each.factors, "f8", len(each.sources)), _NAME)
        else:
            require(is_vector(each.cells, "i8") and is_vector(each.kinds, "i"), _NAME)
            require(each.values.shape == (len(each.cells), len(each.kinds)), _NAME)
            require(each.values.dtype == np.float32 and each.terms.dtype == np.int64, _NAME)
    # The kernels take the width on trust.
    rows = derived.appended_to(Table([np.zeros((2, n_columns))])).rows()
    require(rows.shape == (2, n_columns + len(derived)), _NAME)
