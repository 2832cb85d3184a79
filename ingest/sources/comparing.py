"""Setting a file against what the lake knows, to find the `Situation` that the rules decide on."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, takewhile
from operator import eq

from benchlake.ingest.log import companion_digest
from benchlake.ingest.options import Options
from benchlake.ingest.refusals import BadFile, Declined
from benchlake.ingest.sources import growth
from benchlake.ingest.sources.candidate import Candidate, Origin, is_packed_only
from benchlake.ingest.sources.content import begins_with
from benchlake.ingest.sources.duplicates.repeats import NOISY
from benchlake.ingest.sources.finding import MACHINE
from benchlake.ingest.sources.index import SourceIndex, StoredSource, stem
from benchlake.ingest.sources.labelling import contradicted, label_change, was_last_given
from benchlake.ingest.sources.parsing import Recipe
from benchlake.ingest.sources.rules import LabelChange, Match, Situation
from benchlake.lake.given import flattened
from benchlake.lake.schema import Row
from benchlake.metrics.directions import rule_of

_OF_A_BOARD = {"host", "device", "model"}
_MOST_LOOKED_AT = 8  # of the files that open as a new one does


@dataclass(frozen=True, slots=True)
class FileStanding:
    """`source` is the one that the situation is about, and `origin` the known content that the file begins with.

    `rewritten` has what a file has gained that does not begin with its old bytes. `moved` is for a source that was
    last seen elsewhere.
    """

    situation: Situation
    source: StoredSource | None = None
    origin: Origin | None = None
    rewritten: growth.Growth | None = None
    moved: bool = False


class Comparer:
    """`paths` are those of all the files of the call."""

    def __init__(self, index: SourceIndex, options: Options, paths: Container[str]) -> None:
        self._index, self._options, self._paths = index, options, paths
        self._labels = flattened(options.labels.given())
        self._has_hints = bool(options.hints.given())

    def by_bytes(self, candidate: Candidate) -> FileStanding | None:
        """None where another file lay at this path, until it is known whether that one has been rotated away."""
        if own := self._own(candidate):
            # Of several that were kept, it goes on from the one whose labels it is given.
            ranks = [(was_last_given(self._labels, o.source), o.content.size, not o.source.removed) for o in own]
            return self._known(candidate, own[ranks.index(max(ranks))], is_copy=False)
        origin = self._longest(candidate)
        if origin and self._has_moved(candidate, origin):
            return self._known(candidate, origin, is_copy=False)
        if self._occupants(candidate):
            return None
        if origin and self._is_copy(candidate, origin):
            return self._known(candidate, origin, is_copy=True)
        return self._as_rewritten(candidate) or self._as_snapshot(candidate) or FileStanding(Situation(Match.NEW))

    def at_known_path(self, candidate: Candidate) -> FileStanding:
        occupants = self._occupants(candidate)
        if not occupants:
            candidate.here = [source for source in candidate.here if source.removed]
            return self.by_bytes(candidate) or FileStanding(Situation(Match.NEW))
        origin = self._longest(candidate)
        if origin and origin.content == candidate.content and not origin.source.removed:
            is_again = origin.source in occupants or origin.source.location.path in self._paths
            if is_again and not self._options.replace and self._label_change(origin.source) is LabelChange.NONE:
                return self._known(candidate, origin, is_copy=True)
        if standing := self._as_rewritten(candidate):
            return standing
        alike = [source for source in occupants if self._label_change(source) is LabelChange.NONE]
        situation = Situation(Match.CHANGED, labels=LabelChange.NONE if alike else LabelChange.ADDS)
        begun = origin if origin and origin.content != candidate.content and origin.source in occupants else None
        return FileStanding(situation, (alike or occupants)[0], begun)

    def _own(self, candidate: Candidate) -> list[Origin]:
        """The sources at its path that it begins with, unless it has since been another file and now repeats one."""
        own = [origin for origin in candidate.origins if origin.source in candidate.here and origin.is_current]
        if self._options.replace:  # of a reading and the one that replaced it, only the latter is left to replace
            live = {source.family for source in candidate.here if not source.removed}
            own = [origin for origin in own if not (origin.source.removed and origin.source.family in live)]
        occupants = self._occupants(candidate)
        if own and occupants and all(origin.source is not occupants[0] for origin in own):
            return [origin for origin in own if self._label_change(origin.source) is LabelChange.NONE]
        return own

    def _occupants(self, candidate: Candidate) -> list[StoredSource]:
        path = candidate.file.location.path.removesuffix(".gz")
        return [s for s in candidate.here if not s.removed and s.location.path.removesuffix(".gz") == path]

    def _longest(self, candidate: Candidate) -> Origin | None:
        """Of files with equal bytes, which may have labels from their folders, the one whose path ends most alike."""
        own = _backwards(candidate.file.name)

        def rank(origin: Origin) -> tuple[bool, int, int, bool, bool, bool]:
            source = origin.source
            shared = sum(takewhile(bool, map(eq, own, _backwards(source.location.path))))
            is_meant = was_last_given(self._labels, source)
            is_ours = not self._is_other_board(source) or self._options.replace
            return is_ours, origin.content.size, shared, not source.removed, is_meant, origin.is_current

        return max(candidate.origins, key=rank, default=None)

    def _has_moved(self, candidate: Candidate, origin: Origin) -> bool:
        """Whether this is the very file that was read, as far as can be told from here."""
        file, (machine, path) = candidate.file, origin.source.location
        if not origin.is_current or machine is None or file.top:
            return False
        if machine != MACHINE:  # CI jobs and containers get a new name each time
            return (path == file.location.path or self._options.replace) and not self._is_other_board(origin.source)
        is_there = os.path.exists(path)
        is_rotated = is_there and os.path.dirname(path) == os.path.dirname(file.location.path)
        if not (is_rotated or self._options.replace) and self._is_other_board(origin.source):
            return False
        if not is_there:
            return self._options.replace or origin.content == candidate.content or self._has_values(candidate, origin)
        return stem(path) == stem(file.name) and not begins_with(path, origin.content)

    def _is_copy(self, candidate: Candidate, origin: Origin) -> bool:
        """Equal bytes are other results if the path gives them other labels, or if they are only a common opening."""
        source, recipe = origin.source, Recipe.stored(origin.source.details)
        is_whole = origin.content == candidate.content
        if source.path == candidate.file.name and is_whole:
            return True
        if recipe.folder_device and candidate.recipe.folder_device not in (None, recipe.folder_device):
            return False
        if recipe.path_labels.contradict(candidate.recipe.path_labels):
            return False
        try:
            here = (
                candidate.read(recipe)
                if is_whole
                else candidate.read_beginning(origin, recipe, name=candidate.file.name)
            )
            if not (is_whole or here.count):
                return False
            if here.fingerprint == source.details.fingerprint:
                return True
            return here.fingerprint == candidate.read_beginning(origin, recipe, name=source.path, like=here).fingerprint
        except (Declined, BadFile):
            return is_whole

    def _has_values(self, candidate: Candidate, origin: Origin) -> bool:
        """Many logs open alike, and one that ended there is no beginning of the others."""
        source = origin.source
        if stem(os.path.basename(source.path)) == stem(os.path.basename(candidate.file.name)):
            return True
        return bool(source.details.values or not source.details.call)

    def _known(self, candidate: Candidate, origin: Origin, is_copy: bool) -> FileStanding:
        file, source = candidate.file, origin.source
        is_ended = source.details.held_back and origin.is_current and not (is_copy or self._options.growing)
        match = Match.SAME if origin.content == candidate.content and not is_ended else Match.GROWN
        return self._standing(
            candidate, source, match, is_copy, origin=origin, moved=not is_copy and source.location != file.location
        )

    def _standing(
        self,
        candidate: Candidate,
        source: StoredSource,
        match: Match,
        is_copy: bool,
        *,
        origin: Origin | None = None,
        moved: bool,
    ) -> FileStanding:
        situation = Situation(
            match,
            candidate.file.named,
            self._label_change(source),
            new_options=self._has_hints and self._has_new_options(candidate, source),
            new_companions=bool(source.details.companions) and _has_new_companions(candidate, source),
            removed=source.removed,
            is_duplicate=bool(source.details.same_as),
            is_copy=is_copy,
            original_in_call=is_copy and self._is_in_call(source),
            other_board=is_copy and self._is_other_board(source),
            is_repeatable=is_copy and match is Match.GROWN and candidate.file.named and _is_repeatable(candidate),
        )
        return FileStanding(situation, source, origin, moved=moved)

    def _as_rewritten(self, candidate: Candidate) -> FileStanding | None:
        """Some tools write their whole file again, with one more result in it. An editor saves it in another form."""
        if self._options.replace and not self._options.growing:
            return None
        try:
            source = self._forerunner(candidate)
            if source is None or self._is_other_board(source):
                return None
            reading = candidate.read(Recipe.again(candidate.file, self._options, source.details), source)
            is_resaved = reading.count == source.details.values and _says_the_same(candidate, source)
        except (Declined, BadFile):
            return None
        loosely = is_packed_only(source)
        if reading.count <= source.details.values and not (loosely or is_resaved or _is_history(reading.rows.runs)):
            return None
        gained = growth.since_stored(
            self._index.values(source), self._index.tombstones(source), reading.values, loosely, is_resaved
        )
        if gained is None:
            return None
        moved = source.location != candidate.file.location
        standing = self._standing(candidate, source, Match.GROWN, is_copy=False, moved=moved)
        situation = replace(standing.situation, new_options=False, new_companions=False)
        return replace(standing, situation=situation, rewritten=gained)

    def _as_snapshot(self, candidate: Candidate) -> FileStanding | None:
        """The beginning of a longer file that is known, and still there to show it. Many logs open with no values."""
        content, name = candidate.content, stem(os.path.basename(candidate.file.name))
        alike = self._index.by_opening.get(str(candidate.opening), ())
        longer = list(islice((s for s in alike if s.content.size > content.size), 10 * _MOST_LOOKED_AT))
        longer.sort(key=lambda source: stem(os.path.basename(source.path)) != name)
        for source in longer[:_MOST_LOOKED_AT]:
            (machine, path), origin = source.location, Origin(source, content)
            if machine != MACHINE or path == candidate.file.location.path or not begins_with(path, content):
                continue
            if self._is_other_board(source) or not self._is_copy(candidate, origin):
                continue
            if candidate.read(Recipe.stored(source.details)).count:
                source.details.snapshots, candidate.has_taught = [*source.details.snapshots, content], True
                return self._known(candidate, origin, is_copy=True)
        return None

    def _forerunner(self, candidate: Candidate) -> StoredSource | None:
        """The file that lay at its path, on whichever machine, or else one of its name that has its dated runs."""
        index, file = self._index, candidate.file
        if earlier := candidate.here or index.by_path.get(file.location.path):
            return earlier[0]
        name = stem(os.path.basename(file.name))
        if name not in index.by_stem or not _is_history(runs := candidate.read(candidate.recipe).rows.runs):
            return None
        holders = Counter(filter(None, (index.by_dated_run.get((run["mark"], run["started_at"])) for run in runs)))
        return next(
            (source for source, _ in holders.most_common() if stem(os.path.basename(source.path)) == name), None
        )

    def _label_change(self, source: StoredSource) -> LabelChange:
        return label_change(self._labels, source, self._index)

    def _is_other_board(self, source: StoredSource) -> bool:
        return not _OF_A_BOARD.isdisjoint(contradicted(self._labels, source, self._index))

    def _is_in_call(self, source: StoredSource) -> bool:
        return source.location.path in self._paths and source.location.machine in (None, MACHINE)

    def _has_new_options(self, candidate: Candidate, source: StoredSource) -> bool:
        hints = self._options.hints if candidate.file.is_meant else self._options.hints.for_tables()
        return hints.adds_to({**source.details.hints, "format": source.format})


def _backwards(path: str) -> list[str]:
    return path.removesuffix(".gz").split(os.sep)[::-1]


def _says_the_same(candidate: Candidate, source: StoredSource) -> bool:
    """Whether equal values are no new measurement. A log may show a new one in words that no reader keeps."""
    details = source.details
    if details.lettering in (None, candidate.lettering):
        return True
    is_table = source.format == "table"
    return is_table and candidate.read(Recipe.stored(details), source).fingerprint == details.fingerprint


def _has_new_companions(candidate: Candidate, source: StoredSource) -> bool:
    """One that has gone changes nothing: what it told of the runs is still true."""
    for name, sha256 in source.details.companions.items():
        if companion_digest(os.path.join(candidate.file.folder, name)) not in (None, sha256):
            return True
    return False


def _is_history(runs: Sequence[Row]) -> bool:
    return len({run["started_at"] for run in runs} - {None}) > 1


def _is_repeatable(candidate: Candidate) -> bool:
    """Whether each run has one figure a metric, and none is a timing, which would not come out the same twice."""
    with suppress(Declined, BadFile):
        reading = candidate.read(candidate.recipe)
        metrics = reading.log.metrics
        is_timed = any(rule_of(name).quantity in NOISY for name in metrics)
        return not is_timed and reading.count <= len(reading.rows.runs) * len(metrics)
    return False
