"""Every format, and every way of saving it, gives the same texts."""

import csv
import gzip
import io
import json
import lzma
import os
import random
from itertools import product
from xml.sax.saxutils import escape, quoteattr

import pytest

from tibwer import ScoringWarning, read_corpus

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


def hocr(text):
    words = "\n".join(f"<span class='ocrx_word'>{escape(word)}</span>" for word in text.split(" "))
    return f"<html><div class='ocr_page'>\n<span class='ocr_line'>{words}</span></div></html>"


TESSERACT = (
    "level page_num block_num par_num line_num word_num left top width height conf text\n"
).replace(" ", "\t")


def tesseract(text):
    words = (f"5\t1\t1\t1\t1\t1\t0\t0\t9\t9\t90\t{word}\n" for word in text.split(" "))
    return TESSERACT + "1\t1\t0\t0\t0\t0\t0\t0\t9\t9\t-1\t\n" + "".join(words)


def document(value):
    return json.dumps(value, ensure_ascii=False, indent=1) + "\n"


FILES = {
    "json": lambda rows: document(dict(rows)),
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


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize(("name", "content"), [("p.hocr", hocr), ("p.tsv", tesseract)])
def test_however_a_page_of_tesseract_was_saved(write, name, content, saved):
    path = write(name, SAVED[saved](content(REFERENCES[1]).replace("\n", "\n\n") + "\n"))
    assert read_corpus(path, path).references == [REFERENCES[1]]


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


@pytest.mark.parametrize("format", [*FILES, *FOLDERS])
@pytest.mark.parametrize("side", [1, -1])
def test_any_format_pairs_by_id_on_either_side(write, format, side):
    left, right = (format, "jsonl")[::side]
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


def test_lines_settles_a_doubt_and_leaves_the_table_opposite_alone(write):
    files = write("p.txt", "1 ཀ\n2 ཁ\n"), write("r.csv", "text\n1 ཀ\n2 ག\n")
    with pytest.warns(ScoringWarning, match="r.csv has no ids"):
        read_corpus(*files)
    corpus = read_corpus(*files, input_format="lines")
    assert (corpus.references, corpus.caveats) == (["1 ཀ", "2 ག"], [])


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
        ("p.csv", b"PK\x03\x04\x14\x00", "workbook.*CSV"),
        ("p.txt", b"", "is empty"),
        ("p.csv", "\n\n", "is empty"),
        ("p.csv", "id,text\n", "no rows"),
        ("p.txt", "ཀ\nཁ\n", "r.txt has 1 .*p.txt has 2"),
        ("p.xml", "<PcGts><Page>", "broken XML.*line 1"),
        ("p.xml", "<html/>", "not PAGE-XML, ALTO or TEI"),
        ("p.csv", 'id,text\n1,ཀ\n2,"ཁ\n3,ག\n', "line 3 has a broken quotation"),
        ("p.csv", "id,text\n1,ཀ,ཁ\n", "line 2 has 3 cells"),
        ("p.csv", "ཀ\nཁ\n", "cannot tell which column.*add a header"),
        ("p.jsonl", '{"text": "ཀ"}\n{"text"\n', "line 2 is not a JSON Lines record"),
        ("p.json", '[{"text": "ཀ"},\n{"text"', "line 2 is broken JSON"),
        ("p.json", '[{"text": "ཀ"}, 3]', "item 2 is not an object"),
        ("p.json", '{"a": "ཀ", "a": "ཁ"}', "the key 'a' twice"),
        ("p.json", '{"a": ["ཀ"], "b": "ཁ"}', "key 'a'.*holds a list"),
        ("p.json", '{"audio_filepath": "a.wav", "duration": 1.5}', "cannot tell which column"),
        ("p.json", '{"id": [1], "text": ["ཀ", "ཁ"]}', "'id' has 1, 'text' has 2"),
        ("p.csv.gz", "id,text\n", "drop .gz from its name"),
        ("p.csv.xz", lzma.compress(b"id,text"), "unxz"),
        ("p.txt.gz", gzip.compress(b"abc" * 9, mtime=0)[:-9], "broken gzip"),
        ("p.csv", "id,text\n1,ཀ\n2,ཁ\0\n", "line 3 holds a NUL character; remove it"),
        ("p.hocr", "<div class='ocr_page'>\n<span class='ocr_line'>ཀ", "line 2: the file ends"),
        ("p.hocr", "ཀ", "is not hOCR"),
        ("p.tsv", TESSERACT + "5\t1\t1", "line 2 is not a whole row"),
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


RECORDS = [{"id": id, "text": text} for id, text in zip(IDS, REFERENCES, strict=True)]
BY_ID = {record["id"]: {"text": record["text"]} for record in RECORDS}


@pytest.mark.parametrize(
    "value",
    [
        RECORDS,
        {"version": 1, "data": RECORDS},
        {"id": IDS, "text": REFERENCES},
        {"id": dict(enumerate(IDS)), "text": dict(enumerate(REFERENCES))},
        BY_ID,
        {"model": "x", "reference": RECORDS},
        {"model": "x", "id": IDS, "text": REFERENCES},
        {"model": "x", "text": dict(zip(IDS, REFERENCES, strict=True))},
        {"utts": BY_ID},
    ],
    ids=range(9),
)
def test_the_shapes_of_a_json_document(write, value):
    predictions = save(write, "p", "csv", PREDICTIONS)
    for content in (document(value), json.dumps(value)):
        assert triples(read_corpus(predictions, write("r.json", content))) == EXPECTED


def test_an_index_of_pandas_does_not_outrank_a_column_of_ids(write):
    def by_index(*ids):
        return document({k: {"utt_id": str(ord(id)), "text": id} for k, id in enumerate(ids)})

    files = write("p.json", by_index("ཁ", "ཀ")), write("r.json", by_index("ཀ", "ཁ"))
    with pytest.raises(ValueError, match="id_column= one of: key, utt_id"):
        read_corpus(*files)
    assert read_corpus(*files, id_column="utt_id").systems == {"text": ["ཀ", "ཁ"]}


def test_an_array_of_texts_pairs_by_position(write):
    corpus = read_corpus(write("p.json", '["ཀ", ""]'), write("r.json", '["ཁ", "ག"]'))
    assert triples(corpus) == [(1, "ཀ", "ཁ"), (2, "", "ག")]


def test_gzip_of_a_file_or_of_pages(write):
    rows = list(zip(IDS, PREDICTIONS, strict=True))
    predictions = write("p.csv.gz", gzip.compress(FILES["csv"](rows).encode()))
    for id, text in zip(IDS, REFERENCES, strict=True):
        write(f"r/{id}.xml.gz", gzip.compress(alto(text).encode()))
    assert triples(read_corpus(predictions, "r")) == EXPECTED


def test_trn_has_comments_and_is_marked_up(write):
    path = write("r.trn", ";; made today (v2)\nཀ (ཁ) (a-1)\n")
    corpus = read_corpus(path, path)
    assert (corpus.ids, corpus.references, corpus.markup) == (["a-1"], ["ཀ་(ཁ)"], "sclite")


@pytest.mark.parametrize(
    "content", [page(region("r", "ཀ ཁ")), alto("ཀ ཁ"), hocr("ཀ ཁ"), tesseract("ཀ ཁ")]
)
def test_a_page_is_known_whatever_its_name(write, content):
    assert read_corpus(write("p", content), write("r.txt", content)).references == ["ཀ ཁ"]


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/fd")
def test_a_page_through_a_pipe(write):
    source, sink = os.pipe()
    with open(source, "rb"):
        with open(sink, "wb") as file:
            file.write(page(region("r", "ཀ", "ཁ")).encode())
        assert read_corpus(write("p.xml", alto("ག")), f"/dev/fd/{source}").references == ["ཀ\nཁ"]


def test_hocr_as_other_programs_write_it(write):
    content = """<!DOCTYPE html><title>x</title><meta charset=utf-8><div class=ocr_page>
    <p class=ocr_par><span class=ocr_header>ཀ  &amp;
    ཁ</span><span class=ocr_line><span class=ocrx_word>
      <span class=ocrx_cinfo>ག</span>
      <span class=ocrx_cinfo id=lstm_choices_1><span class=ocrx_cinfo>x</span></span>
      <span class=ocrx_cinfo>ི</span></span><span class=ocrx_word> </span><span
      class=ocrx_word><ins class=alt>ང</ins><del class=alt>x</del></span></span>
    <p class=ocr_par>ཅ<br>ཆ</div><p>x"""
    path = write("p.html", content)
    assert read_corpus(path, path).references == ["ཀ & ཁ\nགི ང\nཅ\nཆ"]


def read_page(write, content, **options):
    path = write("p.xml", content)
    return read_corpus(path, path, **options).references[0].split("\n")


def test_a_group_with_a_region_of_its_own_orders_what_that_region_holds(write):
    order = (
        '<OrderedGroupIndexed index="1" regionRef="both">'
        '<RegionRefIndexed index="0" regionRef="b"/>'
        '<RegionRefIndexed index="1" regionRef="a"/></OrderedGroupIndexed>'
        '<RegionRefIndexed index="0" regionRef="c"/>'
    )
    both = f'<TextRegion id="both">{region("a", "ག")}{region("b", "ཁ")}</TextRegion>'
    content = page(
        f"<ReadingOrder><OrderedGroup>{order}</OrderedGroup></ReadingOrder>", both, region("c", "ཀ")
    )
    assert read_page(write, content) == ["ཀ", "ཁ", "ག"]


def test_text_held_only_in_glyphs(write):
    words = "".join(
        f"<Word>{''.join(f'<Glyph>{equiv(each)}</Glyph>' for each in word)}</Word>"
        for word in ("ཀ་ཁ།", "ག")
    )
    content = page(f"<TextRegion><TextLine>{words}</TextLine></TextRegion>")
    assert read_page(write, content) == ["ཀ་ཁ། ག"]


def test_a_region_that_disagrees_with_its_lines_gets_a_warning(write):
    content = page(f'<TextRegion id="r"><TextLine>{equiv("ཀ")}</TextLine>{equiv("ཁ")}</TextRegion>')
    with pytest.warns(ScoringWarning, match=r"p\.xml: .*region 'r' and that of its lines disagree"):
        assert read_page(write, content) == ["ཀ"]


def blocks(*attributes, before=""):
    """Blocks with the ids a, b and c, which hold ཀ, ཁ and ག."""
    body = "".join(
        f'<TextBlock ID="{id}" {more}><TextLine ID="{id}1"><String CONTENT="{text}"/></TextLine>'
        "</TextBlock>"
        for id, text, more in zip("abc", "ཀཁག", attributes, strict=True)
    )
    return f"<alto>{before}<Layout>{body}</Layout></alto>"


ORDER = '<ElementRef REF="c"/><OrderedGroup><ElementRef REF="b1 gone"/></OrderedGroup>'


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (blocks("", 'IDNEXT="a"', 'IDNEXT="b"'), "གཁཀ"),
        (blocks('IDNEXT="c"', "", 'IDNEXT="gone"'), "ཀགཁ"),
        (blocks('IDNEXT="c"', 'IDNEXT="a"', 'IDNEXT="b"'), "ཀགཁ"),
        (blocks('IDNEXT="b"', "", "", before=f"<ReadingOrder>{ORDER}</ReadingOrder>"), "གཁཀ"),
    ],
    ids=["chain", "broken chain", "ring", "reading order"],
)
def test_the_order_of_alto(write, content, expected):
    assert read_page(write, content) == list(expected)


