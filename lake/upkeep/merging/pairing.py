"""Which of this lake's sources each of another lake's is.

Two sources that share a version came from one reading or one measurement, whatever has become of them since. Two
that were read apart are one if they are the same file, and no label says that they were measured apart.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass

from benchlake.lake.given import last_given, user_labels
from benchlake.lake.records import Param
from benchlake.lake.stored.lineage import stretch_and_step
from benchlake.lake.upkeep.merging.states import LakeState, SourceState
from benchlake.lake.values import EXACTLY, IS_VALUE, Matching, find_removed, without

_FROM_THE_PATH = ("tool", "model", "device", "host")  # what a reader may take from the name of a file or its folder
_ONLY_OPENING = ("format", "encoding")  # the reading options that do not change what a file says


@dataclass(frozen=True)
class SourcePair:
    theirs: SourceState
    ours: SourceState


def pair(
    theirs: Sequence[SourceState], other: LakeState, lake: LakeState
) -> tuple[list[SourcePair], list[SourceState]]:
    """Their sources that are here already, each with ours, and those that are new. None of ours is paired twice."""
    by_stretch = _index(lake.sources, lambda source: source.names.steps)
    by_digest = _index(lake.sources, lambda source: source.digests)
    by_place = _index(lake.sources, lambda source: [source.place] if source.digests else [])
    pairs: dict[SourceState, SourceState] = {}  # by ours

    def settle(
        sources: Iterable[SourceState], candidates: Callable[[SourceState], Iterable[SourceState]]
    ) -> list[SourceState]:
        rest = []
        for their in sources:
            if our := next((our for our in candidates(their) if our not in pairs), None):
                pairs[our] = their
            else:
                rest.append(their)
        return rest

    def by_version(their: SourceState) -> Iterable[SourceState]:
        for version in reversed(their.versions):
            # A file that was read again shares its versions with the reading that it replaced, which ended sooner.
            sharing = by_stretch.get(stretch_and_step(version.name)[0], ())
            related = sorted(sharing, key=lambda our: our.current.name != version.name)
            yield from (our for our in related if not _two_readings_of_format_1(their, our))

    def by_content(their: SourceState) -> Iterable[SourceState]:
        for version in reversed(their.versions):
            yield from (our for our in by_digest.get(version.sha256, ()) if _read_alike(their, our))

    rest = settle(theirs, by_version)
    # Where two of theirs descend from one of ours, the earlier has nothing to add.
    rest = [their for their in rest if not any(their.current.name in our.names for our in by_version(their))]
    rest = settle(rest, by_content)
    # Nor has a copy that has grown there to what its original has been here.
    originals = {their: our for our, their in pairs.items()}
    rest = [
        their
        for their in rest
        if not any(their.current.sha256 in originals[r].digests for r in other.relatives(their) if r in originals)
    ]
    free = [(t, [o for o in by_place.get(t.place, ()) if o not in pairs and _read_alike(t, o)]) for t in rest]
    grown = _grown_apart({ours[0]: their for their, ours in free if ours and their.digests}, other, lake)
    paired = set(grown.values())
    return [SourcePair(t, o) for o, t in (pairs | grown).items()], [their for their in rest if their not in paired]


def _index(
    sources: Sequence[SourceState], keys: Callable[[SourceState], Iterable[Hashable]]
) -> dict[Hashable, list[SourceState]]:
    """The newest first, and those that were removed last."""
    index = defaultdict(list)
    for source in sorted(sources, key=lambda source: (source.removed, -source.source_id)):
        for key in keys(source):
            index[key].append(source)
    return index


def _two_readings_of_format_1(their: SourceState, our: SourceState) -> bool:
    """Format 1 named a version by its records, so two boards with equal results have one name, but not one time."""
    same_name = their.current.name == our.current.name
    return same_name and their.row["ingested_at"] != our.row["ingested_at"] and not _read_alike(their, our)


def _read_alike(their: SourceState, our: SourceState) -> bool:
    """As for `ingest`, a label that contradicts ours makes it another measurement, as does any new one on a copy."""
    theirs, ours = _labels(their), _labels(our)
    if any(name in ours and ours[name].isdisjoint(values) for name, values in theirs.items()):
        return False
    if _hints(their) != _hints(our):
        return False
    if their.place == our.place:
        return True
    for name in (name for name in _FROM_THE_PATH if name not in ours):
        here, there = ({run[name] for run in source.runs} - {None} for source in (our, their))
        if here and there and here.isdisjoint(there):
            return False
    return theirs.keys() <= ours.keys()


def _labels(source: SourceState) -> dict[str, set[Param]]:
    if source.runs:
        return user_labels(source.runs)
    return {name: {value} for name, value in json.loads(last_given(source.row)).items()}


def _hints(source: SourceState) -> dict[str, object]:
    hints = source.details.get("hints", {})
    return {name: value for name, value in hints.items() if name not in _ONLY_OPENING}


def _grown_apart(
    candidates: dict[SourceState, SourceState], other: LakeState, lake: LakeState
) -> dict[SourceState, SourceState]:
    """Two lakes may each have read one growing file, never at the same length. The longer then holds the shorter."""
    if not candidates:
        return {}
    ours = lake.values((our, our.source_id) for our in candidates).keys.filter(IS_VALUE)
    theirs = other.values((their, our.source_id) for our, their in candidates.items()).keys.filter(IS_VALUE)
    matching = Matching(ours, theirs).by(*EXACTLY)
    removed = find_removed(matching.new, [tombstone for our in candidates for tombstone in our.tombstones])
    only_ours = set(matching.old["source_id"].unique())
    only_theirs = set(without(matching.new, (row for rows in removed.values() for row in rows))["source_id"].unique())
    sharing = {*matching.pairs["source_id"].unique(), *(tombstone.source_id for tombstone in removed)}

    def is_one_file(our: SourceState, their: SourceState) -> bool:
        if (their.current.bytes or 0) < (our.current.bytes or 0):
            return our.source_id not in only_theirs
        return our.source_id not in only_ours and all(t in removed for t in our.tombstones if t.series)

    return {our: their for our, their in candidates.items() if our.source_id in sharing and is_one_file(our, their)}
