"""What a report of one file holds of a large lake: its most telling metrics, and their most telling figures."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

import polars as pl

from benchlake.analysis import inventory
from benchlake.analysis.findings import Finding
from benchlake.analysis.findings.census import census
from benchlake.analysis.scope import Scope
from benchlake.charts.catalogue import KINDS
from benchlake.charts.figure import Choices, Figure, figure_name
from benchlake.charts.figures.common import sentences
from benchlake.charts.kind import FigureEntry
from benchlake.errors import BenchlakeError

MOST_METRICS = 20
# How many figures of a kind that sums up, such as a grid, are worth one of these.
_DETAIL = {
    **dict.fromkeys(("ratios", "speedup", "table", "curves", "sweep", "layers"), 2),
    **dict.fromkeys(("trials", "knobs", "pareto", "trace", "history", "surface", "share"), 3),
    **dict.fromkeys(("histogram", "ecdf", "order", "residuals"), 8),
}
# The kind of figure that shows a page's findings, unless they name another.
_FIRST_KINDS = {"history": "change", "compare": "grid", "variance": "violin", "choose": "choice", "tuning": "progress"}


class _OfSomeRuns(FigureEntry):
    """It does not stand in for the whole figure of its name."""

    def figure(self) -> Figure:
        figure = super().figure()
        return replace(figure, subtitle=sentences("Only the runs that a finding is about.", figure.subtitle))


def weightiest(findings: Sequence[Finding], most: int) -> list[Finding]:
    """In their order."""
    places = sorted(range(len(findings)), key=lambda place: -findings[place].weight)
    return [findings[place] for place in sorted(places[:most])]


def telling_metrics(scope: Scope, named: Collection[str]) -> list[str]:
    """Those that the user has `named`, then those that have a history or rivals, each time those of the most runs."""
    names, runs = inventory.stored_metrics(scope), scope.runs.select("run_id")
    if len(names) <= MOST_METRICS:
        return names
    query = "SELECT metric, count(DISTINCT run_id) FROM stored.contents SEMI JOIN chosen USING (run_id) GROUP BY 1"
    counts: dict[str, int] = dict(scope.lake.frame(query, chosen=runs).iter_rows())

    held = census(scope)
    answering = {metric.name for metric in (*held.dated, *held.contested) if metric.better}

    def rank(name: str) -> tuple[bool, bool, bool, bool, int]:
        known, asked = scope.lake.metric(name), any(name in text for text in named)
        return not asked, name not in answering, known.better is None, known.secondary, -counts[name]

    return sorted(names, key=rank)[:MOST_METRICS]


def behind(findings: Iterable[Finding], scope: Scope, choices: Choices) -> Iterator[FigureEntry | None]:
    """For each finding, the figure that shows it. Findings of one figure get one entry."""
    found: dict[tuple[str, Choices], FigureEntry | None] = {}
    for finding in findings:
        given = {"experiments" if name == "logs" else name: value for name, value in finding.choices.items()}
        key = finding.chart or _FIRST_KINDS.get(finding.page, ""), Choices(choices.keeping("scale", **given))
        if key not in found:
            found[key] = _first(scope, *key) if key[0] else None
        yield found[key]


def most_telling_first(
    shown: Iterable[FigureEntry | None], listed: Iterable[FigureEntry], scope: Scope
) -> list[FigureEntry]:
    """The figures `shown` by findings, and then the others that are `listed`."""
    first = list(dict.fromkeys(filter(None, shown)))
    names = {entry.name for entry in first if not isinstance(entry, _OfSomeRuns)}
    return [*first, *_in_turns([entry for entry in listed if entry.name not in names], scope)]


def _in_turns(entries: Sequence[FigureEntry], scope: Scope) -> list[FigureEntry]:
    """Kinds take turns, and within a kind so do metrics. Of a metric's models, those with the most rivals lead."""
    rivals = scope.runs.group_by("model").agg(pl.struct("device", "host", "params").n_unique())
    weights = {figure_name("", model)[1:]: count for model, count in rivals.iter_rows() if model}
    metrics = {figure_name("", name)[1:] for name in inventory.metrics(scope)}
    subjects: dict[str, dict[str, list[FigureEntry]]] = defaultdict(lambda: defaultdict(list))
    for entry in entries:
        kind, subject, *_ = *entry.name.split("-"), ""
        subjects[kind][subject if subject in metrics else ""].append(entry)
    ranked = []
    for kind, by_metric in subjects.items():
        turns = [
            (turn, entry)
            for own in by_metric.values()
            for turn, entry in enumerate(sorted(own, key=lambda e: -weights.get(e.name.rpartition("-")[2], 0)))
        ]
        turns.sort(key=lambda pair: pair[0])
        ranked += [(place * _DETAIL.get(kind, 1), entry) for place, (_, entry) in enumerate(turns, 1)]
    return [entry for _, entry in sorted(ranked, key=lambda pair: pair[0])]


def _first(scope: Scope, kind: str, choices: Choices) -> FigureEntry | None:
    where = choices.get("where")  # it includes the scope's conditions
    try:
        entry = next(KINDS[kind].entries(replace(scope, conditions=(where,)) if where else scope, choices), None)
    except BenchlakeError:  # the finding then stands without a chart
        return None
    return _OfSomeRuns(entry.name, entry.title, entry.build) if entry and where else entry
