"""What sources and runs are known by in every lake, so that `merge` can tell them apart and knows which has more.

Neither paths nor ids can tell: two boards may share a host name and their paths, and a copied lake shares its ids.
So each state of a source is a *version* with a random name, and each run has the *mark* of its key.

A watcher or a recording makes a version every second or two. Those form a *stretch*, and are named `<stretch>.<step>`.
Only one process ever adds to a stretch, so its latest version stands for all before it, which need not be kept.
"""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

_DIGITS = 16


class Version(NamedTuple):
    """`sha256` and `bytes` are of a file's unpacked bytes. A capture has none, nor has an old version of format 1."""

    name: str
    sha256: str | None = None
    bytes: int | None = None


class Lineage:
    """The versions of these names, and the earlier ones of their stretches."""

    def __init__(self, names: Iterable[str]) -> None:
        self.steps = dict(sorted(map(stretch_and_step, names)))  # the latest, by stretch

    def __contains__(self, name: str) -> bool:
        stretch, step = stretch_and_step(name)
        return step <= self.steps.get(stretch, -1)


def new_version() -> str:
    return os.urandom(_DIGITS // 2).hex()


def stretch_and_step(name: str) -> tuple[str, int]:
    """Any other version is a stretch by itself."""
    stretch, _, step = name.partition(".")
    return stretch, int(step or 0)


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
