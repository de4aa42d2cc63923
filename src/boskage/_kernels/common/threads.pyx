"""The one parallel loop, with Ctrl-C and progress reports."""

from cpython.exc cimport PyErr_CheckSignals
from cpython.time cimport monotonic
from cython.parallel cimport prange, threadid

import time

from .memory cimport zeros
from .types cimport INTERRUPTED, OK, OUT_OF_MEMORY, Status, intp

cdef extern from *:
    """
    #ifndef _OPENMP
    #define omp_get_max_threads() 1
    #endif
    #if !defined(_OPENMP) || defined(_WIN32)
    #define omp_pause_resource_all(kind)
    #endif
    #define fresh(address) (*(volatile Py_ssize_t*)(address))
    static Py_ssize_t count_up(Py_ssize_t* counter) {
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
    void omp_pause_resource_all(int kind)
    int omp_pause_soft
    intp fresh(intp*) nogil
    intp count_up(intp*) nogil

cdef double POLL_SECONDS = 0.1
cdef intp STACK_BYTES = 1 << 24
cdef int n_threads_started = 1


def default_threads():
    """OpenMP's own limit, which OMP_NUM_THREADS, threadpoolctl and joblib's workers set."""
    return omp_get_max_threads()


def release_threads():
    """End OpenMP's idle threads; a child forked while they exist would wait for them for ever."""
    global n_threads_started
    omp_pause_resource_all(omp_pause_soft)
    n_threads_started = 1


cdef Status do_nothing(void* context, intp task, int thread) noexcept nogil:
    return OK


cdef Status call(void* context, intp task, int thread) noexcept with gil:
    threads, function, results = <tuple>context
    try:
        results[task] = function(task, thread)
    except BaseException as error:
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
            self.finish(do_nothing, NULL, size)
            n_threads_started = size
        self.progress = progress

    def map(self, function, intp n_tasks):
        """The list of `function(task, thread)`, for a function that mostly runs without the GIL."""
        results = [None] * n_tasks
        context = self, function, results
        self.finish(call, <void*>context, n_tasks)
        return results

    cdef Status run(self, Job job, void* context, intp n_tasks) noexcept nogil:
        """Call `job` for each task, in any order, until one fails."""
        cdef int _, size = self.size if n_tasks > 1 else 1
        self.n_started = self.n_finished = 0
        for _ in prange(size, num_threads=size, schedule="static"):
            self.work(job, context, n_tasks, threadid())
        return self.status

    cdef void run_ranges(self, RangeTask task_range, void* context, intp n_tasks, bint parallel) noexcept nogil:
        """Do short tasks of equal size, or without the threads all on this thread.

        Each thread gets the same part of the range every time, so its data stays in its cache.
        """
        cdef int part, size = self.size
        if not parallel or n_tasks < 2 or size < 2:
            task_range(context, 0, n_tasks, 0)
            return
        for part in prange(size, num_threads=size, schedule="static"):
            task_range(context, n_tasks * part // size, n_tasks * (part + 1) // size, part)

    cdef int finish(self, Job job, void* context, intp n_tasks) except -1:
        """`run` from Python: without the GIL, and raising on failure."""
        with nogil:
            self.run(job, context, n_tasks)
        return self.check(self.status)

    cdef void work(self, Job job, void* context, intp n_tasks, int thread) noexcept nogil:
        cdef Status status
        cdef intp task = count_up(&self.n_started)
        while task < n_tasks and not self.stopped(thread):
            status = job(context, task, thread)
            if status != OK and count_up(&self.stopping) == 0:
                self.status = status
            count_up(&self.n_finished)
            task = count_up(&self.n_started)
        # Only the calling thread can see signals, so it must not sleep at the barrier.
        cdef double patience = monotonic() + 0.002
        while thread == 0 and fresh(&self.n_finished) < n_tasks and not self.stopped(0):
            if monotonic() > patience:
                with gil:
                    self.poll()

    cdef bint stopped(self, int thread) noexcept nogil:
        """Whether to give up. Long jobs ask every few milliseconds."""
        if thread == 0 and monotonic() > self.next_poll:
            with gil:
                self.poll()
        return fresh(&self.stopping) != 0

    cdef void poll(self) noexcept:
        """Run signal handlers, and report progress when it is due, or else idle briefly."""
        try:
            PyErr_CheckSignals()
            if monotonic() < self.next_poll:
                time.sleep(1e-4)
                return
            self.next_poll = monotonic() + POLL_SECONDS
            if self.progress is not None:
                self.progress(fresh(&self.n_finished))
        except BaseException as error:
            self.error = error
            self.status = INTERRUPTED
            count_up(&self.stopping)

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
