"""Our private classes as plain data, and back. The keys written here are part of the format."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np

from .._model import Ensemble
from .._model.hazards import LeafHazards
from .._model.unseen import Unseen
from .._table import Field, Schema
from .._table.derived import Calendar, Crosses, DerivedColumns, LevelStatistics
from .._table.statistics import Statistics
from .._training.isolation import Subsamples
from .._training.row_sampler import RowSampler
from .require import is_vector, is_within, require
from .trees import narrowed, pack_trees, unpack_trees

Record = dict[str, Any]

_TERMS = "weights", "columns", "offset", "divisor", "link"
_DERIVATIONS = {"calendar": Calendar, "crosses": Crosses, "level_statistics": LevelStatistics}


class Codec(NamedTuple):
    pack: Callable[[Any], Any]
    unpack: Callable[[Any], Any]


def _record(holder: Any, *names: str) -> Record:
    return {name: getattr(holder, name) for name in names}


def _pack_schema(schema: Schema) -> Record:
    record = {"names": schema.names, "fields": list(map(_pack_field, schema.fields))}
    return record | {"statistics": dict(vars(schema.statistics))} if schema.statistics else record


def _pack_field(field: Field) -> Record:
    optional = [
        name for name in ("boolean", "text_format", "missing_range") if getattr(field, name)
    ]
    return _record(field, "kind", "levels", "origin", *optional)


def _unpack_schema(record: Record) -> Schema:
    statistics = Statistics(**record["statistics"]) if "statistics" in record else None
    return Schema(record["names"], tuple(Field(**field) for field in record["fields"]), statistics)


def _pack_ensemble(ensemble: Ensemble) -> Record:
    return _record(ensemble, *_TERMS) | {"trees": pack_trees(ensemble.trees)}


def _unpack_ensemble(record: Record) -> Ensemble:
    terms = {name: record[name] for name in _TERMS}
    return Ensemble(unpack_trees(record["trees"]), **terms)


def _pack_derived(derived: DerivedColumns) -> list[tuple[str, Record]]:
    name_of = {kind: name for name, kind in _DERIVATIONS.items()}
    return [
        (name_of[type(each)], _record(each, *(field.name for field in fields(each))))
        for each in derived.derivations
    ]


def _unpack_derived(records: list[tuple[str, Record]]) -> DerivedColumns:
    return DerivedColumns(tuple(_DERIVATIONS[name](**record) for name, record in records))


def _pack_batches(batches: list[tuple[RowSampler, np.ndarray]]) -> list[Record]:
    names = "n_rows", "members", "starts", "draws", "replace", "groups", "odds"
    return [{"plan": _record(sampler, *names), "seeds": seeds} for sampler, seeds in batches]


def _unpack_batches(records: list[Record]) -> list[tuple[RowSampler, np.ndarray]]:
    return [(RowSampler(**record["plan"]), record["seeds"]) for record in records]


def _pack_subsamples(batches: list[Subsamples]) -> list[Record]:
    return [_record(batch, "n_rows", "size", "replace", "weights", "seeds") for batch in batches]


def _pack_starts(starts: np.ndarray) -> Record:
    return {"sizes": narrowed(np.diff(starts))}


def _unpack_starts(record: Record) -> np.ndarray:
    sizes = record["sizes"]
    require(is_vector(sizes, "u") and is_within(sizes, 0, 2**31), "The number of a leaf's rows")
    return np.append(0, sizes.cumsum(dtype=np.int64))


def _pack_hazards(steps: LeafHazards) -> Record:
    return _pack_starts(steps.starts) | _record(steps, "times", "hazards")


def _unpack_hazards(record: Record) -> LeafHazards:
    return LeafHazards(_unpack_starts(record), record["times"], record["hazards"])


PLAIN = Codec(lambda value: value, lambda value: value)
SCHEMA = Codec(_pack_schema, _unpack_schema)
ENSEMBLE = Codec(_pack_ensemble, _unpack_ensemble)
DERIVED = Codec(_pack_derived, _unpack_derived)
TREES = Codec(pack_trees, unpack_trees)
BATCHES = Codec(_pack_batches, _unpack_batches)
HAZARDS = Codec(_pack_hazards, _unpack_hazards)
STARTS = Codec(_pack_starts, _unpack_starts)
SUBSAMPLES = Codec(_pack_subsamples, lambda records: [Subsamples(**record) for record in records])
UNSEEN = Codec(
    lambda unseen: _record(unseen, "penalties", "had_missing"), lambda record: Unseen(**record)
)
