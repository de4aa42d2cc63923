from ..common.threads cimport ThreadPool
from ..common.types cimport intp
from .columns cimport Column


cdef char* pack_ranks(Column** columns, intp n, char* block, ThreadPool threads) except NULL
