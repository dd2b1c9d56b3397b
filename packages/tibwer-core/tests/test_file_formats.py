"""Every format, and every way of saving it, gives the same texts."""

import csv
import io
import json
import random
from itertools import product
from xml.sax.saxutils import escape, quoteattr

import pytest

from tibwer import read_corpus

IDS = ["0002", "2", "a/1", "x.y"]
REFERENCES = ["ཀ་ཁ། ག", 'ང་, "ཅ"; <ཆ>', "ཇ་(ཉ)\u2028ཏ", "ཐ་ད"]
PREDICTIONS = ["ཀ་ག ", "ང་,", "ཇ་\u0085ཉ", ""]


def table(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return text.getvalue()


def page(*regions):
    return f'<PcGts xmlns="urn:page"><Page>{"".join(regions)}</Page></PcGts>'


def equiv(text, attributes=""):
    return f"<TextEquiv {attributes}><Unicode>{escape(text)}</Unicode></TextEquiv>"


def region(id, *lines):
    body = "".join(f"<TextLine>{equiv(line)}</TextLine>" for line in lines)
    return f'<TextRegion id="{id}">{body}{equiv(chr(10).join(lines))}</TextRegion>'


def alto(text):
    words = "<SP/>".join(f"<String CONTENT={quoteattr(word)}/>" for word in text.split(" "))
    return f'<alto xmlns="urn:alto"><TextBlock><TextLine>{words}</TextLine></TextBlock></alto>'


FILES = {
    "csv": lambda rows: table([("id", "text"), *rows]),
    "tsv": lambda rows: table([("id", "text"), *rows], "\t"),
    "jsonl": lambda rows: "".join(
        json.dumps({"id": id, "text": text}, ensure_ascii=False) + "\n" for id, text in rows
    ),
    "kaldi": lambda rows: "".join(f"{id} {text}\n" for id, text in rows),
    "trn": lambda rows: "".join(f"{text} ({id})\n" for id, text in rows),
}
FOLDERS = {
    "txt": ("txt", lambda text: text + "\n"),
    "page": ("xml", lambda text: page(region("r", text))),
    "alto": ("xml", alto),
}
SAVED = {
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "no final newline": lambda text: text[:-1],
    "blank lines after": lambda text: text + "\n \n",
}


def save(write, name, format, texts):
    rows = list(zip(IDS, texts, strict=True))
    random.Random(name + format).shuffle(rows)
    if format in FILES:
        return write(f"{name}.{format}", FILES[format](rows))
    extension, content = FOLDERS[format]
    for id, text in rows:
        write(f"{name}/{id}.{extension}", content(text))
    return name


def triples(corpus):
    (system,) = corpus.systems.values()
    return sorted(zip(corpus.ids, system, corpus.references, strict=True))


EXPECTED = list(zip(IDS, PREDICTIONS, REFERENCES, strict=True))


@pytest.mark.parametrize(("left", "right"), list(product([*FILES, *FOLDERS], repeat=2)))
def test_any_two_formats_pair_by_id(write, left, right):
    corpus = read_corpus(save(write, "p", left, PREDICTIONS), save(write, "r", right, REFERENCES))
    assert (triples(corpus), corpus.caveats) == (EXPECTED, [])


@pytest.mark.parametrize(("format", "saved"), list(product(FILES, SAVED)))
def test_however_a_keyed_file_was_saved(write, format, saved):
    content = SAVED[saved](FILES[format](list(zip(IDS, REFERENCES, strict=True))))
    corpus = read_corpus(save(write, "p", "csv", PREDICTIONS), write(f"r.{format}", content))
    assert triples(corpus) == EXPECTED


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("both", [False, True])
def test_however_a_line_file_was_saved(write, saved, both):
    lines = ["ཀ\u2028ཁ\fག ", "", "ང"]
    clean = "\n".join(lines) + "\n"
    other = SAVED[saved](clean)
    corpus = read_corpus(write("p.txt", other), write("r.txt", other if both else clean))
    assert corpus.systems["p.txt"] == corpus.references == lines


def test_a_last_blank_line_with_a_partner_is_a_sentence(write):
    corpus = read_corpus(write("p.txt", "ཀ\n\n\n\n"), write("r.txt", "ཀ\nཁ\n"))
    assert (corpus.systems["p.txt"], list(corpus.ids)) == (["ཀ", ""], [1, 2])


HEADER = ("id", "reference", "prediction")
ROWS = [("1", "ཀ,ཁ", "ཀ;\n\nཁ"), ("02", "ག", "ང" * 200_000)]


@pytest.mark.parametrize(
    "content",
    [
        table([HEADER, *ROWS], ";"),
        table([HEADER, *ROWS], "\t"),
        table([HEADER, *ROWS]).replace("\n", "\r\n"),
        table([(" ID", "Reference ", " PREDICTION "), *ROWS]),
        "Results, December; final\n\n" + table([HEADER, *ROWS]),
        "Results;;\n;;\n" + table([HEADER, *ROWS], ";"),
        "sep=;\n" + table([HEADER, *ROWS], ";"),
        table([HEADER, (), ROWS[0], ("", "", ""), ROWS[1], ("", " ", "")]),
        table([("", *HEADER, ""), *((k, *row, "") for k, row in enumerate(ROWS))]),
        table([HEADER, ROWS[0], HEADER, ROWS[1]]),
    ],
    ids=range(10),
)
def test_however_a_table_was_saved(write, content):
    assert triples(read_corpus(write("t.csv", content))) == [(i, p, r) for i, r, p in ROWS[::-1]]


def test_a_space_after_every_delimiter_is_no_part_of_the_text(write):
    corpus = read_corpus(write("t.csv", 'id, ref, hyp\n1, "ཀ, ཁ", ག\n'))
    assert triples(corpus) == [("1", "ག", "ཀ, ཁ")]
    assert read_corpus(write("t.csv", "id,ref,hyp\n1, ཀ, ག\n")).references == [" ཀ"]


def test_a_nemo_manifest_needs_no_options(write):
    records = [
        {"audio_filepath": "a.wav", "offset": offset, "text": "ཀ", "pred_text": "ཁ", "more": [1]}
        for offset in (0, 1.5)
    ]
    corpus = read_corpus(write("m.json", "\n".join(map(json.dumps, records))))
    assert triples(corpus) == [("a.wav/0", "ཁ", "ཀ"), ("a.wav/1.5", "ཁ", "ཀ")]


def test_the_override_goes_to_the_file_whose_name_says_nothing(write):
    references = write("r.csv", "id,text\nu1,ཀ\n")
    corpus = read_corpus(write("p.txt", "u1 ཁ\n"), references, input_format="kaldi")
    assert triples(corpus) == [("u1", "ཁ", "ཀ")]
    assert triples(read_corpus(write("exp/text", "u1 ཁ\n"), references)) == [("u1", "ཁ", "ཀ")]
    assert read_corpus(references, references, input_format="lines").references[0] == "id,text"


def test_another_encoding(write):
    path = write("t.csv", "reference,prediction\nཀ,ཁ\n".encode("utf-16"))
    assert read_corpus(path, encoding="utf-16").references == ["ཀ"]


def test_a_page_follows_its_reading_order_and_first_reading(write):
    order = (
        '<RegionRefIndexed index="10" regionRef="a"/><RegionRefIndexed index="9" regionRef="b"/>'
    )
    readings = equiv("x", 'index="2"') + equiv("ཁ", 'index="1"')
    lines = (
        f'<TextLine custom="readingOrder {{index:1;}}">{readings}<Word>{equiv("x")}</Word>'
        '</TextLine><TextLine custom="readingOrder {index:0;}">'
        f"<Word>{equiv('ཀ')}</Word></TextLine>"
    )
    path = write(
        "p.xml",
        page(
            f"<ReadingOrder><OrderedGroup>{order}</OrderedGroup></ReadingOrder>",
            f'<TextRegion id="unlisted">{equiv("ཅ")}</TextRegion>',
            f'<TextRegion id="a">{region("inner", "ག", "ང")}{equiv("x")}</TextRegion>',
            f'<TextRegion id="b">{lines}</TextRegion>',
        ),
    )
    assert read_corpus(path, path).references == ["ཀ\nཁ\nག\nང\nཅ"]


def test_real_pages_have_each_line_once(data):
    folder = data / "ocr" / "pagexml"
    corpus = read_corpus(folder, folder)
    assert len(corpus.ids) == 3
    for id, text in zip(corpus.ids, corpus.references, strict=True):
        # The last reading in these files is the region's: all its lines, in order.
        source = (folder / f"{id}.xml").read_text(encoding="utf-8")
        assert text == source.rpartition("<Unicode>")[2].partition("</Unicode>")[0].strip("\n")


def test_a_folder_ignores_what_is_not_a_page(write):
    for name, content in [("1.TXT", "ཀ"), ("._1.txt", b"\0"), ("1.png", "x"), ("m.xml", "<mets/>")]:
        write(f"pages/{name}", content)
    assert read_corpus("pages", "pages").ids == ["1"]


def test_whole_files_do_not_differ_by_their_line_breaks(write):
    corpus = read_corpus(
        write("p.txt", "ཀ་\nཁ་ག\nང།\n"), write("r.txt", "ཀ་ཁ་\n\nག ང།"), whole=True
    )
    assert corpus.systems["p.txt"] == corpus.references == ["ཀ་ཁ་ག ང།"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("p.txt", "ཀ\n".encode("utf-16"), "UTF-16; pass encoding="),
        ("p.txt", "ཀ\n".encode("utf-16-le"), "NUL bytes, as UTF-16"),
        ("p.txt", b"a\nb\xe9\n", "not utf-8.*line 2.*encoding="),
        ("p.xlsx", b"PK\x03\x04\x14\x00", "workbook.*CSV"),
        ("p.txt", b"", "is empty"),
        ("p.csv", "\n\n", "is empty"),
        ("p.csv", "id,text\n", "no rows"),
        ("p.txt", "ཀ\nཁ\n", "r.txt has 1 .*p.txt has 2"),
        ("p.xml", "<PcGts><Page>", "broken XML.*line 1"),
        ("p.xml", "<html/>", "not PAGE-XML or ALTO"),
        ("p.csv", 'id,text\n1,ཀ\n2,"ཁ\n3,ག\n', "line 3 has a broken quotation"),
        ("p.csv", "id,text\n1,ཀ,ཁ\n", "line 2 has 3 cells"),
        ("p.csv", "ཀ\nཁ\n", "cannot tell which column.*add a header"),
        ("p.jsonl", '{"text": "ཀ"}\n{"text"\n', "line 2 is not a JSON Lines record"),
        ("p.json", '[{"text": "ཀ"}]', "line 1 .*not an object"),
        ("p.jsonl", '{"text": ["ཀ"]}', "line 1: 'text' holds a list"),
        ("p.trn", "ཀ (1)\nཁ\n", r"line 2 .*text \(id\)"),
    ],
)
def test_an_unreadable_file_is_named_with_the_cause(write, name, content, message):
    with pytest.raises(ValueError, match=message) as caught:
        read_corpus(write(name, content), write("r.txt", "ཀ\n"))
    assert name in str(caught.value)


def test_joined_files_have_a_byte_order_mark_each(write):
    path = write("p.txt", "\ufeffཀ\n\ufeffཁ\n")
    assert read_corpus(path, path).references == ["ཀ", "ཁ"]
    assert read_corpus(write("t.csv", "\ufeffref,hyp\nཀ,ཁ\n" * 2)).references == ["ཀ", "ཀ"]


@pytest.mark.parametrize("texts", [['"ཀ', "ཁ", 'ག"'], ['"ཀ" ཟེར', '"ཁ"', ""]])
def test_quotation_marks_in_a_tsv_that_quotes_nothing_are_text(write, texts):
    rows = [("ref", "hyp"), *(("ང", text) for text in texts)]
    for content in ("\n".join(map("\t".join, rows)), table(rows, "\t")):
        assert read_corpus(write("t.tsv", content)).systems == {"hyp": texts}


@pytest.mark.parametrize("empty", ["", '""'])
def test_a_blank_line_in_a_table_of_one_column_is_a_sentence(write, empty):
    corpus = read_corpus(write("p.csv", f"text\nཀ\n{empty}\nག\n\n"), write("r.txt", "ཀ\nཁ\nག\n"))
    assert corpus.systems == {"text": ["ཀ", "", "ག"]}
