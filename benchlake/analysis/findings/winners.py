"""What wins: for each model and amount of work, the best device, host, tool or variant. Or else the best model."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from statistics import fmean

import polars as pl

from benchlake.analysis.caveats import caveats
from benchlake.analysis.contests import Contests, contests
from benchlake.analysis.findings.census import census, stored
from benchlake.analysis.findings.finding import MOST, ONE_ROUND, Bar, Bars, Finding, evidence_of, in_a_sentence, size_of
from benchlake.analysis.scope import Scope
from benchlake.analysis.statistics.curves import FINAL
from benchlake.analysis.statistics.left_out import not_finite
from benchlake.analysis.statistics.statistic import MEAN
from benchlake.analysis.statistics.values import Values
from benchlake.analysis.statistics.verdicts import threshold_of
from benchlake.analysis.units import readable
from benchlake.lake.quoting import one_of
from benchlake.metrics import Metric
from benchlake.notices import Notice, counted, some

FASTEST, BEST = "Which is fastest", "Which is best"
_NO_DEVICE = re.compile("^(no device|other runs)")


def winners(scope: Scope, metric: Metric) -> Iterator[Finding]:
    for found in contests(_contested(scope, metric), flagged=False):
        yield from _findings(found, metric)


def _findings(found: Contests, metric: Metric) -> Iterator[Finding]:
    table = found.table
    if found.unlike.height and (uncalled := found.unlike.filter("seems_best")).height:
        table = table.join(uncalled, "case", how="anti", maintain_order="left")
        cases = some(uncalled["case"].unique(maintain_order=True).to_list(), MOST)
        yield _plain(found, metric, f"The {_best(metric)} cannot be called {_on(found)} {cases}. {_unlike(uncalled)}")
    if table.is_empty():
        return
    found = replace(found, table=table)
    wins = table.filter(standing="wins").sort("lead", "case", descending=[True, False], nulls_last=True)
    for own in sorted(wins.partition_by("rival"), key=len, reverse=True)[:MOST]:
        yield _win(found, metric, own)
    if (cold := table.filter("by_first_calls")).height:
        cases = some(cold["case"].unique(maintain_order=True).to_list(), MOST)
        text = f"The {_best(metric)} {_on(found)} {cases} depends on whether each round's cold first calls count."
        yield _about(found, metric, cold, text)
    if found.dimension == "experiment":  # folders that tie may well be repeats
        return
    if (ties := table.filter(standing="ties").join(pl.concat([wins, cold]), "case", "anti")).height:
        # Between lone values, neither closeness nor noise was seen.
        apart = pl.max("times_best") > 1 + threshold_of(metric)
        unrepeated = ((pl.col("unit") == "batch").all() & apart).over("case")
        for own in ties.with_columns(unrepeated=unrepeated.fill_null(False)).partition_by("unrepeated"):
            yield _tie(found, metric, own)


def _contested(scope: Scope, metric: Metric) -> Scope:
    """Runs whose calls another metric summarises have competed in that one."""
    values = stored(scope, metric)
    for other in census(scope).metrics:
        if other.summarises == metric.name:
            values = values.narrowed(f"NOT {one_of('run_id', scope.of('samples', other.name).runs['run_id'])}")
    return values


def _win(found: Contests, metric: Metric, own: pl.DataFrame) -> Finding:
    """`own` are the cases that one rival wins, the widest lead first."""
    rival, subject, case, lead = own.select("rival", "subject", "case", "lead").row(0)
    is_named, subject = not _NO_DEVICE.match(subject), _NO_DEVICE.sub("The series with no device", subject)
    entered = found.table.filter(pl.col("standing") != "alone", rival=rival).height
    where = f"{case}, where {_lead(metric, lead)}" if lead else case
    tally = f"{subject} has the {_best(metric)} in {own.height:,} of its {entered:,} cases"
    if entered == 1:
        text = f"{subject} has the {_best(metric)} {_on(found)} {where}."
    elif own.height == 1:
        text = f"{tally}: {where}."
    else:
        text = f"{tally}. {'Its lead is widest on' if own['lead'].count() == own.height else 'It wins'} {where}."
    more = f" It also wins {some(own['case'][1:].to_list(), MOST)}." if own.height > 1 else ""
    finding = _about(found, metric, own, text + more)
    if not is_named:  # nobody can act on a winner that has no name
        return finding
    brief, numbers = text + _statistic(own), partial(_bars, found.table, metric, own.head(1))
    return replace(finding, weight=_weight(found.table, metric, own), brief=brief, numbers=numbers)


def _weight(table: pl.DataFrame, metric: Metric, own: pl.DataFrame) -> float:
    """The mean of the leads, each by the evidence of its case's thinnest series. Many wins outweigh one."""
    least: dict[str, float] = {}
    for case, unit, units in table.join(own, "case", how="semi").select("case", "unit", "units").rows():
        least[case] = min(least.get(case, 1), evidence_of(unit, units))
    leads = fmean((size_of(lead) or 0.1) * least[case] for case, lead in own["case", "lead"].rows())
    return leads * own.height / (own.height + 2) * (1 if metric.is_speed else 0.5)


