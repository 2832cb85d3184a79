"""The commands that judge measurements: `stats`, `compare` and `fit`."""

import typer

from benchlake.cli.statistics import compare, fit, stats

commands = typer.Typer()
for module in (stats, compare, fit):
    commands.add_typer(module.commands)
