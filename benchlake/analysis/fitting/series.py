"""Which runs make the points of one law."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from benchlake.analysis.groups import Groups, split
from benchlake.analysis.naming import shorten
from benchlake.analysis.scope import Scope
from benchlake.analysis.statistics.agreement import agreeing_sets, levels
from benchlake.analysis.statistics.values import Values, round_means
from benchlake.notices import Notice


def series(
    scope: Scope, by: Sequence[str] | None, parameters: Sequence[str], warmup: int
) -> tuple[Groups, list[Notice]]:
    """The groups of `split`, unless each experiment has only one size: such are one sweep, if its repeats agree."""
    groups = _named(split(scope, by, axes=parameters))
    if by is not None or "experiment" not in groups.keys or not parameters:
        return groups, []
    size = pl.struct(parameters)
    if groups.members.select((size.n_unique().over("group_id") > 1).any()).item():
        return groups, []
    pooled = split(scope, axes=parameters, repeats=True)
    cells = pooled.members.select("run_id", group_id=pl.struct("group_id", size).rank("dense"), origin="experiment")
    rounds = round_means(Values(pooled, warmup)).drop("group_id").join(cells, "run_id")
    if not agreeing_sets(levels(rounds))["set"].sum():
        return _named(pooled), []
    message = "The same size gave different results in different experiments, so each is fitted separately."
    return groups, [Notice("experiments_apart", message, "Leave the old ones out, or give each sweep one experiment.")]


def _named(groups: Groups) -> Groups:
    """Nothing sets a lone series apart, so it is named after what all its runs have, such as `resnet on CPU`."""
    if groups.keys:
        return groups
    held = (groups.members[key].unique() for key in ("model", "device", "experiment"))
    model, device, experiment = (values[0] if values.len() == 1 else None for values in held)
    name = " on ".join(filter(None, (model, device))) or (experiment and shorten([experiment])[0])
    return replace(groups, table=groups.table.with_columns(label=pl.lit(name))) if name else groups
