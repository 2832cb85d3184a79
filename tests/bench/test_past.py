"""`bench history` and `bench bisect`, on real repositories. The programs print their figure, so no clock matters."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from benchlake.bench.past import carrying

QUICK = ("--rounds", 2, "--poll", 0, "--as", "none")
COST = ("--extract", r"latency_s:ms=cost (\S+)", *QUICK)


class Project:
    """A repository, whose dates run backwards."""

    def __init__(self, top):
        self.top, self._day = top, 0
        top.mkdir(parents=True)
        self.git("init", "-q", "-b", "main")

    def git(self, *words):
        self._day += 1
        date = f"{1_700_000_000 - self._day * 86_400} +0000"
        env = os.environ | {f"GIT_{who}_DATE": date for who in ("AUTHOR", "COMMITTER")}
        settings = ["-c", "user.name=A", "-c", "user.email=a@example.org", "-c", "protocol.file.allow=always"]
        return subprocess.check_output(["git", *settings, *map(str, words)], cwd=self.top, env=env, text=True).strip()

    def write(self, files):
        for name, text in files.items():
            (self.top / name).parent.mkdir(parents=True, exist_ok=True)
            (self.top / name).write_text(f"{text}\n")

    def commit(self, files):
        self.write(files)
        self.git("add", "--", *files)
        self.git("commit", "-q", "--allow-empty", "-m", f"Change {self._day}")
        return self.git("rev-parse", "HEAD")

    def costs(self, *costs):
        return [self.commit({"cost": f"cost {cost}"}) for cost in costs]

    def files(self):
        """All of them, git's own too."""
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in self.top.rglob("*") if path.is_file()}


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    (folder := tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return folder


@pytest.fixture
def project(tmp_path, monkeypatch, temporary):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    made = Project(tmp_path / "my project")
    monkeypatch.chdir(made.top)
    return made


def bisect(benchlake, *words, status=0):
    result = benchlake("bench", "bisect", "--format", "json", *words)
    assert result.status == status, result.said
    return json.loads(result.out)[0]


def measured(benchlake, *words):
    """Each commit's cost in ms, or None if it failed, in the order that is printed."""
    result = benchlake("bench", "history", "--format", "json", *words)
    assert result.status == 0, result.said
    rows = [row for row in json.loads(result.out) if row["metric"] in ("latency_s", None)]
    return {row["commit"]: row["median"] and round(row["median"] * 1000) for row in rows}


def test_history_and_bisect_name_the_planted_commit(benchlake, project, temporary):
    broken, planted = 14, 19  # the first is where a bisection looks first
    hashes = [
        project.commit(
            {"make.sh": "exit 1" if n == broken else f"echo cost {(130 if n >= planted else 100) + n % 2} >out"}
        )
        for n in range(30)
    ]
    project.write({"make.sh": "stashed"})
    project.git("stash", "-q")
    project.write({"make.sh": "unsaved", "staged": "new", "out": "cost 1"})
    project.git("add", "staged")
    before, words = project.files(), ("HEAD~29..", "--build", "sh make.sh", *COST, "--", "cat", "out")

    costs = measured(benchlake, *words)
    assert list(costs) == hashes
    assert [costs[hashes[n]] for n in (0, broken, planted - 1, planted)] == [100, None, 100, 131]
    stored = benchlake.sql("SELECT params->>'commit', env->>'git_commit', env->>'git_dirty', status FROM runs")
    assert sorted(stored) == sorted((h, h, "false", "failed" if h == hashes[broken] else "ok") for h in hashes)
    changes = benchlake.rows("history", "--metric", "latency_s")
    assert [(row["commit"], row["verdict"]) for row in changes] == [(hashes[planted], "slower")]

    found = bisect(benchlake, *words)
    assert (found["commit"], found["previous"], found["verdict"]) == (hashes[planted], hashes[planted - 1], "slower")
    assert found["ratio"] == pytest.approx(1.31)
    assert project.files() == before and not list(temporary.iterdir())


def test_a_bisection_parts_no_history(benchlake, project):
    hashes = project.costs(100, 100, 100, 100, 130, 130, 130)
    words = ("main", *COST, "--", "cat", "cost")
    measured(benchlake, *words)
    bisect(benchlake, "--experiment", "hunt", *words)
    assert [row["commit"] for row in benchlake.rows("history", "--metric", "latency_s")] == [hashes[4]]
    assert "in 1 series" in benchlake("history", "--metric", "latency_s").said


def test_a_machine_that_drifts_misleads_no_bisection(benchlake, project, tmp_path):
    hashes = [project.commit({"rate": rate}) for rate in (1200, 1200, 1000)]
    slows_the_machine = f"sh -c 'echo >>{tmp_path}/builds'"
    script = f"echo rate $(($(cat rate) / $(wc -l <{tmp_path}/builds)))"
    words = ("main", "--build", slows_the_machine, "--extract", r"mark=rate (\d+)", *QUICK, "--", "sh", "-c", script)
    assert benchlake("bench", "bisect", *words).status == 2
    assert bisect(benchlake, "--higher-is-better", *words)["commit"] == hashes[2]


@pytest.mark.parametrize(
    ("costs", "outcome", "suspects"),
    [((10, 20, 10), "same", []), (("none", 20, 10), "better", []), ((10, "none", 20), "unbuildable", [1, 2])],
)
def test_bisect_names_no_commit_that_it_cannot_blame(benchlake, project, costs, outcome, suspects):
    hashes = project.costs(*costs)
    found = bisect(benchlake, "main", *COST, "--", "cat", "cost", status=1)
    assert (found["commit"], found["outcome"], found["suspects"]) == (None, outcome, [hashes[n] for n in suspects])


def test_noise_gets_more_rounds_and_then_no_answer(benchlake, project):
    project.costs(100, 105)
    script = "echo >>calls; echo cost $(($(cut -c6- cost) + $(wc -l <calls) % 2 * 100))"
    found = bisect(benchlake, "main", *COST, "--", "sh", "-c", script, status=1)
    assert (found["commit"], found["outcome"]) == (None, "noisy")
    assert benchlake.sql("SELECT count(*) FROM samples WHERE metric = 'latency_s' GROUP BY run_id") == [(8,), (8,)]


def test_bisect_follows_the_worst_cell_into_a_merged_branch(benchlake, project):
    project.commit({"a": "cost 10", "b": "cost 10"})
    project.git("tag", "-a", "v1", "-m", "The first")
    project.git("checkout", "-q", "-b", "topic")
    planted = project.commit({"b": "cost 20"})
    project.git("checkout", "-q", "main")
    project.commit({"a": "cost 11"})
    project.git("merge", "-q", "--no-edit", "topic")
    found = bisect(benchlake, "v1..main", "--param", "file=a,b", *COST, "--", "cat", "{file}")
    assert (found["commit"], found["merge"], found["ratio"]) == (planted, project.git("rev-parse", "main"), 2)


def test_scripts_that_a_commit_lacks_are_brought_along_in_a_subfolder(benchlake, project, monkeypatch):
    hashes = [*project.costs(10, 20), project.commit({"tools/show.sh": "cat ../cost"})]
    project.write(
        {"tools/mine.sh": '. ./helper.sh; sh "$1"; echo spoilt >log', "tools/helper.sh": "", "tools/log": "mine"}
    )
    project.write({"cost": "cost 99"})
    monkeypatch.chdir(project.top / "tools")
    before, command = project.files(), ("sh", "mine.sh", project.top / "tools/show.sh", "log")
    assert measured(benchlake, "HEAD", *COST, "--", *command) == dict(zip(hashes, (10, 20, 20), strict=True))
    assert set(measured(benchlake, "HEAD~1..", "--carry", "../cost", *COST, "--", *command).values()) == {99}
    assert project.files() == before


def test_a_large_file_is_not_the_users_own_either(benchlake, project, monkeypatch):
    project.costs(10, 20)
    project.write({"data/small": "mine"})
    with open("data/big", "wb") as big:
        big.truncate(carrying.SHARED_ABOVE_BYTES + 1)
    words = ("HEAD~1..", *COST, "--", "sh", "-c", "echo spoilt | tee -a data/big data/small; test -d data && cat cost")
    assert list(measured(benchlake, *words).values()) == [10, 20]
    assert os.path.getsize("data/big") == carrying.SHARED_ABOVE_BYTES + 1 and Path("data/small").read_text() == "mine\n"
    usage = shutil.disk_usage(".")._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    assert "Set TMPDIR" in benchlake("bench", "history", *words).said


def test_an_installed_python_project_is_measured_at_its_commit(benchlake, project):
    project.commit({"pyproject.toml": "", ".gitignore": ".venv"})
    hashes = [project.commit({"src/net.py": f"print('cost {cost}')"}) for cost in (10, 20)]
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", ".venv"], check=True)
    (next(Path(".venv").glob("lib/*/site-packages")) / "net.pth").write_text(str(project.top / "src"))
    costs = measured(benchlake, "HEAD~1..", *COST, "--", ".venv/bin/python", "-m", "net")
    assert costs == dict(zip(hashes, (10, 20), strict=True))


def test_submodules_and_tags_are_there_in_a_shallow_clone(benchlake, project, tmp_path, monkeypatch):
    library = Project(tmp_path / "library")
    library.costs(10)
    project.costs(1, 1)
    project.git("submodule", "add", "-q", library.top, "lib")
    hashes = [project.commit({"cost": "cost 1"})]
    project.git("tag", "v1")
    library.costs(20)
    project.git("-C", "lib", "pull", "-q")
    project.git("add", "lib")
    hashes.append(project.commit({"cost": "cost 1"}))
    project.git("clone", "-q", "--depth", 2, "--recurse-submodules", project.top.as_uri(), tmp_path / "clone")
    monkeypatch.chdir(tmp_path / "clone")
    costs = measured(benchlake, "HEAD", "--build", "git describe --tags", *COST, "--", "cat", "lib/cost")
    assert costs == dict(zip(hashes, (10, 20), strict=True))
    assert "--unshallow" in benchlake("bench", "history", "HEAD~3..", "--", "true").said


@pytest.mark.parametrize(
    "words",
    [
        ("HEAD..HEAD~1", "--", "true"),
        ("HEAD~1...HEAD", "--", "true"),
        ("--", "cat", "cost"),
        ("main", "--", "no-such-program"),
        ("main", "--", "./program"),
        ("main", "--build", "make && make test", "--", "true"),
        ("main", "--build", "pip install -e .", "--", "true"),
        ("main", "--carry", "..", "--", "true"),
        ("main", "--param", "commit=1", "--", "true"),
        ("main", "--adb", "--", "true"),
    ],
    ids=" ".join,
)
def test_what_would_measure_the_wrong_thing_is_refused_at_once(benchlake, project, words):
    project.costs(10, 20)
    Path("program").write_bytes(Path("/bin/true").read_bytes())
    Path("program").chmod(0o755)
    assert benchlake("bench", "history", *words).status in (1, 2)
    assert not benchlake.lake.exists()


def test_only_the_same_work_is_resumed(benchlake, project, tmp_path):
    project.costs(10, 20)
    project.write({"mine.sh": "cat cost"})
    words = ("main", "--build", f"sh -c 'echo {{commit}} >>{tmp_path}/built'", *COST, "--", "sh", "mine.sh")
    measured(benchlake, *words)
    project.costs(30)
    costs = measured(benchlake, *words)
    assert list(costs.values()) == [10, 20, 30] and (tmp_path / "built").read_text().split() == list(costs)
    project.write({"mine.sh": "echo cost 5"})
    assert list(measured(benchlake, *words).values()) == [5, 5, 5]
    assert benchlake.sql("SELECT count(*) FROM runs GROUP BY params->>'inputs_version'") == [(3,), (3,)]


@pytest.mark.slow
def test_a_stopped_run_leaves_nothing_and_goes_on(benchlake, project, tmp_path, temporary, start, until, gone):
    hashes, stalled = project.costs(10, 15), tmp_path / "stalled"
    build = f"sh -c 'if [ ! -e {stalled} ]; then echo $$ >{stalled}; sleep 60; fi'"
    before, words = project.files(), ("main", "--build", build, *COST, "--", "cat", "cost")
    for stop, status in ((signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)):
        stalled.unlink(missing_ok=True)
        process = start("bench", "bisect", *words)
        until(lambda: stalled.exists() and stalled.read_text())
        process.send_signal(stop)
        assert process.wait() == status
        until(lambda: gone(stalled.read_text()))
        assert bool(list(temporary.iterdir())) == (stop == signal.SIGKILL)
    assert list(measured(benchlake, *words)) == hashes
    assert project.files() == before and not list(temporary.iterdir())
