"""Which rows each member of an ensemble gets."""

import dataclasses
import math

import numpy as np
from scipy import sparse

from .._kernels.data.row_sampler import Sampler
from .._utils.validation import count_of, is_int


@dataclasses.dataclass(frozen=True)
class RowSampler:
    """So many draws from each stratum. With a seed, that is enough to redraw a member's rows."""

    n_rows: int
    members: np.ndarray | None  # the rows or groups, stratum by stratum; None for all rows in order
    starts: np.ndarray
    draws: np.ndarray
    replace: bool
    groups: np.ndarray | None
    odds: np.ndarray | None = None  # the members' running total of chances, if these are unequal

    @classmethod
    def make(
        cls,
        weights: np.ndarray,
        max_samples: float | None,
        replace: bool,
        sampling: str = "uniform",
        labels: np.ndarray | None = None,
        groups: np.ndarray | None = None,
    ) -> RowSampler:
        """Rows of zero weight are never drawn. `labels` are class codes, [row, output]."""
        units = np.flatnonzero(weights if groups is None else np.bincount(groups, weights))
        sizes = np.array([len(units)])
        if sampling != "uniform" and labels is not None:
            if labels.shape[1] > 1:
                raise ValueError(f"sampling={sampling!r} needs y to have one output.")
            strata = labels[:, 0].astype(np.intp)
            if groups is not None:  # a group belongs to its commonest class
                strata = sparse.csr_array((np.sign(weights), (groups, strata))).argmax(axis=1)
            units = units[np.argsort(strata[units], kind="stable")]
            sizes = np.unique(strata[units], return_counts=True)[1]
        draws = _count_draws(sizes, 1.0 if max_samples is None else max_samples, sampling)
        if draws.sum() > np.iinfo(np.int32).max or (not replace and (draws > sizes).any()):
            raise ValueError(
                f"max_samples={max_samples} draws more {'rows' if groups is None else 'groups'} "
                f"than {'is possible' if replace else 'there are'} (n_samples={sizes.sum()})."
            )
        plain = len(sizes) == 1 and len(units) == len(weights)
        return cls(
            len(weights),
            None if plain else units.astype(np.uint32),
            np.append(0, sizes.cumsum()),
            draws,
            bool(replace),
            None if groups is None else groups.astype(np.uint32),
        )

    def in_proportion_to(self, weights: np.ndarray) -> RowSampler:
        """Draw rows by weight, for members that cannot be given weights."""
        if not self.replace or self.groups is not None:
            raise ValueError(
                "The estimator's fit has no sample_weight, so weights need bootstrap=True and no "
                "groups."
            )
        return dataclasses.replace(self, odds=weights[weights > 0].cumsum())

    @property
    def exhausts_a_stratum(self) -> bool:
        """Whether some class, or the whole table, can never be out of bag."""
        return not self.replace and bool((self.draws == np.diff(self.starts)).any())

    def count_rows(self, n_weighted: int) -> int:
        """About how many distinct rows a member gets, of the `n_weighted` that may be drawn."""
        drawn = self.draws.sum() / self.starts[-1]
        return round(n_weighted * (-math.expm1(-drawn) if self.replace else drawn))

    def kernel(self) -> Sampler:
        return Sampler(
            self.n_rows, self.members, self.starts, self.draws, self.replace, self.groups, self.odds
        )


def _count_draws(sizes: np.ndarray, amount: float, sampling: str) -> np.ndarray:
    if sampling == "balanced":
        each = int(amount) // len(sizes) if is_int(amount) else count_of(amount, sizes.min())
        return np.full(len(sizes), min(max(each, 1), 2**31))
    # Rounding the running total keeps the sum right, and each class within one of its share.
    total = min(count_of(amount, sizes.sum()), 2**31)
    return np.maximum(np.diff(sizes.cumsum() * total // sizes.sum(), prepend=0), 1)
