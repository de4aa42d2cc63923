"""How a forest's threads are divided among the trees that grow at one time."""

from .._kernels.common.scratch_limit import most_at_once
from .parameters import TreeParameters

# Trees of so many rows are grown as single trees are, even by one thread. That numbers their nodes
# in another order, so the choice must not depend on the threads.
SHARED_ROWS = 1 << 16

_ROW_BYTES = 50  # of a tree's scratch memory, for each row that it draws
_LANE_BYTES = 64  # more, in every thread that tries random thresholds
_DRAW_BYTES = 8  # for each row of the table, however few are drawn
_HELPERS = 7  # take about as much memory as their tree, if they only sum rows into buckets


def group_sizes(
    parameters: TreeParameters, n_rows: int, n_drawn: int, n_trees: int, n_threads: int
) -> list[int]:
    """The threads in each group. A group grows one tree at a time, on `n_drawn` of the rows."""
    random = parameters.splitter == "random"
    tree_bytes = max((_ROW_BYTES + _LANE_BYTES * random) * n_drawn, _DRAW_BYTES * n_rows)
    most_groups = most_at_once(tree_bytes)
    if n_drawn < SHARED_ROWS:
        return [1] * min(n_threads, most_groups)
    helpers = 1 if random or parameters.criterion in ("absolute_error", "log_rank") else _HELPERS
    n_groups = min(n_threads, n_trees, most_groups)
    size, n_larger = divmod(min(n_threads, most_groups * (1 + helpers)), n_groups)
    return [size + (group < n_larger) for group in range(n_groups)]
