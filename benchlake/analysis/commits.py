"""A run's commit is its parameter `commit`, else `git_commit` in its env. Short and full hashes of one are one."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, starmap, takewhile

from benchlake.analysis.parameters import Parameter
from benchlake.errors import QueryError
from benchlake.lake.quoting import literal
from benchlake.lake.snapshot import Snapshot
from benchlake.notices import some

COMMIT = "commit"

_AS_STORED = "coalesce((params->>'commit'), (env->>'git_commit'))"
_HASH = re.compile(r"[0-9a-f]{7,64}", re.IGNORECASE)  # git prints no fewer digits, and takes as few as 4
_ABBREVIATION = re.compile(r"[0-9a-f]{4,64}", re.IGNORECASE)
_SHOWN = 8


@dataclass(frozen=True)
class CommitParameter(Parameter):
    """`spellings` has each stored text with the one that stands for its commit: the shortest that is unambiguous."""

    spellings: tuple[tuple[str, str], ...] = ()

    @property
    def sql(self) -> str:
        aliases = ", ".join(f"{literal(text)}: {literal(name)}" for text, name in self.spellings if text != name)
        return f"coalesce(MAP {{{aliases}}}[{_AS_STORED}], {_AS_STORED})" if aliases else _AS_STORED

    def named(self, typed: str) -> str:
        """The stored commit that a user's hash stands for, or that hash itself if there is none."""
        names = dict(self.spellings)
        if typed in names or not _ABBREVIATION.fullmatch(typed):
            return names.get(typed, typed)
        found = sorted({name for text, name in self.spellings if _HASH.fullmatch(text) and _overlap(text, typed)})
        if len(found) > 1:
            raise QueryError(f"The commit '{typed}' could be any of {some(found)}.", "Give more of its hash.")
        return found[0] if found else typed


def commit_parameter(lake: Snapshot) -> CommitParameter | None:
    """None if no run has a hash: a parameter that numbers its commits is an ordinary one."""

    def find() -> CommitParameter | None:
        # Parsing long JSON takes several times its size, and most has no commit.
        may_have = """contains(params, '"commit"') OR contains(env, '"git_commit"')"""
        found = lake.frame(f"SELECT DISTINCT {_AS_STORED} FROM stored.runs WHERE {may_have}")
        texts = found.to_series().drop_nulls().sort().to_list()
        if not any(map(_HASH.fullmatch, texts)):
            return None
        names = _shortest_names(filter(_HASH.fullmatch, texts))
        return CommitParameter(COMMIT, COMMIT, "VARCHAR", False, tuple((t, names.get(t, t)) for t in texts))

    return lake.remember(COMMIT, find)


def abbreviated(text: str) -> str:
    """A full hash as people read it. Any other text stays whole."""
    return text[:_SHOWN] if len(text) >= 40 and _HASH.fullmatch(text) else text


def _shortest_names(hashes: Iterable[str]) -> dict[str, str]:
    """In sorted order, the hashes that start with one come right after it."""
    ordered = sorted(hashes, key=str.lower)
    names: dict[str, str] = {}
    for place, text in enumerate(ordered):
        longer = list(takewhile(partial(_overlap, text), (ordered[n] for n in range(place, len(ordered)))))
        # A hash that starts two different ones could be either, so it stands for neither.
        if text not in names and all(starmap(_overlap, pairwise(longer))):
            names |= dict.fromkeys(longer, text)
    return names


def _overlap(first: str, second: str) -> bool:
    length = min(len(first), len(second))
    return first[:length].lower() == second[:length].lower()
