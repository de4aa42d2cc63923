"""The best cut of each feature, from a node's histogram."""

from ..common.sort cimport entry, index_of, narrow_key, sort_entries
from ..common.types cimport intp, random_below, u64, vectorised
from .cells cimport count_of, gradient_of, hessian_of
from .features cimport Feature
from .gain cimport Range, allowed_cuts, highest_of, is_enough, score_cuts
from .random_cut cimport draw_cut, offer_cut, seed_of
from .table cimport Segment, is_listed

cdef enum:
    MANY_LEVELS = 64
    FEW_LEVELS = 16
    CLEAR_GAIN = 8  # times the bias

# The best cut of L meaningless levels gains about so much of L - 2 chance gains more than one cut.
cdef double LEVEL_BIAS = 0.64
# A set of levels that gains no more than chance is still better than no split.
cdef double LEAST_NET_GAIN = 1e-6

ctypedef struct Bins:
    # One feature's part of a histogram. Rows in a listed feature's common bin were not added.
    const Feature* feature
    const u64* running
    intp common_bin
    u64 offset  # makes the running sums before that bin start from zero
    u64 common  # the sum of the rows in that bin


cdef inline Bins bins_of(
    const Search* search, const Segment* segment, const Feature* feature
) noexcept nogil:
    cdef const u64* running = search.running + feature.first_cell
    if not is_listed(segment):
        return Bins(feature, running, 0, 0, 0)
    cdef u64 before = search.running[feature.first_cell - 1]
    cdef u64 listed = running[feature.n_bins - 1] - before
    return Bins(feature, running, feature.common_bin, 0 - before, search.sums.total - listed)


cdef inline u64 sum_through(const Bins* bins, intp b) noexcept nogil:
    return bins.running[b] + bins.offset + (bins.common if b >= bins.common_bin else 0)


cdef void search_segment(
    const Search* search, const Segment* segment, Scratch scratch, Cut* best
) noexcept nogil:
    """Replace `best` by any better cut of these features."""
    search_features(search, segment, scratch, best)


cdef vectorised search_features(
    const Search* search, const Segment* segment, Scratch scratch, Cut* best
) noexcept nogil:
    cdef const Feature* feature
    cdef Bins bins
    cdef intp j
    for j in range(segment.n_features):
        feature = &segment.features[j]
        if not is_candidate(search, feature):
            continue
        bins = bins_of(search, segment, feature)
        if is_listed(segment) and not is_enough(search.sums.total - bins.common, &search.sums):
            continue
        if feature.categorical:
            search_levels(search, &bins, scratch, best)
        elif search.random_thresholds:
            search_at_random(search, &bins, best)
        else:
            search_numbers(search, &bins, scratch.gains, best)


cdef inline void search_numbers(
    const Search* search, const Bins* bins, float* gains, Cut* best
) noexcept nogil:
    cdef const Feature* feature = bins.feature
    cdef u64 offset, moved, missing = sum_through(bins, 0) if feature.has_missing else 0
    cdef int direction = search.directions[feature.column] if search.directions != NULL else 0
    # The cut after the last bin parts the missing values from all others.
    cdef intp first = feature.has_missing, end = feature.n_bins - (missing == 0)
    cdef intp part, start, stop, b
    cdef bint missing_right
    cdef Range cuts
    cdef float gain, net_gain
    for part in range(4 if missing else 2):
        # With the missing values left and then right; before the common bin and then from it.
        missing_right = part >= 2
        moved = missing if missing_right else 0
        start = max(first, bins.common_bin) if part & 1 else first
        stop = end if part & 1 else min(end, bins.common_bin)
        if start >= stop:
            continue
        offset = bins.offset - moved + (bins.common if part & 1 else 0)
        cuts = allowed_cuts(&search.sums, bins.running, offset, Range(start, stop))
        gain = score_cuts(&search.sums, bins.running, offset, cuts, direction, gains)
        if not beats(gain, feature, best):
            continue
        b, net_gain = cuts.start + place_of(gain, gains), gain
        if is_in_tail(feature, b):
            net_gain = discount_tails(feature, cuts, gains)
            b = cuts.start + place_of(net_gain, gains)
            gain = net_gain * TAIL_DISCOUNT if is_in_tail(feature, b) else net_gain
        if beats(net_gain, feature, best):
            best[0] = Cut(
                feature, gain, net_gain, middle_of_ties(bins, b), missing_right, missing != 0,
                sum_through(bins, b) - moved,
            )


