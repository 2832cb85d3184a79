"""What a report of one file holds of a large lake: its most telling metrics, and their most telling figures."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress

import polars as pl

from benchlake.analysis import inventory
from benchlake.analysis.findings import Finding
from benchlake.analysis.scope import Scope
from benchlake.charts.catalogue import KINDS
from benchlake.charts.figure import Choices, figure_name
from benchlake.charts.kind import Entry
from benchlake.errors import BenchlakeError

MOST_METRICS = 20
# How many figures of a kind that sums up, such as a grid, are worth one of these.
_DETAIL = dict.fromkeys(("trials", "knobs", "pareto", "trace", "history", "surface", "residuals", "share"), 3)
_DETAIL |= {"rounds": 2, "violin": 2} | dict.fromkeys(("histogram", "ecdf", "order"), 8)
# For each page of the app, the kind of figure that shows its findings.
_SHOWN_BY = {"history": "change", "compare": "grid", "variance": "violin", "choose": "choice", "tuning": "progress"}


def telling_metrics(scope: Scope, named: Collection[str]) -> list[str]:
    """Those that the user has `named`, then those that can have a winner, and of those the ones of the most runs."""
    names, runs = inventory.stored_metrics(scope), scope.runs.select("run_id")
    if len(names) <= MOST_METRICS:
        return names
    query = "SELECT metric, count(DISTINCT run_id) FROM stored.contents SEMI JOIN chosen USING (run_id) GROUP BY 1"
    counts: dict[str, int] = dict(scope.lake.frame(query, chosen=runs).iter_rows())

    def rank(name: str) -> tuple[bool, bool, bool, int]:
        known = scope.lake.metric(name)
        return not any(name in text for text in named), known.better is None, known.secondary, -counts[name]

    return sorted(names, key=rank)[:MOST_METRICS]


def behind(findings: Iterable[Finding], scope: Scope, choices: Choices) -> Iterator[Entry | None]:
    """For each finding, the figure that shows it."""
    changes: Counter[str] = Counter()
    found: dict[tuple[str, Choices], Entry | None] = {}
    for finding in findings:
        kind, given = _SHOWN_BY.get(finding.page), dict(finding.choices)
        if kind is None:
            yield None
            continue
        if kind == "change":  # a metric's changes are told in the order of their figures
            changes[given["metric"]] += 1
            given.setdefault("change", str(changes[given["metric"]]))
        if "logs" in given:
            given["experiments"] = given.pop("logs")
        key = kind, Choices(choices.keeping("scale", **given))
        if key not in found:
            found[key] = _first(scope, *key)
        yield found[key]


def most_telling_first(entries: Sequence[Entry], scope: Scope) -> list[Entry]:
    """Kinds take turns, and within a kind so do metrics. Of a metric's models, those with the most rivals lead."""
    rivals = scope.runs.group_by("model").agg(pl.struct("device", "host", "params").n_unique())
    weights = {figure_name("", model)[1:]: count for model, count in rivals.iter_rows() if model}
    metrics = {figure_name("", name)[1:] for name in inventory.metrics(scope)}
    subjects: dict[str, dict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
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


def _first(scope: Scope, kind: str, choices: Choices) -> Entry | None:
    with suppress(BenchlakeError):  # the finding then stands without a chart
        return next(KINDS[kind].entries(scope.narrowed(choices.get("where")), choices), None)
    return None
