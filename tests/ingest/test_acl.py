import json
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parent / "fixtures"
CACHE = (FIXTURES / "acl_cache/perf_cache.dat").read_text()
SWEEP = (FIXTURES / "acl_sweep_log/perf_results.log").read_text()
CONSOLE = (FIXTURES / "acl_console/graph_small_2.txt").read_text()
PRETTY = (FIXTURES / "acl_pretty/benchmark_graph_small.txt").read_text()
JSON = (FIXTURES / "acl_json/benchmark_graph_small.json").read_text()

CELLS = "SELECT device, (params->>'n')::INT AS n, (params->>'i')::INT AS i, metric, value FROM samples ORDER BY ALL"
STATISTICS = "SELECT statistic, value FROM summaries"
PRINTED = {"mean": 0.02, "std": 0.001, "min": 0.0185, "max": 0.023, "median": 0.01975}


@pytest.mark.parametrize(
    "text",
    [CACHE, json.dumps(json.loads(CACHE), indent=2, sort_keys=True), CACHE.replace("10", "1e1").replace("cpu", "CPU")],
)
def test_a_cache_cell_gives_the_total_time_and_the_gpus_share(benchlake, text):
    benchlake.ingest({"any name": text})
    assert benchlake.sql("SELECT DISTINCT tool, model FROM runs") == [("acl", "graph_small_2")]
    assert benchlake.sql(CELLS) == [
        ("CPU", 10, 5, "total_time_s", 15),
        ("CPU+GPU", 10, 5, "gpu_share_pct", 60),
        ("CPU+GPU", 10, 5, "total_time_s", 5),
        ("CPU+GPU", 20, 5, "gpu_share_pct", 75),
        ("CPU+GPU", 20, 5, "total_time_s", 5),
    ]


def test_a_bad_cache_cell_is_named(benchlake):
    result = benchlake.ingest({"cache": CACHE.replace("[10, 0, 1.5]", "[10, 1.5]")}, status=1)
    assert "the cell '10 5' of 'graph_small_2 cpu'" in result.said


@pytest.mark.parametrize("text", [SWEEP, "$ python3 perf.py\n\n" + SWEEP, SWEEP.replace("10 5", "10.0\t5e0")])
def test_a_sweep_log_holds_totals(benchlake, text):
    benchlake.ingest({"out": text}, "--strict")
    assert [(device, n, value) for device, n, _, _, value in benchlake.sql(CELLS)] == [
        ("CPU", 10, 15),
        ("CPU", 20, 28.5),
        ("CPU+GPU", 10, 5),
        ("CPU+GPU", 20, 9.25),
    ]


def test_cells_below_a_damaged_heading_do_not_join_the_series_above(benchlake):
    benchlake.ingest({"out": SWEEP.replace("cpu gpu", "cpu gp") + "30 5 14.0\nother_2 gpu\n10 5 2.0\n"})
    assert benchlake.sql("SELECT device, value FROM samples ORDER BY ALL") == [("CPU", 15), ("CPU", 28.5), ("GPU", 2)]
    assert benchlake.sql("SELECT skipped_lines FROM sources") == [(4,)]


def test_the_log_gives_way_to_the_cache(benchlake):
    benchlake.ingest({"a.log": "graph_small_2 cpu\n10 5 15.0\n", "perf_cache.dat": CACHE})
    assert benchlake.sql("SELECT format FROM sources") == [("acl_cache",)]


def test_console_runs_take_i_from_the_two_times(benchlake):
    benchlake.ingest({"out": CONSOLE}, "--model", "small")
    assert benchlake.sql("SELECT DISTINCT model FROM runs") == [("small",)]
    assert benchlake.sql(CELLS) == [
        ("CPU", 4, 10_000, "total_time_s", 12),
        ("CPU+GPU", 20, 3, "gpu_share_pct", 75),
        ("CPU+GPU", 20, 3, "total_time_s", 9),
    ]


def test_the_same_header_after_the_times_starts_a_run(benchlake):
    once = CONSOLE[CONSOLE.index("CPU:1, GPU:0") :]
    benchlake.ingest({"out": once + once.replace("3 per", "3e-1 per")})
    assert benchlake.sql("SELECT value FROM samples ORDER BY run_id") == [(12,), (1.2,)]


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        ("Started CPU[811]", "Test FAILED", "a build failed (Test FAILED)"),
        ("Completed GPU: 15 inferences\n", "", "the GPU worker did not complete"),
        ("0.45 per", "inf per", "a time is missing or not finite"),
        ("0.15 per inference\n", "", "a time is missing or not finite"),
    ],
)
def test_a_console_run_can_print_a_time_and_have_failed(benchlake, old, new, error):
    benchlake.ingest({"out": CONSOLE.replace(old, new)})
    assert benchlake.sql("SELECT device, error FROM runs ORDER BY ALL") == [("CPU", None), ("CPU+GPU", error)]
    assert benchlake.sql("SELECT DISTINCT device FROM samples") == [("CPU",)]


