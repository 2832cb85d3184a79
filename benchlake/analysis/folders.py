"""Experiments that form a grid of folders, such as `METHOD/MODEL`. Each level of it can give a comparison's sides."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import polars as pl

from benchlake.file_words import WORD, bare, timeless, without

ELSEWHERE = "other folders"
_OF_A_STATE = {"old", "new", "before", "after", "base", "baseline", "main", "master", "previous", "latest", "candidate"}
_VERSION = re.compile(r"(?<![^\W_])(?:v\d+|v?\d+(?:\.\d+)+)(?![^\W_])", re.IGNORECASE)
_PARTS = pl.col("experiment").str.split("/").list


@dataclass(frozen=True)
class Level:
    """The folder at a `place`, from 0, of an experiment's name."""

    name: str
    place: int

    @property
    def sql(self) -> str:
        return f"split_part(experiment, '/', {self.place + 1})"

    def added_to(self, runs: pl.DataFrame) -> pl.DataFrame:
        """With a column for this level, and `ELSEWHERE` for the rest of the name."""
        rest = pl.concat_list(_PARTS.head(self.place), _PARTS.slice(self.place + 1)).list.join("/")
        return runs.with_columns(_PARTS.get(self.place, null_on_oob=True).alias(self.name), rest.alias(ELSEWHERE))


def levels(runs: pl.DataFrame) -> list[Level]:
    """Those whose folders mostly hold the same others, the outermost first. A grid has two or more."""
    paths = [name.split("/") for name in runs["experiment"].drop_nulls().unique()]
    places = [place for place in range(min(map(len, paths), default=0)) if _is_crossed(paths, place)]
    names = (
        name for depth in range(len(places) + runs.width) if (name := f"{'sub' * depth}folder") not in runs.columns
    )
    return [Level(name, place) for place, name in zip(places, names, strict=False)] if places[1:] else []


def same_as(level: Level, runs: pl.DataFrame, labels: Collection[str]) -> str | None:
    """The label that tells the runs apart just as this level does."""
    runs = level.added_to(runs)
    folders = runs[level.name].n_unique()
    alike = (name for name in labels if runs[name].drop_nulls().n_unique() == folders)
    return next((name for name in alike if runs.select(name, level.name).n_unique() == folders), None)


def unsaid(runs: pl.DataFrame, labels: Sequence[str]) -> dict[str, str]:
    """Each experiment's name without the folders that repeat one of its runs' labels, as in `orin/resnet/int8`."""
    said = pl.concat_list(pl.lit(""), *(pl.col(name).cast(pl.String).str.to_lowercase() for name in labels))
    each = runs.group_by("experiment").agg(said=said.explode().unique())
    return {name: "/".join(p for p in name.split("/") if p.lower() not in own) for name, own in each.iter_rows()}


def rival_names(runs: pl.DataFrame, labels: Sequence[str]) -> dict[str, str]:
    """What sets each experiment apart from the others, if that is a board or a method, and not a time or a version."""
    names = {name: timeless(_VERSION.sub("", own)) for name, own in bare(unsaid(runs, labels)).items()}
    words = {name: set(WORD.findall(name.lower())) for name in names}
    states = _OF_A_STATE.difference(set.intersection(*words.values()) if words else ())
    if len(set(names.values())) == 2 and any(own & states for own in words.values()):
        return {}
    return names if len(set(names.values())) > 1 else {}


def places_of(base: pl.DataFrame, new: pl.DataFrame) -> dict[str, str]:
    """The words of each experiment that both sides' names have, as `a100` of `a100/vllm` and `a100/sglang`."""
    names = ({name: name for name in runs["experiment"].unique()} for runs in (base, new))
    sides = [{name: timeless(own) for name, own in bare(each).items()} for each in names]
    first, second = ({word for name in own.values() for word in WORD.findall(name)} for own in sides)
    return {name: without(first ^ second, own) for side in sides for name, own in side.items()}


def are_neighbours(first: str, second: str) -> bool:
    """Whether two experiments differ in just one folder."""
    own, other = first.split("/"), second.split("/")
    return len(own) == len(other) and sum(map(str.__ne__, own, other)) == 1


def _is_crossed(paths: list[list[str]], place: int) -> bool:
    rests = Counter((*path[:place], *path[place + 1 :]) for path in paths)
    shared = [count for count in rests.values() if count > 1]
    return len(shared) > 1 and 2 * sum(shared) > len(paths)
