from ..common.types cimport intp, u32
from ..data.columns cimport Table
from .categorical cimport Levels
from .cuts cimport Split
from .scan cimport Scanner
from .small_node_splitter cimport SmallNodeSplitter
from .sparse cimport Selector

ctypedef struct Searcher:
    # One thread's scratch for trying features on a node, and the best split that it has found.
    const Table* table
    const signed char* directions  # of monotonic constraints, or NULL
    bint random
    intp capacity  # in keys and in values
    u32* keys
    double* values
    Scanner scanner
    SmallNodeSplitter small
    Levels levels
    Selector selector
    Split best
