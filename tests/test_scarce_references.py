"""Working with few references or none: consensus, training pairs and corrections."""

import csv
import json
import random
import re
import wave
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

import tibwer
from tibwer import Experiment, InputError, syllable_segment
from tibwer.cli import main

BEST = "ft_v2_inference_checkpoint-43000"
TRUTH = ["བོད་ཡིག་སློབ་སྦྱོང་བྱེད།", "དཀའ་མོ་མི་འདུག", "ང་ལྷ་སར་འགྲོ།"]
SYSTEMS = {
    "a.txt": ["བོད་སྐད་སླབ་སྦྱོང་བྱེད།", "དཀའ་མོ་མི་འདུག", "ང་ལྷ་སར་འགྲོ།"],
    "b.txt": ["བོད་ཡིག་སློབ་སྦྱོང་བྱས།", "དཀའ་མོ་མི་འདུག", "ང་ལྷ་སར་འགྲོ།"],
    "c.txt": ["བོད་ཡིག་སློབ་སྦྱོང་བྱེད།", "དཀའ་མོ་མི་འདུག", "ང་ལྷ་ས་འགྲོ།"],
}


def write(name, *lines):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("\n".join(lines), "utf-8")
    return name


def write_segments(name, texts):
    segments = [{"start": 30 * k, "end": 30 * k + 18, "text": t} for k, t in enumerate(texts)]
    return write(name, json.dumps({"segments": segments}))


def records(name):
    return list(map(json.loads, Path(name).read_text("utf-8").splitlines()))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, lines in (SYSTEMS | {"truth.txt": TRUTH}).items():
        write(name, *lines)


@pytest.fixture
def run(capsys):
    """Run a command that must succeed without a warning, and return its output."""

    def run(*arguments):
        status = main(list(map(str, arguments)))
        out, err = capsys.readouterr()
        assert (status, re.sub("tibwer: (progress|warning: too few).*\n", "", err)) == (0, "")
        return out

    return run


# Consensus


def test_a_consensus_stands_in_for_the_references_and_gives_no_error_rate(run):
    out = run(*SYSTEMS, "--consensus", "--per-sentence", "rows.jsonl")
    assert "syllable disagreement over 3 sentences" in out
    assert "references:consensus(ser)|rate:disagreement" in out
    assert "SER" not in out
    rows = records("rows.jsonl")
    assert [row["reference"] for row in rows] == TRUTH * 3
    assert [row["edits"] for row in rows] == [2, 0, 0, 1, 0, 0, 0, 0, 1]


def test_a_transcriber_is_shown_the_disputed_units_once(run):
    shown = run(*SYSTEMS, "--consensus", "--show", "5").split("\n\n")[0]
    assert shown.splitlines() == [
        "worst 2 by mean syllable disagreement; check the text in [ ]",
        "  line 1  0.2000",
        "    བོད་[ཡིག་སློབ]་སྦྱོང་[བྱེད]།",
        "  line 3  0.0833",
        "    ང་ལྷ་[སར]་འགྲོ།",
    ]
    by_letter = run(*SYSTEMS, "--consensus", "--show", "1", "--metric", "cer")
    assert "བོད་[ཡིག་སློ]བ་" in by_letter  # the vowel alone is disputed, but no stack is torn
    assert "worst 0" in run("c.txt", "c.txt", "c.txt", "--consensus", "--show", "1")


def test_a_selection_keeps_its_consensus():
    part = Experiment.read(list(SYSTEMS), consensus=True).select([2, 0])
    assert part.references() == [TRUTH[2], TRUTH[0]]
    assert part.result("c.txt").rates.tolist() == [0.25, 0]
    assert part.result("c.txt").settings.is_consensus
    assert "[སར→ས]" in tibwer.format_worst(part, system="c.txt")


def test_a_consensus_needs_three_systems_and_takes_no_references():
    with pytest.raises(InputError, match="3 systems"):
        Experiment.read(["a.txt", "b.txt"], consensus=True)
    with pytest.raises(InputError, match="omit one"):
        Experiment.read(list(SYSTEMS), consensus=True, corrections="audit.csv")


