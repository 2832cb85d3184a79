import numpy as np
from scipy import stats

from benchlake.analysis.statistics.describe import describe
from benchlake.analysis.statistics.flags import EXPLANATIONS, as_text
from tests.analysis.sampled import by_model, groups_of, sampled, steady


def flags_of(benchlake, data, metric="latency_s", warmup=0):
    runs = [sampled(name, rounds, metric) for name, rounds in data.items()]
    table = describe(groups_of(benchlake, *runs, metric=metric), warmup)
    return {name: row["flags"] for name, row in by_model(as_text(table)).items()}


def test_each_fault_raises_its_own_flag_and_no_other(benchlake):
    calls, rounds = np.arange(20), np.arange(8)[:, None]
    data = {
        "": steady(1),
        "one_round": steady(1, rounds=1),
        "few_rounds": steady(1, rounds=4),
        "noisy": steady(1, calls=5) * np.array([1, 1.3, 0.8, 1.1, 0.9, 1.25, 0.85, 1])[:, None],
        "drift": steady(1, calls=5) * (1 + 0.012 * rounds),
        "warmup": steady(1) * np.where(calls == 0, 1.6, 1),
        "outliers": steady(1) * np.where(calls == 5, 4, 1),
        "coarse_timer": np.round(steady(1, noise=0.04) / 0.05) * 0.05,
        "multimodal": steady(1) * np.where(calls % 2, 1.2, 1),
    }
    found = flags_of(benchlake, {f"is {name}": values for name, values in data.items()})
    assert found == {f"is {name}": name for name in data}
    assert set(",".join(filter(None, found.values())).split(",")) <= set(EXPLANATIONS)


def test_flags_are_sorted_and_mixed_needs_a_difference_in_configuration(benchlake):
    runs = [sampled("m", [level], threads=level) for level in (1, 2)] + [sampled("same", [1]) for _ in range(2)]
    assert describe(groups_of(benchlake, *runs))["flags"].to_list() == [
        ["few_rounds", "mixed", "noisy"],
        ["few_rounds"],
    ]


def test_drift_and_warmup_agree_with_scipy_near_their_limits(benchlake):
    rng = np.random.default_rng(3)
    data = {}
    for number in range(150):
        rounds, calls = rng.integers(5, 12), rng.integers(10, 45)
        ramp = 1 + rng.uniform(-0.12, 0.12) * np.linspace(0, 1, rounds)[:, None]
        values = steady(1, number, rounds, calls, noise=0.08) * ramp
        values[:, : calls // 10] *= rng.uniform(1, 1.3)
        values[rng.random(values.shape) < 0.02 * (number % 2)] = np.nan
        data[str(number)] = values
    found = flags_of(benchlake, data)
    for name, values in data.items():
        kept = [row[np.isfinite(row)] for row in values]
        means = [row.mean() for row in kept]
        line = stats.linregress(range(len(means)), means)
        drifts = line.pvalue < 0.01 and abs(line.slope) * (len(means) - 1) > 0.05 * np.mean(means)
        h = [row[: len(row) // 10].mean() / row[len(row) // 2 :].mean() for row in kept if len(row) >= 10]
        warms = np.mean(h) > min(1.25, max(1.05, 1 + stats.t.ppf(0.99, len(h) - 1) * stats.sem(h)))
        assert ("drift" in found[name], "warmup" in found[name]) == (drifts, warms), name
    assert 20 < sum("drift" in flags for flags in found.values()) < 130


def test_dropping_the_warmup_clears_its_flag(benchlake):
    assert flags_of(benchlake, {"m": steady(1) * np.where(np.arange(20) == 0, 5, 1)}, warmup=1) == {"m": ""}


def test_only_the_first_thousand_values_can_show_a_coarse_timer(benchlake):
    ticks, fine = np.round(steady(1, rounds=10, calls=100, noise=0.04) / 0.05) * 0.05, steady(1, rounds=10, calls=100)
    found = flags_of(benchlake, {"early": [*ticks, *fine], "late": [*fine, *ticks], "short": ticks[:6, :3]})
    assert ["coarse_timer" in found[name] for name in ("early", "late", "short")] == [True, False, False]


def test_only_a_time_has_a_timer(benchlake):
    assert flags_of(benchlake, {"m": np.full((6, 5), 4096)}, "peak_memory_bytes") == {"m": ""}


def test_negative_values_are_judged_by_their_size(benchlake):
    assert flags_of(benchlake, {"m": -steady(1)}, "first_penalty_s") == {"m": ""}
