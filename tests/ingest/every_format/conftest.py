"""Tests here run on each file of fixtures/<format>/, so a new reader gets them by adding a fixture."""

import shutil
from dataclasses import dataclass
from pathlib import Path

FIXTURES = Path(__file__).parents[1] / "fixtures"


@dataclass(frozen=True)
class Sample:
    format: str
    path: Path

    @property
    def kind(self):
        content = self.path.read_bytes()
        if b"\0" in content:
            return "binary"
        if self.path.suffix in (".csv", ".tsv") and any(mark in content for mark in b"\t;,"):
            return "csv"
        if self.format in ("ansor", "autotvm", "metaschedule") or self.path.suffix == ".jsonl":
            return "jsonl"
        return "json" if self.path.suffix in (".json", ".dat") else "console"

    def save(self, folder, content, name=None):
        """Write other content in its place in a copy of the format's folder, whose names may carry meaning."""
        shutil.copytree(FIXTURES / self.format, folder / self.format)
        path = folder / self.path.relative_to(FIXTURES)
        path.unlink()
        path = path.with_name(name or path.name)
        path.write_bytes(content)
        return path


SAMPLES = [Sample(p.relative_to(FIXTURES).parts[0], p) for p in sorted(FIXTURES.rglob("*")) if p.is_file()]


def pytest_generate_tests(metafunc):
    def name(sample):
        return f"{sample.format}/{sample.path.name}"

    if "form" in metafunc.fixturenames:
        cases = [(sample, form) for sample in SAMPLES for form in metafunc.module.FORMS if sample.kind in form.kinds]
        metafunc.parametrize(("sample", "form"), cases, ids=[f"{name(sample)}-{form.name}" for sample, form in cases])
    elif "sample" in metafunc.fixturenames:
        metafunc.parametrize("sample", SAMPLES, ids=name)
    elif "samples" in metafunc.fixturenames:
        metafunc.parametrize("samples", [SAMPLES], ids=["all"])
