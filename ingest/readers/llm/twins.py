"""Files that a tool writes side by side, with the same results."""

from collections.abc import Callable

from benchlake.ingest.reader import Rival
from benchlake.ingest.readers.harnesses.markers import same_stem


def data_file_of(*formats: str) -> Callable[[str], list[Rival]]:
    """`run.log` gives way to a `run.json`, `run.jsonl` or `run.csv` of one of these formats."""
    return lambda name: [rival for format in formats for rival in same_stem(name, format, ".json", ".jsonl", ".csv")]
