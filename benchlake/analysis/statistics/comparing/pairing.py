"""Which runs of the base are set against which of the new side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from benchlake.analysis.commits import abbreviated
from benchlake.analysis.groups import CONFIGURATION, Groups, split
from benchlake.analysis.naming import labels
from benchlake.analysis.rivals import is_load
from benchlake.analysis.saved_as import SAVED_AS
from benchlake.analysis.scope import Scope
from benchlake.analysis.seeds import seeds_of
from benchlake.analysis.statistics.comparing.file_names import benchmark_names
from benchlake.analysis.statistics.values import Values, round_means
from benchlake.file_words import bare
from benchlake.notices import some

_SET_BY_A_RUNTIME = ("requests", "streams")  # each takes as many as suits it, for calls that overlap
_OTHER_LOAD = 1.1  # times as much: two tools count the same prompts a little differently


@dataclass(frozen=True)
class Pairs:
    """`table` has `group_id`, `label` and the keys. The groups of `base` and `new` have the id of their pair.

    `seeds` are the parameters that only number the rounds. Where a file's name is the benchmark, the key `path` has
    that name, and `file_names` has it by `run_id`.
    """

    table: pl.DataFrame
    base: Groups
    new: Groups
    seeds: Sequence[str] = ()
    file_names: Mapping[int, str] = field(default_factory=dict)

    def named(self, runs: pl.DataFrame) -> pl.DataFrame:
        """Runs of either side, with the `path` that the keys have."""
        return with_file_names(runs, self.file_names) if self.file_names else runs


def with_file_names(runs: pl.DataFrame, names: Mapping[int, str]) -> pl.DataFrame:
    return runs.with_columns(path=pl.col("run_id").replace_strict(dict(names), default=None, return_dtype=pl.String))


def pair_each(sides: Sequence[tuple[Scope, Scope]], by: Sequence[str] | None) -> list[Pairs]:
    """The pairs of each metric's (base, new), all by the same keys: by default, whatever varies within a side."""
    seeds = list(dict.fromkeys(name for scopes in sides for name in _seeds(*scopes) if name not in (by or ())))
    keys = _pairing_keys(sides, seeds) if by is None else by
    return [_pair(base, new, keys, seeds, is_asked=by is not None) for base, new in sides]


def _seeds(base: Scope, new: Scope) -> list[str]:
    """A seed that has several rounds, and is on both sides, is a benchmark of its own. Any other is a round."""
    names = list(dict.fromkeys([*seeds_of(base), *seeds_of(new)]))
    if not names:
        return []
    each = pl.concat(round_means(Values(split(scope, [], repeats=True)))["run_id"] for scope in (base, new))
    held = [_settings(scope.runs, names) for scope in (base, new)]
    return [name for name in names if each.is_unique().all() or set(held[0][name]).isdisjoint(held[1][name])]


def _pairing_keys(sides: Sequence[tuple[Scope, Scope]], seeds: Sequence[str]) -> list[str]:
    keys: list[str] = []
    for scopes in sides:
        found = (split(scope, axes=_axes(scope, seeds), repeats=True) for scope in scopes)
        varying = list(dict.fromkeys(key for groups in found for key in groups.keys))
        own = _without_followers(*(_settings(scope.runs, varying) for scope in scopes))
        keys += [*own, *_unlike_loads(*scopes, own)]
    return sorted(dict.fromkeys(keys), key=lambda key: (*CONFIGURATION, key).index(key))


