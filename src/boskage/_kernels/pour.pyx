"""Add rows to the cells of a group of columns, which is where boosting spends most of its time."""

from .base cimport SLACK, i64, intp, prefetch, u16, u32, vectorised
from .cells cimport Cell, plus
from .groups cimport GROUP_SLOTS, Group

ctypedef struct Pouring:
    const u16* codes
    const u32* rows
    intp n
    const Cell* terms
    const u16* places
    Cell* cells


cdef void pour(
    const Group* group, const u32* rows, intp n, const Cell* terms, const u16* places, Cell* cells
) noexcept nogil:
    """`places` maps each code to a cell, unless it is NULL. The cells of patterns end as zeros."""
    pour_group(group, Pouring(group.codes, rows, n, terms, places, cells))


cdef vectorised pour_group(const Group* source, Pouring pouring) noexcept nogil:
    cdef Group group = source[0]
    cdef Cell* patterns = pouring.cells + group.first_pattern
    cdef intp i
    if group.n_slots == 0:
        for i in range(pouring.n):
            add_list(group, pouring.rows[i], pouring.terms[pouring.rows[i]], pouring.cells)
    elif pouring.places != NULL:
        add_sized(pouring, group.n_slots, True)
    else:
        add_sized(pouring, group.n_slots, False)
    for i in range(group.n_patterns):
        if patterns[i].tally:
            add_list(group, i, patterns[i], pouring.cells)
            patterns[i] = Cell(0, 0, 0, 0)


cdef inline void add_sized(Pouring pouring, intp size, bint mapped) noexcept nogil:
    """Each constant size, mapped or not, compiles to its own unrolled loop."""
    if size == 8:
        add_codes(pouring, 8, mapped)
    elif size == 7:
        add_codes(pouring, 7, mapped)
    elif size == 6:
        add_codes(pouring, 6, mapped)
    elif size == 5:
        add_codes(pouring, 5, mapped)
    elif size == 4:
        add_codes(pouring, 4, mapped)
    elif size == 3:
        add_codes(pouring, 3, mapped)
    elif size == 2:
        add_codes(pouring, 2, mapped)
    elif size == 1:
        add_codes(pouring, 1, mapped)


cdef inline void add_codes(Pouring pouring, intp size, bint mapped) noexcept nogil:
    cdef Cell* cell
    cdef Cell term
    cdef intp i, k, row, half, code
    for i in range(pouring.n):
        row = pouring.rows[i + SLACK]
        prefetch(pouring.terms + row)
        prefetch(pouring.codes + row * size)
        if size & (size - 1):  # then a row may straddle two lines
            prefetch(pouring.codes + row * size + size - 1)
        row = pouring.rows[i]
        term = pouring.terms[row]
        for half in range(2):  # the compiler is told to unroll no longer loops than these
            for k in range(GROUP_SLOTS // 2):
                if half * GROUP_SLOTS // 2 + k < size:
                    code = pouring.codes[row * size + half * GROUP_SLOTS // 2 + k]
                    cell = pouring.cells + (pouring.places[code] if mapped else code)
                    cell[0] = plus(cell[0], term)


cdef inline void add_list(Group group, intp item, Cell term, Cell* cells) noexcept nogil:
    cdef i64 j
    for j in range(group.list_starts[item], group.list_starts[item + 1]):
        cells[group.lists[j]] = plus(cells[group.lists[j]], term)
