"""The shapes that were asked for: how they are typed, how a sweep over them is labelled, and what a model gets."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from benchlake.bench import options
from benchlake.bench.errors import StepFailed
from benchlake.errors import UsageError
from benchlake.lake.records import Param
from benchlake.notices import Option, Phrase

EVERY_INPUT = ""
_SHAPE = Option("shape")
_SIZES = re.compile(r"[1-9][0-9]*(?:[x×][1-9][0-9]*)*")
Shape = list[int]
Shapes = Mapping[str, Shape]  # by the input's name


@dataclass(frozen=True)
class ModelInput:
    """A model's input. A dimension that is not fixed is -1, and `shape` is None if not even their number is."""

    names: Sequence[str]
    shape: Shape | None


@dataclass(frozen=True, eq=False)
class ShapeChoice:
    """One step of a sweep over shapes, and the parameters that tell it from the others."""

    shapes: Shapes
    params: Mapping[str, Param]

    @property
    def typed(self) -> list[str]:
        return [_spelt(name, shape) for name, shape in self.shapes.items()]


def shape_choices(typed: Sequence[str], batch_is_swept: bool) -> list[ShapeChoice]:
    """The lists of several inputs go in step, since a mask must be as long as its tokens."""
    lists = _parse(typed)
    count = max(map(len, lists.values()), default=1)
    if any(len(shapes) not in (1, count) for shapes in lists.values()):
        cause = Phrase("{} lists {} shapes for one input, and another number for another.", _SHAPE, count)
        raise UsageError(cause, "They are swept in step, so give each input as many, or one.")
    steps = [{name: shapes[place % len(shapes)] for name, shapes in lists.items()} for place in range(count)]
    swept = _swept_dimensions(lists, batch_is_swept)
    choices = (ShapeChoice(step, _params(step, swept, batch_is_swept)) for step in steps)
    return list({tuple(choice.params.items()): choice for choice in choices}.values())


def input_shapes(inputs: Sequence[ModelInput], asked: Shapes, batch_size: Param | None) -> list[Shape]:
    """The shapes to run on. A runtime would run an unset dynamic input on nothing at all, and very fast."""
    if strange := set(asked) - {EVERY_INPUT, *(name for item in inputs for name in item.names)}:
        names = ", ".join(item.names[0] for item in inputs)
        raise StepFailed(Phrase("{} names {}, but the model's inputs are {}", _SHAPE, min(strange), names))
    shapes = []
    for item in inputs:
        shape = next((asked[name] for name in (*item.names, EVERY_INPUT) if name in asked), item.shape)
        if shape and batch_size:
            shape = [int(batch_size), *shape[1:]]
        if shape is None or min(shape, default=1) < 1:
            remedy = Phrase("Set it with {}", Option("shape", "NAME=1x128"))
            raise StepFailed(f"the input {item.names[0]} has the dynamic shape {with_unknowns(shape)}.", remedy)
        shapes.append(shape)
    return shapes


def with_unknowns(shape: Shape | None) -> str:
    return "x".join(str(size) if size > 0 else "?" for size in shape or [0])


def batch_of(shapes: Sequence[Shape]) -> dict[str, Param]:
    """The parameter `batch_size`, if the inputs agree on one."""
    firsts = {shape[0] for shape in shapes if len(shape) > 1}
    return {"batch_size": firsts.pop()} if len(firsts) == 1 else {}


def _parse(typed: Sequence[str]) -> dict[str, list[Shape]]:
    """In `ids=1x16,1x128`, a name holds until the next one."""
    lists: dict[str, list[Shape]] = {}
    for text in typed:
        name, items = EVERY_INPUT, options.listed(_SHAPE, text)
        for item in items:
            named, equals, sizes = item.rpartition("=")
            name, sizes = named.strip() if equals else name, sizes.strip().lower()
            # OpenVINO's own tools spell one shape as 1,128.
            if not _SIZES.fullmatch(sizes) or (sizes.isdigit() and len(items) > 1 and not equals):
                forms = "NAME=1x128, a bare 1x128 for every input, or a list such as 1x16,1x128"
                raise UsageError(Phrase("{} takes {}, and not '{}'.", _SHAPE, forms, text))
            lists.setdefault(name, []).append([int(size) for size in re.split("[x×]", sizes)])
    return lists


def _swept_dimensions(lists: Mapping[str, Sequence[Shape]], batch_is_swept: bool) -> dict[tuple[str, int], str]:
    """The parameter for each (input, dimension) that varies. Those that move together share one."""
    columns: dict[tuple[str, int], tuple[int, ...]] = {}
    for name, shapes in sorted(lists.items()):
        if len(set(map(len, shapes))) == 1:
            columns |= {(name, place): sizes for place, sizes in enumerate(zip(*shapes, strict=True))}
    varying = {at: sizes for at, sizes in columns.items() if len(set(sizes)) > 1}
    batches = {sizes for (name, place), sizes in columns.items() if place == 0 and len(lists[name][0]) > 1}
    names: dict[tuple[int, ...], str] = {}
    swept: dict[tuple[str, int], str] = {}
    for (name, place), sizes in varying.items():
        if place == 0 and (batch_is_swept or batches == {sizes}):
            swept |= {} if batch_is_swept else {(name, place): "batch_size"}
        else:
            taken = f"dim{place}" in names.values()
            swept[name, place] = names.setdefault(sizes, f"dim{place}_{len(names) + 1}" if taken else f"dim{place}")
    return swept


def _params(step: Shapes, swept: Mapping[tuple[str, int], str], batch_is_swept: bool) -> dict[str, Param]:
    """In `shape`, a swept dimension is spelt as its parameter is, so that a sweep over it varies one parameter."""

    def symbol(name: str, place: int) -> int | str:
        parameter = "batch_size" if batch_is_swept and place == 0 else swept.get((name, place))
        return "N" if parameter == "batch_size" else parameter.replace("dim", "D") if parameter else step[name][place]

    spelt = (_spelt(name, [symbol(name, place) for place in range(len(step[name]))]) for name in sorted(step))
    sizes: dict[str, Param] = {parameter: step[name][place] for (name, place), parameter in swept.items()}
    return {"shape": ",".join(spelt), **sizes} if step else {}


def _spelt(name: str, sizes: Sequence[int | str]) -> str:
    return (f"{name}=" if name else "") + "x".join(map(str, sizes))
