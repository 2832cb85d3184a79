import numpy as np
import pytest
from pytest import approx
from scipy import stats

from benchlake.analysis.statistics.compare import compare
from benchlake.analysis.statistics.flags import has
from tests.analysis.sampled import by_model, sampled, scope_of, steady, summarised

BUILDS = ("build = 'old'", "build = 'new'")


def both(model, old, new, **settings):
    return sampled(model, old, build="old", **settings), sampled(model, new, build="new", **settings)


def compared(benchlake, *runs, metric="latency_s", **options):
    return compare(scope_of(benchlake, *runs, metric=metric), *BUILDS, **options)


def test_the_interval_is_welchs_on_the_log_ratio_and_widens_with_the_table(benchlake):
    old, new = np.array([1, 1.1, 0.9, 1.05]), np.array([2, 2.5, 2.2, 1.9, 2.1, 2.4])
    table = compared(benchlake, *both("a", old, new), *both("b", old, new), sampled("c", old, build="old")).table
    welch = stats.ttest_ind(new / new.mean(), old / old.mean(), equal_var=False).confidence_interval(1 - 0.05 / 2)
    ratio = new.mean() / old.mean()
    assert table.select("ratio", "ci_low", "ci_high").row(0) == approx(ratio * np.exp([0, *welch]))


def test_verdicts(benchlake):
    factors = {"slower": 1.1, "faster": 0.9, "same": 1.02}
    runs = [run for name, factor in factors.items() for run in both(name, steady(1), steady(factor, 1))]
    found = compared(benchlake, *runs, *both("inconclusive", [1, 1.2, 0.9], [1.1, 1.3, 1]))
    assert found.table["verdict"].to_list() == found.table["model"].to_list()
    assert found.worst_first["model"].to_list() == ["slower", "inconclusive", "same", "faster"]
    assert by_model(compared(benchlake, threshold=0.01).table)["same"]["verdict"] == "slower"
    assert by_model(compared(benchlake, higher_is_better=True).table)["slower"]["verdict"] == "faster"


def test_a_rate_is_better_higher(benchlake):
    runs = both("m", steady(100), steady(50, 1), metric="throughput_per_s")
    (row,) = compared(benchlake, *runs, metric="throughput_per_s").table.rows(named=True)
    assert (row["ratio"], row["verdict"]) == (approx(0.5, rel=0.01), "slower")


def test_the_rounds_needed_give_80_percent_power(benchlake):
    rounds = 1 + 0.04 * stats.zscore(np.arange(6) % 4, ddof=1)
    needed = compared(benchlake, *both("m", rounds, rounds)).table["rounds_needed"][0]

    def power(k):
        return stats.nct.sf(stats.t.ppf(0.975, 2 * k - 2), 2 * k - 2, np.log(1.03) / 0.04 * (k / 2) ** 0.5)

    assert power(needed - 2) < 0.8 <= power(needed)
    assert compared(benchlake, threshold=0).table["rounds_needed"][0] is None


def test_an_inconclusive_row_needs_more_rounds_than_it_has(benchlake):
    rounds = np.array([0.994, 1.0, 1.006])
    (row,) = compared(benchlake, *both("m", rounds, 1.02 * rounds)).table.rows(named=True)
    assert (row["verdict"], row["rounds_needed"]) == ("inconclusive", 4)


def test_one_round_a_side_assumes_noise(benchlake):
    (row,) = compared(benchlake, *both("m", [1], [1.2])).table.rows(named=True)
    assert row["ci_high"] == approx(1.2 * np.exp(stats.norm.ppf(0.975) * 0.1 * 2**0.5))
    assert (row["verdict"], row["flags"], row["rounds_needed"]) == (
        "inconclusive",
        ["assumed_noise", "one_round"],
        None,
    )
    assert compared(benchlake, noise=0.01).table["verdict"][0] == "slower"


