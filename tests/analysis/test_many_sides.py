"""Percentiles, several new sides, their geometric means, and experiments that are answered apart."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from benchlake import Lake, UsageError
from benchlake.lake.records import Run
from tests.analysis.sampled import sampled, steady, summarised

SIDES = {"base": "build = 'main'", "new": "build = 'a'"}


def lake_of(benchlake, *runs):
    benchlake.store(*runs)
    return Lake(benchlake.lake)


def test_a_percentile_is_of_all_calls_and_its_interval_is_from_the_rounds(benchlake):
    old, new = steady(1, 0, 6, 50, 0.2), steady(1.5, 1, 6, 50, 0.2)
    lake = lake_of(benchlake, sampled("m", old, build="main"), sampled("m", new, build="a"))
    (row,) = lake.compare(**SIDES, statistic="P95.0").table.rows(named=True)
    whole = [np.quantile(calls, 0.95) for calls in (old, new)]
    shares = [
        (np.log(np.quantile(c, 0.95, axis=1) / q) ** 2).sum() / 30 for c, q in zip((old, new), whole, strict=True)
    ]
    t = stats.t.ppf(0.975, 5 * sum(shares) ** 2 / np.square(shares).sum())
    assert (row["statistic"], row["base_mean"], row["new_mean"]) == ("p95", *map(approx, whole))
    assert row["ci_high"] == approx(row["ratio"] * np.exp(t * sum(shares) ** 0.5))


def test_the_median_of_one_value_a_round_shrugs_off_a_stray_round(benchlake):
    old, new = steady(1, 0, 15, 1), steady(1.1, 1, 15, 1)
    old[3] = 40
    lake = lake_of(benchlake, sampled("m", old, build="main"), sampled("m", new, build="a"))
    row = lake.compare(**SIDES, statistic="median").table.select("ratio", "verdict").row(0)
    assert row == (approx(np.median(new) / np.median(old)), "slower")


def test_a_printed_percentile_meets_samples(benchlake):
    printed = summarised("m", {"mean": 50, "p99.9": 300}, build="a")
    lake = lake_of(benchlake, sampled("m", [np.linspace(0, 100, 1001)], build="main"), printed)
    assert lake.compare(**SIDES, statistic="p99.9").table["ratio"].to_list() == approx([300 / 99.9])
    with pytest.raises(UsageError, match="p99"):
        lake.compare(**SIDES, statistic="p100")


@pytest.mark.parametrize("new", ["build != 'main'", ["build = 'a'", "build = 'b'"]])
def test_each_variant_has_its_rows_and_its_geometric_mean(benchlake, new):
    shape = np.array([0.98, 1, 1.02])
    factors = {"main": {"x": 1, "y": 1, "z": 1}, "a": {"x": 2, "y": 8, "z": 4}, "b": {"x": 0.5, "y": 0.5}}
    runs = [sampled(m, f * shape, build=build, tool=build) for build, own in factors.items() for m, f in own.items()]
    result = lake_of(benchlake, *runs).compare(base="build = 'main'", new=new)
    assert result.table.select("build", "model", "verdict").rows() == [
        *(("a", model, "slower") for model in "xyz"),
        *(("b", "x", "faster"), ("b", "y", "faster"), ("b", "z", "inconclusive")),
    ]
    first, second = result.geomeans.rows(named=True)
    assert (first["build"], first["ratio"], first["benchmarks"], first["left_out"]) == ("a", approx(4), 3, [])
    assert first["ci_high"] == approx(4 * np.exp(stats.t.ppf(0.975, 12) * 0.02 * (2 / 9) ** 0.5))
    assert (second["ratio"], second["verdict"], second["left_out"]) == (approx(0.5), "faster", ["z (no new value)"])
    assert [notice.code for notice in result.gate.unchecked] == ["missing"]
    assert "build=a" in next(notice.message for notice in result.notices if notice.code == "geomean")


def test_a_variant_that_never_ran_is_not_overlooked(benchlake):
    runs = [sampled("m", steady(1), build=build) for build in ("main", "a")]
    lake = lake_of(benchlake, *runs, Run(model="m", params={"build": "b"}, error="crashed"))
    result = lake.compare(base="build = 'main'", new="build != 'main'")
    assert result.table.select("build", "verdict").rows() == [("a", "same"), ("b", "inconclusive")]
    assert not result.gate.passed


def test_a_function_that_was_edited_and_measured_again_is_answered_apart(benchlake):
    for name, (old, new) in {"first": (1, 2), "second": (1.2, 0.6)}.items():
        benchlake.store(sampled("old", steady(old)), sampled("new", steady(new)), experiment=name)
    result = Lake(benchlake.lake).compare(base="model = 'old'", new="model = 'new'")
    assert result.table.select("base_experiments", "new_experiments", "ratio").rows() == [
        (["first"], ["first"], approx(2)),
        (["second"], ["second"], approx(0.5)),
    ]
    assert result.geomeans["ratio"].to_list() == [None]
