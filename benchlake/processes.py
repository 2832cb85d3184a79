"""Running one of benchlake's own modules in a process of its own.

`multiprocessing` would not do: its child runs the user's script, or a Streamlit page, again.
"""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def start_module(name: str, *arguments: str, **settings: Any) -> subprocess.Popen[bytes]:
    """`settings` go to `Popen`. The child imports this very copy of benchlake, and nothing from the working folder."""
    home, env = str(Path(__file__).parents[1]), dict(os.environ)
    if home != sysconfig.get_path("purelib"):
        env["PYTHONPATH"] = os.pathsep.join(filter(None, [env.get("PYTHONPATH"), home]))
    return subprocess.Popen([sys.executable, "-P", "-m", name, *arguments], env=env, **settings)
