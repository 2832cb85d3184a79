"""Any table of measurements, as CSV, TSV, JSON, JSON Lines, Parquet, XLSX, Markdown or lines of `key=value`.

    model,device,batch,Latency (ms)
    mobilenet,cpu,1,4.2
    mobilenet,cpu,1,4.1

`finding` gives a file's tables as cells of text. `deciding` says what each column is, from its name and its cells.
`runs` turns the rows into runs, and the decisions go to the log, for the user to see and to overrule.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from itertools import chain, islice

from benchlake.ingest.columnar import Numbers
from benchlake.ingest.decisions import TableDecisions
from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.table import totals
from benchlake.ingest.readers.table.deciding import counts, dating, evidence
from benchlake.ingest.readers.table.deciding.columns import Caption, Rules
from benchlake.ingest.readers.table.deciding.layout import Layout, decide
from benchlake.ingest.readers.table.deciding.profile import Content
from benchlake.ingest.readers.table.finding import captions, files
from benchlake.ingest.readers.table.finding.tables import MAX_COLUMNS, Table
from benchlake.ingest.readers.table.runs import Reading, Runs
from benchlake.ingest.refusals import BadFile, Declined
from benchlake.lake.records import Run
from benchlake.metrics import metric
from benchlake.notices import Option, Phrase, some

_ONLY_TABLES = (*files.SEPARATED, *files.WORKBOOKS, ".parquet")
_MOST_TABLES_TRIED = 200
_ROWS_SAMPLED, _CELLS_SHOWN, _CHARS_SHOWN = 30, 3, 40
_NO_PART_OF_A_QUANTITY = re.compile(r"\d+|\.\w+$")


class _Search:
    """A file's tables, each with its layout if it holds results. `doubt` says why one that might was passed over."""

    def __init__(self, log: Log) -> None:
        self._log, self._rules = log, Rules.of(log.hints)
        self.standing = evidence.Standing.of(log)
        self._layouts: dict[int, Layout] = {}
        self._results: set[int] = set()
        self.doubt: str | None = None
        self.header: str | None = None
        self.tables = self._decided()

    @property
    def count(self) -> int:
        return len(self._layouts)

    def reach_results(self) -> bool:
        """Go on to the first table of results. A long table is judged by its first rows."""
        seen: set[int] = set()
        for table, layout in self.tables:
            if layout:
                self.tables = chain([(table, layout)], self.tables)
                return True
            if table.number in seen or len(seen) > _MOST_TABLES_TRIED:
                break
            seen.add(table.number)
        return False

    def _decided(self) -> Iterator[tuple[Table, Layout | None]]:
        promising = bool(self.standing.points or self.standing.is_meant or self._rules.values)
        for table in files.tables(self._log, promising):
            if len(table.block.names) > MAX_COLUMNS:
                cause = f"it has over {MAX_COLUMNS:,} columns, the limit. Save it with a row for each value"
                raise BadFile(cause) if self._results or self._log.named else Declined(cause)
            layout = self._layouts.get(table.number)
            if layout is None or _has_news(table, layout):
                caption = _caption(self._log, table)
                layout = self._layouts[table.number] = decide(table.block, self._rules, caption, layout)
                verdict = evidence.judge(layout, self.standing, table.nested)
                self.doubt, self.header = self.doubt or verdict.doubt, self.header or verdict.header
                if verdict.holds_results:
                    self._results.add(table.number)
            yield table, layout if table.number in self._results else None


def _has_news(table: Table, layout: Layout) -> bool:
    """Whether later rows have a column that the first ones lacked or left empty."""
    columns = table.block.columns
    empty = (column for column in layout.columns if column.profile.content is Content.NOTHING)
    return len(columns) > len(layout.columns) or any(any(columns[column.place]) for column in empty)


@lru_cache(maxsize=1)  # a file is read straight after it is recognised
def _search(log: Log) -> _Search:
    return _Search(log)


def recognise(log: Log) -> bool:
    search = _search(log)
    try:
        if search.reach_results():
            return True
    except BadFile as error:
        # Projects hold broken JSON and workbooks on purpose, and those are no fault of the user's.
        if log.named or not log.name.endswith((".json", *files.WORKBOOKS, *evidence.PAGES)):
            raise
        if search.standing.points:
            raise Declined(error.text) from error
    if search.doubt or (search.header and search.standing.points and log.name.endswith(_ONLY_TABLES)):
        raise Declined(search.doubt or _no_measurement(search.header or ""))
    return False


