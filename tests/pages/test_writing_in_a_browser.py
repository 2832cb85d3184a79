"""The pages that write must act on what their user sees, and on nothing else."""

import io
import shutil
import zipfile

import pytest
from playwright.sync_api import expect

from benchlake import Lake
from benchlake.lake.upkeep import queries
from tests.browsing import CHROMIUM, PATIENCE_MS, chromium, served, settle

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="there is no Chromium on PATH")]
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    folder = tmp_path_factory.mktemp("app") / "lake"
    with served(folder) as url, chromium() as browser:
        yield folder, browser.new_context(base_url=url, viewport={"width": 1366, "height": 1600})


@pytest.fixture
def lake(app):
    shutil.rmtree(app[0], ignore_errors=True)
    return Lake(app[0])


@pytest.fixture
def visit(app):
    page = app[1].new_page()
    page.set_default_timeout(PATIENCE_MS)

    def visit(path):
        page.goto(path)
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


def upload(page, name, content, host=None):
    with page.expect_response(lambda response: "upload_file" in response.url):
        page.locator("input[type=file]").set_input_files({"name": name, "mimeType": "text/plain", "buffer": content})
    if host:
        page.get_by_text("Labels and options").click()
        page.get_by_role("textbox", name="Host").fill(host)
    press(page, "Read into the lake")
    expect(page.get_by_test_id("stFileUploader").filter(has_text=name)).to_have_count(0)
    settle(page)


def test_an_upload_sends_neither_the_files_nor_the_labels_of_the_one_before(lake, visit):
    page = visit("/data")
    upload(page, "first.csv", b"model,latency_ms\na,1\n", host="jetson")
    upload(page, "second.csv", b"model,latency_ms\nb,2\n")
    expect(page.get_by_text("Files: 1 read.")).to_be_visible()
    assert lake.sql("SELECT model, host FROM samples ORDER BY 1").rows() == [("a", "jetson"), ("b", None)]


def test_trouble_in_a_zip_comes_first_and_stays_until_it_is_dismissed(lake, visit):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.writestr("good.csv", "model,latency_ms\na,1\n")
        zipped.writestr("plot.py", "print(1)\n")
        zipped.writestr("cut.json", '[{"model": "b", "latency_ms": 2}, {"model": "c", "laten')
    page = visit("/data")
    upload(page, "results.zip", archive.getvalue())
    trouble = page.locator(".bl-problem")
    expect(trouble).to_contain_text("results.zip/cut.json")
    assert trouble.bounding_box()["y"] < page.get_by_test_id("stFileUploader").bounding_box()["y"]
    upload(page, "more.csv", b"model,latency_ms\nd,4\n")
    expect(trouble).to_contain_text("results.zip/cut.json")
    press(page, "Dismiss")
    expect(trouble).to_have_count(0)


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
