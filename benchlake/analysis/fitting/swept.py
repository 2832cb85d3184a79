"""Which metrics were swept over which parameters, and so what is worth fitting before the user says."""

import polars as pl

from benchlake.analysis import inventory
from benchlake.analysis.groups import CONFIGURATION
from benchlake.analysis.scope import Scope
from benchlake.metrics import metric

# A sweep of builds and runs: seconds a build, seconds an inference, and the start-up.
BUILDS_AND_RUNS = "n, n*i, 1"


def parameters(scope: Scope) -> list[str]:
    """The numeric parameters that take several values for one model and device, the likeliest to matter first."""
    runs = scope.runs
    names = [c for c, kind in scope.parameters.items() if kind.numeric and c in runs.columns and c.isidentifier()]
    counts = {c: runs.select(pl.col(c).drop_nulls().n_unique().over(CONFIGURATION).max()).item() or 0 for c in names}
    return sorted((c for c in names if counts[c] > 1), key=lambda c: (c not in ("n", "batch_size"), -counts[c]))


def metrics(scope: Scope) -> list[str]:
    """Those with a swept parameter, a sweep of builds and runs first."""
    swept = [values for name in inventory.metrics(scope) if parameters(values := scope.of("samples", name))]
    return [
        values.metric or ""
        for values in sorted(
            swept, key=lambda values: default_terms(values) != BUILDS_AND_RUNS or metric(values.metric or "").secondary
        )
    ]


def default_terms(scope: Scope) -> str:
    swept = parameters(scope)
    return BUILDS_AND_RUNS if {"n", "i"} <= set(swept) else ", ".join(["1", *swept[:1]])
