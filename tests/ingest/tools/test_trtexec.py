import pytest
from pytest import approx

RELEASE_7 = """[I] === Model Options ===
[I] Model:
[I] Precision: FP32
[I] Load engine: saved/sorter.plan
[I] Timing trace has 0 queries over 3 s
[I] Host Latency
[I] min: 3 ms (end to end 5 ms)
[I] mean: 4 ms (end to end 6 ms)
[I] percentile: 4.5 ms at 99% (end to end 7 ms at 99%)
[I] throughput: 250 qps
[I] Enqueue Time
[I] median: 0.5 ms
[I] GPU Compute
[I] median: 2 ms
"""


@pytest.fixture
def log(sample):
    return sample("trtexec")


def test_latency_and_compute_time_are_kept_apart(runs, log):
    [run] = runs({"a.log": log})
    assert (run["tool"], run["model"], run["device"], run["count"]) == ("trtexec", "sorter", "Xavier", 1200)
    assert run["params"] == {"model_path": "nets/sorter.onnx", "precision": "FP32+INT8"}
    names = ["min", "max", "mean", "median", "p90", "p99.9"]
    ms = dict(zip(names, [2.5, 3.5, 2.75, 2.7, 3, 3.4], strict=True))
    ms |= dict(zip([f"gpu_compute_s:{name}" for name in names], [2.25, 3.25, 2.5, 2.45, 2.8, 3.1], strict=True))
    times = {name: value / 1e3 for name, value in ms.items()}
    assert run["figures"] == approx({"compile_time_s": 42.5, "throughput_per_s": 399.6, **times})


def test_blocks_of_release_7_and_a_loaded_engine(runs):
    [run] = runs({"a.log": RELEASE_7})
    assert (run["model"], run["device"], run["count"]) == ("sorter", "GPU", None)
    assert run["params"] == {"model_path": "saved/sorter.plan"}
    figures = {"min": 0.003, "mean": 0.004, "p99": 0.0045, "gpu_compute_s:median": 0.002, "throughput_per_s": 250}
    assert run["figures"] == approx(figures)


def test_each_run_has_its_own_outcome(runs, log):
    built = "".join(log.splitlines(keepends=True)[:7])
    without_options = "&&&& RUNNING\n&&&& FAILED\n"
    found = runs({"a.log": f"{built}[E] Out of memory\n&&&& FAILED\n{built}&&&& PASSED\n{without_options}{built}"})
    assert [(run["error"], run["figures"]) for run in found] == [
        ("Out of memory", {}),
        (None, {"compile_time_s": 42.5}),
        ("the log ends before the results", {}),
    ]


def test_exported_times_are_samples_in_order(benchlake, sample):
    benchlake.ingest({"times.json": sample("trtexec_times")})
    query = "SELECT device, metric, list(value ORDER BY iteration) FROM samples GROUP BY ALL ORDER BY ALL"
    assert benchlake.sql(query) == [
        ("GPU", "gpu_compute_s", approx([0.0045, 0.0025, 0.00225])),
        ("GPU", "latency_s", approx([0.00475, 0.00275, 0.0025])),
    ]


def with_options(log, *lines):
    return log.replace("[I] Load engine:", "\n".join(f"[I] {line}" for line in ["Load engine:", *lines]))


@pytest.mark.parametrize(
    ("lines", "labels"),
    [
        (["Batch: Explicit", "Input inference shape : x=32x3x64x64"], {"batch_size": 32, "shape": "Nx3x64x64"}),
        (["Input inference shape: b=2x9", "Input inference shape: a=4x9"], {"shape": "4x9,2x9"}),
        (["Batch: 1", "Created input binding for x with dimensions 8x3x9x9"], {"batch_size": 8, "shape": "Nx3x9x9"}),
        (["Batch: 16", "Created input binding for x with dimensions 3x9x9"], {"batch_size": 16, "shape": "3x9x9"}),
        (["Data transfers: Disabled"], {"timed": "call"}),
        (["Data transfers: Enabled", "Inference Streams: 2"], {"timed": "copy+call", "streams": 2}),
        (["CUDA Graph: Enabled", "Sparsity: Forced"], {"cuda_graph": True, "sparsity": "forced"}),
    ],
)
def test_what_changes_the_time_is_a_parameter(runs, log, lines, labels):
    [run] = runs({"a.log": with_options(log, *lines)})
    assert run["params"] == {"model_path": "nets/sorter.onnx", "precision": "FP32+INT8", **labels}


def test_a_dla_is_a_device_of_its_own(runs, log):
    found = runs(
        {"a.log": "".join(with_options(log, f"DLACore: {core}") for core in ("", "1", "0(With GPU fallback)"))}
    )
    assert [run["device"] for run in found] == ["Xavier", "Xavier DLA", "Xavier DLA+GPU"]
