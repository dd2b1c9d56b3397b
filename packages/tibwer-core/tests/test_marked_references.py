"""References with alternatives, editorial marks and accepted spellings."""

import pickle
import random
import re
import unicodedata
from itertools import product

import pytest

import tibwer
from tibwer.text.markup import derge_pages, marks, mend_derge_breaks

SCLITE, DERGE = {"markup": "sclite"}, {"markup": "derge"}
VISARGA, HAN = {"normalize": {"split_visarga": True}}, {"normalize": {"split_han": True}}
PARTICLES = {"equivalents": [["ཀྱི", "ཀི"], ["ངའི", "ང་ཡི"], ["ཡི", "གི"]]}


def fraction(prediction, reference, metric="ser", **options):
    scorer = tibwer.Scorer(metric, **options)
    result = scorer(prediction, reference)
    assert scorer.edits(prediction, reference).result == result
    return int(result.counts.edits[0]), int(result.counts.reference_length[0])


@pytest.mark.parametrize(
    ("prediction", "reference", "options", "expected"),
    [
        ("ང་ཡི་དེབ", "{ ངའི / ང་ཡི } དེབ", SCLITE, (0, 3)),
        ("དེབ", "{ ཨ / @ } དེབ", SCLITE, (0, 1)),
        ("ཁ", "(ཀ) ཁ", SCLITE, (0, 2)),
        ("ཀ་ཅ་ཆ་ག", "ཀ <*> ཁ", SCLITE, (1, 2)),
        ("ན་མཿབུ་ཡ", "ན་མཿབུདྡྷཱ་ཡ", VISARGA, (1, 4)),
        ("ན་མཿ བུདྡྷཱ་ཡ", "ན་མཿབུདྡྷཱ་ཡ", VISARGA, (0, 4)),
        ("ང་手表ཉོས", "ང་手机ཉོས", HAN, (1, 4)),
        ("བོད་ཀི་སྐད", "བོད་ཀྱི་སྐད", PARTICLES, (0, 3)),
        # Ties go to the first branch, and the earlier choice is settled first.
        ("ཅ་ཁ", "{ ཀ / @ } ཁ", SCLITE, (1, 2)),
        ("ཅ་ཁ", "{ @ / ཀ } ཁ", SCLITE, (1, 1)),
        ("ཀ་ག་ང", "{ ཀ { ཁ / ག } / ཅ } ང", SCLITE, (0, 3)),
        ("ཅ་ཁ", "(ཀ) ཁ", SCLITE, (1, 2)),
        ("ཁ", "{ ཅ / (ཀ ག) } ཁ", SCLITE, (0, 3)),
        ("ཀས་ཁ", "ཀ(ས) ཁ", SCLITE, (0, 2)),
        ("ཀ", ";; a { comment\nཀ", SCLITE, (0, 1)),
        ("a/b c@d", "a/b c@d", SCLITE, (0, 2)),
        ("ཀ་ཅ་ཁ", "ཀ <*> <a> ཁ", SCLITE | {"normalize": {"ignore": "<.*?>"}}, (0, 2)),
        ("ཀ", "ཀ {laugh}", SCLITE | {"normalize": {"ignore": r"\{[a-z]+\}"}}, (0, 1)),
        ("བཀུས་ཁ", "[1a]\n[1a.1]{D1}བཀ(ི,ུ)ས#་[ཁ]", DERGE, (0, 2)),
        ("ང་ཡི་དེབ", "ངའི་དེབ", PARTICLES, (0, 3)),
        ("ང་གི་དེབ", "ང་ཡི་དེབ", PARTICLES, (0, 3)),
        ("བོད་ཀིས", "བོད་ཀྱིས", PARTICLES, (1, 2)),
        ("ཀི་ཁ་ཀི", "{ ཀྱི / ག } ཁ (ཀྱི)", PARTICLES | SCLITE, (0, 3)),
        ("ཀ་ཁ", tibwer.any_of("ཀ", "ཀ་ཁ་ག", "ཀ་ཅ"), {}, (1, 1)),
        ("ཀ་ཁ", tibwer.any_of("ཅ", "ཀ { ག / ཁ }"), SCLITE, (0, 2)),
    ],
)
def test_syllable_rates(prediction, reference, options, expected):
    assert fraction(prediction, reference, **options) == expected


