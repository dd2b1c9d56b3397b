"""Finding the references that have marks, at next to no cost to a corpus that has none."""

from cpython.ref cimport PyObject

from tibwer.buffers cimport item_of, length_of


cdef extern from "Python.h":
    void* type_of "Py_TYPE"(PyObject* item)
    Py_ssize_t find "PyUnicode_FindChar"(
        PyObject* text, Py_UCS4 character, Py_ssize_t start, Py_ssize_t end, int direction
    ) except -2


def rows_with(tuple texts, str characters, kind):
    """The indices of the strings that hold one of `characters`, or whose type is `kind`."""
    cdef list found = [], wanted = [<unsigned int>character for character in characters]
    cdef Py_ssize_t k
    cdef PyObject* text
    for k in range(len(texts)):
        text = item_of(texts, k)
        if type_of(text) == <void*>kind:
            found.append(k)
            continue
        for code in wanted:
            if find(text, <unsigned int>code, 0, length_of(text), 1) >= 0:
                found.append(k)
                break
    return found
