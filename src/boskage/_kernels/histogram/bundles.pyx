"""Columns of few values often have few combinations too. Then one code can stand for them all."""

from dataclasses import dataclass

import numpy as np

from ..common.paths cimport BUNDLED_COLUMNS, note_path
from ..common.types cimport intp, u16
from .binning cimport MAX_BINS

cdef enum:
    TRIES = 8  # of the latest bundles, for each column


@dataclass
class Bundle:
    """Features under one code for each row. `patterns[code]` has the features' own codes."""

    features: list
    codes: object
    patterns: object

    @property
    def is_shared(self):
        return len(self.features) > 1


def find_bundles(codes, counts, intp most_patterns):
    """Bundles for codes[feature, row], which are below `counts`. Each feature is in one."""
    unbundled, shared, spare = [], [], np.empty(codes.shape[1], np.uint16)
    numbers = np.zeros(most_patterns * most_patterns, np.uint16)
    for feature, count in enumerate(counts):
        own = Bundle([feature], codes[feature], np.arange(count)[:, None])
        if count > most_patterns:
            unbundled.append(own)
            continue
        for bundle in shared[: -TRIES - 1 : -1]:
            if join(bundle, own, counts, most_patterns, numbers, spare):
                break
        else:
            shared.append(own)
    return unbundled + shared


cdef bint join(bundle, other, counts, intp most_patterns, numbers, spare) except -1:
    """Add a feature's own bundle to another, unless they have too many patterns together."""
    cdef intp count = len(other.patterns)
    pairs = np.empty(most_patterns + 1, np.intp)
    pairs = pairs[: number_pairs(bundle.codes, other.codes, count, numbers, pairs, spare)]
    numbers[pairs] = 0
    if len(pairs) > most_patterns or (counts[bundle.features] + 1).sum() + count > MAX_BINS // 2:
        return False
    note_path(BUNDLED_COLUMNS)
    bundle.features, bundle.codes = bundle.features + other.features, spare.copy()
    bundle.patterns = np.column_stack([bundle.patterns[pairs // count], pairs % count])
    return True


cdef intp number_pairs(
    const u16[::1] highs, const u16[::1] lows, intp base, u16[::1] numbers, intp[::1] pairs,
    u16[::1] codes,
) noexcept:
    """List the distinct pairs until the list is full, give each row its pair's place, and count."""
    cdef intp i, pair, count = 0
    for i in range(codes.shape[0]):
        pair = highs[i] * base + lows[i]
        if numbers[pair] == 0:
            pairs[count] = pair
            count += 1
            numbers[pair] = count
            if count == pairs.shape[0]:
                break
        codes[i] = numbers[pair] - 1
    return count
