"""Several new sides against one base: given one by one, or held by one condition such as `build != 'main'`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from benchlake.analysis.commits import abbreviated
from benchlake.analysis.groups import CONFIGURATION
from benchlake.analysis.naming import labels
from benchlake.analysis.saved_as import SAVED_AS, named_by_a_word
from benchlake.analysis.scope import Scope
from benchlake.analysis.seeds import is_seed
from benchlake.errors import UsageError
from benchlake.lake.quoting import identifier, one_of
from benchlake.lake.records import Param

MOST_VARIANTS = 50


@dataclass(frozen=True)
class Variant:
    """The runs that meet all of `conditions`, of which the last sets it apart. `settings` do so too, if any can.

    `name` is empty where it is the only one.
    """

    conditions: tuple[str, ...]
    settings: Mapping[str, Param | None] = field(default_factory=dict)
    name: str = ""


def variants(scopes: Sequence[Scope], base: str, news: Sequence[str], by: Sequence[str] | None) -> list[Variant]:
    """`scopes` are those of the metrics. With `by`, only its columns can part one condition's runs."""
    found = [variant for new in dict.fromkeys(news) for variant in _held_by(scopes, base, new, by)]
    if len(found) > MOST_VARIANTS:
        cause = f"There are {len(found):,} new sides, and one table has at most {MOST_VARIANTS}."
        raise UsageError(cause, "Narrow the condition.")
    if len(found) == 1:
        return [Variant(found[0].conditions)]
    table = pl.concat((pl.DataFrame([variant.settings]) for variant in found), how="diagonal_relaxed")
    keys = [name for name in table.columns if table[name].n_unique() > 1]
    if not keys or table.height < len(found) or table.is_duplicated().any():
        return [Variant(variant.conditions, name=variant.conditions[-1]) for variant in found]
    shown = table.with_columns(pl.col(pl.String).map_elements(abbreviated, pl.String))
    named = zip(found, table.select(keys).rows(named=True), labels(shown, keys), strict=True)
    return [replace(variant, settings=settings, name=name) for variant, settings, name in named]


def _held_by(scopes: Sequence[Scope], base: str, new: str, by: Sequence[str] | None) -> list[Variant]:
    """A variant for each value of what the conditions name, where the base has one value, and the new side others."""
    scope = scopes[0]
    named = Scope(scope.lake, scope.view, scope.metric, (base, new)).named_columns
    settings = [*CONFIGURATION, *(name for name in scope.parameters if not is_seed(name))]
    settings = [name for name in settings if name in named or ("params" in named and name in scope.parameters)]
    if SAVED_AS not in settings and by is None and _has_named_rivals(scope.narrowed(new)):
        settings.append(SAVED_AS)
    old, fresh = (_runs(scopes, condition, [*settings, "experiment"]) for condition in (base, new))
    parting = [
        name
        for name in settings
        if (by is None or name in by)
        and old[name].n_unique() == 1
        and fresh[name].drop_nulls().n_unique() > 1
        and old[name][0] not in set(fresh[name])
    ]
    fixed = [name for name in fresh.columns if name in (*named, *settings) and fresh[name].n_unique() == 1]
    if not parting:
        return [Variant((new,), {name: fresh[name][0] for name in fixed})]
    rows = fresh.select(*parting, *fixed).unique().sort(parting, nulls_last=True).rows(named=True)
    return [Variant((new, " AND ".join(one_of(_spelt(name), [row[name]]) for name in parting)), row) for row in rows]


def _has_named_rivals(scope: Scope) -> bool:
    """Whether files of several names hold one model. Each is then a new side, though no condition names it."""
    if (named := named_by_a_word(scope.lake)).is_empty():
        return False
    runs = scope.runs.select("run_id", *CONFIGURATION).join(named, "run_id")
    return bool(runs.select((pl.n_unique("name").over(CONFIGURATION) > 1).any()).item())


def _runs(scopes: Sequence[Scope], condition: str, columns: Sequence[str]) -> pl.DataFrame:
    """A variant whose runs all failed is one too."""
    narrowed = [scope.narrowed(condition) for scope in scopes]
    failed = narrowed[0].failed_runs.drop_nulls([name for name in columns if name in narrowed[0].named_columns])
    return pl.concat([*(scope.runs for scope in narrowed), failed], how="diagonal_relaxed").select(columns).unique()


def _spelt(column: str) -> str:
    return column if column in CONFIGURATION else identifier(column)
