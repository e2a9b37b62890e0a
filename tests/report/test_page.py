"""The report as a reader meets it, in headless Chromium."""

import shutil

import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
NAMES = "tbody td.fr-name"


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("no chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


@pytest.fixture
def show(browser, tmp_path):
    """Open a result's report, or some HTML. Errors and requests for other files fail the test."""
    file, faults = tmp_path / "report.html", []

    def open_page(content, width=1100, **settings):
        if isinstance(content, str):
            file.write_text(f"<!DOCTYPE html><meta charset=utf-8>{content}", encoding="utf-8")
        else:
            content.to_html(file)
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True, **settings)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda r: r.url == file.as_uri() or faults.append(r.url))
        page.goto(file.as_uri())
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert faults == []


def test_the_same_result_gives_the_same_file(make_result, tmp_path):
    for name in "ab":
        make_result().to_html(tmp_path / name, note="From <sales>")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert b"From &lt;sales&gt;" in (tmp_path / "a").read_bytes()


def test_the_answer_and_the_audit_come_first_even_without_scripts(show, make_result):
    page = show(make_result(), java_script_enabled=False)
    assert page.inner_text(".fr-lead").startswith("5 of 11 columns")
    assert page.locator("h2").all_inner_texts() == [
        "Audit of the data",
        "Causes and effects",
        "How much each column tells",
        "How sales varies with each",
        "Substitutes",
        "How many columns are enough",
        "Every column",
    ]
    assert page.locator("svg").count() == 5
    assert page.locator(NAMES).count() == 11
    assert page.is_hidden("input")


def test_an_empty_result_says_so(show, empty):
    page = show(empty)
    assert page.inner_text(".fr-lead").startswith("No column was found")
    assert page.locator("h2").all_inner_texts() == ["Audit of the data", "Every column"]


def test_search_sort_filter_and_pages_at_10000_columns(show, make_result):
    page = show(make_result(noise=10_000))

    def names():
        return page.locator(NAMES).all_inner_texts()

    assert page.inner_text(".fr-count") == "1 to 25 of 10,008 columns"
    assert names()[:2] == ["price", "reviews"]
    page.click("th >> text=Alone")
    assert names()[:4] == ["price", "reviews", "weather", "list_price"]
    page.click("th >> text=Alone")
    assert names()[0] == "season"
    page.select_option("select", "irrelevant")
    page.click("th >> text=Column")
    page.click("text=Next")
    assert names()[:2] == ["noise_25", "noise_26"]
    page.fill("input", "NOISE_999")
    assert names() == ["noise_999", *(f"noise_999{k}" for k in range(10))]
    assert set(page.locator("td.fr-reason").all_inner_texts()) == {"No link."}
    page.fill("input", "absent")
    assert page.inner_text(".fr-count") == "No column matches."


def test_markup_in_names_stays_text(show, hostile):
    # As a fragment, which has no content security policy to fall back on.
    page = show(hostile._repr_html_())
    assert page.evaluate("window.hacked") is None
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
    assert page.inner_text("h1") == "What matters for <b>$y$</b>"
    plain = {name for name in hostile.table.index if name.isprintable()}
    assert plain <= set(page.locator(NAMES).all_inner_texts())
    assert r"$\frac{$ and $x^2$" in page.locator("svg text").all_text_contents()


def test_reports_share_a_notebook_with_each_other_and_its_own_content(show, make_result):
    report = make_result()
    style = "e => [...getComputedStyle(e)].map(key => getComputedStyle(e).getPropertyValue(key))"
    own = "<table><tr><td id=own>a cell</td></tr></table>"
    unstyled = show(own).eval_on_selector("#own", style)
    page = show(own + report._repr_html_() + report._repr_html_())
    assert page.eval_on_selector("#own", style) == unstyled
    ids = page.eval_on_selector_all("[id]", "all => all.map(e => e.id)")
    assert len(ids) == len(set(ids))
    first, second = page.locator("article").all()
    second.locator("input").fill("season")
    assert (first.locator(NAMES).count(), second.locator(NAMES).count()) == (11, 1)


def test_nothing_spills_over_on_a_phone_or_on_paper(show, hostile):
    page = show(hostile, width=360)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.set_viewport_size({"width": 688, "height": 1000})
    page.emulate_media(media="print")
    assert page.evaluate("document.documentElement.scrollWidth") == 688
    assert page.is_hidden("input")