cdef inline float discount_tails(const Feature* feature, Range cuts, float* gains) noexcept nogil:
    """Return the highest gain that is left."""
    cdef intp b, last = feature.n_bins - 1, low_end = feature.has_missing + feature.n_low_cuts
    for b in range(cuts.start, min(cuts.stop, low_end)):
        gains[b - cuts.start] /= TAIL_DISCOUNT
    for b in range(max(cuts.start, low_end, last - feature.n_high_cuts), min(cuts.stop, last)):
        gains[b - cuts.start] /= TAIL_DISCOUNT
    return highest_of(gains, cuts.stop - cuts.start)


cdef inline intp place_of(float gain, const float* gains) noexcept nogil:
    cdef intp i = 0
    while gains[i] != gain:
        i += 1
    return i


cdef inline intp middle_of_ties(const Bins* bins, intp b) noexcept nogil:
    """Empty bins after a cut are shared between its sides."""
    cdef intp last = b
    while last + 1 < bins.feature.n_bins and sum_through(bins, last + 1) == sum_through(bins, b):
        last += 1
    return last if last + 1 == bins.feature.n_bins else (b + last) // 2


cdef inline void search_at_random(const Search* search, const Bins* bins, Cut* best) noexcept nogil:
    cdef intp b, low = bins.feature.has_missing, high = bins.feature.n_bins - 1
    cdef u64 missing = sum_through(bins, 0) if low else 0
    cdef intp half, n = high - low + 1
    while n > 1:  # two binary searches, for the ends of the node's numbers
        half = n // 2
        low += half * (sum_through(bins, low + half - 1) == missing)
        high -= half * (sum_through(bins, high - half) == search.sums.total)
        n -= half
    high = max(high, low)
    b = draw_cut(search, bins.feature, low, high, missing != 0)
    offer_cut(search, bins.feature, b, sum_through(bins, b), missing, best)


cdef inline u64 level_sum(const Bins* bins, intp b) noexcept nogil:
    return sum_through(bins, b) - (sum_through(bins, b - 1) if b else 0)


cdef inline bint is_rare(const Search* search, const Bins* bins, u64 cell) noexcept nogil:
    """Such levels stay together. Put in order one by one, they would fit noise."""
    cdef int count = count_of(cell, search.sums.layout)
    cdef int hessian = hessian_of(cell, search.sums.layout)
    return (
        (bins.feature.n_bins > MANY_LEVELS) & (count < search.rare_rows)
        & (hessian <= count * search.max_hessian)  # or the count has wrapped round
    )


cdef intp order_levels(
    const Search* search, const Bins* bins, Scratch scratch, u64* rare
) noexcept nogil:
    """Sort the node's levels by their means, smoothed towards its own, and count them.

    The rare ones count as one, whose bin is past the last and whose sum is left in `rare`.
    """
    cdef double mean = search.sums.gradient / (search.sums.hessian + search.sums.l2), hessian, key
    cdef u64 cell, through, pooled = 0, before = 0, seed = seed_of(search, bins.feature)
    cdef intp b, count = 0, n_filled = 0
    cdef bint pools
    cdef Bins own = bins[0]  # which stays in registers
    for b in range(own.feature.n_bins):
        through = sum_through(&own, b)
        scratch.running[n_filled], scratch.order[n_filled] = through - before, b
        n_filled += through != before
        before = through
    for b in range(n_filled):
        cell = scratch.running[b]
        pools = is_rare(search, bins, cell)
        scratch.running[count], scratch.order[count] = cell, scratch.order[b]
        pooled += cell * pools
        count += not pools
    scratch.running[count], scratch.order[count] = pooled, bins.feature.n_bins
    count += pooled != 0
    rare[0] = pooled
    for b in range(count):
        cell = scratch.running[b]
        hessian = hessian_of(cell, search.sums.layout)
        key = (
            (gradient_of(cell, search.sums.layout) - mean * hessian) / (hessian + search.smoothing)
        )
        if search.random_thresholds:
            key = random_below(&seed, 1 << 24)
        scratch.order[b] |= narrow_key(<float>key)
    sort_entries(scratch.order, count, scratch.spare)
    return count


