"""What headings and notes say of the table below them: its quantity, its unit, and what sets it apart."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from benchlake.ingest.readers.table import names, roles
from benchlake.ingest.readers.table.deciding.columns import Caption
from benchlake.ingest.readers.table.names import Name, Scale
from benchlake.metrics import BYTES, PER_SECOND, SECONDS, TERMS, metric

_HEADING_WORDS = 8
_MAX_TITLE_CHARS = 100
_UNIT = r"[^\W\d_]+(?: ?/ ?[^\W\d_]+| per [^\W\d_]+)?|%"
_MENTIONS = re.compile(
    rf"(?<!\w)[(\[](?:in )?({_UNIT})[,;)\]]|\b(?:in|units?(?: is| are|:)?) +({_UNIT})(?![\w-])"
    r"|(?<![\d.] )(?<![\w.])([^\W\d_]+(?: ?/ ?| per )s(?:ec(?:ond)?)?\b|fps\b)",
    re.IGNORECASE,
)
_TITLE_MARKS = re.compile(r"^[#\s=*-]+|^table \d+[:.] *|[\s:=*#-]+$", re.IGNORECASE)
_EMPTY_WORDS = roles.words(
    "results result benchmark benchmarks summary performance metrics table comparison data sheet",
    "the of and in is better lower higher",
)


@lru_cache(maxsize=256)
def of(above: tuple[str, ...], file_name: str) -> Caption | None:
    """The nearest quantity, with the nearest unit that fits it."""
    terms: tuple[str, ...] = ()
    for line in above:
        found, scale = _quantity(line), _unit(line)
        if scale and terms and not _fits(scale, terms):
            continue
        terms = terms or (found if not scale or (found and _fits(scale, found)) else ())
        if scale:
            return Caption(Name(terms, terms, scale))
    if terms:
        return Caption(names.parse(" ".join(terms)))
    name = names.parse(file_name)
    terms = tuple(word for word in name.terms if _says_what_it_holds(word))[:1]
    if not terms or any(TERMS[word].unit is not TERMS[terms[0]].unit for word in name.terms):
        return None
    # The s of yolov5_s is no unit.
    scale = name.scale if name.scale and name.scale.spelt != "s" and _fits(name.scale, terms) else None
    return Caption(Name(terms, terms, scale), from_file_name=True)


def _says_what_it_holds(word: str) -> bool:
    """As a file's name, `latency` and `accuracy` do. `precision` and `power` may say what was varied."""
    return TERMS[word].unit in (SECONDS, PER_SECOND) or (TERMS[word].weight > 1 and metric(word).is_quality)


def _quantity(line: str) -> tuple[str, ...]:
    name = names.parse(re.sub(r"\([^()]*\)", " ", line))
    terms = tuple(word for word in dict.fromkeys(name.terms) if word not in ("precision", "speedup", "overhead"))
    several = len({TERMS[word].unit is TERMS[terms[0]].unit for word in terms}) > 1
    phases = tuple(word for word in name.stem if word in ("prefill", "decode", "generation", "training", "peak"))
    return () if several or not terms or len(name.words) > _HEADING_WORDS else (*phases, terms[0])


def _unit(line: str) -> Scale | None:
    texts = [next(filter(None, groups)) for groups in _MENTIONS.findall(line[:1000])]
    scales = {scale.spelt: scale for text in texts if (scale := names.unit_alone(text))}
    return next(iter(scales.values())) if len(scales) == 1 else None


def _fits(scale: Scale, words: Sequence[str]) -> bool:
    unit = TERMS[words[-1]].unit
    return unit is scale.unit or (
        unit is None
        and scale.unit is not BYTES
        and (words[-1] in ("speed", "bandwidth") or scale.unit.suffix == "_pct")
    )


def tidied(title: str) -> str:
    """A heading as a label. One that only names a quantity, or says `Results`, is none."""
    title = _TITLE_MARKS.sub("", _TITLE_MARKS.sub("", title))
    said = [w for w in names.parse(title).stem if w not in TERMS and w not in _EMPTY_WORDS]
    return title[:_MAX_TITLE_CHARS] if said and not re.fullmatch(r"(?i)(?:sheet|tabelle|feuil|hoja)\d*", title) else ""


def titles(paths: Sequence[Sequence[str]]) -> list[str]:
    """For each table's headings, from the outermost in, those that not all of the tables share."""
    shared = Counter(heading for path in paths for heading in set(path))
    own = [[heading for heading in path if shared[heading] < len(paths)] for path in paths]
    return [" / ".join(kept if any(own) else path[-1:]) for kept, path in zip(own, paths, strict=True)]
