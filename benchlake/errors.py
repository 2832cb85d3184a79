"""The root of benchlake's own errors."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path


class BenchlakeError(Exception):
    """Something could not be done. The message gives the place, the cause and the remedy."""


class UsageError(BenchlakeError):
    """An option's value makes no sense, whatever the data."""


class LakeError(BenchlakeError):
    """A lake cannot be opened or changed."""


class DamagedFile(LakeError):
    """The manifest or a live Parquet file is not as it was written. `fault` is a word or two, such as `missing`."""

    def __init__(self, path: Path, fault: str) -> None:
        super().__init__(path, fault)
        self.path, self.fault = path, fault

    def __str__(self) -> str:
        return f"{self.path} is {self.fault}. Nothing was changed. `benchlake lake check` says what can be saved."


class QueryError(BenchlakeError):
    """A query or a condition is wrong, or the guard refuses it."""


def unknown(kind: str, name: str, known: Iterable[str]) -> BenchlakeError:
    """An error for a name that does not exist, which lists the nearest ones that do."""
    names = sorted(set(known))
    if not names:
        return BenchlakeError(f"There is no {kind} '{name}', nor any other.")
    holding = [other for other in names if name.lower() in other.lower()]
    nearest = list(dict.fromkeys(holding + get_close_matches(name.lower(), names, n=6, cutoff=0.5)))[:6]
    if nearest:
        return BenchlakeError(f"There is no {kind} '{name}'. The nearest: {', '.join(nearest)}.")
    return BenchlakeError(f"There is no {kind} '{name}'. Choose from: {', '.join(names[:40])}.")
