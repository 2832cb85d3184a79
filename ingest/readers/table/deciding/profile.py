"""What a column's cells look like, taken one at a time. `variation` looks at how they go together."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from benchlake.ingest import dates
from benchlake.ingest.readers.table import cells as spelt
from benchlake.ingest.readers.table import roles
from benchlake.ingest.readers.table.names import Name, Scale, parse, unit_alone
from benchlake.metrics import TERMS

_LOOKED_AT, _GLANCED_AT = 200, 20  # distinct cells, and cells
_LONG_TEXT = 80
_FRACTIONS = re.compile(r"(?:\d{1,9}\.\d+\n)+")
_PRECISE = re.compile(r"[1-9]\d*\.\d{3,}[1-9]|0\.0*[1-9]\d{3,}[1-9]")
_SERIAL = re.compile(r"\d+|[0-9a-f]{8,}|[0-9a-f]{8}-[0-9a-f-]{27}")
_CARD = re.compile(r"[1-5]0[5-9]0|16[56]0")
_MEDIA = re.compile(r".*\.(?:jpe?g|png|bmp|webp|tiff?|wav|flac|mp[34]|avi)", re.IGNORECASE)
_LAYER = re.compile(
    r"(?i)(?<![a-z])(?:conv|[rg]elu|silu|linear|dense|fc|bn|(?:batch|layer)?norm|(?:max|avg)?pool|attn|attention|mlp"
    r"|embed(?:dings?)?|layers?|blocks?|softmax)(?![a-z])"
)
TRUE, FALSE = frozenset(("true", "yes", "y", "✅", "✓", "✔")), frozenset(("false", "no", "n", "❌", "✗", "✘"))


class Content(Enum):
    NOTHING = auto()
    FAILURES = auto()
    NUMBERS = auto()
    ARRAYS = auto()
    DURATIONS = auto()
    DATES = auto()
    BOOLEANS = auto()
    TEXT = auto()


class Profile(NamedTuple):
    """Numbers are `round` if a person might have chosen all of them, and `precise` if one has five digits and a point.

    Text is `serial` if its cells differ only in a number or a hash, as `run_1` and `run_2` do. Its `rival` is what most
    cells are, such as `device`. If most name `quantities`, that is the weight of the surest. `units` has the stored
    units, if most are units. `layers` says that most are named as a network's layers are.
    """

    content: Content
    constant: bool = False
    scale: Scale | None = None
    spread: bool = False
    aside: bool = False
    whole: bool = False
    round: bool = False
    precise: bool = False
    binary: bool = False
    epoch: bool = False
    serial: bool = False
    spaced: bool = False
    long: bool = False
    gaps: bool = False
    rival: str | None = None
    only_tools: bool = False
    surely_dates: bool = False
    layers: bool = False
    quantities: int = 0
    units: frozenset[str] = frozenset()


_MEASURED = Profile(Content.NUMBERS, precise=True)


def profile(cells: Sequence[str]) -> Profile:
    if cells and cells[0] == cells[-1] and cells.count(cells[0]) == len(cells):
        return _of((cells[0],))
    # Most columns are plain measurements, which a few of their cells tell.
    if _PRECISE.search(first := "\n".join(cells[:_GLANCED_AT]) + "\n") and _FRACTIONS.fullmatch(first):
        return _MEASURED
    return _of(tuple(islice(dict.fromkeys(cells), _LOOKED_AT)))


@lru_cache(maxsize=512)
def _of(distinct: tuple[str, ...]) -> Profile:
    filled = [cell for cell in distinct if not spelt.is_gap(cell)]
    constant = len(filled) == 1
    if filled and all(cell.lower() in TRUE or cell.lower() in FALSE for cell in filled):
        return Profile(Content.BOOLEANS, constant)
    sound = [cell for cell in filled if spelt.figure(cell) or not spelt.FAILURE.search(cell[:200])]
    if not sound:
        return Profile(Content.FAILURES if filled else Content.NOTHING, constant, gaps=len(filled) < len(distinct))
    if all(dates.is_date(cell) and not cell.isdigit() for cell in sound):
        return Profile(Content.DATES, constant, surely_dates=all(map(dates.is_surely_date, sound[:_GLANCED_AT])))
    figures = [found for cell in sound if (found := spelt.figure(cell))]
    if 2 * len(figures) >= len(sound):
        return _of_numbers(figures, constant, stray=len(figures) < len(sound))
    if all(map(spelt.array, sound)):
        return Profile(Content.ARRAYS, constant, whole="." not in "".join(sound))
    if all(spelt.duration(cell) or spelt.figure(cell) for cell in sound):
        return Profile(Content.DURATIONS, constant)
    kind, count = Counter(map(roles.rival, sound[:20])).most_common(1)[0]
    quantities = [name for cell in sound[:20] if (name := parse(cell)).is_quantity]
    units = [scale for cell in sound[:20] if (scale := unit_alone(cell))]
    return Profile(
        Content.TEXT,
        constant,
        gaps=len(filled) < len(distinct),
        serial=all(map(_MEDIA.fullmatch, sound)) or _are_serial(sound),
        spaced=any(cell.count(" ") > 2 for cell in sound),
        long=any("\n" in cell or (len(cell) > _LONG_TEXT and cell.count(" ") > 8 and cell[0] != "{") for cell in sound),
        rival=kind if 2 * count >= len(sound[:20]) else None,
        only_tools=kind == "tool" and all(map(roles.is_tool, sound[:20])),
        layers=2 * sum(bool(_LAYER.search(cell[:200])) for cell in sound[:20]) >= len(sound[:20]),
        quantities=max(map(weight, quantities)) if 2 * len(quantities) >= len(sound[:20]) else 0,
        units=frozenset(scale.unit.suffix for scale in units) if 2 * len(units) >= len(sound[:20]) else frozenset(),
    )


def weight(name: Name) -> int:
    """How surely a name marks benchmark results, by its words alone."""
    timed = name.scale is not None and (name.scale.counted or name.scale.over > 1)
    return max([TERMS[word].weight for word in name.terms] + [3 if timed else 1])


def _of_numbers(figures: list[spelt.CellNumbers], constant: bool, stray: bool) -> Profile:
    texts = [found.number for found in figures]
    values = [spelt.roughly(text) for text in texts]
    scales = Counter(found.scale for found in figures if found.scale)
    return Profile(
        Content.NUMBERS,
        constant,
        scale=scales.most_common(1)[0][0] if scales else None,
        spread=any(found.spread for found in figures),
        aside=any(found.aside for found in figures),
        rival="device" if all(map(_CARD.fullmatch, texts)) else None,
        whole=all(value.is_integer() for value in values),
        round=all(map(is_round, values)),
        precise=any(map(_is_precise, texts)),
        binary=not stray and set(values) <= {0, 1},
        epoch=all(dates.is_epoch(text) or (len(text) >= 8 and dates.is_date(text)) for text in texts),
    )


def is_round(value: float) -> bool:
    """Such as 3, 48, 224, 1500, 0.25 or 3e-4; not 137 or 0.71."""
    if value.is_integer():
        return abs(value) <= 64 or value % 8 == 0 or value % 10 == 0 or value % 25 == 0
    steps = (20, 8) if abs(value) < 1 else (4,) if abs(value) < 10 else ()
    return float(f"{value:.1g}") == value or any(round(value * step, 9).is_integer() for step in steps)


def _is_precise(text: str) -> bool:
    whole, point, fraction = text.lower().partition("e")[0].replace(",", ".").rpartition(".")
    fraction = "" if text.count(",") > 1 and "." not in text else fraction.rstrip("0")
    return bool(point and fraction) and len((whole + fraction).lstrip("+-0")) >= 5 and not dates.is_epoch(text)


def _are_serial(cells: list[str]) -> bool:
    """`p1` and `p2`, or hashes; not `resnet18` and `resnet50`, nor `fp16` and `fp32`."""
    shapes = {_SERIAL.sub("#", re.sub(r"[0-9a-f-]{12,}|[0-9a-f]{7,}", "0", cell.lower())) for cell in cells}
    return len(shapes) == 1 and "#" in shapes.pop() and not roles.rival(cells[0])
