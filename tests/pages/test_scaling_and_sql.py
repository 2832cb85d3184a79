"""/scaling answers on its first screen, and /sql hands out only the result of the query in its editor."""

import re
from urllib.parse import urlencode, urljoin

import pytest
from playwright.sync_api import expect

from benchlake.lake.change import change
from benchlake.lake.records import Source
from benchlake.lake.rows import Rows
from benchlake.lake.store import Entry, store
from tests.analysis.sampled import sampled
from tests.browsing import CHROMIUM, PATIENCE_MS, go, served, settle

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="there is no Chromium on PATH")]
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def page(tmp_path_factory, browser):
    """Model `a` takes n² + 1 seconds, and `b` twice that, with any of two values of `threads`."""
    folder = tmp_path_factory.mktemp("app") / "lake"
    runs = [
        sampled(model, [factor * (n * n + 1.0)], n=n, threads=threads)
        for model, factor in (("a", 1), ("b", 2))
        for threads in (1, 2)
        for n in range(1, 6)
    ]
    with change(folder) as lake:
        store(lake, [Entry(Source("/logs/sweep", "test", "sweep"), Rows(runs))])
    with served(folder) as url:
        opened = browser.pages[0]
        opened.set_viewport_size({"width": 1024, "height": 768})
        go(opened, f"{url}/sql")
        yield opened


def visit(page, path, **choices):
    go(page, urljoin(page.url, f"{path}?{urlencode(choices)}"))


def enter(page, label, text):
    settle(page)
    page.get_by_role("textbox", name=label, exact=True).fill(text)
    page.keyboard.press("Enter")


def test_scaling_opens_on_a_prediction_of_the_found_law_and_keeps_its_series(page):
    visit(page, "/scaling", series="b, threads=2")
    prediction = page.get_by_role("heading", name="the fit predicts")
    expect(prediction).to_contain_text("At n = 10 the fit predicts 202 s")
    expect(prediction).to_be_in_viewport(ratio=1)
    page.get_by_role("radio", name="typed").click()
    expect(page.get_by_role("textbox", name="Terms")).to_have_value("n^2, 1")
    enter(page, "Terms", "n^2, threads, 1")
    expect(page.get_by_role("heading", name="Latency by n: b", exact=True)).to_be_attached()
    expect(prediction).to_contain_text("At n = 10, threads = 2 the fit predicts 202 s")
    settle(page)
    page.get_by_role("radio", name="auto").click()
    expect(page.get_by_role("heading", name="Latency by n: b, threads=2")).to_be_attached()
    expect(prediction).to_contain_text("At n = 10 the fit predicts 202 s")


def test_a_released_link_with_terms_fits_those_terms(page):
    visit(page, "/scaling", terms="1, n", predict="n=3")
    expect(page.get_by_role("heading", name="the fit predicts")).to_contain_text("12.0 s")


def test_a_download_is_of_the_query_in_the_editor_and_its_name_says_if_it_is_cut(page):
    visit(page, "/sql", query="SELECT 1 AS old")
    button = page.get_by_test_id("stDownloadButton").get_by_role("button", name="Download CSV")
    editor = page.get_by_role("textbox", name="Query", exact=True)
    expect(button).to_be_visible()
    editor.fill("SELECT range AS new FROM range(50001)")
    expect(button).to_be_hidden()
    editor.blur()
    with page.expect_download() as download:
        button.click()
    lines = download.value.path().read_text().splitlines()
    assert (lines[0], len(lines), download.value.suggested_filename) == ("new", 50_001, "query-first-50000-rows.csv")
    editor.fill("SELECT nothing")
    editor.blur()
    expect(page.get_by_text("The query cannot be run")).to_be_visible()
    expect(page.get_by_test_id("stDownloadButton")).to_have_count(0)
    page.get_by_role("combobox", name="Examples").click()
    page.get_by_role("option", name="The metrics in this lake").click()
    expect(page.get_by_text("1 row", exact=True)).to_be_visible()
    expect(editor).to_have_value(re.compile("^-- The metrics"))
