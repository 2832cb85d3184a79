"""What some files brought to the lake, by its kind, and how to select it."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from benchlake.lake.labels import storable
from benchlake.lake.snapshot import Snapshot
from benchlake.metrics import in_order

_VIEWS = ("samples", "trials", "layers", "telemetry")
_MOST_NAMED = 20


@dataclass(frozen=True)
class Arrival:
    """`view` holds the values; summaries count as samples. Where the `experiments` are many, `condition` is shorter."""

    view: str
    experiments: Sequence[str]
    condition: str | None
    metric: str | None


def arrivals(lake: Snapshot, uploads: Sequence[str]) -> list[Arrival]:
    """Of the uploads with these names. The metric is the likeliest subject of a question."""
    query = """SELECT DISTINCT replace("view", 'summaries', 'samples') AS kind, metric, runs.experiment, source_id
               FROM stored.contents JOIN stored.runs AS runs USING (run_id) JOIN stored.sources USING (source_id)
               WHERE sources.kind = 'upload' AND sources.path IN (SELECT path FROM chosen)"""
    held = lake.frame(query, chosen=pl.DataFrame({"path": list(map(storable, uploads))}, {"path": pl.String}))
    found = []
    for view in (view for view in _VIEWS if view in held["kind"]):
        own = held.filter(kind=view)
        experiments, ids = sorted(set(own["experiment"])), sorted(own["source_id"])
        condition = f"source_id BETWEEN {ids[0]} AND {ids[-1]}" if len(experiments) > _MOST_NAMED else None
        found.append(Arrival(view, experiments, condition, in_order(own["metric"])[0] if view == "samples" else None))
    return found
