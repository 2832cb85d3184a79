"""Which stored tables a query may read, so that their files can be verified first. It errs towards too many."""

import re
from functools import cache
from pathlib import Path

from benchlake.lake.columns import COLUMNS

_ALWAYS = frozenset(("sources", "runs", "contents"))  # they are small, and nearly every view joins them
_VIEWS = Path(__file__).parents[1] / "views.sql"
_WORD = re.compile(r"\w+")
_STRING = re.compile(r"'[a-z]+'")


def tables_read(query: str, ours: bool) -> set[str]:
    """Our own queries say 'samples' as a value. In a user's, even that can name a view."""
    words = set(_WORD.findall((_STRING.sub("", query) if ours else query).lower()))
    return set(_ALWAYS).union(*(tables for name, tables in _tables_by_name().items() if name in words))


@cache
def _tables_by_name() -> dict[str, set[str]]:
    """Each view is defined after those that it reads."""
    reach = {table: {table} for table in COLUMNS}
    for name, body in re.findall(r"CREATE VIEW (?:stored\.)?(\w+) AS(.*?);", _VIEWS.read_text(), re.DOTALL):
        read = re.findall(r"(?:stored|main)\.(\w+)", body)
        reach[name] = reach.get(name, set()).union(*(reach[other] for other in read))
    return reach
