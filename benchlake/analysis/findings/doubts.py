"""What to doubt: the series whose values make their mean a poor summary."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import polars as pl

from benchlake.analysis.caveats import caveats
from benchlake.analysis.findings.finding import MOST, Bar, Bars, Finding, Trace, in_a_sentence, share_of
from benchlake.analysis.findings.series import series_link, series_of
from benchlake.analysis.groups import Groups
from benchlake.analysis.naming import labels
from benchlake.analysis.scope import Scope
from benchlake.analysis.statistics import distribution
from benchlake.analysis.statistics.flags import EXPLANATIONS, has
from benchlake.analysis.units import digits, readable
from benchlake.metrics import Metric
from benchlake.notices import joined, some

TOPIC = "What to doubt"
# The flags that speak of the values, and not of how many there are: how much each matters, and a headline's words.
_WORRYING = {
    "noisy": (1.0, "the mean is uncertain by over 5%"),
    "drift": (1.0, "the values drift over time"),
    "warmup": (0.6, "a round's first calls are worse than its later ones"),
    "outliers": (0.6, "a few extreme values move the mean by over 5%"),
    "multimodal": (0.6, "the values form separate clusters"),
    "coarse_timer": (0.4, "the clock is too coarse for the times"),
}
_MARGIN = ((pl.col("ci_high") - pl.col("unit_mean")) / pl.col("unit_mean").abs()).alias("margin")
_VARIATION = (pl.col("std") / pl.col("mean")).abs()
_MOST_VALUES = 120  # in a small chart


def doubts(scope: Scope, metric: Metric) -> Iterator[Finding]:
    every = series_of(scope, metric)
    found = every.only(every.groups.table.filter(basis="samples")["group_id"].to_list())
    if found.groups.table.is_empty():
        return
    table = found.table.with_columns(_MARGIN)
    raised, name = set(table["flags"].explode()), in_a_sentence(metric.title)
    for flag in filter(raised.__contains__, _WORRYING):
        badness = pl.col("margin") if flag == "noisy" else _VARIATION
        flagged = table.filter(has(flag)).sort(-badness.fill_nan(None), "group_id", nulls_last=True)
        count, worst, (stake, words) = flagged.height, flagged.row(0, named=True), _WORRYING[flag]
        which = f"{'The only' if table.height == 1 else f'{count:,} of {table.height:,}'} series of {name}"
        said = f"{which} {'is' if count == 1 else 'are'} flagged {flag}: {some(flagged['label'].to_list(), 3)}."
        yield Finding(
            TOPIC,
            joined([said, *EXPLANATIONS[flag]]),
            "variance",
            series_link(scope, every.groups, flagged),
            caveats(found.groups.only(flagged["group_id"].to_list()).members),
            chart="order" if flag in ("drift", "warmup") else None,
            weight=stake * share_of(count, table.height),
            brief=f"In {which[0].lower()}{which[1:]}, {words}.",
            numbers=partial(_margins, found.groups, table, worst)
            if flag == "noisy"
            else partial(_values, found.groups, worst),
        )


def _margins(groups: Groups, table: pl.DataFrame, row: dict[str, Any]) -> Bars | Trace:
    """The widest intervals of the worst series' model, whose chart the finding leads to."""
    own = table.filter(pl.col("model").eq_missing(row["model"]))
    own = own.with_columns(label=pl.Series(labels(own, groups.keys)))
    own = own.filter(pl.col("margin").is_finite()).sort("margin", descending=True, maintain_order=True)
    if own.height < 2 or row["group_id"] not in own["group_id"]:  # a lone bar shows nothing
        return _values(groups, row)
    rows = own.head(MOST).select("label", "margin", has("noisy")).rows()
    bars = [Bar(name, margin, f"±{digits(100 * margin, 2)}%", is_noisy) for name, margin, is_noisy in rows]
    return Bars("Widest 95% intervals" + (f", of {row['model']}" if row["model"] else ""), "doubt", bars)


def _values(groups: Groups, row: dict[str, Any]) -> Bars | Trace:
    """One series' values in the order of measuring or, where that is lost, a few of its statistics."""
    metric = groups.scope.metric or ""
    values = distribution.in_order(groups.only([row["group_id"]]), max_rows=_MOST_VALUES)["value"]
    if values.len() > 2:
        return Trace(f"In order: {row['label']}", "doubt", metric, values.to_list())
    names = ("min", "median", "mean", "max")
    return Bars(row["label"], "doubt", [Bar(n, row[n], readable(metric, row[n]) or "", n == "mean") for n in names])
