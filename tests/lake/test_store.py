"""Runs in, rows out."""

from datetime import datetime

import polars as pl
import pytest

from benchlake.lake import change as changing
from benchlake.lake import rows as rowing
from benchlake.lake.records import Layer, Readings, Run, Samples, Source, Summary
from benchlake.lake.snapshot import open_lake
from benchlake.lake.store import Entry, store
from benchlake.lake.stored import sweeping
from benchlake.lake.upkeep import edit, export, merge, undo
from benchlake.lake.views import VIEWS

pytestmark = pytest.mark.usefixtures("one_engine")

TRIALS = pl.DataFrame({"workload": "w", "costs_s": [[0.5]], "mean_cost_s": 0.5, "flop": 2e9, "energy_j": 4.0})
EVERYTHING = Run(
    model="net",
    started_at=datetime(2024, 5, 1),
    samples=[Samples("latency_s", [3.0, 1.0, 2.0], round=[0, 0, 1], iteration=[0, 1, 0])],
    summaries=[Summary("latency_s", "mean", 9.0), Summary("energy_j", "median", 0.25, 10)],
    readings=[Readings("gpu0", "power_w", [0.0, 1.0], [30.0, 40.0])],
    layers=[Layer("conv1", "Conv", 0, 0.002, 10, "device", "winograd")],
    trials=TRIALS,
)


def test_every_view(benchlake):
    benchlake.store(EVERYTHING)
    assert benchlake.sql("SELECT round, iteration, value FROM samples ORDER BY 1, 2") == [
        (0, 0, 3),
        (0, 1, 1),
        (1, 0, 2),
    ]
    assert benchlake.sql("SELECT metric, mean, median, count, basis FROM results ORDER BY 1") == [
        ("energy_j", None, 0.25, 10, "summary"),
        ("latency_s", 2.0, 2.0, 3, "samples"),
    ]
    assert benchlake.sql("SELECT gflops, power_w, gflops_per_watt FROM trials") == [(4.0, 8.0, 0.5)]
    assert benchlake.sql("SELECT sensor, t_s, value FROM telemetry ORDER BY 2") == [("gpu0", 0, 30), ("gpu0", 1, 40)]


def test_merge_and_export_carry_every_view(benchlake, lake, lake_at):
    benchlake.store(EVERYTHING, Run(error="out of memory"))
    merged, exported = lake_at("merged"), lake_at("exported")
    merge.merge(merged.folder, lake.folder)
    export.export(lake.folder, benchlake.open().manifest, exported.folder)
    snapshots = [open_lake(each.folder) for each in (lake, merged, exported)]
    but_ids = "COLUMNS(lambda name: name NOT LIKE '%_id')"
    for view in VIEWS:
        original, *copies = (
            snapshot.frame(f"SELECT {but_ids} FROM {view} ORDER BY ALL").rows() for snapshot in snapshots
        )
        assert original and copies == [original, original]


def test_trials_stay_with_their_runs(benchlake):
    frames = {"a": {"line": [1, 2]}, "none": {"line": []}, "b": {"line": [3]}, "c": {"line": [4], "flop": [8]}}
    typed = {model: pl.DataFrame(columns).cast(pl.Int64) for model, columns in frames.items()}
    benchlake.store(*(Run(model=model, trials=trials) for model, trials in typed.items()))
    rows = benchlake.sql("SELECT model, line, flop FROM trials ORDER BY line")
    assert rows == [("a", 1, None), ("a", 2, None), ("b", 3, None), ("c", 4, 8.0)]


def test_a_users_metric_gets_its_unit_from_its_name(benchlake):
    benchlake.store(Run(samples=[Samples("tokens_per_s", [1.0]), Samples("score", [1.0])]))
    query = "SELECT metric, unit, better FROM metrics WHERE description IS NULL ORDER BY 1"
    assert benchlake.sql(query) == [("score", None, None), ("tokens_per_s", "1/s", "higher")]


