"""Latency CSVs from OpenVINO and the Edge TPU, named `<model>/<kind>_<device>_<toolkit>_<mode>[_<stamp>].csv`.

    first,avgTail
    0.00041,0.00019
    0.00039,0.00018

A row of an `avg` file is a round, and a row of a `single` file one call. A `wh` file is headed `time` as they are,
but holds the mWh of a round. Old wide `avg` files name their models in the header: `first(relu_act),...`.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import compress, islice
from operator import sub
from statistics import median

from benchlake.ingest import columnar, delimited
from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.refusals import BadFile, Declined
from benchlake.lake.labels import device_name
from benchlake.lake.records import Run, Samples
from benchlake.notices import Option, Phrase

MAX_VALUES = 5_000_000

_NAME = re.compile(
    r"(avg|single|wh|init|setdata|statistic|energy-times)_([^_]+)_(.+?)_(a?sync)(?![a-z])"
    r"(?:_(\d{4})-(\d+)-(\d+)_(\d+)-(\d+))?.*\.[ct]sv(?:\.gz)?",
    re.IGNORECASE,
)
_PAIRED = re.compile(r"(first|avgtail)(?:\s*\((.+)\))?", re.IGNORECASE)
_USUAL_CALLS, _FEWEST_CALLS = 64, 4
_PERIODS_TRIED, _ONE_OUTLIER_IN = 50, 200
_JOULES_PER_MWH = 3.6
_WARM_FIRST = "The Edge TPU's first call was timed when it was already warm, so it cannot be compared with OpenVINO's."
_ON_THE_HOST = "Calls of under 20 µs cannot have reached an Edge TPU: such a model probably ran on the host."
_QUICKEST_TPU_CALL_S = 20e-6  # a tenth of what the smallest model takes over USB


@dataclass(frozen=True)
class _Name:
    kind: str = "avg"
    mode: str = "sync"
    device: str | None = None
    tool: str | None = None
    started_at: datetime | None = None


def recognise(log: Log) -> bool:
    if not (log.name.endswith("sv") and "sync" in log.name) and "avgtail" not in log.head[:2048].lower():
        return False
    return _opening(log)[1] is not None


def read(log: Log) -> Iterator[Run]:
    name, header = _opening(log)
    if header is None:
        raise BadFile("no line is headed first,avgTail, nor time under a name such as avg_CPU_openvino_async.csv")
    places, columns, count = _numbers(log, header)
    if not places:
        return
    for model, by_role in _by_model(header, columns).items():
        samples = (
            _rounds(by_role, places) if "first" in by_role else [_series(log, name, by_role["time"], places, count)]
        )
        yield Run(
            tool=name.tool,
            model=model or log.folder_as(log.labels.model),
            device=name.device,
            params={"mode": name.mode, "timed": "copy+call"},
            started_at=name.started_at,
            note=_tpu_note(samples) if name.device == "TPU" else None,
            samples=samples,
        )


@lru_cache(maxsize=1)  # a file is read straight after it is recognised
def _opening(log: Log) -> tuple[_Name, delimited.Header | None]:
    name = _name(log)
    if name.kind not in ("avg", "single", "wh"):
        raise Declined(f"{name.kind}_* files hold no latencies; the avg_* and single_* files do")
    if name.kind == "single" and "newdata(" in log.first_line.lower():
        raise Declined("wide single_* files time the copying of inputs, and hold no latencies")
    return name, _header(log, name)


def _name(log: Log) -> _Name:
    match = _NAME.fullmatch(os.path.basename(log.path))
    if not match:
        return _Name()
    kind, device, tool, mode, *stamp = match.groups()
    started_at = None
    with suppress(ValueError):
        started_at = datetime(*map(int, stamp)) if stamp[0] else None  # type: ignore[arg-type]
    device = "TPU" if device.lower() == "coral" else device_name(device)
    return _Name(kind.lower(), mode.lower(), device, tool.lower(), started_at)


def _header(log: Log, name: _Name) -> delimited.Header | None:
    def paired(cells: list[str]) -> bool:
        return {m[1].lower() for cell in cells if (m := _PAIRED.fullmatch(cell))} == {"first", "avgtail"}

    if name.kind == "avg" and name.mode == "sync":
        return delimited.find_header(log.head, paired)
    if name.kind == "single" and name.mode != "sync":
        return None
    header = delimited.find_header(log.head, lambda cells: [cell.lower() for cell in cells] in (["time"], ["", "time"]))
    if header is None and name.kind == "avg":
        return _model_header(log)
    return header


def _model_header(log: Log) -> delimited.Header | None:
    """A wide async file is headed by models alone, so only its place, above the first numbers, tells it."""
    numbers = delimited.find_header(log.head, lambda cells: len(cells) > 1 and all(c[:1].isdigit() for c in cells))
    above = log.head.split("\n")[: numbers.line - 1] if numbers else []
    for place, line in reversed(list(enumerate(above))):
        if line.strip(" ,;\t"):
            return delimited.find_header("\n" * place + line, lambda cells: len(cells) > 1 and all(cells[1:]))
    return None


def _roles(header: delimited.Header) -> dict[int, tuple[str | None, str]]:
    """The model and role of each column that is read. An unnamed one is the index that pandas adds."""
    matches = {place: m for place, cell in enumerate(header.cells) if (m := _PAIRED.fullmatch(cell))}
    if matches:
        return {place: (match[2], match[1].lower()) for place, match in matches.items()}
    return {i: (None if cell.lower() == "time" else cell, "time") for i, cell in enumerate(header.cells) if cell}


def _numbers(log: Log, header: delimited.Header) -> tuple[list[int], dict[int, list[float]], int]:
    """The good rows' places from 0, their values by column, and the number of rows, bad ones included."""
    numbers, count = columnar.Numbers(log, header.delimiter), 0
    places: list[int] = []
    columns: dict[int, list[float]] = {place: [] for place in _roles(header)}
    for block in columnar.blocks(log, header):
        numbers.settle(block, columns)
        read = [numbers.read(block, place) for place in columns]
        lines = sorted({*block.lines, *block.bad}) if block.bad else block.lines
        if block.bad:
            read = [list(compress(values, (line not in block.bad for line in block.lines))) for values in read]
            places += [place for place, line in enumerate(lines, count) if line not in block.bad]
            block.report(log)
        else:
            places += range(count, count + len(lines))
        for column, values in zip(columns.values(), read, strict=True):
            column += values
        if (count := count + len(lines)) * len(columns) > MAX_VALUES:
            raise BadFile(f"it holds over {MAX_VALUES:,} values, the limit for this format. Split it")
    return places, columns, count


