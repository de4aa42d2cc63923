from collections.abc import Callable
from typing import TypeVar

from .back_off import BackOff

T = TypeVar("T")

back_off: BackOff

def default_threads() -> int: ...
def release_threads() -> None: ...

class ThreadPool:
    size: int
    def __init__(self, size: int, progress: Callable[[int], None] | None = None) -> None: ...
    def map(self, function: Callable[[int, int], T], n_tasks: int) -> list[T]: ...