@pytest.mark.parametrize(
    ("prediction", "reference", "options", "length"),
    [
        ("a c", "a { b / @ } c", SCLITE, 3),
        ("a b c", "a { b / @ } c", SCLITE, 5),
        ("a", "{ @ / b } a { b / @ } { c / @ }", SCLITE, 1),
        ("ཀ་ཁ་ང", "ཀ་{ ཁ / ག }་ང", SCLITE, 5),
        ("a c", "a (b) c (d) (e)", SCLITE, 9),
        ("a x y c", "a <*> c", SCLITE, 2),
        ("ཀ་ཁ", "ཀ (ག) ཁ", SCLITE | {"normalize": "speech"}, 5),
        ("ཀ\nཁ", "[1a]\n[1a.1]ཀ\n[93xb]\n[93xb.1]{T841-1}ཁ", DERGE, 3),
        ("ང་手机", "ང་手机", HAN, 4),
        ("མཿབུ", "མཿབུ", VISARGA, 4),
    ],
)
def test_the_layout_of_marks_costs_no_characters(prediction, reference, options, length):
    assert fraction(prediction, reference, "cer", **options) == (0, length)


@pytest.mark.parametrize("metric", ["cer", "stack", "ser", "whitespace"])
@pytest.mark.parametrize("normalize", [False, "speech"])
def test_many_choices_score_as_the_first_best_reading(metric, normalize):
    rng, scorer = random.Random(metric), tibwer.Scorer(metric, normalize=normalize, **DERGE)

    def text(size):
        return "".join(
            rng.choices(["ཀ", "ཁ", "ི", "་", " "], [4, 4, 1, 2, 2], k=rng.randint(0, size))
        )

    for _ in range(8):
        items = [[text(3), text(3)] if k % 2 else [text(5)] for k in range(9)]
        marked = "".join(f"{{{','.join(item)}}}" if item[1:] else item[0] for item in items)
        every = list(map("".join, product(*items)))
        prediction = rng.choice(every).replace("ཁཀ", text(2))
        options = {"normalize": normalize, "empty_references": "count"}
        best = tibwer.score([prediction] * 16, every, metric, **options).counts.edits.argmin()
        assert scorer.edits(prediction, marked, every_pair=True).references.texts[0] == every[best]


@pytest.mark.parametrize(
    ("reference", "markup", "place"),
    [
        ("ཀ { ཁ / ག", "sclite", "'{' is never closed, at character 3"),
        ("ཀ ཁ }", "sclite", "'}' closes nothing, at character 5"),
        ("ཀ (ཁ", "sclite", "'(' is not closed"),
        (";; note\nཀ )", "sclite", "at its line 2, character 3"),
        ("{" * 31 + "}" * 31, "sclite", "nests more than 30 deep, at character 31"),
    ],
)
def test_bad_markup_is_refused_with_its_row_and_place(reference, markup, place):
    with pytest.raises(tibwer.InputError, match=rf"references\['b'\].*{re.escape(place)}"):
        tibwer.ser({"a": "", "b": ""}, {"a": "ཀ", "b": reference}, markup=markup)


def test_the_deepest_nesting_is_scored():
    assert fraction("ཀ", "{ ཁ / " * 30 + "ཀ" + " }" * 30, **SCLITE) == (0, 1)


def test_edits_and_displays_have_the_chosen_reading():
    pair = ["ཀ་ཅ་ཆ་ཇ་ང", "ཀ་ཁ"], ["{ཁ/ཀ} <*> ཇ (ཉ) ག", "ཀ { ཁ / ག }"]
    edits = tibwer.Scorer("ser", **SCLITE).edits(*pair)
    assert list(edits.references.texts) == ["ཀ <*> ཇ (ཉ) ག", "ཀ ཁ"]
    assert edits.predictions[0] == ["ཀ", "ཇ", "ཉ", "ང"]
    assert edits.predictions.spans[:4].tolist() == [[0, 1], [6, 7], [7, 7], [8, 9]]
    assert list(edits) == [(0, "S", "ག", "ང", 3, 3, (12, 13), (8, 9))]
    shown = tibwer.format_alignment(pair[0][0], pair[1][0], "syllable", **SCLITE)
    assert shown == "ཀ <*> ཇ (ཉ) [ག→ང]"


