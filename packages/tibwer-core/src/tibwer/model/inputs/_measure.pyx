"""One quick pass over the texts of a call."""

from cpython.ref cimport PyObject

from tibwer.buffers cimport fetch_ahead, is_str, is_text, item_of, length_of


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
    """Both sides as tuples, if they are plainly a few pairs of strings within `size`."""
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


def all_plain(texts):
    """Whether every item is a `str` and no subclass, which might carry more than its text."""
    cdef tuple items = tuple(texts)
    cdef Py_ssize_t k
    for k in range(len(items)):
        if not is_str(item_of(items, k)):
            return False
    return True
