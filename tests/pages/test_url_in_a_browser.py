"""The URL is the view: on every page, with every control changed."""

import json
import math
import re
import shutil
import time

import polars as pl
import pytest

from app import PAGES
from benchlake.lake.records import Layer, Readings, Run, Samples
from tests.browsing import CHROMIUM, PATIENCE_MS, go, redrawn, served, settle, thrifty_browsers
from tests.conftest import Workbench
from tests.pages.controls import change, rest, view

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="there is no Chromium on PATH")]

TEXTS = {
    "Condition": "device <> 'a&b=c'",
    "Budget": "latency_s <= 9 s",
    "Repository": ".",
    "Base": "model = 'net'",
    "New": "model = 'rnn'",
    "Terms": "1, batch_size^2, threads^2",
    "Predict at": "batch_size=64, threads=2",
    "Query": "SELECT model, device, count(*) AS n, avg(run_id) AS m FROM runs GROUP BY ALL ORDER BY ALL",
}
STEP = "navigation.currentEntry.index"


def fill(lake, models, devices, suffix=""):
    def timed(seconds, **labels):
        values = [seconds * (1 + place / 100) for place in range(4)]
        both = [Samples("latency_s", values, [0, 0, 1, 1]), Samples("energy_j", [1 / v for v in values], [0, 0, 1, 1])]
        return Run(samples=both, **labels)

    def trials(size):
        rows = {"iteration": [0, 1, 2], "mean_cost_s": [3.0, 2.0, 1.0], "flop": 3e9, "line": [1, 2, 3]}
        configs = [json.dumps({"tile": 2**place}) for place in range(3)]
        return pl.DataFrame(rows | {"config": configs, "workload": f"dense([{size}])", "status": "ok"})

    def night(model, day):
        value = (2 if day > 6 else 1) + day % 3 / 100
        return Run(model=model, params={"commit": f"{day + 1:x}" * 8}, samples=[Samples("step_time_s", [value])])

    pairs = [(model, device) for model in models for device in devices]
    sweep = [
        timed(
            size * (place + 1) / threads / 100,
            model=model,
            device=device,
            params={"batch_size": size, "threads": threads},
        )
        for place, (model, device) in enumerate(pairs)
        for size in (1, 2, 4, 8)
        for threads in (1, 2)
    ]
    lake.store(*sweep, Run(model=models[0], error="out of memory"), experiment=f"{suffix}sweep")
    lake.store(*(night(model, day) for model in models for day in range(14)), experiment=f"{suffix}nights")
    for model in models:
        layers = [
            Layer(f"l{n}", f"Op{n % 2}", n, math.sqrt(n + len(model)), clock=clock)
            for n in range(23)
            for clock in ("host", "device")
        ]
        power = [Readings("board", "power_w", [0.0, 1.0, 2.0], [5.0, 7.0, 6.0])]
        profiled = Run(model=model, device=devices[0], layers=layers, readings=power)
        lake.store(profiled, Run(model=model, trials=pl.concat([trials(8), trials(16)])), experiment=f"{suffix}{model}")


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    """Gives the URL, and a function that serves the lake as it was `before` or is `after` a further ingest."""
    before, after = (Workbench(tmp_path_factory.mktemp(name), None) for name in ("before", "after"))
    fill(before, ["net", "rnn"], ["CPU", "GPU"])
    shutil.copytree(before.lake, after.lake)
    fill(after, ["alexnet"], ["APU"], "a-")  # all that it adds sorts first
    link = tmp_path_factory.mktemp("served") / "lake"

    def serve(when):
        link.unlink(missing_ok=True)
        link.symlink_to({"before": before, "after": after}[when].lake)

    serve("before")
    with served(link) as url:
        yield url, serve


@pytest.fixture(scope="module")
def tabs(profiles, app):
    """A tab in each of two browsers."""
    with thrifty_browsers(*profiles) as browsers:
        opened = [browser.pages[0] for browser in browsers]
        for page in opened:
            page.set_viewport_size({"width": 1100, "height": 700})
        go(opened[0], f"{app[0]}/sql")
        yield opened


def shows(page, wanted, part):
    """Charts are drawn some time after the script has ended."""
    settle(page)
    deadline = time.monotonic() + PATIENCE_MS / 4000
    while (found := view(page, part)) != wanted and time.monotonic() < deadline:
        rest(page)
    assert found == wanted


def steady(page, part):
    settle(page)
    seen = view(page, part)
    rest(page)
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while seen != (seen := view(page, part)) or "0," in seen.controls.values():  # a chart that is not drawn yet
        assert time.monotonic() < deadline, seen
        rest(page)
    return seen


def change_all(page, part):
    """A chart, then from the bottom up, as a choice may reset those below it. Gives each step of the history."""
    views, done, last = [steady(page, part)], set(), set()
    while waiting := [control for control in views[-1].controls if not {control, control[0]} & done]:
        control = max(reversed(waiting), key=lambda own: (own not in last, own[0] == "VegaLiteChart"))
        done.add(control[0] if control[0] == "VegaLiteChart" else control)  # one function makes all charts
        steps = page.evaluate(STEP)
        with redrawn(page) as expected:
            expected.append(changed := change(page, control, TEXTS))
        if not changed:
            continue
        views.append(steady(page, part))
        assert views[-1].query != views[-2].query, f"{control} is not in the URL"
        assert page.evaluate(STEP) == steps + 1, control
        assert [words for words in views[-1].words if "is missing" in words] == [], control
        hidden = {own for own in waiting if own not in views[-1].controls and own[0] != "VegaLiteChart"} - {control}
        if hidden - last and control not in last:
            with redrawn(page):  # it has hidden others, which must have their turn first
                page.go_back()
            views.pop()
            shows(page, views[-1], part)
            done.discard(control)
            last.add(control)
    return views


def holds_after_ingest(page, url, before, part):
    """A label may gain words, and a chart new series, but each choice is the same thing."""
    go(page, url)
    after = steady(page, part)
    assert set(before.query) <= set(after.query)
    assert [words for words in after.words if "is missing" in words] == []
    for control, value in before.controls.items():
        if control[0] not in ("DataFrame", "VegaLiteChart") and control[1] != "Page":
            assert set(re.findall(r"\w+", value)) <= set(re.findall(r"\w+", after.controls[control])), control
    assert {words for words in before.words if words.startswith("Run ")} <= set(after.words)


@pytest.mark.parametrize(("name", "part"), [*((name, "stMain") for name in PAGES), ("layers", "stSidebar")])
def test_a_view_holds_through_back_reload_a_new_browser_and_an_ingest(app, tabs, name, part):
    (url, serve), (page, other) = app, tabs
    serve("before")
    steps = page.evaluate(STEP)
    go(page, f"{url}/{name * (name != 'overview')}")
    first = steady(page, part), page.url
    assert page.evaluate(STEP) == steps + 1, "the defaults added a step to the history"
    views = change_all(page, part)
    assert len(views) > 1
    for steps, wanted in ((1 - len(views), views[0]), (len(views) - 1, views[-1])):
        with redrawn(page):
            page.evaluate(f"history.go({steps})")
        shows(page, wanted, part)
    page.reload()
    shows(page, views[-1], part)
    other.goto("about:blank")  # which empties `navigation`: Chromium counts only to 50
    other.goto(page.url)
    shows(other, views[-1], part)
    assert other.evaluate("navigation.entries().length") == 1, "loading added a step to the history"
    tabs.reverse()  # the next page starts from this load
    serve("after")
    holds_after_ingest(other, page.url, views[-1], part)
    holds_after_ingest(other, first[1], first[0], part)