TYPED = page(
    region("a", "ཀ").replace("id=", 'type="heading" id='),
    region("b", "ཁ").replace("id=", 'type="marginalia" id='),
    region("c", "ག").replace("id=", 'custom="structure {type:Paragraph;}" id='),
    region("d", "ང"),
)
TAGS = '<Tags><OtherTag ID="h" LABEL="heading"/><OtherTag ID="p" LABEL="paragraph"/></Tags>'


@pytest.mark.parametrize("content", [TYPED, blocks('TAGREFS="h"', "", 'TAGREFS="p"', before=TAGS)])
def test_regions_keeps_some_types(write, content):
    assert read_page(write, content, regions="paragraph, heading,caption") == ["ཀ", "ག"]
    assert read_corpus("p.xml", "p.xml", regions=["heading"]).reading == ("regions:heading",)
    with pytest.raises(ValueError, match=r"'paragraf'; give regions= one of: heading"):
        read_page(write, content, regions="heading,paragraf")


def test_a_page_without_types_is_kept_whole(write):
    files = write("p.xml", alto("ཀ ཁ")), write("r.xml", TYPED)
    with pytest.warns(ScoringWarning, match=r"p\.xml has no types of region"):
        assert triples(read_corpus(*files, regions="heading")) == [("r.xml", "ཀ ཁ", "ཀ")]
    with pytest.raises(ValueError, match="regions= is for PAGE-XML or ALTO with types"):
        read_corpus("p.xml", "p.xml", regions="heading")


