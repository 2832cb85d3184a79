"""What a worktree needs and its commit lacks, such as a script that is untracked, or is only in newer commits.

Nothing that was built is taken unasked: every commit would then measure the same program.
"""

from __future__ import annotations

import errno
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path

from benchlake.bench.past.ranges import PastCommit, UserRepository
from benchlake.bench.past.relocating import environment_of, in_repository
from benchlake.bench.past.worktrees import remove
from benchlake.errors import BenchlakeError, UsageError
from benchlake.git import git
from benchlake.notices import Option, Phrase, some

SHARED_ABOVE_BYTES = 256 * 2**20  # a larger file or folder is copied once, and every worktree links to that copy
_SCRIPTS = (".py", ".sh")
_BUILD_FOLDERS = {"build", "_build", "dist", "target", "out"}
_COMPILED = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")  # Linux's programs and libraries, and macOS's


@dataclass(frozen=True)
class Carried:
    """Paths from the repository's top. Those `asked` for replace a commit's own, and the others only fill a gap.

    `newer` has each with the first commit that has it, so that its arrival is no change. `own` are the user's, and are
    copied after the build, unless they are `for_build`. `beside` are untracked scripts that one of those may load.
    """

    asked: Sequence[str] = ()
    newer: Mapping[str, str] = field(default_factory=dict)
    own: Sequence[str] = ()
    for_build: Sequence[str] = ()
    beside: Sequence[str] = ()

    @property
    def named(self) -> list[str]:
        return list(dict.fromkeys([*self.asked, *self.for_build, *self.own]))

    def messages(self) -> Iterator[str]:
        if self.named:
            yield f"Taken from your checkout as it is now: {some(self.named)}."
        for path, commit in self.newer.items():
            yield f"Commits that lack {path} get it from {commit[:8]}, the first that has it."

    def keep(self, top: Path, store: Path) -> None:
        """Copy the user's files once, so that all commits get the same, although the user works on.

        None is linked, however large, since the command may write to it.
        """
        for path in sorted([*self.named, *self.beside]):  # a folder comes before its files
            try:
                if sum(_sizes(top / path)) > shutil.disk_usage(store.parent).free:
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
                _copy(top / path, store, path, link=False)
            except OSError as error:
                cause = f"Cannot copy {path} to {store.parents[1]} for the commits to use: {error.strerror or error}."
                remedy = "Set TMPDIR to a folder with more room, or move it out of the checkout to use it where it is."
                raise BenchlakeError(cause, remedy) from error

    def before_build(self, store: Path, tree: Path) -> None:
        for path, commit in self.newer.items():
            if not os.path.lexists(tree / path):
                # A script may well load what lies beside it.
                whole = next(part for part in _leading(path) if not os.path.lexists(tree / part))
                wanted = whole if path.endswith(_SCRIPTS) else path
                git(tree, "--literal-pathspecs", "restore", f"--source={commit}", "--", wanted)
        for path in self.asked:
            if _stays_inside(tree, path):
                remove(tree / path)
        _fill(store, tree, [*self.asked, *self.for_build])

    def after_build(self, store: Path, tree: Path) -> None:
        _fill(store, tree, [*self.own, *self.beside])


def find_carried(
    repository: UserRepository,
    commits: Sequence[PastCommit],
    of_command: Iterable[str],
    of_build: Iterable[str],
    asked: Iterable[str],
) -> Carried:
    """`of_command` and `of_build` are the words that may name a path."""
    top = repository.top
    entries = git(top, "ls-tree", "-r", "-t", "-z", commits[-1].hash).split("\0")[:-1]
    kinds = {entry.partition("\t")[2]: entry.split()[1] for entry in entries}
    forced = [_asked_path(repository, typed) for typed in asked]

    def paths(words: Iterable[str]) -> list[str]:
        found = dict.fromkeys(filter(None, (in_repository(repository, word) for word in words)))
        return [
            path
            for path in found
            if not any(kinds.get(part) == "commit" or part in forced for part in _leading(path))
            and not repository.folder.is_relative_to(top / path)
        ]

    def only_here(named: Iterable[str]) -> list[str]:
        here = (path for path in named if path not in kinds and os.path.exists(top / path))
        return [path for path in here if not (environment_of(top, path) or is_built(top, path))]

    command, build = paths(of_command), paths(of_build)
    first = {path: repository.first_with(path, commits) for path in [*build, *command] if path in kinds}
    newer = {path: commit for path, commit in first.items() if commit and commit != commits[0].hash}
    # A folder that a build names is where it works, and remembers the user's own sources.
    own, for_build = only_here(command), [path for path in only_here(build) if (top / path).is_file()]
    return Carried(forced, newer, own, for_build, list(_untracked_beside(top, own)))


def is_built(top: Path, path: str) -> bool:
    """For a path that git does not track."""
    if _BUILD_FOLDERS.intersection(Path(path).parts) or path.endswith(".jar"):
        return True
    if not (top / path).is_file():
        return (top / path / "CMakeCache.txt").exists()
    with open(top / path, "rb") as file:
        return file.read(4) in _COMPILED


def _asked_path(repository: UserRepository, typed: str) -> str:
    if not ((path := in_repository(repository, typed)) and os.path.exists(typed)):
        raise UsageError(Phrase("{}: there is no such file or folder in {}.", Option("carry", typed), repository.top))
    return path


def _untracked_beside(top: Path, paths: Iterable[str]) -> Iterator[str]:
    for script in (Path(path) for path in paths if path.endswith(_SCRIPTS)):
        listed = git(
            top / script.parent, "ls-files", "-z", "--others", "--exclude-standard", f":(glob)*{script.suffix}"
        )
        yield from (str(script.with_name(name)) for name in listed.split("\0")[:-1])


def _leading(path: str) -> Iterator[str]:
    """a, a/b and a/b/c."""
    return accumulate(path.split("/"), os.path.join)


def _sizes(path: Path) -> Iterator[int]:
    files = [path] if path.is_file() else (file for file in path.rglob("*") if file.is_file())
    return (file.stat().st_size for file in files)


def _stays_inside(folder: Path, path: str) -> bool:
    """A link on the way may lead back to the user's files."""
    return (folder / path).parent.resolve().is_relative_to(folder)


def _fill(store: Path, tree: Path, paths: Iterable[str]) -> None:
    for path in sorted(paths):
        is_large = any(total > SHARED_ABOVE_BYTES for total in accumulate(_sizes(store / path)))
        _copy(store / path, tree, path, link=is_large)


def _copy(source: Path, folder: Path, path: str, link: bool) -> None:
    target = folder / path
    if os.path.lexists(target) or not (source.exists() and _stays_inside(folder, path)):
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    if link:
        target.symlink_to(source.resolve())
    elif source.is_dir():
        shutil.copytree(source, target, ignore_dangling_symlinks=True)
    else:
        shutil.copy2(source, target)
