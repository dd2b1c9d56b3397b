"""Transcripts as recognisers and caption tools really write them: each spoken word counts once."""

import json

import pytest

from tibwer import Experiment, InputError, ScoringWarning, read_corpus

A, B, C = "ཁྱེད་རང་ག་ནས་ཡིན།", "ང་ལྷ་ས་ནས་ཡིན།", "ཐུགས་རྗེ་ཆེ།"
MANTRA = "ཨོཾ་ཨཱཿ་ཧཱུྃ།"


def clock(seconds):
    return f"00:{int(seconds) // 60:02}:{seconds % 60:06.3f}"


def vtt(*cues):
    return "WEBVTT\n\n" + "".join(f"{clock(a)} --> {clock(b)}\n{text}\n\n" for a, b, text in cues)


def in_turn(*texts):
    return vtt(*((2 * k, 2 * k + 2, text) for k, text in enumerate(texts)))


def rolling(*lines):
    """As YouTube writes them: the last line stays above the new one, and is held for 10 ms."""
    cues = []
    for k, (last, line) in enumerate(zip((" ", *lines), lines, strict=False)):
        cues += [(2 * k, 2 * k + 1.99, f"{last}\n{line}"), (2 * k + 1.99, 2 * k + 2, f"{line}\n ")]
    return vtt(*cues)


def highlighted(*texts, tag="u"):
    cues = []
    for text in texts:
        words = text.replace("་", "་|").split("|")
        for k, word in enumerate(words):
            marked = "".join([*words[:k], f"<{tag}>{word}</{tag.split()[0]}>", *words[k + 1 :]])
            cues += [marked, text] if k == 1 else [marked]  # with a pause after the second word
    return vtt(*((k / 4, k / 4 + 0.25, cue) for k, cue in enumerate(cues)))


def rate(write, name, prediction, *spoken, metric="ser", **options):
    files = write(name, prediction), write("r.vtt", in_turn(*spoken))
    return Experiment.read(*files, **options).result(None, metric).micro


@pytest.mark.parametrize("spoken", [(A, B, C), (A, MANTRA, MANTRA, MANTRA, MANTRA, C)])
@pytest.mark.parametrize(
    "captions",
    [
        in_turn,
        rolling,
        highlighted,
        lambda *texts: highlighted(*texts, tag='font color="#00ff00"'),
        lambda *texts: vtt(*((k, k + 1, text) for k, text in enumerate(texts) for _ in "12")),
    ],
)
def test_text_that_is_shown_again_counts_once_and_a_mantra_in_full(write, captions, spoken):
    assert rate(write, "p.vtt", captions(*spoken), *spoken) == 0


@pytest.mark.parametrize(
    "cues",
    [
        [A, f"{A}\n{B}", f"{B}\n{C}"],
        [A, f"{A}\n{B}", f"{A}\n{B}\n{C}"],
        [A[:5], A[:8], A, B[:2], B[:6], B, C],
    ],
)
def test_captions_that_roll_up_or_grow(write, cues):
    assert rate(write, "p.vtt", in_turn(*cues), A, B, C) == 0


@pytest.mark.parametrize("times", [lambda k: (k, k + 1), lambda k: (5, 5)])
def test_a_loop_is_charged_in_full(write, times):
    assert rate(write, "p.vtt", vtt(*((*times(k), C) for k in range(5))), C) == 4


@pytest.mark.parametrize(
    "shape",
    [
        "Dr. Pema Lhamo: {}",
        "པད་མ: {}",
        "[SPEAKER_01]: {}",
        "(speaker 0) {}",
        "- {}",
        "&gt;&gt; {}",
        r"{{\an8}}\h{}",
        "<ruby>{}<rt.small>ཀ་ཁ</rt></ruby>",
        "<|startoftranscript|><|bo|><|0.00|>{}<|endoftext|>",
    ],
)
def test_what_is_not_speech_is_not_scored(write, shape):
    assert rate(write, "p.vtt", in_turn(*map(shape.format, (A, B))), A, B, metric="cer") == 0


