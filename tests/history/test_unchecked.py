"""`history` and its gate where they cannot tell: an unknown order, a short series, a benchmark that is gone."""

import pytest

from benchlake import Lake, Unanswered
from tests.history.test_history import repository, runs, series, sha


@pytest.fixture
def lake(benchlake, monkeypatch):
    monkeypatch.chdir(benchlake.folder)
    return Lake(benchlake.lake)


def files(names, commits):
    values = series(len(commits), len(commits) - 4)
    return {n: f"commit,model,latency_s\n{c},net,{v}\n" for n, c, v in zip(names, commits, values, strict=True)}


def unchecked(lake):
    return [notice.code for notice in lake.history().gate.unchecked]


def test_files_that_hashes_name_have_no_order_but_gits(benchlake, lake):
    hashes = repository(benchlake.folder / "repo", 10)
    benchlake.ingest(files([f"{name[:7]}/perf.csv" for name in hashes], hashes))
    with pytest.raises(Unanswered, match="no order"):
        lake.history()
    assert [notice.code for notice in lake.findings().notices if notice.code == "no_findings"] == []
    assert lake.history(repo="repo").table["commit"].to_list() == [hashes[6]]


def test_files_that_time_stamps_name_are_in_their_order(benchlake, lake):
    benchlake.ingest(files([f"at{1930000000 + 777 * n}.csv" for n in range(10)], [sha(n) for n in range(10)]))
    assert lake.history().table["commit"].to_list() == [sha(6)]


def test_files_that_hashes_name_are_in_the_order_of_the_calls_that_read_them(benchlake, lake):
    for name, text in files([f"{sha(n)}.csv" for n in range(8)], [sha(n) for n in range(8)]).items():
        lake.ingest(benchlake.write(name, text))
    assert lake.history().table["commit"].to_list() == [sha(4)]


@pytest.mark.parametrize(("step", "causes"), [(26, ["no_order"]), (12, [])])
def test_an_undated_table_passes_only_if_it_does_from_either_end(benchlake, lake, step, causes):
    benchlake.store(*runs(series(step=step, by=2))[::-1])
    assert unchecked(lake) == causes


@pytest.mark.parametrize(("values", "causes"), [([10, 10, 100], ["short_and_worse"]), ([10, 9.5, 10.4], [])])
def test_a_short_series_is_not_called_unchanged_and_passes_unless_it_is_far_worse(benchlake, lake, values, causes):
    benchlake.store(*runs(values))
    assert unchecked(lake) == causes and "No change" not in lake.history().headline


def test_a_weekly_benchmark_is_not_missed_on_other_nights(benchlake, lake):
    weekly = [value if n % 7 == 0 else None for n, value in enumerate(series(seed=1))]
    benchlake.store(*runs(series()), *runs(weekly, "weekly"))
    assert lake.history().gate.passed
