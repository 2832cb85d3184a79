"""Each column by itself, from its name and its cells."""

from dataclasses import replace

from benchlake.ingest import dates
from benchlake.ingest.decisions import Use
from benchlake.ingest.readers.table import roles
from benchlake.ingest.readers.table.cells import IN_SECONDS
from benchlake.ingest.readers.table.deciding.columns import Column, Rules
from benchlake.ingest.readers.table.deciding.dating import BY_ITS_CELLS, names_what_was_measured
from benchlake.ingest.readers.table.deciding.profile import Content
from benchlake.ingest.readers.table.deciding.wide import is_side
from benchlake.ingest.readers.table.names import Name
from benchlake.ingest.spelling import measure
from benchlake.metrics import ALSO_SETTINGS, BUILT_IN, BYTES, CELSIUS, HERTZ, PERCENT, SECONDS, TERMS, WATTS

GIVEN = "an option says so"
_GIVEN_USES = {"round": Use.ROUND, "ignore": Use.IGNORED, **dict.fromkeys(roles.RUN_COLUMNS, Use.LABEL)}
_GIVEN_USES |= dict.fromkeys(dates.ORDERS, Use.DATE)
_LEADING_LIMITS = (("target",), ("offered",), ("requested",), ("timeout",), ("slo",), ("limit",))
_UNFILLED = (Content.NOTHING, Content.FAILURES)


def decide(column: Column, rules: Rules, tokens: bool) -> Column:
    """`tokens` says that the table is about a language model."""
    if role := dict(rules.columns).get(column.key):
        return replace(column.becomes(_GIVEN_USES.get(role, Use.PARAMETER), GIVEN, role), given=True)
    if text := dict(rules.values).get(column.key):
        return given_value(column, text, rules)
    content = column.profile.content
    decided = _marker(column) or (
        _number(column) if content in (Content.NUMBERS, Content.ARRAYS, *_UNFILLED) else _text(column)
    )
    if (every := dict(rules.values).get("*")) and _is_left_for_star(decided):
        return given_value(column, every, rules)
    if decided.use is Use.PARAMETER and (usual := roles.parameter(column.plain, tokens)):
        return replace(decided, target=usual)
    return decided


def given_value(column: Column, text: str, rules: Rules) -> Column:
    """Its `p99` or `mean` still counts, unless the metric is the user's own. In a wide table, M1 Max is a device."""
    found = measure(text)
    usual = found.metric in BUILT_IN and not found.metric.startswith("mean_") and not rules.wide
    name = replace(column.name, scale=None, statistic=column.name.statistic if usual else None)
    return replace(column, use=Use.MEASUREMENT, reason=GIVEN, name=name, measure=found, given=True, doubtful=False)


def _is_left_for_star(column: Column) -> bool:
    if column.is_measured:
        return not column.name.scale or column.name.scale.spelt == "1/s"
    numeric = column.profile.content in (Content.NUMBERS, *_UNFILLED)
    return numeric and column.use in (Use.PARAMETER, Use.ENVIRONMENT)


def _marker(column: Column) -> Column | None:
    """A column that says when a row was measured, whether it failed, or which repeat it is."""
    name, cells, content = column.plain, column.profile, column.profile.content
    numbers, counts = content is Content.NUMBERS, content is Content.NUMBERS and cells.whole and not cells.scale
    if roles.COMMIT.fullmatch(name):
        return column.becomes(Use.PARAMETER, "a commit, spelt as in the file")
    dated = roles.DATE.fullmatch(name) or not column.name.words
    if dated and (content is Content.DATES or (cells.epoch and not _is_counted_in_small_units(column))):
        return column.becomes(Use.DATE, "a date")
    if name in ("date", "datetime") and numbers:  # as a spreadsheet counts days
        return column.becomes(Use.DATE, "a date")
    if name in ("date", "timestamp", "datetime", "time_stamp") or (
        dated and {"start", "end", "timestamp"}.intersection(column.name.words[:1]) and not _has_other_words(column)
    ):
        return column.becomes(Use.IGNORED, "a point in time, but no date")
    worded = content in (Content.TEXT, *_UNFILLED)
    if (
        (worded and (roles.STATUS.fullmatch(name) or roles.ERROR.fullmatch(name)))
        or (content is Content.BOOLEANS and (roles.FAILED.fullmatch(name) or roles.STATUS.fullmatch(name)))
        or ((content is Content.BOOLEANS or cells.binary) and roles.SUCCESS.fullmatch(name))
        or (counts and (roles.EXIT_CODE.fullmatch(name) or roles.HTTP_CODE.fullmatch(name)))
    ):
        return column.becomes(Use.STATUS, "it says which rows failed")
    numbered = counts or cells.serial or content in (Content.NOTHING, Content.DATES) or (numbers and cells.round)
    if roles.ROUND.fullmatch(name) and (numbered or (content is Content.TEXT and cells.constant and name == "run")):
        return column.becomes(Use.ROUND, "it numbers repeats")
    if roles.STEP.fullmatch(name) and (numbers or numbered):
        return column.becomes(Use.STEP, "it counts steps")
    if roles.REPEAT.fullmatch(name) and (numbered or _is_identifier(column)):
        # An index of 1, 8 and 32 may be a batch size that lost its name.
        return column.becomes(Use.REPEAT, "it numbers the rows", doubtful=counts and not column.written)
    if cells.surely_dates and not names_what_was_measured(column):
        return column.becomes(Use.DATE, BY_ITS_CELLS)
    return None


