"""How many shares a forest's rows must be dealt into, for each to fit in a worker's memory."""

from typing import Any

from dask.utils import format_bytes
from distributed import Client
from distributed.system import MEMORY_LIMIT

from .._table.diagnostics import warn
from .._table.table import MAX_ROWS
from .._training.data import Data
from ._survey import Survey

_USABLE = 0.6  # of a worker's memory, beyond which Dask starts to spill by default
_RANK_BYTES = 4
_SPARSE_BYTES = 16  # beside a stored value: its column, and its place in the copy by columns
_SCRATCH_BYTES = 64  # for each row, in each thread that ranks a column or grows a tree


def choose_n_shares(client: Client, survey: Survey, shown: Data, most: int) -> int:
    """The fewest that fit on every worker, up to `most`. Warns unless one share fits."""
    n_rows, table = sum(survey.sizes), shown.table
    value_bytes = table.rows().dtype.itemsize + _SPARSE_BYTES * table.is_sparse
    held = survey.n_values * value_bytes + 8 * n_rows * (shown.target.values.shape[1] + 1)
    # While a share is assembled, its pieces are there too.
    whole = 2 * held + survey.n_values * _RANK_BYTES
    client.wait_for_workers(1)
    workers = set(client.run(_memory_and_threads).values())

    def fits(n_shares: int) -> bool:
        """Threads that work on the same share hold it once."""
        return n_rows <= n_shares * MAX_ROWS and all(
            min(n_threads, n_shares) * whole + n_threads * n_rows * _SCRATCH_BYTES
            <= n_shares * _USABLE * memory
            for memory, n_threads in workers
        )

    if fits(1):
        return 1
    n_shares = next(filter(fits, range(2, most)), most)
    overflow = "" if fits(n_shares) else " Even those may not fit: there is only one to a tree."
    warn(
        f"The table needs about {format_bytes(whole)} to grow trees on, too much for a worker with "
        f"{format_bytes(min(workers)[0])}. Each tree will see one of {n_shares} shares of the "
        f"rows, which costs accuracy.{overflow} Give the workers more memory, or pass n_shares to "
        "get the same model on any workers."
    )
    return n_shares


def _memory_and_threads(dask_worker: Any) -> tuple[int, int]:
    return dask_worker.memory_manager.memory_limit or MEMORY_LIMIT, dask_worker.state.nthreads
