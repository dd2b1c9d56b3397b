import importlib.util
import json

import pytest

import tibwer
from tibwer import InputError, ScoringWarning, read_corpus
from tibwer.model.arguments import any_of

REFERENCES = "id,dialect,reference\n1,Amdo,ཀ\n2,Kham,ཁ\n3,Amdo,ག\n"


def test_a_missing_prediction_is_an_error_an_empty_text_or_a_skipped_row(write):
    files = write("p.kaldi", "3 ང\n1 ཅ\n"), write("r.csv", REFERENCES)
    with pytest.raises(ValueError, match=r"p\.kaldi is missing .*id '2' \(r\.csv, line 3\)"):
        read_corpus(*files)
    with pytest.warns(ScoringWarning, match="1 missing .* as empty"):
        assert read_corpus(*files, missing="empty").systems == {"p.kaldi": ["ཅ", "", "ང"]}
    with pytest.warns(ScoringWarning, match="1 missing .* skipped"):
        corpus = read_corpus(*files, missing="skip", label_column="dialect")
    assert (corpus.ids, corpus.references) == (["1", "3"], ["ཀ", "ག"])
    assert corpus.labels == {"dialect": ["Amdo", "Amdo"]}


def test_skipping_keeps_several_systems_paired(write):
    systems = [write("a.kaldi", "1 ཅ\n2 ཆ\n"), write("b.kaldi", "2 ཇ\n3 ཉ\n")]
    with pytest.warns(ScoringWarning):
        corpus = read_corpus(systems, write("r.csv", REFERENCES), missing="skip")
    assert corpus.systems == {"a.kaldi": ["ཆ"], "b.kaldi": ["ཇ"]}


def test_surplus_predictions_are_reported(write):
    with pytest.warns(ScoringWarning, match="1 surplus .*'9'"):
        read_corpus(write("p.kaldi", "1 ཀ\n2\n3 ག\n9 ང\n"), write("r.csv", REFERENCES))


def test_compound_ids(write):
    corpus = read_corpus(
        write("p.csv", "Page No,book,ocr\n1,b,ཁ\n1,a,ཀ\n"),
        write("r.csv", "book,page_no,text\na,1,ཀ\nb,1,ཁ\n"),
        id_column=["book", "page no"],
    )
    assert (corpus.ids, corpus.systems) == (["a/1", "b/1"], {"ocr": ["ཀ", "ཁ"]})


def test_patterns_pass_over_ids_labels_and_references(write):
    path = write("t.csv", "id,who,ref,ft[1],ft 2,base\n1,x,ཀ,ཁ,ག,ང\n")
    assert list(read_corpus(path, hyp_column="*", label_column="who").systems) == [
        "ft[1]",
        "ft 2",
        "base",
    ]
    assert list(read_corpus(path, hyp_column=["base", "FT[*", "b*"]).systems) == ["base", "ft[1]"]


@pytest.mark.parametrize(
    ("predictions", "options", "message"),
    [
        ("id,text\n1,ཀ\n2,ཁ\n1,ག\n", {}, "line 4: duplicate id '1', first at p.csv, line 2"),
        ("id,text\n1,ཀ\n,ཁ\n", {}, "line 3 has no id"),
        ("id,text\n01,ཀ\n", {}, "shares no id.*'01'.*'1'"),
        ("id,a,b\n1,ཀ,ཁ\n", {}, "hyp_column= one of: id, a, b"),
        ("id,reference\n1,ཀ\n", {}, "which column holds the predictions"),
        ("clip,text\n3,ག\n2,ཁ\n1,ཀ\n", {}, "id_column= one of: clip, text"),
        ("id,a,a\n1,ཀ,ཁ\n", {"hyp_column": "a"}, "2 columns named 'a'"),
        ("id,a\n1,ཀ\n", {"hyp_column": ["a", "z*"]}, r"no column 'z\*'"),
        ("id,a\n1,ཀ\n", {"ref_column": "uni"}, "r.csv has no column 'uni'"),
        ("id,a\n1,ཀ\n2,ཁ\n3,ག\n", {"label_column": "genre"}, "no column 'genre'"),
    ],
)
def test_what_is_not_obvious_stops(write, predictions, options, message):
    with pytest.raises(ValueError, match=message):
        read_corpus(write("p.csv", predictions), write("r.csv", REFERENCES), **options)


def test_lines_pair_with_a_table_by_position_and_say_so(write):
    with pytest.warns(ScoringWarning, match="by position"):
        corpus = read_corpus(write("p.txt", "ཀ\n\nག\n"), write("r.csv", REFERENCES))
    assert corpus.systems == {"p.txt": ["ཀ", "", "ག"]}


