"""The overview and /variance in a new tab, to their first chart, against an empty Streamlit page."""

import statistics
import sys

from harness import BENCHLAKE, Figure, timed

from tests.browsing import CHROMIUM, MARKS, PATIENCE_MS, chromium, served, settle

# It takes the words that `served` gives to `benchlake`.
EMPTY = """
import os, sys
script, port = sys.argv[1], sys.argv[sys.argv.index("--port") + 1]
flags = ["--server.address=127.0.0.1", f"--server.port={port}", "--server.headless=true",
         "--server.fileWatcherType=none", "--browser.gatherUsageStats=false", "--logger.hideWelcomeMessage=true"]
os.execv(sys.executable, [sys.executable, "-P", "-m", "streamlit", "run", script, *flags])
"""


def measure(scratch, large):
    if not CHROMIUM:
        print("skipped tabs: there is no Chromium on PATH")
        return
    timed([*BENCHLAKE, "demo", "--no-app", "--lake", scratch / "lake"])
    yield from figures(scratch, scratch / "lake")


def figures(scratch, lake, repeats=5):
    """The first view of each is left out."""
    script = scratch / "empty.py"
    script.write_text("import streamlit\nstreamlit.title('Empty')\n")
    with (
        served(lake) as ours,
        served(lake, command=[sys.executable, "-c", EMPTY, script]) as bare,
        chromium() as browser,
    ):
        context = browser.new_context(viewport={"width": 1366, "height": 900})
        views = {"empty": (bare, "h1"), "the overview": (ours, MARKS), "/variance": (f"{ours}/variance", MARKS)}
        _first, *rounds = [[_open(context, *view) for view in views.values()] for _ in range(repeats + 1)]
    medians = [[statistics.median(own) for own in zip(*times, strict=True)] for times in zip(*rounds, strict=True)]
    (_, empty), *pages = medians
    for name, (title, chart) in zip(list(views)[1:], pages, strict=True):
        detail = f"{chart:.2f} s against {empty:.2f} s; its title after {title:.2f} s"
        yield Figure(f"{name} in a new tab, against an empty page", chart / empty, at_most=1.5, detail=detail)


def _open(context, url, wanted):
    """The seconds to the title, and to what is wanted. The page notes them, because Playwright's own waits poll."""
    tab = context.new_page()
    tab.add_init_script(
        f"""window.seen = {{}};
        new MutationObserver(() => {{
            for (const one of ['h1', {wanted!r}])
                if (document.querySelector(one)) seen[one] ??= performance.now() / 1000;
        }}).observe(document, {{childList: true, subtree: true}});"""
    )
    tab.goto(url)
    tab.wait_for_selector(wanted, state="attached", timeout=PATIENCE_MS)
    settle(tab)
    seen = tab.evaluate("seen")
    tab.close()
    return seen["h1"], seen[wanted]
