"""The app as a user meets it. AppTest draws no chart, so only a browser can see that marks are there."""

import csv
import io
import re
import zipfile
from urllib.parse import urlencode, urlsplit

import pytest
from playwright.sync_api import expect

from benchlake.lake.records import Run, Samples
from tests.browsing import CHROMIUM, MARKS, PATIENCE_MS, go, served, settle
from tests.navigating import in_menu

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="there is no Chromium on PATH")]
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def tab(browser):
    opened, hosts = browser.pages[0], set()
    opened.set_viewport_size({"width": 1366, "height": 1400})
    opened.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
    return opened, hosts


@pytest.fixture
def page(tab):
    """No page may ask anything of another host."""
    opened, hosts = tab
    yield opened
    assert hosts <= {"127.0.0.1", None}


@pytest.fixture(scope="module")
def app(examples_lake):
    with served(examples_lake) as url:
        yield url


def visit(page, url, **choices):
    go(page, f"{url}?{urlencode(choices)}")


def charts(page):
    return page.get_by_test_id("stVegaLiteChart")


def downloaded(page, button):
    with page.expect_download() as download:
        page.get_by_test_id("stDownloadButton").get_by_role("button", name=button).first.click()
    return download.value.path().read_bytes()


@pytest.mark.parametrize(
    ("path", "choices", "count"),
    [
        ("tuning", {}, 4),  # first, so that a deep link meets a cold server
        ("variance", {}, 5),
        ("scaling", {}, 3),
        ("resources", {}, 6),
        ("resources", {"show": "Monitors"}, 4),
        ("compare", {}, 2),
        ("layers", {"against": "fp16.json", "profile": "int8.json"}, 1),
        ("choose", {"require": "step_time <= 50ms", "where": "experiment LIKE '%synthetic-training%'"}, 1),
        ("sql", {"as": "chart", "colour": "device"}, 1),
    ],
)
def test_each_page_draws_marks_in_all_its_charts(page, app, path, choices, count):
    visit(page, f"{app}/{path}", **choices)
    expect(charts(page)).to_have_count(count)
    for chart in charts(page).all():
        expect(chart.locator(".role-mark path").first).to_be_attached()
    expect(page.get_by_test_id("stSidebar").get_by_text("Experiment")).to_be_visible()
    assert page.locator(".bl-problem").all_inner_texts() == []
    assert path == "sql" or page.get_by_text("Synthetic data").count() == 1


def test_a_new_tab_says_when_it_has_its_first_chart_and_gets_the_rest_even_if_that_is_lost(browser, app):
    with browser.new_page() as page:
        page.add_init_script(
            """const send = fetch;
            fetch = (...all) => /first-chart/.test(all[0]) ? window.late = () => send(...all) : send(...all)"""
        )
        go(page, app)
        expect(charts(page)).to_have_count(5)
        assert page.evaluate("late().then((answer) => answer.status)") == 204


def test_a_finding_leads_to_its_chart(page, app):
    visit(page, app)
    expect(page.get_by_text("CPU has the lowest steady latency")).to_be_visible()
    page.get_by_role("link", name="Compare").click()
    expect(page.get_by_text("Steady latency: the best for each model")).to_be_in_viewport()


def test_the_best_batch_size_is_one_click_from_the_overview(page, app):
    visit(page, app)
    page.get_by_role("link", name="Choose").click()
    expect(page.get_by_role("textbox", name="Condition")).to_have_value(re.compile("experiment = 'synthetic-training"))
    expect(page.get_by_text(re.compile(r"^batch_size=\d+ has the highest throughput"))).to_be_visible()


def test_a_mark_leads_to_its_file_and_line_and_a_chart_to_its_sql_and_files(page, app):
    visit(page, f"{app}/tuning")
    charts(page).first.locator(".mark-symbol.role-mark path").last.click(force=True)
    expect(page.get_by_text(re.compile(r"from .*synthetic-tuning.*, line \d+"))).to_be_visible()
    settle(page)
    starts = {"PNG": b"\x89PNG", "PDF": b"%PDF", "SVG": b"<svg", "CSV": b"run_id,"}
    assert [name for name, start in starts.items() if not downloaded(page, name).startswith(start)] == []
    page.get_by_role("button", name="SQL").first.click()
    page.get_by_role("link", name="Open in the SQL page").click()
    expect(page.get_by_role("textbox", name="Query", exact=True)).to_have_value(re.compile("so_far"))
    expect(page.get_by_text(re.compile(r"^\d+ rows$"))).to_be_visible()


