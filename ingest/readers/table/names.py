"""What a column's name says of a measurement: `p99 Latency (ms)`, `decode_tok_s`, `train/loss`."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from benchlake import metrics
from benchlake.ingest.readers.table import notations
from benchlake.metrics import BYTES, COUNTED, JOULES, PER_JOULE, PER_SECOND, RATE_WORDS, SECONDS, TERMS, Unit

MAX_NAME_CHARS = 200
SPREAD = "spread"  # a statistic that is not stored, such as a variance or an interval's end

_RESPELT = {"µ": "u", "μ": "u", "%": " pct ", "°C": " celsius ", "℃": " celsius ", "±": " std ", "#": " num "}
_RESPELT |= {",none": "", "+/-": " std "}  # lm-eval names its filter after a comma
_RESPELT |= {"speed-up": "speedup", "speed up": "speedup", "speed_up": "speedup"}
_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[a-z]\d\d)(?=[A-Z][a-z])|(?<=[A-Z]{3})(?=[A-Z][a-z]{2})")
_PERCENTILE = re.compile(
    r"(?<![^\W_])(?:p(\d\d?(?:[._]\d\d?(?!\d))?|999)|(\d\d(?:\.\d+)?)(?:th)?[ _]*(?:percentile|pctl|%ile)"
    r"|(\d\d)th|percentile[ _]*(\d\d))(?![^\W_])"
)
_INTERVAL = re.compile(r"(?:\d\d ?%? ?)?(?<![^\W\d_])(?:ci|conf(?:idence)?[ _]interval)(?:\d\d)?(?![^\W\d_])")
_DEVIATION = re.compile(r"\b(?:standard|std|st)[ _.]+dev(?:iation)?|(?<=_)std_dev")
_TOP = re.compile(r"(?<![^\W_])top[-_ ]([15])(?![^\W_]|\.\d| ?%ile)")
_BRACKETED = re.compile(r"[(\[]([^()\[\]]*)")
_WORD = re.compile(r"p\d+\.\d+|[^\W_]+|[/(\[)\]]")
_STATISTICS = {
    **dict.fromkeys(("mean", "avg", "average", "averaged"), "mean"),
    **dict.fromkeys(("median", "med", "p50"), "median"),
    **dict.fromkeys(("std", "stdev", "stddev", "sd"), "std"),
    **dict.fromkeys(("var", "variance", "sem", "stderr", "cv", "iqr", "mad", "ci"), SPREAD),
    "min": "min",
    "minimum": "min",
    "max": "max",
    "maximum": "max",
}
_ENDS = ("low", "lower", "lo", "high", "upper", "hi")
_PART_OF_A_NAME = ("squared", "square", "absolute", "precision")  # after `mean` or `average`
_UNITS = {spelt: unit for unit in metrics.UNITS[2:] for spelt in unit.spellings}
_ONLY_WITH_ITS_TERM = ("b", "c", "h", "j", "w", "min")  # img_w is a width
_SECONDS = [spelt for spelt, factors in SECONDS.spellings.items() if factors == (1, 1)]
_NO_RATE_BEFORE_S = ("sample", "query", "request", "flops", "bytes", "batch", "step", "iter", "frame", "op")
_TOKEN_PHASES = ("prefill", "prompt", "pp", "tg", "ttft", "tpot", "tokens", "token", "tok", "toks")
_GLUED = re.compile(r"(.{3,}?)(?<!run)(?<!date)(?<!life)(?<!wall)(?<!over)(?<!some)(time|latency|throughput)")


@dataclass(frozen=True)
class Scale:
    """A unit as a table spells it. A rate's `counted` is what it counts, such as `tokens`."""

    unit: Unit
    spelt: str
    times: float = 1
    over: float = 1
    counted: str = ""

    @property
    def shown(self) -> str | None:
        """As people write it. None for a rate that names no unit."""
        if self.unit is BYTES and len(self.spelt) < 4:
            return self.spelt.upper().replace("I", "i")
        if self.unit not in (SECONDS, PER_SECOND, PER_JOULE) and (self.times, self.over) == (1, 1):
            return self.unit.symbol
        return None if self.spelt == "1/s" else self.spelt

    def __hash__(self) -> int:
        return hash((self.unit.suffix, self.spelt))


