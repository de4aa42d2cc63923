"""Tell numbers that were read as text from labels."""

import re
from collections.abc import Sequence
from typing import Any

_NUMBER = re.compile(
    r"""[-+\u2212(]?\s?[$€£¥]?\s?-?
    (?: \d{1,3}(?:[,.'\s]\d{3})+(?:[.,]\d+)? | \d+(?:[.,]\d*)? | [.,]\d+ )
    (?:e[-+]?\d+)? \s?[%$€£¥)]?""",
    re.VERBOSE | re.IGNORECASE,
)
_PLACEHOLDER = re.compile(r"\W*|#?n[./]?a\.?|nan|null|none|missing|unknown|-?inf", re.IGNORECASE)
_FEW_CODES = 12
_CODE_WIDTH = 5
_SAMPLE = 1000


def refuse_numbers_as_text(levels: Sequence[Any]) -> None:
    """Raise if the distinct values are mostly numbers, unless they are plainly codes."""
    sample = [_text(level) for level in levels[:: len(levels) // _SAMPLE + 1]]
    numbers = [text for text in sample if _NUMBER.fullmatch(text)]
    n_words = sum(not _PLACEHOLDER.fullmatch(text) for text in sample) - len(numbers)
    if len(numbers) < 2 or n_words > max(len(numbers) // 10, len(numbers) > _FEW_CODES):
        return
    if all(text.isdigit() for text in numbers):
        padded = any(len(text) > 1 and text[0] == "0" for text in numbers)
        clean = len(numbers) + n_words == len(sample)
        one_width = len(set(map(len, numbers))) == 1 and len(numbers[0]) >= _CODE_WIDTH
        if padded or (clean and (one_width or len(numbers) <= _FEW_CODES)):
            return
    offender = next((level for level in levels if not _is_plain(level)), levels[0])
    raise ValueError(
        f"It holds mostly numbers, but as text, such as {offender!r}. Convert it to numbers "
        "(pandas.to_numeric, or the decimal, thousands and na_values options of read_csv), or name "
        "it in categorical_features if the values are labels."
    )


def _text(level: Any) -> str:
    return (level.decode("latin-1") if isinstance(level, bytes) else str(level)).strip()


def _is_plain(level: Any) -> bool:
    return re.fullmatch(r"-?\d+\.?\d*", _text(level)) is not None
