"""What monitors read over time, and the energy under a power trace."""

import polars as pl

from benchlake.analysis.naming import labels
from benchlake.analysis.queries import query_beside
from benchlake.analysis.scope import Scope
from benchlake.lake.snapshot import Snapshot


def monitored(scope: Scope) -> pl.DataFrame:
    """The runs that have readings, each with a `label` of its own, the newest first."""
    scope = scope.of("telemetry")
    parameters = scope.parameters_in_use
    runs = scope.runs.sort("run_id", descending=True)
    names = labels(runs, ["experiment", "model", "device", *parameters, "path", "run_id"]) if runs.height else []
    return runs.with_columns(label=pl.Series(names, dtype=pl.String))


def metrics(lake: Snapshot) -> dict[int, list[str]]:
    """The metrics that each monitored run has readings of."""
    query = """SELECT run_id, list(DISTINCT metric ORDER BY metric) FROM stored.contents
               WHERE "view" = 'telemetry' GROUP BY 1"""
    return dict(lake.frame(query).iter_rows())


def sensors(scope: Scope) -> pl.DataFrame:
    """A row a metric and sensor of one run. For power, `energy_j` is the area under the trace, over `covered_s`."""
    return scope.lake.frame(query_beside(__file__, "sensors", readings=_readings(scope)))


def traces_sql(scope: Scope, stretches: int) -> str:
    """The readings against time, thinned to the lowest and highest of each stretch, so that peaks survive."""
    return query_beside(__file__, "traces", readings=_readings(scope), stretches=stretches)


def _readings(scope: Scope) -> str:
    return scope.sql(["metric", "sensor", "t_s", "value"])
