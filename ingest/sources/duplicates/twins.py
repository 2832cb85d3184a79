"""Runs that a tool saved in two forms in one folder, such as a log and JSON, with other digits and statistics.

Readers say which formats can be twins, and which is the fuller. Only the values say whether two files are.
"""

from __future__ import annotations

import fnmatch
import json
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from benchlake.ingest import formats
from benchlake.ingest.log import plain_name
from benchlake.ingest.reader import Rival
from benchlake.ingest.sources.duplicates.results import NO_VALUE, Overlap, Results, last_digit
from benchlake.ingest.sources.finding import MACHINE
from benchlake.lake.records import Param
from benchlake.lake.values import among

_NEAREST = 3  # runs on each side of a figure that are looked at
_SURE = 3  # different figures that, when all are close, leave no room for chance
_CLOSE = 0.005
_FINE = 1e-4  # a figure whose last digit is less of it than this counts as two
_SLACK = 1e-5  # of a figure, for tools that calculate in single precision

_Figure = tuple[str, str]  # a metric and a statistic


@dataclass(frozen=True, slots=True)
class _Run:
    run_id: int
    file: int
    configuration: int
    labels: Mapping[str, Param]
    given: Mapping[str, Param]
    figures: dict[_Figure, float] = field(default_factory=dict)
    sampled: dict[_Figure, float] = field(default_factory=dict)  # worked out from samples, whatever was printed
    turns: dict[str, list[int]] = field(default_factory=dict)  # of its values, by metric


def find_twins(results: Results, kept: Container[int], may_replace: bool) -> tuple[dict[int, Overlap], list[int]]:
    """What each new file repeats, and if it `may_replace` them, the stored files that a fuller new one displaces."""
    groups = list(_groups(results))
    files = {file for poorer, fuller in groups for file in (*poorer, *fuller)}
    runs = _runs(results, files) if files else {}
    overlaps: dict[int, Overlap] = defaultdict(Overlap)
    displaced = []
    for poorer, fuller in groups:
        nearest = _Nearest([run for file in fuller for run in runs[file]])
        for file, rivals in poorer.items():
            for other, pairs in _matches(results, runs, file, rivals, nearest):
                is_whole = len(pairs) == len(runs[file])
                if file < 0 and file not in kept:
                    overlaps[file].holders.append(other)
                    overlaps[file].values.update((a.run_id, t) for a, _ in pairs for ts in a.turns.values() for t in ts)
                elif other < 0 and other not in kept and file > 0 and is_whole and may_replace:
                    displaced.append(file)
                elif other < 0 and other not in kept and file > 0:
                    # What is stored stays, so the fuller file adds only the metrics that the lake lacks.
                    overlap = overlaps[other]
                    overlap.holders.append(file)
                    overlap.fuller_than += [file] * is_whole
                    overlap.values.update((b.run_id, t) for a, b in pairs for m in a.turns for t in b.turns.get(m, ()))
    return dict(overlaps), displaced


def _groups(results: Results) -> Iterator[tuple[dict[int, list[Rival]], list[int]]]:
    """In a folder with new files: those that may give way to one format, with their rivals, and those of the format."""
    folders: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for place, entry in enumerate(results.entries):
        folders[results.folder(~place)][entry.source.format].append(~place)
    for folder, by_format in folders.items():
        for source in results.index.by_folder.get(folder, ()):
            if source.location.machine in (None, MACHINE) and not (source.removed or source.source_id in results.gone):
                by_format[source.format].append(source.source_id)
        yielding: dict[str, dict[int, list[Rival]]] = defaultdict(lambda: defaultdict(list))
        for format, files in by_format.items():
            if not (reader := formats.readers().get(format)):
                continue
            for file in files:
                for rival in reader.gives_way_to(plain_name(results.path(file))):
                    yielding[rival.format][file].append(rival)
        for format, poorer in yielding.items():
            if (fuller := by_format.get(format)) and min(*poorer, *fuller) < 0 and len({*poorer, *fuller}) > 1:
                yield poorer, fuller


def _runs(results: Results, files: set[int]) -> dict[int, list[_Run]]:
    frame, runs = results.runs.filter(among("file", files)), {}
    for run in frame.iter_rows(named=True):
        labels = {name: run[name] for name in ("host", "model", "device") if run[name]} | json.loads(run["params"])
        labels.pop("saved_as", None)
        given = json.loads(run["given"] or "{}")
        runs[run["run_id"]] = _Run(run["run_id"], run["file"], run["configuration"], labels, given)
    rows, value = results.values(frame), pl.col("value")
    figures = rows.group_by("run_id", "metric", "statistic").agg(mean=value.mean(), min=value.min(), max=value.max())
    figures = figures.remove(pl.col("metric").str.ends_with("_bytes"))  # in bytes, a size in MiB shows no rounding
    # What the tool printed comes last, and so stands.
    for run_id, metric, statistic, mean, least, most in figures.sort("statistic").iter_rows():
        own = {statistic: mean} if statistic else {"mean": mean, "min": least, "max": most}
        named = {(metric, name): figure for name, figure in own.items()}
        runs[run_id].figures.update(named)
        runs[run_id].sampled.update({} if statistic else named)
    for run_id, metric, turns in rows.group_by("run_id", "metric").agg("turn").iter_rows():
        runs[run_id].turns[metric] = turns
    by_file = defaultdict(list)
    for each in runs.values():
        by_file[each.file].append(each)
    return by_file


