"""Every kind of figure, and the choices that each takes. A figure's name starts with its kind."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from benchlake.analysis.scope import Scope
from benchlake.charts.figure import Choices, Figure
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
from benchlake.errors import UsageError, unknown
from benchlake.notices import Notice, Option, Phrase

Figures = Callable[[Scope, Choices], Iterator[Figure]]


@dataclass(frozen=True)
class Kind:
    """`unasked` gives a whole report fewer figures, where another kind repeats some."""

    figures: Figures
    settings: tuple[str, ...]
    unasked: Figures | None = None


_MODEL = ("metric", "model", "scale", "warmup")
_SEARCH = ("experiments", "workload", "objective", "scale")
_LAW = ("metric", "series", "terms", "auto", "weights", "predict", "scale", "warmup")

KINDS = {
    "rounds": Kind(variance.round_violins, _MODEL[1:]),
    "violin": Kind(variance.violins, _MODEL, variance.other_violins),
    "histogram": Kind(variance.histograms, (*_MODEL, "bins")),
    "ecdf": Kind(variance.ecdfs, _MODEL),
    "order": Kind(variance.orders, _MODEL),
    "across": Kind(across.across, ("metric", "family", "models", "scale", "warmup")),
    "progress": Kind(tuning.progress, ("experiments", "objective", "scale")),
    "trials": Kind(tuning.trials, _SEARCH),
    "pareto": Kind(tuning.pareto, _SEARCH),
    "knobs": Kind(tuning.knobs, _SEARCH),
    "surface": Kind(scaling.surfaces, (*_LAW, "elevation", "azimuth")),
    "curves": Kind(scaling.curves, _LAW),
    "residuals": Kind(scaling.residuals, _LAW),
    "share": Kind(scaling.shares, ("series",)),
    "sweep": Kind(resources.sweeps, ("sweep", "part", "scale")),
    "trace": Kind(resources.traces, ("run", "metric")),
    "ratios": Kind(comparisons.ratios, ("metric", "dimension", "base", "new", "statistic", "threshold", "warmup")),
    "grid": Kind(comparisons.grids, ("metric", "threshold")),
    "tradeoff": Kind(comparisons.trade_offs, ("metric", "cost", "scale")),
    "choice": Kind(choosing.choices_figures, choosing.SETTINGS, choosing.if_asked),
    "layers": Kind(layers.breakdowns, layers.SETTINGS),
    "change": Kind(history.changes, ("metric", "change", *history.SETTINGS)),
    "history": Kind(history.histories, ("metric", "model", *history.SETTINGS)),
}


def figures(
    scope: Scope, choices: Choices, only: Sequence[str] = (), missed: Callable[[Notice], None] = lambda notice: None
) -> Iterator[Figure]:
    """All that the data supports, or `only` those of some kinds, names or patterns such as `violin-*-big_dense`."""
    kinds = list(dict.fromkeys(kind for pattern in only or ["*"] for kind in _kinds(pattern)))
    settings = {setting for kind in kinds for setting in KINDS[kind].settings}
    if strays := sorted(set(choices.given) - settings):
        raise unknown("setting", strays[0], settings, UsageError)
    unmet = set(only)
    for kind in kinds:
        if not only:
            yield from (KINDS[kind].unasked or KINDS[kind].figures)(scope, choices)
            continue
        for figure in KINDS[kind].figures(scope, choices):
            if met := {pattern for pattern in only if pattern == kind or fnmatchcase(figure.name, pattern)}:
                unmet -= met
                yield figure
    if unmet:
        missed(Notice("no_such_figure", f"No figure is named {' or '.join(sorted(unmet))}."))


def _kinds(pattern: str) -> list[str]:
    first = pattern.partition("-")[0]
    kinds = [kind for kind in KINDS if fnmatchcase(kind, first)]
    if not kinds:
        error = unknown("kind of figure", first, KINDS)
        raise UsageError(error.cause, Phrase("{} {} names the figures.", error.remedy, Option("list", True)))
    return kinds
