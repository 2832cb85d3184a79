"""A lake of format 1 opens as it lies, and becomes format 2 in its first commit.

format1/ingested is what the last benchlake of that format made of format1/logs, which lay in /logs on a machine
named `board`. Never write it again.
"""

import gzip
import json
import os
import shutil
import socket
import subprocess
import sys
from collections import Counter
from functools import partial
from pathlib import Path

import polars as pl
import pytest

from benchlake.lake.stored import files
from tests.lake.test_faults import in_own_mounts

pytestmark = pytest.mark.usefixtures("one_engine")

FORMAT_1 = Path(__file__).with_name("format1")
PINNED = json.loads((FORMAT_1 / "answers.json").read_text())
EVERY_VALUE = """SELECT run_id, metric, value FROM samples UNION ALL SELECT run_id, metric, value FROM summaries
    UNION ALL SELECT run_id, metric, value FROM telemetry UNION ALL SELECT run_id, NULL, mean_cost_s FROM trials
    ORDER BY ALL"""


def gives_the_pinned_answers(benchlake, folder):
    """Rows that came later have higher ids, so they come last."""
    for query, expected in PINNED.items():
        rows = [row for row in benchlake.rows("sql", query, "--lake", folder) if row.get("model") != "new"]
        assert [{name: row[name] for name in expected[0]} for row in rows[: len(expected)]] == expected
    return True


def test_reading_changes_nothing_and_the_first_write_migrates(benchlake, lake):
    shutil.copytree(FORMAT_1 / "lake", lake.folder)
    before = lake.manifest
    assert gives_the_pinned_answers(benchlake, lake.folder) and benchlake.sql("FROM layers") == []
    assert benchlake("stats", "--metric", "latency_s").status == benchlake("lake", "check").status == 0
    assert lake.manifest == before

    benchlake.ingest({"a.csv": "model,median_ms\nnew,5\n"})
    assert (lake.manifest["format_version"], lake.manifest["version"]) == (2, before["version"] + 1)
    assert gives_the_pinned_answers(benchlake, lake.folder)
    assert benchlake("lake", "check").status == 0
    summaries = pl.read_parquet([lake.folder / file for file in lake.manifest["tables"]["summaries"]])
    assert set(summaries["round"]) == {0}


@pytest.mark.slow
def test_it_opens_from_a_read_only_folder(lake):
    shutil.copytree(FORMAT_1 / "lake", lake.folder)
    done = in_own_mounts(
        """mount --bind "$LAKE" "$LAKE"; mount -o remount,bind,ro "$LAKE"
        benchlake sql "FROM summaries ORDER BY ALL" --format json""",
        lake.folder,
    )
    rows, status = done.stdout.rsplit("status", 1)
    assert int(status) == 0
    assert [row["value"] for row in json.loads(rows)] == [
        row[0] for row in lake.sql("SELECT value FROM (FROM summaries ORDER BY ALL)")
    ]


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs fork")
def test_a_kill_during_the_migration_leaves_one_format_or_the_other(benchlake, lake_at, tmp_path):
    program = Path(__file__).with_name("programs") / "killed_commit.py"
    subprocess.run([sys.executable, program, FORMAT_1 / "lake", tmp_path / "copies", "add"], check=True)
    original = shutil.copytree(FORMAT_1 / "lake", tmp_path / "original")
    values = lake_at(original).sql(EVERY_VALUE)
    states = []
    for folder in sorted((tmp_path / "copies").iterdir()):
        copy = lake_at(folder)
        found = copy.sql(EVERY_VALUE)
        assert found[: len(values)] == values
        states.append((copy.manifest["format_version"], len(found) - len(values)))
    assert states == [(1, 0)] * states.count((1, 0)) + [(2, 2)] * states.count((2, 2))
    assert states.count((1, 0)) > 10 and states.count((2, 2)) > 2
    for folder in sorted((tmp_path / "copies").iterdir())[states.count((1, 0)) - 1 :][:2]:
        assert gives_the_pinned_answers(benchlake, folder)


