"""A located rate is the rate of the true pairs, on real pages and on damaged ones."""

import gzip
import json
import random
import re
from itertools import pairwise

import pytest

import tibwer
from tibwer import Experiment

TITLE = "མདོ་སྡེ། བསྐལ་བཟང་།"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def cer(*files, **options):
    return Experiment.read(*files, **options).result(None, "cer").micro


def without_marks(text):
    text = re.sub(r"[({]([^,(){}]*),[^(){}]*[)}]", r"\1", text)
    return re.sub(r"\[\d+[ab]\]\n|\[\d+[ab]\.\d\]|\{D\d+\}|[][#]", "", text)


E_TEXTS = {
    "marked": str,
    "lines": without_marks,
    "flat": lambda text: without_marks(text).replace("\n", ""),
}


@pytest.mark.parametrize("form", E_TEXTS)
@pytest.mark.parametrize(
    ("pages", "volume", "true"),
    [("014", "014", 0.3119), ("045", "045", 0.2843), ("typeset", "045", 0.1291)],
)
def test_real_pages_score_as_their_true_pairs(data, tmp_path, pages, volume, true, form):
    folder = data / "ocr" / "volumes"
    text = E_TEXTS[form]((folder / f"{volume}.txt").read_text("utf-8"))
    experiment = Experiment.read(folder / pages, write(tmp_path / "e.txt", text), locate=True)
    assert experiment.result(None, "cer").micro == pytest.approx(true, abs=0.005)
    assert (experiment.corpus.caveats, experiment.corpus.notes) == ([], ())
    if form == "marked" and pages == volume:
        assert experiment.label("folio")[:3] == ["1a", "1b", "2a"]


@pytest.mark.parametrize(("between", "rows"), [("\f", 60), ("\n", 1)])
def test_a_whole_volume_in_one_file(data, tmp_path, between, rows):
    folder = data / "ocr" / "volumes"
    pages = [page.read_text("utf-8") for page in sorted((folder / "014").iterdir())]
    whole = write(tmp_path / "ocr.txt", between.join(pages))
    experiment = Experiment.read(whole, folder / "014.txt", locate=True)
    assert len(experiment) == rows
    assert experiment.result(None, "cer").micro == pytest.approx(0.3119, abs=0.005)


def test_the_dropped_lines_of_real_pages_are_told_from_misreadings(data):
    folder = data / "ocr" / "volumes"
    experiment = Experiment.read(folder / "typeset", folder / "045.txt", locate=True)
    kinds = [[line.kind for line in page] for page in experiment.lines()]
    assert [page.count("dropped") for page in kinds] == [0, 1, 1]
    assert [(page[0], page[-1]) for page in kinds] == [("added", "added")] * 3
    assert experiment.lines_read().result(None, "cer").micro < 0.025
    assert experiment.profile()["operations"]["total"] < 70


def test_google_visions_json(data, tmp_path):
    (page,) = (data / "ocr" / "vision").iterdir()
    text = json.loads(gzip.decompress(page.read_bytes()))["textAnnotations"][0]["description"]
    assert cer(page, write(tmp_path / "truth.txt", text), whole=True) == 0
    assert cer(page.parent, write(tmp_path / "truth" / "I1KG812750003.txt", text).parent) == 0


@pytest.fixture(scope="module")
def folios(data):
    """The lines of each page of a real volume."""
    text = (data / "text" / "kangyur-081-marked.txt").read_text("utf-8")
    pages = [without_marks(page).split("\n") for page in re.split(r"\[\d+x?[ab]\]\n", text)]
    return [lines for page in pages if len(lines := list(filter(None, page))) == 7]


def e_text(pages, form):
    marked = (
        f"[{k // 2 + 1}{'ab'[k % 2]}.{n}]{line}\n"
        for k, page in enumerate(pages)
        for n, line in enumerate(page, 1)
    )
    return E_TEXTS[form]("".join(marked))


def located_and_true(folder, pages, read, form, names=None):
    """`read` has the lines that an engine gave for some of the pages, by their index."""
    for k, lines in read.items():
        name = f"{names[k] if names else k + 1}.txt"
        write(folder / "ocr" / name, "\n".join(lines))
        write(folder / "true" / name, "\n".join(pages[k]))
    volume = write(folder / "volume.txt", e_text(pages, form))
    located = cer(folder / "ocr", volume, locate=True)
    return located, cer(folder / "ocr", folder / "true", whole=True)