@pytest.mark.parametrize(
    "line",
    ["utt{} {}", "0{} {}", "{} {}", "{1} (s-{0})", '{{"id": {}, "text": "{}"}}', "a/{}.wav\t{}"],
)
def test_ids_in_a_plain_file_pair_its_lines(write, line):
    lines = [line.format(k, text) for k, text in enumerate(["ཀ་ཁ", "ག་ང", "ཅ་ཆ"])]
    corpus = read_corpus(write("p.txt", "\n".join(lines[::-1])), write("r.txt", "\n".join(lines)))
    assert [*corpus.systems.values()] == [corpus.references] == [["ཀ་ཁ", "ག་ང", "ཅ་ཆ"]]


@pytest.mark.parametrize(
    ("line", "format"),
    [("u{},ཀ་ཁ", "csv"), ("{}.wav|ཀ་ཁ", "csv"), ("{1} ཀ", "kaldi"), ("ཀ ({1})", "trn")],
)
def test_what_may_be_ids_is_refused_with_the_option_for_each_reading(write, line, format):
    path = write("p.txt", "\n".join(map(line.format, range(3), "abc")))
    with pytest.raises(ValueError, match=f'input_format="{format}".*input_format="lines"'):
        read_corpus(path, path)
    assert read_corpus(path, path, input_format="lines").references[0] == line.format(0, "a")


def test_wylie_against_tibetan_is_converted_and_wylie_alone_is_not(write):
    wylie, tibetan = write("p.txt", "bkra shis\nbde legs\n"), write("r.txt", "བཀྲ་ཤིས\nབདེ་ལེགས\n")
    assert read_corpus(wylie, wylie).references == ["bkra shis", "bde legs"]
    assert read_corpus(wylie, tibetan, wylie="none").systems["p.txt"][0] == "bkra shis"
    if importlib.util.find_spec("pyewts") and importlib.util.find_spec("tibwer_segment"):
        corpus = read_corpus(wylie, tibetan)
        assert (corpus.systems["p.txt"], corpus.reading) == (
            corpus.references,
            ("wylie:predictions",),
        )
    else:
        with pytest.raises(ImportError, match=r'p\.txt is in Wylie; unless you pass wylie="none"'):
            read_corpus(wylie, tibetan)


def test_scoring_names_the_file_and_line_of_a_reference(write):
    path = write("t.csv", "ref,hyp\nཀ,ཀ\n\n།,ཁ\n")
    with pytest.raises(ValueError, match=r"t\.csv, line 4 is empty"):
        tibwer.Experiment.read(path, empty_references="error").result()


@pytest.mark.parametrize(("title", "cell"), [("whisper", "ང"), ("predicted_text", "nga")])
def test_a_test_set_with_a_models_column_is_not_scored_against_itself(write, title, cell):
    rows = "".join(f"{id},{text},{cell},4.5\n" for id, text in enumerate("ཀཁག", 1))
    files = write("p.csv", f"id,text,{title},seconds\n{rows}"), write("r.csv", REFERENCES)
    with pytest.raises(ValueError, match=f"hyp_column= one of: id, text, {title}"):
        read_corpus(*files)
    write("p.csv", "id,text,seconds\n1,ང,4\n2,ང,4\n3,ང,4\n")
    assert read_corpus(*files).systems == {"text": ["ང"] * 3}


def test_ids_in_a_pandas_index_are_not_dropped(write):
    files = write("p.csv", ",text\nb,ཁ\na,ཀ\n"), write("r.csv", ",text\na,ཀ\nb,ཁ\n")
    with pytest.raises(ValueError, match="id_column= one of: Unnamed: 0, text"):
        read_corpus(*files)
    assert read_corpus(*files, id_column="Unnamed: 0").systems == {"text": ["ཀ", "ཁ"]}
    table = write("t.csv", ",ref,a\n7,ཀ,ཁ\n3,ག,ང\n")
    assert list(read_corpus(table, hyp_column="*").systems) == ["a"]


def test_tables_without_ids_pair_by_position_if_their_other_columns_agree(write):
    references = write("r.csv", "speaker,text\nx,ཀ\ny,ཁ\n")
    corpus = read_corpus(write("p.csv", "speaker,hyp,seconds\nx,ག,1\ny,ང,2\n"), references)
    assert (corpus.systems, corpus.caveats) == ({"hyp": ["ག", "ང"]}, [])
    with pytest.raises(ValueError, match="id_column="):
        read_corpus(write("p.csv", "speaker,hyp\ny,ང\nx,ག\n"), references)


