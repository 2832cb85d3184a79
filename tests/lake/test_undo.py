"""`lake log`, `lake undo` and `lake compact --purge`."""

import time

import polars as pl
import pytest

from benchlake import Lake
from benchlake.errors import LakeError
from benchlake.lake.change import change
from benchlake.lake.upkeep import edit, undo
from benchlake.lake.views import VIEWS
from tests.lake.test_store import EVERYTHING

pytestmark = pytest.mark.usefixtures("no_catalog", "one_engine")

ROWS = "SELECT model, host, value FROM samples ORDER BY value"


def table(rows):
    return {"r.csv": "\n".join(["model,time_s", *rows.split(), ""])}


def take_back(benchlake, times=1):
    for _ in range(times):
        result = benchlake("lake", "undo", "--yes")
        assert result.status == 0, result.said


def test_each_kind_of_change_is_listed_and_taken_back_in_turn(benchlake, lake, lake_at):
    def everything():
        snapshot = benchlake.open()
        return [snapshot.frame(f"FROM {view} ORDER BY ALL").rows() for view in VIEWS], snapshot.manifest.directions

    board = lake_at("board")
    board.put(theirs=[9.0])
    with change(board.folder) as theirs:
        theirs.set_directions({"score": "higher"})
    benchlake.store(EVERYTHING)
    benchlake.ingest(table("x,1 y,2"))
    states = []
    for words in (
        ["lake", "relabel", "--where", "true", "--set", "host=pi", "--yes"],
        ["ingest", benchlake.folder / "input", "--device", "GPU"],
        ["ingest", benchlake.write("r.csv", "model,time_s\nx,1\ny,2\n"), "--replace", "--device", "CPU"],
        ["lake", "merge", board.folder],
        ["lake", "remove", "--where", "model IN ('net', 'x')", "--yes"],
    ):
        states.append(everything())
        assert benchlake(*words).status == 0 and everything() != states[-1]
    listed = [(row["change"], row["runs"]) for row in benchlake.rows("lake", "log")]
    assert listed == [("remove", 2), ("merge", 1), ("replace", 2), ("relabel", 2), ("relabel", 3)]
    benchlake("lake", "compact")
    for state in reversed(states):
        take_back(benchlake)
        assert everything() == state
    refused = benchlake("lake", "undo", "--yes")
    assert refused.status == 1 and "nothing to undo" in refused.said and benchlake.rows("lake", "log") == []


def test_what_was_read_after_a_removal_and_a_relabel_stays(benchlake):
    benchlake.ingest(table("x,1 y,2"))
    benchlake("lake", "relabel", "--where", "model = 'y'", "--set", "host=wrong", "--yes")
    benchlake("lake", "remove", "--where", "model = 'x'", "--yes")
    benchlake.ingest(table("x,1 y,2 x,3 y,4"))
    benchlake.ingest(table("x,1 y,2 x,3 y,4 y,5"), "--param", "commit=b")
    take_back(benchlake, 2)
    assert benchlake.sql(ROWS) == [(model, None, value) for value, model in enumerate("xyxyy", 1)]


def test_what_was_read_after_a_replacement_stays(benchlake):
    benchlake.ingest(table("x,1"))
    benchlake.write("new.csv", "model,time_s\nz,9\n")
    benchlake("ingest", benchlake.write("r.csv", table("x,2")["r.csv"]).parent, "--replace")
    benchlake.ingest(table("x,2 x,3"))
    take_back(benchlake)
    assert benchlake.sql(ROWS) == [("x", None, 1), ("x", None, 3), ("z", None, 9)]


def test_what_was_measured_after_a_merge_stays_and_merging_again_brings_the_rest(benchlake, lake, lake_at):
    board = lake_at("board")
    board.put("bench:cell", a=[1.0], b=[2.0])
    benchlake("lake", "merge", board.folder)
    [(capture,)] = lake.sql("SELECT source_id FROM sources")
    lake.put("bench:cell", extends=capture, a=[3.0])
    take_back(benchlake)
    assert lake.values() == [("a", [3.0])]
    benchlake("lake", "merge", board.folder)
    assert lake.sql("SELECT model, value FROM samples ORDER BY value") == [("a", 1), ("b", 2), ("a", 3)]


