"""What a script that records its own values leaves in a lake: seeds, odd values, failures and many metrics."""

from dataclasses import replace

import numpy as np
import pytest

from benchlake import BenchlakeError, Lake
from benchlake.lake.records import Run
from tests.analysis.sampled import sampled, steady, summarised

SIDES = {"base": "model = 'old'", "new": "model = 'new'"}


def each_alone(benchlake, *runs):
    """An experiment for each run, as a loop over `record` makes."""
    for number, run in enumerate(runs):
        benchlake.store(run, experiment=f"record-{number}")
    return Lake(benchlake.lake)


def together(benchlake, *runs):
    benchlake.store(*runs)
    return Lake(benchlake.lake)


def subjects(result):
    return {notice.code: notice.subjects for notice in result.notices if notice.level == "warning"}


def test_seeds_of_one_round_are_repeats(benchlake):
    lake = each_alone(benchlake, *(sampled("m", [[value, value]], seed=int(value)) for value in (1.0, 2.0, 6.0)))
    for result in (lake.stats(), lake.stats(by="model")):
        assert result.table.select("unit", "units", "unit_mean").rows() == [("run", 3, 3)]
        assert "mixed" not in result.table["flags"].item() and not subjects(result)


def test_seeds_that_number_printed_means_are_repeats(benchlake):
    lake = together(benchlake, *(summarised("m", {"mean": value}, seed=value) for value in (1, 2, 6)))
    assert lake.stats().table.select("units", "unit_mean").rows() == [(3, 3)]


def test_seeds_with_rounds_of_their_own_stay_apart_and_mix_nothing(benchlake):
    lake = together(benchlake, *(sampled(model, steady(1, n), seed=n) for model in ("old", "new") for n in (1, 2)))
    assert lake.stats().table["seed"].to_list() == [1, 2, 1, 2]
    assert lake.compare(**SIDES, by="device").gate


@pytest.mark.parametrize(("again", "slopes"), [((), [2]), ((2,), [2]), ((9,), [None] * 6)])
def test_an_experiment_for_each_size_is_one_sweep_if_its_repeats_agree(benchlake, again, slopes):
    runs = [sampled("m", steady(slope * n, n, noise=1e-4), n=n) for slope in (2, *again) for n in (1, 2, 4)]
    lake = each_alone(benchlake, *runs)
    try:
        result = lake.fit(terms="n, 1")
    except BenchlakeError as error:
        result = error.result
    assert result.table.filter(term="n")["estimate"].round(2).to_list() == slopes
    assert ("pooled_experiments" in subjects(result), "experiments_apart" in subjects(result)) == (
        again == (2,),
        again == (9,),
    )


def test_values_that_are_not_finite_are_named(benchlake):
    lake = together(
        benchlake, sampled("old", [[np.nan, 1, 1], [1, np.inf, 1]], n=1), sampled("new", [[1] * 3] * 2, n=1)
    )
    assert subjects(lake.stats()) == {"not_finite": ("old",)}
    assert subjects(lake.stats(warmup=2)) == {}
    assert [text for topic, text, _ in lake.findings().table.rows() if topic == "What failed" and "2 values" in text]
    assert "not_finite" in subjects(lake.compare(**SIDES)) and "not_finite" in subjects(lake.fit(terms="n"))


def test_a_failure_names_its_series_and_a_condition_can_ask_for_status(benchlake):
    lake = Lake(benchlake.lake)
    with pytest.raises(MemoryError), lake.record(model="cut", experiment="test") as run:
        run.log(latency_s=1.0)
        raise MemoryError
    flaky = sampled("flaky", [1, 1])
    benchlake.store(flaky, replace(flaky, samples=(), error="crashed"), sampled("sound", [1, 1]), Run(error="other"))
    assert subjects(lake.stats(by="model"))["failed_runs"] == ("cut", "flaky")
    for where, models in {"status = 'ok'": ["flaky", "sound"], "error LIKE 'Memory%' OR value > 5": ["cut"]}.items():
        assert lake.stats(by="model", where=where).table["model"].to_list() == models


def test_a_warm_up_that_leaves_nothing_is_given_as_the_cause(benchlake):
    lake = together(benchlake, sampled("old", steady(1), n=1), sampled("new", steady(1), n=1))
    for ask in (lambda: lake.compare(**SIDES, warmup=20), lambda: lake.fit(terms="n", warmup=20)):
        with pytest.raises(BenchlakeError, match="`warmup`"):
            ask()


def test_stats_without_a_metric_describes_each(benchlake):
    lake = together(benchlake, sampled("a", [3, 5], "loss"), sampled("a", [1, 3]), sampled("b", [7, 9]))
    rows = lake.stats().table.select("metric", "model", "mean").rows()
    assert rows == [("latency_s", "a", 2), ("latency_s", "b", 8), ("loss", "a", 4)]
    assert lake.stats(where="model = 'b'").table["metric"].to_list() == ["latency_s"]
    assert lake.stats().chart().to_dict()["vconcat"] and "loss" in benchlake("stats").out
    assert benchlake("stats", "--where", "model = 'absent'").status == 1