cdef inline void search_levels(
    const Search* search, const Bins* bins, Scratch scratch, Cut* best
) noexcept nogil:
    cdef u64 rare, total = 0, seed = ~seed_of(search, bins.feature)
    cdef intp i, b, first = 0, count = order_levels(search, bins, scratch, &rare)
    cdef intp n_cuts = count - 1
    cdef double bias = LEVEL_BIAS * (count - 2) * search.chance_gain
    if count < 2:
        return
    for i in range(count):
        b = index_of(scratch.order[i])
        total += level_sum(bins, b) if b < bins.feature.n_bins else rare
        scratch.running[i] = total
    if search.random_thresholds:
        first, n_cuts, bias = random_below(&seed, n_cuts), 1, 0
    cdef Range cuts = allowed_cuts(&search.sums, scratch.running, 0, Range(first, first + n_cuts))
    cdef float gain = score_cuts(&search.sums, scratch.running, 0, cuts, 0, scratch.gains)
    if search.rare_rows and count > 2 * FEW_LEVELS and gain < CLEAR_GAIN * bias:
        # A large set that gains little more than chance is mostly noise. The ends are safer.
        gain = 0
        for i in range(cuts.start, cuts.stop):
            if min(i + 1, count - i - 1) > FEW_LEVELS:
                scratch.gains[i - cuts.start] = 0
            gain = max(gain, scratch.gains[i - cuts.start])
        bias *= 2.0 * FEW_LEVELS / count
    cdef double net_gain = max(gain - bias, gain * LEAST_NET_GAIN)
    if beats(net_gain, bins.feature, best):
        i = cuts.start + place_of(gain, scratch.gains)
        best[0] = Cut(bins.feature, gain, net_gain, i, False, False, scratch.running[i])


cdef intp list_right_levels(
    const Search* search, const Segment* segment, Scratch scratch, Cut* cut
) noexcept nogil:
    """Put the codes of the levels that go right in `scratch.order`, as sorted keys, and count them.

    Missing values and unseen levels go left, so that is made the side of the missing values,
    or else of the rare levels, or else the heavier one.
    """
    cdef Bins bins = bins_of(search, segment, cut.feature)
    cdef u64 cell, rare
    cdef intp i, b, n = 0, count = order_levels(search, &bins, scratch, &rare), rare_place = -1
    cdef bint swap = 2 * hessian_of(cut.left, search.sums.layout) < search.sums.hessian
    for i in range(count):
        if index_of(scratch.order[i]) == cut.feature.n_bins:
            swap, rare_place = i > cut.last_left, i
    for i in range(count):
        if index_of(scratch.order[i]) == 0:
            swap = i > cut.last_left
    for i in range(count):
        if (i > cut.last_left) != swap and i != rare_place:
            scratch.order[n] = entry(index_of(scratch.order[i]) - 1, 0)
            n += 1
    if rare and (rare_place > cut.last_left) != swap:
        for b in range(1, cut.feature.n_bins):
            cell = level_sum(&bins, b)
            if cell and is_rare(search, &bins, cell):
                scratch.order[n] = entry(b - 1, 0)
                n += 1
    if swap:
        cut.left = search.sums.total - cut.left
    sort_entries(scratch.order, n, scratch.spare)
    return n
