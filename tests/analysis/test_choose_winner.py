"""When `choose` names a winner, and when it must not."""

import math
import re

import numpy as np
import pytest

from benchlake import Lake
from benchlake.notices import options_in
from tests.analysis.sampled import sampled, steady
from tests.analysis.test_choose_joins import ACCURATE, lake_of, meets


def ranked(result, key="model"):
    return result.table.drop_nulls("rank")[key].to_list()


def advised(result, code):
    """The options that a notice advises, as keywords."""
    remedy = next(notice.remedy for notice in result.notices if notice.code == code)
    return {option.name: option.value for option in options_in(remedy)}


def test_an_accuracy_that_names_no_format_is_that_of_the_original_model(benchlake):
    expected = {
        ("a", "fp32", None): "yes",
        ("a", "fp16", None): "unsure",
        ("a", "int4", None): "unsure",
        ("llm", "bf16", None): "yes",
        ("llm", "awq", None): "unsure",
        ("lone", "int4", None): "unsure",
        ("net-Q4_0", "q4_0", None): "yes",
        ("b", "fp32", "none"): "yes",
        ("b", "fp32", "half"): "unsure",
    }
    benchlake.store(*(sampled(m, [0.01], quantization=q, **{"pruning": p} if p else {}) for m, q, p in expected))
    lake = lake_of(benchlake, acc="model,accuracy / a,0.81 / llm,0.82 / lone,0.83 / net-Q4_0,0.84 / b,0.85")
    table = lake.choose("latency_s", require=ACCURATE).table
    assert {row[:3]: row[3] for row in table.select("model", "quantization", "pruning", "meets").rows()} == expected
    turned = lake.choose("accuracy", require="latency < 20ms").table
    assert {row[:3]: row[3] for row in turned.select("model", "quantization", "pruning", "meets").rows()} == expected


def test_a_format_joins_from_any_label_or_a_folder_in_any_case(benchlake):
    benchlake.store(sampled("a", [0.01], quantization="fp32"), sampled("a", [0.005], dtype="Int8"))
    files = {f"int8-study/{kind}/t.csv": f"model,latency_ms\nb,{ms}\n" for kind, ms in (("FP32", 9.5), ("b_int8", 4.5))}
    accuracy = "model,precision,top1\na,FP32,0.81\na,INT8,0.71\nb,FP32,0.82\nb,INT8,0.72\n"
    benchlake.ingest({**files, "int8-study/accuracy.csv": accuracy})
    table = Lake(benchlake.lake).choose("latency_s", require="top1 > 0.5").table
    assert table["top1"].to_list() == [0.72, 0.71, 0.82, 0.81]


def test_the_condition_that_is_advised_picks_the_accuracy(benchlake):
    accuracy = "model,dataset,accuracy / a,test,0.7 / a,dev,0.9 / b,test,0.8 / c,dev,0.9"
    lake = lake_of(benchlake, perf="model,latency_ms / a,2.1 / b,4.1 / c,3.1", acc=accuracy)
    where = advised(lake.choose("latency_s", require=ACCURATE), "ambiguous_join")["where"]
    result = lake.choose("latency_s", require=ACCURATE, where=f"{where} AND model != 'd'")
    assert meets(result) == {"a": "no", "b": "yes", "c": "unsure"}


def test_a_configuration_wins_only_if_it_wins_in_each_of_its_experiments(benchlake):
    for name, levels in (("old", (5, 8, 12)), ("now", (30, 8, 45))):
        runs = (sampled(m, steady(ms / 1000), "latency_s") for m, ms in zip("abc", levels, strict=True))
        benchlake.store(*runs, experiment=name)
    lake = Lake(benchlake.lake)
    result = lake.choose("latency_s")
    assert not ranked(result) and re.search("in old, a .*in now, b ", result.headline)
    assert ranked(lake.choose("latency_s", **advised(result, "experiments_apart")))[0] == "b"
    assert ranked(lake.choose("latency_s", where="model != 'b'"))[0] == "a"


