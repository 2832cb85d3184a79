"""Pairs whose experiments disagree, as a pair for each set that agrees. Rivals from one experiment meet first."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta

import polars as pl

from benchlake.analysis.folders import places_of
from benchlake.analysis.groups import Groups
from benchlake.analysis.naming import shorten
from benchlake.analysis.seeds import seeds_of
from benchlake.analysis.statistics.agreement import agreeing_sets, levels, uneven
from benchlake.analysis.statistics.comparing.pairing import Pairs
from benchlake.analysis.statistics.values import Values, round_means
from benchlake.notices import Notice, some

ORIGINS = ("base_experiments", "new_experiments")

_RUN = ["group_id", "run_id"]
_OLDER = timedelta(days=1)  # within a day, the later set may as well be the odd one


@dataclass(frozen=True)
class _Meeting:
    """The origins of the base and of the new side that make one row."""

    base: list[str]
    new: list[str]


def apart(pairs: Pairs, warmup: int, statistics: pl.DataFrame) -> tuple[Pairs, list[Notice]]:
    """If any pair is parted, the table gains `ORIGINS`, which are NULL for the pairs that are whole."""
    sides = (pairs.base, pairs.new)
    runs = [groups.members.select(*_RUN, "experiment", "started_at", sitting=_sitting()) for groups in sides]
    if all(own.select("group_id", "experiment", "sitting").n_unique() == own["group_id"].n_unique() for own in runs):
        return pairs, []
    # The experiments of a mixed group may differ because its settings do.
    mixed = pl.concat(groups.table.filter("mixed")["group_id"] for groups in sides).implode()
    means = [
        round_means(Values(groups, warmup), statistics).filter(~pl.col("group_id").is_in(mixed)) for groups in sides
    ]
    torn = pl.concat(_torn(own.join(named, _RUN)) for own, named in zip(means, runs, strict=True)).unique()
    runs = [_with_origin(named, torn) for named in runs]
    base, new = (
        _with_sets(levels(own.join(named, _RUN)), groups, pairs.seeds)
        for own, named, groups in zip(means, runs, sides, strict=True)
    )
    superseded = _superseded(base, runs[0])
    places = places_of(pairs.base.members, pairs.new.members)
    origins = {origin: places[name] for own in runs for origin, name in own["origin", "experiment"].unique().rows()}
    if not (meetings := dict(_meetings(base, new, superseded)) | _by_place(base, new, superseded, origins)):
        return pairs, []
    table = _parted(pairs.table, meetings)
    parted = [_regrouped(*each, table) for each in zip(sides, runs, ORIGINS, strict=True)]
    notices = list(_notices(pairs.table, base, meetings))
    return Pairs(table.drop("whole_id"), parted[0], parted[1], pairs.seeds, pairs.file_names), notices


def agreeing_runs(values: Values) -> pl.DataFrame:
    """The runs of the groups that have several experiments or sittings, each with its `origin` and agreeing `set`."""
    groups = values.groups
    runs = groups.members.select(*_RUN, "experiment", sitting=_sitting())
    runs = runs.filter(pl.struct("experiment", "sitting").n_unique().over("group_id") > 1)
    runs = runs.join(groups.table.filter("mixed"), "group_id", how="anti")
    if runs.is_empty():
        return runs.select(*_RUN, origin="experiment", set=pl.lit(0, pl.UInt32))
    means = round_means(values)
    runs = _with_origin(runs, _torn(means.join(runs, _RUN)).unique())
    sets = _with_sets(levels(means.join(runs, _RUN)), groups, seeds_of(groups.scope))
    return runs.join(sets, ["group_id", "origin"]).select(*_RUN, "origin", "set")


def _sitting() -> pl.Expr:
    """A run's file, and its day if the file has several."""
    day = pl.col("started_at").dt.strftime("%Y-%m-%d")
    return pl.concat_str("path", pl.when(day.n_unique().over("path") > 1).then(day), separator=" ", ignore_nulls=True)


def _torn(rounds: pl.DataFrame) -> pl.DataFrame:
    """The experiments of each group whose own files or days disagree, as an old and a new set in one folder do."""
    rounds = rounds.with_columns(part_id=pl.struct("group_id", "experiment").rank("dense"))
    found = agreeing_sets(levels(rounds.with_columns(group_id="part_id", origin="sitting")))
    # A file for each round is no set.
    torn = found.filter(pl.col("set") > 0, pl.min("rounds").over("group_id") > 1).select(part_id="group_id")
    return rounds.join(torn, "part_id", how="semi").select("group_id", "experiment")


