"""Installed from a wheel or a git URL, outside the checkout and beside a user's modules, it all works."""

import shutil
import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from tests.browsing import CHROMIUM, MARKS, PATIENCE_MS, chromium, served, settle

ROOT = Path(__file__).resolve().parents[1]
pytestmark = pytest.mark.slow

# mypy must reject the last line of the function, so the library's types are really seen.
SCRIPT = """
import benchlake

def mistake(lake: benchlake.Lake) -> None:
    lake.stats(warmup="one")  # type: ignore[arg-type]

lake = benchlake.Lake("results")
with lake.record(model="net", batch_size=8) as run:
    with run.time("step_time_s"):
        run.log(loss=2)
lake.measure({"old": lambda: sum(range(9999)), "new": lambda: sum(range(9))}, rounds=3, calls=5)
result = lake.compare("latency_s", base="model = 'old'", new="model = 'new'")
result.chart()
print(lake.stats("loss").table["mean"].item(), result.gate.passed)
"""


def call(*words, cwd):
    done = subprocess.run([str(word) for word in words], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_stands_alone(tmp_path, origin):
    source, home = tmp_path / "source", tmp_path / "elsewhere"
    untracked = shutil.ignore_patterns(".venv*", ".git", ".*_cache", "__pycache__", "benchlake-*")
    shutil.copytree(ROOT, source, symlinks=True, ignore=untracked)
    home.mkdir()
    for module in ("bench", "lake", "analysis", "ingest", "app"):
        (home / f"{module}.py").write_text("raise SystemExit('a module of the user was imported')")
    pip = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
    if origin == "git":
        call("git", "init", "-q", cwd=source)
        call("git", "add", "-A", cwd=source)
        call("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-qm", "All", cwd=source)
    wanted = f"git+{source.as_uri()}" if origin == "git" else source
    call(*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path, wanted, cwd=home)
    shutil.rmtree(source)
    venv.create(tmp_path / "env")
    call(*pip, "--python", tmp_path / "env/bin/python", "install", "--no-deps", *tmp_path.glob("*.whl"), cwd=home)
    # Lend it this environment's libraries. A folder named in a .pth file brings no editable install along.
    [packages] = (tmp_path / "env").glob("lib/*/site-packages")
    (packages / "lent.pth").write_text("\n".join(site.getsitepackages()))

    python = tmp_path / "env/bin/python"
    assert not [path for path in (packages / "benchlake").rglob("*") if path.is_symlink()]
    examples = (packages / "benchlake/examples").glob("*-*/")
    assert "trtexec" in call(python.with_name("benchlake"), "ingest", *examples, cwd=home)
    if origin == "git":  # the rest is the same for both
        return
    benchlake = [python, "-m", "benchlake"]  # which, unlike the command, has the user's folder on its path
    call(*benchlake, "report", "out", "--only", "pareto", "--dpi", 40, cwd=home)  # starts workers
    assert len(list((home / "out").glob("*.pdf"))) == 4
    assert "relu_act" in call(*benchlake, "bench", "openvino", "relu_act", "--rounds", 1, "--calls", 2, cwd=home)
    (home / "script.py").write_text(SCRIPT)
    assert call(python, "script.py", cwd=home) == "2.0 True\n"
    if (ROOT / ".mypy_cache").is_dir():  # it knows the libraries already
        shutil.copytree(ROOT / ".mypy_cache", home / ".mypy_cache")
    strict = ["--config-file", ROOT / "pyproject.toml", "--python-executable", python]
    call(sys.executable, "-P", "-m", "mypy", *strict, "script.py", cwd=home)
    if not CHROMIUM:
        pytest.skip("there is no Chromium on PATH")
    with served("benchlake-data", command=benchlake, cwd=home) as url, chromium() as browser:
        page = browser.new_page()
        page.goto(f"{url}/tuning")
        settle(page)
        page.wait_for_selector(MARKS, state="attached", timeout=PATIENCE_MS)
