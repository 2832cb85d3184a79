"""Each fixture, cut and corrupted at seeded places, gives rows or a clear message. Many copies go in one ingest."""

import json
import os
import random
import re
import shutil
from collections import defaultdict

from benchlake.ingest.outcome import Fate
from benchlake.ingest.pipeline import ingest

COPIES = int(os.environ.get("BENCHLAKE_DAMAGED_COPIES", "25"))
ODD_WORDS = [b"nan", b"NaN", b"inf", b"1e999", b"1e308", b"-1", b"0", b"9" * 30, b"null", b"true", b"[]", b"{}", b'"x"']
ODD_WORDS += [b"", b'"\\ud800"', b"1.5", b"1,5"]
ODD_BYTES = [b"\0", b"\xff", b"\n", b'"', b",", b":", b"{", b"]", b" ", b"\x1b[", b"\r", b"-", "µ".encode()]

VALUES = """
SELECT path, metric, value FROM samples
UNION ALL SELECT path, metric || statistic, value FROM summaries
UNION ALL SELECT path, metric, value FROM telemetry
UNION ALL SELECT path, 'layer', time_s FROM layers
UNION ALL SELECT path, 'cost', mean_cost_s FROM trials
UNION ALL SELECT path, 'energy', energy_j FROM trials
UNION ALL SELECT path, 'flop', flop FROM trials
"""


def corrupted(content, rng):
    at, lines = rng.randrange(len(content)), content.splitlines(keepends=True)
    line = rng.randrange(len(lines))
    word = rng.choice(list(re.finditer(rb'[\d.]*\d|"[^"\n]*"', content)))
    return rng.choice(
        [
            content[:at] + bytes([content[at] ^ 1 << rng.randrange(8)]) + content[at + 1 :],
            content[:at] + rng.choice(ODD_BYTES) + content[at:],
            content[:at] + content[at + rng.randrange(1, 30) :],
            b"".join(lines[:line] + lines[line + 1 :]),
            b"".join(lines[: line + 1] + lines[line:]),
            *(content[: word.start()] + odd + content[word.end() :] for odd in rng.sample(ODD_WORDS, 5)),
        ]
    )


def ingest_copies(benchlake, sample, contents):
    paths = [sample.save(benchlake.folder / str(number), content) for number, content in enumerate(contents)]
    outcomes = ingest(benchlake.lake, paths)
    for outcome in outcomes:
        assert outcome.fate is Fate.READ or len(outcome.reason.split()) > 2, outcome
    values = defaultdict(set)
    for path, metric, value in benchlake.open().frame(VALUES).drop_nulls().rows() if benchlake.lake.exists() else ():
        values[path].add((metric, value))
    return outcomes, values


def test_a_cut_file_gives_no_value_that_the_whole_lacks(sample, benchlake):
    whole = sample.path.read_bytes()
    line_ends = [match.end() for match in re.finditer(b"\n", whole)]
    anywhere = random.Random(sample.path.name).sample(range(len(whole)), min(COPIES, len(whole)))
    cuts = [whole[:end] for end in sorted({*line_ends, *anywhere} - {len(whole)})]
    [first], of_whole = ingest_copies(benchlake, sample, [whole])
    assert first.fate is Fate.READ
    # In one lake with the whole, the cuts would be its snapshots, and have some of its values.
    benchlake.lake = benchlake.lake.with_name("cuts")
    shutil.rmtree(benchlake.folder / "0")
    outcomes, values = ingest_copies(benchlake, sample, cuts)
    for cut, outcome in zip(cuts, outcomes, strict=True):
        if values[outcome.path] - of_whole[first.path]:
            assert not cut.endswith(b"\n"), cut
            assert any("may be cut" in message for message in outcome.messages), cut


def test_a_corrupt_file_gives_sound_rows_or_a_message(sample, benchlake):
    whole, rng = sample.path.read_bytes(), random.Random(sample.path.name)
    contents = [whole, *(corrupted(whole, rng) for _ in range(COPIES))]
    outcomes, values = ingest_copies(benchlake, sample, contents)
    for content, outcome in zip(contents, outcomes, strict=True):
        assert all(abs(value) < float("inf") for _, value in values[outcome.path]), content
    for texts in benchlake.open().frame("SELECT params, env FROM runs UNION SELECT config, '{}' FROM trials").rows():
        for text in filter(None, texts):
            assert json.dumps(json.loads(text), allow_nan=False)