def test_blank_lines_between_the_blocks_of_a_page_are_not_text(write):
    write("pages/1.txt", "\nཀ\n\n \nཁ\n\n\f")
    assert read_corpus("pages", "pages").references == ["ཀ\nཁ"]


@pytest.mark.parametrize(
    "content",
    [
        "<?xml version='1.0'?>\n<book>ཀ</book>",
        "0:00:01.000,0:00:02.000\nཀ",
        "0:01\nཀ\n0:05\nཁ",
        "[00:12.50]ཀ",
        "0.500000\t1.250000\tཀ",
        "[Script Info]\nDialogue: ཀ",
        'File type = "ooTextFile"\ntext = "ཀ"',
    ],
)
def test_a_format_with_no_reader_is_refused(write, content):
    path = write("p.txt", content)
    with pytest.raises(ValueError, match=r"looks like .*, which is not read"):
        read_corpus(path, path)
    assert read_corpus(path, path, input_format="lines").caveats == []


@pytest.mark.parametrize("rows", ['1,ཀ,"ཁ\n2,ག,ང\n3,ཅ,ཆ"\n', '1,"ཀ,ཁ\n2,ག",ང\n3,ཅ,ཆ\n'])
def test_a_stray_quote_that_joins_rows_is_refused(write, rows):
    with pytest.raises(ValueError, match=r"t\.csv, line 2: a cell holds what look like"):
        read_corpus(write("t.csv", "id,ref,hyp\n" + rows))


