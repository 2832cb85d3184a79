import json

import pytest


def test_a_worker_is_a_round_without_its_warmups(read, sample):
    (run,) = read({"before.json": sample("pyperf")})
    assert (run["model"], run["host"], run["started_at"][:19]) == ("sort", "builder", "2031-03-04T05:06:07")
    assert run["rounds"] == {
        "latency_s": [[0.021, 0.023], [0.025, 0.027]],
        "peak_memory_bytes": [[20480000], [20484096]],
    }


@pytest.mark.parametrize(
    ("date", "started_at"),
    [
        ("Tue Mar  4 05:06:07 2031", "2031-03-04T05:06:07"),
        ("2031/03/04 06:06:07 +0100", "2031-03-04T05:06:07"),
        ("04.03.2031 05:06", "2031-03-04T05:06:00"),
        ("3/14/2031 5:06 PM", "2031-03-14T17:06:00"),
        ("03/04/2031 05:06", None),
    ],
)
def test_a_date_in_another_spelling_is_kept_if_it_has_one_reading(read, sample, date, started_at):
    (run,) = read({"before.json": sample("pyperf").replace("2031-03-04 05:06:07", date)})
    assert run["started_at"] == started_at


def test_units_commands_commits_and_the_oldest_format(read):
    benchmarks = [
        {"metadata": {"name": "timeit", "timeit_stmt": "'[0] * 9'", "unit": "byte"}, "runs": [{"values": [4096]}]},
        {"metadata": {"name": "command", "command": "make"}, "runs": [{"values": [2.5]}]},
        {"common_metadata": {"name": "early"}, "runs": [{"samples": [0.5]}]},
    ]
    metadata = {"loops": 1, "commit_id": "5c1d7e0a9b", "commit_date": "2031-03-04T05:06:07+01:00"}
    runs = read({"r.json": json.dumps({"benchmarks": benchmarks, "metadata": metadata})})
    assert [(run["model"], run["rounds"]) for run in runs] == [
        ("[0] * 9", {"peak_memory_bytes": [[4096]]}),
        ("make", {"total_time_s": [[2.5]]}),
        ("early", {"latency_s": [[0.5]]}),
    ]
    assert (runs[0]["params"]["commit"], runs[0]["env"]["git_commit_time"]) == ("5c1d7e0a", "2031-03-04T04:06:07+00:00")


def test_pyperformances_closing_report_does_not_count_again(read, sample):
    report = "\n### sort ###\nMean +- std dev: 24.0 ms +- 2.5 ms\n\n### heap ###\nMean +- std dev: 2.0 MB +- 1.0 kB\n"
    assert [(run["model"], run["figures"]) for run in read({"before.txt": sample("pyperf_console") + report})] == [
        ("sort", {"latency_s.mean": 0.024, "latency_s.std": 0.0025}),
        ("load", {"latency_s.mean": 1.25, "latency_s.std": 0.04}),
        ("heap", {"peak_memory_bytes.mean": 2 * 2**20, "peak_memory_bytes.std": 1024}),
    ]
