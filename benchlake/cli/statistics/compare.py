"""`benchlake compare`."""

import sys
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

_SLOWER = 3


@commands.command(
    epilog="Example: benchlake compare --metric latency_s "
    "--base \"experiment = 'main'\" --new \"experiment = 'change'\" --gate"
)
def compare(
    base: Annotated[str, typer.Option(metavar="SQL", help="A condition for the runs to compare with.")],
    new: Annotated[str, typer.Option(metavar="SQL", help="A condition for the runs to judge.")],
    metric: Annotated[
        list[str] | None, typer.Option("--metric", metavar="M", help="Such as latency_s. It may be repeated.")
    ] = None,
    by: ByOption = None,
    where: WhereOption = None,
    threshold: Annotated[float, typer.Option(help="The least change that matters: 0.03 is 3%.")] = 0.03,
    noise: Annotated[float, typer.Option(help="How much rounds are taken to vary when a side has only one.")] = 0.10,
    higher_is_better: Annotated[
        bool | None,
        typer.Option("--higher-is-better/--lower-is-better", help="By default, only rates (_per_s) are better higher."),
    ] = None,
    warmup: WarmupOption = 0,
    gate: Annotated[
        bool, typer.Option("--gate", help="Exit with 3 if a group is slower, else 1 if one is mixed or missing.")
    ] = False,
    lake: LakeOption = DEFAULT_LAKE,
    format: FormatOption = Format.TABLE,
) -> None:
    """Say for each group whether the new runs are slower than the base, faster, the same, or too noisy to tell."""
    ask = partial(Lake(lake).compare, ",".join(metric or ()), base=base, new=new, by=by, where=where, warmup=warmup)
    result = answered(lambda: ask(threshold=threshold, noise=noise, higher_is_better=higher_is_better))
    _show(result, format)
    if gate and result.gate.regressions:
        tell([*result.gate.regressions, *result.gate.unchecked])
        raise typer.Exit(_SLOWER)
    finish(result.gate.unchecked if gate else result.errors)


def _explains(notice: Notice) -> bool:
    return notice.level != "warning"


def _show(result: CompareResult, format: Format) -> None:
    """Markdown is a whole comment for a pull request, so what is said about the rows goes with them."""
    from benchlake.charts.tables import markdown_text

    remarks = [notice for notice in result.notices if notice.level != "error"]
    as_comment = format is Format.MARKDOWN and result.table.height
    if as_comment:
        sys.stdout.write(f"**{result.headline}**\n\n")
    print_rows(result.table, format, result.readable)
    if as_comment:
        lines = "".join(f"- {markdown_text(in_words(line(notice)))}\n" for notice in sorted(remarks, key=_explains))
        sys.stdout.write(f"\n{lines}" if lines else "")
    elif result.table.height:
        say(result.headline)
        tell(remarks)
