"""What a git repository knows of measured commits: which are on one line of first parents, and in what order."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from benchlake.git import git

_HASH = re.compile(r"[0-9a-f]{7,64}|(?=.*[a-f])[0-9a-f]{4,6}", re.IGNORECASE)  # a short number may count builds
_TAG = re.compile(r"[\w.+/-]+")


@dataclass(frozen=True)
class KnownCommit:
    """`depth` counts its first parents. It is None for a commit of a side branch."""

    hash: str
    depth: int | None
    time: datetime
    subject: str


@dataclass(frozen=True)
class _Node:
    parent: str | None
    root: str
    depth: int
    measured: int  # of it and its first parents
    seconds: int
    subject: str


def known_commits(repo: Path, names: Sequence[str]) -> dict[str, KnownCommit]:
    """By hash or tag. A commit that shares no root with the line, as in a shallow clone, is as good as unknown."""
    asked = {name: name if _HASH.fullmatch(name) else f"refs/tags/{name}" for name in names if _TAG.fullmatch(name)}
    questions = "".join(f"{name}^{{commit}}\n" for name in ["HEAD", *asked.values()])
    head, *answers = git(repo, "cat-file", "--batch-check=%(objectname)", lines=questions).splitlines()
    hashes = {name: answer for name, answer in zip(asked, answers, strict=True) if " " not in answer}
    if not hashes:
        return {}
    nodes = _ancestry(repo, set(hashes.values()))
    tip = _tip(nodes, head)
    line, commit = set(), tip
    while commit not in line:
        line.add(commit)
        commit = nodes[commit].parent or commit
    return {
        name: KnownCommit(commit, node.depth if commit in line else None, _moment(node.seconds), node.subject)
        for name, commit in hashes.items()
        if (node := nodes[commit]).root == nodes[tip].root
    }


def _ancestry(repo: Path, measured: Collection[str]) -> dict[str, _Node]:
    words = ["--first-parent", "--topo-order", "--reverse", "--format=%H%x00%P%x00%ct%x00%s", "--stdin"]
    nodes: dict[str, _Node] = {}
    for line in git(repo, "rev-list", *words, lines="\n".join(measured) + "\n").split("\n")[1::2]:
        commit, parents, seconds, subject = line.split("\0", 3)
        parent = parents.partition(" ")[0] or None
        older = nodes[parent] if parent else _Node(None, commit, 0, 0, 0, "")
        count = older.measured + (commit in measured)
        nodes[commit] = _Node(parent, older.root, older.depth + 1, count, int(seconds or 0), subject)
    return nodes


def _tip(nodes: dict[str, _Node], head: str) -> str:
    """The commit that is checked out, if it was measured and leads to no other. Else the end of the fullest line."""
    fullest = max(nodes, key=lambda commit: (nodes[commit].measured, nodes[commit].seconds, commit))
    is_end = head in nodes and all(node.parent != head for node in nodes.values())
    return head if is_end and nodes[head].root == nodes[fullest].root else fullest


def _moment(seconds: int) -> datetime:
    return datetime.fromtimestamp(seconds, UTC).replace(tzinfo=None)
