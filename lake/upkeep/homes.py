"""Taking home folders, which name people, out of text. Lakes gather paths from many machines and systems."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable
from functools import cache
from typing import Any

import polars as pl

from benchlake.lake.secrets import masked

_JSON_COLUMNS = {"details", "params", "env", "relabelled", "given", "config"}
_PROSE = {"env", "note", "error"}  # nothing is grouped by these
_SQL_TEXT = re.compile("'((?:[^']|'')*)'")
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


class Aliases:
    """Labels without home folders. Two people's `~/net.onnx` must not pool, so the second is `~2/net.onnx`.

    Labels that differ only in a secret get one alias. The `runs` of a whole lake settle who is first, so an alias
    does not depend on which of them are handed on.
    """

    def __init__(self, runs: pl.DataFrame) -> None:
        self._aliases: dict[str, str] = {}
        self._taken: set[str] = set()
        labels: set[str] = set()

        def note(text: str) -> str:
            labels.add(text)
            return text

        _cleaned(runs.drop(*_PROSE, "key", strict=False), note)
        for text in sorted(labels, key=lambda text: (without_homes(text) != text, text)):
            self._alias(text)

    def frame(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Rows of any stored table, without home folders."""
        return _cleaned(frame, self._alias)

    def known(self, text: str) -> str:
        """What one of the lake's labels is called. Any other text stays as it is."""
        return self._aliases.get(masked(text), text)

    def in_query(self, sql: str) -> str:
        """A query that asks for the same runs under their aliases."""
        return _SQL_TEXT.sub(lambda text: "'" + self.known(text[1].replace("''", "'")).replace("'", "''") + "'", sql)

    def _alias(self, text: str) -> str:
        if "~" not in (plain := without_homes(text)):
            return text
        if (label := masked(text)) not in self._aliases:
            alias = plain = masked(plain)
            number = 1
            while alias in self._taken and "~" in plain:  # the home folder may have been part of a secret
                alias = plain.replace("~", f"~{(number := number + 1)}", 1)
            self._taken.add(alias)
            self._aliases[label] = alias
        return self._aliases[label]


def _cleaned(frame: pl.DataFrame, label: Callable[[str], str]) -> pl.DataFrame:
    signs = ["~", "home", "Users", "users", "/root", os.path.basename(_own_home()) or "home"]
    for name, kind in frame.schema.items():
        if kind == pl.String:
            suspects = frame[name].filter(frame[name].str.contains_any(signs)).unique().sort()
            clean = without_homes if name in _PROSE else label
            changes = {text: _in_json(text, clean) if name in _JSON_COLUMNS else clean(text) for text in suspects}
            if changes:
                frame = frame.with_columns(pl.col(name).replace(changes))
    return frame


def _own_home() -> str:
    return os.path.expanduser("~").rstrip("\\/")


@cache
def _pattern(own_home: str) -> re.Pattern[str]:
    whole = "|".join(re.escape(home) for home in (own_home, "/root") if home)
    return re.compile(rf"{_START}(?:(?:{whole})(?![\w-])|{_ANY_HOME})")


def _in_json(text: str, change: Callable[[str], str]) -> str:
    """Escapes would hide a path from the pattern, so it is applied to the decoded strings."""

    def clean(value: Any) -> Any:
        if isinstance(value, dict):
            return {change(key): clean(item) for key, item in value.items()}
        if isinstance(value, list):
            return [clean(item) for item in value]
        return change(value) if isinstance(value, str) else value

    value = json.loads(text)
    return (
        text if (cleaned := clean(value)) == value else json.dumps(cleaned, separators=(",", ":"), ensure_ascii=False)
    )
