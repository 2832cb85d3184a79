"""Real TVM."""

import importlib.util
import subprocess
import sys

import pytest

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not importlib.util.find_spec("tvm"), reason="needs the tvm extra")]

LOAD = """
import sys
from benchlake.bench.runners.tvm import TVM
TVM.load()
from tvm.s_tir import meta_schedule
records = meta_schedule.database.JSONDatabase(work_dir=sys.argv[1]).get_all_tuning_records()
print(*sorted(float(record.run_secs[0]) for record in records))
"""
WRONG = """
from benchlake.bench.runners.tvm import TVM
TVM.load()
from benchlake.bench.runner import Cell
from benchlake.bench.workloads.tvm_search import ScheduleSearch
cell = Cell("dense:4x6x8", "CPU", dict(threads=1, objective="time", search="random", seed=1), ())
search = ScheduleSearch(cell, 0, [], None)
search._expected[3, 5] *= 1.01
print(search.next_trial(None))
"""


def python(script, *arguments):
    return subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=True).stdout


def test_tuning_beats_the_baseline_five_fold(benchlake):
    result = benchlake("bench", "tvm", "matmul:128x128x128", "--trials", 32)
    assert result.status == 0 and "speed-up" in result.out
    trials = benchlake.rows("sql", "FROM trials ORDER BY iteration")
    assert [trial["iteration"] for trial in trials] == list(range(33))
    assert trials[0]["config"] == {"baseline": True} and set(trials[1]["config"]) == {"sketch", "decisions"}
    assert {(t["workload"], t["flop"], t["status"], t["energy_j"]) for t in trials} == {
        ("matmul(float32[128,128], float32[128,128])", 2 * 128**3, "ok", None)
    }
    assert benchlake.rows("best")[0]["gflops"] >= 5 * trials[0]["gflops"]


def test_a_guided_search_for_energy_resumes_and_saves_seconds(benchlake, forty_watts, tmp_path):
    words = ("bench", "tvm", "conv2d:1x2x9x8x4x3x2", "--search=guided", "--objective=energy", "--experiment=e")
    words += ("--database", tmp_path / "db")
    assert benchlake(*words, "--trials=3").status == 0
    assert "7 trials to measure; reused 4 trials" in benchlake(*words, "--trials=10").said
    trials = benchlake.rows("sql", "FROM trials ORDER BY iteration")
    assert [(trial["iteration"], trial["status"]) for trial in trials] == [(i, "ok") for i in range(11)]
    assert len({str(trial["config"]) for trial in trials}) == 11
    assert {(trial["flop"], trial["energy_domain"]) for trial in trials} == {(2 * 4 * 5 * 4 * 2 * 9, "rapl:package-0")}
    assert 40 / 3 < sorted(trial["power_w"] for trial in trials)[5] < 40 * 3
    saved = list(map(float, python(LOAD, tmp_path / "db").split()))
    assert saved == pytest.approx(sorted(trial["costs_s"][0] for trial in trials[1:]), rel=1e-5)
    assert benchlake("ingest", tmp_path / "db").status == 0
    assert benchlake.sql("SELECT count(*), count(DISTINCT target) FROM trials") == [(21, 1)]


def test_energy_cannot_be_the_objective_without_a_working_meter(benchlake, sysfs):
    words = ("bench", "tvm", "matmul:8x8x8", "--objective=energy")
    result = benchlake(*words)
    assert result.status == 1 and "needs an energy meter" in result.said and not benchlake.lake.exists()
    sysfs.rapl("intel-rapl:0", "package-0", 5)
    assert "no energy to tune for" in benchlake(*words).said
    assert benchlake.sql("SELECT count(*) FROM trials") == [(0,)]


def test_a_kernel_that_differs_from_numpy_has_no_cost():
    assert "error='wrong_answer', costs_s=None" in python(WRONG)


def test_a_database_that_appending_would_spoil_is_left_alone(benchlake, tmp_path):
    (records := tmp_path / "database_tuning_record.json").write_text("[0, []]")
    result = benchlake("bench", "tvm", "dense:4x6x8", "--trials=1", "--database", tmp_path)
    assert (result.status, records.name in result.said, records.read_text()) == (1, True, "[0, []]")
    assert not benchlake.lake.exists()
