"""The parameter `saved_as`, for files that hold one configuration and whose names differ in a word.

`eager_run0.json` and `compiled_run0.json` say nowhere else what differs, so their runs are `eager` and `compiled`.
That depends on the other files, so it is worked out when the lake is read, and never stored.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from benchlake.analysis.parameters import A_SEED, Parameter
from benchlake.file_words import SETTING, WORD, bare, below_their_folder, setting_of, stem, uncounted, without
from benchlake.lake.quoting import literal, one_of
from benchlake.lake.snapshot import Snapshot

SAVED_AS = "saved_as"

_PLAIN = "plain"  # `net.json`, beside `net_fused.json`
_NUMBERED_SAVE = re.compile(r"0\d{3}")  # pytest-benchmark's, between which the code may have changed
_HAS_ONE = f"""contains(params, '"{SAVED_AS}":')"""
_ANY = f"""SELECT bool_or(several) AS several, bool_or(stored) AS stored
           FROM (SELECT min(source_id) < max(source_id) AS several, bool_or({_HAS_ONE}) AS stored
                 FROM stored.runs GROUP BY experiment, host, tool, model, device)"""
_STORED = f"SELECT run_id, params->>'{SAVED_AS}', model FROM stored.runs WHERE {_HAS_ONE}"
_OF_TABLES = f"""SELECT run_id, params->>'{SAVED_AS}' AS name FROM stored.runs
                 SEMI JOIN (FROM stored.sources WHERE format = 'table') USING (source_id) WHERE {_HAS_ONE}"""
# A row for each metric of each run of a file. Runs with no model and no parameter already go by their path.
_HELD = f"""
    SELECT run_id, path, experiment, model, labels, params, has_one, hash(place, "view" = 'layers', metric) AS family,
           hash(place, settings, "view" = 'layers', metric) AS setting
    FROM (SELECT run_id, path, experiment, model, concat_ws(' ', model, device, host, tool) AS labels, params,
                 {_HAS_ONE} AS has_one, hash(experiment, host, tool, model, device) AS place,
                 hash(regexp_replace(params, {literal(A_SEED)}, '', 'g')) AS settings
          FROM stored.runs SEMI JOIN (FROM stored.sources WHERE kind = 'file') USING (source_id)
          WHERE path IS NOT NULL AND (model IS NOT NULL OR params != '{{}}'))
    JOIN stored.contents USING (run_id) WHERE "view" IN ('samples', 'summaries', 'layers')"""
_SHARED = f"""SELECT DISTINCT any_value(experiment), any_value(model), any_value(labels), any_value(params),
                              list_sort(list(DISTINCT path))
              FROM ({_HELD}) GROUP BY setting HAVING min(path) < max(path)"""

Place = tuple[str, str | None]  # an experiment or a model


@dataclass(frozen=True)
class SavedAs(Parameter):
    """`names` has each name that is not the stored one, with its runs."""

    names: tuple[tuple[str | None, tuple[int, ...]], ...] = ()

    @property
    def sql(self) -> str:
        cases = (f"WHEN {one_of('run_id', ids)} THEN {literal(name) if name else 'NULL'}" for name, ids in self.names)
        return f"(CASE {' '.join(cases)} ELSE params->>'{SAVED_AS}' END)"


def names_of(lake: Snapshot) -> pl.DataFrame:
    """The `run_id` and `name` of the runs whose name is not the stored one, and whether it `is_a_word`.

    One that is not is a stored name without its count, or its model: a reader sees one file, and cannot tell those.
    """
    return lake.remember(SAVED_AS, lambda: _names(lake))


def named_by_a_word(lake: Snapshot) -> pl.DataFrame:
    """The `run_id` and `name` of the runs that only their files' names tell from others."""
    found = names_of(lake)
    of_tables = lake.remember(_OF_TABLES, lambda: lake.frame(_OF_TABLES)).join(found, "run_id", how="anti")
    return pl.concat([found.filter("is_a_word").drop("is_a_word"), of_tables])


