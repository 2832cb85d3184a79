"""Measure ML workloads, keep the results in a DuckDB lake, and get answers that are right.

The names here are the library. Every module below is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from benchlake.errors import BenchlakeError, LakeError, NothingToDraw, QueryError, UsageError
from benchlake.notices import Notice

if TYPE_CHECKING:
    from benchlake.api.lake import Lake
    from benchlake.api.recording.recorder import Recorder
    from benchlake.api.result import (
        ChooseResult,
        CompareResult,
        GateFailed,
        HistoryResult,
        IngestResult,
        LayersResult,
        Result,
        Unanswered,
    )

__all__ = [
    "BenchlakeError",
    "ChooseResult",
    "CompareResult",
    "GateFailed",
    "HistoryResult",
    "IngestResult",
    "Lake",
    "LakeError",
    "LayersResult",
    "NothingToDraw",
    "Notice",
    "QueryError",
    "Recorder",
    "Result",
    "Unanswered",
    "UsageError",
]

# Every worker and writer process imports this package, and none of them needs the library, so it loads on first use.
_HOMES = {"Lake": "api.lake", "Recorder": "api.recording.recorder"}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'api.result')}"), name)

    def __dir__() -> list[str]:
        return [*globals(), *(name for name in __all__ if name not in globals())]
