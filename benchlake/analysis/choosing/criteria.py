"""What is to be best or bounded, as people type it: `latency_s.p99`, `p99 latency`, `latency_ms`, `throughput`."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from benchlake.analysis.derived import derived_names
from benchlake.analysis.scope import Scope, lacking, metric_names
from benchlake.analysis.statistics.statistic import MEAN, MEDIAN, parse_statistic
from benchlake.errors import UsageError
from benchlake.lake.snapshot import Snapshot
from benchlake.metrics import BY_SPELLING, COUNTED, PER_SECOND, UNITS, Metric, Quantity, metric
from benchlake.notices import Option, Phrase

EXTREMES = ("min", "max")

_SYNONYMS = {"avg": MEAN, "average": MEAN}
_STATISTIC = rf"(?P<statistic>p\d+(?:\.\d+)?|{'|'.join((MEAN, MEDIAN, *EXTREMES, *_SYNONYMS))})"
_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"(?P<name>.+?)[\s._:(\[]+{_STATISTIC}[)\]]?",
        rf"{_STATISTIC}[\s._:(]+(?P<name>.+?)\)?",
        rf"(?P<name>.+?)_{_STATISTIC}_(?P<unit>[a-z]+)",
        rf"{_STATISTIC}(?P<name>)",
    )
]
_USUAL = "latency"  # of which a percentile alone is said


@dataclass(frozen=True)
class Criterion:
    """One statistic of one metric. Without a `statistic` it is the mean or, if a tool printed none, the median."""

    metric: Metric
    statistic: str | None = None

    @property
    def name(self) -> str:
        return ".".join(filter(None, [self.metric.name, self.statistic]))

    @property
    def is_noisy(self) -> bool:
        """Whether measuring again gives another value. One accuracy or size is no noisy draw."""
        return self.metric.should_be_steady and self.metric.quantity is not Quantity.MEMORY

    @property
    def words(self) -> str:
        """As a sentence has it: `p99 latency`."""
        title = self.metric.title
        title += " a second" * (self.metric.unit is PER_SECOND and title.lower().rpartition(" ")[2] in COUNTED)
        return " ".join(filter(None, [self.statistic, title if title[:2].isupper() else title[:1].lower() + title[1:]]))


def criterion(lake: Snapshot, typed: str, fits: Callable[[Metric], bool] | None = None) -> tuple[Criterion, str | None]:
    """What a name stands for, and the unit that it ends in, if any. A limit's unit `fits` only some metrics."""
    typed, stored = typed.strip(), metric_names(lake)
    readings: list[tuple[str, str | None]] = [(typed, None)]
    for found in filter(None, (form.fullmatch(typed) for form in _FORMS)):
        name = "_".join(filter(None, [found["name"] or _USUAL, found.groupdict().get("unit")]))
        readings.append((name, found["statistic"].lower()))
    if typed in stored and (fits is None or fits(metric(typed))):
        return Criterion(lake.metric(typed)), _unit_in(typed, typed)
    names = list(dict.fromkeys([*stored, *derived_names(lake)]))
    for match in (_same, _holding):
        for name, statistic in readings:
            meant = match(_plain(name), names)
            if len(meant) > 1:  # a file that names no unit gives `latency`, beside another's `latency_s`
                meant = [m for m in meant if (fits(metric(m)) if fits else m == name)] or meant
            if len(meant) > 1:
                raise UsageError(f"'{typed}' could be any of {', '.join(meant)}.", "Give the whole name.")
            if meant:
                return Criterion(lake.metric(meant[0]), _statistic(statistic)), _unit_in(_plain(name), meant[0])
    if typed in Scope(lake, "runs").parameters:
        remedy = Phrase("Limit it in {} instead.", Option("where"))
        raise UsageError(f"{typed} is a parameter, and not something that was measured.", remedy)
    if (parts := typed.partition("."))[0] in names:
        parse_statistic(parts[2])
    raise lacking(lake, readings[1][0] if readings[1:] else typed)


def _statistic(typed: str | None) -> str | None:
    return typed if typed is None or typed in EXTREMES else parse_statistic(_SYNONYMS.get(typed, typed))


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name.lower().replace("/s", "_per_s")).strip("_")


def _same(typed: str, names: Sequence[str]) -> list[str]:
    """The metrics that have this name, with or without a unit, or else are known by it."""
    stem, _, last = typed.rpartition("_")
    units = [unit for unit in UNITS if last in unit.spellings]
    found = [
        known.name
        for known in map(metric, names)
        if typed in (_plain(known.name), _plain(known.stem)) or (known.unit in units and stem == _plain(known.stem))
    ]
    spelt = BY_SPELLING.get(typed) or (BY_SPELLING.get(stem) if units else None)
    return found or (
        [spelt.name] if spelt and spelt.name in names and (typed in BY_SPELLING or spelt.unit in units) else []
    )


def _holding(typed: str, names: Sequence[str]) -> list[str]:
    """Those that have its words, as `decode_tokens_per_s` has `decode`. A name that ends in a unit is whole."""
    return [] if metric(typed).unit else [name for name in names if f"_{typed}_" in f"_{_plain(name)}_"]


def _unit_in(typed: str, name: str) -> str | None:
    unit, last = metric(name).unit, typed.rpartition("_")[2]
    if unit and typed.endswith(unit.suffix):
        return unit.suffix.removeprefix("_")
    return last if unit and last in unit.spellings and last != typed else None
