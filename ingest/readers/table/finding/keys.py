"""What a JSON key is about. These are first guesses, which only shape the rows: each column is decided later."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from benchlake.ingest.readers.table import cells as spelt
from benchlake.ingest.readers.table import names, roles
from benchlake.ingest.readers.table.deciding import wide

# Keys that only hold others together.
WRAPPERS = roles.words(
    "config configuration cfg args arguments params parameters opt opts options settings hparams hyperparameters meta",
    "metadata results result metrics summary stats statistics data benchmark benchmarks measurements report perf info",
    "performance runs records rows entries history log values details all tests experiments",
)
_OF_THE_MACHINE = roles.words("system sys env environment machine hardware platform host")
_MEASURED_DECIMALS = 6


@lru_cache(maxsize=4096)
def says_what(key: str) -> bool:
    """Whether it is about what was measured, as `latency`, `p99` and `prefill` are, and not about what ran."""
    name = names.parse(key)
    phase = bool(name.words) and all(word in roles.PHASES or word in WRAPPERS for word in name.words)
    return (name.is_quantity or phase or bool(name.statistic and not name.stem)) and not wide.is_side(key)


@lru_cache(maxsize=4096)
def may_be_a_label(key: str) -> bool:
    said = [word for word in names.parse(key).words if word not in WRAPPERS]
    return bool(said) and not says_what(key) and _OF_THE_MACHINE.isdisjoint(said)


def is_result(name: str, cell: str) -> bool:
    if not cell.lstrip("[-")[:1].isdigit() or ":" in cell or cell.count("-") > 1:
        return False
    parsed = names.parse(name)
    plain = "_".join(parsed.words)
    if roles.MACHINE.fullmatch(plain) or roles.LIMIT.fullmatch("_".join(parsed.stem[-1:])):
        return False
    if parsed.words[-1:] in (("temperature",), ("precision",)) and len(cell) < 5:
        return False
    if parsed.is_quantity or roles.TALLY.fullmatch(plain) or (parsed.statistic and (not parsed.stem or "." in cell)):
        return True
    return len(cell.partition(".")[2]) >= _MEASURED_DECIMALS and not roles.DATE.fullmatch(plain)


def are_rivals(item: Mapping[str, object]) -> bool:
    """`{"fp32": 0.80, "int8": 0.79}`, of which only the file's name may say what was measured."""
    if len(item) < 2 or not all(value is None or isinstance(value, float) for value in item.values()):
        return False
    return all(roles.rival(key) in ("precision", "device", "tool") for key in item)


def has_failed(key: str, value: object) -> bool:
    """Whether it stands where a rival's results would, and tells why there are none: `OOM`, or `{"error": ...}`."""
    if isinstance(value, dict):
        return any(_tells_a_failure(_plain(name), part) for name, part in value.items()) and may_be_a_label(key)
    if not (isinstance(value, str) and _says_failed(value) and may_be_a_label(key)):
        return False
    plain = _plain(key)
    about_all = (roles.STATUS, roles.ERROR, roles.REMARK, roles.FREE_TEXT, roles.LIMIT, roles.SETTING, roles.RUN_NAME)
    return wide.is_side(key) or not (roles.fills(plain) or any(pattern.fullmatch(plain) for pattern in about_all))


def _tells_a_failure(name: str, value: object) -> bool:
    if isinstance(value, bool):
        return (roles.FAILED if value else roles.SUCCESS).fullmatch(name) is not None
    if roles.ERROR.fullmatch(name):
        return bool(value) and (isinstance(value, dict) or (isinstance(value, str) and not spelt.is_gap(value)))
    chosen = roles.SETTING.fullmatch(name) or roles.LIMIT.fullmatch(name)  # such as a `log_level` of `error`
    return isinstance(value, str) and not chosen and _says_failed(value)


def _says_failed(text: str) -> bool:
    return bool(spelt.FAILURE.search(text[:200]) or spelt.NOT_RUN.match(text[:200]))


def _plain(key: str) -> str:
    return "_".join(names.parse(key).words)


def heads_rows(key: str, first: object) -> bool:
    """Whether an array says what the arrays beside it were measured at, as `batch_sizes` does."""
    plain = _plain(key).removesuffix("s")
    if roles.STEP.fullmatch(plain) or roles.ROUND.fullmatch(plain) or plain == "batch":
        return True
    return bool(isinstance(first, str) or roles.SETTING.fullmatch(plain)) and not says_what(plain)


def role_of(keys: Sequence[str], parent: str) -> str:
    """What these labels are: what the key above calls them, else what they look like."""
    if parent and not says_what(parent):
        return parent.removeprefix("by_").removeprefix("per_").removesuffix("s")
    kinds = set(map(roles.rival, keys[:20])) - {None}
    if kinds == {"precision"} and not any(map(roles.is_precision, keys[:20])):
        return "name"
    return (kinds.pop() if len(kinds) == 1 else "size" if keys[0].isdecimal() else None) or "name"


def is_setting(name: str) -> bool:
    own, plain = _plain(name.rpartition(".")[2]), _plain(name)
    return any(pattern.fullmatch(own) for pattern in (roles.SETTING, roles.LIMIT)) or bool(
        roles.MACHINE.fullmatch(plain)
    )


def only_holds_others(key: str, value: object) -> bool:
    """Whether the one key above some results is a name for them all, such as `models`, and no label."""
    if wide.is_side(key):
        return False
    plural = key.endswith("s") or key.startswith(("by_", "per_"))
    return not isinstance(value, dict) or (plural and all(isinstance(part, dict | list) for part in value.values()))
