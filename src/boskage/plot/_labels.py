"""Labels that are placed when they are drawn, as only then is their size known."""

from typing import Any

import numpy as np
from matplotlib.text import Text
from matplotlib.transforms import Bbox
from scipy.optimize import isotonic_regression

from ._canvas import LITERAL

_GAP = 7  # points


class BoundedLabel(Text):
    """In the middle of a rectangle, and hidden if it does not fit there."""

    def __init__(self, corners: np.ndarray, words: str, **style: Any) -> None:
        self.area = Bbox(np.array([corners.min(axis=0), corners.max(axis=0)]))
        x, y = self.area.get_points().mean(axis=0)
        super().__init__(x, y, words, ha="center", va="center", **style, **LITERAL)
        self.set_in_layout(False)

    def fits(self, renderer: Any = None) -> bool:
        """Upright if it can be, and else along the rectangle's height."""
        room = np.subtract(self.area.transformed(self.get_transform()).size, 4)
        for rotation in (0, 90):
            self.set_rotation(rotation)
            if (self.get_window_extent(renderer).size < room).all():
                return True
        return False

    def draw(self, renderer: Any) -> None:
        if self.fits(renderer):
            super().draw(renderer)


class SpreadLabel(Text):
    """One of a row of labels, each as near to its own x as the others and the axes allow."""

    def __init__(self, x: float, y: float, words: str, row: list, **style: Any) -> None:
        super().__init__(x, y, words, ha="center", va="bottom", **style, **LITERAL)
        self.wanted, self.row = x, row
        self.set_in_layout(False)
        row.append(self)

    def draw(self, renderer: Any) -> None:
        assert self.axes is not None
        frame, to_pixels = self.axes.bbox, self.get_transform()
        gap = renderer.points_to_pixels(_GAP)
        sizes = np.array([label.get_window_extent(renderer).width + gap for label in self.row])
        # Where there is no room for all, the last are left out.
        shown = self.row[: np.searchsorted(sizes.cumsum(), frame.width)]
        if self not in shown:
            return
        wanted = to_pixels.transform([(label.wanted, 0) for label in shown])[:, 0]
        order = np.argsort(wanted, kind="stable")
        packed = sizes[order].cumsum() - sizes[order] / 2
        shifts = isotonic_regression(wanted[order] - packed).x
        places = packed + shifts.clip(frame.x0, frame.x1 - sizes[order].sum())
        own = places[order.tolist().index(shown.index(self))]
        self.set_x(to_pixels.inverted().transform((own, 0))[0])
        super().draw(renderer)