@pytest.mark.parametrize("shape", ["Host: {}", "[SPEAKER_00]: {}", "<|bo|>{}"])
def test_labels_and_special_tokens_in_plain_lines(write, shape):
    files = write("p.txt", "\n".join(map(shape.format, (A, B)))), write("r.txt", f"{A}\n{B}")
    assert read_corpus(*files).systems == {"p.txt": [A, B]}


POOR_TIMES = {
    "reset": vtt((0, 15, A), (15, 30, B), (0, 10, C)),
    "backwards": vtt((4, 6, A), (2, 4, B), (0, 2, C)),
    "ends first": vtt((0, 2, A), (4, 3, B), (4, 6, C)),
    "no milliseconds": in_turn(A, B, C).replace(".000", ""),
    "unreadable": in_turn(A, B, C).replace("00:00:04.000\n", "00:00:NaN\n"),
    "empty last cue": in_turn(A, B, C) + "00:00:00.000 --> 00:00:00.000",
}


@pytest.mark.parametrize("fault", POOR_TIMES)
def test_cutting_by_text_needs_no_times(write, fault):
    assert rate(write, "p.vtt", POOR_TIMES[fault], A, B, C) == 0


@pytest.mark.parametrize("fault", ["reset", "ends first", "unreadable"])
def test_cutting_by_time_refuses_poor_times(write, fault):
    with pytest.raises(InputError, match='split="text"'):
        rate(write, "p.vtt", POOR_TIMES[fault], A, B, C, split="time")


def test_references_whose_clock_starts_again_keep_their_order(write):
    files = write("p.txt", A + B + C), write("r.vtt", POOR_TIMES["reset"])
    assert read_corpus(*files).references == [A, B, C]


def elan(*tiers):
    slots = "".join(f'<TIME_SLOT TIME_SLOT_ID="t{k}" TIME_VALUE="{2000 * k}"/>' for k in range(4))
    body = "".join(
        f'<TIER TIER_ID="{name}">'
        + "".join(
            f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="{name}{k}" TIME_SLOT_REF1="t{k}" '
            f'TIME_SLOT_REF2="t{k + 1}"><ANNOTATION_VALUE>{text}</ANNOTATION_VALUE>'
            "</ALIGNABLE_ANNOTATION></ANNOTATION>"
            for k, text in texts.items()
        )
        + "</TIER>"
        for name, texts in tiers
    )
    return f"<ANNOTATION_DOCUMENT><TIME_ORDER>{slots}</TIME_ORDER>{body}</ANNOTATION_DOCUMENT>"


TIMED = list(enumerate((A, B, C)))
WRITERS = {
    "whisper.cpp.json": json.dumps(
        {
            "transcription": [
                {"offsets": {"from": 2000 * k, "to": 2000 * k + 2000}, "text": f" {t}"}
                for k, t in TIMED
            ]
        }
    ),
    "faster-whisper.json": json.dumps(
        [{"id": k, "start": 2 * k, "end": 2 * k + 2, "text": t} for k, t in TIMED]
    ),
    "pipeline.json": json.dumps(
        {
            "text": "",
            "chunks": [
                {"timestamp": [2 * k + 0.5, 2 * k + 2 if k < 2 else None], "text": t}
                for k, t in TIMED
            ],
        }
    ),
    "printed.txt": "Detected language: Tibetan\n"
    + "".join(f"[{clock(2 * k)} --> {clock(2 * k + 2)}]  {t}\n" for k, t in TIMED),
    "two-speakers.eaf": elan(("a", {0: A, 2: C}), ("b", {1: B}), ("english", {0: "Hello"})),
}


@pytest.mark.parametrize("split", ["text", "time"])
@pytest.mark.parametrize("name", WRITERS)
def test_the_output_of_other_programs(write, name, split):
    assert rate(write, name, WRITERS[name], A, B, C, split=split, metric="cer") == 0


