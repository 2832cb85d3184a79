"""What a newcomer asks first: who wins, whether the accuracy fell, and what meets a limit."""

import polars as pl
import pytest

from benchlake import Lake
from benchlake.analysis.choosing.requirements import requirements
from benchlake.analysis.contests import contests
from benchlake.analysis.findings import headlines
from benchlake.analysis.scope import Scope
from benchlake.analysis.sides import dimensions
from benchlake.charts.catalogue import KINDS
from benchlake.charts.figure import Choices
from benchlake.errors import UsageError
from benchlake.lake.records import Run, Samples

SIDES = {"base": "build = 'old'", "new": "build = 'new'"}


def run(mean, model="net", metric="latency_s", tool=None, device=None, rounds=5, **params):
    samples = [Samples(metric, [mean * (1 + 0.0005 * n) for n in range(rounds)], list(range(rounds)))]
    return Run(model=model, device=device, tool=tool, params=params, samples=samples)


def winners(benchlake, *runs):
    benchlake.store(*runs)
    found = contests(Scope(benchlake.open(), "samples", "latency_s"))
    return {own.dimension: set(own.table.filter(standing="wins")["rival"]) for own in found}


def test_a_tool_that_wins_is_the_headline_and_leads_to_its_sides(benchlake):
    tools = {"slow": 1, "quick": 0.7}
    benchlake.store(*(run(f / n, tool=tool, threads=n) for tool, f in tools.items() for n in (1, 4)))
    scope = Scope(benchlake.open(), "runs")
    first = next(headlines(scope))
    assert first.text.startswith("quick has the lowest latency in 2 of its 2 cases")
    assert first.choices == {"metric": "latency_s", "dimension": "tool", "base": "slow", "new": "quick"}
    assert set(dimensions(scope.of("samples", "latency_s"))["tool"].values) == set(tools)
    [grid] = KINDS["grid"].figures(scope, Choices({"dimension": "tool"}))
    assert grid.table.filter(standing="wins")["rival"].to_list() == ["quick", "quick"]


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        ([run(2, dtype="fp32"), run(1, dtype="int8")], {"dtype": {"dtype=int8"}}),
        ([run(2, "list"), run(1, "set")], {"model": {"set"}}),
        ([run(2, tool="a", dtype="fp32"), run(1, tool="b", dtype="int8")], {"tool": {"b, dtype=int8"}}),
        ([run(2, "list", threads=1), run(1, "set", threads=2)], {}),
        ([run(2, tool="a", k=512), run(1, tool="b", k=128)], {}),
        ([run(2, tool="a", prompt_tokens=512), run(1, tool="b")], {}),
        ([run(2, "big", tool="a"), run(1, "small", tool="b")], {}),
        ([run(2, device="CPU", seq_len=512), run(1, device="GPU", seq_len=128)], {}),
    ],
)
def test_only_runs_that_did_the_same_work_compete(benchlake, runs, expected):
    assert winners(benchlake, *runs) == expected


def test_findings_says_why_it_has_none(benchlake):
    benchlake.store(run(1))
    found = Lake(benchlake.lake).findings()
    assert found.table.is_empty() and repr(found) == found.notices[0].text


def test_each_metric_has_its_own_threshold_unless_one_is_given(benchlake):
    falls = {"old": 1, "new": 0.901 / 0.921}
    metrics = ["val_acc", "throughput_per_s"]
    benchlake.store(*(run(0.921 * f, metric=name, build=build) for build, f in falls.items() for name in metrics))
    lake = Lake(benchlake.lake)
    found = lake.compare(metrics, **SIDES)
    assert found.table["verdict"].to_list() == ["worse", "same"] and found.gate.regressions
    assert "3% (0.5% for val_acc)" in repr(found)
    assert lake.compare(metrics, **SIDES, threshold=0.03).table["verdict"].to_list() == ["same", "same"]
    assert [lake.choose("val_acc", threshold=given).table["tie"].any() for given in (None, 0.03)] == [False, True]


def test_one_round_of_a_quality_leaves_room_for_another_seed(benchlake):
    changes = {"val_acc": 0.99, "loss": 1.025, "f1": 0.975}
    runs = [
        run(0.9 * f, metric=m, rounds=1, build=b) for m, new in changes.items() for b, f in (("old", 1), ("new", new))
    ]
    benchlake.store(*runs)
    [stop] = Lake(benchlake.lake).compare(list(changes), **SIDES).gate.unchecked
    assert [name in stop.text for name in changes] == [False, False, True]


def test_a_history_finds_a_small_fall_of_accuracy(benchlake):
    nights = [run(0.921 if n < 10 else 0.901, metric="val_acc", rounds=1, commit=f"{n + 1:07x}") for n in range(20)]
    benchlake.store(*nights)
    assert Lake(benchlake.lake).history("val_acc").table["verdict"].to_list() == ["worse"]


def test_a_bare_limit_on_the_other_scale_is_refused(benchlake):
    benchlake.store(*(run(1, metric=name) for name in ("top1_pct", "error_pct", "acc", "wer", "mmlu", "loss")))
    lake, percent, fractions = benchlake.open(), [75.2, 81.6], [0.752, 0.816]
    for text, values in (
        *((f"{name} >= 0.78", percent) for name in ("top1_pct", "acc", "wer", "mmlu")),
        *((f"{name} >= 78", fractions) for name in ("top1_pct", "acc", "wer", "mmlu")),
        ("top1_pct >= 0.78", [0.1, *percent]),
    ):
        with pytest.raises(UsageError) as refusal:
            requirements(lake, [text])[0].scaled(values)
        assert "78" in refusal.value.remedy
    for text, values, limit in (
        ("top1_pct >= 78", percent, 78),
        ("top1_pct >= 0.78%", percent, 0.78),
        ("error_pct <= 0.5", [0.2, 3], 0.5),
        ("loss <= 2", fractions, 2),
    ):
        assert requirements(lake, [text])[0].scaled(values).limit == limit


def test_a_table_of_one_round_is_told_how_to_number_its_repeats(benchlake):
    lake = Lake(benchlake.lake)
    for build in ("old", "new"):
        pl.DataFrame({"model": "net", "latency_ms": [10.13, 10.27, 10.05]}).write_csv(benchlake.folder / f"{build}.csv")
        benchlake("ingest", benchlake.folder / f"{build}.csv", "--param", f"build={build}")
    [notice] = (notice for notice in lake.compare(**SIDES).notices if notice.code == "assumed_noise")
    assert "NAME" in notice.remedy
