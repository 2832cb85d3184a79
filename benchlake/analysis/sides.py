"""What the sides of a comparison can differ in, and which two meet if nobody says: the older is the base."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import combinations

import polars as pl

from benchlake.analysis.commits import COMMIT, CommitParameter
from benchlake.analysis.folders import ELSEWHERE, Level, levels, same_as
from benchlake.analysis.groups import CONFIGURATION, split
from benchlake.analysis.rivals import WORK, is_variant, is_work
from benchlake.analysis.scope import Scope
from benchlake.analysis.seeds import is_seed
from benchlake.analysis.statistics.values import Values, round_means
from benchlake.lake.quoting import identifier, one_of
from benchlake.lake.records import Param

_MAX_SIDES = 200
_ONE_SITTING = timedelta(hours=1)  # within it, the order of measuring says less than the names do
_EARLIER = {"old", "older", "before", "base", "baseline", "previous", "prev", "reference", "original", "main", "master"}
_EARLIER |= {"cpu", "eager", "default", "unoptimized", "unoptimised"}  # the customary baselines
_EARLIER |= {"pytorch", "vanilla", "naive"}
_OURS = re.compile(r"(?<![a-z])(?:ours|proposed)(?![a-z])", re.IGNORECASE)
_LATER = {"new", "newer", "after", "latest", "candidate", "ours", "proposed"}
# Such as fp32, BF16, int8, Q4_K_M and 4bit. A bare Q4 may be a quarter of a year.
_BITS = re.compile(
    r"(?<![a-z0-9])(?:(?:fp|b?f|b?float|u?int)(64|32|16|8|4)(?![a-z0-9])"
    r"|i?q([1-8])_[01a-z](?![0-9])|([1-8])-?bit)"
)


@dataclass(frozen=True)
class Dimension:
    """`values` are by their text, and start with the default base and new side.

    `held` has each side's configurations by number. They differ in the settings `rest`.
    With a `level`, the sides are folders.
    """

    name: str
    values: dict[str, Param]
    held: Mapping[str, frozenset[int]]
    rest: Sequence[str] = ()
    level: Level | None = None

    @property
    def column(self) -> str:
        """The column of a run that says which side it is on."""
        return "experiment" if self.level else self.name

    def added_to(self, runs: pl.DataFrame) -> pl.DataFrame:
        """Rows that have `column`, with their side under `name`."""
        return self.level.added_to(runs) if self.level else runs

    def others(self, side: str) -> list[str]:
        """The other sides, those with most in common first."""
        return sorted((text for text in self.values if text != side), key=lambda text: -self.in_common(side, text))

    def in_common(self, first: str, second: str) -> int:
        return len(self.held.get(first, frozenset()) & self.held.get(second, frozenset()))

    def condition(self, side: str) -> str:
        column = self.name if self.name in ("experiment", *CONFIGURATION) else identifier(self.name)
        return one_of(self.level.sql if self.level else column, [self.values[side]])


@dataclass(frozen=True)
class _PossibleSide:
    value: Param
    first_run: datetime | None
    last_run: datetime | None

    @property
    def named_age(self) -> float:
        """Below 0 for such as `before`, and above for `after`."""
        words = Counter(re.findall("[a-z]+", str(self.value).lower()))
        age = sum(words[word] for word in _LATER) - sum(words[word] for word in _EARLIER)
        return age or (-1 if self.bits >= 32 else -0.5 * (self.bits == 16))

    @property
    def bits(self) -> int:
        """Of the number format that its name gives, or 0."""
        found = _BITS.search(str(self.value).lower())
        return int("".join(found.groups(""))) if found else 0


def dimensions(scope: Scope) -> dict[str, Dimension]:
    """Those whose sides have something in common come first. Models are the last of those."""
    return scope.lake.remember(("dimensions", scope.metric, scope.conditions), lambda: _dimensions(scope))


def side_named(scope: Scope, dimension: str, typed: str) -> str:
    """The side that a user's text stands for: a commit may be given by any of its hashes."""
    known = scope.parameters.get(dimension)
    return known.named(typed) if isinstance(known, CommitParameter) else typed


def leaders(scope: Scope, dimension: Dimension, base: str, higher: bool) -> tuple[list[str], list[str]]:
    """The base's rivals that are best at some benchmark, and all its rivals, each time the best on average first."""
    groups, side = split(scope, [dimension.column, *dimension.rest], repeats=True), dimension.name
    means = round_means(Values(groups)).group_by("group_id").agg(pl.mean("mean"))
    table = dimension.added_to(groups.table).join(means, "group_id", maintain_order="left").drop_nulls(side)
    case = pl.struct(*dimension.rest, ELSEWHERE if dimension.level else pl.lit(0)).rank("dense")
    table = table.select("mean", case=case, side=pl.Series(list(map(str, table[side])), dtype=pl.String))
    table = table.filter(pl.col("side") != base).join(table.filter(side=base), "case", maintain_order="left")
    mean, of_base, sign = pl.col("mean"), pl.col("mean_right"), 1 if higher else -1
    gain = sign * ((mean - of_base) / (mean.abs() + of_base.abs())).fill_nan(0)  # it holds for 0 and below too
    table = table.with_columns(gain=gain, wins=(sign * mean).rank("ordinal", descending=True).over("case") == 1)
    table = table.group_by("side", maintain_order=True).agg(pl.mean("gain"), pl.any("wins"))
    table = table.sort("gain", descending=True, maintain_order=True)
    return table.filter("wins")["side"].to_list(), table["side"].to_list()


