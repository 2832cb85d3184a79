"""Wide tables, whose headers are what was compared: `cpu_ms,gpu_ms`, `fp32,fp16`, `bs=1,bs=8`, `run1,run2`."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import takewhile

from benchlake.ingest.decisions import Side, Use
from benchlake.ingest.readers.table import names, roles
from benchlake.ingest.readers.table.deciding.columns import LABELLING, Caption, Column, Rules
from benchlake.ingest.readers.table.deciding.profile import Content
from benchlake.ingest.readers.table.names import Name
from benchlake.metrics import COUNTED, MISHAP_WORDS, PERCENT, SECONDS, TERMS, Quantity, metric

_PART = re.compile(r"[^\W_]+(?:\.\d+[^\W_]*)*|[%°]")
_SETTING_FIRST = re.compile(r"([^\W\d]+(?: [^\W\d]+)?)[ =_:#-]*(\d+(?:\.\d+)?[kKmM]?)")
_SETTING_LAST = re.compile(r"(\d+)[ _-]*([^\W\d]{3,})")
_SIZE = re.compile(r"\d+(?:\.\d+)?[kKmM]?(?: ?[x×] ?\d+)*|\d+(?:\.\d+)?%")
_COULD_BE_NUMBERS = (Content.NUMBERS, Content.ARRAYS, Content.NOTHING, Content.FAILURES)


def setting_in(text: str) -> Side | None:
    """`bs=8`, `run 3`, `4 threads` or `512`."""
    if _SIZE.fullmatch(text):
        return Side("size", text)
    first, last = _SETTING_FIRST.fullmatch(text), _SETTING_LAST.fullmatch(text)
    name, value = first.groups() if first else last.groups()[::-1] if last else ("", "")
    plain = "_".join(names.parse(name).words)
    plain += "s" if last and not first and not plain.endswith("s") and roles.SETTING.fullmatch(f"{plain}s") else ""
    if roles.ROUND.fullmatch(plain) or plain in ("iter", "iteration"):
        return Side("round", value)
    if plain and ("=" in text or roles.SETTING.fullmatch(plain) or roles.parameter(plain, False)):
        return Side(roles.parameter(plain, False) or plain, value)
    return None


def is_side(text: str) -> bool:
    return bool(roles.rival(text) or setting_in(text))


def with_bare_values(columns: Sequence[Column], caption: Caption | None) -> list[Column]:
    """Numbers under headers that name no quantity, but rivals, or that a heading explains."""
    if any(c.is_measured and (c.given or (c.name.is_speed and (c.name.terms or not c.profile.scale))) for c in columns):
        return list(columns)
    free = [
        column
        for column in columns
        if column.use in (Use.PARAMETER, Use.ENVIRONMENT)
        and column.profile.content in _COULD_BE_NUMBERS
        and not (column.given or column.name.is_quantity or roles.COMMIT.fullmatch(column.plain))
    ]
    sides = [column for column in free if is_side(column.written) and not _only_describes(column)]
    already = [c for c in columns if c.is_measured and not c.name.terms and is_side(c.written)]
    explained = caption is not None and not caption.from_file_name
    chosen = sides if len(sides) + len(already) > 1 or explained else []
    if chosen or explained:
        start = min((c.place for c in chosen), default=1)
        chosen = chosen + [c for c in free if c.place >= start and not _is_setting(c)]
    places = {column.place for column in chosen}
    reason = "its header is one of those compared" if sides else "the text above the table says what it holds"
    return [_measured(column, reason) if column.place in places else column for column in columns]


def _measured(column: Column, reason: str) -> Column:
    return replace(column.becomes(Use.MEASUREMENT, reason), name=column.name.scaled(column.profile.scale))


def _only_describes(column: Column) -> bool:
    """`cuda_version` and `original_params` have a rival's word, but are facts about it."""
    fact = roles.MACHINE.fullmatch(column.plain) or (_is_setting(column) and not re.search(r"\d", column.written))
    return bool(fact) and "_" in column.plain


