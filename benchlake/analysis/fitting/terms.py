"""The terms of a law, such as `n`, `n*i`, `n^(3/2)*log2(n)` and `1`. They are parsed, and never evaluated as code."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from benchlake.errors import UsageError

Array = NDArray[np.float64]

MAX_TERMS = 32

_NAME = r"[^\W\d][\w.]*"
_NUMBER = r"[-+]?(?:\d{1,20}(?:\.\d*)?|\.\d+)"
_FACTOR = re.compile(
    rf"(?:(?i:log2)\((?P<logged>{_NAME})\)|(?P<plain>{_NAME}))"
    rf"(?:\^(?:(?P<power>{_NUMBER})|\((?P<over>{_NUMBER})(?:/(?P<under>[1-9]\d{{0,19}}))?\)))?"
)
_FORMS = "A term is 1, or a product of such factors as n, n^2, n^-1, n^(3/2), log2(n) and log2(n)^2."


@dataclass(frozen=True)
class Factor:
    """A parameter, or its binary logarithm, to a power."""

    column: str
    power: float = 1.0
    log: bool = False


@dataclass(frozen=True)
class Term:
    """A product of factors. With none, it is the constant."""

    text: str
    factors: tuple[Factor, ...] = ()

    def __mul__(self, other: "Term") -> "Term":
        return Term(f"{self.text}*{other.text}", self.factors + other.factors)

    def at(self, columns: Mapping[str, Array], size: int) -> Array:
        """Its value at each point. It is not finite where a factor is undefined."""
        product = np.ones(size)
        with np.errstate(all="ignore"):
            for factor in self.factors:
                base = columns[factor.column]
                product *= (np.log2(base) if factor.log else base) ** factor.power
        return product


CONSTANT = Term("1")


def parse(text: str, column: Callable[[str], str]) -> list[Term]:
    """Terms between commas. `column` gives the column that a user's name stands for."""
    tight = re.sub(r"\s*([^\w.\s])\s*", r"\1", text.strip()).replace("**", "^")
    parts = [part for part in tight.split(",") if part]
    if not 1 <= len(parts) <= MAX_TERMS:
        raise UsageError(f'Give 1 to {MAX_TERMS} terms between commas, as in "n, n*i, 1". {_FORMS}')
    return [
        CONSTANT if part == "1" else Term(part, tuple(_factor(piece, part, column) for piece in part.split("*")))
        for part in parts
    ]


def columns_of(terms: Sequence[Term]) -> list[str]:
    return list(dict.fromkeys(factor.column for term in terms for factor in term.factors))


def design(terms: Sequence[Term], columns: Mapping[str, Array], size: int) -> Array:
    """A row a point and a column a term."""
    return np.column_stack([term.at(columns, size) for term in terms])


def _factor(piece: str, term: str, column: Callable[[str], str]) -> Factor:
    match = _FACTOR.fullmatch(piece)
    if not match:
        raise UsageError(f"The term '{term}' cannot be read.{_nearest(term)} {_FORMS}")
    power = float(match["power"] or match["over"] or 1) / float(match["under"] or 1)
    return Factor(column(match["logged"] or match["plain"]), power, log=bool(match["logged"]))


def _nearest(term: str) -> str:
    """The spelling of what was probably meant."""
    guess = re.sub(r"(?i)\b(?:log|ln|lg|log10)\(", "log2(", term)
    guess = re.sub(rf"(?i)\bsqrt\(({_NAME})\)", r"\1^(1/2)", guess)
    guess = re.sub(r"\^(\d+/\d+)", r"^(\1)", guess)
    guess = re.sub(rf"/({_NAME})", r"*\1^-1", guess).removeprefix("1*").replace("+", ", ").replace(" ", "*")
    guess = guess.replace(",*", ", ")
    readable = all(piece == "1" or _FACTOR.fullmatch(piece) for piece in re.split(r"\*|, ", guess))
    return f" The nearest: {guess}." if readable and guess != term else ""
