"""`history` against asv's `detect_steps`, and how well it, asv and Apache Otava find the steps of simulated series.

The peers are installed once, into `.venv-history`.
"""

import json
import subprocess
import sys
import venv

import numpy as np
import polars as pl
from harness import BENCHLAKE, ROOT, Figure, alternate, ratio, timed

from benchlake.analysis.history.detector import detect

sys.path.insert(0, str(ROOT / "tests/history"))
import simulated

ENVIRONMENT = ROOT / ".venv-history"
PYTHON = ENVIRONMENT / "bin/python"
PACKAGES = ["asv==0.6.6", "apache-otava==0.8.0"]
THRESHOLD = 0.03

# Each prints the places of every series' steps. Both peers run with their defaults, less what is under the threshold.
READ = "import json, sys\nseries, least = json.load(open(sys.argv[1])), 1.03\n"
ASV = """
from asv.step_detect import detect_steps
def places(values):
    levels = detect_steps(values)
    return [new[0] for old, new in zip(levels, levels[1:]) if max(new[2] / old[2], old[2] / new[2]) > least]
"""
OTAVA = """
from otava.analysis import compute_change_points
def places(values):
    found = ((int(c.index), c.stats.mean_2 / c.stats.mean_1) for c in compute_change_points(values)[0])
    return [place for place, ratio in found if max(ratio, 1 / ratio) > least]
"""
PRINT = "print(json.dumps([places(values) for values in series]))"


def measure(scratch, large):
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    subprocess.run([PYTHON, "-m", "pip", "install", "-q", *PACKAGES], check=True, stdout=sys.stderr)
    yield from _speed(scratch)
    yield from _quality(scratch)


def _speed(scratch):
    rng, table, lake = np.random.default_rng(0), scratch / "nightly.csv", scratch / "lake"
    machines = [simulated.with_steps(rng, simulated.flat(rng, "shared runner", 20, 1000)) for _ in range(10)]
    values = np.exp(np.concatenate([machine.values for machine in machines]))
    commit, row = np.indices(values.T.shape).reshape(2, -1)
    hashes = np.array([f"{number:010x}" for number in rng.integers(2**40, size=1000)])
    labels = {"commit": hashes[commit], "host": np.char.mod("ci%d", row // 20), "model": np.char.mod("case%d", row)}
    pl.DataFrame({**labels, "latency_s": values.T.ravel()}).write_csv(table)
    timed([*BENCHLAKE, "ingest", table, "--lake", lake])
    (scratch / "long.json").write_text(json.dumps(values.tolist()))
    ours, theirs = alternate(
        lambda: timed([*BENCHLAKE, "history", "--lake", lake], cwd=scratch),
        lambda: timed([PYTHON, "-c", READ + ASV + PRINT, scratch / "long.json"]),
    )
    yield ratio("history of 200 series of 1,000 commits, against asv's detect_steps", ours, theirs, at_most=1)
    yield Figure("the same, peak memory", ours.peak_mib, "MiB", at_most=1024)


def _quality(scratch):
    """Its seed is not one that the method was tuned on."""
    rng, sizes = np.random.default_rng(2031), (1, 4, 10, 20) * 3
    machines = [simulated.with_steps(rng, simulated.flat(rng, noise, n)) for noise in simulated.NOISES for n in sizes]
    whole = simulated.Simulated(
        np.concatenate([machine.values for machine in machines]), [own for m in machines for own in m.steps]
    )
    (scratch / "short.json").write_text(json.dumps(np.exp(whole.values).tolist()))
    found = {"history": [[s.place for s in own.steps] for m in machines for own in detect(m.values, THRESHOLD)]}
    for name, program in (("asv", ASV), ("Otava", OTAVA)):
        found[name] = json.loads(
            subprocess.check_output([PYTHON, "-c", READ + program + PRINT, scratch / "short.json"])
        )
    for name, places in found.items():
        score, is_ours = simulated.Score(), name == "history"
        score.add(whole, places)
        detail = f"precision {score.hits / score.reported:.2f}, recall {score.hits / score.planted:.2f}"
        yield Figure(
            f"{name}, on {len(places):,} series", score.f1, "F1", at_least=0.75 if is_ours else None, detail=detail
        )
        yield Figure(f"{name}, flat series with an alarm", 100 * score.alarms, "%", at_most=5 if is_ours else None)
