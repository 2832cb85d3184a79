"""Nightly tables and folders of repeats, as people keep them: what is a date, a round, a device and a gap."""

import json
import shutil

import pytest

from benchlake.analysis.history.gate import gate
from benchlake.analysis.history.history import history
from benchlake.analysis.scope import samples_of


def table(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"


def nights(count):
    """Each night's number, date and commit, the oldest first."""
    return [(n, f"2031-03-{n + 1:02}", f"c{(n * 7919 + 13) % 4096:03x}ade") for n in range(count)]


def noisy(level, n):
    return round(level * (1 + 0.002 * (n * 5 % 7 - 3)), 5)


def ingest_folder(benchlake, *words):
    result = benchlake("ingest", benchlake.folder / "input", *words)
    assert result.status == 0, result.said


@pytest.mark.parametrize("name", ["night", "Messung", "run"])
def test_a_slowdown_in_a_table_that_has_the_newest_first(benchlake, name):
    rows = [(day, sha, "sort", noisy(1.3 if n >= 8 else 1.0, n)) for n, day, sha in nights(14)]
    benchlake.write("t.csv", table(f"{name},sha,case,wall_seconds", rows[::-1]))
    ingest_folder(benchlake)
    found = history(samples_of(benchlake.open(), None))
    assert found.table.select("commit", "verdict").rows() == [(rows[8][1], "slower")]
    assert "dates of measuring" in found.line.notices[0].message


def test_history_says_when_it_goes_by_the_order_of_reading(benchlake):
    benchlake.ingest({"t.csv": table("sha,wall_s", [(sha, noisy(1, n)) for n, _, sha in nights(5)])})
    assert "order of reading" in history(samples_of(benchlake.open(), None)).line.notices[0].message


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        *((name, ["2030-05-13"] * 2 + ["2030-08-06"] * 2) for name in ("model_version", "release_date", "snapshot")),
        ("book", ["2030-05-13", "2030-08-06"] * 2),
        ("split", ["10/10/80"] * 2 + ["12/12/76"] * 2),
        ("job", ["2030-05-13_1200_fp16"] * 2 + ["2030-05-13_1200_int8"] * 2),
    ],
)
def test_labels_that_look_like_dates_part_runs(read, name, cells):
    runs = read(table(f"{name},latency_ms", [(cell, noisy(4, n)) for n, cell in enumerate(cells)])).runs
    assert [(run.params, run.started_at) for run in runs] == [({name: cell}, None) for cell in dict.fromkeys(cells)]


@pytest.mark.parametrize("name", ["release_date", "as_of_date", "book"])
def test_a_second_date_that_parts_rows_is_a_parameter(read, name):
    rows = [(day, other, noisy(4, n)) for n, day, _ in nights(2) for other in ("2030-01-05", "2030-06-05")]
    runs = read(table(f"date,{name},latency_ms", rows)).runs
    assert [(f"{run.started_at:%F}", run.params[name]) for run in runs] == [row[:2] for row in rows]


def test_the_end_of_a_call_parts_nothing(read):
    rows = [("2031-03-01 23:58", "2031-03-01 23:59", 4.1), ("2031-03-01 23:59", "2031-03-02 00:01", 4.2)]
    assert len(read(table("start,first_token_at,latency_ms", rows)).runs) == 1


@pytest.mark.parametrize(("counter", "onward", "runs"), [("step", 0, 3), ("iteration", 2, 3), ("step", 2, 1)])
def test_nights_stay_apart_beside_a_counter_but_a_long_training_is_one_run(read, counter, onward, runs):
    rows = [(day, n * onward + i, noisy(4, n + i)) for n, day, _ in nights(3) for i in range(2)]
    assert len(read(table(f"night,{counter},latency_ms", rows)).runs) == runs


def test_the_gate_fails_a_few_rates_that_fell(benchlake):
    for name, level in (("old.csv", 730), ("new.csv", 650)):
        benchlake.write(name, table("test,iteration,ops/sec", [("zip", n, noisy(level, n)) for n in range(6)]))
        benchlake("ingest", benchlake.folder / "input" / name)
    sides = ("--base", "experiment = 'old.csv'", "--new", "experiment = 'new.csv'")
    assert benchlake("compare", *sides, "--gate").status == 3


@pytest.mark.parametrize(
    ("header", "more", "count", "rounds"),
    [
        ("iter,MB/s", (), 5, 5),
        ("iteration,value,unit", ("ops/s",), 5, 5),
        ("iteration,ops/sec,elapsed_s", (2.003,), 5, 5),
        ("iteration,ops/sec", (), 50, 1),
        ("iteration,latency_ms", (), 5, 1),
        ("iteration,fps,latency_ms", (1.37,), 5, 1),
        ("iteration,fps,elapsed_s", (0.00137,), 5, 1),
        ("step,samples/s", (), 5, 1),
        ("iteration,it/s", (), 5, 1),
        ("iteration,samples/s,loss", (0.6931,), 5, 1),
    ],
)
def test_only_a_few_rates_are_rounds(read, header, more, count, rounds):
    [run] = read(table(header, [(n, noisy(730.1, n), *more) for n in range(count)])).runs
    numbers = run.samples[0].round
    assert (1 if isinstance(numbers, int) else len(set(numbers))) == rounds


