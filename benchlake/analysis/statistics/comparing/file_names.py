"""Where no label tells a side's files apart, and the other side has files of the same names, the name is the benchmark.

`O2/fft.csv` meets `O3/fft.csv`, as `O2/fft/out.csv` meets `O3/fft/out.csv`, and `fft_O2.csv` meets `fft_O3.csv`.
What only counts or dates a file, as in `fft_run2.csv`, is no part of its name.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import takewhile

import polars as pl

from benchlake.analysis.groups import CONFIGURATION, Groups
from benchlake.analysis.seeds import has_one_round_a_run

_ENDING = re.compile(r"(?:\.[a-z][a-z0-9]{0,5})?(?:\.gz)?$", re.IGNORECASE)
_REPEAT = "run|rep|repeat|repetition|replicate|round|seed|trial|try|attempt|take|pass|iter|iteration|part|shard"
_REPEAT += "|results?|log|out|output|bench|benchmark|job|pid|process|session"
_DATE = r"20\d\d[-_]?[01]\d[-_]?[0-3]\d(?:[-_T ]?\d\d(?:[-_:.]?\d\d){1,2}Z?)?|1\d{9,}"
_COUNTER = re.compile(rf"(?<![^\W_])(?:(?:{_REPEAT})[-_ =]?\d+|{_DATE})(?![^\W_])| ?\(\d+\)", re.IGNORECASE)
_WORD = re.compile(r"[^\W_]+")
_NUMBER = re.compile(r"(?<![^\W_])[0-9]{1,9}(?![^\W_])")
_JOINTS = "-_. "


def benchmark_names(base: Groups, new: Groups) -> dict[int, str]:
    """By `run_id`, for the runs of the pairs that need a name, and for the failed runs of such files.

    The two sides' groups have the ids of their pairs.
    """
    if not (crowded := _crowded(base, new)):
        return {}
    sides = [own.members.filter(pl.col("group_id").is_in(crowded)).drop_nulls("path") for own in (base, new)]
    failed = [own.scope.failed_runs.drop_nulls("path") for own in (base, new)]
    paths = [
        {*own["path"], *lost.join(own, "experiment", how="semi")["path"]}
        for own, lost in zip(sides, failed, strict=True)
    ]
    # Folders that are not the same on both sides say where a file is, and not what it measured.
    names = max((_names(paths[0], paths[1], deep) for deep in (False, True)), key=lambda own: len(_shared(own, *paths)))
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
    """The pairs in which one configuration of a side has several files.

    A model's name says what was run. Its files are repeats if one holds both sides, if they have one
    round each, or if the other side has only one.
    """
    several = pl.col("path").n_unique().over("group_id", *CONFIGURATION, "params") > 1
    found = []
    for own, other in ((base, new), (new, base)):
        if own.members["path"].n_unique() < 2:
            continue
        runs = own.members.filter(several)
        two_sided = runs.join(other.members, ["group_id", "path"], how="semi")
        named = runs.drop_nulls("model").join(two_sided, "group_id", how="anti")
        named = named.join(other.members.filter(several), "group_id", how="semi")
        found += runs.filter(pl.col("model").is_null())["group_id"].to_list()
        if named.height and not has_one_round_a_run(own.scope):
            found += named["group_id"].to_list()
    return sorted(set(found))


def _are_benchmarks(base: set[str], new: set[str]) -> bool:
    fewer, more = sorted([len(base), len(new)])
    return more > 1 and 2 * len(base & new) >= fewer > 0


def _shared(names: dict[str, str], base: Iterable[str], new: Iterable[str]) -> set[str]:
    return {names[path] for path in base} & {names[path] for path in new}


def _names(base: Collection[str], new: Collection[str], folders: bool) -> dict[str, str]:
    """Each path's name, without the words that only say which side it is on."""
    sides = [_stems(paths, folders) for paths in (base, new)]
    words = [[set(_WORD.findall(stem)) for stem in stems.values()] or [set()] for stems in sides]
    names: dict[str, str] = {}
    for stems, own, other in zip(sides, words, words[::-1], strict=True):
        marks = set.intersection(*own).difference(*other)
        names |= {path: _without(marks, stem) for path, stem in stems.items()}
    return {path: _tidy(name) or "other files" for path, name in _uncounted(names).items()}


def _stems(paths: Collection[str], folders: bool) -> dict[str, str]:
    parts = {path: re.split(r"[/\\]", path) for path in paths}
    levels = zip(*(own[:-1] for own in parts.values()), strict=False)
    start = len(list(takewhile(lambda level: len(set(level)) == 1, levels))) if folders else -1
    return {path: _COUNTER.sub("", _ENDING.sub("", "/".join(own[start:]), count=1)) for path, own in parts.items()}


def _without(words: Collection[str], text: str) -> str:
    return _WORD.sub(lambda word: "" if word[0] in words else word[0], text)


def _uncounted(names: dict[str, str]) -> dict[str, str]:
    """`fft_1`, `fft_2` and `fft_3` count repeats, while `fft_128` and `fft_256` are sizes."""
    numbers: dict[str, set[int]] = defaultdict(set)
    rests = {}
    for name in set(names.values()):
        if found := list(_NUMBER.finditer(name)):
            rests[name] = name[: found[-1].start()] + name[found[-1].end() :]
            numbers[rests[name]].add(int(found[-1][0]))
    counting = {rest for rest, own in numbers.items() if min(own) <= 1 and max(own) - min(own) + 1 == len(own) > 1}
    return {path: rests[name] if rests.get(name) in counting else name for path, name in names.items()}


def _tidy(name: str) -> str:
    parts = (re.sub(f"([{_JOINTS}])[{_JOINTS}]+", r"\1", part).strip(_JOINTS) for part in name.split("/"))
    return "/".join(filter(None, parts))
