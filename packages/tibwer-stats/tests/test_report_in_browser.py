import shutil

import pytest

import tibwer

sync_api = pytest.importorskip("playwright.sync_api")
expect = sync_api.expect

pytestmark = pytest.mark.filterwarnings("ignore:too few")

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
REFERENCES = ["ཀ་ཁ་ག་ང།", "བསྒྲུབ་པ།", "ཅ་ཆ་ཇ་ཉ་ཏ་ཐ་ད་པ།", "ཟ།"]
SYSTEMS = {
    "old": ["ཀ", "ས་ས་ས་ས", "ཅ་ཆ་ཇ་ཉ་ཏ་ཐ་ད་པ།", "འ"],
    "new": ["ཀ་ཁ་ག་ང།", "བསྒུབ་བ།", "ཇ་ཉ་ཏ་ཐ་ད་བ།", "ཟ་ཡ་ར།"],
}
OPTIONS = {"ids": ["u1", "u2", "u3", "u4"], "labels": ["Read", "Read", "Sung", "Sung"]}


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    with sync_api.sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=path, args=OFFLINE)
        yield launched
        launched.close()


@pytest.fixture
def open_report(browser, tmp_path):
    """Every test also checks that the page logs nothing and asks for nothing but itself."""
    path, page = tmp_path / "report.html", browser.new_page(offline=True)
    noise, requests = [], []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda message: noise.append(str(message)))
    page.on("request", lambda request: requests.append(request.url))

    def load(predictions, references, **options):
        tibwer.write_report(path, predictions, references, **options)
        page.goto(path.as_uri())
        expect(page.locator("#status")).to_contain_text("sentences")
        return page

    yield load
    page.close()
    assert noise == []
    assert requests == [path.as_uri()]


def expect_ids(page, ids):
    expect(page.locator("#sentences .id")).to_have_text(ids.split())


def test_search_and_sort(open_report):
    page = open_report(SYSTEMS, REFERENCES, **OPTIONS)
    expect_ids(page, "u4 u2 u3 u1")
    for order, ids in (("edits", "u3 u4 u2 u1"), ("best", "u1 u3 u2 u4"), ("input", "u1 u2 u3 u4")):
        page.select_option("#sort", order)
        expect_ids(page, ids)
    for query, ids in (("ཆ་ཇ", "u3"), ("ཟ་ཡ", "u4"), ("u2", "u2"), ("sung", "u3 u4"), ("ཧ", "")):
        page.fill("#search", query)
        expect_ids(page, ids)


def test_switching_system_and_unit(open_report):
    page = open_report(SYSTEMS, REFERENCES, **OPTIONS)
    page.select_option("#system", label="new")
    second = page.locator("#sentences li", has_text="u2")
    expect(second.locator(".reference mark")).to_have_text(["བསྒྲུབ", "པ"])
    page.select_option("#metric", label="characters (CER)")
    expect(second.locator(".reference mark")).to_have_text(["སྒྲུ", "པ"])
    expect(second.locator(".prediction mark")).to_have_text(["སྒུ", "བ"])
    expect(page.locator("#ranking th:visible", has_text="macro")).to_have_text("macro CER")
    page.get_by_role("button", name="old", exact=True).click()
    expect(page.locator("#errors h2:visible")).to_have_text("Errors old")
    expect(page.locator("#sentences li").last).to_contain_text("u3")


def test_clicking_a_confusion_shows_where_it_occurs(open_report):
    page = open_report(SYSTEMS, REFERENCES, **OPTIONS)
    confusion = page.locator(".list-S button:visible").first
    expect(confusion).to_have_text("པ→བ 2")
    confusion.click()
    expect_ids(page, "u2 u3")
    expect(page.locator(".hit .reference mark")).to_have_text(["པ", "པ"])
    page.locator(".list-I button:visible").first.click()
    expect_ids(page, "u4")
    page.click("#clear")
    expect_ids(page, "u4 u2 u3 u1")


def test_markup_and_escapes_stay_text_everywhere(open_report):
    odd = "</script><script>alert(1)</script><img/src=x>\"'{{7*7}}\x1b[31m\ud800"
    page = open_report(
        {odd: [odd, "ཀ " + odd], "plain": ["ཀ", odd]},
        [odd, odd + "ཀ"],
        ids=[odd, 2],
        labels=[odd, 2],
        groups=[odd, 2],
        caveats=[odd],
        title=odd,
    )
    shown = tibwer.visible(odd)
    assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)
    assert "\x1b" not in page.content()
    assert page.title() == shown
    page.select_option("#system", label=shown)
    places = "h1|aside|#ranking .name|.pairs|.breakdown|.list-S|#chosen|.id|.label|.reference mark"
    for selector in places.split("|"):
        assert shown in "".join(page.locator(selector).all_text_contents()), selector
    clean = page.locator("#sentences li").last
    assert "".join(clean.locator(".prediction").all_text_contents()) == shown


def test_long_and_collapsed_output_unfolds_and_fits_a_phone(open_report):
    references = ["ཀ་ཁ་" * 400, "ཀ", "ཀ" * 500] + ["ཀ"] * 20
    predictions = [references[0], "ག་" * 500 + "ཀ", *references[2:]]
    page = open_report({"system" * 20: predictions}, references, labels=["label" * 20] * 23)
    page.set_viewport_size({"width": 360, "height": 700})
    page.get_by_role("button", name="492 more inserted").click()
    expect(page.locator("#sentences mark.I")).to_have_count(500)
    page.get_by_role("button", name="Show more of this text").click()
    long = page.locator("#sentences li").nth(1)
    assert "".join(long.locator(".reference").all_text_contents()) == references[0]
    page.click("#more")
    expect(page.locator("#sentences li")).to_have_count(23)
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_on_a_phone_the_dot_tells_the_verdict_even_beyond_the_axis(open_report):
    systems = {"a": ["ཀ"] * 12, "b": ["ཀ"] * 11 + ["ཁ་" * 99], "c": ["ཁ་" * 9] * 12}
    systems |= {"d": ["ཀ"] * 12, "e": ["ཀ"] * 12}
    page = open_report(systems, ["ཀ"] * 12, metrics="ser")
    page.set_viewport_size({"width": 360, "height": 700})
    filled = page.locator("#ranking .dot.stopped:visible").evaluate_all(
        "dots => dots.map(dot => getComputedStyle(dot)).map(s => s.backgroundColor === s.color)"
    )
    assert filled == [True, False]
