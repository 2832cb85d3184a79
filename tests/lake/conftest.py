import json
import os

import pytest

from benchlake.lake.change import change
from benchlake.lake.records import Run, Samples, Source
from benchlake.lake.rows import Rows
from benchlake.lake.snapshot import open_lake
from benchlake.lake.store import Entry, store


class Lake:
    """A lake in which each run is a model with some latencies."""

    def __init__(self, folder):
        self.folder = folder

    def put(self, path="/logs/a.csv", replaces=None, extends=None, **models):
        """Store a file's runs or, with `extends`, more of them. A file's digest follows from the values."""
        content = json.dumps(models)
        facts = {"kind": "capture"} if path.startswith("bench:") else {"sha256": content, "bytes": len(content)}
        runs = [Run(model=m, host="board", key=m, samples=[Samples("latency_s", v)]) for m, v in models.items()]
        entry = Entry(Source(path, "test", "test", machine="board", **facts), Rows(runs), replaces, extends)
        with change(self.folder) as lake:
            return store(lake, [entry])[0]

    def sql(self, query):
        return open_lake(self.folder).frame(query).rows()

    def values(self):
        """Each run's model and values, sorted."""
        return self.sql("SELECT any_value(model), list(value ORDER BY value) FROM samples GROUP BY run_id ORDER BY ALL")

    def ids(self, model):
        return [run_id for (run_id,) in self.sql(f"SELECT run_id FROM runs WHERE model = '{model}'")]

    @property
    def manifest(self):
        return json.loads((self.folder / "manifest.json").read_text())

    def file(self, table, place=0):
        return self.folder / self.manifest["tables"][table][place]

    def bytes(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}

    def strays(self):
        named = {*self.manifest["files"], *self.manifest["retired"]}
        return {f"data/{name}" for name in os.listdir(self.folder / "data")} - named


@pytest.fixture
def lake_at(tmp_path):
    return lambda name: Lake(tmp_path / name)


@pytest.fixture
def lake(lake_at):
    """The lake that the `benchlake` fixture's commands use."""
    return lake_at("lake")
