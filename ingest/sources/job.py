"""One `ingest`: decide what to do with each file, read it, and commit many at a time."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from benchlake.ingest import formats
from benchlake.ingest.log import Log, digest
from benchlake.ingest.options import Options
from benchlake.ingest.outcome import Fate, Outcome
from benchlake.ingest.reader import BadFile, Declined
from benchlake.ingest.sources.finding import Found, unreadable
from benchlake.ingest.sources.known import NEW, Known, Plan
from benchlake.ingest.sources.parsing import Candidate, Parsed, in_place_of, open_log, parse
from benchlake.ingest.sources.rivals import Neighbours, Shelf
from benchlake.lake import manifest as manifests
from benchlake.lake.change import change, read_table
from benchlake.lake.labels import storable
from benchlake.lake.store import Entry, store
from benchlake.lake.views import mend_catalog

COMMIT_WEIGHT = 4_000_000  # samples held in memory before a commit

Progress = Callable[[int, int], None]


def take_in(
    folder: Path, files: Sequence[Found], options: Options, progress: Progress = lambda done, total: None
) -> list[Outcome]:
    """Read files into the lake at `folder`. One bad file never stops the others."""
    job = _Job(folder.absolute(), options, lambda done: progress(done, len(files)))
    job.take(files)
    # A file that was a copy of what a later one has replaced may be all that is left of those results.
    job.take(job.orphans())
    job.commit()
    if not options.dry_run and (manifest := manifests.read(folder)):
        mend_catalog(folder.absolute(), manifest)
    return [job.outcomes[found.name] for found in files]


class _Job:
    def __init__(self, folder: Path, options: Options, progress: Callable[[int], None]) -> None:
        self.outcomes: dict[str, Outcome] = {}
        self._folder, self._options, self._progress = folder, options, progress
        manifest = manifests.read(folder)
        self._version = manifest.version if manifest else 0
        self._known = Known(read_table(folder, manifest, "sources") if manifest else None, options)
        self._copies: list[tuple[Found, str]] = []
        self._replaced: set[str] = set()  # fingerprints
        self._pending: list[Parsed] = []
        self._weight = 0

    def take(self, files: Sequence[Found]) -> None:
        by_folder = defaultdict(list)
        for found in files:
            by_folder[found.name.rpartition(os.sep)[0]].append(found)
        for name, together in by_folder.items():
            self._take_folder(together, Neighbours(self._known.by_folder.get(storable(name), ())))

    def orphans(self) -> list[Found]:
        return [found for found, fingerprint in self._copies if fingerprint not in self._known.originals]

    def commit(self) -> None:
        pending, self._pending, self._weight = self._pending, [], 0
        if not pending or self._options.dry_run:
            return
        with change(self._folder) as lake:
            entries = [parsed.entry for parsed in pending]
            if lake.manifest.version != self._version:
                now = Known(lake.read("sources"), self._options)
                entries = [entry for parsed in pending if (entry := self._still_wanted(parsed, now))]
            store(lake, entries)
        # After another writer's commit this count stays behind for good, so every later commit looks again.
        self._version += bool(entries)

    def _take_folder(self, files: list[Found], neighbours: Neighbours) -> None:
        """A file that could give way to another goes after it, when it is known whether that one could be read."""
        waiting: dict[str, Candidate] = {}
        shelf: Shelf[str] = Shelf()

        def release(path: str) -> None:
            if candidate := waiting.pop(path, None):
                for rival in shelf.matching(candidate.reader.gives_way_to(candidate.log.name)):
                    release(rival)
                self._take(candidate, neighbours)

        for found in files:
            candidate = self._examine(found)
            if candidate and candidate.reader.gives_way_to(candidate.log.name):
                waiting[found.path] = candidate
                shelf.add(candidate.reader.name, candidate.log.name, found.path)
            elif candidate:
                self._take(candidate, neighbours)
        for path in list(waiting):
            release(path)

    def _examine(self, found: Found) -> Candidate | None:
        """Settle the file's outcome, unless it has to be read."""
        if not (formats.may_be_log(found.path) or found.named or self._known.holds(found)):
            self._settle(Outcome(found.name, Fate.NOT_RECOGNISED, "it is a picture, code or a model, by its name"))
            return None
        log = None
        try:
            # A file that is new is hashed only once it is recognised: it may be a model of many GB.
            stamp = digest(found.path) if self._known.holds(found) else None
            plan = self._known.plan(found, stamp) if stamp else NEW
            if plan.fate:
                self._leave(found, plan)
                return None
            log = open_log(found, self._options, plan.earlier)
            reader = formats.recognise(log)
            log.check_size()
            return Candidate(found, log, reader, stamp or log.stamp(), plan.earlier)
        except (OSError, Declined, BadFile) as error:
            self._refuse(found, error, log)
            return None

    def _take(self, candidate: Candidate, neighbours: Neighbours) -> None:
        found, format, earlier = candidate.found, candidate.reader.name, candidate.earlier
        rivals = candidate.reader.gives_way_to(candidate.log.name)
        if rivals and not earlier and (winner := neighbours.winner(found.name, rivals)):
            neighbours.add(format, found.name)
            self._duplicate(found, f"it gives way to {winner}, which holds the same results")
            return
        try:
            parsed, outcome = parse(candidate, self._options)
        except (OSError, Declined, BadFile) as error:
            self._refuse(found, error, candidate.log)
            return
        neighbours.add(format, found.name)
        originals = self._known.originals
        if earlier:
            originals.pop(earlier.details.fingerprint, None)
            self._replaced.add(earlier.details.fingerprint)
        elif parsed.fingerprint in originals:
            self._copies.append((found, parsed.fingerprint))
            self._duplicate(found, f"it is a copy of {originals[parsed.fingerprint]}")
            return
        elif repeated := neighbours.repeated_by(format, found.name):
            outcome = replace(outcome, messages=[*outcome.messages, *map(_counted_twice, repeated)])
        originals[parsed.fingerprint] = found.name
        self._settle(outcome)
        self._pending.append(parsed)
        self._weight += parsed.entry.rows.weight
        if self._weight > COMMIT_WEIGHT or parsed.entry.rows.on_disk:
            self.commit()

    def _still_wanted(self, parsed: Parsed, now: Known) -> Entry | None:
        """Decide again, because another process has written since this file was examined."""
        plan = now.plan(parsed.found, parsed.stamp)
        if plan.fate:
            self._leave(parsed.found, plan)
            return None
        original = now.originals.get(parsed.fingerprint)
        if original and not plan.earlier and parsed.fingerprint not in self._replaced:
            self._duplicate(parsed.found, f"it is a copy of {original}")
            return None
        return in_place_of(plan.earlier, parsed.entry, self._options)

    def _leave(self, found: Found, plan: Plan) -> None:
        assert plan.fate
        companions = tuple(plan.earlier.details.companions) if plan.earlier else ()
        self._settle(Outcome(found.name, plan.fate, plan.reason, found.named, companions=companions))

    def _duplicate(self, found: Found, reason: str) -> None:
        self._settle(Outcome(found.name, Fate.DUPLICATE, reason, found.named))

    def _refuse(self, found: Found, error: OSError | Declined | BadFile, log: Log | None) -> None:
        fate = Fate.NOT_RECOGNISED if isinstance(error, Declined) else Fate.FAILED
        reason = unreadable(found.path, error) if isinstance(error, OSError) else error.text
        self._settle(Outcome(found.name, fate, reason, found.named, companions=tuple(log.companions if log else ())))

    def _settle(self, outcome: Outcome) -> None:
        self.outcomes[outcome.path] = outcome
        self._progress(len(self.outcomes))


def _counted_twice(name: str) -> str:
    return (
        f"it repeats the results of {name}, which is in the lake already, so they now count twice. "
        "Take that one out with `benchlake lake remove`"
    )