class _Nearest:
    """Finds the few runs that may be another's twin, so that time stays linear in a folder of thousands."""

    def __init__(self, runs: Sequence[_Run]) -> None:
        self._runs = runs
        self._sorted: dict[_Figure, list[tuple[float, int]]] = defaultdict(list)
        for place, run in enumerate(runs):
            for name, value in run.figures.items():
                self._sorted[name].append((value, place))
        for figures in self._sorted.values():
            figures.sort()

    def to(self, run: _Run) -> list[_Run]:
        places: set[int] = set()
        for name, value in run.figures.items():
            figures = self._sorted.get(name, [])
            at = bisect_left(figures, (value, 0))
            places.update(place for _, place in figures[max(at - _NEAREST, 0) : at + _NEAREST])
        return [self._runs[place] for place in sorted(places)]


def _matches(
    results: Results, runs: Mapping[int, list[_Run]], file: int, rivals: Sequence[Rival], nearest: _Nearest
) -> Iterator[tuple[int, list[tuple[_Run, _Run]]]]:
    """The files that hold runs of this one, with the pairs of runs."""
    pairs: dict[int, dict[int, tuple[_Run, _Run]]] = defaultdict(dict)
    close: dict[int, set[float]] = defaultdict(set)
    for run in runs[file]:
        found = set()
        for other in nearest.to(run):
            is_free = other.file not in found and other.run_id not in pairs.get(other.file, ())
            if is_free and (figures := _agreeing(run, other, rivals[0].is_part)) is not None:
                found.add(other.file)
                pairs[other.file][other.run_id] = run, other
                close[other.file] |= figures
    for other_file, own in pairs.items():
        is_sure = _is_sure(close[other_file])
        if not _may_give_way(results, file, other_file, rivals, is_sure):
            continue
        # Any two failures are alike, so only the rest of their files can show that they are one.
        if not is_sure and any(_contradict(run.labels, other.labels) for run, other in own.values()):
            continue
        if all(NO_VALUE in run.turns for run, _ in own.values()) and len(own) < len(runs[file]):
            continue
        # Among the many cells of a sweep that ran again, a few agree by chance.
        both = {run.configuration for run in runs[file]} & {run.configuration for run in runs[other_file]}
        if len(both - {run.configuration for run, _ in own.values()}) < len(own):
            yield other_file, list(own.values())


def _may_give_way(results: Results, file: int, other: int, rivals: Sequence[Rival], is_sure: bool) -> bool:
    """Within one format, only names say which file is the fuller. Of two that are alike, the later gives way."""
    ours, theirs = (results.entries[~f].source if f < 0 else results.index.by_id[f] for f in (file, other))
    if file == other or any(a < 0 and results.is_one_file(a, b) for a, b in ((file, other), (other, file))):
        return False
    name = plain_name(results.path(other))
    is_named = any(fnmatch.fnmatchcase(name, rival.name) for rival in rivals)
    if ours.format != theirs.format:
        return is_named or is_sure
    is_alike = any(fnmatch.fnmatchcase(plain_name(results.path(file)), rival.name) for rival in rivals)
    return is_named and (not is_alike or file < min(other, 0))


def _agreeing(run: _Run, other: _Run, is_part: bool) -> set[float] | None:
    """The figures that are close, if all that both have are equal to the printed digits. None for another run."""
    shared = [(run.sampled[name], other.sampled[name]) for name in run.sampled.keys() & other.sampled.keys()]
    printed = (run.figures.keys() & other.figures.keys()) - (run.sampled.keys() & other.sampled.keys())
    shared += [(run.figures[name], other.figures[name]) for name in printed]
    if is_part:
        means = [(metric, value) for (metric, name), value in run.figures.items() if name == "mean"]
        bounds = [(v, other.figures.get((m, "min")), other.figures.get((m, "max"))) for m, v in means]
        shared = [(v, min(max(v, least), most)) for v, least, most in bounds if least is not None and most is not None]
    if not shared or _contradict(run.given, other.given) or not all(_are_equal(*pair) for pair in shared):
        return None
    if is_part or NO_VALUE in run.turns:
        return set()
    close = {a for a, b in shared if a and abs(a - b) <= _CLOSE * abs(a)}
    # A log and a report may spell one model in two ways.
    return close if _is_sure(close) or not _contradict(run.labels, other.labels) else None


def _is_sure(close: set[float]) -> bool:
    return sum(1 + (last_digit(figure) < _FINE * abs(figure)) for figure in close) >= _SURE


def _are_equal(a: float, b: float) -> bool:
    """The one with fewer digits may be the other, rounded. A 0 is what a log prints of anything small."""
    return abs(a - b) <= 0.51 * max(last_digit(a), last_digit(b)) + _SLACK * abs(a)


def _contradict(ours: Mapping[str, Param], theirs: Mapping[str, Param]) -> bool:
    return any(theirs.get(name, value) != value for name, value in ours.items())
