"""CodeCarbon's emissions.csv, whose units are in its source and not in its header.

    timestamp,project_name,run_id,duration,emissions,cpu_power,gpu_power,energy_consumed,gpu_model
    2031-03-04T05:06:07,sorter,5b0f,17.5,0.00016,12.5,121.25,0.00095,1 x Test Card

A row is one tracker from its start: seconds, kg of CO2 equivalents, watts and kWh. `flush` writes the totals so far,
so only the last row of a `run_id` counts. The timestamp is the row's, and so the end of the measurement.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from benchlake.ingest import columnar, dates, delimited
from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.refusals import BadFile
from benchlake.ingest.spelling import Measure, measure, normalised
from benchlake.lake.labels import param_value, to_json
from benchlake.lake.records import Run, Samples

_MEASURES = {
    "duration": Measure("total_time_s"),
    "energy_consumed": measure("round_energy_j:kWh"),
    "emissions": Measure("emissions_kg"),
    **{f"{part}_energy": measure(f"{part}_energy_j:kWh") for part in ("cpu", "gpu", "ram")},
    **{f"{part}_power": Measure(f"{part}_power_w") for part in ("cpu", "gpu", "ram")},
}
_NEEDED = {"timestamp", "project_name", "duration", "emissions", "energy_consumed"}
_PARAMETERS = ("project_name", "task_name", "tracking_mode")
_MACHINE = ("os", "python_version", "codecarbon_version", "cpu_model", "country_iso_code")


@dataclass(frozen=True)
class _Row:
    cells: dict[str, str]
    values: dict[str, float]


def recognise(log: Log) -> bool:
    return "energy_consumed" in log.head[:2048].lower() and _header(log) is not None


def read(log: Log) -> Iterator[Run]:
    if (header := _header(log)) is None:
        raise BadFile(f"no line is headed {', '.join(sorted(_NEEDED))}")
    alike: dict[str, list[_Row]] = defaultdict(list)
    last_rows = _last_rows(log, header)
    role = normalised(log.hints.columns.get("timestamp", ""))
    day_first = dates.day_comes_first((row.cells["timestamp"] for row in last_rows), role)
    for row in last_rows:
        labels = {name: row.cells.get(name) for name in (*_PARAMETERS, "gpu_model", "cpu_model")}
        alike[to_json({**labels, "day": dates.day(row.cells["timestamp"])})].append(row)
    for key, rows in alike.items():
        cells = rows[0].cells
        dates.note_if_unordered(log, "timestamp", cells["timestamp"], day_first)
        samples = [
            Samples(unit.metric, [rows[n].values[name] for n in rounds], rounds)
            for name, unit in _MEASURES.items()
            # Without a GPU, its power and energy are written as 0.
            if (rounds := [n for n, row in enumerate(rows) if name in row.values])
            and (cells.get("gpu_model") or not name.startswith("gpu"))
        ]
        yield Run(
            tool="codecarbon",
            device=cells.get("gpu_model", "").removeprefix("1 x ") or cells.get("cpu_model") or None,
            params={name: param_value(cells[name]) for name in _PARAMETERS if cells.get(name)},
            env={name: cells[name] for name in _MACHINE if cells.get(name)},
            started_at=_start(rows[0], day_first),
            samples=samples,
            key=key,
        )


def _header(log: Log) -> delimited.Header | None:
    return delimited.find_header(log.head, lambda cells: _NEEDED.issubset(cell.lower() for cell in cells))


def _last_rows(log: Log, header: delimited.Header) -> list[_Row]:
    names, numbers = [cell.lower() for cell in header.cells], columnar.Numbers(log, header.delimiter)
    places = {name: names.index(name) for name in _MEASURES if name in names}
    last: dict[object, _Row] = {}
    for block in columnar.blocks(log, header):
        numbers.settle(block, places.values())
        read = {name: numbers.read(block, place, _MEASURES[name]) for name, place in places.items()}
        for row, line in enumerate(block.lines):
            cells = {name: column[row] for name, column in zip(names, block.columns, strict=True)}
            values = {name: column[row] for name, column in read.items() if not math.isnan(column[row])}
            if not (cells["project_name"] or dates.day(cells["timestamp"])):
                block.bad.setdefault(line, "it has no date and no project, as a row of totals has none")
            elif values:  # the rows of tasks share their tracker's id, and each is whole
                last[line if "task_name" in cells else cells.get("run_id") or line] = _Row(cells, values)
        block.report(log)
    return list(last.values())


def _start(row: _Row, day_first: bool | None) -> datetime | None:
    with suppress(OverflowError, KeyError):
        end = dates.moment(row.cells["timestamp"], day_first)
        return end and end - timedelta(seconds=round(row.values["duration"]))
    return None


READER = Reader(
    "codecarbon",
    "CodeCarbon's emissions.csv: time, energy, power and emissions",
    recognise,
    read,
    marks=("energy_consumed",),
)