def test_two_tiers_for_the_same_speech_must_be_chosen_from(write):
    both = elan(("draft", {0: B, 1: B}), ("final", {0: A, 1: B}))
    with pytest.raises(InputError, match="regions= one of: draft, final"):
        rate(write, "p.eaf", both, A, B)
    assert rate(write, "p.eaf", both, A, B, regions="final") == 0


def test_a_letter_that_is_cut_in_two_is_named(write):
    with pytest.raises(InputError, match="line 4 has a letter that is cut in two"):
        rate(write, "p.vtt", in_turn(A).encode().replace("།".encode(), b"\xe0\xbc"), A)


STM = "call 1 a 0 2 ཀ ཁ\ncall 2 b 0 2 ག\n"


def test_channels_are_named_from_both_sides(write):
    with pytest.warns(ScoringWarning, match="call/1"):
        corpus = read_corpus(write("p.ctm", "call B 0 1 ག\n"), write("r.stm", STM), missing="empty")
    assert dict(zip(corpus.ids, corpus.systems["p.ctm"], strict=True)) == {
        "call/1:1": "",
        "call/2:1": "ག",
    }
    with pytest.raises(InputError, match=r"channel C of 'call', which r\.stm lacks"):
        read_corpus(write("p.ctm", "call C 0 1 ག\n"), "r.stm")
    with pytest.raises(InputError, match="is missing the prediction"):
        read_corpus(write("p.ctm", ""), "r.stm")


def test_sclites_tags_and_null_words_are_no_text(write):
    files = (
        write("p.ctm", "a 1 0 1 ཀ;x\na 1 1 1 @\na 1 2 1 (ཁ)\n"),
        write("r.stm", "a 1 s 0 3 ཀ ཁ;y"),
    )
    assert Experiment.read(*files).result(None, "cer").micro == 0


@pytest.mark.parametrize("split", ["text", "time"])
def test_words_in_fields_are_joined_except_for_the_whitespace_metric(write, split):
    words = ["ང", "ལྷ་ས་", "ནས", "ཡིན", "།"]
    ctm = write("p.ctm", "".join(f"r A {k / 4} 0.25 {word}\n" for k, word in enumerate(words)))
    assert Experiment.read(ctm, write("r.vtt", in_turn(B)), split=split).predictions(
        None, "cer"
    ) == [B]
    stm = write("r.stm", "r A s 0 2 ང ལྷ་ས་ { ནས / ལས } (ད) ཡིན །")
    experiment = Experiment.read(ctm, stm, split=split)
    assert experiment.result(None, "cer").micro == 0
    assert experiment.result(None, "whitespace").counts.reference_length.tolist() == [6]


TOKENISED = {
    "ང འི་ དེབ་ ལྷ་ས ར་ ཡོད་པ འོ །": "ངའི་དེབ་ལྷ་སར་ཡོད་པའོ།",
    "ཁོ ས་ དག ར་ ས་ཆ་ ཉོས །": "ཁོས་དགར་ས་ཆ་ཉོས།",
    "ང་ ལ་ འོ་མ་ དང་ ཡོན་ཏན ས་ ཡོད །": "ང་ལ་འོ་མ་དང་ཡོན་ཏན་ས་ཡོད།",
    "བླ་མ ར །": "བླ་མར།",
}


def as_ctm(fields):
    return "".join(f"r A {k / 10} 0.1 {word}\n" for k, word in enumerate(fields.split()))


def test_an_affix_rejoins_its_syllable_where_fields_keep_their_tseks(write):
    trn = write("r.trn", "".join(f"{text} (u{k})\n" for k, text in enumerate(TOKENISED)))
    kaldi = write("text", "".join(f"u{k} {text}\n" for k, text in enumerate(TOKENISED)))
    corpus = read_corpus(kaldi, trn)
    assert [corpus.references, corpus.systems["text"]] == [list(TOKENISED.values())] * 2


def test_bare_syllables_in_fields_are_never_affixes(write):
    trn = write("r.trn", "ང ལ ས དང ར ཡོད དང་ ། (u1)")
    assert read_corpus(trn, trn).references == ["ང་ལ་ས་དང་ར་ཡོད་དང་།"]


