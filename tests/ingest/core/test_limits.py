"""Input past a limit is refused with the limit's name. Most tests lower the limit; the slow ones meet the real one."""

import gzip
import subprocess
import sys

import pytest

ROWS = "n,run,time_s\n" + "".join(f"{n},{n},1\n" for n in range(2000))


@pytest.mark.parametrize(
    ("limit", "name", "content", "words"),
    [
        ("log.MAX_FILE_BYTES", "t.csv", ROWS, "the limit for one file"),
        ("log.MAX_UNZIPPED_BYTES", "t.csv.gz", gzip.compress(ROWS.encode()), "it unpacks to over"),
        ("text.MAX_LINE_BYTES", "t.csv", ROWS + "9" * 5000, "line 2002: it is over"),
        ("readers.table.runs.MAX_RUNS", "t.csv", ROWS, "--column n=ignore"),
        ("readers.table.runs.MAX_LABELS", "t.csv", ROWS, "--column n=ignore"),
        ("readers.table.runs.MAX_ROUNDS", "t.csv", ROWS, "1,000 rounds"),
        ("readers.table.MAX_COLUMNS", "t.csv", "time_s" + ",a" * 1000 + "\n", "1,000 columns"),
        (
            "markdown.MAX_TABLE_CHARS",
            "t.log",
            "| n | time_s |\n|--|--|\n" + "| 1 | 2 |\n" * 200,
            "its tables hold over",
        ),
        ("readers.latency_csv.MAX_VALUES", "t.csv", "first,avgTail\n" + "1,1\n" * 501, "1,000 values"),
        (
            "log.MAX_WHOLE_BYTES",
            "t.parquet.gz",
            gzip.compress(b"PAR1" * 300),
            "the limit for this format",
        ),
        (
            "log.MAX_WHOLE_BYTES",
            "t.json",
            '{"benchmarks": [' + "0,\n" * 500 + "0]}",
            "for this format",
        ),
        ("log.MAX_JSON_PARTS", "t.json", "[" + "[]," * 1000 + "0]", "1,000 JSON arrays"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_input_past_a_limit_is_refused(benchlake, monkeypatch, limit, name, content, words):
    monkeypatch.setattr(f"benchlake.ingest.{limit}", 1000)
    monkeypatch.setattr("benchlake.ingest.log.MAX_GZIP_RATIO", 1 if "UNZIPPED" in limit else 100)
    options = ["--as", "google_benchmark"] if name == "t.json" else []
    assert words in benchlake.ingest({name: content}, *options, status=1).said
    assert not benchlake.lake.exists()


@pytest.mark.parametrize("options", [[], ["--as", "table"], ["--as", "google_benchmark"]])
def test_json_nested_too_deep_is_refused(benchlake, options):
    text = '{"time_s": 1, "a": ' + "[" * 100_000 + "]" * 100_000 + "}\n"
    assert "nested past the limit" in benchlake.ingest({"t.jsonl": text}, *options, status=1).said


def start(ulimit, *words):
    command = ["sh", "-c", f'ulimit {ulimit} && exec "$@"', "sh", sys.executable, "-m", "benchlake", *words]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


@pytest.mark.slow
def test_the_real_limits_hold_in_2_gib(benchlake):
    huge = benchlake.write("huge.csv", ROWS)
    with open(huge, "r+b") as file:
        file.truncate(17 * 2**30)  # sparse
    benchlake.write("line.csv.gz", gzip.compress(ROWS.encode()) + gzip.compress(b"9" * 2**20) * 200)
    benchlake.write("bomb.csv.gz", gzip.compress(ROWS.encode()) + gzip.compress(b"\n" * 2**20) * 1100)
    benchlake.write("good.csv", "time_s\n1\n")
    said = start("-d 2097152", "ingest", huge.parent, "--lake", benchlake.lake).communicate(timeout=100)[0]
    for words in (
        "huge.csv: it holds over 16 GiB",
        "it is over 32 MiB long",
        "bomb.csv.gz: it unpacks to over 1,024 MiB",
    ):
        assert words in said
    assert benchlake.sql("SELECT count(*) FROM samples") == [(1,)]


@pytest.mark.slow
def test_two_ingests_at_once_read_5000_files_once_with_256_descriptors(benchlake):
    for n in range(5000):
        folder = benchlake.write(f"{n % 500}/{n}.csv", f"time_s\n{n}\n").parents[1]
    for child in [start("-n 256", "ingest", folder, "--lake", benchlake.lake) for _ in range(2)]:
        said = child.communicate(timeout=100)[0]
        assert child.returncode == 0, said
    assert benchlake.sql("SELECT count(*), count(DISTINCT value) FROM samples") == [(5000, 5000)]
