"""What failed: runs, tuning trials, and values that are no numbers."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial

import polars as pl

from benchlake.analysis.caveats import caveats
from benchlake.analysis.findings.census import census
from benchlake.analysis.findings.finding import MOST, Bar, Bars, Finding, in_a_sentence, share_of
from benchlake.analysis.findings.searches import searches_of
from benchlake.analysis.findings.series import series_link, series_of
from benchlake.analysis.naming import cut, shorten
from benchlake.analysis.scope import Scope
from benchlake.analysis.statistics.left_out import not_finite, short_runs
from benchlake.analysis.statistics.values import Values
from benchlake.lake.quoting import one_of
from benchlake.metrics import Metric
from benchlake.notices import counted, some

TOPIC = "What failed"
_LONGEST_CAUSE, _BRIEF_CAUSE = 200, 70  # characters


def failed_runs(scope: Scope) -> Iterator[Finding]:
    runs = scope.of("runs").runs.with_columns(of=pl.len().over("experiment"))
    parts = sorted(runs.filter(status="failed").partition_by("experiment"), key=len, reverse=True)
    for failed, name in zip(parts[:MOST], shorten([part["experiment"][0] for part in parts]), strict=False):
        causes = Counter(map(_first_line, failed["error"]))
        choices = {"experiments": failed["experiment"][0], "status": "failed"}
        yield _failure(name, "run", failed["of"][0], causes, "data", choices, failed)
    if rest := parts[MOST:]:
        text = f"{counted(sum(map(len, rest)), 'more run')} failed, in {counted(len(rest), 'other experiment')}."
        yield Finding(TOPIC, text, "data", {"status": "failed"})


def failed_trials(scope: Scope) -> Iterator[Finding]:
    scope = scope.of("trials")
    table = scope.lake.frame(f"""
        SELECT experiment, count(*) AS trials, list(error) FILTER (status = 'failed') AS errors
        FROM ({scope.sql(["experiment", "status", "error"])})
        GROUP BY experiment HAVING errors IS NOT NULL ORDER BY len(errors) DESC, experiment LIMIT {MOST}""")
    for (experiment, trials, errors), name in zip(table.rows(), shorten(table["experiment"].to_list()), strict=True):
        causes, runs = Counter(map(_first_line, errors)), scope.runs.filter(experiment=experiment)
        worst = searches_of(scope, experiment).sort("failed", descending=True, maintain_order=True)["label"][0]
        yield _failure(name, "tuning trial", trials, causes, "tuning", {"logs": experiment, "workload": worst}, runs)


def with_gaps(scope: Scope) -> list[Metric]:
    """The metrics that may have a sample that is NaN or infinite. Those that `doubts` has read need no second scan."""
    held = census(scope)
    names = {metric.name for metric in held.repeated if short_runs(Values(series_of(scope, metric).groups)).height}
    if unread := [metric.name for metric in held.metrics if metric not in held.repeated]:
        query = f"SELECT DISTINCT metric FROM stored.samples WHERE {one_of('metric', unread)} AND NOT isfinite(value)"
        names |= scope.lake.remember(query, lambda: set(scope.lake.frame(query)["metric"]))
    return [metric for metric in held.metrics if metric.name in names]


def gaps(scope: Scope, metric: Metric) -> Iterator[Finding]:
    groups = series_of(scope, metric).groups
    for notice in not_finite(Values(groups)):
        text = f"Of {in_a_sentence(metric.title)}, {notice.message.removesuffix('.')}: {some(notice.subjects, 3)}."
        own = groups.table.filter(pl.col("label").is_in(notice.subjects))
        yield Finding(TOPIC, text, "variance", series_link(scope, groups, own))


def _failure(
    name: str, noun: str, of: int, causes: Counter[str], page: str, choices: dict[str, str], runs: pl.DataFrame
) -> Finding:
    """A tuner is meant to try configs that fail, so trials weigh less than runs."""
    failed, is_run = causes.total(), noun == "run"
    said = f"In {name}, {f'the only {noun}' if of == 1 else f'{failed:,} of {counted(of, noun)}'} failed."
    return Finding(
        TOPIC,
        f"{said} {_cause(causes, _LONGEST_CAUSE)}",
        page,
        choices,
        caveats(runs),
        chart=None if is_run else "trials",
        weight=share_of(failed, of) * (1 if is_run else 0.5),
        brief=f"{said} {_cause(causes, _BRIEF_CAUSE)}",
        numbers=partial(_bars, noun, of, causes),
    )


def _bars(noun: str, of: int, causes: Counter[str]) -> Bars:
    """They add up to all the runs or trials."""
    counts = _commonest(causes)
    if len(counts) >= MOST:
        counts, rest = counts[: MOST - 2], counts[MOST - 2 :]
        counts.append((counted(len(rest), "other cause"), sum(count for _, count in rest)))
    failed = [Bar(cause, count, f"{count:,}", marked=True) for cause, count in counts]
    fine = of - causes.total()
    return Bars(f"{noun.capitalize()}s by outcome", "bad", [*failed, Bar("did not fail", fine, f"{fine:,}")])


def _first_line(error: str | None) -> str:
    """Where in its file a failure was read, on a line or in a column `status`, is no part of its cause."""
    line = re.sub(
        r"^(line \d+: )?(status: )?| \(line \d+\)$", "", (error or "").strip().partition("\n")[0], flags=re.IGNORECASE
    )
    return line.rstrip(".! ") or "none was given"


def _commonest(causes: Counter[str]) -> list[tuple[str, int]]:
    return sorted(causes.items(), key=lambda item: (-item[1], item[0]))


def _cause(causes: Counter[str], longest: int) -> str:
    """A cause is the usual one only if most failures have it."""
    cause, count = _commonest(causes)[0]
    cause = cut(f"{cause}.", longest, head=1)
    if len(causes) == 1:
        return f"The cause: {cause}"
    return f"The usual cause: {cause}" if 2 * count > causes.total() else f"One of {len(causes):,} causes: {cause}"
