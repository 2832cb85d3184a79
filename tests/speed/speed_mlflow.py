"""Against MLflow on SQLite: storing 200 runs of 1,000 values from one CSV, and the median of each run.

MLflow is installed once, into `.venv-mlflow`. Its database is made before the clock starts, and its telemetry is off.
"""

import json
import os
import random
import shutil
import subprocess
import sys
import venv

from harness import BENCHLAKE, ROOT, Figure, alternate, timed

RUNS, VALUES = 200, 1000
ENVIRONMENT = ROOT / ".venv-mlflow"
PYTHON = ENVIRONMENT / "bin/python"
# The client without the server, which starts sooner, and what its SQLite store needs.
PACKAGES = ["mlflow-skinny", "sqlalchemy", "alembic"]
QUIET = {**os.environ, "MLFLOW_DISABLE_TELEMETRY": "true", "DO_NOT_TRACK": "true"}

OPEN = """
import csv, json, statistics, sys
from mlflow import MlflowClient
from mlflow.entities import Metric
client = MlflowClient("sqlite:///mlflow.db")
client.search_experiments()
"""
LOG = """
runs = {}
for row in csv.DictReader(open(sys.argv[1])):
    runs.setdefault(row["model"], []).append(float(row["latency_s"]))
for model, values in runs.items():
    run_id = client.create_run("0", run_name=model).info.run_id
    client.log_batch(run_id, [Metric("latency_s", value, 0, step) for step, value in enumerate(values)])
    client.set_terminated(run_id)
"""
MEDIANS = """
json.dump({
    run.info.run_name: statistics.median(m.value for m in client.get_metric_history(run.info.run_id, "latency_s"))
    for run in client.search_runs(["0"])
}, open("medians.json", "w"))
"""
QUERY = "SELECT model, median(value) AS median FROM samples WHERE metric = 'latency_s' GROUP BY run_id, model"


def install():
    """Returns MLflow's version."""
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    subprocess.run([PYTHON, "-m", "pip", "install", "-q", *PACKAGES], check=True, stdout=sys.stderr)
    ask = "from importlib.metadata import version; print(version('mlflow-skinny'))"
    return subprocess.check_output([PYTHON, "-c", ask], text=True).strip()


def faster(name, ours, theirs, at_least):
    detail = f"{ours.wall_s:.2f} s against {theirs.wall_s:.2f} s"
    return Figure(name, theirs.wall_s / ours.wall_s, "× faster", at_least=at_least, detail=detail)


def measure(scratch, large):
    rival = f"MLflow {install()}"
    noise, log, lake, database = random.Random(1), scratch / "values.csv", scratch / "lake", scratch / "mlflow.db"
    rows = (f"model{run},{noise.lognormvariate(-5, 0.3)}\n" for run in range(RUNS) for _ in range(VALUES))
    log.write_text("model,latency_s\n" + "".join(rows))

    def mlflow(program):
        return timed([PYTHON, "-c", OPEN + program, log], cwd=scratch, env=QUIET)

    def ingest():
        shutil.rmtree(lake, ignore_errors=True)
        return timed([*BENCHLAKE, "ingest", log, "--lake", lake])

    mlflow("")
    [ours], theirs = alternate(ingest), mlflow(LOG)
    yield faster(f"ingest of 200,000 values, against {rival}", ours, theirs, at_least=20)

    size = sum(path.stat().st_size for path in lake.rglob("*") if path.is_file())
    detail = f"{size / 1e6:.2f} MB against {database.stat().st_size / 1e6:.1f} MB"
    yield Figure(
        f"their size, against {rival}", database.stat().st_size / size, "× smaller", at_least=20, detail=detail
    )

    sql = [*BENCHLAKE, "sql", QUERY, "--format", "json", "--lake", lake]
    ours, theirs = alternate(lambda: timed(sql), lambda: mlflow(MEDIANS), repeats=3)
    medians = {row["model"]: row["median"] for row in json.loads(subprocess.check_output(sql))}
    expected = json.loads((scratch / "medians.json").read_text())
    if len(medians) != RUNS or any(abs(medians[model] - median) > 1e-15 for model, median in expected.items()):
        raise RuntimeError("benchlake and MLflow give different medians")
    yield faster(f"the median of each run by sql, against {rival}", ours, theirs, at_least=10)
