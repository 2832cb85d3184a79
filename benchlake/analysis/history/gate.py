"""Whether the newest commits let a nightly job pass. A change fails it while it is news, and then no longer."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl

from benchlake.analysis.history.history import History
from benchlake.analysis.history.reach import SHORTEST
from benchlake.analysis.history.steps import Detected, LevelStep
from benchlake.analysis.history.timeline import ORDER
from benchlake.analysis.history.tracks import Track, detected
from benchlake.analysis.history.wording import events, sentence
from benchlake.analysis.statistics.gate import Gate
from benchlake.analysis.statistics.verdicts import is_worse
from benchlake.notices import Notice, Option, Phrase, counted, some

_LATEST_NEWS = 15  # a small step takes some commits to prove, but one that took more than these is no news
_NEAR = 3
_MOST_NAMED = 5
_PLAINLY_WORSE = 0.25
_BLINDING = ("no_direction", "pooled_settings", "newest_not_finite", "newest_absent", "no_order")


def gate(history: History, recent: int) -> Gate:
    """A change is news if it was not yet found `recent` commits ago."""
    if history.errors:
        return Gate((), tuple(history.errors))
    failing = events(history, history.table.filter(pl.col("at").is_in(list(_regressions(history, recent)))))
    blind = [*(notice for notice in history.notices if notice.code in _BLINDING), *_short_and_worse(history)]
    blind += _never_again(history)
    if history.line.may_be_reversed and not failing and list(_regressions(_reversed(history), recent)):
        blind.append(Notice("no_order", "If the file lists the newest commit first, it holds a regression.", ORDER))
    unchecked = [replace(n, message=Phrase("The gate cannot judge. {}", n.message), level="error") for n in blind]
    texts = [f"The gate fails. {sentence(history, event)}" for event in failing[:_MOST_NAMED]]
    if rest := failing[_MOST_NAMED:]:
        texts.append(f"It also fails for {counted(len(rest), 'smaller change')}.")
    regressions = tuple(Notice("regression", text, level="error") for text in texts)
    old = f"No regression fails the gate: each was undone, or has been known for {counted(recent, 'commit')} or more."
    is_excused = not failing and history.table.filter(is_worse()).height
    excused = (Notice("old_regression", old, level="info"),) if is_excused else ()
    return Gate(regressions, (*unchecked, *_failures(history)), excused)


def _short_and_worse(history: History) -> Iterator[Notice]:
    """A new benchmark passes its first nights, unless it is already far from its best."""
    if not history.metric.better:
        return
    sign, worse = 1 if history.metric.better == "lower" else -1, []
    for track in history.tracks:
        if track.group_id not in history.found and track.places[-1] == _newest(history, track):
            harm = sign * track.scaled
            worse += [track.group_id] * bool(harm[-1] - harm.min() > math.log1p(max(_PLAINLY_WORSE, history.threshold)))
    if worse:
        names = some(history.groups.only(worse).table["label"].to_list())
        message = f"These look much worse, but have too few commits to be sure: {names}."
        yield Notice("short_and_worse", message, "`compare` judges two commits.")


def _never_again(history: History) -> list[Notice]:
    """If a label names the job, every night starts new series, and nothing could ever fail."""
    jobs = history.rows["place"].n_unique()
    if history.found or jobs < max(SHORTEST, 2 * max(len(track.places) for track in history.tracks)):
        return []
    remedy = Phrase("If their labels differ only by the job, name those that matter in {}.", Option("by"))
    return [Notice("never_again", f"Over {jobs:,} commits or dates, no series goes on for long enough.", remedy)]


def _reversed(history: History) -> History:
    commits, place = history.line.points["commit"].count(), pl.col("place")
    rows = history.rows.filter(place < commits).with_columns(place=commits - 1 - place)
    return replace(history, rows=rows.sort("group_id", "place"))


def _failures(history: History) -> Iterator[Notice]:
    """A benchmark that crashed at the newest commit has not passed, unless it was run again."""
    line, scope, alike = history.line, history.groups.scope, ["model", "device", "params"]
    newest = line.points.filter(pl.col("place") == pl.max("place").over(pl.col("commit").is_null()))
    last = line.runs.join(newest, "place", "semi")
    failed, done = (runs.join(last, "run_id", "semi") for runs in (scope.failed_runs, scope.runs))
    if names := failed.join(done, alike, "anti", nulls_equal=True)["model"].unique().sort().to_list():
        named = some([name or "a run" for name in names])
        yield Notice("failed_runs", f"The gate cannot judge what failed in the newest job: {named}.", level="error")


def _regressions(history: History, recent: int) -> Iterator[int]:
    """The rows of `measured` at which new changes begin that leave their series worse than it was."""
    if not history.metric.better:
        return
    sign, found = 1 if history.metric.better == "lower" else -1, history.found
    current = [track for track in history.tracks if track.group_id in found and _is_current(history, track, recent)]

    def may_be_news(track: Track) -> bool:
        late = _since(found[track.group_id], len(track.places) - recent - _LATEST_NEWS)
        return any(sign * step.jump > 0 for step in late)

    suspects = list(filter(may_be_news, current))
    machines = {track.machine for track in suspects}
    earlier = [_without_newest(track, recent) for track in history.tracks if track.machine in machines]
    known = detected(earlier, history.threshold, len(history.tracks))
    for track in suspects:
        old = known[track.group_id].steps if track.group_id in known else []
        late = _since(found[track.group_id], len(track.places) - recent - _LATEST_NEWS)
        news = [step for step in late if _end(step) >= len(track.places) - recent or not _is_among(step, old)]
        held = news[:1] + [step for last, step in pairwise(news) if step.place - last.place >= SHORTEST]
        if any(sign * (late[-1].after - step.before) > math.log1p(history.threshold) for step in held):
            yield from (track.offset + step.place for step in news if sign * step.jump > 0)


def _is_current(history: History, track: Track, recent: int) -> bool:
    """Whether it is still measured. A benchmark that was dropped after it got slower would fail for ever."""
    return bool(_newest(history, track) - track.places[-1] < recent * np.median(np.diff(track.places)))


def _newest(history: History, track: Track) -> int:
    """The place of the newest commit or, for a series of dates, of the newest date."""
    commits = history.line.points["commit"].count()
    return (commits if track.places[0] < commits else history.line.points.height) - 1


def _without_newest(track: Track, count: int) -> Track:
    return replace(track, places=track.places[:-count], values=track.values[:-count])


def _since(found: Detected, place: int) -> list[LevelStep]:
    return [step for step in found.steps if _end(step) >= place]


def _end(step: LevelStep) -> int:
    """A drift is news for as long as it goes on."""
    return step.latest if step.gradual else step.place


def _is_among(step: LevelStep, others: list[LevelStep]) -> bool:
    near = (
        other for other in others if other.earliest - _NEAR <= step.latest and step.earliest <= other.latest + _NEAR
    )
    return any(other.jump * step.jump > 0 for other in near)
