"""The loop, through `bench cmd`: order, failures, resuming, and what is left behind."""

import json
import re
import signal
import socket
import subprocess
from pathlib import Path

import psutil
import pytest

from benchlake.bench import sweep

pytestmark = pytest.mark.slow

ROUNDS = """SELECT params->>'k', list(round ORDER BY round) FROM samples WHERE metric = 'total_time_s'
            GROUP BY run_id, 1 ORDER BY 1"""


def calls():
    return Path("calls").read_text().split()


def test_rounds_are_interleaved_with_pauses_and_gather_in_one_run(benchlake, program, monkeypatch):
    program("work", 'echo "$1" >> calls')
    pauses = []
    monkeypatch.setattr(sweep, "sleep", pauses.append)
    result = benchlake("bench", "cmd", "--param", "k=a,b", "--rounds", 3, "--pause", 7, "--", "work", "{k}")
    assert result.status == 0
    assert calls() == list("ababab")
    assert pauses == [7] * 5
    assert benchlake.sql(ROUNDS) == [("a", [0, 1, 2]), ("b", [0, 1, 2])]
    name = re.search(r"Experiment: (\S+)", result.err)[1]
    assert benchlake.sql("SELECT DISTINCT experiment, host, tool, model FROM runs") == [
        (name, socket.gethostname(), "cmd", "work")
    ]
    assert re.search(r"work +k=b +total_time_s", result.out)
    assert result.err.count("energy is NULL") == 1


def test_env_has_the_machine_and_the_commit_and_a_governor_draws_a_warning(benchlake, program, sysfs):
    sysfs.write("devices/system/cpu/cpu0/cpufreq", scaling_governor="powersave", scaling_cur_freq=800_000)
    sysfs.write("class/thermal/thermal_zone0", type="soc", temp=51_500)
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.org"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-qm", "start", "--allow-empty"], check=True)
    result = benchlake("bench", "cmd", "--rounds", 2, "--host", "rig", "--poll", 0.05, "--", "sleep", "0.3")
    assert "governor is powersave" in result.said and "cpupower frequency-set -g performance" in result.said
    [(host, env)] = benchlake.sql("SELECT host, env FROM runs")
    assert host == "rig"
    assert env["git_commit"] == subprocess.check_output(["git", "rev-parse", "HEAD"], text=True).strip()
    assert env["governor"] == "powersave" and env["cpu"] and env["load"] >= 0 and env["command"] == "sleep 0.3"
    query = "SELECT sensor, max(value), max(t_s) > 0.6, count(*) > 3 FROM telemetry WHERE sensor IN ('soc', 'cpu0')"
    assert benchlake.sql(f"{query} GROUP BY 1 ORDER BY 1") == [("cpu0", 8e8, True, True), ("soc", 51.5, True, True)]


def test_a_crash_a_hang_or_a_kill_fails_only_its_cell(benchlake, program, gone):
    cases = "crash) kill -SEGV $$;; hang) sleep 100 & echo $! > pid; wait;; oom) kill -9 $$;; status) exit 3;;"
    program("work", f'echo "$1" >> calls; echo "last words of $1"; case $1 in {cases} esac')
    cells = "k=crash,hang,oom,status,fine"
    result = benchlake("bench", "cmd", "--param", cells, "--rounds", 2, "--timeout", 3, "--", "work", "{k}")
    assert result.status == 1 and "4 cells failed" in result.said
    assert calls() == ["crash", "hang", "oom", "status", "fine", "fine"]
    assert benchlake.sql(ROUNDS) == [("fine", [0, 1])]
    errors = dict(benchlake.sql("SELECT params->>'k', error FROM runs WHERE status = 'failed'"))
    causes = {"crash": "SIGSEGV", "hang": "timed out after 3 s", "oom": "out of memory", "status": "status 3"}
    for cell, cause in causes.items():
        assert cause in errors[cell] and f"Command: work {cell}" in errors[cell]
        assert errors[cell].endswith(f"last words of {cell}")
    assert gone(Path("pid").read_text())


def test_a_retry_adds_only_what_failed_and_removes_the_failure(benchlake, program):
    program("work", 'echo "$1" >> calls; [ "$(wc -l < calls)" != 4 ]')
    command = ("bench", "cmd", "--param", "k=a,b", "--rounds", 3, "--experiment", "e", "--", "work", "{k}")
    assert benchlake(*command).status == 1
    assert benchlake.sql(ROUNDS) == [("a", [0, 1, 2]), ("b", [0])]
    again = benchlake(*command)
    assert again.status == 0 and "2 rounds to measure; reused 4 rounds" in again.said
    assert calls() == list("ababa" + "bb")
    assert benchlake.sql(ROUNDS) == [("a", [0, 1, 2]), ("b", [0, 1, 2])]
    assert benchlake.sql("SELECT status, count(*) FROM runs GROUP BY 1") == [("ok", 2)]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_sweep_leaves_no_child_and_resumes_with_each_round_once(benchlake, program, start, until, gone, stop):
    program(
        "work", 'echo "$1" >> calls; if [ "$(wc -l < calls)" = 4 ]; then timeout 100 sleep 100 & touch stuck; wait; fi'
    )
    command = ("bench", "cmd", "--param", "k=a,b", "--rounds", 3, "--experiment", "e", "--", "work", "{k}")
    process = start(*command)
    until(Path("stuck").exists)
    children = psutil.Process(process.pid).children(recursive=True)
    assert len(children) >= 4
    process.send_signal(stop)
    said = process.communicate()[0]
    until(lambda: all(gone(child.pid) for child in children))
    assert (process.returncode, "To go on" in said) == ((130, True) if stop == signal.SIGINT else (-9, False))
    assert "reused 3 rounds" in benchlake(*command).said
    assert benchlake.sql(ROUNDS) == [("a", [0, 1, 2]), ("b", [0, 1, 2])]


