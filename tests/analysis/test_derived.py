"""Throughput, time a sample and samples a joule follow from what was stored, in every question."""

import numpy as np
import pytest

from benchlake import BenchlakeError, Lake
from benchlake.analysis.resources.sweeps import sweep_charts, sweep_groups, sweep_points
from benchlake.analysis.scope import Scope
from benchlake.lake.records import Run, Samples
from tests.analysis.sampled import by_model, sampled, steady, summarised

RATE = "throughput_per_s"


def test_a_mean_throughput_is_the_batch_over_the_mean_latency(benchlake):
    wide = steady(0.02, noise=0.8) * np.arange(1, 9)[:, None]
    benchlake.store(
        sampled("rounds", wide, batch_size=8),
        sampled("lone", [wide.ravel()], batch_size=8),
        *(sampled("runs", part, batch_size=8) for part in np.split(wide, 4)),
    )
    lake = Lake(benchlake.lake)
    result = lake.stats(RATE)
    for row in result.table.iter_rows(named=True):
        assert (row["mean"], row["unit_mean"]) == pytest.approx((8 / wide.mean(),) * 2)
        assert row["max"] == pytest.approx(8 / wide.min())
        assert row["ci_low"] < row["mean"] < row["ci_high"]
        assert row["derived_from"] == "latency_s"
    assert "derived" in {notice.code for notice in result.notices}
    assert by_model(lake.stats(RATE, warmup=5).table)["rounds"]["mean"] == pytest.approx(8 / wide[:, 5:].mean())
    assert lake.stats("time_per_sample_s").table["mean"].to_list() == pytest.approx([wide.mean() / 8] * 3)
    assert lake.sql("SELECT DISTINCT metric FROM results").rows() == [("latency_s",)]
    assert lake.stats().table["mean"].to_list() == pytest.approx([wide.mean()] * 3)


def test_nothing_is_derived_where_calls_overlap_or_over_what_was_stored(benchlake):
    both = [Samples("latency_s", [0.01]), Samples(RATE, [100.0, 300.0], iteration=[0, 1])]
    benchlake.store(
        sampled("async", [0.01], batch_size=4, mode="async"),
        sampled("served", [0.01], batch_size=4, concurrency=8),
        sampled("offered", [0.01], batch_size=4, request_rate=5),
        sampled("streams", [0.01], batch_size=4, streams=2),
        *(sampled(name, [0.01], batch_size=4, **{name: 4}) for name in ("num_streams", "nstreams", "NUM_STREAMS")),
        sampled("automatic", [0.01], batch_size=4, streams="AUTO"),
        sampled("hinted", [0.01], batch_size=4, hint="THROUGHPUT"),
        sampled("unbatched", [0.01]),
        sampled("alone", [0.01], batch_size=4, concurrency=1),
        sampled("stepped", [0.1], "step_time_s", batch_size=4, accumulation=8),
        Run(model="stored", params={"batch_size": 4}, samples=both),
    )
    rows = by_model(Lake(benchlake.lake).stats(RATE).table)
    assert {name: row["mean"] for name, row in rows.items()} == pytest.approx(
        {"alone": 400, "stepped": 320, "stored": 200}
    )
    assert rows["stored"]["derived_from"] is None
    with pytest.raises(BenchlakeError, match="energy_j"):
        Lake(benchlake.lake).stats("samples_per_j")


def test_summaries_and_energy_are_derived_too(benchlake):
    whole = [Samples("energy_j", [9.0]), Samples("total_time_s", [3.0])]
    benchlake.store(
        summarised("a", {"mean": 0.02, "median": 0.016, "min": 0.01, "max": 0.08, "p99": 0.05}, 100, batch_size=4),
        sampled("a", [0.1, 0.3], "energy_j", batch_size=4, mode="async"),
        Run(model="program", params={"batch_size": 4}, samples=whole),
    )
    lake = Lake(benchlake.lake)
    [row] = lake.stats(RATE).table.to_dicts()
    assert [row[name] for name in ("min", "mean", "median", "max", "unit_mean")] == pytest.approx(
        [50, 200, 250, 400, 200]
    )
    assert row["p99"] is None
    assert lake.choose(f"{RATE}.p1").table["value"].to_list() == pytest.approx([80])
    assert lake.stats("samples_per_j").table["mean"].to_list() == pytest.approx([20])


def test_every_question_takes_a_derived_metric(benchlake, tmp_path):
    for name, cost in (("old", 1), ("new", 2)):
        sizes = (1, 2, 4, 8)
        runs = (sampled("m", steady(cost * (0.01 + 0.001 * n), n + cost, noise=0.2), batch_size=n) for n in sizes)
        benchlake.store(*runs, experiment=name)
    lake, sides = Lake(benchlake.lake), {"base": "experiment = 'old'", "new": "experiment = 'new'"}
    slower, fewer = lake.compare("latency_s", **sides), lake.compare(RATE, **sides)
    assert (1 / fewer.table["ratio"]).to_list() == pytest.approx(slower.table["ratio"].to_list())
    assert (1 / fewer.table["ci_high"]).to_list() == pytest.approx(slower.table["ci_low"].to_list())
    assert set(fewer.table["verdict"]) == {"slower"}
    assert "derived" in {notice.code for notice in fewer.notices}

    law = lake.fit("time_per_sample_s", terms="1, batch_size^-1", where=sides["base"])
    assert law.table["estimate"].to_list() == pytest.approx([0.001, 0.01], rel=0.2)

    scope = Scope(benchlake.open(), "runs", conditions=(sides["base"],))
    sweep = sweep_charts(scope)[RATE]
    points = sweep_points(sweep_groups(scope, sweep), sweep)
    assert points["value"].to_list() == pytest.approx([n / (0.01 + 0.001 * n) for n in sizes], rel=0.06)
    assert lake.sql(scope.of("samples", RATE).sql()).height == 4 * 160
    assert lake.report(list=True, only="violin", set={"metric": RATE}).table.height == 1


def test_a_history_of_throughput_names_the_commit(benchlake, tmp_path):
    levels = [0.01] * 12 + [0.02] * 12
    benchlake.store(
        *(sampled("m", steady(level, n, 3, 3), batch_size=2, commit=f"{n:03x}cafe") for n, level in enumerate(levels))
    )
    [row] = Lake(benchlake.lake).history(RATE, repo=None).table.to_dicts()
    assert (row["commit"], row["verdict"], row["ratio"]) == ("00ccafe", "slower", pytest.approx(0.5, rel=0.03))