def test_a_command_that_changes_nothing_is_not_in_the_way(benchlake, lake_at):
    benchlake.ingest(table("x,1"))
    benchlake("lake", "export", lake_at("sent").folder)
    benchlake.ingest(table("x,2"), "--replace")
    benchlake.ingest(table("x,2"), "--replace")
    benchlake("lake", "merge", lake_at("sent").folder)
    take_back(benchlake)
    assert benchlake.sql(ROWS) == [("x", None, 1)]


def test_one_ingest_of_many_commits_is_one_change(benchlake, monkeypatch):
    monkeypatch.setattr("benchlake.ingest.sources.committing.COMMIT_WEIGHT", 0)
    benchlake.ingest({f"{n}.csv": f"time_s\n{n}\n" for n in (1, 2)})
    benchlake.ingest({f"{n}.csv": f"time_s\n{n + 5}\n" for n in (1, 2)}, "--replace")
    take_back(benchlake)
    assert benchlake.sql("SELECT value FROM samples ORDER BY 1") == [(1,), (2,)]


def test_undo_asks_and_takes_back_only_the_change_that_was_shown(benchlake, lake):
    lake.put(a=[1.0], b=[2.0])
    edit.remove(lake.folder, lake.ids("a"))
    library = Lake(lake.folder)
    [shown] = library.log()["change_id"]
    edit.remove(lake.folder, lake.ids("b"))
    with pytest.raises(LakeError, match="another one"):
        library.undo(shown)
    assert benchlake("lake", "undo").status == 1 and lake.values() == []
    listed = library.log()
    assert pl.concat([library.undo(), library.undo(shown)]).equals(listed)
    assert lake.values() == [("a", [1.0]), ("b", [2.0])]


def holds(lake, number):
    """Whether any file of the lake has the value, in a table or in what is kept for undoing."""
    frames = [pl.read_parquet(path) for path in lake.folder.rglob("*.parquet")]
    frames += [pl.read_parquet(rows) for frame in frames for rows in frame.get_column("rows", default=[])]
    return any(number in frame.get_column("value", default=[]) for frame in frames)


def test_a_change_can_be_undone_for_seven_days(benchlake, lake, monkeypatch):
    lake.put(a=[1.5], b=[2.0])
    edit.remove(lake.folder, lake.ids("a"))
    now = time.time()
    for days, kept in ((6.9, True), (7.1, False), (7.2, False)):
        monkeypatch.setattr(time, "time", lambda days=days: now + days * 86_400)
        assert bool(undo.log(lake.folder)) == kept
        edit.compact(lake.folder)
    assert not holds(lake, 1.5) and benchlake("lake", "undo", "--yes").status == 1


def test_purge_frees_the_space_at_once_and_what_was_removed_still_stays_out(benchlake, lake):
    benchlake.ingest(table("x,1.5 y,2"))
    benchlake("lake", "remove", "--where", "model = 'x'", "--yes")
    benchlake("lake", "compact")
    assert holds(lake, 1.5)
    purged = benchlake("lake", "compact", "--purge")
    assert purged.status == 0 and "remove 1 run" in purged.said and not holds(lake, 1.5)
    assert benchlake("lake", "undo", "--yes").status == 1
    benchlake.ingest(table("x,1.5 y,2 x,3"))
    assert benchlake.sql(ROWS) == [("y", None, 2), ("x", None, 3)]


def test_an_export_has_nothing_of_what_was_removed(benchlake, lake, lake_at):
    benchlake.ingest(table("x,1.5 y,2") | {"private.csv": "time_s\n7\n"}, "--param", "api_key=hunter2hunter2")
    benchlake("lake", "remove", "--where", "model IS DISTINCT FROM 'y'", "--yes")
    sent = lake_at("sent")
    benchlake("lake", "export", sent.folder)
    texts = [str([pl.read_parquet(path).rows() for path in each.folder.rglob("*.parquet")]) for each in (lake, sent)]
    assert not holds(sent, 1.5) and "private.csv" not in texts[1] and "hunter2" not in "".join(texts)
