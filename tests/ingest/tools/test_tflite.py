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


APPLIED = "Explicitly applied GPU delegate, and the model graph will {} by the delegate."
SPLIT = "2 operations will run on the GPU, and the remaining 300 operations will run on the CPU.\n"
REPLACED = "Replacing {} out of 40 node(s) with delegate ({}) node, yielding 1 partitions"


@pytest.mark.parametrize(
    ("said", "device", "share"),
    [
        (SPLIT + APPLIED.format("be partially executed"), "CPU+GPU", 0.7),
        (APPLIED.format("be partially executed"), "GPU", True),
        (APPLIED.format("not be executed"), "CPU", 0),
        (REPLACED.format(10, "TfLiteGpuDelegateV2"), "CPU+GPU", 25),
        (REPLACED.format(40, "LITERT_CL"), "GPU", None),
    ],
)
def test_the_device_is_where_the_operations_ran(runs, log, said, device, share):
    [run] = runs({"a.log": log.replace(log.splitlines()[3], said)})
    assert (run["device"], run["params"].get("delegated_pct", run["params"].get("partly_delegated"))) == (device, share)


def test_input_shapes_part_the_runs(runs, log):
    [run] = runs({"a.log": log.replace("INFO: Graph", "Input shapes: [4,96,96,3:4,7]\nGraph")})
    assert (run["params"]["batch_size"], run["params"]["shape"]) == (4, "Nx96x96x3,Nx7")


def test_the_log_of_literts_cpp_build(runs):
    start = "STARTING!\nINFO: [benchmark_litert_model.cc:90] Loading model from: nets/sorter.tflite\n"
    calls = "count=5 first=2004 curr=900 min=900 max=2004 avg=990 std=9\ncount=50 min=790 max=810 avg=803.5 std=4\n"
    results = "== BENCHMARK RESULTS ==\nModel initialization: 50.00 ms\nWarmup (first): 2.00 ms\n"
    results += "Inference (avg):      0.80 ms (50 runs)\nInference (min):      0.79 ms\n"
    whole, brief, failed = runs({"a.log": start + calls + results + start + results + start + "ERROR: Run failed\n"})
    assert (whole["model"], whole["device"], whole["count"], brief["count"]) == ("sorter", None, 50, 50)
    once = {"compile_time_s": 0.05, "first_latency_s": 0.002, "min": 790e-6}
    assert whole["figures"] == approx({**once, "mean": 803.5e-6, "max": 810e-6, "std": 4e-6})
    assert (brief["figures"], failed["error"]) == (approx({**once, "mean": 0.0008}), "Run failed")
