"""Logs of `key=value` lines."""

import pytest

from benchlake.ingest import formats
from benchlake.ingest.log import Log
from benchlake.ingest.refusals import Declined


@pytest.mark.parametrize(
    "line",
    [
        "model=resnet batch=8 latency_ms=4.5",
        "model=resnet, batch=8, latency=4.5 ms",
        'model="resnet" | bs=8 | time=4.5ms',
        "2026-01-02 10:00:01,123 - bench - INFO - model = resnet; batch_size = 8; latency(ms) = 4.5",
    ],
)
@pytest.mark.parametrize(
    "noise", ["", "Loading\nUserWarning: use_reentrant=False\n 50%|██| 5/10 [4.5it/s, loss=0.51]\n"]
)
def test_each_line_with_a_result_is_a_row(read, line, noise):
    found = read(f"{noise}{line}\n" * 2, "job.log")
    assert found.values == [("batch_size=8 model=resnet", "latency_s", 0.0045)] * 2


def test_a_failure_keeps_its_labels(read):
    runs = read("batch=1 error=OOM\nbatch=8 latency_ms=4.5 fps=1777.7\nbatch=64 latency_ms=OOM\n", "job.log").runs
    assert [(run.params["batch_size"], bool(run.error)) for run in runs] == [(1, True), (8, False), (64, True)]


@pytest.mark.parametrize(
    ("log", "labels"),
    [
        ("device=npu\n{}\ndevice=dsp\n{}\n", ["device=dsp", "device=npu"]),
        ("flavour=a pid=1\n{}\nflavour=b pid=2\n{}\n", ["flavour=a", "flavour=b"]),
        ("== alpha ==\n{}\n== beta ==\n{} memory_mb=12.5\n", ["section=alpha", "section=beta"]),
        ("warmup {}\nbench {}\n", ["tag=bench", "tag=warmup"]),
        ("Running a\nmodel=a {}\nRunning b\nmodel=b {}\n", ["model=a", "model=b"]),
    ],
)
def test_what_stands_above_or_before_a_row_keeps_it_apart(read, log, labels):
    found = read(log.format("latency_ms=4.51", "latency_ms=9.13"), "job.log")
    assert [name for name, metric, _ in found.values if metric == "latency_s"] == labels


def test_a_heading_may_number_the_rounds(read):
    [run] = read("Run 1/2\nEpoch 1: loss=0.931\nEpoch 2: loss=0.712\nRun 2/2\nEpoch 1: loss=0.941\n", "job.log").runs
    assert list(run.samples[0].round) == [0, 0, 1]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("server.log", 'method=GET path=/x model=llama latency=3.21ms\nmsg="loaded" model=llama duration=3.21s\n'),
        ("db.log", "conn=4 host=db1 duration=12.53ms\nconn=5 host=db1 duration=12.71ms\n"),
        ("job.txt", "model=resnet\nbatch=8\nfps=30\ntimeout_s=2.5\nmax_latency_ms=20\n"),
        ("config.txt", "model=resnet latency_ms=12.53\n"),
        ("notes.txt", "x = run(model=m, latency_ms=4.23)\n# model=m latency_ms=4.23\n"),
    ],
)
def test_other_pairs_give_no_runs(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(Declined):
        formats.recognise(Log(str(tmp_path / name)))


def test_a_log_that_grows_under_a_new_heading_is_stored_once(benchlake):
    first = "== alpha ==\nbatch=8 latency_ms=4.51\n"
    benchlake.ingest({"job.log": first})
    benchlake.ingest({"job.log": first + "== beta ==\nbatch=8 latency_ms=9.13\n"})
    rows = benchlake.rows("sql", "SELECT count(*) AS n, count(DISTINCT params) AS series FROM samples")
    assert rows == [{"n": 2, "series": 2}]
