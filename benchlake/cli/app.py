"""`benchlake app`."""

import os
import socket
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer

from benchlake.cli.messages import say
from benchlake.cli.options import DEFAULT_LAKE, LakeOption
from benchlake.errors import BenchlakeError

commands = typer.Typer()

ROOT = Path(__file__).parents[1]
LOOPBACK = "127.0.0.1"
_USUAL_PORTS = range(8501, 8601)

PortOption = Annotated[int | None, typer.Option(min=1, max=65535, help="By default, the first free one from 8501.")]


@commands.command(epilog="Example: benchlake app --port 8600 --read-only")
def app(
    lake: LakeOption = DEFAULT_LAKE,
    port: PortOption = None,
    address: Annotated[
        str, typer.Option(metavar="ADDR", help="Where to listen. On anything but loopback the app is read-only.")
    ] = LOOPBACK,
    read_only: Annotated[bool, typer.Option("--read-only", help="Hide all that would change the lake.")] = False,
) -> None:
    """Serve the web app, until Ctrl-C."""
    from benchlake.lake import manifest

    manifest.read(lake)  # refuses a folder that is no lake here, and not in the browser
    port = _free_port(address, port)
    local = address in ("localhost", "::1") or address.startswith("127.")
    os.environ["BENCHLAKE_LAKE"] = str(lake.absolute())
    if read_only:
        os.environ["BENCHLAKE_READ_ONLY"] = "1"
    say(f"Lake: {lake.absolute()}" + (" (read-only)" if read_only or not local else ""))
    say(f"Open http://{f'[{address}]' if ':' in address else address}:{port} in a browser. Ctrl-C stops the app.")
    has_screen = sys.platform != "linux" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
    settings = {
        "server.address": address,
        "server.port": port,
        "server.headless": not (has_screen and sys.stderr.isatty()),
        "server.showEmailPrompt": False,
        "server.fileWatcherType": "none",
        "browser.gatherUsageStats": False,
        "logger.hideWelcomeMessage": True,  # it would ask a public server for this machine's address
        "logger.level": "warning",
        "client.toolbarMode": "viewer",
        "client.showErrorDetails": "full" if "--debug" in sys.argv else "none",
        "client.showErrorLinks": "false",
        "runner.magicEnabled": False,
        "theme.light.primaryColor": "#2563b8",
        "theme.dark.primaryColor": "#5b9bea",
    }
    flags = [f"--{name}={value}" for name, value in settings.items()]
    # Another site could otherwise reach a loopback server, by pointing its own name at this machine.
    # Colleagues may know a shared one by any name, which a checkout's config.toml would refuse.
    flags += [f"--server.allowedHosts={host}" for host in ({LOOPBACK, "localhost", address} if local else ["*"])]
    command = [sys.executable, "-P", "-m", "streamlit", "run", str((ROOT / "app.py").resolve()), *flags]
    if os.name == "nt":  # it has no exec
        raise typer.Exit(subprocess.call(command))
    sys.stdout.flush()
    os.execv(sys.executable, command)


def _free_port(address: str, wanted: int | None) -> int:
    family, cause = socket.AF_INET6 if ":" in address else socket.AF_INET, None
    for port in [wanted] if wanted else _USUAL_PORTS:
        try:
            socket.create_server((address, port), family=family).close()
            return port
        except OSError as error:
            cause = error.strerror
    raise BenchlakeError(f"Cannot listen on {address}, port {port}: {cause}. Choose another with --port or --address.")