def test_a_table_with_two_possible_ids_says_that_it_paired_by_position(write):
    with pytest.warns(ScoringWarning, match=r"r\.txt has no ids"):
        read_corpus(write("p.csv", "path,filename,text\na,b,ཀ\n"), write("r.txt", "ཀ\n"))


def test_each_table_may_have_its_own_name_for_the_id(write):
    files = write("p.csv", "clip,hyp\n3,ག\n2,ཁ\n1,ཀ\n"), write("r.csv", REFERENCES)
    assert read_corpus(*files, id_column="clip").systems == {"hyp": ["ཀ", "ཁ", "ག"]}
    with pytest.raises(ValueError, match="no column 'clips'"):
        read_corpus(files[1], files[1], id_column="clips", hyp_column="reference")


def test_tesseracts_references_pair_with_their_pages(write):
    write("ocr/p1.txt", "ཀ"), write("truth/p1.gt.txt", "ཁ")
    corpus = read_corpus("ocr", "truth")
    assert (corpus.ids, corpus.references) == (["p1"], ["ཁ"])


def test_plain_text_under_kaldis_name_is_refused(write):
    path = write("text", "ཀ་ཁ ག\nང\n")
    with pytest.raises(ValueError, match='input_format="lines"'):
        read_corpus(path, path)


def pairs(corpus):
    (system,) = corpus.systems.values()
    return dict(zip(corpus.ids, zip(system, corpus.references, strict=True), strict=True))


@pytest.mark.parametrize("mark", [".pred", ".ocr", ""])
def test_one_folder_may_hold_both_sides(write, mark):
    write(f"d/x.1{mark}.txt", "ཀ"), write("d/x.1.gt.txt", "ཁ")
    write(f"p/x.1{mark}.txt", "ཀ"), write("r/x.1.gt.txt", "ཁ")
    for sides in [("d", "d"), ("d", "./d/"), ("d",), ("p", "r"), ("d", "r"), ("p", "d")]:
        assert pairs(read_corpus(*sides)) == {"x.1": ("ཀ", "ཁ")}


def test_a_reference_is_never_its_own_prediction(write):
    write("d/x.gt.txt", "ཁ")
    with pytest.raises(ValueError, match="d holds no pages or recordings of predictions"):
        read_corpus("d", "d")
    write("d/x.pred.txt", "ཀ"), write("d/y.gt.txt", "ག")
    with pytest.raises(ValueError, match="missing the prediction for id 'y'"):
        read_corpus("d", "d")


def test_a_page_in_two_formats_is_read_once(write):
    write("p/1.txt", "ཀ"), write("p/1.hocr", "<p class='ocr_line'>ཁ</p>"), write("r/1.txt", "ག")
    write("p/notes.json", "{}"), write("p/index.html", "<html/>")
    assert pairs(read_corpus("p", "r")) == {"1": ("ཀ", "ག")}
    assert pairs(read_corpus("p", "r", input_format="hocr")) == {"1": ("ཁ", "ག")}


def test_spellings_of_one_id(write):
    clip = '{{"audio_filepath": "a.wav", {}"text": "{}"}}\n'.format
    references = write("r.json", clip('"offset": 0, ', "ཀ") + clip('"offset": 1.5, ', "ཁ"))
    for zero in ('"offset": 0.0, ', ""):
        predictions = write("p.json", clip('"offset": 1.50, ', "ང") + clip(zero, "ག"))
        assert read_corpus(predictions, references).systems == {"text": ["ག", "ང"]}
    corpus = read_corpus(
        write("p.trn", "ག (SPK-1)\nང (spk-2)"), write("r.trn", "ཀ (spk-1)\nཁ (Spk-2)")
    )
    assert pairs(corpus) == {"spk-1": ("ག", "ཀ"), "Spk-2": ("ང", "ཁ")}


def test_a_column_of_numbers_is_never_guessed_to_be_text(write):
    manifest = write("m.json", '{"audio_filepath": "a.wav", "duration": 1.5, "pred_text": "ཀ"}')
    with pytest.raises(ValueError, match="cannot tell which column holds the references"):
        read_corpus(manifest)


