"""`bench cmd`, here and on stand-in boards."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from benchlake.bench.programs.board import _elapsed

pytestmark = pytest.mark.slow

AWKWARD = ["a b", "$(touch hacked)", "it's; `touch hacked`", "*", "", "--debug"]


def values(benchlake, metric):
    return [
        v
        for (v,) in benchlake.sql(
            f"SELECT value FROM samples WHERE metric = '{metric}' ORDER BY run_id, round, iteration"
        )
    ]


def test_time_and_memory_are_the_programs_own(benchlake):
    script = "import time; held = b'x' * ({mib} << 20); time.sleep(0.2)"
    benchlake("bench", "cmd", "--param", "mib=1,200", "--rounds", 1, "--", sys.executable, "-S", "-c", script)
    small, large = (value / 2**20 for value in values(benchlake, "peak_memory_bytes"))
    assert small < 15  # this process and the worker are both larger
    assert large - small == pytest.approx(199, abs=2)
    assert min(values(benchlake, "total_time_s")) > 0.2
    assert benchlake.sql("SELECT params, note FROM runs")[1] == ({"mib": 200, "memory_domain": "process"}, None)


FORKS = """
import os, time
shared = b'x' * (60 << 20)
ready, told = os.pipe()
for _ in range(3):
    if not os.fork():
        own = b'y' * (30 << 20)
        os.write(told, b'.')
        time.sleep(60)
for _ in range(3):
    os.read(ready, 1)
time.sleep(2)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells the memory of processes together")
def test_the_peak_is_that_of_all_processes_at_once_and_counts_shared_pages_once(benchlake):
    benchlake("bench", "cmd", "--rounds=1", "--as=none", "--", sys.executable, "-S", "-c", FORKS)
    assert 0.94 * 150 < values(benchlake, "peak_memory_bytes")[0] / 2**20 < 170


def test_a_peak_below_what_can_be_told_is_called_a_bound(benchlake):
    benchlake("bench", "cmd", "--rounds", 1, "--", "true")
    assert "upper bound" in benchlake.sql("SELECT note FROM runs")[0][0]


@pytest.mark.parametrize("where", [[], ["--ssh", "pi@board"], ["--adb"]])
def test_arguments_arrive_as_they_were_typed(benchlake, program, board, where):
    program("work", 'printf "%s\\n" "$@" > arguments')
    result = benchlake("bench", "cmd", *where, "--param", "k=1e3", "--rounds", 1, "--", "work", *AWKWARD, "-{k}{other}")
    assert result.status == 0 and "no --param sets {other}" in result.said
    assert Path("arguments").read_text().splitlines() == [*AWKWARD, "-1e3{other}"]
    assert not Path("hacked").exists()
    assert benchlake.sql("SELECT params->'k' FROM runs") == [(1000,)]


def test_extract_takes_every_match_in_the_stored_unit(benchlake, program):
    program("work", r'printf "took 12.5 ms\n\377\n\033[1mtook \033[0m2e1 ms\n"; [ $1 = 1 ] && echo "rss=3" >&2; true')
    extract = ("--extract", r"latency_s:ms=took (\S+)", "--extract", r"peak_memory_bytes:MiB=^rss=(\d+)$")
    result = benchlake("bench", "cmd", *extract, "--param", "k=1,2", "--rounds", 2, "--", "work", "{k}")
    assert values(benchlake, "latency_s") == [0.0125, 0.02] * 2
    assert values(benchlake, "peak_memory_bytes") == [3 * 2**20] * 2
    assert result.status == 1 and "matches nothing" in result.said


def test_output_with_samples_goes_to_its_reader_and_gathers_by_round(benchlake, program):
    program(
        "graph", 'printf "CPU:1, GPU:0, Images:10\nCompleted CPU: 10 inferences\n0.$1 per image\n0.1 per inference\n"'
    )
    result = benchlake("bench", "cmd", "--param", "k=2,4", "--rounds", 2, "--model", "net", "--", "graph", "{k}")
    assert "read as acl_console" in result.said
    query = "SELECT model, device, params, list(round ORDER BY round), avg(value) FROM samples WHERE tool = 'acl'"
    assert benchlake.sql(f"{query} GROUP BY run_id, 1, 2, 3 ORDER BY run_id") == [
        ("net", "CPU", {"i": 2, "k": 2, "n": 10}, [0, 1], 2),
        ("net", "CPU", {"i": 4, "k": 4, "n": 10}, [0, 1], 4),
    ]


def test_printed_statistics_from_a_board_are_a_run_a_round(benchlake, program, board):
    lines = ["Iterations = 5", "Running [0] 'Examples/net'", "  Wall clock/Wall clock time:    AVG=8.0000 ms"]
    program("vendor", "\n".join(f'echo "{line}" >&2' for line in lines))
    assert benchlake("bench", "cmd", "--ssh", "jetson", "--rounds", 2, "--", "vendor").status == 0
    assert benchlake.sql("SELECT host, model, value, count FROM summaries") == [("jetson", "net", 0.008, 4)] * 2
    assert benchlake.sql("SELECT count(DISTINCT run_id) FROM summaries") == [(2,)]


