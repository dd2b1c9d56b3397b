"""Finding pages in the e-text of a volume."""

import json
import os
import random
import re
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
import pytest

import tibwer
from tibwer import Experiment, InputError, ScoringWarning, locate
from tibwer.alignment.kernels._sellers import distances_by_end

SYLLABLES = [a + b + c for a in "ཀཁགངཅཆཇཉཏཐདནཔཕབམ" for b in ("", "ི", "ུ", "ོ") for c in "གནསལ"]


def book(seed, pages=8):
    rng = random.Random(seed)
    lines = ["་".join(rng.choices(SYLLABLES, k=20)) + "་\n" for _ in range(6 * pages)]
    return ["".join(lines[k : k + 6]) for k in range(0, len(lines), 6)]


def misread(text, rate=0.1):
    rng = random.Random(text)
    return "".join(c if rng.random() > rate else rng.choice(["", "ཡ", c + "ར"]) for c in text)


def spans_of(pages):
    return list(pairwise(accumulate(map(len, pages), initial=0)))


PAGES = book(0)
VOLUME, SPANS = "".join(PAGES), spans_of(PAGES)


@pytest.mark.parametrize("m", [0, 1, 5, 63, 64, 65, 129])
@pytest.mark.parametrize("n", [0, 3, 150])
def test_the_search_kernel_is_the_plain_table(m, n):
    rng = random.Random(m)
    pattern, text = rng.choices(range(3), k=m), rng.choices(range(5), k=n)
    row = [0] * (n + 1)
    for i, unit in enumerate(pattern, 1):
        above, row = row, [i]
        for j, other in enumerate(text):
            row.append(min(above[j] + (unit != other), above[j + 1] + 1, row[j] + 1))
    assert distances_by_end(np.array(pattern, np.uint32), np.array(text, np.uint32)).tolist() == row


def test_misread_pages_get_their_own_lines_in_any_order():
    for order in (range(8), [5, 0, 7, 2, 1, 6, 3, 4], [0, 1, 3, 6, 7], [2, 2, 3]):
        assert locate([misread(PAGES[k]) for k in order], VOLUME) == [SPANS[k] for k in order]


def test_a_poor_page_out_of_order_is_found_only_in_a_free_place_beside_another():
    poor = misread(PAGES[3][:120], 0.2)  # too short for its alignment to be trusted alone
    assert locate([PAGES[0], poor, PAGES[7]], VOLUME)[1] is None
    assert locate([PAGES[2], PAGES[4], PAGES[0], poor, PAGES[7]], VOLUME)[3] == SPANS[3]
    assert locate([PAGES[2], PAGES[3], PAGES[0], poor, PAGES[7]], VOLUME)[3] is None


def test_faultless_pages_are_found_exactly_wherever_they_were_cut():
    flat = VOLUME.replace("\n", "")
    pages = [flat[k : k + 333] for k in range(0, len(flat), 333)]
    assert locate(pages, flat) == spans_of(pages)
    assert locate(["ཀ་ཁ་ག་", "ང་ཅ་ཆ"], "ཀ་ཁ་ག་ང་ཅ་ཆ") == [(0, 6), (6, 11)]


def test_a_dropped_line_stays_in_its_pages_stretch():
    pages = [page.splitlines(keepends=True) for page in PAGES]
    del pages[0][0], pages[2][-1], pages[5][0], pages[7][-1]
    assert locate(map("".join, pages), VOLUME) == SPANS


def test_a_title_that_is_on_no_page_is_not_charged():
    title = book(1)[0][:60] + "\n"
    assert locate(PAGES, title + VOLUME)[0][0] == locate(PAGES[:1], title + VOLUME)[0][0] == 61


def test_a_page_from_another_book_gets_only_what_its_neighbours_leave():
    other = book(1)
    pages = [PAGES[0], other[0], PAGES[1], other[1], PAGES[3], "", "།"]
    assert locate(pages, VOLUME) == [SPANS[0], None, SPANS[1], SPANS[2], SPANS[3], None, None]
    assert locate(PAGES[:1], "") == [None]
    assert locate([], VOLUME) == []


def test_order_tells_copies_of_a_page_apart():
    pages = [PAGES[k] for k in (0, 1, 2, 1, 3, *[1] * 40, 4)]
    volume, spans = "".join(pages), spans_of(pages)
    assert locate(pages, volume) == spans
    assert locate(pages[-4:], volume) == spans[-4:]


