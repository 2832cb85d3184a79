"""examples/spark_views.py, in a local Spark, agrees with the commands."""

import importlib.util
import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from benchlake.lake.records import Layer, Run, Samples, Summary

PROGRAM = Path(__file__).parents[2] / "examples/spark_views.py"
# For a few hundred rows, compiling and optimising would be most of the work.
JAVA = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
SETTINGS = ["ui.enabled=false", "sql.shuffle.partitions=1", "sql.codegen.wholeStage=false"]
LOCAL = f"--master local[1] --driver-java-options '{JAVA}' --conf spark.{' --conf spark.'.join(SETTINGS)} pyspark-shell"
STATS = """SELECT model, device, count(*) AS count, median(value) AS median FROM samples
           WHERE metric = 'latency_s' GROUP BY model, device ORDER BY model, device"""
IN_BOTH = [
    "SELECT run_id, metric, median, count, basis FROM results ORDER BY run_id, metric",
    "SELECT * FROM (SELECT count(*) AS a FROM telemetry), (SELECT count(*) AS b FROM sources)",
    "SELECT model, gflops, power_w, gflops_per_watt FROM trials",
    "SELECT model, layer, operator, position, time_s, calls, clock, kernel FROM layers",
]
WITH_RUN = ("runs", "samples", "summaries", "results", "trials", "telemetry", "layers")


def rounded(rows):
    return json.loads(json.dumps(rows), parse_float=lambda text: round(float(text), 12))


@pytest.mark.slow
@pytest.mark.skipif(not importlib.util.find_spec("pyspark"), reason="PySpark is not installed")
@pytest.mark.skipif(not (shutil.which("java") or os.environ.get("JAVA_HOME")), reason="Java is not installed")
def test_spark_gives_the_counts_and_medians_of_stats(benchlake, tmp_path, no_catalog, one_engine):
    benchlake.lake = tmp_path / "a lake[1]"
    noise = random.Random(1)
    for model in ("small", "large", "gone"):
        values = {"CPU": [noise.random() for _ in range(50)], "GPU": [noise.random() for _ in range(31)]}
        runs = [Run(model=model, device=device, samples=[Samples("latency_s", v)]) for device, v in values.items()]
        benchlake.store(*runs, experiment=model)
    trials = pl.DataFrame({"mean_cost_s": 0.5, "flop": 2e9, "energy_j": 4.0})
    benchlake.store(Run(model="tuned", trials=trials, summaries=[Summary("energy_j", "median", 0.25, 10)]))
    benchlake.store(Run(model="profiled", layers=[Layer("stem", "Conv", 0, 0.5, 3, "host", "avx")]), experiment="p")
    benchlake("lake", "remove", "--where", "model = 'gone'", "--yes")  # its files are still in data/

    env = {**os.environ, "PYSPARK_SUBMIT_ARGS": LOCAL, "SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    command = [sys.executable, PROGRAM, benchlake.lake, STATS, *IN_BOTH, *(f"DESCRIBE {view}" for view in WITH_RUN)]
    done = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    rows = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]

    stats = benchlake.rows("stats", "--metric", "latency_s", "--by", "model,device")
    expected = [{name: row[name] for name in ("model", "device", "count", "median")} for row in stats]
    assert [row["count"] for row in expected] == [50, 31, 50, 31]
    expected += [row for query in IN_BOTH for row in benchlake.rows("sql", query)]
    assert rounded(rows[: len(expected)]) == rounded(expected)
    columns = [row[0] for view in WITH_RUN for row in benchlake.sql(f"DESCRIBE {view}")]
    assert [row["col_name"] for row in rows[len(expected) :]] == columns
