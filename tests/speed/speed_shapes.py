"""Each question on a lake with ten times the parameters, series, metrics, experiments or commits."""

import hashlib
import itertools
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial

import numpy as np
from harness import BENCHLAKE, Figure, alternate, ratio, timed

from benchlake.lake.change import change
from benchlake.lake.records import Run, Samples, Source
from benchlake.lake.rows import Rows
from benchlake.lake.store import Entry, store

QUESTIONS = {
    "stats": ["stats"],
    "compare": ["compare", "--metric=latency_s", "--base=experiment = 'e0'", "--new=experiment != 'e0'"],
    "findings": ["findings"],
    "choose": ["choose", "--best=latency_s", "--require=energy_j <= 1"],
    "history": ["history", "--metric=latency_s"],
}
_SETTINGS = list(itertools.product(("CPU", "GPU"), (1, 8), ("f32", "int8")))
_ROUNDS, _CALLS = 3, 10


@dataclass(frozen=True)
class Shape:
    """A run for each series, experiment and commit. Of its further `parameters`, a share `vary` with the real ones."""

    series: int = 24
    metrics: int = 2
    experiments: int = 2
    commits: int = 10
    parameters: int = 0
    vary: float = 0.0


# What grows, the smaller lake, and how many times as long the larger may take.
GROWTH = {
    "constant parameters": ("parameters", Shape(parameters=100), 3),
    "parameters that vary together": ("parameters", Shape(parameters=100, vary=0.5), 3),
    "series": ("series", Shape(series=48), 12),
    "metrics": ("metrics", Shape(metrics=5, commits=5), 12),
    "experiments": ("experiments", Shape(experiments=10, commits=2), 12),
    "commits": ("commits", Shape(commits=20), 12),
}


def measure(scratch, large):
    for name, (field, small, most) in GROWTH.items():
        sizes = getattr(small, field), 10 * getattr(small, field)
        lakes = [fill(scratch / f"{size} {name}", replace(small, **{field: size})) for size in sizes]
        for question, words in QUESTIONS.items():
            jobs = (partial(timed, [*BENCHLAKE, *words, "--lake", lake], cwd=scratch) for lake in lakes)
            smaller, larger = alternate(*jobs, repeats=3 if large else 1)
            yield ratio(f"{question} with {sizes[1]:,} {name}, against {sizes[0]:,}", larger, smaller, at_most=most)
            if field == "parameters":
                yield Figure("the same, peak memory", larger.peak_mib, "MiB", at_most=500)


def fill(lake, shape):
    rng = np.random.default_rng(0)
    entries = [
        Entry(
            Source(f"/shapes/e{experiment}", "synthetic", f"e{experiment}"),
            Rows([_run(rng, shape, *place) for place in itertools.product(range(shape.commits), range(shape.series))]),
        )
        for experiment in range(shape.experiments)
    ]
    with change(lake) as changing:
        store(changing, entries)
    return lake


def _run(rng, shape, commit, series):
    """One series in five gets slower halfway through the commits."""
    model, setting = divmod(series, len(_SETTINGS))
    device, batch_size, precision = _SETTINGS[setting]
    level = 0.001 * (1 + model) * (1 + setting) * (1.2 if series % 5 == 0 and 2 * commit >= shape.commits else 1)
    names = ["latency_s", "energy_j", *(f"stage{n}_time_s" for n in range(2, shape.metrics))]
    rounds, calls = np.indices((_ROUNDS, _CALLS)).reshape(2, -1).tolist()
    samples = [Samples(name, (level * rng.lognormal(0, 0.03, len(calls))).tolist(), rounds, calls) for name in names]
    params = {"batch_size": batch_size, "precision": precision, "commit": hashlib.sha1(b"%d" % commit).hexdigest()}
    for n in range(shape.parameters):
        level = (model, batch_size, len(precision))[n % 3] if n < shape.vary * shape.parameters else 0
        params[f"config.option{n}"] = (n + level, f"choice{level}", (n + level) / 8, level % 2 == 0)[n % 4]
    started_at = datetime(2030, 1, 1) + timedelta(days=commit)
    return Run(model=f"model{model}", device=device, params=params, started_at=started_at, samples=samples)