@pytest.mark.parametrize("form", E_TEXTS)
@pytest.mark.parametrize("kept", [slice(0, 4), slice(3, 7), slice(0, 2), slice(2, 5)], ids=str)
def test_an_engine_that_drops_the_same_lines_of_every_page(folios, tmp_path, kept, form):
    pages = folios[100:140]
    read = {k: pages[k][kept] for k in range(10, 30)}
    located, true = located_and_true(tmp_path, pages, read, form)
    assert located == pytest.approx(true, abs=0.01)


NAMES = {
    "by twos": lambda k: f"{2 * k:03}",
    "a camera's clock": lambda k: f"IMG_20240101_{100_000 + 17 * k}",
    "a counter that skips": lambda k: f"IMG_{4000 + k + k // 4}",
    "back to front": lambda k: str(99 - k),
}


@pytest.mark.parametrize("form", ["marked", "lines"])
@pytest.mark.parametrize("scheme", NAMES)
def test_numbers_that_do_not_count_pages_forgive_nothing(folios, tmp_path, scheme, form):
    pages = folios[100:130]
    read = {k: pages[k][: 4 if k % 2 else 7] for k in range(4, 25)} | {12: []}
    located, true = located_and_true(
        tmp_path, pages, read, form, list(map(NAMES[scheme], range(30)))
    )
    assert located == pytest.approx(true, abs=0.005)


def test_a_sample_of_pages_is_charged_for_the_lines_that_each_dropped(folios, tmp_path):
    pages = folios[100:160]
    read = {k: pages[k][:5] for k in range(5, 60, 7)}
    located, true = located_and_true(tmp_path, pages, read, "lines")
    assert located == pytest.approx(true, abs=0.03)


def test_a_title_page_is_not_charged_for_the_missing_pages_after_it(folios, tmp_path):
    pages = [[TITLE], folios[0][:4], folios[1][:4], *folios[2:8]]
    read = {k: pages[k] for k in (0, 3, 6)}
    assert located_and_true(tmp_path, pages, read, "lines") == (0, 0)


@pytest.mark.parametrize("offset", [0, 300])
def test_another_edition_is_not_forced_onto_the_page_marks(folios, tmp_path, offset):
    text = e_text(folios[100:120], "flat")
    for k in range(10):
        write(tmp_path / "ocr" / f"{k}.txt", text[offset + 1480 * k : offset + 1480 * (k + 1)])
    volume = write(tmp_path / "e.txt", e_text(folios[100:120], "marked"))
    assert cer(tmp_path / "ocr", volume, locate=True, normalize="ocr") < 0.002


def test_a_sample_with_poor_pages_still_follows_the_page_marks(data, tmp_path):
    folder = data / "ocr" / "volumes"
    for page in sorted((folder / "014").iterdir())[5::7]:
        write(tmp_path / page.name, page.read_text("utf-8"))
    whole, part = (
        Experiment.read(pages, folder / "014.txt", locate=True)
        for pages in (folder / "014", tmp_path)
    )
    assert part.references() == whole.references()[5::7]


def test_blank_last_pages_get_the_text_of_their_own_volume(folios, tmp_path):
    for name, pages in {"a": folios[100:112], "b": folios[200:212]}.items():
        write(tmp_path / "canon" / f"{name}.txt", e_text(pages, "marked"))
        for k, page in enumerate(pages[:10]):
            write(tmp_path / "ocr" / name / f"{k + 1}.txt", "\n".join(page) if k < 8 else "")
    experiment = Experiment.read(tmp_path / "ocr", tmp_path / "canon", locate=True)
    assert experiment.label("volume") == ["a"] * 10 + ["b"] * 10
    assert experiment.label("folio")[8:10] == experiment.label("folio")[18:] == ["5a", "5b"]


def test_a_blank_page_among_rectos_and_versos_gets_the_one_that_is_left(folios, tmp_path):
    pages = folios[100:120]
    read = {k: pages[k] for k in range(4, 16)} | {9: []}
    names = [f"{'ab'[k % 2]}/{k // 2}" for k in range(20)]
    located, true = located_and_true(tmp_path, pages, read, "marked", names)
    assert located == pytest.approx(true, abs=0.001)


