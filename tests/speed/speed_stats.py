"""`stats`, `compare` and `findings` against a bare DuckDB quantile query on a Parquet file of the same values."""

import math
import statistics
import sys
import time
from functools import partial

import numpy as np
import polars as pl
from harness import BENCHLAKE, Figure, alternate, ratio, timed

from benchlake.lake.change import change
from benchlake.lake.records import Run, Source
from benchlake.lake.rows import Rows
from benchlake.lake.schema import conform
from benchlake.lake.snapshot import open_lake
from benchlake.lake.store import Entry, append_values, store
from benchlake.lake.stored.checksums import Verifier

_DEVICES = ("CPU", "GPU", "TPU", "MYRIAD")
_MODELS = 20
_AT_ONCE = 1_000_000
BARE = """
import duckdb, sys
duckdb.sql("SELECT model, device, count(*), avg(value), quantile_cont(value, [.25, .5, .75, .99]) "
           f"FROM '{sys.argv[1]}' GROUP BY ALL").fetchall()
"""
QUESTIONS = {
    "stats": ["stats", "--metric", "latency_s", "--by", "model,device"],
    "compare": ["compare", "--metric", "latency_s", "--base", "experiment = 'main'", "--new", "experiment = 'change'"],
    "findings": ["findings"],
}


def fill(lake, runs, rounds, calls, experiments=("synthetic",)):
    """A lake of so many runs, spread over 20 models and 4 devices. Each experiment has a stretch of them."""
    rng = np.random.default_rng(0)
    records = [Run(model=f"model{n % _MODELS}", device=_DEVICES[n // _MODELS % len(_DEVICES)]) for n in range(runs)]
    total = runs * rounds * calls
    with change(lake) as changing:
        each = runs // len(experiments)
        for place, name in enumerate(experiments):
            store(changing, [Entry(Source(f"/{name}", "synthetic", name), Rows(records[place * each :][:each]))])
    run_ids = open_lake(lake).frame("SELECT run_id FROM runs ORDER BY 1")["run_id"].to_numpy()
    with change(lake) as changing:
        for start in range(0, total, _AT_ONCE):
            place = np.arange(start, min(start + _AT_ONCE, total))
            run = place // (rounds * calls)
            columns = {"run_id": run_ids[run], "round": place // calls % rounds, "iteration": place % calls}
            values = (1 + run % _MODELS) * rng.lognormal(-6, 0.1, len(place))
            frame = pl.DataFrame(columns | {"metric": "latency_s", "value": values})
            append_values(changing, "samples", conform("samples", frame))


def write_bare(lake, path):
    import duckdb

    with duckdb.connect(str(lake / "lake.duckdb"), read_only=True) as connection:
        connection.sql("SELECT model, device, value FROM samples").write_parquet(str(path), compression="zstd")


def measure(scratch, large):
    shapes = {
        "10 million samples in 10,000 runs": (10_000, 10, 100, 1536),
        "10 million samples in one round": (1, 1, 10_000_000, 1536),
    }
    if large:
        shapes["100 million samples in 10,000 runs"] = (10_000, 10, 1000, 4096)
    for place, (name, (*shape, most_mib)) in enumerate(shapes.items()):
        lake, bare = scratch / f"lake{place}", scratch / f"bare{place}.parquet"
        is_one_run = shape[0] == 1  # which leaves nothing to compare
        fill(lake, *shape, ("main",) if is_one_run else ("main", "change"))
        write_bare(lake, bare)
        asked = ["stats"] if is_one_run else list(QUESTIONS)
        *timings, baseline = alternate(
            *(partial(timed, [*BENCHLAKE, *QUESTIONS[question], "--lake", lake]) for question in asked),
            partial(timed, [sys.executable, "-c", BARE, bare]),
            repeats=3 if math.prod(shape) > 10**7 else 7,
        )
        for question, ours in zip(asked, timings, strict=True):
            yield ratio(f"{question} on {name}, against a bare quantile query", ours, baseline, at_most=2.5)
            yield Figure("the same, peak memory", ours.peak_mib, "MiB", at_most=most_mib)
        yield _checksums(name, lake, timings[0])


def _checksums(name, lake, stats):
    paths, times = open_lake(lake).manifest.files, []
    for _ in range(5):
        start = time.perf_counter()
        Verifier(lake).verify(paths)
        times.append(time.perf_counter() - start)
    spent = statistics.median(times)
    detail = f"{spent:.3f} s of {stats.wall_s:.2f} s"
    return Figure(f"checksums, in stats on {name}", 100 * spent / stats.wall_s, "%", at_most=15, detail=detail)
