"""`benchlake compare`."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from benchlake.cli.messages import printable, say
from benchlake.cli.options import DEFAULT_LAKE, ByOption, Format, FormatOption, LakeOption, WhereOption, comma_list
from benchlake.cli.output import print_rows
from benchlake.cli.statistics import shared
from benchlake.errors import BenchlakeError
from benchlake.notices import counted

if TYPE_CHECKING:
    import polars as pl

    from benchlake.analysis.statistics.compare import Comparison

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
    warmup: shared.WarmupOption = 0,
    gate: Annotated[
        bool, typer.Option("--gate", help="Exit with 3 if a group is slower, else 1 if one is mixed or missing.")
    ] = False,
    lake: LakeOption = DEFAULT_LAKE,
    format: FormatOption = Format.TABLE,
) -> None:
    """Say for each group whether the new runs are slower than the base, faster, the same, or too noisy to tell."""
    from benchlake.analysis.scope import require_metric
    from benchlake.analysis.statistics import compare as comparing

    metrics = comma_list(",".join(metric or ())) or []
    scope = shared.scope_of(lake, next(iter(metrics), None), where)
    for name in metrics:
        require_metric(scope.lake, name)
    found = comparing.compare(scope, base, new, comma_list(by), threshold, noise, higher_is_better, warmup, metrics)
    _show(found, format, threshold)
    if gate and found.slower.height:
        say(f"The gate fails. Slower: {_named(found.slower)}.", "red")
        raise typer.Exit(_SLOWER)
    if problems := found.uncompared or (_gate_problems(found) if gate else []):
        raise BenchlakeError(" ".join(problems))


def _show(found: Comparison, format: Format, threshold: float) -> None:
    """Markdown is a whole comment for a pull request, so what is said about the rows goes with them."""
    from benchlake.analysis.statistics.compare import COLUMNS
    from benchlake.charts.tables import markdown_text

    table = found.table
    explanations = shared.explained(table["flags"])
    if table["rounds_needed"].count():
        explanations.append(
            f"needs: So many rounds (or runs) a side, in all, would settle a change of {threshold * 100:g}%."
        )
    warnings = [*shared.about(table.select("label", "reason").iter_rows()), *found.messages, *shared.noted(found.notes)]
    as_comment = format is Format.MARKDOWN and table.height
    if as_comment:
        sys.stdout.write(f"**{_headline(table, threshold)}**\n\n")
    print_rows(table.select(*found.keys, *COLUMNS), format, _readable(found))
    if as_comment:
        lines = "".join(f"- {printable(markdown_text(line))}\n" for line in [*warnings, *explanations])
        sys.stdout.write(f"\n{lines}" if lines else "")
    elif table.height:
        shared.footer([_headline(table, threshold), *explanations], warnings)


def _headline(table: pl.DataFrame, threshold: float) -> str:
    verdicts = table["verdict"].to_list()
    counts = [
        f"{verdicts.count(word):,} {word}" for word in ("slower", "faster", "same", "inconclusive") if word in verdicts
    ]
    return f"{counted(table.height, 'comparison')} at a threshold of {threshold * 100:g}%: {', '.join(counts)}."


def _readable(found: Comparison) -> pl.DataFrame:
    from benchlake.analysis.units import digits, readable

    table = found.worst_first
    rows = table.rows(named=True)

    def interval(low: float | None, high: float | None) -> str | None:
        return None if low is None or high is None else f"{digits(low)} to {digits(high)}"

    return shared.for_people(
        shared.named_columns(table, found.keys)
        | ({"metric": table["metric"].to_list()} if table["metric"].n_unique() > 1 or not found.keys else {})
        | {
            "verdict": table["verdict"].to_list(),
            "ratio": [None if row["ratio"] is None else f"{digits(row['ratio'])}×" for row in rows],
            "95% interval": [interval(row["ci_low"], row["ci_high"]) for row in rows],
            "base": [readable(row["metric"], row["base_mean"]) for row in rows],
            "new": [readable(row["metric"], row["new_mean"]) for row in rows],
            "needs": table["rounds_needed"].to_list(),
            "flags": shared.spaced(table["flags"]),
        }
    )


def _gate_problems(found: Comparison) -> list[str]:
    problems = []
    if found.missing.height:
        problems.append(f"The gate cannot judge what the new side lacks: {_named(found.missing)}.")
    if found.mixed.height:
        problems.append(f"The gate cannot judge a mixed group: {_named(found.mixed)}. Add what varies to --by.")
    return problems


def _named(rows: pl.DataFrame) -> str:
    return shared.some([f"{label} ({metric})" for label, metric in rows.select("label", "metric").iter_rows()])
