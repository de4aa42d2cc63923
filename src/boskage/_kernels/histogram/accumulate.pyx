"""Add rows to the cells of a group of columns, which is where boosting spends most of its time."""

from ..common.types cimport SLACK, i64, intp, prefetch, u16, u32, vectorised
from .cells cimport Cell, plus
from .feature_groups cimport GROUP_BUNDLES, Group

ctypedef struct Accumulation:
    const u16* codes
    const u32* rows
    intp n
    const Cell* terms
    const u16* places
    Cell* cells


cdef void accumulate_group(
    const Group* group, const u32* rows, intp n, const Cell* terms, const u16* places, Cell* cells
) noexcept nogil:
    """`places` maps each code to a cell, unless it is NULL. The cells of patterns end as zeros."""
    accumulate_any(group, Accumulation(group.codes, rows, n, terms, places, cells))


cdef vectorised accumulate_any(const Group* source, Accumulation job) noexcept nogil:
    cdef Group group = source[0]
    cdef Cell* patterns = job.cells + group.first_pattern
    cdef intp i
    if group.n_bundles == 0:
        for i in range(job.n):
            add_list(group, job.rows[i], job.terms[job.rows[i]], job.cells)
    elif job.places != NULL:
        add_sized(job, group.n_bundles, True)
    else:
        add_sized(job, group.n_bundles, False)
    for i in range(group.n_patterns):
        if patterns[i].count:
            add_list(group, i, patterns[i], job.cells)
            patterns[i] = Cell(0, 0, 0, 0)


cdef inline void add_sized(Accumulation job, intp size, bint mapped) noexcept nogil:
    """Each constant size, mapped or not, compiles to its own unrolled loop."""
    if size == 8:
        add_codes(job, 8, mapped)
    elif size == 7:
        add_codes(job, 7, mapped)
    elif size == 6:
        add_codes(job, 6, mapped)
    elif size == 5:
        add_codes(job, 5, mapped)
    elif size == 4:
        add_codes(job, 4, mapped)
    elif size == 3:
        add_codes(job, 3, mapped)
    elif size == 2:
        add_codes(job, 2, mapped)
    elif size == 1:
        add_codes(job, 1, mapped)


cdef inline void add_codes(Accumulation job, intp size, bint mapped) noexcept nogil:
    cdef Cell* cell
    cdef Cell term
    cdef intp i, k, row, half, code
    for i in range(job.n):
        row = job.rows[i + SLACK]
        prefetch(job.terms + row)
        prefetch(job.codes + row * size)
        if size & (size - 1):  # then a row may straddle two cache lines
            prefetch(job.codes + row * size + size - 1)
        row = job.rows[i]
        term = job.terms[row]
        for half in range(2):  # the compiler is told to unroll no longer loops than these
            for k in range(GROUP_BUNDLES // 2):
                if half * GROUP_BUNDLES // 2 + k < size:
                    code = job.codes[row * size + half * GROUP_BUNDLES // 2 + k]
                    cell = job.cells + (job.places[code] if mapped else code)
                    cell[0] = plus(cell[0], term)


cdef inline void add_list(Group group, intp item, Cell term, Cell* cells) noexcept nogil:
    cdef i64 j
    for j in range(group.list_starts[item], group.list_starts[item + 1]):
        cells[group.lists[j]] = plus(cells[group.lists[j]], term)
