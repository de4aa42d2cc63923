"""Scratch memory that frees itself, and NumPy arrays over memory that a kernel allocated."""

from cpython.buffer cimport PyBUF_STRIDES, PyBuffer_FillInfo, PyBuffer_Release, PyObject_GetBuffer
from libc.stdlib cimport free

import mmap

import numpy as np

from .types cimport CACHE_LINE, SLACK, intp

cdef enum:
    MIN_MAPPED_BYTES = 1 << 17  # smaller blocks do not repay a system call


cdef class Block:
    """Owns a malloc'd buffer."""

    cdef void* pointer
    cdef intp size

    def __getbuffer__(self, Py_buffer* view, int flags):
        PyBuffer_FillInfo(view, self, self.pointer, self.size, True, flags)

    def __dealloc__(self):
        free(self.pointer)


cdef class Arena:
    """Zeroed scratch arrays that live as long as the arena. Untouched pages cost nothing.

    With `least`, arrays that are used in full are cut from blocks of at least so many bytes.
    """

    def __cinit__(self, intp least=0):
        self.blocks = []
        self.least = least

    cdef void* take(self, intp count, intp size) except NULL:
        # Whole cache lines keep vector loads aligned and threads apart.
        size = ((count + SLACK) * size + 2 * CACHE_LINE - 1) & -CACHE_LINE
        if size > self.room:
            block = zeros(max(size, self.least) + CACHE_LINE, lazy=not self.least)
            self.blocks.append(block)
            self.free, self.room = <char*>address_of(block), max(size, self.least)
            self.free += -<size_t>self.free & (CACHE_LINE - 1)
        self.free += size
        self.room -= size
        return self.free - size


cdef object zeros(intp size, bint lazy):
    """Zeroed bytes. If `lazy`, the system supplies each page on first use and gets it back after.

    Otherwise NumPy asks for large pages, which speed up scattered reads.
    """
    if not lazy or size < MIN_MAPPED_BYTES:
        return np.zeros(size, np.uint8)
    try:
        return mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    except OSError as error:
        raise MemoryError(f"Could not allocate {size:,} bytes of working memory.") from error


cdef object adopt(void** pointer, intp count, object dtype):
    """A read-only array that takes over a malloc'd buffer."""
    cdef Block block = Block()
    block.size = count * dtype.itemsize
    block.pointer = pointer[0]
    pointer[0] = NULL
    return np.frombuffer(block if count else b"", dtype)


cdef void* address_of(array) except? NULL:
    """Where an array's data starts. The caller keeps the array alive."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_STRIDES)
    cdef void* address = view.buf
    PyBuffer_Release(&view)
    return address
