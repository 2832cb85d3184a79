"""Merging again adds only what is new."""

import shutil
from itertools import permutations

import pytest

from benchlake.lake.manifest import require
from benchlake.lake.upkeep import edit, queries
from benchlake.lake.upkeep.export import export
from benchlake.lake.upkeep.merge import merge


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


def test_a_file_that_both_lakes_read_counts_once_even_as_it_grows(lake, board):
    lake.put("/here/a.csv", net=[1.0])
    board.put("/there/a.csv", net=[1.0])
    assert gather(lake, board) == (0, 0)
    board.put("/there/a.csv", replaces=1, net=[1.0, 2.0], other=[3.0])
    assert gather(lake, board) == (1, 1)
    assert lake.values() == [("net", [1.0, 2.0]), ("other", [3.0])]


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


def test_copies_of_one_lake_that_went_on_differently_are_both_kept(benchlake, lake, board):
    board.put("bench:cell", net=[1.0])
    shutil.copytree(board.folder, lake.folder)
    lake.put("bench:cell", extends=1, net=[2.0])
    board.put("bench:cell", extends=1, net=[3.0])
    assert "Both are kept" in benchlake("lake", "merge", board.folder).said
    assert gather(lake, board) == (0, 0)
    assert lake.values() == [("net", [1.0, 2.0]), ("net", [1.0, 3.0])]


def test_a_lake_that_holds_a_file_and_a_copy_of_its_start(lake, board):
    board.put(net=[1.0])
    gather(lake, board)
    board.put(replaces=1, net=[1.0, 2.0])
    board.put("/logs/copy.csv", net=[1.0])
    gather(lake, board)
    assert lake.values() == board.values() == [("net", [1.0]), ("net", [1.0, 2.0])]


@pytest.mark.parametrize("values", [[2.0], [2.0, 3.0, 4.0]])
def test_results_that_a_board_has_overwritten_stay_here(lake, board, values):
    board.put(net=[1.0])
    gather(lake, board)
    board.put(replaces=1, afresh=True, net=values)
    assert merge(lake.folder, board.folder).namesakes == ["/logs/a.csv"]
    gather(lake, board)
    assert lake.values() == [("net", [1.0]), ("net", values)]


def test_new_labels_on_the_board_replace_the_old(benchlake, lake, board):
    log = {"a.csv": "model,latency_s\nnet,0.5\n"}
    for host in ("a", "b", "a"):
        benchlake.ingest(log, "--host", host, "--lake", board.folder)
        gather(lake, board)
        assert lake.sql("SELECT host, value FROM samples") == [(host, 0.5)]


def test_a_run_that_a_later_reading_no_longer_gives_goes(lake, board, lake_at):
    board.put(old=[1.0])
    gather(lake, board)
    earlier = exported(board, lake_at("earlier"))
    board.put(replaces=1, renamed=[1.0])
    gather(lake, board, earlier)
    assert lake.values() == [("renamed", [1.0])]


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
