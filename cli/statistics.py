"""The statistics commands."""

import typer

commands = typer.Typer()
