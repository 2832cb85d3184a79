"""The lake: its size on disk, and one more commit as it grows."""

import random
import time

from harness import BENCHLAKE, Figure, alternate, ratio, timed

from benchlake.lake.change import change
from benchlake.lake.records import Run, Samples, Source
from benchlake.lake.rows import Rows
from benchlake.lake.store import Entry, store

VALUES = 1000
BATCH = 1000
NOISE = random.Random(1)


def add_runs(folder, count):
    """Each run is a source of its own. Noisy doubles are the values that compress worst."""
    entries = []
    for _ in range(count):
        values = [NOISE.lognormvariate(-5, 0.3) for _ in range(VALUES)]
        run = Run(model=f"model{NOISE.randrange(20)}", samples=[Samples("latency_s", values, iteration=range(VALUES))])
        entries.append(Entry(Source(f"/logs/{NOISE.getrandbits(64):x}.csv", "table", "speed"), Rows([run])))
    with change(folder) as lake:
        store(lake, entries)


def measure(scratch, large):
    runs = 100_000 if large else 10_000
    small, big = scratch / "small", scratch / "big"
    add_runs(small, 1)
    for _ in range(runs // BATCH):
        add_runs(big, BATCH)
    label = f"{runs * VALUES // 10**6} million samples"
    size = sum(path.stat().st_size for path in big.rglob("*") if path.is_file())
    yield Figure(f"size on disk, {label}", size / runs / VALUES, "bytes a sample", at_most=10, detail=f"{size:,} bytes")

    # Enough commits to take in the merging of small files, which comes every so often.
    commits, spent = 40, {small: 0.0, big: 0.0}
    for folder in [small, big] * commits:
        start = time.perf_counter()
        add_runs(folder, 1)
        spent[folder] += (time.perf_counter() - start) * 1e3 / commits
    detail = f"{spent[big]:.0f} ms against {spent[small]:.0f} ms"
    name = f"at {label}, against a new lake"
    yield Figure(f"one more commit {name}", spent[big] / spent[small], at_most=1.5, detail=detail)

    def ingest(folder):
        log = scratch / f"{NOISE.getrandbits(64):x}.csv"
        log.write_text("latency_s\n" + "".join(f"{NOISE.random()}\n" for _ in range(100)))
        return timed([*BENCHLAKE, "ingest", log, "--lake", folder])

    grown, new = alternate(lambda: ingest(big), lambda: ingest(small), repeats=5)
    yield ratio(f"ingest of one more file {name}", grown, new, at_most=1.5)
