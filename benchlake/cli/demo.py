"""`benchlake demo`."""

import shlex
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from benchlake.cli.app import ROOT, PortOption, app
from benchlake.cli.messages import say, warn
from benchlake.cli.options import INTERRUPTED
from benchlake.errors import BenchlakeError

commands = typer.Typer()

# Each under its own experiment's name, so that a second demo resumes it, and measures nothing again.
_MEASUREMENTS = {
    "openvino": "bench openvino big_dense_stacked3 simple_conv2d --batch-size 1,2,4,8,16 --rounds 6 --calls 32",
    "tvm": "bench tvm matmul:128x128x128 --trials 24",
}
_TO_TRY = (
    "findings",
    "stats --metric steady_latency_s --where \"experiment = 'demo-openvino'\"",
    "fit --metric steady_latency_s --auto batch_size --predict batch_size=32 --where \"experiment = 'demo-openvino'\"",
    'choose --best throughput_per_s --require "latency_s.p99 <= 20ms" --where "experiment = \'demo-openvino\'"',
    "best --top 3",
    "report figures",
)


@commands.command(epilog="Example: benchlake demo --no-app")
def demo(
    context: typer.Context,
    lake: Annotated[Path, typer.Option(metavar="DIR", help="The lake's folder.")] = Path("benchlake-demo"),
    no_app: Annotated[bool, typer.Option("--no-app", help="Only fill the lake.")] = False,
    port: PortOption = None,
) -> None:
    """Load the examples, measure this machine for about a minute, and open the app."""

    def run(words: list[str], shown: str) -> bool:
        say(f"\n$ benchlake {shown}", "cyan")
        status = context.find_root().command.main([*words, "--lake", str(lake)], "benchlake", standalone_mode=False)
        if status == INTERRUPTED:
            raise typer.Exit(status)
        return not status

    examples = sorted((ROOT / "examples").resolve().glob("*-*/"))
    done = [run(["ingest", *map(str, examples), "--replace"], "ingest examples/*/")]
    absent = [runtime for runtime in _MEASUREMENTS if find_spec(runtime) is None]
    for runtime, line in _MEASUREMENTS.items():
        if runtime in absent:
            warn(f"\n{runtime} is not installed, so the demo leaves out `benchlake {line}`.")
            continue
        try:
            done.append(run([*line.split(), "--experiment", f"demo-{runtime}"], line))
        except BenchlakeError as error:
            warn(str(error))
            done.append(False)
    say("\nThe experiments named demo were measured here. Those named synthetic are made up. Try:")
    for line in _TO_TRY:
        if not any(f"demo-{runtime}" in line for runtime in absent):
            say(f"  benchlake {line} --lake {shlex.quote(str(lake))}")
    say("")
    if not no_app:
        app(lake, port)
    elif not all(done):
        raise typer.Exit(1)
