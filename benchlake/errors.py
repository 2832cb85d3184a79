"""benchlake's own errors, under one root."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

from benchlake.notices import joined


class BenchlakeError(Exception):
    """Something could not be done. `cause` gives the place and the reason, and `remedy` what to do about it.

    Either may be a `Phrase`. Neither names a flag or a widget.
    """

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(cause, remedy)
        self.cause, self.remedy = cause, remedy

    @property
    def text(self) -> str:
        """The cause and the remedy, as one text that a command or a page can word."""
        return joined([self.cause, self.remedy])

    def __str__(self) -> str:
        return str(self.text)


class UsageError(BenchlakeError):
    """An option's value makes no sense, whatever the data."""


class LakeError(BenchlakeError):
    """A lake cannot be opened or changed."""


class DamagedFile(LakeError):
    """The manifest or a live Parquet file is not as it was written. `fault` is a word or two, such as `missing`."""

    def __init__(self, path: Path, fault: str) -> None:
        super().__init__(f"{path} is {fault}. Nothing was changed.", "`benchlake lake check` says what can be saved.")
        self.path, self.fault = path, fault
        self.args = (path, fault)  # from which pickle makes it again


class QueryError(BenchlakeError):
    """A query or a condition is wrong, or the guard refuses it."""


class NothingToDraw(BenchlakeError):
    """The data does not support this chart. The message says what would."""


def unknown(kind: str, name: str, known: Iterable[str], error: type[BenchlakeError] = BenchlakeError) -> BenchlakeError:
    """An error for a name that does not exist, which lists the nearest ones that do."""
    names = sorted(set(known))
    if not names:
        return error(f"There is no {kind} '{name}', nor any other.")
    holding = [other for other in names if name.lower() in other.lower()]
    nearest = list(dict.fromkeys(holding + get_close_matches(name.lower(), names, n=6, cutoff=0.5)))[:6]
    remedy = f"The nearest: {', '.join(nearest)}." if nearest else f"Choose from: {', '.join(names[:40])}."
    return error(f"There is no {kind} '{name}'.", remedy)
