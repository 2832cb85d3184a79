from datetime import datetime

import numpy as np
import pytest
from matplotlib.cbook import boxplot_stats
from pytest import approx
from scipy import stats

from benchlake.analysis.statistics.describe import MOMENTS, describe, moments
from benchlake.analysis.statistics.summaries import split_summaries
from tests.analysis.sampled import by_model, groups_of, sampled, steady, summarised


def interval(means):
    """No bound on a time is negative."""
    return approx(np.maximum(stats.t.interval(0.95, len(means) - 1, np.mean(means), stats.sem(means)), 0))


def bounds(row):
    return row["ci_low"], row["ci_high"]


def test_moments_agree_with_numpy_and_whiskers_with_matplotlib(benchlake):
    rng = np.random.default_rng(1)
    makers = (rng.lognormal, rng.normal, lambda size: rng.integers(0, 4, size), lambda size: rng.pareto(0.5, size))
    data = {f"{kind}-{n}": make(size=n) for kind, make in enumerate(makers) for n in (2, 3, 4, 9, 50, 1001)}
    groups = groups_of(benchlake, *(sampled(name, [values]) for name, values in data.items()))
    found = by_model(moments(groups))
    for name, values in data.items():
        box = boxplot_stats(values)[0]
        low, median, high, p90, p99 = np.quantile(values, [0.25, 0.5, 0.75, 0.9, 0.99])
        spread = [values.std(ddof=1), values.std(), low, high, p90, p99, box["whislo"], box["whishi"]]
        expected = [len(values), values.min(), values.mean(), median, values.max(), *spread, 1, "samples"]
        assert [found[name][column] for column in MOMENTS] == approx(expected), name


def test_each_round_weighs_the_same_in_the_interval(benchlake):
    rounds = [[1, 2, 3, 2, 2, 2], [4], [3, 3.5]]
    (row,) = describe(groups_of(benchlake, sampled("m", rounds))).rows(named=True)
    assert (row["unit"], row["units"], row["unit_mean"]) == ("round", 3, approx(9.25 / 3))
    assert row["mean"] == approx(22.5 / 9)
    assert bounds(row) == interval([2, 4, 3.25])


def test_three_runs_are_the_units_and_two_are_not(benchlake):
    runs = [[[1, 3], [4]], [[5], [6]], [[2], [3], [7]]]
    groups = groups_of(benchlake, *(sampled("three", r) for r in runs), *(sampled("two", r) for r in runs[:2]))
    found = by_model(describe(groups))
    assert (found["three"]["unit"], bounds(found["three"])) == ("run", interval([3, 5.5, 4]))
    assert (found["two"]["unit"], bounds(found["two"])) == ("round", interval([2, 4, 5, 6]))


@pytest.mark.parametrize("warmup", [0, 2])
def test_one_round_is_cut_into_five_batches_whatever_its_length_and_gaps(benchlake, warmup):
    rng = np.random.default_rng(2)
    data = {f"whole-{n}": rng.uniform(1, 2, n) for n in (4, 5, 6, 7, 8, 9, 10, 11, 23)}
    data |= {f"gaps-{n}": np.where(np.arange(n) % 4 == 1, np.nan, rng.uniform(1, 2, n)) for n in (5, 12, 41)}
    found = by_model(describe(groups_of(benchlake, *(sampled(name, [v]) for name, v in data.items())), warmup))
    for name, values in data.items():
        kept = values[warmup:][np.isfinite(values[warmup:])]
        means = [batch.mean() for batch in np.array_split(kept, min(5, len(kept)))]
        assert (found[name]["unit"], found[name]["units"], bounds(found[name])) == (
            "batch",
            len(means),
            interval(means),
        )


def test_a_round_without_its_order_is_one_batch_and_keeps_every_value(benchlake):
    (row,) = describe(groups_of(benchlake, sampled("m", [[1, 2, 6]], ordered=False)), warmup=1).rows(named=True)
    assert (row["count"], row["units"], row["unit_mean"], bounds(row)) == (3, 1, 3, (None, None))