def test_a_change_is_drawn_and_one_click_compares_its_two_commits(page, app):
    visit(page, f"{app}/history")
    expect(charts(page)).to_have_count(4)
    expect(charts(page).first.locator(".role-mark path")).to_have_count(61)  # the values, and their levels
    commit = page.get_by_role("heading", name="chat_3b").first.inner_text().split()[-1]
    page.get_by_role("link", name="Compare this pair").first.click()
    expect(page.get_by_role("heading", name=f"Decode rate: commit {commit} against")).to_be_visible()


def test_upload_filter_share_the_link_edit_the_sql_and_download(page, benchlake):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        for device, seconds in (("CPU", 0.002), ("GPU", 0.008)):
            rows = "".join(f"0.02,{seconds * (1 + place / 100)}\n" for place in range(11))
            zipped.writestr(f"march/detector/avg_{device}_openvino_sync.csv", "first,avgTail\n" + rows)
    with served(benchlake.lake) as url:
        visit(page, f"{url}/data")
        file = {"name": "results.zip", "mimeType": "application/zip", "buffer": archive.getvalue()}
        page.locator("input[type=file]").set_input_files(file)
        page.get_by_role("button", name="Store 2 files").click()
        expect(page.get_by_text("Stored 2 files")).to_be_visible()
        in_menu(page, "variance").click()
        expect(charts(page).first).to_contain_text("CPU")
        page.get_by_role("combobox", name="Device").click()
        page.get_by_role("option", name="GPU").click()
        page.keyboard.press("Escape")
        expect(charts(page).first).not_to_contain_text("CPU")
        page.get_by_role("radio", name="log", exact=True).click()
        expect(charts(page).first).to_contain_text("log scale")
        link = page.url.removeprefix(url)
    with served(benchlake.lake) as url:
        page.goto(url + link)
        expect(charts(page).first).to_contain_text("log scale")
        expect(charts(page).first).not_to_contain_text("CPU")
        expect(page.locator(MARKS).first).to_be_attached()
        in_menu(page, "sql").click()
        query = page.get_by_role("textbox", name="Query", exact=True)
        query.fill(
            "SELECT model, '=1+1' AS text, median(value) AS s FROM samples "
            "WHERE metric LIKE 'steady%' AND device = 'GPU' GROUP BY 1"
        )
        page.get_by_role("button", name="Run").click()
        expect(page.get_by_text("1 row", exact=True)).to_be_visible()
        settle(page)
        [row] = csv.DictReader(io.StringIO(downloaded(page, "Download CSV").decode()))
        assert (row["model"], row["text"], float(row["s"])) == ("detector", "'=1+1", pytest.approx(0.0084))
        query.fill("SELECT modl FROM samples")
        page.get_by_role("button", name="Run").click()
        expect(page.get_by_text("LINE 1: SELECT modl")).to_be_visible()


def test_names_stay_text_and_live_follows_a_commit(page, benchlake):
    name = "<script>alert(1)</script> a*b*c ![](http://example.invalid/x) 50%_x o'brien"

    def measured(device):
        return Run(model=name, device=device, note=name, samples=[Samples("latency_s", [1.0, 2.0])])

    benchlake.store(measured("CPU"))
    with served(benchlake.lake) as url:
        page.goto(f"{url}/variance?live=true")
        expect(page.get_by_text(f"Latency of {name} on CPU", exact=True)).to_be_visible()
        expect(page.get_by_text(name, exact=True).last).to_be_visible()
        benchlake.store(measured("Hailo-8"), experiment="later")
        expect(charts(page).first).to_contain_text("Hailo-8")
