"""The memory of `ingest` and `stats` for the largest table of parameters that is read: at both its limits."""

import csv

from harness import BENCHLAKE, Figure, timed

from benchlake.ingest.readers.table.finding.tables import MAX_COLUMNS
from benchlake.ingest.readers.table.runs import MAX_LABELS


def measure(scratch, large):
    table, lake, rows = scratch / "wide.csv", scratch / "lake", MAX_LABELS // MAX_COLUMNS
    write(table, rows)
    for words in (["ingest", table], ["stats"]):
        took = timed([*BENCHLAKE, *words, "--lake", lake])
        name = f"{words[0]} of {rows:,} runs in {MAX_COLUMNS:,} columns, peak memory"
        yield Figure(name, took.peak_mib, "MiB", at_most=1024, detail=f"{took.wall_s:.1f} s")


def write(table, rows):
    """Each row is a configuration of its own, and every option varies."""
    options = range(MAX_COLUMNS - 2)
    with table.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["model", *(f"option{n}" for n in options), "latency_s"])
        writer.writerows([f"net{row}", *(f"v{row % (n % 9 + 2)}" for n in options), 1 + row / 7] for row in range(rows))
