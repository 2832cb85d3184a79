"""Whether the new side of a comparison is slower than its base, group by group."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import polars as pl

from benchlake.analysis.caveats import caveats
from benchlake.analysis.scope import Scope
from benchlake.analysis.statistics import flags
from benchlake.analysis.statistics.comparing.pairing import Pairs, differences, pair, pairing_keys
from benchlake.analysis.statistics.describe import describe
from benchlake.analysis.statistics.summaries import needing_median, printed
from benchlake.analysis.statistics.verdicts import NOISE, THRESHOLD, Tolerances, judge, side
from benchlake.errors import UsageError
from benchlake.notices import Notice, Option, Phrase, counted, gathered

VERDICTS = ("slower", "faster", "same", "inconclusive")
COLUMNS = (
    *("metric", "base_mean", "new_mean", "ratio", "ci_low", "ci_high"),
    *("verdict", "flags", "rounds_needed", "reason"),
)


@dataclass(frozen=True)
class Comparison:
    """`table` has a row a group and metric: `label`, the `keys`, `COLUMNS`, and `higher_is_better`.

    `caveats` are about the two sides, and `uncompared` says why some metric has no ratio at all.
    """

    keys: list[str]
    table: pl.DataFrame
    threshold: float
    caveats: list[Notice]
    uncompared: list[Notice]

    @property
    def public_table(self) -> pl.DataFrame:
        return flags.as_text(self.table.select(*self.keys, *COLUMNS))

    @property
    def headline(self) -> str:
        verdicts = self.table["verdict"].to_list()
        counts = [f"{verdicts.count(word):,} {word}" for word in VERDICTS if word in verdicts]
        compared = counted(self.table.height, "comparison")
        return f"{compared} at a threshold of {self.threshold * 100:g}%: {', '.join(counts)}."

    @property
    def notices(self) -> list[Notice]:
        table, found = self.table, flags.notices(self.table)
        if table["rounds_needed"].count():
            message = f"So many rounds (or runs) a side, in all, would settle a change of {self.threshold * 100:g}%."
            found.append(Notice("rounds_needed", f"needs: {message}", level="info"))
        reasons = table.select("label", "reason").drop_nulls().rows()
        found += gathered(Notice("reason", reason, subjects=(label,)) for label, reason in reasons)
        return [*found, *self.caveats, *self.uncompared]

    @property
    def worst_first(self) -> pl.DataFrame:
        """By verdict, and then by how much worse the new side is."""
        order = pl.col("verdict").cast(pl.Enum(["slower", "inconclusive", "same", "faster"]))
        gain = pl.when("higher_is_better").then("ratio").otherwise(1 / pl.col("ratio"))
        return self.table.sort(order, gain, nulls_last=True, maintain_order=True)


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
    tolerances = Tolerances(threshold, noise)
    if not (base.strip() and new.strip()):
        raise UsageError("Each side needs a condition, such as experiment = 'main'.")
    scopes = {name: scope.of("samples", name) for name in metrics or [scope.metric or ""]}
    sides = {name: (whole.narrowed(base), whole.narrowed(new)) for name, whole in scopes.items()}
    by = pairing_keys(list(sides.values())) if by is None else [name for name in by if name.lower() != "metric"]
    paired = {name: pair(*both, by) for name, both in sides.items()}
    keys = next(iter(paired.values())).base.keys
    rows = judge(pl.concat(_rows(pairs, warmup, higher_is_better) for pairs in paired.values()), tolerances)
    rows = rows.with_columns(base_mean="base_unit_mean", new_mean="new_unit_mean")
    rows = rows.with_columns(flags=_both_flags(), reason=_reason()).select(*COLUMNS, "higher_is_better")
    named = pl.concat((pairs.table.select("label", *keys) for pairs in paired.values()), how="vertical_relaxed")
    table = named.hstack(rows)
    return Comparison(
        keys,
        table,
        threshold,
        gathered(notice for pairs in paired.values() for notice in _caveats(pairs, higher_is_better)),
        [_why_no_ratio(pairs) for name, pairs in paired.items() if not table.filter(metric=name)["ratio"].count()],
    )


def _rows(pairs: Pairs, warmup: int, higher_is_better: bool | None) -> pl.DataFrame:
    """Each pair with what `judge` needs of its two sides."""
    name = pairs.base.scope.metric or ""
    better = pairs.base.scope.lake.metric(name).better
    by_median = pl.concat([needing_median(printed(groups)) for groups in (pairs.base, pairs.new)])
    table = pairs.table.select("group_id")
    for prefix, groups in (("base", pairs.base), ("new", pairs.new)):
        described = describe(groups, warmup, by_median).rename({"flags": f"{prefix}_flags"})
        own = side(described, prefix, "group_id", f"{prefix}_flags")
        table = table.join(own, "group_id", how="left", maintain_order="left")
    return table.with_columns(
        metric=pl.lit(name),
        higher_is_better=better == "higher" if higher_is_better is None else higher_is_better,
        by_median=pl.col("group_id").is_in(by_median.implode()),
    )


def _both_flags() -> pl.Expr:
    assumed = pl.when("assumed_noise").then(pl.lit("assumed_noise"))
    every = pl.concat_list(pl.col("base_flags").fill_null([]), pl.col("new_flags").fill_null([]), assumed)
    return every.list.drop_nulls().list.unique().list.sort()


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


def _caveats(pairs: Pairs, higher_is_better: bool | None) -> Iterator[Notice]:
    base, new = pairs.base, pairs.new
    if differing := differences(pairs):
        yield Notice("sides_differ", f"The sides differ in {', '.join(differing)}.")
    for where, groups in (("In the base", base), ("On the new side", new)):
        yield from (replace(notice, message=f"{where}: {notice.message}") for notice in groups.pooling)
    shared = base.members.join(new.members, ["group_id", "run_id"], how="semi")
    if shared.height and base.scope.row_condition == new.scope.row_condition:
        message = "Some runs are on both sides, which hides any difference."
        yield Notice("sides_overlap", message, "Make the two conditions exclude each other.")
    if higher_is_better is None and base.scope.lake.metric(name := base.scope.metric or "").better is None:
        remedy = Phrase("If it is better, pass {}.", Option("higher_is_better", True))
        yield Notice("assumed_direction", f"A higher {name} is taken to be worse.", remedy)
    yield from caveats(pl.concat(groups.members.select("experiment", "model", "note") for groups in (base, new)))


def _why_no_ratio(pairs: Pairs) -> Notice:
    name, remedy = pairs.base.scope.metric, ""
    empty = [text for text, groups in (("base", pairs.base), ("new", pairs.new)) if groups.table.is_empty()]
    if empty:
        message = f"No run with {name} meets the condition for the {' or the '.join(empty)} side."
    elif pairs.base.table.join(pairs.new.table, "group_id", how="semi").is_empty():
        message = f"No group of {name} is on both sides when they are paired by {', '.join(pairs.base.keys)}."
        remedy = Phrase("Pair them by less, with {}.", Option("by"))
    else:
        message = f"No group has a mean {name} above 0 on both sides."
    return Notice("no_ratio", message, remedy, level="error")
