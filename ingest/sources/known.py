"""The files that a lake already holds, and the rules for reading one again."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import msgspec

from benchlake.ingest.log import Stamp, companion_digest, digest
from benchlake.ingest.options import Options
from benchlake.ingest.outcome import Fate
from benchlake.ingest.sources.finding import MACHINE, Found
from benchlake.lake.labels import storable

if TYPE_CHECKING:
    import polars as pl

_CHANGED = (
    "it has changed since it was read, and the lake may hold the only copy of the old results. "
    "Pass --replace to drop those, or --keep to keep both"
)


class Details(msgspec.Struct, omit_defaults=True, gc=False):
    """What is kept with a source, to read it again in the same way. `labels` and `hints` are their `given()`."""

    fingerprint: str = ""
    direct: bool = False
    held_back: bool = False
    labels: dict[str, Any] = {}
    hints: dict[str, Any] = {}
    companions: dict[str, str | None] = {}
    problems: list[str] = []

    def as_mapping(self) -> Mapping[str, Any]:
        mapping: dict[str, Any] = msgspec.to_builtins(self)
        return mapping


class Earlier(msgspec.Struct, gc=False):
    """A row of `sources`."""

    source_id: int
    path: str
    format: str
    sha256: str
    bytes: int
    experiment: str
    details: Details


@dataclass(frozen=True, slots=True)
class Plan:
    """Read the file, perhaps in place of an `earlier` source; or, with a `fate`, leave it."""

    earlier: Earlier | None = None
    fate: Fate | None = None
    reason: str = ""


NEW = Plan()


class Known:
    def __init__(self, sources: pl.DataFrame | None, options: Options) -> None:
        self._options = options
        self._labelled, self._hinted = bool(options.labels.given()), bool(options.hints.given())
        self._by_path: dict[str, list[Earlier]] = {}  # the newest first
        self.by_folder: dict[str, list[Earlier]] = defaultdict(list)
        self.originals: dict[str, str] = {}  # the path that each fingerprint came from
        if sources is None:
            return
        decode = msgspec.json.Decoder(Details).decode
        rows = sources.sort("source_id", descending=True).select("kind", "machine", *Earlier.__struct_fields__)
        for kind, machine, *row, details in rows.iter_rows():
            if kind == "capture":
                continue
            earlier = Earlier(*row, details=decode(details))  # type: ignore[misc]
            self.originals[earlier.details.fingerprint] = earlier.path
            if kind == "upload" or machine == MACHINE:
                self._by_path.setdefault(earlier.path, []).append(earlier)
                self.by_folder[earlier.path.rpartition(os.sep)[0]].append(earlier)

    def holds(self, found: Found) -> bool:
        return storable(found.name) in self._by_path

    def plan(self, found: Found, stamp: Stamp) -> Plan:
        options, (sha256, size) = self._options, stamp
        earlier = self._by_path.get(storable(found.name), [])
        alike = [s for s in earlier if not options.labels.adds_to(s.details.labels)] if self._labelled else earlier
        for source in alike:
            if source.sha256 == sha256:
                return Plan(source, Fate.UNCHANGED if self._is_current(source, found) else None)
        for source in earlier:
            if source.sha256 == sha256:
                return Plan(source)
        for source in [*alike, *earlier]:
            if source.bytes < size and digest(found.path, source.bytes)[0] == source.sha256:
                return Plan(source)
        if earlier and options.replace:
            return Plan((alike or earlier)[0])
        return Plan(fate=Fate.FAILED, reason=_CHANGED) if alike and not options.keep else NEW

    def _is_current(self, source: Earlier, found: Found) -> bool:
        """Whether the same bytes and labels would give the same rows again."""
        details, options = source.details, self._options
        if options.replace or (details.held_back and not options.growing):
            return False
        if self._hinted:
            # Given for a folder, --as and --encoding are meant for the files that could not be read without them.
            hints = options.hints if found.named else options.hints.for_tables()
            if hints.adds_to({**details.hints, "format": source.format}):
                return False
        return not details.companions or all(
            companion_digest(os.path.join(found.folder, name)) == sha256 for name, sha256 in details.companions.items()
        )
