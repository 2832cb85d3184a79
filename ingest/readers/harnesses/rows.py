"""The rows of a harness's CSV, by column."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from benchlake.ingest import delimited
from benchlake.ingest.log import Log
from benchlake.ingest.refusals import BadFile
from benchlake.ingest.spelling import normalised, number
from benchlake.lake.labels import param_value

_TOTALS = ("total", "sum", "average", "mean")


@dataclass(frozen=True)
class NamedRow:
    """Both are keyed by the column in lower case. `numbers` has the numeric columns' cells that are not empty."""

    cells: dict[str, str]
    numbers: dict[str, float]

    def added_labels(self, log: Log, is_known: Callable[[str], bool]) -> dict[str, str]:
        """The cells of columns that a script added. A fraction there is likelier a measurement than a setting."""
        labels = {}
        for column, cell in self.cells.items():
            if cell and normalised(column) and not is_known(column):
                if isinstance(param_value(cell), float):
                    log.say(f"the column {column} is not the tool's own, and its fractions are left out")
                else:
                    labels[normalised(column)] = cell
        return labels


def named_rows(log: Log, header: delimited.Header | None, is_numeric: Callable[[str], bool]) -> Iterator[NamedRow]:
    if header is None:
        raise BadFile("it lacks this format's header. Check that it is whole")
    columns = [cell.lower() for cell in header.cells]
    numeric = [place for place, column in enumerate(columns) if is_numeric(column)]
    rows = []
    for line, cells in delimited.rows(log, header):
        if len(cells) == len(columns):
            rows.append((line, cells))
        else:
            log.skip(line, f"it has {len(cells)} cells, and the header has {len(columns)}")
    if len(rows) > 2 and rows[-1][1][0].lower() in _TOTALS:
        log.skip(rows.pop()[0], "it sums up the rows above it")
    mark = delimited.decimal_mark(log, header.delimiter, ((line, cells[at]) for line, cells in rows for at in numeric))
    for line, cells in rows:
        try:
            numbers = {columns[at]: number(cells[at], mark) for at in numeric if cells[at]}
        except ValueError as error:
            log.skip(line, str(error))
        else:
            yield NamedRow(dict(zip(columns, cells, strict=True)), numbers)
