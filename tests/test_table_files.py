"""Parquet, workbooks and tables in memory, made by the real libraries."""

import subprocess
import sys

import pytest

from tibwer import Experiment, InputError, read_corpus

arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
openpyxl = pytest.importorskip("openpyxl")

COLUMNS = {"id": [7, 8], "speaker": ["x", None], "text": ["ཀ\nཁ", "ག"], "prediction": ["ཀ", ""]}
ROWS = [list(COLUMNS), *map(list, zip(*COLUMNS.values(), strict=True))]


def check(path):
    corpus = read_corpus(path, label_column="speaker")
    assert (corpus.ids, corpus.labels) == (["7", "8"], {"speaker": ["x", ""]})
    assert (corpus.references, corpus.systems) == (["ཀ\nཁ", "ག"], {"prediction": ["ཀ", ""]})


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_parquet_reads_only_the_columns_that_it_needs(tmp_path):
    path = tmp_path / "t.parquet"
    more = {"audio": [{"bytes": b"RIFF" * 99, "path": "a.wav"}] * 2, "notes": ["a", "b"]}
    parquet.write_table(arrow.table(COLUMNS | more), path)
    content, group = bytearray(path.read_bytes()), parquet.read_metadata(path).row_group(0)
    for column in map(group.column, range(len(COLUMNS), group.num_columns)):
        start = column.dictionary_page_offset
        content[start : start + column.total_compressed_size] = bytes(column.total_compressed_size)
    path.write_bytes(content)
    check(path)
    with pytest.raises(InputError, match=r"t\.parquet is not a whole Parquet file"):
        read_corpus(path, label_column="notes")


def test_the_name_of_a_clip_is_read_from_beside_its_sound(tmp_path):
    audio = [{"bytes": b"RIFF", "path": name} for name in ("a.wav", "b.wav")]
    parquet.write_table(arrow.table({"audio": audio, "text": ["ཀ", "ཁ"]}), tmp_path / "r.parquet")
    (tmp_path / "p.csv").write_text("path,text\nb.wav,ང\na.wav,ག\n", "utf-8")
    corpus = read_corpus(tmp_path / "p.csv", tmp_path / "r.parquet", id_column="audio.path")
    assert (corpus.ids, corpus.systems) == (["a.wav", "b.wav"], {"text": ["ག", "ང"]})


def test_a_null_in_parquet_is_a_missing_prediction(tmp_path):
    parquet.write_table(arrow.table(COLUMNS | {"prediction": ["ཀ", None]}), tmp_path / "t.parquet")
    with pytest.raises(InputError, match=r"missing the prediction for id '8' .*t\.parquet, row 2"):
        read_corpus(tmp_path / "t.parquet")


def test_a_workbook_as_people_lay_it_out(tmp_path):
    check(workbook(tmp_path / "t.xlsx", results=ROWS))
    rows = [["Results, December"], [], *([None, *row] for row in ROWS), [], [None, None, " "]]
    rows[3][1], rows[3][3] = 7.0, "ཀ_x000D_\nཁ"
    check(workbook(tmp_path / "t.xlsx", results=rows))
    check(workbook(tmp_path / "t.xlsx", notes=[["made", "today"]], results=ROWS))
    with pytest.raises(ValueError, match="the same columns on the sheets 'old' and 'results'"):
        check(workbook(tmp_path / "t.xlsx", old=ROWS, results=ROWS))


def test_an_error_in_a_cell_is_a_missing_prediction(tmp_path):
    path = workbook(tmp_path / "t.xlsx", results=[*ROWS, [9, "y", "ང", "#N/A"]])
    with pytest.raises(InputError, match=r"missing the prediction for id '9' .*t\.xlsx, row 4"):
        read_corpus(path)


@pytest.mark.parametrize(("extra", "library"), [("parquet", "pyarrow"), ("xlsx", "openpyxl")])
def test_a_broken_file_or_a_missing_library_is_named(tmp_path, monkeypatch, extra, library):
    path = tmp_path / f"t.{extra}"
    path.write_bytes(b"version https://git-lfs")
    with pytest.raises(InputError, match=rf"t\.{extra} is not a whole"):
        read_corpus(path)
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(ImportError, match=rf"needs {library}.*tibwer-core\[{extra}\]"):
        read_corpus(path)


@pytest.mark.parametrize("cause", ["a merged cell", "a formula that was never computed"])
def test_a_cell_that_shows_text_but_holds_none_is_missing(tmp_path, cause):
    book = openpyxl.load_workbook(path := workbook(tmp_path / "t.xlsx", results=ROWS))
    if "merged" in cause:
        book["results"].merge_cells("C2:C3")
    else:
        book["results"]["C3"] = "=C2"
    book.save(path)
    with pytest.raises(InputError, match=f"row 3 has no reference, having only {cause}"):
        read_corpus(path)


@pytest.mark.parametrize("far", ["XFD1048576", "merged"])
def test_a_far_cell_is_read_as_one_cell_or_refused_by_the_limit(tmp_path, far):
    book = openpyxl.load_workbook(path := workbook(tmp_path / "t.xlsx", results=ROWS))
    if far == "merged":
        book["results"].merged_cells.add("F1:XFD1048576")
    else:
        book["results"][far] = "note"
    book.save(path)
    with pytest.raises(InputError, match=r"limit of 10,000,000 cells|row 1048576 has no id"):
        read_corpus(path)


