"""More series than a chart holds: the most telling come first, and each is on exactly one page."""

import json

import pytest

from benchlake.analysis.scope import Scope
from benchlake.charts.catalogue import KINDS, entries
from benchlake.charts.figure import Choices
from benchlake.charts.readable import drawn_rows
from benchlake.errors import UsageError
from benchlake.lake.records import Readings, Run, Samples

# Neither end of the ranking is among the first by name.
BEST, WORST, COUNT = 41, 43, 45


def level(number):
    return {BEST: 1.0, WORST: 900.0}.get(number, 10.0 + number)


def measured(number, metric="latency_s", model="net", values=None, **params):
    values = values or [level(number) * share for share in (0.999, 1, 1.001)]
    return Run(model=model, device="CPU", params=params, samples=[Samples(metric, values, list(range(len(values))))])


def pages(benchlake, kind, column, **choices):
    """The names that each page of a kind's one figure draws."""
    scope = Scope(benchlake.open(), "runs")
    [first] = KINDS[kind].figures(scope, Choices(choices))
    later = [
        next(KINDS[kind].figures(scope, Choices({**first.choices, "page": str(n + 1)}))) for n in range(1, first.pages)
    ]
    assert [figure.page for figure in (first, *later)] == list(range(1, first.pages + 1))
    found = [set(drawn_rows(figure)[column]) for figure in (first, *later)]
    assert sum(map(len, found)) == len(set().union(*found)) == COUNT
    return found


@pytest.mark.parametrize("kind", ["violin", "histogram", "ecdf", "order"])
def test_the_winner_and_the_loser_are_on_the_first_page(benchlake, kind):
    benchlake.store(*(measured(n, threads=n) for n in range(COUNT)))
    first, rest = pages(benchlake, kind, "label")
    assert {f"threads={BEST}", f"threads={WORST}"} <= first
    assert rest == {f"threads={n}" for n in range(23, 36)}


def test_best_follows_the_metric_and_a_doubtful_series_is_drawn(benchlake):
    drifting = [level(12) * (0.7 + 0.6 * call / 199) for call in range(200)]
    steady = [[level(n)] * 200 for n in range(COUNT)]
    values = [*steady[:12], drifting, *steady[13:]]
    benchlake.store(*(measured(n, "throughput_per_s", values=values[n], threads=n) for n in range(COUNT)))
    _, rest = pages(benchlake, "violin", "label")
    assert rest == {f"threads={n}" for n in range(7, 21) if n != 12}


@pytest.mark.parametrize(("column", "name"), [("model", "m{:02}"), ("panel", "threads={}")])
def test_models_and_panels_have_pages(benchlake, column, name):
    if column == "model":
        benchlake.store(*(measured(n, model=name.format(n)) for n in range(COUNT)))
    else:
        benchlake.store(*(measured(n, model=model, threads=n) for n in range(COUNT) for model in "ab"))
    assert {name.format(BEST), name.format(WORST)} <= pages(benchlake, "across", column, metric="latency_s")[0]


def test_lines_of_a_sweep_and_sensors_have_pages(benchlake):
    runs = [measured(n, "epoch_time_s", batch_size=n, accumulation=k) for n in range(COUNT) for k in (1, 2)]
    sensors = [Readings(f"rail{n:02}", "power_w", [0.0, 1.0], [level(n)] * 2) for n in range(COUNT)]
    benchlake.store(*runs, Run(readings=sensors))
    assert {f"batch_size={BEST}", f"batch_size={WORST}"} <= pages(benchlake, "sweep", "label", sweep="epoch_time")[0]
    assert f"rail{WORST}" in pages(benchlake, "trace", "sensor")[0]


def autotvm(size, setting, cost):
    task = ["llvm", "matmul", [size, 8, 8], {}]
    config = {"index": setting, "code_hash": None, "entity": [["tile", "ot", setting]]}
    return json.dumps({"input": task, "config": config, "result": [[cost], 0, 1, 1.7e9], "version": 0.2}) + "\n"


def test_workloads_and_a_knobs_values_have_pages(benchlake):
    lines = [autotvm(n + 1, 0, level(n)) for n in range(COUNT)] + [autotvm(1, n, level(n) + 1) for n in range(1, COUNT)]
    benchlake.ingest({"tune.log": "".join(lines)})
    assert len(pages(benchlake, "progress", "label", objective="mean_cost_s")) == 2
    assert str(BEST) in pages(benchlake, "knobs", "setting", objective="mean_cost_s")[0]


def test_a_page_past_the_end_says_so_and_a_bad_one_is_refused(benchlake):
    benchlake.store(*(measured(n, threads=n) for n in range(COUNT)))
    scope = Scope(benchlake.open(), "runs")
    [figure] = KINDS["ecdf"].figures(scope, Choices({"page": "9"}))
    assert (figure.page, "no page 9" in figure.notes[-1]) == (2, True)
    with pytest.raises(UsageError, match="from 1"):
        list(entries(scope, Choices({"page": "0"})))


def test_a_run_keeps_its_name_as_the_lake_grows(benchlake):
    def monitored(watts, **params):
        return Run(model="net", params=params, readings=[Readings("board", "power_w", [0.0, 1.0], [watts] * 2)])

    benchlake.store(monitored(5.0, threads=1))
    [before] = KINDS["trace"].figures(Scope(benchlake.open(), "runs"), Choices())
    benchlake.store(monitored(7.0, threads=2), path="later")
    [after] = KINDS["trace"].figures(Scope(benchlake.open(), "runs"), Choices(before.choices))
    assert (after.table["max"].item(), after.title != before.title) == (5.0, True)
