"""A budget, as people type it: `latency_s.p99 <= 20ms`, `accuracy ≥ 75%`, `peak memory under 2 GB`."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial
from typing import Self

import polars as pl

from benchlake.analysis.choosing.criteria import Criterion, criterion
from benchlake.errors import UsageError
from benchlake.lake.snapshot import Snapshot
from benchlake.metrics import (
    COUNTED,
    JOULES,
    PER_JOULE,
    PER_SECOND,
    PERCENT,
    RATE_WORDS,
    SECONDS,
    WATTS,
    Metric,
    Quantity,
)

_SIGNS = {
    spelling: sign
    for sign, spellings in {
        "≤": ("<=", "=<", "≤", "⩽", "at most", "within"),
        "≥": (">=", "=>", "≥", "⩾", "at least"),
        "<": ("<", "under", "below", "less than"),
        ">": (">", "over", "above", "more than"),
    }.items()
    for spelling in spellings
}
_SIGN = re.compile("(" + "|".join(rf"\b{s}\b" if s[0].isalpha() else s for s in _SIGNS) + ")", re.IGNORECASE)
_TURNED = dict(zip("≤≥<>", "≥≤><", strict=True))
_NUMBER = r"[-+]?(?:[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?|\d+(?:_\d+)*\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?"
_AMOUNT = re.compile(rf"(?P<number>{_NUMBER})\s*(?P<unit>(?:[^\d.,_\s].*)?)")
_APART = re.compile(r"\s+and\s+|&&|[;\n]|,(?!\d)", re.IGNORECASE)
_RATE = re.compile(r"(?P<thousands>k\b)? ?(?P<noun>[a-z]*) ?(?:/|\bper[ _]) ?(?P<of>[a-z]+)")
_ERROR_RATE = re.compile(r"(?<![a-z])(wer|cer|top_?[15]_err(or)?|(err(or)?|fail(ure)?|miss)_rate)(?![a-z])")
_ROUNDING = 1e-12  # a mean of equal values may be this far from them
ONE_SCALE = "Write every file's values as fractions, or every file's as percentages, and ingest them again."
_EXAMPLE = 'Write it as "latency_s.p99 <= 20ms" or "accuracy >= 75%".'


@dataclass(frozen=True)
class Requirement:
    """`limit` is in the stored unit. If that is none, `in_percent` says that it was typed so, until it is `scaled`.

    One that `is_bare` was typed as a number alone.
    """

    criterion: Criterion
    sign: str
    limit: float
    typed: str
    in_percent: bool = False
    is_bare: bool = False

    @property
    def is_ceiling(self) -> bool:
        return self.sign in "≤<"

    @property
    def text(self) -> str:
        return f"{self.criterion.name} {self.sign} {self.typed}"

    def holds(self, value: pl.Expr) -> pl.Expr:
        room = self.limit - value if self.is_ceiling else value - self.limit
        return room > abs(self.limit) * _ROUNDING if self.sign in "<>" else room >= -abs(self.limit) * _ROUNDING

    def missed_by(self, value: pl.Expr) -> pl.Expr:
        """How far a value is on the wrong side, as a share of the limit."""
        over = value - self.limit if self.is_ceiling else self.limit - value
        return (over / (abs(self.limit) or 1)).clip(lower_bound=0)

    def scaled(self, values: Iterable[float]) -> Self:
        """An accuracy without a unit may be a fraction or a percentage, which only its values can tell."""
        known, sizes = self.criterion.metric, [abs(value) for value in values]
        fractions = {size <= 1 for size in sizes}
        if not fractions:
            return self
        is_share = may_be_percent(known) and 0 < self.limit <= 1
        if len(fractions) > 1 and (self.in_percent or is_share):
            raise UsageError(
                f"Some values of {known.name} are above 1 and some are not, so {self.typed} could mean two things.",
                f"If all are percentages, give the limit as a number above 1, without %. If not: {ONE_SCALE}",
            )
        if self.in_percent:
            limit = float(Decimal(repr(self.limit)) / 100) if True in fractions else self.limit
            return replace(self, limit=limit, in_percent=False)
        if self.is_bare:
            _require_one_scale(known, self.limit, sizes)
        return self


def _require_one_scale(known: Metric, limit: float, sizes: Sequence[float]) -> None:
    """Refuse a fraction against percentages, and a percentage against fractions."""
    is_score = known.quantity is Quantity.QUALITY and known.better == "higher"
    if known.unit is PERCENT:  # one broken model may score under 1%, and a use or an error well may in all
        too_low, too_high = (max if is_score else min)(sizes) > 1, is_score and max(sizes) <= 1
    elif known.unit is None and (is_score or _ERROR_RATE.search(known.name.lower())):
        too_low, too_high = min(sizes) > 1, max(sizes) <= 1
    elif known.unit is None and known.quantity is Quantity.OTHER and known.better != "lower":
        # Nothing says that it is a share, so the gap must be wide.
        too_low = min(sizes) >= 10 and max(sizes) <= 100 and limit < 1
        too_high = max(sizes) <= 1 and any(size % 1 for size in sizes) and 10 <= limit <= 100
    else:
        return
    if too_low and 0 < limit <= 1:
        cause = f"The values of {known.name} reach {max(sizes):g}, so {limit:g} is on another scale."
        raise UsageError(cause, f"If they are percentages, write {limit * 100:g}%, or {limit:g}% if that is meant.")
    if too_high and limit > 1:
        cause = f"No value of {known.name} is above 1, so {limit:g} is on another scale."
        if known.unit is PERCENT:
            raise UsageError(cause, f"If they are fractions in spite of the name, write {limit / 100:g}%.")
        raise UsageError(cause, f"If it is a percentage, write {limit:g}%.")


def may_be_percent(known: Metric) -> bool:
    """Whether some people write it as a fraction, and others as a percentage."""
    return known.unit is None and known.quantity is Quantity.QUALITY and known.better == "higher"


def requirements(lake: Snapshot, texts: Iterable[str]) -> list[Requirement]:
    """A text may hold several, parted by `and` or commas, and `1ms < latency < 5ms` is two."""
    parts = [part.strip() for text in texts for part in _APART.split(unicodedata.normalize("NFKC", text))]
    return list(dict.fromkeys(found for part in parts if part for found in _parse(lake, part)))


def _parse(lake: Snapshot, text: str) -> Iterator[Requirement]:
    pieces = [piece.strip() for piece in _SIGN.split(text)]
    if len(pieces) < 3 or not all(pieces):
        raise UsageError(f"The requirement '{text}' needs a metric, one of <, <=, > and >=, and a limit.", _EXAMPLE)
    for name, spelt, limit in zip(pieces[::2], pieces[1::2], pieces[2::2], strict=False):
        sign = _SIGNS[spelt.lower()]
        if not _AMOUNT.fullmatch(limit) and _AMOUNT.fullmatch(name):
            name, sign, limit = limit, _TURNED[sign], name
        if not (amount := _AMOUNT.fullmatch(limit)):
            raise UsageError(f"In the requirement '{text}', '{limit}' is no number with a decimal point.", _EXAMPLE)
        found, named_unit = criterion(lake, name, partial(_fits, amount["unit"]) if amount["unit"] else None)
        in_percent = _is_percent(amount["unit"])
        times, over = _size(found.metric, amount["unit"] or named_unit, amount["number"], text)
        number = float(Decimal(amount["number"].replace(",", "")) * Decimal(repr(times)) / Decimal(repr(over)))
        if not math.isfinite(number):
            raise UsageError(f"The limit in '{text}' is too large.", _EXAMPLE)
        typed = limit if amount["unit"] or not named_unit else f"{limit} {named_unit.replace('per_', '/')}"
        yield Requirement(found, sign, number, typed, in_percent and found.metric.unit is None, not amount["unit"])


def _is_percent(unit: str) -> bool:
    return unit.lower() in ("%", *PERCENT.spellings)


def _fits(unit: str, known: Metric) -> bool:
    try:
        return bool(_size(known, unit, "1", ""))
    except UsageError:
        return False


def _size(known: Metric, typed: str | None, number: str, text: str) -> tuple[float, float]:
    """What to multiply and to divide a limit by, to bring it into the stored unit."""
    unit = known.unit
    if typed is None:
        if unit is PERCENT and 0 < abs(share := float(number.replace(",", ""))) <= 1:
            cause = f"In the requirement '{text}', {number} could be a fraction or a percentage."
            raise UsageError(cause, f"Write {share * 100:g}% if it is a fraction.")
        if unit and unit.scales:
            units = " or ".join(f"{number}{name}" for name in [*unit.scales][-2:])
            raise UsageError(f"In the requirement '{text}', {number} could be in several units.", f"Write {units}.")
        return 1, 1
    if _is_percent(typed) and (unit is PERCENT or (unit is None and not known.should_be_steady)):
        return 1, 1
    if unit is None:
        cause = f"In the requirement '{text}', {typed} cannot be used: {known.name} was stored without a unit."
        raise UsageError(cause, "Give the limit as a number on the scale of its values.")
    spelt = typed.lower().replace("μ", "u").replace("°", "")
    if unit in (JOULES, WATTS) and typed.startswith("M") and spelt in unit.spellings and len(spelt) < 4:
        raise UsageError(
            f"In the requirement '{text}', {typed} could be milli or mega.", f"Write m{typed[1:]}, or use k."
        )
    size = unit.spellings.get(spelt) or (_rate(known, spelt) if unit in (PER_SECOND, PER_JOULE) else None)
    if size is None:
        usual = (
            {PER_SECOND.suffix: ["/s", "/min"], PER_JOULE.suffix: ["/J"]}.get(unit.suffix)
            or [*unit.scales]
            or [unit.symbol]
        )
        cause = f"In the requirement '{text}', {typed} is no unit of {known.name}."
        raise UsageError(cause, f"Use {' or '.join(usual)}.")
    return size


def _rate(known: Metric, spelt: str) -> tuple[float, float] | None:
    """`tok/s`, `images per minute`, `qps` or `k`. What it counts must not be other than what the metric counts."""
    if spelt == "k" or (known.unit is PER_SECOND and spelt in (*RATE_WORDS, "hz")):
        return 1000 if spelt == "k" else 1, 1
    found, per = _RATE.fullmatch(spelt), SECONDS if known.unit is PER_SECOND else JOULES
    if not found or found["of"] not in per.spellings:
        return None
    noun, own = COUNTED.get({"t": "tok"}.get(found["noun"], found["noun"])), COUNTED.get(known.stem.rpartition("_")[2])
    if found["noun"] and (noun is None or (own not in (None, "samples", noun)) or (noun != own and noun.endswith("b"))):
        return None
    over, times = per.spellings[found["of"]]
    return times * (1000 if found["thousands"] else 1), over
