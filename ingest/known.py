"""The files that a lake already holds, and the rules for reading one again."""

from __future__ import annotations

import json
import os
import socket
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any

from ingest import formats
from ingest.log import companion_digest, digest, plain_name
from ingest.options import Options
from ingest.outcome import Fate
from ingest.reader import Rival
from lake.labels import storable

if TYPE_CHECKING:
    import polars as pl

_CHANGED = (
    "it has changed since it was read, and the lake may hold the only copy of the old results. "
    "Pass --replace to drop those, or --keep to keep both"
)


@dataclass(frozen=True, slots=True)
class Earlier:
    """A row of `sources`."""

    source_id: int
    path: str
    format: str
    sha256: str
    bytes: int
    experiment: str
    details: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Plan:
    """Read the file, perhaps in place of an earlier source; or, with a `fate`, leave it."""

    replaces: Earlier | None = None
    fate: Fate | None = None
    reason: str = ""


def machine(options: Options) -> str | None:
    """A file is known by its machine and path, an upload by its name alone."""
    return None if options.uploads else socket.gethostname()


def identity(path: str, options: Options) -> str:
    return storable(os.path.relpath(path, options.uploads) if options.uploads else path)


def gives_way(path: str, format: str, other_path: str, other_format: str) -> bool:
    return path != other_path and any(
        rival.format == other_format and fnmatchcase(plain_name(other_path), rival.name)
        for rival in _rivals(path, format)
    )


def _rivals(path: str, format: str) -> Sequence[Rival]:
    return formats.readers()[format].gives_way_to(plain_name(path)) if format in formats.readers() else ()


class Known:
    def __init__(self, sources: pl.DataFrame | None, options: Options) -> None:
        self._options = options
        self._by_path: dict[str, list[Earlier]] = defaultdict(list)  # the newest first
        self.by_folder: dict[str, dict[str, str]] = defaultdict(dict)  # the format of each path
        self.originals: dict[str, str] = {}  # the path that each fingerprint came from
        self._yielding: dict[str, list[tuple[str, str]]] = {}
        if sources is None:
            return
        here = machine(options)
        columns = ("kind", "machine", "details", "source_id", "path", "format", "sha256", "bytes", "experiment")
        for kind, owner, details, *row in sources.sort("source_id", descending=True).select(columns).iter_rows():
            if kind == "capture":
                continue
            earlier = Earlier(*row, json.loads(details))  # type: ignore[call-arg]
            self.originals[earlier.details.get("fingerprint", "")] = earlier.path
            if owner == here:
                self._by_path[earlier.path].append(earlier)
                self.by_folder[os.path.dirname(earlier.path)][earlier.path] = earlier.format

    def yielding(self, folder: str) -> list[tuple[str, str]]:
        """The paths and formats of a folder's sources that give way to some other file."""
        if folder not in self._yielding:
            self._yielding[folder] = [item for item in self.by_folder.get(folder, {}).items() if _rivals(*item)]
        return self._yielding[folder]

    def holds(self, path: str) -> bool:
        return identity(path, self._options) in self._by_path

    def plan(self, path: str, sha256: str, size: int) -> Plan:
        options = self._options
        earlier = self._by_path.get(identity(path, options), [])
        alike = [source for source in earlier if not options.labels.adds_to(source.details.get("labels", {}))]
        for source in [*alike, *earlier]:
            if source.sha256 == sha256:
                current = source in alike and not options.replace and self._is_current(source, path)
                return Plan(source, Fate.UNCHANGED if current else None)
        for source in [*alike, *earlier]:
            if source.bytes < size and digest(path, source.bytes)[0] == source.sha256:
                return Plan(source)
        if earlier and options.replace:
            return Plan((alike or earlier)[0])
        return Plan(fate=Fate.FAILED, reason=_CHANGED) if alike and not options.keep else Plan()

    def _is_current(self, source: Earlier, path: str) -> bool:
        """Whether the same bytes would give the same rows again."""
        details = source.details
        return (
            not self._options.hints.adds_to(details.get("hints", {}))
            and (self._options.growing or not details.get("held_back"))
            and all(
                companion_digest(os.path.join(os.path.dirname(path), name)) == sha256
                for name, sha256 in details.get("companions", {}).items()
            )
        )