@pytest.mark.parametrize(
    "text",
    [
        PRETTY,
        PRETTY.replace("ms,", "ms, ,"),
        PRETTY.replace("AVG=20.0000 ms, STDDEV=5.00 %", "STDDEV=5e0 %, AVG=20000 us"),
        "".join(f"2031-05-06T07:08:09.1Z \x1b[0;33m{line}\x1b[m\r\n" for line in PRETTY.splitlines()),
    ],
)
def test_pretty_output_gives_the_wall_clocks_statistics(benchlake, text):
    benchlake.ingest({"out": text})
    assert dict(benchlake.sql(STATISTICS)) == pytest.approx(PRINTED)
    assert benchlake.sql("SELECT DISTINCT model, device, params, metric, count FROM summaries") == [
        ("benchmark_graph_small", "GPU", {"threads": 2}, "latency_s", 20)
    ]


def test_a_statistic_that_is_cut_short_is_left_out(benchlake):
    benchlake.ingest({"out": PRETTY[: PRETTY.index("MAX=23.0") + 5]})
    assert dict(benchlake.sql(STATISTICS)) == pytest.approx({"mean": 0.02, "std": 0.001, "min": 0.0185})


def test_each_test_is_a_run_with_its_own_device_and_fate(benchlake):
    clock = "Wall clock/Wall clock time:    AVG=2.0000 s\n"
    tests = [
        f"Running [0] 'NEON/Gemm'\nEXPECTED ERROR: tolerated\n{clock}",
        f"Running [1] 'CL/Gemm'\nERROR: out of memory\n{clock}",
        f"Running [2] 'UNIT/Shape'\n{clock}",
        "Running [3] 'NEON/Cut'\n",
    ]
    benchlake.ingest({"out": "Iterations = 1\nThreads = 3\n" + "".join(tests)})
    assert benchlake.sql("SELECT model, device, params->>'threads', error FROM runs ORDER BY run_id") == [
        ("NEON/Gemm", "CPU", "3", None),
        ("CL/Gemm", "GPU", "3", "out of memory"),
        ("UNIT/Shape", None, "3", None),
        ("NEON/Cut", "CPU", "3", "the log ends before this test's time"),
    ]
    assert benchlake.sql("SELECT statistic, value, count FROM summaries") == [("mean", 2, 1)] * 2


@pytest.mark.parametrize("said", ["Couldn't find any OpenCL library.", "CL_DEVICE_VERSION = Unavailable"])
def test_a_gpu_run_without_opencl_has_failed(benchlake, said):
    benchlake.ingest({"out": f"{said}\n{PRETTY}"})
    assert benchlake.sql("SELECT status FROM runs") == [("failed",)]


def test_a_test_without_a_wall_clock_says_how_to_get_one(benchlake):
    result = benchlake.ingest({"out": PRETTY.replace("Wall clock/", "Other/")})
    assert "--instruments=wall_clock_timer_ms" in result.said
    assert benchlake.sql(STATISTICS) == []


@pytest.mark.parametrize("text", [JSON, json.dumps(dict(reversed(json.loads(JSON).items())), indent=4)])
def test_json_gives_every_timed_call(benchlake, text):
    benchlake.ingest({"out": text})
    assert benchlake.sql("SELECT model, device, params FROM runs") == [("benchmark_graph_small", "CPU", {"threads": 2})]
    assert benchlake.sql("SELECT iteration, value FROM samples ORDER BY 1") == [(1, 0.0215), (2, 0.01925), (3, 0.02)]


def test_json_errors_fail_the_run(benchlake):
    benchlake.ingest({"out": JSON.replace('"errors" : []', '"errors" : ["no memory"]')})
    assert benchlake.sql("SELECT error, (SELECT count(*) FROM samples) FROM runs") == [("no memory", 0)]


def test_json_that_acl_itself_broke_names_the_cure(benchlake):
    result = benchlake.ingest({"out": JSON.replace('{"errors"', '{Threads : 2\n"errors"')}, status=1)
    assert "--json-file" in result.said


@pytest.mark.parametrize(
    "text", ["Images = 20\n0.4 per image\n", "Target : CL\nTest passed\n", '{"max cpu": {"a": 1}}']
)
def test_look_alikes_are_passed_over(benchlake, text):
    assert "Not recognised" in benchlake.ingest({"out": text}, status=1).said


@pytest.mark.parametrize(("target", "status"), [("CL", "failed"), ("NEON", "ok")])
def test_json_that_found_no_opencl_device(benchlake, target, status):
    test = {"errors": [], "measurements": {"Wall clock/Wall clock time": {"raw": [40.9], "unit": "ms"}}}
    command = f"./benchmark_graph_tiny --example_args=--target={target}"
    content = {"CommandLine": command, "CL_DEVICE_VERSION": "Unavailable", "tests": {"Examples/tiny": test}}
    benchlake.ingest({"r.json": json.dumps(content)})
    assert benchlake.sql("SELECT status FROM runs") == [(status,)]
