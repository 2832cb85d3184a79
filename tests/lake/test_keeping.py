"""Everyday habits, through the commands: what is stored is not lost, doubled or relabelled."""

import gzip
import json
import os
import shutil
import time
from dataclasses import replace

import polars as pl
import pytest

from benchlake.ingest import formats
from benchlake.ingest.options import Labels, Options
from benchlake.ingest.pipeline import Watcher
from benchlake.ingest.reader import Reader
from benchlake.lake.manifest import require
from benchlake.lake.records import Run, Samples

pytestmark = pytest.mark.usefixtures("no_catalog", "one_engine")


class Folder:
    """A folder of tables, whose rows are written as `model,value`."""

    def __init__(self, benchlake):
        self.benchlake, self.path = benchlake, benchlake.folder / "input/res"

    def write(self, name, rows, ending="\n"):
        return self.benchlake.write(f"res/{name}", "\n".join(["model,time_s", *rows.split()]) + ending)

    def ingest(self, commit=None, *options, path=None, status=0):
        label = ["--param", f"commit={commit}"] if commit else []
        result = self.benchlake("ingest", path or self.path, *label, *options)
        assert result.status == status, result.said
        return result

    def remove(self, where):
        assert self.benchlake("lake", "remove", "--where", where, "--yes").status == 0

    @property
    def stored(self):
        """Each value, with its commit before it."""
        rows = self.benchlake.sql("SELECT params->>'commit', value FROM samples ORDER BY 2, 1")
        return " ".join(f"{commit or ''}{value:g}" for commit, value in rows)


@pytest.fixture
def res(benchlake):
    return Folder(benchlake)


def pack(path):
    path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes()))
    path.unlink()


@pytest.mark.parametrize("first", ["a", None])
def test_a_nightly_label_goes_to_the_new_files_and_rows_even_if_the_command_is_run_twice(res, first):
    res.write("mon.csv", "m,1")
    res.write("all.csv", "m,2")
    res.ingest(first)
    res.write("tue.csv", "m,3")
    res.write("all.csv", "m,2 m,4")
    pack(res.path / "mon.csv")
    for _ in range(2):
        res.ingest("b")
        assert res.stored == f"{first or ''}1 {first or ''}2 b3 b4"
    res.write("all.csv", "m,2 m,4 m,5")
    res.ingest()
    assert res.stored.endswith("b3 b4 b5")


def test_a_label_goes_to_the_new_file_among_those_of_a_wildcard(res, benchlake):
    for commit, rows in (("a", "m,1"), ("b", "m,2"), ("b", "m,2")):
        res.write(f"{commit}.csv", rows)
        assert benchlake("ingest", *res.path.iterdir(), "--param", f"commit={commit}").status == 0
    assert res.stored == "a1 b2"


@pytest.mark.parametrize(("answer", "stored"), [("named", "a1 b1"), ("--keep", "a1 b1"), ("--replace", "b1")])
def test_the_same_bytes_under_another_label(res, answer, stored):
    path = res.write("r.csv", "m,1")
    res.ingest("a")
    assert "--keep" in res.ingest("b", status=1).said and res.stored == "a1"
    for _ in range(2):
        res.ingest("b", path=path) if answer == "named" else res.ingest("b", answer)
        assert res.stored == stored


def test_a_label_that_the_file_overrules_adds_no_copy(res):
    path = res.write("r.csv", "m,1")
    for model in ("a", "b"):
        res.ingest(None, "--model", model, path=path)
    assert res.stored == "1"


def test_a_file_that_ci_overwrites_may_repeat_an_earlier_result(res):
    for commit, rows in (("a", "m,1"), ("b", "m,2"), ("c", "m,1")):
        res.write("r.csv", rows)
        res.ingest(commit)
    assert res.stored == "a1 c1 b2"


def test_a_file_that_is_packed_moved_grown_and_corrected_is_stored_once(res, benchlake):
    path = res.write("r.csv", "m,1 m,2")
    res.ingest()
    pack(path)
    res.ingest()
    res.path = res.path.rename(benchlake.folder / "moved")
    (res.path / "r.csv.gz").write_bytes(gzip.compress(b"model,time_s\nm,1\nm,2\nm,3\n"))
    res.ingest()
    assert benchlake.sql("SELECT experiment, count FROM results") == [("res", 3)]
    (res.path / "r.csv.gz").unlink()
    (res.path / "r.csv").write_text("model,time_s\nm,1\nm,2\nm,4\n")
    res.ingest(status=1)
    res.ingest(None, "--replace")
    assert res.stored == "1 2 4"


