"""One figure of each side of each pair, with its error: a mean, a median or another percentile."""

from collections.abc import Sequence

import polars as pl

from benchlake.analysis.statistics.beside import as_estimates, printed_beside
from benchlake.analysis.statistics.comparing.pairing import Pairs
from benchlake.analysis.statistics.describe import inferred
from benchlake.analysis.statistics.percentiles import percentile
from benchlake.analysis.statistics.statistic import MEAN, share_below
from benchlake.analysis.statistics.summaries import commonest, printed_rounds
from benchlake.analysis.statistics.values import Values
from benchlake.analysis.statistics.verdicts import SIDE, side


def printed_by(pairs: Pairs) -> pl.DataFrame:
    """The `printed_rounds` of both sides."""
    return pl.concat([printed_rounds(pairs.base), printed_rounds(pairs.new)])


def quantiles_near(printed: pl.DataFrame, share: float, least: float = 0.0) -> list[str]:
    """The quantiles that were printed, from the nearest to this one, and none that has a share below `least`."""
    shares = {name: own for name in printed["statistic"].unique() if (own := share_below(name)) is not None}
    return sorted((name for name in shares if shares[name] >= least), key=lambda n: (abs(shares[n] - share), shares[n]))


def chosen_statistics(pairs: Pairs, asked: str) -> pl.DataFrame:
    """`group_id` and `statistic`. Where a tool printed no mean, what it did print stands in, on both sides."""
    printed = printed_by(pairs)
    found = commonest(printed, [MEAN, *quantiles_near(printed, 0.5)] if asked == MEAN else [asked])
    table = pairs.table.select("group_id").join(found, "group_id", how="left", maintain_order="left")
    return table.select("group_id", pl.col("statistic").fill_null(asked))


def estimates(pairs: Pairs, sides: Sequence[Values], statistics: pl.DataFrame) -> pl.DataFrame:
    """The rows of `statistics` with the two sides that `judge` takes."""
    # A printed percentile is one round's, so the samples that it meets give theirs round by round too.
    printed = pl.col("group_id").is_in(printed_by(pairs)["group_id"].implode())
    by_round = printed | (pl.col("statistic") == MEAN)
    table = statistics
    for name, values in zip(("base", "new"), sides, strict=True):
        parts = [
            percentile(values, statistic).join(own, "group_id", how="semi")
            for (statistic,), own in statistics.filter(~by_round).group_by("statistic")
        ]
        if (own := statistics.filter(by_round)).height or not parts:
            parts.append(inferred(values, own).join(own, "group_id", how="semi"))
        found = pl.concat((part.select("group_id", *SIDE) for part in parts), how="vertical_relaxed")
        found = _with_printed(found, values, statistics.filter(pl.col("statistic") != MEAN))
        table = table.join(side(found, name, "group_id"), "group_id", how="left", maintain_order="left")
    return table


def _with_printed(found: pl.DataFrame, values: Values, statistics: pl.DataFrame) -> pl.DataFrame:
    """The p99 of a table's mean latencies is not that of the calls, which the column beside them has."""
    if (
        statistics.is_empty()
        or (beside := printed_beside(values).join(statistics, ["group_id", "statistic"])).is_empty()
    ):
        return found
    own = as_estimates(beside).select("group_id", *SIDE)
    return pl.concat([found.join(own, "group_id", how="anti"), own], how="vertical_relaxed")
