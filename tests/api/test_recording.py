"""`record` and `measure`."""

import json
import math
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest

from benchlake import Lake, LakeError, UsageError

pytestmark = pytest.mark.usefixtures("no_load_reading")


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    """One lake, and so one writer process, for all: each test asks for its own model."""
    return Lake(tmp_path_factory.mktemp("recorded") / "lake")


def values(lake, model, columns="metric, round, iteration, value"):
    return lake.sql(f"SELECT {columns} FROM samples WHERE model = '{model}' ORDER BY ALL").rows()


def the_run(lake, model):
    [run] = lake.sql(f"FROM runs WHERE model = '{model}'").to_dicts()
    return run


def eventually(holds):
    deadline = time.monotonic() + 120
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def test_values_rounds_and_labels(lake):
    with lake.record(model="plain", device="cpu", batch_size=np.int64(8), lr=1.0, lib="2.10", unset=None) as run:
        for _ in range(2):
            run.next_round()
            for step in range(2):
                run.log({"val/loss": Fraction(1, 4)}, loss=np.float32(step))
        run.log(loss=np.array(math.inf))
    assert values(lake, "plain") == [
        *[("loss", round, step, step) for round in range(2) for step in range(2)],
        ("loss", 1, 2, math.inf),
        *[("val/loss", round, step, 0.25) for round in range(2) for step in range(2)],
    ]
    stored = the_run(lake, "plain")
    assert (stored["device"], stored["status"], stored["experiment"]) == ("CPU", "ok", run.experiment)
    assert json.loads(stored["params"]) == {"batch_size": 8, "lr": 1, "lib": "2.10"}
    assert stored["host"] == json.loads(stored["env"])["machine"] == os.uname().nodename


def test_what_is_no_number_is_refused_at_the_call_and_adds_nothing(lake):
    wrong = ["1.5", None, True, np.True_, 1j, [1.0], np.ones(1), np.timedelta64(5, "ns"), np.ma.masked, 10**400]
    with lake.record(model="refusing") as run:
        for value in wrong:
            with pytest.raises(TypeError, match="second"):
                run.log(first=1.0, second=value)
        run.log(first=2)
    with pytest.raises(UsageError, match="ended"):
        run.log(first=3.0)
    with pytest.raises(UsageError, match="model"):
        lake.record(model=object())
    assert values(lake, "refusing") == [("first", 0, 0, 2.0)]


@pytest.mark.slow
def test_torch_numbers(lake):
    torch = pytest.importorskip("torch")
    with lake.record(model="torch", dtype=torch.bfloat16, device=torch.device("cpu")) as run:
        run.log(loss=torch.ones(2, requires_grad=True).sum(), half=torch.tensor(0.5, dtype=torch.bfloat16))
        with pytest.raises(TypeError, match="shape"):
            run.log(loss=torch.ones(2))
    assert values(lake, "torch", "metric, value, params") == [
        ("half", 0.5, '{"dtype":"torch.bfloat16"}'),
        ("loss", 2.0, '{"dtype":"torch.bfloat16"}'),
    ]


@pytest.fixture
def gpu(monkeypatch):
    """A clock that moves only when the work that was launched is waited for."""
    gpu = SimpleNamespace(now=0.0, queued=0.0)

    def wait():
        gpu.now, gpu.queued = gpu.now + gpu.queued, 0.0

    gpu.wait, gpu.launch = wait, lambda seconds: setattr(gpu, "queued", gpu.queued + seconds)
    for module in ("recorder", "measuring"):
        monkeypatch.setattr(f"benchlake.api.recording.{module}.perf_counter", lambda: gpu.now)
    return gpu


@pytest.mark.parametrize("how", ["given", "torch"])
def test_a_time_waits_for_the_gpu_at_both_ends(lake, gpu, how, monkeypatch):
    if how == "torch":
        monkeypatch.setitem(
            sys.modules, "torch.cuda", SimpleNamespace(is_initialized=lambda: True, synchronize=gpu.wait)
        )
    with lake.record(model=f"gpu {how}", sync=gpu.wait if how == "given" else None) as run:
        gpu.launch(100)
        with run.time("forward"):
            gpu.launch(2)
        with pytest.raises(KeyError), run.time("forward"):
            raise KeyError
        with pytest.raises(UsageError):
            run.time("forward_ms")
    assert values(lake, f"gpu {how}", "metric, t_s, value") == [("forward_s", 100, 2)]


def test_an_exception_keeps_the_values_and_stores_the_failure(lake):
    with pytest.raises(MemoryError), lake.record(model="failing") as run:
        run.log(loss=1.0)
        assert values(lake, "failing", "value") == [(1.0,)]  # a question sees an open run
        run.log(loss=2.0)
        raise MemoryError("no room")
    stored = the_run(lake, "failing")
    assert (stored["status"], stored["error"].splitlines()[0]) == ("failed", "MemoryError: no room")
    assert values(lake, "failing", "iteration, value") == [(0, 1.0), (1, 2.0)]
    assert "failed_runs" in [notice.code for notice in lake.stats("loss", where="model = 'failing'").notices]


def test_threads_share_a_run_and_a_lake(lake):
    def work(number):
        with lake.record(model="own", thread=number) as own:
            for step in range(20_000):
                shared.log(x=number)
                own.log(x=step)

    with lake.record(model="shared") as shared, ThreadPoolExecutor(3) as pool:
        list(pool.map(work, range(3)))
    totals = "count(*), count(DISTINCT (run_id, iteration)), sum(value)"
    assert values(lake, "shared", totals) == [(60_000, 60_000, 60_000)]
    assert values(lake, "own", totals + " FILTER (value = iteration)") == [(60_000, 60_000, 3 * sum(range(20_000)))]


