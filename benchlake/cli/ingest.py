"""`benchlake ingest` and `benchlake formats`."""

import gc
from pathlib import Path
from typing import Annotated

import typer

from benchlake.cli.messages import progress_bar, say
from benchlake.cli.options import DEFAULT_LAKE, Format, FormatOption, LakeOption
from benchlake.cli.output import print_rows

commands = typer.Typer()

_LABELS = "Labels, for what a file leaves unsaid"
_READING = "How to read a file"
_TABLES = "Tables"


def _option(help: str, panel: str | None = None, metavar: str | None = None, *names: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(*names, help=help, rich_help_panel=panel, metavar=metavar)
    return option


@commands.command(epilog="Example: benchlake ingest results/ tuning.log.gz --host jetson --param precision=fp16")
def ingest(
    paths: Annotated[list[Path], typer.Argument(help="Files and folders, gzipped or not.", readable=False)],
    lake: LakeOption = DEFAULT_LAKE,
    experiment: Annotated[str | None, _option("By default, the file's name or its folders.", _LABELS)] = None,
    host: Annotated[str | None, _option("The machine that was measured.", _LABELS)] = None,
    model: Annotated[str | None, _option("The model that was run.", _LABELS)] = None,
    device: Annotated[str | None, _option("CPU, GPU, TPU or any name.", _LABELS)] = None,
    param: Annotated[list[str] | None, _option("A parameter. May be repeated.", _LABELS, "K=V")] = None,
    as_: Annotated[str | None, _option("Skip recognition and use this reader.", _READING, "FORMAT", "--as")] = None,
    encoding: Annotated[str | None, _option("If not UTF-8, UTF-16 or Windows-1252.", _READING, "NAME")] = None,
    decimal: Annotated[str | None, _option("The decimal mark; the other groups thousands.", _READING, ".|,")] = None,
    value: Annotated[
        list[str] | None, _option("A column of values; * is every other one.", _TABLES, "COLUMN=METRIC:UNIT")
    ] = None,
    column: Annotated[
        list[str] | None,
        _option(
            "model, device, host, tool, round, day_first, month_first, ignore or a parameter.", _TABLES, "COLUMN=ROLE"
        ),
    ] = None,
    wide: Annotated[
        str | None, _option("What the value columns' headers are, such as device.", _TABLES, "ROLE")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what each column becomes; store nothing.")] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Fail a file that has a bad line.")] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Read files again, in place of their old rows.")] = False,
    keep: Annotated[bool, typer.Option("--keep", help="Keep both the old and new rows of a rewritten file.")] = False,
    watch: Annotated[bool, typer.Option("--watch", help="Follow new and growing files, until Ctrl-C.")] = False,
    verbose: Annotated[bool, typer.Option("--verbose", help="List every file, however many there are.")] = False,
) -> None:
    """Read logs into the lake. Each file's format is found by itself, and reading one again adds nothing."""
    from benchlake.cli.outcomes import follow, report
    from benchlake.ingest import pipeline
    from benchlake.ingest.options import Hints, Labels, Options
    from benchlake.ingest.outcome import succeeded
    from benchlake.lake.labels import device_name, pairs, param_value

    params = {name: param_value(text) for name, text in pairs("--param", param or []).items()}
    labels = Labels(experiment, host, model, device and device_name(device), params)
    hints = Hints(as_, encoding, decimal, wide, pairs("--value", value or []), pairs("--column", column or []))
    options = Options(labels, hints, strict, replace, keep, dry_run)
    say(f"Lake: {lake.absolute()}" + (" (a dry run: nothing is written)" if dry_run else ""))
    gc.set_threshold(100_000)  # rows pile up and hold no cycles; looking for some takes a sixth of the time
    if watch:
        raise typer.Exit(0 if follow(pipeline.Watcher(lake, paths, options), verbose) else 1)
    with progress_bar("Reading") as progress:
        outcomes = pipeline.ingest(lake, paths, options, progress)
    report(outcomes, lake, verbose, dry_run)
    if not succeeded(outcomes):
        raise typer.Exit(1)


@commands.command(epilog="Example: benchlake formats --format markdown")
def formats(lake: LakeOption = DEFAULT_LAKE, format: FormatOption = Format.TABLE) -> None:
    """List the formats that ingest reads."""
    import polars as pl

    from benchlake.ingest.formats import readers

    print_rows(pl.DataFrame([{"format": r.name, "description": r.description} for r in readers().values()]), format)
