"""Labels, parameters and results as JSON. What JSON lacks is written as {"$tag": content}."""

import datetime as dt
import math
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np

from .archive import DTYPE

Reader = Callable[[Any], Any]

_BIT_GENERATORS = "MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64"


def encode(value: Any, arrays: dict[str, np.ndarray], other: Callable[[Any], Any]) -> Any:
    """Arrays are added to `arrays`. `other` gives the tag and content of any unknown object."""
    kind = type(value)
    if value is None or kind in (bool, int, str) or (kind is float and math.isfinite(value)):
        return value
    if kind is list:
        return [encode(item, arrays, other) for item in value]
    if isinstance(value, Mapping) and all(type(key) is str and key[:1] != "$" for key in value):
        return {key: encode(item, arrays, other) for key, item in value.items()}
    if isinstance(value, np.ndarray) and value.ndim and DTYPE.fullmatch(_portable(value.dtype)):
        name = str(len(arrays))
        arrays[name] = np.ascontiguousarray(value, _portable(value.dtype))
        return {"$array": name}
    if kind in (np.str_, np.bytes_):
        return encode(value.item(), arrays, other)
    tag, content = _tagged(value) or other(value)
    return {f"${tag}": encode(content, arrays, other)}


def decode(value: Any, readers: Mapping[str, Reader]) -> Any:
    """`readers` has those for arrays and for the tags of `other`."""
    if type(value) is list:
        return [decode(item, readers) for item in value]
    if type(value) is not dict:
        return value
    items = {key: decode(item, readers) for key, item in value.items()}
    if not any(key.startswith("$") for key in items):
        return items
    ((key, content),) = items.items()
    reader = _READERS.get(key[1:]) or readers.get(key[1:])
    if reader is None:
        raise ValueError(f"{key} is not a kind of value that this release knows.")
    return reader(content)


def _portable(dtype: np.dtype) -> str:
    return dtype.str.replace(">", "<")


def _tagged(value: Any) -> tuple[str, Any] | None:
    if isinstance(value, Mapping):
        return "dict", [list(pair) for pair in value.items()]
    if isinstance(value, np.generic) and DTYPE.fullmatch(dtype := _portable(value.dtype)):
        return "scalar", [dtype, (value.view("i8") if dtype[1] in "Mm" else value).item()]
    if isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype.kind in "OT":
        return "objects", value.tolist()
    # By name, since pandas may not be installed.
    name = f"{type(value).__module__.partition('.')[0]}.{type(value).__name__}"
    if name not in _KINDS:
        return None
    tag, write, _ = _KINDS[name]
    return tag, write(value)


def _read_scalar(content: list[Any]) -> Any:
    dtype, number = content
    if not DTYPE.fullmatch(dtype) or dtype[1] in "US":
        raise ValueError(f"{dtype!r} is not a type of number or time.")
    with np.errstate(over="raise"):
        return np.array([number], dtype)[0]


def _read_bits(state: dict[str, Any]) -> Any:
    # NumPy takes these positions on trust, and indexes with them.
    in_range = 0 <= state["state"].get("pos", 0) <= 624 and 0 <= state.get("buffer_pos", 0) <= 4
    if state["bit_generator"] not in _BIT_GENERATORS or not in_range:
        raise ValueError("random_state is not the state of one of NumPy's generators.")
    bits = getattr(np.random, state["bit_generator"])(0)
    bits.state = state
    return bits


def _read_random_state(state: dict[str, Any]) -> np.random.RandomState:
    random_state = np.random.RandomState(_read_bits(state))
    random_state.set_state(state)
    return random_state


def _pandas() -> Any:
    try:
        import pandas
    except ImportError:
        raise ImportError("This model has pandas objects as labels: install pandas.") from None
    return pandas


# For each type: its tag, and functions to and from its content.
_KINDS: dict[str, tuple[str, Reader, Reader]] = {
    "builtins.float": ("float", repr, float),
    "builtins.tuple": ("tuple", list, tuple),
    "builtins.bytes": ("bytes", bytes.hex, bytes.fromhex),
    "decimal.Decimal": ("decimal", str, Decimal),
    "uuid.UUID": ("uuid", str, UUID),
    "datetime.date": ("date", dt.date.isoformat, dt.date.fromisoformat),
    "datetime.time": ("time", dt.time.isoformat, dt.time.fromisoformat),
    "datetime.datetime": ("datetime", dt.datetime.isoformat, dt.datetime.fromisoformat),
    "datetime.timedelta": (
        "timedelta",
        lambda span: [span.days, span.seconds, span.microseconds],
        lambda parts: dt.timedelta(*parts),
    ),
    "pandas.Timestamp": (
        "pandas.Timestamp",
        lambda time: [time.isoformat(), time.unit],
        lambda parts: _pandas().Timestamp(parts[0]).as_unit(parts[1]),
    ),
    "pandas.Timedelta": (
        "pandas.Timedelta",
        lambda span: span.to_numpy(),
        lambda ticks: _pandas().Timedelta(ticks),
    ),
    "pandas.Period": (
        "pandas.Period",
        lambda period: [period.ordinal, period.freqstr],
        lambda parts: _pandas().Period(ordinal=parts[0], freq=parts[1]),
    ),
    "pandas.Interval": (
        "pandas.Interval",
        lambda interval: [interval.left, interval.right, interval.closed],
        lambda parts: _pandas().Interval(*parts),
    ),
    "numpy.RandomState": (
        "RandomState",
        lambda random_state: random_state.get_state(legacy=False),
        _read_random_state,
    ),
    "numpy.Generator": (
        "Generator",
        lambda generator: generator.bit_generator.state,
        lambda state: np.random.Generator(_read_bits(state)),
    ),
}
_READERS: dict[str, Reader] = {
    "dict": dict,
    "scalar": _read_scalar,
    "objects": lambda items: np.fromiter(items, object),
    **{tag: read for tag, _, read in _KINDS.values()},
}
