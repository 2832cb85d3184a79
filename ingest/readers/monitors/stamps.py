"""Timestamps as monitors print them, and as a spreadsheet saves them again."""

import re
from contextlib import suppress
from datetime import datetime, timedelta

from benchlake.ingest.refusals import BadFile

HOUR = timedelta(hours=1)
_STAMP = re.compile(
    r"(\d{1,4})([-/.])(\d\d?)\2(\d{1,4}),?[ T]+(\d\d?):(\d\d):(\d\d)(?:[.,](\d+))?\s*([AP]M)?", re.IGNORECASE
)


def clocks_went_back(previous: datetime, moment: datetime) -> bool:
    """Whether an hour begins again as it ends, which it does when summer time does."""
    return previous.minute >= 55 and moment.minute < 5 and timedelta() < previous - moment < HOUR


class Stamps:
    """Where the year comes last, a file's first date settles whether the month or the day comes first."""

    def __init__(self, month_first: bool | None = None) -> None:
        self._month_first = month_first

    def read(self, text: str) -> datetime:
        """The local time as written, or ValueError."""
        if len(text) >= len("2000-01-01 00:00:00"):
            with suppress(ValueError):
                moment = datetime.fromisoformat(text.replace("/", "-"))
                return moment.replace(tzinfo=None) if moment.tzinfo else moment
        match = _STAMP.fullmatch(text)
        if not match:
            raise ValueError(f"'{text[:40]}' is not a date and a time to the second, such as 2025/01/31 14:05:09.250")
        hour, minute, second = map(int, match.group(5, 6, 7))
        if match[9]:
            hour = hour % 12 + 12 * (match[9].upper() == "PM")
        return datetime(*self._date(match), hour, minute, second, int((match[8] or "").ljust(6, "0")[:6]))

    def _date(self, match: re.Match[str]) -> tuple[int, int, int]:
        first, second, third = map(int, match.group(1, 3, 4))
        if len(match[1]) == 4:
            return first, second, third
        if self._month_first is None:
            if match[2] != "." and max(first, second) <= 12:
                raise BadFile(f"in '{match[0]}', the day or the month may come first. Save dates as 2025-01-31")
            self._month_first = match[2] != "." and first <= 12
        year = third if len(match[4]) == 4 else 2000 + third
        return (year, first, second) if self._month_first else (year, second, first)
