"""Showing metrics, and storing their directions."""

from collections.abc import Callable
from typing import Literal

import polars as pl

from benchlake.analysis.derived import derived_runs
from benchlake.analysis.scope import metric_names
from benchlake.errors import UsageError, unknown
from benchlake.lake.quoting import one_of
from benchlake.lake.snapshot import Snapshot
from benchlake.lake.upkeep.directions import set_direction
from benchlake.notices import Option, Phrase


def metric(
    open_lake: Callable[[], Snapshot], name: str | None, better: Literal["higher", "lower", "auto"] | None
) -> pl.DataFrame:
    lake = open_lake()
    names = metric_names(lake, ("samples", "summaries", "telemetry"))
    if name is not None and name not in names and derived_runs(lake, name).is_empty():
        raise unknown("metric", name, names)
    if better is not None:
        if name is None or better not in ("higher", "lower", "auto"):
            raise UsageError(Phrase("{} takes higher, lower or auto, for one named metric.", Option("better")))
        set_direction(lake.folder, name, None if better == "auto" else better)
        lake = open_lake()
    return lake.frame(f"FROM metrics WHERE {one_of('metric', [name] if name else names)} ORDER BY metric")