def read(log: Log) -> Iterator[Run]:
    search = _search(log)
    _search.cache_clear()
    runs, readings, numbers = Runs(log), dict[int, Reading](), None
    decided_at = 0  # the first line of the last block that a decision rests on
    for table, layout in search.tables:
        if layout is None:
            continue
        numbers = numbers or Numbers(log, table.delimiter)
        reading = readings.get(table.number)
        if reading is None or reading.layout is not layout:
            if layout.clash:
                raise BadFile(layout.clash)
            reading = readings[table.number] = Reading.of(layout, table.block, numbers, table.title)
            _tell(log, table, layout)
            decided_at = log.last_block.start
        else:
            numbers.settle(table.block, [column.place for column in layout.values])
        yield from runs.pieces(table.block, reading)
        table.block.report(log)
    if not readings:
        raise Declined(search.doubt or _no_measurement(search.header or log.first_line[:200]))
    if search.doubt:
        cause = "one of its tables was left out: it looks like a profile, or not like results. To read it, pass {}"
        log.say(Phrase(cause, Option("as_", "table")))
    # A block that is not full yet may be decided otherwise when it is, and so may a total or a NaN.
    if search.count == 1 and decided_at < log.last_block.start and table.further and not runs.is_provisional:
        log.sequel = partial(_added_rows, log, table.further, runs, *readings.values())


def _added_rows(log: Log, further: Callable[[], Iterator[Table]], runs: Runs, reading: Reading) -> list[Run] | None:
    """None for anything but more good rows of the file's one table. A comment may be the title of another."""
    pieces: list[Run] = []
    lines: set[int] = set()
    layout = reading.layout
    for table in further():
        block = table.block
        if table.number or _has_news(table, layout) or totals.may_be_among(block, layout):
            return None
        reading.numbers.settle(block, [column.place for column in layout.values])
        pieces += runs.pieces(block, reading)
        lines |= set(block.lines) - block.bad.keys()
    return pieces if len(lines) == len(log.last_block) and not runs.is_provisional else None


def first_table(log: Log) -> TableDecisions | None:
    """What the columns of a file that is not read would be, for a user who can say what they are."""
    with suppress(BadFile, Declined, RecursionError):
        for table in files.tables(log, promising=True):
            if len(table.block.names) <= MAX_COLUMNS:
                return _decisions(table, decide(table.block, Rules.of(log.hints), _caption(log, table)))
            break
    return None


def _caption(log: Log, table: Table) -> Caption | None:
    return captions.of(table.above, _NO_PART_OF_A_QUANTITY.sub("", log.name))


def _decisions(table: Table, layout: Layout) -> TableDecisions:
    distinct = (dict.fromkeys(filter(None, cells[:_ROWS_SAMPLED])) for cells in table.block.columns)
    shown = tuple(tuple(cell[:_CHARS_SHOWN] for cell in islice(cells, _CELLS_SHOWN)) for cells in distinct)
    return TableDecisions(table.line, table.title, layout.decisions, shown)


def _tell(log: Log, table: Table, layout: Layout) -> None:
    """The third step: say what was decided."""
    if not any(earlier.columns == layout.decisions for earlier in log.decisions[-20:]):
        log.decisions.append(_decisions(table, layout))
    for note in filter(None, (_without_unit(layout), _without_span(layout), dating.note(layout.date))):
        log.say(note)


def _without_span(layout: Layout) -> str | None:
    column = next((column for column in layout.values if column.reason == counts.OF_UNKNOWN_SPAN), None)
    if not (column and column.name.scale):
        return None
    cause = "{} may cover all the calls that a row counts, so it is no latency. If it is one call's time, pass {}"
    return Phrase(cause, column.written, Option("value", {column.key: f"latency_s:{column.name.scale.spelt}"}))


@lru_cache(maxsize=256)
def _without_unit(layout: Layout) -> str | None:
    """An accuracy has no unit by nature. A latency with none is worth a word."""
    bare = [
        (column, name)
        for column in layout.values
        if column.measure and not (column.given or layout.depends_on_row(column))
        if not metric(name := column.measure.metric).unit and (column.name.unit or name == "value")
    ]
    if not bare:
        return None
    first, name = bare[0]
    example = f"{name}{first.name.unit.suffix}" if first.name.unit and name != "time" else "latency_s"
    cause = "no unit is given for {}, so the numbers are stored as they stand. To name one, pass {}"
    shown = some([column.written or column.key for column, _ in bare])
    return Phrase(cause, shown, Option("value", {"*" if first.side else first.key: f"{example}:UNIT"}))


def _no_measurement(header: str) -> str:
    cause = "no column looks like a measurement; its header is '{}'. If one is, pass {}"
    return Phrase(cause, header, Option("value", {"COLUMN": "METRIC:UNIT"}))


READER = Reader(
    "table", "Any table of measurements: CSV, TSV, JSON, Parquet, XLSX or Markdown", recognise, read, last_resort=True
)
