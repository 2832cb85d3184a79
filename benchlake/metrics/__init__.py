"""The registry of metrics: each one's unit, direction, title and spellings. No other list of metrics exists.

A name ends in its stored unit, which never varies. A name with no such ending has no unit. What is known of a metric
follows from its name, so a user's own is treated as a built-in one is.
"""

from benchlake.metrics.directions import MISHAP_WORDS, NAME_RULES, Direction, Quantity
from benchlake.metrics.registry import (
    BUILT_IN,
    BY_SPELLING,
    COUNT_BATCHES,
    DERIVED,
    THROUGHPUT,
    Derivation,
    Metric,
    in_order,
    metric,
)
from benchlake.metrics.units import (
    BYTES,
    CELSIUS,
    HERTZ,
    JOULES,
    PER_JOULE,
    PER_SECOND,
    PERCENT,
    SECONDS,
    UNITS,
    WATTS,
    Unit,
)
from benchlake.metrics.words import ALSO_SETTINGS, COUNTED, RATE_WORDS, SAME_WORDS, TERMS

__all__ = [
    "ALSO_SETTINGS",
    "BUILT_IN",
    "BYTES",
    "BY_SPELLING",
    "CELSIUS",
    "COUNTED",
    "COUNT_BATCHES",
    "DERIVED",
    "HERTZ",
    "JOULES",
    "MISHAP_WORDS",
    "NAME_RULES",
    "PERCENT",
    "PER_JOULE",
    "PER_SECOND",
    "RATE_WORDS",
    "SAME_WORDS",
    "SECONDS",
    "TERMS",
    "THROUGHPUT",
    "UNITS",
    "WATTS",
    "Derivation",
    "Direction",
    "Metric",
    "Quantity",
    "Unit",
    "in_order",
    "metric",
]
