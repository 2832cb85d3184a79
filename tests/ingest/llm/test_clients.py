"""LLMPerf, GenAI-Perf, AIPerf and optimum-benchmark."""

import json

import pytest
from pytest import approx

SAMPLES = "SELECT metric, list(value ORDER BY iteration) FROM samples WHERE iteration >= 0 GROUP BY ALL ORDER BY ALL"
ERRORS = "SELECT error FROM runs ORDER BY run_id"


def test_llmperfs_summary(runs, sample):
    [run] = runs({"a.json": sample("llmperf")})
    assert (run["model"], run["params"]) == (
        "org/pebble",
        {"prompt_tokens": 500, "output_tokens": 100, "concurrency": 2},
    )
    times = {"latency_per_token_s:mean": 0.0125, "ttft_s:median": 0.25, "ttft_s:mean": 0.3, "std": 0.05}
    assert run["figures"] == times | {"output_tokens_per_s": 150.5, "requests_per_s": 1.5}


@pytest.mark.parametrize("with_summary", [True, False])
def test_llmperfs_requests_count_once_and_without_those_that_failed(benchlake, sample, with_summary):
    good = {"error_code": None, "ttft_s": 0.25, "end_to_end_latency_s": 1.25, "number_output_tokens": 101}
    good["inter_token_latency_s"] = 0.0125
    files = {"p_500_100_individual_responses.json": json.dumps([good, good | {"error_code": 429, "ttft_s": 0.001}])}
    summary = {"p_500_100_summary.json": sample("llmperf").replace('errors": 0', 'errors": 1')}
    benchlake.ingest(files | (summary if with_summary else {}))
    times = {"latency_per_token_s": [0.0125], "latency_s": [1.25], "tpot_s": [0.01], "ttft_s": [0.25]}
    assert dict(benchlake.sql(SAMPLES)) == times
    assert benchlake.sql("SELECT status, params->>'prompt_tokens' FROM runs ORDER BY ALL") == [
        ("failed", "500"),
        ("ok", "500"),
    ]


def test_genai_perfs_json_stands_for_its_csv(runs, sample):
    same = "Metric,avg,min,max,p99\nRequest Latency (ms),1600.50,1400.00,1900.00,1890.00\n"
    [run] = runs({"a_genai_perf.json": sample("genai_perf_json"), "a_genai_perf.csv": same})
    assert (run["tool"], run["model"], run["count"]) == ("genai-perf", "org/pebble", 20)
    assert run["params"] == {"concurrency": 4, "prompt_tokens": 1024, "output_tokens": 128}
    assert run["figures"] == {
        "requests_per_s": 2.5,
        "mean": 1.6005,
        "median": 1.5,
        "tpot_s:mean": 0.0125,
        "power_w:mean": 210.5,
    }


@pytest.mark.parametrize(
    "config",
    [
        {"model": ["m"], "concurrency": 4, "request_rate": None, "output_tokens_mean": -1},
        {"endpoint": {"model_names": ["m"]}, "loadgen": {"warmup_concurrency": 1, "concurrency": 4}},
        {"models": {"items": [{"name": "m"}]}, "phases": [{"name": "warmup", "concurrency": 1}, {"concurrency": 4}]},
    ],
)
def test_the_load_over_the_releases(runs, sample, config):
    [run] = runs({"a.json": json.dumps(json.loads(sample("genai_perf_json")) | {"input_config": config})})
    assert (run["model"], run["params"]) == ("m", {"concurrency": 4, "prompt_tokens": 1024, "output_tokens": 120})


