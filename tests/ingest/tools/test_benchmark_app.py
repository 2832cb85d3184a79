import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from pytest import approx

FIGURES = {
    "compile_time_s": 0.2105,
    "first_latency_s": 0.01225,
    "throughput_per_s": 14084.51,
    "median": 812.5e-6,
    "mean": 840e-6,
    "min": 625e-6,
    "max": 2250e-6,
}
OLD = """[Step 1/11] Parsing and validating input arguments
[ INFO ] Device info
         MYRIAD
[ INFO ] Load network took 1500.00 ms
[Step 10/11] Measuring performance (Start inference synchronously, limits: 40 iterations)
[Step 11/11] Dumping statistics report
Count:      40 iterations
Latency:    9.50 ms
Throughput: 105.26 FPS
"""
MAKE_MODEL = """
import openvino as ov, openvino.opset13 as ops
x = ops.parameter([1, 64], ov.Type.f32)
ov.save_model(ov.Model([ops.relu(x)], [x], "fresh"), "fresh.xml")
"""


@pytest.fixture
def log(sample):
    return sample("benchmark_app")


def test_a_log_gives_labels_and_figures_in_each_lines_unit(runs, log):
    [run] = runs({"out.txt": log})
    assert (run["tool"], run["model"], run["device"], run["count"]) == ("benchmark_app", "sorter", "GPU.0+CPU", 600)
    assert run["params"] == {"mode": "async", "requests": 3, "batch_size": 4, "threads": 6, "precision": "f16"}
    assert run["env"] == {"openvino": "2025.1.0-100-abcdef"}
    assert run["figures"] == approx(FIGURES)


def test_an_old_logs_lone_latency_is_the_median(runs):
    [run] = runs({"old.log": OLD})
    assert (run["model"], run["device"], run["params"]) == (None, "MYRIAD", {"mode": "sync", "requests": 1})
    assert run["figures"] == approx({"compile_time_s": 1.5, "median": 0.0095, "throughput_per_s": 105.26})


def test_a_percentile_is_no_median_and_shape_groups_do_not_count(runs, log):
    groups = "Latency for each data shape group:\n 95 percentile: 1.00 ms\n Average: 1.00 ms\n[ INFO ] Throughput"
    [run] = runs({"out.txt": log.replace("Median:", "95 percentile:").replace("Throughput", groups)})
    assert run["figures"] == approx({name.replace("median", "p95"): value for name, value in FIGURES.items()})


def test_each_run_of_a_sweep_keeps_its_own_outcome(runs, log):
    start = log[: log.index("[Step 10")]
    found = runs({"sweep.log": f"{start}[ ERROR ] No memory\n{start}Skipping inference due to -niter 0\n{start}{OLD}"})
    assert [run["error"] for run in found] == ["No memory", None, "the log ends before the results", None]
    assert [len(run["figures"]) for run in found] == [0, 1, 0, 3]


def test_excerpts_without_their_first_steps_are_runs(runs):
    excerpt = OLD[OLD.index("[Step 10") :]
    found = runs({"notes.txt": excerpt + excerpt.replace("9.50", "7.25")})
    assert [run["figures"]["median"] for run in found] == approx([0.0095, 0.00725])


def test_a_report_names_the_model_of_its_own_run_only(runs, log, sample):
    unnamed = log.replace("sorter", "torch_jit")
    files = {"out.txt": unnamed.replace("170.40", "170.90") + unnamed}
    found = runs({**files, "benchmark_report.csv": sample("benchmark_app_report")})
    assert [(run["model"], run["params"].get("model_path")) for run in found] == [
        (None, None),
        ("sorter.v2", "FP16/sorter.v2.xml"),
    ]


def test_a_damaged_report_does_not_cost_the_log_its_run(benchlake, runs, log):
    benchlake.write("benchmark_report.json", '{"cmd_options": {"-m": "a.xml"')
    [run] = runs({"out.txt": log.replace("sorter", "Model3")})
    assert (run["model"], run["count"]) == (None, 600)


def test_a_log_cut_inside_the_throughput_gives_no_figure(runs, log):
    [run] = runs({"out.txt": log[: log.index("84.51")]})
    assert (run["status"], run["figures"]) == ("failed", {})


