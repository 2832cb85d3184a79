import json
import re

import pytest
from pytest import approx

SPREAD = {"mean": 0.00084, "min": 0.00062, "max": 0.00225}
FIGURES = {
    "compile_time_s": 0.2105,
    "first_latency_s": 0.01225,
    "throughput_per_s": 14084.51,
    "median": 0.00081,
    **SPREAD,
}
SAVED = {
    "as written": lambda text: text,
    "with commas": lambda text: text.replace(";", ","),
    "with decimal commas": lambda text: re.sub(r"(\d)\.(\d)", r"\1,\2", text),
    "below a title, with empty rows": lambda text: "Monday, second try\n;\n" + text.replace("\n\n", "\n;\n"),
    "with labels in upper case": lambda text: re.sub(r"(?m)^[^;\n]+", lambda label: label[0].upper(), text),
    "with whole numbers as floats": lambda text: re.sub(r"(?m);(\d+)$", r";\1.0", text),
    "with shape groups": lambda text: text.replace("throughput", "group; x: [1]\navg latency;9.00\nthroughput"),
    "by the C++ build": lambda text: (
        re.sub(r"(?m)^-?(.+)$", r"\1;", text)
        .replace("\nlatency (ms)", "\nMedian latency (ms)")
        .replace("avg latency", "Average latency (ms)")
        .replace("min latency", "Min latency (ms)")
        .replace("max latency", "Max latency (ms)")
    ),
}


@pytest.fixture
def report(sample):
    return sample("benchmark_app_report")


@pytest.mark.parametrize("saved", SAVED)
def test_a_report_however_it_was_saved(runs, report, saved):
    [run] = runs({"benchmark_report.csv": SAVED[saved](report)})
    assert (run["tool"], run["model"], run["device"], run["count"]) == ("benchmark_app", "sorter.v2", "GPU", 600)
    params = {"model_path": "FP16/sorter.v2.xml", "mode": "async", "requests": 3, "batch_size": 4, "threads": 6}
    assert run["params"] == params
    assert run["figures"] == approx(FIGURES)


@pytest.mark.parametrize(("extra", "spread"), [({}, {"mean": 0.009}), ({"group": " x: [8]"}, {})])
def test_in_json_a_shape_group_has_overwritten_the_mean(runs, extra, spread):
    results = {"latency (90 percentile) (ms)": "4.00", "avg latency": "9.00", "min latency": "0.00", **extra}
    report = {"cmd_options": {"--path_to_model": "D:\\nets\\a.onnx"}, "execution_results": results}
    [run] = runs({"benchmark_report.json": json.dumps(report, indent=2)})
    assert (run["model"], run["figures"]) == ("a", approx({"p90": 0.004, **spread}))


def test_an_error_fails_the_run(runs, report):
    [run] = runs({"benchmark_report.csv": report[: report.index("first inference")] + "error;Bad shape [1;2]\n"})
    assert (run["model"], run["error"], run["figures"]) == ("sorter.v2", "Bad shape [1;2]", {})


def test_a_report_that_is_cut_short_says_so(benchlake, report):
    assert "may be cut short" in benchlake.ingest({"r.csv": report[: report.index("avg latency")]}).said


def test_it_gives_way_to_a_log(runs, report, sample):
    [run] = runs({"benchmark_report.csv": report, "stdout.log": sample("benchmark_app")})
    assert run["figures"]["median"] == approx(812.5e-6)
