from pytest import approx


def test_each_line_has_its_own_unit(runs, sample):
    log = sample("ort_perf_test")
    newer = log.replace("Average inference time cost:", "Average inference time cost total:").replace(" ms", "\xa0ms")
    found = runs({"a.log": log + newer}, "--model", "sorter")
    assert [(run["tool"], run["model"], run["count"]) for run in found] == [("ort_perf_test", "sorter", 200)] * 2
    figures = {"compile_time_s": 0.375, "first_latency_s": 0.014, "throughput_per_s": 159.5, "mean": 0.00625}
    figures |= {
        "min": 0.006,
        "max": 0.009,
        "median": 0.0062,
        "p90": 0.0065,
        "p95": 0.007,
        "p99": 0.008,
        "p99.9": 0.0085,
    }
    assert [run["figures"] for run in found] == [approx(figures)] * 2


def test_a_garbled_figure_is_reported_with_its_line(benchlake, sample):
    said = benchlake.ingest({"a.log": "Starting\n" + sample("ort_perf_test").replace("6.25", "6.2.5")}).said
    assert "line 6: '6.2.5'" in said
    assert benchlake.sql("SELECT value FROM summaries WHERE statistic = 'mean'") == []


def test_a_program_that_quotes_a_log_is_not_one(benchlake, sample):
    assert "no reader knows it" in benchlake.ingest({"parse.py": f"'''{sample('ort_perf_test')}'''"}, status=1).said
