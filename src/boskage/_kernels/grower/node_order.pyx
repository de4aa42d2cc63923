"""The order in which a tree's nodes are split: depth first, best first, or shared by a threads."""

from libc.stdlib cimport calloc, free, realloc

from ..common.threads cimport ThreadPool
from ..common.types cimport OK, OUT_OF_MEMORY, Status, intp
from ..data.feature_sampler cimport fill_pool
from ..histogram.histograms cimport release_histogram
from ..splitter.partition cimport read_thresholds
from ..splitter.row_finder cimport find_branch, make_leaf, plan_children
from ..splitter.worker cimport PARALLEL_ROWS, Branch, Problem, Task, Worker
from ..tree.builder cimport (
    TreeBuilder, add_children, attach_subtree, finish_tree, free_tree, start_tree,
)

cdef enum:
    KEPT_HISTOGRAMS = 24  # by waiting leaves; the children of the others are summed afresh

ctypedef struct Branches:
    Branch* items
    intp count
    intp room

ctypedef struct Subtrees:
    Worker* workers
    Branch* roots
    TreeBuilder* trees


cdef Status grow_tree(Worker* worker, Task root, TreeBuilder* tree, bint parallel) noexcept nogil:
    """Grow a tree in a zeroed builder. `parallel` lets `worker` lead those that follow it.

    How the work is divided depends on the nodes' sizes alone, never on the number of threads.
    """
    cdef const Problem* problem = worker.problem
    cdef Branches waiting = Branches(NULL, 0, 0), set_aside = Branches(NULL, 0, 0)
    cdef intp least = subtree_rows(root.n)
    cdef Status status = start(worker, &root, tree)
    if status == OK and problem.parameters.max_leaves:
        status = grow_best_first(worker, root, tree, parallel, &waiting)
    elif status == OK and parallel and root.n > least:
        status = grow_depth_first(worker, root, tree, least, &waiting, &set_aside)
        status = status or grow_subtrees(worker, tree, &set_aside)
    elif status == OK:
        status = grow_depth_first(worker, root, tree, 0, &waiting, NULL)
    free(waiting.items)
    free(set_aside.items)
    if status == OK and parallel:  # in a forest they would not hold for the rows left out
        tree.margins = <float*>calloc(tree.n_nodes, sizeof(float))
        status = OK if tree.margins else OUT_OF_MEMORY
    if status == OK:
        if not problem.parameters.random_thresholds:
            read_thresholds(tree, problem.table)
        finish_tree(tree)
    return status


