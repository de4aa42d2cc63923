"""The one parallel loop, with Ctrl-C and progress reports."""

from cpython.exc cimport PyErr_CheckSignals
from cpython.time cimport monotonic
from cython.parallel cimport prange, threadid
from libc.time cimport CLOCKS_PER_SEC, clock, clock_t

import time
from concurrent.futures import CancelledError

from .back_off cimport BackOff
from .memory cimport zeros
from .types cimport INTERRUPTED, OK, OUT_OF_MEMORY, Status, intp

cdef extern from *:
    """
    #ifndef _OPENMP
    #define omp_get_max_threads() 1
    #endif
    #if _OPENMP < 200805
    #define omp_get_max_active_levels() 1
    #define omp_set_max_active_levels(levels)
    #endif
    #if defined(_OPENMP) && !defined(_WIN32)
    /* LLVM's runtime, the one with this function, restarts itself in a child unless it is paused.
       Conda puts it in the place of GCC's, so the compiler does not tell which is loaded. */
    int kmp_get_blocktime(void) __attribute__((weak));
    #define pause_openmp() if (!kmp_get_blocktime) omp_pause_resource_all(omp_pause_soft)
    #else
    #define pause_openmp()
    #endif
    #define read_shared(address) (*(volatile Py_ssize_t*)(address))
    static Py_ssize_t fetch_and_increment(Py_ssize_t* counter) {
        Py_ssize_t before;
        #if _OPENMP >= 201107
        #pragma omp atomic capture
        #else
        #pragma omp critical(boskage)
        #endif
        before = (*counter)++;
        return before;
    }
    """
    int omp_get_max_threads()
    int omp_get_max_active_levels()
    void omp_set_max_active_levels(int)
    void pause_openmp()
    intp read_shared(intp*) nogil
    intp fetch_and_increment(intp*) nogil

cdef double POLL_SECONDS = 0.1  # between looks for Ctrl-C
cdef double SPIN_SECONDS = 2e-3  # that the calling thread waits for the others before it sleeps
cdef double SLEEP_SECONDS = 1e-4  # at a time, which delays the end of a region little
cdef double LONG_SECONDS = 0.05  # of work, which repays threads even if each must wait for a core
cdef double NEGLIGIBLE_SECONDS = 1e-4  # of work, which cannot be mistaken for a stall
cdef intp STACK_BYTES = 1 << 24
cdef int n_threads_started = 1

# One for the process, so that each of many short fits need not find out that the cores are busy.
cdef BackOff shared_back_off = BackOff()
back_off = shared_back_off


def default_threads():
    """OpenMP's own limit, which OMP_NUM_THREADS, threadpoolctl and joblib's workers set."""
    return omp_get_max_threads()


def release_threads():
    """End OpenMP's idle threads; a child forked while they exist would wait for them for ever."""
    global n_threads_started
    pause_openmp()
    n_threads_started = 1


cdef void start_threads(int size) noexcept nogil:
    cdef int _
    cdef intp n_started = 0
    for _ in prange(size, num_threads=size, schedule="static"):
        fetch_and_increment(&n_started)  # an empty region would be compiled away


cdef inline void run_task(
    ThreadPool pool, Job job, void* context, intp task, int thread
) noexcept nogil:
    cdef Status status = job(context, task, thread)
    if status != OK and fetch_and_increment(&pool.stopping) == 0:
        pool.status = status
    fetch_and_increment(&pool.n_finished)


cdef void run_while_short(ThreadPool pool, Job job, void* context, intp n_tasks) noexcept nogil:
    """Do tasks on this thread, until the rest look long enough for threads on busy cores.

    They are measured in processor time, or waiting for a core would make short ones look long.
    """
    cdef clock_t start = clock()
    cdef double seconds
    while pool.n_started < n_tasks and not pool.stopped(0):
        run_task(pool, job, context, fetch_and_increment(&pool.n_started), 0)
        seconds = <double>(clock() - start) / CLOCKS_PER_SEC
        if seconds * (n_tasks - pool.n_started) > LONG_SECONDS * pool.n_started:
            return


cdef inline void keep_longest(double* longest, double start) noexcept nogil:
    """Short times are left out, so that short regions share no cache line for them."""
    cdef double seconds = monotonic() - start
    if seconds > NEGLIGIBLE_SECONDS and seconds > longest[0]:
        longest[0] = seconds


cdef inline void record_region(int n_threads, double start, double working) noexcept nogil:
    cdef double now = monotonic()
    shared_back_off.record(n_threads, now - start, working, now)


cdef Status call(void* context, intp task, int thread) noexcept with gil:
    threads, function, results = <tuple>context
    try:
        results[task] = function(task, thread)
    except BaseException as error:
        if (<ThreadPool>threads).error is None:  # later ones may only follow from the first
            (<ThreadPool>threads).error = error
        return INTERRUPTED
    return OK