def _is_identifier(column: Column) -> bool:
    return column.profile.content is Content.TEXT and column.name.words[-1:] == ("id",) and column.plain != "id"


def _has_other_words(column: Column) -> bool:
    """`start_time` is a point in time, and `end_to_end_time` is not."""
    return any(not roles.DATE.fullmatch(word) for word in column.name.stem)


def _is_counted_in_small_units(column: Column) -> bool:
    """1.7e9 under `time_ns` is 1.7 seconds, and no date."""
    scale = column.name.scale
    return bool(scale and scale.over > 1 and not {"timestamp", "start", "end", "ts"}.intersection(column.name.words))


def _text(column: Column) -> Column:
    name, cells = column.plain, column.profile
    if cells.content is Content.DURATIONS and column.name.unit is SECONDS:
        if not column.name.terms and (roles.DATE.fullmatch(name) or name == "clock"):
            return column.becomes(Use.IGNORED, "a time of day")
        timed = column.becomes(Use.MEASUREMENT, "its cells are durations", doubtful=name == "time")
        return replace(timed, name=column.name.scaled(column.name.scale or IN_SECONDS))
    if cells.content is Content.TEXT and _is_named_in_full(column.name):
        return column.becomes(Use.MEASUREMENT, "its name has a quantity and a unit")
    if cells.content is Content.TEXT and (role := roles.fills(name)):
        return column.becomes(Use.LABEL, f"it names a {role[0]}", role[0])
    if cells.long or (roles.FREE_TEXT.fullmatch(name) and (cells.spaced or _is_answer(column))):
        return column.becomes(Use.IGNORED, "free text")
    if cells.spaced and name.startswith(("prompt", "question")):
        return column.becomes(Use.REPEAT, "each prompt is a repeat")
    if cells.constant and roles.OUTPUT_PATH.fullmatch(name):
        return column.becomes(Use.ENVIRONMENT, "where the results were written")
    if cells.rival == "model" and "model" in column.name.words:
        return column.becomes(Use.LABEL, "it names a model", "model")
    if cells.constant and roles.MACHINE.fullmatch(name):
        return column.becomes(Use.ENVIRONMENT, "the same on every row, and about the machine or its software")
    if column.name.words or cells.rival in (None, "variant"):
        target = column.target if column.name.words and not name.startswith("unnamed") else "name"
        return column.becomes(Use.PARAMETER, "text", target)
    use = Use.LABEL if cells.rival in roles.RUN_COLUMNS else Use.PARAMETER
    return column.becomes(use, f"each of its cells is a {cells.rival}", cells.rival)


def _is_answer(column: Column) -> bool:
    """What a model answered, as against `output_format` or `log_level`."""
    return roles.FREE_TEXT.fullmatch(column.name.words[-1]) is not None or column.name.words[0].startswith("predict")


def _is_named_in_full(name: Name) -> bool:
    """Such as `latency_ms`, whose cells are values even if most of them are remarks."""
    plain = name.scale and name.is_speed and (name.terms or name.scale.over > 1 or name.scale.counted)
    return bool(plain) and not _is_limit(name)


