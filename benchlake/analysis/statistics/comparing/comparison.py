"""The answer of `compare`, and what must be said about it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import polars as pl

from benchlake.analysis.statistics import flags
from benchlake.analysis.statistics.comparing.experiments import ORIGINS
from benchlake.analysis.statistics.comparing.geomeans import geomean_notices
from benchlake.analysis.statistics.comparing.tails import TAIL_COLUMNS
from benchlake.analysis.statistics.verdicts import BETTER, VERDICTS, in_percent, is_worse
from benchlake.notices import Notice, Option, Phrase, counted, gathered, some

VARIANT = "new_side"  # the key that has a row's condition, where there are several
COLUMNS = (
    *("metric", "base_mean", "new_mean", "ratio", "ci_low", "ci_high"),
    *("verdict", "flags", "rounds_needed", "reason", "statistic", *TAIL_COLUMNS),
)
# For the gate and the charts. `unmatched` says that a side has runs, and none printed the statistic.
INTERNAL_COLUMNS = (
    *("worse_by", "tail_far_worse", "unmatched", "unrepeated_quality", "run_ids"),
    *("is_speed", "base_never_ran", "stopped_short", "worse_unless_wild", "one_round_table"),
    *("least_change", "least_once", "beyond_noise"),
)
_NUMBER_ROUNDS = Phrase(
    "To catch a small change, a table needs a column `round` that numbers its repeats. "
    "If another column does that, ingest it again with {}.",
    Option("column", {"NAME": "round"}),
)


@dataclass(frozen=True)
class Comparison:
    """`table` has a row a pair and metric: `label`, the `keys`, `COLUMNS` and `INTERNAL_COLUMNS`.

    It has `ORIGINS` too, if experiments disagree. `geomeans` has a row a variant and metric. `caveats` are about the
    two sides, `losses` say what the new one has lost, and `uncompared` why some metric has no answer at all.
    `thresholds` are those that applied, by metric.
    """

    keys: list[str]
    table: pl.DataFrame
    geomeans: pl.DataFrame
    thresholds: Mapping[str, float]
    caveats: list[Notice]
    losses: list[Notice]
    uncompared: list[Notice]

    @property
    def public_table(self) -> pl.DataFrame:
        origins = [name for name in ORIGINS if name in self.table.columns]
        return flags.as_text(self.table.select(*self.keys, *COLUMNS, *origins))

    @property
    def public_geomeans(self) -> pl.DataFrame:
        return self.geomeans.drop("variant_name")

    @property
    def answered(self) -> bool:
        return self.table.select(is_answered().any()).item() is True

    @property
    def threshold_text(self) -> str:
        """Such as `3%`, or `3% (0.5% for accuracy)`."""
        widest, least = max(self.thresholds.values()), min(self.thresholds.values())
        finer = [name for name, threshold in self.thresholds.items() if threshold < widest]
        return in_percent(widest) + (f" ({in_percent(least)} for {some(finer)})" if finer else "")

    @property
    def headline(self) -> str:
        others = ("without a verdict", "with a side missing")
        missing = pl.any_horizontal(pl.col("base_mean", "new_mean").is_null())
        words = pl.when(missing).then(pl.lit(others[1])).otherwise(pl.col("verdict").fill_null(others[0]))
        verdicts = self.table.select(words).to_series().to_list()
        counts = [f"{verdicts.count(word):,} {word}" for word in (*VERDICTS, *others) if word in verdicts]
        compared = counted(self.table.height, "comparison")
        tails = self.table.filter(is_worse("tail_verdict"), ~is_worse()).height
        return f"{compared} at a threshold of {self.threshold_text}: {', '.join(counts) or 'none'}." + (
            f" In {tails:,} of them only the tail is slower." if tails else ""
        )

    @property
    def summary(self) -> list[Notice]:
        """The geometric means, in words."""
        return list(geomean_notices(self.geomeans))

    @property
    def notices(self) -> list[Notice]:
        table, told = self.table, {loss.code for loss in self.losses}
        found = [*self.summary, *(notice for notice in flags.notices(table) if notice.code not in told)]
        if table["one_round_table"].any():
            found = [replace(n, remedy=_NUMBER_ROUNDS) if n.code == "assumed_noise" else n for n in found]
        if table["rounds_needed"].count():
            change = f"a change of {self.threshold_text}"
            message = f"`needs` is the number of rounds (or runs) a side that would detect {change} 80% of the time."
            found.append(Notice("rounds_needed", message, level="info"))
        several = table["metric"].n_unique() > 1
        reasons = table.select(named() if several else "label", "reason").drop_nulls().rows()
        found += gathered(Notice("reason", reason, subjects=(label,)) for label, reason in reasons)
        return [*found, *self.losses, *self.caveats, *self.uncompared]

    @property
    def worst_first(self) -> pl.DataFrame:
        """By verdict, and then by how much worse the new side is."""
        verdict = pl.col("verdict")
        places = [is_worse(), is_worse("tail_verdict"), ~verdict.is_in(["same", *BETTER]), verdict == "same"]
        order = [*(place.fill_null(verdict.is_null() & (n == 2)) for n, place in enumerate(places)), pl.col("worse_by")]
        return self.table.sort(order, descending=True, nulls_last=True, maintain_order=True)


def is_answered() -> pl.Expr:
    """A difference is an answer too, except between speeds, and so is a value where the base only ever failed."""
    has_both = pl.col("base_mean").is_not_null() & pl.col("new_mean").is_not_null()
    without_ratio = (has_both & ~pl.col("is_speed")) | pl.col("base_never_ran")
    return pl.col("ratio").is_not_null() | (pl.col("verdict") != "inconclusive") | without_ratio


def named() -> pl.Expr:
    """A row's name in a sentence."""
    return pl.format("{} ({})", "label", "metric")
