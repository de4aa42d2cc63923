"""Every parameter once: what it may be, and what it means."""

import dataclasses
import functools
import textwrap
from collections.abc import Mapping
from typing import Any, NamedTuple, dataclass_transform

import numpy as np

from .._utils.validation import (
    BOOL,
    FUNCTION,
    NONE,
    SEQUENCE,
    SHARE,
    Choice,
    at_least,
    check,
    either,
    instance,
    is_int,
    one_of,
    real,
)

_wrap = functools.cache(textwrap.wrap)


class Parameter(NamedTuple):
    choices: tuple[Choice, ...]
    meaning: str

    @property
    def wording(self) -> str:
        return either(self.choices)


def parameter(*choices: Choice, means: str) -> Parameter:
    return Parameter(choices, means)


GLOSSARY = {
    "n_estimators": parameter(at_least(1), means="The number of members."),
    "splitter": parameter(
        one_of("best", "random"),
        means="Whether each candidate feature offers its best threshold, or one drawn uniformly "
        "between its least and greatest value in the node.",
    ),
    "max_depth": parameter(at_least(1), NONE, means="The greatest depth of a leaf."),
    "min_samples_split": parameter(
        at_least(2), SHARE, means="The fewest rows, or share of all rows, in a node that is split."
    ),
    "min_samples_leaf": parameter(
        at_least(1),
        real("(0, 1)", ints=False),
        means="The fewest rows, or share of all rows, in a leaf. A row drawn twice counts once.",
    ),
    "min_weight_fraction_leaf": parameter(
        real("[0, 0.5]"), means="The least share of the total weight in a leaf."
    ),
    "max_features": parameter(
        at_least(1),
        SHARE,
        one_of("sqrt", "log2"),
        NONE,
        means="The number, or share, of features drawn as candidates for each split; None for all. "
        "Only features that vary in the node count.",
    ),
    "max_leaf_nodes": parameter(
        at_least(2), NONE, means="Grow the best splits first, up to this many leaves."
    ),
    "min_impurity_decrease": parameter(
        real("[0, inf)"),
        means="The least decrease in impurity, times the node's share of the weight, for a split.",
    ),
    "ccp_alpha": parameter(
        real("[0, inf]"), means="The cost of a leaf in cost-complexity pruning; 0 prunes nothing."
    ),
    "monotonic_cst": parameter(
        instance("a dict", Mapping),
        SEQUENCE,
        NONE,
        means="For each column, or for those that a dict names: 1 if the prediction may only rise "
        "with it, -1 if it may only fall, or 0. For two classes, that is the second one's "
        "probability.",
    ),
    "categorical_features": parameter(
        one_of("from_dtype"),
        SEQUENCE,
        NONE,
        means="Names, positions or a mask of columns to split into sets of levels, besides the "
        "categorical columns and the text that holds neither numbers nor dates. An integer is a "
        "position. Text in these columns is never parsed. 'from_dtype' and None add none.",
    ),
    "class_weight": parameter(
        instance("a dict", Mapping),
        Choice(
            "a list of dicts",
            lambda value: isinstance(value, list) and all(isinstance(v, Mapping) for v in value),
        ),
        one_of("balanced"),
        NONE,
        means="A weight for each class label, with a dict for each output if there are several. "
        "'balanced' gives the classes equal total weight.",
    ),
    "offset_column": parameter(
        instance("a name", str),
        at_least(0),
        NONE,
        means="A column of X that is added to the raw score, and is never split on.",
    ),
    "bootstrap": parameter(BOOL, means="Whether rows are drawn with replacement."),
    "max_samples": parameter(
        at_least(1),
        real("(0, inf)", ints=False),
        NONE,
        means="The number, or share, of rows (or groups) drawn for each member; None for all.",
    ),
    "sampling": parameter(
        one_of("uniform", "stratified", "balanced"),
        means="'stratified' draws from each class in proportion to its size. 'balanced' draws "
        "equally from each, by default as many rows as the smallest has.",
    ),
    "oob_score": parameter(
        BOOL,
        FUNCTION,
        means="Whether to score each row by the members that did not draw it: by accuracy or R², "
        "or by a given `metric(y_true, y_pred)`.",
    ),
    "warm_start": parameter(BOOL, means="Whether `fit` keeps the fitted members and adds more."),
    "random_state": parameter(
        at_least(0),
        instance("a RandomState or Generator", np.random.RandomState | np.random.Generator),
        NONE,
        means="The seed. One seed gives the same model with any number of threads.",
    ),
    "n_jobs": parameter(
        Choice("a non-zero int", lambda value: is_int(value) and value != 0),
        NONE,
        means="The number of threads. None and -1 use every usable core, -2 all but one.",
    ),
    "verbose": parameter(at_least(0), BOOL, means="Whether to show a progress bar while fitting."),
}


def glossary_of(cls: type) -> dict[str, Parameter]:
    """A class's `_glossary` adds to, or overrides, those of its bases."""
    merged = dict(GLOSSARY)
    for base in reversed(cls.__mro__):
        merged.update(vars(base).get("_glossary", {}))
    return merged


@dataclass_transform(kw_only_default=True, field_specifiers=(dataclasses.field,))
def parameters[T](cls: type[T]) -> type[T]:
    """Make `__init__` from the annotated attributes, and fill {parameters} in the docstring."""
    doc = cls.__doc__ or ""  # which the compiler has dedented
    made: Any = dataclasses.dataclass(cls, kw_only=True, eq=False, repr=False, match_args=False)
    if "{parameters}" in doc:
        glossary, lines = glossary_of(cls), ["Parameters", "-" * 10]
        for field in sorted(dataclasses.fields(made), key=lambda field: field.kw_only is True):
            entry = glossary[field.name]
            lines.append(f"{field.name} : {entry.wording}, default={field.default!r}")
            lines += ["    " + line for line in _wrap(entry.meaning, 88)]
        before, after = doc.split("{parameters}")
        made.__doc__ = before + "\n".join(lines) + after
    return made


def positional(default: Any) -> Any:
    """The default of the one parameter that may be passed without its name."""
    return dataclasses.field(default=default, kw_only=False)


def declared_parameters(estimator: Any) -> dict[str, Any]:
    """Unlike `get_params`, this has those that a subclass leaves out of its own `__init__`."""
    return {field.name: getattr(estimator, field.name) for field in dataclasses.fields(estimator)}


def check_parameters(estimator: Any) -> None:
    glossary = glossary_of(type(estimator))
    for name, value in declared_parameters(estimator).items():
        if name in glossary:  # a user's subclass may add its own
            check(*glossary[name].choices, **{name: value})


def draw_entropy(random_state: Any) -> int:
    """The root of all of a fit's seeds. NumPy's global state is neither read nor advanced."""
    if is_int(random_state):
        return int(random_state)
    source = np.random.default_rng() if random_state is None else random_state
    return int.from_bytes(source.bytes(8), "little")


def member_seeds(entropy: int, n_members: int) -> np.ndarray:
    """A member's seed depends on its position, not on how many others there are."""
    return np.random.SeedSequence(entropy).generate_state(int(n_members), np.uint64)
