"""A figure's full name, which spells all that went into it, so that another condition need replace no file."""

from collections.abc import Collection, Iterable

from benchlake.analysis.scope import Scope
from benchlake.analysis.statistics.verdicts import threshold_of
from benchlake.charts.figure import Choices, qualified_name
from benchlake.charts.figures.layers import TOP
from benchlake.charts.figures.scaling import AZIMUTH, ELEVATION
from benchlake.charts.figures.variance import BINS

# These pick a figure, whose usual name says which. `page` is added once it is known how many there are.
_SUBJECTS = {"metric", "model", "family", "dimension", "base", "new", "cost", "best", "change", "by", "profile"}
_SUBJECTS |= {"against", "experiments", "workload", "series", "sweep", "part", "run", "page"}
_USUAL: dict[str, str | float] = {"scale": "auto", "weights": "auto", "warmup": 0, "bins": BINS, "top": TOP}
_USUAL |= {"elevation": ELEVATION, "azimuth": AZIMUTH}


def condition_of(scope: Scope) -> str:
    """All of a scope's conditions as one."""
    conditions = [text.strip() for text in scope.conditions if text and text.strip()]
    return " AND ".join(f"({text})" if conditions[1:] else text for text in conditions)


def file_name(
    name: str, scope: Scope, choices: Choices, settings: Iterable[str] = (), in_name: Collection[str] = ()
) -> str:
    """`settings` are the choices that the figure takes. Its `name` already stands for those `in_name`."""
    usual = _USUAL
    if metric := choices.get("metric"):
        usual = usual | {"threshold": threshold_of(scope.lake.metric(metric))}
    given = {key: choices.get(key) for key in settings if key not in _SUBJECTS and key not in in_name}
    given["where"] = condition_of(scope)
    return qualified_name(name, {key: text for key, text in given.items() if text and _read(text) != usual.get(key)})


def _read(text: str) -> str | float:
    try:
        return round(float(text), 12)
    except ValueError:
        return text
