"""Objectives whose columns of scores each have a loss of their own."""

from collections.abc import Sequence

import numpy as np

from .objective import GrownTree, Objective


class PerColumn(Objective):
    """The mean of several losses of one column each, as for several outputs."""

    def __init__(self, parts: Sequence[Objective]) -> None:
        first = parts[0]
        super().__init__(first.y[:, None], first.weights, first.threads, len(parts))
        self.parts, self.link, self.unit_hessians = parts, first.link, first.unit_hessians
        self.least_leaf_rows = max(part.least_leaf_rows for part in parts)
        for k, part in enumerate(parts):
            part.targets, part.hessians = self.targets[k : k + 1], self.hessians[k : k + 1]

    def units(self) -> tuple[float, ...]:
        return tuple(unit for part in self.parts for unit in part.units())

    def adopt_units(self, units: tuple[float, ...]) -> None:
        for part, own in zip(self.parts, np.reshape(units, (len(self.parts), -1)), strict=True):
            part.adopt_units(tuple(own))
        self.weights, self.total_weight = self.parts[0].weights, self.parts[0].total_weight

    def check_targets(self, training: bool) -> None:
        for k, part in enumerate(self.parts):
            try:
                part.check_targets(training)
            except ValueError as error:
                raise ValueError(f"In output {k}: {error}") from None

    def start(self, offset: np.ndarray) -> np.ndarray:
        return np.concatenate([part.start(offset[k : k + 1]) for k, part in enumerate(self.parts)])

    def evaluate(self, raw: np.ndarray) -> float:
        losses = [part.evaluate(raw[k : k + 1]) for k, part in enumerate(self.parts)]
        return sum(losses) / len(losses)

    def leaf_values(self, grown: GrownTree) -> np.ndarray:
        tree = grown.tree
        if tree.n_outputs == 1:
            return self.parts[grown.column].leaf_values(grown)
        columns = []
        for k, part in enumerate(self.parts):
            own = tree.with_arrays(values=tree.values[:, k, None])
            columns.append(part.leaf_values(grown._replace(tree=own, column=k, raw=grown.raw[k])))
        return np.column_stack(columns)


class Quantiles(PerColumn):
    """Rising quantiles of one output. Where their scores cross, the predictions are sorted, which
    never raises the pinball loss (Chernozhukov, Fernandez-Val and Galichon, 2010)."""

    def __init__(self, parts: Sequence[Objective]) -> None:
        super().__init__(parts)
        self.link = "sorted"

    def metric(self, raw: np.ndarray) -> float:
        return self.evaluate(np.sort(raw, axis=0))
