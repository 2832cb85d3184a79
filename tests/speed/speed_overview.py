"""The overview in a new tab, to its first chart, against an empty Streamlit page."""

import statistics
import sys

from harness import BENCHLAKE, ROOT, Figure, timed

from tests.browsing import CHROMIUM, MARKS, PATIENCE_MS, chromium, served, settle

# It takes the words that `served` gives `benchlake`.
_SERVE_EMPTY = """
import sys
from streamlit.web.cli import main
port = sys.argv[sys.argv.index("--port") + 1]
main(["run", sys.argv[1], "--server.port", port, "--server.address=127.0.0.1", "--server.headless=true",
      "--browser.gatherUsageStats=false", "--logger.hideWelcomeMessage=true", "--server.fileWatcherType=none"])
"""


def measure(scratch, large):
    if not CHROMIUM:
        print("skipped overview: there is no Chromium on PATH")
        return
    lake, empty = scratch / "lake", scratch / "empty.py"
    timed([*BENCHLAKE, "ingest", *sorted(ROOT.glob("examples/*-*/")), "--lake", lake])
    empty.write_text("import streamlit as st\nst.title('Empty')\n")
    with (
        served(lake) as overview,
        served(lake, command=[sys.executable, "-c", _SERVE_EMPTY, str(empty)]) as nothing,
        chromium() as browser,
    ):
        context = browser.new_context(viewport={"width": 1366, "height": 900})
        rounds = [(_new_tab(context, overview, MARKS), _new_tab(context, nothing, "h1")) for _ in range(6)]
    seconds, baseline = (statistics.median(times) for times in zip(*rounds[1:], strict=True))
    detail = f"{seconds:.2f} s against {baseline:.2f} s; the first view took {rounds[0][0]:.2f} s"
    yield Figure("the overview's repeat view in a new tab", seconds / baseline, at_most=1.5, detail=detail)


def _new_tab(context, url, selector):
    """Timed inside the page, because Playwright's own waits poll."""
    tab = context.new_page()
    tab.add_init_script(f"""new MutationObserver(() => {{
        if (!window.shownAt && document.querySelector({selector!r})) window.shownAt = performance.now();
    }}).observe(document, {{childList: true, subtree: true}})""")
    tab.goto(url)
    seconds = tab.wait_for_function("window.shownAt", timeout=PATIENCE_MS).json_value() / 1000
    settle(tab)
    tab.close()
    return seconds
