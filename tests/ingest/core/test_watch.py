import signal
import subprocess
import sys

import pytest

from benchlake.ingest.options import Options
from benchlake.ingest.outcome import Fate
from benchlake.ingest.pipeline import Watcher

VALUES = "SELECT value FROM samples ORDER BY 1"


@pytest.fixture
def watcher(benchlake):
    return Watcher(benchlake.lake, [benchlake.folder / "input"], Options())


def test_a_half_written_line_waits(benchlake, watcher):
    benchlake.write("t.csv", "time_s\n1\n2")
    watcher.look()
    assert benchlake.sql(VALUES) == [(1,)]
    benchlake.write("t.csv", "time_s\n1\n25\n3")
    watcher.look()
    assert benchlake.sql(VALUES) == [(1,), (25,)]
    benchlake("ingest", benchlake.folder / "input")
    assert benchlake.sql(VALUES) == [(1,), (3,), (25,)]


def test_untouched_files_are_neither_opened_nor_reported(benchlake, watcher, monkeypatch):
    for name, content in {"t.csv": "time_s\n1\n", "notes.txt": "hello\n", "bad.csv": "time_s\nOOM\n"}.items():
        benchlake.write(name, content)
    (benchlake.folder / "input/dangling").symlink_to("gone")
    assert len(watcher.look()) == 4
    monkeypatch.setattr("benchlake.ingest.pipeline.ingest_files", lambda *_, **__: pytest.fail("a file was opened"))
    assert watcher.look() == []


def test_only_news_is_reported(benchlake, watcher):
    benchlake.write("notes.txt", "hello\n")
    benchlake.write("t.csv", "time_s\n1\nOOM\n")
    assert watcher.look()[1].decisions
    benchlake.write("notes.txt", "hello again\n")
    benchlake.write("t.csv", "time_s\n1\nOOM\n2\nbad\n")
    [news] = watcher.look()
    assert (news.decisions, [problem[:6] for problem in news.problems]) == ([], ["line 5"])


def test_a_folder_and_its_rows_may_come_later(benchlake, watcher):
    assert "not there" in watcher.look()[0].reason
    benchlake.write("deep/t.csv", "time_s\n")
    watcher.look()
    benchlake.write("deep/t.csv", "time_s\n1\n")
    watcher.look()
    assert [outcome.fate for outcome in watcher.latest.values()] == [Fate.READ]


def test_a_rewritten_file_keeps_its_old_rows(benchlake, watcher):
    benchlake.write("t.csv", "time_s\n1\n")
    watcher.look()
    benchlake.write("t.csv", "time_s\n22\n")
    assert watcher.look()[0].fate is Fate.FAILED
    assert benchlake.sql(VALUES) == [(1,)]


@pytest.mark.slow
def test_the_command_follows_a_log_until_ctrl_c(benchlake):
    path = benchlake.write("t.csv", "time_s\n1\n")
    command = [sys.executable, "-m", "benchlake", "ingest", path, "--watch"]
    with subprocess.Popen(
        [*command, "--lake", benchlake.lake],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits it ignored
    ) as child:
        reads = (line for line in child.stderr if "t.csv: table, 1 run" in line)
        next(reads)
        with open(path, "a") as file:
            file.write("2\n")
        next(reads)
        child.send_signal(signal.SIGINT)
        out, err = child.communicate(timeout=30)
    assert (child.returncode, "read as table" in out, "Traceback" in err) == (0, True, False)
    assert benchlake.sql(VALUES) == [(1,), (2,)]
