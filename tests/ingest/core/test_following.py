"""A watcher parses only what a long log has gained, and stores what one reading of the whole log would."""

import json
from itertools import pairwise

import pytest

from benchlake import Lake
from benchlake.ingest import formats
from benchlake.ingest.options import Labels, Options
from benchlake.ingest.outcome import Fate
from benchlake.ingest.pipeline import Watcher

SAMPLES = "SELECT model, host, metric, round, iteration, value FROM samples ORDER BY ALL"
TRIALS = "SELECT device, workload, line, iteration, status, mean_cost_s FROM trials ORDER BY ALL"
RUNS = "SELECT model, device, host, status, error FROM runs ORDER BY ALL"


def row(n):
    return f"mé{n % 2 + n // 130},{n // 20},{n + 0.5}\n"


def record(n):
    return json.dumps({"model": f"m{n % 2 + n // 130}", "latency_ms": n + 0.5}) + "\n"


def trial(n):
    task = ["llvm" if n < 130 else "cuda", "dense", [["TENSOR", [1, 8 + n % 2], "float32"]], {}]
    result = [[n + 0.5], 4 if 130 <= n < 145 else 0, 1, 1]
    return json.dumps({"input": task, "config": {"entity": [["tile", "ot", n]]}, "result": result}) + "\n"


LOGS = {"t.csv": ("model,round,latency_ms\n", row), "t.jsonl": ("", record), "t.log": ("", trial)}


class Followed:
    def __init__(self, benchlake, monkeypatch, name):
        self.header, self.line = LOGS[name]
        self.path, self._benchlake = benchlake.write(name, ""), benchlake
        self.path.write_bytes(self.header.encode() + self.lines(0, 120))
        monkeypatch.setattr("benchlake.ingest.text.CHUNK_BYTES", self.path.stat().st_size * 2 // 3)
        monkeypatch.setattr("benchlake.ingest.log.HEAD_BYTES", 512)
        self.watcher = Watcher(benchlake.lake, [self.path], Options(Labels(host="pi")))
        self.watcher.look()
        self.whole_readings, recognise = 0, formats.recognise

        def counted(log):
            self.whole_readings += 1
            return recognise(log)

        monkeypatch.setattr(formats, "recognise", counted)

    def lines(self, start, stop):
        return "".join(map(self.line, range(start, stop))).encode()

    def add(self, content):
        with open(self.path, "ab") as file:
            file.write(content)
        return self.watcher.look()

    def assert_as_one_reading(self):
        whole = Lake(self._benchlake.folder / "whole")
        whole.ingest(self.path, host="pi")
        for query in (SAMPLES, TRIALS, RUNS):
            assert self._benchlake.sql(query) == whole.sql(query).rows()
        assert Lake(self._benchlake.lake).ingest(self.path).table["outcome"].to_list() == ["unchanged"]


@pytest.fixture
def follow(benchlake, monkeypatch):
    return lambda name="t.csv": Followed(benchlake, monkeypatch, name)


@pytest.mark.parametrize("name", LOGS)
def test_added_lines_are_parsed_alone_wherever_they_are_cut(follow, name):
    log = follow(name)
    added = log.lines(120, 160)
    cuts = [0, 2, len(added) // 2, len(added) // 2 + 1, len(added) - 3, len(added)]
    for start, stop in pairwise(cuts):
        log.add(added[start:stop])
    assert log.whole_readings == 0
    log.assert_as_one_reading()


@pytest.mark.parametrize(
    ("name", "odd"),
    [
        ("t.csv", b"m0,6,OOM\n"),
        ("t.csv", b"Total,,7200\n"),
        ("t.csv", b"\nmodel,power_w\nx,3\n"),
        ("t.jsonl", b'{"model": "m0", "latency_ms": 1, "power_w": 3}\n'),
        ("t.log", b"{cut\n"),
    ],
)
def test_after_an_odd_line_nothing_is_lost_or_doubled(benchlake, follow, name, odd):
    log = follow(name)
    for added in (log.lines(120, 125), odd, b"y,4\n" if b"x,3" in odd else log.lines(125, 130)):
        log.add(added)
    log.assert_as_one_reading()


def test_a_change_to_an_earlier_byte_is_not_missed(benchlake, follow):
    log = follow()
    log.add(log.lines(120, 125))
    before = benchlake.sql(SAMPLES)
    log.path.write_bytes(log.path.read_bytes().replace(b",60.5", b",61.5"))
    assert [outcome.fate for outcome in log.add(log.lines(125, 130))] == [Fate.FAILED]
    assert benchlake.sql(SAMPLES) == before


def test_other_commands_may_come_between(benchlake, follow):
    log = follow()
    benchlake("lake", "relabel", "--where", "model = 'mé0'", "--set", "model=even", "--yes")
    benchlake("lake", "remove", "--where", "model = 'mé1'", "--yes")
    log.add(log.lines(120, 124))
    assert log.whole_readings == 0
    with open(log.path, "ab") as file:
        file.write(log.lines(124, 126))
    benchlake("ingest", log.path)
    log.add(log.lines(126, 128))
    counts = "SELECT model, count(*), count(DISTINCT value), count(DISTINCT run_id) FROM samples GROUP BY 1 ORDER BY 1"
    assert benchlake.sql(counts) == [("even", 64, 64, 1), ("mé1", 4, 4, 1)]
