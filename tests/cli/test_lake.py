"""`benchlake lake`. Merging and checking have their own tests, in tests/lake."""

import io
import json

import polars as pl
import pytest

from benchlake.lake.change import change
from benchlake.lake.records import Run, Samples, Source, Summary
from benchlake.lake.rows import Rows
from benchlake.lake.store import Entry, store
from benchlake.lake.upkeep import queries

LOG = {"a.csv": "model,batch_size,latency_s\nnet,16,1\nnet,16,2\nnet,128,3\n"}
SIZES = "SELECT (params->>'batch_size')::INT, value FROM samples ORDER BY value"


@pytest.fixture
def typing(monkeypatch):
    return lambda text: monkeypatch.setattr("sys.stdin", io.StringIO(text))


def test_status(benchlake):
    samples, summaries = [Samples("latency_s", [1.0, 2.0])], [Summary("latency_s", "mean", 1.0)]
    benchlake.store(Run(host="pi", samples=samples), Run(host="pi", error="no"), experiment="a")
    benchlake.store(Run(summaries=summaries, params={"threads": 4}), experiment="b")
    empty = {"sources": 1, "runs": 1, "failed": 0, "samples": 0, "summaries": 0, "trials": 0, "telemetry": 0}
    a = {"experiment": "a", "host": "pi", **empty, "runs": 2, "failed": 1, "samples": 2}
    b = {"experiment": "b", "host": None, **empty, "summaries": 1}
    assert benchlake.rows("lake", "status") == [a, b]
    assert benchlake.rows("lake", "status", "--where", "threads > 1") == [b]
    assert f"Lake: {benchlake.lake} 2 sources and 3 runs" in benchlake("lake", "status").said


@pytest.mark.parametrize("words", ["status", "compact", "check", "remove --where true --yes", "export out"])
def test_no_lake_is_started_by_mistake(benchlake, words):
    result = benchlake("lake", *words.split())
    assert result.status == 1 and "There is no lake" in result.said and not benchlake.lake.exists()


def test_relabel_sets_columns_and_typed_parameters_and_unsets(benchlake):
    benchlake.ingest(LOG)
    changes = ["Device=gpu", "model=007", "note=o'brien's = <b>", "threads=4", "params.host=x", "batch_size="]
    result = benchlake("lake", "relabel", "--where", "batch_size > 20", *(f"--set={c}" for c in changes), "--yes")
    assert result.status == 0 and "Relabelled 1 run." in result.said
    assert benchlake.sql("SELECT device, model, note, params FROM samples WHERE value > 1 ORDER BY value") == [
        (None, "net", None, {"batch_size": 16}),
        ("GPU", "007", "o'brien's = <b>", {"host": "x", "threads": 4}),
    ]


def test_a_relabel_outlasts_growth_but_not_a_new_label(benchlake):
    benchlake.ingest(LOG)
    benchlake("lake", "relabel", "--where", "true", "--set", "host=pi", "--set", "experiment=mine", "--yes")
    grown = {"a.csv": LOG["a.csv"] + "net,128,4\n"}
    benchlake.ingest(grown)
    assert benchlake.sql("SELECT host, experiment, count(*) FROM samples GROUP BY ALL") == [("pi", "mine", 4)]
    benchlake.ingest(grown, "--host", "jetson", "--replace")
    assert benchlake.sql("SELECT DISTINCT host, experiment FROM runs") == [("jetson", "mine")]


@pytest.mark.parametrize("change", ["run_id=1", "path=x", "status=ok", "env.cpu=x", "experiment=", "host", "params.=1"])
def test_what_cannot_be_relabelled(benchlake, change):
    assert benchlake("lake", "relabel", "--where", "true", "--set", change, "--yes").status == 2


@pytest.mark.parametrize("command", [["remove"], ["relabel", "--set", "batch_size=1"]], ids=["remove", "relabel"])
def test_they_show_what_they_will_touch_and_ask(benchlake, typing, command):
    benchlake.ingest(LOG, "--experiment", "sweep")
    for answer in ("n\n", "\n", ""):
        typing(answer)
        result = benchlake("lake", *command, "--where", "batch_size = 128")
        assert result.status == 1 and "sweep" in result.out and "1 run" in result.err and "--yes" in result.err
    assert benchlake.sql(SIZES) == [(16, 1), (16, 2), (128, 3)]
    typing("y\n")
    assert benchlake("lake", *command, "--where", "batch_size = 128").status == 0
    assert (128, 3) not in benchlake.sql(SIZES)


@pytest.mark.parametrize(
    ("words", "status"),
    [([], 2), (["--where", " "], 2), (["--where", "false"], 1), (["--where", "batch = 1"], 1), (["--source", "9"], 1)],
)
def test_remove_needs_to_be_told_what(benchlake, words, status):
    benchlake.ingest(LOG)
    assert benchlake("lake", "remove", *words, "--yes").status == status
    assert len(benchlake.sql(SIZES)) == 3


