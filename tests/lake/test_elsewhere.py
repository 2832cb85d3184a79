"""A lake in other places, and in other programs."""

import json
import shutil

import duckdb
import polars as pl
import pytest

from benchlake.lake.views import VIEWS

QUERY = "SELECT model, value FROM samples ORDER BY value"


def by_duckdb(folder):
    with duckdb.connect(str(folder / "lake.duckdb"), read_only=True) as notebook:
        return notebook.sql(QUERY).fetchall()


def by_polars(folder):
    tables = json.loads((folder / "manifest.json").read_text())["tables"]
    runs, samples = (pl.scan_parquet([folder / p for p in tables[name]], glob=False) for name in ("runs", "samples"))
    return samples.join(runs, on="run_id").select("model", "value").sort("value").collect().rows()


@pytest.mark.parametrize("name", ["a[1]", "a*", "a?", "value=7", "model=x/in", 'o\'brien "q"', "é ü", "a%20b", "{a,b}"])
def test_odd_folder_names(lake_at, name):
    lake_at("a1").put(decoy=[0.0])
    lake = lake_at(name)
    lake.put(a=[1.0])
    lake.put("/logs/b.csv", b=[2.0])
    assert lake.sql(QUERY) == by_duckdb(lake.folder) == by_polars(lake.folder) == [("a", 1.0), ("b", 2.0)]


def test_a_copy_gives_the_same_answers_without_the_original_or_the_logs(benchlake, tmp_path):
    benchlake.ingest({"a.csv": "model,latency_s\nnet,0.5\nnet,0.25\n"})
    answers = [benchlake.rows("sql", f"FROM {view} ORDER BY ALL") for view in VIEWS]
    copy = shutil.copytree(benchlake.lake, tmp_path / "far/away")
    shutil.rmtree(benchlake.lake)
    shutil.rmtree(tmp_path / "input")
    assert [benchlake.rows("sql", f"FROM {view} ORDER BY ALL", "--lake", copy) for view in VIEWS] == answers
    assert by_duckdb(copy) == [("net", 0.25), ("net", 0.5)]


def test_an_export_names_no_home_folder_however_it_is_used_until_it_is_sent(benchlake, lake, tmp_path):
    lake.put(a=[1.0])
    export = tmp_path / "home/alice/out"
    assert benchlake("lake", "export", export).status == 0
    for words in (("lake", "status"), ("lake", "relabel", "--set", "host=x", "--where", "true", "--yes")):
        assert benchlake(*words, "--lake", export).status == 0
    assert not [path for path in export.rglob("*") if path.is_file() and b"alice" in path.read_bytes()]
    received = shutil.copytree(export, tmp_path / "home/bob/in")
    benchlake("lake", "status", "--lake", received)
    assert by_duckdb(received) == [("a", 1.0)]


def test_a_relative_lake_works_from_any_folder(benchlake, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    benchlake.ingest({"a.csv": "model,latency_s\nnet,0.5\n"}, "--lake", "here")
    monkeypatch.chdir("input")
    assert by_duckdb(tmp_path / "here") == [("net", 0.5)]
    (tmp_path / "link").symlink_to("here")
    for spelling in ("../here", "../link/"):
        assert benchlake.rows("sql", "SELECT value FROM samples", "--lake", spelling) == [{"value": 0.5}]


@pytest.mark.parametrize("state", ["missing", "damaged", "behind"])
def test_any_command_mends_lake_duckdb(benchlake, lake, state):
    catalog = lake.folder / "lake.duckdb"
    lake.put(a=[1.0])
    old = catalog.read_bytes()
    lake.put("/logs/b.csv", b=[2.0])
    catalog.unlink()
    if state != "missing":
        catalog.write_bytes(old if state == "behind" else b"rubbish" * 999)
    assert benchlake("lake", "status").status == 0
    assert by_duckdb(lake.folder) == [("a", 1.0), ("b", 2.0)]


def test_a_fresh_lake_duckdb_is_left_alone(benchlake, lake):
    lake.put(a=[1.0])
    before = (lake.folder / "lake.duckdb").stat().st_ino
    benchlake("lake", "status")
    assert (lake.folder / "lake.duckdb").stat().st_ino == before


def test_a_notebook_that_writes_blocks_nothing_and_spoils_nothing(lake):
    lake.put(a=[1.0])
    with duckdb.connect(str(lake.folder / "lake.duckdb")) as notebook:
        notebook.execute("PRAGMA disable_checkpoint_on_shutdown; CREATE TABLE mine AS SELECT 1").fetchall()
        assert lake.values() == [("a", [1.0])]
    lake.put("/logs/b.csv", b=[2.0])
    assert by_duckdb(lake.folder) == [("a", 1.0), ("b", 2.0)]