@pytest.mark.parametrize("spill", [0, 10**6])
def test_pieces_join_and_a_run_that_fails_in_its_last_has_no_samples(benchlake, monkeypatch, spill):
    monkeypatch.setattr(rowing, "SPILL_WEIGHT", spill)
    pieces = [Run(key=key, model=key, samples=[Samples("latency_s", [value])]) for value in (2.0, 1.0) for key in "ab"]
    benchlake.store(*pieces, Run(key="b", model="b", error="killed"))
    assert benchlake.sql("SELECT model, status FROM runs") == [("a", "ok"), ("b", "failed")]
    assert benchlake.sql("SELECT run_id, value FROM stored.samples") == [(2, 2.0), (2, 1.0)]


def test_large_tables_are_split_and_only_the_files_concerned_are_rewritten(lake, monkeypatch):
    monkeypatch.setattr(changing, "FILE_ROWS", 4)
    lake.put(a=[1.0] * 6, b=[2.0] * 6, c=[3.0] * 4)
    first, *_, last = lake.manifest["tables"]["samples"]
    edit.remove(lake.folder, lake.ids("b"))
    assert lake.manifest["tables"]["samples"][::2] == [first, last]
    assert lake.values() == [("a", [1.0] * 6), ("c", [3.0] * 4)]


def test_small_files_are_merged_as_commits_pile_up(lake, monkeypatch):
    monkeypatch.setattr(changing, "MAX_SMALL_FILES", 3)
    lake.put("bench:cell", a=[9.0])
    for value in (8.0, 7.0, 6.0, 5.0):
        lake.put("bench:cell", extends=1, a=[value])
    assert len(lake.manifest["tables"]["samples"]) == 2
    assert lake.sql("SELECT value FROM stored.samples") == [(9,), (8,), (7,), (6,), (5,)]


def test_heavy_files_of_few_rows_are_not_merged_again_and_again(lake, monkeypatch):
    monkeypatch.setattr(changing, "MAX_SMALL_FILES", 1)
    monkeypatch.setattr(changing, "SMALL_BYTES", 100)
    lake.put(a=[1.0])
    lake.put("/logs/b.csv", b=[2.0])
    assert lake.manifest["retired"] == {}


def test_values_keep_their_order_around_a_large_file(lake, monkeypatch):
    monkeypatch.setattr(changing, "SMALL_ROWS", 3)
    capture = lake.put("bench:cell", a=[1.0])
    for values in ([2.0], [3.0, 4.0, 5.0], [6.0], [7.0]):
        lake.put("bench:cell", extends=capture, a=values)
    edit.compact(lake.folder)
    monkeypatch.setattr(changing, "MAX_SMALL_FILES", 1)
    lake.put("bench:cell", extends=capture, a=[8.0])
    assert lake.sql("SELECT value FROM stored.samples") == [(value,) for value in range(1, 9)]


def test_a_capture_that_is_extended_again_and_again_stays_as_cheap(lake, monkeypatch):
    monkeypatch.setattr(changing, "MAX_SMALL_FILES", 1)
    monkeypatch.setattr(sweeping, "RETIRED_FOR_S", 0)
    capture, sizes = lake.put("bench:cell", a=[0.0]), []
    for value in range(1, 9):
        lake.put("bench:cell", extends=capture, a=[float(value)])
        row = pl.read_parquet(lake.file("sources")).drop("ingested_at").row(0)
        sizes.append((len(str(row)), len(lake.manifest["files"]), len(lake.manifest["retired"])))
    assert len(set(sizes[2:])) == 1 and undo.log(lake.folder) == []
    assert lake.values() == [("a", list(range(9)))]


def test_a_capture_that_fails_in_the_end_keeps_its_values(benchlake):
    source, entries = Source("record://r", "record", "e", "capture"), [None]
    for value, error in ((1.0, None), (2.0, "out of memory")):
        rows = rowing.Rows([Run(key="r", error=error, samples=[Samples("loss", [value])])])
        with changing.change(benchlake.lake) as lake:
            entries = store(lake, [Entry(source, rows, extends=entries[0])])
    assert benchlake.sql("SELECT status FROM runs") == [("failed",)]
    assert benchlake.sql("SELECT value FROM samples ORDER BY 1") == [(1,), (2,)]
