"""Whether a comparison lets a change through. It passes only what it has checked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from benchlake.analysis.statistics.comparing.comparison import Comparison, named
from benchlake.analysis.statistics.flags import has
from benchlake.analysis.statistics.verdicts import FAR_WORSE, WORSE, is_worse
from benchlake.notices import Notice, Option, Phrase, some

_FAILS, _CANNOT = "The gate fails.", "The gate cannot judge"
_MORE = "Measure more rounds."
_BLINDING = ("no_direction", "sides_overlap")  # caveats under which no verdict can be had, or trusted


@dataclass(frozen=True)
class Gate:
    """`regressions` say what got worse, and `unchecked` what could not be judged. Each has one notice a cause.

    `excused` says why something that is worse does not stop it.
    """

    regressions: tuple[Notice, ...]
    unchecked: tuple[Notice, ...]
    excused: tuple[Notice, ...] = ()

    @property
    def passed(self) -> bool:
        return not (self.regressions or self.unchecked)

    def __bool__(self) -> bool:
        return self.passed


@dataclass(frozen=True)
class Cause:
    """Why the gate stops at some `rows` of a comparison's table. `name` is what it calls each."""

    code: str
    rows: pl.Expr
    text: str
    remedy: str = ""
    name: pl.Expr = field(default_factory=named)


def gate(comparison: Comparison) -> Gate:
    told = [*comparison.losses, *(notice for notice in comparison.caveats if notice.code in _BLINDING)]
    told = [replace(n, message=Phrase("The gate does not pass. {}", n.message), level="error") for n in told]
    # A metric that has no answer at all has been named once, and its rows need not be.
    has_both = pl.col("base_mean").is_not_null() & pl.col("new_mean").is_not_null()
    table = comparison.table.filter((has_both | pl.col("base_never_ran")).any().over("metric"))
    unchecked = [*comparison.uncompared, *told, *_met(table, doubts(max(comparison.thresholds.values())))]
    return Gate(tuple(_met(table, regressions())), tuple(unchecked))


def regressions() -> list[Cause]:
    slower, worse = (pl.col("verdict") == word for word in WORSE)
    stopped, only_tail = pl.col("new_mean") <= 0, is_worse("tail_verdict") & ~is_worse()
    tail = pl.format("{} ({} of {})", "label", "tail_statistic", "metric")
    return [
        Cause("slower", slower & ~stopped, f"{_FAILS} Slower"),
        Cause("stopped", slower & stopped, f"{_FAILS} The rate is 0"),
        Cause("worse", worse, f"{_FAILS} Worse"),
        Cause("slower_tail", only_tail, f"{_FAILS} The tail latency is worse", name=tail),
    ]


def doubts(threshold: float) -> list[Cause]:
    unmatched, far = pl.col("unmatched"), max(FAR_WORSE, threshold)
    unsettled = ~has("mixed") & ~is_worse() & ~is_worse("tail_verdict")
    far_worse = (pl.col("verdict") == "inconclusive") & ((pl.col("worse_by") > far) | pl.col("beyond_noise"))
    by_how_much = pl.format("{} by {}%", named(), (100 * pl.col("worse_by")).round().cast(pl.Int64, strict=False))
    # The noise that is assumed for one round is that of a timing, and would hide any likely loss of accuracy.
    seems_worse = pl.col("worse_by") > pl.col("least_once")
    once = (pl.col("verdict") == "inconclusive") & pl.col("unrepeated_quality") & seems_worse
    repeat = Phrase("Measure more rounds, or say how much they vary: {} if not at all.", Option("noise", 0))
    in_common, finer = (
        Phrase("Choose a {} that both have.", Option("statistic")),
        Phrase("Add what varies to {}.", Option("by")),
    )
    return [
        Cause("missing", pl.col("new_mean").is_null() & ~unmatched, f"{_CANNOT} benchmarks that have no new results"),
        Cause("unmatched", unmatched, f"{_CANNOT} sides that have no statistic in common", in_common),
        Cause("mixed_side", has("mixed"), f"{_CANNOT} groups that mix runs with different settings", finer),
        Cause(
            "far_worse",
            unsettled & far_worse,
            f"{_CANNOT} what looks much worse, but has too few rounds to be sure",
            _MORE,
            pl.coalesce(by_how_much, named()),
        ),
        Cause(
            "measured_once",
            unsettled & once & ~far_worse,
            f"{_CANNOT} what looks worse, but was measured only once",
            repeat,
        ),
        Cause(
            "stopped_short",
            unsettled & pl.col("stopped_short"),
            f"{_CANNOT} new runs that stopped while the base was still improving",
            "Run them as long as the base's, or keep only the same steps of both with a condition on iteration.",
        ),
        Cause(
            "wild_rounds",
            unsettled & pl.col("worse_unless_wild") & ~far_worse,
            f"{_CANNOT} what is worse in most rounds, though a few outlying rounds hide it",
            "Measure again on a quiet machine.",
        ),
        Cause(
            "far_worse_tail",
            unsettled & pl.col("tail_far_worse") & ~far_worse,
            f"{_CANNOT} a tail that is noisy, and seems several times slower",
            _MORE,
        ),
    ]


def _met(table: pl.DataFrame, causes: Sequence[Cause]) -> Iterator[Notice]:
    for cause in causes:
        if names := table.filter(cause.rows).select(cause.name).to_series().to_list():
            yield Notice(cause.code, f"{cause.text}: {some(names)}.", cause.remedy, level="error")
