"""Regressions that everyday data could carry past the gate, and innocent changes that it could stop."""

from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest

from benchlake import Lake, Unanswered
from benchlake.lake.records import Run, Summary
from tests.analysis.sampled import sampled, steady

RATE = "throughput_per_s"


def near(level, rounds=5):
    return level * (1 + 0.003 * np.arange(rounds))


def base(rounds, model="m", **settings):
    return sampled(model, rounds, build="base", **settings)


def new(rounds, model="m", **settings):
    return sampled(model, rounds, build="new", **settings)


def failed(build, model="m", error="crashed"):
    return Run(model=model, params={"build": build}, error=error)


def printed(build, rounds=5, count=None, **levels):
    summaries = [
        Summary("latency_s", name, value, count, number)
        for name, level in levels.items()
        for number, value in enumerate(near(level, rounds))
    ]
    return Run(model="m", params={"build": build}, summaries=summaries)


def warming(first, later, calls):
    return [[level, *[later] * (calls - 1)] for level in near(first)]


def training(steps):
    return [factor * (0.2 + 3 * np.exp(-np.arange(steps) / 15)) for factor in near(1)]


def spiky(*tails):
    """Rounds of 200 calls with a mean of 10, of which 4 take as long as the round's tail."""
    return [[(2000 - 4 * tail) / 196] * 196 + [tail] * 4 for tail in tails]


def without(run, *rounds):
    return replace(run, samples=[own for own in run.samples if own.round not in rounds])


def gated(benchlake, runs, **options):
    """`runs` are those of one experiment, or of several by name."""
    for name, own in runs.items() if isinstance(runs, dict) else [("test", runs)]:
        benchlake.store(*own, experiment=name.partition("/")[0], path=f"/logs/{name}")
    return Lake(benchlake.lake).compare(base="build = 'base'", new="build = 'new'", **options)


def both(old, fresh, **settings):
    return [base(old, **settings), new(fresh, **settings)]


SAME = both(near(10), near(10))
BY_SEED = np.array([0.7, 0.8, 0.6, 0.9, 0.75])
OLD_DAY, TODAY = {"started_at": datetime(2023, 1, 1)}, {"started_at": datetime(2025, 1, 1)}

