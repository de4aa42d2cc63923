from .types cimport intp


cdef class Arena:
    cdef list blocks
    cdef intp least, room
    cdef char* free
    cdef void* take(self, intp count, intp size) except NULL


cdef object zeros(intp size, bint lazy)
cdef object adopt(void** pointer, intp count, object dtype)
cdef void* address_of(array) except? NULL
