"""Halving a line of commits."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Literal

from benchlake.api.bisecting.duels import Duel, Duels
from benchlake.bench.past.bench import PastBench
from benchlake.bench.past.ranges import PastCommit
from benchlake.errors import BenchlakeError

BisectOutcome = Literal["found", "same", "better", "noisy", "unbuildable", "gradual"]

_FAILURES_AT_BOTH_ENDS = 2  # after so many, it is the command that is wrong


@dataclass(frozen=True)
class Narrowed:
    """`ends` is the duel of the whole line. `last` is that of the narrowest range known to hold the change.

    `suspects` are those after the older one, up to the newer one. `merge` is the one through which they came.
    """

    outcome: BisectOutcome
    ends: Duel
    last: Duel
    suspects: Sequence[PastCommit] = ()
    merge: PastCommit | None = None


def narrow(bench: PastBench, duels: Duels, line: Sequence[PastCommit]) -> Narrowed | None:
    """None if the line has no two commits that can be measured."""
    if (ends := _ends(bench, duels, line)) is None:
        return None
    if not ends.is_worse:
        outcome: BisectOutcome = "same" if ends.verdict == "same" else "better" if ends.is_decided else "noisy"
        return Narrowed(outcome, ends, ends)
    good, bad, undecided = line.index(ends.old), line.index(ends.new), False
    while not undecided and (middle := _middle(line, good, bad, duels.failed)) is not None:
        label = f"{bad - good:,} commits left; {line[middle].short} against {ends.old.short}"
        duel = duels.between(ends.old, line[middle], partial(_is_placed, ends), label)
        _require_working(duels, ends.old)
        if duel and (is_bad := _is_like_the_newest(ends, duel)) is not None:
            good, bad = (good, middle) if is_bad else (middle, bad)
        elif duel:
            undecided = True
        bench.keep_only(ends.old, line[good], line[bad])
    label = f"To confirm, {line[bad].short} against {line[good].short}"
    last = duels.between(line[good], line[bad], lambda duel: duel.is_decided, label)
    _require_working(duels, line[good], line[bad])
    assert last is not None
    suspects = line[good + 1 : bad + 1]
    if not last.is_worse:  # the search may have taken a wrong turn, so all that is known is what the ends say
        everyone = line[line.index(ends.old) + 1 : line.index(ends.new) + 1]
        return Narrowed("gradual" if last.is_decided and not undecided else "noisy", ends, ends, everyone)
    if undecided:
        return Narrowed("noisy", ends, last, suspects)
    if len(suspects) > 1:
        return Narrowed("unbuildable", ends, last, suspects)
    return _within_merge(bench, duels, ends, last) or Narrowed("found", ends, last, suspects)


def _within_merge(bench: PastBench, duels: Duels, ends: Duel, last: Duel) -> Narrowed | None:
    """A merge is itself the answer if no branch that it brought in got worse, or if that cannot be pinned down."""
    merge = last.new
    for parent in (parent for parent in merge.parents if parent != last.old.hash):
        if len(branch := bench.work.repository.line(last.old.hash, parent)) > 1:
            bench.onlooker.tell(f"{merge} is a merge, so the search goes on in its branch.")
            if (found := narrow(bench, duels, branch)) and found.ends.is_worse and found.outcome != "gradual":
                return Narrowed(found.outcome, ends, found.last, found.suspects, merge)
    return None


def _ends(bench: PastBench, duels: Duels, line: Sequence[PastCommit]) -> Duel | None:
    """An end that fails gives way to one further in, by steps that double."""
    first, last, moves = 0, len(line) - 1, [0, 0]
    while first < last and min(moves) < _FAILURES_AT_BOTH_ENDS:
        if duels.failed.isdisjoint([line[first], line[last]]):
            bench.keep_only(line[first], line[last])
            label = f"The ends, {line[last].short} against {line[first].short}"
            if duel := duels.between(line[first], line[last], _is_a_yardstick, label):
                return duel
        if line[first] in duels.failed:
            first, moves[0] = first + min(2 ** moves[0], max((last - first) // 2, 1)), moves[0] + 1
        if line[last] in duels.failed:
            last, moves[1] = last - min(2 ** moves[1], max((last - first) // 2, 1)), moves[1] + 1
    return None


def _is_a_yardstick(ends: Duel) -> bool:
    """Every candidate is held against the ends' ratio, so it is not enough to know that they differ."""
    if not (ends.is_worse and ends.ratio):
        return ends.is_decided
    return ends.margin < abs(math.log(ends.ratio)) / 2


def _require_working(duels: Duels, *commits: PastCommit) -> None:
    for commit in duels.failed.intersection(commits):
        remedy = "The same command tries again, and keeps what was measured."
        raise BenchlakeError(f"{commit} worked before and has now failed, so nothing can be compared with it.", remedy)


def _middle(line: Sequence[PastCommit], good: int, bad: int, failed: set[PastCommit]) -> int | None:
    """The middle of the widest gap between commits that failed, since their neighbours tend to fail too."""
    marks = [good, *(place for place in range(good + 1, bad) if line[place] in failed), bad]
    low, high = max(pairwise(marks), key=lambda gap: gap[1] - gap[0])
    return (low + high) // 2 if high - low > 1 else None


def _is_placed(ends: Duel, duel: Duel) -> bool:
    return _is_like_the_newest(ends, duel) is not None


def _is_like_the_newest(ends: Duel, duel: Duel) -> bool | None:
    """A commit goes with the end that it is nearer to, once the intervals rule the other end out."""
    if not (ends.ratio and duel.ratio):  # a mean is 0 or less
        change, whole = (each.new_mean - each.base_mean for each in (duel, ends))
        return duel.is_worse and change / whole > 0.5 if duel.is_decided else None
    change, whole = math.log(duel.ratio), math.log(ends.ratio)
    if change / whole > 0.5:
        return True if abs(change) > duel.margin else None
    return False if abs(whole - change) > math.hypot(duel.margin, ends.margin) else None
