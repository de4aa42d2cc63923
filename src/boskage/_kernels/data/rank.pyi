from ..common.threads import ThreadPool
from .columns import Columns

def rank_columns(columns: Columns, threads: ThreadPool, numbers: bool = True) -> None: ...
