# What the compiled modules share: checked memory, and quick access to arrays and tuples.

from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.ref cimport PyObject


cdef extern from "Python.h":
    # Borrowed references: counting them would write to every string of a corpus.
    PyObject* item_of "PyTuple_GetItem"(object items, Py_ssize_t index) except NULL
    bint is_text "PyUnicode_Check"(PyObject* item)
    Py_ssize_t length_of "PyUnicode_GetLength"(PyObject* text) except -1
    Py_UCS4* copy_text "PyUnicode_AsUCS4"(
        PyObject* text, Py_UCS4* buffer, Py_ssize_t size, bint terminate
    ) except NULL
    Py_ssize_t match_tail "PyUnicode_Tailmatch"(
        PyObject* text, PyObject* tail, Py_ssize_t start, Py_ssize_t stop, int direction
    ) except -1
    const Py_ssize_t PY_SSIZE_T_MAX


cdef extern from *:
    """
    #ifdef __GNUC__
    #define prefetch __builtin_prefetch
    #else
    #define prefetch(address)
    #endif
    """
    void prefetch(const void* address) nogil


cdef inline int fetch_ahead(tuple texts, Py_ssize_t index, Py_ssize_t count) except -1:
    """Start loading a later string. The processor cannot guess where it lies."""
    cdef const char* text
    if index + 8 < count:
        text = <const char*>item_of(texts, index + 8)
        prefetch(text)
        prefetch(text + 64)
        prefetch(text + 128)
    return 0


cdef inline bint same_text(PyObject* a, PyObject* b) except -1:
    """Whether two strings of one length are equal, whatever a subclass says."""
    return a == b or match_tail(a, b, 0, PY_SSIZE_T_MAX, 1)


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