@pytest.mark.parametrize(("spelt", "batch_size"), [("4.0", 4), ("4e0", 4), ("?", None), ("1..8", None)])
def test_spellings_of_the_batch_size(runs, log, spelt, batch_size):
    [run] = runs({"out.txt": log.replace("size: 4", f"size: {spelt}")})
    assert run["params"].get("batch_size") == batch_size


def test_a_comma_in_a_figure_needs_the_users_word(benchlake, runs, log):
    files = {"out.txt": re.sub(r"(\d)\.(\d\d [umF])", r"\1,\2", log)}
    assert "--decimal" in benchlake.ingest(files, status=1).said
    assert runs(files, "--decimal", ",")[0]["figures"] == approx(FIGURES)


def test_a_home_made_script_is_not_recognised(benchlake):
    assert "no reader knows it" in benchlake.ingest({"own.log": OLD.replace("/11", "/7")}, status=1).said


@pytest.mark.slow
def test_a_fresh_log_of_the_installed_benchmark_app(runs, tmp_path):
    def output(*command):
        env = {**os.environ, "OPENVINO_TELEMETRY_OPTOUT": "1"}
        return subprocess.run(command, cwd=tmp_path, env=env, check=True, capture_output=True, text=True).stdout

    output(sys.executable, "-c", MAKE_MODEL)
    log = output(Path(sys.executable).with_name("benchmark_app"), "-m", "fresh.xml", "-api", "sync", "-niter", "50")
    printed = {
        words[3]: words[-2:] for words in map(str.split, log.splitlines()) if len(words) > 5 and "ram" not in words
    }

    def seconds(label):
        value, unit = printed[label]
        return float(value) * {"ms": 1e-3, "us": 1e-6}[unit]

    labels = {"median": "Median:", "mean": "Average:", "min": "Min:", "max": "Max:"}
    expected = {name: seconds(label) for name, label in labels.items()}
    expected |= {"compile_time_s": seconds("Compile"), "first_latency_s": seconds("First")}
    [run] = runs({"fresh.log": log})
    assert (run["model"], run["device"], run["count"]) == ("fresh", "CPU", 50)
    assert run["figures"] == approx({**expected, "throughput_per_s": float(printed["Throughput:"][0])})


def with_inputs(log, inputs, batch=4, later=""):
    steps = (
        f"Model inputs:\n x : f32 / [...] / [?,3,?,?]\nModel batch size: {batch}\n[Step 6/11] Configuring\n{inputs}\n"
    )
    steps += f"Model outputs:\n y : f32 / [...] / [4,10]\n[Step 7/11] Loading\n{later}"
    return log.replace("Model batch size: 4", steps)


DYNAMIC = " x (node: x) : u8 / [N,C,H,W] / [?,3,?,?]"


@pytest.mark.parametrize(
    ("inputs", "batch", "later", "labels"),
    [
        (" x (node: x) : u8 / [N,C,H,W] / [4,3,32,32]", 4, "", ("Nx3x32x32", 4, None)),
        ("Network input 'x' precision U8, dimensions (NCHW): 4 3 64 64", 4, "", ("Nx3x64x64", 4, None)),
        (DYNAMIC, "?", "x ([N,C,H,W], u8, [4,3,48,48], dyn:[?,3,?,?]): random", ("Nx3x48x48", 4, None)),
        (DYNAMIC, 1, "Defined 2 tensor groups:\n x: [1,3,8,8]\n x: [1,3,9,9]", ("Nx3x8x8,Nx3x9x9", 1, None)),
        (DYNAMIC, "?", "", ("Nx3x?x?", 4, "a")),
    ],
    ids=["reshaped", "2021", "fed by the C++ build", "groups", "not said"],
)
def test_the_shape_that_ran_is_a_parameter(runs, sample, inputs, batch, later, labels):
    [run] = runs({"a.log": with_inputs(sample("benchmark_app"), inputs, batch, later)})
    assert tuple(map(run["params"].get, ("shape", "batch_size", "saved_as"))) == labels


def test_a_report_lends_the_shape_that_was_fed(runs, sample):
    report = sample("benchmark_app_report").replace("-nthreads", "-data_shape;x[4,3,20,20]\n-nthreads")
    [run] = runs({"a.log": with_inputs(sample("benchmark_app"), DYNAMIC, "?"), "benchmark_report.csv": report})
    assert (run["model"], run["params"]["shape"]) == ("sorter", "Nx3x20x20")
