import pytest

import tibwer
from tibwer import ScoringWarning, read_corpus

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
        ("id,a\n1,ཀ\n", {"whole": True}, "whole=True is for plain text"),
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
    ("line", "format"),
    [
        ("utt{} ཀ་ཁ", "kaldi"),
        ("ཀ་ཁ (s-{})", "trn"),
        ('{{"id": {}}}', "jsonl"),
        ("u{},ཀ་ཁ", "csv"),
        ("{}.wav|ཀ་ཁ", "csv"),
    ],
)
def test_line_files_that_look_keyed_get_a_warning(write, line, format):
    path = write("p.txt", "\n".join(map(line.format, range(3))))
    with pytest.warns(ScoringWarning, match=f'input_format="{format}"'):
        read_corpus(path, path)


def test_wylie_against_tibetan_gets_a_warning_and_wylie_alone_does_not(write):
    wylie = write("p.txt", "bkra shis\nbde legs\n")
    with pytest.warns(ScoringWarning, match='wylie="predictions"'):
        read_corpus(wylie, write("r.txt", "བཀྲ་ཤིས\nབདེ་ལེགས\n"))
    assert read_corpus(wylie, wylie).caveats == []


def test_scoring_names_the_file_and_line_of_a_reference(write):
    corpus = read_corpus(write("t.csv", "ref,hyp\nཀ,ཀ\n\n།,ཁ\n"))
    with pytest.raises(ValueError, match=r"t\.csv, line 4 is empty"):
        tibwer.ser(corpus.systems["hyp"], corpus.references, empty_references="error")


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


def test_plain_text_under_kaldis_name_gets_a_warning(write):
    path = write("text", "ཀ་ཁ ག\nང\n")
    with pytest.warns(ScoringWarning, match='input_format="lines"'):
        read_corpus(path, path)