def _is_setting(column: Column) -> bool:
    return bool(roles.SETTING.fullmatch(column.plain) or roles.SIZE.fullmatch(column.plain) or len(column.plain) == 1)


def spread(columns: Sequence[Column], rules: Rules, captioned: Collection[int]) -> list[Column]:
    """Give each column of a wide table its side. `captioned` has the places whose quantity came from the caption."""
    measured = [column for column in columns if column.is_measured]
    sided = _as_found([c for c in measured if not c.given and not roles.is_ratio(c.written)], columns, captioned)
    if rules.wide:
        sided = _as_given(measured, sided, rules.wide)
    elif sided:
        derived = [column for column in measured if roles.is_ratio(column.written) and not column.given]
        sided |= {c.place: c.becomes(Use.IGNORED, "a ratio of other columns, which `compare` gives") for c in derived}
    return [sided.get(column.place, column) for column in columns]


def _as_given(measured: Sequence[Column], found: dict[int, Column], role: str) -> dict[int, Column]:
    """Beside the columns that an option names, one such as compile_time_s is still what it says."""
    given = [column for column in measured if column.given]
    if found and not given:
        return {place: replace(c, side=c.side and Side(role, c.side.label)) for place, c in found.items()}
    unnamed = {c.place: replace(c.name, stem=(), statistic=None) for c in measured if not c.name.terms}
    return {
        c.place: replace(c, side=Side(role, c.written), name=unnamed.get(c.place, c.name)) for c in given or measured
    }


def _as_found(measured: Sequence[Column], columns: Sequence[Column], captioned: Collection[int]) -> dict[int, Column]:
    families: dict[tuple[object, ...], list[tuple[Column, Name, str]]] = defaultdict(list)
    paired_up = _of_one_subject(measured)
    for column in (column for column in measured if column.place not in paired_up):
        name, label = _parted(column)
        quantity = tuple(word for word in name.stem if not (word in TERMS and TERMS[word].unit is SECONDS))
        families[quantity, name.unit and name.unit.suffix, name.scale.counted if name.scale else ""].append(
            (column, name, label)
        )
    taken = {column.target for column in columns if column.use in LABELLING}
    sides: dict[str, Side] = {}
    # A speedup, or the same labels before two quantities, shows rivals even if their names are new.
    sets = Counter(frozenset(label for _, _, label in family) for family in families.values())
    compared = any("speedup" in column.name.words for column in columns)
    for family in families.values():
        labels = frozenset(label for _, _, label in family)
        paired = len(labels) > 1 and family[0][1].is_speed and (sets[labels] > 1 or (compared and len(labels) == 2))
        explained = paired or all(column.place in captioned for column, _, _ in family)
        for label, side in _sides([label for _, _, label in family], family[0][1], taken, explained).items():
            sides.setdefault(label, side)
    found = {
        column.place: replace(column, name=name, side=sides[label])
        for family in families.values()
        if family[0][1].is_quantity or all(not label or label in sides for _, _, label in family)
        for column, name, label in family
        if label in sides
    }
    # `load_before,load_after` beside a latency are no rivals, unless the latencies have those sides too.
    if paired_up and not sides and not any(column.name.is_speed for column in measured):
        sides = _sides([label for _, label in paired_up.values()], Name((), ()), taken, explained=False)
    by_word = {label.lower(): side for label, side in sides.items()}
    return found | {
        p: replace(c, side=by_word[w], name=_without(c.name, w)) for p, (c, w) in paired_up.items() if w in by_word
    }


def _of_one_subject(measured: Sequence[Column]) -> dict[int, tuple[Column, str]]:
    """Columns such as `base_hit_rate,cache_hit_rate`, whose subject is no known quantity, each with its own word."""
    alike: dict[tuple[str, ...], list[tuple[Column, str]]] = defaultdict(list)
    for column in measured:
        stem = column.name.stem
        # `cpu_load_pct,gpu_load_pct` are of one run, which has only one precision.
        share = column.name.unit is PERCENT and not column.name.terms and any(map(roles.is_precision, stem))
        for word in (stem[0], stem[-1]) if len(stem) > 1 and (share or not column.name.is_quantity) else ():
            subject = _without(column.name, word).stem
            if not is_side("_".join(subject)) and not setting_in(column.written):
                alike[subject].append((column, word))
    pairs = (found for found in alike.values() if len(found) > 1 and any(roles.rival(word) for _, word in found))
    return {column.place: (column, word) for found in pairs for column, word in found}


