"""What tuning found: the best config of the most telling search, and the way to any search's chart."""

from collections.abc import Iterator
from functools import partial

import polars as pl

from benchlake.analysis.caveats import caveats
from benchlake.analysis.findings.finding import Bar, Bars, Finding, size_of
from benchlake.analysis.scope import Scope
from benchlake.analysis.tuning import search
from benchlake.analysis.tuning.objectives import OBJECTIVES
from benchlake.analysis.units import readable
from benchlake.lake.quoting import one_of

TOPIC = "Which config"
_TIME = "mean_cost_s"
_FEWEST_TRIALS = 5


def searches_of(scope: Scope, experiment: str) -> pl.DataFrame:
    trials = scope.of("trials").narrowed(one_of("experiment", [experiment]))
    return scope.lake.remember(("searches", trials.conditions), lambda: search.searches(trials, OBJECTIVES[_TIME]))


def best_config(scope: Scope) -> Iterator[Finding]:
    """Of the longest search in the experiment that the tuning page opens on. One search pools no hosts or targets."""
    trials = scope.of("trials")
    for experiment in search.experiments(trials)[:1]:
        timed = searches_of(scope, experiment).filter(pl.col("judged") >= _FEWEST_TRIALS, pl.col("best") > 0)
        for row in timed.sort("judged", descending=True, maintain_order=True).head(1).iter_rows(named=True):
            own = search.one_search(trials, row["run_id"], row["workload"])
            median = scope.lake.frame(f"SELECT median({_TIME}) FROM ({own.sql([_TIME])})").item()
            times = {"best": row["best"], "median": median}
            times |= {"untuned": row["best"] * row["speed_up"]} if row["speed_up"] else {}
            bars = [Bar(name, time, readable(_TIME, time) or "", name == "best") for name, time in times.items()]
            text = (
                f"On {row['label']}, the best of {row['judged']:,} timed trials takes {bars[0].text}, "
                f"and the {bars[-1].label} one {bars[-1].text}."
            )
            yield Finding(
                TOPIC,
                text,
                "tuning",
                {"logs": experiment, "workload": row["label"], "objective": _TIME},
                caveats(trials.runs.filter(run_id=row["run_id"])),
                chart="trials",
                weight=size_of(bars[-1].value / bars[0].value),
                brief=text,
                numbers=partial(Bars, "Kernel time of the trials", "good", bars),
            )
