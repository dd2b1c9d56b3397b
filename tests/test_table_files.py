"""Parquet and workbooks, written by the real libraries."""

import sys

import pytest

from tibwer import InputError, read_corpus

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
