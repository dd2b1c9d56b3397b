import csv
import json
import pickle
import random
import unicodedata
from collections import Counter

import pytest

import tibwer
from tibwer import Experiment

SYSTEMS = {"base": ["ཀ་ག", "ང", "ཅ"], "tuned": ["ཀ་ཁ", "ང", "ཆ"]}
REFERENCES = ["ཀ་ཁ", "ང", "ཇ"]


class Counting(tibwer.Segmenter):
    def __init__(self):
        self.seen = []

    def segment(self, text):
        self.seen.append(text)
        return text.split("་")


def test_results_are_the_scorers_and_are_remembered():
    experiment = Experiment(SYSTEMS, REFERENCES, cap=0.5)
    result = experiment.result("base", "cer")
    assert result == tibwer.cer(SYSTEMS["base"], REFERENCES, cap=0.5)
    assert experiment.result("base", "char") is result
    assert experiment.result("base", tibwer.Scorer("cer")).settings.cap is None
    assert pickle.loads(pickle.dumps(experiment)).result("base", "cer") == result


def test_a_selection_scores_only_what_was_not_scored():
    experiment, counting = Experiment(SYSTEMS, REFERENCES, labels={"by": [*"xyx"]}), Counting()
    part = experiment.select([True, False, True]).select([1])
    assert (part.result("base", counting).micro, counting.seen) == (1, ["ཅ", "ཇ"])
    assert (part.label("by"), list(part.corpus.ids)) == (["x"], [3])
    whole = experiment.result("tuned", counting)
    assert part.result("tuned", counting) == whole.select([2])
    assert sorted(counting.seen) == sorted({*REFERENCES, "ཅ", "ཆ"})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda e: e.result("tunde"), "did you mean 'tuned'"),
        (lambda e: e.result(), "name one of the systems: base, tuned"),
        (lambda e: e.label("speaker"), "no label 'speaker'; read its column with label_column="),
        (lambda e: Experiment(SYSTEMS, REFERENCES, labels={"x": [1]}), "x has 1 labels for 3"),
        (lambda e: Experiment({"short": ["ཀ"]}, REFERENCES), "system 'short'.*same length"),
    ],
)
def test_a_wrong_name_or_size_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(Experiment(SYSTEMS, REFERENCES))


def test_python_does_what_the_command_does(command, write):
    files = write("p.txt", "ཀ་ཁ་ཅ\nང\n"), write("r.txt", "ཀ་ཁ་ག\nང\n")
    experiment = Experiment.read(*files, cap=0.3)
    findings = experiment.findings(["ser", "cer"])
    printed = f"{tibwer.format_worst(experiment, 1)}\n{tibwer.format_findings(findings)}"
    _, out, err = command(
        *files, *["--cap", "0.3", "--metric", "ser,cer", "--show", "1", "--fail-above", "0.2"]
    )
    assert (out, err) == (printed, f"tibwer: gate failed: {findings.failures(0.2)[0]}\n")


def test_an_error_names_a_keyword_or_a_flag_and_keeps_the_users_words(command, write):
    table = write("t.csv", "ref,pred\nཀ,ཀ\n")
    with pytest.raises(tibwer.InputError, match="hyp_column=") as caught:
        Experiment.read(table, hyp_column="n_iterations")
    assert caught.value.option == "hyp_column"
    assert (
        "no column 'n_iterations'; give --hyp-column"
        in command(table, "--hyp-column", "n_iterations")[2]
    )


def test_the_signature_names_the_reading_options_in_use(write):
    files = write("p.txt", "ཀ\n"), write("r.txt", "ཀ\n")
    plain = tibwer.ser([], []).signature
    assert Experiment.read(*files).result().signature == plain
    signature = Experiment.read(*files, whole=True, missing="skip").result().signature
    added = [field for field in signature.split("|") if field not in plain.split("|")]
    assert sorted(field.partition(":")[0] for field in added) == ["missing", "whole"]


def test_of_a_very_long_sentence_the_worst_stretch_is_shown():
    reference = "ཀ་ཁ་ག་ང་" * 2000
    prediction = "ཉ་" + reference[:8000] + "ཏ་ཐ་ད་" + reference[8002:]
    for metric in ("ser", "cer"):
        shown = tibwer.format_worst(Experiment([prediction], [reference]), metric=metric)
        assert ("ཐ" in shown, "ཉ" in shown, shown.count("…"), len(shown) < 2500) == (
            True,
            False,
            2,
            True,
        )


