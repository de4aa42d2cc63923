"""Numbers written as text. A format is named by how it writes 1234.5, as in "$1,234.5"."""

import re
from collections.abc import Callable
from functools import cache

from .values import MAX_INTEGER

PLAIN, POINT, COMMA = "1234.5", "1,234.5", "1.234,5"
SYMBOLS = "%$€£¥"


def with_symbol(style: str, symbol: str) -> str:
    return style + symbol if symbol == "%" else symbol + style


NUMBER_FORMATS = {
    with_symbol(style, symbol): (style, symbol)
    for style in (PLAIN, POINT, COMMA)
    for symbol in ("", *SYMBOLS)
}


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    indian = r"| [1-9]\d? (?:,\d\d)+ ,\d{3}" if thousands == "," else ""
    return re.compile(
        rf"""(?: [$€£¥][ ]* (?=\() )? (?P<bracket>\()?
        (?P<sign> [-+]? (?:[$€£¥][ ]*)? | [$€£¥][ ]*- )
        (?P<digits>
            (?: \d+ | [1-9]\d{{0,2}} (?:[{thousands}' ]\d{{3}})+ {indian} )
            (?:[{decimal}]\d*)?
            | 0[{thousands}]\d{{3}}[{decimal}]\d+ | [{decimal}]\d+ | inf(?:inity)?$
        )
        (?P<exponent> e[-+]?\d+ )? (?:[ ]?[{SYMBOLS}])? (?(bracket)\))""",
        re.VERBOSE | re.IGNORECASE | re.ASCII,
    )


_PATTERNS = {PLAIN: _pattern(".", ""), POINT: _pattern(".", ","), COMMA: _pattern(",", ".")}


def is_number(text: str) -> bool:
    return bool(_PATTERNS[POINT].fullmatch(text) or _PATTERNS[COMMA].fullmatch(text))


@cache
def number_parser(text_format: str) -> Callable[[str], int | float | None]:
    """A function that gives None for text in another format. The symbol may be left out."""
    style, symbol = NUMBER_FORMATS[text_format]
    match = _PATTERNS[style].fullmatch
    other_symbol = re.compile(f"[{SYMBOLS.replace(symbol, '')}]").search
    decimal, thousands = ",." if style == COMMA else ".,"
    plain = str.maketrans(decimal, ".", thousands + "' ")

    def parse(text: str) -> int | float | None:
        if not (found := match(text)) or other_symbol(text):
            return None
        bracket, sign, digits, exponent = found.groups("")
        digits = digits.translate(plain) + exponent
        number = float(digits)
        if digits.isdigit() and number < MAX_INTEGER:
            number = int(digits)
        return -number if bracket or "-" in sign else number

    return parse
