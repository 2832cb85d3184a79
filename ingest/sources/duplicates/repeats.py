"""The very same values under the same labels in two files, as when one was saved again, sorted, cut or joined.

A real repeat may have equal values too, and must be stored. So two files hold one measurement only if, in every series
that both have, one has all the values of the other, and their timings agree in more digits than chance allows.
"""

from __future__ import annotations

import math
from array import array
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from operator import itemgetter

import polars as pl

from benchlake.ingest.sources.duplicates.results import Overlap, Results, ValueId, last_digit
from benchlake.lake.values import among
from benchlake.metrics.directions import Quantity, rule_of

_MOST_STORED = 1_000_000  # values of the lake that a commit is compared with, those last read first
_COMMON = 8  # a value that more files have than this leads to none of them
_FEWEST_VALUES = 3
_ODDS = 4  # against two measurements agreeing so well, as a power of ten
_WIDEST_NOISE, _LEAST_NOISE = 0.1, 0.001  # of a value: what a spread counts for at most, and one that is unknown
# A rate may be worked out from a coarse time, so the first of these that the files have is the one that counts.
NOISY = (Quantity.TIME, Quantity.RATE, Quantity.EFFICIENCY, Quantity.ENERGY)

_SERIES = ("configuration", "metric", "statistic", "round")
_Key = tuple[int, str, str, int]


@dataclass(frozen=True, slots=True)
class _Series:
    values: list[float]
    run_ids: list[int]
    turns: list[int]

    def ids(self, span: slice) -> Iterator[ValueId]:
        return zip(self.run_ids[span], self.turns[span], strict=True)


def find_repeats(results: Results, overlaps: dict[int, Overlap], kept: Container[int]) -> None:
    """Add to `overlaps`, whose values so far are no longer their file's. Files that are `kept` lose none."""
    runs = _sharing_labels(results)
    if runs.is_empty():
        return
    taken = [value for overlap in overlaps.values() for value in overlap.values]
    rows = results.values(runs).join(
        pl.DataFrame(taken, {"run_id": pl.Int64, "turn": pl.Int64}, orient="row"),
        ["run_id", "turn"],
        "anti",
        maintain_order="left",
    )
    pairs = [(file, other) for file, other in _leads(rows) if not (file in kept or results.is_one_file(file, other))]
    if not pairs:
        return
    series: dict[int, dict[_Key, _Series]] = defaultdict(dict)
    paired = rows.filter(among("file", {file for pair in pairs for file in pair}))
    for file, *key, values, ids, turns in paired.group_by("file", *_SERIES).agg("value", "run_id", "turn").iter_rows():
        series[file][tuple(key)] = _Series(values, ids, turns)
    crowds = dict(runs.group_by("configuration").agg(pl.col("file").n_unique()).iter_rows())
    for file, leads in groupby(pairs, itemgetter(0)):
        ours, found = series[file], {}
        for _, other in leads:
            if spans := _shared(ours, series[other], crowds):
                found[other] = {value for key, span in spans.items() for value in ours[key].ids(span)}
        values = set().union(*found.values())
        is_whole = len(values) == sum(len(each.values) for each in ours.values())
        is_whole &= len({run_id for run_id, _ in values}) == len(results.run_ids[~file])
        # Another folder is another experiment, which must not be left with a part of its results.
        for other in (other for other in found if is_whole or results.folder(other) == results.folder(file)):
            overlap = overlaps.setdefault(file, Overlap())
            overlap.holders.append(other)
            overlap.values |= found[other]


def _sharing_labels(results: Results) -> pl.DataFrame:
    """The runs whose configuration is in a new file and in another. Most files have none, and cost no more."""
    file = pl.col("file")
    is_shared = (file.min() < 0) & (file.min() != file.max())
    runs = results.runs.filter(is_shared.over("configuration"))
    wanted, room = set(runs.filter(file > 0)["file"]), _MOST_STORED
    near = []
    for source in results.index.by_id.values() if wanted else ():
        if source.source_id in wanted and source.details.values <= room:
            near.append(source.source_id)
            room -= source.details.values
    return runs.filter((file < 0) | among("file", near)).filter(is_shared.over("configuration"))


def _leads(rows: pl.DataFrame) -> Iterator[tuple[int, int]]:
    """Pairs of a new file and an earlier one, of which one has the largest value of a series of the other.

    Stored files are earlier than new ones, and of those the parts are earlier than the whole.
    """
    rows = rows.select("file", "value", series=pl.struct(_SERIES).hash())
    tops = rows.group_by("file", "series").agg(pl.max("value"))
    holders = rows.join(tops, ["series", "value"], "semi").unique()
    holders = holders.filter(pl.len().over("series", "value").is_between(2, _COMMON))
    pairs = tops.join(holders, ["series", "value"]).select("file", "file_right").unique()
    pairs = pairs.filter(pl.col("file") != pl.col("file_right"), pl.min_horizontal("file", "file_right") < 0)
    sizes = dict(rows.group_by("file").len().iter_rows()) if pairs.height else {}

    def rank(file: int) -> tuple[bool, int, int]:
        return file < 0, sizes[file], abs(file)

    ordered = {(max(pair, key=rank), min(pair, key=rank)) for pair in pairs.iter_rows()}
    yield from sorted(ordered, key=lambda pair: (rank(pair[0]), rank(pair[1])))


def _shared(
    ours: Mapping[_Key, _Series], theirs: Mapping[_Key, _Series], crowds: Mapping[int, int]
) -> dict[_Key, slice]:
    """Where in our series the values are that they have too. Nothing, if these may be two measurements."""
    spans, tries = {}, 1
    equal: dict[Quantity, dict[tuple[int, str, str], set[float]]] = defaultdict(lambda: defaultdict(set))
    for key in ours.keys() & theirs.keys():
        own, other = ours[key].values, theirs[key].values
        if (span := _span(own, other)) is None:
            return {}
        spans[key] = span
        equal[_quantity(key[1])][key[:3]].update(own[span])
        # Among many files, or along a long series, chance has many tries.
        tries = max(tries, crowds[key[0]] ** 2 * (abs(len(own) - len(other)) + 1))
    noisy = next((list(equal[quantity].values()) for quantity in NOISY if quantity in equal), [])
    is_sure = len(set().union(*noisy)) >= _FEWEST_VALUES and sum(map(_odds, noisy)) >= _ODDS + math.log10(tries)
    return spans if is_sure else {}


def _span(own: list[float], other: list[float]) -> slice | None:
    """The part of `own` that is in `other`, if one is a stretch of the other, or the other in another order."""
    if len(own) == len(other):
        return slice(None) if sorted(own) == sorted(other) else None
    short, long = (array("d", values).tobytes() for values in sorted((own, other), key=len))
    start, misfit = divmod(long.find(short), 8)
    if misfit:  # as for the -1 of no match
        return None
    return slice(None) if len(own) < len(other) else slice(start, start + len(other))


def _odds(values: set[float]) -> float:
    """Against a new measurement giving these again, as a power of ten: each is one of the numbers that noise allows."""
    some = sorted(values)[:: len(values) // 100 + 1]
    middle = abs(some[len(some) // 2])
    noise = min(some[-1] - some[0], middle * _WIDEST_NOISE) if len(some) > 1 else middle * _LEAST_NOISE
    return len(some) * math.log10(max(noise / min(map(last_digit, some)), 1))


@cache
def _quantity(metric: str) -> Quantity:
    return rule_of(metric).quantity
