from pathlib import Path

import pytest

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def log(request):
    """The fixture of the format that the test file is named after."""
    return next((FIXTURES / request.path.stem.removeprefix("test_")).iterdir()).read_text()


@pytest.fixture
def series(benchlake):
    """Ingest a log, and give {t_s: value} for each "sensor metric"."""

    def read(text, *words):
        benchlake.ingest({"monitor.csv": text}, *words)
        found = {}
        for sensor, metric, t_s, value in benchlake.sql("SELECT sensor, metric, t_s, value FROM telemetry"):
            assert t_s not in found.setdefault(f"{sensor} {metric}", {})
            found[f"{sensor} {metric}"][t_s] = value
        return found

    return read
