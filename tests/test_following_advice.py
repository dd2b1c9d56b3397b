"""Files give the right number as they are, or with each flag that a message suggests."""

import io
import json
import re
import sys

import pytest

from tibwer.cli import main

# Two sentences, with one wrong syllable of four.
P, R = "ཀ་ཁ\nག་ཅ\n", "ཀ་ཁ\nག་ང\n"
TABLE = "id,reference,prediction\na1,ཀ་ཁ,ཀ་ཁ\na2,ག་ང,ག་ཅ\n"
PAGE = "<alto><TextLine><String CONTENT='ཀ་ཁ་ག་ཅ'/></TextLine></alto>"
VOLUME = [letter + vowel for vowel in "ིེོུ" for letter in "ཀཁགངཅཆཇཉཏཐདནཔཕབམཙཚཛཝ"]
READ = ["ཨ" if 10 <= k % 40 < 20 else syllable for k, syllable in enumerate(VOLUME)]


def each(shape, text, header=""):
    lines = (shape.format(id=f"a{k}", text=line) for k, line in enumerate(text.split(), 1))
    return header + "\n".join(lines) + "\n"


def both(shape, header="", name="{}.txt"):
    return {name.format("p"): each(shape, P, header), name.format("r"): each(shape, R, header)}


def records(text):
    return json.dumps([{"id": k, "text": line} for k, line in enumerate(text.split())], indent=1)


CSV = both("{id},{text}", "id,text\n", "{}.csv")
KALDI = both("{id} {text}")

