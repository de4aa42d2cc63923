"""Targets and weights, checked and encoded."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse
from sklearn.exceptions import DataConversionWarning

from .number_formats import NUMBER_FORMATS, is_number
from .sources import from_series, unmasked
from .text import AmbiguousTextError, infer_format, parse_text
from .values import Labels, Numbers, Values, from_array, kind_of, match_key, sort_labels, to_labels

MAX_CLASSES = 2**16
MAX_MAGNITUDE = 1e100  # weighted sums of squares must not overflow


@dataclass(frozen=True)
class Target:
    values: np.ndarray  # [row, output], float64: numbers, or positions in `classes`
    classes: list[np.ndarray] | None = None  # for each output

    @property
    def n_classes(self) -> list[int]:
        """For each output; 0 for numbers."""
        return [0] * self.values.shape[1] if self.classes is None else list(map(len, self.classes))

    @classmethod
    def of_numbers(cls, y: Any, n_rows: int, multi_output: bool) -> Target:
        columns = [to_numbers(column, "y") for column in _columns(y, n_rows, multi_output)]
        return cls(_stacked(columns))

    @classmethod
    def of_labels(
        cls, y: Any, n_rows: int, multi_output: bool, known: list[np.ndarray] | None = None
    ) -> Target:
        """With `known`, labels are coded by these classes, and others are refused."""
        encoded = [_encode_labels(column) for column in _columns(y, n_rows, multi_output)]
        if known is None:
            return cls(_stacked([codes for _, codes in encoded]), [found for found, _ in encoded])
        if len(known) != len(encoded):
            raise ValueError(f"y has {len(encoded)} outputs, but had {len(known)} at fit.")
        pairs = zip(encoded, known, strict=True)
        return cls(_stacked([positions_in(old, new)[codes] for (new, codes), old in pairs]), known)

    def class_weights(self, class_weight: Any, weights: np.ndarray) -> np.ndarray:
        """Multiply each row's weight by that of its class in each output."""
        if class_weight is None or self.classes is None:
            return weights
        choices = class_weight if isinstance(class_weight, list) else [class_weight]
        if isinstance(class_weight, str):
            choices *= len(self.classes)
        if len(choices) != len(self.classes):
            raise ValueError(f"class_weight needs a dict for each of {len(self.classes)} outputs.")
        result = weights
        for choice, classes, codes in zip(choices, self.classes, self.values.T, strict=True):
            codes = codes.astype(np.intp)
            if isinstance(choice, Mapping):
                factors = _weights_of_classes(choice, classes)
            else:
                totals = np.bincount(codes, weights)
                factors = weights.sum() / np.count_nonzero(totals) / np.where(totals, totals, 1)
            result = result * factors[codes]
        return read_weights(result, len(result), "class_weight") if weights.any() else weights


def _keys(labels: np.ndarray) -> list[Any]:
    # `tolist` would turn nanoseconds into integers.
    return list(map(match_key, labels if labels.dtype.kind in "Mm" else labels.tolist()))