def test_a_pattern_leaves_out_what_holds_no_transcripts(write):
    columns = {
        "ref": [f"བཀྲ་ཤིས་{letter}" for letter in "ཀཁགངཅཆཇཉ"],
        "tibetan": [f"ཤིས་{letter}" for letter in "ཀཁགངཅཆཇཉ"],
        "wylie": [f"bkra shis {letter}a" for letter in "kgcjtdnp"],
        "failed": [""] * 8,
        "collapsed": ["ཀ་ཁ"] * 8,
        "polite": ["Thank you."] * 8,
        "cer": [f"0.{k}" for k in range(8)],
        "url": [f"https://example.org/{k}.wav" for k in range(8)],
        "dialect": ["ཨ་མདོ", "ཁམས"] * 4,
    }
    path = write("t.csv", "\n".join(map(",".join, [columns, *zip(*columns.values(), strict=True)])))
    corpus = read_corpus(path, hyp_column="*", wylie="none")
    assert list(corpus.systems) == ["tibetan", "wylie", "failed", "collapsed", "polite"]
    assert "left out cer, url, dialect, which hold no transcripts" in corpus.notes[0]
    assert "url" in read_corpus(path, hyp_column=["t*", "url"]).systems
    with pytest.raises(ValueError, match="no column that matches holds transcripts"):
        read_corpus(path, hyp_column="ce*")


def test_labels_join_by_page_by_image_or_by_folder(write):
    write("d/a/1.txt", "ཀ"), write("d/b/2.txt", "ཁ")
    assert read_corpus("d", "d").labels == {"folder": ["a", "b"]}
    for first, second in [("a/1", "b/2"), ("a/1.jpg", "b/2.jpg"), ("a", "b")]:
        labels = write("m.csv", f"scan,Script\n{second},ume\nx,y\n{first},uchen\n")
        corpus = read_corpus("d", "d", labels=labels, label_column="script")
        assert corpus.labels["script"] == ["uchen", "ume"]
    with pytest.warns(ScoringWarning, match=r"no row for 1 sentence.*d[/\\]b[/\\]2\.txt"):
        corpus = read_corpus("d", "d", labels=write("m.csv", "id,script\na/1,uchen\n"))
    assert corpus.labels["script"] == ["uchen", ""]
    with pytest.raises(ValueError, match=r"m\.csv shares no id"):
        read_corpus("d", "d", labels=write("m.csv", "id,script\n7,uchen\n"))


def test_labels_of_lines_join_by_position_or_number(write):
    path = write("r.txt", "ཀ\nཁ\n")
    for content in ("speaker\nx\ny\n", "id,speaker\n2,y\n1,x\n"):
        assert read_corpus(path, path, labels=write("m.csv", content)).labels == {
            "speaker": ["x", "y"]
        }
    with pytest.warns(ScoringWarning, match="labels were paired by position"):
        corpus = read_corpus(path, path, labels=write("m.csv", "id,speaker\n0,x\n1,y\n"))
    assert corpus.labels == {"speaker": ["x", "y"]}
    with pytest.raises(ValueError, match=r"no column 'speaker'; join a table .* labels="):
        read_corpus(path, path, label_column="speaker")


def test_a_repeated_column_gives_several_references(write):
    path = write("t.csv", "a,b,hyp\nཀ,ཁ,ཁ\n,ག,\n")
    assert read_corpus(path, ref_column=["a", "b"]).references == [any_of("ཀ", "ཁ"), "ག"]


def test_an_e_text_is_cut_at_its_page_marks(write):
    volume = write("v.txt", "[1a]\n[1a.1]\n[1b]\n[1b.1]ཀ་\n[1b.2](ཁ,ག)\n[2a]\n[2a.1]ང\n[2a.2]\n")
    write("p/2a.txt", "ཅ"), write("p/1b.txt", "ཀ་\nག")
    assert pairs(read_corpus("p", volume, markup="derge")) == {
        "1b": ("ཀ་\nག", "[1b.1]ཀ་\n[1b.2](ཁ,ག)"),
        "2a": ("ཅ", "[2a.1]ང"),
    }
    assert read_corpus("p", volume, markup="derge", whole=True).references == ["ཀ་(ཁ,ག)", "ང"]


def test_a_part_of_a_corpus_and_its_signature(write):
    path = write("t.csv", "id,who,ref,hyp\na,x,ཀ,ཁ\nb,y,།,ང\n")
    part = read_corpus(path, label_column="who", missing="skip").select([1])
    assert (pairs(part), part.labels) == ({"b": ("ང", "།")}, {"who": ["y"]})
    assert part.reading == ("missing:skip",)
    with pytest.raises(ValueError, match=r"t\.csv, line 3 is empty"):
        tibwer.Experiment.read(path, empty_references="error").select([1]).result()


