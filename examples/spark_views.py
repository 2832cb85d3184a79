"""benchlake's SQL views in Spark, built from a lake's manifest, for a lake that is too large for one machine.

    spark-submit spark_views.py LAKE "SELECT model, count(*), median(value) FROM samples GROUP BY model"

prints a row of JSON for each row of the result. In a session of your own, call `create_views(spark, LAKE)`.
The driver reads the manifest, and every executor must see the lake at the same path.
"""

import json
import re
import sys
from pathlib import Path

from pyspark.sql import SparkSession

# The columns of the tables that a lake may have no file of.
EMPTY = {
    "samples": "run_id long, metric string, round long, iteration long, t_s double, value double",
    "summaries": "run_id long, metric string, statistic string, value double, count long, round long",
    "layers": """run_id long, layer string, operator string, position long, time_s double, calls long, clock string,
        kernel string""",
    "telemetry": "run_id long, sensor string, metric string, t_s double, value double",
    "trials": """run_id long, target string, workload string, operator string, iteration long, line long,
        config string, status string, error string, costs_s array<double>, mean_cost_s double, flop double,
        flop_source string, energy_j double, energy_domain string""",
}
RUN = "run_id, source_id, path, experiment, host, tool, model, device, params, started_at, env, note"
WITH_RUN = f"SELECT * FROM (SELECT {RUN} FROM stored_runs) JOIN {{}} USING (run_id)"
VIEWS = {
    "sources": """SELECT source_id, path, format, sha256, bytes, ingested_at, skipped_lines, kind, machine, details
        FROM stored_sources""",
    "runs": f"SELECT {RUN}, status, error FROM stored_runs",
    "samples": WITH_RUN.format("stored_samples"),
    "summaries": WITH_RUN.format("stored_summaries"),
    "telemetry": WITH_RUN.format("stored_telemetry"),
    "layers": WITH_RUN.format("stored_layers"),
    "trials": WITH_RUN.format("""(
        SELECT * EXCEPT (energy_j, energy_domain), try_divide(flop, mean_cost_s) / 1e9 AS gflops, energy_j,
               try_divide(energy_j, mean_cost_s) AS power_w, try_divide(flop, energy_j) / 1e9 AS gflops_per_watt,
               energy_domain
        FROM stored_trials)"""),
    "results": WITH_RUN.format("""(
        SELECT run_id, metric, avg(value) AS mean, median(value) AS median, count(*) AS count, 'samples' AS basis
        FROM stored_samples WHERE abs(value) < double('infinity') GROUP BY run_id, metric
        UNION ALL
        SELECT run_id, metric, avg(if(statistic = 'mean', value, NULL)),
               avg(if(statistic IN ('median', 'p50'), value, NULL)), sum(if(place = 1, count, NULL)), 'summary'
        FROM (
            SELECT *, row_number() OVER (PARTITION BY run_id, metric, round ORDER BY count DESC NULLS LAST) AS place
            FROM stored_summaries WHERE abs(value) < double('infinity')
        ) ANTI JOIN (SELECT * FROM stored_contents WHERE view = 'samples') USING (run_id, metric)
        GROUP BY run_id, metric)"""),
}


def create_views(spark: SparkSession, lake: str | Path) -> None:
    """Only the manifest knows which files are live: `data/` also holds replaced ones."""
    lake = Path(lake).absolute()
    manifest = json.loads((lake / "manifest.json").read_text())
    if manifest["format_version"] not in (1, 2) or not manifest["tables"]["contents"]:
        raise ValueError(f"{lake} holds no values, or has a newer format than 2")
    for table in ("sources", "runs", "contents", *EMPTY):
        files = manifest["tables"].get(table, [])
        paths = ["file:" + re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", str(lake / file)) for file in files]  # not globs
        frame = spark.read.parquet(*paths) if paths else spark.createDataFrame([], EMPTY[table])
        if table == "summaries" and "round" not in frame.columns:  # format 1
            frame = frame.selectExpr("*", "0L AS round")
        frame.createOrReplaceTempView(f"stored_{table}")
    for view, query in VIEWS.items():
        spark.sql(query).createOrReplaceTempView(view)


if __name__ == "__main__":
    lake, *queries = sys.argv[1:]
    session = SparkSession.builder.appName("benchlake").getOrCreate()
    create_views(session, lake)
    for query in queries:
        for row in session.sql(query).collect():
            print(json.dumps(row.asDict(), default=str))
