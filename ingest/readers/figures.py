"""From the figures and labels that a tool printed to records. A printed 0 was not measured, and is left out."""

import math
import re
from collections.abc import Mapping

from benchlake.ingest.spelling import number
from benchlake.lake.records import Param, Samples, Summary

ENDS_EARLY = "the log ends before the results"


def once(**figures: float | None) -> list[Samples]:
    """Metrics that are measured once a run."""
    return [Samples(metric, [value]) for metric, value in figures.items() if value and 0 < value < math.inf]


def summaries(metric: str, figures: Mapping[str, float | None], count: int | None = None) -> list[Summary]:
    return [
        Summary(metric, name, value, count or None) for name, value in figures.items() if value and 0 < value < math.inf
    ]


def percentile(rank: str) -> str:
    """The statistic's name: `median` for 50.00, `p99.9` for 99.90."""
    return "median" if number(rank) == 50 else f"p{number(rank):g}"


def stated(**params: Param | None) -> dict[str, Param]:
    """The parameters that the log gives."""
    return {name: value for name, value in params.items() if value}


def known(**params: Param | None) -> dict[str, Param]:
    """As `stated`, for settings of which 0 or false is a value."""
    return {name: value for name, value in params.items() if value is not None and value != ""}


def model_name(path: str | None) -> str | None:
    """A file's name less its last extension, whichever system wrote the path."""
    name = re.split(r"[/\\]", (path or "").rstrip("/\\"))[-1]
    return name.rpartition(".")[0] or name or None
