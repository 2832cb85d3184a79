"""What is no parameter of a cell, and yet must stay as it was for the cell to be resumed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from benchlake.lake.records import Param


@dataclass(frozen=True)
class Pins:
    """`files` has the path of each of the cell's files as it was spelt, and its digest if it was there."""

    options: Mapping[str, Param]
    files: Sequence[tuple[str, str | None]]

    def changed(self, now: Pins) -> str | None:
        """What differs for the same cell. Its files are matched by place, since a path has many spellings."""
        for name, before in self.options.items():
            if now.options.get(name, before) != before:
                return f"{name} (it was {before or 'not given'})"
        paired = zip(self.files, now.files, strict=False)
        return self.changed_file({path: digest for (path, _), (_, digest) in paired})

    def changed_file(self, digests: Mapping[str, str | None]) -> str | None:
        differing = (path for path, before in self.files if before and digests.get(path) not in (None, before))
        return next((f"the bytes of {path}" for path in differing), None)
