"""The report, opened from file:// in Chromium and in Firefox."""

import csv
import io
import json
import random
import shutil
import subprocess
import threading
import time
import wave
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs

import pytest
import report_browsers

import tibwer
from tibwer_stats.tables import Column, Table

pytestmark = pytest.mark.filterwarnings("ignore::tibwer.ScoringWarning")

AXE = Path(__file__).parents[3] / "node_modules" / "axe-core" / "axe.min.js"
DESKTOP, PHONE = (1100, 800), (390, 800)
REFERENCES = ["ཀ་ཁ་ག་ང།", "བསྒྲུབ་པ།", "ཅ་ཆ་ཇ་ཉ་ཏ་ཐ་ད་པ།", "དང་ཟ།"]
SYSTEMS = {
    "old": ["ཀ", "ས་ས་ས་ས", "ཅ་ཆ་ཇ་ཉ་ཏ་ཐ་ད་པ།", "དང་འ"],
    "new": ["ཀ་ཁ་ག་ང།", "བསྒུབ་བ།", "ཇ་ཉ་ཏ་ཐ་ད་བ།", "དང་ཟ་ཡ་ར་ལ།"],
}
OPTIONS = {"ids": ["u1", "u2", "u3", "u4"], "labels": ["Read", "Read", "Sung", "Sung"]}
SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="{}"/>'
SYLLABLES = [letter + vowel for letter in "ཀཁགངཅཆཇཉཏཐདནཔཕབམ" for vowel in "ིེོུ"]
LINES = ["་".join(random.Random(seed).choices(SYLLABLES, k=30)) + "་" for seed in range(16)]
PAGES = ["\n".join(LINES[:7]), "\n".join(LINES[7:14])]


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    with getattr(report_browsers, request.param)(tmp_path_factory.mktemp("browser")) as page:
        yield page


@pytest.fixture
def path(tmp_path):
    return tmp_path / "report.html"


@pytest.fixture
def page(browser, path):
    """Every test also checks that the page logs nothing, and asks for nothing but itself."""
    browser.resize(*DESKTOP)
    yield browser
    browser.run("await frame()")
    noise, requests = list(browser.noise), {url.partition("#")[0] for url in browser.requests}
    browser.noise.clear()
    browser.requests.clear()
    assert noise == []
    assert requests <= {path.as_uri()}


@pytest.fixture
def show(page, path):
    """Opens a report of these texts, or the one already written, at its sentences."""

    def write_and_open(predictions=None, references=None, view="", **options):
        if predictions is not None:
            tibwer.write_report(path, predictions, references, **{"n_iterations": 200} | options)
        page.open(f"{path.as_uri()}#{view}")
        to_sentences(page)

    return write_and_open


def to_sentences(page):
    page.run("$('[data-section=aligned]').click(); await frame()")


def ids(page):
    return " ".join(page.texts("#sentences .id"))


def focused(page):
    return page.get("document.activeElement.textContent.trim()")


def address(page, field):
    return parse_qs(page.get("location.hash.slice(1)")).get(field, [""])[0]


def is_on_screen(page, expression):
    return page.run(
        f"const box = ({expression}).getBoundingClientRect();"
        "return box.top >= 0 && box.bottom <= innerHeight + 1 && box.left >= 0"
        "  && box.right <= innerWidth"
    )


def read_pages(path, systems, references=None, **options):
    columns = systems | ({"reference": references} if references else {})
    rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    names = [name for name in systems if name != "id"]
    path.with_suffix(".jsonl").write_text("\n".join(map(json.dumps, rows)))
    return tibwer.Experiment.read(path.with_suffix(".jsonl"), hyp_column=names, **options)


def printed(page):
    command = ["pdftotext", "-layout", "-", "-"]
    done = subprocess.run(command, input=page.pdf(), capture_output=True, timeout=60)
    return done.stdout.decode().replace("ﬁ", "fi")  # Firefox keeps the ligature


def lanes_face_each_other(page):
    return page.get(
        """$$("#sentences .lanes").every((lanes) => {
          const [first, ...others] = [...lanes.children].map((text) =>
            [...text.children].filter((c) => c.matches(".cell")).map((c) => c.getClientRects()[0]));
          return others.every((boxes) => boxes.every(({x, y}, k) =>
            Math.abs(x - first[k].x) < 1 &&
            Math.abs(y - first[k].y - boxes[0].y + first[0].y) < 1));
        })"""
    )


def test_search_and_sort(page, show):
    show(SYSTEMS, REFERENCES, "system=new", **OPTIONS)
    assert ids(page) == "u4 u2 u3 u1"
    for order, expected in (("Best", "u1 u3 u2 u4"), ("Most edits", "u3 u4 u2 u1")):
        page.choose("#sort", order)
        assert ids(page) == expected
    page.choose("#sort", "Input")
    for query, expected in (
        ("ཆ་ཇ", "u3"),
        ("ཟ་ཡ", "u4"),
        ("u2", "u2"),
        ("sung", "u3 u4"),
        ("(", ""),
    ):
        page.search(query)
        assert ids(page) == expected


def test_a_syllable_is_found_whole_or_anywhere_and_its_hits_are_marked(page, show):
    show(SYSTEMS, REFERENCES, "system=new", **OPTIONS)
    page.search("ང")
    assert (ids(page), page.texts("#sentences .hit")) == ("u1", ["ང", "ང"])
    page.choose("#match", "Anywhere")
    assert (ids(page), page.texts("#sentences .hit")) == ("u4 u1", ["ང"] * 4)


def test_invisible_characters_and_other_encodings_are_found(page, show):
    texts = ["ཀ\u200bཁ་ག", "ཀཁ་ཀ\u0f74\u0f71", "\u0f43་ཅ\nཆ", "\ufeffཇ"]
    show(texts, texts, "sort=input", labels=["Ü-Tsang", "Kham", "Kham", "Kham"])
    found = {"ཀ\u200bཁ": "1", "\u200b": "1", "<U+200B>": "1", "ཀཁ": "1 2", "\ufeff": "4"}
    found |= {"ü-ts": "1", "ཀ\u0f74\u0f71": "2"}
    for query, expected in (found | {"\u0f42\u0fb7": "3", "\u0f43": "3", "ཅ ཆ": "3"}).items():
        page.search(query)
        assert ids(page) == expected, ascii(query)
    assert page.get("getComputedStyle($('.unseen'), '::before').content") != "none"
    assert page.get("$('.unseen').dataset.spelled") == r"\n"


