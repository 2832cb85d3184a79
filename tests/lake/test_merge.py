"""Merging again adds only what is new."""

import shutil
from itertools import permutations

import pytest

from benchlake.lake.manifest import require
from benchlake.lake.upkeep import edit, queries
from benchlake.lake.upkeep.export import export
from benchlake.lake.upkeep.merge import merge

pytestmark = pytest.mark.usefixtures("no_catalog", "one_engine")


@pytest.fixture
def board(lake_at):
    return lake_at("board")


def gather(lake, *others):
    """The runs added and updated. Doing it all again must change nothing."""
    merged = [merge(lake.folder, other.folder) for other in others]
    before = lake.manifest
    for other in others:
        merge(lake.folder, other.folder)
    assert lake.manifest == before
    return sum(m.added for m in merged), sum(m.updated for m in merged)


def exported(lake, destination, run_ids=None):
    export(lake.folder, require(lake.folder), destination.folder, run_ids)
    return destination


@pytest.mark.parametrize("path", ["/logs/a.csv", "bench:cell"])
def test_boards_alike_in_host_experiment_and_path_are_both_kept(lake, lake_at, path):
    boards = [lake_at("one"), lake_at("two")]
    for number, board in enumerate(boards, 1):
        board.put(path, net=[float(number)])
    assert gather(lake, *boards) == (2, 0)
    assert lake.values() == [("net", [1.0]), ("net", [2.0])]
    assert lake.sql("SELECT count(DISTINCT source_id) FROM sources") == [(2,)]


def read(benchlake, lake, rows, *options, name="r.csv", ending="\n"):
    """Ingest a table of `model,value` rows."""
    benchlake.ingest({name: "\n".join(["model,time_s", *rows.split()]) + ending}, "--lake", lake.folder, *options)


def test_a_file_that_both_lakes_read_counts_once_even_as_it_grows(benchlake, lake, board):
    read(benchlake, lake, "net,1", name="here.csv")
    read(benchlake, board, "net,1")
    assert gather(lake, board) == (0, 0)
    read(benchlake, board, "net,1 net,2 other,3")
    assert gather(lake, board) == (1, 1)
    assert lake.values() == [("net", [1, 2]), ("other", [3])]
    read(benchlake, lake, "net,1 net,2 other,3 other,4", name="here.csv")
    assert lake.values() == [("net", [1, 2]), ("other", [3, 4])]


@pytest.mark.parametrize(("here", "there"), [("a,1", "a,1 a,2 b,3"), ("a,1 a,2 b,3", "a,1")])
def test_a_file_that_two_lakes_read_at_other_lengths_counts_once(benchlake, lake, board, here, there):
    read(benchlake, lake, here)
    read(benchlake, board, there)
    gather(lake, board)
    gather(board, lake)
    assert lake.values() == board.values() == [("a", [1, 2]), ("b", [3])]


@pytest.mark.parametrize("by", ["ingest", "relabel"])
def test_boards_with_equal_paths_and_bytes_are_told_apart_by_their_labels(benchlake, lake, board, by):
    for own, host in ((lake, "a"), (board, "b")):
        read(benchlake, own, "net,5", *(["--host", host] if by == "ingest" else []))
        edit.relabel_runs(own.folder, own.ids("net") if by == "relabel" else [], {"host": host})
    assert (gather(lake, board), gather(board, lake)) == ((1, 0), (1, 0))
    assert lake.sql("SELECT host, value FROM samples ORDER BY 1") == [("a", 5), ("b", 5)]


def test_an_export_that_was_relabelled_there_is_still_the_same(benchlake, lake, lake_at):
    read(benchlake, lake, "net,5", "--host", "mine")
    sent = exported(lake, lake_at("sent"))
    edit.relabel_runs(sent.folder, sent.ids("net"), {"host": "theirs"})
    read(benchlake, sent, "net,5 net,6")
    assert gather(lake, sent) == (0, 1)
    assert lake.sql("SELECT host, value FROM samples ORDER BY 2") == [("mine", 5), ("mine", 6)]