def test_a_renamed_folder_keeps_the_model_that_it_gave_and_a_copy_in_another_gives_its_own(benchlake):
    path = benchlake.write("net/x.csv", "first,avgTail\n2,1\n")
    benchlake("ingest", path.parents[1])
    renamed = path.parent.rename(path.parent.with_name("old"))
    (renamed / "x.csv").write_text("first,avgTail\n2,1\n3,1\n")
    benchlake("ingest", path.parents[1])
    shutil.copytree(renamed, renamed.with_name("other"))
    benchlake("ingest", path.parents[1])
    assert benchlake.sql("SELECT DISTINCT model, count FROM results ORDER BY 1") == [("net", 2), ("other", 2)]


def test_equal_files_of_two_models_are_each_known_again_when_copied_or_moved(benchlake):
    for model in "ab":
        top = benchlake.write(f"{model}/x.csv", "first,avgTail\n2,1\n").parents[1]
    benchlake("ingest", top, "--host", "pi")
    benchlake("lake", "remove", "--where", "model = 'a'", "--yes")
    benchlake("ingest", shutil.copytree(top, top.with_name("copy")))
    benchlake("ingest", top.rename(top.with_name("moved")))
    assert benchlake.sql("SELECT model, host FROM runs") == [("b", "pi")]


def test_copies_that_grow_on_their_own_add_only_their_own_rows(res):
    res.write("r.csv", "m,1")
    res.ingest("a")
    res.write("backup.csv", "m,1 m,2")
    res.write("fork.csv", "m,1 m,7")
    res.write("r.csv", "m,1 m,2 m,3")
    res.ingest("b")
    assert res.stored == "a1 b2 b3 b7"
    res.write("fork.csv", "m,1 m,8")
    res.ingest(None, "--replace")
    assert res.stored == "a1 b2 b3 b8"


@pytest.mark.parametrize("rotated", ["r.1.csv", "r.csv.1", "r-2031-01-02.csv"])
def test_a_rotated_log_goes_on_under_its_new_name(res, rotated):
    res.write("r.csv", "m,1")
    res.ingest("a")
    res.write(rotated, "m,1 m,2")
    res.write("r.csv", "m,3")
    for _ in range(2):
        res.ingest()
        assert res.stored == "a1 a2 3"


def test_a_truncated_log_loses_nothing_and_a_changed_last_row_is_not_taken_for_growth(res):
    for rows in ("m,1", "m,1 m,2", "m,1"):
        res.write("r.csv", rows)
        res.ingest()
    res.write("r.csv", "m,1 m,3")
    res.ingest(status=1)
    assert res.stored == "1 2"
    res.ingest(None, "--keep")
    assert res.stored == "1 2 3"


def test_two_boards_with_one_equal_file_are_both_kept(benchlake):
    for host, own in (("a", 1), ("b", 2)):
        benchlake.write(f"{host}/equal.csv", "time_s\n5\n")
        benchlake("ingest", benchlake.write(f"{host}/own.csv", f"time_s\n{own}\n").parent, "--host", host)
    assert benchlake.sql("SELECT host, value FROM samples ORDER BY ALL") == [("a", 1), ("a", 5), ("b", 2), ("b", 5)]


def test_files_of_one_name_never_share_an_experiment(benchlake):
    benchlake.ingest({"x/before/r.csv": "time_s\n1\n", "x/after/r.csv": "time_s\n2\n", "y/after/r.csv": "time_s\n3\n"})
    benchlake.ingest({"one/s.csv": "time_s\n4\n"})
    benchlake.ingest({"two/s.csv": "time_s\n5\n"})
    names = [name for (name,) in benchlake.sql("SELECT experiment FROM samples ORDER BY value")]
    assert names == ["before/r.csv", "x/after/r.csv", "y/after/r.csv", "s.csv", "two/s.csv"]


