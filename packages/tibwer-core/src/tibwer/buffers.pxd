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
