"""What to ship: of each sweep of batch sizes, the one with the highest rate."""

from collections.abc import Iterator
from functools import partial

import polars as pl

from benchlake.analysis import inventory
from benchlake.analysis.caveats import caveats
from benchlake.analysis.choosing.batches import BestBatch, best_batches
from benchlake.analysis.findings.finding import MOST, Bar, Bars, Finding, evidence_of, in_a_sentence, narrowed, size_of
from benchlake.analysis.scope import Scope
from benchlake.analysis.units import readable
from benchlake.metrics import Metric, in_order

TOPIC = "Which batch size"
_MOST_SWEEPS = 3


def rates(scope: Scope) -> list[Metric]:
    """The one rate that batch sizes are judged by, if there is any."""
    known = map(scope.lake.metric, in_order(inventory.metrics(scope)))
    return [metric for metric in known if metric.is_speed and metric.better == "higher"][:1]


def batch_sizes(scope: Scope, rate: Metric) -> Iterator[Finding]:
    for found in best_batches(scope.of("runs"), rate, _MOST_SWEEPS):
        yield Finding(
            TOPIC,
            found.text,
            "choose",
            {"best": rate.name, "where": narrowed(scope, found.condition)},
            caveats(found.groups.members),
            weight=_weight(found.sizes),
            brief=found.text,
            numbers=partial(_bars, found, rate),
        )


def _weight(sizes: pl.DataFrame) -> float:
    """What the choice gains over the worst size that it surely beats. The more it ties with, the less it says."""
    best, beaten = sizes.row(0, named=True), sizes.filter(standing="loses")["unit_mean"]
    gain = size_of(beaten[-1] / best["unit_mean"]) if beaten.len() and best["unit_mean"] else 0.0
    return gain * beaten.len() / max(sizes.height - 1, 1) * evidence_of(best["unit"], best["units"])


def _bars(found: BestBatch, rate: Metric) -> Bars:
    """Of many sizes, the best few and the worst."""
    sizes = found.sizes.with_row_index("place")
    shown = sizes.filter((pl.col("place") < MOST - 1) | (pl.col("place") == pl.max("place"))).sort("batch_size")
    bars = [
        Bar(str(size), value, readable(rate.name, value) or "", place == 0, place > 0 and standing == "ties")
        for place, size, value, standing in shown["place", "batch_size", "unit_mean", "standing"].rows()
    ]
    part = f", {shown.height} of {sizes.height}" if shown.height < sizes.height else ""
    return Bars(f"Mean {in_a_sentence(rate.title)} by batch size{part}", "good", bars)
