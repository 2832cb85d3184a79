"""The best commands."""

import typer

commands = typer.Typer()