def test_every_sentence_is_held_and_only_those_on_screen_are_aligned(page, show):
    references = ["ཀ་ཁ་ག"] * 1500
    show({"a": ["ཀ"] * 1499 + references[:1], "b": references}, references, "system=a")
    assert page.texts("#status") == ["1,500 of 1,500 sentences"]
    assert page.get("$$('.lanes').length") < 15
    page.run("$('#sentences').lastChild.scrollIntoView()")
    page.wait("$$('#sentences li').length > 30 && $('#sentences li:first-child .plain')")
    assert page.get("$$('.lanes').length") < 15
    page.search("1500")
    assert page.texts("#sentences .rate") == ["0.0%"]


def test_past_the_size_all_systems_keep_the_same_sentences(page, show):
    show(SYSTEMS, REFERENCES, "sort=input", max_sentences=2, **OPTIONS)
    for system in SYSTEMS:
        page.choose("#system", system)
        assert ids(page) == "u2 u4"
    assert "holds 2 of the 4 sentences" in page.texts(".tools + .limit")[0]
    page.click("#panel [data-rows]", "Sung")
    assert ids(page) == "u4"


def test_switching_system_and_unit(page, show):
    show(SYSTEMS, REFERENCES, "system=new&q=u2", **OPTIONS)
    assert page.texts(".reference mark") == ["བསྒྲུབ", "པ"]
    page.choose("#metric", "CER")
    assert page.texts(".reference mark") == ["སྒྲུ", "པ"]
    assert page.texts(".prediction mark") == ["བ"]
    assert page.texts("#ranking th.rate") == ["micro CER"]
    page.click("#ranking button", "old")
    assert page.texts("#errors h2") == ["Errors old"]


def test_two_systems_show_what_one_fixed_and_broke(page, show):
    systems = {"new": ["ཀ་ཁ་ས་ས", "ཀ", "ཀ་ཁ་ག་ང་ཡ"], "old": ["ས་ཁ་ག་ཧ", "ས་ས", "ཀ་ཁ་ག་ང"]}
    show(systems, ["ཀ་ཁ་ག་ང", "ཀ", "ཀ་ཁ་ག་ང"], "system=new")
    page.choose("#against", "old")
    assert ids(page) == "3 1 2"
    assert page.texts("#status") == ["3 of 3 sentences: 1 better, 1 worse"]
    assert page.texts(".counts mark") == ["broke 1", "fixed 1", "broke 1", "fixed 2"]
    assert lanes_face_each_other(page)
    page.choose("#sort", "Most fixed")
    assert ids(page) == "2 1 3"
    page.search("1")
    assert page.texts(".lanes > p") == ["ཀ་ཁ་ག་ང", "ཀ་ཁ་ས་ས", "ས་ཁ་ག་ཧ"]
    marked = [page.texts(f".reference .{verdict}") for verdict in ("fixed", "broke", "shared")]
    assert marked == [["ཀ"], ["ག"], ["ང"]]


def test_each_system_is_shown_with_the_reference_that_it_was_scored_against(page, show):
    systems = {"a": ["ང་ཡི་དེབ"], "b": ["ངའི་དཔེ"]}
    show(systems, ["{ ངའི / ང་ཡི } དེབ"], "system=a&against=b", markup="sclite", metrics="ser")
    assert [text.split() for text in page.texts(".reference")] == [["ང་ཡི", "དེབ"], ["ངའི", "དེབ"]]
    assert page.texts("#sentences mark") == ["དེབ", "དཔེ"]


def test_a_real_audit_leads_to_its_sentence(page, show, path):
    systems = {name: ["ཀ་ཀྱི་ག", "ཅ་ཆ"] for name in "abcde"}
    experiment = tibwer.Experiment(systems, ["ཀ་ཀི་ག", "ཅ་ཆ"], ids=["wrong", "right"])
    experiment.write_report(path, "ser", analysis="audit", n_iterations=200)
    show()
    assert page.get("$$('.tick').length") == 1
    page.click(".analysis .name button")
    page.wait("$('#opened', 'wrong')")
    page.press("Escape")
    page.wait("!location.hash.includes('open')")
    assert (focused(page), ids(page)) == ("wrong", "wrong right")
    page.click(".analysis [data-rows]")
    assert (ids(page), page.texts("#sentences .hit")) == ("wrong", ["ཀི"])


def test_a_row_of_diff_shows_both_systems_and_tables_are_in_percent(page, show, path):
    experiment = tibwer.Experiment(SYSTEMS, REFERENCES, ids=OPTIONS["ids"])
    experiment.write_report(path, "ser", analysis=["diff", "health"], n_iterations=200)
    show(view="system=old&sort=input")
    macro = f"{100 * experiment.result('new').macro:.2f}"
    assert macro in page.texts(".analysis:last-child td")
    page.click(".analysis [data-rows]")
    assert (ids(page), page.texts(".legend .band")) == ("u1 u4", ["new", "old"])


def test_a_selection_of_located_pages_keeps_its_ids_texts_and_media(page, show, path):
    examples = Path(__file__).parents[3] / "examples"
    whole = tibwer.Experiment.read(examples / "scans", examples / "references.txt", locate=True)
    whole.select([2, 0]).write_report(path, media="{id}.tif", n_iterations=200)
    show(view="sort=input")
    assert ids(page) == "3 1"
    assert page.texts(".reference")[0].replace("\n", "") == whole.corpus.references[2].strip()
    assert page.texts(".notice") == []
    assert page.get("$$('.about a').map((a) => a.getAttribute('href').slice(-5))") == [
        "3.tif",
        "1.tif",
    ]