WORSE = {
    "a loss below 0 rises": ("worse", both(near(-3), near(-2), metric="loss")),
    "errors appear": ("worse", both([0] * 5, near(4), metric="error_rate")),
    "a rate stops": ("stopped", both(near(50), near(50), metric=RATE) + both([40, 60], [0, 0], model="b", metric=RATE)),
    "only a percentile is printed": ("slower", [printed("base", p95=10), printed("new", p95=11)]),
    "longer rounds slow down late": ("slower", both(warming(10, 10, 10), [[v] * 10 + [20] * 50 for v in near(10)])),
    "a first call drowns shorter rounds": ("slower", both(warming(1000, 10, 200), warming(1000, 15, 5))),
    "a first call drowns longer rounds": ("slower", both(warming(1000, 10, 5), warming(1000, 15, 200))),
    "one of three new files": (
        "slower",
        {"x/base": [base(near(10))]} | {f"x/{level}": [new(near(level))] for level in (10, 10.01, 11.8)},
    ),
    "two old bases": (
        "slower",
        {"now": [new(near(11.8))]} | {f"at {level}": [base(near(level))] for level in (11.8, 11.81, 10)},
    ),
    "accuracy falls in each round": ("worse", both(BY_SEED, 0.9 * BY_SEED + near(0.01), metric="accuracy")),
    "accuracy falls at each seed": (
        "worse",
        [base([value], metric="accuracy", seed=n) for n, value in enumerate(BY_SEED)]
        + [new([0.9 * value], metric="accuracy", seed=n) for n, value in enumerate(BY_SEED)][::-1],
    ),
    "only the tail": ("slower_tail", both(spiky(*near(10)), spiky(*near(14)))),
    "only a printed tail": ("slower_tail", [printed("base", mean=10, p95=12), printed("new", mean=10, p95=17)]),
    "a slightly slower old base": ("slower", {"2023": [base(near(10.8))], "2025": both(near(10), near(10.5))}),
    "an old base, each side in a file": (
        "slower",
        {"a": [base(near(12))], "b": [base(near(10))], "c": [new(near(11))]},
    ),
    "an old base in the same folder": ("slower", {"x/old": [base(near(100))], "x/now": both(near(10), near(15))}),
    "an old base in the same file": ("slower", [base(near(100), **OLD_DAY), *both(near(10), near(15), **TODAY)]),
    "a later base of the same day was slower": (
        "slower",
        {
            "a": [base(near(10), **TODAY)],
            "b": [base(near(15), started_at=datetime(2025, 1, 1, 9))],
            "c": [new(near(15))],
        },
    ),
    "an earlier attempt was faster": ("slower", {"first": both(near(10), near(9)), "then": both(near(10), near(11))}),
}
UNCHECKED = {
    "a crash": ("more_failures", [base(near(10, 6)), new(near(10, 5)), failed("new")]),
    "more crashes": ("more_failures", [*SAME, failed("base"), *[failed("new")] * 3]),
    "another model crashes": ("more_failures", [*SAME, failed("base", "x"), failed("new", "y")]),
    "a log broke off before its labels": ("more_failures", {"good": SAME, "cut": [failed("new", None)]}),
    "only an old base crashed": (
        "more_failures",
        {"old": [SAME[0], *[failed("base")] * 3], "now": [*SAME, failed("new")]},
    ),
    "more requests fail": (
        "more_failures",
        [*SAME, failed("base", error="1 of 1,000 requests failed"), failed("new", error="90 of 1,000 requests failed")],
    ),
    "rounds are not finite": ("void_values", both(near(10, 12), [*near(10, 10), np.inf, np.nan])),
    "a rate stops in one round": ("void_values", both(near(50), [*near(50, 4), 0], metric=RATE)),
    "a time of 0": ("void_values", SAME + both(near(10), [0] * 5, model="b")),
    "a time of -1 in one round": ("void_values", both(near(10), [*near(10, 4), -1])),
    "no memory was read": ("void_values", both(near(1e9), [0] * 5, metric="peak_memory_bytes")),
    "accuracy was measured once": ("measured_once", both([0.76], [0.6], metric="accuracy")),
    "half of many rounds are absent": ("lost_rounds", both(near(10, 30), near(10, 15))),
    "one benchmark has fewer rounds than the rest": (
        "lost_rounds",
        {
            "main": [base(near(10, 8), model) for model in "ab"],
            "change": [new(near(10, 8), "a"), new(near(10, 6), "b")],
        },
    ),
    "training stops early": ("stopped_short", both(training(100), training(5), metric="loss")),
    "a wild round of the base": ("wild_rounds", both([*near(10, 9), 60], near(14, 10))),
    "a very wild round of the base": ("wild_rounds", both([*near(10, 9), 1e5], near(14, 10))),
    "rounds are absent": ("lost_rounds", both(near(10), near(10, 3))),
    "rounds are skipped": ("lost_rounds", [base(near(10, 20)), without(new(near(10, 20)), 3, 11)]),
    "the latest experiment lost a model": (
        "missing",
        {"first": SAME + both(near(1), near(1), model="b"), "then": [*SAME, base(near(1), model="b")]},
    ),
    "no statistic in common": (
        "unmatched",
        [printed("base", median=10), printed("new", mean=20), *both(near(1), near(1), model="b")],
    ),
    "far worse in few rounds": ("far_worse", both([10, 10.1], [80, 120])),
    "much worse in two rounds": ("far_worse", both([10, 10.1], [13, 15])),
    "much worse in three rounds, among many": (
        "far_worse",
        both([9.6, 10, 10.4], [13.2, 14.4, 15.6])
        + [r for n in range(29) for r in both(near(1, 3), near(1, 3), model=f"b{n}")],
    ),
    "one steady round is much worse": ("far_worse", both([near(10, 20)], [near(13, 20)])),
    "accuracy fell two points in one round": ("measured_once", both([0.9], [0.883], metric="accuracy")),
    "a rate is far worse in few rounds": ("far_worse", both([100, 101], [40, 70], metric=RATE)),
    "a tail is far worse in few rounds": ("far_worse_tail", both(spiky(10, 10.1), spiky(40, 90))),
}
INNOCENT = {
    "accuracy was measured once, and held": both([0.76], [0.758], metric="accuracy"),
    "one unsteady round is a quarter worse": both([np.linspace(8, 12, 20)], [np.linspace(10, 15, 20)]),
    "two noisy rounds are a little worse": both([10, 11], [11, 13]),
    "a base of years ago was faster": {
        "old": [base(near(5), **OLD_DAY)],
        "main": [base(near(10), **TODAY)],
        "change": [new(near(10), **TODAY)],
    },
    "no errors on either side": both([0] * 5, [0] * 5, metric="error_rate"),
    "errors vanish": both([0, 0.013, 0, 0, 0.021], [0] * 5, metric="error_rate"),
    "the same losses below 0": both([-1.51, -1.55, -1.2], [-1.55, -1.2, -1.51], metric="loss"),
    "the only benchmark is mended": [failed("base"), failed("base"), new(near(10))],
    "training goes on for longer": both(training(50), training(100), metric="loss"),
    "a wild round on each side": both([*near(10, 9), 60], [30, *near(10, 9)]),
    "both crash alike": [base(near(10)), new(near(10, 10)), failed("base"), failed("new"), failed("new")],
    "a model never runs": [*SAME, failed("base", "huge"), failed("new", "huge"), failed("new", "huge")],
    "a crash is mended": [*SAME, failed("base"), failed("base", "b"), new(near(1), model="b")],
    "another job failed": {"test": SAME, "training": [new([1], "gan", metric="loss"), failed("new", "gan")]},
    "the base has a longer history": {"main": [base(near(10, 30))], "change": [new(near(10))]},
    "shorter rounds with the same first call": both(warming(100, 10, 200), warming(100, 10, 10)),
    "a tail is a little slower": both(spiky(*near(12)), spiky(*near(14))),
    "a tail of few requests": [printed("base", 1, 10, mean=10, p99=12), printed("new", 1, 10, mean=10, p99=24)],
    "an old base was faster": {"2023": [base(near(5))], "2025": SAME},
    "sittings differ a little": {f"{side.__name__}{n}": [side(near(9 + n))] for side in (base, new) for n in range(3)},
    "seeds differ widely": {f"{s.__name__}{n}": [s([2**n], seed=n)] for s in (base, new) for n in range(3)},
}


