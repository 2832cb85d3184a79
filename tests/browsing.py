"""A freshly started app and a headless Chromium, for the tests and the benchmarks."""

import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright

BENCHLAKE = [sys.executable, "-m", "benchlake"]
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
MARKS = '[data-testid="stVegaLiteChart"] .role-mark path'
PATIENCE_MS = 120_000
FLAGS = [f"--disable-{part}" for part in ("background-networking", "component-update", "sync", "quic", "gpu")]
# Painting, above all of the spinners, would take most of a test's time.
UNPAINTED = """const sheet = new CSSStyleSheet();
sheet.replaceSync("html {opacity: 0} * {animation: none !important; transition: none !important}");
document.adoptedStyleSheets = [sheet];"""
# No page lives long enough to repay optimising its scripts, and nobody sees the address bar's pop-ups.
THRIFTY = [
    "--js-flags=--max-optimized-bytecode-size=0 --no-maglev",
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup",
]
_PORTS = []  # a browser caches by the port too


@contextmanager
def served(lake, *words, command=BENCHLAKE, cwd=None, address=None):
    """Gives the app's URL. An `address` is one of this machine's own; without it the app takes its default."""
    host, words = address or "127.0.0.1", (*words, "--address", address) if address else words
    port = _free_port(host)
    server = subprocess.Popen([*command, "app", "--lake", str(lake), "--port", str(port), "--debug", *words], cwd=cwd)
    try:
        deadline = time.monotonic() + PATIENCE_MS / 1000
        while not _listening(host, port):
            assert server.poll() is None and time.monotonic() < deadline, "the app did not start"
            time.sleep(0.1)
        yield f"http://{host}:{port}"
    finally:
        server.kill()
        server.wait()


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        yield browser
        browser.close()


@contextmanager
def thrifty_browsers(*profiles):
    """One for each profile, a folder without which Chromium compiles the app at every load."""
    with sync_playwright() as playwright:
        launch = playwright.chromium.launch_persistent_context
        browsers = [launch(profile, executable_path=CHROMIUM, args=[*FLAGS, *THRIFTY]) for profile in profiles]
        for browser in browsers:
            browser.set_default_timeout(PATIENCE_MS)
            browser.add_init_script(UNPAINTED)
        yield browsers
        for browser in browsers:
            browser.close()


def go(page, url):
    """Load a URL or, within the app, go Forward to it. That keeps nothing of the view before, and costs far less."""
    if urlsplit(page.url).netloc != urlsplit(url).netloc:
        page.goto(url)
        settle(page)
        return
    with redrawn(page):
        page.evaluate("url => { history.pushState({}, '', url); dispatchEvent(new PopStateEvent('popstate')) }", url)


def settle(page):
    """Wait until the page's script has ended and its parts have loaded, and fail if it raised."""
    page.wait_for_selector("h1, .bl-problem", timeout=PATIENCE_MS)
    page.wait_for_selector('[data-testid="stApp"][data-test-script-state="notRunning"]', timeout=PATIENCE_MS)
    page.wait_for_selector('[data-testid="stSkeleton"]', state="detached", timeout=PATIENCE_MS)
    assert page.get_by_test_id("stException").all_inner_texts() == []


@contextmanager
def redrawn(page):
    """Wait for the run of the page that an action starts. Put False in the list that this gives if it starts none."""
    script, expected = "document.querySelector('#bl-url + script')?.textContent", []
    before = page.evaluate(script)
    yield expected
    if all(expected):
        page.wait_for_function(f"before => {script} !== before", arg=before, polling=50, timeout=PATIENCE_MS)
        settle(page)


def _free_port(host):
    for port in (*_PORTS, 0):
        with suppress(OSError), socket.create_server((host, port)) as probe:
            _PORTS.extend([] if port else [probe.getsockname()[1]])
            return probe.getsockname()[1]
    raise AssertionError(f"{host} has no free port")


def _listening(host, port):
    with socket.socket() as client:
        return client.connect_ex((host, port)) == 0
