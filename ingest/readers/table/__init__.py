"""Any table of measurements, as CSV, TSV, JSON Lines or Parquet. A value column is a quantity, then its unit.

    model,device,batch,Latency (ms)
    mobilenet,cpu,1,4.2
    mobilenet,cpu,1,4.1

What the headers leave open, `--value`, `--column`, `--wide` and `--decimal` settle. Nothing is guessed.
"""

from collections.abc import Iterator

from benchlake.ingest.columnar import Numbers
from benchlake.ingest.log import Log
from benchlake.ingest.reader import BadFile, Declined, Reader
from benchlake.ingest.readers.table.files import MAX_COLUMNS, open_table
from benchlake.ingest.readers.table.layout import layout, no_value_column
from benchlake.ingest.readers.table.runs import GAPS, Runs
from benchlake.lake.records import Run

_TEXT = (".csv", ".tsv", ".jsonl", ".ndjson")


def recognise(log: Log) -> bool:
    is_text = log.name.endswith(_TEXT) and log.first_line and "\0" not in log.first_line
    return bool((is_text or (log.name.endswith(".parquet") and log.head_bytes)) and open_table(log))


def read(log: Log) -> Iterator[Run]:
    table = open_table(log)
    runs, columns = Runs(Numbers(log, table.delimiter, GAPS)), None
    for block in table.blocks():
        if len(block.names) > MAX_COLUMNS:
            raise BadFile(f"it has over {MAX_COLUMNS:,} columns, the limit. Save it with a row for each value")
        columns = layout(tuple(block.names), table.rules)
        if not columns.is_table:
            raise Declined(no_value_column(block.names))
        if columns.clash:
            raise BadFile(columns.clash)
        for run in runs.pieces(block, columns):
            if len({(summary.metric, summary.statistic) for summary in run.summaries}) < len(run.summaries):
                log.say("several rows give one statistic of one run. All are kept, and `results` shows their mean")
            yield run
        block.report(log)
    if columns:
        log.say(columns.description)


READER = Reader("table", "Any CSV, TSV, JSON Lines or Parquet table of measurements", recognise, read, last_resort=True)
