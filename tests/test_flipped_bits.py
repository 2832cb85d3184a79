"""No answer rests on a file whose bytes have changed, however large the lake."""

import os

import numpy as np
import pytest

from benchlake import Lake, LakeError
from benchlake.lake.records import Run, Samples
from benchlake.lake.snapshot import Limits, open_lake
from tests.lake.test_store import EVERYTHING


def flip(path, share=0.5):
    """As a disk would: the size and the date stay."""
    before, content = path.stat(), bytearray(path.read_bytes())
    content[int(len(content) * share)] ^= 4
    path.write_bytes(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def files(benchlake, table):
    return [benchlake.lake / path for path in benchlake.open().manifest.tables[table]]


def test_a_flip_in_any_file_of_a_large_lake_stops_the_answer(benchlake):
    benchlake.store(Run(samples=[Samples("latency_s", np.random.default_rng(0).random(2_500_000).tolist())]))
    lake, samples = Lake(benchlake.lake), files(benchlake, "samples")
    assert sum(path.stat().st_size for path in samples) > 16 * 2**20
    for path in samples:
        flip(path)
        with pytest.raises(LakeError, match=path.name):
            lake.stats()
        assert lake.sql("SELECT count(*) FROM runs").item() == 1  # which does not read it
        flip(path)


@pytest.mark.parametrize(
    ("table", "query"),
    [
        ("samples", "FROM results"),
        ("summaries", "FROM results"),
        ("summaries", "FROM stored.printed"),
        ("samples", 'FROM runs WHERE run_id IN (SELECT run_id FROM main."SAMPLES")'),
        ("trials", "SUMMARIZE trials"),
        ("telemetry", "FROM runs, 'telemetry'"),
        ("layers", "FROM layers"),
        ("runs", "FROM layers"),
        ("contents", "FROM metrics"),
    ],
)
def test_whichever_way_a_query_reaches_the_file_also_in_a_snapshot_that_is_open(benchlake, table, query):
    benchlake.store(EVERYTHING)
    snapshot, path = benchlake.open(), files(benchlake, table)[0]
    assert snapshot.ask(query).frame.height
    flip(path, 0.05)
    with pytest.raises(LakeError, match=path.name):
        snapshot.ask(query)


@pytest.mark.slow
def test_the_sql_page_verifies_too(benchlake):
    benchlake.store(EVERYTHING)
    flip(files(benchlake, "samples")[0], 0.05)
    with pytest.raises(LakeError, match="damaged"):
        open_lake(benchlake.lake, Limits(60, 1024)).ask("FROM samples")
