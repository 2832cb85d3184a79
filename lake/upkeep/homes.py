"""Taking home folders, which name people, out of text. Lakes gather paths from many machines and systems."""

from __future__ import annotations

import json
import os
import re
from functools import cache
from typing import Any

import polars as pl

_JSON_COLUMNS = {"details", "params", "env", "relabelled", "given", "config"}
_START = r"(?:(?<![\w.~])(?<!:/)|(?<=-[A-Za-z]))"  # of an absolute path, or after an option such as -I; no URL
_SLASH = r"(?:/|\\{1,2})"
_NAME = r"[\w.@$+-]+(?:'\w+)?"
_ANY_HOME = (
    rf"(?:[A-Za-z]:)?(?:{_SLASH}[\w.-]+){{0,8}}?{_SLASH}"
    rf"(?:[Uu]sers[\\/]+{_NAME}(?: {_NAME})+(?=[\\/])|(?:homes?\d?|[Uu]sers)[\\/]+{_NAME})"
)


def without_homes(text: str) -> str:
    """Logs in `/home/NAME`, `/Users/NAME`, root's home or this user's own become `~/logs`."""
    return _pattern(_own_home()).sub("~", text)


def frame_without_homes(frame: pl.DataFrame) -> pl.DataFrame:
    signs = ["home", "Users", "users", "/root", os.path.basename(_own_home()) or "home"]
    for name, kind in frame.schema.items():
        if kind == pl.String:
            suspects = frame[name].filter(frame[name].str.contains_any(signs)).unique()
            clean = _json_without_homes if name in _JSON_COLUMNS else without_homes
            if changes := {text: clean(text) for text in suspects}:
                frame = frame.with_columns(pl.col(name).replace(changes))
    return frame


def _own_home() -> str:
    return os.path.expanduser("~").rstrip("\\/")


@cache
def _pattern(own_home: str) -> re.Pattern[str]:
    whole = "|".join(re.escape(home) for home in (own_home, "/root") if home)
    return re.compile(rf"{_START}(?:(?:{whole})(?![\w-])|{_ANY_HOME})")


def _json_without_homes(text: str) -> str:
    """Escapes would hide a path from the pattern, so it is applied to the decoded strings."""

    def clean(value: Any) -> Any:
        if isinstance(value, dict):
            return {without_homes(key): clean(item) for key, item in value.items()}
        if isinstance(value, list):
            return [clean(item) for item in value]
        return without_homes(value) if isinstance(value, str) else value

    value = json.loads(text)
    return (
        text if (cleaned := clean(value)) == value else json.dumps(cleaned, separators=(",", ":"), ensure_ascii=False)
    )
