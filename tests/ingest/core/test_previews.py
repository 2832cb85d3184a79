"""The first look at a folder's files spares most readers, and changes no answer."""

import shutil
from pathlib import Path

import pytest

from benchlake.ingest import formats
from benchlake.ingest.log import Log
from benchlake.ingest.outcome import Fate
from benchlake.ingest.pipeline import ingest
from benchlake.ingest.sources import ahead

FIXTURES = Path(__file__).parents[1] / "fixtures"


def asked(path):
    return [reader.name for reader in formats.shortlists([Log(str(path))])[0]]


def test_only_readers_whose_marks_a_file_shows_are_asked_in_their_usual_order(tmp_path):
    (path := tmp_path / "notes.txt").write_text('self \x1b[1mcpu\x1b[0m, "dur"ph"\n')
    names = asked(path)
    assert {"torch_profile", "ort_profile", "torch_trace", "table"} <= set(names) and "trtexec" not in names
    assert names == [name for name in formats.readers() if name in names]


@pytest.mark.parametrize("lines_above", [1_000, 5_000])
def test_a_report_beyond_the_head_is_found(tmp_path, lines_above):
    report = next((FIXTURES / "gnu_time").iterdir()).read_text()
    (tmp_path / "job").mkdir()
    (tmp_path / "job" / "run.log").write_text("still working\n" * lines_above + report)
    assert [outcome.format for outcome in ingest(tmp_path / "lake", [tmp_path / "job"])] == ["gnu_time"]


def test_files_that_no_reader_takes_start_no_helper(tmp_path, monkeypatch):
    folder = shutil.copytree(FIXTURES / "gnu_time", tmp_path / "project")
    for n in range(300):
        (folder / f"{n}.txt").write_text(f"note {n}\n")
    (folder / "broken.log.gz").write_bytes(b"\x1f\x8b\x08")
    monkeypatch.setattr(ahead, "start_module", lambda *words, **settings: pytest.fail("a helper was started"))
    monkeypatch.setattr(ahead, "usable_cores", lambda: 2)
    monkeypatch.setattr(ahead, "FILES_PER_HELPER", 100)
    outcomes = ingest(tmp_path / "lake", [folder])
    told = [outcome.fate for outcome in outcomes if not outcome.holds_no_results]
    assert sorted(told) == [Fate.FAILED, Fate.READ]
