"""TensorRT's layer times: trtexec's --dumpProfile and --exportProfile, and what its Python `Profiler` prints.

[I] === Profile (200 iterations ) ===
[I]    Time(ms)     Avg.(ms)   Median(ms)   Time(%)   Layer
[I]       82.40       0.4120       0.4110      61.0   stem + relu

[{"count": 200}, {"name": "stem + relu", "timeMs": 82.4, "averageMs": 0.412, "percentage": 61.0}]

stem + relu: 0.412ms

Older releases print the name first, and no median. No form names a layer's operator.
"""

import re
from collections.abc import Iterator

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.profiles.printed import searched
from benchlake.ingest.readers.profiles.records import LayerTimes, duration, mean_pass, numbered
from benchlake.ingest.spelling import NUMBER, integer
from benchlake.lake.profiles import ProfileFacts
from benchlake.lake.records import Layer, Run

_TITLE = re.compile(r"=== Profile \((\d{1,15}) iterations ?\) ===")
_TAG = re.compile(r"(?:\[[\d/:-]+\] ?)?\[[IWEV]\]")
_CALLED = re.compile(rf"^(\S.*): ({NUMBER}) ?ms *$", re.MULTILINE)
_ENGINES_NAME = re.compile(r" \+ |[Rr]eformat|\(Unnamed Layer|ForeignNode|PWN\(")
_FEWEST_LAYERS = 3
_ROUNDING = 0.01


def _layer(name: str, time_s: float, calls: int | None = None) -> Layer:
    return Layer(name, None, 0, time_s, calls, "device")


def _run(tool: str = "trtexec") -> Run:
    return Run(tool=tool, device="GPU")


def dumped(log: Log, text: str, first_line: int) -> Iterator[LayerTimes]:
    """Each table of --dumpProfile."""
    lines = enumerate(text.split("\n") if "=== Profile (" in text else (), first_line)
    for _, line in lines:
        if title := _TITLE.search(line):
            yield _table(log, lines, int(title[1]))


def _table(log: Log, lines: Iterator[tuple[int, str]], calls: int) -> LayerTimes:
    rows = ((number, said) for number, line in lines if (said := _TAG.split(line, maxsplit=1)[-1].strip()))
    _, header = next(rows, (0, ""))
    width, name_first = header.count("ms)") + 1, header.startswith("Layer")
    layers: list[Layer] = []
    for number, row in rows if width > 2 else ():
        words = row.rsplit(maxsplit=width) if name_first else row.split(maxsplit=width)
        name, figures = (words[0], words[1:]) if name_first else (words[-1], words[:-1])
        if name == "Total":
            return LayerTimes(layers)
        if row.startswith("&&&&") or not any(character.isdigit() for character in row):
            break
        try:
            if len(figures) < width:
                raise ValueError("it is not a layer's name and times")
            layers.append(_layer(name, _mean(figures[0], figures[1], calls), calls))
        except ValueError as error:
            log.skip(number, str(error))
    if layers:
        log.say("a profile ends before its total: it may lack layers")
    return LayerTimes(layers, ProfileFacts(partial=True))


def _mean(total: str, mean: str, calls: int) -> float:
    """As printed, unless its two or four decimals lose too much, and the total of the calls is more exact."""
    printed, divided = duration(mean, "ms"), duration(total, "ms") / max(calls, 1)
    mean_step, total_step = (10.0 ** -len(cell.partition(".")[2]) for cell in (mean, total))
    is_finer = total_step < mean_step * calls
    return divided if not printed or (is_finer and abs(printed - divided) > _ROUNDING * divided) else printed


def recognise_dump(log: Log) -> bool:
    return "=== Profile (" in searched(log) and _TITLE.search(searched(log)) is not None


def read_dump(log: Log) -> Iterator[Run]:
    return numbered(log, (profile.on(_run()) for profile in dumped(log, log.text(), 1)))


def recognise_export(log: Log) -> bool:
    return log.first_line.startswith("[") and '"averageMs"' in log.head and '"timeMs"' in log.head


def read_export(log: Log) -> Iterator[Run]:
    rows = log.json()
    calls = next((integer(str(row["count"])) for row in rows if "count" in row), None)
    layers = [_layer(str(row["name"]), duration(row["averageMs"], "ms"), calls) for row in rows if "name" in row]
    return numbered(log, [LayerTimes(layers).on(_run())])


def _stretches(text: str) -> Iterator[list[tuple[str, str]]]:
    """Lines of `name: time` that follow each other. A program prints its own times so too, but has no such names."""
    stretch: list[tuple[str, str]] = []
    for line in [*text.split("\n"), "end"]:
        if line.rstrip().endswith("ms") and (called := _CALLED.match(line)):
            stretch.append((called[1], called[2]))
        elif line.strip():
            if len(stretch) >= _FEWEST_LAYERS and any(_ENGINES_NAME.search(name) for name, _ in stretch):
                yield stretch
            stretch = []


def recognise_calls(log: Log) -> bool:
    text = searched(log)
    return ("[TensorRT]" in text or "[TRT]" in text) and any(_stretches(text))


def read_calls(log: Log) -> Iterator[Run]:
    engines: dict[str, list[list[Layer]]] = {}  # the passes, by their first layer
    for stretch in _stretches(log.text()):
        first = stretch[0][0]
        for name, ms in stretch:
            if name == first:
                engines.setdefault(first, []).append([])
            engines[first][-1].append(_layer(name, duration(ms, "ms")))
    profiles = (LayerTimes(mean_pass(p[1:] or p), ProfileFacts(cold=len(p) == 1)) for p in engines.values())
    return numbered(log, (profile.on(_run("tensorrt")) for profile in profiles))


READERS = [
    Reader(
        "trtexec_profile",
        "The time of each layer, from trtexec --exportProfile",
        recognise_export,
        read_export,
        marks=('"averageMs"',),
    ),
    Reader(
        "trtexec_dump",
        "trtexec --dumpProfile's table, by itself",
        recognise_dump,
        read_dump,
        last_resort=True,
        marks=("=== Profile (",),
    ),
    Reader(
        "tensorrt_profiler",
        "What TensorRT's Profiler prints",
        recognise_calls,
        read_calls,
        last_resort=True,
        marks=("[TensorRT]", "[TRT]"),
    ),
]