@pytest.mark.parametrize("options", [{}, {"split": "time"}, {"whole": True}])
def test_the_affixes_of_a_ctm_are_fields_only_for_the_whitespace_metric(write, options):
    fields, written = next(iter(TOKENISED.items()))
    files = write("p.ctm", as_ctm(fields)), write("r.vtt", in_turn(written))
    experiment = Experiment.read(*files, **options)
    assert experiment.predictions(None, "cer") == [written]
    assert experiment.predictions(None, "whitespace") == [fields]


def test_a_timed_affix_is_cut_with_its_syllable(write):
    files = write("p.ctm", as_ctm("ང འི་ དེབ་ རེད")), write("r.txt", "ངའི་དེབ་རེད")
    experiment = Experiment.read(*files, split="reference")
    assert (experiment.result().micro, experiment.corpus.times[0]) == (0, (0, 0.2))
    assert Experiment.read(*files[::-1]).result().micro == 0
    assert Experiment.read(*files, whole=True).corpus.noun == "recording"


def test_a_word_that_only_begins_like_an_affix_stays_a_word(write):
    files = write("p.ctm", as_ctm("མི་ གཅི རྒྱལ་པོ་ ལ སེམས་ ཡོད")), write("r.txt", "མི་གཅི་རྒྱལ་པོ་ལ་སེམས་ཡོད")
    assert Experiment.read(*files).result(None, "cer").micro == 0


def test_a_reference_ctm_is_scored_by_recording(write):
    ctm = write("r.ctm", as_ctm("ང བོད པ ཡིན །"))
    assert read_corpus(ctm, ctm).references == ["ང་བོད་པ་ཡིན།"]


@pytest.mark.parametrize("fields", ["ངའི དེབ འདི རེད", "ང འི་ དེབ་ འདི་ རེད"])
def test_kaldis_words_are_joined_and_so_are_the_same_words_opposite_them(write, fields):
    kaldi = write("text", f"u1 {fields} \n")
    for text in (fields, "ངའི་དེབ་འདི་རེད"):
        corpus = read_corpus(kaldi, write("r.csv", f"id,reference\nu1,{text}\n"))
        assert corpus.references == corpus.systems["text"] == ["ངའི་དེབ་འདི་རེད"]


@pytest.mark.parametrize(("extension", "silence"), [("json", "[]"), ("txt", "")])
def test_a_silent_recording_in_a_folder_is_charged(write, extension, silence):
    segments = json.dumps([{"start": 0, "end": 1, "text": A}])
    write(f"said/b.{extension}", segments if silence else f"[00:00.000 --> 00:01.000] {A}")
    write(f"said/a.{extension}", silence)
    for name in "ab":
        write(f"truth/{name}.txt", A)
    with pytest.warns(ScoringWarning, match="scored as silence"):
        assert Experiment.read("said", "truth").result().micro == 0.5


def test_a_tibetan_name_may_end_in_a_wide_colon(write):
    names = ["རིན་པོ་ཆེ", "སློབ་མ"] * 2
    said = in_turn(*(f"{name}\uff1a{text}" for name, text in zip(names, [A, B] * 2, strict=True)))
    files = write("p.vtt", said), write("r.vtt", in_turn(A, B, A, B))
    assert Experiment.read(*files).result().micro == 0


def test_running_text_in_trn_keeps_its_spaces(write):
    text = "ཁྱེད་རང་ག་ནས་ཡིན་པ ང་ལྷ་ས་ནས་ཡིན།"
    assert read_corpus(write("p.trn", f"{text} (u1)"), "p.trn").references == [text]


@pytest.mark.parametrize("text", ["ང ་ ལ ྷ ་ ས <space> ན ས", "▁ང་ ལྷ་ ས ▁ ནས"])
def test_letters_and_pieces_that_a_toolkit_spaced_out(write, text):
    assert read_corpus(write("text", f"u1 {text}"), "text").references == ["ང་ལྷ་ས ནས"]