def test_a_sentence_opens_to_show_every_system(page, show):
    show(SYSTEMS, REFERENCES, **OPTIONS)
    page.click("#sentences .id", "u3")
    assert page.texts("dialog .name") == ["Reference", "old", "new"]
    assert page.texts("dialog .prediction") == [SYSTEMS["old"][2], SYSTEMS["new"][2]]
    assert page.get("$$('dialog .gap').length") == 2
    page.press("Escape")
    page.wait("!location.hash.includes('open')")
    assert (page.texts("dialog"), focused(page)) == ([], "u3")


def test_the_address_holds_the_view(page, show):
    def state():
        values = page.get("$$('nav select, .tools :is(select, input)').map((one) => one.value)")
        return values, ids(page), page.texts(".filter, #opened")

    show(SYSTEMS, REFERENCES, "system=old", **OPTIONS)
    states = [state()]
    for step in (
        partial(page.choose, "#system", "new"),
        partial(page.choose, "#metric", "CER"),
        partial(page.choose, "#against", "old"),
        partial(page.choose, "#sort", "Input"),
        partial(page.search, "བ"),
        partial(page.click, "[data-edit]", "པ→བ"),
        partial(page.click, "#panel [data-rows]", "Sung"),
        partial(page.click, "#sentences .id", "u3"),
    ):
        step()
        assert state() not in states
        states.append(state())
    last, link = states.pop(), page.get("location.href")
    page.refresh()
    assert state() == last
    while states:
        page.back()
        assert state() == states.pop()
    page.open(link)
    assert state() == last
    page.open(link.partition("#")[0] + "#system=gone&metric=x&rows=9.9&open=99&sort=x&edit=x")
    assert page.texts("#status, #opened") == ["4 of 4 sentences"]
    assert [address(page, field) for field in ("rows", "open", "edit")] == [""] * 3


def test_an_edit_narrows_a_search_and_a_second_click_clears_it(page, show):
    show(SYSTEMS, REFERENCES, "system=new&q=sung", **OPTIONS)
    page.click("[data-edit]", "པ→བ")
    assert (ids(page), page.texts(".reference .hit")) == ("u3", ["པ"])
    assert page.get("$('#search').value") == "sung"
    page.click("[data-edit]", "པ→བ")
    assert (ids(page), page.texts(".filter")) == ("u4 u3", [])


def test_focus_moves_to_what_the_keyboard_changed(page, show):
    show(SYSTEMS, REFERENCES, "system=old", **OPTIONS)
    for selector, text, heading in (
        ("#ranking button", "new", "Errors new"),
        ("[data-edit]", "པ→བ", "Sentences new"),
    ):
        page.run("$(...args).focus()", selector, text)
        page.press("Enter")
        page.wait("document.activeElement.textContent === args[0]", heading)
        assert 0 < page.get("document.activeElement.getBoundingClientRect().top") < 200


def test_under_cer_insertions_look_like_insertions_and_a_fold_counts_characters(page, show):
    show(["ཀོ་སྒྲ་ག", "ཀ" + "སྒྲུ་" * 300], ["ཀ་སྒ་ཁ", "ཀ"], "sort=input", metrics="cer")
    assert page.texts("li:first-child .prediction mark.I:not(.S)") == ["ཀོ", "སྒྲ"]
    assert page.texts("li:first-child mark.S") == ["ཁ", "ག"]
    shown = len("".join(page.texts("li:last-child .prediction mark")))
    assert page.texts(".fold") == [f"… {1500 - shown:,} more characters"]
    assert shown < 50


def test_a_long_text_unfolds_and_folds_again(page, show):
    long = "ཀ་ཁ་" * 320
    show(["ག་" * 100 + "ཀ", long], ["ཀ", long], metrics="ser")
    page.click(".fold", "84 more syllables")
    assert len(page.texts("#sentences mark.I")) == 100
    page.click("#sentences .toggle", "Show less")
    assert len(page.texts("#sentences mark.I")) == 16
    page.search("2")
    (folded,) = page.texts(".reference")
    page.click("#sentences .toggle", "Show more")
    assert (page.texts(".reference"), focused(page)) == ([long], "ཀ་")
    assert is_on_screen(page, "document.activeElement")
    page.click("#sentences .toggle", "Show less")
    assert page.texts(".reference") == [folded] != [long]


def test_typing_beside_a_collapsed_output_draws_little(page, show):
    reference = "བསྒྲུབ་པ་ལ་ཕྱག་འཚལ་ལོ། །" * 4
    show([reference + "ཨོཾ་མ་ཎི་" * 10_000] * 3, [reference] * 3, metrics=["cer", "stack"])
    page.click("#search")
    for key in "ཨོཾ":
        page.press(key)
    assert (page.get("$('#search').value"), ids(page)) == ("ཨོཾ", "1 2 3")
    assert page.texts(".fold.hit")
    assert page.get("$$('#sentences *').length") < 2000


def test_copy_and_find_get_each_text_whole_and_lanes_wrap_together(page, show):
    reference = "བསྒྲུབ་པ་ལ་ཕྱག་འཚལ་ལོ། ཀ་ཁ་ག་ང་ཅ་ཆ་ཇ་" * 3 + "😀་ཉ་𠀀་ཏ"
    prediction = "བསྒུབ་ལ་ཕྱག་ཕྱག་འཚོལ་ལོ་ཀ་ཡ་ར་ལ་ཤ་ས་ཁ་" * 3 + "😁་ཉ་𠀀་ཐ"
    for metric in ("ser", "cer"):
        show([prediction], [reference], metrics=metric)
        assert page.texts(".reference mark")[-2:] == ["😀", "ཏ"]
        for text in (reference, prediction):
            assert page.run("getSelection().empty(); return find(args[0])", text)
        copied = page.run(
            "getSelection().selectAllChildren($('.texts')); return `${getSelection()}`"
        )
        assert copied.split() == [*reference.split(), *prediction.split()]
        for width in range(200, 330, 13):
            page.run("$('.alignment').style.width = `${args[0]}px`", width)
            assert lanes_face_each_other(page), width


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs poppler's pdftotext")
def test_print_has_the_desktop_layout_and_every_listed_sentence_unbroken(page, show):
    references = [f"first{k} " + "middle " * 12 + f"last{k}" for k in range(36)]
    systems = {"one": [r.replace("last", "end") for r in references], "two": ["x"] * 36}
    show(systems, references, metrics="whitespace")
    text = printed(page)
    assert any({"two", "100.00", "worse"} <= set(line.split()) for line in text.splitlines())
    sheets = [set(sheet.split()) for sheet in text.split("\f")]
    for k in range(36):
        assert any({f"first{k}", f"last{k}", f"end{k}"} <= sheet for sheet in sheets), k


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs poppler's pdftotext")
def test_print_shows_that_a_long_text_was_shortened(page, show):
    show(["a " * 700], ["a " * 700], metrics="whitespace")
    assert "Show more" in printed(page)


