"""Where a source has been, so that `merge` can tell it from another and knows which lake has more of it.

Neither names nor ids can tell: two boards may share a host name and their paths, and a copied lake shares its ids.
"""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from benchlake.lake.labels import to_json

_DIGITS = 16


@dataclass(frozen=True)
class Lineage:
    """`versions` names each state that the source has had, the oldest first.

    `absent` has the marks of its runs that this lake lacks: true if removed here, false if they never came.
    """

    versions: tuple[str, ...] = ()
    absent: Mapping[str, bool] = field(default_factory=dict)

    @classmethod
    def of(cls, source: Mapping[str, Any]) -> Lineage:
        return cls(tuple(source["versions"].split()), json.loads(source["absent"]))

    def columns(self) -> dict[str, str]:
        return {"versions": " ".join(self.versions), "absent": to_json(self.absent)}

    @property
    def current(self) -> str:
        return self.versions[-1]

    @property
    def removed(self) -> set[str]:
        return {mark for mark, removed in self.absent.items() if removed}

    def then(self, fingerprint: str | None) -> Lineage:
        """One version later. A file's is named by its fingerprint, so lakes that each read it agree."""
        version = fingerprint[:_DIGITS] if fingerprint else os.urandom(_DIGITS // 2).hex()
        return self if self.versions[-1:] == (version,) else Lineage((*self.versions, version), self.absent)

    def without(self, marks: Mapping[str, bool]) -> Lineage:
        return Lineage(self.versions, {**self.absent, **marks})

    def is_ahead_of(self, other: Lineage) -> bool:
        # Labels that were changed and changed back bring an old version round again.
        circular = self.current in other.versions
        return other.current in self.versions and (not circular or len(self.versions) > len(other.versions))


def mark(key: str) -> str:
    """What a run is known by within its source, in every lake."""
    return hashlib.sha256(key.encode()).hexdigest()[:_DIGITS]