def test_systems_are_renamed_by_their_files_or_columns(write, command):
    files = [write(f"{name}.txt", "ཀ་ཁ") for name in ("lr=1", "b", "r")]
    _, out, _ = command(*files, "--name", "lr=1.txt=Tuned", "--json")
    assert sorted(row["system"] for row in json.loads(out)["results"]) == ["Tuned", "b.txt"]
    table = write("t.csv", "ref,x,y\nཀ,ཀ,ཁ")
    corpus = read_corpus(table, hyp_column="*", name={"x": "y", "y": "x"})
    assert corpus.systems == {"y": ["ཀ"], "x": ["ཁ"]}
    for name, cause in [("b=B", "no system"), ("b.txt=lr", "one name"), ("b.txt", "OLD=NEW")]:
        status, _, err = command(*files, "--name", "lr=1.txt=lr", "--name", name)
        assert (status, cause in err) == (2, True)


def test_shuffled_row_numbers_are_not_paired_by_position(write):
    shuffled = write("p.csv", "id,text\n3,ག\n1,ཀ\n2,ཁ")
    with pytest.raises(InputError, match=r"p\.csv numbers its rows in another order"):
        read_corpus(shuffled, write("r.txt", "ཀ\nཁ\nག"))


@pytest.mark.parametrize("line", ["utt{}: {}", "[utt{}] {}", "{}. {}", "{}) {}", "{1}\tutt{0}"])
def test_numbered_lines_are_not_scored_with_their_numbers(write, line):
    lines = write("p.txt", "\n".join(line.format(*each) for each in enumerate("ཀཁག")))
    with pytest.raises(InputError, match="may have ids or fields"):
        read_corpus(lines, lines)


@pytest.mark.parametrize("header", ["Predictions:", "# predictions"])
def test_a_header_with_punctuation_is_no_sentence(write, header):
    corpus = read_corpus(write("p.txt", f"{header}\nཀ\nཁ"), write("r.txt", "ཀ\nཁ"))
    assert corpus.systems == {"p.txt": ["ཀ", "ཁ"]}


@pytest.mark.parametrize("cell", ["NA", "N/A", "NAN", "none"])
def test_what_r_and_spreadsheets_write_for_no_value_is_missing(write, cell):
    with pytest.raises(InputError, match=f"has no reference, having only '{cell}'"):
        read_corpus(write("t.csv", f"reference,prediction\nཀ,ཀ\n{cell},ཁ"))


SENTENCES = [
    "ང་ཚོ་སློབ་གྲྭར་འགྲོ་གི་ཡིན།",
    "དེ་རིང་གནམ་གཤིས་ཡག་པོ་འདུག",
    "ཁྱེད་རང་ག་པར་ཕེབས་ཀྱི་ཡིན།",
    "བོད་ཡིག་སློབ་སྦྱོང་བྱེད་དགོས།",
]


@pytest.mark.parametrize(
    ("shape", "format"),
    [
        ("u{k}.wav: {text}", "kaldi"),
        ("[{k}] {text}", "kaldi"),
        ("(u{k}) {text}", "kaldi"),
        ("Line {k}: {text}", "kaldi"),
        ("u{k}|{text}", "csv"),
        ("u{k}.wav,{text}", "csv"),
        ("u{k}.wav\t3.{k}\t{text}", "tsv"),
        ("clip {k}.wav\t{text}", "tsv"),
        ("ལེའུ་{k}.wav\t{text}", "tsv"),
        ("{text}\tutt{k}", "tsv"),
    ],
)
def test_ids_of_any_shape_are_refused_with_a_flag_that_reads_them(write, shape, format):
    lines = [shape.format(k=k, text=text) for k, text in enumerate(SENTENCES)]
    files = write("p.txt", "\n".join(lines[::-1])), write("r.txt", "\n".join(lines))
    with pytest.raises(InputError, match=f'may have ids.*input_format="{format}"'):
        read_corpus(*files)
    corpus = read_corpus(*files, input_format=format)
    assert [corpus.references, *corpus.systems.values()] == [SENTENCES] * 2


@pytest.mark.parametrize("header", [",prediction", "idx,prediction", "id,prediction"])
def test_rows_in_another_order_are_not_paired_by_position(write, header):
    rows = [f"{7 * k},{SENTENCES[k]}" for k in (1, 2, 3, 0)]
    files = write("p.csv", "\n".join([header, *rows])), write("r.txt", "\n".join(SENTENCES))
    with pytest.raises(InputError, match=r"out of step.*line 1 fits r.txt, line 2"):
        read_corpus(*files)


@pytest.mark.parametrize("header", ["0", "ASR output"])
def test_more_headers_above_lines(write, header):
    files = write("p.txt", "\n".join([header, *SENTENCES])), write("r.txt", "\n".join(SENTENCES))
    assert read_corpus(*files).systems["p.txt"] == SENTENCES
