"""A function in a user's Python file, named as `nets.py:build`."""

from __future__ import annotations

import importlib.abc
import importlib.machinery
import importlib.util
import os
import runpy
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchlake.bench.errors import MissingRequirement, StepFailed
from benchlake.errors import UsageError
from benchlake.notices import Option, Phrase


@dataclass(frozen=True)
class ModuleFunction:
    """`path` is a file's, or a module's dotted name."""

    path: str
    name: str

    @classmethod
    def parse(cls, option: Option | str, typed: str) -> ModuleFunction:
        path, _, name = typed.rpartition(":")
        if not (path and name.isidentifier()):
            raise UsageError(Phrase("{} takes FILE:FUNCTION, as in nets.py:build, and not '{}'.", option, typed))
        if not (os.path.isfile(path) or _is_importable(path)):
            remedy = Phrase("{} takes a Python file or module, a colon and a function in it.", option)
            raise MissingRequirement(f"There is no file or module {path}.", remedy)
        return cls(path, name)

    def __str__(self) -> str:
        return f"{self.path}:{self.name}"

    @property
    def label(self) -> str:
        return f"{Path(self.path).stem}:{self.name}" if os.path.isfile(self.path) else str(self)

    @property
    def files(self) -> list[str]:
        """Its source, where that is the user's own."""
        return [self.path if os.path.isfile(self.path) else self.path.replace(".", os.sep) + ".py"]

    def load(self) -> Callable[..., Any]:
        """Run the file, which may import its neighbours, or import the module. Only a worker does this."""
        sys.dont_write_bytecode = True
        is_file = os.path.isfile(self.path)
        _import_from(os.path.dirname(os.path.abspath(self.path)) if is_file else os.getcwd())
        defined = runpy.run_path(self.path) if is_file else vars(importlib.import_module(self.path))
        function: Callable[..., Any] | None = defined.get(self.name)
        if not callable(function):
            raise StepFailed(f"{self.path} has no function {self.name}")
        return function


@dataclass(frozen=True)
class _NeighbourFinder(importlib.abc.MetaPathFinder):
    """Looks for a module in a script's folder first, as Python does for a script that it runs."""

    folder: str
    found: set[str] = field(default_factory=set)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> importlib.machinery.ModuleSpec | None:
        if path is not None:
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, [self.folder, *sys.path])
        places = [*(spec.submodule_search_locations or [spec.origin or ""])] if spec else []
        if any(os.path.dirname(place) == self.folder for place in places):
            self.found.add(name)
        return spec


def _import_from(folder: str) -> None:
    """Forget the last folder's modules: old/nets.py and new/nets.py may each have a neighbour of the same name."""
    for finder in [finder for finder in sys.meta_path if isinstance(finder, _NeighbourFinder)]:
        if finder.folder == folder:
            return
        sys.meta_path.remove(finder)
        for name in [name for name in sys.modules if name.partition(".")[0] in finder.found]:
            del sys.modules[name]
    sys.meta_path.insert(sys.meta_path.index(importlib.machinery.PathFinder), _NeighbourFinder(folder))


def _is_importable(dotted: str) -> bool:
    parts = dotted.split(".")
    if not all(map(str.isidentifier, parts)) or parts[-1] == "py":
        return False
    return bool(importlib.machinery.PathFinder.find_spec(parts[0], [os.getcwd()]) or importlib.util.find_spec(parts[0]))
