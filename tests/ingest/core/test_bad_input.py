"""Exit statuses and messages: one bad file never stops the others."""

import gzip
import os
import random

import pytest

GOOD = "time_s\n1\n"
LONG = "time_s\n" + "".join(f"{random.Random(n).random()}\n" for n in range(2000))


@pytest.mark.parametrize(
    ("name", "content", "in_a_folder", "words"),
    [
        ("x.csv", "", 0, "it is empty"),
        ("x.csv", "\n \n", 0, "no reader knows it"),
        ("x.txt", "Dear diary\n", 0, "benchlake formats"),
        ("x.csv", bytes(range(256)), 0, "--encoding"),
        ("x.zip", b"PK\x03\x04\0", 0, "Unpack it"),
        ("results.xls", b"\xd0\xcf\0", 0, "XLSX or CSV"),
        ("results.xlsx", b"PK\x03\x04\0", 0, "not a whole workbook"),
        ("x.csv.gz", gzip.compress(LONG.encode())[:-20], 1, "cut off"),
        ("x.csv", LONG.encode() + b"\x81\n", 1, "line 2002: it is not UTF-8"),
        ("x.csv", "time_s\nfast\n", 1, "line 2: 'fast'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_its_cause(benchlake, name, content, in_a_folder, words):
    folder = benchlake.write("good.csv", GOOD).parent
    for path, status in ((benchlake.write(name, content).parent, in_a_folder), (folder / name, 1)):
        result = benchlake("ingest", path, "--verbose")
        assert (result.status, name in result.err, words in result.said) == (status, True, True), result.said
    assert benchlake.sql("SELECT count(*) FROM samples") == [(1,)]


def test_links_and_special_files(benchlake):
    folder = benchlake.write("good.csv", GOOD).parent
    (folder / "dangling").symlink_to("gone")
    (folder / "itself").symlink_to("itself")
    (folder / "upwards").symlink_to(folder)
    os.mkfifo(folder / "pipe")
    result = benchlake("ingest", folder, folder / "absent")
    assert result.status == 1
    for words in ("dangling: it is a link to gone", "itself: it cannot be read", "upwards: it is a link that loops"):
        assert words in result.said
    assert "pipe: it is no regular file" in result.said and "absent: it is not there" in result.said
    assert benchlake.sql("SELECT count(*) FROM samples") == [(1,)]


def test_an_unreadable_file(benchlake, monkeypatch):
    def refuse(path, *rest, real=os.open, **more):  # permissions do not stop root, whom CI may run as
        if str(path).endswith("secret.csv"):
            raise PermissionError(13, "Permission denied")
        return real(path, *rest, **more)

    monkeypatch.setattr(os, "open", refuse)
    said = benchlake.ingest({"secret.csv": LONG, "good.csv": GOOD}, status=1).said
    assert "secret.csv: it cannot be read (Permission denied)" in said
    assert benchlake.sql("SELECT count(*) FROM samples") == [(1,)]


def test_nothing_recognised_is_status_1_and_makes_no_lake(benchlake):
    result = benchlake("ingest", benchlake.write("notes.txt", "hello\n").parent)
    assert (result.status, "No benchmark log" in result.err, benchlake.lake.exists()) == (1, True, False)


def test_hidden_folders_are_read_only_when_named(benchlake):
    hidden = benchlake.write(".cache/t.csv", GOOD).parent
    assert "hidden folder" in benchlake("ingest", hidden.parent, "--verbose").said
    assert benchlake("ingest", hidden).status == 0


def test_code_is_opened_only_when_named(benchlake):
    path = benchlake.write("sample.PY", "first,avgTail\n2,1\n")
    assert "a picture, code or a model" in benchlake("ingest", path.parent, "--verbose").said
    assert benchlake("ingest", path).status == 0


def test_strict_fails_a_file_with_a_bad_line(benchlake):
    files = {"bad.csv": "time_s\n2\nOOM\n", "good.csv": GOOD}
    assert "line 3" in benchlake.ingest(files, "--strict", status=1).said
    assert benchlake.sql("SELECT value FROM samples") == [(1,)]
    assert "found 1 bad line" in benchlake.ingest(files).said


def test_a_dry_run_reports_and_writes_nothing(benchlake):
    said = benchlake.ingest({"a.csv": GOOD, "b.csv": GOOD}, "--dry-run").said
    assert ("read as table 1" in said, "duplicate 1" in said, benchlake.lake.exists()) == (True, True, False)


def test_as_overrides_recognition_and_says_when_it_does_not_fit(benchlake):
    assert "first,avgTail" in benchlake.ingest({"t.csv": GOOD}, "--as", "latency_csv", status=1).said
    assert "table" in benchlake.ingest({"t.csv": GOOD}, "--as", "tabel", status=2).said


@pytest.mark.parametrize("options", [["--encoding", "klingon"], ["--encoding", "hex"], ["--replace", "--keep"]])
def test_wrong_usage(benchlake, options):
    assert options[0] in benchlake.ingest({"t.csv": GOOD}, *options, status=2).err


def test_a_log_cut_inside_a_character_is_read(benchlake):
    text = "time_s,model\n" + "1,é\n" * 3000
    assert "line 3001, the last" in benchlake.ingest({"t.csv": text.encode()[:-2]}).said
    assert benchlake.sql("SELECT count(*) FROM samples") == [(3000,)]


def test_a_name_that_is_not_utf_8_is_stored_and_known_again(benchlake):
    file = {os.fsdecode(b"caf\xe9\x1b[2J.csv"): GOOD}
    assert "\x1b" not in benchlake.ingest(file).err
    assert "unchanged 1" in benchlake.ingest(file).said


def test_timestamps_go_even_below_a_ci_job_s_own_lines(benchlake):
    benchlake.ingest({"t.csv": "Started\n" * 5 + "[05:06:07] time_s\n[05:06:08] 4\n"}, "--strict")
    assert benchlake.sql("SELECT value FROM samples") == [(4,)]


def test_a_number_that_overflows_fails_its_file(benchlake):
    assert "too large" in benchlake.ingest({"t.csv": "first,avgTail\n1e308,-1e308\n"}, status=1).said


def test_many_like_messages_are_cut_short_but_hide_no_other(benchlake):
    for n in range(30):
        benchlake.write(f"{n}.log", f"call label_{n} took 4.5 ms\n")
    folder = benchlake.write("z.zip", b"PK\0").parent
    said = benchlake("ingest", folder).said
    assert ("25 more files like those" in said, "Unpack it" in said) == (True, True)
    assert benchlake("ingest", folder, "--verbose").said.count("label_") == 30


def test_half_a_character_in_a_parameter_leaves_the_lake_readable(benchlake):
    benchlake.ingest({"t.jsonl": '{"tag": "\\ud800", "time_s": 1}\n'})
    assert benchlake.sql("SELECT params FROM runs") == [({"tag": "\\ud800"},)]
