"""Users' text as text in SQL."""

from collections.abc import Iterable


def literal(value: str | int | float | bool | None) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, str):
        return "'" + value.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"
    return repr(value)


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def one_of(column: str, values: Iterable[str | int | float | bool | None]) -> str:
    """A condition that `column`, which is SQL, has one of the values. None stands for NULL."""
    values = list(values)
    known = [literal(value) for value in values if value is not None]
    tests = [f"{column} = {known[0]}" if len(known) == 1 else f"{column} IN ({', '.join(known)})"] if known else []
    if None in values:
        tests.append(f"{column} IS NULL")
    return f"({' OR '.join(tests)})" if len(tests) > 1 else next(iter(tests), "false")
