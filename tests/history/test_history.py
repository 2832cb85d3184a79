"""`history` through the library and the command: what is a series, in which order, and what is said of a step."""

import hashlib
import json
import subprocess
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pytest

from benchlake import GateFailed, Lake, Unanswered
from benchlake.git import git
from benchlake.lake.records import Run, Samples

DAY = datetime(2031, 1, 1)


def sha(number):
    return hashlib.sha1(str(number).encode()).hexdigest()


def series(count=30, step=None, by=1.3, seed=0):
    noise = np.random.default_rng(seed).lognormal(0, 0.01, count)
    return (10 * noise * np.where(np.arange(count) >= (step or count), by, 1)).tolist()


def runs(values, model="net", metric="latency_s", commits=None, env=lambda n: {}, params=lambda n: {}, host=None):
    commits = commits or [sha(n) for n in range(len(values))]
    return [
        Run(
            model=model,
            host=host(n) if callable(host) else host,
            params={"commit": commit, **params(n)},
            env=env(n),
            samples=[Samples(metric, [value])],
        )
        for n, (commit, value) in enumerate(zip(commits, values, strict=True))
        if value is not None
    ]


@pytest.fixture
def lake(benchlake, monkeypatch):
    monkeypatch.chdir(benchlake.folder)
    return Lake(benchlake.lake)


def found(lake, *columns, **options):
    return lake.history(**options).table.select(columns or "commit").rows()


def repository(folder, count):
    """Its dates run backwards. Gives the hashes, the oldest first."""
    git(folder.parent, "init", "-q", "-b", "main", folder.name)
    commits = (
        f"commit refs/heads/main\ncommitter a <a@example.invalid> {2 * 10**9 - 86400 * n} +0000\n"
        f"data <<E\nstep {n}\nE\n"
        for n in range(count)
    )
    git(folder, "fast-import", "--quiet", lines="\n".join(commits))
    return git(folder, "rev-list", "--reverse", "main").split()


def test_a_step_has_its_commit_its_ratio_and_an_interval_that_holds_it(benchlake, lake):
    benchlake.store(*runs(series(step=17)), *runs(series(seed=1), "flat"))
    [row] = benchlake.rows("history")
    assert (row["model"], row["previous"], row["commit"], row["verdict"]) == ("net", sha(16), sha(17), "slower")
    assert 1.27 < row["ci_low"] < 1.3 < row["ci_high"] < 1.33
    assert (row["suspects"], row["provisional"], row["all_series"]) == (1, False, False)
    assert found(lake, threshold=0.4) == []


@pytest.mark.parametrize(
    ("metric", "options", "verdict"),
    [
        ("throughput_per_s", {}, "faster"),
        ("peak_memory_bytes", {}, "worse"),
        ("accuracy", {}, "better"),
        ("widgets", {}, None),
        ("widgets", {"higher_is_better": False}, "worse"),
    ],
)
def test_the_verdict_is_in_the_metrics_direction(benchlake, lake, metric, options, verdict):
    benchlake.store(*runs(series(step=28), metric=metric))
    assert found(lake, "verdict", **options) == [(verdict,)]
    assert lake.history(**options).gate.passed == (verdict in ("faster", "better"))


def test_values_of_zero_or_less_have_steps_too(benchlake, lake):
    benchlake.store(*runs([0] * 12 + [3] * 12, metric="loss"), *runs([-v for v in series(24, 9)], "other", "loss"))
    rows = found(lake, "commit", "verdict", "ratio", "after")
    assert rows == [(sha(12), "worse", None, pytest.approx(3)), (sha(9), "better", None, pytest.approx(-13, 0.02))]
    lake.history().chart().to_dict()


def test_a_change_in_all_of_a_machines_series_is_one_finding_that_names_what_else_changed(benchlake, lake):
    def env(n):
        return {"versions": {"torch": "2.9" if n >= 20 else "2.8"}, "load": n}

    for seed in range(4):
        slowed = runs(series(step=20, seed=seed), f"m{seed}", env=env, host="a")
        benchlake.store(*slowed, *runs(series(seed=9 + seed), f"m{seed}", host="b"), experiment=str(seed))
    assert found(lake, "host", "commit", "all_series", "also_changed") == [("a", sha(20), True, "torch 2.8 → 2.9")] * 4
    assert lake.history().readable.height == 1
    [finding] = lake.findings().table.filter(topic="What changed")["finding"]
    assert all(part in finding for part in ("All 4 series of a", sha(20)[:8], "machine", "torch 2.8 → 2.9"))


