from pathlib import Path

import pytest

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture
def sample():
    """The text of a format's fixture."""
    return lambda name: next((FIXTURES / name).iterdir()).read_text()


@pytest.fixture
def runs(benchlake):
    """Ingest {name: content}, and give the runs in order, each with its `figures` and `count`."""

    def read(files, *words, status=0):
        benchlake.ingest(files, *words, status=status)
        found = {run["run_id"]: run for run in benchlake.rows("sql", "FROM runs ORDER BY run_id")}
        for run in found.values():
            run.update(figures={}, count=None)
        for run_id, name, value, count in benchlake.sql(
            "SELECT run_id, metric, value, NULL AS count FROM samples "
            "UNION ALL SELECT run_id, replace(metric, 'latency_s', '') || ':' || statistic, value, count FROM summaries"
        ):
            found[run_id]["figures"][name.lstrip(":")] = value
            found[run_id]["count"] = count or found[run_id]["count"]
        return list(found.values())

    return read
