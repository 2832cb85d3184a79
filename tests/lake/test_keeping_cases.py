"""The sequences of keeping.json, each of which once lost, doubled, relabelled or leaked something."""

import json
import subprocess
from pathlib import Path

import pytest

CASES = json.loads(Path(__file__).with_name("keeping.json").read_text())

pytestmark = pytest.mark.usefixtures("no_catalog", "one_engine")


def marked(case):
    measures = any(step.get("run", [""])[0] in ("bench", "report") for step in case["checks"])
    return pytest.param(case, id=case["name"], marks=[pytest.mark.slow] if measures else [])


@pytest.mark.parametrize("case", [marked(case) for case in CASES])
def test_the_sequence_does_no_harm(benchlake, monkeypatch, case):
    (benchlake.folder / "input").mkdir()
    monkeypatch.chdir(benchlake.folder / "input")
    if "write" in case:
        benchlake.ingest(case["write"])
    for step in case["checks"]:
        for name, text in step.get("write", {}).items():
            benchlake.write(name, text)
        if "shell" in step:
            subprocess.run(step["shell"], shell=True, check=True)
        benchlake.lake = benchlake.folder / step.get("lake", "lake")
        if "count" in step:
            rows = benchlake.rows(*step["run"])
            assert len(rows) == step["count"], step["why"]
            for expected in step.get("rows", []):
                assert pytest.approx(expected) in [{name: row[name] for name in expected} for row in rows], step["why"]
        elif "run" in step:
            assert benchlake(*step["run"]).status in step["status"], step["why"]
