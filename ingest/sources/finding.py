"""From the paths that a user names to the files below them."""

import os
import socket
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from operator import attrgetter

from benchlake.ingest import folders
from benchlake.ingest.options import Options
from benchlake.ingest.outcome import OF_A_REPORT, Fate, Outcome
from benchlake.ingest.sources.index import Location
from benchlake.lake import manifest
from benchlake.lake.labels import storable

MACHINE = socket.gethostname()
_LAKE = {manifest.NAME, manifest.DATA, manifest.LOCK}


@dataclass(slots=True)
class InputFile:
    """A file, and the path that was named for it: itself, or a folder above it. Both are absolute.

    `name` is what the user knows it as: its path, or an upload's name. Only an upload has a `top`, the temporary
    folder that it lies below. A file with `options` of its own is read with those, in place of the call's.
    """

    path: str
    root: str
    name: str
    top: str = ""
    options: Options | None = None

    @property
    def named(self) -> bool:
        return self.path == self.root

    @property
    def is_meant(self) -> bool:
        """Whether the user has pointed to this very file, by naming it or by saying how to read it."""
        return self.named or bool(self.options and self.options.hints.given())

    @property
    def folder(self) -> str:
        return self.path.rpartition(os.sep)[0]

    @property
    def direct(self) -> bool:
        return self.root in (self.path, self.folder)

    @property
    def location(self) -> Location:
        return Location(None if self.top else MACHINE, storable(self.name))


def find(paths: Iterable[str | os.PathLike[str]]) -> tuple[list[InputFile], list[Outcome]]:
    """The files, each once, and what could not be reached or was passed over."""
    files: dict[str, InputFile] = {}
    others: dict[str, Outcome] = {}
    for root in map(os.path.abspath, paths):
        for item in _visit(root, root, frozenset()):
            if isinstance(item, Outcome):
                others[item.path] = item
            elif item.path not in files or item.named:
                files[item.path] = item
    return list(files.values()), [outcome for path, outcome in others.items() if path not in files]


def unreadable(path: str, error: OSError) -> str:
    if not isinstance(error, FileNotFoundError):
        return f"it cannot be read ({error.strerror or error}). Check its permissions and links"
    cause = f"it is a link to {os.readlink(path)}, which is missing" if os.path.islink(path) else "it is not there"
    return f"{cause}. Check the path"


def _visit(path: str, root: str, above: frozenset[tuple[int, int]]) -> Iterator[InputFile | Outcome]:
    def passed_over(reason: str) -> Outcome:
        return Outcome(path, Fate.NOT_RECOGNISED, reason, named=path == root)

    try:
        facts = os.stat(path)
        if stat.S_ISDIR(facts.st_mode) and path != root and (reason := folders.why_not_entered(path)):
            yield passed_over(reason)
            return
        entries = sorted(os.scandir(path), key=attrgetter("name")) if stat.S_ISDIR(facts.st_mode) else None
    except OSError as error:
        yield Outcome(path, Fate.FAILED, unreadable(path, error), named=path == root)
        return
    if entries is None:
        regular = stat.S_ISREG(facts.st_mode)
        yield InputFile(path, root, path) if regular else passed_over("it is no regular file. Save it as one")
    elif (identity := (facts.st_dev, facts.st_ino)) in above:
        yield passed_over("it is a link that loops back to a folder above it")
    elif _LAKE.issubset(entry.name for entry in entries):
        yield passed_over("it is a lake. `benchlake lake merge` takes those")
    else:
        ours = folders.written_by_reports(path, [entry.name for entry in entries])
        for entry in entries:
            if entry.name in ours:
                yield Outcome(entry.path, Fate.NOT_RECOGNISED, OF_A_REPORT)
            elif entry.is_file(follow_symlinks=False):
                yield InputFile(entry.path, root, entry.path)
            else:
                yield from _visit(entry.path, root, above | {identity})