def test_a_time_with_its_unit_is_a_sign_of_results(benchlake):
    for name in ("wall_s", "parse_seconds", "query_ms", "train_hours", "onset_s"):
        benchlake.write(f"{name[0]}.csv", table(f"case,{name}", [("a", 0.4831), ("b", 2.0289)]))
    ingest_folder(benchlake)
    assert sorted(benchlake.sql("SELECT DISTINCT metric FROM samples")) == [
        (name,) for name in ("parse_s", "query_s", "train_s", "wall_s")
    ]


RUNS = "SELECT experiment, device, count(*) FROM runs GROUP BY ALL ORDER BY ALL"


def test_folders_name_repeats_and_devices(benchlake):
    for device, level in (("cpu", 80), ("GPU", 11)):
        for n, repeat in enumerate(("seed0", "run_2", "rep3", "trial-1")):
            benchlake.write(f"{device}/{repeat}/m.json", json.dumps({"latency_ms": noisy(level + 0.1, n)}))
    benchlake.write("npu/run_20310301/m.csv", "device,latency_ms\nHailo,3.1\n")
    ingest_folder(benchlake)
    stored = [("input", "CPU", 4), ("input", "GPU", 4), ("input/npu/run_20310301", "Hailo", 1)]
    assert benchlake.sql(RUNS) == stored
    shutil.copytree(benchlake.folder / "input/cpu", benchlake.folder / "input/backup")
    ingest_folder(benchlake)
    assert benchlake.sql(RUNS) == stored


def test_equal_results_of_two_devices_are_both_kept(benchlake):
    for device in ("cpu", "gpu"):
        benchlake.write(f"{device}/m.csv", "latency_ms\n3.1\n")
        ingest_folder(benchlake)
    assert benchlake.sql(RUNS) == [("input", "CPU", 1), ("input", "GPU", 1)]


def test_a_given_device_wins_over_folders_which_then_stay_apart(benchlake):
    for device, value in (("cpu", 80.1), ("gpu", 11.1)):
        benchlake.write(f"{device}/m.csv", f"latency_ms\n{value}\n")
    ingest_folder(benchlake, "--device", "Orin")
    assert benchlake.sql(RUNS) == [("input/cpu", "Orin", 1), ("input/gpu", "Orin", 1)]


def test_a_file_that_was_stored_with_no_device_gets_none(benchlake, monkeypatch):
    benchlake.write("cpu/m.csv", "latency_ms\n3.1\n")
    with monkeypatch.context() as before:
        before.setattr("benchlake.ingest.sources.parsing.device_of_folder", lambda file: None)
        ingest_folder(benchlake)
    benchlake.write("cpu/m.csv", "latency_ms\n3.1\n3.2\n")
    ingest_folder(benchlake)
    assert benchlake.sql("SELECT experiment, device, count(*) FROM samples GROUP BY ALL") == [("input/cpu", None, 2)]


def test_a_failure_in_a_cell_is_not_said_to_be_skipped(benchlake):
    said = benchlake.ingest({"t.csv": "model,cpu_ms,gpu_ms\nbig,41.5,OOM\nsmall,8.2,1.4\n"}).said
    assert "skipped" not in said and "counts as a failed run" in said


@pytest.mark.parametrize(
    ("key", "gap", "cases", "blank", "passes"),
    [
        ("sha", "nan,", "a", {9}, False),
        ("date", ",", "a", {9}, False),
        ("sha", "nan,51.5", "a", {9}, False),
        ("sha", ",", "ab", {8, 9}, False),
        ("sha", "nan,", "a", {4, 8}, True),
        ("sha", ",", "ab", {1, 2, 4, 5, 7, 8, 9}, True),  # measured every third night
        ("sha", "N/A,", "ab", set(range(4, 10)), True),  # dropped long ago
    ],
)
def test_the_gate_does_not_pass_a_newest_row_with_no_value(benchlake, key, gap, cases, blank, passes):
    rows = [
        (sha if key == "sha" else day, case, gap if case == "a" and n in blank else f"{noisy(4.1, n)},51.5")
        for n, day, sha in nights(10)
        for case in cases
    ]
    assert " 0 0 unchanged" in benchlake.ingest({"t.csv": table(f"{key},case,latency_ms,rss_mb", rows)}).said
    verdict = gate(history(samples_of(benchlake.open(), "latency_s")), 5)
    assert (verdict.regressions, verdict.passed) == ((), passes)