def test_an_old_file_beside_a_new_one_crowns_nothing(benchlake):
    benchlake.write("runs/old.csv", "model,latency_ms\na,5.5\nb,8.5\n")
    lake = Lake(benchlake.lake)
    lake.ingest(benchlake.write("runs/new.csv", "model,latency_ms\na,30.5\nb,8.4\n").parent)
    result = lake.choose("latency_s")
    assert not ranked(result) and "in new, b " in result.headline
    assert advised(result, "experiments_apart") == {"where": "saved_as = 'new'"}


def test_a_training_curve_is_ranked_by_its_end_and_one_that_diverged_never_wins(benchlake):
    def curve(model, floor, pace, lost=0):
        values = (floor + 5 * np.exp(-np.arange(50) / pace)) * steady(1, rounds=5, calls=50, noise=0.003)
        values[:lost, 30:] = math.nan
        return [sampled(model, values, "val_loss"), sampled(model, [0.01])]

    benchlake.store(*curve("adamw", 2, 3), *curve("lion", 1.7, 12), *curve("wild", 1, 3, lost=3))
    lake = Lake(benchlake.lake)
    result = lake.choose("val_loss")
    assert ranked(result) == ["lion", "adamw"] and "final" in result.headline
    assert result.table["value"][:2].to_list() == pytest.approx([1.784, 2], rel=0.005)
    assert ranked(lake.choose("val_loss.mean")) == ["adamw", "lion"]
    assert meets(lake.choose("latency_s", require="val_loss < 1.9")) == {"lion": "yes", "wild": "unsure", "adamw": "no"}


def test_servers_that_were_given_different_work_are_no_rivals(benchlake):
    settings = [("vllm", 1024, 8), ("sglang", 512, 8), ("tgi", 1020, 64), ("tgi", 2048, 64)]
    benchlake.store(
        *(sampled("m", [c / n], "requests_per_s", tool=t, prompt_tokens=n, concurrency=c) for t, n, c in settings)
    )
    lake = Lake(benchlake.lake)
    result = lake.choose("requests_per_s", where="tool != 'tgi'")
    assert not ranked(result, "tool") and "prompt_tokens=1024" in result.headline
    for where, word in (("tool = 'tgi'", "prompt_tokens=2048"), ("prompt_tokens IN (1020, 1024)", "concurrency=8")):
        result = lake.choose("requests_per_s", where=where)
        assert ranked(result, "prompt_tokens")[0] == 1020 and word in result.headline


def test_a_blend_of_settings_decides_nothing(benchlake):
    levels = (("fast", 1, 1), ("fast", 64, 64), ("slow", 1, 2), ("level", 1, 3), ("level", 2, 3))
    benchlake.store(*(sampled(model, steady(ms / 1000), batch_size=size) for model, size, ms in levels))
    lake = Lake(benchlake.lake)
    result = lake.choose("latency_s", by="model")
    assert not ranked(result) and meets(result)["fast"] == "unsure"
    assert ranked(lake.choose("latency_s", by="model", where="model != 'fast'")) == ["slow", "level"]


def test_cold_first_calls_do_not_pick_the_winner(benchlake):
    cold = steady(0.005, calls=30)
    cold[:, 0] = 0.5
    benchlake.store(sampled("compiled", cold), sampled("eager", steady(0.01)), sampled("tiny", steady(0.002)))
    lake = Lake(benchlake.lake)
    result = lake.choose("latency_s", where="model != 'tiny'")
    assert not ranked(result) and "compiled" in result.headline
    assert ranked(lake.choose("latency_s", where="model != 'tiny'", **advised(result, "warmup")))[0] == "compiled"
    assert ranked(lake.choose("latency_s"))[0] == "tiny"


def test_a_lone_timing_at_the_limit_is_unsure_and_a_lone_accuracy_is_not(benchlake):
    lake = lake_of(benchlake, perf="model,latency_ms,accuracy / a,19.99,0.8 / b,18.5,0.751 / c,20.1,0.9 / d,22.5,0.9")
    result = lake.choose("accuracy", require=["latency <= 20ms", ACCURATE])
    assert meets(result) == {"a": "unsure", "b": "yes", "c": "unsure", "d": "no"}
