"""llama.cpp's timing lines and ollama's, which have a block for each request."""

import re

import pytest
from pytest import approx

TIMINGS = {"compile_time_s": 0.75, "prefill_time_s": 0.25, "prefill_tokens_per_s": 128, "decode_time_s": 1}
TIMINGS |= {"decode_tokens_per_s": 40, "tpot_s": 0.025, "sampling_time_s": 0.0041, "total_time_s": 1.3}
SERVED = """{0}prompt eval time = 100.00 ms / {1} tokens ( 0.20 ms per token, 5000.00 tokens per second)
{0}       eval time = {2} ms / {3} tokens ( 20.00 ms per token, 50.00 tokens per second)
{0}      total time = 900.00 ms / 999 tokens
"""


@pytest.fixture
def log(sample):
    return sample("llama_cpp")


def test_a_programs_labels_and_timings(runs, log):
    [run] = runs({"a.log": log})
    assert (run["tool"], run["model"], run["device"], run["env"]["git_commit"]) == (
        "llama.cpp",
        "pebble",
        "Slate 16G",
        "1a2b3c4",
    )
    wanted = {"quantization": "Q4_K_M", "gpu_layers": 3, "threads": 6, "prompt_tokens": 32, "output_tokens": 41}
    assert run["params"].items() >= wanted.items()
    assert run["figures"] == approx(TIMINGS)


@pytest.mark.parametrize(
    "respelt",
    [
        lambda log: re.sub(r"llama_perf_\w+", "llama_print_timings", log).replace("sampling", "sample"),
        lambda log: re.sub(r"llama_perf_\w+", "0.01.250.000 I common_perf_print", log),
        lambda log: re.sub(r"(\d)\.(\d\d )", r"\1,\2", log),
        lambda log: re.sub(r", +[\d.]+ tokens per second", "", log),
        lambda log: log.replace("Once upon a time", "and so on\n" * 2000),
    ],
    ids=["old prefix", "new prefix", "decimal commas", "no rates", "a long answer"],
)
def test_other_releases_and_locales(runs, log, respelt):
    [run] = runs({"a.log": respelt(log)})
    assert run["figures"] == approx(TIMINGS)


def test_each_start_has_its_own_labels(runs, log):
    found = runs({"a.log": log + log.replace("Q4_K_M", "Q8_0").replace("offloaded 3", "offloaded 0")})
    assert [(run["params"]["quantization"], run["device"]) for run in found] == [
        ("Q4_K_M", "Slate 16G"),
        ("Q8_0", "CPU"),
    ]


def test_bindings_load_once(runs, log):
    found = runs({"a.log": log + log.partition("a time")[2]})
    assert [(run["model"], "compile_time_s" in run["figures"]) for run in found] == [
        ("pebble", True),
        ("pebble", False),
    ]


@pytest.mark.parametrize("prefix", ["", "slot print_timing: id  0 | task 7 | "])
def test_a_servers_requests_gather_by_their_size(benchlake, prefix):
    requests = [(480, "800.00", 40), (5000, "700.00", 35), (520, "600.00", 30), (530, "0.00", 1)]
    benchlake.ingest({"server.log": "".join(SERVED.format(prefix, *request) for request in requests)})
    query = """SELECT params->>'prompt_tokens', count(DISTINCT run_id), list(value ORDER BY iteration) FROM samples
               WHERE metric = 'decode_time_s' GROUP BY ALL ORDER BY ALL"""
    assert benchlake.sql(query) == [("500", 1, [0.8, 0.6]), ("5000", 1, [0.7])]
    assert benchlake.sql("SELECT count(*) FROM samples WHERE metric = 'decode_tokens_per_s'") == [(3,)]


def test_the_chats_short_line(runs):
    [run] = runs(
        {"a.txt": "model      : pebble-F16.gguf\n> hi\nHello\n\n[ Prompt: 700.5 t/s | Generation: 64.5 t/s ]\n"}
    )
    assert (run["model"], run["figures"]) == ("pebble", {"prefill_tokens_per_s": 700.5, "decode_tokens_per_s": 64.5})


def test_ollamas_durations_and_tag(runs, sample):
    [run] = runs({"a.txt": sample("ollama")})
    assert (run["tool"], run["model"], run["params"]) == (
        "ollama",
        "pebble:1b",
        {"quantization": "Q4_0", "prompt_tokens": 30},
    )
    times = {"latency_s": 62.75, "compile_time_s": 850.5e-6, "prefill_time_s": 0.25, "decode_time_s": 62.5}
    assert run["figures"] == approx(times | {"prefill_tokens_per_s": 120, "decode_tokens_per_s": 6})


def test_ollamas_model_lasts_until_another_is_named(runs, sample):
    turn = sample("ollama").partition("\n")[2]
    cached = re.sub("prompt eval.*\n", "", turn)
    found = runs({"a.txt": f"{sample('ollama')}{cached}Testing model: flint:3b\n{turn}"})
    assert [(run["model"], len(run["figures"])) for run in found] == [
        ("pebble:1b", 6),
        ("pebble:1b", 4),
        ("flint:3b", 6),
    ]


def test_ollama_s_api_gives_nanoseconds_and_leaves_cached_tokens_out_of_the_rate(runs, sample):
    [run] = runs({"a.jsonl": sample("ollama_api")})
    assert (run["tool"], run["model"], run["params"]["quantization"]) == ("ollama", "pebble:1b", "Q4_0")
    times = {"latency_s": 2, "compile_time_s": 0.75, "prefill_time_s": 0.25, "decode_time_s": 1}
    assert run["figures"] == approx(times | {"prefill_tokens_per_s": 128, "decode_tokens_per_s": 41})
