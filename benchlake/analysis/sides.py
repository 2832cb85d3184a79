"""What the sides of a comparison can differ in, and which two meet if nobody says: the older is the base."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import combinations

import polars as pl

from benchlake.analysis.commits import COMMIT, CommitParameter
from benchlake.analysis.groups import CONFIGURATION
from benchlake.analysis.rivals import WORK
from benchlake.analysis.scope import Scope
from benchlake.lake.quoting import identifier, one_of
from benchlake.lake.records import Param

_MAX_SIDES = 200
_ONE_SITTING = timedelta(hours=1)  # within it, the order of measuring says less than the names do
_EARLIER = {"old", "older", "before", "base", "baseline", "previous", "prev", "reference", "original", "main", "master"}
_EARLIER |= {"cpu", "fp32"}  # the customary baselines
_LATER = {"new", "newer", "after", "latest", "candidate"}


@dataclass(frozen=True)
class Dimension:
    """`values` are by their text, and start with the default base and new side.

    `shared` counts the configurations that two of them have in common.
    """

    name: str
    values: dict[str, Param]
    shared: Counter[frozenset[str]]

    def others(self, side: str) -> list[str]:
        """The other sides, those with most in common first."""
        return sorted((text for text in self.values if text != side), key=lambda text: -self.in_common(side, text))

    def in_common(self, first: str, second: str) -> int:
        return self.shared[frozenset((first, second))]

    def condition(self, side: str) -> str:
        column = self.name if self.name in ("experiment", *CONFIGURATION) else identifier(self.name)
        return one_of(column, [self.values[side]])


@dataclass(frozen=True)
class _Side:
    value: Param
    first_run: datetime | None
    last_run: datetime | None

    @property
    def named_age(self) -> int:
        """Below 0 for such as `before`, and above for `after`."""
        words = Counter(re.findall("[a-z]+", str(self.value).lower()))
        return sum(words[word] for word in _LATER) - sum(words[word] for word in _EARLIER)


def dimensions(scope: Scope) -> dict[str, Dimension]:
    """Those whose sides have something in common come first. Models are the last of those."""
    return scope.lake.remember(("dimensions", scope.metric, scope.conditions), lambda: _dimensions(scope))


def side_named(scope: Scope, dimension: str, typed: str) -> str:
    """The side that a user's text stands for: a commit may be given by any of its hashes."""
    known = scope.parameters.get(dimension)
    return known.named(typed) if isinstance(known, CommitParameter) else typed


def _dimensions(scope: Scope) -> dict[str, Dimension]:
    runs, found = scope.runs, []
    parameters = [name for name in scope.parameters_in_use if name != COMMIT]
    if COMMIT in runs.columns and len(commits := _latest_commits(runs)) > 1:
        values = {str(value): value for value in (commits[1], commits[0], *commits[2:])}
        # A commit that only the environment names was not what the user set out to vary.
        found.append((0 if COMMIT in scope.parameters_in_use else 2, Dimension(COMMIT, values, Counter())))
    for name in ("experiment", "device", "host", "tool", *parameters, "model"):
        if runs[name].drop_nulls().n_unique() > 1:
            dimension = _dimension(runs, name, parameters)
            apart = not dimension.shared
            found.append((int(apart) if name != "model" else 3 * (apart or COMMIT in runs.columns), dimension))
    ranked = sorted(found, key=lambda item: item[0])
    return {dimension.name: dimension for _, dimension in ranked}


def _dimension(runs: pl.DataFrame, name: str, parameters: list[str]) -> Dimension:
    ages = runs.drop_nulls(name).group_by(name).agg(pl.min("started_at", "run_id"), last=pl.max("started_at"))
    ages = ages.sort(name if ages[name].dtype.is_numeric() else ["started_at", "run_id"]).tail(_MAX_SIDES)
    sides = {str(value): _Side(value, first, last) for value, first, _, last in ages.rows()}
    # A tool follows its device, and a parameter that some devices or models lack would keep them all apart.
    rest = [c for c in ("model", "device", "host", *parameters) if c != name]
    if name in ("device", "host", "model"):
        rest = [c for c in rest if c in ("model", *WORK) or (name == "model" and c in ("device", "host"))]
    held = runs.filter(pl.col(name).is_in(ages[name].implode())).group_by(rest).agg(pl.col(name).unique())[name]
    shared: Counter[frozenset[str]] = Counter()
    for values, count in Counter(frozenset(map(str, values)) for values in held.to_list()).items():
        shared.update(dict.fromkeys(map(frozenset, combinations(values, 2)), count))

    # Of pairs that have much in common, the last two experiments are the news. Other sides start from the first.
    order = list(sides)[::-1] if name == "experiment" else list(sides)
    places = {text: place for place, text in enumerate(order)}
    baseline = min(sides, key=lambda text: sides[text].named_age)
    if name != "experiment" and sides[baseline].named_age < 0:
        places[baseline] = -1
    most = max(shared.values(), default=0)
    close = (pair for pair, count in shared.items() if 2 * count > most)
    pair = min(close, key=lambda own: sorted(places[text] for text in own), default=frozenset(order[:2]))
    first, second = (text for text in sides if text in pair)
    base, new = (second, first) if _is_older(sides[second], sides[first]) else (first, second)
    return Dimension(name, {text: sides[text].value for text in (base, new, *order)}, shared)


def _is_older(side: _Side, other: _Side) -> bool:
    """Whether dates, words such as `old`, or a version's number say so."""
    if _is_long_before(side, other) or _is_long_before(other, side):
        return _is_long_before(side, other)
    if side.named_age != other.named_age:
        return side.named_age < other.named_age
    if not isinstance(side.value, str):
        return False
    own, others = (re.split("([0-9]{1,18})", str(each.value)) for each in (side, other))
    return own[::2] == others[::2] and list(map(int, own[1::2])) < list(map(int, others[1::2]))


def _is_long_before(side: _Side, other: _Side) -> bool:
    return bool(side.last_run and other.first_run and other.first_run - side.last_run > _ONE_SITTING)


def _latest_commits(runs: pl.DataFrame) -> list[Param]:
    """The last measured first."""
    ordered = runs.sort("started_at", "run_id", descending=True, nulls_last=True)
    return ordered[COMMIT].drop_nulls().unique(maintain_order=True).to_list()
