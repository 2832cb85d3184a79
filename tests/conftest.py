import gc
import json
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from benchlake.cli.main import run
from benchlake.ingest.pipeline import ingest
from benchlake.lake.change import change
from benchlake.lake.records import Source
from benchlake.lake.rows import Rows
from benchlake.lake.snapshot import Snapshot, open_lake
from benchlake.lake.store import Entry, store
from benchlake.lake.stored.checksums import Verifier

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


def pytest_collection_modifyitems(items):
    """Slow files first, so that no worker is left alone with one at the end."""
    slow = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: (item.path not in slow, "browser" not in item.path.name))


def pytest_collection_finish():
    """The libraries and the tests themselves stay, so the collector need not walk them again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def said(self):
        return " ".join((self.out + self.err).split())


class Workbench:
    """A scratch folder and a lake, driven through the commands as a user would, but in this process."""

    def __init__(self, folder, capture):
        self.folder, self.lake, self._capture = folder, folder / "lake", capture

    def write(self, name, content):
        path = self.folder / "input" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def __call__(self, *words):
        words = [str(word) for word in words]
        end = words.index("--") if "--" in words else len(words)
        lake = [] if "--lake" in words else ["--lake", str(self.lake)]
        self._capture.readouterr()
        with pytest.raises(SystemExit) as stop:
            run([*words[:end], *lake, *words[end:]])
        result = Result(stop.value.code, *self._capture.readouterr())
        assert "did not expect" not in result.err, result.err
        return result

    def ingest(self, files, *words, status=0):
        """Write {name: content} and ingest those files."""
        result = self("ingest", *(self.write(name, content) for name, content in files.items()), *words)
        assert result.status == status, result.said
        return result

    def rows(self, *words):
        result = self(*words, "--format", "json")
        assert result.out, result.said
        return json.loads(result.out)

    def sql(self, query):
        """A query's rows as tuples."""
        return [tuple(row.values()) for row in self.rows("sql", query)]

    def store(self, *runs, experiment="test", path=None):
        """Put runs straight into the lake, as one source."""
        with change(self.lake) as lake:
            store(lake, [Entry(Source(path or f"/logs/{experiment}", "test", experiment), Rows(runs))])

    def open(self):
        return open_lake(self.lake)


@pytest.fixture(autouse=True)
def main_module(monkeypatch):
    """Streamlit's AppTest leaves its script as `__main__`, which every worker spawned later would then run."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


@pytest.fixture
def benchlake(tmp_path, capsys, monkeypatch):
    monkeypatch.delenv("BENCHLAKE_LAKE", raising=False)
    return Workbench(tmp_path, capsys)


@pytest.fixture
def no_catalog(monkeypatch):
    """For tests that never open lake.duckdb. Keeping it up takes half the time of a small command."""
    monkeypatch.setattr("benchlake.ingest.sources.job.mend_catalog", lambda *_: None)
    monkeypatch.setattr("benchlake.lake.views.mend_catalog", lambda *_: None)
    monkeypatch.setattr("benchlake.lake.views.write_catalog", lambda *_: None)


@pytest.fixture
def one_engine(monkeypatch):
    """Commands on an unchanged lake share one DuckDB, which takes 70 ms to start. They share no answer or checksum."""
    opened, start = {}, Snapshot.__init__

    def reopen(self, folder, manifest, limits=None):
        if (key := (folder.absolute(), manifest.encode(), limits)) in opened:
            vars(self).update(opened[key], manifest=manifest, _remembered={}, _verifier=Verifier(folder.absolute()))
        else:
            start(self, folder, manifest, limits)
            opened.clear()
            opened[key] = dict(vars(self))

    monkeypatch.setattr(Snapshot, "__init__", reopen)


@pytest.fixture(autouse=True)
def quick_lake(request):
    """For the folders that test what is read and what is answered, and not how a lake is kept."""
    folder = request.path.relative_to(Path(__file__).parent).parts[0]
    if folder in ("analysis", "charts", "history", "ingest"):
        request.getfixturevalue("no_catalog")
    if folder not in ("lake", "pages"):
        request.getfixturevalue("one_engine")


@pytest.fixture
def no_load_reading(monkeypatch):
    """Seeing how busy the machine is takes 0.2 s, before every sweep and recording."""
    monkeypatch.setattr("psutil.cpu_percent", lambda interval=None: 0.0)


@pytest.fixture(scope="session")
def examples_lake(tmp_path_factory):
    """A lake of examples/, which tests must not change."""
    folder = tmp_path_factory.mktemp("examples") / "lake"
    ingest(folder, sorted(EXAMPLES.glob("*-*/")))
    return folder
