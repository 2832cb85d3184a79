import pytest
from pytest import approx

MICROSECONDS = {"mean": 7125.5, "min": 7000, "max": 7900, "std": 85, "p5": 7020, "median": 7100, "p95": 7300}
FIGURES = {"compile_time_s": 1.25, "first_latency_s": 0.0091, **{k: us / 1e6 for k, us in MICROSECONDS.items()}}


@pytest.fixture
def log(sample):
    return sample("tflite_benchmark_model")


def test_the_timed_calls_count_and_not_the_warm_up_or_the_profile(runs, log):
    [run] = runs({"a.log": log + "Timings (microseconds): count=140 first=1 curr=1 min=1 max=2 avg=1.5 std=1\n"})
    assert (run["tool"], run["model"], run["device"], run["count"]) == ("benchmark_model", "sorter", "CPU", 140)
    assert run["params"] == {"model_path": "/data/local/sorter.tflite", "threads": 3, "delegate": "XNNPACK"}
    assert run["figures"] == approx(FIGURES)


@pytest.mark.parametrize(("delegate", "device"), [("GPU", "GPU"), ("EXTERNAL", None)])
def test_the_device_follows_the_delegate(runs, log, delegate, device):
    [run] = runs({"a.log": log.replace("XNNPACK", delegate).replace("[3]", "[-1]")})
    assert (run["device"], run["params"].get("threads")) == (device, None)


def test_a_failed_run_does_not_take_the_next_ones_figures(runs, log):
    failed, passed = runs({"a.log": "STARTING!\nGraph: [gone.tflite]\nERROR: Cannot open it\n" + log})
    assert (failed["model"], failed["error"], failed["figures"]) == ("gone", "Cannot open it", {})
    assert passed["figures"] == approx(FIGURES)


@pytest.mark.parametrize("end", ["Init: 1.25e", "First inference: 91", "Inference (avg): 71"])
def test_a_cut_in_the_last_line_gives_no_wrong_figure(runs, log, end):
    [run] = runs({"a.log": log[: log.index(end) + len(end)]})
    assert "mean" in run["figures"]
    assert run["figures"] == approx({name: FIGURES[name] for name in run["figures"]})


def test_the_wording_of_early_releases(runs):
    timings = "Average inference timings in us: Warmup: 90, Init: 400, Inference: 70"
    [run] = runs(
        {"a.log": f"STARTING!\nGraph: [a.tflite]\nApplied GPU delegate.\ncount=9 curr=70(all same)\n{timings}\n"}
    )
    assert (run["device"], run["figures"]) == ("GPU", approx({"compile_time_s": 400e-6, "mean": 70e-6}))