@pytest.mark.parametrize(
    ("labels", "named"),
    [
        ({"params": lambda n: {"saved_as": f"night{n}", "build_number": n}}, None),
        ({"params": lambda n: {"author": "abc"[n % 3]}}, None),
        ({"host": lambda n: f"runner-{sha(n)[:5]}"}, None),
        ({"host": lambda n: "old" if n < 17 else "new"}, "host old → new"),
        ({"params": lambda n: {"torch": "2.8.1" if n < 17 else "2.9.0"}}, "torch 2.8.1 → 2.9.0"),
    ],
)
def test_labels_that_move_on_with_the_commits_part_no_series(benchlake, lake, labels, named):
    benchlake.store(*runs(series(step=17), **labels))
    assert found(lake, "commit", "also_changed") == [(sha(17), named)]


@pytest.mark.parametrize(
    "labels",
    [
        {"params": lambda n: {"batch_size": 1 if n < 15 else 8}},
        {"params": lambda n: {"precision": "int8" if n < 15 else "f32"}, "commits": [sha(n % 15) for n in range(30)]},
        {"host": lambda n: "a" if n < 15 else "b", "commits": [sha(n % 15) for n in range(30)]},
    ],
)
def test_other_work_is_another_series(benchlake, lake, labels):
    benchlake.store(*runs(series(step=15), **labels))
    assert lake.history().table.is_empty()
    assert "2 series" in lake.history().headline


def test_nights_in_experiments_of_their_own_are_one_series(benchlake, lake):
    for night, run in enumerate(runs(series(12, 6))):
        benchlake.store(run, experiment=f"night{night}")
    assert found(lake) == [(sha(6),)]


def test_short_and_full_hashes_are_one_commit(benchlake, lake):
    benchlake.store(*runs(series(step=17)), *runs(series(step=17, seed=1), commits=[sha(n)[:7] for n in range(30)]))
    assert found(lake, "commit", "suspects") == [(sha(17)[:7], 1)]


def test_gits_order_wins_and_commits_that_were_not_measured_give_a_range(benchlake, lake, monkeypatch):
    hashes = repository(benchlake.folder / "repo", 30)
    values = [None if n in (15, 16) else value for n, value in enumerate(series(step=16))]
    benchlake.store(*np.random.default_rng(0).permutation(runs(values, commits=hashes)))
    expected = [(hashes[14], hashes[17], 3, "slower", "step 17")]
    assert found(lake, "previous", "commit", "suspects", "verdict", "subject", repo="repo") == expected
    monkeypatch.chdir("repo")
    assert found(lake) == [(hashes[17],)]


def test_a_folder_that_is_no_repository_is_refused(benchlake, lake):
    benchlake.store(*runs(series()))
    result = benchlake("history", "--repo", benchlake.folder / "missing")
    assert result.status == 1 and "missing" in result.err


def test_without_git_the_commits_date_comes_before_the_date_of_measuring(benchlake, lake):
    def env(n):
        return {"git_commit": sha(n), "git_commit_time": f"{DAY + timedelta(n)}+00:00"}

    late = [replace(run, started_at=DAY + timedelta(99 - n)) for n, run in enumerate(runs(series(step=17), env=env))]
    benchlake.store(*reversed(late))
    assert found(lake, "commit", "verdict") == [(sha(17), "slower")]


def test_unsaved_changes_come_after_their_commit_and_are_marked(benchlake, lake):
    commits = [sha(min(n, 28)) for n in range(30)]
    benchlake.store(
        *runs(series(step=29), commits=commits, env=lambda n: {"git_commit": commits[n], "git_dirty": n > 28})
    )
    assert found(lake, "previous", "commit", "dirty") == [(sha(28), sha(28), True)]


@pytest.mark.parametrize("header", ["commit", "git_sha", "Commit"])
@pytest.mark.parametrize("newest_first", [False, True])
def test_a_table_with_commits(benchlake, lake, header, newest_first):
    rows = [
        f"{DAY + timedelta(n):%Y-%m-%d},{sha(n)[:9]},Fix {n} bugs,net,{value}"
        for n, value in enumerate(series(step=17))
    ]
    benchlake.ingest(
        {"nightly.csv": "\n".join([f"date,{header},message,model,latency_ms", *rows[:: 1 - 2 * newest_first]])}
    )
    assert found(lake, "commit", "verdict", "subject") == [(sha(17)[:9], "slower", "Fix 17 bugs")]


