"""Measure ML workloads, keep the results in a DuckDB lake, and get answers that are right.

The names here are the library. Every module below is internal.
"""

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
from benchlake.errors import BenchlakeError, LakeError, NothingToDraw, QueryError, UsageError
from benchlake.notices import Notice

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