cdef inline intp subtree_rows(intp n_rows) noexcept nogil:
    """The most in a node that one thread takes. Small trees are cut in fewer pieces."""
    return max(<intp>PARALLEL_ROWS, n_rows // 32, min(n_rows // 8, 1 << 15), min(n_rows // 2, 1 << 13))


cdef Status start(Worker* worker, Task* root, TreeBuilder* tree) noexcept nogil:
    cdef const Problem* problem = worker.problem
    root.node = 0
    root.pool_size = fill_pool(&worker.features, worker.partition.features, worker.partition.n_features)
    return start_tree(tree, 0 if problem.n_classes else problem.n_outputs, problem.n_classes)


cdef inline Branch* append(Branches* branches) noexcept nogil:
    cdef void* items
    if branches.count == branches.room:
        items = realloc(branches.items, (2 * branches.room + 64) * sizeof(Branch))
        if items == NULL:
            return NULL
        branches.items = <Branch*>items
        branches.room = 2 * branches.room + 64
    branches.count += 1
    return &branches.items[branches.count - 1]


cdef inline Status put_off(Branches* branches, const Task* task) noexcept nogil:
    cdef Branch* branch = append(branches)
    if branch == NULL:
        return OUT_OF_MEMORY
    branch.task = task[0]
    return OK


cdef inline Status open_branch(
    Worker* worker, const Branch* branch, TreeBuilder* tree, bint parallel, Task* children
) noexcept nogil:
    cdef Status status = plan_children(worker, branch, parallel, children)
    children[0].node, children[1].node = tree.n_nodes, tree.n_nodes + 1
    return status or add_children(tree, branch.task.node, branch.split.node)


cdef Status grow_depth_first(
    Worker* worker, Task task, TreeBuilder* tree, intp least, Branches* stack, Branches* set_aside
) noexcept nogil:
    """With `set_aside`, use the threads, and leave there the nodes of up to `least` rows."""
    cdef Branch branch
    cdef Task children[2]
    cdef Status status = OK
    while status == OK:
        branch.split.n_left = 0
        if task.n <= least:
            status = put_off(set_aside, &task)
        else:
            status = find_branch(worker, &task, tree, set_aside != NULL, &branch)
            if status == OK and branch.split.n_left == 0:
                status = make_leaf(worker, &task, tree, branch.is_pure)
        if status == OK and branch.split.n_left:
            status = open_branch(worker, &branch, tree, set_aside != NULL, children)
            status = status or put_off(stack, &children[1])
            task = children[0]
        elif stack.count:
            stack.count -= 1
            task = stack.items[stack.count].task
        else:
            break
    return status


cdef Status grow_subtrees(Worker* leader, TreeBuilder* tree, Branches* roots) noexcept nogil:
    cdef Subtrees subtrees = Subtrees(
        leader, roots.items, <TreeBuilder*>calloc(roots.count + 1, sizeof(TreeBuilder))
    )
    cdef intp i
    if subtrees.trees == NULL:
        return OUT_OF_MEMORY
    put_largest_first(roots)
    cdef Status status = (<ThreadPool>leader.problem.threads).run(grow_subtree, &subtrees, roots.count)
    for i in range(roots.count):
        status = status or attach_subtree(
            tree, roots.items[i].task.node, &subtrees.trees[i], leader.problem.n_classes
        )
        free_tree(&subtrees.trees[i])
    free(subtrees.trees)
    return status


cdef void put_largest_first(Branches* roots) noexcept nogil:
    """Then the threads finish at about the same time."""
    cdef Task task
    cdef intp i, j
    for i in range(1, roots.count):
        task, j = roots.items[i].task, i
        while j and roots.items[j - 1].task.n < task.n:
            roots.items[j].task = roots.items[j - 1].task
            j -= 1
        roots.items[j].task = task


cdef Status grow_subtree(void* context, intp index, int thread) noexcept nogil:
    cdef Subtrees* subtrees = <Subtrees*>context
    cdef Worker* worker = &subtrees.workers[thread]
    cdef Task root = subtrees.roots[index].task
    cdef Branches stack = Branches(NULL, 0, 0)
    cdef TreeBuilder tree = subtrees.trees[index]  # local, so that threads share no cache line
    cdef Status status = start(worker, &root, &tree)
    status = status or grow_depth_first(worker, root, &tree, 0, &stack, NULL)
    subtrees.trees[index] = tree
    free(stack.items)
    return status


cdef Status grow_best_first(
    Worker* worker, Task root, TreeBuilder* tree, bint parallel, Branches* heap
) noexcept nogil:
    cdef intp i, max_nodes = 2 * worker.problem.parameters.max_leaves - 1
    cdef Task children[2]
    cdef Branch best
    cdef Status status = consider(worker, &root, tree, parallel, heap)
    while status == OK and heap.count and tree.n_nodes < max_nodes:
        best = pop_best(heap)
        status = open_branch(worker, &best, tree, parallel and best.task.n > PARALLEL_ROWS, children)
        for i in range(2):
            if tree.n_nodes == max_nodes:
                children[i].pool_size = 0  # there is no room left to split it
            else:
                children[i].pool_size = root.pool_size  # other nodes have shuffled the pool since
            status = status or consider(worker, &children[i], tree, parallel, heap)
    for i in range(heap.count):
        status = status or make_leaf(worker, &heap.items[i].task, tree, False)
    return status


cdef Status consider(
    Worker* worker, Task* task, TreeBuilder* tree, bint parallel, Branches* heap
) noexcept nogil:
    cdef Branch branch
    cdef Status status = find_branch(worker, task, tree, parallel and task.n > PARALLEL_ROWS, &branch)
    cdef intp at = heap.count
    if status != OK or branch.split.n_left == 0:
        return status or make_leaf(worker, task, tree, branch.is_pure)
    if heap.count >= KEPT_HISTOGRAMS and branch.task.histogram != NULL:
        release_histogram(worker.problem.builder, branch.task.histogram)
        branch.task.histogram = NULL
    if append(heap) == NULL:
        return OUT_OF_MEMORY
    while at and comes_first(&branch, &heap.items[(at - 1) // 2]):
        heap.items[at] = heap.items[(at - 1) // 2]
        at = (at - 1) // 2
    heap.items[at] = branch
    return OK


cdef inline bint comes_first(const Branch* a, const Branch* b) noexcept nogil:
    return a.decrease > b.decrease or (a.decrease == b.decrease and a.task.node < b.task.node)


cdef Branch pop_best(Branches* heap) noexcept nogil:
    cdef Branch best = heap.items[0]
    cdef intp at = 0, child = 1
    heap.count -= 1
    while child < heap.count:
        child += child + 1 < heap.count and comes_first(&heap.items[child + 1], &heap.items[child])
        if not comes_first(&heap.items[child], &heap.items[heap.count]):
            break
        heap.items[at] = heap.items[child]
        at, child = child, 2 * child + 1
    heap.items[at] = heap.items[heap.count]
    return best