def test_recordings_are_voted_on_in_cues_and_not_in_the_words_of_a_ctm():
    words = syllable_segment(" ".join(SYSTEMS["c.txt"]))
    write("c.ctm", *(f"talk 1 {k} 1 {word}" for k, word in enumerate(words)))
    names = [write_segments(f"{name}.json", SYSTEMS[f"{name}.txt"]) for name in "ab"]
    corpus = tibwer.read_corpus(["c.ctm", *names], consensus=True)
    assert (corpus.references, corpus.times) == (TRUTH, [(0, 18), (30, 48), (60, 78)])


def test_real_systems_vote_for_better_labels_than_the_best_of_them(data, garchen, run):
    table = data / "asr" / "garchen.csv"
    systems = "--hyp-column", "ft_*", "--hyp-column", "base_*", "--hyp-column", "whisper*tibetan"
    out = run(table, "--consensus", *systems, "--export", "all.jsonl", "--iterations", 200)
    assert re.search(rf"\n +1  {BEST} ", out)
    truth, rows = dict(zip(garchen["file_name"], garchen["uni"], strict=True)), records("all.jsonl")

    def true_rate(rows):
        return tibwer.ser([row["text"] for row in rows], [truth[row["id"]] for row in rows]).micro

    assert true_rate(rows) < 0.26 < tibwer.ser(garchen[BEST], garchen["uni"]).micro
    assert true_rate([row for row in rows if row["rate"] <= 0.1]) < 0.18
    assert sum(row["duration"] for row in rows) == pytest.approx(
        sum(map(float, garchen["audio_duration"])), 0.001
    )


def test_real_engines_vote_by_letter(data):
    engines = data / "ocr" / "engines.jsonl"
    voted = Experiment.read(engines, hyp_column="web_*", consensus="cer")
    assert voted.result("web_woodblock", "cer").settings.title == "character disagreement"
    assert tibwer.cer(voted.references(), [r["reference"] for r in records(engines)]).micro < 0.16


def test_located_pages_keep_their_folios_under_a_consensus(data):
    volumes = data / "ocr" / "volumes"
    pages = [page.read_text("utf-8") for page in sorted((volumes / "045").iterdir())[2:6]]
    for engine, letter in zip("xyz", "པདས", strict=True):
        for k, page in enumerate(pages):
            write(f"{engine}/{k}.txt", "[ཀ]" + page.replace(letter, "ཨ"))
    voted = Experiment.read(list("xyz"), volumes / "045.txt", locate=True, consensus="cer")
    assert voted.label("folio") == ["2a", "2b", "3a", "3b"]
    wrong = [page.count("པ") for page in pages]  # and the brackets are no marks of the e-text's
    assert voted.result("x", "cer").counts.edits.tolist() == wrong


# Training pairs


def test_a_transcript_is_cut_at_a_recognisers_segments_and_exported_for_nemo(run):
    write_segments("talk.json", SYSTEMS["a.txt"])
    write("talk.txt", " ".join(TRUTH))
    cut = "talk.json", "talk.txt", "--split", "reference", "--media", "talk.wav"
    out = run(*cut, "--export", "clips.jsonl", "--max-rate", "25%")
    assert "exported 2 of 3 cues, 0.01 hours, to clips.jsonl" in out
    clip = {"rate": 0, "audio_filepath": "talk.wav", "duration": 18}
    assert records("clips.jsonl") == [
        clip | {"id": "talk:2", "text": TRUTH[1], "offset": 30},
        clip | {"id": "talk:3", "text": TRUTH[2], "offset": 60},
    ]


def test_the_space_between_two_clips_is_charged_to_neither():
    clips = ["བོད་ཡིག་", "སློབ་སྦྱོང་།", "དཀའ་མོ་"]
    names = write_segments("talk.json", clips), write("talk.txt", "  ".join(clips))
    assert tibwer.read_corpus(*names, split="reference").references == clips


