"""Colours that are legible on the background of the axes, be it light or dark."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from matplotlib import colormaps, rcParams
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, ListedColormap, to_hex, to_rgb, to_rgba

from ..explain.colours import BLUE, GREY, SKY_BLUE


@dataclass(frozen=True)
class Theme:
    background: str
    text: str

    @classmethod
    def of(cls, ax: Axes) -> Self:
        """Behind transparent axes there is taken to be the opposite of the colour of text."""
        text = to_hex(rcParams["text.color"])
        layers = [ax.get_facecolor()] * ax.axison + [ax.figure.get_facecolor()]
        opaque = (to_hex(layer) for layer in layers if to_rgba(layer)[3] > 0.5)
        background = next(opaque, _opposite(text))
        return cls(background, _opposite(text) if _is_dark(text) == _is_dark(background) else text)

    @property
    def is_dark(self) -> bool:
        return _is_dark(self.background)

    @property
    def blue(self) -> str:
        return SKY_BLUE if self.is_dark else BLUE

    @property
    def low_to_high(self) -> Colormap:
        """Without the end that would be lost on the background. NaN is grey."""
        steps = range(50, 250) if self.is_dark else range(220)
        return ListedColormap(colormaps["plasma"](steps)).with_extremes(bad=GREY)

    def tint(self, colour: str, strength: float) -> str:
        """Between the background, at 0, and the colour, at 1."""
        start, end = np.array(to_rgb(self.background)), np.array(to_rgb(colour))
        red, green, blue = start + strength * (end - start)
        return to_hex((red, green, blue))


def _is_dark(colour: str) -> bool:
    return bool(np.dot(to_rgb(colour), (0.3, 0.6, 0.1)) < 0.5)


def _opposite(colour: str) -> str:
    return "#ffffff" if _is_dark(colour) else "#000000"
