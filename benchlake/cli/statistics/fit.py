"""`benchlake fit`."""

from __future__ import annotations

import math
from collections.abc import Iterator
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from benchlake.cli.options import DEFAULT_LAKE, ByOption, Format, FormatOption, LakeOption, WhereOption, comma_list
from benchlake.cli.output import print_rows
from benchlake.cli.statistics import shared
from benchlake.errors import BenchlakeError, UsageError
from benchlake.notices import counted

if TYPE_CHECKING:
    import polars as pl

    from benchlake.analysis.fitting.fit import Fits

commands = typer.Typer()


class Weights(StrEnum):
    NONE = "none"
    RELATIVE = "relative"


@commands.command(epilog='Example: benchlake fit --metric total_time_s --terms "n, n*i, 1" --predict n=80,i=30')
def fit(
    metric: shared.MetricOption = None,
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
        Weights, typer.Option(case_sensitive=False, help="Use relative when the noise grows with the value.")
    ] = Weights.NONE,
    warmup: shared.WarmupOption = 0,
    lake: LakeOption = DEFAULT_LAKE,
    format: FormatOption = Format.TABLE,
) -> None:
    """Fit a scaling law to each group's round means, by least squares."""
    from benchlake.analysis.fitting import fit as fitting

    scope = shared.scope_of(lake, metric, where)
    fits = fitting.fit(scope, terms, comma_list(auto), comma_list(by), weights.value, warmup)
    groups, table = fits.groups, fits.table
    remarks = [
        (label, said) for i, label in groups.table.select("group_id", "label").rows() for said in fits.warnings(i)
    ]
    if predict is not None:
        place = _place(predict, fits)
        table = table.join(fits.predictions(place), "group_id", how="left", maintain_order="left")
        remarks += _doubts(table, fits, place)
    print_rows(
        table.drop("group_id", "label"), format, _readable(table, groups.keys, scope.metric or "", auto is not None)
    )
    shared.require_runs(scope)
    shared.footer([], [*shared.about(remarks), *groups.messages, *shared.noted(groups.notes)])
    if fits.failed:
        unfitted = table.filter(table["estimate"].is_null())["group_id"].n_unique()
        raise BenchlakeError(f"There is no fit for {unfitted:,} of {counted(groups.table.height, 'group')}.")


def _place(text: str, fits: Fits) -> dict[str, float]:
    from benchlake.analysis.fitting.fit import parameter

    example = ",".join(f"{name}=80" for name in fits.parameters)
    wrong = UsageError(f"--predict takes one number for each parameter of the law, as in {example or 'n=80'}.")
    pairs = [item.partition("=") for item in comma_list(text) or ()]
    try:
        numbers = [float(number) for _, _, number in pairs]
    except ValueError:
        raise wrong from None
    names = [parameter(fits.groups.scope, name.strip()) for name, _, _ in pairs]
    if not names or sorted(names) != sorted(fits.parameters) or not all(map(math.isfinite, numbers)):
        raise wrong
    return dict(zip(names, numbers, strict=True))


def _doubts(table: pl.DataFrame, fits: Fits, place: dict[str, float]) -> Iterator[tuple[str, str]]:
    for row in table.drop_nulls("estimate").unique("group_id", maintain_order=True).iter_rows(named=True):
        ranges = fits.laws[row["group_id"]].ranges
        beyond = [
            f"{name} from {low:g} to {high:g}" for name, (low, high) in ranges.items() if not low <= place[name] <= high
        ]
        if row["prediction"] is None:
            yield row["label"], "The law is not finite at that point, so there is no prediction."
        elif beyond:
            yield (
                row["label"],
                f"The prediction is outside the measured range ({', '.join(beyond)}), where the law may not hold.",
            )


def _readable(table: pl.DataFrame, keys: list[str], metric: str, searched: bool) -> pl.DataFrame:
    """What is the same for all the terms of a group stands on its first row only."""
    from benchlake.analysis.units import digits, readable

    def number(value: float | None, significant: int) -> str | None:
        return None if value is None else digits(value, significant)

    def between(low: str | None, high: str | None) -> str | None:
        return low and high and f"{low} to {high}"

    rows = table.rows(named=True)
    of_terms = {
        "term": table["term"].to_list(),
        "estimate": [number(row["estimate"], 4) for row in rows],
        "std_error": [number(row["std_error"], 3) for row in rows],
    }
    of_groups = shared.named_columns(table, keys) | {
        "r2": [None if row["r2"] is None else f"{row['r2']:.4f}" for row in rows],
        "points": table["points"].to_list(),
        "prediction": [readable(metric, row.get("prediction")) for row in rows],
        "95% of rounds": [
            between(readable(metric, row.get("prediction_low")), readable(metric, row.get("prediction_high")))
            for row in rows
        ],
        "cv_error": [f"{row['cv_error']:.1%}" if searched and row["cv_error"] else None for row in rows],
    }
    firsts = table["group_id"].is_first_distinct()
    name, *rest = (
        (heading, [cell if first else None for cell, first in zip(cells, firsts, strict=True)])
        for heading, cells in of_groups.items()
    )
    return shared.for_people(dict([name, *of_terms.items(), *rest]))
