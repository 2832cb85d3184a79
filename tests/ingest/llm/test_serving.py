"""vLLM and SGLang."""

import json

import pytest
from pytest import approx

LOAD = {"request_rate": 4, "concurrency": 8, "prompt_tokens": 1024, "output_tokens": 128}


@pytest.fixture
def record(sample):
    return json.loads(sample("serving_json"))


@pytest.fixture
def log(sample):
    return sample("serving_console")


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def test_vllms_json(runs, record):
    [run] = runs({"a.json": lines(record)})
    assert (run["tool"], run["model"], run["params"], run["count"]) == ("vllm", "org/pebble", LOAD, 40)
    rates = {"requests_per_s": 3.9, "output_tokens_per_s": 499.5, "total_tokens_per_s": 4491.7, "total_time_s": 10.25}
    ms = {"ttft_s:mean": 40.5, "ttft_s:median": 38.5, "ttft_s:p99.9": 90.5, "tpot_s:mean": 12.5, "itl_s:mean": 12.25}
    assert run["figures"] == approx(rates | {"mean": 1.6285} | {name: value / 1e3 for name, value in ms.items()})


def test_sglangs_console(runs, log):
    [run] = runs({"a.log": log})
    assert (run["tool"], run["model"], run["params"]) == ("sglang", "org/pebble", LOAD | {"dataset": "random"})
    rates = {"requests_per_s": 3.81, "output_tokens_per_s": 487.62, "peak_output_tokens_per_s": 640}
    times = {"total_time_s": 10.5, "mean": 1.7, "ttft_s:mean": 0.081, "ttft_s:p99": 0.12}
    assert run["figures"] == approx(rates | times | {"mean_concurrency": 6.5})


def test_two_tools_compare_unaided(benchlake, record, log):
    faster = log.replace("4.0", "1.50").replace("81.00", "20.25")
    benchlake.ingest({"vllm.json": lines(record, record | {"request_rate": 1.5}), "sglang.log": log + faster})
    rows = benchlake.rows("compare", "--metric", "ttft_s", "--base", "tool = 'vllm'", "--new", "tool = 'sglang'")
    assert {row["request_rate"]: row["ratio"] for row in rows} == approx({1.5: 0.5, 4: 2})


def test_vllm_announces_its_load_above_the_block(runs):
    block = "== Serving Benchmark Result ==\nSuccessful requests: 7\nRequest throughput (req/s): 2.50\n" + "=" * 50
    found = runs({"a.log": "".join(f"Traffic request rate: {rate}\n{block}\n" for rate in ("2.0", "inf"))})
    assert [(run["tool"], run["params"]) for run in found] == [
        ("vllm", {"request_rate": 2, "saved_as": "a"}),
        ("vllm", {"concurrency": 7, "saved_as": "a"}),
    ]


def test_failed_requests_are_a_failure_and_no_samples(benchlake, record):
    details = {"ttfts": [0.25, 0.125, 0.0, 0.5], "itls": [[0.01], [0.5], [], [0.02]], "output_lens": [2, 0, 0, 2]}
    details |= {"errors": ["", "Traceback\nTimeoutError", "", ""], "num_prompts": 4, "completed": 3, "failed": 1}
    benchlake.ingest({"a.json": lines(record | details)})
    query = "SELECT metric, list(value ORDER BY iteration) FROM samples WHERE iteration >= 0 GROUP BY ALL ORDER BY ALL"
    assert benchlake.sql(query) == [("itl_s", [0.01, 0.02]), ("ttft_s", [0.25, 0.5])]
    assert benchlake.sql("SELECT error FROM runs ORDER BY run_id") == [
        (None,),
        ("2 of 4 requests failed: TimeoutError",),
    ]


def test_a_run_with_no_answer_has_no_figures(runs, log):
    [run] = runs({"a.log": log.replace("requests:                     40", "requests: 0")})
    assert (run["error"], run["figures"]) == ("40 of 40 requests failed", {})


