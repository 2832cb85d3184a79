"""Failures among rivals, and cells and names that say more than one number does."""

import json

import pytest


def failed(table):
    return [run.model or run.params for run in table.runs if run.error]


@pytest.mark.parametrize(
    "failure",
    [
        "OOM",
        {"error": "no kernel"},
        {"status": "failed", "log": "x"},
        {"oom": True},
        {"why": "OOM"},
        {"success": False},
    ],
    ids=str,
)
@pytest.mark.parametrize(
    "shape",
    [lambda ms: {"latency_ms": ms}, lambda ms: {"bs=1": {"latency_ms": ms}}],
    ids=["flat", "deep"],
)
def test_one_failed_key_leaves_its_rivals_alone(read, failure, shape):
    table = read(json.dumps({"gpt2": failure, "vgg16": shape(7.31), "bert": shape(2.17)}), "t.json")
    assert [value for _, _, value in table.values] == [0.00217, 0.00731]
    assert failed(table) == ["gpt2"]


def test_a_failure_among_keyed_values_and_a_remark_that_is_none(read):
    table = read(json.dumps({"latency_ms": {"vgg16": 7.31, "bert": 2.17, "gpt2": "timeout"}}), "t.json")
    assert (len(table.values), failed(table)) == (2, ["gpt2"])
    document = {"notes": "one error was fixed", "vgg16": {"latency_ms": 7.31}, "bert": {"latency_ms": 2.17}}
    assert failed(read(json.dumps(document), "t.json")) == []


@pytest.mark.parametrize("word", ["skipped", "SKIP", "not run", "pending", "Skipped (no GPU)"])
def test_a_row_that_did_not_run_has_no_value(read, word):
    table = read(f"model,status,time_s\nm,ok,3\nn,{word},0\n")
    assert (table.values, failed(table)) == ([("model=m", "latency_s", 3)], ["n"])


def test_a_skipped_check_is_no_failure(read):
    assert len(read("model,validation_status,time_s\nm,ok,3\nn,skipped,4\n").values) == 2


@pytest.mark.parametrize(
    ("header", "cell", "stored"),
    [
        ("Latency (ms) ± std", "8.5 ± 0.2", {"mean latency_s": 0.0085, "std latency_s": 0.0002}),
        ("Latency ms +/- stdev", "8.5 +/- 0.2", {"mean latency_s": 0.0085, "std latency_s": 0.0002}),
        ("Latency (ms) ± std", "8.5", {"mean latency_s": 0.0085}),
        ("Time (mean ± σ)", "8.5 ± 0.2 s", {"mean latency_s": 8.5, "std latency_s": 0.2}),
        ("Latency mean (SD) [ms]", "8.5 (0.2)", {"mean latency_s": 0.0085, "std latency_s": 0.0002}),
        ("F1 (SD)", "71.3 (0.6)", {"mean f1": 71.3, "std f1": 0.6}),
        ("F1 (mean ± SE)", "71.3 ± 0.6", {"mean f1": 71.3}),
        ("F1 (95% CI)", "71.3 (70.2-72.4)", {"f1": 71.3}),
        ("F1 median [IQR]", "71.3 [70.2, 72.4]", {"median f1": 71.3}),
        ("Time s mean (min-max)", "8.5 (8.1–9.3)", {"mean latency_s": 8.5}),
        ("Time (min) ± std", "2 ± 0.5", {"mean latency_s": 120, "std latency_s": 30}),
        ("Latency ms p50 (p99)", "8.5 (19.5)", {"median latency_s": 0.0085, "p99 latency_s": 0.0195}),
        ("Latency ms (p99)", "8.5 (19.5)", {"latency_s": 0.0085, "p99 latency_s": 0.0195}),
        ("Latency std (ms)", "0.2 (2.4%)", {"std latency_s": 0.0002}),
        ("Build time (hh:mm)", "2:15", {"build_time_s": 8100}),
        ("Build time (h)", "2:15", {"build_time_s": 8100}),
        ("Build (mm:ss)", "2:15", {"build_s": 135}),
        ("build_time_hh_mm_ss", "1:02:15", {"build_time_s": 3735}),
        ("Build time", "2:15", {}),
        ("Build time (h:mm)", "2.15", {}),
        ("Build time (mm:ss)", "2:15:00", {}),
        ("Latency (x10^-3 s)", "8.5", {"latency_s": 0.0085}),
        ("Latency [10⁻⁶ s]", "8.5", {"latency_s": 8.5e-6}),
        ("Energy (1e3 J)", "8.5", {"energy_j": 8500}),
        ("Speed (k tokens/s)", "8.5", {"tokens_per_s": 8500}),
        ("Q4_K_M tokens/s", "8.5", {"q4_k_m_tokens_per_s": 8.5}),
        ("Latency (s) x1000", "8.5", {"latency_s_x1000": 8.5}),
        ("acc,none", "0.713", {"acc": 0.713}),
    ],
)
def test_a_name_says_how_to_read_its_cells(read, header, cell, stored):
    values = read(f'model,power_w,"{header}"\nm,7.25,"{cell}"\n').values
    assert {metric: value for _, metric, value in values} == {"power_w": 7.25, **stored}


def test_a_bare_number_among_several_units_is_a_bad_line(benchlake):
    said = benchlake.ingest({"t.csv": "model,time\nm,800ms\nn,1.5s\no,2.5\n"}).said
    assert "line 4: '2.5' has no unit" in said
    assert benchlake.sql("SELECT value FROM samples ORDER BY 1") == [(0.8,), (1.5,)]


def test_a_table_with_hyperfine_s_words_is_a_table(read):
    text = "| model | Time (mean ± SD, s) |\n|--|--|\n| m | 6.5 ± 0.4 |\n"
    assert read(text, "t.md").values == [("model=m", "mean latency_s", 6.5), ("model=m", "std latency_s", 0.4)]