@dataclass(frozen=True)
class Name:
    """`words` are all of a name's, in lower case. `stem` is without the unit and the statistic.

    `second` is the statistic of each cell's second figure, if the name gives one.
    """

    words: tuple[str, ...]
    stem: tuple[str, ...]
    scale: Scale | None = None
    statistic: str | None = None
    second: str | None = None

    @property
    def terms(self) -> list[str]:
        return [word for word in self.stem if word in TERMS]

    @property
    def unit(self) -> Unit | None:
        """The stored unit that it names or, failing that, the one of its quantity."""
        return self.scale.unit if self.scale else next((TERMS[word].unit for word in reversed(self.terms)), None)

    @property
    def is_speed(self) -> bool:
        return self.unit in (SECONDS, PER_SECOND)

    @property
    def is_quantity(self) -> bool:
        return bool(self.scale or self.terms)

    @property
    def is_about_tokens(self) -> bool:
        return any(word in _TOKEN_PHASES for word in self.words)

    def scaled(self, scale: Scale | None) -> "Name":
        return replace(self, scale=scale) if scale else self

    def after(self, other: "Name") -> "Name":
        """This name under another, such as `p99` under `Latency (ms)`. Its own unit and statistic stand."""
        stem = tuple(dict.fromkeys(other.stem + self.stem))
        scale, statistic = self.scale or other.scale, self.statistic or other.statistic
        return Name(other.words + self.words, stem, scale, statistic, self.second or other.second)


@lru_cache(maxsize=8192)
def parse(written: str) -> Name:
    written = written[:MAX_NAME_CHARS]
    return _in_its_notation(written, _of_pair if notations.names_a_pair(written) else _plain)


def of_two_figures(written: str, bracketed: bool) -> Name:
    """A name over cells such as `12.4 ± 0.3` or, if `bracketed`, `12.4 (0.3)`."""
    written = written[:MAX_NAME_CHARS]
    name, pair = parse(written), _in_its_notation(written, _of_pair)
    inside = _statistics(parse(" ".join(_BRACKETED.findall(written))).words).values()
    if pair.second and (not bracketed or inside or not name.statistic or pair.second == SPREAD):
        return pair
    if bracketed and name.statistic in inside and name.statistic not in ("mean", "median"):  # Latency (p99)
        return replace(name, statistic=None, second=name.statistic)
    return name


def _in_its_notation(written: str, named: Callable[[str], Name]) -> Name:
    if clock := notations.without_clock(written):
        return named(clock[0]).scaled(Scale(SECONDS, clock[1]))
    if (factor := notations.without_factor(written)) and (name := named(factor[0])).scale:
        power, scale = factor[1], name.scale
        times, over = scale.times * 10 ** max(power, 0), scale.over * 10 ** max(-power, 0)
        return name.scaled(replace(scale, spelt=f"1e{power} {scale.spelt}", times=times, over=over))
    name = named(written)
    if name.scale and (factor or notations.has_loose_factor(written) or notations.share(written) is not None):
        return replace(name, stem=tuple(_statistic(list(name.words))[1]), scale=None)
    return name


def _of_pair(written: str) -> Name:
    """`Latency (mean ± std)`, whose statistics are those of a cell's figures, in their order."""
    name = _plain(notations.with_plain_spreads(written))
    minutes = name.scale and name.scale.spelt == "min"
    found = _statistics([word for word in name.words if not (minutes and word == "min")])
    kinds = list(dict.fromkeys(found.values()))
    centres = [kind for kind in kinds if kind not in ("std", SPREAD)]
    second = SPREAD if SPREAD in kinds else "std" if "std" in kinds else next(iter(centres[1:]), None)
    first = next(iter(centres), "mean" if second == "std" else None)
    return Name(name.words, tuple(word for word in name.stem if word not in found), name.scale, first, second)


def _plain(written: str) -> Name:
    tokens = _tokens(written)
    words = tuple(token for token in tokens if token[0].isalnum())
    scale, rest = _rate_unit(tokens) or _plain_unit(tokens) or (_implied_rate(words), tokens)
    statistic, stem = _statistic([token for token in rest if token[0].isalnum()])
    return Name(words, tuple(stem), scale, statistic)


def unit_alone(text: str) -> Scale | None:
    """The unit, if the text is nothing else: `ms`, `tokens / second`, `FPS`."""
    name = parse(f"({text})")
    rest = [word for word in name.stem if word not in RATE_WORDS]
    return name.scale if not name.statistic and (not rest or (rest[0] == "per" and len(rest) == 2)) else None


def is_statistic(text: str) -> bool:
    """Whether it is that and nothing else, such as `p99` or `Std Dev`."""
    name = parse(text)
    return bool(name.statistic) and not name.stem


def _tokens(text: str) -> list[str]:
    # Only its letter case tells MJ from mJ, and a header in capitals has none.
    text = re.sub(r"(?<![^\W_])MJ\b", "megajoules", text) if text != text.upper() else text
    text = _INTERVAL.sub(" ci ", _HUMP.sub(" ", text.replace("°c", "°C")).replace("°C", "℃").lower())
    text = _DEVIATION.sub("std", _PERCENTILE.sub(_percentile, _TOP.sub(r"top\1", text)))
    for written, plain in _RESPELT.items():
        text = text.replace(written, plain)
    tokens: list[str] = []
    for token in _WORD.findall(text):
        glued = _GLUED.fullmatch(token := metrics.SAME_WORDS.get(token, token))
        tokens += glued.groups() if glued else [{"[": "(", "]": ")"}.get(token, token)]
    return tokens


