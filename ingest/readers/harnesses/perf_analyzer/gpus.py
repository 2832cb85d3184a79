"""The server's GPU figures, which --collect-metrics adds for each card."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from benchlake.lake.records import Samples

UTILISATION, POWER, MEMORY = "avg gpu utilization", "avg gpu power usage", "max gpu memory usage"
_METRICS = {UTILISATION: "gpu_util_pct", POWER: "power_w", MEMORY: "memory_used_bytes"}


def gpu_samples(cards: Mapping[str, Sequence[float]]) -> list[Samples]:
    """The cards' mean utilisation, given in percent, and their total power and memory."""
    return [
        Samples(_METRICS[label], [fmean(values) if label == UTILISATION else sum(values)])
        for label, values in cards.items()
        if values
    ]
