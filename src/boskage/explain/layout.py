"""Where a tree's nodes go."""

from collections.abc import Mapping, Sequence

import numpy as np


def tidy_places(
    order: Sequence[int], children: Mapping[int, tuple[int, int]], sizes: Mapping[int, float]
) -> dict[int, float]:
    """The centre of each node across its level, after Reingold and Tilford (1981).

    Sibling subtrees lie as close as their outlines allow, with the parent midway between them.
    `order` has each parent before its children.
    """
    outlines: dict[int, np.ndarray] = {}  # [level below the node, (start, end)], from its centre
    spreads = {}
    for node in reversed(order):
        outline = np.array([[-sizes[node] / 2, sizes[node] / 2]])
        if node in children:
            first, second = (outlines.pop(child) for child in children[node])
            shared = min(len(first), len(second))
            spreads[node] = spread = (first[:shared, 1] - second[:shared, 0]).max() / 2
            first, second = first - spread, second + spread
            both = np.column_stack([first[:shared, 0], second[:shared, 1]])
            outline = np.concatenate([outline, both, first[shared:], second[shared:]])
        outlines[node] = outline
    places = {order[0]: 0.0}
    for node in order:
        for child, side in zip(children.get(node, ()), (-1, 1), strict=False):
            places[child] = places[node] + side * spreads[node]
    return places