def test_the_whitespace_caveat_is_for_the_units_that_score_it(page, show):
    show(["ཀ་ཁ "] * 2, ["ཀ་ཁ"] * 2)
    assert "whitespace" not in "".join(page.texts(".caveats"))
    page.choose("#metric", "CER")
    assert "whitespace" in "".join(page.texts(".caveats"))


def test_a_phone_shows_whole_names_intervals_and_links(page, show):
    page.resize(*PHONE)
    names = [f"ft_v8_scratch_inference_checkpoint-{k}9000" for k in (4, 5)]
    show(dict(zip(names, SYSTEMS.values(), strict=True)), REFERENCES, labels=["label" * 20] * 4)
    page.click("#ranking summary")
    assert len(page.texts("#ranking td.interval")) == len(page.texts("#ranking td.verdict")) == 2
    assert page.texts("nav a") == ["Ranking", "Errors", "Analyses", "Sentences"]
    assert (
        page.get(
            """$$("nav a, .estimates td:not(.plot), .pairs th:first-child")
          .filter((one) => one.getBoundingClientRect().right > 390 ||
            one.scrollWidth > one.clientWidth + 2).map((one) => one.outerHTML)"""
        )
        == []
    )
    assert page.run(
        """const pen = document.createElement("canvas").getContext("2d");
        pen.font = getComputedStyle($("#system")).font;
        return pen.measureText(args[0]).width + 24 < $("#system").clientWidth""",
        names[0],
    )
    assert page.get("document.documentElement.scrollWidth") <= 390


def test_a_phone_shows_an_audits_id_beside_its_edit(page, show, path):
    page.resize(*PHONE)
    systems, long = dict.fromkeys("abc", ("ཀ་ཀྱི",)), "STT_GR_0027_0045_485800_to_488000"
    experiment = tibwer.Experiment(systems, ["ཀ་ཀི"], ids=[long])
    experiment.write_report(path, "ser", analysis="audit", n_iterations=200)
    show()
    edge = "$('.analysis td', args[0]).getBoundingClientRect().right"
    assert page.get(edge, long) < page.get(edge, "ཀི→ཀྱི") < 320


def test_the_dot_tells_the_verdict_even_beyond_the_axis(page, show):
    systems = {"a": ["ཀ"] * 12, "b": ["ཀ"] * 11 + ["ཁ་" * 99], "c": ["ཁ་" * 9] * 12}
    systems |= {"d": ["ཀ"] * 12, "e": ["ཀ"] * 12}
    show(systems, ["ཀ"] * 12, metrics="ser", n_iterations=5000)
    styles = "$$('#ranking .dot.stopped').map((dot) => getComputedStyle(dot))"
    assert page.get(f"{styles}.map((s) => s.backgroundColor === s.color)") == [True, False]


def test_markup_and_escapes_stay_text_everywhere(page, show):
    odd = "</script><script>alert(1)</script><img/src=x>\"'{{7*7}}\x1b[31m\ud800"
    columns = {key: [odd, 2] for key in ("ids", "labels", "groups")}
    systems, references = {odd: [odd, "ཀ " + odd], "plain": ["ཀ", odd]}, [odd, odd + "ཀ"]
    show(systems, references, "sort=input", caveats=[odd], title=odd, media=[odd, ""], **columns)
    shown = tibwer.extend.visible(odd)
    page.choose("#system", "script")
    page.click("#ranking summary")
    to_sentences(page)
    places = (
        "h1|.caveats|#ranking .name|.pairs|.breakdown|.list-S|.chosen|.id|.label|.media|#tables"
    )
    for selector in places.split("|"):
        assert shown in "".join(page.texts(selector)), selector
    assert page.texts(".prediction")[0] == odd
    assert page.get("[document.title, $$('img, script:not([type])').length]") == [shown, 0]


def write_wave(path, seconds):
    path.parent.mkdir(exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(16000 * seconds))


def write_timed_report(path):
    write_wave(path.parent / "audio" / "talk #1.wav", 600)
    cues = "1\n00:00:00,000 --> 00:00:04,000\nཀ\n\n2\n00:09:05,000 --> 00:09:05,300\n{}\n"
    files = [path.with_name(name) for name in ("heard.srt", "talk #1.srt")]
    for file, text in zip(files, "ཁག", strict=True):
        file.write_text(cues.format(text), "utf-8")
    tibwer.Experiment.read(*files).write_report(path, media="audio/{recording}.wav")


def test_a_timed_row_plays_its_own_stretch_whichever_button_starts_it(page, show, path):
    write_timed_report(path)
    show()
    assert "09:05.0 – 09:05.3" in page.texts("#sentences .about")[0]
    assert not page.get("$$('audio').length")
    assert not [url for url in page.requests if ".wav" in url]
    page.click("button.media")
    assert page.get("$('audio').getAttribute('src')") == "audio/talk%20%231.wav"
    for _ in range(2):
        page.wait("$('audio').paused && $('audio').currentTime > 545.2")
        first, last = page.get("[$('audio').played.start(0), $('audio').currentTime]")
        assert (first >= 544.9, last < 550) == (True, True)
        page.run("await $('audio').play()")
        assert page.get("$('audio').currentTime") < last
    page.requests.clear()


