"""What `ingest` does with a file that the lake has met before, in this place or another."""

import re

import pytest

from benchlake.ingest import formats, pipeline
from benchlake.ingest.options import Options
from benchlake.ingest.outcome import Fate
from benchlake.ingest.reader import Reader, Rival
from benchlake.lake import manifest
from benchlake.lake.records import Run, Samples

ONE, GROWN, OTHER = "time_s\n1\n", "time_s\n1\n2\n", "time_s\n9\n"
PAIR = "first,avgTail\n2,1\n"


def values(benchlake):
    return [value for (value,) in benchlake.sql("SELECT value FROM samples ORDER BY 1")]


def count(result, fate):
    return int(re.search(rf"{fate} +(\d+)", result.out)[1])


def test_the_same_bytes_change_nothing(benchlake):
    benchlake.ingest({"t.csv": ONE}, "--host", "pi")
    before = manifest.read(benchlake.lake)
    for options in ([], ["--host", "pi"], ["--keep"], ["--as", "table"]):
        assert count(benchlake.ingest({"t.csv": ONE}, *options), "unchanged") == 1
    assert manifest.read(benchlake.lake) == before


def test_new_labels_fill_what_is_unset_and_replace_overrules_the_old(benchlake):
    labelled = "SELECT experiment, host, model, params, value FROM samples"
    benchlake.ingest({"t.csv": ONE}, "--host", "pi", "--param", "a=1")
    benchlake.ingest({"t.csv": ONE}, "--model", "m", "--param", "b=1", "--experiment", "e")
    assert benchlake.sql(labelled) == [("e", "pi", "m", {"a": 1, "b": 1}, 1)]
    benchlake.ingest({"t.csv": ONE}, "--param", "b=2", "--replace")
    assert benchlake.sql(labelled) == [("e", "pi", "m", {"a": 1, "b": 2}, 1)]


def test_a_grown_file_keeps_its_labels_and_options(benchlake):
    benchlake.ingest({"t.csv": "t\n1"}, "--host", "pi", "--value", "t=latency_s")
    benchlake.ingest({"t.csv": "t\n15\n2\n"})
    assert benchlake.sql("SELECT host, value FROM samples ORDER BY 2") == [("pi", 2), ("pi", 15)]


def test_other_bytes_with_other_labels_keep_both(benchlake):
    benchlake.ingest({"t.csv": ONE}, "--param", "commit=a")
    benchlake.ingest({"t.csv": OTHER}, "--param", "commit=b")
    benchlake.ingest({"t.csv": OTHER + "10\n"}, "--param", "commit=b")
    assert benchlake.sql("SELECT params->>'commit', value FROM samples ORDER BY 2") == [("a", 1), ("b", 9), ("b", 10)]


@pytest.mark.parametrize(("option", "kept"), [("--replace", [9]), ("--keep", [1, 9])])
def test_other_bytes_alone_need_a_decision(benchlake, option, kept):
    benchlake.ingest({"t.csv": ONE})
    said = benchlake.ingest({"t.csv": OTHER}, status=1).said
    assert ("--replace" in said, "--keep" in said, values(benchlake)) == (True, True, [1])
    benchlake.ingest({"t.csv": OTHER}, option)
    assert count(benchlake.ingest({"t.csv": OTHER}), "unchanged") == 1
    assert values(benchlake) == kept


def test_replace_reads_an_unchanged_file_again(benchlake):
    benchlake.ingest({"t.csv": ONE})
    assert count(benchlake.ingest({"t.csv": ONE}, "--replace"), "read as table") == 1
    assert values(benchlake) == [1]


def test_a_replacement_that_fails_leaves_the_old_rows(benchlake):
    benchlake.ingest({"t.csv": ONE})
    benchlake.ingest({"t.csv": "time_s\n"}, "--replace", status=1)
    assert values(benchlake) == [1]


def test_new_table_options_read_a_file_again_and_replace_forgets_the_old(benchlake):
    text = {"t.csv": "n,k,time_s\n5,7,1\n"}
    benchlake.ingest(text, "--column", "n=ignore", "--column", "k=ignore")
    benchlake.ingest(text, "--value", "N=count")
    assert benchlake.sql("SELECT params, value FROM samples ORDER BY 2") == [({}, 1), ({}, 5)]
    benchlake.ingest(text, "--replace", "--column", "k=threads")
    assert benchlake.sql("SELECT params, value FROM samples") == [({"n": 5, "threads": 7}, 1)]