def test_rows_keep_their_order_whichever_aligner_they_need():
    references = ["ཀ ཁ", "(ཀ) ཁ ག", "{ཀ/ཁ}", "<*> ཅ", "{ཀ/@} " * 5 + "ཁ"]
    scorer = pickle.loads(pickle.dumps(tibwer.Scorer("ser", **SCLITE)))
    result = scorer(["ཁ"] * 5, references)
    assert result == tibwer.Result.concat(scorer("ཁ", text) for text in references)
    assert result == tibwer.ser(["ཁ"] * 5, references, backend="python", **SCLITE)
    assert result.counts.reference_length.tolist() == [2, 3, 1, 1, 1]


def test_systems_that_take_different_branches_have_the_same_references():
    references = tibwer.any_of(iter(["ངའི་དེབ"]), ["ང་ཡི་དེབ"])
    short, long = (tibwer.ser([text], references) for text in ("ངའི་དེབ", "ང་ཡི་དེབ"))
    assert (short + long).counts.reference_length.tolist() == [2, 3]
    assert short.reference_checksums == long.reference_checksums
    other = tibwer.ser(["ངའི་དེབ"], tibwer.any_of(["ངའི་དེབ"], ["ཀ"]))
    assert short.reference_checksums != other.reference_checksums
    assert pickle.loads(pickle.dumps(references)) == references != ["ངའི་དེབ"]


def test_alternatives_survive_a_table():
    pandas = pytest.importorskip("pandas")
    table = pandas.DataFrame({"hyp": ["ཁ", "ག"]})
    table["ref"] = tibwer.any_of(["ཀ", "ག"], ["ཁ", "ང"])
    assert tibwer.ser(table["hyp"], table["ref"]).micro == 0
    assert list(map(str, table["ref"])) == ["ཀ", "ག"]


def test_any_of_pairs_its_arguments_as_a_metric_does():
    references = tibwer.any_of({"a": "ཀ", "b": "ཁ"}, {"b": "ག", "a": "ང"})
    assert tibwer.ser({"b": "ག", "a": "ཀ"}, references).micro == 0
    with pytest.raises(ValueError, match="same length"):
        tibwer.any_of(["ཀ"], [])
    with pytest.raises(TypeError, match=r"argument 2\[0\] must be a string"):
        tibwer.any_of(["ཀ"], [None])
    with pytest.raises(TypeError, match="two or more"):
        tibwer.any_of(["ཀ", "ཁ"])


def test_the_signature_names_each_option_that_is_used():
    def fields(reference="ཀ", **options):
        return tibwer.ser("ཀ", reference, **options).signature.split("|")[5:-1]

    assert fields() == []
    assert fields(costs="sclite", **DERGE) == ["markup:derge", "costs:sclite"]
    assert fields(tibwer.any_of("ཀ", "ཁ")) == ["references:any_of"]
    assert fields(equivalents=[["a", "b"], ["c", "b"]]) == fields(equivalents=[["c", "b", "a"]])
    assert fields(equivalents=[["a", "b"]]) != fields(equivalents=[["a", "c"]])


def test_a_file_of_equivalents_is_read_as_it_is_saved(tmp_path):
    path = tmp_path / "equal.txt"
    path.write_bytes("\ufeff# genitive\r\n\r\nཀྱི་, ཀི་\tགི \r\n".encode())
    assert fraction("ཀ་གི", "ཀ་ཀྱི", equivalents=path) == (0, 2)
    for line in ("{} {} # a particle", "{},{}", '"{}","{}"', "{} = {}", "{} / {}", "{} -> {}"):
        path.write_text(f"{line.format('ཀྱི', 'གི')}\n{line.format('ཀྱིས', 'གིས')}", "utf-8")
        assert fraction("གི་གིས་གིས", "ཀྱི་ཀྱིས་ཀྱི", equivalents=path) == (1, 3)
    for content, message in [
        (b"a b\nc\n", "line 2"),
        (b"\n", "no spell"),
        (b"\xff", "UTF"),
    ]:
        path.write_bytes(content)
        with pytest.raises(tibwer.InputError, match=message):
            tibwer.ser("ཀ", "ཀ", equivalents=str(path))
    with pytest.raises(tibwer.InputError, match="a list of spellings for each class"):
        tibwer.ser("ཀ", "ཀ", equivalents=["ཀྱི", "ཀི"])


