"""A column and what has been decided of it, and what else a decision rests on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

from benchlake.ingest.decisions import Decision, Side, Use
from benchlake.ingest.options import Hints
from benchlake.ingest.readers.table import names, roles
from benchlake.ingest.readers.table.deciding.profile import Profile
from benchlake.ingest.readers.table.names import Name
from benchlake.ingest.spelling import Measure, normalised

LABELLING = (Use.LABEL, Use.PARAMETER, Use.ENVIRONMENT)


class Rules(NamedTuple):
    """What the user's options say of columns, in a form that can key a cache."""

    values: tuple[tuple[str, str], ...] = ()
    columns: tuple[tuple[str, str], ...] = ()
    wide: str | None = None

    @classmethod
    def of(cls, hints: Hints) -> Self:
        if not (hints.values or hints.columns or hints.wide):
            return cls()
        values = tuple(("*" if name == "*" else normalised(name), text) for name, text in hints.values.items())
        columns = tuple((normalised(name), roles.given_role(role)) for name, role in hints.columns.items())
        return cls(values, columns, hints.wide and roles.given_role(hints.wide))


@dataclass(frozen=True)
class Caption:
    """The quantity or unit that the text around a table names. A file's name says less than a heading does."""

    name: Name
    from_file_name: bool = False


@dataclass(frozen=True)
class Column:
    """`target` is the label or parameter that it fills. A `doubtful` one waits for a look at how the rows vary.

    A date `parts_steps` if each day is a job of its own, although the rows count steps.
    """

    place: int
    written: str
    name: Name
    profile: Profile
    use: Use = Use.PARAMETER
    reason: str = ""
    target: str = ""
    measure: Measure | None = None
    side: Side | None = None
    given: bool = False
    doubtful: bool = False
    parts_steps: bool = False

    @classmethod
    def of(cls, place: int, written: str, profile: Profile) -> Self:
        paired = profile.spread or profile.aside
        name = names.of_two_figures(written, not profile.spread) if paired else names.parse(written)
        return cls(place, written, name, profile, target=normalised(written) or f"unnamed_{place}")

    @cached_property
    def key(self) -> str:
        """Its name as an option takes it."""
        return normalised(self.written) or f"unnamed_{self.place}"

    @cached_property
    def plain(self) -> str:
        """Its name as the patterns of `roles` take it."""
        return "_".join(self.name.words) or f"unnamed_{self.place}"

    @property
    def is_measured(self) -> bool:
        return self.use is Use.MEASUREMENT

    def becomes(self, use: Use, reason: str, target: str = "", doubtful: bool = False) -> Self:
        return replace(self, use=use, reason=reason, target=target or self.target, doubtful=doubtful)

    def decision(self) -> Decision:
        if not self.is_measured:
            target = self.target if self.use in LABELLING else ""
            return Decision(self.written, self.key, self.use, self.reason, target, given=self.given)
        metric, unit = self.measure.metric if self.measure else "", self.name.scale.shown if self.name.scale else None
        told = (self.name.statistic, unit, self.side, self.given, self.measure)
        return Decision(self.written, self.key, self.use, self.reason, metric, *told)
