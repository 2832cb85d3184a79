"""The table of torch.profiler's `key_averages()`, with times that add up all the calls that were profiled.

        Name    Self CPU %    Self CPU    CPU total %    CPU total    CPU time avg    Self CUDA    ...    # of Calls
 aten::addmm        61.00%     4.120ms         70.00%      4.728ms       472.800us      9.100ms    ...            10
Self CPU time total: 6.754ms

The totals include an operator's children, so only `Self` is taken. Device time is listed twice: in a kernel's own row,
and in the row of the operator that launched it. The first is on the clock `device`, and the second on `launched`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.profiles.printed import cells, searched
from benchlake.ingest.readers.profiles.records import LayerTimes, duration, numbered
from benchlake.ingest.spelling import integer
from benchlake.lake.profiles import ProfileFacts
from benchlake.lake.records import Layer, Run

_HEADER = re.compile(r"\bName\s+(?:Overload Name\s+)?(?=Self CPU (?:total )?%)")
_SHARE = re.compile(r"-?[\d.]+%|NaN|nan%")
_OVER_WHOLE = re.compile(r"(?!100\.00%)\d{3,}\.\d+%")
_TIME = re.compile(r"(-?[\d.]+) ?([mun]?s)")
_TOTAL = re.compile(r"Self (\w+) time total: (\S+)")
_DEVICE_TIME = re.compile(r"Self (?!CPU)(\w+)")
_DIGIT = re.compile(r"\d")
_STEP = "ProfilerStep"
_ANNOTATION = re.compile(r"ProfilerStep|Optimizer\.|nccl:|## |\[pl\]|DistributedDataParallel\.|FSDP::")
_PYTHON = re.compile(r"^<|\.py\(\d|^nn\.Module: |^enumerate\(DataLoader\)")
# Besides those with a namespace: a driver's calls, autograd's functions, and what the compiler runs.
_OPERATOR = re.compile(
    r"::|^(?:cuda|cu|hip|xpu|ze|ur|acl)[A-Z]|\w(?:Backward\d*|Function|Func|Fn)$|^triton_|^record_param_comms$"
    r"|^Torch-Compiled |^TorchDynamo "
)
_KERNEL = re.compile(r"(?i)[<(]|^void |^mem(?:cpy|set)|kernel|gemm|cudnn|cutlass|^triton_|^nvjet|^cijk|^sm\d|\.\.\.$")
_WHOLE = 0.995  # of a total, for times that are rounded to four digits or more


@dataclass(frozen=True)
class _Entry:
    name: str
    shapes: str
    host_s: float
    device_s: float
    calls: int | None
    on_host: bool
    exceeds_device: bool  # it has over 100% of the device's time

    @property
    def layer(self) -> str:
        return f"{self.name} {self.shapes}".strip()


@dataclass
class _OperatorTable:
    prefix: str  # what a launcher puts before each line, such as `[rank0]:`
    columns: list[str]
    entries: list[_Entry] = field(default_factory=list)
    totals: dict[str, float] = field(default_factory=dict)
    ended: bool = False

    @property
    def device(self) -> str | None:
        return next((found[1] for name in self.columns if (found := _DEVICE_TIME.fullmatch(name))), None)


def _time(cell: str) -> float:
    """Clocks that disagree can leave an operator a little less than no time."""
    if (found := _TIME.fullmatch(cell)) is None:
        raise ValueError(f"'{cell[:40]}' is no time")
    return 0.0 if found[1].startswith("-") else duration(found[1], found[2])


def recognise(log: Log) -> bool:
    return "Self CPU" in searched(log) and _HEADER.search(searched(log)) is not None


def read(log: Log) -> Iterator[Run]:
    return numbered(log, (_run(log, table) for table in _tables(log)))


def _tables(log: Log) -> list[_OperatorTable]:
    tables: list[_OperatorTable] = []
    latest: dict[str, _OperatorTable] = {}  # by prefix, since the lines of several ranks may alternate
    for number, line in log.lines():
        if "Self CPU" in line and (header := _HEADER.search(line)):
            tables.append(_OperatorTable(line[: header.start()].strip(), cells(line[header.end() :])))
            latest = dict(list(latest.items())[-63:]) | {tables[-1].prefix: tables[-1]}
            continue
        if not tables:
            continue
        table = next((table for prefix, table in latest.items() if prefix and line.startswith(prefix)), tables[-1])
        if _DIGIT.sub("0", line[: len(table.prefix)]) == _DIGIT.sub("0", table.prefix):  # a logger's has the time
            line = line[len(table.prefix) :].strip()
        try:
            if total := _TOTAL.search(line):
                table.totals.setdefault("host" if total[1] == "CPU" else "device", _time(total[2]))
                table.ended = True
            elif line.startswith("---"):
                table.ended = bool(table.entries)
            elif not table.ended and (entry := _entry(table, cells(line))):
                table.entries.append(entry)
        except ValueError as error:
            log.skip(number, str(error))
    return tables


def _entry(table: _OperatorTable, found: list[str]) -> _Entry | None:
    """None for a line of a stack, or of other output."""
    first = next((place for place, cell in enumerate(found) if _SHARE.fullmatch(cell)), 0)
    if not first or len(found) < first + 2:
        return None
    row = dict(zip(table.columns, found[first:], strict=False))
    device = f"Self {table.device}" if table.device else None
    if "CPU total" not in row or (device and device not in row):
        raise ValueError("the row is cut short")
    calls = row.get("# of Calls") or row.get("Number of Calls")
    return _Entry(
        name=".".join(found[:first]),
        shapes=row.get("Input Shapes", "").removeprefix("[]"),
        host_s=_time(found[first + 1]),
        device_s=_time(row[device]) if device else 0,
        calls=integer(calls) if calls else None,
        on_host=_time(row["CPU total"]) > 0 or not device or not _time(row[device]),
        exceeds_device=_OVER_WHOLE.fullmatch(row.get(f"{device} %", "")) is not None,
    )


def _kernels(table: _OperatorTable) -> list[_Entry]:
    """A `record_function` has a row on the device too, which spans the kernels within it."""
    launched = {entry.name: entry.device_s for entry in table.entries if entry.on_host}
    # A Triton kernel also shares its name with a row of the host, but that row has its time.
    kernels = [
        entry
        for entry in table.entries
        if not (entry.on_host or entry.exceeds_device)
        and not _ANNOTATION.match(entry.name)
        and launched.get(entry.name, entry.device_s) >= entry.device_s / 2
    ]
    excess = sum(entry.device_s for entry in kernels) - table.totals.get("device", float("inf")) / _WHOLE
    spans = set()
    for entry in sorted(kernels, key=lambda entry: -entry.device_s):
        if excess > 0 and not _KERNEL.search(entry.name):
            spans.add(entry.name)
            excess -= entry.device_s
    return [entry for entry in kernels if entry.name not in spans]


def _operators(hosts: list[_Entry]) -> list[_Entry]:
    """Without Python's functions and the labels of `record_function`, which only their names tell from operators."""
    names = {entry.name for entry in hosts}
    has_namespaces = any(name.startswith("aten::") for name in names)  # since 1.7
    return [
        entry
        for entry in hosts
        if not (_ANNOTATION.match(entry.name) or _PYTHON.search(entry.name))
        and (not has_namespaces or entry.device_s or _OPERATOR.search(entry.name) or f"{entry.name}Backward" in names)
    ]