def test_a_timed_row_says_why_a_server_without_ranges_cannot_play_it(page, path, server):
    write_timed_report(path)
    page.open(f"{server[0]}/{path.name}#at=aligned")
    page.click("button.media")
    # A browser that has fetched the whole recording can skip after all.
    page.wait("$('.source', 'cannot skip to 09:05.0') || $('audio').played.length")
    assert page.get("$('audio')?.played.start(0) ?? 545") >= 544.9
    page.navigate("about:blank")
    page.requests.clear()


@pytest.fixture
def server(tmp_path):
    """The address of a server of the test's folder, and the paths that it was asked for."""
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{http.server_port}", asked
        http.shutdown()


def test_only_paths_and_web_addresses_are_loaded_and_only_on_request(page, show, path, server):
    address, asked = server
    (path.parent / "page.svg").write_text(SVG.format(40, 20))
    refused = ["javascript:alert(1)//a.png", '"><img src=x onerror=alert(1)>.png', "data:,a.png"]
    cells = [str(path.parent / "page.svg"), f"{address}/page.svg", *refused]
    show(["ཀ"] * 5, ["ཀ"] * 5, media=cells)
    assert page.texts("span.media") == refused
    assert (page.get("$$('img, audio, #sentences a').length"), asked) == (0, [])
    for row in (1, 2):
        page.click(f"li:nth-child({row}) button.media")
    page.wait("$$('img').filter((image) => image.naturalWidth === 40).length === 2")
    assert (page.get("$('img').getAttribute('src')"), asked) == ("page.svg", ["/page.svg"])
    page.click("button.media", "Hide the page")
    assert page.get("$$('img').length") == 1
    page.requests.clear()


def write_with_tables(path):
    """A report with an audit, and a table that the page has never heard of."""

    def table(records, sentences):
        columns = [Column(key, lambda row, key=key: row[key], "left") for key in records[0]]
        return Table(records, columns, "A note.", ["a doubt"], title="Title", sentences=sentences)

    kinds = [{"system": name, "kind": f"{name} {k}"} for name in SYSTEMS for k in range(20)]
    tables = {"kinds": table(kinds, [[0, 3], [2]] * 20)}

    class Analysed(tibwer.Experiment):
        def findings(self, *metrics, **options):
            findings = super().findings(*metrics, **options)
            findings.analyses = tables | findings.analyses
            return findings

    labels = {"setting": OPTIONS["labels"]}
    experiment = Analysed(
        SYSTEMS | {"twin": SYSTEMS["new"]}, REFERENCES, ids=OPTIONS["ids"], labels=labels
    )
    experiment.write_report(
        path, by="setting", analysis="audit", media="{id}.wav", n_iterations=200
    )


def test_the_rows_of_any_table_lead_to_their_sentences(page, show, path):
    write_with_tables(path)
    show(view="system=new&sort=input")
    kinds = ".analysis:first-child td:nth-child(2)"
    assert page.texts(kinds) == [f"new {k}" for k in range(20)]
    page.click(".analysis label")
    assert page.texts(".analysis:first-child td.system") == ["old"] * 12
    page.click(".analysis .toggle", "Show more")
    assert focused(page).startswith("oldold 12")
    assert page.texts(".analysis:first-child td.system") == ["old"] * 20 + ["new"] * 20
    page.click(".analysis [data-rows]")
    assert (ids(page), focused(page)) == ("u1 u4", "Sentences old")
    assert page.texts(".filter") == ["old · old 0 ×"]
    page.click(".filter")
    assert ids(page) == "u1 u2 u3 u4"


def write_audit(path, first="ཀ་ཀི་ག"):
    """Forty rows with a slip of their own, after three that share one. Returns the experiment."""
    references = [first, "ཅ་ཀི་ཆ", "ཀི་ཇ", *(f"ཏ་{one}་ཐ" for one in SYLLABLES[8:48])]
    heard = ["ཀ་ཀྱི་ག", "ཅ་ཀྱི་ཆ", "ཀྱི་ཇ", *(f"ཏ་{one}ས་ཐ" for one in SYLLABLES[8:48])]
    systems = {"id": ["=1+1", *(f"u{k}" for k in range(1, 43))]} | dict.fromkeys("abc", heard)
    experiment = read_pages(path, systems, references)
    experiment.write_report(path, "ser", analysis="audit", n_iterations=10)
    return experiment


def tick(page, name):
    page.click(f".tick[aria-label^='Correct {name} ']")


def boxes(page):
    """Whether each place that is listed is ticked, by its id."""
    rows = "$$('tr:not(.group):has(.tick)')"
    own = "(row) => [row.cells[1].textContent, row.querySelector('.tick').checked]"
    return dict(page.get(f"{rows}.map({own})"))


def saved(page):
    """The ids in the file that the button would save, without the wait for a download."""
    text = page.run(
        """let file;
        const [create, click] = [URL.createObjectURL, HTMLAnchorElement.prototype.click];
        URL.createObjectURL = (one) => (file = one);
        HTMLAnchorElement.prototype.click = () => {};
        $$(".save button")[0].click();
        [URL.createObjectURL, HTMLAnchorElement.prototype.click] = [create, click];
        return file ? file.text() : "" """
    )
    return {row["id"].removeprefix("'") for row in csv.DictReader(io.StringIO(text))}


def test_one_tick_accepts_an_edit_and_the_saved_file_mends_the_references(page, show, path):
    experiment = write_audit(path)
    show(view="at=audit")
    tick(page, "all 3 places")
    assert [name for name, is_ticked in boxes(page).items() if is_ticked] == ["=1+1", "u1"]
    page.click(".group button")
    tick(page, "u1")
    assert page.get("$('.group .tick').indeterminate")
    page.click(".save button", "Save")
    file, end = page.downloads / "corrections.csv", time.monotonic() + 20
    while not (file.exists() and file.read_bytes().endswith(b"\n")) and time.monotonic() < end:
        page.run("await frame()")
    rows = list(csv.DictReader(io.StringIO(file.read_text("utf-8-sig"))))
    assert [(row["id"], row["metric"]) for row in rows] == [("'=1+1", "ser"), ("u2", "ser")]
    mended = tibwer.Experiment.read(path.with_suffix(".jsonl"), hyp_column="a", corrections=file)
    expected = ["ཀ་ཀྱི་ག", "ཅ་ཀི་ཆ", "ཀྱི་ཇ", *experiment.corpus.references[3:]]
    assert mended.corpus.references == expected