def test_real_clips_get_exactly_their_own_text(garchen):
    recordings = defaultdict(list)
    for row in np.argsort(garchen["file_name"]):
        recordings[garchen["original_id"][row]].append(row)
    for name, rows in recordings.items():
        write_segments(f"heard/{name}.json", [garchen["base_transcript"][row] for row in rows])
        write(f"said/{name}.txt", " ".join(garchen["uni"][row].strip() for row in rows))
    experiment = Experiment.read("heard", "said", split="reference")
    assert experiment.result().micro == pytest.approx(0.43, abs=0.005)
    own = [garchen["uni"][row].split() for rows in recordings.values() for row in rows]
    cut = [text.split() for text in experiment.references()]
    assert np.mean([a == b for a, b in zip(cut, own, strict=True)]) >= 0.92


def test_lines_of_poor_ocr_get_the_lines_that_the_e_text_marks(data, run):
    volume, rng, lines = data / "ocr" / "volumes" / "045.txt", random.Random(0), defaultdict(list)
    for folio, line in re.findall(r"\[(1\d[ab])\.\d\](.*)", volume.read_text("utf-8")):
        line = re.sub(r"[({]([^,(){}]*),[^(){}]*[)}]", r"\1", line)
        lines[folio].append(re.sub(r"\{D\d+\}|[][#]", "", line).strip())
    del lines["12a"][3]
    for folio, page in lines.items():
        slips = ((c if rng.random() > 0.2 else rng.choice(["", "ད"]) for c in own) for own in page)
        write(f"ocr/{folio}.txt", *map("".join, slips))
    cut = "ocr", volume, "--locate", "--split", "reference", "--media", "{page}.png"
    assert "exported 139 of 140 lines" in run(*cut, "--export", "lines.jsonl")
    rows = records("lines.jsonl")
    assert [row["text"] for row in rows] == [line for page in lines.values() for line in page]
    place = {"image_filepath": "10b.png", "volume": "045", "folio": "10b", "line": "2"}
    assert rows[8].items() >= place.items()


@pytest.mark.parametrize(("name", "builder"), [("clips.jsonl", "json"), ("clips.csv", "csv")])
def test_an_export_loads_with_datasets(run, tmp_path, monkeypatch, name, builder):
    datasets = pytest.importorskip("datasets")
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    predictions = write_segments("talk.json", SYSTEMS["a.txt"])
    run(predictions, "truth.txt", "--split", "reference", "--export", name, "--media", "talk.wav")
    rows = datasets.load_dataset(builder, data_files=name, cache_dir=tmp_path / "cache")["train"]
    assert rows.column_names == ["id", "text", "rate", "audio_filepath", "offset", "duration"]
    assert (list(rows["text"]), list(rows["rate"])) == (TRUTH, [0.4, 0, 0])


