"""Finding the runners. No list names them: each module of `bench/runners/` brings its own."""

import importlib
import inspect
import pkgutil

from benchlake.bench.runner import Runner

_PACKAGE = "benchlake.bench.runners"


def runners() -> dict[str, type[Runner]]:
    """By the names of their commands, in alphabetical order."""
    folders = importlib.import_module(_PACKAGE).__path__
    modules = (importlib.import_module(f"{_PACKAGE}.{info.name}") for info in pkgutil.iter_modules(folders))
    classes = (found for module in modules for _, found in inspect.getmembers(module, inspect.isclass))
    by_name = {found.name: found for found in classes if issubclass(found, Runner) and not inspect.isabstract(found)}
    return dict(sorted(by_name.items()))