def _with_origin(runs: pl.DataFrame, torn: pl.DataFrame) -> pl.DataFrame:
    found = runs.join(torn.with_columns(origin=True), ["group_id", "experiment"], how="left")
    return found.with_columns(origin=pl.when("origin").then("sitting").otherwise("experiment"))


def _with_sets(found: pl.DataFrame, groups: Groups, seeds: Sequence[str]) -> pl.DataFrame:
    """Experiments that each hold one seed are rounds, however much they differ."""
    sets = agreeing_sets(found)
    if not (held := [name for name in seeds if name in groups.members.columns]):
        return sets
    each_its_own = (pl.struct(held).n_unique() == pl.len()) & (pl.col("experiment").n_unique() == pl.len())
    seeded = groups.members.filter(each_its_own.over("group_id"))["group_id"].implode()
    return sets.with_columns(set=pl.when(pl.col("group_id").is_in(seeded)).then(0).otherwise("set"))


def _superseded(sets: pl.DataFrame, runs: pl.DataFrame) -> pl.DataFrame:
    """The rows of `sets` whose set was wholly measured well before another set of its group."""
    date, each = pl.col("started_at"), ["group_id", "set"]
    dated = runs.join(sets, ["group_id", "origin"]).filter(date.is_not_null().all().over(each))
    spans = dated.group_by(each).agg(first=date.min(), last=date.max())
    return sets.join(spans.filter(pl.col("last") + _OLDER < pl.max("first").over("group_id")), each, how="semi")


def _meetings(base: pl.DataFrame, new: pl.DataFrame, superseded: pl.DataFrame) -> Iterator[tuple[int, list[_Meeting]]]:
    """The rows of each group that is not to be one pool."""
    place = ["group_id", "origin"]
    own_base = base.filter(pl.col("rounds") > 1).join(new, place, how="semi", maintain_order="left")
    own_new = new.join(own_base, place, how="semi", maintain_order="left")
    any_differ, own_differ = uneven(base) | uneven(new), uneven(own_base) | uneven(own_new)
    bases, news, owns, two_sided = _sets(base), _sets(new), _sets(own_base), set(new["origin"])
    outdated = _sets(superseded)
    for group_id in sorted(bases.keys() & news.keys()):
        old, fresh, own = bases[group_id], news[group_id], sorted(owns.get(group_id, ()))
        # An experiment that has both sides of other groups, and only the base of this one, has lost it.
        lost = sorted(two_sided.intersection(old) - set(fresh)) if set(fresh) <= set(old) else []
        if own and not lost and group_id not in any_differ:
            continue
        rows = (
            [_Meeting([name], [name]) for name in own] if group_id in own_differ else [_Meeting(own, own)] * bool(own)
        )
        current = {name: number for name, number in old.items() if name in fresh or name not in outdated[group_id]}
        rows += _other_meetings(current, {name: number for name, number in fresh.items() if name not in own})
        rows += [_Meeting([name], []) for name in lost]
        if rows != [_Meeting(sorted(old), sorted(fresh))]:
            yield group_id, rows


def _by_place(
    base: pl.DataFrame, new: pl.DataFrame, superseded: pl.DataFrame, places: Mapping[str, str]
) -> dict[int, list[_Meeting]]:
    """Sides that both ran in several named places, such as `a100` and `h100`, meet in each, if those differ."""
    if len(set(places.values())) < 2:
        return {}
    place = pl.col("origin").replace_strict(dict(places)).alias("place")
    held = [own.group_by("group_id").agg(place.unique().sort()) for own in (base, new)]
    alike = held[0].join(held[1], ["group_id", "place"]).filter(pl.col("place").list.len() > 1)
    wanted = pl.col("group_id").is_in([*(uneven(base) | uneven(new)).intersection(alike["group_id"])])
    found: dict[int, list[_Meeting]] = defaultdict(list)
    for name in base.filter(wanted).select(place.unique().sort()).to_series():
        old, fresh = (own.filter(wanted, place == name) for own in (base, new))
        parted, news = dict(_meetings(old, fresh, superseded)), _sets(fresh)
        for group_id, own in _sets(old).items():
            found[group_id] += parted.get(group_id) or [_Meeting(sorted(own), sorted(news[group_id]))]
    return found