def positions_in(classes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    position_of = {label: position for position, label in enumerate(_keys(classes))}
    try:
        return np.array([position_of[label] for label in _keys(labels)], np.intp)
    except KeyError as error:
        raise ValueError(f"y has the label {error}, which the model was not fitted on.") from None


def read_weights(sample_weight: Any, n_rows: int, name: str = "sample_weight") -> np.ndarray:
    if sample_weight is None:
        return np.broadcast_to(1.0, n_rows)
    given = np.asarray(unmasked(sample_weight))
    if given.shape not in ((), (n_rows,)):
        raise ValueError(f"{name} has shape {given.shape}, but X has {n_rows} rows.")
    weights = np.ascontiguousarray(to_numbers(np.broadcast_to(given, n_rows), name))
    if weights.min() < 0:
        raise ValueError(f"{name} gives row {weights.argmin()} a negative weight.")
    if weights.max() < 1 / MAX_MAGNITUDE:
        raise ValueError(f"{name} leaves all weights zero; at least one must be above zero.")
    return weights


def read_groups(groups: Any, n_rows: int, name: str = "groups") -> np.ndarray:
    """Number the groups in order of first appearance."""
    given = np.asarray(unmasked(groups))
    if given.shape != (n_rows,):
        raise ValueError(f"{name} has shape {given.shape}, but X has {n_rows} rows.")
    codes = to_labels(given.tolist()).codes
    if codes.min() < 0:
        raise ValueError(f"{name} is missing at row {codes.argmin()}.")
    return codes


def _stacked(columns: list[np.ndarray]) -> np.ndarray:
    return np.ascontiguousarray(np.stack(columns, axis=1), np.float64)


def _columns(y: Any, n_rows: int, multi_output: bool) -> list[Any]:
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    if sparse.issparse(y):
        raise ValueError("y is a sparse matrix. Pass y.toarray().")
    series = None
    if not isinstance(y, np.ndarray) and len(getattr(y, "shape", ())) < 2:
        series = nw.from_native(y, pass_through=True, allow_series=True)
    columns: list[Any]
    if isinstance(series, nw.Series) and series.dtype in (nw.String, nw.Categorical, nw.Enum):
        columns, length = [from_series(series)], len(series)
    else:
        array = np.asarray(unmasked(y))
        if array.dtype.kind == "U" and isinstance(y, list | tuple):
            objects = np.asarray(y, dtype=object)  # NumPy made text of any numbers, NaN too
            array = array if (array == objects).all() else objects
        if array.ndim not in (1, 2) or array.shape[1:] == (0,):
            raise ValueError(f"y must be a column or a table, but has shape {array.shape}.")
        columns, length = list(array.T) if array.ndim == 2 else [array], len(array)
        if array.ndim == 2 and not multi_output:
            if len(columns) > 1:
                raise ValueError(f"y should be a 1d array, but has shape {array.shape}.")
            message = "A column-vector y was passed when a 1d array was expected."
            warnings.warn(message, DataConversionWarning, stacklevel=2)
    if length != n_rows:
        raise ValueError(f"X and y have inconsistent numbers of samples: {n_rows} and {length}.")
    return columns


def to_numbers(column: Any, name: str) -> np.ndarray:
    values = from_array(column) if isinstance(column, np.ndarray) else column
    if isinstance(values, Labels) and name == "y":
        values = _parse_target(values)
    if isinstance(values, Labels) and values.levels:
        values = from_array(np.array([*values.levels, None], object)[values.codes])
    if values.all_missing():
        raise ValueError(f"Input {name} contains NaN or a missing value, at row 0.")
    if not isinstance(values, Numbers):
        found = values.levels if isinstance(values, Labels) else values.ticks
        others = [value for value in found if kind_of(value) != "number"]
        example = next((x for x in others if not is_number(str(x))), others[0])
        raise ValueError(f"{name} must hold numbers, but holds {example!r}.")
    numbers = values.values.astype(np.float64, copy=False)
    if values.missing is not None:
        numbers = np.where(values.missing, np.nan, numbers)
    _refuse_extremes(numbers, name)
    return numbers


def _parse_target(labels: Labels) -> Values:
    try:
        text_format = infer_format(labels.used_levels(), allow_codes=False)
    except AmbiguousTextError as error:
        raise ValueError(f"y must hold numbers. {error}") from None
    return parse_text(labels, text_format) if text_format in NUMBER_FORMATS else labels


def _refuse_extremes(numbers: np.ndarray, name: str) -> None:
    bad = ~(np.abs(numbers, dtype=np.float64) <= MAX_MAGNITUDE)
    if bad.any():
        value = numbers[bad.argmax()]
        cause = "NaN or a missing value" if np.isnan(value) else "infinity"
        if np.isfinite(value):
            cause = f"{value:g}, beyond the limit of {MAX_MAGNITUDE:g}"
        raise ValueError(f"Input {name} contains {cause}, at row {bad.argmax()}.")


def _encode_labels(column: Any) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each row's position among them."""
    if isinstance(column, np.ndarray) and column.dtype.kind not in "OT":
        if column.dtype.kind == "c":
            raise ValueError("Complex data not supported in y.")
        _refuse_missing_labels(column != column)
        classes = np.unique(column)
        codes = np.searchsorted(classes, column)
    else:
        labels = column if isinstance(column, Labels) else to_labels(column.tolist())
        _refuse_missing_labels(labels.codes < 0)
        used = labels.used_codes()
        found: np.ndarray = np.fromiter((labels.levels[code] for code in used), "O")
        classes = np.fromiter(sort_labels(found), object)
        positions = np.zeros(len(labels.levels), np.intp)
        positions[used] = positions_in(classes, found)
        codes = positions[labels.codes]
        if all(kind_of(label) == "number" for label in classes):
            classes = np.array(classes.tolist())
    if classes.dtype.kind == "f":
        _refuse_extremes(classes[codes], "y")
        if (fractions := classes[classes % 1 != 0]).size:
            raise ValueError(
                f"Unknown label type: continuous. y holds {fractions[0]}. Use a regressor, or "
                "turn the labels into text."
            )
    if len(classes) > MAX_CLASSES:
        raise ValueError(f"y has {len(classes):,} classes, and the limit is {MAX_CLASSES:,}.")
    return classes, codes


def _refuse_missing_labels(missing: np.ndarray) -> None:
    if missing.any():
        raise ValueError(f"Input y contains NaN or a missing label, at row {missing.argmax()}.")


def _weights_of_classes(class_weight: Mapping[Any, float], classes: np.ndarray) -> np.ndarray:
    labels = _keys(classes)
    class_weight = {match_key(label): weight for label, weight in class_weight.items()}
    unknown = set(class_weight) - set(labels)
    # A fold may lack a class, so an unknown key is a mistake only if some class has no weight.
    if unknown and set(labels) - set(class_weight):
        raise ValueError(f"class_weight has {unknown.pop()!r}, which is not a class of y.")
    return to_numbers(np.array([class_weight.get(label, 1) for label in labels]), "class_weight")
