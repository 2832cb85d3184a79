"""What a normalised column name means: `latency_ms`, `step_time_p99_s`, `network`."""

import re
from dataclasses import dataclass

from benchlake.ingest.spelling import PER_SECOND, Measure, measure, measure_in, normalised
from benchlake.metrics import BUILT_IN

RUN_COLUMNS = ("model", "device", "host", "tool")

_QUANTITIES = {name: known.name for known in BUILT_IN.values() for name in known.spellings}
_ROLES = {
    **dict.fromkeys(("model_name", "network"), "model"),
    "framework": "tool",
    **dict.fromkeys(("run", "repeat", "trial"), "round"),
    **dict.fromkeys(("index_level_0", "index", "iteration", "iter", "step", "epoch", "timestamp", "date"), "ignore"),
}
_STATISTICS = r"mean|avg|median|min|max|std|p\d\d?(?:_\d+)?"
_STATISTIC = re.compile(rf"(?<![^_])(?:{_STATISTICS})(?![^_])")
_UNNAMED = re.compile(r"unnamed_\d+")

# Every header that needs no option holds one of these in lower case, which spares splitting most lines.
TELLTALE = re.compile(
    "|".join(sorted({rf"{name.rpartition('_')[2]}[^a-z0-9\n]" for name in _QUANTITIES}))
    + f"|{_STATISTICS}|throughput|fps|metric"
)


@dataclass(frozen=True)
class Value:
    """A column of measurements. One that is not `known` has only a time unit to show, and makes no file a table."""

    measure: Measure
    statistic: str | None = None
    known: bool = True

    def converted(self) -> "Value":
        """The same, in its stored unit."""
        return Value(Measure(self.measure.metric), self.statistic)

    def __str__(self) -> str:
        return f"{self.statistic} of {self.measure.metric}" if self.statistic else self.measure.metric


def value(name: str) -> Value | None:
    statistic, rest = _without_statistic(name)
    if statistic and rest in PER_SECOND:
        rest = f"latency_{rest}"
    for quantity, metric in _QUANTITIES.items():
        unit = rest[len(quantity) + 1 :] or "per_s"  # only a throughput may have none
        if f"{rest}_".startswith(f"{quantity}_") and (found := measure_in(metric, unit)):
            return Value(found, statistic)
    stem, _, unit = rest.rpartition("_")
    last_word = stem.rpartition("_")[2]
    if not stem or unit not in PER_SECOND or last_word in PER_SECOND:
        return None
    scale = (PER_SECOND[unit], 1) if last_word == "per" else (1, PER_SECOND[unit])
    return Value(Measure(f"{stem}_s", *scale), statistic, known=False)


def given_value(name: str, text: str) -> Value:
    """A column given to `--value`. Its `p99` or `mean` still counts, unless the metric is the user's own."""
    found = measure(text)
    usual = found.metric in BUILT_IN and not _STATISTIC.search(found.metric)
    return Value(found, _without_statistic(name)[0] if usual else None)


def lacks_unit(name: str) -> str | None:
    """The metric, if the name is a quantity alone."""
    return _QUANTITIES.get(_without_statistic(name)[1])


def role(name: str) -> str:
    """A run column, `round`, `ignore`, or a parameter's name."""
    return "ignore" if _UNNAMED.fullmatch(name) else _ROLES.get(name) or given_role(name)


def given_role(text: str) -> str:
    return "batch_size" if normalised(text) == "batch" else normalised(text)


def _without_statistic(name: str) -> tuple[str | None, str]:
    words = _STATISTIC.findall(name)
    if len(words) != 1:
        return None, name
    word = f"p{float(words[0][1:].replace('_', '.')):g}" if words[0][0] == "p" else words[0]
    return {"avg": "mean", "p50": "median"}.get(word, word), normalised(_STATISTIC.sub("", name))
