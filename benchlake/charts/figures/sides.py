"""The sides that a comparison's choices name. The page and the report take their defaults from here."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from benchlake.analysis import inventory
from benchlake.analysis.commits import COMMIT, abbreviated
from benchlake.analysis.naming import shorten
from benchlake.analysis.scope import Scope
from benchlake.analysis.scoreboard import Scoreboard
from benchlake.analysis.sides import Dimension, dimensions, leaders, side_named
from benchlake.analysis.statistics.comparing.pairing import pair_each
from benchlake.analysis.statistics.comparing.variants import MOST_VARIANTS
from benchlake.analysis.statistics.statistic import MEAN, parse_statistic
from benchlake.analysis.statistics.verdicts import NOISE, threshold_of
from benchlake.charts.figure import Choices, qualified_name
from benchlake.charts.figures import common
from benchlake.errors import UsageError, unknown
from benchlake.notices import Notice, Option

ALL_OTHERS = "(all others)"
SETTINGS = ("metric", "dimension", "base", "new", "statistic", "threshold", "noise", "warmup", "better")
MOST_UNASKED = 12  # variants
_MOST_TRIED = 6  # dimensions
NO_SIDES = "There are no two sides: these runs have one experiment, model, device and host, and the same parameters."
_OTHER_SIDES = "Choose other sides, or filter each down to one setting."


@dataclass(frozen=True)
class Sides:
    """The `base` and the `news` are values of the dimension. `new` is the choice that gives those again."""

    values: Scope
    dimension: Dimension
    base: str
    news: Sequence[str]
    new: str
    choices: Choices

    @property
    def board(self) -> Scoreboard:
        values, choices = self.values, self.choices
        metric = values.lake.metric(values.metric or "")
        if metric.better is None and choices.get("better"):
            higher = choices.one_of("better", ("lower", "higher")) == "higher"
            metric = replace(metric, stored_direction="higher" if higher else "lower")
        whole = [self.base, *self.news]
        sides = dict(zip(short_names(self.dimension, whole), map(self.dimension.condition, whole), strict=True))
        noise = choices.number("noise", NOISE, 0, 10)
        settings = common.threshold(choices), common.warmup(choices), choices.get("statistic"), noise
        key = ("scoreboard", metric, values.conditions, *sides.values(), *settings)
        return values.lake.remember(key, lambda: Scoreboard(values, self.dimension.name, sides, metric, *settings))

    def kept(self, *names: str) -> dict[str, str]:
        """The choices that give these sides again, and those of `names`."""
        subject = {"metric": self.values.metric, "dimension": self.dimension.name, "base": self.base, "new": self.new}
        return self.choices.keeping("threshold", "noise", "warmup", "statistic", "better", *names, **subject)

    def named(self, name: str, with_sides: bool = True) -> str:
        """A figure's usual name, and after it each choice that makes this another figure than the usual one."""
        board, dimension, better = self.board, self.dimension, self.choices.get("better")
        statistic = parse_statistic(board.statistic) if board.statistic else MEAN
        unusual = {
            "base": with_sides and self.base != usual_base(dimension) and self.base,
            "new": with_sides
            and list(self.news) != usual_variants(self.values, dimension, self.base, better)
            and " ".join(self.news),
            "statistic": statistic != MEAN and statistic,
            "threshold": board.threshold not in (None, threshold_of(board.metric)) and f"{board.threshold:g}",
            "noise": board.noise != NOISE and f"{board.noise:g}",
            "warmup": board.warmup and str(board.warmup),
            "better": self.values.lake.metric(board.metric.name).better is None and better,
        }
        return qualified_name(name, {choice: text for choice, text in unusual.items() if isinstance(text, str)})

    def sql(self, keys: Sequence[str]) -> str:
        runs = self.values.narrowed(" OR ".join(self.board.sides.values()))
        return common.grouped_sql(runs, [self.dimension.column, *keys, "run_id", "round"])

    def meet(self) -> bool:
        """Whether some benchmark is on the base and on a new side."""
        return any(_meet(self.values, self.dimension, self.base, new) for new in self.news)


def chosen_sides(scope: Scope, choices: Choices, many: bool = False, unasked: bool = False) -> Iterator[Sides]:
    """For each metric that has two sides. With `many`, the new sides are by default the `usual_variants`.

    A report that was `unasked` sets no model against another, unless there are just two.
    """
    for values in metrics(scope, choices):
        held = dimensions(values)
        if not held:
            choices.refuse("metric", NO_SIDES)
            continue
        wanted = choices.get("dimension")
        if wanted and wanted not in held and not choices.get("metric") and wanted in _settings(scope):
            continue  # another metric may have it
        name = choices.one_of("dimension", list(held)) if wanted else usual_dimension(values, choices)
        sides = _sides(values, held[name], choices, many)
        if unasked and not wanted and sides.dimension.name == "model" and len(sides.dimension.values) > 2:
            continue
        if sides.meet():
            yield sides
        else:
            choices.refuse("metric", f"No benchmark was run in the same way on both sides. {_OTHER_SIDES}")