def test_a_pasted_address_shows_its_ticks_and_back_never_restores_one(page, show, path):
    write_audit(path)
    show(view="at=audit")
    tick(page, "u3")
    tick(page, "u4")
    link = page.get("location.href")
    show()
    page.paste(link)
    assert (boxes(page)["u3"], boxes(page)["u4"]) == (True, True)
    tick(page, "u3")
    assert saved(page) == {"u4"}
    page.click("[data-rows][aria-label*=u4]")
    tick(page, "u4")
    page.back()
    assert (saved(page), boxes(page)["u4"], address(page, "ticked")) == (set(), False, "")


def test_a_changed_reference_loses_its_ticks_and_ticks_out_of_sight_are_counted(page, show, path):
    write_audit(path)
    show(view="at=audit")
    tick(page, "=1+1")
    page.click(".analysis .toggle", "Show more")
    tick(page, "u40")
    write_audit(path, first="ཀ་ཀི་ག་ང")
    page.refresh()
    assert (saved(page), page.texts(".save [role=status]")) == (
        {"u40"},
        ["1 ticked, and 1 that this report no longer suggests"],
    )
    page.open(page.get("location.href"))
    assert "u40" not in boxes(page)
    page.click(".save label")
    assert boxes(page) == {"u40": True}
    page.click(".save button", "Clear")
    assert (saved(page), boxes(page)) == (set(), {"u40": False})
    page.click(".save button", "Undo")
    assert saved(page) == {"u40"}


def test_after_any_steps_the_boxes_the_chips_the_address_and_the_file_agree(page, show, path):
    write_audit(path)
    show(view="at=audit")
    rng, wanted, links, depth = random.Random(3), set(), [], 0
    names = dict(page.get("$$('[data-rows^=audit]').map((b) => [b.dataset.rows, b.ariaLabel])"))
    names = {key: label.split(" of ")[1].split()[0] for key, label in names.items()}
    steps = [*["tick"] * 8, *["filter", "back", "paste"] * 4, *["system", "reload"] * 2]
    for step in rng.sample(steps, len(steps)):
        name = rng.choice(list(names.values())[:5])
        if step == "tick":
            tick(page, name)
            wanted ^= {name}
        elif step == "filter":
            page.click(f"[data-rows][aria-label*='of {name} ']")
        elif step == "system":
            page.choose("#system", rng.choice("abc"))
        elif step == "back" and depth:
            page.back()
            depth -= 1
        elif step == "paste" and links:
            link, ticks = rng.choice(links)
            page.paste(f"{link}&pasted")
            wanted |= ticks
        elif step == "reload":
            page.refresh()
        depth += step in ("filter", "system")
        links.append((page.get("location.href"), set(wanted)))
        assert {name for name, is_ticked in boxes(page).items() if is_ticked} == wanted, step
        assert {names[f"audit:{key}"] for key in address(page, "ticked").split()} == wanted, step
        assert saved(page) == wanted, step
        chosen = [names[key] for key in [address(page, "rows")] if key]
        assert [chip.split()[0] for chip in page.texts(".filter")] == chosen, step
        assert page.texts("#status") == [f"{len(chosen) or 43} of 43 sentences"], step
    assert len({frozenset(ticks) for _, ticks in links}) > 3


def test_the_dialog_of_an_audits_row_outlines_its_own_place_in_view(page, show, path):
    reference = "<noise>😀" + "".join(LINES[:12]) + "ཨ་" + LINES[12] + "ཨ་ཀ"
    systems = dict.fromkeys("abc", (reference.replace("ཨ", "ཧ", 1).replace("ཨ", "ཨ་ཤ"),))
    experiment = tibwer.Experiment(systems, [reference], normalize={"ignore": "<.*?>"})
    experiment.write_report(path, "ser", analysis="audit", n_iterations=10)
    show(view="at=audit")
    for row, edit, outlined in ((1, "ཨ→ཧ", ["ཨ"]), (2, "∅→ཤ", ["ཨ་"])):
        page.click(f".analysis tr:nth-child({row}) .name button")
        page.wait("$('#suggestion', args[0])", edit)
        assert ["".join(page.texts("dialog .hit"))] == outlined
        assert is_on_screen(page, "$('dialog .hit')")
        page.click("#suggestion .tick")
        page.press("Escape")
        page.wait("!location.hash.includes('open')")
    assert page.texts(".save [role=status]") == ["2 ticked"]


@pytest.mark.parametrize("options", [{}, {"whole": True, "normalize": "ocr"}])
def test_a_page_keeps_its_lines_and_a_dropped_or_added_line_is_one(page, show, path, options):
    lines = [LINES[0], LINES[1].replace("་", "ས་", 1), *LINES[3:6], "ཨ་ཧ་" * 20, LINES[6]]
    experiment = read_pages(path, {"a": ["\n".join(lines), PAGES[1]]}, PAGES, **options)
    experiment.write_report(path, "cer", n_iterations=10)
    show()
    starts = "$$('li:first-child .reference .starts')"
    assert page.get(f"{starts}.map((one) => one.dataset.line)") == [
        *("line 1", "line 2", "line 3 dropped", "line 4", "line 5", "line 6"),
        *("added line", "line 7"),
    ]
    assert len(set(page.get(f"{starts}.map((s) => s.nextSibling.getClientRects()[0].x)"))) == 1
    assert "".join(page.texts("li:first-child .reference mark")) == LINES[2]
    assert "".join(page.texts("li:first-child .prediction .line")) == lines[5]
    assert lanes_face_each_other(page)
    copy = "getSelection().selectAllChildren($(args[0])); return `${getSelection()}`.trim()"
    assert page.run(copy, ".reference").splitlines() == LINES[:7]
    assert page.run(copy, ".prediction").splitlines() == lines
    assert [edit.split() for edit in page.texts("[data-edit]")] == [["ས", "1"]]
    assert page.texts(".faults")[0].startswith("1 line dropped and 1 added")
    assert page.texts("#status") == ["2 of 2 pages"]


