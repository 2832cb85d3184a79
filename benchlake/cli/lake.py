"""`benchlake lake`: looking after a lake."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from benchlake.api.lake import Lake
from benchlake.charts.terminal import printable
from benchlake.cli.messages import progress_bar, say, warn
from benchlake.cli.options import DEFAULT_LAKE, Format, FormatOption, LakeOption, WhereOption
from benchlake.cli.output import print_rows
from benchlake.errors import BenchlakeError, LakeError, UsageError
from benchlake.notices import Phrase, counted

if TYPE_CHECKING:
    from benchlake.lake.snapshot import Snapshot
    from benchlake.lake.upkeep.check import CheckReport

commands = typer.Typer(help="Look after a lake.", epilog="Example: benchlake lake status", no_args_is_help=True)

YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]
_LISTED = 20
_UNDO = "`benchlake lake undo` takes that back."


@commands.command(epilog="Example: benchlake lake status --where \"device = 'GPU'\"")
def status(where: WhereOption = None, lake: LakeOption = DEFAULT_LAKE, format: FormatOption = Format.TABLE) -> None:
    """Show what the lake holds, by experiment and host."""
    from benchlake.analysis.units import readable
    from benchlake.lake.upkeep.status import holdings

    snapshot = _open(lake)
    manifest = snapshot.manifest
    size = readable("size_bytes", sum(facts.bytes for facts in manifest.files.values()))
    say(
        f"{counted(manifest.rows('sources'), 'source')} and {counted(manifest.rows('runs'), 'run')} in "
        f"{counted(len(manifest.files), 'file')} of {size} in all. Format {manifest.format_version}."
    )
    print_rows(holdings(snapshot, _run_ids(snapshot, where)), format)


@commands.command(
    epilog="Example: benchlake lake relabel --where \"experiment = 'old'\" --set host=pi4 --set threads=4"
)
def relabel(
    where: Annotated[str, typer.Option("--where", metavar="SQL", help="A condition on runs; true for all.")],
    set_: Annotated[
        list[str],
        typer.Option(
            "--set", metavar="K=V", help="experiment, host, tool, model, device, note or a parameter. K= unsets."
        ),
    ],
    yes: YesOption = False,
    lake: LakeOption = DEFAULT_LAKE,
) -> None:
    """Change the labels, parameters or note of runs. The change outlasts a new ingest or merge."""
    from benchlake.lake.labels import pairs
    from benchlake.lake.upkeep import edit

    changes = edit.parse_changes(pairs("--set", set_))
    snapshot = _open(lake)
    run_ids = _chosen(snapshot, where)
    words = ", ".join(
        f"unset {name}" if value is None else f"set {name} to {value!r}" for name, value in changes.items()
    )
    _confirm(snapshot, run_ids, f"In {counted(len(run_ids), 'run')}, {words}?", yes)
    say(f"Relabelled {counted(edit.relabel_runs(lake, run_ids, changes), 'run')}. {_UNDO}")


@commands.command(epilog="Example: benchlake lake remove --where \"status = 'failed'\"")
def remove(
    where: Annotated[str | None, typer.Option("--where", metavar="SQL", help="A condition on runs.")] = None,
    source: Annotated[
        list[int] | None, typer.Option("--source", metavar="ID", help="A source_id, even one with no runs.")
    ] = None,
    yes: YesOption = False,
    lake: LakeOption = DEFAULT_LAKE,
) -> None:
    """Remove runs and their values. They stay out when their logs are read again; the logs are not touched."""
    from benchlake.lake.quoting import one_of
    from benchlake.lake.upkeep import edit

    if (where is None) == (not source):
        raise UsageError("Say what to remove, with either --where or --source.")
    snapshot = _open(lake)
    if source:
        if missing := set(source) - set(snapshot.frame("SELECT source_id FROM sources")["source_id"]):
            raise BenchlakeError(f'There is no source {min(missing)}. `benchlake sql "FROM sources"` lists them.')
        run_ids = _run_ids(snapshot, one_of("source_id", source))
        what = f"{counted(len(set(source)), 'source')} and {counted(len(run_ids), 'run')}"
        _confirm(snapshot, run_ids, f"Remove {what}?", yes)
        say(f"Removed {counted(edit.remove_sources(lake, source), 'source')}. {_UNDO}")
    else:
        run_ids = _chosen(snapshot, where or "")
        _confirm(snapshot, run_ids, f"Remove {counted(len(run_ids), 'run')}?", yes)
        say(f"Removed {counted(edit.remove(lake, run_ids), 'run')}. {_UNDO}")


@commands.command(epilog="Example: benchlake lake merge boards/pi4 boards/jetson")
def merge(
    others: Annotated[list[Path], typer.Argument(metavar="OTHER...", help="The lakes to take from.", readable=False)],
    lake: LakeOption = DEFAULT_LAKE,
) -> None:
    """Gather other lakes into this one. Merging again adds only what is new."""
    from benchlake.lake.upkeep import merge as merging

    say(f"Lake: {lake.absolute()}")
    failed = False
    for other in others:
        try:
            merged = merging.merge(lake, other)
        except LakeError as error:
            say(Phrase("Not merged: {}: {}", other, error.text), "red")
            failed = True
            continue
        parts = [
            f"{counted(merged.added, 'run')} added",
            f"{merged.updated:,} updated",
            f"{merged.known:,} here already",
        ]
        parts += [f"{merged.removed_here:,} removed here earlier and left out"] if merged.removed_here else []
        parts += [f"new queries: {', '.join(merged.queries)}"] if merged.queries else []
        say(f"{other}: {', '.join(parts)}.")
        _list(
            "These have other results under the same path. Both are kept; "
            "if one repeats the other, take it out with `lake remove`:",
            merged.namesakes,
        )
    if failed:
        raise typer.Exit(1)


@commands.command(epilog="Example: benchlake lake export for-review --where \"host = 'pi4'\"")
def export(
    destination: Annotated[Path, typer.Argument(metavar="DEST", help="A new or empty folder.")],
    where: WhereOption = None,
    lake: LakeOption = DEFAULT_LAKE,
) -> None:
    """Write a lake to hand on, with the named queries and with no home folder and no secret in it."""
    from benchlake.lake.upkeep import export as exporting

    snapshot = _open(lake)
    run_ids = None if where is None else _chosen(snapshot, where)
    count = exporting.export(snapshot.folder, snapshot.manifest, destination, run_ids)
    say(f"Exported {counted(count, 'run')} to {destination.absolute()}")


@commands.command(epilog="Example: benchlake lake log")
def log(lake: LakeOption = DEFAULT_LAKE, format: FormatOption = Format.TABLE) -> None:
    """List the removals, replacements, relabellings and merges that can be undone, the newest first."""
    changes = Lake(lake).log()
    say(f"Lake: {lake.absolute()}")
    print_rows(changes, format)


@commands.command(epilog="Example: benchlake lake undo --yes")
def undo(yes: YesOption = False, lake: LakeOption = DEFAULT_LAKE) -> None:
    """Take back the last change that `lake log` lists. What has been read or measured since stays."""
    from benchlake.lake.upkeep.undo import in_words, nothing_to_undo

    changes = Lake(lake).log()
    say(f"Lake: {lake.absolute()}")
    if changes.is_empty():
        raise nothing_to_undo()
    last = changes.row(0, named=True)
    words = in_words(last["change"], last["runs"], last["subject"])
    _ask(f"The last change, of {last['at']:%Y-%m-%d %H:%M} UTC, was to {words}. Undo it?", yes)
    Lake(lake).undo(last["change_id"])
    say(f"Undone: {words}.")


@commands.command(epilog="Example: benchlake lake compact --purge")
def compact(
    purge: Annotated[bool, typer.Option("--purge", help="Also delete at once what is kept for `lake undo`.")] = False,
    lake: LakeOption = DEFAULT_LAKE,
) -> None:
    """Rewrite small files as few, and free the space of files that were replaced a while ago."""
    from benchlake.analysis.units import readable
    from benchlake.lake import manifest
    from benchlake.lake.stored.sweeping import RETIRED_FOR_S
    from benchlake.lake.upkeep import edit

    manifest.require(lake)
    say(f"Lake: {lake.absolute()}")
    compacted = edit.compact(lake, purge)
    before, after = compacted.files_before, compacted.files_after
    say(f"The lake is compact: {counted(after, 'file')}." if before == after else f"{before:,} files became {after:,}.")
    if purge:
        _list("These changes can no longer be undone:", list(map(str, compacted.lost)))
        say(f"Freed {readable('size_bytes', compacted.freed_bytes)}.")
    elif before != after:
        say(f"The old ones stay for open readers, until a change or compact at least {RETIRED_FOR_S // 60} minutes on.")


@commands.command(epilog="Example: benchlake lake check --save-to rescued")
def check(
    save_to: Annotated[
        Path | None, typer.Option("--save-to", metavar="DIR", help="Copy all that is sound into a new lake.")
    ] = None,
    restore: Annotated[
        bool, typer.Option("--restore", help="Put back the runs of files that the manifest did not know.")
    ] = False,
    lake: LakeOption = DEFAULT_LAKE,
) -> None:
    """Find missing, damaged and unknown files, and say what can be saved. Only --restore changes the lake."""
    from benchlake.lake.upkeep import check as checking
    from benchlake.lake.upkeep import recovery

    say(f"Lake: {lake.absolute()}")
    if restore:
        say(f"Restored {counted(recovery.restore(lake), 'run')}.")
    with progress_bar("Checking") as progress:
        report = checking.check(lake, progress)
    if report.faults:
        _report_damage(report)
    else:
        files = counted(sum(map(len, report.sound.values())), "file")
        say(f"The lake is sound: {files} and {counted(report.runs.height, 'run')}.", "green")
    for found in report.unknown:
        held = f"{counted(found.runs, 'run')} that the lake lacks" if found.runs else "no whole run that the lake lacks"
        held = "labels that the lake lacks" if found.labels and not found.runs else held
        warn(f"The manifest does not know {counted(found.count, 'file')} in {found.folder}, with {held}.")
        labels = [", ".join(f"{k.removeprefix('params.')}={v}" for k, v in given.items()) for given in found.labels]
        _list("Keep those files. Values that the lake has since read under other labels were first given:", labels)
    command = f"benchlake lake check --lake {shlex.quote(str(lake))}"
    if save_to:
        checking.save(report, save_to)
        say(f"Saved to {save_to.absolute()}. Look it over, then use it in place of this lake, which is as it was.")
    elif any(fault.fault != checking.SET_ASIDE for fault in report.faults):
        say("Put those files back from a backup, or copy all that can be saved into a new lake:")
        say(f"  {command} --save-to NEW_FOLDER")
        raise typer.Exit(1)
    elif report.faults or any(found.runs for found in report.unknown):
        say(f"An older manifest may have been restored. This puts back what was set aside:\n  {command} --restore")
        raise typer.Exit(1)


def _report_damage(report: CheckReport) -> None:
    for fault in report.faults:
        say(f"{fault.path} is {fault.fault}.", "red")
    say(f"{counted(report.count('whole'), 'run')} can be saved whole.")
    if unlabelled := report.count("unlabelled"):
        warn(f"The values of {counted(unlabelled, 'run')} can be saved without their labels.")
    for fate, words in (("partial", "can be saved in part"), ("lost", "cannot be saved")):
        paths = report.runs.filter(fate=fate)["path"].unique().sort().to_list()
        _list(f"{counted(report.count(fate), 'run')} {words}, from:", paths)
    if unlabelled:  # the logs would give each value its file's last labels
        say("Where you have a backup, `benchlake lake merge` brings its runs into the saved lake, with their labels.")
    elif report.count("whole") < report.runs.height:
        say("Where you still have the logs, `benchlake ingest --replace` reads them again into the saved lake.")
        say("Give it no labels: each value gets back its own.")


def _list(title: str, paths: Sequence[str]) -> None:
    if paths:
        more = [f"... and {len(paths) - _LISTED:,} more"] if len(paths) > _LISTED else []
        warn("\n  ".join([title, *paths[:_LISTED], *more]))


def _open(folder: Path) -> Snapshot:
    from benchlake.lake.snapshot import open_lake

    snapshot = open_lake(folder)
    say(f"Lake: {snapshot.folder}")
    return snapshot


def _run_ids(snapshot: Snapshot, where: str | None) -> list[int]:
    from benchlake.analysis.scope import Scope

    return Scope(snapshot, "runs", conditions=(where,)).runs["run_id"].to_list()


def _chosen(snapshot: Snapshot, where: str) -> list[int]:
    if not where.strip():  # as from a script's unset variable, which must not stand for every run
        raise UsageError("--where is empty. Give a condition, or `true` for every run.")
    if not (run_ids := _run_ids(snapshot, where)):
        raise BenchlakeError(f"No run meets the condition {where}. Nothing was changed.")
    return run_ids


def _confirm(snapshot: Snapshot, run_ids: list[int], question: str, yes: bool) -> None:
    from benchlake.lake.upkeep.status import holdings

    if run_ids:
        print_rows(holdings(snapshot, run_ids), Format.TABLE)
    _ask(question, yes)


def _ask(question: str, yes: bool) -> None:
    try:
        agreed = yes or typer.confirm(printable(question), err=True)
    except typer.Abort:
        agreed = False
    if not agreed:
        say("Nothing was changed. Answer y, or pass --yes.")
        raise typer.Exit(1)
