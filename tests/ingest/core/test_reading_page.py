"""docs/reading.md against the product."""

from pathlib import Path

from benchlake.ingest import log, markdown, text, uploads
from benchlake.ingest.readers import latency_csv
from benchlake.ingest.readers.table import runs
from benchlake.ingest.readers.table.finding import binary, tables

DOCS = Path(__file__).parents[3] / "docs"
PAGE = (DOCS / "reading.md").read_text()


def test_every_format_is_on_a_page(benchlake):
    pages = "".join(page.read_text() for page in (DOCS / "formats").glob("*.md"))
    assert [row["format"] for row in benchlake.rows("formats") if f"`{row['format']}`" not in pages] == []


def test_the_stated_limits_are_the_real_ones():
    stated = [
        f"a file | {log.MAX_FILE_BYTES >> 30} GiB",
        f"{log.MAX_UNZIPPED_BYTES >> 30} GiB, or {log.MAX_GZIP_RATIO} times",
        f"Parquet | {log.MAX_WHOLE_BYTES >> 20} MiB",
        f"{log.MAX_JSON_PARTS:,} arrays",
        f"trace, unpacked | {log.MAX_TRACE_BYTES >> 30} GiB",
        f"a line | {text.MAX_LINE_BYTES >> 20} MiB",
        f"{runs.MAX_RUNS:,} runs, {runs.MAX_ROUNDS:,} rounds, {tables.MAX_COLUMNS:,} columns",
        f"{runs.MAX_LABELS:,} labels",
        f"{binary.MAX_SHEET_CELLS:,} cells",
        f"a page or log | {markdown.MAX_TABLE_CHARS >> 20} MiB",
        f"{latency_csv.MAX_VALUES:,} values",
        f"an upload | {uploads.MAX_UPLOAD_MIB} MiB",
        f"{uploads.MAX_UNPACKED_MIB:,} MiB unpacked, {uploads.MAX_ZIP_FILES:,} files, {uploads.MAX_DEPTH} folders",
    ]
    assert [limit for limit in stated if limit not in PAGE] == []
