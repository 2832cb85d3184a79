"""Which of an experiment's runs a sweep goes on with, and the parameters that keep it apart from the others.

A sweep is resumed whole or not at all. If only its changed cells were measured anew, they would not have been
interleaved with the rest, and `compare` would pair the unchanged ones with the old.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

from benchlake.bench.capture_keys import COMMIT, FIRST_VERSION, InputsVersion
from benchlake.bench.captures import Capture
from benchlake.bench.inputs import SHORT_COMMIT, CellInputs, Conditions
from benchlake.lake.records import Param


@dataclass(frozen=True)
class PlannedWork:
    """What a sweep is about to measure. `inputs` goes by `CaptureKey.cell`.

    `own_commits` are the values of the cells' own parameter `commit`, with None if they have none.
    """

    host: str
    conditions: Conditions
    inputs: Mapping[str, CellInputs]
    own_commits: Collection[Param | None]

    @cached_property
    def files(self) -> dict[str, str | None]:
        return {path: digest for inputs in self.inputs.values() for path, digest in inputs.files}

    @cached_property
    def other_paths(self) -> dict[str, str | None]:
        return {path: digest for inputs in self.inputs.values() for path, digest in (inputs.other_paths or {}).items()}

    def changed_since(self, capture: Capture) -> str | None:
        """Other cells count too, so that no curve is half of one build and half of another."""
        inputs = self.inputs.get(capture.key.cell)
        if inputs and capture.lost_runs:
            return "its set of runs (some were removed)"
        if not capture.done:  # a failure is tried again once it is mended, but stays on record for its commit
            return capture.conditions.changed_commit(self.conditions)
        return (
            capture.conditions.changed(self.conditions)
            or (capture.details.pins.changed(inputs) if inputs else None)
            or capture.details.pins.changed_path(self.files, self.other_paths)
        )


def choose_version(work: PlannedWork, captures: Iterable[Capture]) -> tuple[InputsVersion, str | None]:
    """The version to measure into and, unless it is the experiment's latest, what has changed since that."""
    versions: dict[InputsVersion, list[Capture]] = defaultdict(list)
    for capture in sorted(captures, key=lambda capture: capture.source_id):
        # Where users label the commit themselves, that already keeps their runs apart.
        if capture.key.host == work.host and capture.key.params.get(COMMIT) in work.own_commits:
            versions[capture.key.version].append(capture)
    changes = {version: next(filter(None, map(work.changed_since, own)), None) for version, own in versions.items()}
    latest_first = list(reversed(versions))

    def done(version: InputsVersion) -> int:
        return sum(len(capture.done) for capture in versions[version] if capture.key.cell in work.inputs)

    same = [version for version in latest_first if not changes[version]]
    chosen = max(same, key=done) if same else _unused_version(work, versions)
    return chosen, changes[latest_first[0]] if versions else None


def _unused_version(work: PlannedWork, versions: Mapping[InputsVersion, Sequence[Capture]]) -> InputsVersion:
    commit, unlabelled = work.conditions.commit, versions.get(FIRST_VERSION, [])
    moved_on = None in work.own_commits and any(capture.conditions.commit != commit for capture in unlabelled)
    label = commit[:SHORT_COMMIT] if commit and moved_on else None
    return next(version for number in count(1) if (version := InputsVersion(label, number)) not in versions)