def test_what_has_no_ratio_says_why(benchlake):
    runs = [*both("zeros", [0, 0], [1, 2]), *both("nan", [1, 2], [np.nan]), sampled("added", [1, 2], build="new")]
    found = compared(benchlake, *runs)
    assert found.table.select("model", "ratio", "verdict", "rounds_needed", "reason").rows() == [
        ("added", None, "inconclusive", None, "The base has no value."),
        ("nan", None, "inconclusive", None, "The new side has no value."),
        ("zeros", None, "inconclusive", None, "A mean is 0 or less, so there is no ratio."),
    ]
    assert [*map(str, found.uncompared)] == ["No group has a value of latency_s above 0 on both sides."]


def test_constant_sides_say_that_their_interval_has_no_width(benchlake):
    (row,) = compared(benchlake, *both("m", [2, 2], [3, 3])).table.rows(named=True)
    assert (row["ci_low"], row["ci_high"], row["verdict"]) == (1.5, 1.5, "slower")
    assert "no width" in row["reason"]


def test_summaries_compare_by_the_same_statistic_on_both_sides(benchlake):
    full = {"mean": 2, "median": 1, "std": 1e-9}
    runs = [summarised(model, full, 10**6, build="old") for model in ("means", "medians")]
    runs += [summarised("means", {"mean": 2.2, "median": 5}, build="new")]
    runs += [summarised(model, {"median": 3}, build="new") for model in ("medians", "sampled")]
    found = by_model(compared(benchlake, *runs, sampled("sampled", [[1, 1, 10]], build="old")).table)
    assert [row["ratio"] for row in found.values()] == approx([1.1, 3, 3])
    assert found["means"]["verdict"] == "inconclusive"
    assert [row["statistic"] for row in found.values()] == ["mean", "median", "median"]


def test_repeats_pool_across_experiments_and_kinds_of_log(benchlake):
    for day, level in enumerate([1, 1.01, 0.99]):
        new = summarised("m", {"mean": 2 * level}, build="new") if day else sampled("m", [2], build="new")
        benchlake.store(sampled("m", [level], build="old"), new, experiment=f"day{day}")
    found = compared(benchlake)
    assert found.table.select("ratio", "verdict", "flags").rows() == [(approx(2), "slower", ["few_rounds"])]
    assert "several experiments: day0, day1, day2" in found.caveats[1].message


def test_devices_pair_by_model_though_their_tools_and_files_differ(benchlake):
    cpu = [sampled(m, steady(1), device="CPU", tool="openvino", file=f"{m}.xml") for m in "ab"]
    tpu = [sampled(m, steady(2), device="TPU", tool="coral", file=f"{m}.tflite", note="warm") for m in "ab"]
    found = compare(scope_of(benchlake, *cpu, *tpu), "device = 'CPU'", "device = 'TPU'")
    assert found.table.select(*found.keys, "ratio").rows() == [("a", approx(2)), ("b", approx(2))]
    assert [notice.message for notice in found.caveats] == [
        "The sides differ in device (CPU → TPU), tool (openvino → coral), file.",
        "warm",
    ]


def test_what_varies_on_one_side_only_parts_its_runs(benchlake):
    runs = [*both("m", steady(1), steady(1), threads=1), sampled("m", steady(9), build="new", threads=2)]
    assert compared(benchlake, *runs).table.select("threads", "verdict").rows() == [(1, "same"), (2, "inconclusive")]
    assert compared(benchlake, by=["model"]).table.filter(has("mixed"))["model"].to_list() == ["m"]


@pytest.mark.parametrize(("new", "warned"), [("round >= 4", False), ("round < 4", True)])
def test_sides_may_be_rounds_of_one_run(benchlake, new, warned):
    found = compare(scope_of(benchlake, sampled("m", steady(1))), "round < 4", new)
    assert found.table["verdict"].to_list() == ["inconclusive" if warned else "same"]
    assert any(notice.code == "sides_overlap" for notice in found.notices) == warned


def test_several_metrics_share_the_allowance_for_error(benchlake):
    runs = [run for name in ("latency_s", "energy_j") for run in both("m", steady(1), steady(1, 1), metric=name)]
    alone = compared(benchlake, *runs).table
    together = compared(benchlake, metrics=["latency_s", "energy_j"]).table
    assert together["metric"].to_list() == ["latency_s", "energy_j"]
    assert together["ci_high"][0] > alone["ci_high"][0]
