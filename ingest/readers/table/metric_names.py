"""The metric that a column's name stands for: a built-in one by any of its spellings, else its own words."""

from benchlake import metrics
from benchlake.ingest.readers.table.names import Name
from benchlake.ingest.spelling import Measure
from benchlake.metrics import BY_SPELLING, COUNTED, PER_SECOND, RATE_WORDS, SECONDS, TERMS

_FILLERS = ("in", "raw", "metrics", "measured", "values", "list")


def measure_of(name: Name, own: bool = False, tokens: bool = False) -> Measure:
    """The metric. With `own`, no word gives way to a usual name. `tokens` says that the table is about those."""
    scale, stem = name.scale, [word for word in name.stem if word not in _FILLERS]
    if scale and scale.unit is PER_SECOND:
        return Measure(_rate(name, stem, own, tokens), scale.times, scale.over)
    if "latency" in stem and not own:
        stem = [word for word in stem if word != "time"]
    if scale is None:
        return Measure(_without_unit("_".join(stem) or "value", own))
    if scale.unit is SECONDS and "speed" in stem:
        stem = list(dict.fromkeys("time" if word == "speed" else word for word in stem))
    if not stem or stem[0] == "per":
        stem.insert(0, scale.counted or scale.unit.noun)
    known = None if own else BY_SPELLING.get("_".join(stem))
    stored = known.name if known and known.unit is scale.unit else "_".join(stem) + scale.unit.suffix
    return Measure(stored, scale.times, scale.over)


def _rate(name: Name, stem: list[str], own: bool, tokens: bool) -> str:
    assert name.scale
    counted = name.scale.counted
    if own:
        spelt = [word for word in name.words if COUNTED.get(word) == counted][:1]
        return "_".join(dict.fromkeys([*stem, *spelt] or ["throughput"])) + "_per_s"
    qualifiers = [word for word in stem if word not in RATE_WORDS and not _is_counted(word)]
    named = [COUNTED[word] for word in stem if _is_counted(word)]
    if not qualifiers and not named and {"throughput", "fps"}.intersection(stem):
        return "throughput_per_s"
    implied = "requests" if {"qps", "rps"}.intersection(stem) else "tokens" if "tps" in stem and tokens else ""
    counted = counted or next(iter(named), implied)
    phase = "_".join(qualifiers)
    of_tokens = "tokens" if not counted and "fps" not in stem and (tokens or "tps" in stem) else counted
    if known := BY_SPELLING.get(f"{phase}_{of_tokens}".strip("_")):
        return known.name
    if not counted and not qualifiers:
        return "throughput_per_s"
    rest = [thing for thing in dict.fromkeys(named) if thing != counted]
    said = any(word in RATE_WORDS for word in stem)
    return "_".join([*qualifiers, *rest, *([counted or "throughput"] if counted or said else [])]) + "_per_s"


def _is_counted(word: str) -> bool:
    return word in COUNTED and word not in ("batch", "step", "iter", "frame", "op")


def _without_unit(name: str, own: bool) -> str:
    """A name that happens to end like a unit, such as `delta_w`, must not pass for one."""
    known = None if own else BY_SPELLING.get(name)
    if known and known.stem in TERMS and known.stem != "latency":
        name = known.stem
    return f"{name}_value" if metrics.metric(name).unit else name
