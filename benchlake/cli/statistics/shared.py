"""What the three commands have in common: their scope, and what they say under their rows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from benchlake.cli.messages import say, warn
from benchlake.errors import BenchlakeError

if TYPE_CHECKING:
    import polars as pl

    from benchlake.analysis.scope import Scope

MetricOption = Annotated[
    str | None,
    typer.Option("--metric", metavar="M", help="Such as latency_s. It may be left out if the lake has only one."),
]
WarmupOption = Annotated[
    int, typer.Option("--warmup", metavar="K", min=0, max=2**62, help="Drop the first K iterations of every round.")
]

_MOST_LABELS, _MOST_NOTES = 4, 10


def scope_of(folder: Path, metric: str | None, where: str | None) -> Scope:
    """The samples of a metric that the lake has."""
    from benchlake.analysis.scope import Scope, metric_names, require_metric
    from benchlake.errors import UsageError
    from benchlake.lake.snapshot import open_lake

    lake = open_lake(folder)
    if metric is None:
        names = metric_names(lake)
        if len(names) != 1:
            raise UsageError(f"Choose a --metric. The lake has {', '.join(names) or 'none yet'}.")
        metric = names[0]
    require_metric(lake, metric)
    return Scope(lake, "samples", metric, (where,))


def require_runs(scope: Scope) -> None:
    if scope.runs.is_empty():
        raise BenchlakeError(
            f"No run with {scope.metric} meets the condition. "
            'See what there is with: benchlake sql "SELECT DISTINCT experiment, model, device, metric FROM results"'
        )


def named_columns(table: pl.DataFrame, keys: Sequence[str]) -> dict[str, list[Any]]:
    """The first column of a table for people: each row's label, under the one or two keys that tell the rows apart."""
    groups = table["label"].n_unique()
    telling = next((keys[:n] for n in (1, 2) if keys and table.select(keys[:n]).n_unique() >= groups), ["group"])
    return {", ".join(telling): table["label"].to_list()}


def for_people(columns: Mapping[str, Sequence[Any]]) -> pl.DataFrame:
    """A table without the columns that are empty."""
    import polars as pl

    filled = {name: cells for name, cells in columns.items() if any(cell not in (None, "") for cell in cells)}
    return pl.DataFrame(filled)


def spaced(flags: Iterable[str]) -> list[str]:
    """Flags that a narrow column can wrap between."""
    return [text.replace(",", " ") for text in flags]


def about(remarks: Iterable[tuple[str, str | None]]) -> Iterator[str]:
    """Each distinct remark of (label, remark) once, after the groups that it is about."""
    concerned: dict[str, dict[str, None]] = {}
    for label, remark in remarks:
        if remark:
            concerned.setdefault(remark, {})[label] = None
    return (f"{some(list(labels))}: {remark}" for remark, labels in concerned.items())


def some(labels: Sequence[str]) -> str:
    more = len(labels) - _MOST_LABELS
    return "; ".join(labels[:_MOST_LABELS]) + (f" and {more:,} more" if more > 0 else "")


def explained(flags: Iterable[str]) -> list[str]:
    from benchlake.analysis.statistics.flags import EXPLANATIONS, named

    return [f"{name}: {EXPLANATIONS[name]}" for name in named(flags)]


def noted(notes: Sequence[str]) -> list[str]:
    more = [f"There are {len(notes) - _MOST_NOTES:,} more notes in the view `runs`."] if notes[_MOST_NOTES:] else []
    return [f"Note: {note}" for note in notes[:_MOST_NOTES]] + more


def footer(explanations: Iterable[str], warnings: Iterable[str]) -> None:
    for line in explanations:
        say(line)
    for line in warnings:
        warn(line)
