"""docs/reading.md against the product."""

import re
from pathlib import Path

from benchlake.ingest import log, text, uploads
from benchlake.ingest.readers import latency_csv
from benchlake.ingest.readers.table import files, runs

DOCS = Path(__file__).parents[3] / "docs"
PAGE = (DOCS / "reading.md").read_text()


def test_the_table_of_formats_is_what_the_command_lists(benchlake):
    rows = re.findall(r"^\| \[`(\w+)`\]\((.+?)\) \| (.+) \|$", PAGE, re.MULTILINE)
    listed = {row["format"]: row["description"] for row in benchlake.rows("formats")}
    assert {name: description.replace("\\", "") for name, _, description in rows} == listed
    assert [name for name, page, _ in rows if f"`{name}`" not in (DOCS / page).read_text()] == []


def test_the_stated_limits_are_the_real_ones():
    stated = [
        f"a file | {log.MAX_FILE_BYTES >> 30} GiB",
        f"{log.MAX_UNZIPPED_BYTES >> 30} GiB, or {log.MAX_GZIP_RATIO} times",
        f"Parquet | {log.MAX_WHOLE_BYTES >> 20} MiB",
        f"{log.MAX_JSON_PARTS:,} arrays",
        f"a line | {text.MAX_LINE_BYTES >> 20} MiB",
        f"{runs.MAX_RUNS:,} runs, {runs.MAX_ROUNDS:,} rounds, {files.MAX_COLUMNS:,} columns",
        f"{latency_csv.MAX_VALUES:,} values",
        f"an upload | {uploads.MAX_UPLOAD_MIB} MiB",
        f"{uploads.MAX_UNPACKED_MIB:,} MiB unpacked, {uploads.MAX_ZIP_FILES:,} files, {uploads.MAX_DEPTH} folders",
    ]
    assert [limit for limit in stated if limit not in PAGE] == []
