import shlex
import socket

import pytest

from benchlake.cli import demo


@pytest.mark.slow
def test_the_demo_measures_for_real_marks_what_is_made_up_and_its_commands_run(benchlake, monkeypatch):
    shorter = {"--rounds 6": "--rounds 2", "--trials 24": "--trials 2"}
    for runtime, line in demo._MEASUREMENTS.items():
        for usual, short in shorter.items():
            line = line.replace(usual, short)
        monkeypatch.setitem(demo._MEASUREMENTS, runtime, line)
    result = benchlake("demo", "--no-app")
    assert result.status == 0, result.said
    origins = "SELECT DISTINCT split_part(experiment, '-', 1), kind FROM runs JOIN sources USING (source_id) ORDER BY 1"
    assert benchlake.sql(origins) == [("demo", "capture"), ("recorded", "file"), ("synthetic", "file")]
    suggested = [shlex.split(line)[1:] for line in result.err.splitlines() if line.startswith("  benchlake ")]
    assert len(suggested) == 6
    for words in suggested:
        assert benchlake(*words, *(["--list"] if words[0] == "report" else [])).status == 0, words


def test_without_any_runtime_the_demo_suggests_only_what_works(benchlake, monkeypatch):
    monkeypatch.setattr(demo, "find_spec", lambda name: None)
    result = benchlake("demo", "--no-app")
    assert result.status == 0 and "openvino is not installed" in result.said
    suggested = [line for line in result.err.splitlines() if line.startswith("  benchlake ")]
    assert suggested and not any("demo-openvino" in line for line in suggested)


def test_a_port_that_is_taken_is_refused_in_words(benchlake):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = benchlake("app", "--port", taken.getsockname()[1])
    assert (result.status, "--port" in result.err) == (1, True)