def short_names(dimension: Dimension, sides: Sequence[str]) -> list[str]:
    """Distinct names for some sides."""
    short = shorten(sides) if dimension.name == "experiment" else list(map(abbreviated, sides))
    return short if len(set(short)) == len(short) else list(sides)


def usual_dimension(values: Scope, choices: Choices) -> str:
    """The first whose usual sides share a benchmark. One that has a chosen side is as good."""
    held = list(dimensions(values).values())
    for dimension in held[:_MOST_TRIED]:
        base = usual_base(dimension)
        new = dimension.others(base)[0]
        named = any(text in dimension.values for text in (choices.get("base"), *choices.several("new")))
        if named or ((dimension.in_common(base, new) or not dimension.held) and _meet(values, dimension, base, new)):
            return dimension.name
    return held[0].name


def usual_base(dimension: Dimension, news: Sequence[str] = ()) -> str:
    return next((side for side in dimension.values if side not in news), next(iter(dimension.values)))


def usual_variants(values: Scope, dimension: Dimension, base: str, better: str | None = None) -> list[str]:
    """Those with a benchmark in common with the base, or else the nearest one. Of commits, that is the newest.

    Of too many, the winner of each benchmark stays, and then the latest experiments, or the best of other sides.
    """
    others = dimension.others(base)
    rivals = [side for side in others if dimension.in_common(base, side)]
    better = values.lake.metric(values.metric or "").better or better
    if len(rivals) <= MOST_UNASKED:
        return rivals or others[:1]
    winners, ranked = leaders(values, dimension, base, better == "higher")
    if better is None:  # either end may be the best
        winners += leaders(values, dimension, base, higher=True)[0]
    shared = set(rivals)
    first = [side for side in dict.fromkeys([*ranked[:1], *winners]) if side in shared]
    order = dict.fromkeys([*first, *(() if dimension.name == "experiment" else ranked), *rivals])
    kept = set([side for side in order if side in shared][: min(max(len(first), MOST_UNASKED), MOST_VARIANTS)])
    return [side for side in rivals if side in kept]


def metrics(scope: Scope, choices: Choices) -> list[Scope]:
    held = inventory.metrics(scope)
    names = choices.each_of("metric", held) if choices.get("metric") else inventory.main_metrics(scope)
    return [scope.of("samples", name) for name in names]


def advised(notices: Iterable[Notice]) -> Iterator[Notice]:
    """`compare` advises commands and options of its own. A figure's advice must be one of its choices, or a filter."""
    for notice in notices:
        if notice.code == "no_direction":
            yield replace(notice, remedy="Choose which way is better: higher or lower.")
        elif Option("by") in getattr(notice.remedy, "parts", ()):
            yield replace(notice, remedy=_OTHER_SIDES)
        else:
            yield notice


def _meet(values: Scope, dimension: Dimension, base: str, new: str) -> bool:
    def work() -> bool:
        [pairs] = pair_each([(values.narrowed(conditions[0]), values.narrowed(conditions[1]))], None)
        return pairs.base.table.join(pairs.new.table, "group_id", how="semi").height > 0

    conditions = dimension.condition(base), dimension.condition(new)
    return values.lake.remember(("meet", values.metric, values.conditions, conditions), work)


def _settings(scope: Scope) -> list[str]:
    return ["experiment", "model", "device", "host", "tool", "folder", "subfolder", COMMIT, *scope.parameters]


def _sides(values: Scope, dimension: Dimension, choices: Choices, many: bool) -> Sides:
    def named(setting: str, typed: str) -> str:
        if (side := side_named(values, dimension.name, typed)) not in dimension.values:
            raise unknown(setting, typed, list(dimension.values))
        return side

    typed = choices.get("new") or ""
    listed = [] if typed == ALL_OTHERS else [typed] if typed in dimension.values else choices.several("new")
    news = list(dict.fromkeys(named("new", text) for text in listed))
    base = named("base", text) if (text := choices.get("base")) else usual_base(dimension, news)
    if base in news:
        raise UsageError(f"{base} is both the base and a new side.", "Choose two that differ.")
    if typed == ALL_OTHERS:
        return Sides(values, dimension, base, dimension.others(base), ALL_OTHERS, choices)
    news = news or (
        usual_variants(values, dimension, base, choices.get("better")) if many else dimension.others(base)[:1]
    )
    return Sides(values, dimension, base, news, json.dumps(news, ensure_ascii=False) if news[1:] else news[0], choices)
