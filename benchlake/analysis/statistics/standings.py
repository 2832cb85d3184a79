"""Who wins among several: each group set against the best of its rivals, by the test of `compare`."""

import polars as pl

from benchlake.analysis.groups import Groups
from benchlake.analysis.statistics.agreement import agreeing_sets, levels
from benchlake.analysis.statistics.comparing.estimates import quantiles_near
from benchlake.analysis.statistics.describe import described
from benchlake.analysis.statistics.statistic import MEAN, MEDIAN
from benchlake.analysis.statistics.summaries import commonest, printed_rounds
from benchlake.analysis.statistics.values import Values, round_means
from benchlake.analysis.statistics.verdicts import SIDE, Tolerances, is_worse, judge, side, threshold_of

_LEADERS = 5


def winners(groups: Groups, entries: pl.DataFrame, threshold: float | None = None) -> pl.DataFrame:
    """Rows of `describe` with their `statistic`, `times_best`, a `standing`, and for a winner its `lead`.

    `entries` gives each `group_id` a `case_id`, within which groups compete, an `entrant`, which its repeats share,
    and an `origin`, its experiment. A group `loses` if `compare` would call it worse than one of the best few. The best
    `wins` if it beats every other entrant, and a group is `alone` if it meets none. The rest are `ties`.
    """
    metric, values = groups.scope.lake.metric(groups.scope.metric or ""), Values(groups)
    higher = metric.better == "higher"
    cases = entries.select("group_id", "case_id")
    printed = printed_rounds(groups).join(cases, "group_id")
    quantiles = [name for name in quantiles_near(printed, 0.5) if name not in (MEDIAN, "min", "max")]
    of_cases = commonest(printed.with_columns(group_id="case_id"), [MEAN, MEDIAN, *quantiles])
    statistics = cases.join(of_cases, left_on="case_id", right_on="group_id").drop("case_id")
    table = described(values, statistics).drop_nulls("unit_mean")
    if metric.is_speed and not higher:
        table = table.filter(pl.col("unit_mean") != 0)  # no time at all is no measurement
    entries = entries.join(table.select("group_id", *SIDE), "group_id")
    entries = _in_contests(entries, round_means(values, statistics))
    entries = entries.sort("unit_mean", "group_id", descending=[higher, False])

    names = ["group_id", "contest", "entrant"]
    best = side(entries.unique("contest", keep="first"), "base", *names)
    pairs = side(entries, "new", *names).join(best, "contest", suffix="_best")
    is_best, is_rival = pl.col("group_id") == pl.col("group_id_best"), pl.col("entrant") != pl.col("entrant_best")
    pairs = pairs.with_columns(higher_is_better=higher, is_speed=metric.is_speed)
    tolerances, tests = Tolerances(threshold_of(metric, threshold)), pairs.filter(~is_best).height
    pairs = judge(pairs, tolerances, tests).filter(is_rival.any().over("contest"))
    # A best that is noisy beats nobody, and what a steadier rival beats is no tie for first place.
    leaders = side(entries.filter(pl.int_range(pl.len()).over("contest").is_between(1, _LEADERS)), "base", "contest")
    others = side(entries, "new", "group_id", "contest").join(leaders, "contest")
    others = judge(others.with_columns(higher_is_better=higher, is_speed=metric.is_speed), tolerances, tests)
    beaten = is_worse() | pl.col("group_id").is_in(others.filter(is_worse())["group_id"].implode())
    times_best = pl.col("ratio") ** (-1.0 if higher else 1.0)
    pairs = pairs.with_columns(
        times_best=times_best,
        wins=is_best & (is_worse() | ~is_rival).all().over("contest"),
        lead=times_best.filter(is_rival).min().over("contest"),
    )
    standing = pl.when(beaten.any()).then(pl.lit("loses")).when(pl.all("wins")).then(pl.lit("wins"))
    found = pairs.group_by("group_id").agg(
        pl.max("times_best"),
        lead=pl.when(pl.all("wins")).then(pl.min("lead")),
        standing=standing.otherwise(pl.lit("ties")),
    )
    for more in (statistics, found):
        table = table.join(more, "group_id", how="left", maintain_order="left")
    return table.with_columns(pl.col("statistic").fill_null(MEAN), pl.col("standing").fill_null("alone"))


def _in_contests(entries: pl.DataFrame, rounds: pl.DataFrame) -> pl.DataFrame:
    """Each entry with each `contest` that it is in. A case is one, unless an entrant's experiments disagree.

    Then each experiment that holds rivals is a contest, which the entrants that it lacks join from theirs.
    """
    repeats = entries.select("group_id", "case_id", "origin", repeat_id=pl.struct("case_id", "entrant").rank("dense"))
    sets = agreeing_sets(levels(rounds.join(repeats, "group_id").with_columns(group_id="repeat_id")))
    torn = repeats.join(sets.filter(pl.col("set") > 0), left_on="repeat_id", right_on="group_id", how="semi")
    each = entries.join(torn, "case_id", how="semi").group_by("case_id", meeting="origin")
    meetings = each.agg(present=pl.col("entrant").unique()).filter(pl.col("present").list.len() > 1)
    joins = (pl.col("origin") == pl.col("meeting")) | ~pl.col("present").list.contains(pl.col("entrant"))
    found = entries.join(meetings, "case_id", how="left").filter(pl.col("meeting").is_null() | joins)
    return found.with_columns(contest=pl.struct("case_id", "meeting").rank("dense"))
