"""What the lake has to say, in plain sentences: what changed, what wins where, what to doubt, and what failed."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from benchlake.analysis import inventory
from benchlake.analysis.caveats import caveats
from benchlake.analysis.choosing.batches import best_batches
from benchlake.analysis.contests import contests
from benchlake.analysis.history.reach import has_history
from benchlake.analysis.naming import shorten
from benchlake.analysis.scope import Scope
from benchlake.analysis.statistics.flags import EXPLANATIONS, has
from benchlake.analysis.statistics.left_out import not_finite
from benchlake.analysis.statistics.statistic import MEAN
from benchlake.analysis.statistics.stats import stats
from benchlake.analysis.statistics.values import Values
from benchlake.analysis.statistics.verdicts import THRESHOLD
from benchlake.analysis.units import readable, title
from benchlake.lake.quoting import one_of
from benchlake.metrics import Metric, in_order
from benchlake.notices import Notice, counted, joined, some

# The flags that speak of the values, and not of how many there are.
_WORRYING = ("noisy", "drift", "warmup", "outliers", "multimodal", "coarse_timer")
_MOST = 5  # findings of one sort, and examples in one
_MOST_SWEEPS = 3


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
    # What is derived would only repeat the findings of its source.
    stored = {metric.name: scope.of("samples", metric.name).without_derived() for metric in held}
    yield from _changes(list(stored.values()))
    for metric in held:
        if metric.better:
            yield from _winners(_contested(scope, metric, held), metric)
    yield from _batch_sizes(scope.of("runs"))
    for metric in held:
        if metric.should_be_steady:
            yield from _flagged(stored[metric.name])
    for metric in held:
        yield from _not_finite(stored[metric.name])
    yield from _failed_runs(scope.of("runs"))
    yield from _failed_trials(scope.of("trials"))


def _changes(scopes: Sequence[Scope]) -> Iterator[Finding]:
    """The worst few steps of each metric's history."""
    if not (scopes := list(filter(has_history, scopes))):
        return
    from benchlake.analysis.history import history, wording  # only now, as SciPy is slow to load

    for found in map(history.history, scopes):
        events = wording.events(found, most=_MOST)
        rest = found.table["event"].n_unique() - len(events)
        for event in events:
            notes = caveats(found.groups.only(event.rows["group_id"].to_list()).members)
            if rest and event is events[-1]:
                notes.append(Notice("more", f"The history has {counted(rest, 'more change')}.", level="info"))
            yield Finding(
                "What changed", wording.sentence(found, event), "history", {"metric": found.metric.name}, notes
            )


def _batch_sizes(scope: Scope) -> Iterator[Finding]:
    given = [f"({condition})" for condition in scope.conditions if condition]
    known = map(scope.lake.metric, in_order(inventory.metrics(scope)))
    rate = next((metric for metric in known if metric.is_speed and metric.better == "higher"), None)
    if rate is None:
        return
    for found in best_batches(scope, rate, _MOST_SWEEPS):
        choices = {"best": rate.name, "where": " AND ".join([*given, found.condition])}
        yield Finding("Which batch size", found.text, "choose", choices, caveats(found.groups.members))


def _contested(scope: Scope, metric: Metric, held: Sequence[Metric]) -> Scope:
    """Runs whose calls another metric summarises have competed in that one."""
    values = scope.of("samples", metric.name).without_derived()
    for other in held:
        if other.summarises == metric.name:
            values = values.narrowed(f"NOT {one_of('run_id', scope.of('samples', other.name).runs['run_id'])}")
    return values