def test_a_partly_removed_file_stays_so_until_it_is_replaced(benchlake):
    benchlake.ingest(LOG)
    benchlake("lake", "remove", "--where", "batch_size = 16", "--yes")
    benchlake.ingest(LOG)
    assert benchlake.sql(SIZES) == [(128, 3)]
    grown = {"a.csv": LOG["a.csv"] + "net,128,4\n"}
    benchlake.ingest(grown)
    assert benchlake.sql(SIZES) == [(128, 3), (128, 4)]
    benchlake.ingest(grown, "--replace")
    assert benchlake.sql(SIZES) == [(16, 1), (16, 2), (128, 3), (128, 4)]


def test_a_source_goes_with_its_last_run_and_stays_out_until_it_is_replaced(benchlake):
    benchlake.ingest(LOG)
    for size in (16, 128):
        benchlake("lake", "remove", "--where", f"batch_size = {size}", "--yes")
    assert benchlake.sql("FROM sources") == benchlake.sql("FROM stored.samples") == []
    assert benchlake.rows("lake", "status") == []
    benchlake.ingest(LOG)
    assert benchlake.sql(SIZES) == []
    benchlake.ingest(LOG, "--replace")
    assert len(benchlake.sql(SIZES)) == 3


def test_a_source_with_no_runs_is_removed_by_its_id(benchlake):
    benchlake.store(experiment="empty")
    benchlake.store(Run(), experiment="other")
    assert "Removed 1 source." in benchlake("lake", "remove", "--source", "1", "--yes").said
    assert benchlake.sql("SELECT path FROM sources") == [("/logs/other",)]


def test_compact(benchlake):
    for value in (3.0, 1.0, 2.0):
        benchlake.store(Run(samples=[Samples("latency_s", [value])]))
    assert "12 files became 4" in benchlake("lake", "compact").said
    assert benchlake.sql("SELECT value FROM stored.samples") == [(3,), (1,), (2,)]
    assert "is compact" in benchlake("lake", "compact").said


def test_export_has_only_what_was_chosen(benchlake, tmp_path):
    benchlake.ingest(LOG)
    benchlake.store(experiment="secret")
    queries.save(benchlake.lake, "sizes", SIZES)
    out = tmp_path / "out"
    assert "Exported 1 run" in benchlake("lake", "export", out, "--where", "batch_size = 128").said
    assert not (out / "lake.duckdb").exists()
    assert [tuple(row.values()) for row in benchlake.rows("sql", "--saved", "sizes", "--lake", out)] == [(128, 3)]
    counts = "SELECT (SELECT count(*) FROM sources) AS a, (SELECT count(*) FROM stored.samples) AS b"
    assert benchlake.rows("sql", counts, "--lake", out) == [{"a": 1, "b": 1}]
    again = benchlake("lake", "export", out)
    assert again.status == 1 and "is a lake already" in again.said


def test_export_names_no_home_folder_anywhere(benchlake, tmp_path):
    home = "/home/zelda/x"
    trials = pl.DataFrame({"error": [f"no {home}"], "config": json.dumps({"lib": home}), "target": home})
    texts = {"model": home, "note": home, "error": f"Traceback\n{home}", "key": home}
    run = Run(**texts, params={"file": home}, env={"argv": ["C:\\Users\\zelda\\x", f"a\n{home}"]}, trials=trials)
    with change(benchlake.lake) as lake:
        store(lake, [Entry(Source(home, "test", home, details={"companions": {home: None}}), Rows([run]))])
    benchlake("lake", "relabel", "--where", "true", "--set", f"data={home}", "--yes")
    queries.save(benchlake.lake, "mine", f"FROM runs WHERE path = '{home}'")
    benchlake("lake", "export", tmp_path / "out")

    files = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert len(files) >= 6
    for path in files:
        text = str(pl.read_parquet(path).rows()) if path.suffix == ".parquet" else path.read_text()
        assert "zelda" not in text and str(tmp_path) not in text
    [row] = benchlake.rows("sql", "SELECT path, params, env, config FROM trials", "--lake", tmp_path / "out")
    assert row == {
        "path": "~/x",
        "params": {"data": "~/x", "file": "~/x"},
        "env": {"argv": ["~\\x", "a\n~/x"]},
        "config": {"lib": "~/x"},
    }


def test_export_leaves_a_folder_of_other_things_alone(benchlake):
    benchlake.ingest(LOG)
    result = benchlake("lake", "export", benchlake.folder / "input")
    assert result.status == 1 and "Name a new or empty folder." in result.said
    assert [path.name for path in (benchlake.folder / "input").iterdir()] == ["a.csv"]