@pytest.mark.parametrize(("cause", "runs"), WORSE.values(), ids=WORSE)
def test_a_regression_fails(benchlake, cause, runs):
    metric = next(own for run in _all(runs) for own in (*run.samples, *run.summaries)).metric
    assert [notice.code for notice in gated(benchlake, runs, metric=metric).gate.regressions] == [cause]


@pytest.mark.parametrize(("cause", "runs"), UNCHECKED.values(), ids=UNCHECKED)
def test_what_could_not_be_checked_does_not_pass(benchlake, cause, runs):
    gate = gated(benchlake, runs).gate
    assert (gate.regressions, [notice.code for notice in gate.unchecked]) == ((), [cause]) and not gate


@pytest.mark.parametrize("runs", INNOCENT.values(), ids=INNOCENT)
def test_an_innocent_change_passes(benchlake, runs):
    metric = next(own for run in _all(runs) for own in (*run.samples, *run.summaries)).metric
    gate = gated(benchlake, runs, metric=metric).gate
    assert (gate.regressions, gate.unchecked) == ((), ())


def test_a_crash_that_kept_its_values_does_not_pass(benchlake):
    with pytest.raises(MemoryError), Lake(benchlake.lake).record(model="m", build="new") as run:
        for value in near(10):
            run.log(latency_s=value)
            run.next_round()
        raise MemoryError
    assert [notice.code for notice in gated(benchlake, SAME[:1]).gate.unchecked] == ["more_failures"]


def test_a_base_in_which_only_another_model_failed_is_no_base(benchlake):
    with pytest.raises(Unanswered):
        gated(benchlake, [failed("base", "other"), new(near(10))])


def test_a_direction_that_is_given_leaves_the_known_ones_alone(benchlake):
    runs = both(near(10), near(15)) + both(near(1), near(2), metric="zork")
    result = gated(benchlake, runs, metric="latency_s, zork", higher_is_better=True)
    assert result.table["verdict"].to_list() == ["slower", "better"]


def test_a_chosen_statistic_or_a_wide_threshold_is_all_that_is_judged(benchlake):
    assert gated(benchlake, both(spiky(*near(10)), spiky(*near(14))), statistic="mean").gate.passed
    assert gated(benchlake, [], threshold=0.5).gate.passed


def test_sides_that_share_runs_do_not_pass(benchlake):
    benchlake.store(sampled("m", steady(1)))
    result = Lake(benchlake.lake).compare(base="model = 'm'", new="true")
    assert [notice.code for notice in result.gate.unchecked] == ["sides_overlap"]
    assert result.table["verdict"].to_list() == ["inconclusive"]


def test_a_mixed_group_has_a_ratio_and_no_verdict(benchlake):
    runs = [base(near(10), batch_size=1), *(new(near(5 * n), batch_size=n) for n in (1, 30, 31, 32, 33))]
    result = gated(benchlake, runs, by="model")
    assert result.table["verdict"].item() == "inconclusive"
    assert result.table["ratio"].item() > 10 and not result.gate.regressions


def _all(runs):
    return [run for own in runs.values() for run in own] if isinstance(runs, dict) else runs
