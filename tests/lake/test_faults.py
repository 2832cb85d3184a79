"""Whatever happens to a writer, the lake is in its old state or its new one."""

import json
import os
import random
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from benchlake.errors import LakeError
from benchlake.lake import change as changing
from benchlake.lake.manifest import require
from benchlake.lake.snapshot import open_lake
from benchlake.lake.stored import sweeping
from benchlake.lake.upkeep import check, edit, undo

ROOT = Path(__file__).parents[2]
PROGRAMS = Path(__file__).with_name("programs")
ENV = {**os.environ, "PYTHONPATH": str(ROOT)}
TABLE = "model,latency_s\nnet,0.5\n"

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and resource limits")


def killed_copies(lake, action):
    """Copies of the lake, in each of which the action was killed a step later."""
    copies = lake.folder.with_name("copies")
    subprocess.run([sys.executable, PROGRAMS / "killed_commit.py", lake.folder, copies, action], env=ENV, check=True)
    return sorted(copies.iterdir())


@posix_only
@pytest.mark.slow
@pytest.mark.parametrize("first_commit", [True, False])
def test_kill_at_every_step_of_a_commit(lake, lake_at, first_commit):
    lake.folder.mkdir()
    old, new = [], [("new", [7.0, 8.0])]
    if not first_commit:
        lake.put(replaced=[1.0])
        lake.put("/logs/b.csv", kept=[2.0])
        old, new = [("kept", [2.0]), ("replaced", [1.0])], [("kept", [2.0]), *new]
    states = []
    for copy in map(lake_at, killed_copies(lake, "replace")):
        copy.put("/logs/later.csv", zlater=[9.0])  # the next writer gets the lock, and tidies up
        *state, later = copy.values()
        assert later == ("zlater", [9.0])
        assert {require(copy.folder).rows(table) for table in ("sources", "runs", "contents")} == {len(state) + 1}
        assert copy.strays() == set()
        states.append(state)
    assert states.count(old) > 10 and states.count(new) > 2
    assert states == [old] * states.count(old) + [new] * states.count(new)


@posix_only
@pytest.mark.slow
@pytest.mark.parametrize("action", ["undo", "purge"])
def test_kill_at_every_step_of_an_undo_or_a_purge(lake, lake_at, action, no_catalog):
    """Either it has happened, or the change can still be undone."""
    capture = lake.put("bench:cell", kept=[1.0], removed=[2.0])
    edit.remove(lake.folder, lake.ids("removed"))
    lake.put("bench:cell", extends=capture, kept=[3.0])
    done = []
    for copy in map(lake_at, killed_copies(lake, action)):
        report = check.check(copy.folder)
        assert (report.faults, sum(found.runs for found in report.unknown)) == ([], 0)
        done.append(not undo.log(copy.folder))
        if not done[-1]:
            undo.undo(copy.folder)
        expected = [1, 3] if done[-1] and action == "purge" else [1, 2, 3]
        assert sorted(changing.read_table(copy.folder, require(copy.folder), "samples")["value"]) == expected
    assert done == sorted(done) and done.count(False) > 5 and done.count(True) > 2


@pytest.mark.slow
def test_four_writers_beside_a_reader(lake):
    program = [sys.executable, PROGRAMS / "writer.py", lake.folder]
    writers = [subprocess.Popen([*program, name, "3"], env=ENV) for name in "abcd"]
    versions = set()
    while any(writer.poll() is None for writer in writers):
        if (lake.folder / "manifest.json").exists():
            snapshot = open_lake(lake.folder)
            versions.add(snapshot.manifest.version)
            counts = snapshot.frame(
                """SELECT (SELECT count(*) FROM sources), count(*), (SELECT count(*) FROM stored.samples),
                          coalesce(sum((params->>'size')::INT), 0) FROM runs"""
            )
            sources, runs, samples, promised = counts.row(0)
            assert (sources, samples) == (runs, promised)
    assert [writer.returncode for writer in writers] == [0] * 4
    assert len(versions) > 2
    assert lake.values() == [(name, [1.0] * 3) for name in "abcd" for _ in range(3)]
    assert lake.manifest["version"] == 24 and lake.strays() == set()


def test_a_writer_gives_up_on_a_lock_that_is_never_freed(lake, monkeypatch):
    monkeypatch.setattr(changing, "LOCK_WAIT_S", 0)
    lake.put(a=[1.0])
    with changing.locked(lake.folder):
        assert lake.values() == [("a", [1.0])]
        with pytest.raises(LakeError, match="Another benchlake"):
            lake.put(b=[2.0])


def test_an_error_inside_a_change_leaves_nothing(lake):
    lake.put(a=[1.0])
    before = lake.bytes()
    with pytest.raises(KeyboardInterrupt), changing.change(lake.folder) as change:
        change.merge_files("samples", change.manifest.tables["samples"])
        raise KeyboardInterrupt
    assert lake.bytes() == before


