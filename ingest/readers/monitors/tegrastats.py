"""A Jetson's tegrastats: a reading a line, whose fields vary by board and even within a file.

01-31-2025 14:05:09 RAM 2100/7620MB (lfb 4x4MB) CPU [12%@1510,off] GR3D_FREQ 64%@[624] gpu@51.2C VDD_IN 7400mW/6900mW
"""

import re
from collections.abc import Iterator
from functools import partial

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.monitors.stamps import Stamps
from benchlake.ingest.readers.monitors.trace import MHZ, MIB, Poll, interval, pieces
from benchlake.ingest.readers.tools.console import may_hold
from benchlake.lake.records import Run

_N = r"\d{1,12}(?:\.\d+)?"
_SIGN = re.compile(r"\bRAM \d+/\d+MB \(lfb")
_RAM = re.compile(rf"(?<!I)RAM ({_N})/{_N}MB")
_STAMP = re.compile(r"\b\d\d(?:\d\d)?[-/]\d\d[-/]\d\d(?:\d\d)?[ T]\d\d:\d\d:\d\d(?:\.\d+)?")
# The rest are for the line in lower case.
_CORES = re.compile(r" cpu \[([^\]]*)\]")
_CORE = re.compile(rf"({_N})%")
_GPU = re.compile(rf" gr3d(?:_freq)? (?:({_N})%)?(?:@\[({_N})[,\]]|@({_N}))?")
_TEMPERATURE = re.compile(rf" ([\w-]+)@(-?{_N})c")
_RAIL = re.compile(rf" ([a-z]\w*) ({_N})(?:mw)?/\d+(?![\d.]|[mk]b)")
_MEMORIES = {"ram", "swap", "iram"}  # which look like rails where the line is cut before their unit
_SENSOR_OFF = -256


def recognise(log: Log) -> bool:
    return may_hold(log, "R") and "MB (lfb" in log.head and _SIGN.search(log.head) is not None


def read(log: Log) -> Iterator[Run]:
    before_readings = (line.partition("RAM ")[0] for line in log.head.split("\n") if "RAM " in line)
    interval_s = None if any(map(_STAMP.search, before_readings)) else interval(log)
    return pieces(log, Run("tegrastats"), partial(_parse, Stamps(month_first=True)), interval_s)


def _parse(stamps: Stamps, line: str) -> Poll:
    ram = _RAM.search(line)
    if not ram:
        raise ValueError("it is no reading, which has RAM used/total")
    fields = line[ram.end() :].lower()
    values = {("ram", "memory_used_bytes"): float(ram[1]) * MIB}
    if (cores := _CORES.search(fields)) and (loads := _CORE.findall(cores[1])):
        values["cpu", "cpu_util_pct"] = sum(map(float, loads)) / len(loads)
    if gpu := _GPU.search(fields):
        if gpu[1]:
            values["gpu", "gpu_util_pct"] = float(gpu[1])
        if clock := gpu[2] or gpu[3]:
            values["gpu", "clock_hz"] = float(clock) * MHZ
    for name, celsius in _TEMPERATURE.findall(fields):
        if name != "pmic" and float(celsius) != _SENSOR_OFF:  # PMIC's is a constant
            values[name, "temperature_c"] = float(celsius)
    for name, milliwatts in _RAIL.findall(fields):
        if name not in _MEMORIES:
            values[name, "power_w"] = float(milliwatts) / 1e3
    stamp = _STAMP.search(line, 0, ram.start())
    return Poll(stamps.read(stamp[0]) if stamp else None, "board", values)


READER = Reader("tegrastats", "A Jetson's tegrastats", recognise, read, marks=("MB (lfb",))
