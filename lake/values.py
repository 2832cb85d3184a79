"""The values of some runs, whichever table holds them, in a form in which two sets can be compared.

It is how `ingest` finds the values that a file has gained, and `merge` those that another lake has more.
"""

from __future__ import annotations

import hashlib
import zlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple, Self

import polars as pl

from benchlake.lake.schema import Row

Frames = Iterable[tuple[str, pl.DataFrame]]  # each with the name of its table

# By table: the columns that name a series within a run, those that place a value in its series, and the value.
_LAYOUTS = {
    "samples": (["metric"], ["round", "iteration"], "value"),
    "summaries": (["metric", "statistic"], ["round"], "value"),
    "telemetry": (["metric", "sensor"], ["t_s"], "value"),
    "trials": ([], ["workload", "iteration"], "mean_cost_s"),
    "layers": ([], ["layer", "position"], "time_s"),
}
_KEYS = pl.Schema({"run_id": pl.Int64, "series": pl.String, "place": pl.UInt64, "value": pl.Float64})

EXACTLY = ("mark", "series", "place", "value")
IS_VALUE = pl.col("series") != ""


class Tombstone(NamedTuple):
    """A row of `tombstones`: what is left of one series of a removed run."""

    source_id: int
    run_id: int
    mark: str
    version: str
    given: str
    series: str
    length: int
    digest: str
    may_be_cut: bool = False


class RunValues:
    """`frames` gives the values afresh at each call, in the same order, so that they need not all be in memory."""

    def __init__(self, runs: Iterable[Row], frames: Callable[[], Frames]) -> None:
        self.runs = {run["run_id"]: run for run in runs}
        self._frames = frames

    @cached_property
    def keys(self) -> pl.DataFrame:
        """A row a value: its `row` number, `run_id`, `series`, `place` and `value`, and its run's `source_id`, `mark`.

        A run without values has one row too, with an empty `series`, so that a failure is compared as a value is.
        """
        schema = {"run_id": pl.Int64, "source_id": pl.Int64, "mark": pl.String}
        runs = pl.DataFrame([[run[name] for name in schema] for run in self.runs.values()], schema, orient="row")
        return pl.concat(self._key_frames()).with_row_index("row").join(runs, "run_id", maintain_order="left")

    def take(self, chosen: pl.DataFrame) -> Iterator[tuple[str, pl.DataFrame]]:
        """The values whose `row` is in `chosen`, in their order here, each with its `target` for a `run_id`."""
        if chosen.is_empty():
            return
        targets = pl.repeat(None, self.keys.height, dtype=pl.Int64, eager=True).scatter(chosen["row"], chosen["target"])
        start = 0
        for table, frame in self._frames():
            taken = frame.with_columns(run_id=targets.slice(start, frame.height)).drop_nulls("run_id")
            start += frame.height
            if taken.height:
                yield table, taken

    def tombstones(self) -> list[Tombstone]:
        digests: dict[tuple[int, str], hashlib._Hash] = defaultdict(hashlib.sha256)
        lengths = Counter[tuple[int, str]]()
        for keys in self._key_frames():
            for run_id, series, numbers in keys.group_by("run_id", "series", maintain_order=True).agg("value").rows():
                digests[run_id, series].update(array("d", numbers))
                lengths[run_id, series] += len(numbers)
        tombstones = []
        for (run_id, series), digest in digests.items():
            run, length = self.runs[run_id], lengths[run_id, series]
            origin = run["source_id"], run_id, run["mark"], run["version"], run["given"]
            tombstones.append(Tombstone(*origin, series, length, digest.hexdigest()))
        return tombstones

    def _key_frames(self) -> Iterator[pl.DataFrame]:
        empty = dict(self.runs)
        for table, frame in self._frames():
            for run_id in frame["run_id"].unique():
                empty.pop(run_id, None)
            yield _keys(table, frame)
        failures = [(run_id, "", 0, float(zlib.crc32((run["error"] or "").encode()))) for run_id, run in empty.items()]
        yield pl.DataFrame(failures, _KEYS, orient="row")


class Matching:
    """Pairs old keys with new ones, by one rule after another. `old` and `new` have those that are still single.

    `pairs` has the new key's columns, and the old one's with the ending `_old`.
    """

    def __init__(self, old: pl.DataFrame, new: pl.DataFrame) -> None:
        self.old, self.new = old, new
        self.pairs = new.clear().hstack(old.clear().rename(lambda name: f"{name}_old"))

    def by(self, *columns: str, old: pl.Expr | bool = True, new: pl.Expr | bool = True) -> Self:
        """Pair keys of one source that are equal in `columns`. Of several that are, the first goes with the first."""
        if self.old.is_empty() or self.new.is_empty():
            return self
        key = pl.struct("source_id", *columns).hash()
        olds, news = (
            side.filter(condition).with_columns(key=key).with_columns(turn=pl.col("row").cum_count().over("key"))
            for side, condition in ((self.old, old), (self.new, new))
        )
        pairs = news.join(olds, ["key", "turn"], suffix="_old", maintain_order="left").drop("key", "turn")
        self.pairs = pl.concat([self.pairs, pairs])
        self.old, self.new = without(self.old, pairs["row_old"]), without(self.new, pairs["row"])
        return self


def find_removed(
    keys: pl.DataFrame, tombstones: Collection[Tombstone], trusted: Callable[[Tombstone], bool] = lambda _: False
) -> dict[Tombstone, list[int]]:
    """The rows of `keys` that are removed values. `keys` must lack the values that are stored.

    Series only grow at their end, so what was removed comes before what is new. A `trusted` tombstone needs no check
    of its digest, which would fail for a value that was stored cut short and has been completed since.
    """
    by_series = defaultdict(list)
    for tombstone in sorted(tombstones, key=lambda tombstone: tombstone.run_id):
        by_series[tombstone.source_id, tombstone.mark, tombstone.series].append(tombstone)
    suspects = keys.filter(pl.col("mark").is_in([mark for _, mark, _ in by_series])).sort("run_id", "row")
    found = {}
    for *series, rows, numbers in suspects.group_by("source_id", "mark", "series").agg("row", "value").rows():
        start = 0
        for tombstone in by_series.get(tuple(series), ()):
            end = start + tombstone.length
            if trusted(tombstone) or hashlib.sha256(array("d", numbers[start:end])).hexdigest() == tombstone.digest:
                found[tombstone], start = rows[start:end], end
    return found


def without(keys: pl.DataFrame, rows: pl.Series | Iterable[int]) -> pl.DataFrame:
    return keys.remove(among("row", rows))


def among(column: str, items: pl.Series | Iterable[object]) -> pl.Expr:
    return pl.col(column).is_in(items.implode() if isinstance(items, pl.Series) else list(items))


def sent_to(keys: pl.DataFrame, targets: Mapping[int, int], column: str = "run_id") -> pl.DataFrame:
    """For `RunValues.take`: the keys for whose `column` there is a target."""
    target = pl.col(column).replace_strict(dict(targets), return_dtype=pl.Int64)
    return keys.filter(among(column, targets)).select("row", target=target)


def _keys(table: str, frame: pl.DataFrame) -> pl.DataFrame:
    series, place, value = _LAYOUTS[table]
    return frame.with_columns(
        series=pl.concat_str(pl.lit(table), *series, separator=" ", ignore_nulls=True),
        place=pl.struct(place).hash(),
        value=pl.col(value).fill_null(-1),
    ).select(_KEYS.names())