def _percentile(match: re.Match[str]) -> str:
    digits = next(filter(None, match.groups())).replace("_", ".")
    return f" p{99.9 if digits == '999' else float(digits):g} "


def _rate_unit(tokens: list[str]) -> tuple[Scale | None, list[str]] | None:
    """`tokens/s`, `img_per_ms`, `tok_s`, `tokens_per_j`."""
    timed = any(TERMS[token].unit is SECONDS for token in tokens if token in TERMS)
    fast = any(token in RATE_WORDS for token in tokens)
    for place, token in reversed(list(enumerate(tokens))):
        before, unit = tokens[place - 1] if place else "", _UNITS.get(token)
        start = place - 1 if before in ("per", "/") else place
        last = tokens[start - 1] if start else ""
        counted = COUNTED.get(last) or ("tokens" if last == "t" and before == "/" else "")
        if start < place and unit is SECONDS:
            if before == "/" and not counted and not fast and (timed or token not in _SECONDS):
                return None  # Time / s
        elif start < place and (unit is JOULES or (unit is metrics.WATTS and token in ("w", "watt"))):
            if last in TERMS and TERMS[last].unit is unit:
                return None  # Power / W
            if unit is metrics.WATTS:
                return None, [*tokens[:start], "per", "watt", *tokens[place + 1 :]]
        elif token not in _SECONDS or timed or not (_counts(tokens, place) or (fast and counted)):
            continue
        assert unit
        times, over = unit.spellings[token]
        scale = Scale(PER_SECOND if unit is SECONDS else PER_JOULE, f"{counted or 1}/{token}", over, times, counted)
        return scale, tokens[: start - bool(counted)] + tokens[place + 1 :]
    return None


def _counts(tokens: list[str], place: int) -> bool:
    """Whether what stands before a bare `s` is counted, as in `tok_s`, and not timed, as in `first_token_s`."""
    last, before = ["", "", *tokens[:place]][:-3:-1]
    return last in COUNTED and last not in _NO_RATE_BEFORE_S and before not in ("first", "next", "per", "last", "load")


def _plain_unit(tokens: list[str]) -> tuple[Scale | None, list[str]] | None:
    kinds = [TERMS[token].unit for token in tokens if token in TERMS]
    for place, token in reversed(list(enumerate(tokens))):
        before, after = tokens[:place], tokens[place + 1 :]
        if not (unit := _UNITS.get(token)) or before[-1:] == ["per"]:  # bits_per_byte is no size
            continue
        bracketed, per = before[-1:] == ["("], after[:1] in (["/"], ["per"])
        last = all(word in _STATISTICS or not word[0].isalpha() or _is_percentile(word) for word in after)
        if token == "min":  # minutes only in `Time (min)`, and even there not of a latency
            sure = bracketed and unit in kinds and "latency" not in tokens
        elif token in _ONLY_WITH_ITS_TERM:
            sure = (unit in kinds and (last or bracketed or per)) or (token in "jw" and (bracketed or per))
        elif token == "s":
            sure = (bracketed and (unit in kinds or not _is_plural(before))) or per or (last and bool(before))
        else:
            sure = bracketed or per or last or unit in kinds or (unit is metrics.PERCENT) or token == "ms" != tokens[0]
        if sure and not (unit is BYTES and SECONDS in kinds):
            return Scale(unit, token, *unit.spellings[token]), before + (["per", *after[1:]] if per else after)
    return None


def _is_plural(before: list[str]) -> bool:
    """`GPU(s)` and `Thread(s)`."""
    return before[-2:-1] in (["gpu"], ["cpu"], ["thread"], ["core"], ["node"], ["model"], ["device"], ["socket"])


def _implied_rate(words: tuple[str, ...]) -> Scale | None:
    """A throughput is per second, whatever it counts."""
    rates = [word for word in words if word in TERMS and TERMS[word].unit is PER_SECOND]
    return Scale(PER_SECOND, "1/s") if rates and not {"per", "speedup", "ratio"}.intersection(words) else None


def _is_percentile(word: str) -> bool:
    return re.fullmatch(r"p\d\d?(?:\.\d+)?", word) is not None


def _statistics(words: Sequence[str]) -> dict[str, str]:
    return {
        word: _STATISTICS.get(word, word)
        for word, following in zip(words, [*words[1:], ""], strict=False)
        if (word in _STATISTICS and following not in _PART_OF_A_NAME) or _is_percentile(word)
    }


def _statistic(words: list[str]) -> tuple[str | None, list[str]]:
    """With two, as in `mean_p99`, both stay in the name."""
    found = _statistics(words)
    kinds = set(found.values())
    if SPREAD in kinds:
        return SPREAD, [word for word in words if word not in found and word not in _ENDS]
    return (kinds.pop(), [word for word in words if word not in found]) if len(kinds) == 1 else (None, words)
