"""Where no label tells files apart, a name that stands on both sides is the benchmark."""

import pytest

from benchlake import Lake
from benchlake.lake.change import change
from benchlake.lake.records import Run, Source
from benchlake.lake.rows import Rows
from benchlake.lake.store import Entry, store
from tests.analysis.sampled import sampled
from tests.charts.test_paper import bold, figure


def measure(benchlake, files, model=None):
    """`files` has each path's level, or None for a failure."""
    entries = []
    for place, (path, level) in enumerate(files.items()):
        rounds = [[level * wobble + place / 1e6] for wobble in (1, 1.002, 0.998)] if level else None
        run = sampled(model, rounds) if rounds else Run(error="crashed")
        entries.append(Entry(Source(f"/logs/{path}", "test", "O2" if "O2" in path else "O3"), Rows([run])))
    with change(benchlake.lake) as lake:
        store(lake, entries)


def ratios(benchlake, files, model=None):
    measure(benchlake, files, model)
    found = Lake(benchlake.lake).compare("latency_s", base="contains(path, 'O2')", new="contains(path, 'O3')").table
    return {row.get("path"): row["ratio"] and round(row["ratio"], 3) for row in found.to_dicts()}


@pytest.mark.parametrize(
    ("layout", "names", "model"),
    [
        ("{side}/{name}.csv", ("fft", "gemm"), None),
        ("{side}/{name}.csv", ("resnet18", "resnet50"), "net"),
        ("{side}/{name}/out.csv", ("fft", "gemm"), None),
        ("{name}_{side}.csv", ("n_128", "n_256"), None),
        ("{side}/{name}_run1.csv {side}/{name}_run2.csv", ("fft", "gemm"), None),
    ],
)
def test_a_file_meets_its_namesake_even_where_the_pools_would_agree(benchlake, layout, names, model):
    levels = {("O2", names[0]): 10, ("O2", names[1]): 10.6, ("O3", names[0]): 10.6, ("O3", names[1]): 10}
    files = {f.format(side=side, name=name): ms for (side, name), ms in levels.items() for f in layout.split()}
    found = ratios(benchlake, files, model)
    assert {name.removesuffix("/out"): ratio for name, ratio in found.items()} == {names[0]: 1.06, names[1]: 0.943}


@pytest.mark.parametrize(
    "names",
    [
        "O2_before O3_after",
        "O2/run1 O2/run2 O3/run1 O3/run2",
        "O2/fft_0 O2/fft_1 O3/fft_0 O3/fft_1",
        "O2/2026-01-01 O2/2026-01-02 O3/2026-01-01 O3/2026-01-02",
        "O2/monday O2/tuesday O3/friday O3/sunday",
    ],
)
def test_other_files_are_repeats(benchlake, names):
    files = {f"{name}.csv": (10 if "O2" in name else 5) for name in names.split()}
    assert ratios(benchlake, files) == {None: 0.5}


def test_a_paper_has_a_row_for_each_file_with_its_own_failures(benchlake):
    levels = {"O2/fft": 3, "O2/gemm": 9, "O2/sort": 5, "O3/fft": 2, "O3/gemm": 4.5}
    measure(benchlake, {f"{name}.csv": level for name, level in (levels | {"O3/sort": None}).items()})
    bars = figure(benchlake, "speedup").table.select("benchmark", "speedup", "missing").rows()
    assert bars[:3] == [
        ("fft", pytest.approx(1.5, 1e-4), None),
        ("gemm", pytest.approx(2, 1e-4), None),
        ("sort", None, "failed"),
    ]
    assert bold(figure(benchlake, "table")) == [("fft", "O3"), ("gemm", "O3")]