@pytest.mark.parametrize("with_summary", [True, False])
def test_aiperfs_requests_without_the_warm_up_or_failures(benchlake, with_summary):
    def request(phase, ms, **more):
        metrics = {
            "request_latency": {"value": ms, "unit": "ms"},
            "inter_chunk_latency": {"value": [5, 6], "unit": "ms"},
        }
        return json.dumps({"metadata": {"benchmark_phase": phase}, "metrics": metrics, **more}) + "\n"

    error = {"message": "Too many"}
    files = {
        "profile_export.jsonl": request("warmup", 900)
        + request("profiling", 250)
        + request("profiling", 1, error=error)
    }
    summary = {name: {"unit": "requests", "avg": 1} for name in ("request_count", "error_request_count")}
    summary["error_summary"] = [{"error_details": error}]
    benchlake.ingest(files | ({"profile_export_aiperf.json": json.dumps(summary)} if with_summary else {}))
    assert benchlake.sql(SAMPLES) == [("itl_s", [0.005, 0.006]), ("latency_s", [0.25])]
    assert benchlake.sql(ERRORS) == [(None,), ("1 of 2 requests failed: Too many",)]


def test_a_csv_in_ns_takes_its_labels_from_the_tools_folder(runs, sample):
    text = sample("genai_perf_csv").replace("(ms),900.50", '(ns),"900,500,000"')
    [run] = runs({"pebble-openai-chat-concurrency16/export.csv": text})
    assert (run["model"], run["params"]) == ("pebble", {"concurrency": 16, "prompt_tokens": 550})
    assert [run["figures"][name] for name in ("mean", "ttft_s:p99", "output_tokens_per_s")] == [0.9005, 0.0905, 480.25]


def test_a_sweep_has_a_run_for_each_configuration(runs):
    text = "Config Name,Concurrency,ISL,p99 Request Latency (ms),Avg. Output Token Throughput (tokens/sec)\n"
    text += "m_run_config_0,1,200,500.00,80.50\nm_run_config_1,2,200,750.00,120.25\n\n"
    text += "Config Name,GPU,p99 GPU Power Usage (W),p99 GPU Energy Consumption (MJ)\nm_run_config_1,gpu0,90.50,0.25\n"
    _, second = runs({"analyze.csv": text})
    assert (second["model"], second["params"]) == ("m", {"concurrency": 2, "prompt_tokens": 200})
    assert second["figures"] == {"p99": 0.75, "output_tokens_per_s": 120.25, "power_w:p99": 90.5}


def test_a_narrow_terminal_wraps_names_and_cuts_figures(runs, sample):
    [run] = runs({"a.log": sample("genai_perf_console")})
    assert (run["tool"], run["model"], run["params"]) == ("aiperf", "org/pebble", {"concurrency": 4})
    assert run["figures"] == {"mean": 1.6005, "min": 0.9, "max": 2.4, "output_tokens_per_s": 480.25}


@pytest.mark.parametrize(
    "names", [("benchmark",), ("benchmark_report", "benchmark_config"), ("benchmark", "benchmark_report")]
)
def test_optimum_benchmark_counts_once_from_any_of_its_files(benchlake, sample, names):
    whole = json.loads(sample("optimum_benchmark"))
    parts = {"benchmark": whole, "benchmark_report": whole["report"], "benchmark_config": whole["config"]}
    paths = [benchlake.write(f"{name}.json", json.dumps(parts[name])) for name in names]
    assert benchlake("ingest", paths[0].parent).status == 0
    [(model, device, params)] = benchlake.sql("SELECT model, device, params FROM runs")
    assert (model, device) == ("org/pebble", "Slate 16G")
    settings = {"backend": "pytorch", "precision": "float16", "quantization": "awq", "memory_domain": "tensors"}
    assert params == settings | {"batch_size": 2, "prompt_tokens": 64, "output_tokens": 32}
    assert benchlake.sql(SAMPLES) == [("latency_s", [1.25]), ("ttft_s", [0.25, 0.125])]
    once = dict(benchlake.sql("SELECT metric, value FROM samples"))
    assert [once[name] for name in ("decode_tokens_per_s", "peak_memory_bytes", "energy_j")] == approx([62, 2.5e9, 360])


def test_optimum_benchmarks_early_csv(runs, sample):
    [run] = runs({"a.csv": sample("optimum_benchmark_csv")})
    assert run["figures"] == {"mean": 0.0125, "throughput_per_s": 80.5, "forward_peak_memory_bytes": 1.2e9}
