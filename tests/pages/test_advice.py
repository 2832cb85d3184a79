"""Advice on a page is something that can be done on a page."""

import ast
import re
from functools import cache
from pathlib import Path

import pytest

from benchlake.notices import NamedCommand, Option, Phrase, joined
from benchlake.pages.parts.advice import COMMANDS, OPTIONS, VALUES, for_page

ROOT = Path(__file__).resolve().parents[2]
SHOWN_ON_PAGES = ("ingest", "lake", "benchlake/analysis", "benchlake/charts", "benchlake/api")
# No page calls these.
NOT_SHOWN = (
    "benchlake/api/bisecting",
    "benchlake/api/recording",
    "benchlake/api/ingesting.py",
    "lake/upkeep/copying.py",
)


@cache
def nodes():
    paths = (path for folder in SHOWN_ON_PAGES for path in (ROOT / folder).rglob("*.py"))
    shown = (path for path in paths if not path.relative_to(ROOT).as_posix().startswith(NOT_SHOWN))
    trees = (
        (path, ast.parse(text)) for path in shown if re.search(r"Option\(|Command\(|`|--", text := path.read_text())
    )
    return [(path, node) for path, tree in trees for node in ast.walk(tree)]


def named_by(call):
    calls = (node for _, node in nodes() if isinstance(node, ast.Call) and getattr(node.func, "id", "") == call)
    return {node.args[0].value for node in calls if isinstance(node.args[0], ast.Constant)}


def source_of(page):
    """With the parts that it draws. Every page has the sidebar."""
    own = (ROOT / "pages" / f"{page}.py").read_text()
    parts = {"filters", *re.findall(r"(\w+)(?: as \w+)?", " ".join(re.findall(r"pages\.parts import (.*)", own)))} - {
        "widgets"
    }
    parts |= {"correcting", "column_controls"} if "upload" in parts else set()
    shared = {
        "widgets.warmup()": '"Warm-up"',
        "widgets.threshold(": '"Threshold (%)"',
        "widgets.judged_metric(": '"Metric"',
        "key.capitalize()": '"Base" "New"',
    }
    texts = [(ROOT / "pages/parts" / f"{part}.py").read_text() for part in parts]
    return " ".join([own, *texts, *(label for call, label in shared.items() if call in own)])


def test_every_option_and_command_that_a_message_names_has_its_words():
    assert named_by("Option") - OPTIONS.keys() == set()
    assert named_by("Command") - COMMANDS.keys() == set()


def test_every_control_that_advice_names_is_on_its_pages():
    controls = filter(None, (*OPTIONS.values(), *VALUES.values(), *COMMANDS.values()))
    places = {(control.label, page) for control in controls for page in control.pages or ("overview",)}
    assert {(label, page) for label, page in places if f'"{label}' not in source_of(page)} == set()


def test_no_message_spells_out_a_command_that_a_page_has_a_control_for():
    docstrings = {id(node.value) for _, node in nodes() if isinstance(node, ast.Expr)}
    spelt = re.compile(rf"`(?:benchlake )?(?:{'|'.join(COMMANDS)}|ingest|lake relabel|lake undo)\b")
    texts = ((p, n.value) for p, n in nodes() if isinstance(n, ast.Constant) and id(n) not in docstrings)
    assert [(p.name, text) for p, text in texts if spelt.search(str(text))] == []


@pytest.mark.parametrize(
    ("said", "page", "shown"),
    [
        (Phrase("Pass {}.", Option("param", {"gpus": "N"})), "data", "Use “Number of GPUs”."),
        (Phrase("Drop them with {}.", Option("warmup")), "variance", "Drop them with “Warm-up”."),
        (Phrase("Drop them with {}.", Option("warmup")), "", "Drop them with “Warm-up” on the Variance page."),
        (Phrase("Try {}.", NamedCommand("lake remove", "--source 3")), "data", "Try “Remove”."),
        (
            joined(["a. {b}.", Phrase("It is {:,}. Say it with {}.", 1000, Option("noise", 0))]),
            "",
            "a. {b}. It is 1,000.",
        ),
    ],
)
def test_advice_names_a_control_and_where_it_is_or_is_left_out(said, page, shown):
    assert for_page(said, page) == shown
