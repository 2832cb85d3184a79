"""Running git."""

import os
import subprocess
from pathlib import Path

from benchlake.errors import BenchlakeError

# A git hook has these set, and they would send every command to the user's own checkout and index.
CHECKOUT_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


class GitError(BenchlakeError):
    """Git is missing, or has refused."""


def git(folder: Path, *words: str, lines: str = "") -> str:
    """What a command prints, given `lines` to read. It fetches nothing, even in a partial clone, and runs no hook."""
    env = {name: value for name, value in os.environ.items() if name not in CHECKOUT_VARIABLES}
    settings = ["-c", "protocol.allow=never", "-c", "protocol.file.allow=always", "-c", f"core.hooksPath={os.devnull}"]
    try:
        done = subprocess.run(
            ["git", "-C", str(folder), *settings, *words],
            input=lines.encode(),
            capture_output=True,
            env=env | {"GIT_NO_LAZY_FETCH": "1", "GIT_LFS_SKIP_SMUDGE": "1"},
        )
    except FileNotFoundError as error:
        raise GitError("git is not installed.", "Install it, or put it on the PATH.") from error
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0].removeprefix("fatal: ")
        raise GitError(f"In {folder}, git says: {said.rstrip('.')}.")
    return done.stdout.decode(errors="replace")
