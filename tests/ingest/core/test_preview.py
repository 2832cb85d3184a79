"""An upload is looked at and corrected before it is stored."""

from dataclasses import replace

import pytest

from benchlake.errors import UsageError
from benchlake.ingest import corrections
from benchlake.ingest.options import Hints, Labels, Options
from benchlake.ingest.outcome import Fate
from benchlake.ingest.staging import StagedUpload
from tests.ingest.core.test_uploads import zipped

BARE = b"net,latency\na,4\na,6\n"


def correct(staged, lake, name, header, change, to):
    """As the page does: from what the preview shows of a column."""
    [outcome] = [outcome for outcome in staged.preview(lake) if outcome.path == name]
    [table] = staged.tables(outcome)
    [column] = [column for column in table.columns if column.column == header]
    before = staged.correction(name)
    of_table = (table,) if change in (corrections.with_unit, corrections.with_metric) else ()
    staged.correct(name, replace(before, hints=change(before.hints, *of_table, column, to)))


def test_a_preview_has_each_column_with_cells_and_stores_nothing(benchlake):
    [outcome] = StagedUpload([("t.csv", b"model,latency_ms\na,4\na,6\n")]).preview(benchlake.lake)
    [table] = outcome.decisions
    assert [(c.result, corrections.unit_of(c)) for c in table.columns] == [("model", None), ("latency_s", "ms")]
    assert table.cells == (("a",), ("4", "6"))
    assert not benchlake.lake.exists()


def test_a_correction_touches_only_its_file_and_what_is_stored_is_what_was_shown(benchlake):
    files = {"a.csv": BARE, "b.csv": b"net,latency\nb,8\n", "c.csv": b"net,latency\nc,9\n"}
    staged = StagedUpload([("r.zip", zipped(files)), ("d.csv", b"net,latency\nd,7\n")], Labels(host="pi"))
    correct(staged, benchlake.lake, "r.zip/a.csv", "latency", corrections.with_unit, "ms")
    correct(staged, benchlake.lake, "r.zip/a.csv", "net", corrections.with_role, "tool")
    staged.drop(["r.zip/c.csv"])
    assert staged.preview(benchlake.lake) == staged.store(benchlake.lake)
    assert benchlake.sql("SELECT host, model, tool, metric, value FROM samples ORDER BY value") == [
        ("pi", None, "a", "latency_s", 0.004),
        ("pi", None, "a", "latency_s", 0.006),
        ("pi", "d", None, "latency", 7),
        ("pi", "b", None, "latency", 8),
    ]


@pytest.mark.parametrize("unit", corrections.UNITS)
def test_each_unit_on_offer_is_taken_and_shown(benchlake, unit):
    staged = StagedUpload([("t.csv", BARE)])
    correct(staged, benchlake.lake, "t.csv", "latency", corrections.with_unit, unit)
    column = staged.preview(benchlake.lake)[0].decisions[0].columns[1]
    assert (corrections.unit_of(column), column.name.endswith(corrections.UNITS[unit].suffix)) == (unit, True)


@pytest.mark.parametrize(
    ("table", "steps", "stored"),
    [
        (
            "model,cpu_ms,gpu_ms\na,4,2\n",
            [("gpu_ms", corrections.with_unit, "µs"), ("cpu_ms", corrections.with_metric, "step time")],
            [("CPU", "step_time_s", 4e-6), ("GPU", "step_time_s", 2e-6)],
        ),
        (
            "model,cpu_ms,gpu_s\na,4,2\n",
            [("cpu_ms", corrections.with_unit, "µs")],
            [("CPU", "latency_s", 4e-6), ("GPU", "latency_s", 2)],
        ),
        (
            "Metric,CPU,GPU\nLatency (ms),4,2\nPower (W),7,9\n",
            [("Power (W)", corrections.with_role, "ignore")],
            [("CPU", "latency_s", 0.004), ("GPU", "latency_s", 0.002)],
        ),
        (
            "board,q\nx,3\n",
            [("q", corrections.with_role, "measurement"), ("q", corrections.with_unit, "mW")],
            [("x", "q_w", 0.003)],
        ),
        ("device,latency_ms\nx,3\n", [("device", corrections.with_role, "parameter")], [(None, "latency_s", 0.003)]),
    ],
    ids=["wide", "wide with two units", "on its side", "refused", "a label's name"],
)
def test_a_correction_keeps_the_rest_of_a_table_as_it_was_read(benchlake, table, steps, stored):
    staged = StagedUpload([("r.zip", zipped({"t.csv": table}))])
    for step in steps:
        correct(staged, benchlake.lake, "r.zip/t.csv", *step)
    staged.store(benchlake.lake)
    assert benchlake.sql("SELECT device, metric, value FROM samples ORDER BY ALL") == stored


def test_each_file_gets_its_own_answer(benchlake):
    doubtful, chinese = b'model,latency_s\na,"1,250"\n', "model,latency_s\n模型,2\n".encode("gbk")
    dated = b"date,model,latency_s\n03/04/2031,d,5\n"
    files = {"a.csv": doubtful, "b.csv": doubtful.replace(b"a,", b"b,"), "c.csv": chinese, "d.csv": dated}
    staged = StagedUpload([("r.zip", zipped(files))])
    assert [outcome.fate for outcome in staged.preview(benchlake.lake)[:2]] == [Fate.FAILED] * 2
    hints = Hints(decimal=","), Hints(decimal="."), Hints(encoding="gbk"), Hints(columns={"date": "day_first"})
    for name, own in zip(files, hints, strict=True):
        staged.correct(f"r.zip/{name}", Options(hints=own))
    staged.store(benchlake.lake)
    assert benchlake.sql("SELECT model, value, started_at FROM samples ORDER BY 1") == [
        ("a", 1.25, None),
        ("b", 1250, None),
        ("d", 5, "2031-04-03T00:00:00"),
        ("模型", 2, None),
    ]
    with pytest.raises(UsageError):
        staged.correct("r.zip/a.csv", Options(hints=Hints(encoding="no such")))


def test_replace_is_for_one_file_and_the_preview_follows_the_lake(benchlake):
    staged = StagedUpload([("a.csv", b"time_s\n10\n"), ("b.csv", b"time_s\n20\n"), ("c.csv", b"time_s\n30\n")])
    assert {outcome.fate for outcome in staged.preview(benchlake.lake)} == {Fate.READ}
    StagedUpload([("a.csv", b"time_s\n1\n"), ("b.csv", b"time_s\n2\n"), ("c.csv", b"time_s\n3\n")]).store(
        benchlake.lake
    )
    assert {outcome.fate for outcome in staged.preview(benchlake.lake)} == {Fate.FAILED}
    staged.correct("a.csv", Options(replace=True))
    staged.correct("b.csv", Options(keep=True))
    assert staged.preview(benchlake.lake) == staged.store(benchlake.lake)
    assert benchlake.sql("SELECT value FROM samples ORDER BY 1") == [(2,), (3,), (10,), (20,)]