PAGES = ["".join(random.Random(seed).choices("ཀཁགངཅཆཇཉཏཐདནཔཕབམ", k=30)) for seed in range(12)]


@pytest.mark.parametrize(
    ("predictions", "caveat"),
    [
        (PAGES[1:] + PAGES[:1], "error: p.txt is out of step with the references"),
        ([*PAGES[:8], *PAGES[9:], PAGES[8]], "its text for r.txt, line 9 fits r.txt, line 10"),
        ([*PAGES[:-1], PAGES[-1] * 7], "1 of 12 sentences, led by line 12, lifts the macro CER"),
        ([page[:12] + "ཀ" * 18 for page in PAGES], None),
    ],
)
def test_the_command_says_when_rows_are_shifted_or_a_few_decide(
    command, write, predictions, caveat
):
    files = write("p.txt", "\n".join(predictions)), write("r.txt", "\n".join(PAGES))
    warnings = command(*files, "--metric", "cer")[2].splitlines()
    assert [caveat in line for line in warnings] == [True] * bool(caveat)


def misread_lines(count, length=60):
    rng = random.Random(0)
    references = ["".join(rng.choices("ཀཁགངཅཆཇཉཏཐདནཔཕབམ་་་་", k=length)) for _ in range(count)]
    return ["".join(c if rng.random() > 0.1 else "ཞ" for c in t) for t in references], references


@pytest.mark.parametrize("lost", [3, 1234, 2985])
@pytest.mark.parametrize("step", [1, -1, 2, 7])
def test_a_line_that_was_lost_or_added_is_refused_at_its_place(write, lost, step):
    read, references = misread_lines(3000)
    read = [*read[:lost], *["ཨ"] * -step, *read[lost + max(step, 0) :], *["ཨ"] * step][:3000]
    files = write("p.txt", "\n".join(read)), write("r.txt", "\n".join(references))
    line = lost + 1 + (step < 0)
    with pytest.raises(ValueError, match=f"for r.txt, line {line} fits r.txt, line {line + step};"):
        Experiment.read(*files)
    assert Experiment.read(*files, trust_order=True).result(None, "cer").micro > 0.09


@pytest.mark.parametrize(
    ("length", "order"),
    [
        (60, [*range(50), *range(100, 150), *range(50, 100), *range(150, 200)]),  # shards
        (60, [*range(90), *range(91, 96), 90, *range(96, 200)]),  # five rows only
        (8, [*range(90), *range(91, 200), 90]),  # single words
    ],
)
def test_other_runs_out_of_step_are_refused(write, length, order):
    read, references = misread_lines(200, length)
    files = write("p.txt", "\n".join(read[k] for k in order)), write("r.txt", "\n".join(references))
    with pytest.raises(ValueError, match="out of step"):
        Experiment.read(*files)


def test_a_table_is_refused_for_a_deleted_cell_but_not_for_a_few_misplaced_clips(write):
    read, references = misread_lines(200)

    def table(order):
        rows = (f"{read[k]},{text}" for k, text in zip(order, references, strict=True))
        return write("t.csv", "\n".join(["prediction,reference", *rows]))

    with pytest.raises(ValueError, match=r"line 92 fits t\.csv, line 93"):
        Experiment.read(table([*range(90), *range(91, 200), 90]))
    assert len(Experiment.read(table([*range(90), *range(91, 96), 90, *range(96, 200)]))) == 200


def test_a_model_that_recites_a_few_sentences_is_scored(write):
    read, references = misread_lines(200)
    recited = [read[k % 3 * 50] if k % 4 else text for k, text in enumerate(read)]
    files = write("p.txt", "\n".join(recited)), write("r.txt", "\n".join(references))
    assert len(Experiment.read(*files)) == 200


def test_an_export_reads_times_with_decimal_commas(command, write):
    table = write("t.csv", "id;reference;prediction;offset;duration\na;ཀ་ཁ;ཀ་ཁ;1,5;12,6\n")
    assert command(table, "--export", "out.jsonl", "--media", "talk.mp3")[0] == 0
    with open("out.jsonl", encoding="utf-8") as file:
        assert json.load(file).items() >= {"offset": 1.5, "duration": 12.6}.items()


