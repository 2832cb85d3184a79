"""Benchmarks by variants: the rows of a comparison with many sides, laid out so that each benchmark has one line."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import polars as pl

from benchlake.analysis.folders import are_neighbours, levels
from benchlake.analysis.naming import labels
from benchlake.analysis.scope import Scope
from benchlake.analysis.statistics.compare import compare
from benchlake.analysis.statistics.comparing.comparison import VARIANT, Comparison
from benchlake.analysis.statistics.comparing.experiments import ORIGINS, agreeing_runs
from benchlake.analysis.statistics.comparing.measured import Measured, measured
from benchlake.analysis.statistics.comparing.pairing import differences, pair_each, with_file_names
from benchlake.analysis.statistics.intervals import t_quantile
from benchlake.analysis.statistics.values import Values
from benchlake.analysis.statistics.verdicts import NOISE, WORSE
from benchlake.metrics import Metric, Quantity
from benchlake.notices import Notice

# Why a cell has no value.
FAILED, NOT_MEASURED, NO_VALUE, DISAGREE = "failed", "not measured", "no value", "experiments disagree"

_CELL = {"value": pl.Float64, "ci_low": pl.Float64, "ci_high": pl.Float64, "statistic": pl.String, "units": pl.Int64}
_RATIO = {"ratio": pl.Float64, "ratio_low": pl.Float64, "ratio_high": pl.Float64, "verdict": pl.String}
_SCHEMA = pl.Schema(
    {"benchmark": pl.String, "variant": pl.String, **_CELL, **_RATIO, "assumed_noise": pl.Boolean}
    | {"missing": pl.String, "run_ids": pl.List(pl.Int64)}
)


def ratio_at_zero(base: str, new: str) -> pl.Expr:
    """What a chart shows of a fall to 0 or a rise from it, where `compare` has no ratio: 0 or infinity.

    A time of 0 measures nothing.
    """
    old, fresh = pl.col(base), pl.col(new)
    is_time = pl.col("metric").map_elements(lambda name: Metric(name).quantity is Quantity.TIME, pl.Boolean)
    return pl.when(pl.min_horizontal(old, fresh) == 0, old + fresh > 0, ~is_time).then(fresh / old)


def _naturally(value: Any) -> Any:
    """To sort by, so that `7B` comes before `13B`."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), value) if isinstance(value, str) else value


@dataclass
class _ScoreLine:
    """A benchmark's `settings`, and its cells by variant. Experiments that disagree give it several lines."""

    settings: dict[str, Any]
    origins: dict[str, Any]
    folder: str
    cells: dict[str, dict[str, Any]] = field(default_factory=dict)


