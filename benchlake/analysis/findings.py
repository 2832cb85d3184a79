"""What the lake has to say, in plain sentences: what wins where, what is not to be trusted, and what failed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from benchlake.analysis import inventory
from benchlake.analysis.contests import contests
from benchlake.analysis.groups import split
from benchlake.analysis.naming import shorten
from benchlake.analysis.scope import Scope
from benchlake.analysis.statistics.describe import describe
from benchlake.analysis.statistics.flags import EXPLANATIONS
from benchlake.analysis.statistics.verdicts import THRESHOLD
from benchlake.analysis.units import title

# Each list gives one metric, its first that the lake has. They repeat one another.
_RACES = (("steady_latency_s", "latency_s"), ("mean_latency_s",), ("step_time_s",), ("total_time_s",))
_WATCHED = ("latency_s", "steady_latency_s", "step_time_s", "total_time_s")
_DOUBTS = ("noisy", "drift", "warmup", "outliers", "multimodal", "coarse_timer")
_MOST = 5  # findings of one sort, and examples in one


@dataclass(frozen=True)
class Finding:
    """`page` and `choices` lead to the chart that shows it."""

    topic: str
    text: str
    page: str
    choices: Mapping[str, str]
    notes: Sequence[str]


def findings(scope: Scope) -> Iterator[Finding]:
    held = inventory.metrics(scope)
    for alike in _RACES:
        for metric in [name for name in alike if name in held][:1]:
            yield from _winners(scope.of("samples", metric))
    for metric in _WATCHED:
        if metric in held:
            yield from _doubts(scope.of("samples", metric))
    yield from _failed_runs(scope.of("runs"))
    yield from _failed_trials(scope.of("trials"))


def _winners(scope: Scope) -> Iterator[Finding]:
    found, metric = contests(scope, THRESHOLD), scope.metric or ""
    if found.table.is_empty():
        return
    table, words = found.table, title(metric).lower()

    def finding(text: str, rows: pl.DataFrame) -> Finding:
        notes = inventory.caveats(found.groups.only(rows["group_id"].to_list()).members)
        return Finding("Which is fastest", text, "compare", {"metric": metric}, notes)

    margins = table.filter(standing="loses").group_by("case").agg(margin=pl.min("times_best"))
    wins = table.filter(standing="wins").join(margins, "case").sort("margin", "case", descending=[True, False])
    for own in sorted(wins.partition_by("rival"), key=len, reverse=True)[:_MOST]:
        rival, case, margin = own.select("rival", "case", "margin").row(0)
        entered = table.filter(rival=rival).height
        others = f" It also wins {_some(own['case'][1:].to_list())}." if own.height > 1 else ""
        yield finding(
            f"{_as_subject(rival)} has the lowest {words} in {own.height:,} of its {entered:,} cases. "
            f"Its lead is widest on {case}, where the next takes {margin:.3g} times as long.{others}",
            own,
        )
    if (ties := table.filter(standing="ties").join(wins, "case", "anti")).height:
        cases = ties["case"].unique(maintain_order=True).to_list()
        yield finding(f"The lowest {words} is too close or too noisy to call on {_some(cases)}.", ties)


def _doubts(scope: Scope) -> Iterator[Finding]:
    groups, metric = split(scope, always=["model", "device"]), scope.metric or ""
    table = describe(groups).filter(basis="samples")
    table = table.sort((pl.col("std") / pl.col("mean")).abs().fill_nan(None), descending=True, nulls_last=True)
    for flag in _DOUBTS:
        if (flagged := table.filter(pl.col("flags").str.split(",").list.contains(flag))).height:
            text = (
                f"{flagged.height:,} of {table.height:,} series of {title(metric).lower()} "
                f"{'is' if flagged.height == 1 else 'are'} flagged {flag}: {_some(flagged['label'].to_list(), 3)}. "
                f"{EXPLANATIONS[flag]}"
            )
            notes = inventory.caveats(groups.only(flagged["group_id"].to_list()).members)
            choices = {"metric": metric, **({"model": flagged["model"][0]} if flagged["model"][0] else {})}
            yield Finding("What to doubt", text, "variance", choices, notes)


def _failed_runs(scope: Scope) -> Iterator[Finding]:
    runs = scope.runs.with_columns(of=pl.len().over("experiment"))
    parts = sorted(runs.filter(status="failed").partition_by("experiment"), key=len, reverse=True)
    for failed, name in zip(parts[:_MOST], shorten([part["experiment"][0] for part in parts]), strict=False):
        cause = failed["error"].fill_null("").str.split("\n").list.first().mode().sort()[0][:200].rstrip(".! ")
        text = f"In {name}, {failed.height:,} of {failed['of'][0]:,} runs failed. The usual cause: {cause}."
        choices = {"experiments": failed["experiment"][0], "status": "failed"}
        yield Finding("What failed", text, "data", choices, inventory.caveats(failed))
    if rest := parts[_MOST:]:
        text = f"{sum(map(len, rest)):,} more runs failed, in {len(rest):,} other experiments."
        yield Finding("What failed", text, "data", {"status": "failed"}, [])


def _failed_trials(scope: Scope) -> Iterator[Finding]:
    table = scope.lake.frame(f"""
        SELECT experiment, count(*) FILTER (status = 'failed') AS failed, count(*) AS trials, mode(error ORDER BY error)
        FROM ({scope.sql(["experiment", "status", "error"])})
        GROUP BY experiment HAVING failed > 0 ORDER BY failed DESC, experiment LIMIT {_MOST}""")
    for (experiment, failed, trials, cause), name in zip(
        table.rows(), shorten(table["experiment"].to_list()), strict=True
    ):
        cause = (cause or "").partition("\n")[0][:200].rstrip(".! ")
        text = f"In {name}, {failed:,} of {trials:,} tuning trials failed. The usual cause: {cause}."
        notes = inventory.caveats(scope.runs.filter(experiment=experiment))
        yield Finding("What failed", text, "tuning", {"logs": experiment}, notes)


def _as_subject(label: str) -> str:
    first, _, rest = label.partition(", ")
    return f"{first} ({rest})" if rest else first


def _some(names: list[str], most: int = _MOST) -> str:
    listed = "; ".join(names[:most]) if any(", " in name for name in names[:most]) else ", ".join(names[:most])
    return listed + (f" and {len(names) - most:,} more" if len(names) > most else "")
