"""What may compete beside devices, and what must be equal for that: tools, plain variants, or else the models."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from benchlake.analysis.folders import rival_names
from benchlake.analysis.groups import Groups
from benchlake.analysis.parameters import PREFIX
from benchlake.analysis.saved_as import SAVED_AS, named_by_a_word
from benchlake.lake.quoting import one_of

# They say how much work was done or what a figure covers, so runs that differ in one never compete.
WORK = {"batch_size", "input_px", "n", "i", "accumulation", "shape", "image", "scenario", "phase", "mode", "timed"}
DOMAINS = {"energy_domain", "memory_domain"}
_OF_WORK = re.compile(
    r"(?:^|_)(?:batch|bs|tokens|len|length|seq|seqlen|ctx|context|shape|resolution|imgsz|(?:img|image|input)_size"
    r"|dataset|split|task|epochs|steps|concurrency|request_rate)(?:_|$)"
)
# What a benchmark is asked to do, as against how. A batch size is a way to do it, too.
_OF_LOAD = re.compile(r"(?:prompt|input|output)_(?:tokens|len|length|px)|seq_?len(?:gth)?|concurrency|request_rate")
# They name another way to do the same work.
_VARIANT = re.compile(
    r"variant|quant|quanti[sz]ation|precision|dtype|torch_dtype|data_?type|backend|engine|runtime|framework|library"
    r"|provider|execution_provider|delegate|compiler|impl|implementation|algo|algorithm|method|approach|optimi[sz]er"
)
_FILES = ("model_path", SAVED_AS)  # each tool, variant and model has a file of its own
_ORIGINS = ("experiment", "path")
# What these call a model is one of a suite's tests, each of which does work of its own.
_SUITES = ("asv", "github_action_benchmark", "google_benchmark", "pyperf", "pytest_benchmark")
_MOST_VARIANTS = 2  # parameters, as each costs a contest


@dataclass(frozen=True)
class Rivalry:
    """`rows` of a table of groups differ in `dimension`, and compete where they agree in the keys of `cases`.

    `entrant` are the keys that tell one rival from another, and `named` those of a rival's name.
    """

    dimension: str
    rows: pl.DataFrame
    cases: Sequence[str]
    entrant: Sequence[str]
    named: Sequence[str]


def is_variant(key: str) -> bool:
    return bool(_VARIANT.fullmatch(key.removeprefix(PREFIX).lower()))


def is_work(key: str) -> bool:
    """Whether it says what was to be done, such as a size or a data set."""
    return key in WORK or bool(_OF_WORK.search(key.lower()))


def is_load(key: str) -> bool:
    return bool(_OF_LOAD.fullmatch(key.lower()))


def of_devices(groups: Groups) -> Rivalry:
    cases = ["model", *(key for key in groups.keys if key in groups.scope.parameters and _parts_devices(groups, key))]
    entrant = [key for key in groups.keys if key in ("device", "host")]
    rows = groups.table.filter(pl.struct(entrant).n_unique().over(cases) > 1)
    dimension = "device" if rows["device"].n_unique() > 1 else entrant[-1]
    return Rivalry(dimension, rows, cases, entrant, entrant)


def of_variants(groups: Groups) -> Iterator[Rivalry]:
    """Tools first. Runs that name no model may have measured anything, so they meet only those of their own file."""
    files = groups.members.group_by("group_id").agg(file=pl.min("path"))
    file = groups.table.select("group_id").join(files, "group_id", maintain_order="left")["file"]
    table = groups.table.with_columns(path=pl.when(pl.col("model").is_null()).then(file))
    place = [*(key for key in ("model", "device", "host") if key in groups.keys), "path"]
    settings = [key for key in groups.keys if key not in (*place, *_ORIGINS)]
    if (
        "dataset" in settings
        and _have_prompt_lengths(groups)
        and not _differs(table.drop_nulls("dataset"), "dataset", place)
    ):
        settings.remove("dataset")
    told, variants = set[str](), 0
    ways = [key for key in settings if key == "tool" or is_variant(key)]
    if SAVED_AS in settings and groups.members.join(named_by_a_word(groups.scope.lake), "run_id", how="semi").height:
        ways.append(SAVED_AS)
    for dimension in ways:
        rows = table.drop_nulls(dimension).filter(pl.col(dimension).n_unique().over(place) > 1)
        if dimension in told or rows.is_empty() or variants == _MOST_VARIANTS:
            continue
        own = [key for key in settings if key != dimension and _belongs(rows, key, dimension, place)]
        own = [] if dimension == SAVED_AS else own  # names compete only where nothing else differs
        cases = [*place, *(key for key in settings if key not in (dimension, *own))]
        if (rows := rows.filter(pl.col(dimension).n_unique().over(cases) > 1)).height:
            named = [key for key in own if _differs(rows, key, cases) and (key == "tool" or is_variant(key))]
            told.update(named)
            variants += dimension not in ("tool", SAVED_AS)
            yield Rivalry(dimension, rows, cases, [dimension], [dimension, *named])


def of_folders(groups: Groups) -> Iterator[Rivalry]:
    """Experiments such as `orin` and `rpi5` that hold one configuration. Their `experiment` is then that word."""
    cases = [key for key in groups.keys if key not in _ORIGINS]
    if "experiment" in groups.keys and (names := rival_names(groups.members, cases)):
        rows = groups.table.with_columns(pl.col("experiment").replace(names)).drop_nulls("experiment")
        if (rows := rows.filter(pl.n_unique("experiment").over(cases) > 1)).height:
            yield Rivalry("experiment", rows, cases, ["experiment"], [])


def of_models(groups: Groups) -> Iterator[Rivalry]:
    """Where nothing else differs, not even the experiment, the models are what was to be compared."""
    others = [key for key in groups.keys if key not in ("model", *_FILES, *_ORIGINS)]
    if groups.table["model"].n_unique() < 2 or any(groups.table[key].n_unique() > 1 for key in others):
        return
    has_variants = SAVED_AS in groups.keys and _differs(groups.table, SAVED_AS, ["model"])
    if has_variants or groups.members["experiment"].n_unique() > 1:
        return
    formats = one_of("regexp_replace(format, '_(console|csv)$', '')", _SUITES)
    suites = groups.scope.lake.frame(f"SELECT source_id FROM sources WHERE {formats}")
    if groups.members.join(suites, "source_id", how="semi").is_empty():
        yield Rivalry("model", groups.table, [], ["model"], ["model"])


def _have_prompt_lengths(groups: Groups) -> bool:
    """Those say what a server did, so it does not matter that only one tool names the prompts' source."""
    return "prompt_tokens" in groups.members.columns and not groups.members["prompt_tokens"].has_nulls()


def _parts_devices(groups: Groups, key: str) -> bool:
    """A setting that only differs between devices, as precision may, is part of what a device is."""
    table = groups.table
    if key in WORK | DOMAINS or _differs(table, key, ["model", "device"]):
        return True
    return _is_work(key) and _differs(table.drop_nulls(key), key, ["model"])


def _belongs(rows: pl.DataFrame, key: str, dimension: str, place: Sequence[str]) -> bool:
    """Whether a setting is part of what each rival is: its number format, its file, or an option that only it has."""
    if _is_work(key) or _differs(rows, key, [*place, dimension]):
        return False
    return key in ("tool", *_FILES) or is_variant(key) or not _differs(rows.drop_nulls(key), key, place)


def _is_work(key: str) -> bool:
    return key in DOMAINS or is_work(key)


def _differs(rows: pl.DataFrame, key: str, within: Sequence[str]) -> bool:
    return bool(rows.select((pl.col(key).n_unique().over(within) > 1).any()).item())
