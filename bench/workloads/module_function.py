"""A function in a user's Python file, named as `nets.py:build`."""

from __future__ import annotations

import importlib.abc
import importlib.machinery
import os
import runpy
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchlake.bench.errors import MissingRequirement, StepFailed
from benchlake.errors import UsageError
from benchlake.notices import Option, Phrase


@dataclass(frozen=True)
class ModuleFunction:
    path: str
    name: str

    @classmethod
    def parse(cls, option: Option, typed: str) -> ModuleFunction:
        path, _, name = typed.rpartition(":")
        if not (path and name.isidentifier()):
            raise UsageError(Phrase("{} takes FILE:FUNCTION, as in nets.py:build, and not '{}'.", option, typed))
        if not os.path.isfile(path):
            remedy = Phrase("{} takes a Python file, a colon and a function in it.", option)
            raise MissingRequirement(f"There is no file {path}.", remedy)
        return cls(path, name)

    def __str__(self) -> str:
        return f"{self.path}:{self.name}"

    @property
    def label(self) -> str:
        return f"{Path(self.path).stem}:{self.name}"

    def load(self) -> Callable[..., Any]:
        """Run the file, which may import its neighbours. Only a worker does this."""
        sys.dont_write_bytecode = True
        finder = _NeighbourFinder(os.path.dirname(os.path.abspath(self.path)))
        sys.meta_path.insert(sys.meta_path.index(importlib.machinery.PathFinder), finder)
        function: Callable[..., Any] | None = runpy.run_path(self.path).get(self.name)
        if not callable(function):
            raise StepFailed(f"{self.path} has no function {self.name}")
        return function


@dataclass(frozen=True)
class _NeighbourFinder(importlib.abc.MetaPathFinder):
    """Looks for a module in a script's folder first, as Python does for a script that it runs."""

    folder: str

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> importlib.machinery.ModuleSpec | None:
        return importlib.machinery.PathFinder.find_spec(name, [self.folder, *sys.path]) if path is None else None
