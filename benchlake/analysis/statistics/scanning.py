"""Reading samples into memory, 8 bytes each, so that all their statistics come from one scan of the lake."""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from threading import Lock
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from benchlake.analysis.groups import Groups
from benchlake.analysis.statistics.pools import Floats, gathered
from benchlake.lake.snapshot import Batches

_UNKNOWN = 2**63 - 1  # an iteration or a round that is NULL, and so sorts last
# A snapshot keeps the two sides of the last comparison, and older scans while they are few and small.
_ALWAYS_KEPT, _MOST_KEPT, _MOST_VALUES_KEPT = 2, 64, 2**24
_KEEPING = Lock()


@dataclass(frozen=True)
class SampleScan:
    """`rounds` has `run_id` and `round`. Each is `count` of the `values` from `start`, in the order of its iterations.

    It has the `first` of those, and says whether that order is known (`ordered`) and whether it is `gapless`.
    """

    values: Floats
    rounds: pl.DataFrame


def kept_sql(warmup: int) -> str:
    """The rows of `grouped` that come after the warm-up."""
    return "FROM grouped" + (f" WHERE iteration IS NULL OR iteration >= {warmup}" if warmup else "")


def scanned(groups: Groups, warmup: int) -> SampleScan:
    """The groups' finite samples after the warm-up, with each round's `group_id`."""
    scope, links = groups.scope, groups.members.select("group_id", "run_id")
    if row_keys := [key for key in groups.keys if key in scope.own_columns]:
        membership = groups.members.select("group_id", "run_id", *row_keys).hash_rows().to_numpy().tobytes()
        return _recent(groups, warmup, ["group_id", "run_id", "round"], (*row_keys, membership))
    # Where whole runs make the groups, one scan serves any grouping of them.
    runs = groups.members.select(*dict.fromkeys(["run_id", *scope.row_condition_needs])).unique("run_id")
    scan = _recent(replace(groups, members=runs.with_columns(group_id=0)), warmup, ["run_id", "round"], ())
    return replace(scan, rounds=links.join(scan.rounds, "run_id"))


def _recent(groups: Groups, warmup: int, keys: Sequence[str], grouping: Hashable) -> SampleScan:
    scope, run_ids = groups.scope, groups.members["run_id"].to_numpy()
    subject = (scope.view, scope.metric, scope.row_condition, warmup, grouping)
    scans: deque[tuple[Hashable, NDArray[Any], SampleScan]] = scope.lake.remember(
        SampleScan, lambda: deque(maxlen=_MOST_KEPT)
    )
    with _KEEPING:
        for place, (own_subject, own_ids, scan) in enumerate(scans):
            if own_subject == subject and np.isin(run_ids, own_ids).all():
                del scans[place]
                scans.append((own_subject, own_ids, scan))
                return scan
    scan = _scan(groups, warmup, keys)
    with _KEEPING:
        scans.append((subject, run_ids, scan))
        while len(scans) > _ALWAYS_KEPT and sum(len(own.values) for *_, own in scans) > _MOST_VALUES_KEPT:
            scans.popleft()
    return scan


def _scan(groups: Groups, warmup: int, keys: Sequence[str]) -> SampleScan:
    """Values nearly always lie in the order of their iterations, so SQL sorts them only once they prove not to."""
    first, last = pl.col("first"), pl.col("last")
    for is_sorted in (False, True):
        values, stretches = _read(groups, warmup, keys, is_sorted)
        stretches = stretches.sort(*keys, "first", "start")
        goes_on = pl.all_horizontal(pl.col(key) == pl.col(key).shift() for key in keys).fill_null(False)
        stretches = stretches.with_columns(goes_on=goes_on)
        if stretches.filter("goes_on", first < last.shift()).is_empty():
            break
    start, count = pl.col("start"), pl.col("count")
    if stretches.filter("goes_on", start != (start + count).shift()).height:
        values = gathered(values, stretches["start"].to_numpy(), stretches["count"].to_numpy())
        stretches = stretches.with_columns(start=count.cum_sum() - count)
    rounds = stretches.group_by(keys).agg(start.min(), count.sum(), first.min(), last.max())
    is_known = last != _UNKNOWN
    rounds = rounds.with_columns(
        *(pl.when(column != _UNKNOWN).then(column) for column in (first, pl.col("round"))),
        pl.selectors.by_name("group_id", require_all=False).cast(pl.Int32),
        ordered=is_known | (count == 1),
        gapless=is_known & (last - first + 1 == count),
    )
    return SampleScan(values, rounds.drop("last"))


def _read(groups: Groups, warmup: int, keys: Sequence[str], is_sorted: bool) -> tuple[Floats, pl.DataFrame]:
    scope, places = groups.scope, [*keys, "iteration"]
    consumer = partial(_stretches, keys=keys, expected=scope.lake.manifest.rows("samples"))
    if is_sorted or "group_id" in keys or not scope.is_stored_whole:
        chosen = ", ".join(f"coalesce({name}, {_UNKNOWN}) AS {name}" for name in places)
        order = f"ORDER BY {', '.join(places)}" * is_sorted
        return groups.consume(f"SELECT {chosen}, value FROM ({kept_sql(warmup)}) {order}", consumer)

    def select(rows: pl.LazyFrame) -> pl.LazyFrame:
        rows = rows.filter(pl.col("value").is_finite(), metric=scope.metric)
        rows = rows.select(pl.col(places).fill_null(_UNKNOWN), "value")
        return rows.filter(pl.col("iteration") >= warmup) if warmup else rows

    return consumer(scope.lake.scan("samples", groups.members["run_id"].to_list(), select))


def _stretches(batches: Batches, keys: Sequence[str], expected: int) -> tuple[Floats, pl.DataFrame]:
    """All the values, and a row for each stretch of them that is of one round, and whose iterations never go back."""
    # The array grows where it lies, as joining its parts would take twice the memory. Room that is not used is free.
    values, count = np.empty(min(expected, _MOST_VALUES_KEPT)), 0
    found = [np.empty((len(keys) + 4, 0), np.int64)]
    for batch in batches:
        iteration = batch["iteration"]
        breaks = iteration[1:] < iteration[:-1]
        for key in keys:
            breaks |= batch[key][1:] != batch[key][:-1]
        edges = np.concatenate([[0], np.flatnonzero(breaks) + 1, [len(iteration)]])
        starts, ends = edges[:-1], edges[1:]
        places = starts + count, ends - starts, iteration[starts], iteration[ends - 1]
        found.append(np.array([*(batch[key][starts] for key in keys), *places]))
        count += len(iteration)
        if count > len(values):
            values.resize(count + count // 8, refcheck=False)
        values[count - len(iteration) : count] = batch["value"]
    values.resize(count, refcheck=False)
    columns = zip((*keys, "start", "count", "first", "last"), np.hstack(found), strict=True)
    return values, pl.DataFrame(dict(columns))
