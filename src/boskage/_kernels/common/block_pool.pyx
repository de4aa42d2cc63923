"""Blocks of memory of one size, which threads borrow, so that no tree waits for fresh pages."""

from cpython.pythread cimport (
    WAIT_LOCK, PyThread_acquire_lock, PyThread_allocate_lock, PyThread_free_lock,
    PyThread_release_lock,
)
from libc.stdlib cimport calloc, free

from .types cimport CACHE_LINE, intp


cdef class BlockPool:
    def __cinit__(self, intp size):
        self.size, self.lock = size, PyThread_allocate_lock()
        if self.lock == NULL:
            raise MemoryError

    def __dealloc__(self):
        cdef Header* header
        while self.made != NULL:
            header, self.made = self.made, <Header*>self.made.next_made
            free(header)
        if self.lock != NULL:
            PyThread_free_lock(self.lock)

    cdef void* take(self) noexcept nogil:
        """NULL if memory has run out."""
        PyThread_acquire_lock(self.lock, WAIT_LOCK)
        cdef Header* header = self.free
        if header != NULL:
            self.free = <Header*>header.next_free
        else:
            header = <Header*>calloc(sizeof(Header) + self.size + CACHE_LINE, 1)
            if header != NULL:
                header.next_made, self.made = self.made, header
        self.n_taken += header != NULL
        PyThread_release_lock(self.lock)
        return header + 1 if header != NULL else NULL

    cdef void give(self, void* block) noexcept nogil:
        if block == NULL:
            return
        cdef Header* header = <Header*>block - 1
        PyThread_acquire_lock(self.lock, WAIT_LOCK)
        header.next_free, self.free = self.free, header
        self.n_taken -= 1
        PyThread_release_lock(self.lock)

    cdef intp count_taken(self) noexcept nogil:
        PyThread_acquire_lock(self.lock, WAIT_LOCK)
        cdef intp count = self.n_taken
        PyThread_release_lock(self.lock)
        return count

    cdef void take_back_all(self) noexcept nogil:
        """Also those that an interrupted tree never gave back."""
        cdef Header* header = self.made
        self.free, self.n_taken = header, 0
        while header != NULL:
            header.next_free = header.next_made
            header = <Header*>header.next_made