@pytest.mark.parametrize(("where", "left"), [("model = 'x'", "a2 "), ("true", "")])
def test_what_was_removed_stays_out_and_what_is_added_since_is_read(res, where, left):
    res.write("r.csv", "x,1 y,2")
    res.ingest("a")
    res.remove(where)
    res.ingest()
    res.write("r.csv", "x,1 y,2 x,3")
    res.ingest("b")
    assert res.stored == f"{left}b3"
    res.ingest(None, "--replace")
    assert res.stored == "a1 a2 b3"


def test_a_benchmark_that_is_run_again_after_its_removal_is_read(res):
    res.write("r.csv", "m,1 m,2")
    res.ingest()
    res.remove("true")
    res.write("r.csv", "m,3 m,2 m,4")
    res.ingest()
    assert res.stored == "2 3 4"


def test_a_correction_or_a_new_reading_option_keeps_each_row_its_label(res):
    for commit, rows in (("a", "m,1000 m,2"), ("b", "m,1000 m,2 m,3")):
        res.write("r.csv", rows)
        res.ingest(commit)
    res.write("r.csv", "m,1 m,2 m,3")
    res.ingest(None, "--replace")
    assert res.stored == "a1 a2 b3"
    res.ingest(None, "--column", "model=ignore")
    assert res.stored == "a1 a2 b3" and res.benchlake.sql("SELECT count(model) FROM runs") == [(0,)]


@pytest.mark.parametrize(("removed", "stored"), [(False, "b1 a7 a15"), (True, "b1")])
def test_a_line_that_was_cut_short_is_completed_in_its_place(res, removed, stored):
    res.write("r.csv", "m,7 m,1", ending="")
    res.ingest("a")
    if removed:
        res.remove("true")
    res.write("r.csv", "m,7 m,15 m,1")
    res.ingest("b")
    assert res.stored == stored


def test_a_label_that_was_cut_short_is_completed(benchlake):
    benchlake.ingest({"r.csv": "time_s,model\n1,resnet\n2,res"}, "--host", "a")
    benchlake.ingest({"r.csv": "time_s,model\n1,resnet\n2,resnet\n3,resnet\n"}, "--host", "b")
    assert benchlake.sql("SELECT model, host, count FROM results ORDER BY 2") == [
        ("resnet", "a", 2),
        ("resnet", "b", 1),
    ]
    assert benchlake.sql("SELECT count(*) FROM runs") == [(2,)]


def test_a_watcher_gives_its_labels_only_to_what_is_new(res, benchlake):
    res.write("old.csv", "m,1")
    res.write("r.csv", "m,2")
    res.ingest()
    watcher = Watcher(benchlake.lake, [res.path], Options(Labels(params={"commit": "b"})))
    watcher.look()
    res.write("r.csv", "m,2 m,3 m,4", ending="")
    watcher.look()
    res.remove("params->>'commit' = 'b'")
    res.write("r.csv", "m,2 m,3 m,45")
    watcher.look()
    assert res.stored == "1 2 b45"


