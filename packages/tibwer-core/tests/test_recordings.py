"""Timed transcripts: reading them, and cutting predictions where the references are cut."""

import json
import pickle
import random
from pathlib import Path

import pytest

import tibwer
from tibwer import Experiment, InputError, ScoringWarning, read_corpus, split_like

CUES = [(1, 2.5, "ཀ་ཁ་ག"), (3, 4, "ང་ཅ།"), (61, 3725.25, "ཆ")]
FILES = {
    "a.srt": (
        "1\n00:00:01,000 --> 00:00:02,500 X1:1 X2:2\n"
        "{\\an8}<i>ཀ་ཁ་</i>\n<font color=red>ག</font>\n\n"
        "2\n00:00:03,000 --> 00:00:04,000\n[SPEAKER_00]: ང་ཅ།\n\n"
        "3\n00:01:01,000 --> 01:02:05,250\nཆ\n"
    ),
    "a.vtt": (
        "WEBVTT - a talk\nKind: captions\n\nSTYLE\n::cue { color: red }\n\nNOTE two\nlines\n\n"
        "first\n00:01.000 --> 00:02.500 align:start\n"
        "<v Lama>ཀ་<00:02.000><c.loud>ཁ་</c>&#3906;\n\nNOTE 1\n\n"
        "second\n00:03.000 --> 00:04.000\n<ruby>ང<rt>nga</rt></ruby>་ཅ།\n\n"
        "01:01.000 --> 01:02:05.250\nཆ\n"
    ),
    "a.stm": (
        ';; LABEL "o" "all" ""\na 1 lama 61 3725.25 ཆ\na 1 lama 1.0 2.5 <o,f0,male> ཀ་ཁ་ག\n'
        "a\t1\tlama\t3\t4\tང་ཅ།\n"
    ),
    "a.ctm": ";; words\na A 1.0 1.5 ཀ་ཁ་ག 0.9\na A 3 1 ང་ཅ། NA\na A 61 3664.25 ཆ\n",
    "a.json": json.dumps(
        {
            "text": "ཀ" * 20_000,
            "segments": [
                {"start": s, "end": e, "text": f" {t}", "tokens": [1]} for s, e, t in CUES
            ],
        },
        indent=1,
    ),
}
SAVED = {
    "as it is": lambda text: text,
    "on Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "on an old Mac": lambda text: text.replace("\n", "\r"),
    "converted twice": lambda text: text.replace("\n", "\r\r\n"),
    "with blank lines": lambda text: "\n\n" + text.replace("\n\n", "\n \n\n") + "\n\n\n",
    "with no last line end": str.rstrip,
}


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(text.encode())
    return name


def srt(name, *cues):
    blocks = [f"00:00:{start:06.3f} --> 00:00:{end:06.3f}\n{text}\n" for start, end, text in cues]
    return write(name, "".join(f"{k}\n{block}\n" for k, block in enumerate(blocks, 1)))


def edits(result):
    return int(result.counts.edits.sum())


def pieces(*paths, metric="ser", **options):
    return list(Experiment.read(*paths, **options).predictions(None, metric))


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", FILES)
def test_only_the_spoken_text_is_read_however_the_file_was_saved(name, saved):
    corpus = read_corpus(write(name, SAVED[saved](FILES[name])), name, split="text")
    assert corpus.references == corpus.systems[name] == [text for *_, text in CUES]
    assert list(corpus.times) == [(start, end) for start, end, _ in CUES]
    assert (corpus.ids, corpus.labels["recording"]) == (["a:1", "a:2", "a:3"], ["a"] * 3)


@pytest.mark.parametrize("name", FILES)
def test_a_timed_file_is_known_under_any_name(name):
    corpus = read_corpus(write("out.txt", FILES[name]), write("a.srt", FILES["a.srt"]))
    assert corpus.systems["out.txt"] == corpus.references


def test_numbers_and_times_are_not_correct_syllables():
    experiment = Experiment.read(srt("p.srt", (0, 1, "ཀ་ག")), srt("r.srt", (0, 1, "ཀ་ཁ")))
    assert experiment.result().micro == 0.5
    assert "|split:text|" in experiment.result().signature


@pytest.mark.parametrize(
    "text",
    [
        "00:01,000 --> 00:02,000\nཀ\n\n2\n00:03,000 --> 00:04,000\nཁ\n",
        "WEBVTT\n\none\n00:01.000 --> 00:02.000\nཀ\n\ntwo\n\n00:03.000 --> 00:04.000\nཁ\n",
        "1\n00:01,000 --> 00:02,000\n[SPEAKER_00] ཀ\n\n2\n00:03,000 --> 00:04,000\nSpeaker 1: ཁ\n",
        "1\n00:01,000 --> 00:02,000\n{b}ཀ{/b}\n\n2\n00:03,000 --> 00:04,000\n<em>ཁ</em>\n",
        "a 1 .5 .25 ཀ\na 1 1 .25 ཁ\n",
    ],
)
def test_other_tools_numbers_names_and_tags_are_not_text(text):
    assert read_corpus(write("a.txt", text), "a.txt", split="text").references == ["ཀ", "ཁ"]


