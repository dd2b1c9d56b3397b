"""The two passes over a corpus's marks that would be too slow in Python."""

from cpython.ref cimport PyObject

from tibwer.buffers cimport copy_text, data_of, item_of, length_of


cdef extern from "Python.h":
    void* type_of "Py_TYPE"(PyObject* item)
    Py_UCS4 read "PyUnicode_ReadChar"(object text, Py_ssize_t index)


def rows_with(tuple texts, str characters, kind):
    """The indices of the strings whose type is `kind`, or that hold one of `characters` (ASCII)."""
    cdef list found = []
    cdef bytearray room = bytearray()
    cdef Py_UCS4* copy = NULL
    cdef Py_ssize_t k, length, size = 0
    cdef PyObject* text
    cdef bint scanning = len(characters) > 0
    cdef bint wanted[128]
    for k in range(128):
        wanted[k] = scanning and chr(k) in characters
    for k in range(len(texts)):
        text = item_of(texts, k)
        length = length_of(text) if scanning else 0
        if length > size:
            size, room = 2 * length, bytearray(8 * length)
            copy = <Py_UCS4*>data_of(room)
        if type_of(text) == <void*>kind or (
            length and holds(copy_text(text, copy, size, False), length, wanted)
        ):
            found.append(k)
    return found


cdef inline bint holds(const Py_UCS4* text, Py_ssize_t length, const bint* wanted) noexcept:
    cdef const unsigned int* codes = <const unsigned int*>text
    cdef unsigned int printable = 0
    cdef Py_ssize_t k
    for k in range(length):  # a loop that vectorises, and clears most Tibetan texts
        printable |= codes[k] - 33u < 95u
    for k in range(length if printable else 0):
        if codes[k] < 128 and wanted[codes[k]]:
            return True
    return False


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
