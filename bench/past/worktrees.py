"""Worktrees in a temporary folder.

Each is a repository of its own, which borrows the objects of the user's. `git worktree add` would write to the user's
.git, and would let a build that runs git reach their branches and stash.
"""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from benchlake.bench.errors import StepFailed
from benchlake.git import GitError, git

_PREFIX, _LOCK = "benchlake-worktrees-", "in-use"


@contextmanager
def temporary_home() -> Iterator[Path]:
    """A folder for worktrees. Those that killed processes have left are removed first."""
    import fcntl

    for left in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/{_LOCK}"):
        with suppress(OSError), open(left) as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if left.parent.lstat().st_uid == os.getuid():
                remove(left.parent)
    home = Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve()
    with open(home / "new", "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
            (home / "new").rename(home / _LOCK)  # only now, or another run might take it for one that was left
            yield home
        finally:
            remove(home)


def remove(path: Path) -> None:
    """No link is followed. A lock goes last, so that the next run finishes a removal that was cut short."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    with suppress(OSError):
        path.chmod(stat.S_IRWXU)  # Go and Bazel leave folders that are read-only
        for entry in sorted(path.iterdir(), key=lambda entry: entry.name == _LOCK):
            remove(entry)
        path.rmdir()


def check_out(source: Path, commit: str, tree: Path) -> None:
    """A commit of the repository at `source`, with its tags, and with those submodules that the user has."""
    asked = ("--show-object-format", "--git-path", "objects", "--git-path", "shallow", "--git-common-dir")
    hashes, *paths = git(source, "rev-parse", *asked).splitlines()
    objects, shallow, common = (source / path for path in paths)
    tree.mkdir(parents=True, exist_ok=True)
    git(tree, "init", "--quiet", "--template=", f"--object-format={hashes}")
    (tree / ".git/objects/info/alternates").write_bytes(os.fsencode(objects) + b"\n")
    if shallow.exists():
        shutil.copyfile(shallow, tree / ".git/shallow")
    tags = git(source, "for-each-ref", "--format=create %(refname) %(objectname)", "refs/tags")
    git(tree, "update-ref", "--stdin", lines=tags)  # a build may ask `git describe` for its version
    git(tree, "checkout", "--quiet", "--detach", commit)
    if git(tree, "ls-files", "--deleted"):
        raise StepFailed("this clone lacks some of its files.", "If it is a partial one, make a whole one")
    if (common / "lfs/objects").is_dir() and shutil.which("git-lfs"):
        git(tree, "-c", f"lfs.storage={common / 'lfs'}", "lfs", "checkout")
    for entry in git(tree, "ls-files", "--stage", "-z").split("\0"):
        if entry.startswith("160000 "):
            _check_out_submodule(source, common, entry.split()[1], entry.partition("\t")[2], tree)


def _check_out_submodule(source: Path, common: Path, commit: str, path: str, tree: Path) -> None:
    """Git keeps the repository of one that has since been removed, as a rule under its path."""
    marks = (source / path / ".git", common / "modules" / path / "HEAD")
    if held := next((mark.parent for mark in marks if mark.exists()), None):
        try:
            check_out(held, commit, tree / path)
        except GitError as error:
            cause = f"its submodule {path} cannot be checked out at {commit[:8]}. {error.cause}"
            raise StepFailed(cause, "Run `git fetch` in that submodule") from error
