import pytest

from benchlake.ingest import formats
from benchlake.ingest.log import Log


class Read:
    """What the readers make of a file that was named, with no lake behind them."""

    def __init__(self, path):
        log = Log(str(path), named=True)
        self.runs = list(formats.read(formats.recognise(log), log))
        self.became = {column.column: column.result for table in log.decisions for column in table.columns}
        self.errors = [run.error for run in self.runs if run.error]

    @property
    def values(self):
        """Each value as (its run's labels, its metric with any statistic, the value)."""
        found = []
        for run in self.runs:
            labels = {name: getattr(run, name) for name in ("model", "device", "tool") if getattr(run, name)}
            name = " ".join(f"{key}={value}" for key, value in sorted({**labels, **run.params}.items()))
            found += [(name, series.metric, float(f"{v:.14g}")) for series in run.samples for v in series.values]
            found += [(name, f"{s.statistic} {s.metric}", float(f"{s.value:.14g}")) for s in run.summaries]
        return sorted(found)


@pytest.fixture
def read(tmp_path):
    def reading(content, name="t.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return Read(tmp_path / name)

    return reading
