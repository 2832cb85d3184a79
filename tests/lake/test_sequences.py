"""Random sequences of everyday habits, against a plain model of the rules: no value is lost, doubled or relabelled.

Every value that is ever written is another number, so the model needs to know nothing of sources or runs. It has a
folder of logs and two lakes. `BENCHLAKE_SEQUENCE_SECONDS=600` runs it for ten minutes, with a new seed every few.
"""

import gzip
import itertools
import os
import shutil
import tempfile
import time
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule, run_state_machine_as_test

from benchlake.ingest.options import Labels, Options
from benchlake.ingest.outcome import Fate
from benchlake.ingest.pipeline import Watcher, ingest
from benchlake.lake import manifest
from benchlake.lake.change import change, read_table
from benchlake.lake.upkeep import check, edit, undo
from benchlake.lake.upkeep.export import export
from benchlake.lake.upkeep.merge import merge

MODELS = st.lists(st.sampled_from("xy"), min_size=1, max_size=2)
ANY = st.integers(0, 50)
SIDE = st.sampled_from([0, 0, 1])


@dataclass(frozen=True)
class Stored:
    model: str
    commit: str | None
    host: str | None


@dataclass
class LogFile:
    rows: list[tuple[str, int]]
    is_read: bool = False  # as it is now, by the first lake
    has_copies: bool = False

    @property
    def values(self):
        return {value for _, value in self.rows}


@dataclass
class Model:
    """A lake. What it has `had` never comes again. What is `taken_back` by an undo may, but need not."""

    folder: Path
    stored: dict[int, Stored] = field(default_factory=dict)
    had: set[int] = field(default_factory=set)
    taken_back: set[int] = field(default_factory=set)
    history: list[tuple[dict, dict]] = field(default_factory=list)  # the values before and after each logged change

    def rows(self):
        tables = manifest.require(self.folder)
        runs, samples = (read_table(self.folder, tables, name) for name in ("runs", "samples"))
        assert set(samples["run_id"]) == set(runs["run_id"])
        commit = pl.col("params").str.json_path_match("$.commit")
        return samples.join(runs, "run_id").select(pl.col("value").cast(int), "run_id", "model", commit, "host").rows()

    def expect(self, gains=(), may_gain=(), loses=(), may_lose=(), relabelled=lambda value, old: [old], logged=None):
        """Compare the lake with what should have happened, and return the values that it gained."""
        rows = self.rows()
        now = {value: Stored(*labels) for value, _, *labels in rows}
        assert len(now) == len(rows), "a value is doubled"
        gained, lost = now.keys() - self.stored.keys(), self.stored.keys() - now.keys()
        assert set(loses) <= lost <= {*loses, *may_lose}, "a value is lost, or stays"
        assert set(gains) <= gained <= {*gains, *may_gain}, "a value is missing, or has come back"
        for value in now.keys() & self.stored.keys():
            assert now[value] in relabelled(value, self.stored[value]), f"{value} is relabelled"
        is_logged = len(undo.log(self.folder)) > len(self.history)
        assert is_logged or not (lost or any(now[v] != self.stored[v] for v in now.keys() - gained)) or logged is False
        assert logged in (None, is_logged)
        if is_logged:
            self.history.append((self.stored, now))
        self.stored = now
        self.had |= gained
        self.taken_back -= gained
        return gained