def _unlike_loads(base: Scope, new: Scope, keys: Sequence[str]) -> list[str]:
    """The loads in which runs that agree in `keys` differ, unless a side is chosen by it."""
    passed = {*keys, *base.named_columns, *new.named_columns}
    both = set(new.parameters_in_use).difference(passed)
    loads = [
        name for name in base.parameters_in_use if name in both and is_load(name) and base.parameters[name].numeric
    ]
    if not loads:
        return []
    old, fresh = (_settings(scope.runs, [*keys, *loads]).cast(pl.String) for scope in (base, new))
    met = (
        old.join(fresh, keys, nulls_equal=True, suffix=" new") if keys else old.join(fresh, how="cross", suffix=" new")
    )
    sizes = {name: pl.concat_list(name, f"{name} new").cast(pl.List(pl.Float64)).list for name in loads}
    return [name for name, own in sizes.items() if met.select((own.max() > _OTHER_LOAD * own.min()).any()).item()]


def unpaired_loads(pairs: Pairs) -> list[str]:
    """The keys that are loads, and of which the sides share no value, with their values."""
    loads = {
        key: [own.table[key].unique().sort() for own in (pairs.base, pairs.new)]
        for key in pairs.base.keys
        if is_load(key)
    }
    return [
        f"{key} ({' → '.join(some(own.cast(pl.String).fill_null('none').to_list(), 2) for own in sides)})"
        for key, sides in loads.items()
        if set(sides[0]).isdisjoint(sides[1])
    ]


def _without_followers(base: pl.DataFrame, new: pl.DataFrame) -> list[str]:
    """A setting that only follows the model, with other values on each side, would part every pair."""
    kept = base.columns
    if not (suspects := [key for key in kept if key in _SET_BY_A_RUNTIME or set(base[key]).isdisjoint(new[key])]):
        return kept
    # A row's hash is the sum of its columns', so leaving a column out does not hash all the others again.
    hashes = [{own.name: own.hash(seed).to_numpy() for seed, own in enumerate(runs)} for runs in (base, new)]
    wholes = [np.sum(list(own.values()), axis=0) for own in hashes]
    for key in suspects[::-1]:
        rests = [whole - own[key] for whole, own in zip(wholes, hashes, strict=True)]
        if len(kept) > 1 and all(len(np.unique(rest)) == len(rest) for rest in rests):
            kept.remove(key)
            wholes = rests
    return kept


def _axes(scope: Scope, seeds: Sequence[str]) -> list[str]:
    """A file's name may also say which side it is on, so it is no key as it stands."""
    return [*seeds, *[SAVED_AS] * (SAVED_AS in scope.parameters)]


def _pair(base: Scope, new: Scope, by: Sequence[str], seeds: Sequence[str], is_asked: bool) -> Pairs:
    """Files of several names that find no namesakes are `mixed`, unless the user has chosen the keys."""
    pairs = _by_keys_and_files(base, new, by, seeds)
    if is_asked:
        return pairs
    if "model" in by and set(base.runs["model"]).isdisjoint(new.runs["model"]):
        # Each side's word may be part of its models' names, as those of `fft_O2_bs8.csv` and `fft_O3_bs8.csv` are.
        named = _by_keys_and_files(base, new, [key for key in by if key != "model"], seeds, "model")
        if all(_has_one_model_a_group(groups) for groups in (named.base, named.new)) and named.file_names:
            pairs = named
    return replace(pairs, base=_with_names_mixed(pairs.base), new=_with_names_mixed(pairs.new))


def _by_keys_and_files(base: Scope, new: Scope, by: Sequence[str], seeds: Sequence[str], *axes: str) -> Pairs:
    pairs = _paired([split(scope, by, [*axes, *_axes(scope, seeds)], repeats=True) for scope in (base, new)], seeds)
    if "path" not in pairs.base.keys and (names := benchmark_names(pairs.base, pairs.new, bool(axes))):
        pairs = _paired([_by_file(groups, names) for groups in (pairs.base, pairs.new)], seeds)
        pairs = replace(pairs, file_names=names)
    return pairs


def _has_one_model_a_group(groups: Groups) -> bool:
    return groups.members.n_unique(["group_id", "model"]) == groups.table.height


