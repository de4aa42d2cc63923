"""Colours that colour-blind readers can tell apart (Okabe and Ito's palette)."""

from typing import Any

import numpy as np

BLUE, ORANGE, GREEN, VERMILION = "#0072b2", "#e69f00", "#009e73", "#d55e00"
SKY_BLUE, PINK, YELLOW, GREY = "#56b4e9", "#cc79a7", "#f0e442", "#999999"
PALETTE = BLUE, ORANGE, GREEN, PINK, SKY_BLUE, VERMILION, YELLOW


def class_colours(shares: np.ndarray) -> list[str]:
    """A colour for each of the commonest classes. The rest, if there are many, are all grey."""
    commonest = np.sort(np.argsort(-shares, kind="stable")[: len(PALETTE)])
    colour_of = dict(zip(commonest.tolist(), PALETTE, strict=False))
    return [colour_of.get(k, GREY) for k in range(len(shares))]


def read_colours(fill_colors: Any, count: int) -> list[str]:
    """A user's colours in hexadecimal."""
    from matplotlib.colors import to_hex

    if len(fill_colors) != count:
        raise ValueError(
            f"fill_colors has {len(fill_colors)} colours, but this tree needs {count}: one for "
            "each class, or one for a regression tree."
        )
    try:
        return [to_hex(colour) for colour in fill_colors]
    except ValueError as error:
        raise ValueError(f"fill_colors must hold matplotlib's colours. {error}") from None


def tint(colour: str, strength: float) -> str:
    """Between white, at 0, and the colour, at 1."""
    channels = bytes.fromhex(colour[1:])
    return "#" + bytes(round(255 - strength * (255 - channel)) for channel in channels).hex()
