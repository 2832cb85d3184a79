"""Which runs make the points of one law."""

from collections.abc import Sequence

import polars as pl

from benchlake.analysis.groups import Groups, split
from benchlake.analysis.scope import Scope
from benchlake.analysis.statistics.agreement import agreeing_sets, levels
from benchlake.analysis.statistics.values import Values, round_means
from benchlake.notices import Notice


def series(
    scope: Scope, by: Sequence[str] | None, parameters: Sequence[str], warmup: int
) -> tuple[Groups, list[Notice]]:
    """The groups of `split`, unless each experiment has only one size: such are one sweep, if its repeats agree."""
    groups = split(scope, by, axes=parameters)
    if by is not None or "experiment" not in groups.keys or not parameters:
        return groups, []
    size = pl.struct(parameters)
    if groups.members.select((size.n_unique().over("group_id") > 1).any()).item():
        return groups, []
    pooled = split(scope, axes=parameters, repeats=True)
    cells = pooled.members.select("run_id", group_id=pl.struct("group_id", size).rank("dense"), origin="experiment")
    rounds = round_means(Values(pooled, warmup)).drop("group_id").join(cells, "run_id")
    if not agreeing_sets(levels(rounds))["set"].sum():
        return pooled, []
    message = "The experiments that hold one size disagree, so they are not taken for one sweep."
    return groups, [Notice("experiments_apart", message, "Leave the old ones out, or give each sweep one experiment.")]