@pytest.mark.parametrize("removed", ["true", "model = 'x'"])
def test_what_was_removed_stays_out_and_what_was_added_since_comes(benchlake, lake, board, lake_at, removed):
    read(benchlake, board, "y,1 x,1")
    older = exported(board, lake_at("older"))
    read(benchlake, board, "y,1 x,1 x,2", ending="")
    gather(lake, board)
    benchlake("lake", "remove", "--where", removed, "--yes")
    assert gather(lake, board, older) == (0, 0)
    read(benchlake, board, "y,1 x,1 x,25 x,1 x,7")
    gather(lake, board, older)
    assert [run for run in lake.values() if run[0] == "x"] == [("x", [1, 7])]


def test_a_line_that_was_cut_short_is_mended_in_both_lakes(benchlake, lake, board):
    read(benchlake, board, "net,7 net,1", ending="")
    gather(lake, board)
    read(benchlake, board, "net,7 net,15")
    gather(board, lake)
    gather(lake, board)
    assert lake.values() == board.values() == [("net", [7, 15])]


def test_a_correction_travels_and_the_wrong_value_does_not(benchlake, lake, board):
    read(benchlake, board, "x,1000 x,2 y,3")
    gather(lake, board)
    read(benchlake, board, "x,1 x,2 y,3", "--replace")
    assert gather(board, lake) == (0, 0)
    gather(lake, board)
    assert lake.values() == board.values() == [("x", [1, 2]), ("y", [3])]


def test_a_capture_gains_rounds_and_keeps_its_id_and_relabels(lake, board):
    lake.put(own=[9.0])
    board.put("bench:cell", net=[1.0], done=[5.0])
    gather(lake, board)
    [run_id] = lake.ids("net")
    edit.relabel_runs(lake.folder, [run_id], {"host": "pi", "params.fan": True})
    board.put("bench:cell", extends=1, net=[2.0])
    assert gather(lake, board) == (0, 1)
    rows = lake.sql("SELECT run_id, host, params, value FROM samples WHERE model = 'net' ORDER BY value")
    assert rows == [(run_id, "pi", '{"fan":true}', 1.0), (run_id, "pi", '{"fan":true}', 2.0)]


def test_old_and_new_states_by_way_of_other_lakes_in_any_order(board, lake_at):
    old, new = lake_at("old"), lake_at("new")
    board.put("bench:cell", net=[1.0])
    gather(old, board)
    board.put("bench:cell", extends=1, net=[2.0])
    gather(new, board)
    for number, order in enumerate(permutations([old, new, board])):
        lake = lake_at(f"central{number}")
        for other in order:
            merge(lake.folder, other.folder)
        assert lake.values() == [("net", [1.0, 2.0])]
    assert gather(board, old, new, board) == (0, 0)


def test_copies_of_one_lake_that_went_on_differently_keep_what_they_share_once(lake, board):
    board.put("bench:cell", net=[1.0])
    shutil.copytree(board.folder, lake.folder)
    lake.put("bench:cell", extends=1, net=[2.0])
    board.put("bench:cell", extends=1, net=[3.0])
    assert (gather(lake, board), gather(board, lake), gather(lake, board)) == ((1, 0), (1, 0), (0, 0))
    assert lake.values() == [("net", [1.0, 2.0]), ("net", [3.0])]
    assert board.values() == [("net", [1.0, 3.0]), ("net", [2.0])]


@pytest.mark.parametrize("values", [[2.0], [2.0, 3.0, 4.0]])
def test_results_that_a_board_has_overwritten_stay_here(lake, board, values):
    board.put(net=[1.0])
    gather(lake, board)
    board.put(replaces=1, net=values)
    assert merge(lake.folder, board.folder).namesakes == ["/logs/a.csv"]
    gather(lake, board)
    assert lake.values() == [("net", [1.0]), ("net", values)]


def test_new_labels_on_the_board_replace_the_old(benchlake, lake, board):
    log = {"a.csv": "model,latency_s\nnet,0.5\n"}
    for host in ("a", "b", "a"):
        benchlake.ingest(log, "--host", host, "--replace", "--lake", board.folder)
        gather(lake, board)
        assert lake.sql("SELECT host, value FROM samples") == [(host, 0.5)]


