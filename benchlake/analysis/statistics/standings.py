"""Who wins among several: each group set against the best of its rivals, by the test of `compare`."""

import polars as pl

from benchlake.analysis.groups import Groups
from benchlake.analysis.scope import any_failed_with_values
from benchlake.analysis.statistics.agreement import agreeing_sets, levels
from benchlake.analysis.statistics.comparing.estimates import quantiles_near
from benchlake.analysis.statistics.curves import FINAL, ends
from benchlake.analysis.statistics.describe import described, inferred
from benchlake.analysis.statistics.first_calls import cold_calls
from benchlake.analysis.statistics.flags import warming_up
from benchlake.analysis.statistics.left_out import diverged
from benchlake.analysis.statistics.statistic import MEAN, MEDIAN
from benchlake.analysis.statistics.summaries import commonest, printed_rounds
from benchlake.analysis.statistics.values import Values, round_means
from benchlake.analysis.statistics.verdicts import SIDE, Tolerances, is_worse, judge, side, threshold_of
from benchlake.metrics import Metric

_LEADERS = 5


def winners(
    groups: Groups, entries: pl.DataFrame, threshold: float | None = None, flagged: bool = False
) -> pl.DataFrame:
    """Rows of `inferred` with their `statistic`, `times_best`, a `standing`, and for a winner its `lead`.

    They are rows of `describe` if they are to be `flagged`, which takes longer. A training curve stands by its end.

    `entries` gives each `group_id` a `case_id`, within which groups compete, an `entrant`, which its repeats share,
    and an `origin`, its experiment. A group `loses` if `compare` would call it worse than one of the best few. The best
    `wins` if it beats every other entrant, and a group is `alone` if it meets none. The rest are `ties`.
    A group that `failed` or diverged meets none. One that would win only by its rivals' cold first calls ties with
    them, and they all have `by_first_calls`.
    """
    metric, final = groups.scope.lake.metric(groups.scope.metric or ""), ends(Values(groups))
    higher, values = metric.better == "higher", final.values
    cases = entries.select("group_id", "case_id")
    printed = printed_rounds(groups).join(cases, "group_id")
    quantiles = [name for name in quantiles_near(printed, 0.5) if name not in (MEDIAN, "min", "max")]
    of_cases = commonest(printed.with_columns(group_id="case_id"), [MEAN, MEDIAN, *quantiles])
    statistics = cases.join(of_cases, left_on="case_id", right_on="group_id").drop("case_id")
    table = (described if flagged else inferred)(values, statistics).drop_nulls("unit_mean").sort("group_id")
    table = table.with_columns(failed=pl.col("group_id").is_in(_unsound(groups, metric)))
    if metric.is_speed and not higher:
        table = table.filter(pl.col("unit_mean") != 0)  # no time at all is no measurement
    entries = entries.join(table.filter(~pl.col("failed")).select("group_id", *SIDE), "group_id")
    entries = _in_contests(entries, values, statistics)
    entries = entries.sort("unit_mean", "group_id", descending=[higher, False])

    names = ["group_id", "contest", "entrant"]
    best = side(entries.unique("contest", keep="first"), "base", *names)
    pairs = side(entries, "new", *names).join(best, "contest", suffix="_best")
    is_best, is_rival = pl.col("group_id") == pl.col("group_id_best"), pl.col("entrant") != pl.col("entrant_best")
    pairs = pairs.with_columns(higher_is_better=higher, is_speed=metric.is_speed)
    tolerances, tests = Tolerances(threshold_of(metric, threshold)), pairs.filter(~is_best).height
    # A win needs every rival beaten, so more rivals are no more chances of a false one.
    outdone = judge(pairs, tolerances, pairs["contest"].n_unique()).select(outdone=is_worse())
    pairs = judge(pairs, tolerances, tests).hstack(outdone).filter(is_rival.any().over("contest"))
    is_won = (pl.col("outdone") | ~is_rival).all().over("contest")
    # A best that is noisy beats nobody, and what a steadier rival beats is no tie for first place.
    leaders = side(entries.filter(pl.int_range(pl.len()).over("contest").is_between(1, _LEADERS)), "base", "contest")
    others = side(entries, "new", "group_id", "contest").join(leaders, "contest")
    beaten = is_worse() | (pl.col("is_won") & is_rival)
    if others.height > 2 * leaders.height:  # some contest has more than two
        others = judge(others.with_columns(higher_is_better=higher, is_speed=metric.is_speed), tolerances, tests)
        beaten |= pl.col("group_id").is_in(others.filter(is_worse())["group_id"].implode())
    times_best = pl.col("ratio") ** (-1.0 if higher else 1.0)
    pairs = pairs.with_columns(
        times_best=times_best,
        is_won=is_won,
        wins=is_best & is_won,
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
    is_flipped = pl.col("group_id").is_in(_flipped(groups, pairs.filter(is_rival), found, higher))
    return table.with_columns(
        statistic=pl.when(pl.col("group_id").is_in(final.curves))
        .then(pl.lit(FINAL))
        .otherwise(pl.col("statistic").fill_null(MEAN)),
        standing=pl.when(is_flipped).then(pl.lit("ties")).otherwise(pl.col("standing").fill_null("alone")),
        lead=pl.when(~is_flipped).then("lead"),
        by_first_calls=is_flipped,
    )


def _unsound(groups: Groups, metric: Metric) -> list[int]:
    """The groups whose values flatter them: all their runs failed, or a quality went to NaN."""
    found = diverged(Values(groups))["group_id"].to_list() if metric.is_quality else []
    if any_failed_with_values(groups.scope.lake):
        failed = pl.col("run_id").is_in(groups.scope.failed_runs["run_id"].implode())
        found += groups.members.filter(failed.all().over("group_id"))["group_id"].to_list()
    return found


def _flipped(groups: Groups, rivals: pl.DataFrame, standings: pl.DataFrame, higher: bool) -> list[int]:
    """The winners that are behind a rival once the cold calls are dropped, and those rivals."""
    pairs = rivals.join(standings.filter(standing="wins"), left_on="group_id_best", right_on="group_id", how="semi")
    if pairs.is_empty() or (pairs := pairs.join(warming_up(Values(groups)), "group_id", how="semi")).is_empty():
        return []
    own = groups.only([*pairs["group_id"], *pairs["group_id_best"]])
    means = round_means(Values(own, cold_calls(Values(own)))).group_by("group_id").agg(pl.mean("mean"))
    pairs = pairs.select("group_id", "group_id_best").join(means, "group_id")
    pairs = pairs.join(means, left_on="group_id_best", right_on="group_id", suffix="_best")
    ahead = pairs.filter(pl.col("mean") > pl.col("mean_best") if higher else pl.col("mean") < pl.col("mean_best"))
    return [*ahead["group_id"], *ahead["group_id_best"]]


def _in_contests(entries: pl.DataFrame, values: Values, statistics: pl.DataFrame) -> pl.DataFrame:
    """Each entry with each `contest` that it is in. A case is one, unless an entrant's experiments disagree.

    Then each experiment that holds rivals is a contest, which the entrants that it lacks join from theirs.
    """
    if not entries.select("case_id", "entrant").is_duplicated().any():
        return entries.with_columns(contest="case_id")
    rounds = round_means(values, statistics)
    repeats = entries.select("group_id", "case_id", "origin", repeat_id=pl.struct("case_id", "entrant").rank("dense"))
    sets = agreeing_sets(levels(rounds.join(repeats, "group_id").with_columns(group_id="repeat_id")))
    torn = repeats.join(sets.filter(pl.col("set") > 0), left_on="repeat_id", right_on="group_id", how="semi")
    each = entries.join(torn, "case_id", how="semi").group_by("case_id", meeting="origin")
    meetings = each.agg(present=pl.col("entrant").unique()).filter(pl.col("present").list.len() > 1)
    joins = (pl.col("origin") == pl.col("meeting")) | ~pl.col("present").list.contains(pl.col("entrant"))
    found = entries.join(meetings, "case_id", how="left").filter(pl.col("meeting").is_null() | joins)
    return found.with_columns(contest=pl.struct("case_id", "meeting").rank("dense"))
