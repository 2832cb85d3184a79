"""The first screen, as a laptop shows it."""

import pytest
from playwright.sync_api import expect

from tests.browsing import CHROMIUM, MARKS, PATIENCE_MS, served, settle
from tests.navigating import in_menu

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="there is no Chromium on PATH")]
expect.set_options(timeout=PATIENCE_MS)


def test_an_upload_to_the_empty_overview_gives_a_finding_whose_chart_opens_the_full_one(benchlake, browser):
    rows = "".join(f"net,{device},{ms + n / 100}\n" for device, ms in (("CPU", 2), ("GPU", 8)) for n in range(6))
    file = {"name": "timings.csv", "mimeType": "text/csv", "buffer": f"model,device,latency_ms\n{rows}".encode()}
    with served(benchlake.lake) as url:
        page = browser.pages[0]
        page.set_viewport_size({"width": 1024, "height": 768})
        page.goto(url)
        settle(page)
        page.locator("input[type=file]").set_input_files(file)
        page.get_by_role("button", name="Store 1 file").click()
        expect(page.get_by_text("CPU has the lowest latency on net")).to_be_visible()
        small = page.get_by_test_id("stVegaLiteChart").first
        expect(small).to_contain_text("8.0")
        settle(page)
        small.click(force=True)  # the link lies over it
        expect(page.get_by_text("Latency: the best for each model")).to_be_in_viewport()
        in_menu(page, "variance").click()
        expect(page.get_by_role("heading", name="Variance")).to_be_visible()
        expect(page.locator(MARKS).first).to_be_attached()
