"""Fuzz one target: python fuzz/targets.py TARGET [libFuzzer options]. See `nox -s fuzz`.

Each target compares with an independent answer, so a wrong result is a finding, as a crash is.
"""

import os
import random
import re
import sys
import tempfile
import warnings
from pathlib import Path

import atheris
import numpy as np
from batches import aligner
from rapidfuzz.distance import Levenshtein

with atheris.instrument_imports(include=["tibwer.read"]):
    import tibwer
    from tibwer.read.formats import FORMATS
from tibwer.alignment.kernels._compiled import PATHS, CompiledAligner
from tibwer.alignment.oracle import table_edits
from tibwer.text._split import decode_lines
from tibwer.text.segmenters import code_points

PACK = Path(__file__).resolve().parent.parent / "packages/tibwer-segment/tests/fixtures/pack"
SCRATCH = tempfile.TemporaryDirectory()
os.environ["TIBWER_CACHE"] = SCRATCH.name

ODD = "་་་༌།༄༔ཿ༡ༀ  \n\r\0\u00a0\u200b\ufeff\u0f43\u0f6d\u3000a7字\U0001f600\ud800"
SYLLABLES = re.compile(rf"[^\s{tibwer.SYLLABLE_DELIMITERS}]+").findall


def spell(data, pieces):
    return "".join(pieces[byte % len(pieces)] for byte in data)


def grow(recipe, rng):
    """Two related texts. Each byte adds a stretch: shared, one-sided, or different."""
    sides = [[], []]
    for byte in recipe:
        length = [1, 2, 5, 31, 64, 200, 513, 2100][byte % 8]
        letters = ["a", "ab", "abcཀ", "abcdefghij\U0010ffff"][byte >> 3 & 3]
        stretches = [rng.choices(letters, k=length) for _ in range(2)]
        for side, pick in zip(
            sides, [(0, 0), (0, None), (None, 0), (0, 1)][byte >> 6], strict=True
        ):
            side += [] if pick is None else stretches[pick]
    return ["".join(side) for side in sides]


def long_pairs(data):
    """Too long for the plain table: the paths must agree, and find rapidfuzz's distance."""
    rng, deletion_first = random.Random(data[:1]), len(data) % 2 == 0
    pairs = [grow(recipe, rng) for recipe in data[1:40].split(b"\x20")]
    units = code_points([hyp for _, hyp in pairs] + [ref for ref, _ in pairs])
    counts, edits = CompiledAligner(deletion_first, "off").trace(units.ids, units.offsets)
    for path in PATHS:
        other = CompiledAligner(deletion_first, path)
        assert other.count(units.ids, units.offsets).tolist() == counts.tolist()
        assert other.trace(units.ids, units.offsets)[1].tolist() == edits.tolist()
    assert counts[:, :3].sum(axis=1).tolist() == [Levenshtein.distance(*pair) for pair in pairs]
    if sum(len(ref) * len(hyp) for ref, hyp in pairs) < 20_000:
        plain = [list(edit) for pair in pairs for edit in table_edits(*pair, deletion_first)]
        assert edits.tolist() == plain


def tokens_of(segmenter, texts):
    """The tokens that the ids stand for, once ids and tokens are seen to match one to one."""
    units = segmenter.encode(texts)
    tokens = list(map(units.decode, units.ids.tolist()))
    assert len(set(tokens)) == len(set(units.ids.tolist()))
    return tokens


def syllabifier(data):
    texts = [spell(part, [*ODD, *"ཀཁགྱིུ" * 5]) for part in data.split(b"\0")]
    texts.append(data[: len(data) // 2 * 2].decode("utf-16-le", "surrogatepass"))
    for metric, rule in [("ser", SYLLABLES), ("whitespace", str.split)]:
        expected = [token for text in texts for token in rule(text)]
        assert tokens_of(tibwer.make_segmenter(metric), texts) == expected
    lines = [text.replace("\n", "").encode(errors="replace") + b"\n" for text in texts]
    expected = code_points([line.decode()[:-1] for line in lines])
    assert all(map(np.array_equal, decode_lines(b"".join(lines)), expected))
    decode_lines(data)  # a file that changed after it was checked must not crash it
    assert "".join(tokens_of(tibwer.make_segmenter("stack"), texts)) == "".join(texts)


def words(data):
    entries = (PACK / "dictionary/words/words.tsv").read_text("utf-8")
    pieces = [*ODD, "འི", "ར", "ས", "པ་", "བོ", *re.findall("[ཀ-ྼ]+་?", entries)]
    texts = [spell(part, pieces) for part in data[:60].split(b"\0")]
    matcher = tibwer.BotokSegmenter(dictionary=PACK)
    expected = tibwer.BotokSegmenter(dictionary=PACK, engine="botok").segment_many(texts)
    assert tokens_of(matcher, texts) == [token for each in expected for token in each.tokens]
    strict = tibwer.wer(texts, texts[::-1], strict=True, dictionary=PACK).counts.edits
    assert (strict == 0).tolist() == (tibwer.ser(texts, texts[::-1]).counts.edits == 0).tolist()


SYNTAX = [
    *',,;\t""\n\n\r{}[]:() 12ཀ་\\\ufeff',
    *["id", "text", "ref", "hyp", "id,text\n", '{"id":1,"text":"ཀ"}\n', "null", "offset"],
    *(f"<{end}{tag}>" for tag in ("PcGts", "alto", "ReadingOrder", "Unicode") for end in ("", "/")),
    *(f"<{tag} id='r' index='1'>" for tag in ("TextRegion", "TextLine", "TextEquiv", "Word")),
    *(f"</{tag}>" for tag in ("TextRegion", "TextLine", "TextEquiv", "Word")),
    *["<G regionRef='r' index='x'/>", "<String CONTENT='ཀ'/>", "<SP/>"],
    *["00:00:01,000 --> 00:00:02,500\n", "WEBVTT\n\n", "<v A>", "f A 0.5 1.0 ", "f A s 0 2 "],
    *['{"segments":[', '{"start":0,"end":1,"text":"ཀ"}', "<span class='ocr_line'>", "</span>"],
]
EXTENSIONS = [".txt", *(name for each in FORMATS for name in each.extensions[:1])]


def files(data):
    if len(data) < 3:
        return
    paths = []
    for side, (choice, part) in enumerate(zip(data, data[3:].split(b"\xff", 1), strict=False)):
        paths.append(Path(SCRATCH.name, f"{side}{EXTENSIONS[choice % len(EXTENSIONS)]}"))
        paths[-1].write_bytes(part if choice > 200 else spell(part, SYNTAX).encode())
    options = [{}, {"missing": "skip"}, {"missing": "empty"}, {"whole": True}, {"hyp_column": "*"}]
    try:
        corpus = tibwer.read_corpus(*paths, **options[data[2] % len(options)])
    except ValueError as error:
        # A refusal is ours only if it names a file.
        if SCRATCH.name in str(error):
            return
        raise
    for texts in corpus.systems.values():
        assert tibwer.ser(texts, corpus.references)["num_sentences"] == len(corpus.ids)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    targets = {
        target.__name__: target for target in (aligner, long_pairs, syllabifier, words, files)
    }
    atheris.Setup([sys.argv[0], *sys.argv[2:]], targets[sys.argv[1]])
    atheris.Fuzz()
