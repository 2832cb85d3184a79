"""What a saved lake remembers of the runs that lost values to damage, so that their log can give those back."""

from __future__ import annotations

import msgspec


class LostRun(msgspec.Struct, gc=False):
    """`counts` says how many values it had, by table and metric, as in `samples latency_s`. They may be lost too."""

    run_id: int
    mark: str
    given: str
    relabelled: str | None
    counts: dict[str, int]

    @property
    def has_labels(self) -> bool:
        return self.given != "{}" or bool(self.relabelled)