def _steps(hosts: list[_Entry], work: list[_Entry]) -> int | None:
    """A loop that ends before its schedule leaves a last step with no work. The counts of calls show that."""
    steps = sum(entry.calls or 0 for entry in hosts if entry.name.startswith(_STEP))
    if steps < 2:
        return steps or None
    counts = [entry.calls for entry in work if entry.calls]
    misfits, without_last = (sum(calls % passes > 0 for calls in counts) for passes in (steps, steps - 1))
    # Every count fits one step, so there it takes more than a few operators that ran only once.
    return steps - (misfits > (2 * without_last if steps > 2 else len(counts) / 4))


def _run(log: Log, table: _OperatorTable) -> Run:
    hosts, kernels = [entry for entry in table.entries if entry.on_host], _kernels(table)
    operators = _operators(hosts)
    steps = _steps(hosts, [entry for entry in operators if "::" in entry.name] + kernels or operators)
    launchers = [entry for entry in hosts if entry.device_s and not entry.name.startswith(_STEP)]
    layers = [Layer(e.layer, e.name, 0, e.host_s, e.calls, "host") for e in operators]
    layers += [Layer(e.name, None, 0, e.device_s, e.calls, "device") for e in kernels]
    layers += [Layer(e.layer, e.name, 0, e.device_s, e.calls, "launched") for e in launchers]
    if "CUDA total" in table.columns and not table.device:
        log.say("its CUDA times include each operator's children, and are left out. PyTorch 1.7 on prints Self CUDA")
    totals = table.totals | ({"launched": table.totals["device"]} if "device" in table.totals else {})
    listed = {"host": sum(entry.host_s for entry in hosts), "device": sum(entry.device_s for entry in kernels)}
    listed["device"] = listed["device"] or sum(entry.device_s for entry in hosts)  # the older profiler has no kernels
    partial = not totals or any(listed[clock] < _WHOLE * time_s for clock, time_s in table.totals.items())
    device = {"CUDA": "GPU"}.get(table.device or "", table.device)
    return LayerTimes(layers, ProfileFacts(totals, steps, partial)).on(Run(tool="torch", device=device))


READER = Reader(
    "torch_profile",
    "The table of torch.profiler's key_averages()",
    recognise,
    read,
    last_resort=True,
    marks=("Self CPU",),
)
