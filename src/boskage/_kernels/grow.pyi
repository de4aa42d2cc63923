from typing import Any

import numpy as np

from .columns import Columns
from .groups import BinnedTable
from .sample import Sampler
from .threads import Team

class Grower:
    def __init__(
        self,
        columns: Columns,
        team: Team,
        criterion: str,
        rules: dict[str, Any],
        n_classes: list[int],
        directions: np.ndarray | None,
        binned: BinnedTable | None = None,
    ) -> None: ...
    def grow(
        self,
        targets: np.ndarray,
        weights: np.ndarray,
        seeds: np.ndarray,
        features: np.ndarray,
        sampler: Sampler | None = None,
        rebalance: bool = False,
        with_team: bool = False,
        homes: np.ndarray | None = None,
    ) -> list[dict[str, np.ndarray]]: ...