def _with_names_mixed(groups: Groups) -> Groups:
    if SAVED_AS not in groups.members.columns or groups.members[SAVED_AS].n_unique() == 1:
        return groups
    names = bare({name: name for name in groups.members[SAVED_AS].drop_nulls().unique()})
    words = pl.col(SAVED_AS).replace(names).drop_nulls().n_unique().over("group_id")
    mixed = pl.col("group_id").is_in(groups.members.filter(words > 1)["group_id"].implode())
    varied = pl.concat_list("varied", pl.when(mixed).then(pl.lit(SAVED_AS))).list.drop_nulls()
    return replace(groups, table=groups.table.with_columns(mixed=pl.col("mixed") | mixed, varied=varied))


def _by_file(groups: Groups, names: Mapping[int, str]) -> Groups:
    """Each group parted by its runs' names."""
    place = ["group_id", "path"]
    runs = with_file_names(groups.members.select("group_id", "run_id", "basis", "experiment"), names)
    parts = runs.group_by(place).agg(
        pl.col("basis").min(), runs=pl.col("run_id").n_unique(), experiments=pl.col("experiment").unique().sort()
    )
    parts = parts.sort(place).with_columns(part_id=pl.int_range(pl.len(), dtype=pl.Int32))
    ids = runs.join(parts, place, how="left", nulls_equal=True, maintain_order="left")["part_id"]
    table = groups.table.drop("basis", "runs", "experiments").join(parts, "group_id")
    table = table.with_columns(group_id="part_id").drop("part_id")
    return Groups(groups.scope, [*groups.keys, "path"], table, groups.members.with_columns(group_id=ids))


def _paired(sides: Sequence[Groups], seeds: Sequence[str]) -> Pairs:
    keys = sides[0].keys
    found = pl.concat([groups.table.select(*keys, "group_id") for groups in sides], how="vertical_relaxed")
    table = found.unique(keys).sort(keys, nulls_last=True) if keys else found.head(1)
    table = table.with_columns(
        group_id=pl.int_range(pl.len(), dtype=pl.Int32), label=pl.Series(labels(table, keys), dtype=pl.String)
    )
    return Pairs(table, _renumbered(sides[0], table), _renumbered(sides[1], table), seeds)


def differences(pairs: Pairs) -> list[str]:
    """The settings in which the two sides of a pair differ, with their values if those are the same in every pair."""
    scope = pairs.base.scope
    both = pairs.base.table.join(pairs.new.table, "group_id", how="semi")["group_id"].to_list()
    names = [*CONFIGURATION, *(name for name in scope.parameters if name not in pairs.seeds)]
    sides = [_settings(side.only(both).members, ["group_id", *names]) for side in (pairs.base, pairs.new)]
    said, columns = [], [runs.to_dict(as_series=False) for runs in sides]
    for name in names:
        base, new = (set(zip(own["group_id"], own[name], strict=True)) for own in columns)
        if base != new:
            values = [
                {"none" if value is None else abbreviated(str(value)) for _, value in rows} for rows in (base, new)
            ]
            single = all(len(found) == 1 for found in values)
            said.append(f"{name} ({values[0].pop()} → {values[1].pop()})" if single else name)
    return said


def _settings(runs: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """The distinct values of some settings, which the runs may lack."""
    held = set(runs.columns)
    return runs.with_columns(pl.lit(None).alias(name) for name in names if name not in held).select(names).unique()


def _renumbered(groups: Groups, pairs: pl.DataFrame) -> Groups:
    """A side under the ids and labels of the pairs."""
    keys = groups.keys
    table = groups.table.drop("label").rename({"group_id": "own_group_id"}).cast(pairs.select(keys).schema)
    table = table.join(pairs, keys, nulls_equal=True) if keys else table.join(pairs, how="cross")
    members = groups.members.with_columns(pl.col("group_id").replace_strict(table["own_group_id"], table["group_id"]))
    return Groups(groups.scope, keys, table.drop("own_group_id").sort("group_id"), members)