def _number(column: Column) -> Column:
    cells, plain = column.profile, column.plain
    if (role := roles.fills(plain)) and (role[1] == 0 or (role[1] == 1 and role[0] != "device")):
        return column.becomes(Use.LABEL, f"it names a {role[0]}", role[0])
    if role and role[0] == "device" and cells.rival == "device":
        return column.becomes(Use.LABEL, "its numbers are those of graphics cards", "device")
    if roles.SEARCHED.fullmatch(plain) and not column.name.is_speed and cells.content is Content.NUMBERS:
        return column.becomes(Use.PARAMETER, "its name is a setting's")
    if roles.MACHINE.fullmatch(plain) and cells.constant and plain not in ("cpu", "cuda", "python"):
        return column.becomes(Use.ENVIRONMENT, "the same on every row, and about the machine or its software")
    versioned = roles.VERSION.fullmatch(plain) and not roles.SETTING.fullmatch(plain)
    if versioned and not column.name.is_quantity and not cells.precise and not cells.scale:
        return column.becomes(Use.PARAMETER, "a version, spelt as in the file", doubtful=bool(roles.rival(plain)))
    name = column.name.scaled(cells.scale if not column.name.scale or column.name.scale.spelt == "1/s" else None)
    named = replace(column, name=name)
    stem = "_".join(name.stem)
    if cells.content is Content.ARRAYS:
        if (
            (name.terms and not roles.SETTING.fullmatch(name.words[-1]))
            or not cells.whole
            or (name.scale and name.is_speed)
        ):
            return named.becomes(Use.MEASUREMENT, "each cell is an array of samples")
        return column.becomes(Use.PARAMETER, "a shape or a list of settings")
    if not cells.precise and not cells.spread and _is_limit(column.name):
        return column.becomes(Use.PARAMETER, "its name is a setting's")
    if name.is_quantity:
        if _may_be_set(named):
            return column.becomes(Use.PARAMETER, "round numbers, under a name that a setting may have", doubtful=True)
        where = "its cells have a unit" if name.scale != column.name.scale else "its name has a unit"
        clock = name.unit is SECONDS and not name.statistic and roles.CLOCK.fullmatch(stem) is not None
        return named.becomes(Use.MEASUREMENT, where if name.scale else "its name is a quantity's", doubtful=clock)
    if cells.spread or name.second:
        return named.becomes(Use.MEASUREMENT, "its cells have a mean and a spread")
    if name.statistic and (not stem or name.statistic not in ("min", "max") or not cells.whole):
        return named.becomes(Use.MEASUREMENT, "its name is a statistic's")
    if cells.content is Content.FAILURES:
        said = (roles.REMARK, roles.FREE_TEXT, roles.SETTING)  # such as a `log_level` of `error`
        if cells.constant and not cells.gaps and not is_side(column.written) and any(p.fullmatch(plain) for p in said):
            return column.becomes(Use.PARAMETER, "text")
        return named.becomes(Use.MEASUREMENT, "its cells say that a measurement failed")
    if cells.content is Content.NOTHING:
        return column.becomes(Use.PARAMETER, "it is empty")
    return column.becomes(Use.PARAMETER, "numbers that someone chose", doubtful=True)


def _is_limit(name: Name) -> bool:
    """`steps_per_s` and `time_100_steps_ms` are measured, and `time_steps` and `power_mode` are set."""
    last = name.stem[-1:]
    if last in (("steps",), ("bits",), ("weight",), ("format",), ("mode",)) or len(name.stem) > 3:
        return not name.scale and roles.LIMIT.fullmatch(last[0]) is not None
    return roles.LIMIT.fullmatch("_".join(name.stem[-1:])) is not None or name.stem[:1] in _LEADING_LIMITS


def _may_be_set(column: Column) -> bool:
    """A quantity that people also choose: a size in MB, a clock in MHz, a sampling temperature, a precision of 16."""
    name, cells = column.name, column.profile
    if cells.precise or cells.spread or (name.statistic and name.statistic not in ("min", "max")):
        return False
    stem, chosen = "_".join(name.stem), cells.round or cells.content is Content.NOTHING
    if name.unit is HERTZ or (name.unit is BYTES and not name.terms and "peak" not in stem and "used" not in stem):
        return cells.whole or chosen
    if not chosen:
        return False
    if name.statistic:
        return not name.is_speed and name.unit is not PERCENT
    if not name.terms:
        return roles.SETTING.fullmatch(stem) is not None or name.unit in (WATTS, CELSIUS)
    if any(TERMS[word].weight == 3 and word not in ALSO_SETTINGS for word in name.terms):
        return False
    if stem in ALSO_SETTINGS:
        return not column.name.scale or stem in ("qps", "rps") or cells.scale is not None
    return not name.scale and (
        roles.SETTING.fullmatch(name.stem[-1]) is not None or name.stem[0] in ("n", "num", "use")
    )
