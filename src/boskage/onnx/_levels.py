"""A split of categories as a binary search among thresholds, for ONNX's tree operator.

Tests of equality would be plainer, but ONNX Runtime merges chains of them as it loads: wrongly in
1.21 and 1.22, and up to 1.23 in time that can grow exponentially with the depth.

The runtime lets nodes share a child on their true branches, but a false branch must be the first
way to its node, taking false branches first.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

LEFT, RIGHT, END = -1, -2, -3  # the split's children, and the branches of a leaf
_LONGEST_CHAIN = 16


class Search(NamedTuple):
    thresholds: np.ndarray  # of each step
    steps: np.ndarray  # for each, the next if the code is at most the threshold, and if it is not
    depth: int


def search_levels(right_levels: np.ndarray) -> Search:
    """A missing value that takes every true branch goes left, as all unlisted codes do."""
    # The edges before and after each run of consecutive codes.
    edges = np.setxor1d(right_levels - 0.5, right_levels + 0.5, assume_unique=True)
    layout, depth = _lay_out(len(edges))
    return Search(edges[layout[:, 0]], layout[:, 1:], depth)


@lru_cache
def _lay_out(n_edges: int) -> tuple[np.ndarray, int]:
    """Each step's edge and two branches, and the most steps on a path."""
    steps: list[list[int]] = []

    def add(start: int, end: int) -> int:
        if end - start > _LONGEST_CHAIN:
            middle = (start + end) // 2
            steps.append(step := [middle - 1, len(steps) + 1])
            depth = add(start, middle)
            step.append(len(steps))
            return 1 + max(depth, add(middle, end))
        for edge in range(start, end):
            steps.append([edge, RIGHT if edge % 2 else LEFT, len(steps) + 1])
        if end == n_edges:
            steps[-1][2] = LEFT
        else:  # no row takes this false branch, but it needs a node of its own
            steps.append([0, END, END])
        return end - start

    depth = add(0, n_edges)
    return np.array(steps), depth
