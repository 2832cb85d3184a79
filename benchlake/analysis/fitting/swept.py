"""Which metrics were swept over which parameters, and so what is worth fitting before the user says."""

from collections.abc import Sequence

import polars as pl

from benchlake.analysis import inventory
from benchlake.analysis.fitting.search import FEWEST_VALUES
from benchlake.analysis.groups import CONFIGURATION
from benchlake.analysis.scope import Scope
from benchlake.analysis.seeds import is_seed
from benchlake.errors import BenchlakeError, unknown
from benchlake.metrics import DERIVED, metric

# A sweep of builds and runs: seconds a build, seconds an inference, and the start-up.
BUILDS_AND_RUNS = "n, n*i, 1"
_MOST_TRIED = 4
_VARIED = f"""SELECT DISTINCT metric FROM stored.contents JOIN runs USING (run_id)
              GROUP BY metric, {", ".join(CONFIGURATION)} HAVING count(DISTINCT params::VARCHAR) > 1"""


def parameter(scope: Scope, name: str) -> str:
    """The column of a parameter that a user named."""
    try:
        if (column := scope.column(name)) in scope.parameters:
            return column
    except BenchlakeError:
        pass
    here = [column for column, kind in scope.parameters.items() if kind.numeric and column in scope.runs.columns]
    raise unknown("numeric parameter", name, here)


def parameters(scope: Scope) -> list[str]:
    """The numeric parameters that take several values for one model and device, the likeliest to matter first."""
    runs = scope.runs
    names = [c for c, kind in scope.parameters.items() if kind.numeric and c in runs.columns and c.isidentifier()]
    counts = {c: runs.select(pl.col(c).drop_nulls().n_unique().over(CONFIGURATION).max()).item() or 0 for c in names}
    return sorted((c for c in names if counts[c] > 1), key=lambda c: (c not in ("n", "batch_size"), -counts[c]))


def metrics(scope: Scope) -> list[str]:
    """Those with a swept parameter, a sweep of builds and runs first."""

    def work() -> list[str]:
        # One query spares most metrics a query of their own.
        varied = {*scope.lake.frame(_VARIED)["metric"], *DERIVED}
        names = (name for name in inventory.metrics(scope) if name in varied)
        swept = {name: found for name in names if (found := parameters(scope.of("samples", name)))}
        return sorted(swept, key=lambda name: not {"n", "i"} <= set(swept[name]) or metric(name).secondary)

    return scope.lake.remember(("swept metrics", scope.conditions), work)


def default_terms(scope: Scope) -> str:
    """The law to fit where the sizes are too few to find one."""
    return plain_terms(usual_parameters(scope))


def usual_parameters(scope: Scope) -> list[str]:
    swept = parameters(scope)
    return ["n", "i"] if {"n", "i"} <= set(swept) else swept[:1]


def plain_terms(names: Sequence[str]) -> str:
    return BUILDS_AND_RUNS if set(names) == {"n", "i"} else ", ".join(["1", *names])


def candidates(scope: Scope) -> list[list[str]]:
    """The parameters in which a law might be found, the likeliest first."""
    rich = [name for name in parameters(scope) if scope.runs[name].drop_nulls().n_unique() >= FEWEST_VALUES]
    rich = [name for name in rich if not is_seed(name)][:_MOST_TRIED]
    tried = [usual_parameters(scope), *([name] for name in rich), rich[:2]]
    return [list(names) for names in dict.fromkeys(map(tuple, tried)) if names and set(names) <= set(rich)]
