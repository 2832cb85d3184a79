"""The docs' commands, queries and Python run, and print what an ```output block shows. A ```text block is only shown.

A walkthrough starts with no lake, and any other page with a lake of the examples. In an output, `…` is any lines.
"""

import glob
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from benchlake.cli.main import run
from benchlake.ingest.pipeline import ingest
from tests import reference

ROOT = Path(__file__).resolve().parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), ROOT / "examples/README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(sh|sql|python)\n(.*?)^```\n(?:\n```output\n(.*?)^```)?", re.MULTILINE | re.DOTALL)
NEXT_CELL = "\f"


def name(page):
    return str(page.relative_to(ROOT))


def shell(script, monkeypatch, capsys):
    """Run the lines that start with `benchlake` or `export`, and give what they print. `# status 3` expects that."""
    printed = ""
    for line in script.replace("\\\n", " ").splitlines():
        if line.startswith("export "):
            monkeypatch.setenv(*shlex.split(line, comments=True)[1].split("=", 1))
        elif line.startswith("benchlake "):
            words = shlex.split(line, comments=True)[1:]
            words = [path for word in words for path in (sorted(glob.glob(word)) if "/" in word else []) or [word]]
            with monkeypatch.context() as patch, pytest.raises(SystemExit) as stop:
                patch.setattr(sys, "stderr", sys.stdout)
                run(words)
            said = capsys.readouterr().out
            assert stop.value.code == int((re.findall(r"# status (\d)", line) or [0])[0]), f"{line}\n{said[-2000:]}"
            printed += said
    return printed


def check(printed, shown):
    lines = ["(?:.*\n)*" if line.strip() == "…" else re.escape(line.rstrip()) + " *\n" for line in shown.splitlines()]
    assert not shown or re.fullmatch("".join(lines), printed.replace(f"{Path.cwd()}/", "")), f"It printed:\n{printed}"


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A fresh copy of examples/, perhaps with their lake. That knows its files' paths, so the folder is the same."""
    folder, saved = tmp_path_factory.mktemp("docs") / "checkout", tmp_path_factory.mktemp("saved") / "lake"
    shutil.copytree(ROOT / "examples", folder / "examples")
    ingest(saved, sorted(folder.glob("examples/*-*/")))

    def fresh(with_lake):
        shutil.rmtree(folder)
        shutil.copytree(ROOT / "examples", folder / "examples")
        if with_lake:
            shutil.copytree(saved, folder / "benchlake-data")
        return folder

    return fresh


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=name)
def test_what_a_page_shows_runs(page, checkout, monkeypatch, capsys):
    monkeypatch.chdir(checkout(with_lake=page.parent.name != "guides" and page != ROOT / "README.md"))
    monkeypatch.delenv("BENCHLAKE_LAKE", raising=False)
    cells = []
    for language, text, shown in BLOCK.findall(page.read_text()):
        if language == "python":
            cells.append((text, shown))
        elif language == "sh":
            check(shell(text, monkeypatch, capsys), shown)
        else:
            with pytest.raises(SystemExit) as stop:
                run(["sql", "--", text])
            assert stop.value.code == 0, capsys.readouterr().err
    if cells:  # a page's Python is one script, as the cells of a notebook are
        script = f"\nprint(end={NEXT_CELL!r})\n".join(text for text, _ in cells)
        done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        for printed, (_, shown) in zip(done.stdout.split(NEXT_CELL), cells, strict=True):
            check(printed, shown)


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_every_output_follows_its_command(page):
    assert page.read_text().count("```output\n") == sum(bool(shown) for *_, shown in BLOCK.findall(page.read_text()))


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_is_what_the_code_says():
    stale = [path.name for path, text in reference.pages().items() if path.read_text() != text]
    assert not stale, "Run `make docs`."
