# What the compiled modules share: checked memory, and quick access to arrays and tuples.

from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.object cimport Py_EQ
from cpython.ref cimport PyObject


cdef extern from "Python.h":
    # Borrowed references: counting them would write to every string of a corpus.
    PyObject* item_of "PyTuple_GetItem"(object items, Py_ssize_t index) except NULL
    bint is_str "PyUnicode_CheckExact"(PyObject* item)
    bint inherits_str "PyUnicode_Check"(PyObject* item)
    Py_ssize_t length_of "PyUnicode_GetLength"(PyObject* text) except -1
    Py_UCS4* copy_text "PyUnicode_AsUCS4"(
        PyObject* text, Py_UCS4* buffer, Py_ssize_t size, bint terminate
    ) except NULL
    object compare_texts "PyUnicode_RichCompare"(PyObject* a, PyObject* b, int operation)


cdef extern from *:
    """
    #ifdef __GNUC__
    #define prefetch __builtin_prefetch
    #else
    #define prefetch(address)
    #endif
    """
    void prefetch(const void* address) nogil


cdef inline int fetch_ahead(tuple texts, Py_ssize_t index, Py_ssize_t count, int size) except -1:
    """Start loading `size` bytes of a later string. The processor cannot guess where it lies."""
    cdef const char* text
    cdef int k
    if index + 12 < count:
        text = <const char*>item_of(texts, index + 12)
        for k in range(0, size, 64):
            prefetch(text + k)
    return 0


cdef inline bint is_text(PyObject* item) noexcept:
    return is_str(item) or inherits_str(item)  # only the second is a call


cdef inline bint same_text(PyObject* a, PyObject* b) except -1:
    """Whether two strings are equal, whatever a subclass says."""
    return compare_texts(a, b, Py_EQ) is True


cdef inline void* checked(void* memory) except NULL nogil:
    if memory == NULL:
        with gil:
            raise MemoryError("not enough memory for these texts")
    return memory


cdef inline void* data_of(array) except? NULL:
    """The memory of a contiguous array that the caller keeps. A memoryview costs far more."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_SIMPLE)
    cdef void* data = view.buf
    PyBuffer_Release(&view)
    return data
