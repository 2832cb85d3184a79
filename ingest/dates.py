"""Dates and times as tables and logs spell them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from benchlake.ingest.log import Log
from benchlake.notices import Option, Phrase

ORDERS = {"day_first": True, "month_first": False}  # the roles that a user can give to a column of dates

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_YEAR_LAST = r"(\d\d?)([-/.])(\d\d?)[-/.](?:20)?\d\d"
_DAY = re.compile(
    rf"(?:19|20)\d\d([-/._]?)[01]\d\1[0-3]\d(?!\d{{1,3}}$|\.\d)|20\d\d[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]20\d\d|\d\d?/\d\d?/\d\d\b"
    rf"|(?:[a-z]{{3}},? )?(?:\d\d?[ -]{_MONTH}[ -]|{_MONTH} +\d\d?,? (?:[\d:]+ )?)\d{{2,4}}",
    re.IGNORECASE,
)
_TIME = re.compile(r"(?:[T _,-]+(\d\d?)[-:_.]?(\d\d)(?:[-:_.]?(\d\d)([.,]\d+)?)?(?: ?([ap])m)?[ \w:+-]{0,10})?", re.I)
_PLAIN_TIME = re.compile(r"T?[\d\W_]*(?:[AaPp][Mm])? ?(?:Z|UTC|[A-Z]{2,3}T)?[\d :+-]*")
_OFFSET = re.compile(r"(?: |(?<=:\d\d))([-+])([01]\d):?([0-5]\d)$")
_SERIAL = re.compile(r"([3-6]\d{4})(?:[.,](\d+))?")  # a spreadsheet's count of days, from 1982 to 2091
_EPOCH = re.compile(r"(1[2-9]\d{8}|2[01]\d{8})(?:\d{3}|\d{6}|\d{9})?(?:\.\d+)?")


def is_date(cell: str) -> bool:
    match = _DAY.match(cell)
    return bool(match and _TIME.fullmatch(cell, match.end()))


def is_surely_date(cell: str) -> bool:
    """Even under a name that does not say so. `80/10/10` is a split, and `2031-01-02_1200_fp16` a name."""
    match = _DAY.match(cell)
    if not (match and re.search(r"(?:19|20)\d\d", match[0]) and moment(cell, True)):
        return False
    return _PLAIN_TIME.fullmatch(cell, match.end()) is not None


def is_epoch(cell: str) -> bool:
    """Whether it counts the seconds since 1970, or their thousandths, millionths or billionths."""
    return _EPOCH.fullmatch(cell) is not None


def day(cell: str) -> str:
    """Text that is equal for the times of one day, and empty for what is no date."""
    if match := _EPOCH.fullmatch(cell):
        return str(int(match[1]) // 86400)
    if match := _SERIAL.fullmatch(cell):
        return match[1]
    return match[0] if (match := _DAY.match(cell)) else ""


def note_if_unordered(log: Log, column: str, cell: str, day_first: bool | None) -> None:
    if day_first is None and is_date(cell) and moment(cell, None) is None:
        said = "its dates could have the day or the month first, so they part the runs but are not stored"
        log.say(Phrase("{}. To store them, pass {} or {}", said, *(Option("column", {column: way}) for way in ORDERS)))


def day_comes_first(cells: Iterable[str], role: str = "") -> bool | None:
    """The order of a column of such dates as 03/04/2031, if any of them shows it, or else the column's `role`."""
    for cell in cells:
        if match := re.match(_YEAR_LAST, cell):
            if match[2] == "." or int(match[1]) > 12:
                return True
            if int(match[3]) > 12:
                return False
    return ORDERS.get(role)


def moment(cell: str, day_first: bool | None) -> datetime | None:
    """The time as the clock there showed it. None if it is no date, or if the order of day and month is unknown."""
    if match := _EPOCH.fullmatch(cell):
        return datetime.fromtimestamp(int(match[1]), UTC).replace(tzinfo=None)
    if match := _SERIAL.fullmatch(cell):
        return datetime(1899, 12, 30) + timedelta(int(match[1]), round(float(f"0.{match[2] or 0}") * 86400))
    if not (match := _DAY.match(cell)) or not (date := _date(match[0], day_first)):
        return None
    if (time := _TIME.match(cell, match.end())) and time[1]:
        hour = int(time[1]) % 12 + 12 * (time[5].lower() == "p") if time[5] else int(time[1])
        micro = int(float(f"0.{time[4][1:7]}") * 1e6 + 0.5) if time[4] else 0
        with suppress(ValueError):
            return date.replace(hour=hour, minute=int(time[2]), second=int(time[3] or 0), microsecond=micro)
    return date


def in_utc(text: str) -> datetime | None:
    """A date that stands alone, in any spelling that has one reading. One that names no zone stays as it is."""
    with suppress(ValueError, OverflowError):
        found = datetime.fromisoformat(text)
        return found.astimezone(UTC).replace(tzinfo=None) if found.tzinfo else found
    zone = _OFFSET.search(text)
    found_there = moment(text[: zone.start()] if zone else text, day_comes_first([text]))
    if not (found_there and zone):
        return found_there
    return found_there - int(f"{zone[1]}1") * timedelta(hours=int(zone[2]), minutes=int(zone[3]))


@lru_cache(maxsize=1024)
def _date(text: str, day_first: bool | None) -> datetime | None:
    from dateutil.parser import parse

    match = re.match(_YEAR_LAST, text)
    if match and day_first is None and int(match[1]) != int(match[3]):
        return None
    try:
        date: datetime = parse(text.replace("_", "-"), dayfirst=bool(match and day_first), ignoretz=True)
    except (ValueError, OverflowError):
        return None
    return date
