"""Which configuration to ship: `Lake.choose`, and the command."""

import json

import numpy as np
import pytest

from benchlake import BenchlakeError, Lake, UsageError
from benchlake.analysis.choosing.requirements import requirements
from benchlake.analysis.findings import findings
from benchlake.analysis.scope import Scope
from benchlake.lake.records import Run, Summary
from tests.analysis.sampled import sampled, steady, summarised

RATE, BUDGET = "throughput_per_s", "latency_s.p99 <= 20ms"


def swept(benchlake):
    """8 ms + 1 ms a sample in fp32, and half of that in int8."""
    runs = [
        sampled("net", steady(share * (0.008 + 0.001 * size), size), batch_size=size, quantization=kind, host="board")
        for kind, share in (("fp32", 1), ("int8", 0.5))
        for size in (1, 8, 16, 64)
    ]
    benchlake.store(*runs, experiment="sweep")
    return Lake(benchlake.lake)


def columns(result, *names):
    return result.table.select(names).rows()


def codes(result):
    return {notice.code for notice in result.notices}


def test_dropping_first_calls_keeps_a_lone_accuracy(benchlake):
    lake = swept(benchlake)
    benchlake.ingest({"accuracy.csv": "model,quantization,accuracy\nnet,fp32,0.76\nnet,int8,0.74\n"})
    result = lake.choose(RATE, require=[BUDGET, "accuracy >= 0.75"], warmup=1)
    assert columns(result, "quantization", "batch_size", "meets")[0] == ("fp32", 8, "yes")


def test_the_winner_is_the_best_of_those_that_meet_every_requirement(benchlake):
    lake = swept(benchlake)
    result = lake.choose(RATE, require=BUDGET)
    assert columns(result, "rank", "quantization", "batch_size", "meets", "pareto") == [
        *[(1, "int8", 16, "yes", True), (2, "int8", 8, "yes", True), (3, "fp32", 8, "yes", False)],
        *[(4, "int8", 1, "yes", True), (5, "fp32", 1, "yes", False)],
        *[(None, "fp32", 16, "no", False), (None, "int8", 64, "no", True), (None, "fp32", 64, "no", False)],
    ]
    assert result.table["value"][0] == pytest.approx(16 / 0.012, rel=0.01)
    assert "batch_size=16, quantization=int8" in result.headline
    assert result.chart().to_dict()

    benchlake.ingest({"quality.csv": "model,quantization,accuracy\nnet,FP32,0.761\nnet,INT8,0.742\n"}, "--host", "desk")
    words = ["--require", BUDGET, "--require", "accuracy>75%", "--where", "experiment = 'sweep' AND batch_size < 20"]
    rows = benchlake.rows("choose", "--best", "throughput", *words)
    assert [(row["quantization"], row["batch_size"]) for row in rows if row["meets"] == "yes"] == [
        ("fp32", 8),
        ("fp32", 1),
    ]
    assert (rows[0]["rank"], rows[0]["accuracy"]) == (1, 0.761)


def test_what_is_in_doubt_never_wins_and_ties_are_named(benchlake):
    benchlake.store(
        sampled("borderline", steady(0.0199, calls=1, noise=0.05), batch_size=64),
        sampled("first", steady(0.01), batch_size=8),
        sampled("second", steady(0.0101, 1), batch_size=8),
        sampled("third", steady(0.015), batch_size=8),
        sampled("untimed", [9000.0], RATE),
    )
    lake = Lake(benchlake.lake)
    result = lake.choose(RATE, require="latency <= 20 ms")
    assert columns(result, "model", "rank", "meets", "tie") == [
        *[("first", 1, "yes", False), ("second", 2, "yes", True), ("third", 3, "yes", False)],
        *[("untimed", None, "unsure", False), ("borderline", None, "unsure", False)],
    ]
    assert result.headline.startswith("first") and "second" in result.headline

    missed = lake.choose(RATE, require="latency < 5ms", where="batch_size > 0")
    assert columns(missed, "model", "rank", "meets") == [
        (n, None, "no") for n in ("first", "second", "third", "borderline")
    ]
    assert missed.headline.startswith("Nothing")


