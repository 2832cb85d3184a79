"""`benchlake compare`."""

from dataclasses import replace
from functools import partial
from typing import Annotated

import typer

from benchlake.api.lake import Lake
from benchlake.cli.answers import answered, print_judged
from benchlake.cli.options import (
    DEFAULT_LAKE,
    ByOption,
    Format,
    FormatOption,
    LakeOption,
    ThresholdOption,
    WarmupOption,
    WhereOption,
)

commands = typer.Typer()


@commands.command(
    epilog="Example: benchlake compare --metric latency_s "
    "--base \"experiment = 'main'\" --new \"experiment = 'change'\" --gate"
)
def compare(
    base: Annotated[str, typer.Option(metavar="SQL", help="A condition for the runs to compare with.")],
    new: Annotated[
        list[str], typer.Option(metavar="SQL", help="A condition for the runs to judge. It may be repeated.")
    ],
    metric: Annotated[
        list[str] | None, typer.Option("--metric", metavar="M", help="Such as latency_s. It may be repeated.")
    ] = None,
    by: ByOption = None,
    where: WhereOption = None,
    statistic: Annotated[
        str | None,
        typer.Option(metavar="mean|median|pNN", help="What to compare. By default the mean, and a time's p99 too."),
    ] = None,
    threshold: ThresholdOption = None,
    noise: Annotated[float, typer.Option(help="How much rounds are taken to vary when a side has only one.")] = 0.10,
    higher_is_better: Annotated[
        bool | None,
        typer.Option("--higher-is-better/--lower-is-better", help="By default, as `lake metric` lists."),
    ] = None,
    warmup: WarmupOption = 0,
    gate: Annotated[
        bool, typer.Option("--gate", help="Exit with 3 if a group is worse, else 1 if one failed or is unchecked.")
    ] = False,
    geomeans: Annotated[
        bool, typer.Option("--geomeans", help="Print the geometric means over the groups, in place of the groups.")
    ] = False,
    lake: LakeOption = DEFAULT_LAKE,
    format: FormatOption = Format.TABLE,
) -> None:
    """Say for each group whether the new runs are worse than the base, better, the same, or too noisy to tell."""
    ask = partial(Lake(lake).compare, ",".join(metric or ()), base=base, new=new, by=by, where=where, warmup=warmup)
    ask = partial(ask, statistic=statistic, threshold=threshold, noise=noise, higher_is_better=higher_is_better)
    result = answered(ask)
    has_rows = result.table.height > 0
    if geomeans:
        from benchlake.charts.answer_tables import geomeans_table

        result = replace(result, table=result.geomeans, readable=geomeans_table(result.geomeans))
    print_judged(result, result.headline if has_rows else "", result.gate if gate else None, format)
