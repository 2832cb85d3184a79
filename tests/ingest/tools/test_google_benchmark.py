import json

import pytest
from pytest import approx


def results(*rows):
    return {"results.json": json.dumps({"context": {}, "benchmarks": [{"time_unit": "ns", **row} for row in rows]})}


def test_a_repetition_is_a_round_and_aggregates_are_left_out(benchlake, sample):
    benchlake.ingest({"results.json": sample("google_benchmark")})
    assert benchlake.sql("SELECT host, model, metric, round, value FROM samples ORDER BY ALL") == [
        ("builder", "gemm/64", "mean_latency_s", 0, approx(41.5e-6)),
        ("builder", "gemm/64", "mean_latency_s", 1, approx(42.5e-6)),
        ("builder", "running_mean", "mean_latency_s", 0, approx(1.5e-3)),
    ]


def test_old_aggregates_are_known_by_name(runs):
    rows = [{"name": f"sort{end}", "real_time": 80} for end in ("", "_mean", "_stddev", "_BigO")]
    assert [run["model"] for run in runs(results(*rows))] == ["sort"]


def test_an_error_in_one_repetition_fails_the_run(runs):
    failure = {"name": "copy", "real_time": 0, "error_occurred": True, "error_message": "no card"}
    skipped = {"name": "wide", "real_time": 0, "skipped": True, "skip_message": "no AVX"}
    found = runs(results({"name": "copy", "real_time": 5}, failure, skipped))
    assert [(run["error"], run["figures"]) for run in found] == [("no card", {}), ("skipped: no AVX", {})]


def test_a_file_of_aggregates_is_declined(benchlake):
    assert "aggregates" in benchlake.ingest(results({"name": "sort_mean", "real_time": 80}), status=1).said


@pytest.mark.parametrize(("version", "ms"), [(None, 10), ("v1.8.5", 10), ("v1.9.0", 2.5), ("1.10.1-4-gabc", 2.5)])
@pytest.mark.parametrize("threads", [{"threads": 4}, {}])
def test_older_releases_divided_the_time_by_the_threads(runs, version, ms, threads):
    row = {"name": "nap/threads:4", "real_time": 2.5, "time_unit": "ms", **threads}
    [run] = runs(
        {"a.json": json.dumps({"context": {"library_version": version} if version else {}, "benchmarks": [row]})}
    )
    assert run["figures"] == {"mean_latency_s": ms / 1e3}
