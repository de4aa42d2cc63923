"""Scratch memory that frees itself, and NumPy arrays over memory that a kernel allocated."""

from cpython.buffer cimport PyBUF_STRIDES, PyBuffer_FillInfo, PyBuffer_Release, PyObject_GetBuffer
from libc.stdlib cimport calloc, free

import numpy as np

from .base cimport SLACK, intp

cdef enum:
    CACHE_LINE = 64


cdef class Block:
    cdef void* pointer
    cdef intp size

    def __getbuffer__(self, Py_buffer* view, int flags):
        PyBuffer_FillInfo(view, self, self.pointer, self.size, True, flags)

    def __dealloc__(self):
        free(self.pointer)


cdef class Arena:
    """Zeroed scratch arrays that live as long as the arena. Untouched pages cost nothing."""

    def __cinit__(self):
        self.blocks = []

    cdef void* take(self, intp count, intp size) except NULL:
        cdef Block block = Block()
        # Whole cache lines keep vector loads aligned and threads apart.
        block.size = (count + SLACK) * size + 2 * CACHE_LINE
        block.pointer = calloc(block.size, 1)
        if block.pointer == NULL:
            raise MemoryError(f"Could not allocate {block.size:,} bytes of working memory.")
        self.blocks.append(block)
        return <void*>((<size_t>block.pointer + CACHE_LINE - 1) & ~(<size_t>CACHE_LINE - 1))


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
