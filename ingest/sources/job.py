"""One `ingest`: set each file against the lake, let the rules decide, and commit many files at a time."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC
from itertools import chain
from pathlib import Path

from benchlake.ingest import formats
from benchlake.ingest.options import Labels, Options
from benchlake.ingest.outcome import CODE, Fate, Outcome
from benchlake.ingest.refusals import BadFile, Declined
from benchlake.ingest.sources.actions import Write, Writer, duplicate, in_part, left_out, unchanged
from benchlake.ingest.sources.ahead import Ahead, read_ahead
from benchlake.ingest.sources.call import IngestCall, Progress
from benchlake.ingest.sources.candidate import Candidate, before_gzip
from benchlake.ingest.sources.committing import COMMIT_WEIGHT, Committer, Pending
from benchlake.ingest.sources.comparing import Comparer, FileStanding
from benchlake.ingest.sources.finding import InputFile, unreadable
from benchlake.ingest.sources.following import Follower
from benchlake.ingest.sources.index import SourceIndex, stem
from benchlake.ingest.sources.parsing import FileReading
from benchlake.ingest.sources.rules import Action, Match, decide
from benchlake.ingest.sources.snapshots import later_snapshots
from benchlake.lake import manifest as manifests
from benchlake.lake.labels import storable
from benchlake.lake.secrets import masked_value
from benchlake.lake.views import mend_catalog
from benchlake.notices import Option, Phrase

MAX_ATTEMPTS = 5

_REPLACE, _KEEP = Option("replace", True), Option("keep", True)
_QUESTIONS = {
    Match.CHANGED: Phrase(
        "it has changed since it was read, and the lake may hold the only copy of the old results. "
        "Pass {} to drop those, or {} to keep both",
        _REPLACE,
        _KEEP,
    ),
    Match.SAME: Phrase(
        "it is in the lake already, under other labels. Pass {} to give it these, or {} to store it under both",
        _REPLACE,
        _KEEP,
    ),
}


def ingest_files(
    folder: Path,
    files: Sequence[InputFile],
    options: Options,
    progress: Progress = lambda done, total: None,
    follower: Follower | None = None,
) -> list[Outcome]:
    """Read files into the lake at `folder`. One bad file never stops the others. A watcher gives its `follower`."""
    options = _masked(options)
    files = [replace(file, options=_masked(file.options)) if file.options else file for file in files]
    call, due, attempts = IngestCall(files, options, progress, follower), list(files), Counter[str]()
    is_first = True
    while due:
        one_pass = _Pass(folder.absolute(), call)
        one_pass.run(due, is_first)
        is_first = False
        attempts.update(file.name for file in one_pass.committer.overtaken)
        for file in one_pass.committer.overtaken:
            call.settle(Outcome(file.name, Fate.FAILED, "another process keeps reading it. Try again", file.named))
        due = one_pass.postponed + [file for file in one_pass.committer.overtaken if attempts[file.name] < MAX_ATTEMPTS]
    if not options.dry_run and (manifest := manifests.read(folder)):
        mend_catalog(folder.absolute(), manifest)
    return [call.outcomes[file.name] for file in files]


def _masked(options: Options) -> Options:
    """As the lake will have them, or a label that is a secret would be a new one at every call."""
    return replace(options, labels=Labels().over(masked_value(options.labels.given())))


class _Pass:
    """Decides on files by one state of the lake. A second file of one source waits for the next pass."""

    def __init__(self, folder: Path, call: IngestCall) -> None:
        self._call, self._options = call, call.options
        self._index = SourceIndex(folder, manifests.read(folder) or manifests.empty())
        self._common_comparer = Comparer(self._index, call.options, call.paths)
        self.committer = Committer(folder, self._index, call.note, call.options.dry_run, call.screen)
        self.postponed: list[InputFile] = []
        self._at_known_paths: list[Candidate] = []
        self._known: list[tuple[Candidate, FileStanding]] = []
        self._failed: list[InputFile] = []
        self._families: set[str] = set()
        self._originals: dict[tuple[str, str], str] = {}  # the files read so far, by content and fingerprint

    def run(self, files: Sequence[InputFile], is_first: bool) -> None:
        """Known files go last, because what happens to them depends on whether there are new ones."""
        by_folder = defaultdict(list)
        for file in files:
            by_folder[file.name.rpartition(os.sep)[0]].append(file)
        in_turn = list(chain(*by_folder.values()))
        code = {file.path for file in in_turn if not formats.may_be_log(file.path)}
        unknown = [file for file in in_turn if is_first and file.path not in code and not self._is_known(file)]
        early = [] if self._call.follower else unknown  # a watcher keeps its readers, to go on where they stopped
        with read_ahead(early, self._options) as readings:
            self.postponed += later_snapshots(unknown)
            later, is_early = {file.path for file in self.postponed}, {file.path for file in early}
            for file in in_turn:
                ahead = next(readings) if file.path in is_early else None
                if file.path in code and not (file.named or self._is_known(file)):
                    self._call.settle(Outcome(file.name, Fate.NOT_RECOGNISED, CODE))
                elif file.path not in later:
                    self._run_file(file, ahead)
        while self._at_known_paths:
            candidate = self._at_known_paths.pop(0)
            with self._refusing(candidate):
                self._handle(candidate, self._comparer(candidate).at_known_path(candidate))
        if self._known and not self._options.replace:
            self.committer.commit()  # only that shows which files are new, and which are duplicates
        self._run_known()
        self.committer.commit()

    def _comparer(self, candidate: Candidate) -> Comparer:
        own = candidate.file.options
        return Comparer(self._index, own, self._call.paths) if own else self._common_comparer

    def _run_known(self) -> None:
        """The call's labels are meant for whatever has been written since the known files were read."""
        call, sources = self._call, [standing.source for _, standing in self._known if standing.source]
        read_at = max((source.ingested_at.replace(tzinfo=UTC).timestamp() for source in sources), default=0)
        # The same call again finds nothing new, but its labels are still meant for what it found the first time.
        call.expects_new |= any(source.details.call == call.digest and not source.details.same_as for source in sources)
        call.expects_new |= bool(sources) and any(_written_at(file) > read_at for file in self._failed)
        if self.postponed and not call.found_new:  # those may yet be new
            self.postponed += [candidate.file for candidate, _ in self._known]
            return
        copies = [(candidate, standing) for candidate, standing in self._known if standing.situation.is_copy]
        has_recent = False
        for candidate, standing in copies:
            situation = replace(standing.situation, is_recent=_written_at(candidate.file) > read_at)
            with self._refusing(candidate):
                self._act(candidate, replace(standing, situation=situation))
            has_recent |= situation.may_be_new
        outcomes = filter(None, (call.outcomes.get(candidate.file.name) for candidate, _ in copies))
        call.expects_new |= has_recent or any(outcome.fate is Fate.READ for outcome in outcomes)
        for candidate, standing in self._known:
            if not standing.situation.is_copy:
                with self._refusing(candidate):
                    self._act(candidate, standing)

    def _is_known(self, file: InputFile) -> bool:
        return storable(file.name) in self._index.by_path and bool(self._index.at(file.location))

    def _may_be_known(self, file: InputFile) -> bool:
        """A known file may need its reading options, or its name from before it was rotated or gzipped."""
        index = self._index
        return bool(index.by_id and (stem(os.path.basename(file.name)) in index.by_stem or before_gzip(file, index)))

    def _run_file(self, file: InputFile, ahead: Ahead) -> None:
        if isinstance(ahead, str) and not self._may_be_known(file):
            self._call.settle(Outcome(file.name, Fate.NOT_RECOGNISED, ahead, file.named))
            return
        candidate = Candidate(file, file.options or self._options, self._index)
        with self._refusing(candidate):
            self._recognise(candidate, ahead)
            if standing := self._comparer(candidate).by_bytes(candidate):
                self._handle(candidate, standing)
            else:
                self._at_known_paths.append(candidate)
                candidate.release()

    def _recognise(self, candidate: Candidate, ahead: Ahead) -> None:
        """A new file is hashed only once it is recognised, since it may be a model of many GB."""
        if candidate.here:
            candidate.identify()
            return
        try:
            if isinstance(ahead, str):
                raise Declined(ahead)
            if ahead:
                candidate.adopt(ahead)
            candidate.reader  # noqa: B018 - it raises if no reader takes the file
        except Declined:
            if self._may_be_known(candidate.file):
                candidate.identify()
                if candidate.origins:
                    return
            raise
        candidate.identify()

    def _handle(self, candidate: Candidate, standing: FileStanding) -> None:
        if standing.moved and standing.source:
            self._index.relocate(standing.source, candidate.file.location)
        if standing.situation.match is Match.SAME:
            candidate.release()
            self._known.append((candidate, standing))
        else:
            self._act(candidate, standing)

    def _act(self, candidate: Candidate, standing: FileStanding) -> None:
        call, source, own = self._call, standing.source, candidate.file.options
        # What was said of this very file is meant for it, whatever else the call finds.
        options, found_new = own or self._options, call.found_new and not own
        writer = Writer(self._index, options, call.experiments, call.digest, call.watcher)
        action = decide(standing.situation, options, found_new)
        if source and source.family in self._families and action not in (Action.SKIP, Action.ASK):
            self.postponed.append(candidate.file)
            return
        remembered = source and source.details.as_mapping() if action is not Action.SKIP else None
        match action:
            case Action.READ:
                write = writer.read(candidate, standing)
            case Action.APPEND:
                write = writer.append(candidate, standing)
            case Action.UPDATE:
                write = writer.update(candidate, standing, found_new)
            case Action.REPLACE:
                write = writer.replace(candidate, standing, found_new)
            case Action.ASK:
                file = candidate.file
                write = Write(Outcome(file.name, Fate.FAILED, _QUESTIONS[standing.situation.match], file.named))
            case Action.SKIP:
                write = Write(_skipped(candidate, standing))
        has_learnt = source and remembered not in (None, source.details.as_mapping())
        if source and (write.entry or has_learnt) and not self._options.dry_run:
            self._families.add(source.family)
        if write.entry:
            self._commit_later(candidate, standing, write)
            return
        self._call.settle(write.outcome)
        is_taught = source and candidate.has_taught and source.family not in self._families
        if source and (standing.moved or is_taught or has_learnt):
            self.committer.add(Pending(candidate.file, candidate.content, source), 0)

    def _commit_later(self, candidate: Candidate, standing: FileStanding, write: Write) -> None:
        entry, outcome, reading = write.entry, write.outcome, write.reading
        assert entry
        has_other_content = not (entry.extends or entry.replaces) or standing.situation.match is Match.CHANGED
        if reading and has_other_content and (original := self._original(candidate, reading)):
            self._call.settle(duplicate(candidate, f"it is a copy of {original}"))
            if entry.replaces:
                self.committer.add(Pending(candidate.file, candidate.content, standing.source, None, "replace"), 0)
            return
        if reading:
            self._originals[candidate.content.sha256, reading.fingerprint] = candidate.file.name
        if standing.situation.match is not Match.SAME and entry.rows.runs:
            self._call.new_files.add(candidate.file.name)
        self._call.settle(outcome)
        if reading and self._call.follower:
            self._call.follower.note(candidate.file, candidate.content, reading)
        weight = 0 if reading is None else COMMIT_WEIGHT + 1 if reading.rows.on_disk else reading.rows.weight
        compared = outcome if reading and not reading.rows.on_disk else None
        file = candidate.file
        is_kept = (file.options or self._options).keep and bool(file.named or standing.source)
        pending = Pending(file, candidate.content, standing.source, entry, write.logged, compared, is_kept)
        self.committer.add(pending, weight)

    def _original(self, candidate: Candidate, reading: FileReading) -> str | None:
        """A file that has given the very same records."""
        fingerprint = reading.fingerprint
        for origin in candidate.origins:
            source = origin.source
            if source.content == candidate.content and source.details.fingerprint == fingerprint and not source.removed:
                return source.location.path
        return self._originals.get((candidate.content.sha256, fingerprint))

    @contextmanager
    def _refusing(self, candidate: Candidate) -> Iterator[None]:
        try:
            yield
        except (OSError, Declined, BadFile) as error:
            file, fate = candidate.file, Fate.NOT_RECOGNISED if isinstance(error, Declined) else Fate.FAILED
            self._failed += [file] if fate is Fate.FAILED else []
            reason = unreadable(file.path, error) if isinstance(error, OSError) else error.text
            self._call.settle(Outcome(file.name, fate, reason, file.named, companions=tuple(candidate.companions)))


def _skipped(candidate: Candidate, standing: FileStanding) -> Outcome:
    source = standing.source
    assert source
    if source.removed:
        return left_out(candidate, source)
    if source.gaps and not standing.situation.is_copy:
        return in_part(candidate, source)
    if standing.moved:
        return duplicate(candidate, f"it has been read already, as {source.path}")
    if standing.situation.may_be_new and standing.situation.original_in_call:
        said = "it is a copy of {}. If it was measured anew, pass {} to store it under these labels too"
        return duplicate(candidate, Phrase(said, source.location.path, _KEEP))
    if standing.situation.is_copy and source.location != candidate.file.location:
        return duplicate(candidate, f"it is a copy of {source.location.path}")
    return unchanged(candidate, source)


def _written_at(file: InputFile) -> float:
    try:
        return os.path.getmtime(file.path)
    except OSError:
        return 0
