"""When did it get slower, and which commit did it? The library, the command, the page and the report ask here."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from benchlake.analysis.caveats import caveats
from benchlake.analysis.groups import Groups
from benchlake.analysis.history import changes
from benchlake.analysis.history.gaps import newly_blank
from benchlake.analysis.history.reach import SHORTEST
from benchlake.analysis.history.series import split_series
from benchlake.analysis.history.steps import Detected
from benchlake.analysis.history.timeline import Timeline, timeline
from benchlake.analysis.history.tracks import Track, detected, measured, tracks_of
from benchlake.analysis.parameters import PREFIX
from benchlake.analysis.scope import Scope, no_runs
from benchlake.analysis.statistics.verdicts import THRESHOLD, Tolerances, in_percent, threshold_of
from benchlake.metrics import Metric
from benchlake.notices import NamedCommand, Notice, Option, Phrase, counted, some

_REGULAR = 0.75  # the share of jobs in which a series must have run, for it to be expected in the next


@dataclass(frozen=True)
class History:
    """`groups` are the series, and `moving` the settings that change along them. `rows` are those of `measured`.

    `blank` has the series whose row in the newest job has a gap in the place of its value.
    """

    metric: Metric
    threshold: float
    line: Timeline
    groups: Groups
    moving: Sequence[str]
    rows: pl.DataFrame
    blank: Sequence[int] = ()

    @cached_property
    def tracks(self) -> list[Track]:
        return tracks_of(self.groups, self.line, self.rows)

    @cached_property
    def found(self) -> Mapping[int, Detected]:
        return detected(self.tracks, self.threshold, len(self.tracks))

    @cached_property
    def points(self) -> pl.DataFrame:
        """`rows`, with the timeline's columns, each value's `level`, and it less the runner's share, as `adjusted`."""
        levels, adjusted = np.full((2, self.rows.height), np.nan)
        for track in self.tracks:
            if own := self.found.get(track.group_id):
                part = slice(track.offset, track.offset + len(track.places))
                levels[part], adjusted[part] = track.unscaled(own.levels), track.unscaled(own.adjusted)
        points = self.rows.join(self.line.points, "place", maintain_order="left")
        date = pl.when(pl.col("commit").is_null()).then(self.last_runs["started_at"]).otherwise("date")
        numbers = {"level": levels, "adjusted": adjusted}
        return points.with_columns(*(pl.Series(n, own, nan_to_null=True) for n, own in numbers.items()), date=date)

    @cached_property
    def table(self) -> pl.DataFrame:
        """The rows of `changes`, with their series' `label`."""
        facts = self.last_runs.select("env", *self.moving)
        table = changes.changes(self.tracks, self.found, self.points, facts, self.metric)
        return table.join(self.groups.table.select("group_id", "label"), "group_id", maintain_order="left")

    @property
    def public_table(self) -> pl.DataFrame:
        keys = [pl.col(key).alias(PREFIX + key if key in changes.PUBLIC else key) for key in self.groups.keys]
        series = self.table.select("group_id").join(self.groups.table, "group_id", maintain_order="left")
        return self.table.select(*(series.select(keys) if keys else ()), *changes.PUBLIC)

    @property
    def errors(self) -> list[Notice]:
        if self.groups.scope.runs.is_empty():
            return [no_runs(self.groups.scope)]
        if not self.rows.is_empty():
            return []
        if unordered := [notice for notice in self.line.notices if notice.code == "no_order"]:
            return [replace(notice, level="error") for notice in unordered]
        if self.line.runs.height:
            return [Notice("no_values", f"No finite value of {self.metric.name} is left.", level="error")]
        remedy = Phrase("Name each run's commit as it is read, with {}.", Option("param", {"commit": "HASH"}))
        return [Notice("no_history", "These runs have no dates, and not two commits.", remedy, level="error")]

    @property
    def notices(self) -> list[Notice]:
        return self.errors or [*self._on_series(), *self.line.notices, *caveats(self.groups.members)]

    @cached_property
    def last_runs(self) -> pl.DataFrame:
        """The last run of each of `rows`."""
        last = self.rows.select(run_id=pl.col("run_ids").list.last())
        return last.join(self.groups.scope.runs, "run_id", maintain_order="left")

    def _on_series(self) -> Iterator[Notice]:
        if short := [track.group_id for track in self.tracks if track.group_id not in self.found]:
            names = some(self.groups.only(short).table["label"].to_list())
            message = f"It takes {SHORTEST} commits or dates to detect a change, and these have fewer: {names}."
            yield Notice("too_short", message, "`compare` judges two of them.")
        yield from self._on_newest()
        if self.metric.better is None:
            remedy = Phrase(
                "Say which way is better with {}. For this answer only, pass {}.",
                NamedCommand("lake metric"),
                Option("higher_is_better", True),
            )
            yield Notice("no_direction", f"It is not known which way {self.metric.name} is better.", remedy)
        if self.moving:
            message = f"These labels change over time, and do not split a series: {some(self.moving, 8)}."
            yield Notice("moving", message, Phrase("To split by one, name it in {}.", Option("by")), level="info")
        yield from (notice for notice in self.groups.pooling if notice.code == "pooled_settings")

    def _on_newest(self) -> Iterator[Notice]:
        """The series that have no value at the newest commit or date, though they ran there or usually do."""
        points = self.line.points
        newest = points.filter(pl.col("place") == pl.max("place").over(pl.col("commit").is_null())).select("place")
        ran = self.groups.members.join(self.line.runs, "run_id").join(newest, "place", "semi")
        void = ran.join(self.rows, ["group_id", "place"], "anti")["group_id"].to_list() + list(self.blank)
        last = self.rows.group_by("group_id").agg(pl.last("place"), first=pl.first("place"), count=pl.len())
        # A weekly benchmark in a nightly job is not missed on the other nights.
        span = pl.col("place") - pl.col("first") + 1
        is_regular = (pl.col("count") > _REGULAR * span) & ((span > 1) | (pl.col("place") == 0))
        last = last.filter(is_regular).join(newest - 1, "place", "semi")
        absent = last.join(ran, "group_id", "anti").join(newest, "place", "anti")["group_id"].to_list()
        for code, group_ids, text in (
            ("newest_not_finite", void, "The newest job gave no finite value for"),
            ("newest_absent", sorted(set(absent) - set(void)), "The newest job has no result for"),
        ):
            if group_ids:
                yield Notice(code, f"{text} {some(self.groups.only(group_ids).table['label'].to_list())}.")

    @property
    def headline(self) -> str:
        events = self.table.unique("event", maintain_order=True)
        counts = events.drop_nulls("verdict").group_by("verdict", maintain_order=True).len().rows()
        verdicts = ", ".join(f"{count:,} {verdict}" for verdict, count in counts)
        places = self.line.points.join(self.rows, "place", "semi")
        span = counted(places["commit"].drop_nulls().n_unique(), "commit") if places["commit"].count() else ""
        found = counted(events.height, "change") if events.height else "No change"
        over = span or counted(places.height, "date")
        if not self.found:
            return f"No series of {self.metric.name} is long enough to judge, over {over}."
        if events.is_empty() or self.threshold != THRESHOLD:
            over += f", at a threshold of {in_percent(self.threshold)}"
        return f"{found} in {len(self.found):,} series of {self.metric.name}, over {over}{verdicts and ': '}{verdicts}."


def history(
    scope: Scope,
    by: Sequence[str] | None = None,
    repo: Path | None = None,
    threshold: float | None = None,
    higher_is_better: bool | None = None,
    warmup: int = 0,
) -> History:
    metric = scope.lake.metric(scope.metric or "")
    if higher_is_better is not None:
        metric = replace(metric, stored_direction="higher" if higher_is_better else "lower")
    threshold = threshold_of(metric, Tolerances(threshold).threshold)

    def find() -> History:
        line = timeline(scope, repo)
        groups, moving = split_series(scope, line, by)
        rows, blank = measured(groups, line, warmup), newly_blank(groups, repo)
        return History(metric, threshold, line, groups, moving, rows, blank)

    asked = scope.metric, scope.conditions, by if by is None else tuple(by), repo, threshold, higher_is_better, warmup
    return scope.lake.remember(("history", *asked), find)