@pytest.mark.parametrize("size", [(4000, 700), (1400, 2000)])
def test_a_scan_stays_in_view_moves_and_survives_a_change_of_system(page, show, path, size):
    path.with_name("1.svg").write_text(SVG.format(*size))
    worse = [page.replace("ི", "ེ") for page in PAGES]
    experiment = read_pages(path, {"a": [worse[0], PAGES[1]], "b": [PAGES[0], worse[1]]}, PAGES)
    experiment.write_report(path, "cer", media="{id}.svg", n_iterations=10)
    show(view="system=a")
    page.click("button.media")
    page.wait("$('img').style.aspectRatio")
    scan, texts = page.box(".frame"), page.box(".texts")
    assert scan["bottom"] <= texts["top"] if size[0] > size[1] else scan["right"] <= texts["left"]
    for _ in range(2):
        page.click(".zoom button", "+")
    assert page.box("img")["width"] > 2 * scan["width"]
    page.run("scrollBy(0, $('.texts').getBoundingClientRect().top + 100); await frame()")
    assert is_on_screen(page, "$('.frame')")
    before, x, y = page.box("img"), 200, round(page.box(".frame")["top"]) + 100
    page.drag((x, y), (x - 60, y))
    page.wait("Math.abs($('img').getBoundingClientRect().x + 60 - args[0]) < 2", before["x"])
    page.run("await frame()")
    moved = page.box("img")
    page.choose("#system", "b")
    assert ids(page) == "2 1"
    page.wait("Math.abs($('img').getBoundingClientRect().x - args[0]) < 2", moved["x"])
    assert page.box("img") == pytest.approx(moved, abs=2)
    page.requests.clear()


def test_one_systems_insertions_never_stretch_the_others(page, show):
    def columns(where):
        return page.get(f"$$('{where} .reference .cell').map((c) => c.getClientRects()[0].x)")

    reference = LINES[0]
    systems = {"right": [reference], "also right": [reference]}
    extra = {"loop": ["ཨ་" * 500 + reference], "adds": [reference.replace("་", "་ཧ་ཨ་", 29)]}
    found = []
    for others, against in (({"third": [reference]}, "third"), (extra, "adds")):
        show(systems | others, [reference], f"system=right&against={against}&open=1")
        page.press("Escape")
        listed = columns("#sentences")
        page.click("#sentences .id")
        found.append((listed, columns("dialog")))
    assert found[0] == found[1]
    page.press("Escape")
    assert page.texts("#sentences .aside") == ["ཧ་ཨ་"] * 29
    page.click("#sentences .toggle", "in line")
    assert (page.texts("#sentences .aside"), len(columns("#sentences"))) == ([], 88)


def test_a_row_of_units_marks_the_misreadings_of_that_unit_and_leads_to_the_first(page, show, path):
    start = "ས་སུ་ཀ ཁ་" + "".join(LINES) * 2
    experiment = tibwer.Experiment([start + "ག་ཤ་ཅཆ་ཧ"], [start + "ག་ས་ཅ ཆ་ཨ"])
    experiment.write_report(path, ["cer", "ser"], analysis="units", n_iterations=10)
    show(view="metric=ser")
    for unit, hits in (("ས", ["ས", "ཤ"]), ("␣", [" "])):
        page.click(f"[data-rows][aria-label$='of {unit}']")
        assert page.get("$$('#sentences mark.hit').map((one) => one.textContent)") == hits
        assert is_on_screen(page, "$('#sentences mark.hit')")
        assert is_on_screen(page, "document.activeElement")


def test_a_filter_applies_and_shows_or_is_gone(page, show, path):
    systems = {"a": ["ཁ", "ཀ", "ཅ"], "b": ["ཀ", "ག", "ང"]}
    experiment = tibwer.Experiment(systems, ["ཀ", "ཀ", "ང"])
    experiment.write_report(path, ["ser", "cer"], analysis="units", n_iterations=10)
    show(view="system=a&sort=input")
    page.click("[data-edit]", "ང→ཅ")
    for system in "ba":
        page.choose("#system", system)
        assert (page.texts(".filter"), ids(page), address(page, "edit")) == ([], "1 2 3", "")
    page.click("[data-rows][aria-label$='a · ཀ']")
    page.choose("#system", "b")
    assert (page.texts(".filter"), ids(page)) == (["b · ཀ ×"], "2")
    for metric in ("CER", "SER"):
        page.choose("#metric", metric)
        assert (page.texts(".filter"), ids(page), address(page, "rows")) == ([], "1 2 3", "")


def test_the_reader_keeps_their_place(page, show):
    references = [LINES[k % 16][:30] for k in range(300)]
    systems = {"a": ["ཀ"] * 150 + references[150:], "b": references[:150] + ["ཀ"] * 150}
    show(systems, references, "system=a", metrics="ser")
    row = f"[data-at='row:{ids(page).split()[20]}']"
    page.run("$(args[0]).scrollIntoView(); await frame(); await frame()", row)
    page.run("scrollBy(0, $(args[0]).getBoundingClientRect().top - 70)", row)
    page.wait("history.state.offset > 68 && history.state.offset < 72")
    link = page.get("location.href")
    for step in (page.refresh, partial(page.choose, "#system", "b"), page.back):
        step()
        assert page.box(row)["top"] == pytest.approx(70, abs=2)
    page.choose("#system", "b")
    page.click("#earlier")
    assert is_on_screen(page, "document.activeElement")
    for arrive in (page.paste, page.open):
        arrive(link)
        assert 60 < page.box(row)["top"] < 100
    page.paste(link.partition("#")[0] + "#q=ཀ")
    assert 60 < page.box("#aligned")["top"] < 100


