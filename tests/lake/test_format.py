"""What is public for good: format 1, and the views' columns.

format1/lake has made-up values and was written once. Never write it again: it stands for the lakes that users have.
"""

import json
import shutil
from pathlib import Path

import pytest

from benchlake.lake.upkeep.merge import merge

FORMAT_1 = Path(__file__).with_name("format1")

RUN = (
    "run_id BIGINT, source_id BIGINT, path VARCHAR, experiment VARCHAR, host VARCHAR, tool VARCHAR, model VARCHAR, "
    "device VARCHAR, params JSON, started_at TIMESTAMP, env JSON, note VARCHAR"
)
VIEWS = {
    "metrics": "metric VARCHAR, unit VARCHAR, better VARCHAR, description VARCHAR",
    "results": f"{RUN}, metric VARCHAR, mean DOUBLE, median DOUBLE, count BIGINT, basis VARCHAR",
    "runs": f"{RUN}, status VARCHAR, error VARCHAR",
    "samples": f"{RUN}, metric VARCHAR, round BIGINT, iteration BIGINT, t_s DOUBLE, value DOUBLE",
    "sources": "source_id BIGINT, path VARCHAR, format VARCHAR, sha256 VARCHAR, bytes BIGINT, ingested_at TIMESTAMP, "
    "skipped_lines BIGINT, kind VARCHAR, machine VARCHAR, details JSON",
    "summaries": f"{RUN}, metric VARCHAR, statistic VARCHAR, value DOUBLE, count BIGINT, round BIGINT",
    "layers": f"{RUN}, layer VARCHAR, operator VARCHAR, position BIGINT, time_s DOUBLE, calls BIGINT, clock VARCHAR, "
    "kernel VARCHAR",
    "telemetry": f"{RUN}, sensor VARCHAR, metric VARCHAR, t_s DOUBLE, value DOUBLE",
    "trials": f"{RUN}, target VARCHAR, workload VARCHAR, operator VARCHAR, iteration BIGINT, line BIGINT, "
    "config JSON, status VARCHAR, error VARCHAR, costs_s DOUBLE[], mean_cost_s DOUBLE, flop DOUBLE, "
    "flop_source VARCHAR, gflops DOUBLE, energy_j DOUBLE, power_w DOUBLE, gflops_per_watt DOUBLE, "
    "energy_domain VARCHAR",
}


@pytest.fixture
def old(lake):
    shutil.copytree(FORMAT_1 / "lake", lake.folder)
    return lake


def test_a_lake_of_format_1_gives_its_answers(benchlake, old):
    for query, expected in json.loads((FORMAT_1 / "answers.json").read_text()).items():
        rows = benchlake.rows("sql", query)
        assert [{name: row[name] for name in expected[0]} for row in rows] == expected
    assert benchlake.rows("sql", "--saved", "medians")[0] == {"model": "captured", "median": 2.5}
    assert benchlake("lake", "check").status == 0


def test_a_lake_of_format_1_can_be_added_to_and_merged(benchlake, old, lake_at):
    before, central = old.values(), lake_at("central")
    merge(central.folder, old.folder)
    benchlake.ingest({"a.csv": "model,latency_s\nyounger,0.5\n"})
    assert merge(central.folder, old.folder).added == 1
    assert old.values() == central.values() == [*before, ("younger", [0.5])]


@pytest.mark.parametrize("filled", [True, False])
def test_the_views_keep_their_columns(benchlake, lake, filled):
    if filled:
        shutil.copytree(FORMAT_1 / "lake", lake.folder)
    else:
        benchlake.store()
    snapshot = benchlake.open()
    described = {view: snapshot.ask(f"DESCRIBE {view}").frame.rows() for view in snapshot.frame("SHOW TABLES")["name"]}
    assert {view: ", ".join(f"{row[0]} {row[1]}" for row in rows) for view, rows in described.items()} == VIEWS
