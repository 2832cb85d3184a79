"""Each question's answer as a `Result`. Charts take half a second to load, so that waits until one is asked for."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import polars as pl

from benchlake.analysis import findings as finding
from benchlake.analysis.findings.footnotes import Footnotes
from benchlake.analysis.fitting import fit as fitting
from benchlake.analysis.scope import Scope, metric_names, samples_of
from benchlake.analysis.statistics import compare as comparing
from benchlake.analysis.statistics import stats as describing
from benchlake.analysis.statistics.gate import gate
from benchlake.analysis.tuning import objectives, ranking
from benchlake.api.result import CompareResult, Result
from benchlake.charts.answer_tables import comparison_table, fits_table, stats_table, survey_table
from benchlake.charts.figure import Choices
from benchlake.charts.readable import ranked_trials, readable_table
from benchlake.lake.snapshot import Snapshot
from benchlake.notices import Notice, Spelling, gathered, joined, worded

if TYPE_CHECKING:
    from benchlake.charts.figure import Figure


def stats(lake: Snapshot, metric: str | None, by: Sequence[str] | None, where: str | None, warmup: int) -> Result:
    if metric is None and len(metric_names(lake)) > 1:
        return _survey(describing.survey(lake, where, by, warmup))
    found = describing.stats(samples_of(lake, metric, where), by, warmup)

    def figures() -> Iterator[Figure]:
        from benchlake.charts.figures.variance import violin_of

        yield violin_of(found)

    return Result(found.public_table, found.notices, stats_table(found), figures)._or_raise(found.table.height > 0)


def _survey(found: describing.Survey) -> Result:
    def figures() -> Iterator[Figure]:
        from benchlake.charts.figures.variance import violin_of

        return map(violin_of, found.parts)

    table = found.public_table
    readable = survey_table(found) if table.height else table.select("metric")
    return Result(table, found.notices, readable, figures)._or_raise(table.height > 0)


def compare(
    lake: Snapshot,
    metrics: Sequence[str],
    base: str,
    new: Sequence[str],
    by: Sequence[str] | None,
    where: str | None,
    threshold: float | None,
    noise: float,
    higher_is_better: bool | None,
    warmup: int,
    statistic: str | None,
) -> CompareResult:
    scope, *_ = [samples_of(lake, name, where) for name in metrics] or [samples_of(lake, None, where)]
    found = comparing.compare(scope, base, new, by, threshold, noise, higher_is_better, warmup, metrics, statistic)

    def figures() -> Iterator[Figure]:
        from benchlake.charts.figures.comparisons import ratios_of

        yield ratios_of(found)

    parts = found.public_table, found.notices, comparison_table(found), figures
    result = CompareResult(*parts, headline=found.headline, gate=gate(found), geomeans=found.public_geomeans)
    return result._or_raise(found.answered)


def fit(
    lake: Snapshot,
    metric: str | None,
    terms: str | None,
    auto: Sequence[str] | None,
    by: Sequence[str] | None,
    where: str | None,
    predict: str | Mapping[str, float] | None,
    weights: str,
    warmup: int,
) -> Result:
    fits = fitting.fit(samples_of(lake, metric, where), terms, auto, by, weights, warmup)
    fits = fits if predict is None else fits.predicting(predict)

    def figures() -> Iterator[Figure]:
        from benchlake.charts.figures.scaling import curves_of

        return curves_of(fits)

    result = Result(fits.public_table, fits.notices, fits_table(fits, auto is not None), figures)
    return result._or_raise(fits.table["estimate"].count() > 0)


def best(lake: Snapshot, objective: str, top: int, pareto: bool, where: str | None) -> Result:
    scope, goal = Scope(lake, "trials", conditions=(where,)), objectives.objective(objective)
    found = ranking.pareto(scope) if pareto else ranking.best(scope, goal, top)
    shown, paths, notices = ranked_trials(found.table), found.table["path"].unique(), found.notices
    if paths.len() == 1:
        shown, notices = shown.drop("file"), [Notice("source", f"From {paths[0]}", level="info"), *notices]

    def figures() -> Iterator[Figure]:
        from benchlake.charts.figures import tuning

        has_values = found.table[objective].count() > 0
        return (tuning.pareto if pareto else tuning.progress)(
            scope, Choices({"objective": objective} if has_values else {})
        )

    return Result(found.table, notices, readable_table(shown), figures)._or_raise(scope.runs.height > 0)


def findings(lake: Snapshot, where: str | None, spell: Spelling = str) -> Result:
    """Advice is part of a finding's text, so `spell` words the options that it names."""
    scope = Scope(lake, "runs", conditions=(where,))
    found = list(finding.findings(scope))
    rows = [(f.topic, worded(f.text, spell), joined(note.text for note in f.notes) or None) for f in found]
    table = pl.DataFrame(rows, dict.fromkeys(("topic", "finding", "notes"), pl.String), orient="row")

    def figures() -> Iterator[Figure]:
        from benchlake.charts.figures.comparisons import grids

        return grids(scope, Choices())

    # People read each caveat once, as a footnote.
    notes = Footnotes()
    marked = [(f.topic, worded(f.text, spell) + "".join(f" [{n}]" for n in notes.marks(f))) for f in found]
    marked += [(f"[{number}]", worded(note.text, spell)) for number, note in notes.unsaid()]
    shown = pl.DataFrame(marked, dict.fromkeys(("topic", "finding"), pl.String), orient="row")
    if not found:
        return Result(table, [finding.why_none(scope)], pl.DataFrame(), figures)
    return Result(table, gathered(note for f in found for note in f.notes), shown, figures)
