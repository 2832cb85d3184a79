"""A sweep resumes only the same work. Other work is measured anew, and kept apart from the old."""

import json
import os
import socket
import subprocess
import sys
from hashlib import sha256
from pathlib import Path

import pytest

from benchlake.bench import digests
from benchlake.lake.change import change
from benchlake.lake.records import Run, Samples, Source
from benchlake.lake.rows import Rows
from benchlake.lake.store import Entry, store

pytestmark = pytest.mark.slow


@pytest.fixture
def bench(benchlake, program):
    """Measures a command into the experiment `nightly`, and gives what was said."""

    def bench(*command, options=(), status=0):
        words = ("--experiment=nightly", "--rounds=1", "--as=none", r"--extract=x=took (\d+)", *options)
        result = benchlake("bench", "cmd", *words, "--", *command)
        assert result.status == status, result.said
        return result.said

    return bench


@pytest.fixture
def series(benchlake):
    """The runs that have values, each with the parameters that keep it apart."""
    query = "SELECT params->>'commit', params->'inputs_version', mean FROM results WHERE metric = 'x' ORDER BY run_id"
    return lambda: benchlake.sql(query)


def git(*words):
    command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.org", *words]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def commit(speed):
    """A commit whose program prints this. The command line does not name the file that changes."""
    Path("speed.txt").write_text(f"took {speed}")
    git("init", "-q")
    git("add", "speed.txt")
    git("commit", "-qm", "next")
    return git("rev-parse", "HEAD")


def test_a_new_commit_is_measured_anew_and_an_old_one_resumed(benchlake, program, bench, series):
    program("work", "cat speed.txt")
    first = commit(10)
    bench("work")
    second = commit(20)
    assert f"commit={second[:7]}" in bench("work")
    assert "reused 1 round" in bench("work")
    git("checkout", "-q", first)
    assert "1 round to measure; reused 1 round" in bench("work", options=["--rounds=2"])
    assert series() == [(None, None, 10), (second[:7], None, 20)]
    assert benchlake.sql("SELECT env->>'git_commit' FROM runs ORDER BY run_id") == [(first,), (second,)]
    assert len(benchlake.rows("stats", "--metric", "x")) == 2


def test_each_state_of_the_tracked_files_is_kept_apart_but_a_tracked_lake_is_none(benchlake, program, bench, series):
    program("work", "cat speed.txt")
    commit(1)
    bench("work")
    git("add", benchlake.lake)
    label = commit(10)[:7]
    for speed in (10, 20, 30, 20, 10):
        Path("speed.txt").write_text(f"took {speed}")
        bench("work")
    assert series()[1:] == [(label, None, 10), (label, 2, 20), (label, 3, 30)]


def test_a_users_own_commit_label_is_enough_and_a_failed_commit_stays_on_record(benchlake, program, bench, series):
    program("work", "grep took.[1-9] speed.txt")
    for speed, name in ((10, "a"), (20, "b")):
        commit(speed)
        bench("work", options=[f"--param=commit={name}"])
    broken = commit(0)
    bench("work", status=1)
    mended = commit(30)
    bench("work")
    assert series() == [("a", None, 10), ("b", None, 20), (mended[:7], None, 30)]
    assert benchlake.sql("SELECT env->>'git_commit' FROM runs WHERE status = 'failed'") == [(broken,)]


@pytest.mark.parametrize(
    ("command", "file", "options"),
    [
        (["cat", "my speed.txt"], "my speed.txt", []),
        (["sh", "-c", "cat <speed.txt|cat"], "speed.txt", ["--adb"]),
        (["sh", "-c", "cat ${0#*=}/*", "--model=net"], "net/weights", []),
        (["sh", "-c", "cat ${0#*=}/*", "--model=net"], "net/weights", ["--adb"]),
    ],
)
def test_a_changed_file_or_folder_among_the_arguments_is_measured_anew(bench, series, program, command, file, options):
    program("adb", '[ "$1" = get-serialno ] && exit 1; shift; sh -c "$*" 2>&1')
    Path(file).parent.mkdir(exist_ok=True)
    for speed in (10, 200):
        Path(file).write_text(f"took {speed}")
        bench(*command, options=options)
    assert "reused 1 round" in bench(*command, options=options)
    assert series() == [(None, None, 10), (None, 2, 200)]


def test_options_programs_packages_variables_and_the_machine_count_too(bench, series, program, sysfs, monkeypatch):
    program("work", "echo took 1")
    bench("work")
    assert "the command line (it was work) changed" in bench("work", "-v")
    program("work", "echo took 1 # mended")
    assert "the bytes of work changed" in bench("work", "-v")
    Path("lib/python3.11/site-packages/torch-3.0.dist-info").mkdir(parents=True)
    assert "work changed" in bench("work", "-v")
    monkeypatch.setenv("OMP_NUM_THREADS", "97")
    assert "OMP_NUM_THREADS" in bench("work", "-v")
    sysfs.write("devices/system/cpu/cpu0/cpufreq", scaling_governor="performance")
    assert "reused" in bench("work", "-v")  # it was not known before
    bench("work", "-v", options=["--rounds=2"])
    sysfs.write("devices/system/cpu/cpu0/cpufreq", scaling_governor="powersave")
    assert "governor (it was performance) changed" in bench("work", "-v")
    assert [version for _, version, _ in series()] == [None, 2, 3, 4, 5, 6]