def test_a_page_that_collapsed_into_a_loop_is_found_and_so_charged():
    pages = [*PAGES[:3], PAGES[3][:250] + "ཀ་ཁ་" * 5000, *PAGES[4:]]
    found = locate(pages, VOLUME)
    assert found[2][1] == found[3][0] < found[3][1] == found[4][0]
    assert abs(found[3][0] - SPANS[3][0]) + abs(found[3][1] - SPANS[3][1]) < 50


def test_marks_are_never_cut():
    marked = [f"[{k + 1}a]\n[{k + 1}a.1]({page[:3]},ཨ){page[3:]}" for k, page in enumerate(PAGES)]
    volume = "".join(marked)
    for page, span in zip(PAGES, locate(PAGES, volume, markup="derge"), strict=True):
        assert volume[slice(*span)].count(f"({page[:3]},ཨ)") == 1


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Six of the eight pages, named so that sorting their names as text would misorder them."""
    monkeypatch.chdir(tmp_path)
    Path("volume.txt").write_text(VOLUME, "utf-8")
    Path("pages").mkdir()
    for k, page in enumerate(PAGES[:6], 7):
        Path(f"pages/{k}.txt").write_text(page, "utf-8")
    return Path("pages")


def test_a_folder_is_scored_against_its_stretches_with_their_coverage(folder):
    experiment = Experiment.read(folder, "volume.txt", locate=True)
    assert experiment.corpus.ids == ["7", "8", "9", "10", "11", "12"]
    assert experiment.result(None, "cer").micro == 0
    assert "|locate:yes|" in experiment.result().signature
    findings = experiment.findings()
    assert json.loads(tibwer.format_findings(findings, "json"))["coverage"] == pytest.approx(
        0.75, 0.01
    )
    assert "% of the volume" in tibwer.format_findings(findings)
    assert Experiment.read(folder / "8.txt", "volume.txt", locate=True).result().micro == 0


def test_an_e_text_kept_among_its_pages_is_not_one_of_them(folder):
    volume = Path("volume.txt").rename(folder / "volume.txt")
    assert len(Experiment.read(folder, volume.resolve(), locate=True)) == 6


def test_a_page_that_is_not_found_is_charged_where_its_neighbours_show_what_it_held(folder):
    (folder / "9.txt").write_text("", "utf-8")
    (folder / "10.txt").write_text(book(1)[0], "utf-8")
    corpus = tibwer.read_corpus(folder, "volume.txt", locate=True)
    assert corpus.references == [page.replace("\n", "") for page in PAGES[:6]]
    assert re.match(r"2 page\(s\) were not found.*9.txt, .*10.txt", corpus.notes[0])
    with pytest.raises(InputError, match="no page"):
        Experiment.read(folder / "10.txt", "volume.txt", locate=True, missing="skip")


def test_a_page_that_has_no_place_follows_missing(folder):
    (folder / "7b.txt").write_text(book(2)[0], "utf-8")
    (folder / "cover.txt").write_text("1", "utf-8")
    with pytest.raises(InputError, match=r"1 page\(s\) not found in volume.txt: pages.7b.txt"):
        Experiment.read(folder, "volume.txt", locate=True)
    for missing, rows, charged in [("skip", 7, 1), ("empty", 8, 121)]:
        with pytest.warns(ScoringWarning, match="7b.txt"):
            experiment = Experiment.read(folder, "volume.txt", locate=True, missing=missing)
        assert (len(experiment), experiment.result()["insertions"]) == (rows, charged)


@pytest.mark.parametrize("fault", ["]", "[", "(", "}"])
def test_a_volume_with_a_stray_bracket_and_numbers_that_start_again(folder, fault):
    marked = [f"[{k % 3 + 1}a]\n[{k % 3 + 1}a.1]{page}" for k, page in enumerate(PAGES)]
    marked[1] = marked[1][:99] + fault + marked[1][99:]
    Path("volume.txt").write_text("".join(marked), "utf-8")
    experiment = Experiment.read(folder, "volume.txt", locate=True)
    assert experiment.result(None, "cer").micro == 0
    assert experiment.label("folio") == ["1a", "2a", "3a", "1a-2", "2a-2", "3a-2"]


def test_an_e_text_in_tei_gives_its_pages_and_lines(folder):
    body = "".join(
        f'<pb n="{k + 1}b"/>' + "".join(f"\n  <lb/>{line}<note>ཀ</note>" for line in page.split())
        for k, page in enumerate(PAGES)
    )
    header = "<teiHeader><title>ཀ་ཁ</title></teiHeader>"
    tei = f'<TEI xmlns="http://www.tei-c.org/ns/1.0">{header}<text><p>{body}</p></text></TEI>'
    Path("volume.xml").write_text(tei, "utf-8")
    (folder / "12.txt").write_text("".join(PAGES[5].splitlines(True)[1:3]), "utf-8")
    experiment = Experiment.read(folder, "volume.xml", locate=True)
    assert experiment.corpus.references == [page.replace("\n", "") for page in PAGES[:6]]
    assert experiment.label("folio") == [f"{k}b" for k in range(1, 7)]
    assert [line.kind for line in experiment.lines()[5]].count("dropped") == 4


def test_lines_are_counted_shown_and_kept_out_of_the_confusions(folder, command):
    lines = PAGES[1].splitlines(True)
    (folder / "8.txt").write_text("".join(["ཚ་ཛ་ཝ་ཞ\n", lines[0], *lines[2:]]), "utf-8")
    _, out, err = command(folder, "volume.txt", "--locate", "--metric", "cer", "--show", "1")
    assert "CER over 6 pages" in out
    assert "lines  1 dropped, 1 added; micro 0.0000 on those read" in out
    shown = [line.split() for line in out.splitlines()[2:9]]
    assert [words[0] for words in shown] == ["added", "1", "dropped", "3", "4", "5", "6"]
    assert (shown[1][1], shown[2][1], err) == (lines[0].strip(), f"[-{lines[1].strip()}]", "")
    _, out, _ = command(folder, "volume.txt", "--locate", "--json")
    assert json.loads(out)["lines"] == {"dropped": 1, "added": 1, "micro": 0}
    read = Experiment.read(folder, "volume.txt", locate=True).lines_read()
    assert len(read.edits(None, "cer")) == 0


def test_the_reference_is_cut_at_each_line_of_the_prediction(folder):
    lines = [page.splitlines() for page in PAGES[:6]]
    for k, page in enumerate(lines):
        read = [misread(line) for n, line in enumerate(page) if (k, n) != (2, 3)]
        (folder / f"{k + 7}.txt").write_text("\n".join(read), "utf-8")
    experiment = Experiment.read(folder, "volume.txt", locate=True, split="reference")
    assert experiment.corpus.references == [line for page in lines for line in page]
    assert experiment.label("line")[12:18] == ["1", "2", "3", "", "4", "5"]
    assert (experiment.corpus.ids[6], experiment.corpus.noun) == ("8:1", "line")


def test_systems_share_their_stretches_so_an_unreadable_page_is_charged(folder):
    Path("worse").mkdir()
    for page in folder.iterdir():
        Path("worse", page.name).write_text(
            "?" if page.stem == "9" else page.read_text("utf-8"), "utf-8"
        )
    experiment = Experiment.read(["worse", folder], "volume.txt", locate=True)
    assert experiment.result("worse").rates.tolist() == [0, 0, 1, 0, 0, 0]
    assert experiment.result("pages").micro == 0


def test_each_page_of_one_hocr_file_is_a_row(folder):
    def hocr(page):
        lines = (f"<span class='ocr_line'>{line}</span>" for line in page.split())
        return f"<div class='ocr_page'>{''.join(lines)}</div>"

    pages = [*PAGES[:2], "", *PAGES[3:6]]
    Path("book.hocr").write_text(f"<html><body>{''.join(map(hocr, pages))}</body></html>", "utf-8")
    located = Experiment.read("book.hocr", "volume.txt", locate=True)
    assert located.result(None, "cer").rates.tolist() == [0, 0, 1, 0, 0, 0]
    with pytest.warns(ScoringWarning, match="paired by position"):
        paired = Experiment.read("book.hocr", folder, whole=True)
    assert paired.references() == located.references()


@pytest.mark.parametrize(
    ("read", "edits"),
    [
        ("བོད་ཡིག་\nསློབ་སྦྱོང་། །ཀཱི་ཤཱ", 0),
        ("བོད་ ཡིག་སློབ་སྦྱོང་།།ཀཱི་ཤཱ", 0),
        ("བོད་ཡིག་་་་་་་་\nསློབ་སྦྱོང་། །ཀཱི་ཤཱ", 0),
        ("བོད་ཡིག་སློབ་སྦྱོང\u0f0c། །ཀ\u0f73་ཤཱ", 0),
        ("བོདཡིག་སློབ་སྦྱོང་། །ཀཱི་ཤཱ", 1),
        ("བོད་ཡིག་སློབ་སྦྱོང་། ཀཱི་ཤ", 2),
    ],
)
def test_the_ocr_preset_charges_only_what_a_reader_would_see(read, edits):
    result = tibwer.cer(read, "བོད་ཡིག་སློབ་སྦྱོང་། །ཀ\u0f71\u0f72་ཤཱ", normalize="ocr")
    assert result.counts.edits.sum() == edits


def test_another_system_is_cut_at_the_lines_of_the_first(folder):
    Path("flat").mkdir()
    for page in folder.iterdir():
        Path("flat", page.name).write_text(page.read_text("utf-8").replace("\n", ""), "utf-8")
    corpus = tibwer.read_corpus([folder, "flat"], "volume.txt", locate=True, split="reference")
    assert corpus.systems["flat"] == corpus.references == "".join(PAGES[:6]).split()


def test_a_short_first_page_is_not_charged_where_no_page_drops_lines():
    pages = ["".join(PAGES[1].splitlines(True)[2:]), *PAGES[2:]]
    start = SPANS[2][0] - len(pages[0])
    assert locate(pages, VOLUME) == [(start, SPANS[2][0]), *SPANS[2:]]


def test_numbered_pages_that_came_out_blank_are_charged_at_either_end(write):
    for k in range(1, 7):
        write(f"pages/{k}.txt", PAGES[k] if 1 < k < 6 else "")
    rates = Experiment.read("pages", write("volume.txt", VOLUME), locate=True).result(None, "cer")
    assert rates.rates.tolist() == [1, 0, 0, 0, 0, 1]
    assert rates.micro == pytest.approx(1 / 3, abs=0.01)


def test_pages_inside_the_folder_of_e_texts_are_not_their_own_references(write):
    write("book/volume.txt", VOLUME)
    write("book/scans/1.txt", misread(PAGES[1]))
    with pytest.raises(InputError, match="would be their own references"):
        Experiment.read("book/scans", "book", locate=True)


def vision(text):
    return {"fullTextAnnotation": {"text": text}}


def test_a_file_that_is_named_like_the_pages_is_never_passed_over(write):
    for name in ("p1.txt", "p1.md", "p3.txt", "p4.jpg", "notes.md"):
        write(f"ocr/{name}", "ཀ")
    write("ocr/p5.pdf", "%PDF")
    assert tibwer.read_corpus("ocr", "ocr").ids == ["p1", "p3"]
    write("ocr/p2.md", "བོད་ཡིག")
    with pytest.raises(ValueError, match=r"p2\.md is no page"):
        tibwer.read_corpus("ocr", "ocr")


@pytest.mark.parametrize("blank", ["", "{}", '{"responses": [{}]}'])
def test_a_page_in_which_vision_found_no_text_is_still_a_page(write, blank):
    for name, response in {"1": vision("ཀ"), "3": vision("ག"), "x": {"a": 1}}.items():
        write(f"ocr/{name}.json", json.dumps(response))
    write("ocr/2.json", blank)
    truth = [write(f"truth/{name}.txt", "ཀ") for name in "123"]
    assert tibwer.read_corpus("ocr", os.path.dirname(truth[0])).systems["ocr"] == ["ཀ", "", "ག"]


@pytest.mark.parametrize("nested", [False, True])
def test_visions_pages_in_one_file_pair_with_those_that_form_feeds_part(write, nested):
    pages = [vision("ཀ\nཁ"), {}, vision("ག")]
    batch = json.dumps({"responses": [{"responses": pages}]})
    ocr = write("ocr.json", batch if nested else "\n".join(map(json.dumps, pages)))
    corpus = tibwer.read_corpus(ocr, write("truth.txt", "ཀ\nཁ\n\fང\n\fག\n"))
    assert (corpus.systems[ocr], corpus.references) == (["ཀ\nཁ", "", "ག"], ["ཀ\nཁ", "ང", "ག"])