def test_an_encoding_for_a_folder_leaves_alone_what_was_read_without_it(benchlake):
    folder = benchlake.write("a.csv", "model,time_s\né,1\n").parent
    benchlake.write("b.csv", "model,time_s\nモデル・大,2\n".encode("shift-jis"))
    assert "--encoding" in benchlake("ingest", folder).err
    benchlake.write("a.csv", "model,time_s\né,1\né,3\n")
    benchlake("ingest", folder, "--encoding", "shift-jis")
    assert benchlake.sql("SELECT model FROM runs ORDER BY 1") == [("é",), ("モデル・大",)]


def test_a_copy_is_a_duplicate_even_of_what_was_removed(benchlake):
    assert count(benchlake.ingest({"a.csv": ONE, "b.csv": ONE}), "duplicate") == 1
    assert re.search(r"b\.csv: it is a copy of \S+a\.csv", benchlake.ingest({"b.csv": ONE}).said)
    assert benchlake("lake", "remove", "--where", "path LIKE '%a.csv'", "--yes").status == 0
    assert "removed" in benchlake.ingest({"b.csv": ONE}).said and values(benchlake) == []
    benchlake.ingest({"b.csv": ONE}, "--replace")
    assert benchlake.sql("SELECT parse_filename(path) FROM samples") == [("b.csv",)]


def test_a_copy_with_other_labels_is_read(benchlake):
    benchlake.ingest({"a.csv": ONE})
    benchlake.ingest({"b.csv": ONE}, "--host", "pi")
    assert values(benchlake) == [1, 1]


@pytest.mark.parametrize("backup", ["a.csv", "z.csv"])
def test_the_backup_of_a_corrected_file_stays_out(benchlake, backup):
    benchlake.ingest({"m.csv": ONE})
    benchlake.write(backup, ONE)
    for options in (["--replace"], [], ["--replace"]):
        assert benchlake("ingest", benchlake.write("m.csv", OTHER).parent, *options).status == 0
        assert values(benchlake) == [9]


def test_a_file_of_another_machine_is_another_source(benchlake, monkeypatch):
    benchlake.ingest({"t.csv": ONE})
    monkeypatch.setattr("benchlake.ingest.sources.finding.MACHINE", "elsewhere")
    benchlake.ingest({"t.csv": OTHER})
    assert values(benchlake) == [1, 9]


@pytest.mark.parametrize(
    ("given", "options", "experiment", "model"),
    [
        ("results", [], "results/2031", "net"),
        ("results/2031/net", [], "net", "net"),
        ("results/2031/net/x.csv", [], "x.csv", "net"),
        ("results", ["--model", "mine"], "results/2031", "net"),
        ("results/2031/net", ["--model", "mine"], "net", "mine"),
        ("results/2031/net/x.csv", ["--model", "mine", "--experiment", "e"], "e", "mine"),
    ],
)
def test_the_default_experiment_and_a_folder_as_the_model(benchlake, given, options, experiment, model):
    benchlake.write("results/2031/net/x.csv", PAIR)
    benchlake("ingest", benchlake.folder / "input" / given, *options)
    benchlake("ingest", benchlake.write("results/2031/net/x.csv", PAIR + "3,1\n").parents[3])
    assert benchlake.sql("SELECT experiment, model, count FROM results LIMIT 1") == [(experiment, model, 2)]


def test_the_working_folder_is_known_by_its_name_and_its_lake_is_passed_over(benchlake, monkeypatch):
    monkeypatch.chdir(benchlake.write("deep/t.csv", ONE).parents[2])
    benchlake("ingest", ".")
    assert "it is a lake" in benchlake("ingest", ".", "input/deep/t.csv").said
    assert benchlake.sql("SELECT experiment FROM runs") == [(f"{benchlake.folder.name}/input/deep",)]