def test_a_users_own_file_in_the_lake_is_not_swept_away(lake):
    lake.put(a=[1.0])
    (lake.folder / "data/my-notes.parquet").write_text("mine")
    lake.put("/logs/b.csv", b=[2.0])
    assert lake.strays() == {"data/my-notes.parquet"}


@contextmanager
def files_limited_to(size):
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@posix_only
@pytest.mark.parametrize("size", [0, 3_000, 10_000, 30_000], ids=["at once", "parquet", "catalog start", "catalog end"])
def test_a_write_that_fails_commits_nothing(lake, size):
    lake.put(a=[1.0])
    before = lake.bytes()
    with pytest.raises(LakeError, match=r"(?s)Nothing was changed.*Free some disk space"), files_limited_to(size):
        lake.put(replaces=1, b=[2.0])
    assert lake.bytes() == before
    lake.put(replaces=1, b=[2.0])
    assert lake.values() == [("b", [2.0])]


def in_own_mounts(script, folder):
    """Run a shell script that may mount over `folder`, which only it will see. Root ignores a file's permissions."""
    private = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*private, "mount", "-t", "tmpfs", "x", folder]).returncode:
        pytest.skip("needs a private mount namespace")
    functions = f'benchlake() {{ "{sys.executable}" -m benchlake "$@" --lake "$LAKE"; echo "status $?"; }}\n'
    env = {**os.environ, "LAKE": str(folder)}
    return subprocess.run([*private, "sh", "-c", functions + script], env=env, capture_output=True, text=True)


@pytest.mark.slow
def test_a_full_disk(benchlake):
    noise = random.Random(1)
    small = benchlake.write("small.csv", TABLE)
    large = benchlake.write("large.csv", TABLE + "".join(f"net,{noise.random()}\n" for _ in range(60_000)))
    benchlake.lake.mkdir()
    done = in_own_mounts(
        f"""mount -t tmpfs -o size=300k x "$LAKE"
            benchlake ingest "{small}" | tail -1; benchlake ingest "{large}" | tail -1
            benchlake sql "SELECT count(*) AS n FROM samples" --format json; ls "$LAKE/data" | wc -l""",
        benchlake.lake,
    )
    assert done.stdout.splitlines() == ["status 0", "status 1", "[", '{"n": 1}', "]", "status 0", "4"]
    assert "No space left on device. Nothing was changed. Free some disk space" in done.stderr


@pytest.mark.slow
def test_a_read_only_lake_is_readable(benchlake, lake):
    lake.put(a=[1.0])
    (lake.folder / "lake.duckdb").unlink()
    before = lake.bytes()
    done = in_own_mounts(
        f"""mount --bind "$LAKE" "$LAKE"; mount -o remount,bind,ro "$LAKE"
            benchlake sql "SELECT value FROM samples" --format json; benchlake lake check
            benchlake ingest "{benchlake.write("new.csv", TABLE)}" """,
        lake.folder,
    )
    assert done.stdout.splitlines() == ["[", '{"value": 1.0}', "]", "status 0", "status 0", "status 1"]
    assert "Read-only file system. Nothing was changed" in done.stderr and "make the folder writable" in done.stderr
    assert lake.bytes() == before


COMMANDS = [["sql", "FROM runs"], ["lake", "status"], ["lake", "compact"], ["lake", "check"], ["ingest"]]


def refusals(benchlake):
    log = benchlake.write("new.csv", TABLE)
    results = [benchlake(*words, *([log] if words == ["ingest"] else [])) for words in COMMANDS]
    assert [result.status for result in results] == [1] * len(COMMANDS)
    return [result.said for result in results]


def test_a_newer_format_is_refused_and_left_untouched(benchlake, lake):
    lake.put(a=[1.0])
    (lake.folder / "manifest.json").write_text(json.dumps({"format_version": 99, "tables": "another shape"}))
    before = lake.bytes()
    assert all("format 99" in said and "Upgrade benchlake" in said for said in refusals(benchlake))
    assert lake.bytes() == before


@pytest.mark.parametrize("name", ["thesis.tex", "data/survey.parquet", "data/notes.txt"])
def test_a_folder_of_other_things_is_refused_and_left_untouched(benchlake, lake, name):
    (lake.folder / name).parent.mkdir(parents=True)
    (lake.folder / name).write_text("mine")
    assert all("is not a lake" in said for said in refusals(benchlake))
    assert lake.bytes() == {lake.folder / name: b"mine"}


def test_a_reader_keeps_its_snapshot_until_the_files_expire(lake, monkeypatch):
    lake.put(a=[1.0])
    reader = open_lake(lake.folder)
    lake.put(replaces=1, b=[2.0])
    assert reader.frame("SELECT model, value FROM samples").rows() == [("a", 1.0)]

    monkeypatch.setattr(sweeping, "RETIRED_FOR_S", 0)
    edit.compact(lake.folder)
    assert len(os.listdir(lake.folder / "data")) == len(lake.manifest["files"])
    with pytest.raises(LakeError, match="has changed since it was opened"):
        reader.frame("SELECT model, t_s FROM samples")
    assert lake.values() == [("b", [2.0])]
