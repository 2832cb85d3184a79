import json

from pytest import approx


def history(tool, *benches):
    entry = {"commit": {"id": "5c1d7e0a", "timestamp": "2031-03-04T05:06:07Z", "url": "a/pull/1/commits/5c1d7e0a"}}
    entry |= {"tool": tool, "benches": [dict(zip(("name", "value", "unit"), b, strict=True)) for b in benches]}
    return {"data.js": f"window.BENCHMARK_DATA = {json.dumps({'entries': {'Linux': [entry]}})};"}


def test_each_commit_has_its_own_runs(benchlake, read, sample):
    first, *_ = runs = read({"data.js": sample("github_action_benchmark")})
    assert (first["model"], first["params"]) == ("sort", {"suite": "Linux", "commit": "5c1d7e0a"})
    assert (first["env"]["git_subject"], first["started_at"][:10]) == ("Add the sorter", "2031-03-05")
    assert first["env"]["git_commit_time"] == "2031-03-04T08:00:00+00:00"
    assert len(runs) == len(benchlake.rows("stats")) == 4
    rows = benchlake.rows("compare", "--base", "commit = '5c1d7e0a'", "--new", "commit = '01234567'")
    assert {row["model"]: row["ratio"] for row in rows} == approx({"sort": 2, "load": 1.01})


def test_the_unit_decides_the_metric(read):
    wanted = {
        "ms/op": ("latency_s", 0.002),
        "s/ops": ("latency_s", 2),
        "Milliseconds": ("latency_s", 0.002),
        "iter/sec": ("throughput_per_s", 2),
        "ops/ms": ("throughput_per_s", 2000),
        "Mops/s": ("throughput_per_s", 2e6),
        "msgs per second": ("throughput_per_s", 2),
        "MiB/s": ("throughput_bytes_per_s", 2 * 2**20),
        "kB": ("size_bytes", 2000),
        "Percent": ("value_pct", 2),
        "cycles": ("cycles", 2),
        "grade c": ("grade_c_value", 2),
        "": ("value", 2),
    }
    runs = read(history("customSmallerIsBetter", *((f"in {unit}", 2, unit) for unit in wanted), ("lost", None, "s")))
    assert [run["rounds"] for run in runs] == [{metric: [[value]]} for metric, value in wanted.values()]
    assert "git_commit_time" not in runs[0]["env"]  # a pull request's is not the commit's


def test_gos_figures_count_once(read):
    line = ("BenchmarkSum", 40, "ns/op\t  16 B/op\t  1 allocs/op")
    split = [(f"BenchmarkSum - {unit}", value, unit) for value, unit in ((40, "ns/op"), (16, "B/op"), (1, "allocs/op"))]
    new, old, other = read(history("go", line, *split, line, *split, ("BenchmarkOld", *line[1:]), line, *split))
    assert new["rounds"] == {"latency_s": [[4e-8] * 2], "allocated_bytes": [[16] * 2], "allocs_per_call": [[1] * 2]}
    assert old["rounds"] == {"latency_s": [[4e-8]], "allocated_bytes": [[16]], "allocs_per_call": [[1]]}
    assert (new["params"]["occurrence"], other["params"]["occurrence"]) == (1, 2)


def test_google_benchmarks_aggregates_are_no_benchmarks(read):
    names = ("a", "a", "a_mean", "a_stddev", "a_cv", "b_mean", "b_median", "b_stddev", "running_mean")
    runs = read(history("googlecpp", *((name, place + 1, "s/iter") for place, name in enumerate(names))))
    assert {run["model"]: run["rounds"]["latency_s"] for run in runs} == {
        "a": [[1, 2]],
        "b": [[6]],
        "running_mean": [[9]],
    }
