"""A row's label cells as a run's labels, parameters and `env`."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from benchlake.ingest.columnar import Block, Numbers
from benchlake.ingest.decisions import Use
from benchlake.ingest.readers.table import roles
from benchlake.ingest.readers.table.deciding.columns import Column
from benchlake.lake.labels import device_name, param_value
from benchlake.lake.records import Param

_DECIMAL = re.compile(r"[-+]?(?:0|[1-9]\d*)\.(\d+)")
_UNSET = ("", "nan", "NaN", "N/A", "n/a", "-", "—", "–")


@lru_cache(maxsize=4096)
def label(role: str, cell: str) -> Param:
    cell = unicodedata.normalize("NFC", cell)  # macOS spells é in two parts
    if role in roles.RUN_COLUMNS:
        return device_name(cell) if role == "device" else cell
    return cell if role == "commit" else param_value(cell)


class Labeller:
    """Spells one column's cells. They become numbers only where that loses nothing that tells two of them apart."""

    __slots__ = ("_column", "_constant", "_fixed", "_numbers", "_textual")

    def __init__(self, column: Column, block: Block, numbers: Numbers) -> None:
        self._column, self._numbers = column, numbers
        cells = block.columns[column.place]
        self._constant = next(filter(None, cells), "") if column.use is Use.ENVIRONMENT else ""
        self._textual, self._fixed = False, 0
        if column.use is not Use.LABEL and not column.profile.whole:
            self._look([numbers.respelt(cell) for cell in set(cells)])
        elif column.use is not Use.LABEL and not column.given:
            self._textual = "." in "".join(cells) and bool(roles.VERSION.fullmatch(column.plain))

    def identity(self, cell: str) -> Param | None:
        """What stands for the cell in a run's key, whatever the other rows hold."""
        if cell in _UNSET and (not cell or self._column.use is not Use.LABEL):
            return None
        return label(self._column.target, cell if self._column.use is Use.LABEL else self._numbers.respelt(cell))

    def value(self, cell: str, identity: Param) -> Param:
        if not (self._textual or self._fixed):
            return identity
        plain = self._numbers.respelt(cell)
        match = _DECIMAL.fullmatch(plain)
        if self._textual:
            return plain if match or plain.isdecimal() else identity
        return float(plain) if match and len(match[1]) == self._fixed and isinstance(identity, str) else identity

    def is_env(self, cell: str) -> bool:
        """A fact of the machine that changes further down the file parts runs after all."""
        column = self._column
        return column.use is Use.ENVIRONMENT and (cell == self._constant or not column.profile.constant)

    def _look(self, cells: Sequence[str]) -> None:
        """0.25 and 0.50 were printed to a width. The 0 of 3.10 beside 3.9 was meant."""
        decimals = {cell: len(match[1]) for cell in cells if (match := _DECIMAL.fullmatch(cell))}
        widths = set(decimals.values())
        padded = any(isinstance(param_value(cell), str) for cell in decimals)
        if roles.VERSION.fullmatch(self._column.plain) or self._column.target == "commit":
            self._textual = True
        elif padded and len(widths) == 1 and (len(decimals) > 1 or roles.SETTING.fullmatch(self._column.plain)):
            self._fixed = widths.pop()
        else:
            self._textual = padded
