"""`benchlake compare`."""

import sys
from collections.abc import Sequence
from functools import partial
from typing import Annotated

import typer

from benchlake.api.lake import Lake
from benchlake.api.result import CompareResult
from benchlake.cli.answers import answered, finish, line, tell
from benchlake.cli.messages import in_words, say
from benchlake.cli.options import (
    DEFAULT_LAKE,
    ByOption,
    Format,
    FormatOption,
    LakeOption,
    WarmupOption,
    WhereOption,
)
from benchlake.cli.output import print_rows
from benchlake.notices import Notice

commands = typer.Typer()

_WORSE = 3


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
    threshold: Annotated[float, typer.Option(help="The least change that matters: 0.03 is 3%.")] = 0.03,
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
    errors = [*result.gate.regressions, *result.gate.unchecked] if gate else result.errors
    _show(result, errors, format, geomeans)
    if gate and result.gate.regressions:
        tell(errors)
        raise typer.Exit(_WORSE)
    finish(errors)


def _place(notice: Notice) -> tuple[bool, bool, bool]:
    return notice.level != "error", notice.code != "geomean", notice.level != "warning"


def _show(result: CompareResult, errors: Sequence[Notice], format: Format, geomeans: bool) -> None:
    """Markdown is a whole comment for a pull request, so what is said about the rows goes with them."""
    from benchlake.charts.answer_tables import geomeans_table
    from benchlake.charts.tables import markdown_text

    told = {error.code for error in errors}
    remarks = [notice for notice in result.notices if notice.level != "error" and notice.code not in told]
    as_comment = format is Format.MARKDOWN and result.table.height
    if as_comment:
        sys.stdout.write(f"**{result.headline}**\n\n")
    if geomeans:
        print_rows(result.geomeans, format, geomeans_table(result.geomeans))
    else:
        print_rows(result.table, format, result.readable)
    if as_comment:
        said = sorted([*errors, *remarks], key=_place)
        lines = "".join(f"- {markdown_text(in_words(line(notice)))}\n" for notice in said)
        sys.stdout.write(f"\n{lines}" if lines else "")
    elif result.table.height:
        say(result.headline)
        tell(remarks)
