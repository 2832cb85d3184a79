import os
import subprocess
import sys
import time

import psutil
import pytest


class Sysfs:
    """A made-up /sys, which is all that the meters see."""

    def __init__(self, root):
        self.root = root

    def write(self, folder, **files):
        (self.root / folder).mkdir(parents=True, exist_ok=True)
        for name, value in files.items():
            draft = self.root / folder / "draft"
            draft.write_text(f"{value}\n")
            draft.replace(self.root / folder / name)

    def rapl(self, zone, name, joules, range_j=1000):
        counts = {"energy_uj": round(joules * 1e6), "max_energy_range_uj": range_j * 10**6}
        self.write(f"class/powercap/{zone}", name=name, **counts)


@pytest.fixture(autouse=True)
def sysfs(tmp_path, monkeypatch):
    monkeypatch.setenv("BENCHLAKE_SYSFS", str(tmp_path / "sys"))
    return Sysfs(tmp_path / "sys")


@pytest.fixture(autouse=True)
def quick(no_catalog, no_load_reading):
    """Tests that `start` a process still meet both."""


@pytest.fixture
def forty_watts(sysfs, monkeypatch):
    """A RAPL package whose counter follows the clock, and wraps every 2.5 s."""
    from benchlake.bench.meters import rapl

    sysfs.rapl("intel-rapl:0", "package-0", 0, range_j=100)
    read = rapl.number
    moving = lambda path: int(time.monotonic() * 40e6) % 10**8 if path.name == "energy_uj" else read(path)  # noqa: E731
    monkeypatch.setattr(rapl, "number", moving)


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Makes a shell script, in a folder that leads the PATH. The working folder is the scratch one."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path)

    def make(name, script):
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
        return folder / name

    return make


@pytest.fixture
def board(program):
    """Stand-ins for ssh and adb that join their arguments for a shell, as the real ones do."""
    program("ssh", 'echo "$1" >> ssh-hosts; shift; exec sh -c "$*"')
    program("adb", '[ "$1" = get-serialno ] && { echo R5CT20; exit; }; shift; sh -c "$*" 2>&1; exit 0')


@pytest.fixture
def start(benchlake):
    """Starts benchlake as a process of its own."""
    started = []

    def start(*words, env=None):
        environment = {**(env or os.environ), "BENCHLAKE_LAKE": str(benchlake.lake)}
        command = [sys.executable, "-m", "benchlake", *map(str, words)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        started.append(subprocess.Popen(command, env=environment, text=True, **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
        process.stdout.close()


@pytest.fixture
def until():
    def until(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.02)

    return until


@pytest.fixture
def gone():
    def gone(pid):
        try:
            return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return gone