def test_tibetan_lost_to_an_encoding(write):
    content = "ref,hyp\nབཀྲ་ཤིས། 2,བདེ་ལེགས\n"
    with pytest.raises(ValueError, match=r"t\.csv: .* became \?, as when a spreadsheet saves ANSI"):
        read_corpus(write("t.csv", content.encode("cp1252", "replace")))
    for misread in ("latin-1", "mac-roman"):
        with pytest.raises(ValueError, match="UTF-8 that was read in another encoding"):
            read_corpus(write("t.csv", content.encode().decode(misread)))
    with pytest.raises(ValueError, match=r"predictions are Tibetan that became \?"):
        read_corpus(write("t.csv", "ref,hyp\nཀ་ཁ,???\nག,?\n"))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("ཀ,0.25\nཁ,1\n", "the predictions are numbers"),
        ("&#3904;,&#3904;\n", "the references are escapes"),
        ("<U+0F40>,<U+0F40>\n", "the references are escapes"),
        ("ཀ,ཀ\n?????????,?????????\n", "the references are Tibetan that became"),
        ("ཀ,['ཀ']\n", "hyp: the predictions are printed lists"),
        ("བཀྲ་ཤིས,ཀ\nnan,ཁ\n", "t.csv, line 3 has no reference, having only 'nan'"),
        ("ཀ,བཀྲ་ཤིས\nཁ,#N/A\n", "missing the prediction for t.csv, line 3, having only '#N/A'"),
    ],
)
def test_what_is_no_transcript_is_refused(write, rows, message):
    with pytest.raises(ValueError, match=message):
        read_corpus(write("t.csv", "ref,hyp\n" + rows))


@pytest.mark.parametrize("rows", ["ཀ,\nཁ,\n", "ཀ,ཀ\n???,ཁ\n", "nan,nan\nka,kha\n"])
def test_empty_outputs_unclear_speech_and_wylie_get_no_warning(write, rows):
    assert read_corpus(write("t.csv", "ref,hyp\n" + rows)).caveats == []


@pytest.mark.parametrize(
    ("name", "content"), [("t.txt", "Text\nབཀྲ་ཤིས\n"), ("t.kaldi", "utt uni\na1 བཀྲ་ཤིས\n")]
)
def test_a_header_above_a_format_that_has_none(write, name, content):
    assert read_corpus(write(name, content), name).references == ["བཀྲ་ཤིས"]


@pytest.mark.parametrize(("last", "rows"), [("Total,3.5,,", 2), ("total,1,ག,ག", 3)])
def test_a_row_of_totals_is_no_sentence(write, last, rows):
    table = write("t.csv", f"id,seconds,reference,prediction\na,1,ཀ,ཀ\nb,2.5,ཁ,ག\n{last}")
    assert len(read_corpus(table).ids) == rows


def test_only_the_text_column_of_tesseracts_table_is_text(write):
    header = "level page_num block_num par_num line_num word_num left top width height conf text"
    table = f"{header} remarks\n5 1 1 1 1 1 0 0 9 9 90 ཀ checked".replace(" ", "\t")
    assert read_corpus(write("p.tsv", table), "p.tsv").references == ["ཀ"]
    with pytest.raises(ValueError, match="line 1 is not a whole row"):
        read_corpus(write("p.tsv", table.replace("\ttext", "")), "p.tsv")
