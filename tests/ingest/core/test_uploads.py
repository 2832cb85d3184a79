import io
import random
import zipfile

import pytest

from benchlake.ingest.options import Labels
from benchlake.ingest.outcome import Fate
from benchlake.ingest.staging import StagedUpload

PAIR = b"first,avgTail\n2,1\n"
TABLE = b"time_s\n1\n"
RUNS = "SELECT path, experiment, model FROM runs ORDER BY 1"


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name, (2031, 1, 1, 0, 0, 0)), content, method)
    return buffer.getvalue()


@pytest.fixture
def upload(benchlake):
    return lambda files, **options: StagedUpload(files.items(), **options).store(benchlake.lake)


def test_an_upload_is_known_by_its_name(benchlake, upload):
    outcomes = upload({"a.csv": PAIR, "notes.txt": b"hello\n"})
    assert [(o.path, o.fate) for o in outcomes] == [("a.csv", Fate.READ), ("notes.txt", Fate.NOT_RECOGNISED)]
    assert benchlake.sql(RUNS) == [("a.csv", "a.csv", None)]
    assert upload({"a.csv": PAIR})[0].fate is Fate.UNCHANGED
    assert upload({"b.csv": PAIR})[0].reason == "it is a copy of a.csv"
    assert upload({"a.csv": TABLE})[0].fate is Fate.FAILED
    upload({"a.csv": PAIR + b"3,1\n"}, labels=Labels(model="m"))
    firsts = "SELECT path, model, value FROM samples WHERE metric = 'first_latency_s' ORDER BY value"
    assert benchlake.sql(firsts) == [("a.csv", None, 2), ("a.csv", "m", 3)]


def test_equal_uploads_from_two_boards_are_both_kept_and_what_was_removed_stays_out(benchlake, upload):
    for host in ("a", "b", "b"):
        upload({"r.csv": TABLE}, labels=Labels(host=host))
        upload({f"{host}.zip": zipped({"r.csv": TABLE, "own.csv": f"time_s\n{ord(host)}\n"})}, labels=Labels(host=host))
    assert benchlake.sql("SELECT host, value FROM samples ORDER BY ALL") == [("a", 1), ("a", 97), ("b", 1), ("b", 98)]
    benchlake("lake", "remove", "--where", "host = 'b'", "--yes")
    upload({"r.csv": TABLE + b"2\n"}, labels=Labels(host="b"))
    assert benchlake.sql("SELECT value FROM samples WHERE host = 'b'") == [(2,)]


@pytest.mark.parametrize(
    ("member", "path", "experiment", "model"),
    [
        ("results/old/net/a.csv", "results.ZIP/results/old/net/a.csv", "results/old", "net"),
        ("old\\net\\a.csv", "results.ZIP/old/net/a.csv", "results/old", "net"),
        ("./net/a.csv", "results.ZIP/net/a.csv", "results", "net"),
        ("a.csv", "results.ZIP/a.csv", "results", "results"),
    ],
)
def test_a_zip_is_read_as_a_folder_of_its_name(benchlake, upload, member, path, experiment, model):
    junk = {"__MACOSX/net/._a.csv": b"\0", ".DS_Store": b"\0", "empty/": b""}
    assert [outcome.path for outcome in upload({"results.ZIP": zipped({member: PAIR, **junk})})] == [path]
    assert benchlake.sql(RUNS) == [(path, experiment, model)]


def test_what_a_zip_holds_besides_logs_is_passed_over(upload):
    outcomes = upload({"r.zip": zipped({".git/config": b"x", "README": b"x", "t.csv": TABLE})})
    assert [(o.path, o.is_fault) for o in outcomes] == [
        (f"r.zip/{name}", False) for name in (".git", "README", "t.csv")
    ]


def test_a_checkpoint_is_not_unpacked(upload):
    [outcome] = upload({"model.zip": zipped({"model/data.pkl": b".", "model/version": b"3", "model/t.csv": TABLE})})
    assert (outcome.path, outcome.fate is Fate.READ) == ("model.zip", False)


def test_two_files_of_one_name(benchlake):
    outcomes = StagedUpload([("t.csv", TABLE), ("t.csv", TABLE), ("t.csv", PAIR)]).store(benchlake.lake)
    assert [(o.fate, "same name" in o.reason) for o in outcomes] == [(Fate.FAILED, True), (Fate.READ, False)]


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        *(
            ("x.zip", zipped({"fine.csv": PAIR, path: PAIR}), "leads out of its folder")
            for path in ("../x.csv", "a/../../x.csv", "/x.csv", "..\\x.csv", "C:\\x.csv")
        ),
        ("../x.csv", PAIR, "leads out of its folder"),
        ("x.zip", zipped({"a.csv": PAIR})[:-10], "damaged zip"),
        ("x.zip", zipped({"a.csv": PAIR, "b.csv": b"1234"}, zipfile.ZIP_STORED).replace(b"1234", b"1235"), "damaged"),
        ("x.zip", zipped({}), "no file"),
        ("x.zip", zipped({"a": PAIR, "a/b.csv": PAIR}), "cannot be saved"),
        ("x.zip", zipped({"a/" * 60 + "b.csv": PAIR}), "folders deep"),
        ("x.zip", zipped({"a.csv": PAIR}, zipfile.ZIP_BZIP2), "other than deflate"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_zip_is_refused_whole_and_the_rest_is_read(benchlake, upload, name, content, words):
    refused, read = upload({name: content, "good.csv": TABLE})
    assert (refused.path, refused.fate, words in refused.reason, read.fate) == (name, Fate.FAILED, True, Fate.READ)
    assert benchlake.sql("SELECT path FROM sources") == [("good.csv",)]


@pytest.mark.parametrize("limit", ["MAX_UPLOAD_MIB", "MAX_UNPACKED_MIB", "MAX_ZIP_FILES"])
def test_an_upload_past_a_limit_is_refused(upload, monkeypatch, limit):
    monkeypatch.setattr(f"benchlake.ingest.uploads.{limit}", 0)
    [outcome] = upload({"x.zip": zipped({"a.csv": PAIR})})
    assert (outcome.fate, "the limit" in outcome.reason) == (Fate.FAILED, True)


def test_any_damage_to_a_zip_gives_outcomes(upload):
    whole, rng = zipped({"net/a.csv": PAIR}), random.Random(0)
    damaged = {f"{at}.zip": whole[:at] + bytes([rng.randrange(256)]) + whole[at + 1 :] for at in range(len(whole))}
    assert {outcome.path.partition("/")[0] for outcome in upload(damaged)} == set(damaged)
