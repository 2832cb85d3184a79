"""`Lake`: the library's front door. Its keywords are the options of the command of the same name."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from benchlake.api.arguments import checked
from benchlake.api.recording import measuring
from benchlake.api.recording.labels import run_labels
from benchlake.api.recording.link import WriterLink
from benchlake.api.recording.recorder import Recorder
from benchlake.api.result import (
    ChooseResult,
    CompareResult,
    GateFailed,
    HistoryResult,
    IngestResult,
    LayersResult,
    Result,
)
from benchlake.errors import UsageError
from benchlake.notices import Option, Phrase

if TYPE_CHECKING:
    import polars as pl

    from benchlake.lake.snapshot import Snapshot

DEFAULT_FOLDER = "benchlake-data"

PathLike = str | os.PathLike[str]
Names = str | Iterable[str]  # a list, or one text with commas


@checked
class Lake:
    """A folder of results: by default `$BENCHLAKE_LAKE`, else ./benchlake-data. The first write creates it.

    Each call sees the lake as it then stands. Threads may share a `Lake`, and it can be sent to other processes.
    """

    def __init__(self, folder: PathLike | None = None) -> None:
        self.folder = Path(folder or os.environ.get("BENCHLAKE_LAKE") or DEFAULT_FOLDER).expanduser().absolute()
        self._writer = WriterLink(self.folder)

    def __repr__(self) -> str:
        return f"Lake({str(self.folder)!r})"

    def __reduce__(self) -> tuple[type[Lake], tuple[Path]]:
        return Lake, (self.folder,)

    def ingest(
        self,
        *paths: PathLike | Iterable[PathLike],
        experiment: str | None = None,
        host: str | None = None,
        model: str | None = None,
        device: str | None = None,
        param: Mapping[str, object] | None = None,
        as_: str | None = None,
        encoding: str | None = None,
        decimal: Literal[".", ","] | None = None,
        value: Mapping[str, str] | None = None,
        column: Mapping[str, str] | None = None,
        wide: str | None = None,
        dry_run: bool = False,
        strict: bool = False,
        replace: bool = False,
        keep: bool = False,
    ) -> IngestResult:
        """Read files and folders, and give a row a file. If one fails, the others are stored, and then it raises."""
        from benchlake.api.ingesting import ingested
        from benchlake.ingest import pipeline
        from benchlake.ingest.options import Hints, Labels, Options

        given = run_labels(param, host=host, model=model, device=device)
        labels = Labels(experiment, given.host, given.model, given.device, dict(given.params))
        hints = Hints(as_, encoding, decimal, wide, dict(value or {}), dict(column or {}))
        named = [path for item in paths for path in ([item] if isinstance(item, str | os.PathLike) else item)]
        options = Options(labels, hints, strict, replace, keep, dry_run)
        return ingested(pipeline.ingest(self.folder, map(os.path.expanduser, named), options), dry_run)

    def record(
        self,
        *,
        experiment: str | None = None,
        sync: Callable[[], object] | None = None,
        param: Mapping[str, object] | None = None,
        **labels: object,
    ) -> Recorder:
        """Start a run, to log values to. Use it in a `with`.

        `model`, `device`, `host`, `tool` and `note` label it, and other keywords are parameters. `sync` waits for a
        GPU, as `torch.cuda.synchronize` does, and is called before each reading of the clock by `time`.
        """
        return Recorder(self._writer, experiment, run_labels(param, **labels), sync)

    def measure(
        self,
        functions: Callable[[], object] | Mapping[str, Callable[[], object]],
        *,
        rounds: int = 10,
        calls: int | None = None,
        warmup: int = 1,
        experiment: str | None = None,
        sync: Callable[[], object] | None = None,
        param: Mapping[str, object] | None = None,
        **labels: object,
    ) -> Result:
        """Time functions in this process, a round of each in turn, and give the `stats` of their `latency_s`.

        Their names become `model` or, if that is given, the parameter `variant`. The other keywords are `record`'s.
        """
        effort = measuring.Effort(rounds, calls, warmup)
        done = measuring.measure(self._writer, functions, effort, experiment, run_labels(param, **labels), sync)
        return self.stats(measuring.METRIC, where=done.condition)._with(done.notices)

    def sql(self, query: str | None = None, *, where: str | None = None, saved: str | None = None) -> pl.DataFrame:
        """The rows of one read-only query on the lake's views, or of the `saved` query of that name."""
        from benchlake.analysis.user_queries import question

        lake = self._open()
        asked = question(lake, query, where, saved)
        return lake.ask(asked.query, where=asked.where, run_ids=asked.run_ids).frame

    def stats(
        self, metric: str | None = None, *, by: Names | None = None, where: str | None = None, warmup: int = 0
    ) -> Result:
        """Describe a metric for each group: its quantiles, a 95% interval for its mean, and flags for noise."""
        from benchlake.api.describing import stats

        return stats(self._open(), metric, _names(by), where, warmup)

    def compare(
        self,
        metric: Names | None = None,
        *,
        base: str,
        new: str | Iterable[str],
        by: Names | None = None,
        where: str | None = None,
        statistic: str | None = None,
        threshold: float | None = None,
        noise: float = 0.10,
        higher_is_better: bool | None = None,
        warmup: int = 0,
        gate: bool = False,
    ) -> CompareResult:
        """Say for each group whether the runs that meet `new` are worse than those that meet `base`.

        `new` may be several conditions. `statistic` is `mean`, `median` or such as `p99`: by default the mean, and
        for a time its p99 too. With `gate`, a change that does not pass raises `GateFailed`. The `threshold` is by
        default 0.03, and 0.005 for a quality such as accuracy or loss.
        """
        from benchlake.api.comparing import compare

        sides = _names(metric) or [], base, [new] if isinstance(new, str) else list(new), _names(by), where
        result = compare(self._open(), *sides, threshold, noise, higher_is_better, warmup, statistic)
        if gate and not result.gate.passed:
            raise GateFailed([*result.gate.regressions, *result.gate.unchecked], result)
        return result

    def history(
        self,
        metric: str | None = None,
        *,
        repo: PathLike | None = None,
        by: Names | None = None,
        where: str | None = None,
        threshold: float | None = None,
        higher_is_better: bool | None = None,
        warmup: int = 0,
        gate: bool = False,
        recent: int = 5,
    ) -> HistoryResult:
        """Name the commits at which each series changed its level, in the order of `repo` or the working folder.

        With `gate`, a change for the worse that was found within the `recent` commits raises `GateFailed`.
        """
        from benchlake.api.history import history

        folder = None if repo is None else Path(repo).expanduser()
        result = history(self._open(), metric, folder, _names(by), where, threshold, higher_is_better, warmup, recent)
        if gate and not result.gate.passed:
            raise GateFailed([*result.gate.regressions, *result.gate.unchecked], result)
        return result

    def choose(
        self,
        best: str | None = None,
        *,
        require: str | Iterable[str] = (),
        by: Names | None = None,
        where: str | None = None,
        threshold: float | None = None,
        higher_is_better: bool | None = None,
        warmup: int = 0,
    ) -> ChooseResult:
        """Rank by the metric `best` the configurations that meet each requirement, as in `latency_s.p99 <= 20ms`."""
        from benchlake.api.choosing import choose

        budget = [require] if isinstance(require, str) else list(require)
        return choose(self._open(), best, budget, _names(by), where, threshold, higher_is_better, warmup)

    def layers(
        self,
        *,
        by: Literal["layer", "operator"] = "layer",
        base: str | None = None,
        new: str | None = None,
        where: str | None = None,
        clock: Literal["device", "launched", "host"] | None = None,
        top: int = 20,
    ) -> LayersResult:
        """Each profile's layers or operators by time or, with the conditions `base` and `new`, their differences.

        `table` has every row. `readable` and the chart sum those after the `top`.
        """
        from benchlake.api.layers import layers

        return layers(self._open(), by, base, new, where, clock, top)

    def fit(
        self,
        metric: str | None = None,
        *,
        terms: str | Iterable[str | int] | None = None,
        auto: Names | None = None,
        by: Names | None = None,
        where: str | None = None,
        predict: str | Mapping[str, float] | None = None,
        weights: str = "auto",
        warmup: int = 0,
    ) -> Result:
        """Fit a scaling law to each group's round means: of these `terms`, or found in the parameters `auto`."""
        from benchlake.api.fitting import fit

        typed = terms if terms is None or isinstance(terms, str) else ", ".join(map(str, terms))
        return fit(self._open(), metric, typed, _names(auto), _names(by), where, predict, weights, warmup)

    def best(
        self, objective: str = "gflops_per_watt", *, top: int = 5, pareto: bool = False, where: str | None = None
    ) -> Result:
        """Rank the distinct configs of each host, target and workload in the tuning logs."""
        from benchlake.api.tuning import best

        return best(self._open(), objective, top, pareto, where)

    def findings(self, *, where: str | None = None) -> Result:
        """Say what wins where, which series are not to be trusted, and what failed."""
        from benchlake.api.findings import findings

        return findings(self._open(), where)

    def report(
        self,
        folder: PathLike | None = None,
        *,
        only: Names = (),
        set: Mapping[str, object] | None = None,
        list: bool = False,
        width: str | None = None,
        dpi: int | None = None,
        where: str | None = None,
    ) -> Result:
        """Write figures into a folder as PDF, PNG (at 300 `dpi`) and CSV, and give a row for each.

        Without `only`, an index.html holds them all. A name that ends in `.html` gives one file to send instead.
        """
        from benchlake.api import reporting

        if folder is None and not list:
            raise UsageError(
                "A report needs a folder or an HTML file.", Phrase("Name one, or pass {}.", Option("list", True))
            )
        out = None if folder is None or list else Path(folder).expanduser()
        patterns = _names(only) or []
        settings = {name: str(choice) for name, choice in (set or {}).items()}
        return reporting.report(self._open(), out, patterns, settings, width, dpi, where)

    def metric(
        self, name: str | None = None, *, better: Literal["higher", "lower", "auto"] | None = None
    ) -> pl.DataFrame:
        """The rows of the view `metrics` for one metric or all. `better` first stores which way that one is better."""
        from benchlake.api.directions import metric

        return metric(self._open, name, better)

    def log(self) -> pl.DataFrame:
        """The removals, replacements, relabellings and merges that `undo` can take back, the newest first."""
        from benchlake.lake.upkeep import undo

        return undo.as_frame(undo.log(self.folder))

    def undo(self, change_id: int | None = None) -> pl.DataFrame:
        """Take back the newest change, and give its row of `log`. With `change_id`, only if that is the newest."""
        from benchlake.lake.upkeep import undo

        self._writer.catch_up()
        return undo.as_frame([undo.undo(self.folder, change_id)])

    def _open(self) -> Snapshot:
        from benchlake.lake.snapshot import open_lake

        self._writer.catch_up()
        return open_lake(self.folder)


def _names(given: Names | None) -> list[str] | None:
    if given is None:
        return None
    return [name.strip() for name in (given.split(",") if isinstance(given, str) else given) if name.strip()]