def _by_model(header: delimited.Header, columns: dict[int, list[float]]) -> dict[str | None, dict[str, list[float]]]:
    models: dict[str | None, dict[str, list[float]]] = {}
    for place, (model, role) in _roles(header).items():
        if role in models.setdefault(model, {}):
            raise BadFile(f"two columns are headed {header.cells[place]}. Rename or remove one", header.line)
        models[model][role] = columns[place]
    if lone := [model for model, roles in models.items() if "time" not in roles and len(roles) < 2]:
        raise BadFile(f"{lone[0]} lacks its first or its avgTail column", header.line)
    return models


def _tpu_note(samples: list[Samples]) -> str | None:
    """The Edge TPU's compiler leaves layers that it rejects on the host, and the file does not say so."""
    values = {series.metric: series.values for series in samples}
    calls = values.get("steady_latency_s") or values.get("latency_s")
    notes = [_ON_THE_HOST] if calls and median(calls) < _QUICKEST_TPU_CALL_S else []
    return " ".join(notes + ([_WARM_FIRST] if "first_latency_s" in values else [])) or None


def _rounds(by_role: dict[str, list[float]], rounds: list[int]) -> list[Samples]:
    first, steady = by_role["first"], by_role["avgtail"]
    return [
        Samples("first_latency_s", first, rounds),
        Samples("steady_latency_s", steady, rounds),
        Samples("first_penalty_s", list(map(sub, first, steady)), rounds),
    ]


def _series(log: Log, name: _Name, values: list[float], places: list[int], count: int) -> Samples:
    if name.kind == "wh":
        return Samples("round_energy_j", [value * _JOULES_PER_MWH for value in values], places)
    if name.kind == "avg":
        return Samples("async_interval_s", values, places)
    calls = log.labels.params.get("calls_per_round")
    if calls is None:
        calls = _calls_per_round(values, places) or (_USUAL_CALLS if count % _USUAL_CALLS == 0 else count)
    if not isinstance(calls, int) or calls < 1:
        raise BadFile(Phrase("{} must be a whole number above 0", Option("param", {"calls_per_round": str(calls)})))
    return Samples("latency_s", values, [place // calls for place in places], [place % calls for place in places])


def _calls_per_round(values: list[float], places: list[int]) -> int | None:
    """The period of the slow first calls, if each of three or more took twice as long as all but the oddest others."""
    if len(values) < 3 * _FEWEST_CALLS:
        return None
    ranked = sorted(range(len(values)), key=values.__getitem__, reverse=True)
    by_place = dict(zip(places, values, strict=True))
    slow = sorted(
        places[row]
        for row in ranked[: len(values) // _FEWEST_CALLS]
        if values[row] >= 2 * values[ranked[len(ranked) // 2]]
    )
    for calls in [place for place in slow if _FEWEST_CALLS <= place <= places[-1] // 2][:_PERIODS_TRIED]:
        firsts = [by_place[place] for place in range(0, places[-1] + 1, calls) if place in by_place]
        others = (values[row] for row in ranked if places[row] % calls)
        if min(firsts) >= 2 * next(islice(others, len(values) // _ONE_OUTLIER_IN, None)) > 0:
            return calls
    return None


READER = Reader(
    "latency_csv",
    "OpenVINO and Edge TPU latency CSVs: avg_*, single_* and wh_*",
    recognise,
    read,
    marks=("sync", "avgTail"),
)