def pack(logs):
    for path in [path for path in logs.rglob("*") if path.is_file()]:
        path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes()))
        path.unlink()
    return logs


@pytest.fixture
def logs(benchlake, lake):
    """The lake of format 1, as if it had been filled on this machine from this folder."""
    shutil.copytree(FORMAT_1 / "ingested", lake.folder)
    manifest, logs = lake.manifest, shutil.copytree(FORMAT_1 / "logs", benchlake.folder / "logs")
    here = {"path": pl.lit(str(logs.parent)) + pl.col("path"), "machine": pl.lit(socket.gethostname())}
    for place, old in enumerate(manifest["tables"]["sources"]):
        rows = pl.read_parquet(lake.folder / old).with_columns(**here)
        new, facts = files.write(lake.folder, "sources", rows, [])
        (lake.folder / old).rename(benchlake.folder / "unused")
        manifest["tables"]["sources"][place] = new
        manifest["files"][new] = manifest["files"].pop(old) | {"bytes": facts.bytes}
    (lake.folder / "manifest.json").write_text(json.dumps(manifest))
    return logs


@pytest.mark.parametrize("where", ["in place", "moved", "copied", "gzipped", "on another machine"])
def test_its_sources_are_not_read_a_second_time(benchlake, lake, logs, where):
    before = lake.sql(EVERY_VALUE), lake.sql("FROM runs ORDER BY run_id")
    elsewhere = benchlake.folder / "elsewhere"
    if where == "on another machine":
        shutil.rmtree(lake.folder)
        shutil.copytree(FORMAT_1 / "ingested", lake.folder)
    elif where != "in place":
        logs = {"moved": logs.rename, "copied": partial(shutil.copytree, logs), "gzipped": lambda _: pack(logs)}[where](
            elsewhere
        )
    for _ in range(2):
        assert benchlake("ingest", logs).status == 0
    benchlake("ingest", *logs.glob("hinted.*"), "--value", "t=latency_s:ms", "--host", "pi4")
    assert (lake.sql(EVERY_VALUE), lake.sql("FROM runs ORDER BY run_id")) == before


@pytest.mark.parametrize("moved", [False, True])
def test_its_sources_gain_only_what_is_new(benchlake, lake, logs, moved):
    benchlake("lake", "relabel", "--where", "model = 'printed'", "--set", "host=rig", "--yes")
    values, runs = lake.sql(EVERY_VALUE), lake.sql("SELECT * EXCLUDE path FROM runs ORDER BY run_id")
    for name, line in {
        "versions.csv": "net,cpu,2.10,3,9.5,",
        "hinted.csv": "hinted,8",
        "medians.csv": "printed,2,50",
    }.items():
        with open(logs / name, "a") as file:
            file.write(f"{line}\n")
    assert benchlake("ingest", logs.rename(benchlake.folder / "elsewhere") if moved else logs).status == 0
    assert sorted(value for *_, value in Counter(lake.sql(EVERY_VALUE)) - Counter(values)) == [0.008, 0.0095, 0.05]
    assert not Counter(values) - Counter(lake.sql(EVERY_VALUE))
    assert lake.sql("SELECT * EXCLUDE path FROM runs ORDER BY run_id")[: len(runs)] == runs
    assert lake.sql("SELECT host FROM samples WHERE value = 0.008") == [("pi4",)]
    assert lake.sql("SELECT host FROM summaries WHERE value = 0.05") == [("rig",)]


def test_it_merges_with_a_lake_that_reads_its_logs_today(benchlake, lake, lake_at, logs):
    today, before = lake_at("today"), lake.sql(EVERY_VALUE)
    benchlake("ingest", logs / "versions.csv", logs / "tools", "--lake", today.folder)
    benchlake("lake", "merge", today.folder)
    assert lake.sql(EVERY_VALUE) == before
