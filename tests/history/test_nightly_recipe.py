"""The commands of examples/nightly.yml, night after night, in a repository whose program gets slower."""

import re
import shlex
import sys
from pathlib import Path

import pytest

from benchlake.git import git

pytestmark = pytest.mark.usefixtures("no_load_reading")

RECIPE = (Path(__file__).parents[2] / "examples" / "nightly.yml").read_text()
SUMMARY = ' >> "$GITHUB_STEP_SUMMARY"'


@pytest.mark.slow
def test_the_job_fails_on_the_night_of_the_slow_commit_and_its_summary_names_it(benchlake, monkeypatch):
    measure, judge = re.findall(r"run: benchlake (.*)", RECIPE)
    assert judge.endswith(SUMMARY)
    repo = benchlake.write("benchmark.py", "").parent
    monkeypatch.chdir(repo)
    git(repo, "init", "-q")
    statuses = []
    for night, took in enumerate([10.0, 10.1, 9.9, 10.05, 10.0, 15.0]):
        benchlake.write("benchmark.py", f"print('took {took} ms')")
        git(repo, "add", ".")
        git(repo, "-c", "user.name=a", "-c", "user.email=a@example.invalid", "commit", "-qm", f"Night {night}")
        measured = benchlake(*(sys.executable if word == "python" else word for word in shlex.split(measure)))
        assert measured.status == 0, measured.said
        judged = benchlake(*shlex.split(judge.removesuffix(SUMMARY)))
        statuses.append(judged.status)
    assert statuses == [0, 0, 0, 0, 0, 3]
    assert all(part in judged.out for part in (git(repo, "rev-parse", "HEAD")[:8], "| slower |", "Night 5"))
