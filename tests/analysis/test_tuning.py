import json

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchlake.analysis.scope import Scope
from benchlake.analysis.tuning import ranking, search
from benchlake.analysis.tuning.objectives import OBJECTIVES, workload_label
from benchlake.lake.change import change
from benchlake.lake.records import Run, Source
from benchlake.lake.rows import Rows
from benchlake.lake.snapshot import open_lake
from benchlake.lake.store import Entry, store

WORKLOAD = "dense.x86(float32[1,512], float32[10,512])"


def tuning(*trials, workload=WORKLOAD):
    """Each trial is (tile, seconds, joules); no seconds is a failure."""
    rows = [
        {
            "target": "llvm",
            "workload": workload,
            "iteration": place,
            "line": place + 1,
            "flop": 1e9,
            "config": json.dumps(tile if isinstance(tile, dict) else {"tile": tile}),
            "mean_cost_s": time and float(time),
            "energy_j": energy and float(energy),
            "status": "ok" if time else "failed",
            "error": None if time else "run_timeout",
        }
        for place, (tile, time, energy) in enumerate(trials)
    ]
    return Run(tool="tvm", trials=pl.DataFrame(rows))


def test_best_counts_a_config_once_and_never_ranks_a_failure(benchlake):
    benchlake.store(tuning((1, 2, 8), (2, None, None), (3, 1, 9), (1, 2, 4), (4, 3, 4), (5, 0.5, None)))
    by_energy = benchlake.rows("best")
    assert [(row["rank"], row["line"], row["gflops_per_watt"]) for row in by_energy] == [
        (1, 4, 0.25),
        (2, 5, 0.25),
        (3, 3, 1 / 9),
    ]
    by_time = benchlake.rows("best", "--objective", "gflops", "--top", 2)
    assert [(row["config"], row["gflops"]) for row in by_time] == [({"tile": 5}, 2), ({"tile": 3}, 1)]


def test_a_workload_without_energy_ranks_by_time_and_says_so(benchlake):
    benchlake.store(tuning((1, 2, None), (2, 1, None)))
    result = benchlake("best")
    assert "ranked by time" in result.err
    assert result.out.index("tile=2") < result.out.index("tile=1")
    assert workload_label(WORKLOAD, None) in result.out


def test_best_without_trials_says_how_to_get_some(benchlake):
    benchlake.store(Run(model="net"))
    result = benchlake("best")
    assert (result.status, "bench tvm" in result.err) == (1, True)


def test_a_label_is_short_and_tells_alike_workloads_apart():
    first, second = workload_label(WORKLOAD, "dense.x86"), workload_label(WORKLOAD.replace("10,", "20,"), "dense.x86")
    assert first.startswith("dense 1×512 #")
    assert first != second


def test_the_course_of_a_search(benchlake):
    benchlake.store(
        tuning(
            (0, None, None), ({"baseline": True}, 10, None), (2, 2.08, None), (3, 4, None), (4, 2, None), (2, 5, None)
        )
    )
    trials, time = Scope(benchlake.open(), "trials"), OBJECTIVES["mean_cost_s"]
    found = search.searches(trials, time).select(
        "trials", "failed", "best", "best_at", "within_5_pct", "first_within_5_pct", "speed_up"
    )
    assert found.rows() == [(6, 1, 2, 4, 2, 2, 5)]
    steps = trials.lake.frame(search.progress_sql(trials, time, [WORKLOAD], 50))
    assert steps.select("iteration", "best", "improved").rows() == [
        (1, 10, True),
        (2, 2.08, True),
        (4, 2, True),
        (5, 2, False),
    ]
    assert search.failures(trials).rows() == [("run_timeout", 1, 0)]
    knobs = search.knobs(trials, time).select("setting", "trials", "best", "worst")
    assert knobs.rows() == [("4", 1, 2, 2), ("2", 2, 2.08, 5), ("3", 1, 4, 4)]


def test_the_trade_off_is_worked_out_from_the_front(benchlake):
    benchlake.store(tuning((1, 1.0, 6), (2, 1.5, 4), (3, 2, 5)))
    assert [(row["line"], row["energy_ratio"]) for row in benchlake.rows("best", "--pareto")] == [(1, 1.5), (2, 1)]
    assert trade_offs(benchlake) == [
        "The fastest config takes 50.0% more energy than the lowest-energy config, which takes 50.0% longer."
    ]


def trade_offs(benchlake):
    return [n.text for n in ranking.pareto(Scope(benchlake.open(), "trials")).notices if n.level == "info"]


def test_the_fastest_is_called_the_thriftiest_only_where_it_had_rivals_and_none_was_faster(benchlake):
    workloads = {
        "agrees": [(1, 1, 1), (2, 2, 2)],
        "lone": [(1, 1, 1), (1, 2, 2), (2, None, None)],
        "outrun": [(1, 2, 1), (2, 3, 2), (3, 1, None)],
    }
    benchlake.store(*(tuning(*trials, workload=name) for name, trials in workloads.items()))
    outrun, agreeing, lone = trade_offs(benchlake)
    assert outrun.startswith("outrun") and "100% longer than a trial without one" in outrun
    assert agreeing.startswith("For 1 of 2 workloads") and lone.startswith("For 1 of 3 workloads, only one config")


@pytest.mark.parametrize(("factor", "ranks"), [(1.05, [1, 2]), (3, [1, 2, 1, 2])])
def test_logs_that_disagree_on_the_same_configs_are_ranked_apart(benchlake, factor, ranks):
    for name, scale in (("before", 1), ("now", factor)):
        benchlake.store(tuning((1, scale, None), (2, 2 * scale, None)), experiment=name)
    assert [row["rank"] for row in benchlake.rows("best")] == ranks


@settings(max_examples=8, derandomize=True, database=None, deadline=None)
@given(st.lists(st.tuples(st.integers(1, 6), st.integers(1, 6)), min_size=5, max_size=30))
def test_the_front_equals_brute_force(tmp_path_factory, costs):
    folder = tmp_path_factory.mktemp("lake")
    with change(folder) as lake:
        store(lake, [Entry(Source("log", "test", "test"), Rows([tuning(*((0, *cost) for cost in costs))]))])
    front = ranking.pareto(Scope(open_lake(folder), "trials")).table.select("mean_cost_s", "energy_j").rows()
    assert front == sorted({a for a in costs if not any(b != a and b[0] <= a[0] and b[1] <= a[1] for b in costs)})


def test_of_many_trials_the_extremes_stay(benchlake):
    benchlake.store(tuning(*((place, 0.01 if place == 777 else 1 + place % 7, None) for place in range(2000))))
    trials = Scope(benchlake.open(), "trials")
    points = trials.lake.frame(search.points_sql(trials, 100))
    assert points.height <= 100
    assert points["mean_cost_s"].min() == pytest.approx(0.01)
