"""The acceptance cases on real logs, where they lie beside the checkout. The logs belong to their authors."""

import json
import subprocess
from contextlib import chdir
from pathlib import Path
from types import ModuleType, SimpleNamespace

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"
CASES = [case for path in sorted(SHARED.glob("cases/*.json")) for case in json.loads(path.read_text())]


@pytest.mark.slow
@pytest.mark.skipif(not CASES, reason="the corpus of real logs is not beside the checkout")
@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_the_case_passes(case, benchlake):
    """By their own checker, whose commands run in this process: starting each anew would take minutes."""

    def run(words, cwd, **options):
        if options.get("shell"):
            return subprocess.run(words, cwd=cwd, **options)
        with chdir(cwd):
            done = benchlake(*words)
        return subprocess.CompletedProcess(words, done.status, done.out, done.err)

    checker = ModuleType("check_cases")
    exec((SHARED / "check_cases").read_text(), vars(checker))
    checker.subprocess = SimpleNamespace(run=run)
    assert checker.run_case(case, [], (SHARED / "corpus").resolve()) == []