def test_binary_text_in_parquet_is_text_and_a_sound_is_not(tmp_path):
    binary = {key: [text.encode() for text in COLUMNS[key]] for key in ("text", "prediction")}
    table = arrow.table(COLUMNS | binary | {"output": [b"RIFF\xff\0"] * 2})
    parquet.write_table(table, tmp_path / "t.parquet")
    check(tmp_path / "t.parquet")


def test_a_folder_of_shards_is_one_table(tmp_path):
    shards = [tmp_path / f"test-0000{k}-of-00002.parquet" for k in range(2)]
    for k, shard in enumerate(shards):
        parquet.write_table(arrow.table(COLUMNS).slice(k, 1), shard)
    check(tmp_path)
    with pytest.raises(InputError, match="shards of one table; name their folder"):
        read_corpus(*shards)
    shards[0].rename(tmp_path / "train-00000-of-00001.parquet")
    with pytest.raises(InputError, match="holds the splits test and train"):
        read_corpus(tmp_path)
    (tmp_path / "train-00000-of-00001.parquet").unlink()
    with pytest.raises(InputError, match="only 1 of 2 shards"):
        read_corpus(tmp_path)


def test_shards_are_read_in_the_order_of_their_numbers(tmp_path):
    texts = ["ཀ" * (k + 1) for k in range(12)]
    for k, text in enumerate(texts):
        table = arrow.table({"reference": [text], "prediction": [text]})
        parquet.write_table(table, tmp_path / f"part.{k}.parquet")
    assert read_corpus(tmp_path).references == texts


@pytest.mark.parametrize("saved", ["parquet", "csv", "json", None])
def test_a_shuffled_index_is_never_paired_by_position(tmp_path, saved):
    table = pytest.importorskip("pandas").DataFrame({"text": ["ཀ", "ཁ", "ག"]})
    sides = [table.iloc[[2, 0, 1]], table]
    if saved:
        for k, side in enumerate(sides):
            sides[k] = tmp_path / f"{k}.{saved}"
            getattr(side, f"to_{saved}")(sides[k])
    with pytest.raises(InputError, match="differ in their index"):
        read_corpus(*sides)
    corpus = read_corpus(*sides, id_column="Unnamed: 0")
    assert list(corpus.systems.values()) == [corpus.references]


def test_two_series_in_different_orders_are_refused():
    texts = pytest.importorskip("pandas").Series(["ཀ", "ཁ", "ག"])
    shuffled = texts.iloc[[2, 0, 1]]
    assert Experiment(shuffled, shuffled).result().micro == 0
    for predictions in (shuffled, {"a": texts, "b": shuffled}):
        with pytest.raises(ValueError, match="index"):
            Experiment(predictions, texts)


TABLES = {
    "pandas": lambda library, columns: library.DataFrame(columns),
    "polars": lambda library, columns: library.DataFrame(columns),
    "pyarrow": lambda library, columns: library.table(columns),
    "datasets": lambda library, columns: library.Dataset.from_dict(columns),
}


@pytest.fixture(params=TABLES)
def table_of(request):
    library = pytest.importorskip(request.param)
    return lambda columns: TABLES[request.param](library, columns)


def test_a_table_in_memory_is_read_as_a_file_is(table_of):
    check(table_of(COLUMNS | {"audio": [{"bytes": b"RIFF", "path": "a.wav"}] * 2}))
    with pytest.raises(InputError, match="missing the prediction for id '8'"):
        read_corpus(table_of(COLUMNS | {"prediction": ["ཀ", None]}))


def test_tables_in_memory_pair_by_id_and_give_systems_and_labels(table_of):
    runs = table_of(
        {"id": [8, 7], "step_1": ["ག", "ཀ"], "step_2": ["ག", "ཀ་ཁ"], "loss": [0.5, 2.0]}
    )
    truth, labels = table_of(COLUMNS), table_of({"id": [8, 7], "dialect": ["Amdo", "Kham"]})
    experiment = Experiment.read(runs, truth, hyp_column="*", labels=labels)
    assert {n: r.counts.edits.tolist() for n, r in experiment.results().items()} == {
        "step_1": [1, 0],
        "step_2": [0, 0],
    }
    assert experiment.label("dialect") == ["Kham", "Amdo"]


def test_a_dataset_is_read_as_it_was_selected_and_only_one_split():
    datasets = pytest.importorskip("datasets")
    rows = datasets.Dataset.from_dict(COLUMNS)
    check(rows.select([1, 0]).sort("id"))
    for whole in (datasets.DatasetDict(test=rows), rows.to_iterable_dataset()):
        with pytest.raises(TypeError, match="pass one split"):
            read_corpus(whole)


def test_no_library_of_tables_is_imported_to_read_one():
    names = ", ".join(map(repr, TABLES))
    code = (
        f"import sys, tibwer; tibwer.Experiment; print([n for n in ({names}) if n in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
