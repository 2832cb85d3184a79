"""What sources and runs are known by in every lake, so that `merge` can tell them apart and knows which has more.

Neither paths nor ids can tell: two boards may share a host name and their paths, and a copied lake shares its ids.
So each state of a source is a *version* with a random name, and each run has the *mark* of its key.
"""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

_DIGITS = 16


class Version(NamedTuple):
    """`sha256` and `bytes` are of a file's unpacked bytes. A capture has none, nor has an old version of format 1."""

    name: str
    sha256: str | None = None
    bytes: int | None = None


def new_version() -> str:
    return os.urandom(_DIGITS // 2).hex()


def versions_in(source: Mapping[str, Any]) -> list[Version]:
    """The versions that a row of `sources` names, the current one last. The table `versions` has the others."""
    *earlier, current = source["versions"].split()
    prefix = "unpacked_" if source["unpacked_sha256"] else ""
    return [*map(Version, earlier), Version(current, source[f"{prefix}sha256"] or None, source[f"{prefix}bytes"])]


def absent_marks(source: Mapping[str, Any]) -> dict[str, bool]:
    """The runs that a source lacks here: true for those that are to stay out, false for those that may yet come."""
    marks: dict[str, bool] = json.loads(source["absent"])
    return marks


def mark(key: str) -> str:
    """A digest, because `export` may take a home folder out of the key itself."""
    return hashlib.sha256(key.encode()).hexdigest()[:_DIGITS]
