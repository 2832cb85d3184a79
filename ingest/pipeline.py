"""`ingest`: find files, decide what to do with each, read them, and commit many at a time."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from ingest import formats
from ingest.finding import Found, find, unreadable
from ingest.known import Known, Plan, gives_way, identity
from ingest.log import Log, digest, plain_name
from ingest.options import Options
from ingest.outcome import Fate, Outcome
from ingest.parsing import Parsed, open_log, parse
from ingest.reader import BadFile, Declined, Reader
from lake import manifest as manifests
from lake.change import change, read_table
from lake.store import store

COMMIT_WEIGHT = 1_000_000  # samples held in memory before a commit

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class _Candidate:
    found: Found
    log: Log
    reader: Reader
    stamp: tuple[str, int]
    plan: Plan


def ingest(
    folder: Path,
    paths: Iterable[str | os.PathLike[str]],
    options: Options = Options(),  # noqa: B008 - frozen
    progress: Progress = lambda done, total: None,
) -> list[Outcome]:
    """Read files and folders into the lake at `folder`. One bad file never stops the others."""
    options.check()
    if options.hints.format:
        formats.named(options.hints.format)
    files, others = find(paths)
    job = _Job(folder.absolute(), options, lambda done: progress(done, len(files)))
    by_folder: dict[str, list[Found]] = defaultdict(list)
    for found in files:
        by_folder[os.path.dirname(found.path)].append(found)
    for neighbours in by_folder.values():
        job.take_folder(neighbours)
    job.commit()
    return others + list(job.outcomes.values())


class _Job:
    def __init__(self, folder: Path, options: Options, progress: Callable[[int], None]) -> None:
        self.outcomes: dict[str, Outcome] = {}
        self._folder, self._options, self._progress = folder, options, progress
        manifest = manifests.read(folder)
        self._version = manifest.version if manifest else 0
        self._known = Known(read_table(folder, manifest, "sources") if manifest else None, options)
        self._pending: list[tuple[_Candidate, Parsed]] = []
        self._weight = 0

    def take_folder(self, files: list[Found]) -> None:
        """Files that could give way to another go last, when it is known whether that one could be read."""
        name = os.path.dirname(identity(files[0].path, self._options))
        present: dict[str, dict[str, str]] = defaultdict(dict)  # by format, the paths whose results the lake has
        for path, format in self._known.by_folder.get(name, {}).items():
            present[format][path] = format
        waiting: list[tuple[int, Found]] = []
        for found in files:
            if candidate := self._examine(found):
                if rivals := candidate.reader.gives_way_to(plain_name(found.path)):
                    waiting.append((len(rivals), found))
                else:
                    self._take(candidate, present)
        for _, found in sorted(waiting, key=lambda item: item[0]):
            if candidate := self._examine(found):
                self._take(candidate, present)

    def _examine(self, found: Found) -> _Candidate | None:
        """Settle the file's outcome, unless it has to be read."""
        try:
            # A file that is new is hashed only once it is recognised: it may be a model of many GB.
            stamp = digest(found.path) if self._known.holds(found.path) else None
            plan = self._known.plan(found.path, *stamp) if stamp else Plan()
            if plan.fate:
                self._settle(Outcome(found.path, plan.fate, plan.reason))
                return None
            log = open_log(found, self._options, plan.replaces)
            reader = formats.recognise(log)
            return _Candidate(found, log, reader, stamp or digest(found.path), plan)
        except (OSError, Declined, BadFile) as error:
            self._settle(_refusal(found, error))
            return None

    def _take(self, candidate: _Candidate, present: dict[str, dict[str, str]]) -> None:
        found, reader, earlier = candidate.found, candidate.reader, candidate.plan.replaces
        path = identity(found.path, self._options)
        rivals = [other for rival in reader.gives_way_to(plain_name(path)) for other in present[rival.format].items()]
        if not earlier and (winner := next((o for o, f in rivals if gives_way(path, reader.name, o, f)), None)):
            reason = f"it gives way to {os.path.basename(winner)}, which holds the same results"
            self._settle(Outcome(found.path, Fate.DUPLICATE, reason))
            return
        try:
            parsed = parse(found, candidate.log, reader, candidate.stamp, self._options, earlier)
        except (OSError, Declined, BadFile) as error:
            self._settle(_refusal(found, error))
            return
        present[reader.name][path] = reader.name
        if not earlier and self._is_copy(found, parsed):
            return
        self._settle(replace(parsed.outcome, messages=[*parsed.outcome.messages, *self._overlaps(path, reader)]))
        self._known.originals[parsed.fingerprint] = path
        self._pending.append((candidate, parsed))
        self._weight += parsed.entry.rows.weight
        if self._weight > COMMIT_WEIGHT or parsed.entry.rows.on_disk:
            self.commit()

    def _is_copy(self, found: Found, parsed: Parsed) -> bool:
        if original := self._known.originals.get(parsed.fingerprint):
            self._settle(Outcome(found.path, Fate.DUPLICATE, f"it is a copy of {original}"))
        return bool(original)

    def _overlaps(self, path: str, reader: Reader) -> list[str]:
        """Name the files already in the lake that would have given way to this one."""
        return [
            f"it repeats the results of {os.path.basename(other)}, which is in the lake already, so they now count "
            "twice. Take that one out with `benchlake lake remove`"
            for other, format in self._known.yielding(os.path.dirname(path))
            if gives_way(other, format, path, reader.name)
        ]

    def commit(self) -> None:
        pending, self._pending, self._weight = self._pending, [], 0
        if not pending or self._options.dry_run:
            return
        with change(self._folder) as lake:
            if lake.manifest.version != self._version:
                pending = self._still_wanted(pending, Known(lake.read("sources"), self._options))
            store(lake, [parsed.entry for _, parsed in pending])
        # After another writer's commit this count stays behind for good, so every later commit looks again.
        self._version += bool(pending)

    def _still_wanted(self, pending: list[tuple[_Candidate, Parsed]], now: Known) -> list[tuple[_Candidate, Parsed]]:
        """Decide again, because another process has written since these files were examined."""
        wanted = []
        for candidate, parsed in pending:
            path = candidate.found.path
            plan = now.plan(path, *candidate.stamp)
            if plan.fate:
                self._settle(Outcome(path, plan.fate, plan.reason))
            elif not plan.replaces and (original := now.originals.get(parsed.fingerprint)):
                self._settle(Outcome(path, Fate.DUPLICATE, f"it is a copy of {original}"))
            else:
                entry = replace(parsed.entry, replaces=plan.replaces.source_id if plan.replaces else None)
                wanted.append((candidate, replace(parsed, entry=entry)))
        return wanted

    def _settle(self, outcome: Outcome) -> None:
        self.outcomes[outcome.path] = outcome
        self._progress(len(self.outcomes))


def _refusal(found: Found, error: Exception) -> Outcome:
    if isinstance(error, OSError):
        return unreadable(found.path, error)
    return Outcome(
        found.path, Fate.NOT_RECOGNISED if isinstance(error, Declined) else Fate.FAILED, str(error), found.named
    )
