"""An argument of the wrong type is refused at the library's door, by the annotation of its parameter."""

import inspect
import numbers
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from types import UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin

from benchlake.errors import UsageError

C = TypeVar("C", bound=type)

_NUMBERS = {int: numbers.Integral, float: numbers.Real}  # so that NumPy's pass
_WORDS = {"str": "text", "int": "a whole number", "float": "a number", "bool": "True or False", "NoneType": "None"}
_WORDS |= {"Iterable": "a list", "Mapping": "a dictionary", "Callable": "a function", "PathLike": "a path"}


def checked(cls: C) -> C:
    """The class, whose public methods check their arguments."""
    for name, method in list(vars(cls).items()):
        if inspect.isfunction(method) and (name == "__init__" or not name.startswith("_")):
            setattr(cls, name, _checking(method))
    return cls


def _checking(method: Callable[..., object]) -> Callable[..., object]:
    @wraps(method)
    def call(*args: object, **keywords: object) -> object:
        signature = inspect.signature(method)
        for name, given in list(signature.bind(*args, **keywords).arguments.items())[1:]:
            parameter = signature.parameters[name]
            # One at a time, because a return type may name a library that is not loaded yet.
            hint = eval(parameter.annotation, method.__globals__)
            for value in given if parameter.kind is parameter.VAR_POSITIONAL else [given]:
                if not _fits(value, hint):
                    raise UsageError(f"`{name}` cannot be {value!r:.80}.", f"It takes {_in_words(hint)}.")
        return method(*args, **keywords)

    return call


def _fits(value: object, hint: Any) -> bool:
    kind, parts = get_origin(hint) or hint, get_args(hint)
    if kind in (Union, UnionType):
        return any(_fits(value, part) for part in parts)
    if kind is Literal:
        return isinstance(value, str)  # whoever reads it knows its spellings
    if kind is Iterable and isinstance(value, Mapping):
        return False
    if kind is Iterable and isinstance(value, list | tuple | set):
        return all(_fits(item, parts[0]) for item in value)
    return value in (True, False) if kind is bool else isinstance(value, _NUMBERS.get(kind, kind))


def _in_words(hint: Any) -> str:
    kind = get_origin(hint) or hint
    if kind in (Union, UnionType):
        return " or ".join(dict.fromkeys(map(_in_words, get_args(hint))))
    if kind is Literal:
        return " or ".join(map(repr, get_args(hint)))
    words = _WORDS.get(kind.__name__, kind.__name__)
    return f"{words} of {_in_words(get_args(hint)[0])}" if kind is Iterable else words