class Habits(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.top = Path(tempfile.mkdtemp())
        self.logs = self.top / "logs"
        self.files: dict[Path, LogFile] = {}
        self.lakes = [Model(self.top / "first"), Model(self.top / "second")]
        self.watchers: dict[Path, Watcher] = {}
        self.corrected: set[int] = set()
        self.numbers = itertools.count(101)
        for lake in self.lakes:
            with change(lake.folder):
                pass

    def teardown(self):
        try:
            assert [check.check(lake.folder).faults for lake in self.lakes] == [[], []]
        finally:
            shutil.rmtree(self.top)

    def pick(self, number, condition=lambda file: True):
        paths = [path for path, file in self.files.items() if condition(file)]
        return paths[number % len(paths)] if paths else None

    def new_path(self):
        number = next(self.numbers)
        return self.logs / f"folder{number % 2}" / ("".join("abcdefghij"[int(digit)] for digit in str(number)) + ".csv")

    def save(self, path, file, cut=0):
        text = ("model,time_s\n" + "".join(f"{model},{value}\n" for model, value in file.rows)).encode()
        text = text[: len(text) - cut]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(text) if path.suffix == ".gz" else text)
        os.utime(path, (0, 0))  # as `cp -p` and `mv` do: a copy with a new date may be another night's equal results
        self.files[path] = file

    def fresh(self, models):
        return [(model, next(self.numbers)) for model in models]

    def read(self, paths, files, commit=None, lake=0, watcher=None):
        """Ingest. The values that the lake has never had are stored, under this call's label."""
        lake = self.lakes[lake]
        labels = Labels(params={"commit": commit} if commit else {})
        outcomes = watcher.look() if watcher else ingest(lake.folder, paths, Options(labels))
        offered = {value for file in files for value in file.values}
        new = offered - lake.had - lake.taken_back
        assert (commit and not new) or Fate.FAILED not in {outcome.fate for outcome in outcomes}, outcomes

        def filled(value, old):
            return [old, replace(old, commit=commit)] if not new and old.commit is None else [old]

        gained = lake.expect(new, offered & lake.taken_back, relabelled=filled)
        models = {value: model for file in files for model, value in file.rows}
        assert all(lake.stored[v].model == models[v] and commit in (None, lake.stored[v].commit) for v in gained)
        for file in files if lake is self.lakes[0] else ():
            file.is_read = True

    @initialize(models=MODELS)
    def start(self, models):
        self.write(models)
        self.ingest_the_folder(labelled=True, twice=False)

    @rule(models=MODELS)
    def write(self, models):
        self.save(self.new_path(), LogFile(self.fresh(models)))

    @rule(which=ANY, models=MODELS, then_ingest=st.booleans(), labelled=st.booleans())
    def append(self, which, models, then_ingest, labelled):
        path = self.pick(which)
        self.save(path, replace(self.files[path], rows=self.files[path].rows + self.fresh(models), is_read=False))
        if then_ingest:
            self.read([path], [self.files[path]], f"c{next(self.numbers)}" if labelled else None)

    @rule(which=ANY, model=st.sampled_from("xy"), watched=st.booleans(), cut=st.integers(1, 2))
    def append_in_two_writes(self, which, model, watched, cut):
        """The first ends within the value, or before the line's end."""
        if not (path := self.pick(which, lambda file: file.is_read and not file.has_copies)):
            return
        lake, file = self.lakes[0], replace(self.files[path], rows=self.files[path].rows + self.fresh(model))
        self.save(path, file, cut)
        if watched:
            Watcher(lake.folder, [path], Options()).look()
        else:
            ingest(lake.folder, [path])
        self.save(path, file)
        self.read([path], [file])

    @rule(which=ANY, models=MODELS)
    def append_while_watched(self, which, models):
        """Each file has one watcher, which other habits interrupt."""
        if not (path := self.pick(which, lambda file: file.is_read)):
            return
        watcher = self.watchers.setdefault(path, Watcher(self.lakes[0].folder, [path], Options()))
        for model in models:
            self.save(path, replace(self.files[path], rows=self.files[path].rows + self.fresh(model)))
            self.read([path], [self.files[path]], watcher=watcher)

    @rule(which=ANY)
    def copy(self, which):
        if path := self.pick(which, lambda file: file.is_read):
            self.files[path].has_copies = True
            self.save(self.new_path(), replace(self.files[path]))

    @rule(which=ANY)
    def move(self, which):
        path = self.pick(which)
        path.unlink()
        self.save(self.new_path(), self.files.pop(path))

    @rule(which=ANY)
    def pack_or_unpack(self, which):
        path = self.pick(which)
        path.unlink()
        self.save(path.with_suffix("" if path.suffix == ".gz" else ".csv.gz"), self.files.pop(path))

    @rule(which=ANY, models=MODELS)
    def rotate(self, which, models):
        path = self.pick(which)
        self.save(path.with_name(f"{next(self.numbers)}-{path.name}"), self.files[path])
        self.save(path, LogFile(self.fresh(models)))
        self.ingest_the_folder(labelled=True, twice=False)

    @rule(which=ANY, models=MODELS)
    def overwrite_under_a_new_label(self, which, models):
        path = self.pick(which)
        self.save(path, LogFile(self.fresh(models)))
        self.read([path], [self.files[path]], f"c{next(self.numbers)}")

    @rule(which=ANY, row=ANY)
    def correct(self, which, row):
        lake = self.lakes[0]
        path = self.pick(which, lambda f: f.is_read and not f.has_copies and f.values <= lake.stored.keys())
        if not path:
            return
        self.read([path], [self.files[path]])  # the lake learns where it lies
        rows = list(self.files[path].rows)
        model, wrong = rows[row % len(rows)]
        [rows[row % len(rows)]] = [(_, right)] = self.fresh(model)
        self.save(path, replace(self.files[path], rows=rows))
        commit = lake.stored[wrong].commit
        ingest(lake.folder, [path], Options(replace=True))
        lake.expect([right], loses=[wrong], relabelled=_any_host, logged=True)
        assert lake.stored[right].commit == commit
        self.corrected.add(wrong)

    @rule(labelled=st.booleans(), twice=st.booleans())
    def ingest_the_folder(self, labelled, twice):
        commit = f"c{next(self.numbers)}" if labelled else None
        self.read([self.logs], self.files.values(), commit)
        if twice:
            self.read([self.logs], self.files.values(), commit)

    @rule(which=ANY, models=MODELS)
    def go_on_in_the_second_lake(self, which, models):
        """Both lakes read one log, each when it likes."""
        first, second = self.lakes
        path = self.pick(which, lambda f: f.is_read and f.values <= first.stored.keys() & second.stored.keys())
        if path and not self.corrected:
            self.save(path, replace(self.files[path], rows=self.files[path].rows + self.fresh(models), is_read=False))
            self.read([path], [self.files[path]], lake=1)

    @precondition(lambda self: any(lake.stored for lake in self.lakes))
    @rule(side=SIDE, which=ANY, removing=st.booleans())
    def relabel_or_remove(self, side, which, removing):
        lake = self.lakes[side] if self.lakes[side].stored else self.lakes[1 - side]
        rows = sorted(lake.rows())
        run_id, host = rows[which % len(rows)][1], f"h{next(self.numbers)}"
        values = {value for value, run, *_ in rows if run == run_id}
        if removing:
            edit.remove(lake.folder, [run_id])
            lake.expect(loses=values, logged=True)
        else:
            edit.relabel_runs(lake.folder, [run_id], {"host": host})
            lake.expect(relabelled=lambda v, old: [replace(old, host=host) if v in values else old], logged=True)

    @rule(into=st.sampled_from([0, 1]), exported=st.booleans())
    def merge(self, into, exported):
        lake, other = self.lakes[into], self.lakes[1 - into]
        origin = self.top / f"export{next(self.numbers)}" if exported else other.folder
        if exported:
            export(other.folder, manifest.require(other.folder), origin)
        merge(lake.folder, origin)
        new = other.stored.keys() - lake.had

        def filled(value, old):
            theirs = other.stored.get(value, old)
            return [old, replace(old, commit=old.commit or theirs.commit)]

        gained = lake.expect(new - lake.taken_back, new, may_lose=self.corrected, relabelled=filled)
        assert all(lake.stored[value].commit == other.stored[value].commit for value in gained)
        before = manifest.require(lake.folder).version
        merge(lake.folder, origin)
        assert manifest.require(lake.folder).version == before, "merging again changed the lake"

    @rule(side=SIDE, purge=st.sampled_from([False, False, True]))
    def compact(self, side, purge):
        lake = self.lakes[side]
        assert len(edit.compact(lake.folder, purge).lost) == (len(lake.history) if purge else 0)
        lake.history = [] if purge else lake.history
        lake.expect(logged=False)

    @precondition(lambda self: any(lake.history for lake in self.lakes))
    @rule(side=SIDE)
    def undo(self, side):
        lake = self.lakes[side] if self.lakes[side].history else self.lakes[1 - side]
        before, after = lake.history.pop()
        is_replacement = undo.undo(lake.folder).kind == "replace"

        def as_before(value, old):
            """A value that came since may have taken the labels that are taken back."""
            return [before[value]] if value in before else [replace(old, host=h.host) for h in (old, *before.values())]

        came = after.keys() - before.keys()
        lake.expect(before.keys() - after.keys(), loses=came, relabelled=as_before, logged=False)
        lake.had -= came
        lake.taken_back |= came
        for path, file in list(self.files.items()):
            if is_replacement and not came.isdisjoint(file.values):  # it would ask for --replace again
                path.unlink()
                del self.files[path]
                self.write("x")


def _any_host(value, old):
    """A file's runs of one key were relabelled apart, and are one run when it is read again."""
    return _Anything(old)


class _Anything:
    def __init__(self, old):
        self._old = old

    def __contains__(self, new):
        return replace(new, host=None) == replace(self._old, host=None)


def test_no_value_is_lost_doubled_or_relabelled(no_catalog):
    end = time.monotonic() + float(os.environ.get("BENCHLAKE_SEQUENCE_SECONDS", "0"))
    quick = settings(
        max_examples=5,
        stateful_step_count=25,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    for number in itertools.count(int(os.environ.get("BENCHLAKE_SEQUENCE_SEED", "0"))):
        print(f"seed {number}")
        run_state_machine_as_test(seed(number)(Habits), settings=quick)
        if time.monotonic() > end:
            break
