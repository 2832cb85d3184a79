"""The library: importing it, and what `run.log` costs in time and memory."""

import json
import statistics
import subprocess
import sys

from harness import Figure, alternate, ratio, timed
from speed_mlflow import OPEN, PYTHON, QUIET, install

# The clock runs until the values are in the lake, so sending and committing them count.
LOGGING = """
import benchlake, json, time
COUNT, lake, turns = 1_000_000, benchlake.Lake("lake"), []
def bare():
    values, clock, start = [], time.perf_counter, time.perf_counter()
    for _ in range(COUNT):
        values.append((1.5, clock()))
    return (time.perf_counter() - start) / COUNT
def ours():
    with lake.record(model="loop") as run:
        start = time.perf_counter()
        for _ in range(COUNT):
            run.log(x=1.5)
    return (time.perf_counter() - start) / COUNT
print(json.dumps([(ours(), bare()) for _ in range(5)]))
"""
MLFLOW = """
import time
run_id = client.create_run("0").info.run_id
start = time.perf_counter()
for step in range(500):
    client.log_metric(run_id, "x", 1.5, step=step)
print((time.perf_counter() - start) / 500)
"""
MEMORY = """
import benchlake, json, psutil
lake, peaks = benchlake.Lake("many"), []
with lake.record(model="loop") as run:
    [writer] = psutil.Process().children()
    for _ in range(10):
        for step in range(1_000_000):
            run.log(x=step / 3)
        peaks.append((psutil.Process().memory_info().rss / 2**20, writer.memory_info().rss / 2**20))
assert lake.sql("SELECT count(DISTINCT iteration) FROM samples").item() == 10_000_000
print(json.dumps(peaks))
"""


def measure(scratch, large):
    def output(program, python=sys.executable):
        return json.loads(subprocess.check_output([python, "-c", program], cwd=scratch, env=QUIET))

    def running(program):
        return lambda: timed([sys.executable, "-c", program])

    # `Lake` loads on first use, and counts.
    timings = alternate(running("from benchlake import Lake"), running("import typer"), repeats=9)
    yield ratio("import benchlake, against importing Typer", *timings, at_most=2)

    ours, bare = map(statistics.median, zip(*output(LOGGING), strict=True))
    detail = f"{ours * 1e9:.0f} ns against {bare * 1e9:.0f} ns"
    yield Figure("run.log, against appending a value and a clock reading", ours / bare, at_most=20, detail=detail)
    rival, theirs = f"MLflow {install()}", output(OPEN + MLFLOW, PYTHON)
    detail = f"{ours * 1e6:.2f} µs against {theirs * 1e6:.0f} µs"
    yield Figure(f"run.log, against log_metric of {rival}", theirs / ours, "× faster", at_least=100, detail=detail)

    own, writer = zip(*output(MEMORY), strict=True)
    detail = f"{own[0]:.0f} MiB after 1 million, {own[-1]:.0f} after 10; the writer's peak is {max(writer):.0f}"
    yield Figure("growth of memory over 10 million values", max(own) - own[0], "MiB", at_most=5, detail=detail)
