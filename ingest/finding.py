"""From the paths that a user names to the files below them."""

import os
import stat
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from ingest.outcome import Fate, Outcome
from lake import manifest


@dataclass(frozen=True, slots=True)
class Found:
    """A file, and the path that was named for it: itself, or a folder above it. Both are absolute."""

    path: str
    root: str

    @property
    def named(self) -> bool:
        return self.path == self.root

    @property
    def direct(self) -> bool:
        return self.named or os.path.dirname(self.path) == self.root

    def experiment(self, label_folders: Collection[int]) -> str:
        """The default: a named file's name, else the folders from the root down, less those that became labels."""
        top = os.path.basename(self.root) or self.root
        if self.named:
            return top
        folders = [top, *self.path[len(self.root) :].strip(os.sep).split(os.sep)[:-1]]
        return (
            "/".join(name for place, name in enumerate(folders, 1) if len(folders) - place not in label_folders) or top
        )


def find(paths: Iterable[str | os.PathLike[str]]) -> tuple[list[Found], list[Outcome]]:
    """The files, each once, and what could not be reached or was passed over."""
    files: dict[str, Found] = {}
    others = []
    for root in map(os.path.abspath, paths):
        for item in _visit(root, root, frozenset()):
            if isinstance(item, Outcome):
                others.append(item)
            elif item.named or item.path not in files:
                files[item.path] = item
    return list(files.values()), others


def unreadable(path: str, error: OSError) -> Outcome:
    if isinstance(error, FileNotFoundError):
        cause = f"it is a link to {os.readlink(path)}, which is missing" if os.path.islink(path) else "it is not there"
        return Outcome(path, Fate.FAILED, f"{cause}. Check the path")
    return Outcome(path, Fate.FAILED, f"it cannot be read ({error.strerror or error}). Check its permissions and links")


def _visit(path: str, root: str, above: frozenset[tuple[int, int]]) -> Iterator[Found | Outcome]:
    def passed_over(reason: str) -> Outcome:
        return Outcome(path, Fate.NOT_RECOGNISED, reason, named=path == root)

    try:
        facts = os.stat(path)
        entries = sorted(os.scandir(path), key=lambda entry: entry.name) if stat.S_ISDIR(facts.st_mode) else None
    except OSError as error:
        yield unreadable(path, error)
        return
    if entries is None:
        yield Found(path, root) if stat.S_ISREG(facts.st_mode) else passed_over("it is no regular file. Save it as one")
    elif (identity := (facts.st_dev, facts.st_ino)) in above:
        yield passed_over("it is a link that loops back to a folder above it")
    elif {manifest.NAME, manifest.DATA, manifest.LOCK} <= {entry.name for entry in entries}:
        yield passed_over("it is a lake. `benchlake lake merge` takes those")
    elif path != root and os.path.basename(path).startswith("."):
        yield passed_over("it is a hidden folder. Name it to have it read")
    else:
        for entry in entries:
            if entry.is_file(follow_symlinks=False):
                yield Found(entry.path, root)
            else:
                yield from _visit(entry.path, root, above | {identity})
