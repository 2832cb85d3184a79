"""The tables of misread.json, each of which was once refused or misread, from the file to the lake."""

import json
import subprocess
from pathlib import Path

import pytest

CASES = json.loads(Path(__file__).with_name("misread.json").read_text("utf-8"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_the_table_is_stored_as_it_was_meant(benchlake, monkeypatch, case):
    (benchlake.folder / "input").mkdir()
    monkeypatch.chdir(benchlake.folder / "input")
    if "write" in case:
        benchlake.ingest(case["write"])
    for step in case["checks"]:
        for name, text in step.get("write", {}).items():
            benchlake.write(name, text)
        if "shell" in step:
            subprocess.run(step["shell"], shell=True, check=True)
        if "rows" in step:
            assert benchlake.rows(*step["run"]) == [pytest.approx(row) for row in step["rows"]], step["why"]
        else:
            assert benchlake(*step["run"]).status in step["status"], step["why"]
