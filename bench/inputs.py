"""What a measurement rests on, beyond its cell's labels. Only while all of it stays the same is the cell resumed.

Each comparison gives the first thing that changed, in words, or None. What one side did not record is not compared.
"""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from benchlake.lake.records import Param
from benchlake.lake.secrets import masked_value
from benchlake.notices import Option, Phrase

SHORT_COMMIT = 7
IN_WORKTREE = "git_worktree"  # in `env`: the commit is the cell's own, and not that of the whole sweep
# These keys of `env` differ between two sittings of the same work. A container gets a new name at each start.
_PASSING = ("load", "cpu_busy_pct", "machine", "command", "git_commit", "git_dirty", "git_changes")
_UNRECORDED = "?"
# The environment variables by which runtimes are given their threads, devices and libraries.
_VARIABLES = (
    "OMP_",
    "KMP_",
    "MKL_",
    "OPENBLAS_",
    "CUDA_VISIBLE_DEVICES",
    "LD_LIBRARY_PATH",
    "LD_PRELOAD",
    "PYTHONPATH",
)
_NAMED = re.compile(r"""(?:\$\{?|["'])(\w+)""")  # as in $SPEED and getenv("SPEED")
_OF_THE_SHELL = {"_", "PWD", "OLDPWD", "SHLVL", "PATH", "TERM", "TMPDIR", "HOSTNAME"}
_LARGEST_SCRIPT = 2**18


@dataclass(frozen=True)
class Conditions:
    """What all the cells of a sweep share. `changes` is a digest of the changes to git's tracked files."""

    commit: str | None
    changes: str | None
    facts: Mapping[str, Any]  # the machine's, and the runtime's versions

    @classmethod
    def of(cls, env: Mapping[str, Any]) -> Self:
        changes = env.get("git_changes", _UNRECORDED) if env.get("git_dirty") else None
        commit = None if env.get(IN_WORKTREE) else env.get("git_commit")
        return cls(commit, changes, {name: env[name] for name in env if name not in _PASSING})

    def changed_commit(self, now: Conditions) -> str | None:
        return _was("the commit", (self.commit or "")[:SHORT_COMMIT]) if self.commit != now.commit else None

    def changed(self, now: Conditions) -> str | None:
        if commit := self.changed_commit(now):
            return commit
        if self.changes != now.changes and not (self.changes == _UNRECORDED and now.changes):
            return "git's tracked files"
        differing = (name for name, before in self.facts.items() if now.facts.get(name, before) != before)
        return next((_was(name, self.facts[name]) for name in differing), None)


@dataclass(frozen=True)
class CellInputs:
    """`files` and `other_paths` are the cell's, with their digests. What the program itself writes has None.

    `files` has None too for one that is not there, and `other_paths` leaves it out.
    """

    options: Mapping[str, Param]
    files: Sequence[tuple[str, str | None]]
    other_paths: Mapping[str, str | None] | None = None
    variables: Mapping[str, str] | None = None

    def without_secrets(self) -> CellInputs:
        """As they are stored, and so as they are compared: work that differs only in a secret is the same."""
        return CellInputs(**masked_value(asdict(self)))

    def changed(self, now: CellInputs) -> str | None:
        """For the same cell. Its files are matched by place, since a path has many spellings."""
        for stored_name, before in self.options.items():
            name = stored_name.removeprefix("--")  # as format 1 has it
            if now.options.get(name, before) != before:
                return _was(Option(name) if name.isidentifier() else name, before)
        if self.variables is not None and now.variables is not None:
            for name, _ in sorted(self.variables.items() ^ now.variables.items()):
                return name if name.startswith("$") else _was(name, self.variables.get(name))
        if self.other_paths is not None and now.other_paths is not None:
            either = {**self.other_paths, **now.other_paths}
            for path in sorted(self.other_paths.keys() ^ now.other_paths.keys()):
                if either[path]:  # it has come or gone
                    return path
        by_place = {path: digest for (path, _), (_, digest) in zip(self.files, now.files, strict=False)}
        return self.changed_path(by_place, now.other_paths or {})

    def changed_path(self, files: Mapping[str, str | None], other_paths: Mapping[str, str | None]) -> str | None:
        """The first of its paths that has another digest now."""
        for path, before in self.files:
            if before and files.get(path) not in (None, before):
                return f"the bytes of {path}"
        known = (self.other_paths or {}).items()
        return next((path for path, before in known if before and other_paths.get(path) not in (None, before)), None)


def variables(words: Sequence[str] = (), files: Sequence[str] = ()) -> dict[str, str]:
    """The runtimes' own, and as `$NAME` a digest of each that a command line or one of its scripts names."""
    texts = list(words)
    for path in files:
        with suppress(OSError):
            if os.path.isfile(path) and os.path.getsize(path) <= _LARGEST_SCRIPT:
                texts.append(Path(path).read_text(errors="replace"))
    names = os.environ.keys() & set(_NAMED.findall("\n".join(texts))) - _OF_THE_SHELL
    named = masked_value({name: os.environ[name] for name in names if not name.startswith(_VARIABLES)})
    digests = {f"${name}": hashlib.sha256(ascii(value).encode()).hexdigest()[:16] for name, value in named.items()}
    return digests | {name: value for name, value in os.environ.items() if name.startswith(_VARIABLES)}


def _was(what: Option | str, before: object) -> str:
    return Phrase("{} (it was {})", what, before or "not set")