def test_two_sweeps_at_once_leave_each_round_once(benchlake, program, start):
    program("work", "touch $PPID.here; until [ $(ls *.here | wc -l) -ge 2 ]; do sleep 0.05; done")
    command = ("bench", "cmd", "--param", "k=a", "--rounds", 3, "--experiment", "e", "--", "work")
    assert [process.wait() for process in [start(*command), start(*command)]] == [0, 0]
    assert benchlake.sql(ROUNDS) == [("a", [0, 1, 2])]


def test_cells_of_one_program_may_differ_in_their_command(benchlake):
    for said in ("1 round to measure.", "reused 1 round"):
        for k, word in (("k=a", "-x"), ("k=b", "-y")):
            assert (
                said in benchlake("bench", "cmd", "--param", k, "--rounds=1", "--experiment=e", "--", "true", word).said
            )


def test_resuming_follows_what_was_removed_and_relabelled(benchlake, program):
    def bench(experiment, rounds):
        options = ("--param", "k=a,b", "--rounds", rounds, "--experiment", experiment)
        return benchlake("bench", "cmd", *options, "--", "true").said

    bench("new", 1)
    assert benchlake("lake", "relabel", "--set", "experiment=old", "--where", "true", "--yes").status == 0
    assert benchlake("lake", "remove", "--where", "k = 'b'", "--yes").status == 0
    assert "3 rounds to measure; reused 1 round" in bench("old", 2)
    assert "2 rounds to measure." in bench("new", 1)
    query = "SELECT experiment, count(DISTINCT path), count(*) FROM samples WHERE metric = 'total_time_s' GROUP BY 1"
    assert sorted(benchlake.sql(query)) == [("new", 2, 2), ("old", 2, 4)]
    assert benchlake("lake", "check").status == 0


def test_a_dry_run_lists_the_cells_and_writes_nothing(benchlake):
    rows = benchlake.rows("bench", "openvino", "dense", "--batch-size", "1,8,8", "--mode", "sync,ASYNC", "--dry-run")
    assert len(rows) == 6 * 2 * 2
    assert rows[3] == {
        "tool": "openvino",
        "model": "small_dense",
        "device": "CPU",
        "params": {"batch_size": 8, "mode": "async", "timed": "call"},
        "rounds": 10,
        "command": "benchlake bench openvino small_dense --device CPU --mode async --batch-size 8 --calls 64",
    }
    assert not benchlake.lake.exists()


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["cmd", *(f"--param=p{i}=0,1,2,3,4,5,6,7,8,9" for i in range(12)), "--", "true"], 2, "the limit is 10,000"),
        (["cmd", "--param=p=1,2", "--rounds=600000", "--", "true"], 2, "1,200,000 rounds in all"),
        (["cmd", "--param=k=first-key,other-key", "--", "true", "--api-key", "{k}"], 2, "only in a secret"),
        (["tvm", "matmul:8x8x8", "--rounds=20000"], 2, "the limit is 10,000"),
        (["openvino", "relu_act", "--calls=2000000"], 2, "1,000,000"),
        (["openvino", "relu_act", "--batch-size=1,0"], 2, "whole numbers above 0"),
        (["openvino", "relu_act", "--threads=,"], 2, "needs a value"),
        (["openvino", "relu_act", "--mode=fast"], 2, "takes sync, async"),
        (["openvino", "relu_act", "--shape=1,128"], 2, "NAME=1x128"),
        (["openvino", "relu_act", "--timeout=nan"], 2, "--timeout"),
        (["openvino", "relu"], 1, "The nearest: leaky_relu_act"),
        (["openvino", "relu_act", "net.onnx"], 1, "no model file net.onnx"),
        (["tvm", "matmul:8x8"], 2, "matmul:MxNxK"),
        (["train", "--module=nets.py"], 2, "FILE:FUNCTION"),
        (["cmd", "--extract=latency_s:kg=(1)", "--", "true"], 2, "not a unit of latency_s"),
        (["cmd", "--extract=x=(1)(2)", "--", "true"], 2, "one group"),
        (["cmd", "--param=n=1", "--param=n=2", "--", "true"], 2, "given twice"),
        (["cmd", "--meter=rapl", "--", "true"], 1, "modprobe"),
        (["cmd", "--", "no-such-program"], 1, "no program no-such-program"),
    ],
)
def test_what_cannot_be_measured_is_refused_first(benchlake, words, status, message):
    result = benchlake("bench", *words)
    assert result.status == status and message in result.said
    assert not benchlake.lake.exists()


def test_the_closing_table_can_be_json(benchlake):
    out = benchlake("bench", "cmd", "--rounds=2", "--extract=x=\\d+", "--format=json", "--", "echo", "1 2 6").out
    row = next(row for row in json.loads(out) if row["metric"] == "x")
    assert (row["median"], row["min"], row["max"], row["count"], row["rounds"]) == (2, 1, 6, 6, 2)
