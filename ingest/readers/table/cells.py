"""One cell as a measurement: `4.2 ms`, `36.5 ± 2.1`, `1:02.5`, `[4.2, 4.1]`, `OOM`."""

import re
from dataclasses import dataclass
from functools import lru_cache

from benchlake.ingest.readers.table.names import Scale, unit_alone
from benchlake.ingest.spelling import plain_digits
from benchlake.metrics import SECONDS

GAPS = frozenset(("", "-", "--", "---", "–", "—", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "nil"))
GAPS |= {"?", "/", "[]", "tbd", "todo", "[n/a]", "missing", "nat", "skip", "skipped"}
FAILURE = re.compile(
    r"(?<![a-z])(?:oom|out.of.memory|time.?out|timed.out|fail(?:s|ed|ure)?|err(?:ored)?|crash(?:ed)?|killed|dnf|abort(?:ed)?"
    r"|unavailable|unsupported|not.supported|segfault|cancell?ed|diverged|invalid|tle)(?![a-z])|error|exception|^\+?inf(?:inity)?$|[❌✗✘]",
    re.IGNORECASE,
)

NOT_RUN = re.compile(
    r"(?<![a-z])(?:skip(?:ped)?|not.(?:run|started|installed|available|implemented|tested|measured|found|applicable)"
    r"|pending|queued|scheduled|waiting|disabled|ignored|excluded|interrupted|incomplete|missing|todo|tbd)(?![a-z])",
    re.IGNORECASE,
)

_NUMBER = r"[-+]?(?:\d[\d.,]*|[.,]\d+)(?:[eE][-+]?\d+)?"
_UNIT = r"[^\W\d_]{1,12}(?: ?/ ?[^\W\d_]{1,12})?|%|°C|℃|×"
_MARKS = r"[ *†‡\u2190-\u2bff\ufe0f\U0001f000-\U0001faff]{0,4}"  # footnotes, arrows and emoji
_FIGURE = re.compile(
    rf"[~≈]? ?(?:(?:tensor|np\.float\d\d)\()?({_NUMBER})(?:, [a-z_]+=.*\)|\))? ?({_UNIT})?"
    rf"(?: ?\(?(?:±|\+/?-) ?({_NUMBER}) ?({_UNIT})?\)?)?(?: ?[(\[]([^()\[\]]{{0,60}})[)\]])?{_MARKS}"
)
_ASIDE = re.compile(rf"{_NUMBER}(?:%? ?(?:[-–—,;~…]|to) ?{_NUMBER}%?)?")
_TWO_PARTS = re.compile(r"\d+:\d\d")
_CLOCK = re.compile(r"(?:(\d+) days?,? )?(?:(\d+):)?(\d+):(\d\d(?:\.\d+)?)")
_SPELT_OUT = re.compile(
    r"(?=.*[hmn] ?\d)(?:(\d+) ?d )?(?:(\d+) ?h ?)?(?:(\d+) ?m(?:in)? ?)?(?:(\d+(?:\.\d+)?) ?s(?:ec)?)?"
)
_ARRAY = re.compile(r"\[[\d\s.,eE+-]*\d[\d\s.,eE+-]*\]")
_MULTIPLES = {"x": 1, "×": 1, "k": 1e3, "K": 1e3, "M": 1e6, "B": 1e9, "G": 1e9}
IN_SECONDS = Scale(SECONDS, "s")


@dataclass(frozen=True, slots=True)
class CellNumbers:
    """The numbers of a cell, still as text, since their decimal mark is the file's. `times` is what `25M` says.

    `aside` is a number or a range in brackets after it, of which only the header can say what it is.
    """

    number: str
    scale: Scale | None = None
    times: float = 1
    spread: str | None = None
    spread_scale: Scale | None = None
    aside: str | None = None


def is_gap(cell: str) -> bool:
    return cell.lower() in GAPS


@lru_cache(maxsize=4096)
def figure(cell: str) -> CellNumbers | None:
    if len(cell) > 120 or not (match := _FIGURE.fullmatch(plain_digits(cell))):
        return None
    number, unit, spread, spread_unit, aside = match.groups()
    unit = unit or spread_unit
    scale = _scale(unit)
    if number.count(".") > 1 and number.count(",") != 1 and not re.fullmatch(r"\d{1,3}(\.\d{3})+", number):
        return None  # a version
    if unit and not scale and unit not in _MULTIPLES:
        return None
    aside = aside and aside.strip().removesuffix(unit or "").strip()
    aside = aside if aside and _ASIDE.fullmatch(aside) else None
    return CellNumbers(number, scale, _MULTIPLES.get(unit, 1), spread, _scale(spread_unit) or scale, aside)


def duration(cell: str) -> CellNumbers | None:
    """`0:01:23.5` or `1m 23s`, which are durations only under a name that says so."""
    if len(cell) > 40 or not (match := _CLOCK.fullmatch(cell) or _SPELT_OUT.fullmatch(cell)):
        return None
    seconds = sum(float(part or 0) * size for part, size in zip(match.groups(), (86400, 3600, 60, 1), strict=True))
    return CellNumbers(f"{round(seconds * 1e9)}e-9", IN_SECONDS)


def has_two_readings(cell: str) -> bool:
    """`1:30` is hours and minutes, or minutes and seconds."""
    return _TWO_PARTS.fullmatch(cell) is not None


def array(cell: str) -> list[float] | None:
    """A list as JSON, Python or NumPy prints it."""
    if not (cell.startswith("[") and _ARRAY.fullmatch(cell)):
        return None
    try:
        return [float(item) for item in cell[1:-1].replace(",", " ").split()]
    except ValueError:
        return None


def roughly(text: str) -> float:
    """The decimal mark is not known yet, and a wrong guess here only makes a number look less round."""
    for plain in (text, text.replace(",", "."), text.replace(",", "")):
        try:
            return min(max(float(plain), -1e300), 1e300)
        except ValueError:
            continue
    return 0.123


def _scale(unit: str | None) -> Scale | None:
    if not unit or unit in _MULTIPLES:
        return None
    return Scale(SECONDS, unit, *SECONDS.spellings[unit]) if unit in SECONDS.spellings else unit_alone(unit)
