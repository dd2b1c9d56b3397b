"""`segment_all(cache=...)` with core alone."""

import pickle
import shelve

import pytest

import tibwer


class Picky(tibwer.Segmenter):
    """Falls back on "ཁ", and records what it is asked."""

    def __init__(self):
        self.asked = []

    def segment(self, text):
        return [text]

    def segment_many(self, texts):
        self.asked += texts
        return [tibwer.Segmentation([text], fallback=text == "ཁ") for text in texts]


def test_a_dict_maps_texts_to_tokens_and_never_mixes_segmenters():
    cache = {}
    tibwer.segment_all("ཀ་ཁ", "syllable", cache)[0].clear()
    assert cache == {"ཀ་ཁ": ["ཀ", "ཁ"]}
    for _ in range(2):
        cache = pickle.loads(pickle.dumps(cache))
        assert tibwer.segment_all("ཀ་ཁ", "char", cache) == [["ཀ", "་", "ཁ"]]
        assert tibwer.segment_all("ཀ་ཁ", "syllable", cache) == [["ཀ", "ཁ"]]


def test_two_segmenters_can_share_a_shelf(tmp_path):
    for _ in range(2):
        with shelve.open(str(tmp_path / "shelf")) as cache:
            assert tibwer.segment_all("ཀ་ཁ", "syllable", cache) == [["ཀ", "ཁ"]]
            assert tibwer.segment_all("ཀ་ཁ", "char", cache) == [["ཀ", "་", "ཁ"]]
            assert len(cache) == 2


def test_only_a_fallback_is_tried_again():
    cache, segmenter = {}, Picky()
    for _ in range(2):
        assert tibwer.segment_all(["ཀ", "ཁ"], segmenter, cache) == [["ཀ"], ["ཁ"]]
    assert segmenter.asked == ["ཀ", "ཁ", "ཁ"]


def test_a_built_in_segmenter_takes_no_file():
    with pytest.raises(TypeError, match="must be a dict"):
        tibwer.segment_all("ཀ", "syllable", "segments.sqlite")


def test_edits_and_scores_take_the_cache_too():
    cache = {}
    assert len(tibwer.edit_operations("ཀ་ག", "ཀ་ཁ", level="syllable", cache=cache)) == 1
    assert cache == {"ཀ་ག": ["ཀ", "ག"], "ཀ་ཁ": ["ཀ", "ཁ"]}
    cached = tibwer.score("ཀ་ག", "ཀ་ཁ", "ser", cache=cache)
    assert cached.summary() == tibwer.ser("ཀ་ག", "ཀ་ཁ").summary()
