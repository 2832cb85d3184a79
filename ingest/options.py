"""What the user said about the files to read."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from benchlake.errors import UsageError
from benchlake.ingest.spelling import measure, normalised
from benchlake.lake.records import Param, Run
from benchlake.notices import Option, Phrase


@dataclass(frozen=True)
class _Given:
    """Options that stay with a source, and apply again when it is read again."""

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value}

    def over(self, earlier: Mapping[str, Any]) -> Self:
        """These options, and those of an earlier `given()` that they do not replace."""
        now = self.given()
        nested = {name: {**earlier.get(name, {}), **value} for name, value in now.items() if isinstance(value, dict)}
        return replace(self, **{**earlier, **now, **nested})

    def adds_to(self, earlier: Mapping[str, Any]) -> bool:
        return self.over(earlier).given() != earlier


@dataclass(frozen=True)
class Labels(_Given):
    """They fill what a file leaves unsaid."""

    experiment: str | None = None
    host: str | None = None
    model: str | None = None
    device: str | None = None
    params: dict[str, Param] = field(default_factory=dict)

    def fill(self, run: Run) -> Run:
        if not (self.host or self.model or self.device or self.params):
            return run
        return replace(
            run,
            host=run.host or self.host,
            model=run.model or self.model,
            device=run.device or self.device,
            params={**self.params, **run.params},
        )


@dataclass(frozen=True)
class Hints(_Given):
    """How to read a file that does not explain itself. `values` and `columns` are keyed by the column as typed."""

    format: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    wide: str | None = None
    values: dict[str, str] = field(default_factory=dict)
    columns: dict[str, str] = field(default_factory=dict)

    def over(self, earlier: Mapping[str, Any]) -> Self:
        """What is now said of a column replaces what either option said of it."""
        now = {normalised(column) or column for column in (*self.values, *self.columns)}
        kept = {
            option: {
                column: use for column, use in earlier[option].items() if (normalised(column) or column) not in now
            }
            for option in ("values", "columns")
            if option in earlier
        }
        return super().over({**earlier, **kept})

    def for_tables(self) -> Self:
        return replace(self, format=None, encoding=None)

    def check(self) -> None:
        """Refuse what makes no sense for any file."""
        if self.decimal not in (None, ".", ","):
            raise UsageError(Phrase("{} takes . or , and not '{}'.", Option("decimal"), self.decimal))
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, ValueError) as error:
            unknown = Phrase("{} is unknown.", Option("encoding", self.encoding))
            raise UsageError(unknown, "Usual ones are utf-16-le, gbk and shift-jis.") from error
        for text in self.values.values():
            measure(text)
        for column, role in self.columns.items():
            if not (normalised(column) and normalised(role)):
                cause = "{} takes a column's name and its role, as in net=model, not {}={}."
                raise UsageError(Phrase(cause, Option("column"), column, role))
            if normalised(column) in map(normalised, self.values):
                cause = Phrase("Both {} and {} name the column {}.", Option("value"), Option("column"), column)
                raise UsageError(cause, "Keep one of them.")
        if self.wide is not None and normalised(self.wide) in ("", "ignore"):
            cause = "{} takes device, model, host, tool, round or a parameter's name, not '{}'."
            raise UsageError(Phrase(cause, Option("wide"), self.wide))


@dataclass(frozen=True)
class Options:
    """All the options of one `ingest`.

    With `growing`, a last line that has no end yet is left for later.
    """

    labels: Labels = field(default_factory=Labels)
    hints: Hints = field(default_factory=Hints)
    strict: bool = False
    replace: bool = False
    keep: bool = False
    dry_run: bool = False
    growing: bool = False

    def check(self) -> None:
        self.hints.check()
        if self.replace and self.keep:
            cause = "{} drops a rewritten file's old rows and {} keeps them."
            raise UsageError(Phrase(cause, Option("replace", True), Option("keep", True)), "Choose one.")
