"""The parameters of all a lake's runs, read once. SQL would read a run's whole JSON again for each parameter."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import chain, compress, count, pairwise

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from benchlake.analysis.parameters import Parameter, column_names
from benchlake.analysis.saved_as import SAVED_AS, SavedAs, names_of
from benchlake.lake.snapshot import Snapshot

Numbers = NDArray[np.int32]
Marks = NDArray[np.bool_]

_TEXTS = "SELECT params, list(run_id) AS run_id FROM stored.runs GROUP BY 1"
_NAMED_TEXTS = f"""
    SELECT if(is_a_word IS NULL, params, json_merge_patch(params, json_object('{SAVED_AS}', name))::VARCHAR) AS params,
           list(run_id) AS run_id
    FROM stored.runs LEFT JOIN names USING (run_id) GROUP BY 1"""
_BY_NAME = msgspec.json.Decoder(dict[str, msgspec.Raw])
_BYTES_AT_ONCE = 2**21
# What a value is, by the first pattern that its JSON matches. A `decimal` is text that keeps a number's spelling.
_KINDS = {"int": r"^-?\d+$", "float": r"^[-\d]", "bool": "^[tf]", "decimal": r'^"[0-9]+\.[0-9]+"$', "other": ""}
_SQL_TYPES = {("int",): "BIGINT", ("float",): "DOUBLE", ("int", "float"): "DOUBLE", ("bool",): "BOOLEAN"}


class Settings:
    """A setting is one text of `params`, and a cell is one parameter of one setting.

    There may be millions of cells, so each is only three numbers: of its setting, its name and its value.
    """

    def __init__(self, lake: Snapshot) -> None:
        self._lake = lake
        self._file_names = names_of(lake)
        stored = lake.frame(_NAMED_TEXTS, names=self._file_names) if self._file_names.height else lake.frame(_TEXTS)
        runs = stored.with_row_index("setting").select("setting", "run_id").explode("run_id").sort("run_id")
        self._texts, self._run_ids = stored["params"], runs["run_id"].to_numpy()
        self._run_settings = runs["setting"].cast(pl.Int32).to_numpy()
        self._numbers: dict[str, int] = defaultdict(count().__next__)
        sizes, names, values = list[int](), [np.empty(0, np.int32)], [np.empty(0, np.int32)]
        distinct = pl.Series([], dtype=pl.String)
        for texts in _in_parts(self._texts):
            part = list(map(_BY_NAME.decode, texts))
            sizes += [len(own) for own in part]
            names.append(np.fromiter(map(self._numbers.__getitem__, chain.from_iterable(part)), np.int32))
            # JSON has this character only as an escape.
            joined = pl.Series([b"\0".join(own.values()).decode() for own in part if own], dtype=pl.String)
            found, numbers = _numbered(joined.str.split("\0").explode().drop_nulls())
            values.append(numbers + len(distinct))
            distinct.append(found)
        distinct, renumbered = _numbered(distinct)
        self._values = distinct.to_frame("json").with_row_index()
        name, value = np.concatenate(names), renumbered[np.concatenate(values)]
        setting = np.arange(len(sizes), dtype=np.int32).repeat(sizes)
        order = name.argsort(stable=True)
        self._name, self._setting, self._value = name[order], setting[order], value[order]
        self._starts = self._name.searchsorted(np.arange(len(self._numbers) + 1, dtype=np.int32)).tolist()

    def parameters(self, run_ids: pl.Series, columns: Collection[str]) -> dict[str, Parameter]:
        """All parameters, by column. Where these runs have one, their values decide its type."""
        chosen = self._marked(run_ids)

        def find() -> dict[str, Parameter]:
            in_scope = chosen[self._setting]
            deciding = in_scope | ~self._named(in_scope)[self._name]
            has = np.zeros((len(self._numbers), len(_KINDS)), bool)
            has[self._name[deciding], self._kinds[self._value[deciding]]] = True
            kinds = [tuple(compress(_KINDS, own)) for own in has.tolist()]
            return {
                column: self._typed(name, column, kinds[self._numbers[name]], deciding)
                for name, column in column_names(self._numbers, columns).items()
            }

        return self._lake.remember(("typed parameters", chosen.tobytes(), frozenset(columns)), find)

    def names(self, run_ids: pl.Series) -> set[str]:
        """The parameters that some of these runs have."""
        return set(compress(self._numbers, self._named(self._marked(run_ids)[self._setting])))

    def texts(self, run_ids: pl.Series) -> pl.Series:
        """The column `params` of these runs. Frames share its long texts."""
        return self._texts.gather(self._of(run_ids))

    def columns(self, run_ids: pl.Series, parameters: Collection[Parameter]) -> dict[str, pl.Series]:
        """For these runs, what the `sql` of each parameter would give, by column."""
        settings, height, found = self._of(run_ids), len(run_ids), dict[str, pl.Series]()
        for sql_type in {parameter.sql_type for parameter in parameters}:
            own = [parameter for parameter in parameters if parameter.sql_type == sql_type]
            values = np.concatenate([self._values_of(parameter.name, settings) for parameter in own])
            typed = self._cast(sql_type).gather(values)  # for all at once, as a call costs more than a short column
            found |= {p.column: typed.slice(n * height, height).alias(p.column) for n, p in enumerate(own)}
        return found

    def _of(self, run_ids: pl.Series) -> Numbers:
        return np.asarray(self._run_settings[self._run_ids.searchsorted(run_ids.to_numpy())], np.int32)

    def _marked(self, run_ids: pl.Series) -> Marks:
        """For each setting, whether one of these runs has it."""
        return np.bincount(self._of(run_ids), minlength=len(self._texts)) > 0

    def _named(self, cells: Marks) -> Marks:
        """For each name, whether one of these cells has it."""
        return np.logical_or.reduceat(cells, self._starts[:-1]) if len(cells) else cells

    def _cells(self, name: str) -> slice:
        number = self._numbers[name]
        return slice(self._starts[number], self._starts[number + 1])

    def _values_of(self, name: str, settings: Numbers) -> Numbers:
        """A setting that lacks the parameter gets the number after the last value's."""
        holders, values = self._setting[self._cells(name)], self._value[self._cells(name)]
        places = np.minimum(holders.searchsorted(settings), len(holders) - 1)
        return np.where(holders[places] == settings, values[places], self._values.height)

    def _typed(self, name: str, column: str, kinds: tuple[str, ...], deciding: Marks) -> Parameter:
        if name == SAVED_AS and self._file_names.height:
            each = self._file_names.sort("run_id").group_by("name", maintain_order=True).agg("run_id")
            return SavedAs(name, column, "VARCHAR", False, tuple((own, tuple(ids)) for own, ids in each.iter_rows()))
        if sql_type := _SQL_TYPES.get(kinds):
            return Parameter(name, column, sql_type, sql_type != "BOOLEAN")
        if "bool" in kinds or "other" in kinds:
            return Parameter(name, column, "VARCHAR")
        values = np.unique(self._value[self._cells(name)][deciding[self._cells(name)]])
        spelt = {text.strip('"') for text in self._values["json"].gather(values)}
        # `0.25` and `0.50` are numbers. `2.1` and `2.10` are versions.
        return Parameter(name, column, "VARCHAR", len(set(map(float, spelt))) == len(spelt))

    @cached_property
    def _kinds(self) -> NDArray[np.int8]:
        """Of each value, as a place in `_KINDS`."""
        tests = (pl.when(pl.col("json").str.contains(pattern)).then(n) for n, pattern in enumerate(_KINDS.values()))
        return self._values.select(pl.coalesce(tests).cast(pl.Int8)).to_series().to_numpy()

    def _cast(self, sql_type: str) -> pl.Series:
        """Each value, and then NULL. DuckDB casts them, so that they agree with a condition."""
        query = f"SELECT TRY_CAST(json::JSON->>'$' AS {sql_type}) FROM texts ORDER BY index"
        return self._lake.remember(
            query, lambda: self._lake.frame(query, texts=self._values).to_series().extend_constant(None, 1)
        )


def _in_parts(texts: pl.Series) -> Iterator[pl.Series]:
    """Decoded, a text takes many times its size."""
    parts = texts.str.len_bytes().cast(pl.Int64).cum_sum().to_numpy() // _BYTES_AT_ONCE
    firsts = np.flatnonzero(np.diff(parts, prepend=-1)).tolist()
    return (texts[start:end] for start, end in pairwise([*firsts, len(texts)]))


def _numbered(texts: pl.Series) -> tuple[pl.Series, Numbers]:
    """The distinct texts, and each text's place among them."""
    distinct = texts.unique().to_frame("text").with_row_index()
    places = texts.to_frame("text").join(distinct, "text", maintain_order="left")["index"]
    return distinct["text"], places.cast(pl.Int32).to_numpy()


def settings_of(lake: Snapshot) -> Settings:
    return lake.remember(Settings, lambda: Settings(lake))