def test_a_manifests_clips_are_passed_on_and_a_wav_gives_its_own_length(run):
    clip = {"audio_filepath": "a.wav", "offset": 2.5, "duration": 4.0, "text": TRUTH[0]}
    silent = clip | {"offset": 7.0, "duration": 0.0}
    write("nemo.json", *(json.dumps(each | {"pred_text": "བོད"}) for each in (clip, silent)))
    run("nemo.json", "--export", "out.json")
    assert records("out.json") == [clip | {"id": "a.wav/2.5", "rate": 0.8}]
    with wave.open("2.wav", "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(24_000))
    run("a.txt", "truth.txt", "--export", "out.json", "--media", "{id}.wav")
    assert [row.get("duration") for row in records("out.json")] == [None, 1.5, None]
    run("a.txt", "truth.txt", "--export", "out.json", "--media", "{id}.png")
    assert records("out.json")[0]["image_filepath"] == "1.png"


def test_lines_without_times_are_not_each_paired_with_their_whole_recording():
    experiment = Experiment.read(write_segments("talk.json", SYSTEMS["a.txt"]), "truth.txt")
    with pytest.raises(InputError, match=r'both get all of talk.wav.*split="reference"'):
        tibwer.write_export("clips.jsonl", experiment, media="talk.wav")
    assert not Path("clips.jsonl").exists()


def test_a_reference_with_words_that_nobody_made_out_is_no_training_pair(run):
    write("marked.txt", TRUTH[0] + " <*>", *TRUTH[1:])
    run("c.txt", "marked.txt", "--markup", "sclite", "--export", "out.jsonl")
    assert [row["text"] for row in records("out.jsonl")] == TRUTH[1:]


# Corrections


@pytest.mark.filterwarnings("ignore::tibwer.ScoringWarning")
@pytest.mark.parametrize("metric", ["ser", "cer"])
def test_an_audit_mends_the_references_for_scoring_and_export(run, metric):
    write("typed.txt", "བོད་ཡིག་སློབ་སྦྱང་བྱེད།", "དཀའ་མོ་འདུག", "ང་ང་ལྷ་སར་འགྲོ།")
    before = Path("typed.txt").read_bytes()
    audit = Experiment.read(list(SYSTEMS), "typed.txt").analysis("audit", metric)
    write("audit.csv", audit.render("csv"))
    out = run("c.txt", "typed.txt", "--corrections", "audit.csv", "--export", "mended.jsonl")
    assert [row["text"] for row in records("mended.jsonl")] == TRUTH
    assert re.search(r"\|corrections:[0-9a-f]+\|", out)
    assert Path("typed.txt").read_bytes() == before


@pytest.mark.filterwarnings("ignore::tibwer.ScoringWarning")
@pytest.mark.parametrize("metric", ["ser", "cer", "stack", "wer"])
def test_the_whole_of_a_real_audit_applies(data, metric):
    table, columns = data / "asr" / "garchen.csv", {"ref_column": "uni", "hyp_column": "ft_*"}
    plain = Experiment.read(table, **columns)
    write("audit.csv", audit := plain.analysis("audit", metric).render("csv"))
    mended = Experiment.read(table, **columns, corrections="audit.csv")
    before, after = (each.result(BEST, metric).counts.edits.sum() for each in (plain, mended))
    assert 0.75 < (before - after) / len(list(csv.DictReader(audit.splitlines()))) <= 1.05


def test_a_second_round_of_corrections_is_joined_to_the_first(run):
    write("typed.txt", "བོད་ཡིག་སློབ་སྦྱང་བྱས།", *TRUTH[1:])
    files = ["c.txt"] * 3, "typed.txt"
    first = Experiment.read(*files).analysis("audit").render("csv").splitlines()[:2]
    write("audit.csv", *first)
    second = Experiment.read(*files, corrections="audit.csv").analysis("audit").render("csv")
    write("audit.csv", second, *first)
    assert Experiment.read(*files, corrections="audit.csv").references() == SYSTEMS["c.txt"]


def test_spellings_of_particles_are_a_point_of_the_real_rate(data):
    options = {"ref_column": "uni", "hyp_column": BEST, "equivalents": "particles"}
    result = Experiment.read(data / "asr" / "garchen.csv", **options).result()
    assert result.micro == pytest.approx(0.2685, abs=0.0001)  # from 0.2791
    assert "|equivalents:particles|" in result.signature


@pytest.mark.filterwarnings("ignore::tibwer.ScoringWarning")
@pytest.mark.parametrize("metric", ["ser", "cer"])
def test_an_audit_of_located_pages_mends_an_e_text_with_marks(data, metric):
    volumes = data / "ocr" / "volumes"
    files, options = [volumes / "typeset"] * 3, {"locate": True}
    plain = Experiment.read(files, volumes / "045.txt", **options)
    write("audit.csv", plain.analysis("audit", metric).render("csv"))
    mended = Experiment.read(files[0], volumes / "045.txt", **options, corrections="audit.csv")
    assert mended.result(None, metric).micro < 0.02 < plain.result(str(files[0]), metric).micro


@pytest.mark.filterwarnings("ignore::tibwer.ScoringWarning")
@pytest.mark.parametrize("references", ["reference.stm", "reference-srt"])
def test_an_audit_of_recordings_mends_their_cues(data, references):
    files = [data / "longform" / f"prediction-{name}" for name in ("srt", "vtt", "whisper")]
    plain = Experiment.read(files, truth := data / "longform" / references)
    write("audit.csv", plain.analysis("audit").render("csv"))
    assert Experiment.read(files[0], truth, corrections="audit.csv").result().micro < 0.02
