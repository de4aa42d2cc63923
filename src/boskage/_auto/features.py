"""What a member's trees may split on: the table's own columns, and those derived from them."""

from dataclasses import astuple, dataclass


@dataclass(frozen=True)
class Own:
    column: int


@dataclass(frozen=True)
class TimePart:
    column: int
    part: int  # a position in PARTS


@dataclass(frozen=True)
class Cross:
    operation: int  # a position in OPERATIONS
    left: int
    right: int


@dataclass(frozen=True)
class LevelStatistic:
    first: int
    second: int  # or the first again
    statistic: int  # 0 for the count, and then the mean for each column of scores


Feature = Own | TimePart | Cross | LevelStatistic


def feature_order(feature: Feature) -> tuple[int, ...]:
    """The order in which `DerivedColumns` computes them."""
    return (Own, TimePart, Cross, LevelStatistic).index(type(feature)), *astuple(feature)


def sources_of(feature: Feature) -> tuple[int, int]:
    """The two columns that it comes from, or one column twice."""
    if isinstance(feature, Cross):
        return feature.left, feature.right
    if isinstance(feature, LevelStatistic):
        return feature.first, feature.second
    return feature.column, feature.column


def is_pair(feature: Feature) -> bool:
    return len(set(sources_of(feature))) == 2