def test_a_number_or_a_tag_that_was_transcribed_is_text():
    name = srt("r.srt", (0, 1, "2024"), (1, 2, "<noise> ཀ"), (2, 3, "3"))
    assert read_corpus(name, name).references == ["2024", "<noise> ཀ", "3"]


@pytest.mark.parametrize(
    ("name", "old", "new", "line"),
    [
        ("a.srt", "00:00:03,000 -->", "00:00:0x,000 -->", 7),
        ("a.srt", "00:00:03,000 -->", "00:00:03,000 ->", 7),
        ("a.srt", "00:00:03,000 -->", "00:00:63,000 -->", 7),
        ("a.srt", "00:00:03,000 -->", "00:00:05,000 -->", 7),
        ("a.srt", "00:00:03,000 --> 00:00:04,000\n", "", 7),
        ("a.srt", "1\n00:00:01", "a title\n\n1\n00:00:01", 1),
        ("a.vtt", "00:04.000", "four", 17),
        ("a.stm", "1.0 2.5", "1,0 2,5", 3),
        ("a.stm", "1.0 2.5", "3.0 2.5", 3),
        ("a.ctm", "3 1", "3 -1", 3),
        ("a.ctm", "3 1", "nan 1", 3),
        ("a.ctm", "ང་ཅ། NA", "ང ཅ", 3),
        ("a.json", '"start": 3,', '"start": null,', 2),
        ("a.json", '"start": 3,', '"start": 5,', 2),
    ],
)
def test_broken_times_name_their_line(name, old, new, line):
    with pytest.raises(InputError, match=f"^{name}, (line|segment) {line} "):
        read_corpus(write(name, FILES[name].replace(old, new)), name)


@pytest.mark.parametrize(
    ("name", "after", "line"),
    [
        ("a.srt", "\n\n3", 10),
        ("a.srt", "\n\n3\n00:0", 11),
        ("a.srt", "\n\n3\n00:01:01,000 --> 01:0", 11),
        ("a.srt", "01:02:05,250\n", 11),
        ("a.vtt", "\n\n01:01.0", 20),
        ("a.vtt", "\n\nsecond\n00:0", 17),
        ("a.stm", "lama 1.0", 3),
        ("a.stm", "<o,f0", 3),
        ("a.ctm", "a A 3 1", 3),
        ("a.json", '"start": 3,', 13),
        ("a.json", "\\u0f40" * 9, 2),
    ],
)
def test_a_truncated_file_names_its_last_line(name, after, line):
    with pytest.raises(InputError, match=f"^{name}, line {line} "):
        read_corpus(write(name, "".join(FILES[name].partition(after)[:2])), name)


def test_a_recording_on_one_side_only_is_named_with_its_line():
    one, two = write("one.stm", "a 1 x 0 1 ཀ\n"), write("two.stm", "a 1 x 0 1 ཀ\nb 1 x 0 1 ཁ\n")
    with pytest.raises(InputError, match=r"'b:1' \(two.stm, line 2\)"):
        read_corpus(one, two)
    with pytest.warns(ScoringWarning, match="missing"):
        assert Experiment.read(one, two, missing="empty").result(None, "cer").micro == 0.5
    with pytest.warns(ScoringWarning, match="two.stm, line 2 begins the recording 'b'"):
        read_corpus(two, one)
    with pytest.raises(InputError, match=r"c.ctm, line 1 begins the recording 'c', but one.stm"):
        read_corpus(write("c.ctm", "c 1 0 1 ཀ\n"), one)


def test_folders_pair_by_name_and_channels_are_recordings():
    srt("p/b.srt", (0, 1, "ཁ"))
    write("p/a.vtt", "WEBVTT\n")
    with pytest.warns(ScoringWarning, match="a.vtt has no cues"):
        assert pieces("p", write("r.stm", "a 1 x 0 1 ཀ\nB 1 x 0 1 ཁ\n")) == ["", "ཁ"]
    calls = write("calls.stm", "a A x 0 1 ཀ\na B y 0 1 ཁ\n")
    assert pieces(write("p.ctm", "a B 0 1 ག\na A 0 1 ང\n"), calls) == ["ང", "ག"]


def test_a_folder_may_hold_a_ctm_or_stm_for_each_recording():
    write("r/1.stm", "a 1 x 0 1 { ཀ / ག }\n")
    write("r/2.stm", "b 1 x 0 1 ཁ\n")
    write("p/all.ctm", "A 1 0 1 ག\nb 1 0 1 ང\n")
    assert Experiment.read("p", "r").result().rates.tolist() == [0, 1]
    write("p/more.ctm", "b 1 0 1 ང\n")
    with pytest.raises(InputError, match="both hold the recording 'b'"):
        read_corpus("p", "r")


