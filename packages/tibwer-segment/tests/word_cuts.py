"""Reading a segmenter's spans, and checking what must hold of all of them."""

from itertools import pairwise


def cuts(segmenter, texts):
    """Each word, with the part of its text that its span cuts."""
    units = segmenter.encode(texts)
    spans, found = segmenter.spans(texts, units), []
    assert spans.shape == (len(units.ids), 2)
    for text, (first, last) in zip(texts, pairwise(units.offsets), strict=True):
        edges = [0, *spans[first:last].ravel().tolist(), len(text)]
        assert edges == sorted(edges), text
        words = map(units.decode, units.ids[first:last].tolist())
        found += zip(words, [text[start:end] for start, end in spans[first:last]], strict=True)
    return found