def test_a_failed_run_never_wins_and_experiments_that_disagree_never_pool(benchlake):
    for model in ("crashed", "flaky"):
        with pytest.raises(MemoryError), Lake(benchlake.lake).record(experiment="try", model=model) as run:
            run.log(latency_s=0.001)
            raise MemoryError
    with Lake(benchlake.lake).record(experiment="try", model="flaky") as run:
        run.log(latency_s=0.1)
    benchlake.store(sampled("a", steady(0.01)), sampled("b", steady(0.02)), experiment="old")
    benchlake.store(sampled("a", steady(0.04)), sampled("b", steady(0.0201, 1)), experiment="new")
    result = Lake(benchlake.lake).choose()
    assert columns(result, "model", "experiment", "meets", "pareto") == [
        *[("a", "old", "yes", True), ("b", "new, old", "yes", False), ("a", "new", "yes", False)],
        *[("flaky", "try", "unsure", False), ("crashed", "try", "no", False)],
    ]
    assert result.table["value"].to_list()[:4] == pytest.approx([0.01, 0.02, 0.04, 0.1], rel=0.01)
    assert {"experiments_apart", "failed_runs"} <= codes(result)


def test_a_join_that_would_be_a_guess_is_not_made(benchlake):
    lake = swept(benchlake)
    sets = (("dev", 0.9), ("test", 0.7))
    benchlake.store(*(sampled("net", [v], "accuracy", quantization="int8", split=s) for s, v in sets), experiment="q")
    result = lake.choose(RATE, require="accuracy >= 0.75")
    assert set(columns(result, "meets", "accuracy", "rank")) == {("unsure", None, None)}
    assert "ambiguous_join" in codes(result)
    settled = lake.choose(RATE, require="accuracy >= 0.75", where="split IS DISTINCT FROM 'test'")
    assert set(columns(settled, "quantization", "meets")) == {("int8", "yes"), ("fp32", "unsure")}

    benchlake.store(sampled("net", [0.9], "f1"), experiment="monday")
    benchlake.store(sampled("net", [0.5], "f1"), experiment="tuesday")
    assert set(lake.choose(RATE, require="f1 > 0.6").table["meets"]) == {"unsure"}


def test_summaries_meet_only_by_the_statistic_that_was_printed(benchlake):
    benchlake.store(
        summarised("printed", {"mean": 0.01, "p99": 0.015}, batch_size=2),
        summarised("slow tail", {"mean": 0.01, "p99": 0.03}, batch_size=8),
        summarised("no tail", {"median": 0.01}, batch_size=4),
        sampled("one value", [0.01], batch_size=3),
    )
    benchlake.ingest({"t.csv": "model,batch_size,latency_ms,p99_ms\nrow,1,10,19\nslow row,1,8,21\n"})
    result = Lake(benchlake.lake).choose(RATE, require=BUDGET)
    assert columns(result, "model", "meets", "value") == [
        *[("printed", "yes", 200), ("row", "yes", 100), ("no tail", "unsure", 400), ("one value", "unsure", 300)],
        *[("slow row", "no", 125), ("slow tail", "no", 800)],
    ]


@pytest.fixture
def parsed(benchlake):
    names = "latency_s steady_latency_s accuracy top1_pct peak_memory_bytes decode_tokens_per_s energy_j wall_time"
    benchlake.store(*(sampled("m", [1.0], name, batch_size=1) for name in names.split()))
    lake = benchlake.open()

    def parse(text, values=(0.5,)):
        found = [need.scaled(values) for need in requirements(lake, [text])]
        return [(need.criterion.name, need.sign, need.limit) for need in found]

    return parse


def test_requirements_are_read_as_people_type_them(parsed):
    for text in (
        *("latency_s.p99 <= 20ms", "latency.p99≤20 ms", "p99 latency at most 0.02 s", "latency_s.p99<=0.02"),
        *("20000µs >= p99", "latency_ms.P99 =< 20", "latency_p99_ms <= 20", "p99(latency) <= 2e1 milliseconds"),
    ):
        assert parsed(text) == [("latency_s.p99", "≤", 0.02)], text
    assert parsed("accuracy ≥ 75 %") == parsed("Accuracy>=.75") == [("accuracy", "≥", 0.75)]
    assert parsed("accuracy >= 75%", [76.1]) == [("accuracy", "≥", 75)]
    assert parsed("top1 > 75%") == parsed("top1 over 75", [76.1]) == [("top1_pct", ">", 75)]
    assert parsed("peak memory.max < 2GiB, decode > 1,500 tok/s and throughput >= 600 images/min") == [
        *[("peak_memory_bytes.max", "<", 2**31), ("decode_tokens_per_s", ">", 1500), (RATE, "≥", 10)]
    ]
    assert parsed("1 mJ < energy < 1Wh") == [("energy_j", ">", 0.001), ("energy_j", "<", 3600)]