def test_a_second_scan_is_not_placed_by_the_number_of_its_copy(folios, tmp_path):
    pages = folios[100:120]
    for name, k in {"0011": 10, "0012": 11, "0012 (1)": 11, "0013": 12}.items():
        write(tmp_path / "ocr" / f"{name}.txt", "\n".join(pages[k]))
    volume = write(tmp_path / "e.txt", e_text(pages, "marked"))
    assert cer(tmp_path / "ocr", volume, locate=True) == 0


def test_the_last_page_of_a_volume_is_charged_for_its_last_lines(folios, tmp_path):
    pages = folios[100:110]
    read = {k: pages[k] for k in range(4, 9)} | {9: pages[9][:2]}
    located, true = located_and_true(tmp_path, pages, read, "lines")
    assert located == pytest.approx(true, abs=0.001)


def test_two_pages_share_a_marked_one_if_the_e_text_lost_a_mark(folios, tmp_path):
    pages = folios[100:120]
    for k in range(2, 14):
        write(tmp_path / "ocr" / f"{k}.txt", "\n".join(pages[k]))
    volume = write(tmp_path / "e.txt", re.sub(r"\[4b\.\d\]", "", e_text(pages, "marked")))
    assert cer(tmp_path / "ocr", volume, locate=True) == 0


def damage(folios, folder, seed, form, shuffled):
    """The located and true rates of an engine that loses ever more lines."""
    rng = random.Random(seed)
    pages = folios[(start := rng.randrange(len(folios) - 70)) : start + 70]
    names = rng.sample(range(1000), 70) if shuffled else None

    def misread(line):
        slips = (rng.choice(["", "ད", c + "ར"]) if rng.random() < 0.05 else c for c in line)
        return "".join(slips)

    lines = {k: list(map(misread, pages[k])) for k in range(5, 65) if rng.random() > 0.1}
    titles = {k: [TITLE] * (rng.random() < 0.5) for k in lines}
    rates = []
    for step in range(3):
        for k, own in lines.items():
            lines[k] = own[rng.random() < 0.2 : len(own) - (rng.random() < 0.2)]
        read = {k: titles[k] + own for k, own in lines.items()}
        rates.append(located_and_true(folder / str(step), pages, read, form, names))
    return rates


@pytest.mark.parametrize("form", E_TEXTS)
@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("seed", range(2))
def test_losing_more_text_never_lowers_the_rate(folios, tmp_path, seed, shuffled, form):
    rates = damage(folios, tmp_path, seed, form, shuffled)
    assert [located for located, _ in rates] == pytest.approx([true for _, true in rates], abs=0.01)
    assert all(less < more for (less, _), (more, _) in pairwise(rates))


def test_pages_are_found_in_a_canon_that_repeats_itself(folios, tmp_path):
    rng = random.Random(0)
    clauses = re.findall(r"[^།]+[། ]+", "".join(map("".join, folios[:60])))
    volumes = ["".join(rng.sample(clauses, len(clauses))) for _ in range(6)]
    volumes[4] = volumes[4][:30_000] + volumes[1][30_000:36_000] + volumes[4][36_000:]
    for k, text in enumerate(volumes):
        write(tmp_path / "canon" / f"vol-{k}.txt", text)
    for volume in (1, 4):
        for page in range(16, 26):
            text = volumes[volume][1500 * page : 1500 * (page + 1)]
            write(tmp_path / "ocr" / f"{volume}-{page}.txt", text.replace("པ", "བ"))
    experiment = Experiment.read(tmp_path / "ocr", tmp_path / "canon", locate=True)
    assert experiment.label("volume") == ["vol-1"] * 10 + ["vol-4"] * 10
    starts = list(map(int, experiment.label("volume_start")))
    assert starts == pytest.approx([1500 * page for page in range(16, 26)] * 2, abs=10)
    assert "of their 2 volumes" in tibwer.format_findings(experiment.findings("cer"))


def test_the_ocr_preset_charges_the_best_engines_less(data):
    engines = data / "ocr" / "engines.jsonl"
    plain, folded = (
        Experiment.read(engines, hyp_column="web_woodblock", normalize=preset).result(None, "cer")
        for preset in (False, "ocr")
    )
    assert 0.8 < folded.counts.edits.sum() / plain.counts.edits.sum() < 0.97