def test_a_failure_that_the_output_tells_of_fails_the_cell(benchlake, program):
    program("graph", 'printf "CPU:1, GPU:0, Images:10\nTest FAILED\n"')
    assert "Test FAILED" in benchlake("bench", "cmd", "--", "graph").said
    assert benchlake.sql("SELECT status FROM runs") == [("failed",)]
    assert benchlake("bench", "cmd", "--rounds", 1, "--as", "none", "--", "graph").status == 0


@pytest.mark.parametrize(("where", "host"), [(["--ssh", "pi@board"], "pi@board"), (["--adb"], "R5CT20")])
def test_a_board_is_timed_by_its_own_clock_and_not_metered_from_here(
    benchlake, program, board, forty_watts, where, host
):
    program("ssh", 'shift; case "$*" in *watcher*) sleep 0.3;; esac; exec sh -c "$*"')  # a slow connection
    program("work", "sleep 0.05; exit $1")
    program("uname", "case $1 in -m) echo aarch64;; *) echo hikey;; esac")
    program("date", "[ -e ticked ] && echo 2000000.%N && exit; touch ticked; echo 1000000.%N")  # as BusyBox prints it
    result = benchlake("bench", "cmd", *where, "--param", "k=0,4", "--rounds", 1, "--", "work", "{k}")
    assert "say nothing of a board" in result.said and "exited with status 4" in result.said
    [(stored, env)] = benchlake.sql("SELECT host, env FROM runs WHERE status = 'ok'")
    assert (stored, env["arch"], env["hostname"], "python" in env) == (host, "aarch64", "hikey", False)
    [wall_s] = values(benchlake, "total_time_s")
    assert wall_s >= 0.05 and wall_s == round(wall_s, 2)
    assert not values(benchlake, "energy_j") and benchlake.sql("SELECT count(*) FROM telemetry") == [(0,)]
    assert "benchlake-" not in benchlake.sql("SELECT error FROM runs WHERE status = 'failed'")[0][0]


@pytest.mark.parametrize(
    ("clocks", "seconds"),
    [
        (("1.000000000", "1.123456000", "50.00", "50.12"), 0.123456),
        (("1.000000000", "3601.123456000", "50.00", "50.12"), 0.12),  # the date was set meanwhile
        (("1.%N", "2.%N", "50.00", "50.00"), None),
        (("1.000000000", "1.500000000", "", ""), 0.5),
    ],
)
def test_the_boards_two_clocks_check_each_other(clocks, seconds):
    assert _elapsed(*clocks) == seconds


def test_a_date_that_drops_its_nanoseconds_never_times_a_program(benchlake, program, board):
    """Each reading is in the next second, as two are when a short program runs across a tick."""
    program("date", 'echo >> ticks; echo "$1" | sed "s/+//; s/%N//; s/%s/$((1798576717 + $(wc -l < ticks)))/"')
    benchlake("bench", "cmd", "--adb", "--rounds=3", "--", "sleep", "0.01")
    assert len(times := values(benchlake, "total_time_s")) == 3 and min(times) >= 0.01


TIME = """
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
int main(int count, char **words) {
    struct rusage used;
    int status;
    if (!fork()) return execvp(words[3], words + 3);
    wait3(&status, 0, &used);
    fprintf(stderr, "%.*s%ld\\n", (int)strlen(words[2]) - 2, words[2], used.ru_maxrss * FACTOR);
    return WEXITSTATUS(status);
}
"""


@pytest.mark.skipif(not shutil.which("cc"), reason="the stand-in for `time` needs a C compiler")
@pytest.mark.parametrize("factor", [1, 4])
def test_peak_memory_is_right_where_time_takes_kib_for_pages(benchlake, program, factor):
    program("ssh", 'shift; exec sh -c "$(printf %s "$*" | sed s,/usr/bin/time,./time,g)"')
    subprocess.run(["cc", f"-DFACTOR={factor}", "-xc", "-", "-o", "time"], input=TIME, text=True, check=True)
    benchlake("bench", "cmd", "--ssh=board", "--rounds=1", "--", sys.executable, "-S", "-c", "b'x' * (100 << 20)")
    assert 100 < values(benchlake, "peak_memory_bytes")[0] / 2**20 < 120


def test_the_model_and_the_device_take_placeholders(benchlake, program):
    program(
        "graph", 'printf "CPU:1, GPU:0, Images:10\\nCompleted CPU: 10 inferences\\n1 per image\\n1 per inference\\n"'
    )
    labels = ("--param=m=small,2.10", "--param=d=cpu", "--model=net-{m}", "--device={d}")
    assert benchlake("bench", "cmd", *labels, "--rounds=1", "--", "graph", "{m}").status == 0
    assert benchlake.sql("SELECT model, device, tool FROM runs ORDER BY ALL") == [
        (model, "CPU", tool) for model in ("net-2.10", "net-small") for tool in ("acl", "cmd")
    ]


