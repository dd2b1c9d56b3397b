"""One quick pass over the texts of a call."""

from cpython.ref cimport PyObject

from tibwer.buffers cimport is_text, item_of, length_of


def first_unfit(tuple texts, Py_ssize_t limit):
    """The index of the first item that is not a string of at most `limit` code points, or -1."""
    cdef Py_ssize_t k
    cdef PyObject* item
    for k in range(len(texts)):
        item = item_of(texts, k)
        if not is_text(item) or length_of(item) > limit:
            return k
    return -1


def cut_batches(tuple predictions, tuple references, Py_ssize_t size):
    """Slices of consecutive pairs, each of about `size` code points."""
    cdef Py_ssize_t k, start = 0, filled = 0, count = min(len(predictions), len(references))
    batches = []
    for k in range(count):
        # A pair takes some memory even when it is empty.
        filled += length_of(item_of(predictions, k)) + length_of(item_of(references, k)) + 16
        if filled >= size or k + 1 == count:
            batches.append(slice(start, k + 1))
            start, filled = k + 1, 0
    return batches