def test_commits_that_are_counted_are_in_the_order_of_their_numbers(benchlake, lake):
    rows = sorted(f"{90 + n},net,{value}" for n, value in enumerate(series(step=17)))
    benchlake.ingest({"nightly.csv": "\n".join(["commit,model,latency_ms", *rows])})
    assert found(lake, "commit", "verdict") == [("107", "slower")]


def test_a_table_with_only_dates(benchlake, lake):
    rows = [
        f"{DAY + timedelta(n, minutes=late)},{model},{value}"
        for late, (model, step) in enumerate({"a": None, "b": 17}.items())
        for n, value in enumerate(series(step=step, seed=late))
    ]
    benchlake.ingest({"nightly.csv": "\n".join(["date,model,latency_ms", *rows])})
    assert found(lake, "model", "commit", "date") == [("b", None, DAY + timedelta(17, minutes=1))]
    lake.history().chart().to_dict()


def asv(n, value):
    milliseconds = (DAY + timedelta(n)).timestamp() * 1000
    facts = {"commit_hash": sha(n), "env_name": "py3.12", "date": milliseconds, "params": {"machine": "box"}}
    results = {"result_columns": ["result", "params"], "results": {"suite.time_sum": [[value], []]}, "version": 2}
    return f"box/{sha(n)[:8]}-py3.12.json", json.dumps(facts | results)


def pytest_benchmark(n, value):
    stats = {"min": value, "max": value, "mean": value, "median": value, "iqr": 0, "rounds": 5, "iterations": 1}
    saved = {
        "machine_info": {"node": f"job-{sha(-n)[:6]}", "python_compiler": "GCC", "python_version": "3.12.1"},
        "commit_info": {"id": sha(n), "time": f"{DAY + timedelta(n):%Y-%m-%dT%H:%M:%S}+00:00", "dirty": False},
        "benchmarks": [{"name": "test_sum", "fullname": "test_a.py::test_sum", "stats": stats}],
    }
    return f"{sha(-n)[:4]}_nightly.json", json.dumps(saved)


@pytest.mark.parametrize("saved", [asv, pytest_benchmark])
def test_a_harness_that_saves_a_file_a_commit(benchlake, lake, saved):
    benchlake.ingest(dict(sorted(saved(n, value) for n, value in enumerate(series(14, 8)))))
    assert found(lake, "commit", "verdict") == [(sha(8), "slower")]


def test_the_history_that_github_action_benchmark_publishes(benchlake, lake):
    jobs = [
        {
            "commit": {"id": sha(n), "message": f"Change {n}\n\nWhy.", "timestamp": f"{DAY + timedelta(n)}Z"},
            "date": 1930000000000 + n,
            "tool": "cargo",
            "benches": [{"name": "sum", "value": value, "unit": "ns/iter"}],
        }
        for n, value in enumerate(series(step=17))
    ]
    benchlake.ingest({"data.js": "window.BENCHMARK_DATA = " + json.dumps({"entries": {"Linux": jobs}})})
    assert found(lake, "commit", "subject") == [(sha(17), "Change 17")]


@pytest.mark.slow
def test_recordings_take_their_commit_from_the_working_folder(benchlake, lake, monkeypatch):
    hashes = repository(benchlake.folder / "repo", 10)
    monkeypatch.chdir("repo")
    for commit, value in zip(hashes, series(10, 5), strict=True):
        subprocess.run(["git", "checkout", "-q", commit], check=True)
        with lake.record(model="net") as run:
            run.log(latency_s=value)
    assert found(lake, "commit", "verdict") == [(hashes[5], "slower")]


def test_runs_with_neither_commits_nor_dates_have_no_answer(benchlake, lake):
    benchlake.store(Run(model="net", samples=[Samples("latency_s", series())]))
    with pytest.raises(Unanswered, match="commit"):
        lake.history()
    assert benchlake("history", "--gate").status == 1


@pytest.mark.parametrize(
    ("values", "status"),
    [
        (series(), 0),
        (series(1), 0),
        (series(step=29), 3),
        (series(step=27), 3),
        (series(step=25), 3),
        (series(step=22), 0),
        (series(step=10), 0),
        (series(step=28, by=0.7), 0),
        (series(29, step=25) + series(1), 0),
        ([*series(29, step=10), 20], 3),
    ],
    ids=["flat", "first", "last", "third", "fifth", "known", "old", "faster", "mended", "again"],
)
def test_the_gate_fails_while_a_change_for_the_worse_is_new(benchlake, lake, values, status):
    benchlake.store(*(replace(run, started_at=DAY + timedelta(n)) for n, run in enumerate(runs(values))))
    assert benchlake("history", "--gate").status == status
    assert benchlake("history").status == 0


