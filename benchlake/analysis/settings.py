"""The parameters of all a lake's runs, read once. SQL would read a run's whole JSON again for each parameter."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from benchlake.analysis.parameters import SQL_TYPES, Parameter, typed_parameters
from benchlake.lake.snapshot import Snapshot

Numbers = NDArray[np.int32]

_BY_NAME = msgspec.json.Decoder(dict[str, msgspec.Raw])


@dataclass(frozen=True)
class _Holders:
    """The settings that have a parameter, and the number of the value that each has."""

    settings: Numbers
    values: Numbers

    def of(self, settings: Numbers, otherwise: int) -> Numbers:
        places = np.minimum(self.settings.searchsorted(settings), len(self.settings) - 1)
        return np.where(self.settings[places] == settings, self.values[places], otherwise)


class Settings:
    """A setting is one text of `params`. Each distinct value of each parameter has a number."""

    def __init__(self, lake: Snapshot) -> None:
        self._lake = lake
        runs = lake.frame("SELECT params, list(run_id) AS run_id FROM stored.runs GROUP BY 1")
        self._texts = runs["params"]
        self._runs = runs.with_row_index("setting").select("setting", "run_id").explode("run_id").sort("run_id")
        numbers: dict[tuple[str, bytes], int] = defaultdict(count().__next__)
        each = [
            np.fromiter(map(numbers.__getitem__, zip(own, map(bytes, own.values()), strict=True)), np.int32, len(own))
            for own in map(_BY_NAME.decode, self._texts)
        ]
        self._values = list(numbers)
        self._held = np.concatenate([np.empty(0, np.int32), *each])
        self._holder = np.arange(len(each), dtype=np.int32).repeat([len(own) for own in each])

    def parameters(self, run_ids: pl.Series, columns: Collection[str]) -> dict[str, Parameter]:
        """All parameters, by column. Where these runs have one, their values decide its type."""
        chosen = self._marked(self._of(run_ids))

        def find() -> dict[str, Parameter]:
            in_scope = np.zeros(len(self._values), bool)
            in_scope[self._held[chosen[self._holder]]] = True
            return typed_parameters(zip(self._decoded, in_scope.tolist(), strict=True), columns)

        return self._lake.remember(("typed parameters", chosen.tobytes(), frozenset(columns)), find)

    def texts(self, run_ids: pl.Series) -> pl.Series:
        """The column `params` of these runs. Frames share its long texts."""
        return self._texts.gather(self._of(run_ids))

    def columns(self, run_ids: pl.Series, parameters: Collection[Parameter]) -> dict[str, pl.Series]:
        """For these runs, what the `sql` of each parameter would give, by column."""
        settings, height, found = self._of(run_ids), len(run_ids), dict[str, pl.Series]()
        for kind in {parameter.sql_type for parameter in parameters}:
            own = [parameter for parameter in parameters if parameter.sql_type == kind]
            numbers = [self._holders[parameter.name].of(settings, len(self._values)) for parameter in own]
            typed = self._typed[kind].gather(np.concatenate(numbers))  # one call costs as much as a short column
            found |= {p.column: typed.slice(n * height, height).alias(p.column) for n, p in enumerate(own)}
        return found

    def names(self, run_ids: pl.Series) -> set[str]:
        """The parameters that some of these runs have."""
        held = np.flatnonzero(np.bincount(self._held[self._marked(self._of(run_ids))[self._holder]]))
        return {self._values[number][0] for number in held.tolist()}

    def _of(self, run_ids: pl.Series) -> Numbers:
        places = self._runs["run_id"].to_numpy().searchsorted(run_ids.to_numpy())
        return np.asarray(self._runs["setting"].to_numpy()[places], np.int32)

    def _marked(self, settings: Numbers) -> NDArray[np.bool_]:
        return np.bincount(settings, minlength=len(self._texts)) > 0

    @cached_property
    def _decoded(self) -> list[tuple[str, object]]:
        return [(name, msgspec.json.decode(text)) for name, text in self._values]

    @cached_property
    def _holders(self) -> dict[str, _Holders]:
        numbers: dict[str, int] = defaultdict(count().__next__)
        names = np.array([numbers[name] for name, _ in self._values], np.int32)[self._held]
        order = np.split(names.argsort(stable=True), np.bincount(names).cumsum())
        return {name: _Holders(self._holder[own], self._held[own]) for name, own in zip(numbers, order, strict=False)}

    @cached_property
    def _typed(self) -> pl.DataFrame:
        """Each value in each type, and then NULL. DuckDB casts them, so that they agree with a condition."""
        texts = pl.DataFrame({"text": [*(text.decode() for _, text in self._values), None]}, {"text": pl.String})
        casts = ", ".join(f"TRY_CAST(text::JSON->>'$' AS {kind}) AS \"{kind}\"" for kind in SQL_TYPES)
        return self._lake.frame(f"SELECT {casts} FROM texts ORDER BY index", texts=texts.with_row_index())


def settings_of(lake: Snapshot) -> Settings:
    return lake.remember(Settings, lambda: Settings(lake))
