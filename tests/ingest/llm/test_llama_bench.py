import json

import pytest
from pytest import approx

HEADER = "| model | size | backend | ngl | {}test | t/s |\n| --- | --: | --- | --: | {}--: | --: |\n"
TABLE = HEADER.format("", "") + "| pebble 1B Q4_K - Medium | 1 GiB | CUDA | 99 | {} | {} |\n"


@pytest.fixture
def record(sample):
    return json.loads(sample("llama_bench_json").splitlines()[0])


def test_json_keeps_every_repetition_and_the_commit(benchlake, runs, sample, record):
    prompt, generation = runs({"a.jsonl": sample("llama_bench_json")})
    assert (prompt["tool"], prompt["model"], prompt["device"]) == ("llama-bench", "pebble", record["cpu_info"])
    assert prompt["env"]["git_commit"] == prompt["params"]["commit"] == record["build_commit"]
    assert (prompt["params"]["prompt_tokens"], generation["params"]["output_tokens"]) == (32, 8)
    query = "SELECT list(value ORDER BY iteration) FROM samples WHERE metric ^@ 'pre' GROUP BY metric ORDER BY metric"
    assert benchlake.sql(query) == [(approx([ns / 1e9 for ns in record["samples_ns"]]),), (record["samples_ts"],)]


def test_csv_and_json_give_one_configuration(runs, sample):
    found = runs({"a.csv": sample("llama_bench_csv"), "b.jsonl": sample("llama_bench_json")})
    assert len(found) == 4
    assert len({json.dumps([run["model"], run["device"], run["params"]]) for run in found}) == 2


def test_a_table_gives_way_to_the_json_of_its_figures(runs, sample):
    table = sample("llama_bench").replace("19787.16 ± 974.61", "19369.03 ± 1019.07")
    table = table.replace("6993.24 ± 147.98", "6467.25 ± 384.42")
    found = runs({"console.md": table, "a.jsonl": sample("llama_bench_json")})
    assert sorted(run["path"].rpartition(".")[2] for run in found) == ["jsonl", "jsonl", "md"]


def test_an_open_list_among_standard_error_is_read(runs, record):
    [run] = runs(
        {"a.log": f"ggml_init: found 1 device\n[\nwarning\n{json.dumps(record, indent=2)},\nSegmentation fault\n"}
    )
    assert run["figures"]["prefill_tokens_per_s:mean"] == record["avg_ts"]


def test_a_setting_is_a_parameter_where_it_is_not_the_default(runs, record):
    lines = [json.dumps(record | {"use_mmap": mmap, "new_switch": 3}) for mmap in (True, False)]
    found = runs({"a.jsonl": "\n".join(lines)})
    assert [(run["params"]["mmap"], run["params"]["new_switch"]) for run in found] == [(1, 3), (0, 3)]
    assert "poll" not in found[0]["params"]


@pytest.mark.parametrize(
    ("fields", "labels"),
    [
        ({"model_filename": "C:\\m\\Big-UD-Q4_K_XL-00001-of-00002.gguf"}, ("Big", "UD-Q4_K_XL")),
        ({"model_filename": "m/7B/ggml-model-q4_0.gguf"}, ("7B", "Q4_0")),
        ({"model_filename": "big.gguf", "model_type": "llama 7B mostly IQ2_XXS - 2.06 bpw"}, ("big", "IQ2_XXS")),
    ],
)
def test_the_quantization_is_taken_out_of_the_models_name(runs, record, fields, labels):
    [run] = runs({"a.json": json.dumps([record | fields])})
    assert (run["model"], run["params"]["quantization"]) == labels


def test_early_releases_have_a_field_for_each_backend(runs, record):
    del record["backends"]
    [run] = runs({"a.json": json.dumps([record | {"cuda": True, "blas": True, "gpu_info": "Slate/Slate"}])})
    assert (run["device"], run["params"]["backend"]) == ("2x Slate", "CUDA")


@pytest.mark.parametrize(
    ("test", "cell", "metric", "sizes"),
    [
        ("pp512", "400.50 ± 1.25", "prefill_tokens_per_s", (512, None, 0)),
        ("tg 128", "400,50 Â± 1,25", "decode_tokens_per_s", (None, 128, 0)),
        ("pp64+tg8 @ d4096", "**400.50** +/- 1.25", "total_tokens_per_s", (64, 8, 4096)),
    ],
)
def test_a_row_of_the_table(runs, test, cell, metric, sizes):
    [run] = runs({"a.log": TABLE.format(test, cell) + "\nbuild: 1a2b3c4 (41)\n"})
    assert (run["model"], run["params"]["quantization"], run["params"]["gpu_layers"]) == ("pebble 1B", "Q4_K_M", 99)
    assert tuple(map(run["params"].get, ("prompt_tokens", "output_tokens", "context_tokens"))) == sizes
    assert (run["figures"], run["env"]["git_commit"]) == ({f"{metric}:mean": 400.5, f"{metric}:std": 1.25}, "1a2b3c4")


def test_each_table_has_its_own_card_wherever_that_is_printed(runs):
    header, rule, row = TABLE.format("tg8", "5.0 ± 0.1").splitlines(keepends=True)
    before = "  Device 0: Slate 16G, compute capability 8.6, VMM: yes\n" + header + rule + row
    after = header + rule + "ggml_vulkan: 0 = Flint 8G (open) | uma: 0 | fp16: 1 | warp size: 64 | bf16: 0\n" + row
    assert [run["device"] for run in runs({"a.log": before + after})] == ["Slate 16G", "Flint 8G"]


def test_a_pattern_with_bars_stays_one_cell(runs):
    [run] = runs(
        {"a.log": HEADER.format("ot | ", "-- | ") + "| a | 1 GiB | CUDA | 9 | (up|down)=CPU | tg8 | 5 ± 1 |\n"}
    )
    assert run["params"]["tensor_buft_overrides"] == "(up|down)=CPU"


def test_a_model_that_does_not_load_is_a_failure(runs):
    [run] = runs({"a.log": HEADER.format("", "") + "main: error: failed to load model 'm/big-Q8_0.gguf'\n"})
    assert (run["model"], run["status"], run["figures"]) == ("big", "failed", {})


def test_the_batched_table_without_the_sums_that_follow_it(runs, sample):
    sums = "llama_perf_context_print: prompt eval time = 5300.00 ms / 768 tokens\n"
    _, four = runs({"a.log": sample("llama_batched_bench") + sums})
    assert [four["params"][name] for name in ("batch_size", "prompt_tokens", "output_tokens")] == [4, 128, 32]
    assert [four["figures"][name] for name in ("prefill_tokens_per_s", "decode_tokens_per_s", "latency_s")] == [
        320,
        40,
        4.8,
    ]