@pytest.fixture
def chain(monkeypatch):
    """Formats a, b and c, of which each gives way to the next, and `scaled`, which opens `factor` beside it."""

    def reader(name, rivals):
        def read(log):
            factor = log.beside("factor") if name == "scaled" else None
            yield Run(tool=name, samples=[Samples("x", [float(log.head) * float(factor.head if factor else 1)])])

        return Reader(name, "", lambda log: log.name.endswith(f".{name}"), read, lambda _: rivals)

    rivals = {"a": [Rival("b")], "b": [Rival("c", "best.c")], "c": [], "scaled": []}
    monkeypatch.setattr(formats, "readers", lambda: {name: reader(name, rivals[name]) for name in rivals})


@pytest.mark.parametrize(
    ("files", "read"),
    [
        ({"1.a": "1", "2.b": "1.2", "best.c": "1.23"}, [1.23]),
        ({"1.a": "1", "2.b": "2", "best.c": "3"}, [1, 2, 3]),
        ({"1.a": "1", "2.b": "1.2", "other.c": "1.23"}, [1.2, 1.23]),
        ({"1.a": "1", "2.b": "broken"}, [1]),
        ({"1.a": "1", "elsewhere/2.b": "1.2"}, [1, 1.2]),
        ({"1.a": "1", "2.b": "1.2", "copy/1.a": "1", "copy/2.b": "1.2"}, [1.2]),
    ],
)
def test_a_file_gives_way_to_one_of_its_folder_that_could_be_read(benchlake, chain, files, read):
    paths = [benchlake.write(name, content) for name, content in files.items()]
    for _ in range(2):
        benchlake("ingest", *paths)
        assert values(benchlake) == read


def test_a_file_is_read_again_when_its_companion_comes_or_changes(benchlake, chain):
    file = {"x.scaled": "2"}
    benchlake.ingest(file)
    for factor in (3, 5):
        path = benchlake.write("factor", str(factor))
        benchlake.ingest(file)
        assert values(benchlake) == [2 * factor]
    assert count(benchlake.ingest(file), "unchanged") == 1
    path.unlink()
    benchlake.ingest(file)
    assert values(benchlake) == [10]


def test_a_watcher_notices_a_companion(benchlake, chain):
    watcher = pipeline.Watcher(benchlake.lake, [benchlake.write("x.scaled", "2")], Options())
    watcher.look()
    benchlake.write("factor", "3")
    watcher.look()
    assert values(benchlake) == [6]


@pytest.mark.parametrize(
    ("name", "content", "fate", "kept"),
    [
        ("t.csv", ONE, Fate.UNCHANGED, [1]),
        ("copy.csv", ONE, Fate.DUPLICATE, [1]),
        ("other.csv", OTHER, Fate.READ, [1, 9]),
    ],
)
def test_an_ingest_that_another_overtakes_decides_again(benchlake, name, content, fate, kept):
    path = benchlake.write("t.csv", ONE)
    theirs = [benchlake.write(name, content)]

    def overtake(done, total):
        if theirs:
            pipeline.ingest(benchlake.lake, [theirs.pop()])

    [outcome] = pipeline.ingest(benchlake.lake, [path], progress=overtake)
    assert (outcome.fate, values(benchlake)) == (fate, kept)


def test_many_commits_in_one_ingest(benchlake, monkeypatch):
    monkeypatch.setattr("benchlake.ingest.sources.committing.COMMIT_WEIGHT", 15)
    benchlake.ingest({f"{n}.csv": f"time_s\n{n}\n" for n in range(5)})
    assert (manifest.read(benchlake.lake).version, values(benchlake)) == (3, [0, 1, 2, 3, 4])


@pytest.mark.parametrize(
    ("metric", "options", "count"), [("peak_mem_mb", [], 3), ("latency_ms", [], 1), ("latency_ms", ["--keep"], 3)]
)
def test_a_longer_file_of_another_build_is_whole_if_equal_figures_prove_nothing(benchlake, metric, options, count):
    rows = f"model,{metric}\na,97.51\nb,412.73\n"
    benchlake.ingest({"main.csv": rows}, "--param", "build=main")
    benchlake.ingest({"pr.csv": rows + "c,330.12\n"}, "--param", "build=pr", *options)
    assert benchlake.sql("SELECT count(*) FROM samples WHERE params->>'build' = 'pr'") == [(count,)]
