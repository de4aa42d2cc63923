"""An estimator's attributes as its family's record, which pickles and model files both carry.

Whatever changes the meaning of a record must raise `FORMAT` and convert the earlier formats; see
docs/file-format.md.
"""

from typing import Any

from .codecs import Record
from .families import Family

FORMAT = 1


def check_format(number: Any, holder: str) -> None:
    if type(number) is not int or number < 1:
        raise ValueError(f"{holder} is damaged: its format is {number!r}.")
    if number > FORMAT:
        raise ValueError(
            f"{holder} has format {number}, from a later release of boskage. This one reads "
            f"formats up to {FORMAT}: upgrade it."
        )


def pack(family: Family, attributes: Record) -> Record:
    """Store the family's attributes under their keys. All others are left as they are."""
    others = dict(attributes)
    found = [entry for entry in family.entries if entry.attribute in others]
    values = {entry.key: others.pop(entry.attribute) for entry in found}
    if "_ensemble_" in values:
        others.pop("estimators_", None)  # only a view of the trees
        if values.get("_trees_") is values["_ensemble_"].trees:
            values["_trees_"] = ()
    return others | {entry.key: entry.codec.pack(values[entry.key]) for entry in found}


def unpack(family: Family, state: Record) -> Record:
    """The reverse of `pack`."""
    others = dict(state)
    found = [entry for entry in family.entries if entry.key in others]
    values = {entry.key: entry.codec.unpack(others.pop(entry.key)) for entry in found}
    if values.get("_trees_") == ():
        values["_trees_"] = values["_ensemble_"].trees
    return others | {entry.attribute: values[entry.key] for entry in found}
