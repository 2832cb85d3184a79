"""Notations in a column's name that are no words: `(h:mm)`, `(x10^-3 s)`, `mean ± SE`, `95%`."""

import re

from benchlake.metrics import COUNTED

HOURS_FIRST, MINUTES_FIRST, IN_THREE_PARTS = "h:mm", "m:ss", "h:mm:ss"

_HOURS, _MINUTES, _SECONDS = r"(?:hh?|hrs?|hours?)", r"(?:mm?|mins?|minutes?)", r"(?:ss?|secs?|seconds?)"
_CLOCK = re.compile(
    rf"(?<![^\W_])(?:(?P<three>{_HOURS}:{_MINUTES}:{_SECONDS}(?:\.[sfm]+)?|hh_?mm_?ss)"
    rf"|(?P<hours>{_HOURS}:{_MINUTES}|hh_?mm)|(?:{_MINUTES}:{_SECONDS}(?:\.[sfm]+)?|mm_?ss))(?![^\W_])",
    re.IGNORECASE,
)
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺−", "0123456789-+-")
_POWER = r"(?:10 ?(?:\^|\*\*) ?\{?([-+−]?\d\d?)\}?|10([⁻⁺]?[⁰¹²³⁴-⁹]{1,2})|1[eE]([-+−]?\d\d?))"
_TIMES = r"[xX×*·] ?"
_OPENING = r"(?:^|(?<=[(\[])|(?<=, )|(?<=/ ))(?:in )?"
_UNIT_ENDS = r"(?=[^\W\d_]+(?: ?/ ?[^\W\d_]+| per [^\W\d_]+)? ?(?:[)\],]|$))"
_FACTOR = re.compile(rf"{_OPENING}(?:(?:{_TIMES})?{_POWER}|{_TIMES}1(0{{2,9}})) ?{_UNIT_ENDS}")
_PREFIX = re.compile(rf"{_OPENING}([kKM]|[Tt]housands?|[Mm]illions?)(?: of)?[ _]?(?=([^\W\d_]+)(?: ?/|[ _]per[ _]))")
_LOOSE_FACTOR = re.compile(rf"(?<![^\W_]){_TIMES}(?:{_POWER}|10{{3,9}})(?= ?(?:[)\]]|$))")
_SHARE = re.compile(r"(\d{1,3}(?:\.\d+)?) ?%")
_OTHER_SPREADS = re.compile(
    r"(?<![^\W_])(?:s\.?e\.?m?|(?:standard|std?)[ _.]*err(?:or)?|min\W{1,3}max|range|moe|q1\W{1,3}q3"
    r"|[2-9] ?(?:σ|sd|std|sigma))(?![^\W_])|(?<=± )err(?:or)?\b",
    re.IGNORECASE,
)
_SIGMA = re.compile(r"σ|\bsigma\b|\bs\.d\b", re.IGNORECASE)
_PAIR = re.compile(
    r"[\w)\]%] ?(?:±|\+/?-) ?(?:std|stdev|stddev|sd|σ|sem?|ci|iqr|\d\d ?% ?ci)\b|(?:mean|avg) ?\((?:std|stdev|sd)\)",
    re.IGNORECASE,
)


def without_clock(written: str) -> tuple[str, str] | None:
    """The rest of a name that says how its durations are written, and how."""
    if not (found := list(_CLOCK.finditer(written))):
        return None
    form = IN_THREE_PARTS if found[-1]["three"] else HOURS_FIRST if found[-1]["hours"] else MINUTES_FIRST
    return written[: found[0].start()] + written[found[-1].end() :], form


def without_factor(written: str) -> tuple[str, int] | None:
    """The rest of a name that has a factor just before its unit, and the factor's power of ten."""
    if match := _FACTOR.search(written):
        power = len(match[4]) if match[4] else int((match[1] or match[2] or match[3]).translate(_RAISED))
    elif (match := _PREFIX.search(written)) and match[2].lower() in COUNTED:
        power = 6 if match[1][0] in "Mm" else 3
    else:
        return None
    return written[: match.start()] + written[match.end() :], power


def has_loose_factor(written: str) -> bool:
    """Under `Time (s) x1000`, the numbers were multiplied or are to be, so their unit is unknown."""
    return _LOOSE_FACTOR.search(written) is not None


def share(written: str) -> float | None:
    """The 95 of `95%`, which is a percentile or a setting, and no unit."""
    return float(match[1]) if (match := _SHARE.fullmatch(written)) else None


def names_a_pair(written: str) -> bool:
    """Whether it promises a value with its spread, even if some cells have only the value."""
    return _PAIR.search(written) is not None


def with_plain_spreads(written: str) -> str:
    """Words such as `SE` and `range` are spreads only over cells of two figures."""
    return _SIGMA.sub(" std ", _OTHER_SPREADS.sub(" ci ", written))
