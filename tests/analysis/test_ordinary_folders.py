"""Folders as people keep them: a summary beside its raw values, a folder for each board, an accuracy apart."""

import json

import pytest

from benchlake import Lake


def lake_of(benchlake, files, *words):
    for name, content in files.items():
        benchlake.write(name, content)
    assert benchlake("ingest", benchlake.folder / "input", *words).status == 0
    return Lake(benchlake.lake)


def rounds(levels, header="model", noise=(0, 0.011, -0.007)):
    rows = (f"{name},{n},{level * (1 + off):.4f}" for name, level in levels.items() for n, off in enumerate(noise))
    return "\n".join([f"{header},run,latency_ms", *rows, ""])


def interval(lake):
    return lake.compare("latency_s", base="model = 'a'", new="model = 'b'").table.select("ci_low", "ci_high").row(0)


@pytest.mark.parametrize(
    ("name", "rows", "is_a_repeat"),
    [
        ("raw/summary.csv", "a,10.01\nb,6.01", False),
        ("stats.csv", "a,10.01\nb,6.01", False),
        ("raw/summary.csv", "a,10.61\nb,6.41", True),
        ("other/summary.csv", "a,10.01\nb,6.01", True),
    ],
)
def test_a_summary_of_raw_values_is_no_further_round(benchlake, name, rows, is_a_repeat):
    alone = interval(lake_of(benchlake, {"raw/raw.csv": rounds({"a": 10, "b": 6})}, "--experiment", "e"))
    lake = lake_of(benchlake, {name: f"model,mean_ms\n{rows}\n"}, "--experiment", "e")
    assert (interval(lake) != pytest.approx(alone)) == is_a_repeat
    assert lake.stats("latency_s").table["basis"].to_list().count("summary") == 2


def test_summaries_in_a_file_each_are_as_the_rows_of_one_table(benchlake):
    files = {
        f"net_run{n}.json": json.dumps({"model": "net", "mean_ms": 4.01 + n / 10, "p99_ms": 5.02 + n}) for n in range(3)
    }
    [row] = lake_of(benchlake, files).stats("latency_s").table.to_dicts()
    assert (row["units"], row["mean"], row["p99"]) == (3, pytest.approx(4.11e-3), pytest.approx(6.02e-3))


ACCURACY = "model,accuracy\nsmall,0.704\nlarge,0.777\nhuge,0.801\nunrun,0.852\n"


def test_the_best_accuracy_is_chosen_with_the_batch_size_that_meets_the_budget(benchlake):
    levels = {"small,1": 1, "small,8": 2, "large,1": 2.5, "large,8": 9, "huge,1": 5, "huge,8": 20}
    lake = lake_of(benchlake, {"accuracy.csv": ACCURACY, "latency.csv": rounds(levels, "model,batch")})
    found = lake.choose("accuracy", require=["latency_s <= 3ms"])
    assert found.table.drop_nulls("rank").select("model", "batch_size").rows() == [
        ("large", 1),
        ("small", 1),
        ("small", 8),
    ]
    assert ["unrun" in notice.subjects[0] for notice in found.notices if notice.code == "unmeasured"] == [True]


def test_a_folder_for_each_board_makes_rivals_and_no_regression(benchlake):
    files = {"orin/t.csv": rounds({"small": 1, "large": 2}), "rpi5/t.csv": rounds({"small": 6, "large": 12})}
    lake = lake_of(benchlake, files | {"accuracy.csv": ACCURACY})
    best = lake.choose("accuracy", require=["latency_s <= 10ms"]).table.row(0, named=True)
    assert (best["rank"], best["model"], best["experiment"]) == (1, "large", "input/orin")
    found = lake.findings().table
    assert "What changed" not in found["topic"] and found.filter(topic="Which is fastest")["finding"][0].startswith(
        "orin"
    )


@pytest.mark.parametrize("names", ["old new", "v1.2 v1.3", "main feature", "2026-01-05 2026-02-07"])
def test_folders_of_two_times_tell_of_a_change(benchlake, names):
    files = {f"{name}/t.csv": rounds({"net": level}) for level, name in enumerate(names.split(), 1)}
    assert lake_of(benchlake, files).findings().table["topic"].to_list() == ["What changed"]


