"""Making a command line and its variables mean in a worktree what they meant in the user's checkout."""

import os
import re
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchlake.bench.past.ranges import UserRepository
from benchlake.git import CHECKOUT_VARIABLES

_PART = re.compile(r"""[^\s=,:;@'"<>|&()]+""")
_PYTHON_PROJECTS = ("pyproject.toml", "setup.py")


def in_repository(repository: UserRepository, typed: str) -> str | None:
    """A path from the top, if it lies below that. The top itself may be reached through a link."""
    path = Path(os.path.normpath(repository.folder / typed))
    tops = (parent for parent in path.parents if os.path.realpath(parent) == str(repository.top))
    return next((str(path.relative_to(top)) for top in tops), None)


def environment_of(top: Path, path: str) -> Path | None:
    """The Python environment inside the checkout that a path belongs to."""
    marks = ("pyvenv.cfg", "conda-meta")
    folders = (Path(path), *Path(path).parents[:-1])
    return next((folder for folder in folders if any(os.path.exists(top / folder / mark) for mark in marks)), None)


@dataclass(frozen=True)
class Relocation:
    """With `own_environment`, the build makes a Python environment in each worktree."""

    repository: UserRepository
    tree: Path
    own_environment: bool

    @property
    def folder(self) -> Path:
        return self.tree / self.repository.folder.relative_to(self.repository.top)

    def word(self, word: str) -> str:
        """A path may be the whole word, spaces and all, or a part of it."""
        name, equals, value = word.partition("=")
        if os.path.exists(self.repository.folder / word):
            return self._path(word)
        if value and os.path.exists(self.repository.folder / value):
            return name + equals + self._path(value)
        return _PART.sub(lambda part: self._path(part[0]), word.replace(f"{self.repository.top}/", f"{self.tree}/"))

    @contextmanager
    def entered(self) -> Iterator[None]:
        """This process is in the worktree meanwhile, and so are the programs that it starts."""
        before, variables = dict(os.environ), self._variables()
        try:
            os.environ.clear()
            os.environ.update(variables)
            self.folder.mkdir(parents=True, exist_ok=True)
            with chdir(self.folder):
                yield
        finally:
            os.environ.clear()
            os.environ.update(before)

    def _path(self, typed: str) -> str:
        top, absolute = self.repository.top, os.path.normpath(self.repository.folder / typed)
        if os.path.isabs(typed) and Path(typed).is_relative_to(self.tree):
            inside: str | None = str(Path(typed).relative_to(self.tree))
        else:
            inside = "." if os.path.realpath(absolute) == str(top) else in_repository(self.repository, typed)
        if inside is None:
            return absolute + os.sep * typed.endswith(os.sep) if typed.startswith("..") else typed
        environment = None if self.own_environment else environment_of(top, inside)
        if environment and not (self.tree / environment).exists():
            return str(top / inside)
        return str(self.tree / inside) + os.sep * typed.endswith(os.sep) if os.path.isabs(typed) else typed

    def _variables(self) -> dict[str, str]:
        variables = {name: value for name, value in os.environ.items() if name not in CHECKOUT_VARIABLES}
        for name, value in variables.items():
            if name.endswith("PATH"):
                variables[name] = os.pathsep.join(path and self._path(path) for path in value.split(os.pathsep))
        if sources := [*map(str, self._python_sources())]:
            variables["PYTHONPATH"] = os.pathsep.join(filter(None, [variables.get("PYTHONPATH"), *sources]))
        return variables | {"PWD": str(self.folder)}

    def _python_sources(self) -> list[Path]:
        """An installed project, editable or not, would be the same at every commit."""
        above = [folder for folder in (self.folder, *self.folder.parents) if folder.is_relative_to(self.tree)]
        folders = [] if self.own_environment else dict.fromkeys([*above, *sorted(self.tree.glob("*/"))])
        projects = [folder for folder in folders if any((folder / name).exists() for name in _PYTHON_PROJECTS)]
        return [source for project in projects for source in (project / "src", project) if source.is_dir()]