def _winners(scope: Scope, metric: Metric) -> Iterator[Finding]:
    found = contests(scope, THRESHOLD)
    end, name = "highest" if metric.better == "higher" else "lowest", _in_a_sentence(metric.title)
    table, best, topic = found.table, f"{end} {name}", "Which is fastest" if metric.is_speed else "Which is best"
    if found.unlike.height and (uncalled := found.unlike.filter("seems_best")).height:
        table = table.join(uncalled, "case", how="anti", maintain_order="left")
        text = f"The {best} cannot be called on {some(uncalled['case'].unique(maintain_order=True).to_list(), _MOST)}."
        yield Finding(topic, f"{text} {_unlike(uncalled)}", "compare", {"metric": metric.name}, [])
    if table.is_empty():
        return

    def finding(text: str, rows: pl.DataFrame) -> Finding:
        members = found.groups.only(rows["group_id"].to_list()).members
        rivals = table.join(rows, "case", how="semi").filter(pl.col("standing") != "alone")
        gaps = [replace(notice, subjects=()) for notice in not_finite(Values(found.groups), rivals["group_id"])]
        notes = [*caveats(members), *_thin_evidence(rivals, members, scope), *gaps]
        if others := sorted(set(rows["statistic"]) - {MEAN}):
            where = " in some cases" if MEAN in rows["statistic"] else ""
            text += f" That is by the {' or '.join(others)}{where}, as a run printed no mean."
        if (unlike := found.unlike.join(rows, "case", how="semi", maintain_order="left")).height:
            text += f" {_unlike(unlike)}"
        return Finding(topic, text, "compare", {"metric": metric.name}, notes)

    wins = table.filter(standing="wins").sort("lead", "case", descending=[True, False], nulls_last=True)
    for own in sorted(wins.partition_by("rival"), key=len, reverse=True)[:_MOST]:
        rival, subject, case, lead = own.select("rival", "subject", "case", "lead").row(0)
        subject = re.sub("^(no device|other runs)", "The series with no device", subject)
        entered = table.filter(pl.col("standing") != "alone", rival=rival).height
        where = f"{case}, where {_lead(metric, lead)}" if lead else case
        if entered == 1:
            yield finding(f"{subject} has the {best} on {where}.", own)
            continue
        text = f"{subject} has the {best} in {own.height:,} of its {entered:,} cases"
        if own.height == 1:
            yield finding(f"{text}: {where}.", own)
        else:
            widest = "Its lead is widest on" if own["lead"].count() == own.height else "It wins"
            yield finding(f"{text}. {widest} {where}. It also wins {some(own['case'][1:].to_list(), _MOST)}.", own)
    if (ties := table.filter(standing="ties").join(wins, "case", "anti")).height:
        # Between lone values, neither closeness nor noise was seen.
        unrepeated = ((pl.col("unit") == "batch").all() & (pl.max("times_best") > 1 + THRESHOLD)).over("case")
        for own in ties.with_columns(unrepeated=unrepeated.fill_null(False)).partition_by("unrepeated"):
            cases = some(own["case"].unique(maintain_order=True).to_list(), _MOST)
            if own["unrepeated"][0]:
                ahead = own.sort("times_best").filter(case=own["case"][0])
                figures = some(
                    [f"{rival} {readable(metric.name, v)}" for rival, v in ahead["subject", "unit_mean"].rows()]
                )
                text = f"One round of each is too little to call the {best} on {cases}. On {own['case'][0]}: {figures}."
                yield finding(text, own)
            else:
                yield finding(f"The {best} is too close or too noisy to call on {cases}.", own)


def _unlike(rivals: pl.DataFrame) -> str:
    names = [f"{subject} on {case}" for subject, case in rivals["subject", "case"].rows()]
    return f"Left out, for want of a statistic that the others have: {some(names, _MOST)}."


def _thin_evidence(rivals: pl.DataFrame, runs: pl.DataFrame, scope: Scope) -> Iterator[Notice]:
    """What a finding about these `runs` would otherwise seem to rule out."""
    if thin := rivals.filter(unit="batch")["case"].n_unique():
        cases = "" if thin == rivals["case"].n_unique() else f"In {thin:,} of these cases, "
        message = f"{cases}a series has only one round, so how rounds vary is assumed."
        yield Notice("assumed_noise", message[0].upper() + message[1:])
    alike = ["experiment", "model", "device", "host"]
    if failed := scope.failed_runs.join(runs, alike, how="semi", nulls_equal=True).height:
        yield Notice("failed_runs", f"{counted(failed, 'run')} of the same model on the same device failed.")


