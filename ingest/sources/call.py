"""What one `ingest` has found so far, over all its passes."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Sequence

from benchlake.ingest.options import Options
from benchlake.ingest.outcome import Fate, Outcome
from benchlake.ingest.sources.committing import Pending
from benchlake.ingest.sources.duplicates.screening import screen
from benchlake.ingest.sources.experiments import DefaultExperiments
from benchlake.ingest.sources.finding import InputFile
from benchlake.ingest.sources.following import Follower
from benchlake.ingest.sources.index import SourceIndex
from benchlake.lake.journal import LogNote
from benchlake.lake.labels import storable

Progress = Callable[[int, int], None]


class IngestCall:
    """A watcher waits for new results, so its labels are meant for those from the start."""

    def __init__(
        self, files: Sequence[InputFile], options: Options, progress: Progress, follower: Follower | None
    ) -> None:
        self.options, self.expects_new, self.follower = options, options.growing, follower
        self.new_files: set[str] = set()  # those that have given new results
        self.watcher = follower.name if follower else ""
        self.outcomes: dict[str, Outcome] = {}
        self.paths = {storable(file.name) for file in files}
        self.experiments, self.note = DefaultExperiments(files), LogNote()
        roots = sorted({os.path.relpath(file.root, file.top) if file.top else file.root for file in files})
        said = (roots, options.labels, options.hints, options.replace, options.keep)
        self.digest = hashlib.sha256(ascii(said).encode()).hexdigest()[:16]
        self._progress = lambda: progress(len(self.outcomes), len(files))

    @property
    def found_new(self) -> bool:
        return self.expects_new or bool(self.new_files)

    def screen(self, pending: list[Pending], index: SourceIndex) -> list[Pending]:
        pending, outcomes = screen(pending, index, self.options.replace)
        self.outcomes |= {outcome.path: outcome for outcome in outcomes}
        self.new_files -= {outcome.path for outcome in outcomes if outcome.fate is Fate.DUPLICATE}
        return pending

    def settle(self, outcome: Outcome) -> None:
        self.outcomes[outcome.path] = outcome
        self._progress()