def test_rounds_that_are_counted_anew_as_a_file_grows_end_as_in_the_whole_file(benchlake, lake_at):
    name, rounds = "net/single_CPU_openvino_sync.csv", "SELECT round, iteration, value FROM samples ORDER BY value"
    for count in (100, 128):
        benchlake.ingest({name: "time\n" + "".join(f"{n + 1}\n" for n in range(count))})
    assert benchlake.sql(rounds) == [(n // 64, n % 64, n + 1) for n in range(128)]


@pytest.fixture
def reader(monkeypatch):
    """Stands in for all readers, with a function from a file's lines to its runs."""

    def install(read):
        only = Reader("test", "", lambda log: True, lambda log: read(log, [line for _, line in log.lines()]))
        monkeypatch.setattr(formats, "readers", lambda: {"test": only})

    return install


def test_a_reader_that_decides_otherwise_on_more_rows_leaves_the_old_values_as_they_are(res, benchlake, reader):
    def read(log, lines):
        rows = [line.split(",") for line in lines[1:]]
        if len(rows) < 3:
            yield Run(
                key="all", samples=[Samples("t", [float(value) for _, value in rows], iteration=range(len(rows)))]
            )
        for model, value in rows if len(rows) >= 3 else ():
            yield Run(model=model, key=model, samples=[Samples("time_s", [float(value)], iteration=0)])

    reader(read)
    for commit, rows in (("a", "x,1 y,2"), ("b", "x,1 y,2 z,2")):
        res.write("r.csv", rows)
        res.ingest(commit)
    stored = benchlake.sql("SELECT params->>'commit', model, metric, value FROM samples ORDER BY ALL")
    assert stored == [("a", None, "t", 1), ("a", None, "t", 2), ("b", "z", "time_s", 2)]


def test_a_job_that_was_read_before_its_end_is_one_run_when_it_ends(benchlake, reader):
    def read(log, lines):
        run = Run(samples=[Samples("time_s", [float(line) for line in lines if line != "done"])])
        yield run if "done" in lines else replace(run, error="it ends early")

    reader(read)
    for text in ("1\n", "1\n2\n", "1\n2\n3\ndone\n"):
        benchlake.ingest({"job.log": text})
    assert benchlake.sql("SELECT status, count FROM runs LEFT JOIN results USING (run_id)") == [("ok", 3)]


def test_a_file_that_grows_while_it_is_read_loses_and_doubles_nothing(res, reader):
    def read(log, _):
        if not path.read_text().endswith("m,2\n"):
            res.write("r.csv", "m,1 m,2")
        with open(log.path) as file:
            yield Run(samples=[Samples("time_s", [float(line[2:]) for line in list(file)[1:]])])

    reader(read)
    path = res.write("r.csv", "m,1")
    res.ingest("a")
    res.ingest("b")
    assert res.stored == "a1 b2"


def history(*nights):
    entries = [
        {
            "commit": {"id": f"abcdef{n}"},
            "date": 1930000000000 + n * 86_400_000,
            "benches": [{"name": "sum", "value": n, "unit": "s"}],
        }
        for n in nights
    ]
    return "window.BENCHMARK_DATA = " + json.dumps({"lastUpdate": max(nights), "entries": {"Linux": entries}})


def test_a_history_that_its_tool_rewrites_each_night_gains_only_its_new_entries(benchlake):
    benchlake.ingest({"data.js": history(1, 2)}, "--host", "a")
    assert benchlake("lake", "remove", "--where", "params->>'commit' = 'abcdef2'", "--yes").status == 0
    benchlake.ingest({"data.js": history(1, 2, 3)}, "--param", "night=3")
    benchlake.ingest({"data.js": history(2, 3, 4)})  # the tool keeps only the last few
    benchlake.ingest({"downloaded/data.js": history(3, 4, 5)})
    stored = benchlake.sql("SELECT value, host, params->>'night' FROM samples ORDER BY 1")
    assert stored == [(1, "a", None), (3, "a", "3"), (4, "a", "3"), (5, "a", "3")]


def test_a_table_that_is_saved_again_with_more_rows_gains_only_those(res, benchlake):
    res.write("r.csv", "x,1 y,2")
    res.ingest("a")
    benchlake.write("res/r.csv", "model;time_s\r\nx;1.0\r\nx;3.0\r\ny;2.0\r\n")
    res.ingest("b")
    assert res.stored == "a1 a2 b3"


def test_a_watched_source_keeps_a_short_record_and_merges_from_any_moment(res, benchlake, lake, lake_at):
    watcher, hub, rows = Watcher(benchlake.lake, [res.path], Options()), lake_at("hub"), ""
    for value in range(1, 8):
        res.write("r.csv", rows := f"{rows} m,{value}")
        watcher.look()
        if value == 3:
            benchlake("lake", "export", hub.folder)
            backup = res.path.joinpath("r.csv").read_text()
    assert require(lake.folder).rows("versions") == 1
    benchlake("ingest", benchlake.write("backup/r.csv", backup))
    benchlake("lake", "merge", hub.folder)
    benchlake("lake", "merge", lake.folder, "--lake", hub.folder)
    assert lake.values() == hub.values() == [("m", [1, 2, 3, 4, 5, 6, 7])]


def test_snapshots_of_a_growing_log_count_once_even_in_one_call(res):
    for day, rows in {"mon": "m,1", "tue": "m,1 m,2", "fri": "m,1 m,2 m,3"}.items():
        path = res.write(f"{day}/r.csv", rows)
    pack(path)
    res.ingest("a")
    res.write("sat/r.csv", "m,1 m,2 m,3 m,4")
    res.ingest("b")
    res.path = res.path.rename(res.path.with_name("moved"))
    res.ingest()
    assert res.stored == "a1 a2 a3 b4"


def written_later(path):
    os.utime(path, (later := time.time() + 1, later))


def test_a_copy_beside_its_original_gives_nothing_unless_it_is_kept(res):
    res.write("r.csv", "m,1")
    res.ingest("a")
    written_later(res.write("r_backup.csv", "m,1"))
    assert "--keep" in res.ingest("b").said and res.stored == "a1"
    for _ in range(2):
        res.ingest("b", "--keep")
        assert res.stored == "a1 b1"


def test_the_label_of_a_night_that_crashed_goes_to_no_older_file(res):
    res.write("mon.csv", "m,1")
    res.ingest()
    written_later(res.write("tue.csv", ""))
    res.ingest("b", status=1)
    assert res.stored == "1"


def test_a_replacement_is_replaced_by_what_it_replaced(res):
    for rows in ("m,1", "m,2", "m,1"):
        res.write("r.csv", rows)
        res.ingest(None, "--replace")
    assert res.stored == "1"


@pytest.mark.parametrize(("label", "first_is_gone"), [("host", False), ("device", True), ("model", False)])
def test_a_second_board_whose_file_begins_as_the_first_keeps_all_its_values(benchlake, label, first_is_gone):
    for board, values in (("pi1", "1\n2\n"), ("pi2", "1\n2\n3\n")):
        path = benchlake.write(f"{board}/r.csv", f"time_s\n{values}")
        benchlake("ingest", path.parent, f"--{label}", board)
        if first_is_gone:
            path.unlink()
    stored = benchlake.sql(f"SELECT experiment, {label}, count FROM results ORDER BY 1")
    assert stored == [("pi1", "pi1", 2), ("pi2", "pi2", 3)]


def test_files_that_began_equal_each_keep_what_they_gain_where_they_lie(res, benchlake):
    for commit, first, second in (("a", "", ""), ("b", "m,3", "m,4"), ("c", "m,3 m,7", "m,4 m,7")):
        res.write("pi1/r.csv", f"m,1 {first}")
        res.write("pi2/r.csv", f"m,1 {second}")
        res.ingest(commit)
    stored = benchlake.sql("SELECT experiment, list(value ORDER BY value) FROM samples GROUP BY 1 ORDER BY 1")
    assert stored == [("res/pi1", [1, 3, 7]), ("res/pi2", [4, 7])]


@pytest.mark.parametrize("form", ["model,time_s\r\nx,1\r\ny,2\r\n", "\ufeffmodel;time_s\nx;1,00\ny;2,00\n"])
def test_a_file_that_is_only_saved_again_gives_nothing_and_may_then_grow(res, benchlake, form):
    res.write("r.csv", "x,1 y,2")
    res.ingest("a")
    res.remove("model = 'y'")
    benchlake.write("res/r.csv", form)
    res.write("s.csv", "x,5")
    res.ingest("b")
    assert res.stored == "a1 b5"
    res.write("r.csv", "x,1 y,2 x,3")
    res.ingest()
    assert res.stored == "a1 a3 b5"


def test_equal_values_in_a_log_of_another_day_are_a_new_measurement(res, benchlake, reader):
    reader(lambda log, lines: [Run(samples=[Samples("time_s", [float(lines[1])])])])
    for commit, text in (("a", "Monday\n1\n"), ("b", "Monday\r\n1\r\n"), ("c", "Tuesday\n1\n")):
        benchlake.write("res/job.log", text)
        res.ingest(commit)
    assert res.stored == "a1 c1"


def test_a_correction_under_a_new_label_says_that_both_versions_are_kept(res):
    res.write("r.csv", "m,1 m,2 m,3")
    res.ingest("a")
    res.write("r.csv", "m,1 m,22 m,3")
    assert "lake remove --source 1" in " ".join(res.ingest("b").said.split())


def test_the_experiment_and_note_of_one_commit_stay_with_it(res, benchlake):
    res.write("r.csv", "m,1")
    res.ingest("a")
    changes = ["--set", "experiment=baseline", "--set", "note=No fan.", "--set", "model=net"]
    benchlake("lake", "relabel", "--where", "true", *changes, "--yes")
    res.write("r.csv", "m,1 m,2")
    for options in (("b",), (None, "--replace", "--host", "pi")):
        res.ingest(*options)
        stored = benchlake.sql("SELECT experiment, note, model FROM samples ORDER BY value")
        assert stored == [("baseline", "No fan.", "net"), ("res", None, "net")]


@pytest.mark.parametrize("options", [(), ("--replace",)])
def test_a_label_that_was_undone_goes_to_no_later_value(res, benchlake, options):
    res.write("r.csv", "m,1")
    res.ingest("a")
    res.ingest(None, "--host", "wrong", *options)
    res.write("r.csv", "m,1 m,2")
    res.ingest("b")
    benchlake("lake", "undo", "--yes")
    res.write("r.csv", "m,1 m,2 m,3")
    res.ingest("c")
    assert res.stored == "a1 b2 c3"
    assert benchlake.sql("SELECT DISTINCT host FROM samples WHERE value <> 2") == [(None,)]


def test_an_export_holds_no_label_that_its_runs_do_not_have(res, benchlake, lake_at):
    res.write("r.csv", "gone1,1")
    res.ingest("a", "--param", "k=gone2", "--experiment", "gone3")
    changes = ["--set", "model=net", "--set", "k=", "--set", "experiment=shown"]
    benchlake("lake", "relabel", "--where", "true", *changes, "--yes")
    res.write("r.csv", "gone1,1 gone1,2")
    res.ingest("gone4")
    sent = lake_at("sent")
    benchlake("lake", "export", sent.folder, "--where", "commit = 'a'")
    assert sent.values() == [("net", [1])]
    assert "gone" not in str([pl.read_parquet(path).rows() for path in sent.folder.glob("data/*.parquet")])
    benchlake("lake", "merge", sent.folder)
    assert res.stored == "a1 gone42"


def test_a_shorter_snapshot_that_comes_later_adds_only_what_it_gains(res):
    whole = res.write("r.csv", "m,1 m,2 m,3")
    res.ingest("a")
    res.write("old/r.csv", "m,1 m,2")
    res.ingest()
    whole.unlink()
    res.write("old/r.csv", "m,1 m,2 m,9")
    res.ingest("b")
    assert res.stored == "a1 a2 a3 b9"


@pytest.mark.parametrize("damaged", [[0], [0, 1]])
def test_values_that_were_lost_get_their_own_labels_back_from_the_log(res, benchlake, lake, lake_at, damaged):
    for commit, rows in (("a", "m,1 m,2"), ("b", "m,1 m,2 m,3")):
        res.write("r.csv", rows)
        res.ingest(commit)
    benchlake("lake", "relabel", "--where", "commit = 'a'", "--set", "note=first", "--yes")
    for place in damaged:
        lake.file("samples", place).unlink()
    saved = lake_at("saved")
    benchlake("lake", "check", "--save-to", saved.folder)
    benchlake("ingest", res.path, "--replace", "--lake", saved.folder)
    stored = saved.sql("SELECT value, params->>'commit', note FROM samples ORDER BY 1")
    assert stored == [(1, "a", "first"), (2, "a", "first"), (3, "b", None)]


def test_check_names_the_labels_that_only_the_files_set_aside_have(res, benchlake, lake):
    res.write("r.csv", "m,1")
    res.ingest("a")
    older = (lake.folder / "manifest.json").read_bytes()
    res.write("r.csv", "m,1 m,2")
    res.ingest("b")
    (lake.folder / "manifest.json").write_bytes(older)
    res.write("r.csv", "m,1 m,2 m,3")
    res.ingest("c")
    assert "commit=b" in benchlake("lake", "check").said


def test_an_export_of_some_runs_says_how_the_log_fills_it(res, benchlake, lake_at):
    res.write("r.csv", "x,1 y,2")
    res.ingest("a")
    sent = lake_at("sent")
    benchlake("lake", "export", sent.folder, "--where", "model = 'x'")
    assert "--replace" in benchlake("ingest", res.path, "--lake", sent.folder).said
    benchlake("ingest", res.path, "--lake", sent.folder, "--replace")
    assert sent.sql("SELECT value, params->>'commit' FROM samples ORDER BY 1") == [(1, "a"), (2, "a")]


def test_what_was_removed_stays_out_of_a_copy_that_grows_from_an_earlier_length(res):
    for rows in ("x,1", "x,1 x,2 y,3"):
        res.write("r.csv", rows)
        res.ingest()
    res.remove("model = 'x'")
    res.write("copy.csv", "x,1 x,2 x,4")
    res.ingest()
    assert res.stored == "3 4"
