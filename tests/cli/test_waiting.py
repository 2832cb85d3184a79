"""A slow question shows on a terminal that it is being worked on."""

import sys

import pytest

from benchlake.cli import waiting
from benchlake.lake.records import Run, Samples

QUESTIONS = [["stats"], ["findings"], ["choose"], ["sql", "FROM samples"], ["sql", "FROM samples", "--format=json"]]


@pytest.mark.parametrize("words", QUESTIONS, ids=" ".join)
def test_only_a_terminal_shows_the_wait_and_none_of_it_stays(benchlake, monkeypatch, words):
    benchlake.store(Run(model="net", samples=[Samples("latency_s", [1.0, 2.0])]))
    monkeypatch.setattr(waiting, "PATIENCE_S", 0)
    piped = benchlake(*words)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    shown = benchlake(*words)
    assert "Working" not in piped.out + piped.err
    *frames, blank, rest = shown.err.split("\r")
    assert "Working" in frames[-1] and blank == " " * len(frames[-1])
    assert (shown.out, "Working" in rest) == (piped.out, False)
