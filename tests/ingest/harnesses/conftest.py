from collections import defaultdict
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def sample():
    """The text of a format's fixture."""
    return lambda name: next(path for path in (FIXTURES / name).rglob("*") if path.is_file()).read_text()


@pytest.fixture
def read(benchlake):
    """Ingest a folder of {name: content}, and give the runs in order.

    Each has `rounds`, its samples by metric as a list for each round, and `figures`, keyed `metric.statistic`.
    """

    def ingest(files, status=0):
        for name, content in files.items():
            benchlake.write(name, content)
        result = benchlake("ingest", benchlake.folder / "input")
        assert result.status == status, result.said
        found = {run["run_id"]: run for run in benchlake.rows("sql", "FROM runs ORDER BY run_id")}
        for run in found.values():
            run.update(rounds=defaultdict(list), figures={})
        for run_id, metric, values in benchlake.sql(
            "SELECT run_id, metric, list(value ORDER BY iteration) FROM samples GROUP BY 1, 2, round ORDER BY round"
        ):
            found[run_id]["rounds"][metric].append([float(f"{value:.10g}") for value in values])
        for run_id, name, value in benchlake.sql("SELECT run_id, metric || '.' || statistic, value FROM summaries"):
            found[run_id]["figures"][name] = float(f"{value:.10g}")
        return list(found.values())

    return ingest
