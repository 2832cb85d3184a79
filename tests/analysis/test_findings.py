import numpy as np
import pytest

from benchlake import Lake
from benchlake.analysis.contests import contests
from benchlake.lake.records import Run, Samples
from tests.analysis.sampled import sampled, scope_of, steady, summarised


def rounds(model, device, mean, spread=0.01, note=None, **params):
    values = mean * (1 + spread * np.tile([-1.0, 1.0, 0.5, -0.5], 3))
    samples = [Samples("steady_latency_s", values.tolist(), list(range(12)))]
    return Run(model=model, device=device, params=params, note=note, samples=samples)


def texts(benchlake, topic):
    return [row["finding"] for row in benchlake.rows("findings") if row["topic"] == topic]


def test_which_device_wins_where_and_ties_are_ties(benchlake):
    benchlake.store(
        *(rounds("small", "CPU", 1), rounds("small", "GPU", 4)),
        *(rounds("large", "CPU", 9), rounds("large", "GPU", 3, note="The GPU was overclocked.")),
        *(rounds("even", "CPU", 2), rounds("even", "GPU", 2.01)),
    )
    cpu, gpu, tie = [row for row in benchlake.rows("findings") if row["topic"] == "Which is fastest"]
    assert cpu["finding"] == (
        "CPU has the lowest steady latency in 1 of its 3 cases: small, where the next takes 4 times as long."
    )
    assert ("large" in gpu["finding"], gpu["notes"], cpu["notes"]) == (True, "The GPU was overclocked.", None)
    assert tie["finding"] == "The lowest steady latency is too close or too noisy to call on even."


def test_unlike_amounts_of_work_never_compete(benchlake):
    benchlake.store(rounds("net", "CPU", 1, batch_size=1), rounds("net", "GPU", 4, batch_size=32))
    assert texts(benchlake, "Which is fastest") == []


def test_a_setting_that_belongs_to_a_device_does_not_keep_it_from_competing(benchlake):
    benchlake.store(rounds("net", "CPU", 4, precision="f32"), rounds("net", "GPU", 1, precision="f16"))
    assert texts(benchlake, "Which is fastest")[0].startswith("GPU has the lowest")


def test_a_device_that_ties_only_with_its_own_repeat_has_won(benchlake):
    benchlake.store(rounds("net", "CPU", 1), rounds("net", "GPU", 4), experiment="monday")
    benchlake.store(rounds("net", "CPU", 1.001), experiment="tuesday")
    assert [text[:24] for text in texts(benchlake, "Which is fastest")] == ["CPU (monday) has the low"]


def test_what_a_steady_rival_beats_does_not_tie_with_a_noisy_best(benchlake):
    runs = {"NPU": [0.1, 1.5], "CPU": [1, 1.01, 1.02], "GPU": [3, 3.01, 3.02]}
    scope = scope_of(benchlake, *(sampled("net", values, device=device) for device, values in runs.items()))
    assert dict(next(contests(scope)).table["rival", "standing"].rows()) == {
        "NPU": "ties",
        "CPU": "ties",
        "GPU": "loses",
    }


def test_what_to_doubt_and_what_failed(benchlake):
    benchlake.store(
        rounds("calm", "CPU", 1), rounds("wild", "CPU", 1, 0.5), Run(model="big", error="out of memory\nmore")
    )
    assert texts(benchlake, "What to doubt")[0].startswith("1 of 2 series of steady latency is flagged noisy: wild.")
    assert texts(benchlake, "What failed") == ["In test, 1 of 3 runs failed. The cause: out of memory."]


def test_rivals_from_one_experiment_meet_first_where_experiments_disagree(benchlake):
    benchlake.store(rounds("net", "GPU", 1), experiment="old")
    benchlake.store(rounds("net", "CPU", 2), rounds("net", "GPU", 6), experiment="now")
    benchlake.store(rounds("net", "TPU", 4), experiment="board")
    assert texts(benchlake, "Which is fastest") == [
        "CPU has the lowest steady latency on net, where the next takes 2 times as long."
    ]


def test_a_rate_of_0_loses_and_a_time_of_0_wins_nothing(benchlake):
    for metric in ("throughput_per_s", "latency_s"):
        runs = sampled("net", steady(5), metric, device="CPU"), sampled("net", [0, 0], metric, device="GPU")
        benchlake.store(*runs, experiment=metric)
    assert texts(benchlake, "Which is fastest") == ["CPU has the highest throughput on net."]


def test_a_win_says_that_it_rests_on_one_round_and_that_the_winner_also_failed(benchlake):
    runs = sampled("net", [1], device="CPU"), sampled("net", [3], device="GPU")
    benchlake.store(*runs, *(Run(model="net", device="CPU", error=error) for error in ("timeout", "segfault")))
    win, failure = benchlake.rows("findings")
    assert "only one round" in win["notes"] and "2 runs of the same model" in win["notes"]
    assert "usual" not in failure["finding"]


def test_a_falling_loss_is_no_warm_up_and_a_rising_rate_is(benchlake):
    falling = [np.linspace(2, 1, 20)] * 5
    benchlake.store(sampled("net", falling, "loss"), sampled("net", np.flip(falling), "throughput_per_s"))
    flags = [benchlake.rows("stats", "--metric", metric)[0]["flags"] for metric in ("loss", "throughput_per_s")]
    assert ["warmup" in raised for raised in flags] == [False, True]


def said(benchlake, *runs):
    benchlake.store(*runs)
    return Lake(benchlake.lake).findings().table["finding"].to_list()


def test_rivals_meet_in_the_percentile_that_all_printed(benchlake):
    printed = {"CPU": {"mean": 10, "p99": 15}, "GPU": {"p99": 5}, "NPU": {"mean": 30, "p99": 35}}
    (text,) = said(benchlake, *(summarised("net", own, device=device) for device, own in printed.items()))
    assert text.startswith("GPU has the lowest") and "p99" in text


@pytest.mark.parametrize(("p99", "wins"), [(5, False), (500, True)])
def test_a_rival_with_no_statistic_in_common_is_named(benchlake, p99, wins):
    printed = {"CPU": {"mean": 10}, "GPU": {"p99": p99}, "NPU": {"mean": 30}}
    (text,) = said(benchlake, *(summarised("net", own, device=device) for device, own in printed.items()))
    assert (text.startswith("CPU has the lowest"), "GPU" in text) == (wins, True)


def test_lone_values_are_quoted_and_a_line_number_is_no_cause(benchlake):
    runs = [sampled("net", [value], "accuracy", device=device) for device, value in (("CPU", 0.912), ("GPU", 0.713))]
    tie, failure = said(benchlake, *runs, *(Run(model="big", error=f"OOM (line {n})") for n in range(5)))
    assert "0.912" in tie and "0.713" in tie and failure.endswith("The cause: OOM.")
