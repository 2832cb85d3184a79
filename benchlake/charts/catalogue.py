"""Every kind of figure, and the choices that each takes. A figure's name starts with its kind."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from benchlake.analysis.scope import Scope
from benchlake.charts.figure import Choices, Figure, usual_name
from benchlake.charts.figures import (
    across,
    choosing,
    comparisons,
    history,
    layers,
    resources,
    scaling,
    tuning,
    variance,
)
from benchlake.charts.file_names import file_name
from benchlake.charts.kind import FigureEntry
from benchlake.errors import UsageError, unknown
from benchlake.notices import Notice, Option, Phrase

_FAMILIES = (variance, across, tuning, scaling, resources, comparisons, choosing, layers, history)
KINDS = {name: kind for family in _FAMILIES for name, kind in family.KINDS.items()}

Renaming = Callable[[str, str, bool], str]


def figures(
    scope: Scope,
    choices: Choices,
    only: Sequence[str] = (),
    missed: Callable[[Notice], None] = lambda notice: None,
    rename: Renaming | None = None,
) -> Iterator[Figure]:
    """Build each of `entries`."""
    return (entry.figure() for entry in entries(scope, choices, only, missed, rename))


def name_for_files(name: str, scope: Scope, choices: Choices) -> str:
    """A figure's name, and after it the condition and the unusual choices that went into it."""
    kind = KINDS[name.partition("-")[0]]
    return file_name(name, scope, choices, kind.own_settings, kind.in_name)


def entries(
    scope: Scope,
    choices: Choices,
    only: Sequence[str] = (),
    missed: Callable[[Notice], None] = lambda notice: None,
    rename: Renaming | None = None,
) -> Iterator[FigureEntry]:
    """All that the data supports, or `only` those of some kinds, names or patterns such as `violin-*-big_dense`.

    `rename` gives a figure's name in a folder, from its usual and its full name, and whether it was named outright.
    """
    kinds = list(dict.fromkeys(kind for pattern in only or ["*"] for kind in _kinds(pattern)))
    settings = {setting for kind in kinds for setting in KINDS[kind].settings}
    if strays := sorted(set(choices.given) - settings):
        raise unknown("setting", strays[0], settings, UsageError)
    _ = choices.page  # a bad one is refused even where no figure has pages
    unmet = set(only)
    for kind in kinds:
        for entry in KINDS[kind].entries(scope, choices, whole_report=not only):
            names = (full := name_for_files(entry.name, scope, choices), entry.name, usual_name(entry.name))
            met = {one for one in only if one == kind or any(fnmatchcase(name, one) for name in names)}
            if met or not only:
                unmet -= met
                name = full if full in only and full != entry.name else entry.name
                yield replace(entry, name=rename(name, full, name in only) if rename else name)
    if unmet:
        missed(Notice("no_such_figure", f"No figure is named {' or '.join(sorted(unmet))}."))


def _kinds(pattern: str) -> list[str]:
    first = pattern.partition("-")[0]
    kinds = [kind for kind in KINDS if fnmatchcase(kind, first)]
    if not kinds:
        error = unknown("kind of figure", first, KINDS)
        raise UsageError(error.cause, Phrase("{} {} names the figures.", error.remedy, Option("list", True)))
    return kinds