def test_a_module_beside_a_script_and_a_variable_that_it_names_are_inputs(bench, series, monkeypatch):
    Path("b.py").write_text("import os, speed\nprint('took', speed.N * int(os.environ['TIMES']))")
    for speed, times, other in ((1, "1", "a"), (20, "1", "b"), (20, "3", "c"), (20, "3", "d")):
        Path("speed.py").write_text(f"N = {speed}")
        monkeypatch.setenv("TIMES", times)
        monkeypatch.setenv("UNNAMED", other)
        said = bench(sys.executable, "-B", "-S", "b.py")
    assert "reused 1 round" in said and series() == [(None, None, 1), (None, 2, 20), (None, 3, 60)]


def test_a_sweep_is_measured_anew_whole_so_that_its_sides_still_pair(benchlake, bench):
    for name in ("base", "new"):
        Path(f"{name}.sh").write_text("echo took 10")
    words = ("sh", "{build}.sh")
    bench(*words, options=["--param=build=base,new", "--rounds=2"])
    Path("new.sh").write_text("echo took 20")
    assert "4 rounds to measure." in bench(*words, options=["--param=build=base,new", "--rounds=2"])
    sides = ("--base", "build = 'base'", "--new", "build = 'new'")
    assert sorted(row["ratio"] for row in benchlake.rows("compare", "--metric=x", *sides)) == [1, 2]


def test_a_new_cell_of_a_changed_program_does_not_join_the_old_curve(bench, series, program):
    for size in (1, 2):
        program("work", f"echo took {size}")
        bench("work", options=[f"--param=size={size}"])
    assert series() == [(None, None, 1), (None, 2, 2)]


def test_what_the_program_writes_is_no_input(bench, series):
    Path("old.log").write_text("left over")
    words = ("sh", "-c", "echo $$ | tee old.log $0 > new.log; echo took 1", "report.xml")
    bench(*words, options=["--rounds=2"])
    Path("new.log").unlink()
    assert "1 round to measure; reused 2" in bench(*words, options=["--rounds=3"])
    assert series() == [(None, None, 1)]


def test_a_script_that_changes_during_the_sweep_fails_its_cell(benchlake, bench, series):
    Path("job.sh").write_text("[ -e ran ] && echo 'echo took 20' > next && mv next job.sh; touch ran; echo took 10")
    assert "job.sh changed during the sweep" in bench("sh", "job.sh", options=["--rounds=3"], status=1)
    bench("sh", "job.sh")
    assert series() == [(None, None, 10), (None, 2, 20)]


def test_a_removed_model_is_measured_again_and_nothing_else_is_lost(benchlake, program):
    program(
        "graph", 'printf "CPU:1, GPU:0, Images:10\nCompleted CPU: 10 inferences\n0.2 per image\n0.1 per inference\n"'
    )
    for removed, left in (("false", (1, 1)), ("true", (1, 1)), ("tool = 'acl'", (1, 2)), ("tool = 'cmd'", (2, 1))):
        if removed != "false":
            assert benchlake("lake", "remove", "--where", removed, "--yes").status == 0
        assert "1 round to measure." in benchlake("bench", "cmd", "--experiment=e", "--rounds=1", "--", "graph").said
        assert benchlake.sql("SELECT count_if(tool = 'acl')::INT, count_if(tool = 'cmd')::INT FROM runs") == [left]


def test_two_sweeps_of_other_work_at_once_never_share_a_run(benchlake, program, start):
    program("work", "touch $PPID.here; until [ $(ls *.here | wc -l) -ge 2 ]; do sleep 0.05; done")
    sweeps = [start("bench", "cmd", "--rounds=2", "--experiment=e", "--", "work", word) for word in ("-a", "-b")]
    assert sorted(process.wait() for process in sweeps) == [0, 1]
    assert benchlake.sql("SELECT count FROM results WHERE metric = 'total_time_s'") == [(2,)]


def test_a_capture_of_format_1_resumes_until_its_commit_changes(benchlake, program, bench, series):
    digest = sha256(program("work", "cat speed.txt").read_bytes()).hexdigest()
    host, params = socket.gethostname(), {"memory_domain": "process"}
    key = {"device": None, "host": host, "model": "work", "params": {}, "tool": "cmd"}
    pins = {"options": {"the command line": "work", "--extract": r"'x=took (\d+)'"}, "files": [["work", digest]]}
    details = {"cell": json.dumps(key, separators=(",", ":")), "pins": pins, "applied": params, "memo": None}
    env = {"git_commit": commit(10), "git_dirty": False}
    run = Run("cmd", "work", None, host, params, env, samples=[Samples("x", [10])], key="rounds")
    with change(benchlake.lake) as lake:
        store(lake, [Entry(Source("bench://old", "bench", "nightly", "capture", host, details=details), Rows([run]))])
    assert "1 round to measure; reused 1 round" in bench("work", options=["--rounds=2"])
    later = commit(20)
    bench("work")
    assert series() == [(None, None, 10), (later[:7], None, 20)]


def test_a_large_file_is_known_by_its_size_and_date(tmp_path, monkeypatch):
    monkeypatch.setattr(digests, "MAX_QUICK_BYTES", 3)
    seen = {}
    for name, content in (("small", "abc"), ("large", "abcd")):
        (tmp_path / name).write_text(content)
        before = digests.quick_digest([str(tmp_path / name)])
        os.utime(tmp_path / name, (0, 0))
        seen[name] = digests.quick_digest([str(tmp_path / name)]) != before
    assert seen == {"small": False, "large": True}