def test_similar_pairs_the_units_that_are_alike():
    prediction, reference = ["ཤིས"], ["ཤེས", "རབ"]
    assert [edit.op for edit in tibwer.align(reference, prediction)] == ["D", "S"]
    expected = [("S", "ཤེས", "ཤིས", 0, 0), ("D", "རབ", None, 1, 1)]
    assert tibwer.align(reference, prediction, tie_break="similar") == expected
    assert tibwer.edit_operations("ཤིས", "ཤེས་རབ", "syllable", tie_break="similar") == expected


def test_sclites_costs_can_find_more_than_the_fewest_edits():
    prediction, reference = "d e x y z", "a b c d e"
    assert fraction(prediction, reference) == (5, 5)
    assert fraction(prediction, reference, costs="sclite") == (6, 5)
    assert (
        tibwer.score_segments([prediction.split()], [reference.split()], costs="sclite").micro
        == 1.2
    )


def test_the_order_free_rate_takes_choices_but_no_wildcards():
    assert fraction("ག་ཀ", "ཀ { ཁ / ག }", "bag", **SCLITE) == (0, 2)
    with pytest.raises(tibwer.InputError, match="ignores order"):
        tibwer.score("ཀ", "ཀ <*>", "bag", **SCLITE)


def test_a_long_prediction_is_cut_by_the_branches_that_it_takes():
    references = ["{ ཆ / ཀ } <*>", "ང (ཇ) { @ / ཅ ཆ }", "ཉ"]
    assert tibwer.split_like("ཀ་ཁ་ག་ང་ཅ་ཆ་ཉ", references, **SCLITE) == ["ཀ་ཁ་ག་", "ང་ཅ་ཆ་", "ཉ"]


def test_an_e_text_is_cut_in_pages_and_unwrapped():
    text = "[1a]\n[1a.1]ཀ\n[1a.2]{ཁ,ཁ་}\n[1b]\n[1b.1]ག\n"
    assert derge_pages(text + "[1a]") == [(0, "1a"), (26, "1b"), (39, "1a-2")]
    assert mend_derge_breaks(text) == "ཀ \n{ཁ ,ཁ་}\nག\n"
    assert list(marks(text, "derge"))[3] == (19, 25, "ཁ")


def test_an_experiment_asks_whether_marks_are_meant():
    with pytest.raises(tibwer.InputError, match=r'\[1a\.1\].*markup="derge"'):
        tibwer.Experiment(["ཀ", "ཁ"], ["[1a.1]ཀ", "[1a.2]ཁ"])
    assert tibwer.Experiment(["ཀ"], ["[1a.1]ཀ"], markup=None).result(None, "cer").micro > 0


@pytest.mark.parametrize("form", ["NFC", "NFD", "NFKC", "NFKD"])
def test_long_runs_of_marks_normalise_as_unicode_says(form):
    marks = "".join(random.Random(0).choices("ཱཱིིུཷྐ\u0301\u0323\u0344\uff9e།", k=600))
    text = f"a{marks}ཀ{'ིུ' * 300}ཁ"
    assert tibwer.normalize(text, form) == unicodedata.normalize(form, text)


@pytest.mark.parametrize("metric", ["cer", "ser"])
def test_particles_are_equivalent_only_as_whole_syllables(metric):
    result = tibwer.score(["བོད་གི་ནང་ཏུ", "ཏུས"], ["བོད་ཀྱི་ནང་དུ", "དུས"], metric, equivalents="particles")
    assert result.counts.edits.tolist() == [0, 1]
    assert "|equivalents:particles|" in result.signature