def test_metadata_labels_the_run_and_keeps_no_secret(runs, record):
    added = {
        "gpu": "Slate",
        "tp": "2",
        "version": "0.10",
        "run_id": "7",
        "share": 0.9,
        "mean_power_w": 210.5,
        "hf_token": "hush",
    }
    [run] = runs({"a.json": lines(record | added | {"url": "https://me:hush@example.org/v1?key=hush"})})
    assert (run["device"], run["figures"]["mean_power_w"]) == ("Slate", 210.5)
    assert run["params"] == LOAD | {"tensor_parallel": 2, "version": "0.10", "share": 0.9, "url": "example.org"}
    assert "hush" not in json.dumps(run)


def test_a_servers_setting_parts_runs_that_are_otherwise_alike(runs, record):
    del record["model_id"]
    server = {"model_path": "org/pebble", "tp_size": 2, "api_key": "hush", "page_size": 1}
    changes = [{"random_seed": 1}, {"random_seed": 2, "disable_radix_cache": True}]
    found = runs({"a.jsonl": lines(*(record | {"backend": "sglang", "server_info": server | new} for new in changes))})
    assert [(run["tool"], run["model"]) for run in found] == [("sglang", "org/pebble")] * 2
    labels = LOAD | {"tensor_parallel": 2}
    assert [run["params"] for run in found] == [labels, labels | {"disable_radix_cache": True}]


def test_a_cut_line_costs_only_its_own_run(benchlake, runs, record):
    assert len(runs({"a.jsonl": lines(record)[:90] + "\n" + lines(record)})) == 1
    assert benchlake.sql("SELECT skipped_lines FROM sources") == [(1,)]


def test_files_that_name_no_model_do_not_pool(runs, sample):
    found = runs(
        {f"{name}.json": sample("offline_json").replace("50.0", time) for name, time in [("Big", "9"), ("Small", "8")]}
    )
    assert [run["params"]["saved_as"] for run in found] == ["Big", "Small"]
    assert found[0]["figures"] == {"total_time_s": 9, "requests_per_s": 4, "total_tokens_per_s": 1280}


def test_vllms_throughput_on_the_console(runs, sample):
    [run] = runs({"a.log": sample("offline_console")})
    assert run["params"] == {"concurrency": 200, "prompt_tokens": 256, "output_tokens": 64, "tensor_parallel": 2}
    assert run["figures"] == {"requests_per_s": 4, "total_tokens_per_s": 1280, "output_tokens_per_s": 256}


@pytest.mark.parametrize(
    "files",
    [
        {"a.json": '{"avg_latency": 1.25, "latencies": [1.25], "percentiles": {"50": 1.2}}'},
        {"a.log": "Avg latency: 1.25 seconds\n50% percentile latency: 1.2 seconds\n"},
    ],
)
def test_vllms_latency(runs, files):
    [run] = runs(files)
    assert run["figures"].items() >= {"mean": 1.25, "median": 1.2}.items()


def test_sglangs_one_batch_without_its_warm_up(runs):
    block = "Prefill. latency: {} s, throughput: 1024.00 token/s\nDecode.  median latency: 0.02 s, "
    block += "median throughput: 200.00 token/s\nTotal. latency:  0.800 s, throughput: 720.00 token/s\n"
    saved = {"run_name": "default", "batch_size": 4, "input_len": 128, "output_len": 16, "prefill_latency": 0.5}
    saved |= {"prefill_throughput": 1024.0, "median_decode_latency": 0.02, "median_decode_throughput": 200.0}
    saved |= {"total_latency": 0.8, "overall_throughput": 720.0}
    log = f"Warmup ...\n{block.format(9)}Benchmark ...\n{block.format(0.5)}"
    printed, written = runs({"a.log": log, "other/b.jsonl": lines(saved)})
    assert (printed["figures"], printed["figures"]["ttft_s"]) == (written["figures"], 0.5)
    for run in (printed, written):
        assert run["params"].items() >= {"batch_size": 4, "prompt_tokens": 128, "output_tokens": 16}.items()


def test_a_data_set_with_a_size_of_its_own_has_no_failures(runs, log):
    [run] = runs({"a.log": log.replace("'random'", "'generated-shared-prefix'").replace("prompts=40", "prompts=1000")})
    assert run["status"] == "ok"
