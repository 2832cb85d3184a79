"""An upload that waits to be stored, while its user looks at how it would be read, and corrects that."""

import hashlib
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from benchlake.ingest import uploads
from benchlake.ingest.decisions import TableDecisions
from benchlake.ingest.log import Log
from benchlake.ingest.options import Labels, Options
from benchlake.ingest.outcome import Fate, Outcome
from benchlake.ingest.pipeline import check
from benchlake.ingest.readers.table import first_table
from benchlake.ingest.refusals import BadFile
from benchlake.ingest.sources.call import Progress
from benchlake.ingest.sources.finding import InputFile
from benchlake.ingest.sources.job import ingest_files
from benchlake.lake import manifest as manifests

_UNCORRECTED = Options()


class StagedUpload:
    """Files in a temporary folder, which goes with this object. They are read as `ingest` reads a folder.

    `labels` are for all of them. `corrections` has what was said of single files, by their names.
    """

    def __init__(self, files: Iterable[tuple[str, bytes]] = (), labels: Labels = _UNCORRECTED.labels) -> None:
        self.labels = labels
        self.corrections: dict[str, Options] = {}
        self._scratch = Path(tempfile.mkdtemp())
        weakref.finalize(self, shutil.rmtree, self._scratch, ignore_errors=True)
        self._digests: dict[str, bytes] = {}
        self._files: dict[str, InputFile] = {}
        self._unplaced: list[Outcome] = []
        self._previewed: tuple[str, list[Outcome]] = ("", [])
        for name, content in files:
            self.add(name, content)

    def __len__(self) -> int:
        return len(self._files) + len(self._unplaced)

    def __contains__(self, name: str) -> bool:
        """Whether this is a file that can be corrected, as a damaged zip cannot."""
        return name in self._files

    def add(self, name: str, content: bytes) -> None:
        digest = hashlib.sha256(content).digest()
        try:
            if name not in self._digests:
                self._digests[name] = digest
                files, passed_over = uploads.place(name, content, self._scratch, len(self._digests))
                self._files |= {file.name: file for file in files}
                self._unplaced += passed_over
            elif self._digests[name] != digest:
                raise BadFile("another of these files has the same name. Put their folders in a zip")
        except BadFile as error:
            self._unplaced.append(Outcome(name, Fate.FAILED, error.text, named=True))
        except OSError as error:
            self._unplaced.append(Outcome(name, Fate.FAILED, f"it cannot be saved: {error.strerror}", named=True))

    def correction(self, name: str) -> Options:
        return self.corrections.get(name, _UNCORRECTED)

    def correct(self, name: str, options: Options) -> None:
        """Say how to read one file. Its labels are added to those of all. Wrong options raise `UsageError`."""
        check(options)
        self.corrections[name] = options
        if options == _UNCORRECTED:
            del self.corrections[name]

    def drop(self, names: Iterable[str]) -> None:
        """Leave these files out. They stay on disk, for a file that opens one of them beside it."""
        gone = set(names)
        self._files = {name: file for name, file in self._files.items() if name not in gone}
        self._unplaced = [outcome for outcome in self._unplaced if outcome.path not in gone]

    def preview(self, folder: Path, progress: Progress = lambda done, total: None) -> list[Outcome]:
        """What `store` would do to the lake as it is now. The files are read again only after a change."""
        manifest = manifests.read(folder)
        lake = manifest and (manifest.lake_id, manifest.version)
        state = repr((folder, lake, self.labels, self.corrections, list(self._files)))
        if self._previewed[0] != state:
            self._previewed = state, self._ingest(folder, progress, dry_run=True)
        return self._unplaced + self._previewed[1]

    def store(self, folder: Path, progress: Progress = lambda done, total: None) -> list[Outcome]:
        return self._unplaced + self._ingest(folder, progress, dry_run=False)

    def tables(self, outcome: Outcome) -> Sequence[TableDecisions]:
        """The columns of a file of the preview. One that is refused has them too, since they may be the cause."""
        if outcome.fate not in (Fate.FAILED, Fate.NOT_RECOGNISED) or outcome.path not in self:
            return outcome.decisions
        file, hints = self._files[outcome.path], self.correction(outcome.path).hints
        try:
            log = Log(file.path, hints=hints, top=file.top, named=True)
            log.check_size()
        except (BadFile, OSError):
            return ()
        return [table] if hints.format in (None, "table") and (table := first_table(log)) else ()

    def _ingest(self, folder: Path, progress: Progress, dry_run: bool) -> list[Outcome]:
        files = dict(self._files)
        for name, own in self.corrections.items():
            if name in files:
                labels = own.labels.over(self.labels.given())
                files[name] = replace(files[name], options=replace(own, labels=labels, dry_run=dry_run))
        return ingest_files(folder, list(files.values()), Options(self.labels, dry_run=dry_run), progress)
