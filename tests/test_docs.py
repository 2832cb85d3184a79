"""The docs' commands, queries and Python run, on a lake of the examples. A ```text block is only shown."""

import glob
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from benchlake.cli.main import run

ROOT = Path(__file__).resolve().parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), ROOT / "examples/README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(sh|sql|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def name(page):
    return str(page.relative_to(ROOT))


def command_lines(script):
    """Each line that starts with `benchlake`, as its words, with wildcards in paths expanded."""
    for line in script.replace("\\\n", " ").splitlines():
        if line.startswith("benchlake "):
            words = shlex.split(line, comments=True)[1:]
            yield [path for word in words for path in (sorted(glob.glob(word)) if "/" in word else []) or [word]]


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=name)
def test_what_a_page_shows_runs(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("BENCHLAKE_LAKE", raising=False)
    shutil.copytree(ROOT / "examples", "examples")
    blocks = BLOCK.findall(page.read_text())
    for language, text in [("sh", "benchlake ingest examples/*-*/"), *blocks]:
        for words in [["sql", "--", text]] if language == "sql" else command_lines(text):
            with pytest.raises(SystemExit) as stop:
                run(words)
            assert stop.value.code == 0, f"benchlake {shlex.join(words)}\n{capsys.readouterr().err[-2000:]}"
    # A page's Python is one script, as the cells of a notebook are.
    if script := "\n".join(text for language, text in blocks if language == "python"):
        done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
