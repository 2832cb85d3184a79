"""No statistic, verdict or winner rests on a failed run, on another load, or on the wrong part of a round."""

import numpy as np
import pytest

from benchlake import Lake, Unanswered
from tests.analysis.sampled import sampled, steady

SIDES = {"base": "tool = 'vllm'", "new": "tool = 'sglang'"}


def lake_of(benchlake, *runs):
    benchlake.store(*runs)
    return Lake(benchlake.lake)


def said(lake, topic):
    return " ".join(lake.findings().table.filter(topic=topic)["finding"])


def test_a_failed_runs_values_count_only_where_asked_for(benchlake):
    lake = Lake(benchlake.lake)
    with lake.record(model="m", seed=1) as run:
        run.log(latency_s=10)
    with pytest.raises(MemoryError), lake.record(model="m", seed=2) as run:
        run.log(latency_s=1)
        raise MemoryError
    found = lake.stats("latency_s")
    assert found.table["mean"].to_list() == [10]
    assert "failed_runs" in {notice.code for notice in found.notices}
    assert lake.stats("latency_s", where="status = 'failed'").table["mean"].to_list() == [1]
    assert lake.stats("latency_s", where="status IN ('ok', 'failed')").table["mean"].to_list() == [5.5]


def test_other_loads_meet_only_where_asked_to(benchlake):
    lake = lake_of(
        benchlake,
        sampled("m", steady(2), tool="vllm", prompt_tokens=1024),
        sampled("m", steady(1), tool="sglang", prompt_tokens=512),
    )
    with pytest.raises(Unanswered, match="1024 → 512"):
        lake.compare("latency_s", **SIDES)
    for asked in ({**SIDES, "by": ["model"]}, {"base": "prompt_tokens = 1024", "new": "prompt_tokens = 512"}):
        assert lake.compare("latency_s", **asked).table["verdict"].to_list() == ["faster"]


def test_what_one_tool_states_or_chooses_for_itself_parts_nothing(benchlake):
    runs = [
        sampled("m", steady(level), tool=tool, mode=mode, prompt_tokens=tokens, **own, **requests)
        for tool, level, tokens, own in (("vllm", 2, 1024, {}), ("sglang", 1, 1023, {"dataset": "random"}))
        for mode, requests in (("sync", {}), ("async", {"requests": 2 * level}))
    ]
    assert lake_of(benchlake, *runs).compare("latency_s", **SIDES).table["verdict"].to_list() == ["faster"] * 2


def test_servers_compete_though_only_one_names_its_prompts(benchlake):
    lake = lake_of(
        benchlake,
        sampled("m", steady(2), tool="vllm", prompt_tokens=1024),
        sampled("m", steady(1), tool="sglang", prompt_tokens=1024, dataset="random"),
    )
    assert said(lake, "Which is fastest").startswith("sglang has")


def test_a_curve_wins_by_its_end_and_never_after_diverging(benchlake):
    curves = {"adamw": np.linspace(2.7, 2, 20), "lion": np.linspace(5, 1.7, 20), "sgd": [1.0, 1.1] + [np.nan] * 18}
    runs = (sampled("m", steady(1) * curve, "val_loss", optimizer=name) for name, curve in curves.items())
    assert said(lake_of(benchlake, *runs), "Which is best").startswith("lion has")


def test_cold_first_calls_make_no_winner(benchlake):
    cold = steady(5)
    cold[:, 0] *= 100
    text = said(
        lake_of(benchlake, sampled("m", cold, device="GPU"), sampled("m", steady(10), device="CPU")), "Which is fastest"
    )
    assert "first calls" in text
    assert "CPU has" not in text


def test_each_models_best_sweep_is_named(benchlake):
    runs = [
        sampled(model, steady(rate * size), "throughput_per_s", device=device, batch_size=size)
        for device, rate in (("A100", 30), ("L4", 10))
        for model in ("base", "large")
        for size in (1, 16)
    ]
    text = said(lake_of(benchlake, *runs), "Which batch size")
    assert all(name in text for name in ("base (A100)", "large (A100)", "large (L4)"))
