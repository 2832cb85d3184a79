"""The acceptance cases on real logs, where they lie beside the checkout. The logs belong to their authors."""

import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"


@pytest.mark.slow
@pytest.mark.skipif(not (SHARED / "check_cases").exists(), reason="the corpus of real logs is not beside the checkout")
def test_the_cases_pass():
    command = shlex.join([sys.executable, "-m", "benchlake"])
    words = [sys.executable, SHARED / "check_cases", "--command", command, *sorted(SHARED.glob("cases/*.json"))]
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