def test_a_requirement_that_is_unclear_is_refused(parsed):
    for text in (
        *("latency <= 20", "latency <= 20MB", "latency <= 20m", "latency <= 5%", "latency_s = 20ms", "latency_s < 1,5"),
        *("latency_s <= fast", "latency_s <=", "latency_s.p100 < 1", "latency_s.worst < 1", "peak_memory < 2G"),
        *("top1 >= 0.75", "accuracy >= 75", "accuracy > 3ms", "wall_time < 3ms", "decode > 5 requests/s"),
        *("energy < 3MJ", "batch_size <= 8", "latency_s < 1e999"),
    ):
        with pytest.raises(UsageError):
            parsed(text)
    for text, values in (("accuracy >= 0.75", [76.1]), ("accuracy >= 75%", [0.7, 76.1])):
        with pytest.raises(UsageError):
            parsed(text, values)
    with pytest.raises(BenchlakeError, match="accuracy"):
        parsed("acuracy > 0.5")


def test_a_direction_is_never_assumed(benchlake):
    benchlake.store(sampled("a", [3.0], "widgets"), sampled("b", [4.0], "widgets"))
    assert benchlake("choose", "--best", "widgets").status == 2
    assert benchlake.rows("choose", "--best", "widgets", "--lower-is-better")[0]["model"] == "a"
    assert benchlake("choose", "--higher-is-better", "--where", "model = 'c'").status == 1


def test_a_sweep_of_llama_bench_is_ranked(benchlake):
    def test(prompt, generated, rate):
        rates = (rate * np.array([0.99, 1, 1.01])).tolist()
        fixed = {
            "build_commit": "abc1234",
            "build_number": 1,
            "model_filename": "tiny.gguf",
            "model_type": "llama Q4_0",
        }
        sizes = {"backends": "CPU", "n_batch": 2048, "n_prompt": prompt, "n_gen": generated}
        return (
            fixed | sizes | {"avg_ts": rate, "stddev_ts": rate / 100, "avg_ns": 1, "stddev_ns": 0, "samples_ts": rates}
        )

    rates = {1: (100, 10), 2: (200, 30), 4: (400, 20)}
    for threads, (prefill, decode) in rates.items():
        tests = [test(512, 0, prefill), test(0, 128, decode)]
        benchlake.write(f"{threads}.json", json.dumps([own | {"n_threads": threads} for own in tests]))
    program = benchlake.write("llama-bench", f'#!/bin/sh\ncat "{benchlake.folder}/input/$2.json"\n')
    program.chmod(0o755)
    words = ["--param", "t=1,2,4", "--rounds", 2, "--meter", "none", "--", program, "-t", "{t}", "-o", "json"]
    assert benchlake("bench", "cmd", *words).status == 0
    rows = benchlake.rows("choose", "--best", "decode_tokens_per_s")
    assert [(row["t"], row["value"]) for row in rows] == [
        (2, pytest.approx(30)),
        (4, pytest.approx(20)),
        (1, pytest.approx(10)),
    ]
    rows = benchlake.rows("choose", "--best", "decode_tokens", "--require", "prefill >= 300 tok/s")
    assert [(row["t"], row["meets"]) for row in rows] == [(4, "yes"), (2, "no"), (1, "no")]


def test_a_finding_names_the_batch_size_and_leads_to_the_same_choice(benchlake):
    swept(benchlake)
    found = [finding for finding in findings(Scope(benchlake.open(), "runs")) if finding.page == "choose"]
    assert len(found) == 2
    for finding in found:
        result = Lake(benchlake.lake).choose(**finding.choices)
        assert result.table["batch_size"].to_list() == [64, 16, 8, 1]
        assert "batch_size=64" in finding.text and f"{result.table['value'][0]:,.0f} /s" in finding.text


def test_a_throughput_that_counts_batches_is_not_ranked_across_batch_sizes(benchlake):
    def measured(size, seconds):
        printed = [Summary("latency_s", "mean", seconds), Summary(RATE, "mean", 1 / seconds)]
        return Run(tool="trtexec", model="net", params={"batch_size": size}, summaries=printed)

    benchlake.store(measured(1, 0.002), measured(8, 0.004))
    lake = Lake(benchlake.lake)
    with pytest.raises(UsageError, match="time_per_sample_s"):
        lake.choose(RATE)
    assert lake.choose("time_per_sample_s").table["batch_size"].to_list() == [8, 1]
    assert lake.choose(RATE, where="batch_size = 8").table["value"].item() == 250
