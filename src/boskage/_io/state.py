"""An estimator's attributes as plain data, which outlasts the classes that hold it in memory.

Pickles and model files both carry this. Whatever changes its meaning, or renames a fitted
attribute, must raise `FORMAT` and convert the earlier formats; see docs/file-format.md.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._model import Ensemble
from .._table import Field, Schema
from .._training.row_sampler import RowSampler
from .require import is_vector, is_within, require
from .trees import narrowed, pack_trees, unpack_trees

FORMAT = 1

Record = dict[str, Any]

_TERMS = "weights", "columns", "offset", "divisor", "link"


def check_format(number: Any, holder: str) -> None:
    if type(number) is not int or number < 1:
        raise ValueError(f"{holder} is damaged: its format is {number!r}.")
    if number > FORMAT:
        raise ValueError(
            f"{holder} has format {number}, from a later release of boskage. This one reads "
            f"formats up to {FORMAT}: upgrade it."
        )


def pack(attributes: Record) -> Record:
    """Replace our private classes by records. All other values are left as they are."""
    state = dict(attributes)
    if "_ensemble_" in state:
        state.pop("estimators_", None)  # only a view of the trees
        if "_trees_" in state and state["_trees_"] is state["_ensemble_"].trees:
            state["_trees_"] = ()
    return state | {name: _CODECS[name][0](state[name]) for name in _CODECS if name in state}


def unpack(state: Record) -> Record:
    attributes = state | {name: _CODECS[name][1](state[name]) for name in _CODECS if name in state}
    if attributes.get("_trees_") == ():
        attributes["_trees_"] = attributes["_ensemble_"].trees
    return attributes


def _record(holder: Any, *names: str) -> Record:
    return {name: getattr(holder, name) for name in names}


def _pack_schema(schema: Schema) -> Record:
    return {"names": schema.names, "fields": list(map(_pack_field, schema.fields))}


def _pack_field(field: Field) -> Record:
    optional = [name for name in ("boolean", "text_format") if getattr(field, name)]
    return _record(field, "kind", "levels", "origin", *optional)


def _unpack_schema(record: Record) -> Schema:
    return Schema(record["names"], tuple(Field(**field) for field in record["fields"]))


def _pack_ensemble(ensemble: Ensemble) -> Record:
    return _record(ensemble, *_TERMS) | {"trees": pack_trees(ensemble.trees)}


def _unpack_ensemble(record: Record) -> Ensemble:
    terms = {name: record[name] for name in _TERMS}
    return Ensemble(unpack_trees(record["trees"]), **terms)


def _pack_batches(batches: list[tuple[RowSampler, np.ndarray]]) -> list[Record]:
    names = "n_rows", "members", "starts", "draws", "replace", "groups", "odds"
    return [{"plan": _record(sampler, *names), "seeds": seeds} for sampler, seeds in batches]


def _unpack_batches(records: list[Record]) -> list[tuple[RowSampler, np.ndarray]]:
    return [(RowSampler(**record["plan"]), record["seeds"]) for record in records]


def _pack_starts(starts: np.ndarray) -> Record:
    return {"sizes": narrowed(np.diff(starts))}


def _unpack_starts(record: Record) -> np.ndarray:
    sizes = record["sizes"]
    require(is_vector(sizes, "u") and is_within(sizes, 0, 2**31), "The number of a leaf's rows")
    return np.append(0, sizes.cumsum(dtype=np.int64))


_CODECS: dict[str, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    "_schema_": (_pack_schema, _unpack_schema),
    "_ensemble_": (_pack_ensemble, _unpack_ensemble),
    "_trees_": (pack_trees, unpack_trees),
    "_batches_": (_pack_batches, _unpack_batches),
    "_leaf_starts_": (_pack_starts, _unpack_starts),
}