@dataclass(frozen=True)
class Scoreboard:
    """`sides` has each variant's condition by its name, the base first. They differ in `dimension`."""

    scope: Scope
    dimension: str
    sides: Mapping[str, str]
    metric: Metric
    threshold: float | None = None
    warmup: int = 0
    statistic: str | None = None
    noise: float = NOISE

    @property
    def base(self) -> str:
        return next(iter(self.sides))

    def against(self, base: str, rival: str | None = None) -> Comparison:
        """What `compare` says of one other variant, or of all."""
        others = [name for name in self.sides if name != base] if rival is None else [rival]
        conditions = [self.sides[name] for name in (base, *others)]
        higher = None if self.metric.better is None else self.metric.better == "higher"
        settings: dict[str, Any] = {"threshold": self.threshold, "warmup": self.warmup, "statistic": self.statistic}
        settings["noise"] = self.noise
        key = ("against", self.scope.metric, self.scope.conditions, *conditions, higher, *settings.values())
        work = partial(compare, self.scope, conditions[0], conditions[1:], higher_is_better=higher, **settings)
        return self.scope.lake.remember(key, lambda: self._with_names(work()))

    @cached_property
    def cells(self) -> pl.DataFrame:
        """A row for each `benchmark` and `variant`.

        It has the `value` of its `statistic` from so many `units`, with a 95% interval unless that is one round.
        Its `ratio` to the base, with interval and `verdict`, is `compare`'s. Without a value, `missing` says why.
        """
        names = self._names(self._lines)
        rows = [
            {"benchmark": name, "variant": variant, **(line.cells.get(variant) or self._empty(line, variant))}
            for name, line in zip(names, self._lines, strict=True)
            for variant in self.sides
        ]
        return pl.DataFrame(rows, _SCHEMA)

    @cached_property
    def best(self) -> pl.Series:
        """For each of `cells`, whether `compare` with it as the base calls every other value of its line worse."""
        relatives = defaultdict(list)
        for line in self._lines:
            relatives[tuple(line.settings.values())].append(line)
        winners = [self._winner(line, relatives[tuple(line.settings.values())]) for line in self._lines]
        return pl.Series("best", [variant == winner for winner in winners for variant in self.sides], pl.Boolean)

    @property
    def geomeans(self) -> pl.DataFrame:
        """`compare`'s, with the `variant` of each."""
        return self._named(self.against(self.base).geomeans)

    @property
    def also_differing(self) -> list[str]:
        """The settings, beside the dimension, in which some variant differs from the base."""
        said = (text.partition(" (")[0] for part in self._parts.values() for text in differences(part.pairs))
        return [name for name in dict.fromkeys(said) if name != self.dimension]

    @cached_property
    def keys(self) -> list[str]:
        """What tells the benchmarks apart."""
        keys = dict.fromkeys(["model", *self.against(self.base).keys])
        return [key for key in keys if key not in (self.dimension, VARIANT)] or ["device"]

    @cached_property
    def _parts(self) -> dict[str, Measured]:
        """A comparison has no interval of a side by itself, so its pairs are taken up again. Their scans are kept."""
        base, *others = (self.scope.narrowed(condition) for condition in self.sides.values())
        pairs = [pair_each([(base, other)], None)[0] for other in others]
        parts = (measured(own, self.metric, self.statistic, self.warmup) for own in pairs)
        return dict(zip(list(self.sides)[1:], parts, strict=True))

    def renamed(self, benchmarks: Collection[str]) -> dict[str, str]:
        """Some benchmarks' names, each with the shorter one that tells it from just the others of these."""
        lines = dict(zip(self._names(self._lines), self._lines, strict=True))
        return dict(zip(benchmarks, self._names([lines[name] for name in benchmarks]), strict=True))

    @property
    def unrivalled(self) -> list[str]:
        """The settings that only one variant tried, of models that have other lines. They are in no cell."""
        shown = {id(line) for line in self._lines}
        names = zip(self._names(self._all_lines), self._all_lines, strict=True)
        return [name for name, line in names if id(line) not in shown]

    @cached_property
    def _lines(self) -> list[_ScoreLine]:
        def tried(line: _ScoreLine) -> int:
            return sum(name in line.cells or self._empty(line, name)["missing"] == FAILED for name in self.sides)

        counts = Counter(line.settings.get("model") for line in self._all_lines)
        kept = [line for line in self._all_lines if tried(line) > 1 or counts[line.settings.get("model")] == 1]
        return kept or self._all_lines

    @cached_property
    def _all_lines(self) -> list[_ScoreLine]:
        """Each variant is paired by keys of its own, so it is the base's runs that tell a benchmark."""
        runs = {run["run_id"]: run for run in self._by_file(self.scope.runs).iter_rows(named=True)}
        lines: dict[tuple[Any, ...], _ScoreLine] = {}
        placed: set[int] = set()
        # A base that was cut to one variant's shorter rounds, or gave another statistic for it, is the last resort.
        for row in sorted(self._rows(), key=lambda r: (not r["new"], r["calls"] is not None, r["stands_in"])):
            base, new = row["base"], row["new"]
            if not new and (not base or placed.intersection(base["run_ids"])):
                continue
            own = [runs[run_id] for run_id in (base or new)["run_ids"]]
            held = {key: {run.get(key) for run in own} for key in self.keys}
            settings = {key: values.pop() if len(values) == 1 else None for key, values in held.items()}
            identity = (*settings.values(), *(base["run_ids"] if base else ()))
            old, fresh = (next(iter(row.get(name) or ()), None) for name in ORIGINS)
            while new and identity in lines and row["variant"] in lines[identity].cells:
                identity += (fresh,)
            origins = {"experiment": old, "model_path": fresh, "run_id": own[0]["run_id"]}
            line = lines.setdefault(identity, _ScoreLine(settings, origins, own[0]["experiment"]))
            line.cells = {name: cell for name, cell in ((self.base, base), (row["variant"], new)) if cell} | line.cells
            placed.update(base["run_ids"] if base else ())
        return sorted(lines.values(), key=lambda line: [(v is None, _naturally(v)) for v in line.settings.values()])

    def _names(self, lines: list[_ScoreLine]) -> list[str]:
        """`model_path` stands for a variant's experiment, and like a run is named only if need be."""
        schema: dict[str, Any] = {key: self.scope.runs.schema.get(key, pl.String) for key in self.keys}
        schema |= {"experiment": pl.String, "model_path": pl.String, "run_id": pl.Int64}
        return labels(pl.DataFrame([line.settings | line.origins for line in lines], schema), list(schema))

    def _by_file(self, runs: pl.DataFrame) -> pl.DataFrame:
        names = {run_id: name for part in self._parts.values() for run_id, name in part.pairs.file_names.items()}
        return with_file_names(runs, names) if names else runs

    def _rows(self) -> Iterator[dict[str, Any]]:
        """The comparison's rows, each with a cell for its `base` and its `new` side, or None."""
        table = self._named(self.against(self.base).table)
        for variant, part in self._parts.items():
            each = table.filter(variant=variant).rows(named=True), part.rows.rows(named=True)
            for row, own, base, new in zip(*each, self._cells(part, "base"), self._cells(part, "new"), strict=True):
                if new and base:
                    new |= {"ratio": row["ratio"], "ratio_low": row["ci_low"], "ratio_high": row["ci_high"]}
                    new |= {"verdict": row["verdict"], "assumed_noise": "assumed_noise" in row["flags"]}
                yield row | {"base": base, "new": new, "calls": own["calls"], "stands_in": own["stands_in"]}

    def _cells(self, part: Measured, side: str) -> list[dict[str, Any] | None]:
        groups, other = (part.pairs.base, part.pairs.new)[:: 1 if side == "base" else -1]
        value, repeated = pl.col(f"{side}_unit_mean"), pl.col(f"{side}_unit") != "batch"
        units = pl.when(repeated).then(f"{side}_units").when(value.is_not_null()).then(1)
        half = t_quantile(0.975, units - 1) * pl.col(f"{side}_unit_std") / units.sqrt()
        low = pl.when(value > 0, self.metric.should_be_steady).then((value - half).clip(0)).otherwise(value - half)
        rows = part.rows.select("group_id", "statistic", value=value, ci_low=low, ci_high=value + half, units=units)
        runs = groups.members.group_by("group_id").agg(run_ids=pl.col("run_id").unique().sort())
        # `compare` parts the experiments of a pair, and has no need to where the other side has none.
        alone = groups.only(groups.table.join(other.table, "group_id", how="anti")["group_id"].to_list())
        torn = set(agreeing_runs(Values(alone, self.warmup)).filter(pl.col("set") > 0)["group_id"])
        cells: list[dict[str, Any] | None] = []
        for row in rows.join(runs, "group_id", how="left", maintain_order="left").rows(named=True):
            missing = DISAGREE if row.pop("group_id") in torn else NO_VALUE if row["value"] is None else None
            cells.append(row["run_ids"] and ({"missing": missing, "run_ids": row["run_ids"]} if missing else row))
        return cells

    def _empty(self, line: _ScoreLine, variant: str) -> dict[str, Any]:
        """A run that failed early may lack some of a benchmark's settings."""
        failed = [
            run["run_id"]
            for run in self._failed[variant]
            if not run["lost folder"] or are_neighbours(run["lost folder"], line.folder)
            if all(run[key] in (value, None) for key, value in line.settings.items())
            if run["lost folder"] or run.get("model") == line.settings.get("model")
        ]
        return {"missing": FAILED if failed else NOT_MEASURED, "run_ids": failed}

    @cached_property
    def _failed(self) -> dict[str, list[dict[str, Any]]]:
        related = pl.col("experiment").is_in(self.scope.runs["experiment"].implode())
        each = {name: self._by_file(self.scope.narrowed(own).failed_runs) for name, own in self.sides.items()}
        # In a grid of folders, a cell in which every run failed is an experiment with no value.
        kept = related | bool(levels(self.scope.runs))
        lost = pl.when(~related).then("experiment").alias("lost folder")
        each = {name: runs.filter(kept).with_columns(lost) for name, runs in each.items()}
        return {name: runs.unique([*self.keys, "lost folder"]).rows(named=True) for name, runs in each.items()}

    def _winner(self, line: _ScoreLine, relatives: list[_ScoreLine]) -> str | None:
        """Nobody wins a line that lacks a rival which another line of its benchmark has."""
        values = {name: cell.get("value") for name, cell in line.cells.items()}
        if self.metric.better is None or len(values) < 2 or None in values.values():
            return None
        for other in relatives:
            same_base = other is not line and other.origins["run_id"] == line.origins["run_id"]
            if same_base or not other.cells.keys() <= line.cells.keys():
                return None
        leader = (max if self.metric.better == "higher" else min)(values, key=lambda name: values[name] or 0)
        own = line.cells[leader]["run_ids"]
        for rival in values.keys() - {leader}:
            met = [row for run_id in line.cells[rival]["run_ids"] for row in self._verdicts(leader, rival)[run_id]]
            verdicts = {verdict for run_ids, verdict in met if not run_ids.isdisjoint(own)}
            if not verdicts or not verdicts <= set(WORSE):
                return None
        return leader

    def _verdicts(self, base: str, rival: str) -> dict[int, list[tuple[set[int], str | None]]]:
        """For each run, the runs and the verdict of the rows that it is in.

        A win needs every rival beaten, so each is compared alone: more rivals are no more chances of a false win.
        """
        if (base, rival) not in self._verdicts_by_pair:
            found = self._verdicts_by_pair[base, rival] = defaultdict(list)
            for run_ids, verdict in self.against(base, rival).table.select("run_ids", "verdict").rows():
                row = (set(run_ids), verdict)
                for run_id in run_ids:
                    found[run_id].append(row)
        return self._verdicts_by_pair[base, rival]

    @cached_property
    def _verdicts_by_pair(self) -> dict[tuple[str, str], dict[int, list[tuple[set[int], str | None]]]]:
        return {}

    def _with_names(self, found: Comparison) -> Comparison:
        """`compare` calls a variant by its condition if no label sets it apart, as with a folder."""
        names = {condition: name for name, condition in self.sides.items()}

        def spelt(text: str) -> str:
            for condition in [condition for condition in names if condition in text]:
                text = text.replace(condition, names[condition])
            return text

        def each(notices: list[Notice]) -> list[Notice]:
            return [replace(n, message=spelt(n.message), subjects=tuple(map(spelt, n.subjects))) for n in notices]

        texts = pl.selectors.by_name("label", "variant_name", require_all=False).str.replace_many(names)
        table, means = (rows.with_columns(texts) for rows in (found.table, found.geomeans))
        notices: dict[str, Any] = {name: each(getattr(found, name)) for name in ("caveats", "losses", "uncompared")}
        return replace(found, table=table, geomeans=means, **notices)

    def _named(self, rows: pl.DataFrame) -> pl.DataFrame:
        if VARIANT not in rows.columns:
            return rows.with_columns(variant=pl.lit(list(self.sides)[1]))
        return rows.with_columns(variant=pl.col(VARIANT).replace_strict({c: name for name, c in self.sides.items()}))