def test_repeats_are_not_taken_for_rows_out_of_step(command, write):
    mani = "ཨོཾ་མ་ཎི་པདྨེ་ཧཱུྃ། "
    counts = random.Random(0).choices([2, 4, 8], k=60)
    halved = [(mani * (n // 2)).strip() for n in counts], [(mani * n).strip() for n in counts]
    stuck = [PAGES[0]] * 22, [text for page in PAGES[1:] for text in (PAGES[0], page)]
    for said, wanted in (halved, stuck):
        files = write("p.txt", "\n".join(said)), write("r.txt", "\n".join(wanted))
        assert command(*files, "--metric", "cer")[::2] == (0, "")


@pytest.mark.parametrize("encoding", ["cp1252", "mac_roman", "cp437", "cp850", "gbk"])
def test_tibetan_that_was_decoded_wrongly_is_refused(write, encoding):
    text = "བཀྲ་ཤིས་བདེ་ལེགས་ཕུན་སུམ་ཚོགས།"
    files = write("p.txt", text.encode().decode(encoding, "replace")), write("r.txt", text)
    with pytest.raises(ValueError, match="read in another encoding"):
        Experiment.read(*files)


def test_two_swapped_lines_are_scored(write):
    swapped = [*PAGES[:4], PAGES[5], PAGES[4], *PAGES[6:]]
    files = write("p.txt", "\n".join(swapped)), write("r.txt", "\n".join(PAGES))
    assert Experiment.read(*files).result(None, "cer").rates.nonzero()[0].tolist() == [4, 5]


@pytest.mark.parametrize("name", ["s.csv", "s.tsv", "s.jsonl"])
def test_written_sentences_read_back_whole(tmp_path, name):
    texts = ["ཀ", "", 'a,"b"\t\\', "x\ny\r", "\u200b\U0001f600 a-b"]
    experiment = Experiment(texts, texts[::-1], labels={"id": [*"aabbc"]}, empty_references="count")
    tibwer.write_sentences(tmp_path / name, experiment, "cer")
    with open(tmp_path / name, encoding="utf-8", newline="") as file:
        table = csv.DictReader(file, delimiter="\t" if name == "s.tsv" else ",")
        rows = list(map(json.loads, file) if name == "s.jsonl" else table)
    assert [(row["prediction"], row["label:id"]) for row in rows] == list(
        zip(texts, "aabbc", strict=True)
    )
    for row, counts in zip(rows, experiment.result(None, "cer")["per_sentence"], strict=True):
        assert all(
            row[key] in (value, str(value).replace("None", "")) for key, value in counts.items()
        )


@pytest.mark.parametrize("markup", [None, "derge"])
@pytest.mark.parametrize("parallel", [False, True])
def test_18_systems_share_one_preparation_of_the_references(monkeypatch, markup, parallel):
    seen, normalized = Counter(), Counter()

    class Counting(tibwer.Segmenter):
        def segment(self, text):
            seen[text] += 1
            return text.split("་")

    def form(name, text, real=unicodedata.normalize):
        normalized[text] += 1
        return real(name, text)

    Counting.parallel = parallel
    references = [f"ཀ་{{ཁ,ག}}་{k}" if markup else f"ཀ་ཁ་{k}" for k in range(30)]
    systems = {f"s{s}": [f"ང་{s}་{k}" for k in range(30)] for s in range(18)}
    options = {"normalize": {"form": "NFKC", "ignore": "<.*?>"}, "markup": markup}
    experiment, metric = tibwer.Experiment(systems, references, **options), Counting()
    monkeypatch.setattr(unicodedata, "normalize", form)
    assert experiment.result("s3", metric) is experiment.results(metric)["s3"]
    experiment.edits("s4", metric)
    readings = [f"ཀ་ཁ་{k}" for k in range(30)]
    assert {seen[text] for text in readings} == {normalized[text] for text in readings} == {1}


def test_a_compiled_segmenter_cuts_each_reference_once_for_18_systems(monkeypatch):
    syllables, cut = type(tibwer.make_segmenter("ser")), []

    def encode_codes(self, codes, offsets, real=syllables.encode_codes):
        cut.append(len(offsets) - 1)
        return real(self, codes, offsets)

    monkeypatch.setattr(syllables, "encode_codes", encode_codes)
    systems = {f"s{s}": [f"ང་{s}་{k}" for k in range(500)] for s in range(18)}
    tibwer.Experiment(systems, ["ཀ་ཁ"] * 500, normalize="speech").results("ser")
    assert sum(cut) == (18 + 1) * 500


def test_a_checkpoint_that_writes_no_utf_8_is_scored_and_warned_of(command, write):
    files = write("p.txt", ("\ufffd" * 20 + "\n") * len(PAGES)), write("r.txt", "\n".join(PAGES))
    status, out, err = command(*files)
    assert (status, "micro  1.0000" in out, "not in Tibetan script" in err) == (0, True, True)