def _dimensions(scope: Scope) -> dict[str, Dimension]:
    runs, found = scope.runs, []
    parameters = [name for name in scope.parameters_in_use if name != COMMIT]
    if COMMIT in runs.columns and len(commits := _latest_commits(runs)) > 1:
        values = {str(value): value for value in (commits[1], commits[0], *commits[2:])}
        # A commit that only the environment names was not what the user set out to vary.
        rank = 0 if COMMIT in scope.parameters_in_use else 2
        new, old = (set(runs.filter(pl.col(COMMIT) == one).select("model", "device").rows()) for one in commits[:2])
        found.append((rank if new & old else 4, Dimension(COMMIT, values, {})))
    # Ways to do the same work come before amounts of work, and those before mere repeats.
    ways = sorted(parameters, key=lambda name: (is_seed(name), is_work(name), not is_variant(name)))
    labels = ["device", "host", "tool", *ways, "model"]
    grid = _grid(runs, labels, parameters)
    # In a grid of folders, two experiments are two of its cells, which nobody set out to compare.
    names = [*grid, *labels[:-1], "experiment", "model"] if grid else ["experiment", *labels]
    for name in dict.fromkeys(names):
        if (level := grid.get(name)) or runs[name].drop_nulls().n_unique() > 1:
            dimension = _dimension(runs, name, parameters, level)
            apart = sum(map(len, dimension.held.values())) == len(frozenset().union(*dimension.held.values()))
            found.append((int(apart) if name != "model" else 3 * (apart or COMMIT in runs.columns), dimension))
    ranked = sorted(found, key=lambda item: item[0])
    return {dimension.name: dimension for _, dimension in ranked}


def _grid(runs: pl.DataFrame, labels: list[str], parameters: list[str]) -> dict[str, Level | None]:
    """The levels of a grid of folders, or the labels that say the same, the likeliest rivals first."""
    found = []
    for level in levels(runs):
        if (label := same_as(level, runs, labels)) == "model" or label in WORK or (label and is_seed(label)):
            continue
        ages = [_PossibleSide(folder, None, None).named_age for folder in level.added_to(runs)[level.name].unique()]
        rank = (max(ages) <= 0, min(ages) >= 0, label not in parameters)
        found.append((rank, label or level.name, None if label else level))
    return {name: level for _, name, level in sorted(found, key=lambda item: item[0])}


def _dimension(runs: pl.DataFrame, name: str, parameters: list[str], level: Level | None) -> Dimension:
    runs = level.added_to(runs) if level else runs
    ages = runs.drop_nulls(name).group_by(name).agg(pl.min("started_at", "run_id"), last=pl.max("started_at"))
    ages = ages.sort(name if ages[name].dtype.is_numeric() else ["started_at", "run_id"])
    ages = ages.tail(_MAX_SIDES) if name == "experiment" else ages
    sides = {str(value): _PossibleSide(value, first, last) for value, first, _, last in ages.rows()}
    # A tool follows its device, and a parameter that some devices or models lack would keep them all apart.
    rest = [c for c in ("model", "device", "host", *parameters) if c != name]
    if level or name in ("device", "host", "model"):
        rest = [c for c in rest if c in ("model", *WORK) or (name == "model" and c in ("device", "host"))]
    elif name != "experiment":  # a precision or backend that each method keeps to is part of that method
        rest = [c for c in rest if not is_variant(c) or runs.select(name, c).n_unique() > runs[name].n_unique()]
    case = pl.struct(*rest, ELSEWHERE if level else pl.lit(0)).rank("dense")
    numbered = runs.select(side=name, case=case).join(ages.select(side=name), "side", how="semi")
    held = {str(side): frozenset(cases) for side, cases in numbered.group_by("side").agg("case").iter_rows()}

    # Of pairs that have much in common, the last two experiments are the news. Other sides start from the first.
    latest = name == "experiment" or (level and len({re.sub("[0-9]+", "", text) for text in sides}) == 1)
    order = list(sides)[::-1] if latest else sorted(sides, key=lambda text: -sides[text].bits)
    baseline = min(order, key=lambda text: min(sides[text].named_age, 0))
    first_tried = (order if latest else list(dict.fromkeys([baseline, *order])))[:_MAX_SIDES]
    shared = {pair: len(held[pair[0]] & held[pair[1]]) for pair in combinations(first_tried, 2)}
    most = max(shared.values())
    pair = next((pair for pair, count in shared.items() if 2 * count > most), first_tried[:2])
    first, second = (text for text in sides if text in pair)
    base, new = (second, first) if _is_older(sides[second], sides[first]) else (first, second)
    return Dimension(name, {text: sides[text].value for text in (base, new, *order)}, held, rest, level)


def _is_older(side: _PossibleSide, other: _PossibleSide) -> bool:
    """Whether dates, words such as `old`, or a version's number say so. So does a wider number format."""
    if (ours := bool(_OURS.search(str(other.value)))) != bool(_OURS.search(str(side.value))):
        return ours  # a paper's own method is never its baseline, whenever it was measured
    if side.bits and other.bits and side.bits != other.bits:
        return side.bits > other.bits
    if _is_long_before(side, other) or _is_long_before(other, side):
        return _is_long_before(side, other)
    if side.named_age != other.named_age:
        return side.named_age < other.named_age
    if not isinstance(side.value, str):
        return False
    own, others = (re.split("([0-9]{1,18})", str(each.value)) for each in (side, other))
    return own[::2] == others[::2] and list(map(int, own[1::2])) < list(map(int, others[1::2]))


def _is_long_before(side: _PossibleSide, other: _PossibleSide) -> bool:
    return bool(side.last_run and other.first_run and other.first_run - side.last_run > _ONE_SITTING)


def _latest_commits(runs: pl.DataFrame) -> list[Param]:
    """The last measured first."""
    ordered = runs.sort("started_at", "run_id", descending=True, nulls_last=True)
    return ordered[COMMIT].drop_nulls().unique(maintain_order=True).to_list()
