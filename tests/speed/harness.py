"""What the benchmarks share: timing whole commands, and printing each figure beside its target.

A benchmark is a module of this folder with a function `measure(scratch, large)` that yields `Figure`s.
"""

import json
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BENCHLAKE = [sys.executable, "-m", "benchlake"]

# A child inherits its parent's peak memory, so each command is started by a small process of its own.
_TIMER = """
import json, os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(json.dumps([os.waitstatus_to_exitcode(status), time.perf_counter() - start, usage.ru_maxrss / 1024]))
"""


@dataclass(frozen=True)
class Timing:
    wall_s: float
    peak_mib: float


@dataclass(frozen=True)
class Figure:
    """`value` is usually a ratio to a baseline of the same run. `detail` gives the raw numbers."""

    name: str
    value: float
    unit: str = "×"
    at_most: float | None = None
    at_least: float | None = None
    detail: str = ""

    @property
    def met(self):
        return (self.at_most is None or self.value <= self.at_most) and (
            self.at_least is None or self.value >= self.at_least
        )


def timed(command, cwd=None, env=None, statuses=(0,)):
    done = subprocess.run(
        [sys.executable, "-S", "-c", _TIMER, *map(str, command)], cwd=cwd, env=env, capture_output=True, text=True
    )
    status, wall_s, peak_mib = json.loads(done.stdout)
    if status not in statuses:
        raise RuntimeError(f"{command} ended with {status}: {done.stderr[-2000:]}")
    return Timing(wall_s, peak_mib)


def alternate(*jobs, repeats=3):
    """Run functions that return a `Timing` in turn, so that drift hits all alike. Gives each one's median."""
    rounds = [[job() for job in jobs] for _ in range(repeats)]
    return [
        Timing(statistics.median(t.wall_s for t in timings), max(t.peak_mib for t in timings))
        for timings in zip(*rounds, strict=True)
    ]


def ratio(name, ours, baseline, at_most):
    detail = f"{ours.wall_s:.2f} s against {baseline.wall_s:.2f} s; {ours.peak_mib:.0f} MiB"
    return Figure(name, ours.wall_s / baseline.wall_s, at_most=at_most, detail=detail)