# The files, the arguments, and each flag that is advised in turn.
CASES = {
    "kaldi": (KALDI, "p.txt r.txt", []),
    "kaldi of another length": (
        KALDI | {"p.txt": KALDI["p.txt"] + "a3 ཆ\n"},
        "p.txt r.txt",
        [],
    ),
    "kaldi with accents": (
        {name: text.replace("a1", "één") for name, text in KALDI.items()},
        "p.txt r.txt",
        ["--input-format kaldi"],
    ),
    "trn": (both("{text} ({id})"), "p.txt r.txt", []),
    "tsv": (both("{id}\t{text}", "id\ttext\n"), "p.txt r.txt", []),
    "tsv with other names": (
        both("{id}\t{text}", "utt\tuni\n"),
        "p.txt r.txt",
        ["--ref-column uni", "--hyp-column uni"],
    ),
    "csv": (both("{id},{text}", "id,text\n"), "p.txt r.txt", []),
    "jsonl": (both('{{"id": "{id}", "text": "{text}"}}'), "p.txt r.txt", []),
    "json as text": ({"p.txt": records(P), "r.txt": R}, "p.txt r.txt", []),
    "ids on one side": (
        {"p.txt": KALDI["p.txt"], "r.txt": R},
        "p.txt r.txt",
        [],
    ),
    "pages against an e-text": (
        {"p/1a.txt": "ཀ་ཁ", "p/1b.txt": "ག་ཅ", "r.txt": "[1a]\n[1a.1]ཀ་ཁ\n[1b]\n[1b.1]ག་ང"},
        "p r.txt",
        [],
    ),
    "pages against a volume": (
        {
            "p/1.txt": "་".join(READ[:40]),
            "p/2.txt": "་".join(READ[40:]),
            "r.txt": "\n".join(VOLUME),
        },
        "p r.txt",
        ["--locate"],
    ),
    "json as lines": (
        {"p.jsonl": records(P), "r.jsonl": records(R)},
        "p.jsonl r.jsonl",
        ["--input-format json"],
    ),
    "plain under kaldi's name": (
        {"p/text": P, "r.txt": R},
        "p/text r.txt",
        ["--input-format lines"],
    ),
    "table on stdin": ({"-": TABLE}, "-", []),
    "named columns": ({"t.txt": TABLE}, "t.txt --hyp-column prediction", []),
    "other line breaks": ({"p.txt": "ཀ་ཁ་ག་ཅ", "r.txt": R}, "p.txt r.txt", ["--whole"]),
    "page against lines": ({"p.xml": PAGE, "r.txt": R}, "p.xml r.txt", ["--whole"]),
    "lines against a page": ({"p.txt": R, "r.xml": PAGE}, "p.txt r.xml", ["--whole"]),
    "unicode text": (
        {"t.txt": TABLE.replace(",", "\t").replace("\n", "\r\n").encode("utf-16")},
        "t.txt",
        ["--encoding utf-16"],
    ),
    "utf-16 references": (
        {"p.txt": P, "r.txt": R.encode("utf-16")},
        "p.txt r.txt",
        ["--ref-encoding utf-16"],
    ),
    "utf-16 predictions": (
        {"p.txt": P.encode("utf-16"), "r.txt": R},
        "p.txt r.txt",
        ["--encoding utf-16", "--ref-encoding utf-8"],
    ),
    "utf-16 with no mark": (
        {"p.txt": P.encode("utf-16-le"), "r.txt": R.encode("utf-16-le")},
        "p.txt r.txt",
        ["--encoding utf-16-le"],
    ),
    "missing": (
        {"p.csv": CSV["p.csv"], "r.csv": CSV["r.csv"] + "a3,ཆ\n"},
        "p.csv r.csv",
        ["--missing skip"],
    ),
    "columns": (
        {"t.csv": TABLE.replace("reference,prediction", "uni,model")},
        "t.csv",
        ["--ref-column uni", "--hyp-column model"],
    ),
    "ids": (
        {"p.csv": "clip,text\nb,ག་ཅ\na,ཀ་ཁ\n", "r.csv": "clip,text\na,ཀ་ཁ\nb,ག་ང\n"},
        "p.csv r.csv",
        ["--id-column clip"],
    ),
    "two formats": (
        {"p/1.txt": "ཀ་ཁ་ག་ཅ", "p/1.xml": PAGE, "r/1.txt": "ཀ་ཁ་ག་ང"},
        "p r",
        [],
    ),
    "pages among recordings": (
        {
            "p/notes.txt": "ཆ",
            "p/1.srt": "1\n00:00:00,000 --> 00:00:01,000\nཀ་ཁ་ག་ཅ\n",
            "r/1.txt": "ཀ་ཁ་ག་ང",
        },
        "p r",
        ["--input-format srt"],
    ),
    "wylie": ({"p.txt": "ka kha\nga ca\n", "r.txt": R}, "p.txt r.txt", []),
    "words for ids": (
        {"p.txt": "b ག་ཅ\na ཀ་ཁ\n", "r.txt": "a ཀ་ཁ\nb ག་ང\n"},
        "p.txt r.txt",
        ["--input-format kaldi"],
    ),
    "alternatives": ({"p.txt": P, "r.txt": "ཀ { ཁ / ཆ }\nག་ང"}, "p.txt r.txt", ["--markup sclite"]),
    "nan": ({"t.csv": TABLE + "a3,nan,ཆ\n"}, "t.csv", ["--missing skip"]),
    "a title": (
        {"p.txt": "whisper\nཀ\nཀ་ཁ\n", "r.txt": "gold_v2\nཀ\nཀ་ཁ\n"},
        "p.txt r.txt",
        ["--input-format lines"],
    ),
    "decomposed": (
        {"p.txt": "\u0f43་ཁ\nག་ཅ", "r.txt": "\u0f42\u0fb7་ཁ\nག་ང"},
        "p.txt r.txt",
        ["--normalize"],
    ),
    "spaces for tseks": (
        {"p.txt": "ཀཁ གང\nཀཁ ཅ\n" * 10, "r.txt": "ཀཁ་གང\nཏ་ཅ\n" * 10},
        "p.txt r.txt --metric cer",
        ["--preset speech"],
    ),
    "no-break space": (
        {"p.txt": "ཀ\u00a0ཁ\nཅ", "r.txt": "ཀ ཁ\nང"},
        "p.txt r.txt --metric cer",
        ["--preset speech"],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_following_the_advice(case, tmp_path, monkeypatch, capsys):
    files, line, advice = CASES[case]
    if case == "wylie":
        pytest.importorskip("pyewts")
    monkeypatch.chdir(tmp_path)
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def run():
        piped = io.BytesIO(files.get("-", "").encode())
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(piped))
        return main([*line.split(), "--json"]), *capsys.readouterr()

    for flag in advice:
        name, _, value = flag.partition(" ")
        assert re.search(rf"{name}\b( one of:.*)? ?{value}\b", run()[2])
        line += f" {flag}"
    status, out, err = run()
    assert (status, json.loads(out)["micro"]) == (0, 0.25)
    assert not re.search(r" --\w", err)  # nothing is left to advise
