from .base cimport intp
from .columns cimport Column
from .threads cimport Team


cdef char* pack_slab(Column** columns, intp n, char* slab, Team team) except NULL
