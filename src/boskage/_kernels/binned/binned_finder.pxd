from ..common.block_pool cimport BlockPool
from ..common.types cimport Status, intp, u8, u32, u64
from ..finder.split_finder cimport SplitFinder, TreeInput
from ..splitter.worker cimport Branch, Task, TreeParameters
from ..tree.builder cimport TreeBuilder
from ..tree.nodes cimport Node
from .candidates cimport Candidates
from .cells cimport Grid
from .cut_search cimport Cut, Search
from .histogram cimport Filling, Workspace
from .quantise cimport Gradients
from .table cimport BinnedFeatures

ctypedef struct NodeState:
    u64 total
    Grid grid
    u64* running  # its histogram, or NULL
    Cut best
    u64 sets[1]  # see `Interactions`; as long as is needed


cdef class BinnedFinder(SplitFinder):
    cdef BinnedFeatures table
    cdef TreeParameters parameters
    cdef Gradients gradients
    cdef Candidates candidates
    cdef Workspace* workspaces
    cdef u8** marks  # for each thread: by bin, or by column for two nodes
    cdef u32* rows
    cdef u32* spare[2]
    cdef const signed char* directions
    cdef double total_hessian
    cdef BlockPool states, histograms
    cdef object owners

    cdef Search describe(self, const Task* task) noexcept nogil
    cdef Status search(
        self, int thread, const Task* task, const Task* sibling, bint parallel
    ) noexcept nogil
    cdef bint round_again(self, const Task* task, bint parallel) noexcept nogil
    cdef Status encode(
        self, int thread, const Search* search, Cut* cut, TreeBuilder* tree, Node* node
    ) noexcept nogil
    cdef void release_beyond(self, NodeState* state, intp n_bytes) noexcept nogil
    cdef void narrow_bounds(
        self, const Branch* branch, int direction, Task* children
    ) noexcept nogil

    # With `finish_tree`, these are all that read rows. `RemoteFinder` replaces them.
    cdef void round_root(self, const TreeInput* given, Task* root) noexcept nogil
    cdef Grid measure_node(self, const Task* task, bint parallel) noexcept nogil
    cdef void round_node(self, const Task* task, bint parallel) noexcept nogil
    cdef void scan(self, Filling* filling, const Task* task, bint parallel) noexcept nogil
    cdef intp partition(
        self, int thread, const Branch* branch, bint parallel, const TreeBuilder* tree
    ) noexcept nogil
