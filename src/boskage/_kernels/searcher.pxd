from .base cimport intp, u32
from .columns cimport Table
from .cuts cimport Split
from .levels cimport Levels
from .panel cimport Panel
from .scan cimport Scanner
from .sparse cimport Selector

ctypedef struct Searcher:
    # One thread's means of trying features on a node, and the best split that it has found.
    const Table* table
    const signed char* directions  # of monotonic constraints, or NULL
    bint random
    intp room  # in keys and in values
    u32* keys
    double* values
    Scanner scanner
    Panel panel
    Levels levels
    Selector selector
    Split best