def _bars(table: pl.DataFrame, metric: Metric, winner: pl.DataFrame) -> Bars:
    """The winner, and the rivals that it beat. One that lost only in another experiment may be ahead of its lead."""
    case, value, lead, statistic = winner.select("case", "unit_mean", "lead", "statistic").row(0)
    higher = metric.better == "higher"
    behind = pl.col("unit_mean") < value if higher else pl.col("unit_mean") > value
    if lead:
        bound = lead * (1 - 1e-9)
        behind = pl.col("unit_mean") <= value / bound if higher else pl.col("unit_mean") >= value * bound
    beaten = table.filter(behind, pl.col("standing") != "alone", case=case).sort("unit_mean", descending=higher)
    rows = [*winner["rival", "unit_mean"].rows(), *beaten["rival", "unit_mean"].rows()]
    bars = [Bar(name, v, readable(metric.name, v) or "", place == 0) for place, (name, v) in enumerate(rows[:MOST])]
    return Bars(f"{case}: {statistic} {in_a_sentence(metric.title)}", "good", bars)


def _tie(found: Contests, metric: Metric, own: pl.DataFrame) -> Finding:
    cases, first = some(own["case"].unique(maintain_order=True).to_list(), MOST), own["case"][0]
    if not own["unrepeated"][0]:
        return _about(
            found, metric, own, f"The {_best(metric)} is too close or too noisy to call {_on(found)} {cases}."
        )
    ahead = own.sort("times_best").filter(case=first)
    figures = some([f"{rival} {readable(metric.name, v)}" for rival, v in ahead["subject", "unit_mean"].rows()])
    on = _on(found).capitalize()
    text = f"One round of each is too little to call the {_best(metric)} {_on(found)} {cases}. {on} {first}: {figures}."
    return _about(found, metric, own, text)


def _plain(found: Contests, metric: Metric, text: str, **sides: str) -> Finding:
    choices = {"metric": metric.name, "dimension": found.dimension, **sides}
    return Finding(FASTEST if metric.is_speed else BEST, text, "compare", choices, chart="grid")


def _sides(found: Contests, rows: pl.DataFrame) -> dict[str, str]:
    """The best of the first case among `rows` as the new side, and its nearest rival as the base."""
    case = rows["case"][0]
    ranked = found.table.filter(case=case).sort(pl.col("standing") != "wins", "times_best", nulls_last=True)
    values = ranked[found.dimension].unique(maintain_order=True).head(2)
    return {"new": str(values[0]), "base": str(values[1])} if values.count() == 2 else {}


def _on(found: Contests) -> str:
    return "among" if found.dimension == "model" else "on"


def _about(found: Contests, metric: Metric, rows: pl.DataFrame, text: str) -> Finding:
    """A finding on some of the contests' rows, with all that must be said of them."""
    members = found.groups.only(rows["group_id"].to_list()).members
    rivals = found.table.join(rows, "case", how="semi").filter(pl.col("standing") != "alone")
    gaps = [replace(notice, subjects=()) for notice in not_finite(Values(found.groups), rivals["group_id"])]
    text += _statistic(rows)
    if (unlike := found.unlike.join(rows, "case", how="semi", maintain_order="left")).height:
        text += f" {_unlike(unlike)}"
    if (out := found.table.filter("failed").join(rows, "case", how="semi", maintain_order="left")).height:
        names = [f"{subject} on {case}" for subject, case in out["subject", "case"].rows()]
        text += f" Left out, having failed or diverged: {some(names, MOST)}."
    notes = [*caveats(members), *_thin_evidence(rivals, members, found.groups.scope), *gaps]
    return replace(_plain(found, metric, text, **_sides(found, rows)), notes=notes)


def _best(metric: Metric) -> str:
    return f"{'highest' if metric.better == 'higher' else 'lowest'} {in_a_sentence(metric.title)}"


def _statistic(rows: pl.DataFrame) -> str:
    others = sorted(set(rows["statistic"]) - {MEAN, FINAL})
    where = " in some cases" if MEAN in rows["statistic"] else ""
    text = f" That is by the {' or '.join(others)}{where}, as a run printed no mean." if others else ""
    return text + " Training curves are compared where they end." * (FINAL in rows["statistic"])


def _unlike(rivals: pl.DataFrame) -> str:
    names = [f"{subject} on {case}" for subject, case in rivals["subject", "case"].rows()]
    return f"Left out, for want of a statistic that the others have: {some(names, MOST)}."


def _thin_evidence(rivals: pl.DataFrame, runs: pl.DataFrame, scope: Scope) -> Iterator[Notice]:
    """What a finding about these `runs` would otherwise seem to rule out."""
    if "batch" in rivals["unit"]:
        yield ONE_ROUND
    alike = ["experiment", "model", "device", "host"]
    if failed := scope.failed_runs.join(runs, alike, how="semi", nulls_equal=True).height:
        yield Notice("failed_runs", f"{counted(failed, 'run')} of the same model on the same device failed.")


def _lead(metric: Metric, margin: float) -> str:
    times = f"{float(f'{margin:.3g}'):,g}"
    if metric.better == "higher":
        return f"it has {times} times the next one's"
    return f"the next takes {times} times as long" if metric.is_speed else f"the next has {times} times as much"