def test_what_is_undefined_is_null_and_zeros_are_kept(benchlake):
    data = {"one": [[2]], "zeros": [[0, 0], [0, 0]], "some": [[1, np.nan, np.inf, 0]], "none": [[np.nan]]}
    table = describe(groups_of(benchlake, *(sampled(name, rounds) for name, rounds in data.items())))
    found = by_model(table)
    assert not any(value != value for row in table.rows() for value in row)
    assert (found["one"]["std"], found["one"]["std_pop"], bounds(found["one"])) == (None, 0, (None, None))
    assert (bounds(found["zeros"]), found["zeros"]["flags"]) == ((0, 0), ["few_rounds"])
    assert (found["some"]["count"], found["some"]["mean"]) == (2, 0.5)
    assert (found["none"]["count"], found["none"]["mean"], found["none"]["flags"]) == (0, None, [])


def test_summaries_never_pool_with_samples_or_with_each_other(benchlake):
    printed = {"mean": 2.0, "p50": 1.5, "min": 1.0, "p99": 7.0, "std": 0.5}
    runs = [sampled("m", steady(1)), summarised("m", printed, 40, threads=1), summarised("m", {"median": 9}, threads=2)]
    own, first, second = describe(split_summaries(groups_of(benchlake, *runs))).rows(named=True)
    assert (own["basis"], own["count"], own["runs"]) == ("samples", 160, 1)
    assert [first[name] for name in ("count", "mean", "median", "min", "p99", "std", "max")] == [
        40,
        2,
        1.5,
        1,
        7,
        0.5,
        None,
    ]
    assert (second["count"], second["mean"], second["unit_mean"], bounds(second)) == (None, None, 9, (None, None))
    assert (first["label"], second["label"]) == ("summary, threads=1", "summary, threads=2")
    assert "mixed" not in first["flags"]


def test_summaries_left_together_are_a_value_each_and_use_one_statistic(benchlake):
    runs = [summarised("m", {"mean": 9, "median": 1}), *(summarised("m", {"median": v}) for v in (2, 4))]
    (row,) = describe(groups_of(benchlake, *runs)).rows(named=True)
    assert (row["mean"], row["unit"], bounds(row)) == (None, "run", interval([1, 2, 4]))


def test_groups_can_be_rounds_and_conditions_can_name_a_sample(benchlake):
    groups = groups_of(benchlake, sampled("m", [[1, 3, 50], [5, 60, 7]]), by=["round"], where="value < 10")
    assert describe(groups).select("round", "count", "unit_mean").rows() == [(0, 2, 2), (1, 2, 6)]


def test_drift_follows_the_dates_of_runs_and_not_the_order_of_reading(benchlake):
    days = [4, 1, 6, 3, 7, 2, 5]
    runs = [sampled("m", [1 + day / 20], started_at=datetime(2024, 1, day)) for day in days]
    assert "drift" in describe(groups_of(benchlake, *runs))["flags"][0]


def test_a_parameter_may_have_the_name_of_a_statistic(benchlake):
    runs = [sampled("m", [[n, n]], q1=n, slope=n, low=n) for n in (1, 2)]
    table = describe(groups_of(benchlake, *runs, by=None))
    assert table.select("params.q1", "slope", "low", "q1").rows() == [(1, 1, 1, 1), (2, 2, 2, 2)]


def test_remembered_answers_are_not_mistaken_for_one_another(benchlake):
    groups = groups_of(benchlake, sampled("a", [[9, 1, 1]]), sampled("b", [[2, 2, 2]]))
    means = [moments(*case)["mean"].to_list() for case in ((groups, 0), (groups, 1), (groups.only([1]), 0))]
    assert means == [approx([11 / 3, 2]), [1, 2], [2]]
