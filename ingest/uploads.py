"""Putting the Data page's files and zips on disk. A file in a zip is known as `results.zip/model/file.csv`."""

import io
import os
import re
import shutil
import zlib
from dataclasses import replace
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from benchlake.ingest.outcome import Outcome
from benchlake.ingest.refusals import BadFile
from benchlake.ingest.sources.finding import InputFile, find

MAX_UPLOAD_MIB = 200
MAX_UNPACKED_MIB = 2048
MAX_ZIP_FILES = 50_000
MAX_DEPTH = 50

_ON_DISK = "Unpack it, and upload its files in parts"
_JUNK = re.compile(r"(?:^|[/\\])(?:__MACOSX|\._[^/\\]*|\.DS_Store|Thumbs\.db)(?:[/\\]|$)")
_DAMAGE = (BadZipFile, zlib.error, EOFError, ValueError, OverflowError, NotImplementedError, RuntimeError)

Placed = tuple[list[InputFile], list[Outcome]]


def place(name: str, content: bytes, scratch: Path, number: int) -> Placed:
    """Plain files share a folder, so that one can open another beside it. A zip has a folder to itself."""
    if len(content) > MAX_UPLOAD_MIB * 2**20:
        raise BadFile(f"it is over {MAX_UPLOAD_MIB} MiB, the limit for an upload. Zip it, or split it")
    parts = _parts(name)
    if name.lower().endswith(".zip"):
        try:
            with ZipFile(io.BytesIO(content)) as archive:
                if not _is_checkpoint(archive):
                    return _unpack(archive, parts, scratch / str(number))
        except _DAMAGE as error:
            raise BadFile(f"it is a damaged zip ({str(error)[:200]}). Make it again") from error
    top = scratch / "files"
    path = top.joinpath(*parts)
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "xb") as file:
        file.write(content)
    return [InputFile(str(path), str(top / parts[0]), os.path.join(*parts), str(top))], []


def _unpack(archive: ZipFile, name: list[str], top: Path) -> Placed:
    """A zip counts as a folder of its own name, unless that is just what it holds."""
    members = _members(archive)
    stem = name[-1][: -len(".zip")].strip(".") or name[-1]
    base = top if all(len(parts) > 1 and parts[0] == stem for _, parts in members) else top / stem
    for member, parts in members:
        path = base.joinpath(*parts)
        path.parent.mkdir(parents=True, exist_ok=True)
        with archive.open(member) as packed, open(path, "xb") as file:
            shutil.copyfileobj(packed, file)

    def known_as(path: str) -> str:
        return os.path.normpath(os.path.join(*name, os.path.relpath(path, base)))

    files, others = find([top / stem])
    return (
        [InputFile(found.path, found.root, known_as(found.path), str(top)) for found in files],
        [replace(outcome, path=known_as(outcome.path)) for outcome in others],
    )


def _members(archive: ZipFile) -> list[tuple[ZipInfo, list[str]]]:
    """The files to unpack. `zipfile` reads no further than the sizes that are checked here."""
    if len(archive.infolist()) > MAX_ZIP_FILES:
        raise BadFile(f"it holds over {MAX_ZIP_FILES:,} files, the limit for a zip. {_ON_DISK}")
    members = [m for m in archive.infolist() if not (m.filename.endswith(("/", "\\")) or _JUNK.search(m.filename))]
    if not members:
        raise BadFile("it is a zip with no file in it")
    if sum(member.file_size for member in members) > MAX_UNPACKED_MIB * 2**20:
        raise BadFile(f"it unpacks to over {MAX_UNPACKED_MIB:,} MiB, the limit for a zip. {_ON_DISK}")
    if any(member.flag_bits & 1 or member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for member in members):
        raise BadFile(f"it has a password, or a compression other than deflate. {_ON_DISK}")
    return [(member, _parts(member.filename)) for member in members]


def _parts(name: str) -> list[str]:
    parts = [part for part in re.split(r"[/\\]", name) if part not in ("", ".")]
    if not parts or ".." in parts or "\0" in name or re.match(r"[/\\]|[A-Za-z]:[/\\]", name):
        raise BadFile(f"the path '{name[:200]}' leads out of its folder. Zip or upload the files with plain names")
    if len(parts) > MAX_DEPTH:
        raise BadFile(f"the path '{name[:200]}' is over {MAX_DEPTH} folders deep, the limit. {_ON_DISK}")
    return parts


def _is_checkpoint(archive: ZipFile) -> bool:
    """`torch.save` writes a zip, whatever the file is called."""
    return {"data.pkl", "version"} <= {name.partition("/")[2] for name in archive.namelist()}
