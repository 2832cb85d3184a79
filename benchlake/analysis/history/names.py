"""Names for changes that stay when a worse one is found, as their places do not."""

from collections.abc import Sequence

from benchlake.analysis import identity
from benchlake.analysis.history.history import History
from benchlake.analysis.history.wording import Event


def of_changes(history: History, events: Sequence[Event]) -> identity.Named:
    """A change is named after the first run that shows it."""
    run_ids = history.last_runs["run_id"]
    return identity.of_runs(history.groups.scope.lake, [run_ids.gather(event.rows["at"]).to_list() for event in events])


def place_of(named: identity.Named, asked: str) -> int | None:
    """Of the change with this name, or with this number from the worst."""
    if (place := named.find(asked)) is not None:
        return place
    return int(asked) - 1 if asked.isdecimal() and 0 < int(asked[:12]) <= len(named.names) else None