def _without(name: Name, word: str) -> Name:
    return replace(name, stem=tuple(other for other in name.stem if other != word))


def _parted(column: Column) -> tuple[Name, str]:
    """A name's quantity, and the rest of it as it was written: `GPU` in `GPU Decode TPS`."""
    name = column.name
    own = {w for w in name.stem if w not in TERMS and w not in roles.PHASES and w not in COUNTED}
    own -= MISHAP_WORDS | _own_count(name)
    if not (names.parse(column.written).is_quantity or name.statistic or name.second):
        written = set(names.parse(column.written).stem)
        return replace(name, stem=tuple(w for w in name.stem if w not in written or w in TERMS)), column.written
    if setting_in(re.sub(r" ?[(\[].*|_[a-z]+$", "", column.written)):
        own |= {"run", "batch"}.intersection(name.stem)
    own -= _cutoff(column)

    def kept(part: re.Match[str]) -> str:
        words = names.parse(part[0]).words
        return part[0] if own.issuperset(words) and words else " ".join(word for word in words if word in own)

    label = re.sub(r"[(\[][\s/,_]*[)\]]", "", _PART.sub(kept, column.written))
    label = " ".join(label.split()).strip(" _-./:,@")
    label = label[1:-1].strip(" ,") if label[:1] + label[-1:] in ("()", "[]") else label
    return replace(name, stem=tuple(word for word in name.stem if word not in own)), label


def _cutoff(column: Column) -> set[str]:
    """The numbers of `mAP@0.5:0.95` and `recall_at_10`, which say what was measured, and not what ran."""
    stem = column.name.stem
    start = next((at for at, word in enumerate(stem, 1) if metric(word).quantity is Quantity.QUALITY), len(stem))
    words = list(takewhile(lambda word: word.isdecimal() or word in ("at", "iou", "top"), stem[start:]))
    return set(words) if "@" in column.written or start + len(words) == len(stem) else set()


def _own_count(name: Name) -> set[str]:
    """`lookups` in `lookups_per_s`: what a rate counts is part of its quantity."""
    if not name.scale or name.scale.counted or "/" not in name.scale.spelt or name.terms:
        return set()
    return {word for word in name.stem[-1:] if word.endswith("s") and not is_side(word)}


def _sides(labels: Sequence[str], name: Name, taken: set[str], explained: bool) -> dict[str, Side]:
    """The sides that a family of columns compares, or none if they are parts of one run, as cpu_w and gpu_w are."""
    distinct = list(dict.fromkeys(labels))
    if all(not label or ((side := setting_in(label)) and side.role == "round") for label in distinct):
        distinct = list(filter(None, distinct))  # their mean may stand beside them
    known = sum(map(is_side, distinct))
    if "" in distinct or (len(distinct) < 2 and not (explained and known)):
        return {}
    if not explained and 2 * known < len(distinct) and not (known and name.is_speed and len(distinct) < 6):
        return {}
    settings = [setting_in(label) for label in distinct]
    if all(settings) and len({side.role for side in settings if side}) == 1:
        found = {label: side for label, side in zip(distinct, settings, strict=True) if side}
        return {label: side if side.role not in taken else Side("variant", label) for label, side in found.items()}
    kinds = set(map(roles.rival, distinct)) - {None}
    role = kinds.pop() if len(kinds) == 1 else "variant"
    if role == "device" and name.is_quantity and (role in taken or not (name.is_speed or explained)):
        return {}
    role = next(
        free for free in (role, "variant", "column", "header") if (free and free not in taken) or free == "header"
    )
    return {label: Side(role, label) for label in distinct}