def _flagged(scope: Scope) -> Iterator[Finding]:
    found, metric = stats(scope, always=["model", "device"]), scope.metric or ""
    groups, table = found.groups, found.table.filter(basis="samples")
    table = table.sort((pl.col("std") / pl.col("mean")).abs().fill_nan(None), descending=True, nulls_last=True)
    for flag in _WORRYING:
        if (flagged := table.filter(has(flag))).height:
            which = "The only" if table.height == 1 else f"{flagged.height:,} of {table.height:,}"
            said = (
                f"{which} series of {_in_a_sentence(title(metric))} "
                f"{'is' if flagged.height == 1 else 'are'} flagged {flag}: {some(flagged['label'].to_list(), 3)}."
            )
            text = joined([said, *EXPLANATIONS[flag]])
            notes = caveats(groups.only(flagged["group_id"].to_list()).members)
            choices = {"metric": metric, **({"model": flagged["model"][0]} if flagged["model"][0] else {})}
            yield Finding("What to doubt", text, "variance", choices, notes)


def _not_finite(scope: Scope) -> Iterator[Finding]:
    groups, metric = stats(scope, always=["model", "device"]).groups, scope.metric or ""
    for notice in not_finite(Values(groups)):
        text = f"Of {_in_a_sentence(title(metric))}, {notice.message.removesuffix('.')}: {some(notice.subjects, 3)}."
        yield Finding("What failed", text, "variance", {"metric": metric}, [])


def _failed_runs(scope: Scope) -> Iterator[Finding]:
    runs = scope.runs.with_columns(of=pl.len().over("experiment"))
    parts = sorted(runs.filter(status="failed").partition_by("experiment"), key=len, reverse=True)
    for failed, name in zip(parts[:_MOST], shorten([part["experiment"][0] for part in parts]), strict=False):
        causes = Counter(_first_line(error) for error in failed["error"])
        text = f"In {name}, {_share(failed.height, failed['of'][0], 'run')} failed. {_cause(causes)}"
        choices = {"experiments": failed["experiment"][0], "status": "failed"}
        yield Finding("What failed", text, "data", choices, caveats(failed))
    if rest := parts[_MOST:]:
        text = f"{counted(sum(map(len, rest)), 'more run')} failed, in {counted(len(rest), 'other experiment')}."
        yield Finding("What failed", text, "data", {"status": "failed"}, [])


def _failed_trials(scope: Scope) -> Iterator[Finding]:
    table = scope.lake.frame(f"""
        SELECT experiment, count(*) FILTER (status = 'failed') AS failed, count(*) AS trials,
               list(error) FILTER (status = 'failed') AS errors
        FROM ({scope.sql(["experiment", "status", "error"])})
        GROUP BY experiment HAVING failed > 0 ORDER BY failed DESC, experiment LIMIT {_MOST}""")
    for (experiment, failed, trials, errors), name in zip(
        table.rows(), shorten(table["experiment"].to_list()), strict=True
    ):
        text = (
            f"In {name}, {_share(failed, trials, 'tuning trial')} failed. {_cause(Counter(map(_first_line, errors)))}"
        )
        notes = caveats(scope.runs.filter(experiment=experiment))
        yield Finding("What failed", text, "tuning", {"logs": experiment}, notes)


def _share(failed: int, of: int, noun: str) -> str:
    return f"the only {noun}" if of == 1 else f"{failed:,} of {counted(of, noun)}"


def _first_line(error: str | None) -> str:
    """Where in its file a failure was read is no part of its cause."""
    line = re.sub(r"^line \d+: | \(line \d+\)$", "", (error or "").strip().partition("\n")[0])
    return (line if len(line) <= 200 else textwrap.wrap(line, 200)[0] + " […]").rstrip(".! ") or "none was given"


def _cause(causes: Counter[str]) -> str:
    """A cause is the usual one only if most failures have it."""
    cause, count = min(causes.items(), key=lambda item: (-item[1], item[0]))
    if len(causes) == 1:
        return f"The cause: {cause}."
    return f"The usual cause: {cause}." if 2 * count > causes.total() else f"One of {len(causes):,} causes: {cause}."


def _lead(metric: Metric, margin: float) -> str:
    times = f"{float(f'{margin:.3g}'):,g}"
    if metric.better == "higher":
        return f"it has {times} times the next one's"
    return f"the next takes {times} times as long" if metric.is_speed else f"the next has {times} times as much"


def _in_a_sentence(title: str) -> str:
    """`GPU utilisation` keeps its capitals."""
    return title if title[:2].isupper() else title[:1].lower() + title[1:]