def test_a_tool_that_names_its_number_format_finds_its_own_score(benchlake):
    files = {
        f"net_{tool}.csv": rounds({f"net,{tool}": ms}, "model,backend")
        for tool, ms in {"onnx": 7, "onnx-int8": 4}.items()
    }
    lake = lake_of(benchlake, files | {"f1.csv": "model,backend,f1\nnet,onnx,0.912\nnet,onnx-int8,0.883\n"})
    assert lake.choose("latency_s", require=["f1 >= 0.88"]).table.select("rank", "tool", "f1").row(0) == (
        1,
        "onnx-int8",
        0.883,
    )


def test_many_slower_rivals_do_not_hide_a_win(benchlake):
    speeds = {"ours": 1, "near": 1.06} | {f"far{n}": 2 + n for n in range(8)}
    table = rounds({f"{model},{name}": level for model in "ab" for name, level in speeds.items()}, "model,method")
    lake = lake_of(benchlake, {"paper.csv": table})
    assert "2 of its 2" in lake.findings().table.filter(topic="Which is fastest")["finding"][0]
    benchlake("report", benchlake.folder / "out", "--only", "table", "--set", "metric=latency_s")
    assert next((benchlake.folder / "out").glob("table*.md")).read_text().count("**1.0") == 2


def test_half_precision_is_the_baseline_of_methods_and_sizes_count_up(benchlake):
    levels = {"AWQ": 1, "FP16": 2, "GPTQ": 1.2}
    files = {
        f"{name}/net-{size}B/t.csv": rounds({"x": ms * size}, "tag") for name, ms in levels.items() for size in (13, 7)
    }
    lake_of(benchlake, files)
    benchlake("report", benchlake.folder / "out", "--only", "table", "--set", "metric=latency_s")
    text = next((benchlake.folder / "out").glob("table*.md")).read_text()
    assert text.index("FP16") < text.index("AWQ") and text.index("7B") < text.index("13B")


def test_a_heading_can_be_given_a_role(benchlake):
    page = "".join(
        f"## {name}\n\n|model|latency_ms|\n|-|-|\n|net|{ms}|\n\n" for name, ms in {"a100": 1.25, "t4": 3.75}.items()
    )
    lake = lake_of(benchlake, {"results.md": page}, "--column", "section=device")
    assert lake.sql("SELECT device, value FROM samples ORDER BY 2").rows() == [("a100", 0.00125), ("t4", 0.00375)]


def test_tools_meet_on_each_board_and_never_across_boards(benchlake):
    levels = {"a100/vllm": 4, "a100/sglang": 3, "h100/vllm": 2, "h100/sglang": 1.5}
    files = {f"{at}/t.csv": rounds({f"net,{at[5:]}": ms}, "model,tool") for at, ms in levels.items()}
    found = lake_of(benchlake, files).compare("latency_s", base="tool = 'vllm'", new="tool = 'sglang'")
    assert found.table["ratio"].to_list() == pytest.approx([0.75, 0.75], rel=1e-3)


def test_versions_in_dated_folders_are_chosen_between(benchlake):
    levels = {(day, version): ms + day / 101 for day in (1, 2, 3) for version, ms in {"0.8.5": 5.4, "0.9.1": 5}.items()}
    files = {f"2026-06-0{day}/v{own}/t.csv": rounds({"net": ms}) for (day, own), ms in levels.items()}
    assert lake_of(benchlake, files).choose("latency_s").table["value"].to_list() == pytest.approx([5e-3, 5.4e-3], 0.01)


def test_a_slow_learner_that_ends_better_is_better(benchlake):
    curves = {"sgd": lambda step: 0.78 - 0.3 * 0.5**step, "adamw": lambda step: 0.1 + 0.088 * step}
    steps = (
        (name, seed, step, curve(step)) for name, curve in curves.items() for seed in range(4) for step in range(10)
    )
    rows = "".join(f"{name},{seed},{step},{value + seed / 997:.4f}\n" for name, seed, step, value in steps)
    lake = lake_of(benchlake, {"results.csv": f"optimizer,seed,epoch,val_acc\n{rows}"})
    sides = {"base": "optimizer = 'sgd'", "new": "optimizer = 'adamw'"}
    assert lake.compare("val_acc", **sides).table["verdict", "statistic"].row(0) == ("better", "final")
    assert lake.compare("val_acc", **sides, statistic="mean").table["verdict"][0] == "worse"
