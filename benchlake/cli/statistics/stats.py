"""`benchlake stats`."""

from __future__ import annotations

import math
import shutil
import sys
from importlib import import_module
from threading import Thread
from typing import TYPE_CHECKING, Any

import typer

from benchlake.cli.options import DEFAULT_LAKE, ByOption, Format, FormatOption, LakeOption, WhereOption, comma_list
from benchlake.cli.output import print_rows
from benchlake.cli.statistics import shared

if TYPE_CHECKING:
    import polars as pl

commands = typer.Typer()

_WIDE = 140


@commands.command(epilog="Example: benchlake stats --metric latency_s --by model,device --warmup 1")
def stats(
    metric: shared.MetricOption = None,
    by: ByOption = None,
    where: WhereOption = None,
    warmup: shared.WarmupOption = 0,
    lake: LakeOption = DEFAULT_LAKE,
    format: FormatOption = Format.TABLE,
) -> None:
    """Describe a metric for each group: its quantiles, a 95% interval for its mean, and flags for noise."""
    from benchlake.analysis.groups import split
    from benchlake.analysis.statistics.describe import INFERRED, MOMENTS, apart, describe

    scope = shared.scope_of(lake, metric, where)
    groups = apart(split(scope, comma_list(by)))
    # SciPy takes a third of a second to load, which it can do while DuckDB reads the samples.
    Thread(target=import_module, args=["scipy.ndimage"]).start()
    table = describe(groups, warmup)
    # Runs with only summaries may be equal in every key.
    own_ids = [groups.table["run_id"]] if "run_id" in groups.table.columns and "run_id" not in groups.keys else []
    rows = table.select(*groups.keys, *MOMENTS, *INFERRED).with_columns(own_ids)
    print_rows(rows, format, _readable(table, groups.keys, scope.metric or "", _has_room(format)))
    shared.require_runs(scope)

    left = f"after the first {warmup:,} iterations" if warmup else "that is a finite number"
    empty = shared.about((label, f"There is no value {left}.") for label in table.filter(count=0)["label"])
    shared.footer(shared.explained(table["flags"]), [*empty, *groups.messages, *shared.noted(groups.notes)])


def _has_room(format: Format) -> bool:
    return format is not Format.TABLE or not sys.stdout.isatty() or shutil.get_terminal_size().columns >= _WIDE


def _readable(table: pl.DataFrame, keys: list[str], metric: str, wide: bool) -> pl.DataFrame:
    from benchlake.analysis.units import readable

    def amounts(*names: str) -> dict[str, list[Any]]:
        return {name: [readable(metric, value) for value in table[name]] for name in names}

    margins = (table["ci_high"] - table["unit_mean"]) / table["unit_mean"].abs()
    evidence = table.select("basis", "units", "unit").iter_rows()
    return shared.for_people(
        shared.named_columns(table, keys)
        | {"count": [None if count is None else f"{count:,}" for count in table["count"]]}
        | (amounts("min", "median", "p99", "max", "std", "mean") if wide else amounts("median", "p99", "mean"))
        | {"±95%": [f"{margin:.1%}" if margin is not None and math.isfinite(margin) else None for margin in margins]}
        | {"from": [_evidence(*row) for row in evidence], "flags": shared.spaced(table["flags"])}
    )


def _evidence(basis: str, units: int | None, unit: str | None) -> str | None:
    if basis == "summary":
        return "summary"
    return None if unit is None else "1 round" if unit == "batch" else f"{units:,} {unit}s"
