"""Whoever can reach a server that listens beyond loopback can look, and can change nothing."""

import ipaddress
import re
import socket

import psutil
import pytest
from playwright.sync_api import expect

from app import PAGES
from benchlake import Lake
from benchlake.lake.upkeep import edit
from tests.browsing import CHROMIUM, PATIENCE_MS, go, served, thrifty_browsers

OWN_ADDRESSES = [
    own.address
    for name, addresses in psutil.net_if_addrs().items()
    for own in addresses
    if own.family == socket.AF_INET
    and psutil.net_if_stats()[name].isup
    and not ipaddress.ip_address(own.address).is_loopback
]
WRITES = re.compile(r"\b(?:upload|browse|store|save|replace|relabel|remove|undo|higher|lower)\b", re.IGNORECASE)

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not CHROMIUM, reason="there is no Chromium on PATH"),
    pytest.mark.skipif(not OWN_ADDRESSES, reason="this machine has no address but loopback"),
]
expect.set_options(timeout=PATIENCE_MS)


def ways_to_write(page, url):
    go(page, url)
    expect(page.get_by_text("(read-only)")).to_be_attached()
    controls = page.locator("button, a, summary, input[type=file]").evaluate_all(
        "all => all.map(each => each.type === 'file' ? 'upload' : each.textContent.replace(/([a-z])([A-Z])/g, '$1 $2'))"
    )
    return [name for name in controls if WRITES.search(name) and not name.startswith("Save as ")]


def test_no_page_offers_a_way_to_write(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")  # the browser is to talk to this server, and to nothing between
    lake = Lake(tmp_path / "lake")
    with served(lake.folder, address=OWN_ADDRESSES[0]) as url, thrifty_browsers(tmp_path / "profile") as [browser]:
        page = browser.pages[0]
        page.route(lambda asked: not asked.startswith(f"{url}/"), lambda route: route.abort())
        assert [ways_to_write(page, f"{url}/{name}") for name in ("", "data")] == [[], []]
        assert not lake.folder.exists()

        (tmp_path / "t.csv").write_text("device,score\nCPU,1\nCPU,2\nGPU,3\n")
        lake.ingest(tmp_path / "t.csv")
        edit.relabel_runs(
            lake.folder, lake.sql("SELECT run_id FROM runs")["run_id"].to_list(), edit.parse_changes({"host": "pi"})
        )
        manifest = (lake.folder / "manifest.json").read_bytes()
        paths = ["" if name == "overview" else name for name in PAGES] + [
            "data?sources.row=1",
            "sql?query=DELETE+FROM+runs",
        ]
        assert {path: ways_to_write(page, f"{url}/{path}") for path in paths} == {path: [] for path in paths}
        expect(page.get_by_text("Only one read-only query")).to_be_visible()
        assert (lake.folder / "manifest.json").read_bytes() == manifest
        assert not (lake.folder / "queries").exists()