def test_splitting_by_time_passes_over_a_folders_plain_copies():
    write("p/r.txt", "ཀ་ཁ")
    srt("p/r.srt", (1, 2, "ཀ་ཁ"))
    assert pieces("p", srt("r.srt", (0, 1, "ཀ"), (1, 2, "ཁ")), split="time") == ["", "ཀ་ཁ"]


def test_transcripts_without_times_are_cut_like_lines_or_cues():
    lines, flat = write("r.txt", "ཀ་ཁ\n\nག་ང\n"), write("p.txt", "ཀ་\nཁ་ག་ང")
    assert pieces(flat, lines, split="text") == ["ཀ་ ཁ་", "", "ག་ང"]
    assert pieces(flat, srt("r.srt", (0, 1, "ཀ"), (1, 2, "ཁ་ག་ང"))) == ["ཀ་", "ཁ་ག་ང"]
    assert pieces("r.srt", lines) == ["ཀ ཁ་", "", "ག་ང"]
    write("texts/r.txt", "ཀ་ཁ་ག\nང")
    assert read_corpus("r.srt", "texts").ids == ["r:1", "r:2"]
    with pytest.raises(InputError, match=r"p\.txt has no times"):
        read_corpus(flat, "r.srt", split="time")
    with pytest.raises(InputError, match="choose one"):
        read_corpus(flat, lines, split="text", whole=True)


@pytest.mark.parametrize("split", ["text", "time"])
@pytest.mark.parametrize("metric", ["cer", "stack", "ser", "whitespace", "bag"])
def test_a_break_between_cues_is_never_an_error(metric, split):
    stm = write("r.stm", "a 1 x 0 2 ཀ ཁ\na 1 x 2 3 ག།\na 1 x 3 4 ང\n")
    ctm = write("p.ctm", "a 1 0 1 ཀ\na 1 1 1 ཁ\na 1 2 1 ག།\na 1 3 1 ང\n")
    assert edits(Experiment.read(ctm, stm, split=split).result(None, metric)) == 0


@pytest.mark.parametrize("metric", ["cer", "stack"])
def test_a_space_opposite_a_break_is_charged_only_where_whole_charges_it(metric):
    paths = srt("p.srt", (0, 3, "ཀ ཁ། ག")), srt("r.srt", (0, 1, "ཀ"), (1, 2, "ཁ།"), (2, 3, "ག"))
    assert pieces(*paths, metric=metric) == ["ཀ", "ཁ། ", "ག"]
    assert edits(Experiment.read(*paths, whole=True).result(None, metric)) == 1


def test_each_metric_has_its_own_cut_also_in_a_selection():
    reference = srt("r.srt", (0, 1, "ཀཁ"), (1, 2, "གང"), (2, 3, "ཅ"))
    experiment = Experiment.read(srt("p.srt", (0, 3, "ཀཁགངཅ")), reference)
    assert experiment.select([1, 0]).select([0]).predictions(None, "cer") == ["གང"]
    assert [edits(experiment.result(None, metric)) for metric in ("cer", "ser")] == [0, 3]
    corpus = pickle.loads(pickle.dumps(experiment.corpus))
    assert corpus.systems == experiment.corpus.systems


def test_ignored_segments_are_left_out_with_what_was_said_in_them():
    stm = write("r.stm", "a 1 x 0 1 ཀ\na 1 x 2 3 IGNORE_TIME_SEGMENT_IN_SCORING\na 1 x 4 5 ཁ\n")
    ctm = write("p.ctm", "a 1 0 1 ཀ\na 1 1.2 .2 ག\na 1 2 1 ང\na 1 3.2 .2 ཅ\na 1 9 1 ཁ\n")
    assert pieces(ctm, stm, split="time") == ["ཀ", "ཅ་ཁ"]
    assert pieces(ctm, stm) == ["ཀ་ག་ཅ", "ཁ"]
    assert pieces(write("p.txt", "ཀ་ང་ང་ཁ"), stm) == ["ཀ", "ཁ"]
    assert edits(Experiment.read("p.txt", stm, whole=True).result()) == 0


