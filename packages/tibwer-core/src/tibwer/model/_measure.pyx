"""Quick passes over the texts of a call: to check them, to batch them, and to find marks."""

from cpython.ref cimport PyObject

from tibwer.buffers cimport copy_text, data_of, fetch_ahead, is_str, is_text, item_of, length_of


cdef enum:
    PAIR_SIZE = 16  # a pair takes some memory even when it is empty
    FEW = 256  # pairs


cdef inline Py_ssize_t pair_size(tuple predictions, tuple references, Py_ssize_t k) except -1:
    return length_of(item_of(predictions, k)) + length_of(item_of(references, k)) + PAIR_SIZE


def first_unfit(tuple texts, Py_ssize_t limit):
    """The index of the first item that is not a string of at most `limit` code points, or -1."""
    cdef Py_ssize_t k, count = len(texts)
    cdef PyObject* item
    for k in range(count):
        fetch_ahead(texts, k, count, 64)
        item = item_of(texts, k)
        if not is_text(item) or length_of(item) > limit:
            return k
    return -1


def cut_batches(tuple predictions, tuple references, Py_ssize_t size):
    """Slices of consecutive pairs, each of about `size` code points."""
    cdef Py_ssize_t k, start = 0, filled = 0, count = min(len(predictions), len(references))
    batches = []
    for k in range(count):
        fetch_ahead(predictions, k, count, 64)
        fetch_ahead(references, k, count, 64)
        filled += pair_size(predictions, references, k)
        if filled >= size or k + 1 == count:
            batches.append(slice(start, k + 1))
            start, filled = k + 1, 0
    return batches


def one_batch(predictions, references, Py_ssize_t size):
    """Both sides as tuples if they are a few pairs of strings within `size`, or else None."""
    cdef tuple hyps, refs
    cdef Py_ssize_t k
    if type(predictions) is str and type(references) is str:
        hyps, refs = (predictions,), (references,)
    elif is_plain(predictions) and is_plain(references) and len(references) <= FEW:
        hyps, refs = tuple(predictions), tuple(references)
    else:
        return None
    if len(hyps) != len(refs) or not refs:
        return None
    for k in range(len(refs)):
        if not is_str(item_of(hyps, k)) or not is_str(item_of(refs, k)):
            return None
        size -= pair_size(hyps, refs, k)
    return (hyps, refs) if size > 0 else None


cdef inline bint is_plain(texts) noexcept:
    return type(texts) is list or type(texts) is tuple


def rows_with(tuple texts, str characters):
    """The indices of the items that are not strings, or that hold one of `characters` (ASCII)."""
    cdef list found = []
    cdef bytearray room = bytearray()
    cdef Py_UCS4* copy = NULL
    cdef Py_ssize_t k, length, size = 0
    cdef PyObject* text
    cdef bint wanted[128]
    for k in range(128):
        wanted[k] = chr(k) in characters
    for k in range(len(texts)):
        text = item_of(texts, k)
        length = length_of(text) if is_text(text) else -1
        if length > size:
            size, room = 2 * length, bytearray(8 * length)
            copy = <Py_UCS4*>data_of(room)
        if length < 0 or (length and holds(copy_text(text, copy, size, False), length, wanted)):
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
