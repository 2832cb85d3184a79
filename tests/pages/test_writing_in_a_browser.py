"""The pages that write must act on what their user sees, and on nothing else."""

import io
import shutil
import zipfile

import pytest
from playwright.sync_api import expect

from benchlake import Lake
from benchlake.lake.upkeep import queries
from tests.browsing import CHROMIUM, MARKS, PATIENCE_MS, served, settle

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="there is no Chromium on PATH")]
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    folder = tmp_path_factory.mktemp("app") / "lake"
    with served(folder) as url:
        yield folder, url


@pytest.fixture
def lake(app):
    shutil.rmtree(app[0], ignore_errors=True)
    return Lake(app[0])


@pytest.fixture
def visit(app, browser):
    page = browser.new_page()
    page.set_viewport_size({"width": 1366, "height": 1600})

    def visit(path):
        page.goto(app[1] + path)
        settle(page)
        return page

    yield visit
    page.close()


@pytest.fixture
def measured(lake, tmp_path):
    def measured(device):
        (tmp_path / f"{device}.csv").write_text(f"device,latency_ms\n{device},1\n{device},2\n")
        lake.ingest(tmp_path / f"{device}.csv")

    return measured


def press(page, name):
    page.get_by_role("button", name=name).click()


def choose_files(page, files):
    given = [{"name": name, "mimeType": "text/plain", "buffer": content} for name, content in files.items()]
    page.locator("input[type=file]").set_input_files(given)
    expect(page.get_by_role("heading", name="Preview")).to_be_visible()


def pick(page, label, option):
    settle(page)
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option, exact=True).click()


def test_a_preview_is_corrected_stored_and_one_click_from_its_chart(lake, visit, measured):
    measured("NPU")
    page = visit("/data?devices=NPU")
    choose_files(page, {"first.csv": b"net,latency\n![a](http://127.0.0.1/a),4\n![a](http://127.0.0.1/a),6\n"})
    expect(page.get_by_text("4 · 6")).to_be_visible()
    assert page.locator("img[src$='/a']").count() == 0
    pick(page, "Unit of column 2", "ms")
    expect(page.get_by_text("latency_s, from ms")).to_be_visible()
    pick(page, "Role of column 1", "tool")
    expect(page.get_by_text("you said so")).to_have_count(2)
    assert lake.sql("SELECT count(*) FROM sources").item() == 1
    page.get_by_role("textbox", name="Host", exact=True).fill("jetson")
    press(page, "Store 1 file")
    expect(page.get_by_text("Stored 1 file, with 1 run.")).to_be_visible()

    choose_files(page, {"second.csv": b"model,latency_ms\nb,2\n"})
    press(page, "Store 1 file")
    page.get_by_role("link", name="See the chart of the measurements").click()
    expect(page.get_by_role("heading", name="Variance")).to_be_visible()
    expect(page.locator(MARKS).first).to_be_attached()
    assert ("experiments=second.csv" in page.url, "NPU" in page.url) == (True, False)
    stored = lake.sql("SELECT tool IS NOT NULL, host, metric, value FROM samples WHERE device IS NULL ORDER BY value")
    assert stored.rows() == [
        (False, None, "latency_s", 0.002),
        *((True, "jetson", "latency_s", s) for s in (0.004, 0.006)),
    ]


def test_a_refusal_is_answered_on_the_page_even_after_the_rest_is_stored(lake, visit):
    polls = "".join(f"2031/01/02 03:04:0{second}.000, {load} %\n" for second in range(4) for load in (10, 90))
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.writestr("comma.csv", 'model,latency_s\na,"1,250"\n')
        zipped.writestr("gpus.csv", "timestamp, utilization.gpu [%]\n" + polls)
        zipped.writestr("plot.py", "print(1)\n")
    page = visit("/")  # of an empty lake, which it no longer is after the first file
    choose_files(page, {"results.zip": archive.getvalue()})
    expect(page.locator(".bl-problem")).to_contain_text("results.zip/comma.csv")
    settle(page)
    page.get_by_role("radio", name="comma").click()
    press(page, "Store 1 file")
    expect(page.get_by_role("heading", name="Not stored")).to_be_visible()
    assert lake.sql("SELECT value FROM samples").item() == 1.25
    settle(page)
    gpus = page.get_by_role("textbox", name="Number of GPUs")
    gpus.fill("2")
    gpus.press("Enter")
    press(page, "Store 1 file")
    expect(page.get_by_role("link", name="See the chart of the readings")).to_be_visible()
    assert lake.sql("SELECT max(value) - min(value) FROM telemetry GROUP BY sensor").rows() == [(0,), (0,)]
    press(page, "Dismiss")
    expect(page.get_by_text("Stored 1 file")).to_have_count(0)


def test_a_filter_outlasts_its_last_run_and_the_removal_can_be_undone(lake, visit, measured):
    measured("CPU"), measured("GPU")
    page = visit("/data?devices=GPU")
    press(page, "Remove the 1 listed")
    press(page, "Yes, remove")
    expect(page.get_by_text("No run has GPU.")).to_be_visible()
    settle(page)
    assert page.get_by_role("button", name="Remove the").count() == 0
    assert lake.sql("SELECT device FROM runs").rows() == [("CPU",)]
    press(page, "Undo the newest")
    expect(page.get_by_role("button", name="Remove the 1 listed")).to_be_visible()
    assert lake.sql("SELECT count(*) FROM samples").item() == 4


def test_live_waits_for_an_open_dialog(lake, visit, measured):
    measured("CPU")
    page = visit("/data?live=true")
    press(page, "Relabel the 1 listed")
    field = page.get_by_role("dialog").get_by_role("textbox", name="To")
    field.fill("march")
    measured("GPU")
    page.wait_for_timeout(4500)  # two of Live's looks at the lake
    assert field.input_value(timeout=1000) == "march"
    page.get_by_role("dialog").get_by_role("button", name="Close").click()
    expect(page.get_by_role("button", name="Relabel the 2 listed")).to_be_visible()
    measured("NPU")
    expect(page.get_by_role("button", name="Relabel the 3 listed")).to_be_visible()


def test_save_asks_before_it_replaces_a_query(lake, visit, measured):
    measured("CPU")
    queries.save(lake.folder, "mine", "SELECT 1")
    page = visit("/sql?query=SELECT+2")
    press(page, "Save")
    page.get_by_role("textbox", name="Name").fill("Mine")
    press(page, "Save in the lake")
    expect(page.get_by_text("There is a query named mine")).to_be_visible()
    assert lake.sql(saved="mine").item() == 1
    press(page, "Replace that query")
    expect(page.get_by_text("Saved as")).to_be_visible()
    assert lake.sql(saved="mine").item() == 2
