# One random cut of a feature of numbers.

from ..common.types cimport intp, next_random, random_below, u64
from .cut_search cimport TAIL_DISCOUNT, Cut, Search, beats, is_in_tail
from .features cimport Feature
from .gain cimport bounded_gain, is_enough, plain_gain


cdef inline u64 seed_of(const Search* search, const Feature* feature) noexcept nogil:
    cdef u64 state = search.seed + <u64>feature.column * 0xD1342543DE82EF95ULL
    return next_random(&state)


cdef inline intp draw_cut(
    const Search* search, const Feature* feature, intp low, intp high, bint any_missing
) noexcept nogil:
    """Any cut from the lowest bin that holds a number to the highest.

    The cut after the highest parts the missing values from all others.
    """
    cdef u64 seed = seed_of(search, feature)
    return low + random_below(&seed, high - low + any_missing)


cdef inline void offer_cut(
    const Search* search, const Feature* feature, intp b, u64 through, u64 missing, Cut* best
) noexcept nogil:
    """Replace `best` if the cut after this bin is better, with the missing values on either side.

    `through` is the sum of the bins up to it.
    """
    cdef int direction = search.directions[feature.column] if search.directions != NULL else 0
    cdef float gain, net_gain
    cdef u64 left
    cdef intp missing_right
    for missing_right in range(2 if missing else 1):
        left = through - missing if missing_right else through
        if search.sums.bounded or direction:
            gain = bounded_gain(&search.sums, left, direction)
        else:
            gain = plain_gain(&search.sums, left)
        net_gain = gain / TAIL_DISCOUNT if is_in_tail(feature, b) else gain
        if (
            beats(net_gain, feature, best) and is_enough(left, &search.sums)
            and is_enough(search.sums.total - left, &search.sums)
        ):
            best[0] = Cut(feature, gain, net_gain, b, missing_right, missing != 0, left)
