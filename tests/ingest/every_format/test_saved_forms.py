"""A file as people really save it gives the clean file's records."""

import csv
import gzip
import io
import json
import re
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace

import pytest

from benchlake.ingest import formats
from benchlake.ingest.log import Log
from benchlake.ingest.options import Hints
from benchlake.ingest.outcome import Fate
from benchlake.ingest.refusals import Declined
from benchlake.ingest.staging import StagedUpload

TEXT = ("console", "csv", "json", "jsonl")
ALL = (*TEXT, "binary")


@dataclass(frozen=True)
class Form:
    name: str
    kinds: tuple[str, ...]
    edit: Callable[[str], str] | None = None
    pack: Callable[[bytes], bytes] = bytes
    rename: Callable[[str], str] = str
    folder: str = "saved"
    encoding: str | None = None


def each_line(template):
    return lambda text: "".join(template.format(line) + "\n" for line in text.splitlines())


def as_table(cell=str, header=str, before=(), between=(), **dialect):
    def edit(text):
        delimiter = next(mark for mark in "\t;," if mark in text)
        first, *rows = csv.reader(text.splitlines(), delimiter=delimiter, skipinitialspace=True)
        width = max(map(len, [first, *rows]))
        before_rows, gaps = ([[start] + [""] * (width - 1) for start in starts] for starts in (before, between))
        out = io.StringIO()
        writer = csv.writer(out, **{"delimiter": delimiter, **dialect})
        writer.writerows([*before_rows, map(header, first)])
        writer.writerows(line for row in rows for line in (*gaps, map(cell, row)))
        return out.getvalue()

    return edit


def whole_numbers(ending):
    return as_table(lambda cell: re.sub(r"^\d+(?=$| (?!x ))", rf"\g<0>{ending}", cell))


def as_json(**style):
    return lambda text: json.dumps(json.loads(text), **style)


def with_floats(text):
    def respelt(document):
        return json.dumps(json.loads(document, parse_int=float))

    try:
        return respelt(text) + "\n"
    except json.JSONDecodeError:
        return re.sub(r"(?m)^[{\[].*", lambda line: respelt(line[0]), text)


def decimal_comma(cell):
    return re.sub(r"^(-?\d+)\.(?=\d+(?:$| |e))", r"\1,", cell)


FORMS = [
    Form("CRLF", TEXT, lambda text: text.replace("\n", "\r\n")),
    Form("CR CR LF", TEXT, lambda text: text.replace("\n", "\r\r\n")),
    Form("CR", TEXT, lambda text: text.replace("\n", "\r")),
    Form("BOM", TEXT, lambda text: "\ufeff" + text),
    Form("no last newline", TEXT, lambda text: text.rstrip("\n")),
    Form("blank lines", TEXT, lambda text: "\n\n" + text.replace("\n", "\n\n")),
    Form("trailing spaces", TEXT, each_line("{}  ")),
    Form("UTF-16", TEXT, lambda text: text.replace("\n", "\r\n"), encoding="utf-16"),
    Form("gzipped", ALL, pack=gzip.compress, rename="{}.gz".format),
    Form("upper-case extension", ALL, rename=lambda name: re.sub(r"\.\w+$", lambda end: end[0].upper(), name)),
    Form("spaces and accents in the path", ALL, folder="Mesures d'été [1] 50%"),
    Form("colours", ("console",), each_line("\x1b[1;32m{}\x1b[0m")),
    Form("GitHub's timestamps", ("console", "csv"), each_line("2031-03-04T05:06:07.1234567Z {}")),
    Form("GitLab's timestamps", ("console",), each_line("2031-03-04T05:06:07.123456Z 01O {}")),
    Form("Jenkins's timestamps", ("console",), each_line("[2031-03-04T05:06:07.123Z] {}")),
    Form("clock times", ("console",), each_line("[05:06:07] {}")),
    Form("upper-case header", ("csv",), as_table(header=lambda cell: cell if "tiny" in cell else cell.upper())),
    Form("semicolons", ("csv",), as_table(delimiter=";")),
    Form("decimal commas", ("csv",), as_table(decimal_comma, delimiter=";")),
    Form("commas", ("csv",), as_table(delimiter=",")),
    Form("tabs", ("csv",), as_table(delimiter="\t")),
    Form("quoted cells", ("csv",), as_table(quoting=csv.QUOTE_ALL)),
    Form("empty rows", ("csv",), as_table(between=[""])),
    Form("a title", ("csv",), as_table(before=["Measured in room 4", ""])),
    Form("8.0", ("csv",), whole_numbers(".0")),
    Form("8e0", ("csv",), whole_numbers("e0")),
    Form("8.0", ("json", "jsonl"), with_floats),
    Form("one line", ("json",), as_json(separators=(",", ":"))),
    Form("indented", ("json",), as_json(indent="\t")),
]


def records(path, encoding=None):
    log = Log(str(path), hints=Hints(encoding=encoding))
    reader = formats.recognise(log)
    assert reader in formats.shortlists([log])[0], "the file shows none of its reader's marks"
    runs = [
        (asdict(replace(run, trials=None)), None if run.trials is None else run.trials.drop("line").to_dicts())
        for run in formats.read(reader, log)
    ]
    return reader.name, runs, log.skipped


def test_every_format_has_a_fixture(samples):
    assert {sample.format for sample in samples} == set(formats.readers())


def test_a_fixture_is_read_by_its_own_reader_alone(sample):
    log = Log(str(sample.path))
    takers = [reader for reader in formats.readers().values() if not reader.last_resort and reader.recognise(log)]
    assert [reader.name for reader in takers] in ([], [sample.format])
    assert formats.recognise(log).name == sample.format


def test_a_saved_form_gives_the_same_records(sample, form, tmp_path):
    content = sample.path.read_bytes()
    if form.edit:
        content = form.edit(content.decode()).encode(form.encoding or "utf-8")
    saved = sample.save(tmp_path / form.folder, form.pack(content), form.rename(sample.path.name))
    for other in saved.parent.iterdir() if form.encoding else ():
        if other != saved and other.suffix == ".json":
            other.write_bytes(other.read_text().encode(form.encoding))
    name, runs, skipped = records(sample.path)
    # A monitor's log reports every line that is no reading, since a title looks like a shell's prompt.
    title = (sample.format, form.name) == ("nvidia_smi_csv", "a title")
    assert records(saved) == (name, runs, skipped + title)


def test_utf_16_without_its_mark_names_its_option(tmp_path):
    (saved := tmp_path / "t.csv").write_bytes("model,time_s\nm,2\n".encode("utf-16-le"))
    with pytest.raises(Declined, match="encoding"):
        records(saved)
    assert records(saved, "utf-16-le")[0] == "table"


def test_no_temporary_folder_shows_in_an_upload(samples, benchlake, monkeypatch):
    (scratch := benchlake.folder / "scratch_zone").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    outcomes = StagedUpload((s.path.name, s.path.read_bytes()) for s in samples).store(benchlake.lake)
    assert Fate.READ in {outcome.fate for outcome in outcomes}
    everything = json.dumps([benchlake.sql("FROM runs"), benchlake.sql("FROM sources"), repr(outcomes)])
    assert "scratch_zone" not in everything
    assert not re.search(r'"(files|tmp\w+)"', everything)
    assert not list(scratch.iterdir())