def test_the_processors_energy_is_not_stored_for_another_device(benchlake, forty_watts):
    words = ("bench", "cmd", "--param=d=CPU,GPU,GPU.1,TPU,A100", "--device={d}", "--rounds=1", "--", "sleep", "0.15")
    assert "none is known to cover A100" in benchlake(*words).said
    assert benchlake.sql("SELECT device FROM samples WHERE metric = 'energy_j'") == [("CPU",)]


def test_the_sweeps_of_a_plan_take_turns(benchlake, program):
    program("work", 'echo "$1" >> calls')
    tables = (
        f'[[cmd]]\ncommand = ["work", "{name}"]\nmodel = "{name}"\nrounds = {n}' for name, n in ("a2", "b3", "c1")
    )
    assert benchlake("bench", "sweep", benchlake.write("plan.toml", "\n".join(tables))).status == 0
    assert Path("calls").read_text().split() == list("abc" + "ab" + "b")
    assert len(values(benchlake, "total_time_s")) == 6


def test_a_program_on_a_board_ends_with_the_connection(benchlake, program, until, gone):
    # As under sshd, the far side is out of our reach: no descendant, and in a session of its own.
    program("ssh", 'shift; case "$*" in *watcher*) setsid -f sh -c "$*"; sleep 100;; *) exec sh -c "$*";; esac')
    program("work", "echo $$ > pid; exec sleep 100")
    assert "timed out" in benchlake("bench", "cmd", "--ssh", "board", "--timeout", 2, "--", "work").said
    until(lambda: gone(Path("pid").read_text()))


def test_a_board_that_is_not_there_is_named_before_any_measuring(benchlake, program, board):
    assert benchlake("bench", "cmd", "--ssh=-oProxyCommand=x", "--", "true").status == 2
    assert not Path("ssh-hosts").exists()
    assert "board has no program ./absent" in benchlake("bench", "cmd", "--ssh=board", "--", "./absent").said
    program("ssh", "echo 'No route to host' >&2; exit 255")
    result = benchlake("bench", "cmd", "--ssh=board", "--", "true")
    assert result.status == 1 and "No route to host" in result.said and "ssh board true" in result.said
    assert not benchlake.lake.exists()


def test_a_changed_program_on_a_board_is_not_resumed(benchlake, program, board):
    command = ("bench", "cmd", "--adb", "--rounds", 1, "--experiment", "e", "--", "work")
    program("work", "true")
    assert benchlake(*command).status == 0
    program("work", "true; true")
    assert "the bytes of work changed" in benchlake(*command).said
    assert benchlake.sql("SELECT params->'inputs_version' FROM runs ORDER BY run_id") == [(None,), (2,)]


def test_energy_is_metered_around_the_program(benchlake, forty_watts):
    benchlake("bench", "cmd", "--rounds", 1, "--", "sleep", "1")
    [joules], [wall_s] = values(benchlake, "energy_j"), values(benchlake, "total_time_s")
    assert joules == pytest.approx(40 * wall_s, rel=0.25)
    assert benchlake.sql("SELECT params->>'energy_domain' FROM runs") == [("rapl:package-0",)]
    assert benchlake.sql("SELECT median(value) FROM telemetry WHERE metric = 'power_w'")[0][0] == pytest.approx(40, 0.1)


def test_a_plan_is_checked_whole_and_then_runs(benchlake, program):
    program("work", 'echo "$@" >> calls')
    plan = """experiment = "nightly"\nrounds = 2
        [[cmd]]\ncommand = ["work", "{n}", "a,b"]\nparam = { n = [1, 2] }
        [[cmd]]\nmodel = "other"\nrounds = 1\nextract = ["x=([0-9]{1,3})"]\nas = "none"\ncommand = ["echo", "7"]
    """
    for wrong, message in {
        '[[cmd]]\ncommand = ["absent"]': "no program absent",
        '[[cmd]]\ncommand = "work 1"': "list of words",
        '[[cmd]]\ncommand = ["work", "{n}"]\nparam = { n = 1 }': "Two sweeps have the cell work n=1",
        '[[openvino]]\nmodels = "relu_act"\nbatchsize = 2': "[[openvino]] number 1: There is no option 'batchsize'",
        '[[openvino]]\nmodels = "relu_act"\ncalls = "many"': "--calls",
        "[[openvino]]\ncalls = 2": "Missing argument",
        "[[onnx]]": "no runner 'onnx'",
        "[[cmd": "not TOML",
    }.items():
        result = benchlake("bench", "sweep", benchlake.write("plan.toml", plan + wrong))
        assert result.status in (1, 2) and message in result.said
    assert not Path("calls").exists() and not benchlake.lake.exists()
    result = benchlake("bench", "sweep", benchlake.write("plan.toml", plan), "--host", "rig", "--format", "json")
    assert Path("calls").read_text().splitlines() == ["1 a,b", "2 a,b"] * 2
    assert {(row["experiment"], row["host"]) for row in json.loads(result.out)} == {("nightly", "rig")}
    assert values(benchlake, "x") == [7]