def test_icefalls_recogs(write):
    lines = "u1:\tref=['ཀ', 'ཁ']\nu1:\thyp=[]\nu2:\tref=['ག']\nu2:\thyp=['ག', 'ང']\n"
    corpus = read_corpus(write("recogs-test.txt", lines))
    assert (corpus.references, corpus.systems) == (["ཀ་ཁ", "ག"], {"hyp": ["", "ག་ང"]})


def test_speech_in_an_empty_segment_is_charged(write):
    files = write("p.ctm", "a 1 0 1 ཀ\na 1 2 1 ཁ\n"), write("r.stm", "a 1 s 0 2 ཀ\na 1 s 2 4\n")
    assert [Experiment.read(*files, split=how).result().micro for how in ("time", "text")] == [1, 1]


@pytest.mark.parametrize("theirs", ["{}.wav", "clips/{}.flac", r"C:\clips\{}.WAV"])
def test_a_clips_name_pairs_with_its_transcript(write, theirs):
    write("p/a.txt", "ཀ"), write("p/b.txt", "ཁ")
    table = f"file_name,text\n{theirs.format('b')},ཁ\n{theirs.format('a')},ཀ\n"
    assert read_corpus("p", write("r.csv", table)).systems == {"p": ["ཁ", "ཀ"]}


SPOKEN = ["བོད་ཡིག་སློབ།", "དཀའ་མོ་འདུག", "ང་འགྲོ།"]


def subtitles(texts):
    return "".join(f"00:0{k} --> 00:0{k + 1}\n{text}\n\n" for k, text in enumerate(texts))


@pytest.mark.parametrize(
    "shape",
    [
        "Tenzin:{}",
        "扎西\uff1a{}",
        "[Tenzin] {}",
        "(Tenzin Dolma) {}",
        "♪ {} ♪",
        "[_BEG_]{}[_TT_150] [BLANK_AUDIO]",
    ],
)
def test_more_that_is_displayed_but_not_spoken(write, shape):
    shown = write("p.srt", subtitles(map(shape.format, SPOKEN)))
    assert Experiment.read(shown, write("r.srt", subtitles(SPOKEN))).result(None, "cer").micro == 0


@pytest.mark.parametrize("shape", ["- {} - {}", ">> {} >> {}", "[SPEAKER_00]: {} [SPEAKER_01]: {}"])
def test_a_change_of_speaker_within_a_line(write, shape):
    shown = write("r.srt", subtitles([shape.format(*SPOKEN)]))
    assert Experiment.read(shown, shown).references() == [" ".join(SPOKEN[:2])]


def test_a_rare_tag_is_the_transcribers_and_cues_written_twice_count_once(write):
    texts = ["[Music] " + SPOKEN[0], *SPOKEN[1:]]
    twice = write("r.srt", subtitles(texts) * 2)
    assert Experiment.read(twice, twice).references() == texts


def test_the_colours_that_whisper_cpp_prints_are_no_text(write):
    printed = write("r.txt", f"[00:00.000 --> 00:01.000]  \x1b[38;5;71m{SPOKEN[0]}\x1b[0m")
    assert Experiment.read(printed, printed).references() == SPOKEN[:1]


SPEECH = [A, B, C, "དེ་རིང་གནམ་གཤིས་ཡག་པོ་འདུག", "བོད་ཡིག་སློབ་སྦྱོང་བྱེད་དགོས།", "དེབ་འདི་རེད།"]


def before(*starts):
    return [starts[k % len(starts)] + text for k, text in enumerate(SPEECH)]