def test_a_run_that_a_later_reading_no_longer_gives_goes(benchlake, lake, board, lake_at):
    log = {"a.csv": "model,t\nnet,5\n"}
    benchlake.ingest(log, "--value", "t=latency_s:s", "--lake", board.folder)
    gather(lake, board)
    earlier = exported(board, lake_at("earlier"))
    benchlake.ingest(log, "--value", "t=latency_s:ms", "--column", "model=ignore", "--lake", board.folder)
    gather(lake, board, earlier)
    gather(board, earlier)
    assert lake.values() == board.values() == [(None, [0.005])]


def test_removing_holds_only_in_the_lake_where_it_was_done(lake, board):
    board.put("bench:cell", a=[1.0], b=[2.0], c=[3.0])
    gather(lake, board)
    edit.remove(lake.folder, lake.ids("a"))
    edit.remove(board.folder, board.ids("b"))
    board.put("bench:cell", extends=1, c=[4.0])
    assert merge(lake.folder, board.folder).removed_here == 1
    assert gather(lake, board) == (0, 0)
    assert lake.values() == [("b", [2.0]), ("c", [3.0, 4.0])]


def test_an_export_merged_back_adds_nothing(lake, lake_at):
    lake.put("/home/ann/a.csv", a=[1.0], **{"/home/ann/b.onnx": [2.0]})
    queries.save(lake.folder, "mine", "FROM runs WHERE path LIKE '/home/ann/%'")
    assert gather(lake, exported(lake, lake_at("all")), exported(lake, lake_at("part"), lake.ids("a"))) == (0, 0)
    assert lake.sql("SELECT path FROM sources") == [("/home/ann/a.csv",)]
    assert list(queries.saved(lake.folder)) == ["mine"]


def test_partial_exports_add_up(lake, board, lake_at):
    board.put("bench:cell", a=[1.0], b=[2.0])
    gather(lake, exported(board, lake_at("b"), board.ids("b")))
    board.put("bench:cell", extends=1, a=[3.0], b=[4.0])
    gather(lake, exported(board, lake_at("a"), board.ids("a")))
    assert lake.values() == [("a", [1.0, 3.0]), ("b", [2.0])]
    assert gather(lake, board) == (0, 1)
    assert lake.values() == board.values() and lake.sql("SELECT count(*) FROM sources") == [(1,)]


def test_queries_with_one_name_are_both_kept(lake, board):
    for own, sql in ((lake, "FROM runs"), (board, "FROM samples")):
        own.put(a=[1.0])
        queries.save(own.folder, "best", sql)
    gather(lake, board)
    assert queries.saved(lake.folder) == {"best": "FROM runs", "best-2": "FROM samples"}


def test_a_bad_lake_does_not_stop_the_others_and_leaves_nothing(benchlake, lake, board, lake_at):
    broken = lake_at("broken")
    broken.put(b=[2.0])
    broken.file("samples").write_bytes(b"PAR1")
    board.put(a=[1.0])
    before = board.bytes()
    result = benchlake("lake", "merge", broken.folder, lake_at("nowhere").folder, board.folder)
    assert result.status == 1 and "is damaged" in result.said and "no lake at" in result.said
    assert "1 run added" in result.said and board.bytes() == before
    assert lake.sql("SELECT model FROM runs") == [("a",)] and lake.strays() == set()


def test_a_boards_log_that_is_also_copied_here_counts_once(benchlake, lake, board):
    read(benchlake, board, "a,1")
    gather(lake, board)
    read(benchlake, lake, "a,1 a,2", name="synced/r.csv")
    read(benchlake, board, "a,1 a,2")
    gather(lake, board)
    gather(board, lake)
    assert lake.sql("SELECT count(*) FROM samples") == board.sql("SELECT count(*) FROM samples") == [(2,)]


def test_a_value_that_two_lakes_read_under_other_labels_keeps_its_own(benchlake, lake, board):
    read(benchlake, lake, "a,1", "--param", "night=1")
    gather(board, lake)
    read(benchlake, board, "a,1 a,2")
    read(benchlake, lake, "a,1 a,2 a,3", "--param", "night=2")
    gather(board, lake)
    read(benchlake, board, "a,1 a,2 a,3 a,4", "--param", "night=1")
    gather(lake, board)
    assert lake.sql("SELECT (params->>'night')::INT FROM samples ORDER BY value") == [(1,), (2,), (2,), (1,)]
