"""The order in which a tree's nodes are split: depth first, best first, or shared by threads."""

from libc.stdlib cimport calloc, free, realloc

from ..common.types cimport OK, OUT_OF_MEMORY, Status, intp, next_random, u64
from ..finder.split_finder cimport SplitFinder
from ..splitter.worker cimport PARALLEL_ROWS, Branch, Task
from ..tree.builder cimport TreeBuilder, add_children, attach_subtree, free_tree, start_tree

ctypedef struct Branches:
    Branch* items
    intp count
    intp room

ctypedef struct Subtrees:
    void* finder
    Branch* roots
    TreeBuilder* trees


cdef Status grow_nodes(
    SplitFinder finder, int thread, Task root, TreeBuilder* tree, bint parallel
) noexcept nogil:
    """Grow a tree in a zeroed builder, with all threads if `parallel`.

    How the work is divided depends on the nodes' sizes alone, never on the number of threads.
    """
    cdef Branches waiting = Branches(NULL, 0, 0), set_aside = Branches(NULL, 0, 0)
    cdef intp least = subtree_rows(root.n) if parallel and root.n > PARALLEL_ROWS else 0
    cdef Status status = start(finder, thread, &root, tree)
    if status == OK and finder.max_leaves:
        status = grow_best_first(finder, thread, root, tree, parallel, &waiting)
    elif status == OK:
        status = grow_depth_first(finder, thread, root, tree, parallel, least, &waiting, &set_aside)
    if status == OK and set_aside.count:
        status = grow_subtrees(finder, tree, &set_aside)
    free(waiting.items)
    free(set_aside.items)
    return status


cdef inline intp subtree_rows(intp n_rows) noexcept nogil:
    """The most in a node that one thread takes. Small trees are cut in fewer pieces."""
    return max(
        <intp>PARALLEL_ROWS, n_rows // 32, min(n_rows // 8, 1 << 15), min(n_rows // 2, 1 << 13)
    )


cdef Status start(SplitFinder finder, int thread, Task* root, TreeBuilder* tree) noexcept nogil:
    root.node = 0
    finder.start_subtree(thread, root)
    return start_tree(tree, finder.n_values, finder.n_classes)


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
    SplitFinder finder, int thread, const Branch* branch, TreeBuilder* tree, bint parallel,
    Task* children,
) noexcept nogil:
    cdef u64 seed = ~branch.task.seed
    cdef intp side
    for side in range(2):
        children[side] = branch.task
        children[side].node = tree.n_nodes + side
        children[side].depth += 1
        children[side].seed = next_random(&seed)
    cdef Status status = finder.split(thread, branch, parallel, children, tree)
    return status or add_children(tree, branch.task.node, branch.split.node)


cdef Status grow_depth_first(
    SplitFinder finder, int thread, Task task, TreeBuilder* tree, bint parallel, intp least,
    Branches* stack, Branches* set_aside,
) noexcept nogil:
    """Nodes of up to `least` rows are left in `set_aside`."""
    cdef Branch branch
    cdef Task children[2]
    cdef Status status = OK
    while status == OK:
        branch.found = False
        if task.n <= least:
            status = put_off(set_aside, &task)
        else:
            status = finder.find_split(thread, &task, tree, parallel, &branch)
            if status == OK and not branch.found:
                status = finder.make_leaf(thread, &task, tree, branch.is_pure)
        if status == OK and branch.found:
            status = open_branch(finder, thread, &branch, tree, parallel, children)
            status = status or put_off(stack, &children[1])
            task = children[0]
        elif stack.count:
            stack.count -= 1
            task = stack.items[stack.count].task
        else:
            break
    return status


cdef Status grow_subtrees(SplitFinder finder, TreeBuilder* tree, Branches* roots) noexcept nogil:
    put_largest_first(roots)
    if finder.threads.size == 1:
        return grow_in_place(finder, tree, roots)
    cdef Subtrees subtrees = Subtrees(
        <void*>finder, roots.items, <TreeBuilder*>calloc(roots.count, sizeof(TreeBuilder))
    )
    cdef intp i
    if subtrees.trees == NULL:
        return OUT_OF_MEMORY
    cdef Status status = finder.threads.run(grow_subtree, &subtrees, roots.count)
    for i in range(roots.count):
        status = status or attach_subtree(
            tree, roots.items[i].task.node, &subtrees.trees[i], finder.n_classes
        )
        free_tree(&subtrees.trees[i])
    free(subtrees.trees)
    return status


cdef Status grow_in_place(SplitFinder finder, TreeBuilder* tree, Branches* roots) noexcept nogil:
    """One thread can put each node where `attach_subtree` would, and so save copying it."""
    cdef Branches stack = Branches(NULL, 0, 0)
    cdef Status status = OK
    cdef intp i
    for i in range(roots.count):
        finder.start_subtree(0, &roots.items[i].task)
        status = status or grow_depth_first(
            finder, 0, roots.items[i].task, tree, False, 0, &stack, NULL
        )
    free(stack.items)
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
    cdef Task root = subtrees.roots[index].task
    cdef Branches stack = Branches(NULL, 0, 0)
    cdef TreeBuilder tree = subtrees.trees[index]  # local, so that threads share no cache line
    cdef Status status = start(<SplitFinder>subtrees.finder, thread, &root, &tree)
    status = status or grow_depth_first(
        <SplitFinder>subtrees.finder, thread, root, &tree, False, 0, &stack, NULL
    )
    subtrees.trees[index] = tree
    free(stack.items)
    return status


cdef Status grow_best_first(
    SplitFinder finder, int thread, Task root, TreeBuilder* tree, bint parallel, Branches* heap
) noexcept nogil:
    cdef intp i, max_nodes = 2 * finder.max_leaves - 1
    cdef Task children[2]
    cdef Branch best
    cdef Status status = consider(finder, thread, &root, tree, parallel, heap)
    while status == OK and heap.count and tree.n_nodes < max_nodes:
        best = pop_best(heap)
        # Other nodes have shuffled the pool since. The last two leaves need no search.
        best.task.pool_size = root.pool_size if tree.n_nodes + 2 < max_nodes else 0
        status = open_branch(finder, thread, &best, tree, parallel, children)
        for i in range(2):
            status = status or consider(finder, thread, &children[i], tree, parallel, heap)
    for i in range(heap.count):
        status = status or finder.make_leaf(thread, &heap.items[i].task, tree, False)
    return status


cdef Status consider(
    SplitFinder finder, int thread, Task* task, TreeBuilder* tree, bint parallel, Branches* heap
) noexcept nogil:
    cdef Branch branch
    cdef Status status = finder.find_split(thread, task, tree, parallel, &branch)
    cdef intp at = heap.count
    if status != OK or not branch.found:
        return status or finder.make_leaf(thread, task, tree, branch.is_pure)
    finder.wait(&branch, heap.count)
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
