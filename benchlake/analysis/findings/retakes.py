"""What changed between two experiments that measured the same configurations, such as `before` and `after`."""

from collections.abc import Iterator
from functools import partial

import polars as pl

from benchlake.analysis.caveats import caveats
from benchlake.analysis.findings.census import stored
from benchlake.analysis.findings.changes import TOPIC
from benchlake.analysis.findings.finding import ONE_ROUND, Bar, Bars, Finding, in_a_sentence, size_of
from benchlake.analysis.folders import rival_names
from benchlake.analysis.naming import shorten
from benchlake.analysis.scope import Scope
from benchlake.analysis.sides import dimensions
from benchlake.analysis.statistics import flags
from benchlake.analysis.statistics.compare import compare
from benchlake.analysis.statistics.statistic import MEAN
from benchlake.analysis.statistics.verdicts import BETTER, WORSE
from benchlake.analysis.units import readable
from benchlake.metrics import Metric


def retakes(scope: Scope, metric: Metric) -> Iterator[Finding]:
    """Of the two experiments that the compare page opens on, what is surely worse in the newer, and what is better."""
    values = stored(scope, metric)
    if not (dimension := dimensions(values).get("experiment")):
        return
    base, new, *_ = dimension.values
    both = values.runs.filter(pl.col("experiment").is_in([base, new]))
    if not dimension.in_common(base, new) or rival_names(both, ()):  # those meet in a contest
        return
    found = compare(values, dimension.condition(base), dimension.condition(new), statistic=MEAN)  # spares the tails
    # Runs that name no model may have measured anything.
    nameless = values.runs.filter(pl.col("model").is_null())["run_id"].to_list()
    table = found.table.drop_nulls("ratio").filter(
        ~pl.col("run_ids").list.eval(pl.element().is_in(nameless)).list.any()
    )
    names, choices = shorten([base, new]), {"metric": metric.name, "dimension": "experiment", "base": base, "new": new}
    for verdicts in (WORSE, BETTER):
        if (own := table.filter(pl.col("verdict").is_in(verdicts))).is_empty():
            continue
        own = own.sort(pl.col("ratio").log().abs(), descending=True, maintain_order=True)
        row, runs = (
            own.row(0, named=True),
            values.runs.filter(pl.col("run_id").is_in(own["run_ids"].explode().implode())),
        )
        ends = row["base_mean"], row["new_mean"]
        bars = [Bar(n, v, readable(metric.name, v) or "", n == names[1]) for n, v in zip(names, ends, strict=True)]
        subject = row["label"] if found.table.height > 1 else runs["model"][0]
        what, step = in_a_sentence(metric.title), f"from {bars[0].text} to {bars[1].text}"
        text = f"In {names[1]}, the {what} is {row['verdict']} than in {names[0]}"
        if table.height > 1:
            text += f" for {own.height:,} of {table.height:,} series"
            opposite = table.filter(pl.col("verdict").is_in(BETTER if verdicts is WORSE else WORSE))["verdict"]
            text += f", and {opposite[0]} for {opposite.len():,}" if opposite.len() else ""
        brief, text = f"{text}.", f"{text}. On {subject}, its {row['statistic']} went {step}."
        caption = f"Most changed: {subject}" if own.height > 1 else f"{subject}: {row['statistic']} {what}"
        is_assumed, is_worse = "assumed_noise" in row["flags"], verdicts is WORSE
        yield Finding(
            TOPIC,
            text,
            "compare",
            choices,
            [*caveats(runs), *[ONE_ROUND] * own.select(flags.has("assumed_noise").any()).item()],
            chart="ratios",
            weight=(size_of(row["ratio"]) * (0.2 if is_assumed else 1) + is_worse) / 2,
            brief=brief if table.height > 1 else text,
            numbers=partial(Bars, caption, "bad" if is_worse else "good", bars),
        )
