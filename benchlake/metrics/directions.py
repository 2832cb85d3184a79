"""What a metric's name says of its quantity, and of whether more is better."""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from typing import Literal

from benchlake.metrics.units import BYTES, JOULES, SECONDS, Unit
from benchlake.metrics.words import COUNTED, ERRORS, QUALITIES

Direction = Literal["lower", "higher"]


class Quantity(Enum):
    """What sort of thing a metric measures."""

    TIME = auto()
    RATE = auto()
    ENERGY = auto()
    EFFICIENCY = auto()
    MEMORY = auto()
    QUALITY = auto()
    OTHER = auto()


@dataclass(frozen=True)
class NameRule:
    """`pattern` is searched for in the lower-case name, by Python and by DuckDB, so it keeps to RE2's syntax."""

    pattern: str
    quantity: Quantity
    better: Direction | None


def _word(words: str) -> str:
    return rf"(^|[^a-z])({words.replace(' ', '|')})"


def _about(words: str) -> str:
    """A name whose last word, qualifiers apart, is one of these: `val_loss` and `loss_val`, but not `loss_scale`."""
    qualifiers = "train|training|val|valid|validation|test|eval|dev|top|at|k|b|m|macro|micro|score|mean|avg|median|p"
    return rf"{_word(words)}([^a-z]+({qualifiers}|pct|ms|us|ns|sec|seconds|kb|mb|gb|kib|mib|gib|mj))*[^a-z]*$"


def _in_unit(*units: Unit) -> str:
    """The end of a name that is plainly one of their spellings. `min` may be a minimum, and one letter anything."""
    plain = [spelling for unit in units for spelling in unit.spellings if len(spelling) > 1 and spelling != "min"]
    return rf"(^|[^a-z0-9])({'|'.join(plain)})[\])]?(_(mean|avg|median|p[0-9]+))?$"


# What goes wrong. A rate of one is no speed.
_SPOILT = (
    "failed failing errored unsuccessful dropped missed lost rejected refused denied evicted preempted retried aborted "
    "retransmitted discarded skipped throttled stalled crashed corrupt corrupted expired cancelled canceled timedout"
)
_MISHAPS = (
    "error errors err errs failure failures fail fails fault faults miss misses drop drops timeout timeouts retry "
    "retries reject rejects rejections eviction evictions preemptions aborts retransmits retransmissions discards "
    "stalls crashes exceptions violations collisions conflicts deadlocks rollbacks restarts overruns underruns ooms"
)
MISHAP_WORDS = frozenset(f"{_SPOILT} {_MISHAPS}".split())
_RATE_END = "_per_(s|sec|second)$"
_ANY_MISHAP = _word(f"{_SPOILT} {_MISHAPS} timed_out [45]xx")
# `images_sec` may be a time, or images a second.
_COUNTS = " ".join([*(noun for noun in COUNTED if noun.endswith(("s", "b"))), "tok img it req"])
PERF_MODIFIERS = "(_[ukhgp]+)?"  # as in `cycles:u`
# The first that matches holds. Where none does, the direction is unknown, and is never assumed.
NAME_RULES = (
    NameRule(_word("saved free available remaining") + "([^a-z]|$)", Quantity.OTHER, None),
    NameRule(_word("no non not without") + f"{_ANY_MISHAP}(_.*)?{_RATE_END}", Quantity.OTHER, None),
    NameRule(_word(f"{_SPOILT} timed_out [45]xx") + f"(_.*)?{_RATE_END}", Quantity.OTHER, "lower"),
    NameRule(f"{_ANY_MISHAP}(_(rate|count|requests|frames|packets|[0-9]+))*{_RATE_END}", Quantity.OTHER, "lower"),
    NameRule(f"{_ANY_MISHAP}_.*{_RATE_END}", Quantity.OTHER, None),  # as in `error_correction_ops_per_s`
    NameRule("_per_s$", Quantity.RATE, "higher"),
    NameRule("_per_(j|w|watt|joule)$", Quantity.EFFICIENCY, "higher"),
    NameRule("_s$", Quantity.TIME, "lower"),
    NameRule("_j$", Quantity.ENERGY, "lower"),
    NameRule("_bytes$", Quantity.MEMORY, "lower"),
    NameRule(_about("latency time duration elapsed runtime ttft tpot itl"), Quantity.TIME, "lower"),
    NameRule(_about("throughput fps qps tps speedup [gt]flops per_sec per_second"), Quantity.RATE, "higher"),
    NameRule("^(latency|time)_(per|to)_", Quantity.TIME, "lower"),
    NameRule(_word("per") + _in_unit(SECONDS, JOULES, BYTES), Quantity.OTHER, None),
    NameRule(_word(_COUNTS) + "[^a-z](sec|second)$", Quantity.OTHER, None),
    NameRule(_word("bandwidth bw speed rate") + _in_unit(BYTES), Quantity.OTHER, None),
    NameRule(_in_unit(SECONDS), Quantity.TIME, "lower"),
    NameRule(_in_unit(JOULES), Quantity.ENERGY, "lower"),
    NameRule(_in_unit(BYTES), Quantity.MEMORY, "lower"),
    NameRule(_about("energy"), Quantity.ENERGY, "lower"),
    NameRule(_about("memory mem rss vram"), Quantity.MEMORY, "lower"),
    NameRule(_about(f"{ERRORS} error err error_rate"), Quantity.QUALITY, "lower"),
    NameRule(_about(f"{QUALITIES} top_?[15] precision ap m?iou rouge_?l? exact_match"), Quantity.QUALITY, "higher"),
    NameRule(_word("cycles instructions") + f"{PERF_MODIFIERS}$", Quantity.OTHER, "lower"),
)


@lru_cache(maxsize=4096)
def rule_of(name: str) -> NameRule:
    matching = (rule for rule in NAME_RULES if re.search(rule.pattern, name.lower()))
    return next(matching, NameRule("", Quantity.OTHER, None))
