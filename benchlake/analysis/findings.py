"""What the lake has to say, in plain sentences: what wins where, what is not to be trusted, and what failed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from benchlake.analysis import inventory
from benchlake.analysis.caveats import caveats
from benchlake.analysis.contests import contests
from benchlake.analysis.naming import shorten
from benchlake.analysis.scope import Scope
from benchlake.analysis.statistics.flags import EXPLANATIONS, has
from benchlake.analysis.statistics.stats import stats
from benchlake.analysis.statistics.verdicts import THRESHOLD
from benchlake.analysis.units import title
from benchlake.lake.quoting import one_of
from benchlake.metrics import Metric
from benchlake.notices import Notice, joined, some

# The flags that speak of the values, and not of how many there are.
_WORRYING = ("noisy", "drift", "warmup", "outliers", "multimodal", "coarse_timer")
_MOST = 5  # findings of one sort, and examples in one


@dataclass(frozen=True)
class Finding:
    """`page` and `choices` lead to the chart that shows it."""

    topic: str
    text: str
    page: str
    choices: Mapping[str, str]
    notes: Sequence[Notice]


def findings(scope: Scope) -> Iterator[Finding]:
    held = [scope.lake.metric(name) for name in inventory.main_metrics(scope)]
    for metric in held:
        if metric.better:
            yield from _winners(_contested(scope, metric, held), metric)
    for metric in held:
        if metric.should_be_steady:
            yield from _flagged(scope.of("samples", metric.name))
    yield from _failed_runs(scope.of("runs"))
    yield from _failed_trials(scope.of("trials"))


def _contested(scope: Scope, metric: Metric, held: Sequence[Metric]) -> Scope:
    """Runs whose calls another metric summarises have competed in that one."""
    values = scope.of("samples", metric.name)
    for other in held:
        if other.summarises == metric.name:
            values = values.narrowed(f"NOT {one_of('run_id', scope.of('samples', other.name).runs['run_id'])}")
    return values


def _winners(scope: Scope, metric: Metric) -> Iterator[Finding]:
    found = contests(scope, THRESHOLD)
    if found.table.is_empty():
        return
    table, best = found.table, f"{'highest' if metric.better == 'higher' else 'lowest'} {_in_a_sentence(metric.title)}"

    def finding(text: str, rows: pl.DataFrame) -> Finding:
        notes = caveats(found.groups.only(rows["group_id"].to_list()).members)
        topic = "Which is fastest" if metric.is_speed else "Which is best"
        return Finding(topic, text, "compare", {"metric": metric.name}, notes)

    margins = table.filter(standing="loses").group_by("case").agg(margin=pl.min("times_best"))
    wins = table.filter(standing="wins").join(margins, "case").sort("margin", "case", descending=[True, False])
    for own in sorted(wins.partition_by("rival"), key=len, reverse=True)[:_MOST]:
        rival, subject, case, margin = own.select("rival", "subject", "case", "margin").row(0)
        entered = table.filter(rival=rival).height
        others = f" It also wins {some(own['case'][1:].to_list(), _MOST)}." if own.height > 1 else ""
        yield finding(
            f"{subject} has the {best} in {own.height:,} of its {entered:,} cases. "
            f"Its lead is widest on {case}, where {_lead(metric, margin)}.{others}",
            own,
        )
    if (ties := table.filter(standing="ties").join(wins, "case", "anti")).height:
        cases = ties["case"].unique(maintain_order=True).to_list()
        yield finding(f"The {best} is too close or too noisy to call on {some(cases, _MOST)}.", ties)


def _flagged(scope: Scope) -> Iterator[Finding]:
    found, metric = stats(scope, always=["model", "device"]), scope.metric or ""
    groups, table = found.groups, found.table.filter(basis="samples")
    table = table.sort((pl.col("std") / pl.col("mean")).abs().fill_nan(None), descending=True, nulls_last=True)
    for flag in _WORRYING:
        if (flagged := table.filter(has(flag))).height:
            said = (
                f"{flagged.height:,} of {table.height:,} series of {_in_a_sentence(title(metric))} "
                f"{'is' if flagged.height == 1 else 'are'} flagged {flag}: {some(flagged['label'].to_list(), 3)}."
            )
            text = joined([said, *EXPLANATIONS[flag]])
            notes = caveats(groups.only(flagged["group_id"].to_list()).members)
            choices = {"metric": metric, **({"model": flagged["model"][0]} if flagged["model"][0] else {})}
            yield Finding("What to doubt", text, "variance", choices, notes)


def _failed_runs(scope: Scope) -> Iterator[Finding]:
    runs = scope.runs.with_columns(of=pl.len().over("experiment"))
    parts = sorted(runs.filter(status="failed").partition_by("experiment"), key=len, reverse=True)
    for failed, name in zip(parts[:_MOST], shorten([part["experiment"][0] for part in parts]), strict=False):
        cause = failed["error"].fill_null("").str.split("\n").list.first().mode().sort()[0][:200].rstrip(".! ")
        text = f"In {name}, {failed.height:,} of {failed['of'][0]:,} runs failed. The usual cause: {cause}."
        choices = {"experiments": failed["experiment"][0], "status": "failed"}
        yield Finding("What failed", text, "data", choices, caveats(failed))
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
        notes = caveats(scope.runs.filter(experiment=experiment))
        yield Finding("What failed", text, "tuning", {"logs": experiment}, notes)


def _lead(metric: Metric, margin: float) -> str:
    if metric.better == "higher":
        return f"it has {margin:.3g} times the next one's"
    return (
        f"the next takes {margin:.3g} times as long" if metric.is_speed else f"the next has {margin:.3g} times as much"
    )


def _in_a_sentence(title: str) -> str:
    """`GPU utilisation` keeps its capitals."""
    return title if title[:2].isupper() else title[:1].lower() + title[1:]