def _other_meetings(base: Mapping[str, int], new: Mapping[str, int]) -> list[_Meeting]:
    """Each new set meets each set of the base, except that an experiment on both sides meets only its own."""
    rows: dict[tuple[int, int], list[str]] = defaultdict(list)
    for name in sorted(new):
        for rival in [base[name]] if name in base else sorted(set(base.values())):
            rows[new[name], rival].append(name)
    return [_Meeting(sorted(n for n in base if base[n] == rival), names) for (_, rival), names in rows.items()]


def _sets(found: pl.DataFrame) -> dict[int, dict[str, int]]:
    sets: dict[int, dict[str, int]] = defaultdict(dict)
    for group_id, origin, number in found.select("group_id", "origin", "set").iter_rows():
        sets[group_id][origin] = number
    return sets


def _parted(table: pl.DataFrame, meetings: Mapping[int, list[_Meeting]]) -> pl.DataFrame:
    """`whole_id` is the id that a pair had before."""
    names = sorted({name for rows in meetings.values() for row in rows for name in (*row.base, *row.new)})
    short = dict(zip(names, shorten(names), strict=True))

    def where(row: _Meeting) -> str:
        base, new = (some([short[name] for name in own], 2) for own in (row.base, row.new))
        return f"{new} against {base}" if row.new and row.new != row.base else f"in {base}"

    texts = pl.List(pl.String)
    schema = pl.Schema([("group_id", pl.Int32), (ORIGINS[0], texts), (ORIGINS[1], texts), ("label_end", pl.String)])
    rows = [(group_id, row.base, row.new, where(row)) for group_id, own in meetings.items() for row in own]
    table = table.join(pl.DataFrame(rows, schema, orient="row"), "group_id", how="left", maintain_order="left_right")
    return table.with_columns(
        whole_id="group_id",
        group_id=pl.int_range(pl.len(), dtype=pl.Int32),
        label=pl.concat_str("label", "label_end", separator=", ", ignore_nulls=True),
    ).drop("label_end")


def _regrouped(groups: Groups, runs: pl.DataFrame, origins: str, pairs: pl.DataFrame) -> Groups:
    """A side under the ids and labels of the parted pairs. A run of the base may be in several."""
    links = runs.rename({"group_id": "whole_id"}).join(pairs.select("whole_id", "group_id", origins), "whole_id")
    links = links.filter(pl.col(origins).list.contains(pl.col("origin")).fill_null(True))
    members = groups.members.rename({"group_id": "whole_id"})
    members = members.join(links.select("whole_id", *_RUN), ["whole_id", "run_id"]).sort("run_id", "group_id")
    counts = members.group_by("group_id").agg(
        pl.col("basis").min(), runs=pl.col("run_id").n_unique(), experiments=pl.col("experiment").unique().sort()
    )
    table = groups.table.drop("label", "basis", "runs", "experiments").rename({"group_id": "whole_id"})
    table = table.join(pairs.select("whole_id", "group_id", "label"), "whole_id").join(counts, "group_id")
    return Groups(groups.scope, groups.keys, table.drop("whole_id").sort("group_id"), members.drop("whole_id"))


def _notices(table: pl.DataFrame, base: pl.DataFrame, meetings: Mapping[int, list[_Meeting]]) -> Iterator[Notice]:
    labels, bases = dict(table.select("group_id", "label").iter_rows()), _sets(base)
    if several := tuple(labels[group_id] for group_id, rows in meetings.items() if len(rows) > 1):
        message = "The same configuration gave different results in different experiments, so each has its own row."
        yield Notice("experiments_apart", message, "A condition on experiment leaves the old ones out.", several)
    unused = {i: set(bases[i]).difference(*(row.base for row in rows)) for i, rows in meetings.items()}
    if names := sorted(set().union(*unused.values())):
        message = (
            f"The base's runs in {some(shorten(names))} are left out, as the new side has its own base or a newer one."
        )
        yield Notice("base_left_out", message, subjects=tuple(labels[i] for i, own in unused.items() if own))
