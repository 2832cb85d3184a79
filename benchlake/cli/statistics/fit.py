"""`benchlake fit`."""

from enum import StrEnum
from functools import partial
from typing import Annotated

import typer

from benchlake.api.lake import Lake
from benchlake.cli.answers import print_answer
from benchlake.cli.options import (
    DEFAULT_LAKE,
    ByOption,
    Format,
    FormatOption,
    LakeOption,
    MetricOption,
    WarmupOption,
    WhereOption,
)

commands = typer.Typer()


class Weights(StrEnum):
    AUTO = "auto"
    NONE = "none"
    RELATIVE = "relative"


@commands.command(epilog='Example: benchlake fit --metric total_time_s --terms "n, n*i, 1" --predict n=80,i=30')
def fit(
    metric: MetricOption = None,
    terms: Annotated[
        str | None, typer.Option(metavar="T,U", help="The law's terms, such as n, n*i, n^(3/2), log2(n) and 1.")
    ] = None,
    auto: Annotated[str | None, typer.Option(metavar="X[,Y]", help="Find the terms, in these parameters.")] = None,
    by: ByOption = None,
    where: WhereOption = None,
    predict: Annotated[
        str | None, typer.Option(metavar="X=V,Y=W", help="Add what one round would measure at these values.")
    ] = None,
    weights: Annotated[
        Weights, typer.Option(case_sensitive=False, help="auto takes relative where the noise grows with the value.")
    ] = Weights.AUTO,
    warmup: WarmupOption = 0,
    lake: LakeOption = DEFAULT_LAKE,
    format: FormatOption = Format.TABLE,
) -> None:
    """Fit a scaling law to each group's round means, by least squares."""
    ask = partial(Lake(lake).fit, metric, terms=terms, auto=auto, by=by, where=where, predict=predict)
    print_answer(lambda: ask(weights=weights.value, warmup=warmup), format)
