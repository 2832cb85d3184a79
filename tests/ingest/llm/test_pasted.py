"""Console output among other text."""

import json

import pytest


def fenced(text):
    return f"```\n{text}```\n"


def test_every_tool_in_one_page_is_read(runs, sample):
    formats = ("ollama", "llama_bench", "serving_console", "llama_cpp")
    found = runs({"notes.md": "Some words.\n" * 1000 + "".join(fenced(sample(name)) for name in formats)})
    assert [run["tool"] for run in found] == ["ollama", *["llama-bench"] * 3, "sglang", "llama.cpp"]
    assert not any("section" in run["params"] for run in found)


@pytest.mark.parametrize(
    ("name", "layout"),
    [
        ("a.md", "# Results\n## {}\n### Run {}\n```\n{}```\n"),
        ("a.md", "**{}**, run {}\n\n```\n{}```\n"),
        ("a.log", "===== {} (run {}/2) =====\n{}"),
    ],
)
@pytest.mark.parametrize("format", ["ollama", "serving_console"])
def test_headings_part_runs_that_are_alike_but_not_their_repeats(runs, sample, format, name, layout):
    blocks = [("Laptop", 1), ("Laptop", 2), ("Tower", 1)]
    found = runs({name: "".join(layout.format(*block, sample(format)) for block in blocks)})
    assert [run["params"]["section"] for run in found] == ["Laptop", "Laptop", "Tower"]


def test_an_answers_own_headings_part_nothing(runs, sample):
    found = runs({"a.txt": "".join(sample("ollama").replace("Granite.", f"## {word}\n{word}:") for word in "AB")})
    assert found[0]["params"] == found[1]["params"]


def test_a_project_that_quotes_results_gives_no_runs(benchlake, sample):
    quoted = sample("llama_bench")
    files = {"tools/README.md": quoted, "docs/speed.md": quoted, "test_parse.py": quoted, "mine.log": sample("ollama")}
    folder = [benchlake.write(name, text) for name, text in files.items()][-1].parent
    benchlake("ingest", folder)
    assert benchlake.sql("SELECT DISTINCT tool FROM runs") == [("ollama",)]
    benchlake("ingest", folder / "tools/README.md")
    assert benchlake.sql("SELECT count(*) FROM runs WHERE tool = 'llama-bench'") == [(3,)]


def test_someones_own_json_around_a_tools_record_is_not_the_tools(benchlake, sample):
    own = [{"setup": name, "result": json.loads(sample("serving_json"))} for name in "ab"]
    benchlake("ingest", benchlake.write("a.json", json.dumps(own)), benchlake.write("b.log", sample("ollama")))
    assert ("serving_json",) not in benchlake.sql("SELECT format FROM sources")


@pytest.mark.parametrize("format", ["serving_json", "genai_perf_json", "llmperf", "offline_json"])
def test_json_in_a_note_is_read(benchlake, sample, format):
    benchlake.ingest({"note.md": f"Tuesday's run:\n{fenced(sample(format))}"})
    assert benchlake.sql("SELECT format, status FROM sources JOIN runs USING (source_id)") == [(format, "ok")]
