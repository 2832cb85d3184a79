"""A paper's methods are all in its table, however the results were laid out, or a note names those that are not."""

import json

import pytest

from benchlake.charts.readable import drawn_rows
from benchlake.lake.records import Run
from tests.charts.test_paper import cells, figure

SPEEDS = {"Ours": 4, "PyTorch": 1, "TVM": 2}
TIMES = {"bert": 80, "yolo": 8}


def tree(layout, content=lambda method, model: {}):
    return {
        layout.format(method=method, model=model, seed=seed): json.dumps(
            {"latency_ms": time / speed * (1.01 + seed / 100), **content(method, model)}
        )
        for method, speed in SPEEDS.items()
        for model, time in TIMES.items()
        for seed in range(3)
    }


def ingest(benchlake, files):
    for name, content in files.items():
        benchlake.write(name, content)
    benchlake("ingest", benchlake.folder / "input")


def gains(benchlake, **choices):
    rows = drawn_rows(figure(benchlake, "speedup", **choices)).select("benchmark", "variant", "speedup").rows()
    return {(benchmark, variant): gain for benchmark, variant, gain in rows}


@pytest.mark.parametrize(
    ("layout", "content"),
    [
        ("{model}/{method}/seed{seed}.json", lambda method, model: {"model": model}),
        ("{method}/{model}/seed{seed}.json", lambda method, model: {"method": method}),
    ],
)
def test_in_a_grid_of_folders_the_methods_are_the_rivals(benchlake, layout, content):
    ingest(benchlake, tree(layout, content))
    expected = {(model, method): SPEEDS[method] for model in (*TIMES, "Geometric mean") for method in ("Ours", "TVM")}
    assert gains(benchlake) == pytest.approx(expected)


def test_methods_are_the_rivals_and_data_sets_the_benchmarks(benchlake):
    rows = (f"{method},{data},{time / speed}\n" for method, speed in SPEEDS.items() for data, time in TIMES.items())
    ingest(benchlake, {"results.csv": "Method,Dataset,Time (s)\n" + "".join(rows)})
    assert sorted(set(gains(benchlake).values())) == pytest.approx([2, 4])


def test_a_method_that_ran_one_model_meets_that_model_and_its_failure_has_a_cell(benchlake):
    files = tree("{method}/{model}/seed{seed}.json")
    ingest(benchlake, {name: content for name, content in files.items() if not name.startswith("TVM/yolo")})
    benchlake.store(Run(error="out of memory"), experiment="input/TVM/yolo")
    table = figure(benchlake, "table")
    assert table.printed.heads == ["PyTorch (ms)", "Ours (ms)", "TVM (ms)"]
    assert {name: row[2].partition(" ")[0] for name, row in cells(table).items()} == {"bert": "40.8", "yolo": "failed"}
    assert benchlake.sql(table.sql) and not any("new side" in note for note in table.notes)
    assert "Ours, bert" in list(figure(benchlake, "ratios", new="(all others)").table["label"])


def test_a_method_with_its_own_precision_stays_and_one_without_a_common_model_is_named(benchlake):
    rows = ["net,Ours,int8,2", "net,PyTorch,fp32,8", "net,TVM,fp32,4", "vit,XLA,fp32,5"]
    benchlake.ingest({"a.csv": "\n".join(["model,method,precision,latency_ms", *rows, ""])})
    assert gains(benchlake) == pytest.approx({("net", "Ours"): 4, ("net", "TVM"): 2})
    assert any("XLA" in note for note in figure(benchlake, "table").notes)
