"""The view `layers` through every way in which a lake changes or travels."""

import shutil
from pathlib import Path

import duckdb
import pytest

FIXTURES = Path(__file__).parents[1] / "ingest" / "fixtures"
COUNTERS = (FIXTURES / "openvino_counters/counters.csv").read_text()
TABLE = (FIXTURES / "torch_profile/train.out").read_text()
ROWS = """SELECT tool, env->>'profile' AS facts, layer, operator, position, time_s, calls, clock, kernel
          FROM layers ORDER BY ALL"""


@pytest.fixture
def whole(benchlake):
    benchlake.ingest({"counters.csv": COUNTERS, "train.out": TABLE})
    rows = benchlake.rows("sql", ROWS)
    assert len(rows) == 11
    return rows


def done(benchlake, *words):
    result = benchlake(*words)
    assert result.status == 0, result.said


def test_export_and_merge_carry_them_once(benchlake, whole):
    shared, other = benchlake.folder / "shared", benchlake.folder / "other"
    done(benchlake, "lake", "export", shared)
    for source in (shared, benchlake.lake):
        done(benchlake, "lake", "merge", source, "--lake", other)
        assert benchlake.rows("sql", ROWS, "--lake", other) == whole


def test_relabel_remove_and_undo(benchlake, whole):
    done(benchlake, "lake", "relabel", "--where", "tool = 'torch'", "--set", "model=net", "--yes")
    assert benchlake.sql("SELECT count(*) FROM layers WHERE model = 'net'") == [(7,)]
    done(benchlake, "lake", "remove", "--where", "model = 'net'", "--yes")
    benchlake.ingest({"train.out": TABLE})
    assert benchlake.rows("sql", ROWS) == whole[:4]
    done(benchlake, "lake", "undo", "--yes")
    assert benchlake.rows("sql", ROWS) == whole
    done(benchlake, "lake", "check")


def test_another_duckdb_session_sees_them(benchlake, whole, monkeypatch):
    monkeypatch.chdir(benchlake.lake)
    with duckdb.connect("lake.duckdb", read_only=True) as session:
        assert session.sql(ROWS).fetchall() == [tuple(row.values()) for row in whole]


def test_a_moved_source_adds_nothing(benchlake, whole):
    done(benchlake, "ingest", shutil.move(benchlake.folder / "input", benchlake.folder / "archive"))
    assert benchlake.rows("sql", ROWS) == whole


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.out", TABLE, TABLE + TABLE.replace("6.000ms  ", "7.000ms  ")),
        ("a.out", TABLE[: TABLE.index("sgemm_nn")].rpartition("\n")[0] + "\n", TABLE),
        ("a.csv", COUNTERS, COUNTERS + COUNTERS.replace("0.400", "0.600")),
    ],
    ids=["another table", "the rest of a table", "another request, which changes a mean"],
)
def test_a_source_that_grew_gives_what_the_whole_file_does(benchlake, name, before, after):
    benchlake.ingest({name: before})
    benchlake.ingest({name: after})
    benchlake.ingest({name: after}, "--lake", fresh := benchlake.folder / "fresh")
    times = ROWS.replace("calls, ", "")  # a layer whose mean stays is not written again
    assert benchlake.rows("sql", times) == benchlake.rows("sql", times, "--lake", fresh)


def test_a_longer_copy_has_its_whole_profile(benchlake):
    benchlake.ingest({"early/counters.csv": COUNTERS[: COUNTERS.index("stem_relu")]})
    benchlake.ingest({"late/counters.csv": COUNTERS})
    assert benchlake.sql("SELECT count(*) FROM layers GROUP BY run_id ORDER BY run_id") == [(2,), (4,)]
