"""Thousands of small files are read by several processes, and give what one process would."""

import shutil
from pathlib import Path

import pytest

from benchlake.ingest.pipeline import ingest
from benchlake.ingest.sources import ahead
from benchlake.lake.snapshot import open_lake

FIXTURES = Path(__file__).parents[1] / "fixtures"
TABLES = ("sources", "runs", "samples", "summaries", "trials", "telemetry", "layers")


def stored(lake):
    snapshot = open_lake(lake)
    frames = {table: snapshot.frame(f"FROM {table} ORDER BY ALL") for table in TABLES}
    return {table: frame.drop("ingested_at", "details", strict=False).rows() for table, frame in frames.items()}


@pytest.mark.slow
@pytest.mark.parametrize("helpers_die", [False, True])
def test_helper_processes_change_no_outcome_and_no_row(tmp_path, monkeypatch, helpers_die):
    folder = shutil.copytree(FIXTURES, tmp_path / "results")
    (folder / "notes.txt").write_text("nothing was measured\n")
    (folder / "cut.json").write_text('{"context": {}, "benchmarks": [{"name": "a", "real_time": 1')
    (folder / "early.csv").write_text("model,latency_ms\na,1\n")
    (folder / "a later.csv").write_text("model,latency_ms\na,1\na,2\n")
    (folder / "by name").mkdir()
    for n, name in enumerate(("resnet50_bs8.csv", "mobilenet_bs1.csv", "vgg16_bs4.csv")):
        (folder / "by name" / name).write_text(f"iteration,latency_ms\n0,{n}.5\n1,{n}.7\n")
    alone = ingest(tmp_path / "alone", [folder])

    helpers, start = [], ahead.start_module

    def started(*words, **settings):
        helpers.append(start(*words, **settings))
        if helpers_die:
            helpers[-1].kill()
        return helpers[-1]

    monkeypatch.setattr(ahead, "start_module", started)
    monkeypatch.setattr(ahead, "usable_cores", lambda: 2)
    monkeypatch.setattr(ahead, "FILES_PER_HELPER", 1)
    assert ingest(tmp_path / "together", [folder]) == alone
    assert stored(tmp_path / "together") == stored(tmp_path / "alone")
    assert len(helpers) == 2 and all(helper.poll() is not None for helper in helpers)
