"""Which is faster: two sides of a comparison, or the several devices that ran one model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from analysis.groups import Groups
from analysis.scope import Scope
from analysis.statistics.describe import describe
from analysis.statistics.pairing import Pairs, differences, pair, pairing_keys
from analysis.statistics.summaries import needing_median, printed
from analysis.statistics.verdicts import NOISE, THRESHOLD, Rules, judge, side
from lake.metrics import metric

COLUMNS = (
    *("metric", "base_mean", "new_mean", "ratio", "ci_low", "ci_high"),
    *("verdict", "flags", "rounds_needed", "reason"),
)


@dataclass(frozen=True)
class Comparison:
    """`table` has a row a group and metric: `label`, the `keys`, `COLUMNS`, and `higher_is_better`.

    `uncompared` says why some metric has no ratio at all.
    """

    keys: list[str]
    table: pl.DataFrame
    messages: list[str]
    notes: list[str]
    uncompared: list[str]

    @property
    def worst_first(self) -> pl.DataFrame:
        """By verdict, and then by how much worse the new side is."""
        order = pl.col("verdict").cast(pl.Enum(["slower", "inconclusive", "same", "faster"]))
        gain = pl.when("higher_is_better").then("ratio").otherwise(1 / pl.col("ratio"))
        return self.table.sort(order, gain, nulls_last=True, maintain_order=True)

    @property
    def mixed(self) -> pl.DataFrame:
        return self.table.filter(_MIXED)

    @property
    def missing(self) -> pl.DataFrame:
        """The groups that the new side lacks."""
        return self.table.filter(pl.col("new_mean").is_null())

    @property
    def slower(self) -> pl.DataFrame:
        """The regressions. A mixed group is never one: its ratio may come from the mixture."""
        return self.table.filter(~_MIXED, verdict="slower")


_MIXED = pl.col("flags").str.split(",").list.contains("mixed")


def compare(
    scope: Scope,
    base: str,
    new: str,
    by: Sequence[str] | None = None,
    threshold: float = THRESHOLD,
    noise: float = NOISE,
    higher_is_better: bool | None = None,
    warmup: int = 0,
    metrics: Sequence[str] = (),
) -> Comparison:
    """Set the runs that meet the condition `new` against those that meet `base`, group by group.

    Several `metrics` may stand for the scope's own. They share one allowance for a false `slower`.
    """
    rules = Rules(threshold, noise)
    scopes = {name: scope.of("samples", name) for name in metrics or [scope.metric or ""]}
    sides = {name: (whole.narrowed(base), whole.narrowed(new)) for name, whole in scopes.items()}
    by = pairing_keys(list(sides.values())) if by is None else by
    paired = {name: pair(*both, by) for name, both in sides.items()}
    keys = next(iter(paired.values())).base.keys
    rows = pl.concat([_rows(pairs, warmup, higher_is_better) for pairs in paired.values()], how="vertical_relaxed")
    table = judge(rows, rules).rename({"base_unit_mean": "base_mean", "new_unit_mean": "new_mean"})
    table = table.with_columns(flags=_both_flags(), reason=_reason())
    return Comparison(
        keys,
        table.select("label", *keys, *COLUMNS, "higher_is_better"),
        list(dict.fromkeys(said for pairs in paired.values() for said in _messages(pairs, higher_is_better))),
        list(dict.fromkeys(note for pairs in paired.values() for note in (*pairs.base.notes, *pairs.new.notes))),
        [_why_no_ratio(pairs) for name, pairs in paired.items() if not table.filter(metric=name)["ratio"].count()],
    )


def winners(
    groups: Groups,
    among: str,
    threshold: float = THRESHOLD,
    noise: float = NOISE,
    within: Sequence[str] = ("model",),
    warmup: int = 0,
) -> pl.DataFrame:
    """Rows of `describe` with `times_best`, 1 or more, and a `standing` among the groups that are equal in `within`.

    A group `loses` if `compare` would call it slower than the best. The best `wins` if every other value of the key
    `among` loses, and is `alone` if there is none. The rest are `ties`.
    """
    higher = metric(groups.scope.metric or "").better == "higher"
    shared = [key for key in within if key in groups.keys]
    contest = pl.min("group_id").over(shared) if shared else pl.lit(0)
    contests = groups.table.select("group_id", contest=contest)
    lacking = contests.filter(pl.col("group_id").is_in(needing_median(printed(groups)).implode()))
    by_median = contests.join(lacking, "contest", how="semi")["group_id"]
    table = describe(groups, warmup, by_median).drop_nulls("unit_mean").join(contests, "group_id")

    rival = pl.col(among) if among in groups.keys else pl.lit(0)
    entries = table.with_columns(rival=rival).sort("unit_mean", "group_id", descending=[higher, False])
    best = side(entries.unique("contest", keep="first"), "base", "contest", "rival", "group_id")
    pairs = side(entries, "new", "contest", "rival", "group_id").join(best, "contest", suffix="_best")
    is_best, is_rival = pl.col("group_id") == pl.col("group_id_best"), pl.col("rival").ne_missing(pl.col("rival_best"))
    pairs = judge(pairs.with_columns(higher_is_better=higher), Rules(threshold, noise), pairs.filter(~is_best).height)
    loses = pl.col("verdict") == "slower"
    standing = (
        pl.when(~is_rival.any().over("contest"))
        .then(pl.lit("alone"))
        .when(loses)
        .then(pl.lit("loses"))
        .when(is_best, (loses | ~is_rival).all().over("contest"))
        .then(pl.lit("wins"))
        .otherwise(pl.lit("ties"))
    )
    found = pairs.select("group_id", times_best=pl.col("ratio") ** (-1.0 if higher else 1.0), standing=standing)
    return table.drop("contest").join(found, "group_id").sort("group_id")


def _rows(pairs: Pairs, warmup: int, higher_is_better: bool | None) -> pl.DataFrame:
    """Each pair with what `judge` needs of its two sides."""
    name = pairs.base.scope.metric or ""
    by_median = pl.concat([needing_median(printed(groups)) for groups in (pairs.base, pairs.new)])
    table = pairs.table
    for prefix, groups in (("base", pairs.base), ("new", pairs.new)):
        described = describe(groups, warmup, by_median).rename({"flags": f"{prefix}_flags"})
        own = side(described, prefix, "group_id", f"{prefix}_flags")
        table = table.join(own, "group_id", how="left", maintain_order="left")
    return table.with_columns(
        metric=pl.lit(name),
        higher_is_better=metric(name).better == "higher" if higher_is_better is None else higher_is_better,
        by_median=pl.col("group_id").is_in(by_median.implode()),
    )


def _both_flags() -> pl.Expr:
    assumed = pl.when("assumed_noise").then(pl.lit("assumed_noise"))
    every = pl.concat_str("base_flags", "new_flags", assumed, separator=",", ignore_nulls=True).str.split(",")
    return every.list.set_difference([""]).list.sort().list.join(",")


def _reason() -> pl.Expr:
    """Why a row has no ratio, or what is unusual about the one that it has."""
    base, new = pl.col("base_mean"), pl.col("new_mean")
    reasons = {
        "Neither side has a value.": base.is_null() & new.is_null(),
        "The new side has no value.": new.is_null(),
        "The base has no value.": base.is_null(),
        "A mean is 0 or less, so there is no ratio.": pl.col("ratio").is_null(),
        "The rounds differ too much for an interval.": pl.col("ci_high").is_null(),
        "Medians are compared, because a run printed no mean.": pl.col("by_median"),
        "The rounds of each side are all alike, so the interval has no width.": pl.col("ci_low") == pl.col("ci_high"),
    }
    return pl.coalesce(pl.when(holds).then(pl.lit(text)) for text, holds in reasons.items())


def _messages(pairs: Pairs, higher_is_better: bool | None) -> Iterator[str]:
    base, new = pairs.base, pairs.new
    if differing := differences(pairs):
        yield f"The sides differ in {', '.join(differing)}."
    yield from (f"In the base: {message}" for message in base.messages)
    yield from (f"On the new side: {message}" for message in new.messages)
    shared = base.members.join(new.members, ["group_id", "run_id"], how="semi")
    if shared.height and base.scope.row_condition == new.scope.row_condition:
        yield "Some runs are on both sides, which hides any difference. Make the two conditions exclude each other."
    if higher_is_better is None and metric(name := base.scope.metric or "").better is None:
        yield f"A higher {name} is taken to be worse. If it is better, pass --higher-is-better."


def _why_no_ratio(pairs: Pairs) -> str:
    name = pairs.base.scope.metric
    empty = [text for text, groups in (("base", pairs.base), ("new", pairs.new)) if groups.table.is_empty()]
    if empty:
        return f"No run with {name} meets the condition for the {' or the '.join(empty)} side."
    if pairs.base.table.join(pairs.new.table, "group_id", how="semi").is_empty():
        keys = ", ".join(pairs.base.keys)
        return f"No group of {name} is on both sides when they are paired by {keys}. Pair them by less, with --by."
    return f"No group has a mean {name} above 0 on both sides."