def test_the_newest_few_are_provisional_and_the_librarys_gate_raises(benchlake, lake):
    benchlake.store(*runs(series(step=28)))
    assert found(lake, "commit", "provisional") == [(sha(28), True)]
    with pytest.raises(GateFailed, match=sha(28)[:8]):
        lake.history(gate=True)
    assert lake.history(recent=1).gate.passed and lake.history(recent=1).gate.excused


def test_a_benchmark_that_was_dropped_fails_no_gate_and_one_that_crashed_passes_none(benchlake, lake):
    benchlake.store(*runs(series(15, step=13), "dropped"), *runs(series(seed=1)))
    assert benchlake("history", "--gate").status == 0
    benchlake.store(Run(model="net", params={"commit": sha(30)}, error="out of memory"), experiment="crash")
    assert benchlake("history", "--gate").status == 1
    benchlake.store(*runs([10], commits=[sha(30)]), experiment="retry")
    assert benchlake("history", "--gate").status == 0


def test_a_subject_stays_text_in_a_summary(benchlake, lake):
    benchlake.store(*runs(series(step=28), env=lambda n: {"git_commit": sha(n), "git_subject": "![x](y) | @all"}))
    summary = benchlake("history", "--gate", "--format", "markdown").out
    assert summary.count(r"\!\[x\](y) \| \@all") == 2 and "![x]" not in summary


def test_nights_are_one_series_beside_experiments_that_are_rivals(benchlake, lake):
    for seed, experiment in enumerate(["plain", "tuned"]):
        benchlake.store(*runs([value / (1 + seed) for value in series(10, seed=seed)]), experiment=experiment)
    for night, run in enumerate(runs(series(7, 6, 2), commits=[sha(10 + n) for n in range(7)])):
        benchlake.store(run, experiment=f"night{night}")
    assert "3 series" in lake.history().headline
    assert found(lake) == [(sha(16),)] and not lake.history().gate.passed
    lake.history().chart().to_dict()


@pytest.mark.parametrize("name", ["night{}.csv", "job{}/result.csv", "v1.{}.0.csv"])
def test_files_without_dates_are_in_the_order_of_their_numbers(benchlake, lake, name):
    files = {name.format(n): f"commit,model,latency_s\n{sha(n)},net,{v}\n" for n, v in enumerate(series(13, 7))}
    benchlake.ingest(dict(sorted(files.items())))
    assert found(lake, "previous", "commit") == [(sha(6), sha(7))]


def test_hashes_that_are_all_digits_are_not_counted(benchlake, lake):
    hashes = np.random.default_rng(0).integers(10**6, 10**7, 30).astype(str).tolist()
    benchlake.store(*runs(series(step=17), commits=hashes))
    assert found(lake) == [(hashes[17],)]


def test_a_newest_value_that_is_no_number_passes_no_gate_and_nor_does_a_missing_one(benchlake, lake):
    benchlake.store(*runs([*series(8), float("nan")], "void"), *runs(series(8), "absent"), *runs(series(9)))
    told = {notice.code: notice.message for notice in lake.history().notices}
    assert "void" in told["newest_not_finite"] and "absent" in told["newest_absent"]
    assert benchlake("history", "--gate").status == 1
    assert [notice.code for notice in lake.history(where="model != 'void'").gate.unchecked] == ["newest_absent"]
    assert lake.history(where="model = 'net'").gate.passed


def test_the_gate_fails_on_the_night_that_a_recent_gain_is_lost(benchlake, lake):
    benchlake.store(*runs(series(14, 10, 0.5) + series(1)))
    assert not lake.history().gate.passed


@pytest.mark.parametrize(("since", "passes"), [(0, False), (10, True)])
def test_a_drift_fails_the_gate_for_as_long_as_it_goes_on(benchlake, lake, since, passes):
    benchlake.store(*runs([value * 1.02 ** min(n, 29) for n, value in enumerate(series(30 + since))]))
    assert found(lake, "verdict", "gradual") == [("slower", True)]
    assert lake.history().gate.passed == passes
    lake.history().chart().to_dict()