def test_a_cue_that_times_would_have_to_part_is_refused():
    ignoring = srt("r.srt", (0, 2, "ཀ་ཁ"), (2, 6, "IGNORE_TIME_SEGMENT_IN_SCORING"), (6, 8, "ཅ་ཆ"))
    plain = srt("plain.srt", (0, 2, "ཀ་ཁ"), (2, 6, "ག་ང"), (6, 8, "ཅ་ཆ"))
    coarse = srt("coarse.srt", (0, 6, "ཀ་ཁ་ག་ང"), (6, 8, "ཅ་ཆ"))
    with pytest.raises(InputError, match=r'ignored segments .* markup="sclite"'):
        pieces(coarse, ignoring)
    assert edits(Experiment.read(coarse, ignoring, markup="sclite").result()) == 0
    with pytest.raises(InputError, match=r'line 2 spans several reference cues.* split="text"'):
        Experiment.read(coarse, plain, split="time")
    assert edits(Experiment.read(coarse, plain, split="text").result()) == 0
    close = srt("close.srt", (0, 2.3, "ཀ་ཁ"), (2.3, 5.8, "ག་ང"), (5.8, 8, "ཅ་ཆ"))
    for references in (ignoring, plain):
        assert read_corpus(close, references, split="time").caveats == []
        assert read_corpus(close, references).caveats == []


def test_a_references_alternatives_are_chosen_over_the_whole_recording():
    stm = write("r.stm", "a 1 x 0 1 ཀ { ཁ / ག ང / @ }\na 1 x 1 2 (ཅ) ཆ <*>\na 1 x 2 3 <*> ཏ\n")
    experiment = Experiment.read(srt("p.srt", (0, 3, "ཀ་ག་ང་ཆ་ན་ན་ཐ")), stm)
    assert experiment.corpus.systems["p.srt"][0] == "ཀ་ག་ང"
    assert experiment.result().counts.edits.tolist() == [0, 0, 1]


def test_bad_marks_are_refused_only_where_they_are_read():
    paths = srt("p.srt", (0, 1, "ཀ (ཁ")), write("bad.stm", "a 1 x 0 1 ཀ\na 1 x 1 2 (ཁ\n")
    for split in ("text", "time"):
        with pytest.raises(InputError, match=r"bad\.stm, line 2"):
            Experiment.read(*paths, split=split).result()
    assert Experiment.read(*paths, markup=None).result().micro == 0


@pytest.mark.parametrize("key", ["word", "text"])
def test_whispers_words_have_their_own_times_and_may_be_half_a_syllable(key):
    words = [{key: w, "start": k, "end": k + 1} for k, w in enumerate([" ཀ", "ི་", "ཁ", " ག"])]
    segment = {"start": 0, "end": 4, "text": " ཀི་ཁ ག", "words": words}
    name = write("p.json", json.dumps({"segments": [segment]}))
    reference = srt("r.srt", (0, 2, "ཀི"), (2, 4, "ཁ་ག"))
    assert pieces(name, reference, split="time") == ["ཀི་", "ཁ ག"]


def test_overlapping_speakers_get_a_caveat():
    stm = write("r.stm", "a 1 x 0 2 ཀ\na 1 y 1 3 ཁ\n")
    with pytest.warns(ScoringWarning, match="overlap an earlier one, first at r.stm, line 2"):
        assert read_corpus(stm, stm).labels["speaker"] == ["x", "y"]


@pytest.mark.parametrize("metric", ["cer", "ser", "stack"])
def test_pieces_join_to_the_prediction_and_cost_one_alignment(metric):
    rng, segment = random.Random(0), tibwer.make_segmenter(metric).segment
    for _ in range(60):
        lengths = rng.choices([0, 1, 4, 12], k=rng.randint(2, 5))
        prediction, *references = ("".join(rng.choices("ཀཁི་། \n", k=k)) for k in lengths)
        found = split_like(prediction, references, metric)
        assert "".join(found) == prediction
        pairs = [(segment(r), segment(p)) for r, p in zip(references, found, strict=True)]
        units = [unit for reference, _ in pairs for unit in reference]
        # A reference without units is not scored by default, and so must be given none.
        total = sum(tibwer.distance(*pair) for pair in pairs if pair[0] or not units)
        assert total == tibwer.distance(units, segment(prediction))


def test_insertions_between_two_references_are_parted_where_the_prediction_pauses():
    assert split_like("ཀ་ཅ\nཆ་ཁ", ["ཀ", "ཁ"]) == ["ཀ་ཅ\n", "ཆ་ཁ"]
    assert split_like("ཀ། ཆ་ཁ", ["ཀ", "ཁ"]) == ["ཀ། ", "ཆ་ཁ"]
    assert split_like("ཀ་ཆ་ཁ", ["ཀ", "ཁ"]) == ["ཀ་ཆ་", "ཁ"]
    assert split_like("ཀ <a b> ཆ་ཁ", ["ཀ", "ཁ"], normalize={"ignore": "<.*>"})[1] == "ཆ་ཁ"


def test_split_like_refuses_what_it_cannot_cut():
    with pytest.raises(TypeError, match="one string"):
        split_like(["ཀ"], ["ཀ"])
    with pytest.raises(InputError, match="empty"):
        split_like("ཀ", [])
