"""Two commits, measured in turn and compared. Only such rounds meet, so a machine that drifts changes no ratio."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path

from benchlake.analysis.scope import Scope
from benchlake.analysis.statistics.compare import compare
from benchlake.analysis.statistics.statistic import parse_statistic
from benchlake.analysis.statistics.verdicts import WORSE, Tolerances, is_worse
from benchlake.analysis.units import digits, readable
from benchlake.bench.past.bench import PastBench, PastWork
from benchlake.bench.past.ranges import PastCommit
from benchlake.errors import BenchlakeError, QueryError, UsageError, unknown
from benchlake.lake import manifest
from benchlake.lake.quoting import identifier, one_of
from benchlake.lake.snapshot import Snapshot, open_lake
from benchlake.metrics import in_order, metric
from benchlake.notices import Notice, Option, Phrase, some

MORE_ROUNDS = (1, 2, 4)  # times the rounds that were asked for, while a duel is undecided
_WALL_TIME = "total_time_s"


@dataclass(frozen=True)
class BisectQuestion:
    """The options that it shares with `compare`."""

    metric: str | None = None
    where: str | None = None
    statistic: str | None = None
    threshold: float | None = None
    higher_is_better: bool | None = None
    warmup: int = 0

    def check(self, work: PastWork, lake: Path) -> None:
        """Refuse what can be refused before anything is built."""
        Tolerances(self.threshold)
        parse_statistic(self.statistic or "mean")
        if len(work.commits) < 2:
            raise UsageError("The range has only one commit.", "Name two, as in v1.2..main")
        if name := self.named_metric(work):
            self.require_direction(name, lake)

    def named_metric(self, work: PastWork) -> str | None:
        return self.metric or next((extraction.measure.metric for extraction in work.asked.extractions), None)

    def require_direction(self, name: str, lake: Path) -> None:
        stored = manifest.read(lake)
        if self.higher_is_better is None and not (metric(name).better or (stored and name in stored.directions)):
            remedy = Phrase("Pass {} or {}.", Option("higher_is_better"), Option("lower_is_better"))
            raise UsageError(f"It is not known which way {name} is better.", remedy)


@dataclass(frozen=True)
class Duel:
    """`compare`'s row for `new` against `old`."""

    old: PastCommit
    new: PastCommit
    metric: str
    base_mean: float
    new_mean: float
    ratio: float | None
    ci_low: float | None
    ci_high: float | None
    verdict: str
    rounds_needed: int | None

    @property
    def is_worse(self) -> bool:
        return self.verdict in WORSE

    @property
    def is_decided(self) -> bool:
        return self.verdict != "inconclusive"

    @property
    def margin(self) -> float:
        """Half the interval of the ratio's logarithm."""
        return math.log(self.ci_high / self.ci_low) / 2 if self.ci_low and self.ci_high else math.inf

    @property
    def interval(self) -> str | None:
        return (
            None if self.ci_low is None or self.ci_high is None else f"{digits(self.ci_low)} to {digits(self.ci_high)}"
        )

    @property
    def figures(self) -> str:
        means = f"{readable(self.metric, self.new_mean)} against {readable(self.metric, self.base_mean)}"
        ratio = "" if self.ratio is None else f", {digits(self.ratio)}×"
        return means + ratio + (f" ({self.interval})" if self.interval else "")


class Duels:
    """The first duel in which a benchmark is worse settles the one that all the others are about: the worst.

    `subject` is its label, if there are several, and `notices` say what else is worse.
    """

    def __init__(self, bench: PastBench, question: BisectQuestion) -> None:
        self._bench, self._question = bench, question
        self._metric = question.named_metric(bench.work)
        self._followed: str | None = None
        self._held: dict[tuple[PastCommit, PastCommit], Duel] = {}
        self.subject: str | None = None
        self.notices: list[Notice] = []

    @property
    def failed(self) -> set[PastCommit]:
        return self._bench.failed

    def between(self, old: PastCommit, new: PastCommit, decided: Callable[[Duel], bool], label: str) -> Duel | None:
        """Measure until it is `decided`, or the rounds run out. With None, one of the two has joined `failed`."""
        bench, duel = self._bench, self._held.get((old, new))
        if duel and decided(duel):
            return duel
        for factor in MORE_ROUNDS:
            rounds = bench.work.settings.rounds * factor
            sources = bench.measure([old, new], rounds, label, sitting=f"{old.short}..{new.short}")
            if not self.failed.isdisjoint([old, new]):
                return None
            duel = self._compared(old, new, sources[old], sources[new])
            if duel is None or decided(duel):
                break
        if duel:
            self._held[old, new] = duel
            bench.onlooker.tell(f"  {duel.metric}: {duel.figures}")
        return duel

    def _compared(self, old: PastCommit, new: PastCommit, olds: Sequence[int], news: Sequence[int]) -> Duel | None:
        lake, asked = open_lake(self._bench.lake), self._question
        self._metric = name = self._chosen_metric(lake, [*olds, *news])
        scope = Scope(lake, "samples", name, (asked.where, self._followed))
        sides = {old: one_of("source_id", olds), new: one_of("source_id", news)}
        if lacking := [commit for commit, side in sides.items() if scope.narrowed(side).runs.is_empty()]:
            if len(lacking) == 2 and asked.where and not self._followed:
                raise QueryError(f"No run with {name} meets the condition.")
            self._bench.onlooker.warn(f"There is no {self.subject or name} at {some([c.short for c in lacking])}.")
            self.failed.update(lacking)
            return None
        found = compare(
            scope,
            sides[old],
            sides[new],
            threshold=asked.threshold,
            higher_is_better=asked.higher_is_better,
            warmup=asked.warmup,
            statistic=asked.statistic,
        )
        rows = found.worst_first.drop_nulls(["base_mean", "new_mean", "verdict"])
        if rows.is_empty():
            reasons = [*found.table["reason"].drop_nulls(), *(notice.text for notice in found.uncompared), ""]
            raise BenchlakeError(f"{old.short} and {new.short} have no {name} that can be compared.", reasons[0])
        row = rows.row(0, named=True)
        duel = Duel(old, new, **{field.name: row[field.name] for field in fields(Duel)[2:]})
        if duel.is_worse and self._followed is None:
            self._followed = " AND ".join([*(one_of(identifier(key), [row[key]]) for key in found.keys), "true"])
            self.subject = row["label"] if found.keys else None
            if others := tuple(rows.filter(is_worse())["label"][1:]):
                remedy = Phrase("Another commit may be the cause. To bisect it, select it with {}.", Option("where"))
                self.notices.append(Notice("also_worse", "This also got worse, by less.", remedy, others))
        return duel

    def _chosen_metric(self, lake: Snapshot, sources: Sequence[int]) -> str:
        """Unless one is named: what the program printed in a format that is known, else its wall time."""
        held = lake.frame(
            f"""SELECT DISTINCT metric, tool = 'cmd' AS own FROM stored.contents JOIN runs USING (run_id)
                WHERE "view" IN ('samples', 'summaries') AND {one_of("source_id", sources)}"""
        )
        printed = [name for name in in_order(held.filter(own=False)["metric"]) if metric(name).is_speed]
        name = self._metric or [*printed, _WALL_TIME][0]
        if name not in held["metric"] and not self._followed:
            raise unknown("metric", name, held["metric"])
        self._question.require_direction(name, self._bench.lake)
        return name