@pytest.mark.parametrize("layout", [in_turn, lambda *texts: "\n".join(texts)])
@pytest.mark.parametrize(
    ("said", "typed", "edits"),
    [
        # Speech before a colon is scored.
        (before("ཁོས་ལབ་བ: ", "མོས་ལབ་བ: "), before("ཁོས་ལབ་པ: ", "མོས་ལབ་པ: "), 6),
        (before("ཧུ: "), before("ཧཱུྃ: "), 6),
        (before("དཔེར་ན : "), before("དཔེར་ན། "), 6),
        (before("Subtitles by the community: ", *[""] * 5), SPEECH, 4),
        # Names are not.
        (before("བསྟན་འཛིན། : ", "སྒྲོལ་མ། : "), SPEECH, 0),
        (SPEECH, before("བསྟན་འཛིན: ", "", ""), 0),
        (before("པད་མ: ", "ཉི་མ: "), before("ཉི་མ: ", "པད་མ: "), 0),
        (before("Rinpoche: ", "", ""), SPEECH, 0),
        (before("Dr. Tenzin Norbu: ", "tashi.d: "), SPEECH, 0),
        (before("Speaker 1 - ", "Speaker 2 - "), SPEECH, 0),
    ],
)
def test_a_name_is_told_from_speech_before_a_colon(write, layout, said, typed, edits):
    files = write("p.txt", layout(*said)), write("r.txt", layout(*typed))
    assert Experiment.read(*files).result().counts.edits.sum() == edits


def test_plain_lines_by_name_keep_their_labels(write):
    files = write("p.txt", "\n".join(before("Host: "))), write("r.txt", "\n".join(SPEECH))
    assert Experiment.read(*files, input_format="lines").result().counts.edits.sum() == 6


@pytest.mark.parametrize(
    "cues",
    [
        [f"<u>{A[:5]}</u>{A[5:]}", f"{A[:5]}<u>{A[5:]}</u>", A, B, C],
        [rf"{{\c&H00FF00&}}{A[:5]}{{\r}}{A[5:]}", rf"{A[:5]}{{\c&H00FF00&}}{A[5:]}{{\r}}", B, C],
        [A, f"{A} {B}", f"{B} {C}"],
        [f"-{A} -{B}", C],
    ],
)
def test_more_ways_to_show_the_same_words(write, cues):
    assert rate(write, "p.vtt", in_turn(*cues), A, B, C) == 0


def test_a_mantra_that_is_said_more_often_each_time_is_no_growing_caption(write):
    cues = [" ".join([MANTRA] * times) for times in (1, 2, 3, 4)]
    assert rate(write, "p.vtt", in_turn(*cues), *[MANTRA] * 10) == 0


def test_letters_with_times_are_joined_or_refused(write):
    text = f"{A} {SPEECH[3]} {C}"
    chunks = [{"text": letter, "timestamp": [k, k + 1]} for k, letter in enumerate(text)]
    assert rate(write, "p.json", json.dumps({"chunks": chunks}), A, SPEECH[3], C) == 0
    with pytest.raises(InputError, match="begin within a syllable"):
        rate(write, "p.vtt", in_turn(*text), A, SPEECH[3], C)


def test_whispers_segments_may_stand_one_on_each_line(write):
    segments = [{"id": 1, "seek": 0, "start": 0, "end": 4, "text": A + B}]
    segments += [{"id": 2, "seek": 0, "start": 4, "end": 6, "text": C}]
    assert rate(write, "p.jsonl", "\n".join(map(json.dumps, segments)) + "\n", A, B, C) == 0


@pytest.mark.parametrize(
    "shape",
    [
        "Title\n{k}\n00:00:0{k},000 --> 00:00:0{k},900\n{text}\n",
        "default\t\t00:00:0{k}.000\t00:00:0{k}.900\t{text}",
        "[{k}.00 - {k}.90] {text}",
        "Speaker 1  0:0{k}\n{text}\n",
        "00:00:0{k}:00 - 00:00:0{k}:12\n{text}\n",
    ],
)
def test_times_in_an_unknown_layout_are_never_scored_as_text(write, shape):
    shown = "\n".join(shape.format(k=k, text=text) for k, text in enumerate(SPEECH))
    with pytest.raises(InputError, match="looks like timed text"):
        rate(write, "p.txt", shown, *SPEECH)
