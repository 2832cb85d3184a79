import pytest
from pytest import approx

LATENCIES = {"min": 0.0045, "max": 0.009, "mean": 0.005, "median": 0.0049, "p90": 0.00525, "p99.9": 0.008}


@pytest.fixture
def summary(sample):
    return sample("mlperf_loadgen")


@pytest.mark.parametrize(
    ("scenario", "figures"),
    [
        ("Single Stream", {"throughput_per_s": 195.5, **LATENCIES}),
        ("MultiStream", LATENCIES),
        ("Server", {"throughput_per_s": 71, **LATENCIES}),
        ("Offline", {"throughput_per_s": 72}),
    ],
)
def test_the_scenario_says_which_figures_count(runs, summary, scenario, figures):
    rates = "Scheduled samples per second : 70\nCompleted samples per second : 71\nSamples per second: 72"
    text = summary.replace("Single Stream", f"{scenario}\n{rates}").replace("sorter", "sorter\0")
    [run] = runs({"summary.txt": text})
    assert (run["tool"], run["params"], run["count"]) == (
        "mlperf_loadgen",
        {"scenario": scenario.replace(" ", "")},
        None,
    )
    assert run["figures"] == approx(figures)


def test_latencies_of_single_samples_are_not_those_of_queries(runs, summary):
    text = summary.replace("Single", "Multi").replace("90.00 perc", "Per-sample latency:\n90.00 perc")
    assert set(runs({"summary.txt": text})[0]["figures"]) == {"min", "max", "mean", "median"}


def test_an_invalid_result_is_a_failed_run(runs, summary):
    [run] = runs({"summary.txt": summary.replace("VALID", "INVALID").replace("Yes", "NO", 1)})
    assert (run["error"], run["figures"]) == ("INVALID; Min duration satisfied: NO", {})


def test_a_summary_without_its_result_is_a_failed_run(runs, summary):
    assert runs({"summary.txt": summary[: summary.index("LID")]})[0]["status"] == "failed"


def test_console_output_that_repeats_the_summary_is_not_read(benchlake, summary):
    assert "no reader knows it" in benchlake.ingest({"console.out": "Loading\n" + summary}, status=1).said


TOKENS = """MLPerf Results Summary
Scenario : {}
Completed samples per second    : 20.5
Samples per second: 20.5
{}: 1640.25
Result is : VALID
Additional Stats
Mean latency (ns)               : 900000000
Mean First Token latency (ns)               : 55000000
99.00 percentile first token latency (ns)   : 80000000
Mean Time {} Output Token (ns)               : 11000000
50.00 percentile time to output token (ns)   : 10000000
target_qps : 21
ttft_latency (ns): 2000000000
"""
RATES = {"throughput_per_s": 20.5, "requests_per_s": 20.5, "output_tokens_per_s": 1640.25}


@pytest.mark.parametrize("word", ["to", "per"])
def test_token_results_of_a_server(runs, word):
    [run] = runs({"mlperf_log_summary.txt": TOKENS.format("Server", "Completed tokens per second", word)})
    times = {"mean": 0.9, "ttft_s:mean": 0.055, "ttft_s:p99": 0.08, "tpot_s:mean": 0.011, "tpot_s:median": 0.01}
    assert (run["figures"], run["params"]["request_rate"]) == (RATES | times, 21)


@pytest.mark.parametrize("label", ["Tokens per second", "Tokens per second (inferred)"])
def test_token_results_offline(runs, label):
    [run] = runs({"mlperf_log_summary.txt": TOKENS.format("Offline", label, "to")})
    assert (run["figures"], run["params"]) == (RATES, {"scenario": "Offline"})
