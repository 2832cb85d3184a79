"""A workbook's cells as its sheets show them. Only a number's format says that 0.761 is 76.1%, or 0.0625 is 1:30:00.

The library gives no formats, so such cells are turned into text before it reads them.
"""

import io
import re
import zipfile
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from html import escape
from xml.etree import ElementTree

from benchlake.ingest.readers.table import names

_STYLES = "xl/styles.xml"
_BUILT_IN = {"9": "0%", "10": "0.00%", "20": "h:mm", "21": "h:mm:ss", "45": "mm:ss", "46": "[h]:mm:ss", "47": "mm:ss.0"}
_LITERAL = re.compile(r'"([^"]*)"|\\(.)')
_NOT_SHOWN = re.compile(r"[_*].|\[(?![hms]+\])[^\]]*\]", re.IGNORECASE)  # padding, colours and locales
_DURATION = re.compile(r"(?:\[[hms]+\]|[hms]+(?=:))[:hms]*(?:\.0+)?", re.IGNORECASE)
_PLAIN = re.compile(r"[#,0?]*[#0?](?:\.[#0?]+)?|general", re.IGNORECASE)
_NUMBER_CELL = re.compile(
    rb"<(\w+:|)c ([^<>/]{0,200})>(?:<\1f[^<>]{0,200}(?:/>|>[^<]{0,8192}</\1f>))?"
    rb"<\1v>(-?\d{1,20}(?:\.\d{1,30})?(?:[eE][-+]?\d\d?)?)</\1v></\1c>"
)
_ATTRIBUTE = re.compile(rb'\b([rst])="(\w*)"')

Spelling = Callable[[Decimal], str]


def as_shown(content: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(content)) as parts:
        if not (spellings := _spellings(parts.read(_STYLES)) if _STYLES in parts.namelist() else None):
            return content
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as mended:
            for name in (name for name in parts.namelist() if name.endswith((".xml", ".rels"))):
                part = parts.read(name)
                mended.writestr(name, _NUMBER_CELL.sub(partial(_cell, spellings), part) if "sheets/" in name else part)
    return buffer.getvalue()


def _spellings(styles: bytes) -> dict[bytes, Spelling]:
    """By the number of the style."""
    root = ElementTree.fromstring(styles)
    codes = _BUILT_IN | {f.get("numFmtId", ""): f.get("formatCode", "") for f in root.iterfind("{*}numFmts/{*}numFmt")}
    found = (_spelling(codes.get(style.get("numFmtId", ""), "")) for style in root.iterfind("{*}cellXfs/{*}xf"))
    return {b"%d" % number: spelling for number, spelling in enumerate(found) if spelling}


def _spelling(code: str) -> Spelling | None:
    code = code[:255].partition(";")[0]
    unit = "".join(quoted or escaped for quoted, escaped in _LITERAL.findall(code)).strip()
    code = _NOT_SHOWN.sub("", _LITERAL.sub("", code)).replace(" ", "")
    if _DURATION.fullmatch(code):
        return _clock
    if code.endswith("%") and _PLAIN.fullmatch(code[:-1]):
        return lambda number: f"{float(number * 100):.15g}%"
    if _PLAIN.fullmatch(code) and unit and names.unit_alone(unit):
        return lambda number: f"{float(number):.15g} {unit}"
    return None


def _clock(days: Decimal) -> str:
    minutes, micros = divmod(round(abs(days) * 86_400_000_000), 60_000_000)
    seconds = f"{micros / 1e6:09.6f}".rstrip("0").rstrip(".")
    return f"{'-' * (days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds}"


def _cell(spellings: dict[bytes, Spelling], match: re.Match[bytes]) -> bytes:
    said = dict(_ATTRIBUTE.findall(match[2]))
    if said.get(b"t", b"n") != b"n" or not (spelling := spellings.get(said.get(b"s", b"0"))):
        return match[0]
    text, ns = escape(spelling(Decimal(match[3].decode())), quote=False), match[1].decode()
    place = f' r="{said[b"r"].decode()}"' if b"r" in said else ""
    return f'<{ns}c{place} t="inlineStr"><{ns}is><{ns}t>{text}</{ns}t></{ns}is></{ns}c>'.encode()
