"""Where no label tells a side's files apart, and the other side has files of the same names, the name is the benchmark.

`O2/fft.csv` meets `O3/fft.csv`, as `O2/fft/out.csv` meets `O3/fft/out.csv`, and `fft_O2.csv` meets `fft_O3.csv`.
What only counts or dates a file, as in `fft_run2.csv`, is no part of its name.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

import polars as pl

from benchlake.analysis.groups import CONFIGURATION, Groups
from benchlake.analysis.saved_as import SAVED_AS
from benchlake.file_words import WORD, bare, below_their_folder, stem, without


def benchmark_names(base: Groups, new: Groups, everywhere: bool = False) -> dict[int, str]:
    """By `run_id`, for the runs of the pairs that need a name, and for the failed runs of such files.

    The two sides' groups have the ids of their pairs. With `everywhere`, every pair needs names.
    """
    if not (crowded := base.table["group_id"].to_list() if everywhere else _crowded(base, new)):
        return {}
    sides = [own.members.filter(pl.col("group_id").is_in(crowded)).drop_nulls("path") for own in (base, new)]
    failed = [own.scope.failed_runs.drop_nulls("path") for own in (base, new)]
    paths = [
        {*own["path"], *lost.join(own, "experiment", how="semi")["path"]}
        for own, lost in zip(sides, failed, strict=True)
    ]
    # Folders that are not the same on both sides say where a file is, and not what it measured.
    tried = (_names(stems) for stems in _stems(paths[0], paths[1]))
    names = max(tried, key=lambda own: (len(_shared(own, *paths)), len(set(own.values()))))
    held: list[dict[int, set[str]]] = [defaultdict(set), defaultdict(set)]
    for own, runs in zip(held, sides, strict=True):
        for group_id, path in runs.select("group_id", "path").unique().iter_rows():
            own[group_id].add(names[path])
    parted = {group_id for group_id in crowded if _are_benchmarks(held[0][group_id], held[1][group_id])}
    rows = (row for runs in sides for row in runs.select("group_id", "run_id", "path").iter_rows())
    found = {run_id: names[path] for group_id, run_id, path in rows if group_id in parted}
    used, lost = set(found.values()), (row for runs in failed for row in runs.select("run_id", "path").iter_rows())
    return {run_id: names[path] for run_id, path in lost if names.get(path) in used} | found


def _crowded(base: Groups, new: Groups) -> list[int]:
    """The pairs in which a side has several values of `saved_as`, or one configuration in several files.

    A model's name says what was run. Its other files are repeats if one holds both sides, or the other side has one.
    """
    several = pl.col("path").n_unique().over("group_id", *CONFIGURATION, "params") > 1
    found = []
    for own, other in ((base.members, new.members), (new.members, base.members)):
        if own["path"].n_unique() < 2:
            continue
        runs = own.filter(several)
        two_sided = runs.join(other, ["group_id", "path"], how="semi")
        named = runs.join(two_sided, "group_id", how="anti").join(other.filter(several), "group_id", how="semi")
        found += [*runs.filter(pl.col("model").is_null())["group_id"], *named["group_id"]]
        if SAVED_AS in own.columns:
            found += own.filter(pl.n_unique(SAVED_AS).over("group_id") > 1)["group_id"].to_list()
    return sorted(set(found))


def _are_benchmarks(base: set[str], new: set[str]) -> bool:
    fewer, more = sorted([len(base), len(new)])
    return more > 1 and 2 * len(base & new) >= fewer > 0


def _shared(names: dict[str, str], base: Iterable[str], new: Iterable[str]) -> set[str]:
    return {names[path] for path in base} & {names[path] for path in new}


def _stems(*sides: Collection[str]) -> Iterator[list[dict[str, str]]]:
    """Without folders, from each side's own, and from that of both, for a side that ran just one folder's benchmark."""
    yield [{path: stem(path).rpartition("/")[2] for path in own} for own in sides]
    yield [below_their_folder(own) for own in sides]
    both = below_their_folder([path for own in sides for path in own])
    yield [{path: both[path] for path in own} for own in sides]


def _names(stems: list[dict[str, str]]) -> dict[str, str]:
    """Each path's name, without the words that only say which side it is on."""
    sides = [bare(own) for own in stems]
    words = [[set(WORD.findall(name)) for name in own.values()] or [set()] for own in sides]
    names: dict[str, str] = {}
    for side, own, other in zip(sides, words, words[::-1], strict=True):
        marks = set.intersection(*own).difference(*other)
        names |= {path: without(marks, name) or "other files" for path, name in side.items()}
    return names