cdef class ThreadPool:
    """Threads for one call from Python. `progress` is told the number of finished tasks."""

    def __init__(self, int size, progress=None):
        global n_threads_started
        self.size = size
        self.next_poll = monotonic() + POLL_SECONDS
        if size > n_threads_started:
            # OpenMP ends the process if it cannot start a thread, so see first that there is room.
            zeros((size - n_threads_started) * STACK_BYTES, True)
            with nogil:
                start_threads(size)
            n_threads_started = size
        self.progress = progress

    def map(self, function, intp n_tasks):
        """The list of `function(task, thread)`, for a function that mostly runs without the GIL."""
        results = [None] * n_tasks
        context = self, function, results
        self.finish(call, <void*>context, n_tasks)
        return results

    def group(self, int thread, int size):
        """A pool of one of these threads and its helpers, which stops when this pool does."""

        def check_in(_):
            if self.stopped(thread):
                raise CancelledError

        return ThreadPool(size, check_in)

    def map_groups(self, function, intp n_tasks):
        """`map`, for a function that works on its thread's `group`."""
        cdef int levels = omp_get_max_active_levels()
        omp_set_max_active_levels(max(levels, 2))
        try:
            return self.map(function, n_tasks)
        finally:
            omp_set_max_active_levels(levels)

    cdef Status run(self, Job job, void* context, intp n_tasks) noexcept nogil:
        """Call `job` for each task, in any order, until one fails."""
        cdef int _, size = self.size
        cdef double began, working = 0, start = monotonic()
        cdef bint backs_off = n_tasks > 1 and shared_back_off.count_threads(size, start) < size
        self.n_started = self.n_finished = 0
        if backs_off:
            run_while_short(self, job, context, n_tasks)
        if size < 2 or n_tasks - self.n_started < 2:
            self.work(job, context, n_tasks, 0)
            return self.status
        for _ in prange(size, num_threads=size, schedule="static"):
            began = monotonic()
            self.work(job, context, n_tasks, threadid())
            keep_longest(&working, began)
        if not backs_off:
            record_region(size, start, working)
        return self.status

    cdef void run_ranges(
        self, RangeTask task_range, void* context, intp n_tasks, bint parallel
    ) noexcept nogil:
        """Do short tasks of equal size, in one part for each thread if `parallel`.

        Each thread gets the same part of the range every time, so its data stays in its cache. On
        busy cores, fewer threads do the same parts.
        """
        cdef int part, size = self.size
        if not parallel or n_tasks < 2 or size < 2:
            task_range(context, 0, n_tasks, 0)
            return
        cdef double began, working = 0, start = monotonic()
        cdef int n_threads = shared_back_off.count_threads(size, start)
        for part in prange(size, num_threads=n_threads, schedule="static"):
            began = monotonic()
            task_range(context, n_tasks * part // size, n_tasks * (part + 1) // size, part)
            keep_longest(&working, began)
        if n_threads > 1:
            record_region(n_threads, start, working)

    cdef int finish(self, Job job, void* context, intp n_tasks) except -1:
        """`run` from Python: without the GIL, and raising on failure."""
        with nogil:
            self.run(job, context, n_tasks)
        return self.check(self.status)

    cdef void work(self, Job job, void* context, intp n_tasks, int thread) noexcept nogil:
        cdef intp task = fetch_and_increment(&self.n_started)
        while task < n_tasks and not self.stopped(thread):
            run_task(self, job, context, task, thread)
            task = fetch_and_increment(&self.n_started)
        # Only the calling thread can see signals, so it must not sleep at the barrier.
        cdef double spin_until = monotonic() + SPIN_SECONDS
        while thread == 0 and read_shared(&self.n_finished) < n_tasks and not self.stopped(0):
            if monotonic() > spin_until:
                with gil:
                    self.poll()

    cdef bint stopped(self, int thread) noexcept nogil:
        """Whether to give up. Long jobs ask every few milliseconds."""
        if thread == 0 and monotonic() > self.next_poll:
            with gil:
                self.poll()
        return read_shared(&self.stopping) != 0

    cdef void poll(self) noexcept:
        """Run signal handlers, and report progress when it is due, or else idle briefly."""
        try:
            PyErr_CheckSignals()
            if monotonic() < self.next_poll:
                time.sleep(SLEEP_SECONDS)
                return
            self.next_poll = monotonic() + POLL_SECONDS
            if self.progress is not None:
                self.progress(read_shared(&self.n_finished))
        except BaseException as error:
            self.error = error
            self.status = INTERRUPTED
            fetch_and_increment(&self.stopping)

    cdef int check(self, Status status) except -1:
        """Raise whatever stopped the work."""
        if self.error is not None:
            try:
                raise self.error
            finally:
                self.error = None
        if status == OUT_OF_MEMORY:
            raise MemoryError("Ran out of memory while fitting.")
        return 0
