"""/variance at 10 million samples, in Chromium on a running server, against a bare DuckDB quantile query."""

import statistics
import sys
import time

import polars as pl
from harness import Figure, alternate, timed
from speed_stats import BARE, fill, write_bare

from benchlake.analysis.scope import Scope
from benchlake.charts.catalogue import KINDS
from benchlake.charts.figure import Choices, Style
from benchlake.charts.spec import vega_lite
from benchlake.lake.change import change
from benchlake.lake.schema import conform
from benchlake.lake.snapshot import open_lake
from benchlake.lake.store import append_values
from tests.browsing import CHROMIUM, MARKS, PATIENCE_MS, chromium, served, settle
from tests.navigating import in_menu

SHAPES = {"20 models": (10_000, 10, 100), "one model": (1, 100, 100_000)}
SPIKE_S = 5.0


def measure(scratch, large):
    for name, shape in SHAPES.items():
        lake, bare = scratch / name, scratch / f"{name}.parquet"
        fill(lake, *shape)
        write_bare(lake, bare)
        if not CHROMIUM:
            print("skipped page: there is no Chromium on PATH")
            break
        [baseline] = alternate(lambda bare=bare: timed([sys.executable, "-c", BARE, bare]))
        targets = {"first chart": 4, "repeat view": 1, "repeat view in a new tab": None}
        for (view, target), seconds in zip(targets.items(), _views(lake), strict=True):
            detail = f"{seconds:.2f} s against {baseline.wall_s:.2f} s"
            yield Figure(
                f"{view}, 10 million samples of {name}", seconds / baseline.wall_s, at_most=target, detail=detail
            )
    yield from _rows_sent(lake)


def _views(lake):
    """The median seconds to the first marks. A commit before each round leaves the server nothing cached."""
    rounds = []
    with served(lake) as url, chromium() as browser:
        context = browser.new_context(viewport={"width": 1366, "height": 900})
        page = context.new_page()
        page.goto(f"{url}/variance")
        settle(page)
        for _ in range(3):
            _append(lake, 0.003)
            times = [_by_link(page), _by_link(page)]
            tab, start = context.new_page(), time.perf_counter()
            tab.goto(f"{url}/variance")
            tab.wait_for_selector(MARKS, state="attached", timeout=PATIENCE_MS)
            rounds.append([*times, time.perf_counter() - start])
            settle(tab)
            tab.close()
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def _by_link(page):
    in_menu(page, "tuning").click()
    page.wait_for_selector("text=no tuning trials", timeout=PATIENCE_MS)
    page.wait_for_selector(MARKS, state="detached", timeout=PATIENCE_MS)
    settle(page)
    link = in_menu(page, "variance").element_handle()
    # Timed inside the page, because Playwright's own waits poll.
    seconds = page.evaluate(
        """([link, marks]) => new Promise(done => {
            const start = performance.now();
            new MutationObserver((_, observer) => {
                if (document.querySelector(marks)) { observer.disconnect(); done((performance.now() - start) / 1000); }
            }).observe(document.body, {childList: true, subtree: true});
            link.click();
        })""",
        [link, MARKS],
    )
    settle(page)
    return seconds


def _append(lake, value):
    with change(lake) as changing:
        run_id, rounds = changing.read("runs")["run_id"][0], changing.manifest.version + 1000
        sample = {"run_id": [run_id], "metric": "latency_s", "round": rounds, "iteration": 0, "value": value}
        append_values(changing, "samples", conform("samples", pl.DataFrame(sample)))


def _rows_sent(lake):
    _append(lake, SPIKE_S)
    scope, counts, showing = Scope(open_lake(lake), "runs"), [], 0
    for kind in ("violin", "histogram", "ecdf", "order"):
        [figure] = KINDS[kind].figures(scope, Choices({"metric": "latency_s", "model": "model0"}))
        rows = [
            row for rows in vega_lite(figure.draw(Style()), Style())["datasets"].values() for row in rows.to_dicts()
        ]
        counts.append(len(rows))
        showing += any(round(row.get("value") or row.get("high") or 0) == SPIKE_S * 1000 for row in rows)  # in ms
    yield Figure("most rows that a chart of 10 million samples sends", max(counts), "rows", at_most=5000)
    yield Figure("charts that show one planted spike", showing, "of 4", at_least=4)
