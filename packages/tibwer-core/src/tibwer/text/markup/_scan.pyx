"""The two passes over a corpus's marks that would be too slow in Python."""

from cpython.ref cimport PyObject

from tibwer.buffers cimport item_of, length_of


cdef extern from "Python.h":
    void* type_of "Py_TYPE"(PyObject* item)
    Py_UCS4 read "PyUnicode_ReadChar"(object text, Py_ssize_t index)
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


def flat_readings(str text, str nothing, Py_ssize_t limit):
    """The readings of a text whose only marks are sclite's choices, none within another.

    None for any other text, valid or not, and for one with more than `limit` readings.
    """
    cdef list found = [""], options = None
    cdef str before = "", option
    cdef Py_ssize_t k, start = 0, stray_ats = 0
    cdef Py_UCS4 character
    for k in range(len(text)):
        character = read(text, k)
        stray_ats += character == "@"
        if character in "()<;" or character == <Py_UCS4>(c"}" if options is None else c"{"):
            return None
        if character == "{":
            before, options, start = text[start:k], [], k + 1
        elif character in "/}" and options is not None:
            option, start = text[start:k].strip(), k + 1
            stray_ats -= option == "@"
            options.append(before + (option if option and option != "@" else nothing))
            if character == "}":
                if len(found) * len(options) > limit:
                    return None
                found, options = [head + option for head in found for option in options], None
    option = text[start:]
    return None if options is not None or stray_ats else [head + option for head in found]