def test_a_lake_that_cannot_be_written_says_so_at_the_start(tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    with pytest.raises(LakeError, match="not a lake"):
        Lake(tmp_path).record(model="net")


def test_values_outlast_a_commit_that_fails(lake):
    manifest = lake.folder / "manifest.json"
    with lake.record(model="patient") as run:
        manifest.rename(away := lake.folder.with_name("away"))
        run.log(x=1.0)
        with pytest.raises(LakeError):
            lake.sql("FROM runs")
        away.rename(manifest)
    assert values(lake, "patient", "value") == [(1.0,)]


def test_a_run_goes_on_in_a_lake_that_was_deleted_and_filled_anew(benchlake):
    lake = Lake(benchlake.lake)
    with lake.record(model="running") as run:
        shutil.rmtree(lake.folder)
        lake.ingest(benchlake.write("other.csv", "model,latency_s\nother,5\n"))
        run.log(x=1.0)
    assert lake.sql("SELECT model, format, value FROM samples JOIN sources USING (source_id) ORDER BY 1").rows() == [
        ("other", "table", 5),
        ("running", "record", 1),
    ]


def test_measure_interleaves_and_picks_the_calls(lake, gpu):
    order = []

    def function(name, seconds):
        return lambda: (order.append(name), gpu.launch(seconds))

    functions = {"slow": function("slow", 0.05), "quick": function("quick", 0.001)}
    table = lake.measure(functions, rounds=4, sync=gpu.wait, size=3).table
    assert table.select("model", "count", "units").rows() == [("quick", 400, 4), ("slow", 8, 4)]
    assert table["mean"].to_list() == pytest.approx([0.001, 0.05])
    turn = ["slow"] * 2 + ["quick"] * 100
    assert order[-408:] == (turn + turn[::-1]) * 2
    assert lake.compare("latency_s", base="model = 'slow'", new="model = 'quick'").table["verdict"].item() == "faster"


def test_the_calls_that_warm_up_are_not_stored(lake, gpu):
    seconds = iter([9, 9, 9, 1, 1])
    lake.measure({"cold": lambda: gpu.launch(next(seconds))}, rounds=2, calls=1, warmup=3, sync=gpu.wait)
    assert values(lake, "cold", "value, params") == [(1, "{}")] * 2


def test_very_quick_calls_are_timed_together(lake, gpu):
    def tiny():
        gpu.now += 1e-6

    result = lake.measure(tiny, rounds=2)
    assert result.table["median"].item() == pytest.approx(1e-6)
    assert json.loads(the_run(lake, "tiny")["env"])["calls_per_sample"] >= 10


def test_a_function_that_raises_has_failed_and_the_finished_rounds_stay(lake):
    calls = iter(range(5))
    with pytest.raises(StopIteration):
        lake.measure({"sound": int, "broken": lambda: next(calls)}, model="pair", rounds=5, calls=2)
    query = """SELECT params->>'variant', status, count
               FROM runs JOIN (SELECT run_id, count FROM results) USING (run_id)
               WHERE model = 'pair' ORDER BY ALL"""
    assert lake.sql(query).rows() == [("broken", "failed", 4), ("sound", "ok", 6)]


def test_what_cannot_be_timed_is_refused(lake):
    async def coroutine(): ...

    for functions in (coroutine, lambda: (n for n in ()), {"called": 3}, {}, {1: int, "1": int}):
        with pytest.raises(UsageError):
            lake.measure(functions)


KILLED = """
import benchlake, time
with benchlake.Lake("lake").record(model="killed") as run:
    run.log(x=1.0)
    time.sleep(600)
"""
# It has no guard, so any child that imported it again would record again.
POOLED = """
import multiprocessing, os, benchlake
lake = benchlake.Lake("lake")
def work(number):
    with lake.record(model="child") as own:
        own.log(x=number)
    try:
        run.log(x=-1.0)
    except benchlake.UsageError:
        return "refused"
run = lake.record(model="parent")
run.log(x=1.0)
lake.sql("FROM runs")
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert pool.map(work, range(4)) == ["refused"] * 4
run.log(x=2.0)
worker = multiprocessing.get_context("fork").Process(target=lambda: lake.record(model="unclosed").log(x=3.0))
worker.start(), worker.join()
"""


@pytest.mark.slow
def test_a_running_loop_is_followed_and_a_kill_is_stored(tmp_path):
    lake = Lake(tmp_path / "lake")
    with subprocess.Popen([sys.executable, "-c", KILLED], cwd=tmp_path, start_new_session=True) as loop:
        try:
            eventually(lambda: (lake.folder / "manifest.json").exists() and values(lake, "killed"))
            assert the_run(lake, "killed")["status"] == "unfinished"  # and so it stays, if the machine stops now
        finally:
            os.killpg(loop.pid, signal.SIGKILL)
    eventually(lambda: the_run(lake, "killed")["status"] == "failed")
    assert values(lake, "killed", "value") == [(1.0,)]


@pytest.mark.slow
def test_forked_processes_record_beside_their_parent_which_stores_its_commit(tmp_path):
    (tmp_path / "script.py").write_text(POOLED)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-C", tmp_path]
    for words in (["init", "-q"], ["commit", "-qm", "Start", "--allow-empty"]):
        subprocess.run([*git, *words], check=True)
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    lake = Lake(tmp_path / "lake")
    assert values(lake, "child", "value") == [(0,), (1,), (2,), (3,)]
    assert values(lake, "parent", "value") == [(1,), (2,)]
    assert (values(lake, "unclosed", "value"), the_run(lake, "unclosed")["status"]) == ([(3,)], "ok")
    stored, commit = the_run(lake, "parent"), subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    assert (stored["status"], json.loads(stored["env"])["git_commit"]) == ("ok", commit)
