from collections.abc import Iterable
from typing import Any

import numpy as np

from ..common.threads import ThreadPool
from .binned_finder import BinnedFinder
from .table import BinnedFeatures

class RemoteNode:
    key: int
    grid: dict[str, float]
    children: tuple[RemoteNode, RemoteNode]
    total: int
    n: int
    histogram: Any
    own_grid: dict[str, float] | None
    moments: np.ndarray | None
    def release_histogram(self) -> None: ...

class RemoteFinder(BinnedFinder):
    to_measure: list[RemoteNode]
    to_round: list[RemoteNode]
    to_split: list[tuple[RemoteNode, int, bytes, RemoteNode | None, int]]
    leaves: dict[int, RemoteNode]
    def __init__(
        self,
        table: BinnedFeatures,
        threads: ThreadPool,
        parameters: dict[str, Any],
        directions: np.ndarray | None,
        interactions: np.ndarray | None,
        n_all_rows: int,
    ) -> None: ...
    def begin(self, n_rows: int, grid: dict[str, float]) -> None: ...
    def grid_for(self, parts: Iterable[dict[str, float]]) -> dict[str, float]: ...
    def running_sums(self, histogram: np.ndarray, starts: np.ndarray, total: int) -> np.ndarray: ...