def test_arrow_keys_pass_the_chosen_system(page, show):
    show({"a": ["ཀ"], "b": ["ཁ"], "c": ["ག་ག"]}, ["ཀ"], "system=b&against=a")
    page.run("$('#against').focus()")
    page.press("ArrowDown")
    assert page.texts(".legend .band") == ["b", "c"]
    page.run("$('#system').focus()")
    page.press("ArrowDown")
    assert page.texts(".legend .band") == ["c", "b"]


@pytest.mark.parametrize("turn", ["ཨོཾ་མ་", "ཀ", "ི", "།\n"])
def test_a_loop_unfolds_a_little_at_a_time(page, show, turn):
    show(["ཀ་ཁ་" + turn * (89_000 // len(turn))], ["ཀ་ཁ་"], metrics="cer")
    before = len(page.texts(".prediction")[0])
    page.click(".fold")
    assert before < len(page.texts(".prediction")[0]) < 1000
    assert is_on_screen(page, "document.activeElement")


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs poppler's pdftotext")
def test_print_shows_an_open_sentence_once_and_whole(page, show):
    reference = "first " + "middle " * 240 + "last"
    systems = {f"system{k}": [reference.replace("last", f"end{k}"), "other"] for k in range(8)}
    show(systems, [reference, "other"], "open=1", metrics="whitespace", n_iterations=10)
    words = printed(page).split()
    assert [words.count(f"end{k}") for k in range(8)] == [1] * 8
    assert "Ranking" not in words


def test_caveats_are_in_percent_and_health_opens_on_every_system(page, show, path):
    systems = {k: [line[:-3] for line in LINES] for k in range(16)}
    systems |= {k: ["ཨོཾ་མ་" * 400, *systems[k][1:]] for k in range(1, 16)}
    tibwer.Experiment(systems, LINES).write_report(path, "ser", analysis="health", n_iterations=10)
    show()
    assert "from 3.33% to 169.79%; the health table under Analyses" in page.texts(".caveats")[0]
    assert "loop" in page.texts(".analysis td")


def test_a_consensus_of_located_pages_is_disagreement_with_disputes_marked(page, show, path):
    path.with_name("volume.txt").write_text("".join(LINES), "utf-8")
    for name, slip in zip("abc", ("ཨ་", "", ""), strict=True):
        path.with_name(name).mkdir()
        for k, text in enumerate(PAGES):
            text = text.replace(LINES[1][:3], slip, 1) if slip and not k else text
            (path.parent / name / f"{k}.txt").write_text(text, "utf-8")
    folders = [path.with_name(name) for name in "abc"]
    whole = tibwer.Experiment.read(
        folders, path.with_name("volume.txt"), locate=True, consensus=True
    )
    for experiment, covers in ((whole, True), (whole.select([1, 0]), False)):
        experiment.write_report(path, "ser", analysis=["units", "health"], n_iterations=10)
        show(view="at=aligned&q=" + LINES[1][:20])
        assert page.texts(".reference .disputed") == [LINES[1][:2]]
        shown = page.get("document.title + document.body.innerText")
        assert "error" not in shown.lower()
        assert ["cover 87.5% of" in page.texts(s)[0] for s in ("#ranking", "#panel")] == [
            covers
        ] * 2


@pytest.mark.skipif(not AXE.exists(), reason="axe-core is absent; run npm install")
@pytest.mark.parametrize(("scheme", "size"), [("light", DESKTOP), ("dark", PHONE)])
def test_axe_finds_nothing_serious(page, show, path, scheme, size):
    write_with_tables(path)
    page.resize(*size)
    show()
    page.evaluate(AXE.read_text("utf-8") + ";0")
    page.run("document.documentElement.style.colorScheme = args[0]", scheme)
    page.run("$('details').open = true")
    for view in ("system=new&q=ཀ", "system=new&against=old&edit=S:པ:བ", "open=u3"):
        page.run("location.hash = args[0]", view)
        page.settle()
        found = page.run(
            """const {violations} = await axe.run({resultTypes: ["violations"]});
            return violations.filter(({impact}) => ["serious", "critical"].includes(impact))
              .map(({id, nodes}) => [id, nodes[0].html, nodes[0].failureSummary])"""
        )
        assert found == [], view


def test_awkward_texts_come_out_as_they_went_in(page, show):
    rng = random.Random(0)
    parts = [*"ཀཁ་་། \n\u200b\u202eིུྲ😀a", "སྒྲུབ", "།" * 8, "ག" * 14]
    columns = [["".join(rng.choices(parts, k=rng.randrange(9))) for _ in range(25)] for _ in "rab"]
    systems = {"a": columns[1], "b": columns[2]}
    show(systems, columns[0], "system=a&against=b&sort=input", metrics=["ser", "cer", "stack"])
    for metric in ("SER", "CER", "stack"):
        page.choose("#metric", metric)
        shown = page.run(
            "dispatchEvent(new Event('beforeprint'));"
            "return $$('#sentences .lanes > p').map((text) => text.textContent)"
        )
        assert [shown[k::3] for k in range(3)] == columns
        assert lanes_face_each_other(page)


def test_real_systems(page, show, garchen):
    system = "ft_v2_inference_checkpoint-43000"
    systems = {name: garchen[name] for name in ("base_transcript", system)}
    show(systems, garchen["uni"], ids=garchen["file_name"])
    page.search("ང")
    assert page.texts("#status") == ["76 of 893 sentences"]
    page.search("STT_GR_0027_0045_485800_to_488000")
    assert page.texts("#status") == ["1 of 893 sentences"]
    page.resize(*PHONE)
    show(view="metric=cer&against=base_transcript&q=STT_GR_0022_022")
    page.run("dispatchEvent(new Event('beforeprint'))")
    assert lanes_face_each_other(page)
    shown = page.get("$$('#sentences :is(.id, .lanes > p)').map((one) => one.textContent)")
    rows = [garchen["file_name"].index(name) for name in shown[::4]]
    columns = ("file_name", "uni", system, "base_transcript")
    assert shown == [garchen[column][row] for row in rows for column in columns] != []
