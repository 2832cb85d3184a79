"""What `ingest` says of the tables that it read."""

import shlex

from benchlake import Lake

TABLE = "Network,Batch,Run,Latency (ms)\nm,1,0,4.25\nm,1,1,4.5\n"


def test_a_dry_run_shows_a_line_a_column_and_stores_nothing(benchlake):
    lines = benchlake.ingest({"t.csv": TABLE}, "--dry-run").err.splitlines()
    shown = [line.split()[:4] for line in lines if "→" in line]
    assert [words[0] for words in shown] == ["Network", "Batch", "Run", "Latency"]
    assert (shown[1][2:], benchlake.lake.exists()) == (["parameter", "batch_size"], False)


def test_the_command_to_try_next_works(benchlake):
    last = benchlake.ingest({"t.csv": TABLE}).err.splitlines()[-1]
    assert [row["mean"] for row in benchlake.rows(*shlex.split(last)[2:])] == [0.004375]


def test_a_file_that_is_named_is_given_the_benefit_of_the_doubt(benchlake):
    benchlake.ingest({"a.csv": "name,time\nx,4.25\n", "README.md": "| Model | FPS |\n|--|--|\n| m | 9 |\n"})
    assert benchlake.sql("SELECT metric FROM samples ORDER BY 1") == [("throughput_per_s",), ("time",)]


def test_the_library_s_dry_run_gives_the_columns_and_names_what_it_left(benchlake):
    folder = benchlake.write("t.csv", TABLE).parent
    benchlake.write("job.log", "inference took 4.25 ms\n")
    result = Lake(benchlake.lake).ingest(folder, dry_run=True)
    assert result.columns.select("becomes", "unit").rows()[2:] == [("round", None), ("latency_s", "ms")]
    assert "Latency (ms)" in repr(result) and not benchlake.lake.exists()
    assert [notice.subjects for notice in result.notices] == [(str(folder / "job.log"),)]
