"""The two sides of a change, as `compare` would take them."""

from benchlake.analysis.history.history import History
from benchlake.analysis.history.wording import Event


def sides(history: History, event: Event) -> dict[str, str] | None:
    """The `dimension` that tells the last value before the change from the first after it, with `base` and `new`."""
    at, runs = event.typical["at"], history.last_runs
    for dimension in filter(None, [history.line.column, "experiment", *history.moving]):
        base, new = runs[dimension][at - 1], runs[dimension][at]
        if base != new and None not in (base, new):
            return {"metric": history.metric.name, "dimension": dimension, "base": str(base), "new": str(new)}
    return None
