"""Tell when two levels, or two column names, are spellings of the same thing."""

import re
import string
import unicodedata
from collections.abc import Callable, Hashable, Iterable
from typing import Any

import numpy as np

from .values import kind_of, match_key

_PADDING = string.whitespace + "\0\ufeff\u200b"  # with the byte order mark and zero-width space
# Unicode's other compatibility forms, such as superscripts and fractions, carry a meaning.
_SAME_LETTER = "<wide>", "<narrow>", "<noBreak>", "<compat>"
# Quotes and dashes as a word processor replaces them, and the minus sign.
_PUNCTUATION = str.maketrans(
    "\u2018\u2019\u201c\u201d\u2010\u2011\u2013\u2014\u2212", "''\"\"-----"
)
_MAX_FLOAT32 = float(np.finfo(np.float32).max)
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")


def normalize(text: str | bytes) -> str:
    """Without surrounding space, and in one Unicode form."""
    if isinstance(text, bytes):
        text = text.decode(errors="surrogateescape")
    if not text.isascii():
        if not unicodedata.is_normalized("NFKC", text):
            text = unicodedata.normalize("NFC", "".join(map(_plain_letter, text)))
        text = text.translate(_PUNCTUATION)
    return text.strip(_PADDING)


def _plain_letter(letter: str) -> str:
    same = unicodedata.decomposition(letter).startswith(_SAME_LETTER)
    return unicodedata.normalize("NFKC", letter) if same else letter


def level_key(value: Any) -> Hashable:
    """Values with the same key are one level at fit."""
    return normalize(value) if isinstance(value, str | bytes) else match_key(value)


def loose_key(value: Any) -> Hashable:
    """Also the same in any letter case, and for a number and its plain text."""
    if isinstance(value, bool | np.bool_):
        value = str(value)
    elif kind_of(value) == "number":
        value = str(int(value) if _is_whole(value) else float(value))
    if not isinstance(value, str | bytes):
        return match_key(value)
    text = normalize(value).casefold()
    return text.removesuffix(".0") if _PLAIN_NUMBER.fullmatch(text) else text


def float32_key(value: Any) -> float | None:
    if kind_of(value) != "number" or not abs(value) <= _MAX_FLOAT32:
        return None
    return float(np.float32(value))


def _is_whole(number: Any) -> bool:
    return abs(number) != np.inf and number == number and number == int(number)


def kinds_of(value: Any) -> set[str]:
    """The kinds of level that a value could match."""
    if kind_of(value) == "text" and _PLAIN_NUMBER.fullmatch(normalize(value)):
        return {"text", "number"}
    return {kind_of(value)}


def name_key(name: Hashable) -> Hashable:
    return "".join(normalize(name).casefold().split()) if isinstance(name, str | bytes) else name


def group_by[T](items: Iterable[T], key: Callable[[T], Hashable]) -> dict[Hashable, list[T]]:
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def similar_labels(labels: Iterable[Any]) -> str:
    """A list of the labels that differ only in space, case or a final full stop; often empty."""
    texts = [label for label in labels if isinstance(label, str)]
    keys = [normalize(text).casefold().removesuffix(".") or text for text in texts]
    if len(set(keys)) == len(keys):
        return ""
    groups = group_by(range(len(texts)), keys.__getitem__).values()
    return listed([" and ".join(repr(str(texts[i])) for i in g) for g in groups if len(g) > 1])


def listed(items: list[str], limit: int = 10) -> str:
    return ", ".join(items[:limit]) + (", ..." if len(items) > limit else "")
