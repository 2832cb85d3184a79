"""Carrying out what the rules decide: from a file to what is to be written for it."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass, replace
from typing import Any

from msgspec import structs

from benchlake.ingest.options import Labels, Options
from benchlake.ingest.outcome import Fate, Outcome
from benchlake.ingest.refusals import BadFile, Declined
from benchlake.ingest.sources import growth, rereading
from benchlake.ingest.sources.candidate import Candidate, Origin
from benchlake.ingest.sources.comparing import FileStanding
from benchlake.ingest.sources.content import begins_with, is_within_a_line
from benchlake.ingest.sources.duplicates.screening import same_results
from benchlake.ingest.sources.experiments import DefaultExperiments
from benchlake.ingest.sources.index import SourceDetails, SourceIndex, StoredSource
from benchlake.ingest.sources.labelling import RunPlanner, filled, less_its_place, new_labels
from benchlake.ingest.sources.parsing import FileReading, Recipe
from benchlake.ingest.sources.rules import Match
from benchlake.lake.given import Given, flattened, labels_of, nested
from benchlake.lake.journal import ChangeKind
from benchlake.lake.labels import to_json
from benchlake.lake.records import Source
from benchlake.lake.rows import Rows
from benchlake.lake.secrets import masked
from benchlake.lake.store import Entry, PlannedRuns
from benchlake.lake.values import EXACTLY, Matching
from benchlake.notices import NamedCommand, Option, Phrase

_PARTLY_REMOVED = Phrase(
    "some of its runs were removed, and cannot be told from the others when it is read in this way. "
    "Pass {} to read all of it again",
    Option("replace", True),
)


@dataclass(frozen=True, slots=True)
class Write:
    """With no `entry`, only what the lake remembers of the source has changed. `logged` is for what can be undone."""

    outcome: Outcome
    entry: Entry | None = None
    reading: FileReading | None = None
    logged: ChangeKind | None = None


class Writer:
    """`call` is a digest of the call, by which a repeat of it is known. `watcher` is for `Entry.writer`."""

    def __init__(
        self, index: SourceIndex, options: Options, experiments: DefaultExperiments, call: str, watcher: str
    ) -> None:
        self._index, self._options, self._experiments = index, options, experiments
        self._call, self._watcher = call, watcher

    def read(self, candidate: Candidate, standing: FileStanding) -> Write:
        source, recipe, experiment = standing.source, candidate.recipe, None
        if source and standing.situation.match is Match.CHANGED and standing.origin:
            return self.append(candidate, replace(standing, source=standing.origin.source))
        if source and standing.situation.match is not Match.CHANGED:
            again = Recipe.again(candidate.file, self._options, source.details)
            is_copy = standing.situation.is_copy
            recipe, experiment = (replace(recipe, hints=again.hints), None) if is_copy else (again, source.experiment)
        elif source:  # the file's new results go on from its old ones
            old = Recipe.stored(source.details)
            device = old.folder_device and recipe.folder_device
            recipe = replace(recipe, folder_device=device, path_labels=old.path_labels)
        reading = self._checked(candidate.read(recipe))
        experiment = recipe.labels.experiment or experiment
        experiment = experiment or self._experiments.of(candidate.file, reading, self._index)
        entry = Entry(self._source(candidate, reading, experiment), reading.rows, given=recipe.given)
        outcome = reading.outcome(candidate.file)
        is_changed = source and standing.situation.match is Match.CHANGED
        if source and is_changed and rereading.is_correction(self._index.values(source), reading):
            outcome = replace(outcome, messages=[*outcome.messages, _kept_twice(source)])
        return Write(outcome, entry, reading)

    def append(self, candidate: Candidate, standing: FileStanding) -> Write:
        """What a copy has gained on its own becomes a source of its own, so that each file can be replaced alone."""
        index, source, origin = self._index, standing.source, standing.origin
        assert source
        cut = bool(
            origin and not source.details.held_back and is_within_a_line(candidate.file.path, origin.content.size)
        )
        is_fork = bool(origin and (not origin.is_current or (standing.situation.is_copy and not cut)))
        recipe = Recipe.again(candidate.file, self._options, source.details)
        reading = self._checked(candidate.read(recipe, None if is_fork else source))
        gained = standing.rewritten
        if gained is None:
            assert origin
            gained = self._since(candidate, origin, reading, candidate.file.name if is_fork else source.path, cut)
        family = index.by_family[source.family]
        if len(family) > 1 or max(c.size for c in index.contents(source)) > (origin or source).content.size:
            family = [member for member in family if not member.removed or member is source or member.details.base]
            files = {run["run_id"]: member.source_id for member in family for run in index.runs(member)}
            tombstones = [stone for member in family for stone in index.tombstones(member)]
            gained = gained.less(index.values(*family), files, tombstones)
        experiment, stored = source.experiment, index.runs(source)
        if is_fork and _lies_apart(candidate, source):
            experiment = self._experiments.of(candidate.file, reading, index)
            stored = stored if experiment == source.experiment else list(map(less_its_place, stored))
            experiment = recipe.labels.experiment or experiment
        planner = RunPlanner(reading, stored, experiment)
        runs = growth.plan(gained, reading, planner, None if is_fork else index.values(source))
        if is_fork:
            assert origin
            if not runs.runs:
                return Write(duplicate(candidate, f"its results are all in {source.location.path}"))
            forked = self._source(
                candidate, reading, experiment, family=source.family, base=origin.content, in_steps=True
            )
            outcome = reading.outcome(candidate.file)
            said = f"it begins with what was read from {source.location.path}, so only the rest is stored"
            outcome = replace(outcome, runs=len(runs.runs), messages=[*outcome.messages, said])
            return Write(outcome, Entry(forked, runs), reading)
        if source.removed and not runs.runs:
            return Write(left_out(candidate, source))
        old, outcome = source.details, reading.outcome(candidate.file)
        details: dict[str, Any] = {"base": old.base, "overruled": old.overruled, "in_steps": True}
        details |= {"snapshots": old.snapshots, "lost": old.lost}
        if standing.rewritten and not runs.runs:  # no value has the call's labels
            details |= {"labels": old.labels, "call": old.call or self._call, "fingerprint": ""}
            outcome = duplicate(candidate, "it has been saved again, with the results that the lake has")
        grown = self._next_version(candidate, reading, source, source.experiment, **details)
        entry = Entry(grown, runs, extends=source.source_id, writer=self._watcher)
        return Write(outcome, entry, reading)

    def update(self, candidate: Candidate, standing: FileStanding, found_new: bool) -> Write:
        source, origin, file = standing.source, standing.origin, candidate.file
        assert source and origin
        is_grown = standing.situation.match is Match.GROWN
        before = Recipe.stored(source.details)
        labels = (
            {} if found_new or is_grown else new_labels(flattened(self._options.labels.given()), source, self._index)
        )
        recipe = before if found_new and not is_grown else before.with_hints(file, self._options)
        recipe = recipe.with_labels(file, self._options.labels) if labels else recipe
        if standing.situation.new_companions or self._reads_otherwise(candidate, origin, before, recipe):
            kept_out = self._removed_marks(source)
            if not (is_grown and kept_out):
                recipe = Recipe.again(file, self._options, source.details) if is_grown else recipe
                return self._read_again(candidate, standing, recipe, labels, kept_out)
        if is_grown:
            return self.append(candidate, standing)
        stored = self._index.runs(source)
        runs = [filled(run, labels) for run in stored]
        source.details.hints = recipe.hints.given()
        if list(map(labels_of, runs)) == list(map(labels_of, stored)):
            source.details.labels = recipe.labels.given()
            return Write(unchanged(candidate, source))
        details = structs.replace(
            source.details, labels=recipe.labels.given(), call=self._call, family=source.family, fingerprint=""
        )
        outcome = Outcome(file.name, Fate.READ, named=file.named, format=source.format, runs=len(runs))
        record = source.record(details, recipe.labels.experiment if "experiment" in labels else None)
        entry = Entry(record, PlannedRuns(runs), extends=source.source_id)
        return Write(replace(outcome, companions=tuple(details.companions)), entry, logged="relabel")

    def replace(self, candidate: Candidate, standing: FileStanding, found_new: bool) -> Write:
        source, options = standing.source, self._options
        assert source
        if found_new and standing.situation.match is Match.SAME:
            options = replace(options, labels=Labels())
        recipe = Recipe.again(candidate.file, options, source.details)
        return self._read_again(candidate, standing, recipe, flattened(options.labels.given()), set())

    def _read_again(
        self, candidate: Candidate, standing: FileStanding, recipe: Recipe, over: Given, kept_out: set[str]
    ) -> Write:
        """`over` has the labels that all its values are now given."""
        index, source, file = self._index, standing.source, candidate.file
        assert source
        # A file that was renamed to mend its labels, and is now replaced, is to be read under its new name.
        reading = self._checked(candidate.read(recipe, None if self._options.replace else source))
        stored, tombstones = index.runs(source), index.tombstones(source)
        if not kept_out <= {run["mark"] for run in reading.rows.runs} - {run["mark"] for run in stored}:
            raise BadFile(_PARTLY_REMOVED)
        givens = {
            to_json(json.loads(given) | dict(over))
            for given in (*(r["given"] for r in stored), *(t.given for t in tombstones))
        }
        gaps = source.gaps
        lost = [run for run in source.details.lost if run.mark in gaps]
        is_uniform = givens <= {to_json(recipe.given)} and not lost
        is_same = standing.situation.match is Match.SAME and reading.fingerprint == source.details.fingerprint
        is_whole = not (source.removed or source.details.in_steps or tombstones or source.absent != "{}")
        if is_same and is_whole and all(over.items() <= json.loads(run["given"]).items() for run in stored):
            source.details.hints, source.details.companions = recipe.hints.given(), reading.log.companions
            return Write(reading.outcome(file))
        experiment = str(over.get("experiment", source.experiment))
        base = source.details.base if source.details.base and begins_with(file.path, source.details.base) else None
        rows: Rows | PlannedRuns = reading.rows
        copies = [member for member in index.by_family[source.family] if member is not source and not member.removed]
        if base or copies or not is_uniform:
            keys = reading.values.keys
            if base:
                keys = self._since(candidate, Origin(source, base), reading, file.name, False).new
            keys = Matching(index.values(*copies).keys, keys).by(*EXACTLY).new
            planner = RunPlanner(reading, stored, experiment, lost)
            rows = rereading.plan(reading, keys, index.values(source), tombstones, lost, planner, over)
        else:
            experiment = recipe.labels.experiment or experiment
        rereads = standing.situation.match is not Match.CHANGED or rereading.is_correction(
            index.values(source), reading
        )
        details = {"base": base, "overruled": source.details.overruled + bool(over), "in_steps": not is_uniform}
        if self._options.replace:
            record = self._source(candidate, reading, experiment, family=source.family, **details)
        else:
            record = self._next_version(candidate, reading, source, experiment, **details)
        entry = Entry(record, rows, source.source_id, given=recipe.given, rereads=rereads, kept_out=kept_out)
        return Write(reading.outcome(file), entry, reading, "replace")

    def _since(self, candidate: Candidate, origin: Origin, reading: FileReading, name: str, cut: bool) -> growth.Growth:
        source = origin.source
        recipe = replace(reading.recipe, growing=source.details.held_back and origin.is_current)
        try:
            before = candidate.read_beginning(origin, recipe, name=name, like=reading)
        except (Declined, BadFile):  # too little of it for today's reader
            return growth.beyond(self._index.values(source), self._index.tombstones(source), reading.values)
        return growth.since_beginning(before.values, reading.values, cut)

    def _reads_otherwise(self, candidate: Candidate, origin: Origin, before: Recipe, now: Recipe) -> bool:
        """Labels only fill gaps, unless a reader asks for them, as for the interval of a log without times."""
        name = origin.source.path
        new = None
        try:
            new = candidate.read_beginning(origin, now, name=name)
            return new.fingerprint != candidate.read_beginning(origin, before, name=name, fill=now.labels).fingerprint
        except (Declined, BadFile):
            return new is not None or now.hints != before.hints

    def _removed_marks(self, source: StoredSource) -> set[str]:
        marks = {mark for mark, stays_out in json.loads(source.absent).items() if stays_out}
        return marks | {tombstone.mark for tombstone in self._index.tombstones(source)}

    def _checked(self, reading: FileReading) -> FileReading:
        if self._options.strict and reading.log.skipped:
            said = "{}. Mend it, or leave out {} to skip bad lines"
            raise BadFile(Phrase(said, reading.log.problems[0], Option("strict", True)))
        return reading

    def _next_version(
        self, candidate: Candidate, reading: FileReading, source: StoredSource, experiment: str, **details: Any
    ) -> Source:
        """A source keeps the path that it was first read at, and remembers where its file is now."""
        location = candidate.file.location
        has_moved = location != (source.machine, source.path)
        record = self._source(
            candidate, reading, experiment, family=source.family, location=location if has_moved else None, **details
        )
        return replace(record, path=source.path, kind=source.kind, machine=source.machine)

    def _source(self, candidate: Candidate, reading: FileReading, experiment: str, **more: Any) -> Source:
        file, log, recipe = candidate.file, reading.log, reading.recipe
        details = SourceDetails(
            fingerprint=reading.fingerprint,
            values=reading.count,
            lettering=candidate.lettering,
            opening=candidate.opening,
            direct=recipe.direct,
            named=recipe.named,
            folder_device=recipe.folder_device,
            path_labels=nested(reading.path_labels),
            held_back=log.held_back,
            unended=not (log.held_back or candidate.ends_a_line),
            labels=recipe.labels.given(),
            hints=recipe.hints.given(),
            companions=log.companions,
            problems=list(map(masked, log.problems)),
            call=self._call,
        )
        unpacked = candidate.content if candidate.content != candidate.packed else (None, None)
        kind, machine = ("upload", None) if file.top else ("file", file.location.machine)
        return Source(
            file.name,
            reading.reader.name,
            experiment,
            kind,
            machine,
            *candidate.packed,
            log.skipped,
            structs.replace(details, **more).as_mapping(),
            *unpacked,
        )


def _lies_apart(candidate: Candidate, original: StoredSource) -> bool:
    """Whether this is a second file, while the original is still in its place."""
    path = original.location.path
    return path != candidate.file.location.path and not candidate.file.top and os.path.exists(path)


def _kept_twice(earlier: StoredSource) -> str:
    return Phrase(
        "it repeats much of its earlier version, which stays in the lake, so those values are now there twice. "
        "If it corrects that one, take that out with {}",
        NamedCommand("lake remove", f"--source {earlier.source_id}"),
    )


def unchanged(candidate: Candidate, source: StoredSource) -> Outcome:
    file = candidate.file
    return Outcome(file.name, Fate.UNCHANGED, named=file.named, companions=tuple(source.details.companions))


def duplicate(candidate: Candidate, reason: str) -> Outcome:
    return Outcome(candidate.file.name, Fate.DUPLICATE, reason, candidate.file.named)


def in_part(candidate: Candidate, source: StoredSource) -> Outcome:
    """As in an export of some runs. A file that grew may have been given labels that only the whole lake knows."""
    if source.details.in_steps and not source.details.lost:
        return duplicate(candidate, "the lake has only some of its results. Merge a lake that has the others")
    reason = "the lake has only some of its results. Pass {}, and no labels, to read the others too"
    return duplicate(candidate, Phrase(reason, Option("replace", True)))


def left_out(candidate: Candidate, source: StoredSource) -> Outcome:
    if source.details.same_as:
        return duplicate(candidate, same_results(source.details.same_as))
    reason = "its results were removed from the lake, or replaced. Pass {} to read them again"
    return duplicate(candidate, Phrase(reason, Option("replace", True)))
