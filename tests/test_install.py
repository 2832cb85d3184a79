"""Installed from a wheel or a git URL, outside the checkout, `ingest` and `app` work."""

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


def call(*words, cwd):
    done = subprocess.run([str(word) for word in words], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_stands_alone(tmp_path, origin):
    source, home = tmp_path / "source", tmp_path / "elsewhere"
    untracked = shutil.ignore_patterns(".venv*", ".git", ".*_cache", "__pycache__", "benchlake-*")
    shutil.copytree(ROOT, source, symlinks=True, ignore=untracked)
    home.mkdir()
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

    benchlake = tmp_path / "env/bin/benchlake"
    assert "read as trtexec" in call(benchlake, "ingest", *(packages / "benchlake/examples").glob("*-*/"), cwd=home)
    call(benchlake, "report", "out", "--only", "pareto", "--dpi", 40, cwd=home)  # starts workers
    assert len(list((home / "out").glob("*.pdf"))) == 4
    if not CHROMIUM:
        pytest.skip("there is no Chromium on PATH")
    with served("benchlake-data", command=[benchlake], cwd=home) as url, chromium() as browser:
        page = browser.new_page()
        page.goto(f"{url}/tuning")
        settle(page)
        page.wait_for_selector(MARKS, state="attached", timeout=PATIENCE_MS)
