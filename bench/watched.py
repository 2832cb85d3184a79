"""A sweep's files and folders, watched while it runs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from benchlake.bench.errors import StepFailed

Digests = Callable[[Sequence[str]], dict[str, str]]


class WatchedPaths:
    """`digests` has each path that exists. One that the first step to name it changes is an output, and has None."""

    def __init__(self, paths: Iterable[str], read: Digests) -> None:
        self._read, self._untried = read, dict.fromkeys(paths)
        self.digests: dict[str, str | None] = dict(read(list(self._untried))) if self._untried else {}

    def set_outputs_aside(self, paths: Sequence[str]) -> None:
        """Call it after a step that names these."""
        untried = [path for path in paths if path in self._untried]
        self.digests.update(dict.fromkeys(self._changed(untried)))
        for path in untried:
            self._untried.pop(path, None)

    def require_unchanged(self, paths: Sequence[str]) -> None:
        for path in self._changed([path for path in paths if self.digests.get(path)]):
            raise StepFailed(f"the bytes of {path} changed during the sweep.", "Run it again, to measure the new ones")

    def _changed(self, paths: Sequence[str]) -> list[str]:
        now = self._read(paths) if paths else {}
        return [path for path in paths if now.get(path) != self.digests.get(path)]
