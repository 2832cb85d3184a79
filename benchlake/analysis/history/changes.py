"""Steps as rows that people can act on: at which commit, how large, which way, and what else changed there."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from benchlake.analysis.history.circumstances import also_changed
from benchlake.analysis.history.steps import Detected, LevelStep
from benchlake.analysis.history.tracks import Track
from benchlake.metrics import Metric

_DATE = pl.Datetime("us")
PUBLIC = pl.Schema(
    {"metric": pl.String(), "commit": pl.String(), "previous": pl.String()}
    | dict.fromkeys(("ratio", "ci_low", "ci_high"), pl.Float64())
    | {"verdict": pl.String(), "before": pl.Float64(), "after": pl.Float64(), "subject": pl.String()}
    | {"date": _DATE, "previous_date": _DATE, "suspects": pl.Int64(), "earliest": pl.String(), "latest": pl.String()}
    | dict.fromkeys(("provisional", "gradual", "all_series", "dirty"), pl.Boolean())
    | {"also_changed": pl.String()}
)
# `at` is the change's first row in `measured`. The rows of a change in all series have one `event`.
_OWN = {"group_id": pl.Int32(), "at": pl.Int64(), "event": pl.String(), "among": pl.Int64(), "harm": pl.Float64()}


def changes(
    tracks: Sequence[Track],
    found: Mapping[int, Detected],
    points: pl.DataFrame,
    facts: pl.DataFrame,
    metric: Metric,
) -> pl.DataFrame:
    """The worst first. `points` and `facts` have a row for each of the tracks' values.

    `points` are those of the timeline. `facts` has a run's `env`, and the settings that change along a series.
    """
    rows = []
    for track in (track for track in tracks if track.group_id in found):
        own_points, own_facts = (frame.slice(track.offset, len(track.places)) for frame in (points, facts))
        for step in found[track.group_id].steps:
            shared = step.of_all is not None
            rows.append(
                _where(own_points, step)
                | _how_much(track, step, metric)
                | {"metric": metric.name, "provisional": step.provisional, "gradual": step.gradual}
                | {"all_series": shared}
                | {"also_changed": ", ".join(also_changed(own_facts, step)) or None}
                | {"group_id": track.group_id, "at": track.offset + step.place}
                | {"event": f"{track.machine} {step.of_all}" if shared else str(track.offset + step.place)}
                | {"among": _among(tracks, found, track, step) if shared else 1}
            )
    table = pl.DataFrame(rows, {**PUBLIC, **_OWN})
    return table.sort(-pl.col("harm").median().over("event"), "event", -pl.col("harm"), "at")


def _where(points: pl.DataFrame, step: LevelStep) -> dict[str, Any]:
    """`suspects` counts the commits that may be the cause: more than one if some were missed, or noise blurs it."""
    places = step.place, step.place - 1, step.earliest - 1, step.earliest, step.latest
    point, previous, clear, earliest, latest = (points.row(place, named=True) for place in places)
    in_git = (latest["depth"] or 0) - clear["depth"] if clear["depth"] else 0
    return {name: point[name] for name in ("commit", "subject", "date")} | {
        "previous": previous["commit"],
        "previous_date": previous["date"],
        "suspects": point["commit"] and max(in_git, latest["rank"] - clear["rank"], 1),
        "earliest": earliest["commit"] or earliest["date"].isoformat(),
        "latest": latest["commit"] or latest["date"].isoformat(),
        "dirty": point["dirty"],
    }


def _how_much(track: Track, step: LevelStep, metric: Metric) -> dict[str, Any]:
    levels = np.array([step.before, step.after, step.after - step.margin, step.after + step.margin])
    before, after, low, high = track.unscaled(levels).tolist()
    ratios = {"ratio": after / before, "ci_low": low / before, "ci_high": high / before} if before > 0 <= after else {}
    harm = {"lower": step.jump, "higher": -step.jump, None: abs(step.jump)}[metric.better]
    worse, better = ("slower", "faster") if metric.is_speed else ("worse", "better")
    verdict = metric.better and (worse if harm > 0 else better)
    return {"before": before, "after": after, "harm": harm, "verdict": verdict, **ratios}


def _among(tracks: Sequence[Track], found: Mapping[int, Detected], track: Track, step: LevelStep) -> int:
    """How many of the machine's series span the step."""
    place = track.places[step.place]
    peers = (other for other in tracks if other.machine == track.machine and other.group_id in found)
    return sum(int(other.places[0] < place <= other.places[-1]) for other in peers)