def _names(lake: Snapshot) -> pl.DataFrame:
    has_several, has_stored = lake.frame(_ANY).row(0)
    held = lake.frame(_STORED).rows() if has_stored else []
    stored, models = {run_id: name for run_id, name, _ in held}, {run_id: model for run_id, _, model in held}
    kept = uncounted({name: name for name in stored.values() if name and not _NUMBERED_SAVE.match(name)})
    words = _words(lake, telling) if has_several and (telling := _telling(lake)) else {}
    rows = []
    for run_id in stored.keys() | words.keys():
        own = stored.get(run_id, "")
        rest = None if kept.get(own, own) == models.get(run_id) else kept.get(own, own)
        if (name := "/".join(filter(None, [words.get(run_id), rest]))) != own:
            rows.append((run_id, name or None, run_id in words))
    return pl.DataFrame(rows, {"run_id": pl.Int64, "name": pl.String, "is_a_word": pl.Boolean}, orient="row")


def _telling(lake: Snapshot) -> dict[Place, set[str]]:
    """The words in which the files of one configuration differ. One that repeats a label tells nothing."""
    shared, telling = lake.frame(_SHARED).rows(), defaultdict[Place, set[str]](set)
    names = _bare_names((experiment, path) for experiment, *_, paths in shared for path in paths)
    for experiment, model, labels, params, paths in shared:
        words = [_unsaid_words(name, params) for name in {names[experiment, path] for path in paths}]
        said = WORD.findall(labels.lower())
        if own := {word for word in set.union(*words) - set.intersection(*words) if word.lower() not in said}:
            for place in _places(experiment, model):
                telling[place] |= own
    return dict(telling)


def _unsaid_words(name: str, params: str) -> set[str]:
    """Without such as `bs8`, where the runs have that parameter. A number format may be under any name."""

    def unless_said(setting: re.Match[str]) -> str:
        key, value = map(re.escape, setting_of(setting))
        named = "" if key in ("precision", "quantization") else f'"{key}"'
        return "" if re.search(f'{named}:"?{value}"?[,}}]', params, re.IGNORECASE) else setting[0]

    return set(WORD.findall(SETTING.sub(unless_said, name)))


def _words(lake: Snapshot, telling: dict[Place, set[str]]) -> dict[int, str]:
    """By `run_id`. A word that parts some files also names the other runs of their experiment, and of their model."""
    near = (one_of(key, [value for column, value in telling if column == key]) for key in ("experiment", "model"))
    held = lake.frame(f"SELECT * EXCLUDE (params) FROM ({_HELD}) WHERE {' OR '.join(near)}")
    files = held.select("experiment", "model", "path").unique()
    names, words = _bare_names(files["experiment", "path"].rows()), []
    for experiment, model, path in files.iter_rows():
        name, known = names[experiment, path], (telling.get(place, ()) for place in _places(experiment, model))
        own = without(set(WORD.findall(name)).difference(*known), name)
        words.append(own if WORD.search(own) else None)
    held = held.join(files.with_columns(word=pl.Series(words, dtype=pl.String)), files.columns, nulls_equal=True)
    word = pl.col("word")
    # A stored name is already the file's, so only folders that differ add to it.
    held = held.with_columns(parted=word.n_unique().over("setting") > 1).filter(pl.col("parted") | ~pl.col("has_one"))
    is_plain = word.is_null() & ~pl.col("has_one") & (word.is_null() & pl.col("parted")).any().over("family")
    return dict(held.select("run_id", pl.when(is_plain).then(pl.lit(_PLAIN)).otherwise(word)).drop_nulls().iter_rows())


def _places(experiment: str, model: str | None) -> list[Place]:
    return [("experiment", experiment), *[("model", model)] * (model is not None)]


def _bare_names(files: Iterable[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """Of each (experiment, path): from the experiment's folder on, so that a folder that has moved is the same."""
    paths, names = defaultdict(set), dict[tuple[str, str], str]()
    for experiment, path in files:
        paths[experiment].add(path)
    for experiment, own in paths.items():
        folder, stems = f"/{experiment.rpartition('/')[2]}/", below_their_folder(own)
        stems |= {path: stem(path).rpartition(folder)[2] for path in own if folder in stem(path)}
        names |= {(experiment, path): name for path, name in bare(stems).items()}
    return names
