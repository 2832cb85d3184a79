"""Masking secrets before they are stored. All get one mask, so runs that differ only in a secret are alike."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain, islice
from string import ascii_lowercase, ascii_uppercase, digits
from typing import TYPE_CHECKING, Any

from benchlake.lake.secret_rules import SIGNS, is_secret, secret_spans, suspicion_of

if TYPE_CHECKING:
    import polars as pl

MASK = "REDACTED"  # it needs no quotes in a shell, and means nothing in Markdown

_SIGNS = re.compile(SIGNS.encode())
_FOLDED = bytes.maketrans((ascii_uppercase + digits).encode(), (ascii_lowercase + "0" * 10).encode())
_LONGEST_REMEMBERED = 2000
# A shorter secret is not sought where nothing announces it, since it may well be a word.
_LEAST_ECHO = 6
_MOST_ECHOES = 100


def may_hold_secret(text: str) -> bool:
    """A quick test, which nearly all labels fail."""
    # Most runs of a file differ only in their digits, so without those the answer is already known.
    folded = text.encode(errors="replace").translate(_FOLDED)
    return _has_sign(folded) if len(folded) <= _LONGEST_REMEMBERED else bool(_SIGNS.search(folded))


def masked(text: str) -> str:
    """A label, path, command line or JSON text without its secrets."""
    if not may_hold_secret(text):
        return text
    if text.startswith(("{", "[")):  # escapes would hide a secret, and a mask in place of a number needs quotes
        with suppress(ValueError, RecursionError):
            value = json.loads(text)
            clean = masked_value(value)
            return text if clean == value else json.dumps(clean, separators=(",", ":"), ensure_ascii=False)
    return _masked_text(text)


def masked_words(words: Sequence[str]) -> list[str]:
    """A program's arguments, of which a secret may be one, spaces and all."""
    if not words or any("\0" in word for word in words):
        return [masked(word) for word in words]
    return _masked_text("\0".join(words)).split("\0")


def masked_value(value: Any) -> Any:
    """Parameters, or anything else that JSON can hold. A key such as `api_key` makes a secret of its value."""
    if isinstance(value, str):
        return masked(value)
    if isinstance(value, Mapping):
        return {
            masked_value(name): MASK if _is_named_secret(name, item) else masked_value(item)
            for name, item in value.items()
        }
    if isinstance(value, list | tuple):
        words = masked_words(value) if all(isinstance(item, str) for item in value) else value
        return [masked_value(item) for item in words]
    if value is None or isinstance(value, int | float):
        return value
    return masked(str(value))  # as it would be stored


def masked_output(text: str, secrets: Iterable[str] = ()) -> str:
    """An error, or what a program printed. It may repeat a secret with nothing to announce it.

    So these `secrets`, those of the text itself and those of this process's environment go wherever they stand.
    """
    found = chain(secrets, _in_environment(tuple(os.environ.items())), secrets_in(text))
    known = set(islice((one for one in found if len(one) >= _LEAST_ECHO and one not in MASK), _MOST_ECHOES))
    text = masked(text)
    for secret in sorted(known, key=len, reverse=True):
        text = text.replace(secret, MASK)
    return text


def secrets_in(value: Any) -> Iterator[str]:
    """What `masked_value` would mask."""
    if isinstance(value, str):
        yield from (span.value for span in (secret_spans(value) if may_hold_secret(value) else ()))
    elif isinstance(value, Mapping):
        for name, item in value.items():
            yield from [str(item)] if _is_named_secret(name, item) else secrets_in(item)
    elif isinstance(value, list | tuple):
        for item in ["\0".join(value)] if all(isinstance(item, str) for item in value) else value:
            yield from secrets_in(item)


def frame_without_secrets(frame: pl.DataFrame) -> pl.DataFrame:
    """Rows of any stored table, masked as if they were stored today."""
    import polars as pl

    texts = frame.select(pl.col(pl.String))
    if texts.is_empty():
        return frame
    # All columns at once, since compiling the pattern takes longer than searching a small table.
    distinct = [column.unique() for column in texts]
    names = pl.concat([pl.repeat(column.name, len(column), eager=True) for column in distinct])
    found = pl.DataFrame({"name": names, "text": pl.concat([column.alias("text") for column in distinct])})
    suspects = found.filter(found["text"].rechunk().str.contains(f"(?i){SIGNS}"))
    for name, own in suspects.rows_by_key("name").items():
        clean = masked_output if name in ("error", "note") else masked
        if changes := {text: new for (text,) in own if (new := clean(text)) != text}:
            frame = frame.with_columns(pl.col(name).replace(changes))
    return frame


@lru_cache(maxsize=1024)
def _has_sign(folded: bytes) -> bool:
    return bool(_SIGNS.search(folded))


def _masked_text(text: str) -> str:
    """A mask may join what a secret had parted. The second pass leaves a text that later ones do not change."""
    once = _one_pass(text)
    return text if once == text else _one_pass(once)


def _one_pass(text: str) -> str:
    parts, at = [], 0
    for start, end, _ in secret_spans(text):
        if start >= at:
            parts += [text[at:start], MASK]
        at = max(at, end)
    return "".join([*parts, text[at:]])


def _is_named_secret(name: object, item: object) -> bool:
    suspicion = suspicion_of(str(name)[-80:])
    if suspicion is None or item is None or isinstance(item, Mapping):
        return False
    return any(is_secret(str(one), suspicion) for one in (item if isinstance(item, list | tuple) else [item]))


@lru_cache(maxsize=1)
def _in_environment(variables: tuple[tuple[str, str], ...]) -> frozenset[str]:
    return frozenset(secrets_in(dict(variables)))
